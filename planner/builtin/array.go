package builtin

import (
	"cmp"
	"slices"
	"strconv"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// An array of arrays stands for PostgreSQL's multi-dimensional array, and every
// dimension counts from 1, but for that of an int2vector or an oidvector and
// of an array that was cast from one.

func init() {
	const element, array = "anycompatible", "anycompatiblearray"
	for signature, eval := range map[string]Eval{
		"(" + array + ", " + element + ") ": func(_ *Env, call *Call, a []types.Value) (types.Value, error) { return call.concat(a[0].List(), a[1:]) },
		"(" + element + ", " + array + ") ": func(_ *Env, call *Call, a []types.Value) (types.Value, error) { return call.concat(a[:1], a[1].List()) },
		"(" + array + ", " + array + ") ":   catArrays,
	} {
		f := define(Operator, "||"+signature+array, concatenating(eval))
		f.CalledOnNull, f.Adjust = true, countsFromOne
		name := "array_cat"
		if i := slices.Index(f.Params, element); i >= 0 {
			name = []string{"array_prepend", "array_append"}[i]
		}
		f = define(Scalar, name+signature+array, f.Eval)
		f.CalledOnNull, f.Adjust = true, countsFromOne
	}
	define(Operator, "@>(anyarray, anyarray) bool", containment(0, true)).Adjust = needsComparable
	define(Operator, "<@(anyarray, anyarray) bool", containment(1, true)).Adjust = needsComparable
	define(Operator, "&&(anyarray, anyarray) bool", containment(0, false)).Adjust = needsComparable
	for signature, eval := range map[string]Eval{
		"array_position(anycompatiblearray, anycompatible) int4":                             arrayPosition,
		"array_position(anycompatiblearray, anycompatible, int4) int4":                       arrayPosition,
		"array_positions(anycompatiblearray, anycompatible) int4[]":                          arrayPositions,
		"array_remove(anycompatiblearray, anycompatible) anycompatiblearray":                 arrayReplace,
		"array_replace(anycompatiblearray, anycompatible, anycompatible) anycompatiblearray": arrayReplace,
	} {
		f := define(Scalar, signature, eval)
		f.CalledOnNull, f.Adjust = true, needsComparable
		if isPolymorphic(f.Returns) {
			f.Adjust = func(call *Call, given []types.Type) error {
				return cmp.Or(needsComparable(call, given), countsFromOne(call, given))
			}
		}
	}
	define(Scalar, "array_length(anyarray, int4) int4", ofDimension(func(_, length int) int { return length }))
	define(Scalar, "array_upper(anyarray, int4) int4", ofDimension(func(lower, length int) int { return lower + length - 1 }))
	define(Scalar, "array_lower(anyarray, int4) int4", ofDimension(func(lower, _ int) int { return lower }))
	define(Scalar, "array_ndims(anyarray) int4", ofDimensions(func(_ *Call, _ int, lengths []int) types.Value { return newCount(len(lengths)) }))
	define(Scalar, "array_dims(anyarray) text", ofDimensions(func(call *Call, lower int, lengths []int) types.Value {
		text := call.scratch.Text()
		for _, n := range lengths {
			text = append(strconv.AppendInt(append(text, '['), int64(lower), 10), ':')
			text = append(strconv.AppendInt(text, int64(lower+n-1), 10), ']')
		}
		return call.scratch.String(text)
	}))
	define(Scalar, "cardinality(anyarray) int4", func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
		return newCount(len(flatten(&call.Args[0], a[0]))), nil
	})
	define(Scalar, "array_to_string(anyarray, text) text", arrayToString)
	define(Scalar, "array_to_string(anyarray, text, text) text", arrayToString).CalledOnNull = true
	define(Scalar, "array_fill(anyelement, int4[]) anyarray", arrayFill).CalledOnNull = true
	functions["array_fill"][0].ReturnsForConsts = filledType
	define(Scalar, "trim_array(anyarray, int4) anyarray", pure(trimArray))
	define(Scalar, "$element(anyarray, int4) anyelement", total(func(a []types.Value) types.Value { return elementAt(a[0], a[1].Int()) }))
	// element_at is Spark's and Trino's, in which a negative position counts from the end.
	define(Scalar, "element_at(anyarray, int4) anyelement", pure(func(a []types.Value) (types.Value, error) {
		i := a[1].Int()
		if i == 0 {
			return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "element_at counts from 1, and has no position 0")
		} else if i < 0 {
			i += int64(len(a[0].List())) + 1
		}
		return elementAt(a[0], i), nil
	}))
	define(Scalar, "$slice(anyarray, int4, int4) anyarray", total(func(a []types.Value) types.Value {
		to := min(max(a[2].Int(), 0), int64(len(a[0].List())))
		return types.NewList(a[0].List()[min(max(a[1].Int()-1, 0), to):to])
	}))
	define(SetReturning, "unnest(anyarray) anyelement", func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
		return types.NewList(flatten(&call.Args[0], a[0])), nil
	}).ReturnsFor = func(args []types.Type) types.Type { return *leafType(&args[0]) }
	define(SetReturning, "generate_subscripts(anyarray, int4) int4", generateSubscripts)
	define(SetReturning, "generate_subscripts(anyarray, int4, bool) int4", generateSubscripts)
}

