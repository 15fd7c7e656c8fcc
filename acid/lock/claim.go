package lock

// Row claims.
//
// A row has one claimant at a time. When a claimant commits, the rows that it
// removed are remembered with the commit's version, for as long as an older
// snapshot exists. Claiming such a row from an older snapshot is ErrRemoved.
//
// A request for several rows is granted whole, so later requests for any of them
// queue behind it. Otherwise they might never all be free at once.
//
// An update gives a row a new identity, so a statement that gets ErrRemoved
// must run again to find it. Three rules keep it from losing for ever:
//
//  1. It keeps its claims, the dead row's included, until it ends. So the
//     others who wanted that row go on one at a time, not all at once.
//  2. It keeps the ticket of its first conflict, and so goes ahead of later
//     statements in every queue.
//  3. After lossesBeforeGate losses it closes the table's gate: later
//     statements of transactions that claim nothing there yet wait until it
//     ends. The gate opens again if it has to wait for longer than
//     gatePatience, so an idle transaction holds up only its own rows.

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

const (
	lossesBeforeGate = 3
	gatePatience     = 250 * time.Millisecond
	// noTicket goes behind every ticket.
	noTicket ID = math.MaxInt64
)

// ErrRemoved says that a commit after the claimant's snapshot removed a row.
var ErrRemoved = errors.New("a row was removed by a concurrent commit")

// Rows is a request for rows of one table.
type Rows struct {
	Table catalog.ID
	// Resource names the table in errors and listings.
	Resource Resource
	// Set must never change once it has been claimed.
	Set *manifest.RowSet
	// Snapshot is the version at which the rows were read.
	Snapshot state.Version
	// Reruns says that the statement will run again after ErrRemoved.
	Reruns bool
}

type claim struct {
	among *ownerClaims
	rows  *manifest.RowSet
}

// ownerClaims are one owner's claims on one table.
type ownerClaims struct {
	owner *Owner
	table catalog.ID
	held  manifest.RowSet
	// kept are left from earlier attempts of the current statement.
	kept manifest.RowSet
	gate bool
}

// claimsOn returns the owner's claims on a table, or nil.
func (o *Owner) claimsOn(id catalog.ID) *ownerClaims {
	for _, c := range o.tables {
		if c.table == id {
			return c
		}
	}
	return nil
}

type tableClaims struct {
	owners []*ownerClaims
	// removals are in order of version.
	removals []removal
}

type removal struct {
	version state.Version
	rows    *manifest.RowSet
}

type removalRef struct {
	version state.Version
	table   catalog.ID
}

// Claim takes all the rows, after waiting for their claimants. It fails as
// Acquire does, or with ErrRemoved.
func (o *Owner) Claim(ctx context.Context, rows Rows, wait Wait) error {
	m := o.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if !rows.Reruns && m.removed(&rows) {
		return ErrRemoved
	}
	w := m.newRequest(o, forRows)
	w.rows, w.several, w.noWait = rows, rows.Set.Len() > 1, wait.NoWait
	if o.ticket != 0 {
		w.ticket = o.ticket
	}
	if err := m.obtain(ctx, w, wait); err != nil || !m.removed(&rows) {
		return err
	}
	o.takeTicket()
	o.losses++
	o.claimsOn(rows.Table).gate = o.losses >= lossesBeforeGate
	return ErrRemoved
}

func (o *Owner) takeTicket() ID {
	if o.ticket == 0 {
		o.ticket = o.m.nextID()
	}
	return o.ticket
}

func (m *Manager) removed(rows *Rows) bool {
	t := m.tables[rows.Table]
	if t == nil {
		return false
	}
	for _, r := range slices.Backward(t.removals) {
		if r.version <= rows.Snapshot {
			break
		}
		if r.rows.Intersects(rows.Set) {
			return true
		}
	}
	return false
}

func (m *Manager) rowBlockers(w *waiter, yield func(*Owner, bool) bool) {
	t := m.tables[w.rows.Table]
	if t == nil {
		return
	}
	own := w.owner.claimsOn(w.rows.Table)
	inside := own != nil && !own.held.Empty()
	for _, c := range t.owners {
		if c == own {
			continue
		}
		hard := c.held.Intersects(w.rows.Set) || c.kept.Intersects(w.rows.Set)
		gated := c.gate && !inside && c.owner.ticket < w.ticket && w.yieldsTo(c.owner)
		if (hard || gated) && !yield(c.owner, !hard) {
			return
		}
	}
	for _, earlier := range m.queue {
		if earlier.ticket >= w.ticket {
			return
		}
		rival := earlier.several && earlier.rows.Table == w.rows.Table && earlier.rows.Set.Intersects(w.rows.Set)
		if rival && w.yieldsTo(earlier.owner) && !yield(earlier.owner, true) {
			return
		}
	}
}

