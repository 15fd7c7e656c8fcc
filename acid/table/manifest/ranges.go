package manifest

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/sql/types"
)

// Limits that keep a file's entry small.
const (
	maxRanges     = 64
	maxBoundBytes = 48
)

// Range bounds the values of one column in a file.
type Range struct {
	Column catalog.ColumnID
	// Order names the encoding of Min and Max; see AppendSortKey. A range is
	// of no use once its column's type has another.
	Order string
	// Min and Max compare as bytes. They are unset if all values are NULL.
	Min []byte
	Max []byte
	// Nulls says that some value may be NULL, and OnlyNulls that all are.
	Nulls     bool
	OnlyNulls bool
}

// RangeOf returns a column's range, or nil.
func (f *File) RangeOf(id catalog.ColumnID) *Range {
	// Most tables number their columns from 1, and give each a range.
	if i := int(id) - 1; i >= 0 && i < len(f.Ranges) && f.Ranges[i].Column == id {
		return &f.Ranges[i]
	}
	for i := range f.Ranges {
		if f.Ranges[i].Column == id {
			return &f.Ranges[i]
		}
	}
	return nil
}

// NewRanges returns the ranges of no rows, for the columns that get one.
func NewRanges(t *catalog.Table) (ranges []Range) {
	for _, c := range t.DataColumns() {
		if OrderOf(c.Type.Kind) != NoOrder && len(ranges) < maxRanges {
			ranges = append(ranges, Range{Column: c.ID, Order: OrderName(c.Type), OnlyNulls: true})
		}
	}
	return ranges
}

// Widen makes the range cover more values.
func (r *Range) Widen(t *types.Type, values arrow.Array) {
	r.Nulls = r.Nulls || values.NullN() > 0
	if values.NullN() == values.Len() {
		return
	}
	lowest, highest := extremes(*t, values)
	r.Include(t, types.ValueAt(*t, values, lowest), types.ValueAt(*t, values, highest))
}

// Include makes the range cover two values, and all between them.
func (r *Range) Include(t *types.Type, lowest, highest types.Value) {
	low, high := AppendSortKey(nil, t, lowest), AppendSortKey(nil, t, highest)
	if len(low) > maxBoundBytes {
		low = slices.Clone(low[:maxBoundBytes])
	}
	if len(high) > maxBoundBytes {
		high = append(high[:maxBoundBytes:maxBoundBytes], 0xFF) // no UTF-8 has that byte
	}
	if r.OnlyNulls || bytes.Compare(low, r.Min) < 0 {
		r.Min = low
	}
	if r.OnlyNulls || bytes.Compare(high, r.Max) > 0 {
		r.Max = high
	}
	r.OnlyNulls = false
}

// extremes returns the places of the lowest and the highest value, of which
// some is not NULL.
func extremes(t types.Type, values arrow.Array) (lowest, highest int) {
	switch typed := values.(type) {
	case *array.Int8:
		return sliceExtremes(values, typed.Int8Values())
	case *array.Int16:
		return sliceExtremes(values, typed.Int16Values())
	case *array.Int32:
		return sliceExtremes(values, typed.Int32Values())
	case *array.Int64:
		return sliceExtremes(values, typed.Int64Values())
	case *array.Date32:
		return sliceExtremes(values, typed.Date32Values())
	case *array.Timestamp:
		return sliceExtremes(values, typed.TimestampValues())
	case *array.Float32:
		return sliceExtremes(values, typed.Float32Values())
	case *array.Float64:
		return sliceExtremes(values, typed.Float64Values())
	case *array.String:
		return stringExtremes(typed)
	}
	compare := arrays.Order(t, values)
	lowest = firstValid(values)
	highest = lowest
	for i := lowest + 1; i < values.Len(); i++ {
		switch {
		case values.IsNull(i):
		case compare(i, lowest) < 0:
			lowest = i
		case compare(i, highest) > 0:
			highest = i
		}
	}
	return lowest, highest
}

func firstValid(values arrow.Array) (i int) {
	for values.IsNull(i) {
		i++
	}
	return i
}

func sliceExtremes[T cmp.Ordered](values arrow.Array, raw []T) (lowest, highest int) {
	lowest = firstValid(values)
	highest = lowest
	low, high := raw[lowest], raw[lowest]
	for i, v := range raw {
		if v >= low && v <= high || values.IsNull(i) {
			continue
		}
		// Only NaN differs from itself.
		if v < low || low != low {
			low, lowest = v, i
		}
		if v > high || v != v {
			high, highest = v, i
		}
	}
	return lowest, highest
}

func stringExtremes(values *array.String) (lowest, highest int) {
	lowest = firstValid(values)
	highest = lowest
	low, high := values.Value(lowest), values.Value(lowest)
	for i := lowest + 1; i < values.Len(); i++ {
		switch v := values.Value(i); {
		case v < low && values.IsValid(i):
			low, lowest = v, i
		case v > high && values.IsValid(i):
			high, highest = v, i
		}
	}
	return lowest, highest
}
