package manifest

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/sql/types"
)

// Order is a way to encode values as bytes that compare as the values do.
type Order string

// The orders. A type with NoOrder has no sort key.
const (
	NoOrder        Order = ""
	IntOrder       Order = "int"
	DateOrder      Order = "date"
	TimeOrder      Order = "time"
	TimestampOrder Order = "timestamp"
	FloatOrder     Order = "float"
	DecimalOrder   Order = "decimal"
	StringOrder    Order = "string"
)

var orders = [types.Struct + 1]Order{
	types.Bool: IntOrder, types.Int1: IntOrder, types.Int2: IntOrder, types.Int4: IntOrder, types.Int8: IntOrder,
	types.Date: DateOrder, types.Time: TimeOrder, types.Timestamp: TimestampOrder, types.TimestampTZ: TimestampOrder,
	types.Float4: FloatOrder, types.Float8: FloatOrder, types.Numeric: DecimalOrder,
	types.Text: StringOrder, types.Varchar: StringOrder, types.Char: StringOrder, types.UUID: StringOrder,
}

// OrderOf returns the order of a kind.
func OrderOf(k types.Kind) Order { return orders[k] }

// OrderName is what Range.Order holds for a type.
func OrderName(t types.Type) string {
	if t.Kind == types.Numeric {
		return string(DecimalOrder) + strconv.Itoa(int(t.Scale))
	}
	return string(OrderOf(t.Kind))
}

// AppendSortKey encodes a value that is not NULL. A string is itself, and a
// number is big-endian with the sign bit flipped.
func AppendSortKey(dst []byte, t *types.Type, v types.Value) []byte {
	const sign = 1 << 63
	switch OrderOf(t.Kind) {
	case StringOrder:
		if t.Kind == types.Char {
			return append(dst, bytes.TrimRight([]byte(v.Str()), " ")...)
		}
		return append(dst, v.Str()...)
	case DecimalOrder:
		n := Unscaled(t, v)
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(n.HighBits())^sign), n.LowBits())
	case FloatOrder:
		return binary.BigEndian.AppendUint64(dst, FloatKey(v.Float()))
	default:
		return binary.BigEndian.AppendUint64(dst, uint64(v.Int())^sign)
	}
}

// FloatKey returns a number that is in PostgreSQL's order of floats: the zeros are equal, and NaN is highest.
func FloatKey(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | 1<<63
}

// Unscaled returns the digits of a numeric at its type's scale.
func Unscaled(t *types.Type, v types.Value) decimal128.Num {
	n, scale := v.Decimal()
	if scale > int(t.Scale) {
		return n.ReduceScaleBy(int32(scale-int(t.Scale)), true)
	}
	return n.IncreaseScaleBy(int32(int(t.Scale) - scale))
}
