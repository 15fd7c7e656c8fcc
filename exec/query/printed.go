package query

import (
	"context"

	"acidgate/exec/engine"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// printed is a query that is ready for the engine. It holds none of the engine's memory until it starts.
type printed struct {
	runner *Runner
	query  *plan.Query
	// input is what an Input scan reads.
	input engine.Source
	// analysis may be nil.
	analysis *Analysis
	run      *engine.Run
	text     string
	columns  []types.Type
	outlook  outlook
}

// print readies a query for a run. A query of no columns gets one boolean.
func (r *Runner) print(ctx context.Context, run *engine.Run, q *plan.Query, input engine.Source, anyOrder bool, a *Analysis) (*printed, error) {
	p := &printed{runner: r, query: q, input: input, analysis: a, run: run, columns: types.OfFields(q.Columns), outlook: r.outlookOf(ctx, q, anyOrder)}
	if len(p.columns) == 0 {
		p.columns = []types.Type{types.Of(types.Bool)}
	}
	if anyOrder {
		run.AllowAnyOrder()
	}
	return p, p.print()
}

func (p *printed) print() (err error) {
	r := p.runner
	r.slabbing = &p.outlook.slabbing
	p.text, err = printFor(p.run, p.query, r.Session, host{p.run, r, p.input}, r.Optimize, p.analysis.profile(p.query, p.run))
	return err
}
