package types

import (
	"strings"
	"time"
)

// Held returns a value as a column of type t gives it back.
func Held(t *Type, v Value) (Value, error) {
	switch {
	case v.IsNull():
	case t.Kind == Numeric:
		n, err := t.fitNumber(numberOf(v), false)
		if err != nil {
			return Null, err
		}
		return t.shown(n), nil
	case t.Kind == Float4:
		return NewFloat(float64(float32(v.Float()))), nil
	case t.Kind == Char && !t.KeepsSpaces():
		return NewString(strings.TrimRight(v.Str(), " ")), nil
	case t.IsNested():
		b := NewBuilder(*t)
		if err := b.Append(v); err != nil {
			return Null, err
		}
		return ValueAt(*t, b.Finish(), 0), nil
	}
	return v, nil
}

// HoldsAsGiven reports whether Held never changes or refuses a value of t.
func (t Type) HoldsAsGiven() bool {
	return t.Kind != Numeric && t.Kind != Float4 && t.Kind != Char && !t.IsNested()
}

// KeepsOrder reports whether a cast keeps all values apart and in order.
func KeepsOrder(from, to Type) bool {
	switch {
	case from.IsInteger() && to.IsInteger():
		return true
	case from.IsInteger() || from.Kind == Numeric:
		return to.Kind == Numeric && to.Scale >= from.Scale
	case from.IsString():
		return to.Length == 0 && (to.Kind == Text || to.Kind == Varchar || to.Kind == from.Kind)
	}
	return from.Kind == Date && to.Kind == Timestamp || from.Kind == Float4 && to.Kind == Float8
}

// Exactly converts a value that a column is compared with to the column's type. It is NULL if that would change it.
func Exactly(v Value, from, column *Type, zone *time.Location) Value {
	switch {
	case from.IsString() && column.IsString():
		// A char column holds no trailing spaces, and its files' ranges may.
		if column.Kind == Char && strings.HasSuffix(v.Str(), " ") {
			return Null
		}
		return v
	case v.IsNull(), from.Kind == column.Kind && from.IsInteger():
		return v
	}
	converted, err := Cast(v, *from, *column, true, zone)
	if err != nil {
		return Null
	}
	if back, err := Cast(converted, *column, *from, true, zone); err != nil || Compare(*from, back, v) != 0 {
		return Null
	}
	return converted
}
