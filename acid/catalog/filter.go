package catalog

import (
	"time"

	"acidgate/sql/types"
)

// The hidden columns that identify a row. Where a scan takes a place in
// Table.Columns, it takes these too.
const (
	// ColPartition is the partition's name, as text; empty if there is none.
	ColPartition = -1 - iota
	// ColWriteID is the write id that inserted the row, a bigint.
	ColWriteID
	// ColBucket is the whole bucket field, an integer.
	ColBucket
	// ColRowID is the row id, a bigint.
	ColRowID
)

// ColumnType returns the type of a column: a place in Columns, or a hidden one.
func (t *Table) ColumnType(column int) types.Type {
	switch {
	case column >= 0:
		return t.Columns[column].Type
	case column == ColPartition:
		return types.Of(types.Text)
	case column == ColBucket:
		return types.Of(types.Int4)
	}
	return types.Of(types.Int8)
}

// FilterOp is the test that a Filter makes.
type FilterOp uint8

// The tests. In takes any number of values, the comparisons one, and the null
// tests none.
const (
	In FilterOp = iota
	Less
	LessEqual
	Greater
	GreaterEqual
	IsNull
	IsNotNull
)

// IsLowerBound reports whether the test is > or >=.
func (op FilterOp) IsLowerBound() bool { return op == Greater || op == GreaterEqual }

// InTypeOf restates the comparison of a column with a value of a wider type. All that passed
// it pass the result. The value is NULL if there is no such test.
func (op FilterOp) InTypeOf(column *types.Type, v types.Value, from *types.Type, zone *time.Location) (types.Value, FilterOp) {
	if op == In {
		return types.Exactly(v, from, column, zone), op
	}
	bound, side := types.Nearest(v, from, column, op.IsLowerBound(), zone)
	switch {
	case side == 0:
		return bound, op
	case op.IsLowerBound() && side < 0:
		return bound, Greater
	case op.IsLowerBound():
		return bound, GreaterEqual
	case side < 0:
		return bound, LessEqual
	}
	return bound, Less
}

// Filter is a condition that every row wanted from a scan meets. It lets the
// scan skip data; the scan may still return rows that fail it.
type Filter struct {
	// Column is a place in Table.Columns.
	Column int
	Op     FilterOp
	// OrNull lets NULL pass a comparison. No filter of a plan has it.
	OrNull bool
	// Values are not NULL, and are exactly of the column's type: a numeric
	// has the column's scale.
	Values []types.Value
}
