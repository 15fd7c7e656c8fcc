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
	"acidgate/sql/sqlerr"
)

// ID names a lock, or a wait for rows, while the process lives.
type ID int64

// Manager decides who holds what. It is safe for concurrent use.
type Manager struct {
	now func() time.Time

	mu      sync.Mutex
	lastID  ID
	holders map[*Owner]struct{}
	// queue is in order of ticket.
	queue  []*waiter
	tables map[catalog.ID]*tableClaims
	keys   map[catalog.ID]*tableKeys
	// removals names the table of each removal that is remembered, oldest first.
	removals []removalRef
	// unrecorded and released are what Changes will report.
	unrecorded map[ID]*grant
	released   []ID
	// waits and waited are for Stats.
	waits  int64
	waited time.Duration
}

// NewManager returns a manager that takes the time of day from now.
func NewManager(now func() time.Time) *Manager {
	return &Manager{
		now:        now,
		holders:    map[*Owner]struct{}{},
		tables:     map[catalog.ID]*tableClaims{},
		keys:       map[catalog.ID]*tableKeys{},
		unrecorded: map[ID]*grant{},
	}
}

// Owner is one transaction's locks and claims. It makes one call at a time.
type Owner struct {
	committing atomic.Bool

	m   *Manager
	txn int64

	grants []*grant
	held   lockSet
	// claims are in the order made. Each holds only rows that were new to the owner.
	claims []claim
	tables map[catalog.ID]*ownerClaims
	// keys are in the order made.
	keys    []keyClaim
	waiting *waiter
	// ticket is the current statement's place among those that met a
	// conflict, or 0; losses counts the times that it met a removed row.
	ticket ID
	losses int
}

type grant struct {
	Lock
	id       ID
	owner    *Owner
	acquired time.Time
}

// Wait says how long a request may wait. The zero Wait is for ever.
type Wait struct {
	// NoWait refuses a request that cannot be granted at once.
	NoWait bool
	// Timeout is lock_timeout.
	Timeout time.Duration
}

// Mark is a position in an owner's locks and claims. The zero Mark is the start.
type Mark struct{ grants, claims, keys int }

// NewOwner returns the owner for a transaction.
func (m *Manager) NewOwner(txn int64) *Owner { return &Owner{m: m, txn: txn} }

func (m *Manager) nextID() ID {
	m.lastID++
	return m.lastID
}

// Acquire takes all the locks, or none. It fails with 55P03 or 40P01, or with
// the cause of the context's end.
func (o *Owner) Acquire(ctx context.Context, locks []Lock, wait Wait) error {
	m := o.m
	m.mu.Lock()
	defer m.mu.Unlock()
	w := &waiter{owner: o}
	for _, l := range locks {
		if !o.held.covers(l) && !w.wanted.covers(l) {
			w.wanted.add(l)
			w.locks = append(w.locks, &grant{Lock: l, id: m.nextID(), owner: o})
		}
	}
	if len(w.locks) == 0 {
		return nil
	}
	w.ticket = w.locks[0].id
	return m.obtain(ctx, w, wait, func() error {
		return sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on %s", m.contested(w).describe())
	})
}

// contested returns a resource of w that another owner holds, if there is one.
func (m *Manager) contested(w *waiter) Resource {
	for _, g := range w.locks {
		for h := range m.holders {
			if h != w.owner && h.held.excludes(g.Lock) {
				return g.Resource
			}
		}
	}
	return w.locks[0].Resource
}

func (m *Manager) grantLocks(w *waiter) {
	o, now := w.owner, m.now()
	for _, g := range w.locks {
		g.acquired = now
		o.held.add(g.Lock)
		m.unrecorded[g.id] = g
	}
	o.grants = append(o.grants, w.locks...)
	m.holders[o] = struct{}{}
}

// Holds reports whether the owner has at least that mode on a table, or on
// one of its partitions.
func (o *Owner) Holds(table Resource, mode Mode) bool {
	o.m.mu.Lock()
	defer o.m.mu.Unlock()
	return max(o.held.at.of(table), o.held.within.of(table)) >= mode
}

// Mark returns the current position.
func (o *Owner) Mark() Mark {
	o.m.mu.Lock()
	defer o.m.mu.Unlock()
	return Mark{len(o.grants), len(o.claims), len(o.keys)}
}

// ReleaseTo gives up all that was obtained after the mark.
func (o *Owner) ReleaseTo(mark Mark) {
	o.m.mu.Lock()
	defer o.m.mu.Unlock()
	o.releaseTo(mark)
}

func (o *Owner) releaseTo(mark Mark) {
	m := o.m
	if mark.grants < len(o.grants) {
		for _, g := range o.grants[mark.grants:] {
			if m.unrecorded[g.id] == nil {
				m.released = append(m.released, g.id)
			}
			delete(m.unrecorded, g.id)
		}
		o.grants, o.held = slices.Delete(o.grants, mark.grants, len(o.grants)), lockSet{}
		for _, g := range o.grants {
			o.held.add(g.Lock)
		}
		if len(o.grants) == 0 {
			delete(m.holders, o)
		}
	}
	o.unclaim(mark, false)
	o.unclaimKeys(mark, anyKey)
	o.endStatement()
	m.wake()
}
