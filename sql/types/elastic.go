package types

// Elastic numerics.
//
// A column that is declared just "numeric" has 38 digits, and its values decide
// how they are split. Its type records the most digits that any value has had
// before the point (Whole) and after it (Scale). Both only grow, so a later type
// of a column holds all the values of an earlier one, and two types that grew
// apart have a join, unless together they need more than 38 digits.
//
// Values reach such a column before its type has grown. So an array of an
// elastic numeric has a scale of its own, which its Arrow type gives.

import (
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/sqlerr"
)

const (
	// columnDigits is what a new column starts with, on either side of the point.
	columnDigits = 10
	// MaxElasticScale is the most fraction digits that an elastic numeric can get.
	MaxElasticScale = MaxDigits - columnDigits
	// quotientScale is how many fraction digits a column keeps of a float, and
	// smallQuotientScale of any other value that is inexact already.
	quotientScale, smallQuotientScale = 20, 24
)

// IsElastic reports whether t is an elastic numeric, or has one as a part.
func (t Type) IsElastic() bool {
	return t.Whole > 0 || t.Elem != nil && t.Elem.IsElastic() || t.Key != nil && t.Key.IsElastic() ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.IsElastic() })
}

// HasGrown reports whether t is an elastic numeric that has more places than a new column.
func (t Type) HasGrown() bool { return t.Whole > 0 && t.Scale > columnDigits }

// ForColumn returns the type that a new column stores for t. An undeclared numeric becomes elastic.
func ForColumn(t Type) Type {
	switch {
	case t.Kind == Unknown:
		return Of(Text)
	case t.Kind == Char && t.Length == 0:
		t.Spaces = SpacesRefused
	case t.Kind == Numeric && !t.Declared:
		scale := min(columnDigits, MaxDigits-(t.Precision-t.Scale))
		switch {
		case t.Whole > 0:
			scale = min(columnDigits, MaxDigits-t.Whole)
		case t.Quotient:
			scale = min(t.Scale, quotientScale)
		}
		scale = max(scale, t.MinScale)
		return Type{
			Kind: Numeric, Precision: MaxDigits, Scale: scale, MinScale: t.MinScale, Quotient: t.Quotient,
			Whole: min(columnDigits, MaxDigits-scale),
		}
	}
	return t.mapParts(func(_ int, part Type) Type { return ForColumn(part) })
}

// mapElastic returns t with f applied to each elastic numeric.
func (t Type) mapElastic(f func(Type) Type) Type {
	if t.Whole > 0 {
		return f(t)
	}
	return t.mapParts(func(_ int, part Type) Type { return part.mapElastic(f) })
}

// zipElastic is mapElastic that also gives f the part of other at the same place, or Unknown.
func (t Type) zipElastic(other Type, f func(own, other Type) Type) Type {
	if t.Whole > 0 {
		return f(t, other)
	}
	return t.mapParts(func(i int, part Type) Type {
		if other.Kind != t.Kind || t.Kind == Struct && i >= len(other.Fields) {
			return part.zipElastic(Type{}, f)
		}
		return part.zipElastic(other.part(i), f)
	})
}

// Rigid returns t with the present split of each elastic numeric fixed.
func Rigid(t Type) Type {
	return t.mapElastic(func(t Type) Type {
		t.Whole = 0
		return t
	})
}

// unsized returns t with a numeric of no size for each elastic one, so that a cast to it changes no value.
func unsized(t Type) Type { return t.mapElastic(func(Type) Type { return Of(Numeric) }) }

// Filled returns t as it would be after a value that needs all its digits.
func Filled(t Type) Type {
	return t.mapElastic(func(t Type) Type {
		t.Whole = MaxDigits - t.Scale
		return t
	})
}

// Carrier returns the type in which values of one type travel to a column. It is the
// column's, but for the scale of each elastic numeric, which is one that holds them.
func Carrier(from, column Type) Type {
	return column.zipElastic(from, func(own, from Type) Type {
		switch {
		case from.Equal(own):
		case from.IsFloat():
			own.Scale = max(own.MinScale, min(quotientScale, MaxDigits-own.Whole))
		case from.IsNumber():
			from = CastTarget(from, Of(Numeric))
			if from.Inexact {
				from.Scale = min(from.Scale, smallQuotientScale)
			}
			own.Scale = max(from.Scale, own.MinScale, min(own.Scale, MaxDigits-(from.Precision-from.Scale)))
		}
		return own
	})
}

// Finest returns the carrier with the greater scale of two, part by part.
func Finest(a, b Type) Type {
	return a.zipElastic(b, func(own, other Type) Type {
		own.Scale = max(own.Scale, other.Scale)
		return own
	})
}

// Carry returns a constant as a column keeps it, and the type in which it travels there.
func Carry(v Value, from, column Type, zone *time.Location) (Value, Type, error) {
	exact, err := Cast(v, from, unsized(column), false, zone)
	carrier := Carrier(from, column)
	excess := int(exact.scale - carrier.Scale)
	if from.IsFloat() && (err != nil || excess > 0) || from.Inexact && excess > 0 && numberOf(exact).digits()-excess >= realDigits {
		exact, err = Cast(v, from, carrier, false, zone)
	}
	if err != nil {
		return Null, column, err
	}
	column, err = Stretch(column, exact)
	return exact, column, err
}

