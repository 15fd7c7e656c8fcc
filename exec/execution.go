package exec

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"acidgate/acid/txn"
	"acidgate/exec/authorize"
	"acidgate/exec/engine"
	"acidgate/planner"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// execution is one statement, from its start until its result is closed.
type execution struct {
	*Session
	syntax sql.Statement
	// outer, if set, is the client's statement on whose behalf this one runs.
	outer sql.Statement
	// lazy leaves a query unstarted until its first row is wanted.
	lazy bool
	// prepared is nil if the client has not been told the result's types.
	prepared *Prepared
	params   []types.Type
	args     []types.Value

	// within is the transaction that it started in, and number its place among the session's statements.
	within  *transaction
	number  int64
	started time.Time

	// ctx ends if the client cancels, the time is up, or the transaction is aborted.
	ctx     context.Context
	cancel  context.CancelCauseFunc
	unwatch func() bool
	// deadline is statement_timeout's, for the client's message with that count.
	deadline time.Time
	message  int64

	// statement is nil unless tables are used.
	statement *txn.Statement
	// These belong to one attempt. run and held are nil until they are needed.
	env   *planner.Env
	run   *engine.Run
	held  *spool
	scans map[*plan.Scan]*tableSource
	// verifier has the keys that were written and are yet to be checked, or is nil.
	verifier *verifier

	closed bool
}

var errStatementTimeout = sqlerr.New(sqlerr.QueryCanceled, "canceling statement due to statement timeout")

// maxNesting bounds statements that run one another, as EXECUTE and FETCH do.
const maxNesting = 16

// start runs a statement up to its first row. The context that x has is heeded
// until then, and afterwards that of each Next.
func (s *Session) start(x *execution) (result *Result, err error) {
	defer s.settle(&err)
	defer func() { s.nesting-- }()
	if s.nesting++; s.nesting > maxNesting {
		return nil, sqlerr.New(sqlerr.StatementTooComplex, "statements run one another more than %d deep", maxNesting)
	}
	if err := s.admit(x.syntax); err != nil {
		return nil, err
	}
	if s.tx == nil {
		if err := s.begin(s.defaultModes()); err != nil {
			return nil, err
		}
	}
	s.statements++
	x.within, x.number, x.started = s.tx, s.statements, time.Now()
	if transactionStmt(x.syntax) != nil {
		x.publishActive()
		if result, err = x.controlTransaction(); err != nil {
			return nil, err
		}
		return result, nil
	}

	request := x.ctx
	if s.nesting == 1 {
		s.request = request
	}
	x.ctx, x.cancel = context.WithCancelCause(context.WithoutCancel(request))
	defer x.heed(request)()
	life := s.tx.Context()
	x.unwatch = context.AfterFunc(life, func() { x.cancel(context.Cause(life)) })
	s.tx.open = append(s.tx.open, x)
	s.tx.SetLockTimeout(s.scope.current.LockTimeout)
	err = x.work(func() (err error) {
		result, err = x.dispatch()
		return err
	})
	if err != nil {
		return nil, err
	}
	if result.execution == nil {
		result.execution = x
	}
	// EXECUTE's result is that of the statement that it ran.
	if result.execution != x || !result.ReturnsRows {
		x.close()
	}
	return result, nil
}

// heed has the statement end if ctx does, until stop is called.
func (x *execution) heed(ctx context.Context) (stop func() bool) {
	end := func() { x.cancel(context.Cause(ctx)) }
	if ctx.Err() != nil {
		end()
	}
	return context.AfterFunc(ctx, end)
}

// work runs a part of the statement, during which the transaction counts as
// alive. Each message from the client gets the whole statement_timeout.
func (x *execution) work(part func() error) error {
	defer x.within.Busy()()
	x.publishActive()
	if timeout := x.scope.current.StatementTimeout; timeout > 0 {
		if x.deadline.IsZero() || x.message != x.messages {
			x.deadline, x.message = time.Now().Add(timeout), x.messages
		}
		left := time.Until(x.deadline)
		if left <= 0 {
			return errStatementTimeout
		}
		defer time.AfterFunc(left, func() { x.cancel(errStatementTimeout) }).Stop()
	}
	if x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	err := part()
	if refused := x.applyAssignments(); err == nil {
		err = refused
	}
	if errors.Is(err, context.Canceled) && x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	return err
}

