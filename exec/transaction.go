package exec

import (
	"context"
	"errors"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/txn"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// transaction is a transaction as its client sees it.
//
// Every statement runs in one. It is implicit, and ends at Sync or at the first
// error, until BEGIN makes it explicit. An error in an explicit one at once
// undoes the work, and frees the locks, since the last savepoint or the start.
// It then stays failed until the client ends it or returns to a savepoint.
type transaction struct {
	*txn.Txn
	explicit, failed bool
	started          time.Time
	modes            modes
	// before is the settings as they were at the start.
	before     scope
	savepoints []savepoint
	// open are the statements whose results are not yet closed.
	open []*execution
}

// modes are what SET TRANSACTION sets.
type modes struct {
	isolation            string
	readOnly, deferrable bool
}

var isolationLevels = map[string]txn.Isolation{
	"read uncommitted": txn.ReadCommitted,
	"read committed":   txn.ReadCommitted,
	"repeatable read":  txn.RepeatableRead,
	"serializable":     txn.Serializable,
}

type savepoint struct {
	name     string
	scope    scope
	readOnly bool
	// statement is Session.statements when it was made.
	statement int64
}

func (s *Session) defaultModes() modes {
	deferrable, _ := s.scope.current.Get("default_" + transactionDeferrable)
	return modes{s.scope.current.Isolation, s.scope.current.ReadOnly, deferrable.Value == "on"}
}

func (s *Session) begin(m modes) error {
	agent, _ := s.scope.current.Get("application_name")
	tx, err := s.gateway.warehouse.Begin(txn.Options{
		Isolation: isolationLevels[m.isolation], ReadOnly: m.readOnly,
		User: s.login.User, Role: s.role, Host: s.login.Host, Agent: agent.Value,
	})
	if err != nil {
		return err
	}
	s.tx = &transaction{Txn: tx, started: time.Now(), modes: m, before: s.scope}
	return nil
}

// Busy keeps the transaction from timing out until done is called. A statement
// is still running while it waits for its client to take its rows.
func (s *Session) Busy() (done func()) {
	if s.tx == nil {
		return func() {}
	}
	return s.tx.Busy()
}

// closeResults ends the statements that started after the one with that number.
func (tx *transaction) closeResults(after int64) {
	for _, x := range slices.Clone(tx.open) {
		if x.number > after {
			x.close()
		}
	}
}

// commit ends the transaction, whether or not it succeeds.
func (s *Session) commit(ctx context.Context) error {
	if err := s.holdCursors(ctx); err != nil {
		if s.tx != nil {
			s.rollback()
		}
		return err
	}
	s.tx.closeResults(0)
	if err := s.commitInTime(ctx); err != nil {
		if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) || sqlerr.Is(err, sqlerr.StatementCompletionUnknown) {
			// To a client, an ordinary error would say that nothing was committed.
			s.client.Terminate(sqlerr.From(err))
		}
		s.rollback()
		return err
	}
	for _, warning := range s.tx.Warnings() {
		s.warn(warning)
	}
	for _, p := range s.portals {
		p.held = true
	}
	s.tx, s.scope.current = nil, s.scope.lasting
	return nil
}

