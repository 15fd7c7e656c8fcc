package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/exec/dml"
	"acidgate/exec/query"
	"acidgate/exec/stream"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// execution is one statement, from its start until its result is closed.
type execution struct {
	session *Session
	command *Command
	// outer, if set, is the client's statement on whose behalf this one runs.
	outer *Command
	// lazy leaves a query unstarted until its first row is wanted.
	lazy bool
	// prepared is nil if the client has not been told the result's types.
	prepared *Prepared
	params   []types.Type
	args     []types.Value

	// tx is the transaction that it started in, and number its place among the session's statements.
	tx      *transaction
	number  int64
	started time.Time

	// ctx ends if the client cancels, the time is up, or the transaction is aborted.
	// It is the caller's until the statement starts, and then interruption.
	ctx          context.Context
	interruption interruption
	// deadline is statement_timeout's, for the client's message with that count.
	deadline time.Time
	message  int64

	// statement is nil unless tables are used.
	statement *txn.Statement
	// judged is nil until judgedEnv is called.
	judged *planner.Env
	// attempt is nil until there is one, and once the statement is closed.
	attempt *attempt

	// crowdedOut says that an attempt lost its memory to other statements, so that the next runs alone.
	crowdedOut bool
	closed     bool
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
	if err := s.block.admit(x.command); err != nil {
		return nil, err
	}
	if s.block.tx == nil {
		if err := s.block.begin(s.vars.defaultModes()); err != nil {
			return nil, err
		}
	}
	s.block.statements++
	x.session, x.tx, x.number, x.started = s, s.block.tx, s.block.statements, time.Now()
	if x.command.entry.controlsTransaction {
		x.publishActive()
		if result, err = x.command.entry.run(x); err != nil {
			return nil, err
		}
		return result, nil
	}

	x.interruption = interruption{values: x.ctx, life: x.tx.Context(), request: x.ctx}
	x.ctx = &x.interruption
	defer x.interruption.heed(context.Background())
	x.tx.open = append(x.tx.open, x)
	x.tx.SetLockTimeout(s.vars.current.LockTimeout)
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

// work runs a part of the statement, during which the transaction counts as
// alive. Each message from the client gets the whole statement_timeout.
func (x *execution) work(part func() error) error {
	defer x.tx.Busy()()
	x.publishActive()
	if timeout := x.session.vars.current.StatementTimeout; timeout > 0 {
		if x.deadline.IsZero() || x.message != x.session.messages {
			x.deadline, x.message = time.Now().Add(timeout), x.session.messages
		}
		left := time.Until(x.deadline)
		if left <= 0 {
			return errStatementTimeout
		}
		defer time.AfterFunc(left, func() { x.interruption.Cancel(errStatementTimeout) }).Stop()
	}
	if x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	err := part()
	if refused := x.session.vars.applyAssignments(x.session.block.tx); err == nil {
		err = refused
	}
	if errors.Is(err, context.Canceled) && x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	return err
}

// dispatch runs the statement, if the session's role may. One that makes
// attempts is judged again for each; any other resolves its names in judgedEnv.
func (x *execution) dispatch() (*Result, error) {
	e := x.command.entry
	if !e.open && !x.session.vars.subject(x.tx.Catalog()).IsAdministrator() {
		if err := x.command.authorize(x.judgedEnv()); err != nil {
			return nil, err
		}
	}
	if e.writes {
		if err := x.tx.checkWritable(x.command.operation); err != nil {
			return nil, err
		}
	}
	return e.run(x)
}

// judgedEnv returns the names and rights by which dispatch let the statement run.
func (x *execution) judgedEnv() *planner.Env {
	if x.judged == nil {
		x.judged = x.session.plannerEnv(x.tx.Catalog(), x.started)
	}
	return x.judged
}

// attempts calls try until it no longer fails with txn.ErrRerun, each time with
// the last try's work undone and a new view of the catalog.
func (x *execution) attempts(operation string, try func(*attempt) (*Result, error)) (result *Result, err error) {
	if x.statement, err = x.tx.Statement(operation); err != nil {
		return nil, err
	}
	tries := 0
	err = x.statement.Run(func() (err error) {
		if tries++; tries > 1 {
			x.session.gateway.observer.Rerun()
		}
		if x.ctx.Err() != nil {
			return context.Cause(x.ctx)
		}
		a := x.beginAttempt(x.statement.Catalog())
		if err := x.command.authorize(a.env); err != nil {
			return err
		}
		if result, err = try(a); err == nil {
			err = context.Cause(x.ctx)
		}
		if err != nil {
			a.end()
		}
		if errors.Is(err, query.ErrCannotResume) && a.repeatable && !x.crowdedOut {
			x.crowdedOut, err = true, txn.ErrRerun
		}
		return err
	})
	return result, err
}

// beginAttempt readies x.attempt, on that view of the catalog.
func (x *execution) beginAttempt(reader catalog.Reader) *attempt {
	s := x.session
	if x.attempt == nil {
		if x.attempt, s.spare = s.spare, nil; x.attempt == nil {
			x.attempt = new(attempt)
		}
	}
	a := x.attempt
	*a = attempt{
		ctx: x.ctx, tx: x.tx, statement: x.statement, vars: &s.vars, plans: &s.plans,
		command: x.command, params: x.params, args: x.args, prepared: x.prepared, lazy: x.lazy,
		held: stream.NewSpool(s.gateway.tempDir, stream.ResultMemory),
	}
	s.bind(&a.binding, reader, x.started)
	a.env, a.binding.functions.Context = &a.binding.env, x.ctx
	a.values.Account, a.binding.functions.Memory, s.memory.ctx = &s.memory.running, &a.values, x.ctx
	a.queries = query.Runner{
		Engine: s.gateway.engine, Statement: x.statement, Session: a.env.Session, Executors: a.binding.key.executors,
		Admission: query.Admission{
			Queue: s.gateway.queue, Watcher: &s.activity, TempDir: s.gateway.tempDir,
			Values: &a.values, Alone: x.crowdedOut,
		},
	}
	a.narrowing.Account, a.queries.Narrowing = &s.memory.narrowing, &a.narrowing
	a.writer = dml.Writer{Statement: x.statement, Planner: a.env, Executor: &a.queries, Returned: &a.held, TempDir: s.gateway.tempDir, Memory: &s.memory.running}
	return a
}

// sent returns the statement that the client sent.
func (x *execution) sent() *Command { return cmp.Or(x.outer, x.command) }

func (x *execution) publishActive() {
	var running syscat.Canceler
	if x.ctx == &x.interruption {
		running = &x.interruption
	}
	x.session.activity.publishActive(x.session.block.tx, x.sent().shown, x.started, running)
}

func (x *execution) close() {
	if x.closed {
		return
	}
	x.closed = true
	x.interruption.Cancel(context.Canceled)
	if a := x.attempt; a != nil {
		// Nothing but the engine and the statements that are no plan can have kept a part of it.
		reusable := a.ready != nil && !a.queries.UsedEngine()
		if a.end(); reusable {
			*a, x.session.spare = attempt{}, a
		}
		x.attempt = nil
	}
	if x.statement != nil {
		x.statement.Close()
	}
	x.tx.open = slices.DeleteFunc(x.tx.open, func(other *execution) bool { return other == x })
}