// grown returns the elastic numeric t with room for that many digits before and after the point.
func (t Type) grown(whole, scale int) (Type, error) {
	whole, scale = max(whole, int(t.Whole)), max(scale, int(t.Scale))
	if whole+scale > MaxDigits {
		return t, sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow").
			WithDetail("A numeric column has %d digits for all its values. This one would need %s before the point and %d after it.",
				MaxDigits, atLeast(whole), scale).
			WithHint("Round the value, or use a column of type numeric(precision, scale) or double precision.")
	}
	t.Whole, t.Scale = int8(whole), int8(scale)
	return t, nil
}

func atLeast(whole int) string {
	if whole == columnDigits {
		return "at least " + strconv.Itoa(whole)
	}
	return strconv.Itoa(whole)
}

// Join returns t grown to hold every value of another type. What is not elastic in t stays.
func Join(t, other Type) (_ Type, err error) {
	t = t.zipElastic(other, func(own, other Type) Type {
		if err != nil || !other.IsInteger() && other.Kind != Numeric {
			return own
		}
		if other.Whole == 0 {
			other = CastTarget(other, Of(Numeric))
			other.Whole = other.Precision - other.Scale
		}
		own, err = own.grown(int(other.Whole), int(other.Scale))
		return own
	})
	return t, err
}

// Stretch returns t grown to hold a value.
func Stretch(t Type, v Value) (_ Type, err error) {
	switch {
	case v.IsNull() || !t.IsElastic():
		return t, nil
	case t.Whole > 0:
		return t.stretched(numberOf(v))
	}
	stride := max(len(t.Fields), 1)
	if t.Kind == Map {
		stride = 2
	}
	t = t.mapParts(func(i int, part Type) Type {
		for ; err == nil && i < len(v.List()); i += stride {
			part, err = Stretch(part, v.List()[i])
		}
		return part
	})
	return t, err
}

func (t Type) stretched(n number) (Type, error) {
	if n.scale > int(t.Scale) {
		var dropped int
		n.magnitude, dropped = n.trim(n.scale - int(t.Scale))
		n.scale -= dropped
	}
	return t.grown(n.digits()-n.scale, n.scale)
}

// StretchAll returns t grown to hold the values of an array.
func StretchAll(t Type, values arrow.Array) (_ Type, err error) {
	decimals, isScalar := values.(*array.Decimal128)
	if !isScalar || t.Whole == 0 {
		for i := 0; i < values.Len() && err == nil && t.IsElastic(); i++ {
			t, err = Stretch(t, ValueAt(t, values, i))
		}
		return t, err
	}
	scale := scaleOf(decimals)
	for i, unscaled := range decimals.Values() {
		m, _ := magnitudeOf(unscaled)
		if scale <= t.Scale && m.fits(int(t.Whole+scale)) || decimals.IsNull(i) {
			continue
		}
		if t, err = t.stretched(number{magnitude: m, scale: int(scale)}); err != nil {
			break
		}
	}
	return t, err
}

func scaleOf(values *array.Decimal128) int8 {
	return int8(values.DataType().(*arrow.Decimal128Type).Scale)
}

// held returns the elastic type t with the scales that an array of its values has.
func held(t Type, values arrow.Array) Type { return t.laidOut(values.DataType()) }

func (t Type) laidOut(layout arrow.DataType) Type {
	if decimal, ok := layout.(*arrow.Decimal128Type); ok && t.Whole > 0 {
		t.Scale = int8(decimal.Scale)
	}
	return t.mapParts(func(i int, part Type) Type {
		if entries, ok := layout.(*arrow.MapType); ok {
			return part.laidOut(entries.Elem().(*arrow.StructType).Field(i).Type)
		}
		return part.laidOut(layout.(arrow.NestedType).Fields()[i].Type)
	})
}

// Conform returns an array of an elastic type at the scales of t, or 22003.
func Conform(t Type, values arrow.Array) (arrow.Array, error) {
	if !t.IsElastic() || held(t, values).Equal(t) {
		return values, nil
	}
	b := NewBuilder(t)
	for i := range values.Len() {
		if err := b.Append(ValueAt(t, values, i)); err != nil {
			return nil, err
		}
	}
	return b.Finish(), nil
}

// NewInputBuilder is NewBuilder for values on their way to a column. An elastic
// numeric grows to hold them, so each array may have another scale.
func NewInputBuilder(t Type) *Builder {
	b := NewBuilder(t)
	b.grows = t.IsElastic()
	return b
}

// makeRoom grows the builder's type to hold a value, and brings what it has to the new scales.
func (b *Builder) makeRoom(v Value) error {
	t, err := Stretch(b.t, v)
	if err != nil || t.Equal(b.t) {
		return err
	}
	old, grown := b.Finish(), NewInputBuilder(t)
	grown.grows = false
	for i := 0; i < old.Len() && err == nil; i++ {
		err = grown.Append(ValueAt(t, old, i))
	}
	*b, b.grows = *grown, true
	return err
}

// Trimmed returns a numeric without the trailing zeros of its fraction.
func Trimmed(v Value) Value { return new(Type).shown(numberOf(v)) }
