package builtin

import "acidgate/sql/types"

// quantifier applies a boolean operator to a value and each element of an array.
type quantifier struct {
	op   Call
	all  bool
	pair [2]types.Value
}

// Quantified returns the function (value, array) for op ANY, or op ALL, over that many dimensions.
func Quantified(op *Call, all bool, depth int) *Func {
	name := op.Func.Name + " ANY"
	if all {
		name = op.Func.Name + " ALL"
	}
	return &Func{Name: name, CalledOnNull: true, Eval: func(env *Env, call *Call, args []types.Value) (types.Value, error) {
		q, _ := prepared(call, "", func(string) (*quantifier, error) {
			q := &quantifier{op: *op, all: all}
			q.op.scratch = call.scratch
			return q, nil
		})
		v, err := q.fold(env, args[0], args[1], depth)
		clear(q.pair[:])
		return v, err
	}}
}

// fold joins the answers with AND for ALL, and else with OR.
func (q *quantifier) fold(env *Env, left, right types.Value, depth int) (types.Value, error) {
	switch {
	case right.IsNull(), depth == 0 && left.IsNull():
		return types.Null, nil
	case depth == 0:
		q.pair = [2]types.Value{left, right}
		return q.op.Func.Eval(env, &q.op, q.pair[:])
	}
	result := types.NewBool(q.all)
	for _, element := range right.List() {
		v, err := q.fold(env, left, element, depth-1)
		switch {
		case err != nil, !v.IsNull() && v.Bool() != q.all:
			return v, err
		case v.IsNull():
			result = v
		}
	}
	return result, nil
}
