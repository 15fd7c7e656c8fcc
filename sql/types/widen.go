package types

// exactDigits bounds the integerDigits of the kinds that a float holds exactly.
var exactDigits = map[Kind]int{Float4: 5, Float8: 10}

// Widens reports whether every value of one column type is, unchanged, a value of
// another. A struct may gain fields at its end. Numbers do not widen to text,
// since their text depends on the types that they had on the way.
func Widens(from, to Type) bool {
	switch {
	case from.IsInteger() && to.Kind == Numeric:
		return integerDigits[from.Kind] <= int(to.Precision-to.Scale)
	case from.IsInteger() && to.IsInteger():
		return integerDigits[from.Kind] <= integerDigits[to.Kind]
	case from.IsInteger():
		return integerDigits[from.Kind] <= exactDigits[to.Kind]
	case from.IsFloat():
		return to.Kind == from.Kind || to.Kind == Float8
	case to.IsString() && (from.Kind == UUID || from.Kind == JSON || from.Kind == JSONB):
		return to.Kind != Char && to.Length == 0
	case from.IsString():
		// A char would lose trailing spaces.
		return to.IsString() && (to.Kind != Char || from.Kind == Char) && (to.Length == 0 || from.Length > 0 && from.Length <= to.Length)
	case from.Kind != to.Kind:
		return false
	}
	switch from.Kind {
	case Numeric:
		return to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	case Time, Timestamp, TimestampTZ:
		return secondDigits(from) <= secondDigits(to)
	case Array:
		return Widens(*from.Elem, *to.Elem)
	case Map:
		return Widens(*from.Key, *to.Key) && Widens(*from.Elem, *to.Elem)
	}
	for i, f := range from.Fields {
		if i >= len(to.Fields) || f.Name != to.Fields[i].Name || !Widens(f.Type, to.Fields[i].Type) {
			return false
		}
	}
	return true
}

func secondDigits(t Type) int8 {
	const microseconds = 6
	if t.Declared {
		return t.Precision
	}
	return microseconds
}
