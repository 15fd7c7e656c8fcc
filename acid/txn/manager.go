// Package txn runs transactions: snapshots, write sets, DDL and commit.
//
// A statement takes its locks, and then a snapshot. It sees the snapshot and
// what its transaction wrote before it began. Nothing of a transaction is seen
// by others until its commit is durable, and commits become visible in the
// order of their versions. Definitions are always the latest, as in PostgreSQL.
//
// Each statement runs in this loop, which Statement.Run spells out:
//
//	bind with Catalog; Lock; Snapshot; scan and write
//	on ErrRerun: Restart, and go round again
//	on another error: Rollback
package txn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/meta"
	"acidgate/acid/sequence"
	"acidgate/acid/state"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/scan"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
)

// ID names a transaction.
type ID int64

// Config is what a Manager works with.
type Config struct {
	Meta     *meta.Store
	Locks    *lock.Manager
	Dirs     *tabledir.Registry
	Cache    *cache.Cache
	Ahead    *fileio.Allowance
	Counters *sequence.Counters
	Now      func() time.Time
	// WriteSetBytes is the memory past which a transaction spills its inserts.
	WriteSetBytes int64
	// BufferBytes bounds the memory of all tables' write buffers, and also that of the flushed
	// ones that snapshots hold. FlushDelay is how long a commit rests there before a flush begins.
	BufferBytes int64
	FlushDelay  time.Duration
	// BurstCommits is how many small commits in a row get directories under
	// write.buffer=auto. The default is 64.
	BurstCommits int
	Log          *zap.Logger
	// Defaults are what tables inherit from the server.
	Defaults catalog.Defaults
	// Redefined is called after each commit of definitions, and may wait.
	Redefined func(context.Context, []catalog.Change)
	// AfterCommit runs before Commit returns, when the transaction holds nothing any
	// more, and may wait. What it returns becomes the transaction's Warnings.
	AfterCommit func(context.Context, *state.Effect) []*sqlerr.Error
	// Aborted is told the partitions of a table that a rollback had changed.
	Aborted func(table catalog.ID, partitions []string)
}

// Manager owns all transactions. It is safe for concurrent use.
type Manager struct {
	cfg      Config
	searcher *scan.Searcher
	// buffered is the memory of all write sets.
	buffered atomic.Int64
	// bufferBytes and bufferCommits sum the write buffers of the head state.
	bufferBytes, bufferCommits atomic.Int64
	flusher                    flusher
	rates                      commitRates

	// sequencer is held from the checks of a commit until it is in the log.
	sequencer sync.Mutex

	// visible is the last durable state. It only moves on.
	visible atomic.Pointer[state.State]
	pins    pins
	retired retired

	mu     sync.Mutex
	txns   map[ID]*Txn
	closed bool
}

// NewManager returns a manager that goes on from a durable state. Publish must get the later entries.
func NewManager(cfg Config, current *state.State) *Manager {
	m := &Manager{cfg: cfg, txns: map[ID]*Txn{}}
	m.visible.Store(current)
	m.searcher = scan.NewSearcher(cfg.Cache)
	m.rates.burst, m.rates.tables = cfg.BurstCommits, map[catalog.ID]*commitRate{}
	m.flusher.lanes = map[catalog.ID]*lane{}
	m.flusher.ctx, m.flusher.stop = context.WithCancel(context.Background())
	for _, data := range current.Tables.All() {
		m.bufferBytes.Add(data.Buffer.Bytes())
		m.bufferCommits.Add(int64(data.Buffer.Len()))
	}
	return m
}

// State returns the latest committed state. Its files are safe from the
// cleaner only while they are current.
func (m *Manager) State() *state.State { return m.visible.Load() }

var errShutdown = sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")

// Begin starts a transaction. It must be ended with Commit or Rollback.
func (m *Manager) Begin(opts Options) (*Txn, error) {
	return m.begin(&Txn{id: ID(m.cfg.Meta.NewTxnID()), opts: opts, started: m.cfg.Now()})
}

