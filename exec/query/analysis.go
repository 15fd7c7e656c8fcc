package query

import (
	"fmt"

	"acidgate/exec/direct"
	"acidgate/exec/engine"
	"acidgate/exec/engine/dialect"
	"acidgate/planner/plan"
)

// Analysis measures the steps of one query, for EXPLAIN ANALYZE.
type Analysis struct {
	Query *plan.Query

	// meter is nil unless the direct executor took the query, and legend unless the engine did.
	meter *direct.Meter
	// operators is nil unless the engine has run the query to its end.
	operators *engine.Operator
	legend    *dialect.Legend
	// scalars are the previews whose values the query has taken as constants.
	scalars []*Analysis
}

// Steps returns those that ran, or nil if the query has not run to its end.
func (a *Analysis) Steps(x *plan.Explainer) *plan.Step {
	switch {
	case a.operators != nil:
		top := a.legend.Steps(x, a.Query, a.operators)
		for i, scalar := range a.scalars {
			if step := scalar.Steps(x); step != nil {
				step.Subplan, top.Children = fmt.Sprint("InitPlan ", i+1), append(top.Children, step)
			}
		}
		return top
	case a.meter != nil && a.legend == nil:
		return a.meter.Steps(x, a.Query)
	}
	return nil
}

// scalar returns the analysis of a preview whose value the query is to take.
func (a *Analysis) scalar(q *plan.Query) *Analysis {
	if a == nil {
		return nil
	}
	a.scalars = append(a.scalars, &Analysis{Query: q})
	return a.scalars[len(a.scalars)-1]
}

// measure has the direct executor measure q, if that is the query. d may be nil.
func (a *Analysis) measure(q *plan.Query, d *direct.Query) {
	if a != nil && a.Query == q && d != nil {
		a.meter = d.Measure()
	}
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
