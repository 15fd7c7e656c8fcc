package datafile

import "github.com/apache/arrow/go/v15/arrow/decimal128"

// Value is a value of a column, in the one field that the column's kind uses.
type Value struct {
	// Int holds an integer, a boolean as 0 or 1, a date in days or a timestamp
	// in microseconds.
	Int int64
	// Float holds a Float or Double.
	Float float64
	// Decimal holds a Decimal of any precision, unscaled at the column's scale.
	Decimal decimal128.Num
	// Bytes holds a string or binary value; a Char has no trailing spaces.
	Bytes string
}

// Statistics is what can be trusted of a column's statistics for a file, a
// stripe or a row group.
type Statistics struct {
	// Count is the number of values that are not NULL, or -1 if unknown.
	Count int64
	// Bytes is the total length of strings or binary values, or 0 if unknown.
	Bytes int64
	// HasNull is false only if no value is NULL, leaving aside rows in which
	// a parent is.
	HasNull bool
	// Bounded says that every value, as it is read, lies from Min to Max.
	// Those of integer kinds occur in the data; others may be looser, and a
	// string's need not be valid UTF-8.
	Bounded  bool
	Min, Max Value
}

// Op is the test that a Predicate makes.
type Op uint8

// The tests. Equality is In with one value.
const (
	In Op = iota
	Less
	LessEqual
	Greater
	GreaterEqual
	IsNull
	NotNull
)

// Predicate is a condition on a column, as it is read: NULL where a parent
// struct is, and with timestamps in microseconds. NaN is equal to itself and
// above all else, the zeros are equal, and strings are ordered by their bytes.
// A predicate on a column that cannot be read by itself rules nothing out.
type Predicate struct {
	// Column is the number that the format gives the column.
	Column int
	Op     Op
	// Values holds the list of In, or the one operand of a comparison.
	Values []Value
}
