// Package eval computes a plan's expressions in Go, a row at a time.
//
// The planner folds constants with it, and the direct executor runs on it. It has no
// function of its own: each call goes to the Eval in package builtin. An Expr reads a
// constant's value each time, so it lasts as long as its plan. It is for one goroutine.
package eval

import (
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Expr is an expression that is ready to be computed.
type Expr interface {
	Eval(*Context) (types.Value, error)
}

// Context is the execution that expressions are computed for.
type Context struct {
	Session *builtin.Env
	// execution tells an Expr that the constants may have changed.
	execution uint64
}

// Begin starts another execution.
func (c *Context) Begin(session *builtin.Env) {
	c.Session = session
	c.execution++
}

// Execution tells one execution from the others of its Context.
func (c *Context) Execution() uint64 { return c.execution }

// Variable is an Expr whose value is set from outside, such as a column of the present row.
type Variable struct{ Value types.Value }

// Eval implements Expr.
func (v *Variable) Eval(*Context) (types.Value, error) { return v.Value, nil }

// Resolver compiles what depends on rows: columns, aggregates and subqueries. It returns nil if it cannot.
type Resolver func(plan.Expr) Expr

// Compile returns e as rows are computed: each numeric, at every step, has the scale of its
// type, as it has in the engine. It is nil if some part cannot be computed in Go.
func Compile(e plan.Expr, resolve Resolver) Expr {
	c := compiler{resolve: resolve}
	return c.whole(e)
}

// Folding returns an expression of constants as it is folded: a numeric keeps the digits that it has.
func Folding(e plan.Expr) Expr {
	c := compiler{resolve: func(plan.Expr) Expr { return nil }, folding: true}
	return c.whole(e)
}

// IsTrue computes a condition, whose NULL counts as false.
func IsTrue(c *Context, condition Expr) (bool, error) {
	v, err := condition.Eval(c)
	return err == nil && !v.IsNull() && v.Bool(), err
}

type compiler struct {
	resolve         Resolver
	folding, failed bool
	bound           map[*plan.Bound]*Variable
}

func (c *compiler) whole(e plan.Expr) Expr {
	if compiled := c.expr(e); !c.failed {
		return compiled
	}
	return nil
}

func (c *compiler) exprs(list []plan.Expr) []Expr {
	compiled := make([]Expr, len(list))
	for i, e := range list {
		compiled[i] = c.expr(e)
	}
	return compiled
}

func (c *compiler) expr(e plan.Expr) Expr {
	if c.failed {
		return nil
	}
	switch e := e.(type) {
	case *plan.Const:
		return (*constant)(e)
	case *plan.Call:
		if e.Func.Eval == nil || e.Func.Class == builtin.SetReturning {
			c.failed = true
		}
		return c.held(&call{e.Call, c.exprs(e.Operands), make([]types.Value, len(e.Operands))}, &e.Result)
	case *plan.Cast:
		return c.held(&cast{e, c.expr(e.Arg)}, &e.T)
	case *plan.Logic:
		return &logic{e.Or, c.exprs(e.Operands)}
	case *plan.Not:
		return &not{c.expr(e.Arg)}
	case *plan.IsNull:
		return &isNull{c.expr(e.Arg)}
	case *plan.NotDistinct:
		return &notDistinct{e.Left.Type(), c.expr(e.Left), c.expr(e.Right)}
	case *plan.InList:
		return c.inList(e)
	case *plan.Case:
		return &choose{c.exprs(plan.Operands(e))}
	case *plan.Choice:
		if e.Op == plan.Coalesce {
			return &coalesce{c.exprs(e.Operands)}
		}
		return &extreme{e, c.exprs(e.Operands)}
	case *plan.Let:
		if c.bound == nil {
			c.bound = map[*plan.Bound]*Variable{}
		}
		c.bound[e.Bound] = new(Variable)
		return &let{c.bound[e.Bound], c.expr(e.Value), c.expr(e.Body)}
	case *plan.Bound:
		c.failed = c.bound[e] == nil
		return c.bound[e]
	case *plan.Construct:
		return &construct{c.exprs(e.Parts)}
	case *plan.FieldOf:
		return &fieldOf{c.expr(e.Arg), e.Field}
	}
	resolved := c.resolve(e)
	c.failed = resolved == nil
	return resolved
}

func (c *compiler) held(e Expr, t *types.Type) Expr {
	if c.folding || t.HoldsAsGiven() {
		return e
	}
	return &held{e, t}
}
