package quota

// Deadlocks.
//
// A session may wait for a lock, for the engine or for another pool while it has bytes of a pool. If the
// session that it waits for then asks for those bytes, neither can go on. So while requests wait, the group
// looks for such circles. A request that closes one is served out of turn, and if need be from a reserve,
// which is as large as the pool. One session at a time draws on the reserve, unless that one has to wait too.
// If the reserve is taken by sessions that all wait for the request, it is refused.

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// lookPause is the time between two looks for deadlocks.
const lookPause = 100 * time.Millisecond

// Session names the owner of some accounts.
type Session int32

// Waits has, for each session that waits, those that it waits for.
type Waits map[Session][]Session

// Group is some pools, of which a session may hold one while it waits for another.
type Group struct {
	// Waits, unless it is nil, returns the waits for anything but the group's pools.
	Waits func() Waits

	// mu guards the pools and their accounts too.
	mu    sync.Mutex
	pools []*Pool
	// watched says that a timer will look for deadlocks.
	watched bool
}

// reached returns the sessions that some of these wait for, directly or through others.
func (w Waits) reached(from ...Session) map[Session]bool {
	found := map[Session]bool{}
	for len(from) > 0 {
		for _, s := range w[from[0]] {
			if !found[s] {
				found[s], from = true, append(from, s)
			}
		}
		from = from[1:]
	}
	return found
}

// watch has the group look for deadlocks for as long as a request waits.
func (g *Group) watch() {
	if g.watched || g.Waits == nil || !slices.ContainsFunc(g.pools, func(p *Pool) bool { return len(p.queue) > 0 }) {
		return
	}
	g.watched = true
	time.AfterFunc(lookPause, func() {
		outside := g.Waits()
		g.mu.Lock()
		defer g.mu.Unlock()
		for _, p := range g.pools {
			p.untangle(g.waitsBeside(p, outside))
		}
		g.watched = false
		g.watch()
	})
}

// waitsBeside adds the waits for the other pools. Those for p itself are no deadlock, since one holder may overdraw it.
func (g *Group) waitsBeside(p *Pool, outside Waits) Waits {
	all := Waits{}
	maps.Copy(all, outside)
	for _, other := range g.pools {
		if other == p {
			continue
		}
		holders := other.holdingSessions()
		for _, r := range other.queue {
			all[r.account.Session] = slices.Concat(all[r.account.Session], holders)
		}
	}
	return all
}

func (p *Pool) holdingSessions() (sessions []Session) {
	for _, a := range p.holders {
		sessions = append(sessions, a.Session)
	}
	return sessions
}

// untangle serves or refuses the requests that the pool's holders wait for.
func (p *Pool) untangle(waits Waits) {
	awaited := waits.reached(p.holdingSessions()...)
	for _, r := range slices.Clone(p.queue) {
		if !awaited[r.account.Session] {
			continue
		}
		if p.used+r.bytes <= p.size {
			p.answer(r, nil)
			continue
		}
		busy, stuck := false, true
		for _, a := range p.holders {
			if a.inReserve && a != r.account {
				busy = busy || len(waits[a.Session]) == 0 && !slices.ContainsFunc(p.queue, func(r *request) bool { return r.account == a })
				stuck = stuck && waits.reached(a.Session)[r.account.Session]
			}
		}
		switch fits := p.reserveHasRoom(r); {
		case fits && !busy:
			r.account.inReserve = true
			p.answer(r, nil)
		case !fits && stuck:
			p.answer(r, p.deadlocked())
		}
	}
	p.serve()
}

func (p *Pool) reserveHasRoom(r *request) bool {
	bytes := r.account.held + r.bytes
	for _, a := range p.holders {
		if a.inReserve && a != r.account {
			bytes += a.held
		}
	}
	return bytes <= p.size
}
