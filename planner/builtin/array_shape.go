package builtin

import (
	"slices"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The functions in this file check an array of arrays that was made in one of PostgreSQL's ways.

func init() {
	for name, eval := range map[string]Eval{"$stacked": stacked, "$accumulated": accumulated, "$literal": rectangularLiteral} {
		define(Scalar, name+"(anyarray) anyarray", eval).Adjust = func(_ *Call, given []types.Type) error {
			if given[0].Elem.LowerBound() == 0 {
				return sqlerr.Unsupported("an array of arrays that count from 0").WithHint("A slice, as in a[:], counts from 1.")
			}
			return nil
		}
	}
}

const raggedHint = "Hive's array() and collect_list() make arrays whose arrays may differ in length."

func isEmpty(v types.Value) bool { return len(v.List()) == 0 }

func needRectangle(t *types.Type, v types.Value, code sqlerr.Code, message string) (types.Value, error) {
	if types.IsRagged(t, v) {
		return types.Null, sqlerr.New(code, "%s", message).WithHint(raggedHint)
	}
	return v, nil
}

// stacked is ARRAY[...]. If all its arrays are empty or NULL, it is empty.
func stacked(_ *Env, call *Call, a []types.Value) (types.Value, error) {
	if !slices.ContainsFunc(a[0].List(), func(v types.Value) bool { return !isEmpty(v) }) {
		return types.NewList(nil), nil
	}
	return needRectangle(&call.Result, a[0], sqlerr.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions")
}

// accumulated is array_agg, or ARRAY(query).
func accumulated(_ *Env, call *Call, a []types.Value) (types.Value, error) {
	if slices.ContainsFunc(a[0].List(), types.Value.IsNull) {
		return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays").WithHint(raggedHint)
	}
	return needRectangle(&call.Result, a[0], sqlerr.ArraySubscriptError, "cannot accumulate arrays that are empty or of different dimensionality")
}

func rectangularLiteral(_ *Env, call *Call, a []types.Value) (types.Value, error) {
	return needRectangle(&call.Result, a[0], sqlerr.InvalidTextRepresentation, "malformed array literal: its arrays must have matching dimensions")
}

// concatenating is || or array_cat, which on arrays of arrays ignores an empty operand and keeps to rectangles.
func concatenating(join Eval) Eval {
	return func(env *Env, call *Call, a []types.Value) (types.Value, error) {
		if call.Result.Elem.Kind != types.Array {
			return join(env, call, a)
		}
		if i := slices.Index(call.Func.Params, "anycompatible"); i >= 0 && isEmpty(a[i]) {
			if a[1-i].IsNull() {
				return a[i], nil
			}
			return a[1-i], nil
		} else if i >= 0 && isEmpty(a[1-i]) {
			return types.Null, sqlerr.Unsupported("adding an array to an empty array of arrays").WithHint("Write a || ARRAY[b].")
		}
		joined, err := join(env, call, a)
		if err != nil {
			return types.Null, err
		}
		return needRectangle(&call.Result, joined, sqlerr.ArraySubscriptError, "cannot concatenate incompatible arrays")
	}
}

// countsFromOne refuses a call whose result would have to count from 0, as an argument does.
func countsFromOne(call *Call, given []types.Type) error {
	if slices.ContainsFunc(given, func(t types.Type) bool { return t.LowerBound() == 0 }) {
		return sqlerr.Unsupported("%s on an array that counts from 0", call.Func.Name).WithHint("A slice, as in a[:], counts from 1.")
	}
	return nil
}
