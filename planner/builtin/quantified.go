package builtin

import "acidgate/sql/types"

// quantifier applies a boolean operator to a value and each element of an array.
type quantifier struct {
	op    Call
	all   bool
	depth int
	pair  [2]types.Value
}

// Quantified returns the function (value, array) for op ANY, or op ALL, over that many dimensions.
func Quantified(op *Call, all bool, depth int) *Func {
	name := op.Func.Name + " ANY"
	if all {
		name = op.Func.Name + " ALL"
	}
	return &Func{Name: name, CalledOnNull: true, Eval: (&quantifier{op: *op, all: all, depth: depth}).eval}
}

// eval works on a copy, which a call keeps for its later rows.
func (q *quantifier) eval(env *Env, call *Call, args []types.Value) (types.Value, error) {
	own, _ := prepared(call, "", func(string) (*quantifier, error) {
		made := *q
		made.op.scratch = call.scratch
		return &made, nil
	})
	own.pair[0] = args[0]
	v, err := own.fold(env, args[1], own.depth)
	own.pair[0], own.pair[1] = types.Null, types.Null
	return v, err
}

// fold joins the answers with AND for ALL, and else with OR.
func (q *quantifier) fold(env *Env, array types.Value, depth int) (v types.Value, err error) {
	if array.IsNull() {
		return types.Null, nil
	}
	result := types.NewBool(q.all)
	for _, element := range array.List() {
		if v = types.Null; depth > 1 {
			v, err = q.fold(env, element, depth-1)
		} else if q.pair[1] = element; !element.IsNull() && !q.pair[0].IsNull() {
			v, err = q.op.Func.Eval(env, &q.op, q.pair[:])
		}
		switch {
		case err != nil, !v.IsNull() && v.Bool() != q.all:
			return v, err
		case v.IsNull():
			result = v
		}
	}
	return result, nil
}
