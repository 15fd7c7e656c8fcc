package dialect

import (
	"slices"

	"acidgate/exec/engine/native"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// DuckDB runs a subquery as a join, for every row, also for those that take
// another arm of a CASE. So the conditions under which a value is needed are
// kept while it is printed, and a subquery does less for the other rows.

// guard says when the expression that is being printed is needed: if none of unless is true, and then when is.
type guard struct {
	unless []plan.Expr
	// when may be nil.
	when plan.Expr
}

// under prints e, which is needed only if g holds.
func (p *printer) under(g guard, e plan.Expr, text func(plan.Expr) string) string {
	if g.when == nil && len(g.unless) == 0 {
		return text(e)
	}
	p.guards = append(p.guards, g)
	defer func() { p.guards = p.guards[:len(p.guards)-1] }()
	return text(e)
}

// unguarded is for what is computed whichever guards hold. The caller defers restore.
func (p *printer) unguarded() (restore func()) {
	guards := p.guards
	p.guards = nil
	return func() { p.guards = guards }
}

func (p *printer) subquery(e *plan.Subquery) string {
	left, query, guarded := p.optional(e.Left), e.Query, len(p.guards) > 0
	if guarded && query.HasEffect() {
		return p.fail(sqlerr.Unsupported("a subquery that calls a function with an effect, and that a condition may skip,").
			WithHint("Call the function without a subquery."))
	}
	needed, around := p.neededIf(query), p.needed
	defer p.unguarded()()
	if needed != nil {
		query, p.needed = filtered(query, needed), needed
	}
	if tellsEqualValuesApart(e.Query) {
		query = filtered(query, volatileTruth{})
	}
	p.subqueries++
	q := "(" + p.query(query) + ")"
	p.subqueries--
	p.needed = around
	switch e.Kind {
	case plan.ExistsSubquery:
		return "(EXISTS " + q + ")"
	case plan.ArraySubquery:
		return "(ARRAY" + q + ")"
	case plan.AnySubquery:
		return "(" + left + " " + e.Comparison + " ANY " + q + ")"
	}
	if !guarded && !p.unchecked[e] || hasOneRow(e.Query) {
		return q
	}
	name := p.newName("t")
	counted := "(SELECT struct_pack(n := count(*), v := first(" + name + ".c0)) FROM " + q + " AS " + name + "(c0))"
	if p.unchecked[e] {
		return counted
	}
	return onlyRow(counted)
}

// onlyRow returns the value of a scalar subquery whose rows have been counted.
func onlyRow(counted string) string {
	return "list_extract(list_transform(list_value(" + counted + "), lambda found: CASE WHEN struct_extract(found, 'n') > 1 THEN " +
		native.Raise(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression") +
		" ELSE struct_extract(found, 'v') END), 1)"
}

// hasOneRow reports whether q plainly gives one row at most.
func hasOneRow(q *plan.Query) bool {
	if limit, ok := q.Limit.(*plan.Const); ok && limit.Value.Int() <= 1 && !q.WithTies {
		return true
	}
	s := q.Select
	return s != nil && s.Grouped && len(s.GroupBy) == 0 && s.GroupingSets == nil &&
		!slices.ContainsFunc(s.Outputs, func(e plan.Expr) bool { return plan.Contains(e, plan.IsSetReturning) })
}

// filtered returns q with one more condition on the rows that it reads.
func filtered(q *plan.Query, condition plan.Expr) *plan.Query {
	narrowed := *q
	if op := q.SetOp; op != nil {
		narrowed.SetOp = &plan.SetOp{Op: op.Op, All: op.All, Left: filtered(op.Left, condition), Right: filtered(op.Right, condition)}
		return &narrowed
	}
	sel := *q.Select
	if sel.Where != nil {
		condition = &plan.Logic{Operands: []plan.Expr{condition, sel.Where}}
	}
	narrowed.Select, sel.Where = &sel, condition
	return &narrowed
}

// neededIf returns the guards as one condition, if q could fail for an outer row that does not need it. Otherwise it returns nil.
func (p *printer) neededIf(q *plan.Query) plan.Expr {
	if len(p.guards) == 0 || !plan.Reads(q, nil) || !queryMayFail(q) {
		return nil
	}
	no, needed := plan.Expr(plan.Bool(false)), plan.Expr(plan.Bool(true))
	for _, g := range slices.Backward(p.guards) {
		if g.when != nil {
			needed = &plan.Case{Whens: []plan.When{{Condition: g.when, Result: needed}}, Else: no}
		}
		if len(g.unless) > longList {
			return nil
		}
		if len(g.unless) > 0 {
			earlier := &plan.Case{Else: needed}
			for _, condition := range g.unless {
				earlier.Whens = append(earlier.Whens, plan.When{Condition: condition, Result: no})
			}
			needed = earlier
		}
	}
	if plan.Contains(needed, isBoundToPlace) {
		return nil
	}
	return needed
}

// isBoundToPlace reports whether e cannot be computed once more, inside a subquery.
func isBoundToPlace(e plan.Expr) bool {
	_, bound := e.(*plan.Bound)
	return bound || isComputedOnce(e) || plan.IsWindow(e) || plan.IsSetReturning(e)
}

// mayFail reports whether e does more than to read, compare and choose values.
func mayFail(e plan.Expr) bool {
	return queryMayFail(&plan.Query{Select: &plan.Select{Outputs: []plan.Expr{e}}}) || plan.Contains(e, hasQuery)
}

func queryMayFail(q *plan.Query) (found bool) {
	plan.Visitor{Expr: func(e plan.Expr) bool {
		switch e.(type) {
		case *plan.Call, *plan.Cast:
			found = found || !isComparison(e)
		}
		return !found
	}}.WalkQuery(q)
	return found
}

func isComparison(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && call.Func.Class == builtin.Operator && slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, call.Func.Name)
}

// volatileTruth is a condition that always holds, but that DuckDB has to test for each row.
type volatileTruth struct{}

// Type implements plan.Expr.
func (volatileTruth) Type() types.Type { return types.Of(types.Bool) }
