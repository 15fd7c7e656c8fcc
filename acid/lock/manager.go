// Package lock grants locks on databases, tables and partitions, and claims on
// rows and keys.
//
// A request is granted whole or not at all, so a statement never holds half of
// what it needs. Locks are granted in arrival order. An owner never blocks
// itself, and never queues behind a waiter that waits for it. Locks and claims
// share one wait-for graph; a waiter that would close a cycle is refused with
// 40P01.
package lock

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acidgate/acid/catalog"
)

// ID names a lock, or a wait for rows, while the process lives.
type ID int64

// Manager decides who holds what. It is safe for concurrent use.
type Manager struct {
	// KeyBytes, unless it is 0, bounds the memory of claims on keys. It is set before the first of them.
	KeyBytes int64

	now func() time.Time

	mu     sync.Mutex
	lastID ID
	// holders are the owners that have a lock, and exclusive counts their locks that are not shared.
	holders   []*Owner
	exclusive int
	// queue is in order of ticket.
	queue  []*waiter
	tables map[catalog.ID]*tableClaims
	keys   keyHolders
	// removals names the table of each removal that is remembered, oldest first.
	removals []removalRef
	// released are the recorded locks that Changes has yet to report as gone.
	released []ID
	// request is the one that is being tried. Only one that has to wait gets memory of its own.
	request waiter
	// waits and waited are for Stats.
	waits  int64
	waited time.Duration
}

// NewManager returns a manager that takes the time of day from now.
func NewManager(now func() time.Time) *Manager {
	return &Manager{now: now, tables: map[catalog.ID]*tableClaims{}}
}

// Owner is one transaction's locks and claims. It makes one call at a time. Others change it
// only while it waits, so it reads its own fields without the manager's mutex.
type Owner struct {
	committing atomic.Bool

	m   *Manager
	txn int64

	held lockSet
	// place is the owner's among the holders, and recorded is how many of its locks Changes has reported.
	place, recorded int
	// claims are in the order made. Each holds only rows that were new to the owner.
	claims []claim
	tables []*ownerClaims
	// keys and packed are in the order made, and keyCounts says how many single keys each table has among them.
	keys      []keyClaim
	keyCounts []keyCount
	// packed are those in the keyTable, where number stands for the owner. runs gives their tables.
	packed  []bucket
	runs    []packedRun
	number  uint16
	waiting *waiter
	// ticket is the current statement's place among those that met a
	// conflict, or 0; losses counts the times that it met a removed row.
	ticket ID
	losses int
	// reran says that the current statement has had an earlier attempt.
	reran bool

	firstGrant [1]grant
}

type grant struct {
	Lock
	id       ID
	acquired time.Time
}

// Wait says how long a request may wait. The zero Wait is for ever.
type Wait struct {
	// NoWait refuses a request that cannot be granted at once.
	NoWait bool
	// Timeout is lock_timeout.
	Timeout time.Duration
	// Begins, unless it is nil, is called each time that the owner starts to wait.
	Begins func()
}

// Mark is a position in an owner's locks and claims. The zero Mark is the start.
type Mark struct{ grants, claims, keys, packed int }

// NewOwner returns the owner for a transaction.
func (m *Manager) NewOwner(txn int64) *Owner {
	o := &Owner{m: m, txn: txn}
	o.held.grants = o.firstGrant[:0]
	return o
}

func (m *Manager) nextID() ID {
	m.lastID++
	return m.lastID
}

// Acquire takes all the locks, or none. It fails with 55P03 or 40P01, or with
// the cause of the context's end.
func (o *Owner) Acquire(ctx context.Context, locks []Lock, wait Wait) error {
	if !slices.ContainsFunc(locks, func(l Lock) bool { return !o.held.covers(l) }) {
		return nil
	}
	m := o.m
	m.mu.Lock()
	defer m.mu.Unlock()
	w := m.newRequest(o, forLocks)
	for _, l := range locks {
		if !o.held.covers(l) && !w.wanted.covers(l) {
			w.wanted.add(grant{Lock: l, id: m.nextID()})
		}
	}
	w.ticket = w.wanted.grants[0].id
	return m.obtain(ctx, w, wait)
}

// contested returns a resource of w that another owner holds, if there is one.
func (m *Manager) contested(w *waiter) Resource {
	for _, g := range w.wanted.grants {
		for _, h := range m.holders {
			if h != w.owner && h.held.excludes(g.Lock) {
				return g.Resource
			}
		}
	}
	return w.wanted.grants[0].Resource
}

func (m *Manager) grantLocks(w *waiter) {
	o, now := w.owner, m.now()
	if len(o.held.grants) == 0 {
		o.place, m.holders = len(m.holders), append(m.holders, o)
	}
	for _, g := range w.wanted.grants {
		g.acquired = now
		if o.held.add(g); !g.Mode.shared() {
			m.exclusive++
		}
	}
}

// Holds reports whether the owner has at least that mode on a table, or on
// one of its partitions.
func (o *Owner) Holds(table Resource, mode Mode) bool {
	held := o.held.on(table)
	return max(held.at, held.within) >= mode
}

// Mark returns the current position.
func (o *Owner) Mark() Mark {
	return Mark{len(o.held.grants), len(o.claims), len(o.keys), len(o.packed)}
}

// ReleaseTo gives up all that was obtained after the mark.
func (o *Owner) ReleaseTo(mark Mark) {
	if mark == o.Mark() && !o.contended() {
		return
	}
	o.m.mu.Lock()
	defer o.m.mu.Unlock()
	o.releaseTo(mark)
}

func (o *Owner) releaseTo(mark Mark) {
	if mark.grants < len(o.held.grants) {
		o.releaseLocks(mark.grants)
	}
	o.unclaim(mark, false)
	o.unclaimKeys(mark, anyKey)
	o.endStatement()
	o.m.wake()
}

// releaseLocks keeps the first n locks.
func (o *Owner) releaseLocks(n int) {
	m := o.m
	for i := n; i < len(o.held.grants); i++ {
		g := &o.held.grants[i]
		if i < o.recorded {
			m.released = append(m.released, g.id)
		}
		if !g.Mode.shared() {
			m.exclusive--
		}
	}
	o.held.truncate(n)
	if o.recorded = min(o.recorded, n); n == 0 {
		last := len(m.holders) - 1
		m.holders[last].place = o.place
		m.holders[o.place], m.holders[last] = m.holders[last], nil
		m.holders = m.holders[:last]
	}
}
