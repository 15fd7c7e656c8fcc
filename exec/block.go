package exec

import (
	"context"
	"errors"
	"slices"
	"time"

	"acidgate/acid"
	"acidgate/acid/txn"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// block begins and ends a session's transactions and their savepoints. As each
// ends, it restores the settings and closes the portals that end with it.
type block struct {
	warehouse *acid.Warehouse
	login     *Login
	client    Client
	notices   notifier
	vars      *variables
	portals   *portals

	// tx is nil between transactions.
	tx *transaction
	// batched is true while a Query of several statements runs.
	batched bool
	// statements counts those that the session has started.
	statements int64
}

// owner says whose a transaction of the session's is.
func (b *block) owner() txn.Options {
	return txn.Options{User: b.login.User, Role: b.login.Role, Host: b.login.Host, Agent: b.vars.current.Application}
}

func (b *block) begin(m modes) error {
	options := b.owner()
	options.Isolation, options.ReadOnly = isolationLevels[m.isolation], m.readOnly
	tx, err := b.warehouse.Begin(options)
	if err != nil {
		return err
	}
	b.tx = &transaction{Txn: tx, started: time.Now(), modes: m, before: b.vars.scope}
	return nil
}

// commit ends the transaction, whether or not it succeeds.
func (b *block) commit(ctx context.Context) error {
	if err := b.portals.hold(ctx); err != nil {
		if b.tx != nil {
			b.rollback()
		}
		return err
	}
	b.tx.closeResults(0)
	if err := b.commitInTime(ctx); err != nil {
		if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) || sqlerr.Is(err, sqlerr.StatementCompletionUnknown) {
			// To a client, an ordinary error would say that nothing was committed.
			b.client.Terminate(sqlerr.From(err))
		}
		b.rollback()
		return err
	}
	for _, warning := range b.tx.Warnings() {
		b.notices.warn(warning)
	}
	for _, p := range b.portals.byName {
		p.held = true
	}
	b.tx, b.vars.current = nil, b.vars.lasting
	return nil
}

// commitInTime gives a commit the statement_timeout, since that is when most files
// are written. The time can run out only before the commit is decided.
func (b *block) commitInTime(ctx context.Context) error {
	timeout := b.vars.current.StatementTimeout
	if timeout <= 0 {
		return b.tx.Commit(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer time.AfterFunc(timeout, func() { cancel(errStatementTimeout) }).Stop()
	err := b.tx.Commit(ctx)
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (b *block) rollback() {
	b.portals.closeIf(notHeld)
	b.tx.closeResults(0)
	b.tx.Rollback()
	b.tx, b.vars.scope = nil, b.tx.before
}

func (b *block) rollbackTo(i int) error {
	tx, point := b.tx, b.tx.savepoints[i]
	tx.closeResults(point.statement)
	if err := tx.RollbackTo(point.name); err != nil {
		return err
	}
	tx.savepoints, tx.modes.readOnly, b.vars.scope = tx.savepoints[:i+1], point.readOnly, point.scope
	return nil
}

// fail undoes what an error undoes.
func (b *block) fail() {
	switch tx := b.tx; {
	case tx == nil || tx.failed:
	case !tx.explicit:
		b.rollback()
	default:
		tx.failed = true
		if n := len(tx.savepoints); n == 0 || b.rollbackTo(n-1) != nil {
			tx.closeResults(0)
			tx.Rollback()
			b.vars.scope = tx.before
		}
	}
}

// admit refuses a statement that the state of the transaction does not allow.
func (b *block) admit(c *Command) error {
	switch {
	case b.tx == nil, c.LeavesFailure():
		return nil
	case b.tx.failed:
		return errFailedTransaction
	}
	return context.Cause(b.tx.Context())
}

var errFailedTransaction = sqlerr.New(sqlerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")

// isOpen reports whether the statement that runs is not alone in its transaction.
func (b *block) isOpen() bool { return b.tx.explicit || b.batched }

func (b *block) warnOutside(what string) {
	if !b.isOpen() {
		b.notices.warn(needsBlock(what))
	}
}

func needsBlock(what string) *sqlerr.Error {
	return sqlerr.New(sqlerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", what)
}

func (b *block) status() byte {
	switch {
	case b.tx == nil || !b.tx.explicit:
		return 'I'
	case b.tx.failed:
		return 'E'
	}
	return 'T'
}

// open runs BEGIN.
func (b *block) open(modes []sql.TransactionMode) error {
	if b.tx.explicit {
		b.notices.warn(sqlerr.New(sqlerr.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if err := b.vars.setModes(b.tx, modes, "", true); err != nil {
		return err
	}
	b.tx.explicit = true
	return nil
}

// end runs COMMIT or ROLLBACK.
func (b *block) end(ctx context.Context, verb string, chain bool) (*Result, error) {
	ended := b.tx
	if !ended.explicit {
		if chain {
			return nil, needsBlock(verb + " AND CHAIN")
		}
		b.notices.warn(sqlerr.New(sqlerr.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	if ended.failed || verb == "ROLLBACK" {
		verb = "ROLLBACK"
		b.rollback()
	} else if err := b.commit(ctx); err != nil {
		return nil, err
	}
	if chain {
		if err := b.begin(ended.modes); err != nil {
			return nil, err
		}
		b.tx.explicit = true
	}
	return done(verb), nil
}

func (b *block) makeSavepoint(name string) error {
	if !b.tx.explicit {
		return needsBlock("SAVEPOINT")
	}
	if err := b.tx.Savepoint(name); err != nil {
		return err
	}
	b.tx.savepoints = append(b.tx.savepoints, savepoint{name, b.vars.scope, b.tx.modes.readOnly, b.statements})
	return nil
}

func (b *block) findSavepoint(verb, name string) (int, error) {
	if !b.tx.explicit {
		return 0, needsBlock(verb)
	}
	for i, point := range slices.Backward(b.tx.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepointSpecification, `savepoint "%s" does not exist`, name)
}

func (b *block) releaseSavepoint(name string) error {
	i, err := b.findSavepoint("RELEASE SAVEPOINT", name)
	if err == nil {
		err = b.tx.Release(name)
	}
	if err != nil {
		return err
	}
	// A subtransaction's READ ONLY ends with it.
	b.tx.modes.readOnly, b.tx.savepoints = b.tx.savepoints[i].readOnly, b.tx.savepoints[:i]
	return nil
}

func (b *block) returnToSavepoint(name string) error {
	i, err := b.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err == nil {
		err = b.rollbackTo(i)
	}
	if err == nil {
		b.tx.failed = false
		b.portals.closeIf(func(p *Portal) bool { return p.after >= b.tx.savepoints[i].statement })
	}
	return err
}

// setConstraints runs SET CONSTRAINTS. No constraint is deferrable, so ALL names none.
func (b *block) setConstraints(s *sql.SetConstraints) error {
	if s.Named {
		return sqlerr.Unsupported("SET CONSTRAINTS with names").WithHint("No constraint is deferrable.")
	}
	b.warnOutside("SET CONSTRAINTS")
	return nil
}
