package eval

import (
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

type constant plan.Const

func (e *constant) Eval(*Context) (types.Value, error) { return (*plan.Const)(e).Current(), nil }

type call struct {
	*builtin.Call
	operands []Expr
	args     []types.Value
}

func (e *call) Eval(c *Context) (v types.Value, err error) {
	null := false
	for i := 0; i < len(e.args) && err == nil; i++ {
		e.args[i], err = e.operands[i].Eval(c)
		null = null || e.args[i].IsNull()
	}
	if err == nil && (!null || e.Func.CalledOnNull) {
		v, err = e.Func.Eval(c.Session, e.Call, e.args)
	}
	clear(e.args)
	return v, err
}

type cast struct {
	*plan.Cast
	arg Expr
}

func (e *cast) Eval(c *Context) (types.Value, error) {
	v, err := e.arg.Eval(c)
	if err != nil {
		return types.Null, err
	}
	return Cast(c.Session, e.Cast, v)
}

// Cast applies a cast to the value of its operand.
func Cast(session *builtin.Env, e *plan.Cast, v types.Value) (types.Value, error) {
	return types.CastAt(v, e.Arg.Type(), target(e), e.Explicit, session.Zone, session.TransactionStart)
}

// Caster is Cast for many values, as types.Caster is.
func Caster(session *builtin.Env, e *plan.Cast) func(args []types.Value) (types.Value, error) {
	return types.Caster(e.Arg.Type(), target(e), e.Explicit, session.Zone, session.TransactionStart)
}

func target(e *plan.Cast) types.Type {
	to := e.T
	to.Declared = to.Declared || e.Rounds
	return to
}

type held struct {
	arg Expr
	t   *types.Type
}

func (e *held) Eval(c *Context) (types.Value, error) {
	v, err := e.arg.Eval(c)
	if err != nil {
		return types.Null, err
	}
	return types.Held(e.t, v)
}

type let struct {
	bound       *Variable
	value, body Expr
}

func (e *let) Eval(c *Context) (v types.Value, err error) {
	if e.bound.Value, err = e.value.Eval(c); err == nil {
		v, err = e.body.Eval(c)
	}
	e.bound.Value = types.Null
	return v, err
}

type construct struct{ parts []Expr }

func (e *construct) Eval(c *Context) (types.Value, error) {
	values, err := Append(c, make([]types.Value, 0, len(e.parts)), e.parts)
	return types.NewList(values), err
}

// Append computes expressions from left to right, and appends their values.
func Append(c *Context, dst []types.Value, exprs []Expr) ([]types.Value, error) {
	for _, e := range exprs {
		v, err := e.Eval(c)
		if err != nil {
			return dst, err
		}
		dst = append(dst, v)
	}
	return dst, nil
}

type fieldOf struct {
	arg   Expr
	field int
}

func (e *fieldOf) Eval(c *Context) (types.Value, error) {
	v, err := e.arg.Eval(c)
	if err != nil || v.IsNull() {
		return types.Null, err
	}
	return v.List()[e.field], nil
}
