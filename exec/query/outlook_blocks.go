package query

// The survey of a block: its groups, windows, subqueries and order.

import (
	"slices"

	"acidgate/exec/engine/dialect"
	"acidgate/planner/plan"
)

func (s *surveyor) query(q *plan.Query) (out shape) {
	if op := q.SetOp; op != nil {
		out = s.query(op.Left)
		out.rows += s.query(op.Right).rows
		if !op.All || op.Op != "UNION" {
			s.groupTable(out)
		}
		return out
	}
	sel := q.Select
	in := s.product(sel.From, sel.Where)
	if sel.Grouped {
		in.rows = s.groups(sel, in.rows)
	}
	out = s.shapeOf(s.expressions(in, q.Exprs()...), sel.Outputs...)
	s.mostRows = max(s.mostRows, out.rows)
	s.vectors(2*vectorRows, out)
	if sel.Distinct || len(sel.DistinctOn) > 0 {
		s.groupTable(out)
	}
	limit, offset := constantOr(q.Limit, maxGuess), constantOr(q.Offset, 0)
	if len(q.OrderBy) > 0 && limit+offset <= max(topRows, out.rows/100) {
		s.reorders = true
		// Each thread has a heap, and there are two more. Few rows ever get into them.
		heaps := s.threadsFor(in.rows) + 2
		s.reserve(heaps*max(topRows, 2*(limit+offset))*out.width, heaps*min(out.rows, limit+offset)*out.width)
	} else if len(q.OrderBy) > 0 {
		s.hold(out)
		s.hold(out)
	}
	out.rows = min(out.rows, limit)
	return out
}

func constantOr(e plan.Expr, otherwise float64) float64 {
	if c, ok := e.(*plan.Const); ok && c.T.IsInteger() && !c.Current().IsNull() {
		return float64(c.Current().Int())
	}
	return otherwise
}

// groups returns how many a block may make of its rows.
func (s *surveyor) groups(sel *plan.Select, rows float64) float64 {
	keys := s.shapeOf(rows*float64(max(len(sel.GroupingSets), 1)), sel.GroupBy...)
	if len(sel.GroupBy) == 0 {
		keys.rows = 1
	}
	for _, e := range sel.Aggregates {
		if a, ok := e.(*plan.Aggregate); ok && a.Distinct {
			s.groupTable(s.shapeOf(rows, a.Operands...).beside(keys))
		}
	}
	block := groupedBlock{rows, s.collected(sel, rows)}
	if dialect.MayUseSlabs(sel) {
		s.slabbing.blocks[sel.Aggregates[0]] = block
	}
	if dialect.MayUseSlabs(sel) && s.slabbing.chooses(block) {
		s.spilling += block.kept
	} else {
		s.fixed += block.kept
	}
	if len(sel.GroupBy) > 0 {
		s.groupTable(keys.beside(shape{width: 16 * float64(len(sel.Aggregates))}))
	}
	return keys.rows
}

// collected returns the bytes that a block's aggregates take if they keep each of their values.
func (s *surveyor) collected(sel *plan.Select, rows float64) (bytes float64) {
	for _, e := range sel.Aggregates {
		if a, ok := e.(*plan.Aggregate); ok && a.KeepsValues() {
			kept := slices.DeleteFunc(plan.Operands(a), func(e plan.Expr) bool { _, constant := e.(*plan.Const); return constant })
			bytes += 2 * s.shapeOf(rows, kept...).bytes()
		}
	}
	return bytes
}

// expressions counts the subqueries and windows that are computed over some rows, and returns how many rows come of it.
func (s *surveyor) expressions(over shape, exprs ...plan.Expr) float64 {
	rows, seen := over.rows, map[plan.Expr]bool{}
	var windows []*plan.Window
	visitor := plan.Visitor{Expr: func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Subquery:
			if !seen[e] {
				seen[e] = true
				s.subquery(e, over)
			}
			return false
		case *plan.Aggregate:
			if w := e.Over; w != nil && !slices.ContainsFunc(windows, func(other *plan.Window) bool { return slices.EqualFunc(other.PartitionBy, w.PartitionBy, plan.Equal) }) {
				windows = append(windows, w)
				s.groupTable(over)
				s.hold(over)
			}
		case *plan.Call:
			if plan.IsSetReturning(e) {
				rows = max(rows, over.rows*s.setRows(e))
			}
		}
		return true
	}}
	for _, e := range exprs {
		visitor.Walk(e)
	}
	return rows
}

func (s *surveyor) subquery(e *plan.Subquery, over shape) {
	rows := s.query(e.Query)
	switch e.Kind {
	case plan.ArraySubquery:
		s.fixed += 2 * rows.bytes()
	case plan.AnySubquery:
		s.joinTable(rows)
		s.expressions(over, e.Left)
	}
	// It is joined twice to the outer values that it reads. To find out whether it reads any would take a walk at each depth.
	if sel := e.Query.Select; e.Kind != plan.AnySubquery && (sel == nil || sel.Where != nil || len(sel.From) == 0) {
		s.joinTable(shape{rows: over.rows, width: 8}.beside(rows))
		s.joinTable(shape{rows: over.rows, width: 8})
	}
	s.reorders = true
}

// setRows returns how many rows a set-returning call gives.
func (s *surveyor) setRows(call *plan.Call) float64 {
	const shortSet = 10
	if call.Func.Name != "generate_series" || !call.Result.IsInteger() {
		return shortSet
	}
	step := 1.0
	if len(call.Operands) == 3 {
		step = constantOr(call.Operands[2], 1)
	}
	if step == 0 {
		return 1
	}
	first := constantOr(call.Operands[0], 0)
	rows := max((constantOr(call.Operands[1], first+shortSet)-first)/step+1, 1)
	s.sourceRows += min(rows, longSeries)
	return rows
}
