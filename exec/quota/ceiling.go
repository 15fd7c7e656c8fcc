package quota

// The pools of a group may add up to more than there is. So a request also waits while it would take
// them past the group's Room. The session that holds the most never does, so that one
// always goes on. Past the ceiling, sessions thus take turns, in the order of their requests to any pool.

import (
	"cmp"
	"math"
	"slices"
)

// leader returns the session that holds the most, and of several the one that has held for longest.
// There is none while so little is held that waiting for it would gain nothing.
func (g *Group) leader() (s Session, found bool) {
	var all, most int64
	held := map[Session]int64{}
	for _, a := range g.holders {
		held[a.Session], all = held[a.Session]+a.held, all+a.held
	}
	for _, a := range g.holders {
		if held[a.Session] > most {
			s, most = a.Session, held[a.Session]
		}
	}
	return s, all > g.pools[0].size/8
}

func (g *Group) roomLeft() int64 {
	if g.Room == nil {
		return math.MaxInt64
	}
	room := g.Room()
	for _, p := range g.pools {
		room -= p.used
	}
	return room
}

// mustCollect reports whether what has been given back is to be freed before more is used.
// A collector that is already busy would let the heap grow instead.
func (g *Group) mustCollect() bool {
	const worthCollecting = 16 << 20
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.garbage <= max(g.roomLeft(), worthCollecting) {
		return false
	}
	g.garbage = 0
	return true
}

// serve grants the requests at the heads of the queues.
func (g *Group) serve() {
	waited := slices.DeleteFunc(slices.Clone(g.pools), func(p *Pool) bool { return len(p.queue) == 0 })
	if len(waited) == 0 {
		return
	}
	room := g.roomLeft()
	slices.SortFunc(waited, func(a, b *Pool) int { return cmp.Compare(a.queue[0].arrival, b.queue[0].arrival) })
	for _, p := range waited {
		room = p.serve(room)
	}
}

// serve grants the requests at the head of the queue, and returns what is left of the group's room for later ones.
func (p *Pool) serve(room int64) int64 {
	for p.capped = false; len(p.queue) > 0; {
		r := p.queue[0]
		if leader, found := p.group.leader(); found && r.bytes > room {
			own := slices.IndexFunc(p.queue, func(r *request) bool { return r.account.Session == leader })
			if p.capped, room = true, 0; own < 0 {
				break
			}
			r = p.queue[own]
		}
		if p.used+r.bytes > p.size {
			if !r.more || p.overdrawer != nil && p.overdrawer != r.account {
				break
			}
			p.overdrawer = r.account
		}
		room -= r.bytes
		p.answer(r, nil)
	}
	return room
}
