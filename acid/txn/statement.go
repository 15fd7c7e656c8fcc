package txn

import (
	"context"
	"errors"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// ErrRerun says that the statement met a row or a definition that has changed
// since it looked. It must call Restart and begin again, from binding. Should
// the error reach a client, it is a 40001.
var ErrRerun error = sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to a concurrent change")

// Statement is one statement of a transaction. It may stay open while later
// ones run, and goes on seeing what it saw.
type Statement struct {
	tx        *Txn
	operation string
	start     position
	// beforeKeys is where the last FindKeys began. lookups is WatchLookups', or nil.
	beforeKeys lock.Mark
	lookups    func(*catalog.Key, scan.Stats)
	attempt
}

// attempt is what a statement forgets when it starts again.
type attempt struct {
	snapshot *state.State
	// releases let go of the history that it reads.
	releases []func()
	// uses has each table that the statement has read, or that has been written since it began.
	uses []tableUse
	// overwritten has the partitions replaced so far in each table that the
	// statement overwrites.
	overwritten map[catalog.ID]map[string]bool
}

// tableUse is what a statement knows of one table.
type tableUse struct {
	table catalog.ID
	// view is the transaction's writes as the statement found them.
	view tableView
	// deleted is what the statement has deleted.
	deleted manifest.RowSet
}

// Statement starts a statement. The operation, such as "INSERT" or "DROP
// TABLE", names it in errors and timelines.
func (tx *Txn) Statement(operation string) (*Statement, error) {
	var st *Statement
	err := tx.do(func() error {
		if st = &tx.first; st.tx == nil {
			tx.statements = tx.firstOpen[:0]
		} else {
			st = new(Statement)
		}
		st.tx, st.operation, st.start = tx, operation, tx.position()
		tx.statements, tx.latest = append(tx.statements, st), st
		return nil
	})
	return st, err
}

// Catalog is the transaction's Catalog.
func (st *Statement) Catalog() catalog.Reader { return st.tx.catalog() }

// Run calls attempt until it returns something other than ErrRerun, and rolls
// the statement back if that is an error. It does not close the statement.
func (st *Statement) Run(attempt func() error) error {
	for {
		err := attempt()
		if errors.Is(err, ErrRerun) {
			st.Restart()
			continue
		}
		if err != nil {
			st.Rollback()
		} else {
			st.whileLatest(st.tx.locks.EndStatement)
		}
		return err
	}
}

// whileLatest runs op unless the transaction has moved on from the statement.
func (st *Statement) whileLatest(op func()) {
	st.tx.mu.Lock()
	defer st.tx.mu.Unlock()
	if st.tx.latest == st {
		op()
	}
}

// Restart undoes the statement's changes and drops its snapshot. It keeps its
// locks, and its place in the queue for the rows that it met.
func (st *Statement) Restart() {
	st.whileLatest(func() {
		st.tx.rewind(st.start)
		st.tx.locks.Rerun(st.start.locks)
		st.dropSnapshot()
		st.attempt = attempt{}
	})
}

// Rollback undoes the statement, locks and claims included. Once a later
// statement or savepoint has begun, it does nothing.
func (st *Statement) Rollback() {
	st.whileLatest(func() {
		st.tx.rewind(st.start)
		st.tx.locks.ReleaseTo(st.start.locks)
	})
}

// Close ends the statement, and its scans with it. Its changes stay.
func (st *Statement) Close() {
	tx := st.tx
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if tx.latest == st {
		tx.locks.EndStatement()
		tx.latest = nil
	}
	tx.statements = slices.DeleteFunc(tx.statements, func(s *Statement) bool { return s == st })
	st.dropSnapshot()
}

// Snapshot fixes what the statement sees, if no scan has done so yet. It comes
// after Lock.
func (st *Statement) Snapshot() {
	// A transaction that has ended says so at the next call.
	_ = st.tx.do(func() error {
		st.see()
		return nil
	})
}

func (st *Statement) see() *state.State {
	tx := st.tx
	tx.queried = true
	if tx.opts.Isolation != ReadCommitted {
		if tx.snapshot == nil {
			tx.snapshot = tx.m.pin()
		}
		return tx.snapshot
	}
	if st.snapshot == nil {
		st.snapshot = tx.m.pin()
	}
	return st.snapshot
}

func (st *Statement) dropSnapshot() {
	releases := st.releases
	st.releases = nil
	for _, release := range releases {
		release()
	}
	if st.snapshot != nil {
		st.tx.m.unpin(st.snapshot)
		st.snapshot = nil
	}
}

// Intent is what a statement means to do to a table.
type Intent uint8

// The intents. On a classic table all but Read take EXCLUSIVE.
const (
	// Read takes SHARED_READ.
	Read Intent = iota
	// Write takes SHARED_WRITE: INSERT, UPDATE, DELETE, SELECT FOR UPDATE.
	Write
	// Merge takes EXCL_WRITE: MERGE with an INSERT clause.
	Merge
	// Exclusive takes EXCLUSIVE: INSERT OVERWRITE, LOCK TABLE.
	Exclusive
)

var intentModes = [...]lock.Mode{Read: lock.SharedRead, Write: lock.SharedWrite, Merge: lock.ExclWrite, Exclusive: lock.Exclusive}

// Access is a statement's use of a table or view.
type Access struct {
	Table  *catalog.Table
	Intent Intent
	// Filters that hold for all rows read and written, or else the values of
	// the partition key, narrow the lock if they name whole partitions.
	Filters   []catalog.Filter
	Partition []types.Value
	NoWait    bool
}

// Lock takes the locks for all the accesses at once. It returns ErrRerun if one
// of the definitions is no longer the current one.
func (st *Statement) Lock(ctx context.Context, accesses ...Access) error {
	return st.tx.wait(ctx, func(ctx context.Context) error { return st.lock(ctx, accesses...) })
}

func (st *Statement) lock(ctx context.Context, accesses ...Access) error {
	tx := st.tx
	locks, noWait := make([]lock.Lock, 0, 4), false
	for _, a := range accesses {
		mode := intentModes[a.Intent]
		if a.Intent != Read && !a.Table.Transactional && a.Table.IsTable() {
			mode = lock.Exclusive
		}
		resource, err := tx.resource(a.Table)
		if err != nil {
			return err
		}
		names := namedPartitions(a.Table, a.Filters)
		if len(a.Partition) > 0 && len(a.Partition) == a.Table.PartitionColumns {
			if name, err := hive.PartitionName(a.Table, a.Partition); err == nil {
				names = []string{name}
			}
		}
		locks, noWait = appendLocks(locks, resource, names, mode), noWait || a.NoWait
	}
	if err := tx.acquire(ctx, locks, noWait); err != nil {
		return err
	}
	for _, a := range accesses {
		if err := tx.checkCurrent(a.Table); err != nil {
			return err
		}
	}
	return nil
}

// appendLocks adds a lock on each partition, or with none on the whole table.
func appendLocks(locks []lock.Lock, r lock.Resource, partitions []string, mode lock.Mode) []lock.Lock {
	if len(partitions) == 0 {
		return append(locks, lock.Lock{Resource: r, Mode: mode})
	}
	for _, r.Partition = range partitions {
		locks = append(locks, lock.Lock{Resource: r, Mode: mode})
	}
	return locks
}

func (tx *Txn) acquire(ctx context.Context, locks []lock.Lock, noWait bool) error {
	return tx.locks.Acquire(ctx, locks, lock.Wait{NoWait: noWait, Timeout: tx.lockTimeout})
}

// resource returns the name by which a table is locked.
func (tx *Txn) resource(t *catalog.Table) (lock.Resource, error) {
	db := tx.catalog().DatabaseByID(t.Database)
	if db == nil {
		return lock.Resource{}, ErrRerun
	}
	return lock.Resource{Catalog: db.Catalog, Database: db.Name, Table: t.Name}, nil
}

// checkCurrent returns ErrRerun unless t is the table's current definition,
// and is locked under its current name.
func (tx *Txn) checkCurrent(t *catalog.Table) error {
	r, err := tx.resource(t)
	if err != nil || tx.catalog().TableByID(t.ID) != t || !tx.locks.Holds(r, lock.SharedRead) {
		return ErrRerun
	}
	return nil
}

func (st *Statement) checkWritable() error {
	if st.tx.opts.ReadOnly {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", st.operation)
	}
	return nil
}

// checkLocked guards against a caller that did not Lock.
func (tx *Txn) checkLocked(t *catalog.Table, mode lock.Mode) (lock.Resource, error) {
	r, err := tx.resource(t)
	if err == nil && (!t.IsTable() || !tx.locks.Holds(r, mode)) {
		err = sqlerr.New(sqlerr.InternalError, "%q is used as a table without a %s lock on it", t.Name, mode)
	}
	return r, err
}
