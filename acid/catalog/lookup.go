package catalog

import (
	"slices"

	"acidgate/sql/types"
)

// Bound is one end of a range of values. A NULL Value is no bound.
type Bound struct {
	Value     types.Value
	Inclusive bool
}

// Span is some values of a key: those whose first columns equal Prefix, and whose next column
// lies between Low and High. Values are not NULL, and are of the column's type, as in a Filter.
// A row with NULL in a column that the span tests does not match.
type Span struct {
	Prefix    []types.Value
	Low, High Bound
}

// Lookup asks for the rows that have some values of a key.
type Lookup struct {
	// Key is one of the table's LookupKeys.
	Key *Key
	// Spans are disjoint.
	Spans []Span
	// Filters only prune partitions, and narrow what a serializable transaction has read.
	Filters []Filter
	// Columns are places in Table.Columns, or hidden columns.
	Columns []int
	// First, if above 0, asks for only that many rows of the one span: the first in the order of the
	// column after its prefix, and in that order. NULLs come last, or first if Descending.
	First      int
	Descending bool
	// TrustsNotNull says that the caller wants NULLs at the other end, and counts on there being none.
	// It gets no rows from before the table's present definition.
	TrustsNotNull bool
	// Most is the most rows that the caller will take.
	Most int
}

// LookupKeys returns the keys that give look-ups: the enforced ones, and btree and hash indexes
// on plain columns of all rows.
func (t *Table) LookupKeys() (keys []*Key) {
	for i := range t.Keys {
		if t.GivesLookups(&t.Keys[i]) {
			keys = append(keys, &t.Keys[i])
		}
	}
	return keys
}

// GivesLookups reports whether a key of the table is among its LookupKeys. An index is always in
// the order of its columns' types, whatever direction or operator class it names.
func (t *Table) GivesLookups(k *Key) bool {
	if k.Kind != PlainIndex {
		return k.Enforced()
	}
	if t.External || k.Index.Predicate != "" || k.Index.Method != "btree" && k.Index.Method != "hash" {
		return false
	}
	return !slices.ContainsFunc(t.Places(k.Columns), func(place int) bool {
		return place < 0 || t.Columns[place].Type.Holds(types.JSON)
	})
}
