package types

import "slices"

// CastContext says how plainly a statement asks for a cast. Each context
// allows the casts of those before it.
type CastContext uint8

// The contexts.
const (
	Implicit CastContext = iota
	Assignment
	Explicit
)

// openScale is the scale of a numeric that comes from a float or a text.
const openScale = 18

// scalarCasts are the casts that are neither between numbers nor through text.
var scalarCasts = map[[2]Kind]CastContext{
	{Int4, Bool}: Explicit, {Bool, Int4}: Explicit,
	{Date, Timestamp}: Implicit, {Date, TimestampTZ}: Implicit, {Timestamp, TimestampTZ}: Implicit,
	{Timestamp, Date}: Assignment, {Timestamp, Time}: Assignment,
	{TimestampTZ, Date}: Assignment, {TimestampTZ, Time}: Assignment, {TimestampTZ, Timestamp}: Assignment,
	{Time, Interval}: Implicit, {Interval, Time}: Assignment,
	{JSON, JSONB}: Assignment, {JSONB, JSON}: Assignment, {JSONB, Bool}: Explicit,
	{JSON, Map}: Explicit, {JSONB, Map}: Explicit, {Map, JSON}: Explicit, {Map, JSONB}: Explicit,
	{JSON, Struct}: Explicit, {JSONB, Struct}: Explicit, {Struct, JSON}: Explicit, {Struct, JSONB}: Explicit,
	{Name, Varchar}: Assignment, {Name, Char}: Assignment,
}

// widening lists the numbers so that each casts implicitly to those after it.
var widening = []Kind{Int1, Int2, Int4, Int8, Numeric, Float4, Float8}

// CanCast reports whether a cast exists in the context. An explicit cast may
// name fewer dimensions than its array has; CastTarget restores them.
func CanCast(from, to Type, context CastContext) bool {
	if least, listed := scalarCasts[[2]Kind{from.Kind, to.Kind}]; listed {
		return context >= least
	}
	switch {
	case from.Kind == Unknown:
		return true
	case to.Vector && from.Kind == Array:
		return from.Equal(to)
	case from.Kind == Array && to.Kind == Array:
		fromBase, fromDimensions := from.base()
		toBase, toDimensions := to.base()
		return CanCast(fromBase, toBase, context) && (fromDimensions == toDimensions ||
			fromDimensions > toDimensions && context == Explicit || fromDimensions < toDimensions && fromBase.Kind == Unknown)
	case from.Kind == Map && to.Kind == Map:
		return CanCast(*from.Key, *to.Key, context) && CanCast(*from.Elem, *to.Elem, context)
	case from.Kind == Struct && to.Kind == Struct:
		return slices.EqualFunc(from.Fields, to.Fields, func(a, b Field) bool { return CanCast(a.Type, b.Type, context) })
	case from.Kind == to.Kind, from.IsString() && to.IsString():
		return true
	case from.IsNumber() && to.IsNumber():
		return context >= Assignment || slices.Index(widening, from.Kind) < slices.Index(widening, to.Kind)
	case to.IsString():
		return context >= Assignment
	}
	return context == Explicit && (from.IsString() || from.Kind == JSONB && to.IsNumber())
}

// mapParts returns t with f applied to each of its parts, which f knows by
// the index that Type.part takes.
func (t Type) mapParts(f func(i int, part Type) Type) Type {
	switch t.Kind {
	case Array:
		array := ArrayOf(f(0, *t.Elem))
		array.Vector = t.Vector && array.Elem.Kind == t.Elem.Kind
		array.FromZero = t.LowerBound() == 0 && !array.Vector
		return array
	case Map:
		return MapOf(f(0, *t.Key), f(1, *t.Elem))
	case Struct:
		fields := slices.Clone(t.Fields)
		for i := range fields {
			fields[i].Type = f(i, fields[i].Type)
		}
		return StructOf(fields...)
	}
	return t
}

func (t Type) isUnsized() bool { return t.Kind == Numeric && t.Precision == 0 }

// integerDigits are the digits in the largest value of each integer kind.
var integerDigits = [...]int{Int1: 3, Int2: 5, Int4: 10, Int8: 19}

// CastTarget returns the type that a cast gives: to, with each unsized numeric
// sized from the source.
func CastTarget(from, to Type) Type {
	switch {
	case from.Kind == Array && to.Kind == Array && from.Elem.Kind == Array && to.Elem.Kind != Array:
		return ArrayOf(CastTarget(*from.Elem, to))
	case to.IsNested():
		to.FromZero = to.FromZero || to.Kind == Array && from.LowerBound() == 0
		return to.mapParts(func(i int, part Type) Type {
			if from.Kind == to.Kind && len(from.Fields) == len(to.Fields) {
				return CastTarget(from.part(i), part)
			}
			return CastTarget(Of(Text), part)
		})
	case !to.isUnsized():
		return to
	case from.IsInteger():
		return Decimal(integerDigits[from.Kind], 0)
	case from.Kind == Numeric:
		from.Declared = false
		return from
	}
	return Type{Kind: Numeric, Precision: MaxDigits, Scale: openScale, Inexact: from.IsFloat()}
}

