package table

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage/orc"
)

// Limits that keep a file's entry small.
const (
	maxRanges     = 64
	maxBoundBytes = 48
)

// Range bounds the values of one column in a file.
type Range struct {
	Column catalog.ColumnID
	// Order names the encoding of Min and Max; see appendSortKey. A range is
	// of no use once its column's type has another.
	Order string
	// Min and Max compare as bytes. They are unset if all values are NULL.
	Min []byte
	Max []byte
	// Nulls says that some value may be NULL, and OnlyNulls that all are.
	Nulls     bool
	OnlyNulls bool
}

// order is a way to encode values as bytes that compare as the values do.
type order string

const (
	noOrder        order = ""
	intOrder       order = "int"
	dateOrder      order = "date"
	timeOrder      order = "time"
	timestampOrder order = "timestamp"
	floatOrder     order = "float"
	decimalOrder   order = "decimal"
	stringOrder    order = "string"
)

var orders = [types.Struct + 1]order{
	types.Bool: intOrder, types.Int1: intOrder, types.Int2: intOrder, types.Int4: intOrder, types.Int8: intOrder,
	types.Date: dateOrder, types.Time: timeOrder, types.Timestamp: timestampOrder, types.TimestampTZ: timestampOrder,
	types.Float4: floatOrder, types.Float8: floatOrder, types.Numeric: decimalOrder,
	types.Text: stringOrder, types.Varchar: stringOrder, types.Char: stringOrder, types.UUID: stringOrder,
}

func orderOf(k types.Kind) order { return orders[k] }

// orderName is what Range.Order holds for a type.
func orderName(t types.Type) string {
	if t.Kind == types.Numeric {
		return string(decimalOrder) + strconv.Itoa(int(t.Scale))
	}
	return string(orderOf(t.Kind))
}

// appendSortKey encodes a value that is not NULL. A string is itself, and a
// number is big-endian with the sign bit flipped. Floats are in PostgreSQL's
// order: the zeros are equal, and NaN is highest.
func appendSortKey(dst []byte, t *types.Type, v types.Value) []byte {
	const sign = 1 << 63
	switch orderOf(t.Kind) {
	case stringOrder:
		if t.Kind == types.Char {
			return append(dst, bytes.TrimRight([]byte(v.Str()), " ")...)
		}
		return append(dst, v.Str()...)
	case decimalOrder:
		n := unscaled(t, v)
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(n.HighBits())^sign), n.LowBits())
	case floatOrder:
		key := math.Float64bits(v.Float()) | sign
		if math.IsNaN(v.Float()) {
			key = math.MaxUint64
		} else if v.Float() < 0 {
			key = ^key
		}
		return binary.BigEndian.AppendUint64(dst, key)
	default:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Int())^sign)
	}
}

// unscaled returns the digits of a numeric at its type's scale.
func unscaled(t *types.Type, v types.Value) decimal128.Num {
	n, scale := v.Decimal()
	if scale > int(t.Scale) {
		return n.ReduceScaleBy(int32(scale-int(t.Scale)), true)
	}
	return n.IncreaseScaleBy(int32(int(t.Scale) - scale))
}

// newRanges returns the ranges of no rows, for the columns that get one.
func newRanges(t *catalog.Table) (ranges []Range) {
	for _, c := range t.DataColumns() {
		if orderOf(c.Type.Kind) != noOrder && len(ranges) < maxRanges {
			ranges = append(ranges, Range{Column: c.ID, Order: orderName(c.Type), OnlyNulls: true})
		}
	}
	return ranges
}

// widen makes the range cover more values.
func (r *Range) widen(t *types.Type, values arrow.Array) {
	r.Nulls = r.Nulls || values.NullN() > 0
	if values.NullN() == values.Len() {
		return
	}
	lowest, highest := extremes(*t, values)
	r.include(t, types.ValueAt(*t, values, lowest), types.ValueAt(*t, values, highest))
}

// exactStatistics reports whether ORC's statistics of a column give its range,
// so that a writer need not go over the values twice.
func exactStatistics(k types.Kind) bool {
	switch k {
	case types.Int1, types.Int2, types.Int4, types.Int8, types.Date, types.Numeric, types.Text, types.Varchar, types.UUID:
		return true
	}
	return false
}

// widenTo makes the range cover a column that has exactStatistics. It fails
// for the rare string that is too long and too high for ORC to bound.
func (r *Range) widenTo(t *types.Type, s *orc.Statistics) (ok bool) {
	r.Nulls = r.Nulls || s.HasNull
	if !s.Bounded {
		return s.Count == 0
	}
	switch orderOf(t.Kind) {
	case stringOrder:
		r.include(t, types.NewString(s.Min.Bytes), types.NewString(s.Max.Bytes))
	case decimalOrder:
		r.include(t, types.NewDecimal(s.Min.Decimal, int(t.Scale)), types.NewDecimal(s.Max.Decimal, int(t.Scale)))
	default:
		r.include(t, types.NewInt(s.Min.Int), types.NewInt(s.Max.Int))
	}
	return true
}

func (r *Range) include(t *types.Type, lowest, highest types.Value) {
	low, high := appendSortKey(nil, t, lowest), appendSortKey(nil, t, highest)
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
	compare := valueOrder(t, values)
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
