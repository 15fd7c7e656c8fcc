package dialect

import (
	"cmp"
	"slices"

	"acidgate/exec/engine/native"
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
	guarded := len(p.guards) > 0
	if guarded && e.Query.HasEffect() {
		return p.fail(sqlerr.Unsupported("a subquery that calls a function with an effect, and that a condition may skip,").
			WithHint("Call the function without a subquery."))
	}
	counts := e.Kind == plan.ScalarSubquery && (guarded || p.unchecked[e]) && !hasOneRow(e.Query)
	needed := p.neededIf(e.Query)
	var text string
	if k := withOuterKeys(innermost(e.Query)); k != nil && mayShareRuns(e, cmp.Or[plan.Expr](needed, plan.Bool(true))) {
		text = p.byKeys(e, k, needed, counts)
	} else {
		text = p.guarded(e, needed, counts)
	}
	if counts && !p.unchecked[e] {
		return onlyRow(text)
	}
	return text
}

// guarded prints a subquery whose value matters only if needed holds, or is nil.
func (p *printer) guarded(e *plan.Subquery, needed plan.Expr, counts bool) string {
	if needed != nil && mayShareRuns(e, needed) {
		return p.flagged(e, needed, counts)
	}
	return p.subqueryIf(e, p.optional(e.Left), needed, counts)
}

// byKeys is guarded for a subquery whose keys are computed around it.
func (p *printer) byKeys(e *plan.Subquery, k *keyed, needed plan.Expr, counts bool) string {
	inner := *e
	if e.Left != nil {
		inner.Left = k.add(e.Left)
	}
	row, around := p.keyRow(k, e.Left, needed), p.keyed
	defer func() { p.keyed = around }()
	if p.keyed = k; k.original == e.Query {
		inner.Query = k.query
	}
	return "(SELECT " + p.guarded(&inner, needed, counts) + " FROM " + row + ")"
}

// subqueryIf prints a subquery that reads rows only if needed holds, or is nil. If counts is set, the
// value comes with the number of rows.
func (p *printer) subqueryIf(e *plan.Subquery, left string, needed plan.Expr, counts bool) string {
	query, around := e.Query, p.needed
	defer p.unguarded()()
	if needed != nil {
		query, p.needed = filtered(query, needed), needed
	}
	if tellsEqualValuesApart(query) {
		query = filtered(query, volatileTruth{})
	}
	p.subqueries++
	q := "(" + p.query(query) + ")"
	p.subqueries--
	p.needed = around
	switch {
	case e.Kind == plan.ExistsSubquery:
		return "(EXISTS " + q + ")"
	case e.Kind == plan.ArraySubquery:
		return "(ARRAY" + q + ")"
	case e.Kind == plan.AnySubquery:
		return "(" + left + " " + e.Comparison + " ANY " + q + ")"
	case counts:
		name := p.newName("t")
		return "(SELECT struct_pack(n := count(*), v := first(" + name + ".c0)) FROM " + q + " AS " + name + "(c0))"
	}
	return q
}

// flagged computes needed in a query around the subquery, which then reads only the result. DuckDB runs
// a subquery once for each distinct set of the outer values that it reads, and the columns of a
// guard could make that once for each row.
func (p *printer) flagged(e *plan.Subquery, needed plan.Expr, counts bool) string {
	defer p.unguarded()()
	name, flag := p.newName("t"), &plan.Ref{Relation: &plan.Relation{Columns: []types.Field{{Type: needed.Type()}}}}
	p.prefixes[flag.Relation] = name + "."
	left := ""
	if e.Left != nil {
		left = "(CASE WHEN " + p.expr(flag) + " THEN " + p.expr(e.Left) + " END)"
	}
	return "(SELECT " + p.subqueryIf(e, left, flag, counts) + " FROM (SELECT " + p.expr(needed) + ") AS " + name + "(c0))"
}

// mayShareRuns reports whether outer rows with equal values may share one result of a guarded subquery.
func mayShareRuns(e *plan.Subquery, needed plan.Expr) bool {
	return !plan.IsVolatile(e) && (e.Left == nil || !plan.Contains(e.Left, isBoundToPlace)) &&
		!tellsEqualValuesApart(&plan.Query{Select: &plan.Select{Outputs: []plan.Expr{e, needed}}})
}

// onlyRow returns the value of a scalar subquery whose rows have been counted.
func onlyRow(counted string) string {
	return "list_extract(list_transform(list_value(" + counted + "), lambda found: CASE WHEN struct_extract(found, 'n') > 1 THEN " +
		native.Raise(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression") +
		" ELSE struct_extract(found, 'v') END), 1)"
}

// hasOneRow reports whether q plainly gives one row at most.
func hasOneRow(q *plan.Query) bool {
	if limit, ok := q.Limit.(*plan.Const); ok && limit.Value().Int() <= 1 && !q.WithTies {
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

// volatileTruth is a condition that always holds, but that DuckDB has to test for each row.
type volatileTruth struct{}

// Type implements plan.Expr.
func (volatileTruth) Type() types.Type { return types.Of(types.Bool) }