func elementAt(array types.Value, i int64) types.Value {
	if i >= 1 && i <= int64(len(array.List())) {
		return array.List()[i-1]
	}
	return types.Null
}

func boundedList(items []types.Value) (types.Value, error) {
	if len(items) > maxListLength {
		return types.Null, errTooManyItems
	}
	return types.NewList(items), nil
}

func leafType(t *types.Type) *types.Type {
	for t.Kind == types.Array {
		t = t.Elem
	}
	return t
}

// flatten returns the elements of an array of any number of dimensions.
func flatten(t *types.Type, v types.Value) []types.Value {
	if t.Elem.Kind != types.Array {
		return v.List()
	}
	var all []types.Value
	for _, inner := range v.List() {
		all = append(all, flatten(t.Elem, inner)...)
	}
	return all
}

var errRagged = sqlerr.New(sqlerr.ArraySubscriptError, "the arrays inside the array differ in length, so only its first dimension has one").
	WithHint("Use size(element_at(array, i)).")

func ofDimensions(f func(call *Call, lower int, lengths []int) types.Value) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		if lengths, ragged := types.Shape(call.Args[0], args[0]); ragged {
			return types.Null, errRagged
		} else if lengths != nil {
			return f(call, call.Args[0].LowerBound(), lengths), nil
		}
		return types.Null, nil
	}
}

// dimensionLength is 0 if the array has no such dimension.
func dimensionLength(call *Call, args []types.Value) (int, error) {
	i := args[1].Int()
	if i == 1 {
		return len(args[0].List()), nil
	}
	if lengths, ragged := types.Shape(call.Args[0], args[0]); ragged {
		return 0, errRagged
	} else if i >= 1 && i <= int64(len(lengths)) {
		return lengths[i-1], nil
	}
	return 0, nil
}

func ofDimension(f func(lower, length int) int) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		n, err := dimensionLength(call, args)
		if n == 0 {
			return types.Null, err
		}
		return newCount(f(call.Args[0].LowerBound(), n)), nil
	}
}

func generateSubscripts(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	n, err := dimensionLength(call, args)
	if err != nil {
		return types.Null, err
	}
	subscripts := call.scratch.NewList(n).List()
	for i := range subscripts {
		subscripts[i] = newCount(call.Args[0].LowerBound() + i)
	}
	if len(args) == 3 && args[2].Bool() {
		slices.Reverse(subscripts)
	}
	return types.NewList(subscripts), nil
}

func (c *Call) concat(a, b []types.Value) (types.Value, error) {
	if len(a)+len(b) > maxListLength {
		return types.Null, errTooManyItems
	}
	joined := c.scratch.NewList(len(a) + len(b))
	copy(joined.List()[copy(joined.List(), a):], b)
	return joined, nil
}

func catArrays(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() && args[1].IsNull() {
		return types.Null, nil
	}
	return call.concat(args[0].List(), args[1].List())
}

