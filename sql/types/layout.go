package types

import (
	"encoding/binary"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/decimal128"
)

var fixedLayouts = [Array]arrow.DataType{
	Bool:        arrow.FixedWidthTypes.Boolean,
	Int1:        arrow.PrimitiveTypes.Int8,
	Int2:        arrow.PrimitiveTypes.Int16,
	Int4:        arrow.PrimitiveTypes.Int32,
	Int8:        arrow.PrimitiveTypes.Int64,
	Float4:      arrow.PrimitiveTypes.Float32,
	Float8:      arrow.PrimitiveTypes.Float64,
	Numeric:     arrow.PrimitiveTypes.Int64,
	Bytea:       arrow.BinaryTypes.Binary,
	Date:        arrow.FixedWidthTypes.Date32,
	Time:        arrow.FixedWidthTypes.Time64us,
	Timestamp:   &arrow.TimestampType{Unit: arrow.Microsecond},
	TimestampTZ: &arrow.TimestampType{Unit: arrow.Microsecond},
	OID:         arrow.PrimitiveTypes.Int64,
	XID:         arrow.PrimitiveTypes.Int64,
	Interval:    &arrow.FixedSizeBinaryType{ByteWidth: 16},
}

// Arrow returns the layout of the type's values.
func (t Type) Arrow() arrow.DataType {
	switch {
	case t.Kind == Array:
		return arrow.ListOf(t.Elem.Arrow())
	case t.Kind == Map:
		return arrow.MapOf(t.Key.Arrow(), t.Elem.Arrow())
	case t.Kind == Struct:
		fields := make([]arrow.Field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = arrow.Field{Name: f.Name, Type: f.Type.Arrow(), Nullable: true}
		}
		return arrow.StructOf(fields...)
	case t.Kind == Numeric && t.Precision > MaxNarrowDigits:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case fixedLayouts[t.Kind] != nil:
		return fixedLayouts[t.Kind]
	}
	return arrow.BinaryTypes.String
}

// ValueAt returns a row of an array that has t's layout. A string aliases the
// array, and a numeric has the fraction digits that t shows.
func ValueAt(t Type, arr arrow.Array, i int) Value {
	if arr.IsNull(i) {
		return Null
	}
	switch a := arr.(type) {
	case *array.String:
		return NewString(a.Value(i))
	case *array.Int64:
		if t.Kind == Numeric {
			return FromUnscaled(&t, decimal128.FromI64(a.Value(i)))
		}
		return NewInt(a.Value(i))
	case *array.Int32:
		return NewInt(int64(a.Value(i)))
	case *array.Int16:
		return NewInt(int64(a.Value(i)))
	case *array.Int8:
		return NewInt(int64(a.Value(i)))
	case *array.Boolean:
		return NewBool(a.Value(i))
	case *array.Float32:
		return NewFloat(float64(a.Value(i)))
	case *array.Float64:
		return NewFloat(a.Value(i))
	case *array.Decimal128:
		if t.Whole > 0 {
			t.Scale = scaleOf(a)
		}
		return FromUnscaled(&t, a.Value(i))
	case *array.Binary:
		return NewString(a.ValueString(i))
	case *array.Date32:
		return NewInt(int64(a.Value(i)))
	case *array.Time64:
		return NewInt(int64(a.Value(i)))
	case *array.Timestamp:
		return NewInt(int64(a.Value(i)))
	case *array.FixedSizeBinary:
		b, order := a.Value(i), binary.LittleEndian
		return NewInterval(Span{Months: int32(order.Uint32(b)), Days: int32(order.Uint32(b[4:])), Micros: int64(order.Uint64(b[8:]))})
	}
	return NewList(partsAt(t, arr, i))
}

// FromUnscaled returns the numeric that a column of type t holds as those digits.
func FromUnscaled(t *Type, unscaled decimal128.Num) Value {
	if t.MinScale == t.Scale {
		return NewDecimal(unscaled, int(t.Scale))
	}
	m, negative := magnitudeOf(unscaled)
	return t.shown(number{m, negative, int(t.Scale)})
}

// ToUnscaled undoes FromUnscaled. It brings a numeric to the scale of t as an assignment does.
func ToUnscaled(t *Type, v Value) (decimal128.Num, error) {
	n, err := t.fitNumber(numberOf(v), false)
	return n.signed(n.negative), err
}

func partsAt(t Type, arr arrow.Array, i int) []Value {
	if t.Kind == Struct {
		parts := make([]Value, len(t.Fields))
		for j, f := range t.Fields {
			parts[j] = ValueAt(f.Type, arr.(*array.Struct).Field(j), i)
		}
		return parts
	}
	list := arr.(array.ListLike)
	start, end := list.ValueOffsets(i)
	if t.Kind == Array {
		parts := make([]Value, end-start)
		for j := range parts {
			parts[j] = ValueAt(*t.Elem, list.ListValues(), int(start)+j)
		}
		return parts
	}
	entries := list.ListValues().(*array.Struct)
	parts := make([]Value, 0, 2*(end-start))
	for j := int(start); j < int(end); j++ {
		parts = append(parts, ValueAt(*t.Key, entries.Field(0), j), ValueAt(*t.Elem, entries.Field(1), j))
	}
	return parts
}
