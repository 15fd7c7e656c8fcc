package txn

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
)

// Isolation is an isolation level.
type Isolation uint8

// The levels.
const (
	// ReadCommitted takes a snapshot for each statement. One that meets a
	// changed row runs again.
	ReadCommitted Isolation = iota
	// RepeatableRead keeps its first snapshot, and fails with 40001 if it
	// would write a changed row.
	RepeatableRead
	// Serializable also fails to commit changes, with 40001, if a partition
	// that it read has changed.
	Serializable
)

// String spells the level as SHOW transaction_isolation does.
func (i Isolation) String() string {
	return [...]string{"read committed", "repeatable read", "serializable"}[i]
}

// Options describe a transaction.
type Options struct {
	Isolation Isolation
	ReadOnly  bool
	// User, Host and Agent appear in listings, and User in timelines.
	User, Host, Agent string
	// Role is that of User. It decides who may see and abort the transaction.
	Role catalog.RoleID
}

// A transaction leaves the status open once, and whoever moves it decides its fate.
const (
	open int32 = iota
	ending
	aborted
)

// Txn is a transaction. Its methods and those of its statements may be called
// from any goroutine, and run one at a time.
type Txn struct {
	m       *Manager
	id      ID
	started time.Time
	locks   *lock.Owner
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// outside is set for a metastore client's, and records its abort.
	outside func(why error)

	status    atomic.Int32
	heartbeat atomic.Int64
	busy      atomic.Int32
	// overlay is the catalog with the transaction's own DDL.
	overlay atomic.Pointer[overlay]

	mu          sync.Mutex
	opts        Options
	lockTimeout time.Duration
	finished    bool
	// queried says that a snapshot has been taken, and snapshot is the one
	// that lasts for the transaction, if its level has one.
	queried    bool
	snapshot   *state.State
	statements []*Statement
	// latest is the statement after whose start nothing else has begun.
	latest     *Statement
	savepoints []savepoint
	// writes is nil until a table is written, and written has the same, in the order in which they began.
	writes   map[catalog.ID]*tableWrites
	written  []*tableWrites
	buffered int64
	created  []*tabledir.Dir
	// counters are those of the sequences that were created, restarted or dropped.
	counters []catalog.ID
	reads    map[catalog.ID]*tableReads
	warnings []*sqlerr.Error

	// Most transactions have one statement, which needs no memory of its own.
	first     Statement
	firstOpen [1]*Statement
}

// overlay is a list of changes, and the result of applying them to a base.
type overlay struct {
	changes      []catalog.Change
	needs        needs
	base, result *catalog.Set
}

// ID returns the transaction's id.
func (tx *Txn) ID() ID { return tx.id }

// Context ends with the transaction. If that was aborted from outside, the
// cause is a *sqlerr.Error that says why, which all later calls return too.
func (tx *Txn) Context() context.Context { return tx.ctx }

// Heartbeat notes that the client is alive.
func (tx *Txn) Heartbeat() { tx.heartbeat.Store(int64(tx.m.cfg.Now().Sub(tx.started))) }

// Busy keeps the transaction from timing out until done is called.
func (tx *Txn) Busy() (done func()) {
	tx.busy.Add(1)
	return tx.idle
}

// idle reads the clock only when the last piece of work ends, and before anyone can see that it has.
func (tx *Txn) idle() {
	for {
		n := tx.busy.Load()
		if n == 1 || tx.outside != nil {
			tx.Heartbeat()
		}
		if tx.busy.CompareAndSwap(n, n-1) {
			return
		}
	}
}

func (tx *Txn) lastHeartbeat() time.Time {
	// A metastore client may have died while its request for a lock waits.
	if tx.busy.Load() > 0 && tx.outside == nil {
		return tx.m.cfg.Now()
	}
	return tx.started.Add(time.Duration(tx.heartbeat.Load()))
}

var errEnded = sqlerr.New(sqlerr.NoActiveSQLTransaction, "the transaction has ended")

// failure returns why the transaction can do no more, or nil.
func (tx *Txn) failure() error {
	switch tx.status.Load() {
	case open:
		return nil
	case aborted:
		<-tx.ctx.Done()
		return context.Cause(tx.ctx)
	}
	return errEnded
}

// do runs one operation of an open transaction.
func (tx *Txn) do(op func() error) error {
	tx.busy.Add(1)
	defer tx.idle()
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err := tx.failure(); err != nil {
		return err
	}
	return op()
}

// wait is do for an operation that may block. Its context also ends if the
// transaction is aborted.
func (tx *Txn) wait(ctx context.Context, op func(ctx context.Context) error) error {
	return tx.do(func() error {
		// A statement that reruns may never block, and must still be cancellable.
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		ctx := &opContext{Context: ctx, life: tx.ctx}
		defer ctx.end()
		err := op(ctx)
		if why := tx.failure(); why != nil {
			return why
		}
		return err
	})
}

