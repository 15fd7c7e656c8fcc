package query

import (
	"context"
	"slices"

	"acidgate/exec/stream"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// A preview is a part of a statement that runs before the rest, to tell the scans what to skip.
// The statement may not need that part at all, so an error in a preview only means that nothing is learnt.

// standalone returns q with the WITH queries that it reads from around it. It returns nil if q needs more
// than those, or if running it early could show.
func standalone(q *plan.Query) *plan.Query {
	whole, defined, fit := *q, map[*plan.CTE]bool{}, true
	var borrowed []*plan.CTE
	var walk plan.Visitor
	walk = plan.Visitor{
		Query: func(q *plan.Query) {
			for _, cte := range q.With {
				defined[cte], fit = true, fit && !cte.Recursive
			}
		},
		Relation: func(rel *plan.Relation) {
			if cte := rel.CTE; cte != nil && !defined[cte] {
				defined[cte], fit = true, fit && !cte.Recursive
				walk.WalkQuery(cte.Query)
				borrowed = append(borrowed, cte)
			}
			fit = fit && (rel.Scan == nil || !rel.Scan.Input)
		},
	}
	walk.WalkQuery(q)
	if whole.With = slices.Concat(borrowed, q.With); !fit || plan.Reads(&whole, nil) || whole.IsVolatile() {
		return nil
	}
	return &whole
}

// repeatable reports whether q gives the same rows each time, apart from its own LIMIT. It may not if it picks
// among equal rows, or adds floats in whatever order they come.
func repeatable(q *plan.Query) bool {
	same := true
	plan.Visitor{
		Query: func(part *plan.Query) {
			same = same && (part == q || part.Limit == nil && part.Offset == nil) && (part.Select == nil || len(part.Select.DistinctOn) == 0)
		},
		Expr: func(e plan.Expr) bool {
			if a, ok := e.(*plan.Aggregate); ok {
				same = same && a.Over == nil && !a.Result.IsFloat() && slices.Contains(orderless, a.Func.Name)
			}
			return same
		},
	}.WalkQuery(q)
	return same
}

var orderless = []string{"count", "sum", "avg", "min", "max", "bool_and", "bool_or", "every"}

// selecting returns the query of one expression.
func selecting(e plan.Expr, from []plan.From, where plan.Expr) *plan.Query {
	return &plan.Query{Columns: []types.Field{{Type: e.Type()}}, Select: &plan.Select{From: from, Where: where, Outputs: []plan.Expr{e}}}
}

// preview runs a query of one column, and reports whether use has taken all its rows. a may be nil.
func (r *Runner) preview(ctx context.Context, q *plan.Query, a *Analysis, use func(types.Batch) error) bool {
	run := r.Engine.NewRun()
	defer run.Close()
	ready, err := r.print(ctx, run, q, nil, len(q.OrderBy) == 0, a)
	if err != nil {
		return false
	}
	rows, err := ready.start(ctx)
	if err != nil {
		return false
	}
	defer rows.close()
	return stream.Batches(rows.next).Each(use) == nil
}

// previewValue returns the value in the one row of a query, if it has one.
func (r *Runner) previewValue(ctx context.Context, q *plan.Query, a *Analysis) (v types.Value, found bool) {
	ended := r.preview(ctx, q, a, func(batch types.Batch) error {
		v, found = types.ValueAt(q.Columns[0].Type, batch.Columns[0], 0), true
		return nil
	})
	return v, ended && found
}