// commitInTime gives a commit the statement_timeout, since that is when most files
// are written. The time can run out only before the commit is decided.
func (s *Session) commitInTime(ctx context.Context) error {
	timeout := s.scope.current.StatementTimeout
	if timeout <= 0 {
		return s.tx.Commit(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(timeout, func() { cancel(errStatementTimeout) }).Stop()
	err := s.tx.Commit(ctx)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (s *Session) rollback() {
	s.closePortals(notHeld)
	s.tx.closeResults(0)
	s.tx.Rollback()
	s.tx, s.scope = nil, s.tx.before
}

func (s *Session) rollbackTo(i int) error {
	tx, point := s.tx, s.tx.savepoints[i]
	tx.closeResults(point.statement)
	if err := tx.RollbackTo(point.name); err != nil {
		return err
	}
	tx.savepoints, tx.modes.readOnly, s.scope = tx.savepoints[:i+1], point.readOnly, point.scope
	return nil
}

// Fail fails the transaction, for an error that the session did not raise itself.
func (s *Session) Fail() {
	switch tx := s.tx; {
	case tx == nil || tx.failed:
	case !tx.explicit:
		s.rollback()
	default:
		tx.failed = true
		if n := len(tx.savepoints); n == 0 || s.rollbackTo(n-1) != nil {
			tx.closeResults(0)
			tx.Rollback()
			s.scope = tx.before
		}
	}
	s.report()
}

func transactionStmt(stmt sql.Statement) *pg.TransactionStmt {
	return sql.NodeOf(stmt).GetTransactionStmt()
}

// admit refuses a statement that the state of the transaction does not allow.
func (s *Session) admit(stmt sql.Statement) error {
	switch kind := transactionStmt(stmt).GetKind(); {
	case s.tx == nil, kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT,
		kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK, kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return nil
	case s.tx.failed:
		return errFailedTransaction
	}
	return context.Cause(s.tx.Context())
}

var errFailedTransaction = sqlerr.New(sqlerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")

func (s *Session) inBlock() bool { return s.tx.explicit || s.batched }

func needsBlock(what string) *sqlerr.Error {
	return sqlerr.New(sqlerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", what)
}

// checkWritable refuses a write in a read-only transaction.
func (s *Session) checkWritable(what string) error {
	if s.tx.modes.readOnly {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", what)
	}
	return nil
}

func (s *Session) setIsolation(level string) error {
	if err := s.tx.SetIsolation(isolationLevels[level]); err != nil {
		return err
	}
	s.tx.modes.isolation = level
	return nil
}

func (s *Session) setReadOnly(readOnly bool) error {
	if err := s.tx.SetReadOnly(readOnly); err != nil {
		return err
	}
	s.tx.modes.readOnly = readOnly
	return nil
}

// controlTransaction runs BEGIN, COMMIT, ROLLBACK and the savepoint statements.
func (x *execution) controlTransaction() (*Result, error) {
	switch stmt := transactionStmt(x.syntax); stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return done("BEGIN"), x.beginBlock(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return done("START TRANSACTION"), x.beginBlock(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return x.endBlock("COMMIT", stmt.Chain)
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return x.endBlock("ROLLBACK", stmt.Chain)
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return done("SAVEPOINT"), x.makeSavepoint(stmt.SavepointName)
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return done("RELEASE"), x.releaseSavepoint(stmt.SavepointName)
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return done("ROLLBACK"), x.returnToSavepoint(stmt.SavepointName)
	}
	return nil, sqlerr.Unsupported("two-phase commit")
}

func (s *Session) beginBlock(options []*pg.Node) error {
	if s.tx.explicit {
		s.warn(sqlerr.New(sqlerr.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if err := s.setModes(options, "", true); err != nil {
		return err
	}
	s.tx.explicit = true
	return nil
}

func (x *execution) endBlock(verb string, chain bool) (*Result, error) {
	ended := x.tx
	if !ended.explicit {
		if chain {
			return nil, needsBlock(verb + " AND CHAIN")
		}
		x.warn(sqlerr.New(sqlerr.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	if ended.failed || verb == "ROLLBACK" {
		verb = "ROLLBACK"
		x.rollback()
	} else if err := x.commit(x.ctx); err != nil {
		return nil, err
	}
	if chain {
		if err := x.begin(ended.modes); err != nil {
			return nil, err
		}
		x.tx.explicit = true
	}
	return done(verb), nil
}

func (s *Session) makeSavepoint(name string) error {
	if !s.tx.explicit {
		return needsBlock("SAVEPOINT")
	}
	if err := s.tx.Savepoint(name); err != nil {
		return err
	}
	s.tx.savepoints = append(s.tx.savepoints, savepoint{name, s.scope, s.tx.modes.readOnly, s.statements})
	return nil
}

func (s *Session) findSavepoint(verb, name string) (int, error) {
	if !s.tx.explicit {
		return 0, needsBlock(verb)
	}
	for i, point := range slices.Backward(s.tx.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepointSpecification, `savepoint "%s" does not exist`, name)
}

func (s *Session) releaseSavepoint(name string) error {
	i, err := s.findSavepoint("RELEASE SAVEPOINT", name)
	if err == nil {
		err = s.tx.Release(name)
	}
	if err != nil {
		return err
	}
	// A subtransaction's READ ONLY ends with it.
	s.tx.modes.readOnly, s.tx.savepoints = s.tx.savepoints[i].readOnly, s.tx.savepoints[:i]
	return nil
}

func (s *Session) returnToSavepoint(name string) error {
	i, err := s.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err == nil {
		err = s.rollbackTo(i)
	}
	if err == nil {
		s.tx.failed = false
		s.closePortals(func(p *Portal) bool { return p.after >= s.tx.savepoints[i].statement })
	}
	return err
}
