package exec

// A statement is timed while the server works for it: from the start of its
// Query or Execute message until its last row is sent, and then during the Sync
// that commits it, if it is the last before that Sync. What a client takes
// between two messages is not counted.

import (
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"
	"go.uber.org/zap"

	"acidgate/exec/ddl"
	"acidgate/exec/syscat"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Kind is a coarse class of statements.
type Kind int

// The kinds. KindFetch goes on with a cursor or a suspended portal.
const (
	KindSelect Kind = iota
	KindInsert
	KindUpdate
	KindDelete
	KindMerge
	KindCopy
	KindFetch
	KindDDL
	KindCommit
	KindTransaction
	KindOther
	// Kinds is how many there are.
	Kinds
)

func (k Kind) String() string {
	return [Kinds]string{"select", "insert", "update", "delete", "merge", "copy", "fetch", "ddl", "commit", "transaction", "other"}[k]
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

// measurement is the statement that is being timed. It has no syntax if none is.
type measurement struct {
	syntax sql.Statement
	kind   Kind
	took   time.Duration
	// failure is the SQLSTATE that the client was sent, if any.
	failure sqlerr.Code
}

// Measure begins to time a statement. Give what it returns to Measured, once the rows are sent.
func (s *Session) Measure(stmt sql.Statement) time.Time {
	s.reportMeasurement()
	s.measurement = measurement{syntax: stmt, kind: s.kindOf(stmt)}
	return time.Now()
}

// Measure is the session's, for an Execute of the portal.
func (p *Portal) Measure() time.Time {
	start := p.session.Measure(p.Statement.Syntax)
	if p.result != nil {
		p.session.measurement.kind = KindFetch
	}
	return start
}

// Measured adds the time since start to the statement that is being timed.
func (s *Session) Measured(start time.Time) { s.measurement.took += time.Since(start) }

// Reported says that the client is being sent an error.
func (s *Session) Reported(code sqlerr.Code) {
	s.measurement.failure = code
	s.gateway.observer.Error(code)
}

// measureSync is deferred by Sync, which ends the last statement.
func (s *Session) measureSync(start time.Time, err *error) {
	if s.Measured(start); *err != nil {
		s.measurement.failure = sqlerr.From(*err).Code
	}
	s.reportMeasurement()
}

// reportMeasurement gives the statement that was timed to the observer, and to the log if it was slow.
func (s *Session) reportMeasurement() {
	m := s.measurement
	if s.measurement = (measurement{}); m.syntax == nil {
		return
	}
	s.gateway.observer.Statement(m.kind, m.took)
	if least := s.scope.current.LogMinDuration; least < 0 || m.took < least {
		return
	}
	fields := []zap.Field{
		zap.Float64("duration_ms", float64(m.took.Microseconds())/1000), zap.Int32("pid", s.login.ProcessID), zap.String("user", s.login.User),
		zap.String("catalog", s.scope.current.Catalog), zap.String("client", s.login.Host), zap.String("application", s.backend.Application),
		zap.String("statement", sql.Redact(shownText(m.syntax))),
	}
	if m.failure != "" {
		fields = append(fields, zap.String("code", string(m.failure)))
	}
	s.gateway.log.Info("slow statement", fields...)
}

func (s *Session) kindOf(stmt sql.Statement) Kind {
	if execute := sql.NodeOf(stmt).GetExecuteStmt(); execute != nil {
		stmt = s.named[execute.Name].syntax()
	}
	switch stmt.(type) {
	case nil:
		return KindOther
	case *sql.Insert:
		return KindInsert
	case *sql.Merge:
		return KindMerge
	case *sql.LoadData:
		return KindCopy
	}
	switch sql.NodeOf(stmt).GetNode().(type) {
	case *pg.Node_SelectStmt:
		return KindSelect
	case *pg.Node_UpdateStmt:
		return KindUpdate
	case *pg.Node_DeleteStmt:
		return KindDelete
	case *pg.Node_CopyStmt:
		return KindCopy
	case *pg.Node_FetchStmt:
		return KindFetch
	}
	switch control := transactionStmt(stmt); {
	case control.GetKind() == pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return KindCommit
	case control != nil:
		return KindTransaction
	case ddl.Writes(stmt):
		return KindDDL
	}
	return KindOther
}

// Backends returns the sessions by their process ids, as pg_stat_activity has them.
func (g *Gateway) Backends() map[int32]syscat.Backend { return g.activity.All() }
