// Package query runs a bound query: in the direct executor if that takes it, and else on the engine.
// For the engine it has the query printed, and feeds it the tables, histories and system relations that it scans.
package query

import (
	"context"
	"math"

	"acidgate/acid/txn"
	"acidgate/exec/engine"
	"acidgate/exec/engine/dialect"
	"acidgate/exec/stream"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Runner runs the queries of one attempt at a statement, one at a time.
type Runner struct {
	Engine *engine.Engine
	// Statement may be nil if no table is read.
	Statement *txn.Statement
	Session   *builtin.Env
	Executors
	Admission
	// Choices may be nil, for plans that run once.
	Choices *Choices

	// Narrowing is for the caller to release, once the runner is done with.
	Narrowing *NarrowingMemory

	// Analysis is nil unless the statement is an EXPLAIN ANALYZE.
	Analysis *Analysis

	// run is that of the query that was last compiled, and flow its last start.
	run  *engine.Run
	flow *flow
	// slabbing is that of the query that is being printed.
	slabbing *slabbing
	scans    map[*plan.Scan]*tableSource
	// system is set along with run.
	system *systemScans
	// known has the values of the expressions that previews have computed.
	known map[plan.Expr]types.Value
	// supplied says that some scan does not read the snapshot.
	supplied, usedEngine bool
}

func (r *Runner) forEngine(ctx context.Context, q *plan.Query, input []types.Type, anyOrder bool) (stream.Start, error) {
	if err := r.narrow(ctx, q, math.MaxInt64); err != nil {
		return nil, err
	}
	run, source := r.Engine.NewRun(), &batchSource{columns: input}
	r.run, r.usedEngine, r.system = run, true, &systemScans{query: q, session: r.Session}
	ready, err := r.print(ctx, run, q, source, anyOrder, r.Analysis)
	if err != nil {
		return nil, err
	}
	return func(input types.Batch) (stream.Batches, error) {
		r.endFlow()
		source.batch = input
		rows, err := ready.start(ctx)
		r.flow = rows
		return func() (types.Batch, error) {
			batch, err := rows.next()
			if len(q.Columns) == 0 {
				batch.Columns = nil
			}
			return batch, err
		}, err
	}, nil
}

// End stops the query that was last compiled, and frees what it holds.
func (r *Runner) End() {
	r.endFlow()
	if r.run != nil {
		r.run.Close()
		r.run, r.system = nil, nil
	}
}

func (r *Runner) endFlow() {
	if r.flow != nil {
		r.flow.close()
		r.flow = nil
	}
}

// printFor returns the SQL of a query, and tells the run whether to optimize it.
func printFor(run *engine.Run, q *plan.Query, env *builtin.Env, h dialect.Host, optimize bool, legend *dialect.Legend) (string, error) {
	if !optimize || dialect.DefeatsOptimizer(q) {
		run.SkipOptimizer()
	}
	if dialect.HasFewRows(q) {
		run.ExpectFew()
	}
	return dialect.Print(q, env, h, legend)
}

// host gives the printer its scans and functions.
type host struct {
	*engine.Run
	runner *Runner
	input  engine.Source
}

func (h host) Scan(scan *plan.Scan) (string, error) {
	if scan.Fence != nil {
		return h.fenced(scan)
	}
	source, err := h.source(scan)
	if err != nil {
		return "", err
	}
	return h.Source(source), nil
}

func (h host) source(scan *plan.Scan) (source engine.Source, err error) {
	switch {
	case scan.ListsChanges():
		source, err = h.runner.changeSource(scan)
	case scan.Table != nil:
		source, err = h.runner.tableSource(scan)
	case scan.System != nil:
		rows := &batchSource{columns: types.OfFields(scan.Columns)}
		rows.batch, err = h.runner.systemRows(scan)
		source = rows
	case scan.Rows != nil:
		source = &batchSource{columns: types.OfFields(scan.Columns), batch: *scan.Rows}
	default:
		source = h.input
	}
	return source, err
}

func (h host) Known() map[plan.Expr]types.Value { return h.runner.known }

func (h host) Digits(scan *plan.Scan, column int) int {
	if scan.ListsChanges() {
		return 0
	}
	source, err := h.runner.tableSource(scan)
	if err != nil {
		return 0 // Scan reports it.
	}
	return source.digits(column)
}
