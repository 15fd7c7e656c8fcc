package dialect

import (
	"maps"
	"math"
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// DuckDB computes all of a select list before it drops duplicates, sorts and
// cuts. Where that would show, a block is printed as two, one over the other.
// The inner one may be split again.

// stage is a block that is being split.
type stage struct {
	// inner starts without outputs, and outer without FROM.
	inner, outer plan.Query
	// late tells the calls that the outer block makes. It gets all else from the inner one.
	late func(plan.Expr) bool
	// serial has one thread pass the rows on, in their order.
	serial bool

	// places has the inner block's column for each expression that it computes for the outer one.
	places map[plan.Expr]int
	// unchecked are the scalar subqueries among them whose rows the outer block counts.
	unchecked []*plan.Subquery
}

// stageOf returns how to split q, or nil if it can be printed whole.
func (p *printer) stageOf(q *plan.Query) *stage {
	sel := *q.Select
	s := &stage{inner: *q, outer: plan.Query{Select: &plan.Select{Outputs: sel.Outputs}}, places: map[plan.Expr]int{}}
	s.inner.Select, s.inner.With, s.inner.Columns, sel.Outputs = &sel, nil, nil, nil
	keys := keysOf(q)
	makes := func(test func(plan.Expr) bool) bool {
		return !sel.Distinct && slices.ContainsFunc(q.Select.Outputs, func(e plan.Expr) bool { return has(e, test) && plan.Index(keys, e) < 0 })
	}
	sets := slices.ContainsFunc(q.Select.Outputs, func(e plan.Expr) bool { return has(e, plan.IsSetReturning) })
	switch {
	case makes(plan.HasEffect) && (len(sel.From) > 0 || sets):
		// PostgreSQL draws from a sequence in the order of the result, and also for the rows that OFFSET skips.
		s.late, s.serial = isVolatileCall, true
		s.inner.Limit, s.inner.Offset, s.outer.Offset = p.rowsUpToLimit(q), nil, q.Offset
	case q.WithTies && !sel.Distinct && len(sel.DistinctOn) == 0 && !areColumns(slices.Concat(sortExprs(q), q.Select.Outputs)):
		s.sortLate(q)
	case sets && len(q.OrderBy) > 0 && !sel.Distinct && !slices.ContainsFunc(keys, func(e plan.Expr) bool { return has(e, plan.IsSetReturning) }):
		// It expands the rows that DISTINCT ON has kept, once they are sorted.
		s.late = func(e plan.Expr) bool { return plan.IsSetReturning(e) || isVolatileCall(e) }
		s.inner.Limit, s.inner.Offset, s.outer.Limit, s.outer.Offset = nil, nil, q.Limit, q.Offset
	case !sel.Distinct && repeatsSubquery(q.Select.Outputs):
		// Two copies of a subquery could each find another row.
		s.late = isFieldOfSubquery
	case slices.ContainsFunc(slices.Concat(sortExprs(q), sel.DistinctOn), hasSortKey), sel.Distinct && slices.ContainsFunc(q.Select.Outputs, hasSortKey):
		s.sortLate(q)
	case slices.ContainsFunc(windowKeys(q), mayFail):
		return s.windowLate(q)
	default:
		return nil
	}
	// DuckDB keeps the order of a query in FROM, but not inside a subquery.
	if !s.serial && len(s.inner.OrderBy) > 0 && (p.subqueries > 0 || plan.Reads(q, nil)) {
		s.outer.OrderBy = q.OrderBy
	}
	for _, e := range slices.Concat(q.Select.Outputs, sortExprs(&s.outer), s.outer.Select.DistinctOn) {
		if i := plan.Index(s.inner.Select.Outputs, e); i >= 0 && plan.Index(keys, e) >= 0 && !slices.Contains(q.Select.Outputs, e) {
			s.places[e] = i
		} else if s.late == nil || !has(e, s.late) || plan.Index(keys, e) >= 0 {
			s.lift(e)
		} else {
			s.liftParts(e)
		}
	}
	return s
}

// sortLate leaves the inner block only to compute the values.
func (s *stage) sortLate(q *plan.Query) {
	inner, outer := s.inner.Select, s.outer.Select
	outer.Distinct, outer.DistinctOn, inner.Distinct, inner.DistinctOn = inner.Distinct, inner.DistinctOn, false, nil
	s.outer.OrderBy, s.outer.Limit, s.outer.Offset, s.outer.WithTies = q.OrderBy, q.Limit, q.Offset, q.WithTies
	s.inner.OrderBy, s.inner.Limit, s.inner.Offset, s.inner.WithTies = nil, nil, nil, false
}

// rowsUpToLimit returns LIMIT plus OFFSET.
func (p *printer) rowsUpToLimit(q *plan.Query) plan.Expr {
	if q.Limit == nil || q.Offset == nil {
		return q.Limit
	}
	limit, constantLimit := q.Limit.(*plan.Const)
	offset, constantOffset := q.Offset.(*plan.Const)
	if !constantLimit || !constantOffset {
		p.unsupported("a function with an effect in a query whose LIMIT and OFFSET are not both constants")
		return nil
	}
	rows := limit.Value().Int() + min(offset.Value().Int(), math.MaxInt64-limit.Value().Int())
	return plan.NewConst(types.NewInt(rows), limit.T)
}

func sortExprs(q *plan.Query) []plan.Expr {
	exprs := make([]plan.Expr, len(q.OrderBy))
	for i, key := range q.OrderBy {
		exprs[i] = key.Expr
	}
	return exprs
}

func keysOf(q *plan.Query) []plan.Expr {
	return slices.Concat(sortExprs(q), q.Select.DistinctOn, q.Select.GroupBy)
}

func areColumns(exprs []plan.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e plan.Expr) bool { _, ok := e.(*plan.Ref); return !ok })
}

