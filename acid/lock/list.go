package lock

import (
	"cmp"
	"slices"
	"time"
)

// RowType is the Type of a wait for rows.
const RowType = "ROW"

// Info is one lock, held or awaited, or one wait for rows. Rows that are
// claimed are not listed.
type Info struct {
	ID ID
	Resource
	// Type is a Mode's name, or RowType.
	Type string
	// Txn is the owner's transaction.
	Txn     int64
	Waiting bool
	// BlockedBy is a lock of the transaction BlockedByTxn, which the request
	// waits for. For rows, it is the claimant's lock on their table. Both are
	// 0 unless Waiting.
	BlockedBy    ID
	BlockedByTxn int64
	// Acquired is zero if Waiting.
	Acquired time.Time
}

// State is ACQUIRED or WAITING.
func (i Info) State() string {
	if i.Waiting {
		return "WAITING"
	}
	return "ACQUIRED"
}

func (g *grant) info(o *Owner) Info {
	return Info{ID: g.id, Resource: g.Resource, Type: g.Mode.String(), Txn: o.txn, Acquired: g.acquired}
}

// List returns all locks and waits, in order of ID.
func (m *Manager) List() []Info {
	m.mu.Lock()
	defer m.mu.Unlock()
	var list []Info
	for _, o := range m.holders {
		for _, g := range o.held.grants {
			list = append(list, g.info(o))
		}
	}
	for _, w := range m.queue {
		var infos []Info
		if w.kind != forLocks {
			infos = append(infos, Info{ID: w.ticket, Resource: w.rows.Resource, Type: RowType, Txn: w.owner.txn})
		}
		for _, g := range w.wanted.grants {
			infos = append(infos, g.info(w.owner))
		}
		by, byTxn := m.blockedBy(w)
		for _, info := range infos {
			info.Waiting, info.BlockedBy, info.BlockedByTxn = true, by, byTxn
			list = append(list, info)
		}
	}
	slices.SortFunc(list, func(a, b Info) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

// Edge says that one transaction waits for another.
type Edge struct{ Txn, For int64 }

// Edges returns all the waits.
func (m *Manager) Edges() (edges []Edge) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, w := range m.queue {
		for o := range m.blockers(w) {
			edges = append(edges, Edge{w.owner.txn, o.txn})
		}
	}
	return edges
}

// blockedBy picks the oldest transaction among those that hold something in
// w's way, or else among those that it yields to.
func (m *Manager) blockedBy(w *waiter) (ID, int64) {
	var first *Owner
	var firstSoft bool
	for o, soft := range m.blockers(w) {
		if first == nil || firstSoft && !soft || firstSoft == soft && o.txn < first.txn {
			first, firstSoft = o, soft
		}
	}
	if first == nil {
		return 0, 0
	}
	candidates := first.held.grants
	if firstSoft && w.kind == forLocks {
		candidates = first.waiting.wanted.grants
	}
	for _, g := range candidates {
		if w.kind != forLocks && g.table() == w.rows.Resource && g.Mode >= SharedWrite ||
			slices.ContainsFunc(w.wanted.grants, func(wanted grant) bool { return conflict(g.Lock, wanted.Lock) }) {
			return g.id, first.txn
		}
	}
	return 0, first.txn
}

// Committing says that the owner's commit is about to be submitted.
func (o *Owner) Committing() { o.committing.Store(true) }

// Changes returns the locks granted and released since the last call, for the
// record. A lock that came and went in between is in neither list, nor is one
// whose transaction is committing, which the same sync is about to end.
func (m *Manager) Changes() (granted []Info, released []ID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range m.holders {
		for ; o.recorded < len(o.held.grants) && !o.committing.Load(); o.recorded++ {
			granted = append(granted, o.held.grants[o.recorded].info(o))
		}
	}
	released, m.released = m.released, nil
	return granted, released
}