// containment tests whether the argument numbered outer holds all, or any, of
// the other's elements. It holds no NULL.
func containment(outer int, all bool) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		leaf := leafType(&call.Args[0])
		order := func(a, b types.Value) int { return leaf.Compare(a, b) }
		held, wanted := flatten(&call.Args[outer], args[outer]), flatten(&call.Args[1-outer], args[1-outer])
		// Sorting pays only if both are long.
		sorted := min(len(held), len(wanted)) > 8
		if sorted {
			held = withoutNulls(held)
			slices.SortFunc(held, order)
		}
		for _, v := range wanted {
			found := false
			if !v.IsNull() && sorted {
				_, found = slices.BinarySearchFunc(held, v, order)
			} else if !v.IsNull() {
				found = slices.ContainsFunc(held, func(h types.Value) bool { return notDistinct(leaf, h, v) })
			}
			if found != all {
				return types.NewBool(found), nil
			}
		}
		return types.NewBool(all), nil
	}
}

func arrayPositions(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, nil
	}
	positions := call.scratch.Values()
	for i, v := range args[0].List() {
		if notDistinct(&call.Args[1], v, args[1]) {
			positions = append(positions, newCount(i+call.Args[0].LowerBound()))
		}
	}
	return call.scratch.List(positions), nil
}

func arrayPosition(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	for i, v := range args[0].List() {
		if len(args) == 3 && args[2].IsNull() {
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "initial position must not be null")
		}
		if i += call.Args[0].LowerBound(); (len(args) == 2 || int64(i) >= args[2].Int()) && notDistinct(&call.Args[1], v, args[1]) {
			return newCount(i), nil
		}
	}
	return types.Null, nil
}

// arrayReplace puts the arguments after the second, if any, for each element
// that equals the second.
func arrayReplace(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() {
		return types.Null, nil
	}
	items := call.scratch.Values()
	for _, v := range args[0].List() {
		if notDistinct(&call.Args[1], v, args[1]) {
			items = append(items, args[2:]...)
		} else {
			items = append(items, v)
		}
	}
	return call.scratch.List(items), nil
}

func arrayToString(env *Env, call *Call, args []types.Value) (types.Value, error) {
	if args[0].IsNull() || args[1].IsNull() {
		return types.Null, nil
	}
	joined := call.scratch.Text()
	leaf, separator := leafType(&call.Args[0]), ""
	for _, v := range flatten(&call.Args[0], args[0]) {
		switch {
		case len(joined) > maxStringBytes:
			return types.Null, errTooLong
		case !v.IsNull():
			joined = leaf.AppendText(append(joined, separator...), v, env.Zone)
		case len(args) == 3 && !args[2].IsNull():
			joined = append(append(joined, separator...), args[2].Str()...)
		default:
			continue
		}
		separator = args[1].Str()
	}
	return call.scratch.String(joined), nil
}

// maxDimensions is PostgreSQL's limit.
const maxDimensions = 6

// filledType has a dimension for each length, when those are constant.
func filledType(call *Call, consts []*types.Value) (types.Type, error) {
	t := types.ArrayOf(call.Args[0])
	if consts[1] == nil {
		return t, nil
	}
	n := len(consts[1].List())
	if n > maxDimensions {
		return t, sqlerr.New(sqlerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", n, maxDimensions)
	}
	for ; n > 1; n-- {
		t = types.ArrayOf(t)
	}
	return t, nil
}

func arrayFill(env *Env, call *Call, args []types.Value) (types.Value, error) {
	lengths := args[1].List()
	if args[1].IsNull() || slices.ContainsFunc(lengths, types.Value.IsNull) {
		return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
	}
	filled, count, itemBytes, t := args[0], int64(1), int64(0), call.Result
	if !filled.IsNull() {
		itemBytes = int64(len(outputText(env, call, 0, filled)))
	}
	for _, length := range slices.Backward(lengths) {
		switch count *= length.Int(); {
		case t.Kind != types.Array:
			return types.Null, sqlerr.Unsupported("array_fill with several dimensions that are not constant")
		case length.Int() < 0 || count > int64(maxListLength):
			return types.Null, errTooManyItems
		case count*itemBytes > int64(maxStringBytes):
			return types.Null, errTooLong
		case count == 0:
			return types.NewList(nil), nil
		}
		list := call.scratch.NewList(int(length.Int()))
		for i := range list.List() {
			list.List()[i] = filled
		}
		filled, t = list, *t.Elem
	}
	if len(lengths) == 0 {
		return types.NewList(nil), nil
	}
	return filled, nil
}

func trimArray(args []types.Value) (types.Value, error) {
	items, n := args[0].List(), args[1].Int()
	if n < 0 || n > int64(len(items)) {
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", len(items))
	}
	return types.NewList(items[:len(items)-int(n)]), nil
}
