package builtin

import "acidgate/sql/types"

// A numeric column has one precision and scale for all its rows, and at most
// 38 digits, so every numeric function says here what its results can need.

const (
	// roundedScale is the scale of a result that cannot be exact.
	roundedScale = 20
	// roomyScale is that scale where the integer digits are known to be few.
	roomyScale = 24
)

// sized returns the numeric t, or what a column stores if t has no size yet.
func sized(t types.Type) types.Type {
	if t.Precision == 0 {
		return types.Rigid(types.ForColumn(t))
	}
	return t
}

func integerDigits(t types.Type) int { return int(sized(t).Precision) - scaleOf(t) }

func scaleOf(t types.Type) int { return int(sized(t).Scale) }

// numericType holds that many digits before and after the point. If they are
// more than 38, it has fewer before, and a value that needs them gets 22003.
func numericType(integer, scale, minScale int) types.Type {
	scale = min(scale, types.MaxDigits)
	t := types.Decimal(min(max(integer+scale, 1), types.MaxDigits), scale)
	t.MinScale = int8(min(minScale, scale))
	return t
}

// likeOperands holds the digits of either argument, and extra ones before them.
func likeOperands(extra int) func([]types.Type) types.Type {
	return func(args []types.Type) types.Type {
		integer, scale, minScale := 0, 0, 0
		for _, t := range args {
			integer, scale = max(integer, integerDigits(t)), max(scale, scaleOf(t))
			minScale = max(minScale, int(t.MinScale))
		}
		t := computedFrom(numericType(integer+extra, scale, minScale), args)
		for _, arg := range args {
			t.Whole = max(t.Whole, arg.Whole)
		}
		return t
	}
}

// computedFrom marks a result as a quotient, or as inexact, if an argument is.
func computedFrom(t types.Type, args []types.Type) types.Type {
	for _, arg := range args {
		t.Quotient, t.Inexact = t.Quotient || arg.Quotient, t.Inexact || arg.Inexact
	}
	return t
}

func productType(args []types.Type) types.Type {
	a, b := args[0], args[1]
	integer, scale := integerDigits(a)+integerDigits(b), scaleOf(a)+scaleOf(b)
	if integer+scale > types.MaxDigits && scale > roundedScale {
		scale = min(scale, max(roundedScale, factorScale(a, b), factorScale(b, a)))
	}
	t := computedFrom(numericType(integer, scale, int(a.MinScale)+int(b.MinScale)), args)
	for _, arg := range args {
		if arg.HasGrown() {
			t.Whole = max(t.Whole, arg.Whole)
		}
	}
	return t
}

// factorScale is the least scale of a product of t and other that cannot have all the digits of both.
func factorScale(t, other types.Type) int {
	switch {
	case other.Inexact || t.Inexact:
		return exactScale(t)
	case t.IsElastic() || t.Quotient:
		// Such a column has the scale because its values do, and prices and rates add a few places.
		return scaleOf(t) + roomyScale - roundedScale
	}
	return scaleOf(t)
}

// exactScale is the scale of t that a result computed from it must keep.
func exactScale(t types.Type) int {
	if t.Quotient {
		return int(t.MinScale)
	}
	return scaleOf(t)
}

func quotientType(args []types.Type) types.Type {
	return quotientOf(integerDigits(args[0])+scaleOf(args[1]), args...)
}

// quotientOf is the type of a division of args whose result has at most that
// many integer digits.
func quotientOf(integer int, args ...types.Type) types.Type {
	scale, minScale := roundedScale, 0
	if room := types.MaxDigits - integer; room >= significantDigits {
		scale = min(room, roomyScale)
	}
	for _, t := range args {
		scale, minScale = max(scale, exactScale(t)), max(minScale, int(t.MinScale))
	}
	t := numericType(types.MaxDigits, scale, minScale)
	t.Quotient, t.Inexact = true, true
	return t
}

// wholeType holds the argument rounded to a whole number.
func wholeType(args []types.Type) types.Type { return numericType(integerDigits(args[0])+1, 0, 0) }

// roundedType holds the argument rounded to a number of places that varies.
func roundedType(args []types.Type) types.Type {
	return numericType(integerDigits(args[0])+1, scaleOf(args[0]), 0)
}

// roundedTypeFor shows exactly the places asked for, when they are constant.
func roundedTypeFor(call *Call, consts []*types.Value) (types.Type, error) {
	if consts[1] == nil || consts[1].IsNull() {
		return call.Result, nil
	}
	places := int(max(consts[1].Int(), 0))
	// Zeros are added only as far as they take no room from the integer part.
	integer := integerDigits(call.Args[0]) + 1
	scale := min(places, max(scaleOf(call.Args[0]), types.MaxDigits-integer, roundedScale))
	return numericType(integer, scale, scale), nil
}

// inexactType is for roots, logarithms and powers, which as a rule show that
// many places.
func inexactType(scale, shown int) func([]types.Type) types.Type {
	return func(args []types.Type) types.Type {
		t := numericType(types.MaxDigits, max(scale, exactScale(args[0])), max(shown, int(args[0].MinScale)))
		t.Inexact = true
		return t
	}
}

func fixedType(t types.Type) func([]types.Type) types.Type {
	return func([]types.Type) types.Type { return t }
}
