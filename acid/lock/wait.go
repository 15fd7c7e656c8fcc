package lock

// Waiting.
//
// An owner waits for one request at a time. It has a hard edge to each owner
// that holds something in its way. It has a soft edge to each owner that it
// yields to only for fairness: an earlier waiter for a conflicting lock or for
// the same rows, or a statement that has closed a table's gate (see claim.go).
//
// A grant adds edges only towards an owner that is not waiting, so a cycle can
// close only when an owner starts to wait, and passes through that owner. If
// the cycle is all hard edges the newcomer is refused. Otherwise one of its
// soft edges is dropped: that waiter jumps the queue.

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"acidgate/sql/sqlerr"
)

// requestKind says what a waiter wants.
type requestKind uint8

const (
	forLocks requestKind = iota
	forRows
	forKey
)

// waiter is a request for locks, for rows or for a key.
type waiter struct {
	owner  *Owner
	kind   requestKind
	ticket ID
	wanted lockSet
	// rows only names the table, in a request for a key.
	rows Rows
	key  keyClaim
	// several says that it wants more than one row, and noWait that it wants
	// rows at once. Fairness is no reason to refuse a row that nobody claims.
	several, noWait bool
	// watch says that it only waits for the rows, and takes none.
	watch bool
	// passed are the owners that it no longer yields to.
	passed  []*Owner
	granted chan struct{}
}

// newRequest returns a request that is valid until the manager's mutex is released.
func (m *Manager) newRequest(o *Owner, kind requestKind) *waiter {
	m.request = waiter{owner: o, kind: kind, ticket: noTicket, wanted: lockSet{grants: m.request.wanted.grants[:0]}}
	return &m.request
}

func (w *waiter) yieldsTo(o *Owner) bool { return !w.noWait && !slices.Contains(w.passed, o) }

func (w *waiter) excludedBy(s *lockSet) bool {
	return slices.ContainsFunc(w.wanted.grants, func(g grant) bool { return s.excludes(g.Lock) })
}

// blockers yields each owner that w waits for, and whether the edge is soft.
func (m *Manager) blockers(w *waiter) iter.Seq2[*Owner, bool] {
	return func(yield func(*Owner, bool) bool) {
		switch w.kind {
		case forLocks:
			m.lockBlockers(w, yield)
		case forRows:
			m.rowBlockers(w, yield)
		case forKey:
			if holder := m.keyBlocker(w); holder != nil {
				yield(holder, false)
			}
		}
	}
}

func (m *Manager) lockBlockers(w *waiter, yield func(*Owner, bool) bool) {
	if m.exclusive > 0 || slices.ContainsFunc(w.wanted.grants, func(g grant) bool { return !g.Mode.shared() }) {
		for _, h := range m.holders {
			if h != w.owner && w.excludedBy(&h.held) && !yield(h, false) {
				return
			}
		}
	}
	for _, earlier := range m.queue {
		if earlier.ticket >= w.ticket {
			return
		}
		if w.excludedBy(&earlier.wanted) && w.yieldsTo(earlier.owner) && !yield(earlier.owner, true) {
			return
		}
	}
}

// tryGrant grants w if nothing is in its way.
func (m *Manager) tryGrant(w *waiter) bool {
	for range m.blockers(w) {
		return false
	}
	switch {
	case w.watch:
	case w.kind == forKey:
		m.grantKey(w)
	case w.kind == forRows:
		m.grantRows(w)
	default:
		m.grantLocks(w)
	}
	return true
}

// wake grants, in order, each waiter that can go on.
func (m *Manager) wake() {
	for i := 0; i < len(m.queue); {
		w := m.queue[i]
		if !m.tryGrant(w) {
			i++
			continue
		}
		m.queue = slices.Delete(m.queue, i, i+1)
		w.owner.waiting = nil
		close(w.granted)
	}
}

