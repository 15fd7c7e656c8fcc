// Package direct runs small queries in Go: those that read no table, and those
// that a key or an index narrows to few rows.
//
// A query is compiled once for its plan, into loops over its relations, one inside
// another. It computes its whole result before it returns any of it. If the rows
// turn out to be many, it gives up before anything has changed but perhaps a
// sequence, and the caller runs the same plan on the engine.
package direct

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/planner/builtin"
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// What one run may read and make. The engine takes about as long to start as this many rows take here.
const (
	maxRows  = 4096
	maxBytes = 16 << 20
)

// A query keeps the memory of a run for the next, unless it has handled more than this.
const (
	keptRows  = 256
	keptBytes = 64 << 10
)

// ErrTooLarge says that the query is one for the engine after all.
var ErrTooLarge = errors.New("the query has too many rows for the direct executor")

// Tables finds rows by a key, as a txn.Statement does.
type Tables interface {
	Lookup(ctx context.Context, t *catalog.Table, l *catalog.Lookup, dst []types.Value) (values []types.Value, rows int, err error)
}

// Query is a compiled query. It is for one goroutine at a time, and reads its plan's constants in each run.
type Query struct {
	plan       *plan.Query
	useLookups bool
	*program
}

// program is a query's loops, with the memory that they work in.
type program struct {
	root     *block
	blocks   []*block
	lookups  []*tally
	builders []*types.Builder
	// picked is set if each column is a constant or a column of the input, as it stands.
	picked []plan.Expr
	// bounded says that the query reads rows of which the engine could take more.
	bounded bool
	run     run
	// variables and scratch are all that holds values. Those may share the memory of a whole cached column.
	variables []*eval.Variable
	scratch   []*[]types.Value
}

// run is the state of one execution.
type run struct {
	eval.Context
	ctx         context.Context
	tables      Tables
	input       types.Batch
	bounded     bool
	rows, bytes int
	meter       *Meter
}

// spend counts rows and bytes, and ends a run that is too large or has been cancelled.
func (r *run) spend(rows, bytes int) error {
	if r.rows, r.bytes = r.rows+rows, r.bytes+bytes; r.bounded && (r.rows > maxRows || r.bytes > maxBytes) {
		return ErrTooLarge
	}
	if r.ctx.Err() != nil {
		return context.Cause(r.ctx)
	}
	if r.bytes > maxBytes {
		// The values are copied once more, to make the result.
		return r.Session.Reserve(2 * int64(r.bytes))
	}
	return nil
}

// Compile returns nil for a query that only the engine can run. Without useLookups, that is any that reads a table.
func Compile(q *plan.Query, useLookups bool) *Query {
	if p := compile(q, useLookups); p != nil {
		return &Query{q, useLookups, p}
	}
	return nil
}

// Run returns all the rows, or ErrTooLarge. input is what an Input scan reads.
func (q *Query) Run(ctx context.Context, session *builtin.Env, tables Tables, input types.Batch) (types.Batch, error) {
	if q.picked != nil {
		return q.pick(input)
	}
	if q.root == nil {
		q.program = compile(q.plan, q.useLookups)
	}
	r := &q.run
	r.Begin(session)
	r.ctx, r.tables, r.input, r.bounded, r.rows, r.bytes = ctx, tables, input, q.bounded, 0, 0
	for _, l := range q.lookups {
		l.rows = 0
	}
	batch, err := q.collect()
	if r.Session, r.ctx, r.tables, r.input = nil, nil, nil, (types.Batch{}); err != nil || r.rows > keptRows || r.bytes > keptBytes {
		q.forget()
	}
	for _, v := range q.variables {
		v.Value = types.Null
	}
	for _, values := range q.scratch {
		clear((*values)[:cap(*values)])
	}
	return batch, err
}

// forget lets go of the memory of the last run, and keeps what it counted.
func (q *Query) forget() {
	counted := q.lookups
	q.program = &program{}
	for _, l := range counted {
		q.lookups = append(q.lookups, new(*l))
	}
}

func (q *Query) collect() (types.Batch, error) {
	rows, err := q.root.collect(&q.run)
	if err != nil || len(rows) == 0 {
		return types.Batch{}, err
	}
	batch := types.Batch{Columns: make([]arrow.Array, len(q.builders)), Rows: len(rows)}
	for i, b := range q.builders {
		for _, row := range rows {
			if err := b.Append(row[i]); err != nil {
				return types.Batch{}, err
			}
		}
		batch.Columns[i] = b.Finish()
	}
	return batch, nil
}

// pick takes whole columns, so it has no limit on rows.
func (q *Query) pick(input types.Batch) (batch types.Batch, err error) {
	batch = types.Batch{Columns: make([]arrow.Array, len(q.picked)), Rows: input.Rows}
	for i := 0; i < len(q.picked) && err == nil; i++ {
		switch e := q.picked[i].(type) {
		case *plan.Ref:
			batch.Columns[i] = input.Columns[e.Column]
		case *plan.Const:
			if input.Rows > 1 && e.Current().Bytes()*input.Rows > maxBytes {
				return types.Batch{}, ErrTooLarge
			}
			batch.Columns[i], err = types.Repeat(e.T, e.Current(), input.Rows)
		}
	}
	return batch, err
}

// LookupOf returns the key by which a scan's rows are found, and how many the last run found.
func (q *Query) LookupOf(scan *plan.Scan) (key *catalog.Key, rows int) {
	// A subquery that stands in several places is compiled for each.
	for _, l := range q.lookups {
		if l.scan == scan {
			key, rows = l.key, rows+l.rows
		}
	}
	return key, rows
}

// bytesOf is the memory that values take beside their own.
func bytesOf(values []types.Value) (bytes int) {
	for i := range values {
		bytes += values[i].Bytes()
	}
	return bytes
}

// table is rows of one width, end to end.
type table struct {
	values []types.Value
	rows   [][]types.Value
}

// cut returns the values as that many rows.
func (t *table) cut(rows int) [][]types.Value {
	t.rows = slices.Grow(t.rows[:0], rows)
	for i, width := 0, len(t.values)/max(rows, 1); i < rows; i++ {
		t.rows = append(t.rows, t.values[i*width:(i+1)*width])
	}
	return t.rows
}
