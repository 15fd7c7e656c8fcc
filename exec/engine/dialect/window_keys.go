package dialect

import (
	"slices"

	"acidgate/planner/plan"
)

// DuckDB refuses to partition or order a window by what is volatile, which
// to it is all that can raise an error of ours, or by a query that has a window.
// Such keys are computed by an inner block, and the windows by the one over it.

// windowKeys returns what the windows of a block are partitioned and ordered by.
func windowKeys(q *plan.Query) (keys []plan.Expr) {
	var visit func(e plan.Expr)
	visit = func(e plan.Expr) {
		if call, ok := e.(*plan.Aggregate); ok && call.Over != nil {
			keys = append(keys, call.Over.PartitionBy...)
			for _, key := range call.Over.OrderBy {
				keys = append(keys, key.Expr)
			}
			return
		}
		for _, operand := range plan.Operands(e) {
			visit(operand)
		}
	}
	for _, e := range slices.Concat(q.Select.Outputs, sortExprs(q), q.Select.DistinctOn) {
		visit(e)
	}
	return keys
}

// windowLate leaves the inner block to compute the keys of the windows. As in
// PostgreSQL, equal keys are computed once, and so is an output that equals one.
func (s *stage) windowLate(q *plan.Query) *stage {
	s.sortLate(q)
	s.late = func(e plan.Expr) bool { return plan.IsWindow(e) || plan.IsSetReturning(e) }
	share := func(e plan.Expr, among []plan.Expr) bool {
		i := plan.Index(among, e)
		if i >= 0 {
			s.places[e] = i
		}
		return i >= 0
	}
	for _, key := range windowKeys(q) {
		if !share(key, s.inner.Select.Outputs) {
			s.lift(key)
		}
	}
	keys := s.inner.Select.Outputs
	for _, e := range slices.Concat(q.Select.Outputs, sortExprs(q), q.Select.DistinctOn) {
		switch {
		case share(e, keys):
		case plan.Contains(e, hasQuery) && !has(e, s.late):
			// The subquery stays with the conditions that guard it.
			s.lift(e)
		default:
			s.liftParts(e)
		}
	}
	return s
}
