package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// once builds an expression that reads value many times. use gives body one
// more copy of it; a volatile value is computed a single time for them all.
func (b *binder) once(value plan.Expr, body func(use func() plan.Expr) plan.Expr) plan.Expr {
	if !plan.Contains(value, plan.IsVolatile) {
		return body(func() plan.Expr { return b.again(value) })
	}
	bound := &plan.Bound{T: value.Type()}
	return &plan.Let{Value: value, Bound: bound, Body: body(func() plan.Expr { return bound })}
}

// lazy returns the scope for operands that are not always evaluated.
func lazy(s scope, construct string) scope {
	if s.clause.sets {
		s.clause.sets, s.clause.setsBarredBy = false, construct
	}
	return s
}

func (b *binder) caseExpr(s scope, node *pg.CaseExpr) plan.Expr {
	s = lazy(s, "CASE")
	if node.Arg == nil {
		return b.caseArms(s, node, func(w *pg.CaseWhen) plan.Expr { return b.condition(s, w.Expr, "CASE/WHEN") })
	}
	return b.once(b.typed(b.expr(s, node.Arg)), func(use func() plan.Expr) plan.Expr {
		return b.caseArms(s, node, func(w *pg.CaseWhen) plan.Expr {
			return b.operator("=", w.Location, use(), b.expr(s, w.Expr))
		})
	})
}

func (b *binder) caseArms(s scope, node *pg.CaseExpr, condition func(*pg.CaseWhen) plan.Expr) plan.Expr {
	// ELSE comes first, as it does when PostgreSQL chooses the type.
	results := make([]plan.Expr, 1, len(node.Args)+1)
	nodes := []*pg.Node{node.Defresult}
	whens := make([]plan.When, len(node.Args))
	for i, arm := range node.Args {
		w := arm.GetCaseWhen()
		whens[i].Condition = condition(w)
		results, nodes = append(results, b.expr(s, w.Result)), append(nodes, w.Result)
	}
	results[0] = null(unknownType)
	if node.Defresult != nil {
		results[0] = b.expr(s, node.Defresult)
	}
	t := b.needCommonType("CASE", results, func(i int) int32 { return locationOf(nodes[i]) })
	for i := range whens {
		whens[i].Result = results[i+1]
	}
	// Folding comes before the casts, so that a chosen constant keeps its scale.
	folded := b.makeCase(whens, results[0])
	e, undecided := folded.(*plan.Case)
	if !undecided || slices.Contains(results, folded) {
		return b.chosen(folded, t)
	}
	for i, w := range e.Whens {
		e.Whens[i].Result = b.convert(w.Result, t)
	}
	e.Else = b.convert(e.Else, t)
	return e
}

// chosen converts the operand that folding picked. A numeric keeps its size.
func (b *binder) chosen(e plan.Expr, t types.Type) plan.Expr {
	if t.Kind == types.Numeric && !t.Declared {
		t = unmodified(t)
	}
	return b.convert(e, t)
}

// choice binds COALESCE, GREATEST or LEAST.
func (b *binder) choice(s scope, op plan.ChoiceOp, name string, nodes []*pg.Node) plan.Expr {
	if op == plan.Coalesce {
		s = lazy(s, name)
	}
	operands := b.exprs(s, nodes)
	t := b.needCommonType(name, operands, func(i int) int32 { return locationOf(nodes[i]) })
	if op != plan.Coalesce {
		needComparable("<", t, at(nodes[0]))
	}
	operands = slices.DeleteFunc(operands, isNullConst)
	if first := slices.IndexFunc(operands, isConst); op == plan.Coalesce && first >= 0 {
		operands = operands[:first+1]
	}
	switch len(operands) {
	case 0:
		return null(t)
	case 1:
		return b.chosen(operands[0], t)
	}
	converted := slices.Clone(operands)
	b.convertAll(converted, t)
	switch greatest := op == plan.Greatest; {
	case allConst(converted):
		values := make([]types.Value, len(converted))
		for i, e := range converted {
			values[i] = e.(*plan.Const).Value()
		}
		return b.chosen(operands[types.Extreme(t, values, greatest)], t)
	case op != plan.Coalesce && (t.HasSortKey() || t.Holds(types.Interval)):
		// The engine would pick by the bytes.
		pick := func(_ *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
			return args[types.Extreme(t, args, greatest)], nil
		}
		return b.applyOwn(&builtin.Func{Name: name, CalledOnNull: true, Eval: pick}, t, converted...)
	}
	return &plan.Choice{Op: op, Operands: converted}
}

func (b *binder) nullIf(s scope, node *pg.A_Expr) plan.Expr {
	left, right := b.expr(s, node.Lexpr), b.expr(s, node.Rexpr)
	if plan.Contains(left, plan.IsSetReturning) || plan.Contains(right, plan.IsSetReturning) {
		fail(node.Location, sqlerr.DatatypeMismatch, "NULLIF must not return a set")
	}
	// The result is the first operand as = takes it. PostgreSQL compares
	// different integers, floats or dates without converting either.
	t := resolveOperator("=", node.Location, left, right).Args[0]
	switch own := left.Type(); {
	case own.IsInteger() && t.IsInteger(), own.IsFloat() && t.IsFloat(), own.Kind == types.Date, own.Kind == types.Timestamp:
	case own.Kind != t.Kind:
		left = b.convert(left, unmodified(t))
	}
	return b.once(left, func(use func() plan.Expr) plan.Expr {
		equal := b.operator("=", node.Location, use(), right)
		return b.makeCase([]plan.When{{Condition: equal, Result: null(left.Type())}}, use())
	})
}