func (m *Manager) table(id catalog.ID) *tableClaims {
	if m.tables[id] == nil {
		m.tables[id] = new(tableClaims)
	}
	return m.tables[id]
}

func (m *Manager) forgetIfIdle(id catalog.ID) {
	if t := m.tables[id]; len(t.owners) == 0 && len(t.removals) == 0 {
		delete(m.tables, id)
	}
}

func (m *Manager) grantRows(w *waiter) {
	o, id := w.owner, w.rows.Table
	c := o.claimsOn(id)
	if c == nil {
		t := m.table(id)
		c = &ownerClaims{owner: o, table: id}
		o.tables, t.owners = append(o.tables, c), append(t.owners, c)
	}
	fresh := w.rows.Set
	if fresh.Intersects(&c.held) {
		fresh = fresh.Clone()
		fresh.Subtract(&c.held)
	}
	c.held.Union(fresh)
	o.claims = append(o.claims, claim{c, fresh})
}

// unclaim undoes the claims after the mark, or keeps them for the statement.
func (o *Owner) unclaim(mark Mark, keep bool) {
	if mark.claims >= len(o.claims) {
		return
	}
	for _, undone := range o.claims[mark.claims:] {
		c := undone.among
		if mark.claims == 0 {
			c.held = manifest.RowSet{}
		} else {
			c.held.Subtract(undone.rows)
		}
		if keep {
			c.kept.Union(undone.rows)
		}
	}
	o.claims = slices.Delete(o.claims, mark.claims, len(o.claims))
}

// Rerun prepares for another attempt of the statement that began at the mark.
// Its locks stay. Its claims stay until EndStatement, and past it only if they
// are made again.
func (o *Owner) Rerun(mark Mark) {
	o.m.mu.Lock()
	defer o.m.mu.Unlock()
	o.reran = true
	o.unclaim(mark, true)
	o.unclaimKeys(mark, anyKey)
}

// contended reports whether the current statement has met a conflict, or run again.
func (o *Owner) contended() bool { return o.ticket != 0 || o.reran }

// EndStatement gives up what the statement kept from its earlier attempts.
func (o *Owner) EndStatement() {
	if o.contended() {
		o.m.mu.Lock()
		defer o.m.mu.Unlock()
		o.endStatement()
		o.m.wake()
	}
}

func (o *Owner) endStatement() {
	o.ticket, o.losses, o.reran = 0, 0, false
	o.tables = slices.DeleteFunc(o.tables, func(c *ownerClaims) bool {
		c.kept, c.gate = manifest.RowSet{}, false
		if !c.held.Empty() || slices.ContainsFunc(o.claims, func(made claim) bool { return made.among == c }) {
			return false
		}
		t := o.m.tables[c.table]
		t.owners = slices.DeleteFunc(t.owners, func(other *ownerClaims) bool { return other == c })
		o.m.forgetIfIdle(c.table)
		return true
	})
}

func (o *Owner) openGates() {
	o.m.mu.Lock()
	defer o.m.mu.Unlock()
	for _, c := range o.tables {
		c.gate = false
	}
	o.m.wake()
}

// Commit remembers the rows that the owner's commit removed, by table, and
// releases everything. The version must be visible to new snapshots by now.
func (o *Owner) Commit(version state.Version, removed map[catalog.ID]*manifest.RowSet) {
	m := o.m
	m.mu.Lock()
	defer m.mu.Unlock()
	// Commits that shared a sync arrive in any order, so look from the end.
	for id, rows := range removed {
		t := m.table(id)
		i := len(t.removals)
		for i > 0 && t.removals[i-1].version > version {
			i--
		}
		t.removals = slices.Insert(t.removals, i, removal{version, rows})
		i = len(m.removals)
		for i > 0 && m.removals[i-1].version > version {
			i--
		}
		m.removals = slices.Insert(m.removals, i, removalRef{version, id})
	}
	o.releaseTo(Mark{})
}

// Forget drops the removals that no claim can conflict with, given the version
// of the oldest snapshot that exists or can still be taken.
func (m *Manager) Forget(oldest state.Version) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for len(m.removals) > 0 && m.removals[0].version <= oldest {
		id := m.removals[0].table
		t := m.tables[id]
		t.removals[0] = removal{}
		t.removals, m.removals = t.removals[1:], m.removals[1:]
		m.forgetIfIdle(id)
	}
}
