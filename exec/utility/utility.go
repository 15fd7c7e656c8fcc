// Package utility runs the statements that act on the warehouse as a whole: backups,
// checks, moves, checkpoints and the abort of other transactions.
//
// None of them is transactional: each takes effect at once, and ROLLBACK does not undo it.
package utility

import (
	"context"
	"io"
	"slices"
	"time"

	"acidgate/acid/txn"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Env is where a statement runs.
type Env struct {
	Planner *planner.Env
	System  syscat.Env
	Txn     *txn.Txn
	// InBlock says that the statement is not alone in its transaction.
	InBlock bool
	// Owner and LockTimeout are for the transactions that a statement begins.
	Owner       txn.Options
	LockTimeout time.Duration
	Client      Client
	Notify      func(severity string, notice *sqlerr.Error)
}

// Client is the session's connection.
type Client interface {
	// CopyOut takes the data of a COPY. It is closed only on success.
	CopyOut(columns int, binary bool) (io.WriteCloser, error)
	// Terminate ends the connection, telling the client nothing but the reason.
	Terminate(reason *sqlerr.Error)
}

func (e *Env) inform(format string, args ...any) {
	e.Notify("NOTICE", sqlerr.New(sqlerr.SuccessfulCompletion, format, args...))
}

// checkStandalone admits a statement that commits by itself.
func (e *Env) checkStandalone(what string) error {
	// Earlier statements of a pipeline share the transaction, and their locks
	// would be in the way for ever.
	holds := func(l txn.LockInfo) bool { return l.Txn == int64(e.Txn.ID()) }
	switch {
	case e.InBlock || slices.ContainsFunc(e.System.Warehouse.Locks(), holds):
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", what)
	case e.Txn.ReadOnly():
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", what)
	}
	return nil
}

// Checkpoint flushes every memtable.
func (e *Env) Checkpoint(ctx context.Context, _ *sql.Checkpoint) error {
	return e.System.Warehouse.Checkpoint(ctx)
}

// AbortTransactions aborts none unless each that is open is of a role whose sessions this one may end.
func (e *Env) AbortTransactions(_ context.Context, s *sql.AbortTransactions) error {
	for _, t := range e.System.Warehouse.Transactions() {
		if slices.Contains(s.IDs, int64(t.ID)) && !e.System.Subject.MaySignal(e.System.Catalog.RoleByID(t.Role)) {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to abort transaction %d", t.ID).
				WithDetail("It belongs to another role.")
		}
	}
	for _, id := range s.IDs {
		if !e.System.Warehouse.Abort(txn.ID(id)) {
			e.Notify("WARNING", sqlerr.New(sqlerr.Warning, "transaction %d was not aborted: it is not open, or is already committing", id))
		}
	}
	return nil
}
