package exec

// A statement is timed while the server works for it: from the start of its
// Query or Execute message until its last row is sent, and then during the Sync
// that commits it, if it is the last before that Sync. What a client takes
// between two messages is not counted.

import (
	"time"

	"go.uber.org/zap"

	"acidgate/exec/syscat"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Kind is a coarse class of statements.
type Kind int

// The kinds. KindFetch goes on with a cursor or a suspended portal.
const (
	KindOther Kind = iota
	KindSelect
	KindInsert
	KindUpdate
	KindDelete
	KindMerge
	KindCopy
	KindFetch
	KindDDL
	KindCommit
	KindTransaction
	// Kinds is how many there are.
	Kinds
)

func (k Kind) String() string {
	return [Kinds]string{"other", "select", "insert", "update", "delete", "merge", "copy", "fetch", "ddl", "commit", "transaction"}[k]
}

// Observer is told of the work of all sessions, from their goroutines.
type Observer interface {
	// Statement is called for each statement of a client's that has ended, well or not.
	Statement(kind Kind, took time.Duration)
	// Error is called for each error that a client is sent.
	Error(code sqlerr.Code)
	// Rerun is called when a statement starts again because of a concurrent change.
	Rerun()
}

type unobserved struct{}

func (unobserved) Statement(Kind, time.Duration) {}
func (unobserved) Error(sqlerr.Code)             {}
func (unobserved) Rerun()                        {}

// measurement is the statement that is being timed. It has no command if none is.
type measurement struct {
	command *Command
	kind    Kind
	took    time.Duration
	// failure is the SQLSTATE that the client was sent, if any.
	failure sqlerr.Code

	// call has no command if the statement has been counted before. portal is nil for a Query message.
	call   call
	portal *Portal
	// succeeded says that it has sent its rows, and more that its portal has others.
	succeeded, more bool
}

// stopwatch times a session's statements, one at a time.
type stopwatch struct {
	observer Observer
	log      *zap.Logger
	login    *Login
	scope    *scope
	backend  *syscat.Backend
	current  measurement
	tracker  tracker
}

// Measure begins to time a statement. Give what it returns to Measured, once the rows are sent.
func (s *Session) Measure(c *Command) time.Time {
	s.stopwatch.report()
	m, values := &s.stopwatch.current, s.vars.current
	m.command, m.call.command = c, s.prepared.executedBy(c)
	m.kind, m.call.key = m.call.command.entry.kind, syscat.StatementKey{Role: values.Identity.Current, Catalog: values.Catalog}
	return time.Now()
}

// Measure is the session's, for an Execute of the portal.
func (p *Portal) Measure() time.Time {
	start := p.session.Measure(p.Statement.Command)
	w := &p.session.stopwatch
	if w.current.portal = p; p.result != nil {
		w.current.kind = KindFetch
		if _, more := w.tracker.suspended[p]; p.result.ended && !more {
			w.current.call.command = nil
		}
	}
	return start
}

// Measured adds the time since start to the statement that is being timed.
func (s *Session) Measured(start time.Time) { s.stopwatch.current.took += time.Since(start) }

// Reported says that the client is being sent an error.
func (s *Session) Reported(code sqlerr.Code) {
	s.stopwatch.current.failure = code
	s.gateway.observer.Error(code)
}

// stop is deferred by Sync, which ends the last statement.
func (w *stopwatch) stop(start time.Time, err *error) {
	if w.current.took += time.Since(start); *err != nil {
		w.current.failure = sqlerr.From(*err).Code
	}
	w.report()
	w.tracker.countClosed()
}

// report gives the statement that was timed to the observer and to pg_stat_statements, and to the log if it was slow.
func (w *stopwatch) report() {
	m := w.current
	if w.current = (measurement{}); m.command == nil {
		return
	}
	w.observer.Statement(m.kind, m.took)
	w.tracker.add(&m)
	if least := w.scope.current.LogMinDuration; least < 0 || m.took < least {
		return
	}
	fields := []zap.Field{
		zap.Float64("duration_ms", float64(m.took.Microseconds())/1000), zap.Int32("pid", w.login.ProcessID), zap.String("user", w.login.User),
		zap.String("catalog", w.scope.current.Catalog), zap.String("client", w.login.Host), zap.String("application", w.backend.Application),
		zap.String("statement", sql.Redact(m.command.shown)),
	}
	if m.failure != "" {
		fields = append(fields, zap.String("code", string(m.failure)))
	}
	w.log.Info("slow statement", fields...)
}
