package query

import (
	"context"
	"errors"

	"acidgate/acid/catalog"
	"acidgate/exec/direct"
	"acidgate/exec/stream"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Executors says how a session's queries may run.
type Executors struct {
	// Direct lets the direct executor take a query, and Lookups also one that reads a table.
	Direct, Lookups bool
	// Optimize lets the engine's optimizer run.
	Optimize bool
}

// Choices has the executor of each query of a plan that has run, for as long as the plan lasts.
type Choices []choice

type choice struct {
	query *plan.Query
	// direct is nil if the query is one for the engine.
	direct *direct.Query
}

func (r *Runner) choose(q *plan.Query) *direct.Query {
	if !r.Direct || r.supplied {
		return nil
	}
	if r.Choices == nil {
		r.Choices = new(Choices)
	}
	for _, c := range *r.Choices {
		if c.query == q {
			return c.direct
		}
	}
	d := direct.Compile(q, r.Lookups)
	r.Analysis.measure(q, d)
	*r.Choices = append(*r.Choices, choice{q, d})
	return d
}

// Compile ends the previous query, and returns a function that starts q any number of
// times. Its argument is what an Input scan reads, in columns of the types in input.
// With anyOrder the rows may come in another order than the tables'.
func (r *Runner) Compile(ctx context.Context, q *plan.Query, input []types.Type, anyOrder bool) (stream.Start, error) {
	r.End()
	d := r.choose(q)
	if d == nil {
		return r.forEngine(ctx, q, input, anyOrder)
	}
	var onEngine stream.Start
	return func(rows types.Batch) (stream.Batches, error) {
		batch, err := d.Run(ctx, r.Session, r.Statement, rows)
		if !errors.Is(err, direct.ErrTooLarge) {
			return stream.Once(batch), err
		}
		if onEngine == nil {
			if onEngine, err = r.forEngine(ctx, q, input, anyOrder); err != nil {
				return nil, err
			}
		}
		return onEngine(rows)
	}, nil
}

// UsedEngine reports whether a query has gone to the engine. If none has, all rows are computed.
func (r *Runner) UsedEngine() bool { return r.usedEngine }

// IsDirect reports whether q runs in the direct executor, as far as is known yet.
func (r *Runner) IsDirect(q *plan.Query) bool { return !r.usedEngine && r.choose(q) != nil }

// LookupOf returns the key by which the direct executor finds a scan's rows, and how many it has
// found. The key is nil unless IsDirect has said so of the scan's query, or that has run.
func (r *Runner) LookupOf(scan *plan.Scan) (key *catalog.Key, rows int) {
	for i := 0; r.Choices != nil && !r.usedEngine && key == nil && i < len(*r.Choices); i++ {
		if d := (*r.Choices)[i].direct; d != nil {
			key, rows = d.LookupOf(scan)
		}
	}
	return key, rows
}