func (m *Manager) begin(tx *Txn) (*Txn, error) {
	tx.m, tx.locks = m, m.cfg.Locks.NewOwner(int64(tx.id))
	if tx.outside != nil {
		// It may have begun in an earlier process.
		tx.Heartbeat()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, errShutdown
	}
	tx.ctx, tx.cancel = context.WithCancelCause(context.Background())
	m.txns[tx.id] = tx
	return tx, nil
}

func (m *Manager) all() []*Txn {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.txns), func(a, b *Txn) int { return cmp.Compare(a.id, b.id) })
}

// Abort rolls a transaction back from outside its session. It reports false if
// the transaction is unknown, has ended, or is already committing.
func (m *Manager) Abort(id ID) bool {
	m.mu.Lock()
	tx := m.txns[id]
	m.mu.Unlock()
	return tx != nil && tx.abort(sqlerr.New(sqlerr.TransactionRollback, "transaction %d was aborted by ABORT TRANSACTIONS", id))
}

// AbortSilent aborts each transaction that is running nothing, and has had no
// heartbeat for the timeout. It returns their ids.
func (m *Manager) AbortSilent(timeout time.Duration) []ID {
	var ids []ID
	for _, tx := range m.all() {
		if m.cfg.Now().Sub(tx.lastHeartbeat()) < timeout {
			continue
		}
		why := sqlerr.New(sqlerr.IdleInTransactionSessionTimeout,
			"transaction %d was aborted because it was idle for longer than hive.txn.timeout (%s)", tx.id, timeout).
			WithHint("Commit sooner, or raise hive.txn.timeout.")
		if tx.abort(why) {
			ids = append(ids, tx.id)
		}
	}
	return ids
}

// Close refuses new transactions, aborts the open ones, and waits for those
// that are committing.
func (m *Manager) Close() {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	txns := m.all()
	for _, tx := range txns {
		tx.interrupt(errShutdown)
	}
	for _, tx := range txns {
		tx.undo()
	}
}

// Info is a row of SHOW TRANSACTIONS.
type Info struct {
	ID ID
	// State is OPEN, or ABORTED until the session has rolled back.
	State                  string
	Started, LastHeartbeat time.Time
	User, Host, Agent      string
	Role                   catalog.RoleID
}

func (tx *Txn) info() Info {
	info := Info{tx.id, "OPEN", tx.started, tx.lastHeartbeat(), tx.opts.User, tx.opts.Host, tx.opts.Agent, tx.opts.Role}
	if tx.status.Load() == aborted {
		info.State = "ABORTED"
	}
	return info
}

// Transactions lists the transactions, oldest first.
func (m *Manager) Transactions() []Info {
	var infos []Info
	for _, tx := range m.all() {
		infos = append(infos, tx.info())
	}
	return infos
}

// UncommittedBytes returns the memory of all write sets and claims on keys.
func (m *Manager) UncommittedBytes() int64 { return m.buffered.Load() + m.cfg.Locks.ClaimBytes() }

// LockWaits returns which transactions wait for which.
func (m *Manager) LockWaits() []lock.Edge { return m.cfg.Locks.Edges() }

// LockInfo is a row of SHOW LOCKS.
type LockInfo struct {
	lock.Info
	LastHeartbeat     time.Time
	User, Host, Agent string
	Role              catalog.RoleID
}

// Locks lists the locks, and the waits for locks and rows.
func (m *Manager) Locks() []LockInfo {
	locks := m.cfg.Locks.List()
	m.mu.Lock()
	defer m.mu.Unlock()
	var infos []LockInfo
	for _, l := range locks {
		if tx := m.txns[ID(l.Txn)]; tx != nil {
			infos = append(infos, LockInfo{l, tx.lastHeartbeat(), tx.opts.User, tx.opts.Host, tx.opts.Agent, tx.opts.Role})
		}
	}
	return infos
}
