package exec

import (
	"time"

	"acidgate/acid/txn"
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
	// statement is block.statements when it was made.
	statement int64
}

// closeResults ends the statements that started after the one with that number.
func (tx *transaction) closeResults(after int64) {
	for i := len(tx.open) - 1; i >= 0; i-- {
		if x := tx.open[i]; x.number > after {
			x.close()
		}
	}
}

// checkWritable refuses a write in a read-only transaction.
func (tx *transaction) checkWritable(what string) error {
	if tx.modes.readOnly {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", what)
	}
	return nil
}

func (tx *transaction) setIsolation(level string) error {
	if err := tx.SetIsolation(isolationLevels[level]); err != nil {
		return err
	}
	tx.modes.isolation = level
	return nil
}

func (tx *transaction) setReadOnly(readOnly bool) error {
	if err := tx.SetReadOnly(readOnly); err != nil {
		return err
	}
	tx.modes.readOnly = readOnly
	return nil
}