// has is plan.Contains, but for the arguments of aggregates, windows and
// set-returning functions, which are computed for other rows than e is.
func has(e plan.Expr, test func(plan.Expr) bool) bool {
	_, aggregate := e.(*plan.Aggregate)
	return test(e) || !aggregate && !plan.IsSetReturning(e) &&
		slices.ContainsFunc(plan.Operands(e), func(operand plan.Expr) bool { return has(operand, test) })
}

func isVolatileCall(e plan.Expr) bool { return !hasQuery(e) && plan.IsVolatile(e) }

func isFieldOfSubquery(e plan.Expr) bool {
	field, ok := e.(*plan.FieldOf)
	return ok && hasQuery(field.Arg)
}

// repeatsSubquery reports whether several outputs take their fields from the row of one subquery.
func repeatsSubquery(outputs []plan.Expr) bool {
	var seen []plan.Expr
	return slices.ContainsFunc(outputs, func(output plan.Expr) bool {
		return has(output, func(e plan.Expr) bool {
			if !isFieldOfSubquery(e) {
				return false
			}
			seen = append(seen, e.(*plan.FieldOf).Arg)
			return slices.Index(seen, seen[len(seen)-1]) < len(seen)-1
		})
	})
}

func (s *stage) lift(e plan.Expr) {
	sel := s.inner.Select
	_, constant := e.(*plan.Const)
	if _, done := s.places[e]; done || constant && !slices.Contains(sel.GroupBy, e) {
		return
	}
	s.places[e] = len(sel.Outputs)
	sel.Outputs, s.inner.Columns = append(sel.Outputs, e), append(s.inner.Columns, types.Field{Type: e.Type()})
}

// liftParts lifts no more of e than it must, since a CASE may guard the rest.
func (s *stage) liftParts(e plan.Expr) {
	sub, isSubquery := e.(*plan.Subquery)
	_, isAggregate := e.(*plan.Aggregate)
	switch _, lifted := s.places[e]; {
	case lifted:
	case s.readsBlock(e), (isAggregate || plan.IsSetReturning(e)) && !s.late(e):
		s.lift(e)
	case isSubquery:
		if sub.Kind == plan.ScalarSubquery && !hasOneRow(sub.Query) {
			s.unchecked = append(s.unchecked, sub)
		}
		s.lift(e)
	default:
		for _, operand := range plan.Operands(e) {
			s.liftParts(operand)
		}
	}
}

// readsBlock reports whether e is a column, a key or an aggregate of the inner block.
func (s *stage) readsBlock(e plan.Expr) bool {
	sel := s.inner.Select
	if ref, ok := e.(*plan.Ref); ok {
		return slices.ContainsFunc(sel.From, func(from plan.From) bool { return slices.Contains(plan.RelationsIn(from), ref.Relation) })
	}
	return slices.Contains(sel.Aggregates, e) || plan.Index(sel.GroupBy, e) >= 0
}

func (p *printer) staged(s *stage) string {
	for _, sub := range s.unchecked {
		p.unchecked[sub] = true
	}
	name, inner := p.newName("t"), "("+p.query(&s.inner)+")"
	if s.serial {
		inner = "(SELECT * FROM " + inner + " QUALIFY row_number() OVER () > 0)"
	}
	around := p.lifted
	defer func() { p.lifted = around }()
	p.lifted = maps.Clone(around)
	for e, place := range s.places {
		p.lifted[e] = name + "." + columnName(place)
	}
	for _, sub := range s.unchecked {
		delete(p.unchecked, sub)
		p.lifted[sub] = onlyRow(p.lifted[sub])
	}
	from := inner + " AS " + name + columnList(len(s.inner.Columns))
	if s.serial {
		from = p.callTogether(s.outer.Select.Outputs, from, name)
	}
	head, tail := p.results(&s.outer)
	return head + " FROM " + from + tail
}

// whole returns a query in FROM or WITH. DuckDB would not compute a column that nothing
// reads, so those with effects are read by a condition that always holds, and that it cannot fold.
func (p *printer) whole(q *plan.Query) string {
	text, name, reads := p.query(q), p.newName("t"), ""
	for i := range q.Columns {
		if mustCompute(q, i) {
			reads += " OR " + name + "." + columnName(i) + " IS NULL"
		}
	}
	if reads == "" {
		return text
	}
	return "SELECT * FROM (" + text + ") AS " + name + columnList(len(q.Columns)) + " WHERE " + p.expr(volatileTruth{}) + reads
}

func mustCompute(q *plan.Query, column int) bool {
	if op := q.SetOp; op != nil {
		return mustCompute(op.Left, column) || mustCompute(op.Right, column)
	}
	return plan.Contains(q.Select.Outputs[column], plan.HasEffect)
}
