package query

import (
	"acidgate/exec/engine"
	"acidgate/exec/engine/dialect"
	"acidgate/planner/plan"
)

// Analysis measures the steps of one query, for EXPLAIN ANALYZE.
type Analysis struct {
	Query *plan.Query

	// operators is nil unless the engine has run the query to its end.
	operators *engine.Operator
	legend    *dialect.Legend
}

// profile has the engine measure q, if that is the query, and returns the legend to print it with.
func (a *Analysis) profile(q *plan.Query, run *engine.Run) *dialect.Legend {
	if a == nil || a.Query != q {
		return nil
	}
	a.legend = dialect.NewLegend()
	run.Profile(func(root *engine.Operator) { a.operators = root })
	return a.legend
}