// Fit returns t with each unsized numeric sized to hold v exactly.
func Fit(t Type, v Value) Type { return fit(t, []Value{v}) }

func fit(t Type, values []Value) Type {
	if !t.isUnsized() {
		return t.mapParts(func(i int, part Type) Type {
			if !part.IsNested() && !part.isUnsized() {
				return part
			}
			stride := max(len(t.Fields), 1)
			if t.Kind == Map {
				stride = 2
			}
			var parts []Value
			for _, v := range values {
				for j := i; j < len(v.List()); j += stride {
					parts = append(parts, v.List()[j])
				}
			}
			return fit(part, parts)
		})
	}
	whole, scale, least := 0, 0, MaxDigits
	for _, v := range values {
		if n := numberOf(v); !v.IsNull() {
			whole, scale, least = max(whole, n.digits()-n.scale), max(scale, n.scale), min(least, n.scale)
		}
	}
	t = Decimal(min(max(whole+scale, 1), MaxDigits), scale)
	t.MinScale = int8(min(least, scale))
	return t
}

// Common returns the type of a CASE, UNION or VALUES with branches of these types.
func Common(ts []Type) (Type, bool) {
	known := slices.DeleteFunc(slices.Clone(ts), func(t Type) bool { return t.Kind == Unknown })
	if len(known) == 0 {
		return Of(Text), true
	}
	common := known[0]
	if common.IsNested() {
		return commonNested(known, len(known) < len(ts))
	}
	for _, t := range known {
		// Text is preferred, so it stays; the other preferred types cast to nothing implicitly.
		if common.Kind != Text && CanCast(common, t, Implicit) && !CanCast(t, common, Implicit) {
			common = t
		}
	}
	for _, t := range known {
		if !CanCast(t, common, Implicit) || t.family() != common.family() {
			return Type{}, false
		}
	}
	switch {
	case !slices.ContainsFunc(ts, func(t Type) bool { return !t.Equal(common) }):
		return common, true
	case common.Kind == Numeric:
		return commonNumeric(known), true
	}
	return Unsized(common.Kind), true
}

// family tells apart types that have no common type, though one casts implicitly to the other.
func (t Type) family() Kind {
	switch {
	case t.Kind == Interval, t.Kind == Byte, t.Kind == NodeTree:
		return t.Kind
	case t.IsString():
		return Text
	}
	return Unknown
}

func commonNumeric(ts []Type) Type {
	common, whole := Of(Numeric), 0
	for _, t := range ts {
		t = CastTarget(t, Of(Numeric))
		whole = max(whole, int(t.Precision-t.Scale))
		common.Scale, common.MinScale = max(common.Scale, t.Scale), max(common.MinScale, t.MinScale)
		common.Whole = max(common.Whole, t.Whole)
		common.Quotient, common.Inexact = common.Quotient || t.Quotient, common.Inexact || t.Inexact
	}
	common.Precision = int8(min(whole+int(common.Scale), MaxDigits))
	return common
}

func commonNested(ts []Type, withUnknown bool) (Type, bool) {
	first := ts[0]
	first.Vector = !slices.ContainsFunc(ts, func(t Type) bool { return !t.Vector })
	first.FromZero = ts[0].LowerBound() == 0
	ok := !slices.ContainsFunc(ts, func(t Type) bool {
		return t.Kind != first.Kind || len(t.Fields) != len(first.Fields) || t.LowerBound() != ts[0].LowerBound()
	})
	if !ok {
		return Type{}, false
	}
	common := first.mapParts(func(i int, _ Type) Type {
		var parts []Type
		for _, t := range ts {
			parts = append(parts, t.part(i))
		}
		if withUnknown {
			parts = append(parts, Of(Unknown))
		}
		part, found := Common(parts)
		ok = ok && found
		return part
	})
	return common, ok
}

// HasRoomFor reports whether every value of from is one of t.
func (t Type) HasRoomFor(from Type) bool {
	switch {
	case from.IsInteger() && t.IsInteger():
		return from.Kind <= t.Kind
	case from.IsInteger() && t.Kind == Numeric:
		return int(t.Precision-t.Scale) >= integerDigits[from.Kind]
	case from.Kind == Numeric && t.Kind == Numeric:
		return from.Precision > 0 && from.Scale <= t.Scale && from.Precision-from.Scale <= t.Precision-t.Scale
	}
	return from.IsString() && t.Kind == Text
}