// Isolation returns the isolation level.
func (tx *Txn) Isolation() Isolation {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.opts.Isolation
}

// SetIsolation changes the level, before any query or savepoint.
func (tx *Txn) SetIsolation(level Isolation) error {
	return tx.do(func() error {
		switch {
		case level == tx.opts.Isolation:
		case tx.queried:
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
		case len(tx.savepoints) > 0:
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction")
		}
		tx.opts.Isolation = level
		return nil
	})
}

// ReadOnly reports whether writes are refused.
func (tx *Txn) ReadOnly() bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.opts.ReadOnly
}

// SetReadOnly refuses writes from now on, or allows them, before any query.
func (tx *Txn) SetReadOnly(readOnly bool) error {
	return tx.do(func() error {
		switch {
		case readOnly || !tx.opts.ReadOnly:
		case len(tx.savepoints) > 0:
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "cannot set transaction read-write mode inside a read-only transaction")
		case tx.queried:
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "transaction read-write mode must be set before any query")
		}
		tx.opts.ReadOnly = readOnly
		return nil
	})
}

// SetLockTimeout bounds each later wait for locks or rows; 0 is no bound.
func (tx *Txn) SetLockTimeout(timeout time.Duration) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	tx.lockTimeout = timeout
}

// Catalog returns the latest definitions, with the transaction's own DDL. It
// takes no snapshot, and returns an equal value for as long as nothing changes.
// What one call shows may be missing from the next, unless it is locked.
func (tx *Txn) Catalog() catalog.Reader { return tx.catalog() }

func (tx *Txn) catalog() *catalog.Set {
	base, o := tx.m.State().Catalog, tx.overlay.Load()
	if o == nil {
		return base
	}
	if o.base == base {
		return o.result
	}
	rebased := &overlay{o.changes, o.needs, base, o.needs.meet(base.Apply(o.changes...))}
	tx.overlay.CompareAndSwap(o, rebased)
	return rebased.result
}

func (tx *Txn) definitions() []catalog.Change {
	if o := tx.overlay.Load(); o != nil {
		return o.changes
	}
	return nil
}

func (tx *Txn) define(changes ...catalog.Change) {
	next := &overlay{changes: slices.Concat(tx.definitions(), changes), needs: tx.needs()}
	if o := tx.overlay.Load(); o != nil && o.base != nil {
		next.base, next.result = o.base, o.result.Apply(changes...)
	}
	tx.overlay.Store(next)
}

// interrupt decides that an open transaction is aborted, and ends its waits.
func (tx *Txn) interrupt(why error) bool {
	if !tx.status.CompareAndSwap(open, aborted) {
		return false
	}
	tx.cancel(why)
	return true
}

func (tx *Txn) abort(why error) bool {
	if !tx.interrupt(why) {
		return false
	}
	if tx.outside != nil {
		tx.outside(why)
		defer tx.unlist()
	}
	tx.undo()
	return true
}

// undo gives up all that the transaction has, unless it has finished.
func (tx *Txn) undo() {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	for id, w := range tx.writes {
		tx.reportAbort(id, w)
	}
	tx.discard()
}

// Rollback undoes the transaction. After Commit it does nothing.
func (tx *Txn) Rollback() {
	if tx.status.CompareAndSwap(open, ending) {
		tx.cancel(nil)
	}
	tx.undo()
	tx.unlist()
}

func (tx *Txn) discard() {
	if tx.finished {
		return
	}
	for _, w := range tx.written {
		w.abandon()
	}
	for _, d := range tx.created {
		d.Retire()
	}
	tx.finish()
}

// finish releases the locks, snapshots and memory.
func (tx *Txn) finish() {
	tx.finished = true
	changed := len(tx.written)+len(tx.created) > 0 || tx.overlay.Load() != nil || tx.outside != nil
	tx.pruneCounters()
	tx.locks.ReleaseTo(lock.Mark{})
	for _, st := range tx.statements {
		st.dropSnapshot()
	}
	if tx.snapshot != nil {
		tx.m.unpin(tx.snapshot)
	}
	tx.overlay.Store(nil)
	tx.snapshot, tx.statements, tx.latest, tx.savepoints, tx.writes, tx.created = nil, nil, nil, nil, nil, nil
	tx.written = nil
	if tx.account(); changed {
		tx.m.reclaim()
	}
}

func (tx *Txn) unlist() {
	tx.m.mu.Lock()
	defer tx.m.mu.Unlock()
	delete(tx.m.txns, tx.id)
}
