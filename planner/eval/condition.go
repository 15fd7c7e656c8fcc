package eval

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// logic stops at the first operand that decides it.
type logic struct {
	or       bool
	operands []Expr
}

func (e *logic) Eval(c *Context) (types.Value, error) {
	result := types.NewBool(!e.or)
	for _, operand := range e.operands {
		switch v, err := operand.Eval(c); {
		case err != nil, !v.IsNull() && v.Bool() == e.or:
			return v, err
		case v.IsNull():
			result = v
		}
	}
	return result, nil
}

type not struct{ arg Expr }

func (e *not) Eval(c *Context) (types.Value, error) {
	v, err := e.arg.Eval(c)
	if err != nil || v.IsNull() {
		return types.Null, err
	}
	return types.NewBool(!v.Bool()), nil
}

type isNull struct{ arg Expr }

func (e *isNull) Eval(c *Context) (types.Value, error) {
	v, err := e.arg.Eval(c)
	return types.NewBool(v.IsNull()), err
}

type notDistinct struct {
	t           types.Type
	left, right Expr
}

func (e *notDistinct) Eval(c *Context) (types.Value, error) {
	a, err := e.left.Eval(c)
	if err != nil {
		return types.Null, err
	}
	b, err := e.right.Eval(c)
	if err != nil || a.IsNull() || b.IsNull() {
		return types.NewBool(a.IsNull() == b.IsNull()), err
	}
	return types.NewBool(types.Compare(e.t, a, b) == 0), nil
}

// inList sorts the constants of its list once in each execution, so that a long list costs a row little.
type inList struct {
	t                 types.Type
	arg               Expr
	constants, others []Expr

	// folds says that each call is for other constants.
	folds     bool
	execution uint64
	sorted    []types.Value
}

func (c *compiler) inList(e *plan.InList) Expr {
	in := &inList{t: e.Arg.Type(), arg: c.expr(e.Arg), folds: c.folding}
	for _, item := range c.exprs(e.List) {
		if _, fixed := item.(*constant); fixed {
			in.constants = append(in.constants, item)
		} else {
			in.others = append(in.others, item)
		}
	}
	return in
}

func (e *inList) compare(a, b types.Value) int { return types.Compare(e.t, a, b) }

func (e *inList) Eval(c *Context) (types.Value, error) {
	v, err := e.arg.Eval(c)
	if err != nil || v.IsNull() {
		return types.Null, err
	}
	if e.folds || e.sorted == nil || e.execution != c.execution {
		all, _ := Append(c, e.sorted[:0], e.constants) // A constant has no error.
		e.sorted, e.execution = slices.DeleteFunc(all, types.Value.IsNull), c.execution
		slices.SortFunc(e.sorted, e.compare)
	}
	_, found := slices.BinarySearchFunc(e.sorted, v, e.compare)
	unknown := len(e.sorted) < len(e.constants)
	for i := 0; i < len(e.others) && !found; i++ {
		other, err := e.others[i].Eval(c)
		if err != nil {
			return types.Null, err
		}
		found, unknown = !other.IsNull() && e.compare(v, other) == 0, unknown || other.IsNull()
	}
	if unknown && !found {
		return types.Null, nil
	}
	return types.NewBool(found), nil
}

// choose is CASE. Its parts are each condition and its result, and then ELSE.
type choose struct{ parts []Expr }

func (e *choose) Eval(c *Context) (types.Value, error) {
	parts := e.parts
	for ; len(parts) > 1; parts = parts[2:] {
		if holds, err := IsTrue(c, parts[0]); err != nil {
			return types.Null, err
		} else if holds {
			return parts[1].Eval(c)
		}
	}
	return parts[0].Eval(c)
}

type coalesce struct{ operands []Expr }

func (e *coalesce) Eval(c *Context) (v types.Value, err error) {
	for i := 0; i < len(e.operands) && err == nil && v.IsNull(); i++ {
		v, err = e.operands[i].Eval(c)
	}
	return v, err
}

type extreme struct {
	*plan.Choice
	operands []Expr
}

func (e *extreme) Eval(c *Context) (types.Value, error) {
	values, err := Append(c, nil, e.operands)
	if err != nil {
		return types.Null, err
	}
	return values[types.Extreme(e.Type(), values, e.Op == plan.Greatest)], nil
}