// attempt calls try until it no longer fails with txn.ErrRerun, each time with
// the last try's work undone and a new view of the catalog.
func (x *execution) attempt(operation string, try func() (*Result, error)) (result *Result, err error) {
	if x.statement, err = x.tx.Statement(operation); err != nil {
		return nil, err
	}
	tries := 0
	err = x.statement.Run(func() (err error) {
		if tries++; tries > 1 {
			x.gateway.observer.Rerun()
		}
		if x.ctx.Err() != nil {
			return context.Cause(x.ctx)
		}
		x.env = x.plannerEnv(x.statement.Catalog(), x.started)
		x.env.Session.Context, x.verifier = x.ctx, nil
		if err := authorize.Statement(x.env, x.syntax); err != nil {
			return err
		}
		if result, err = try(); err == nil {
			// heed passes a cancel request on with a delay, in which the work may finish.
			err = context.Cause(x.request)
		}
		if err != nil {
			x.endAttempt()
		}
		return err
	})
	return result, err
}

func (x *execution) endAttempt() {
	x.closeRun()
	if x.held != nil {
		x.held.close()
	}
	x.held, x.scans = nil, nil
}

func (x *execution) close() {
	if x.closed {
		return
	}
	x.closed = true
	x.unwatch()
	x.cancel(nil)
	x.endAttempt()
	if x.statement != nil {
		x.statement.Close()
	}
	x.within.open = slices.DeleteFunc(x.within.open, func(other *execution) bool { return other == x })
}

// batches yields rows, and then io.EOF.
type batches func() (types.Batch, error)

func once(batch types.Batch) batches {
	return func() (types.Batch, error) {
		next := batch
		if batch = (types.Batch{}); next.Rows == 0 {
			return batch, io.EOF
		}
		return next, nil
	}
}

func (next batches) each(use func(types.Batch) error) error {
	for {
		batch, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(batch)
		}
		if err != nil {
			return err
		}
	}
}

// Result is the outcome of a statement. Its rows are computed as they are
// read, and other statements of the transaction may run in between.
type Result struct {
	Columns []plan.Column
	// ReturnsRows tells a result of no columns from no result.
	ReturnsRows bool
	// Binary asks for binary values where the client names no format.
	Binary bool

	execution *execution
	next      batches
	// wanted, unless it is 0, is the most rows that a cursor will take from the next batch at once.
	wanted int64
	ended  bool
	tag    string
	// counted is true if the tag ends with the number of rows sent.
	counted bool
}

func done(tag string) *Result { return &Result{tag: tag} }

// listing returns the result of a statement such as SHOW.
func listing(tag string, fields []types.Field, rows types.Batch) *Result {
	return &Result{Columns: columnsOf(fields), ReturnsRows: true, next: once(rows), tag: tag}
}

func columnsOf(fields []types.Field) []plan.Column {
	columns := make([]plan.Column, len(fields))
	for i, f := range fields {
		columns[i].Field = f
	}
	return columns
}

func withCount(tag string, rows int64) string { return tag + " " + strconv.FormatInt(rows, 10) }

// Next returns some rows, at least one, or io.EOF.
func (r *Result) Next(ctx context.Context) (types.Batch, error) {
	if r.ended || !r.ReturnsRows {
		return types.Batch{}, io.EOF
	}
	batch, err := r.fetch(ctx)
	if r.ended {
		r.Close()
		return batch, io.EOF
	}
	return batch, err
}

func (r *Result) fetch(ctx context.Context) (batch types.Batch, err error) {
	x := r.execution
	defer x.settle(&err)
	if x.closed {
		return batch, sqlerr.New(sqlerr.InvalidCursorName, "the portal was closed by the end of its transaction or savepoint")
	}
	defer x.heed(ctx)()
	err = x.work(func() (err error) {
		if batch, err = r.next(); errors.Is(err, io.EOF) {
			r.ended, err = true, nil
		}
		return err
	})
	return batch, err
}

// Tag returns the command tag, given the rows that the client was just sent.
func (r *Result) Tag(rowsSent int64) string {
	if r.counted {
		return withCount(r.tag, rowsSent)
	}
	return r.tag
}

// Close frees the result. The statement's changes stay.
func (r *Result) Close() {
	if r.execution != nil {
		r.execution.close()
	}
}
