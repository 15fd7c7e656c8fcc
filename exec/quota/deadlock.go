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
	"time"
)

// lookPause is the time between two looks for deadlocks.
const lookPause = 100 * time.Millisecond

// Session names the owner of some accounts.
type Session int32

// Waits has, for each session that waits, those that it waits for.
type Waits map[Session][]Session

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
		if capped := g.look(g.Waits()); capped && g.Capped != nil {
			time.AfterFunc(2*lookPause, g.Capped())
		}
	})
}

// look ends the deadlocks, and reports whether a request is left that waits for the group's room.
func (g *Group) look(outside Waits) (capped bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	// Its room may have grown, and each answer changes who waits.
	for g.serve(); g.untangle(outside); {
		g.serve()
	}
	g.watched = false
	g.watch()
	return slices.ContainsFunc(g.pools, func(p *Pool) bool { return p.capped && len(p.queue) > 0 })
}

// allWaits adds the waits for the pools.
func (g *Group) allWaits(outside Waits) Waits {
	all := Waits{}
	maps.Copy(all, outside)
	for _, p := range g.pools {
		for _, r := range p.queue {
			all[r.account.Session] = slices.Concat(all[r.account.Session], p.blockers(r))
		}
	}
	return all
}

// blockers returns the other sessions that a request waits for.
func (p *Pool) blockers(r *request) (sessions []Session) {
	lacksBytes := !p.capped || p.used+r.bytes > p.size
	leader, _ := p.group.leader()
	for _, a := range p.group.holders {
		inItsWay := lacksBytes && a.Pool == p && (!r.more || a == p.overdrawer)
		if a.Session != r.account.Session && (inItsWay || p.capped && a.Session == leader) {
			sessions = append(sessions, a.Session)
		}
	}
	return sessions
}

// reserveHolders returns the other accounts that have drawn on the reserve.
func (p *Pool) reserveHolders(r *request) []*Account {
	return slices.DeleteFunc(slices.Clone(p.group.holders), func(a *Account) bool { return a.Pool != p || !a.inReserve || a == r.account })
}

// untangle serves one request that its own blockers wait for, or else refuses one. It reports whether it has.
func (g *Group) untangle(outside Waits) bool {
	waits := g.allWaits(outside)
	awaited := waits.reached(slices.Collect(maps.Keys(waits))...)
	var hopeless *request
	for _, p := range g.pools {
		for _, r := range p.queue {
			s := r.account.Session
			if !awaited[s] || !waits.reached(p.blockers(r)...)[s] {
				continue
			}
			busy, stuck := false, true
			for _, a := range p.reserveHolders(r) {
				busy, stuck = busy || len(waits[a.Session]) == 0, stuck && waits.reached(a.Session)[s]
			}
			if fits, inReserve := p.used+r.bytes <= p.size, p.reserveHasRoom(r); fits || inReserve && !busy {
				r.account.inReserve = r.account.inReserve || !fits
				p.answer(r, nil)
				return true
			} else if !inReserve && stuck {
				hopeless = r
			}
		}
	}
	if hopeless != nil {
		p := hopeless.account.Pool
		p.answer(hopeless, p.deadlocked())
	}
	return hopeless != nil
}

func (p *Pool) reserveHasRoom(r *request) bool {
	bytes := r.account.held + r.bytes
	for _, a := range p.reserveHolders(r) {
		bytes += a.held
	}
	return bytes <= p.size
}
