// Package dml applies the rows of INSERT, UPDATE, DELETE, MERGE, COPY and LOAD DATA
// to a table, whichever executor computes them.
//
// Every row passes through one sink, which claims the old row, enforces NOT NULL and
// the checks, and notes the keys. Keys are verified once the statement has written all
// its rows. An error quotes values only to a role that may read the table.
package dml

import (
	"context"

	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/exec/quota"
	"acidgate/exec/stream"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Executor runs the queries of a statement, one at a time.
type Executor interface {
	// Compile ends the previous query and readies q. input are the types of what its
	// Input scan reads. With anyOrder the rows may come in any order.
	Compile(ctx context.Context, q *plan.Query, input []types.Type, anyOrder bool) (stream.Start, error)
	// Supply has later queries read rows in place of p.
	Supply(p *plan.Scan, rows *scan.Scan)
	// End stops the query that was last compiled.
	End()
}

// Writer does the writes of one attempt at a statement, whose locks are held.
type Writer struct {
	Statement *txn.Statement
	// Planner binds the queries that look for violations. It also says what an error may quote.
	Planner  *planner.Env
	Executor Executor
	// Returned takes the rows of RETURNING.
	Returned *stream.Spool
	// TempDir takes an upsert's proposed rows, if they are many.
	TempDir string
	// Memory, unless it is nil, has room for the keys that are looked up at once.
	Memory *quota.Account

	// verifier has the keys that were written and are yet to be checked.
	verifier verifier
	// verifying is the memory of that check, and proposing that of an upsert's round.
	verifying, proposing keyRoom
}

// Write runs a plan that has a Write, and returns how many rows it affected.
func (w *Writer) Write(ctx context.Context, p *plan.Statement) (int64, error) {
	if p.Write.Overwrite {
		if err := w.Statement.Overwrite(ctx, p.Write.Table, p.Write.StaticPartition); err != nil {
			return 0, err
		}
	}
	s := w.newSink(ctx, p)
	var err error
	if s.Conflict != nil {
		s.rows, err = w.upsert(ctx, p)
	} else {
		var rows stream.Batches
		if rows, err = w.start(ctx, p); err == nil {
			err = rows.Each(s.apply)
		}
	}
	if err == nil {
		err = w.VerifyKeys(ctx)
	}
	return s.rows, err
}

// start starts the query of a Write.
func (w *Writer) start(ctx context.Context, p *plan.Statement) (stream.Batches, error) {
	start, err := w.Executor.Compile(ctx, p.Query, nil, p.Write.AnyOrder)
	if err != nil {
		return nil, err
	}
	rows, err := start(types.Batch{})
	if err != nil || p.Write.Identity < 0 {
		return rows, err
	}
	return rows.Joined(), nil
}