// obtain grants w, now or after a wait during which it releases m.mu.
func (m *Manager) obtain(ctx context.Context, request *waiter, wait Wait) error {
	if m.tryGrant(request) {
		return nil
	}
	w, o := new(*request), request.owner
	*request = waiter{}
	if w.kind != forLocks {
		w.ticket = o.takeTicket()
	}
	place, _ := slices.BinarySearchFunc(m.queue, w.ticket, func(q *waiter, t ID) int { return cmp.Compare(q.ticket, t) })
	m.queue = slices.Insert(m.queue, place, w)
	o.waiting, w.granted = w, make(chan struct{})

	err := m.untangle(w)
	switch {
	case o.waiting == nil:
		return nil
	case wait.NoWait:
		err = m.refusal(w)
	case err == nil:
		err = m.sleep(ctx, w, wait)
	}
	if o.waiting == nil {
		// A grant that raced with the end of the wait stands.
		return nil
	}
	m.queue = slices.DeleteFunc(m.queue, func(q *waiter) bool { return q == w })
	o.waiting = nil
	m.wake()
	return err
}

func (m *Manager) refusal(w *waiter) error {
	switch w.kind {
	case forRows:
		return sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on row in %s", w.rows.Resource.describe())
	case forKey:
		return sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on a key of %s", w.rows.Resource.describe())
	}
	return sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on %s", m.contested(w).describe())
}

func (m *Manager) sleep(ctx context.Context, w *waiter, wait Wait) error {
	var expired, impatient <-chan time.Time
	if wait.Timeout > 0 {
		expired = time.After(wait.Timeout)
	}
	if w.owner.losses >= lossesBeforeGate {
		impatient = time.After(gatePatience)
	}
	m.waits++
	defer func(start time.Time) { m.waited += time.Since(start) }(time.Now())
	m.mu.Unlock()
	defer m.mu.Lock()
	if wait.Begins != nil {
		wait.Begins()
	}
	for {
		select {
		case <-w.granted:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-expired:
			return sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout")
		case <-impatient:
			w.owner.openGates()
		}
	}
}

// edge says that one waiter waits for an owner.
type edge struct {
	from *waiter
	to   *Owner
	soft bool
}

// untangle breaks the cycles that the new waiter w closes, or returns 40P01.
func (m *Manager) untangle(w *waiter) error {
	if cycle := m.cycle(w, false); cycle != nil {
		return deadlock(cycle)
	}
	for w.owner.waiting != nil {
		cycle := m.cycle(w, true)
		if cycle == nil {
			break
		}
		e := cycle[slices.IndexFunc(cycle, func(e edge) bool { return e.soft })]
		e.from.passed = append(e.from.passed, e.to)
		m.wake()
	}
	return nil
}

// cycle returns a path from start back to its owner, or nil.
func (m *Manager) cycle(start *waiter, followSoft bool) []edge {
	seen := map[*Owner]bool{}
	var path []edge
	var visit func(w *waiter) bool
	visit = func(w *waiter) bool {
		for to, soft := range m.blockers(w) {
			if soft && !followSoft || to.waiting == nil || seen[to] {
				continue
			}
			seen[to] = true
			path = append(path, edge{w, to, soft})
			if to == start.owner || visit(to.waiting) {
				return true
			}
			path = path[:len(path)-1]
		}
		return false
	}
	if !visit(start) {
		return nil
	}
	return path
}

func deadlock(cycle []edge) error {
	lines := make([]string, len(cycle))
	for i, e := range cycle {
		var what string
		if e.from.kind != forLocks {
			what = "a row of " + e.from.rows.Resource.describe()
		} else {
			wanted := e.from.wanted.grants
			g := wanted[slices.IndexFunc(wanted, func(g grant) bool { return e.to.held.excludes(g.Lock) })]
			what = fmt.Sprintf("%s on %s", g.Mode, g.describe())
		}
		lines[i] = fmt.Sprintf("Transaction %d waits for %s; blocked by transaction %d.", e.from.owner.txn, what, e.to.txn)
	}
	return sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected").WithDetail("%s", strings.Join(lines, "\n"))
}
