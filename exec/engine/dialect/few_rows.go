package dialect

import "acidgate/planner/plan"

// HasFewRows reports whether q plainly computes all its rows before it can give one, and has at most a vector of them.
func HasFewRows(q *plan.Query) bool {
	const vector = 2048
	if q.Select == nil || q.IsVolatile() {
		return false
	}
	if limit, ok := q.Limit.(*plan.Const); ok && !q.WithTies && len(q.OrderBy) > 0 {
		return !limit.Current().IsNull() && limit.Current().Int() <= vector
	}
	return hasOneRow(q) && q.Select.Grouped
}
