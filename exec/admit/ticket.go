package admit

import (
	"slices"
	"sync/atomic"
	"time"
)

// Holder is the query that has a ticket.
type Holder interface {
	// Yield is called on a goroutine of its own, when the query is idle and others wait.
	// It must lead to the ticket's Release or Park, whatever the query's reader does.
	Yield()
	// Drop is Yield for a parked query, which must now Release. Others wait until it has.
	Drop()
	// Interrupt makes the query fail as if it were out of memory. Without force it does so
	// only if another try would be sure to go on where this one is. It must not block.
	Interrupt(force bool)
}

type state int

const (
	waiting state = iota
	running
	// yielding is running, once Yield has been called.
	yielding
	// parked has its memory still, but no longer keeps others waiting.
	parked
	// dropping is running again, once Drop has been called.
	dropping
	released
)

// Ticket is a query's share of a lane.
type Ticket struct {
	Request
	queue    *Queue
	lane     *lane
	arrival  int64
	grant    int64
	admitted chan struct{}
	began    time.Duration
	// squeezed is what the lane lacked when the query was admitted, if it is to do without that.
	squeezed int64

	// idleSince is 0 while the query is busy, and idled adds up the idle times that have ended.
	idleSince, idled atomic.Int64

	// Queue.mu guards the rest.
	state state
	// crowded says that another query has run in the lane at the same time.
	crowded bool
}

var epoch = time.Now().Add(-time.Second)

// now is a monotonic time that is never 0.
func now() time.Duration { return time.Since(epoch) }

// Aside reports whether the query is to run in the side lane.
func (t *Ticket) Aside() bool { return t.lane == &t.queue.side }

// Extra returns by how many bytes the query may exceed its lane's capacity. It is negative if the query must stay below that.
func (t *Ticket) Extra() int64 { return t.queue.extra(t.Need, t.Step) - t.squeezed }

// Idle says that the query's reader is at other work, or waits.
func (t *Ticket) Idle() { t.idleSince.Store(int64(now())) }

// Busy says that the reader wants rows.
func (t *Ticket) Busy() {
	if since := t.idleSince.Swap(0); since != 0 {
		t.idled.Add(int64(now()) - since)
	}
}

// times returns how long the query has been busy and idle in all, and how long it has been idle now.
func (t *Ticket) times() (busy, idle, pause time.Duration) {
	at := now()
	if since := t.idleSince.Load(); since != 0 {
		pause = at - time.Duration(since)
	}
	idle = time.Duration(t.idled.Load()) + pause
	return at - t.began - idle, idle, pause
}

// isLeaving reports whether the query has been asked to make room, and may be at work on that. Queue.mu must be held.
func (t *Ticket) isLeaving() bool { return t.state == yielding || t.state == dropping }

// BusyTime returns how long the query has computed.
func (t *Ticket) BusyTime() time.Duration {
	busy, _, _ := t.times()
	return busy
}

// Release gives the share back. It may be called again.
func (t *Ticket) Release() {
	q, l := t.queue, t.lane
	q.mu.Lock()
	defer q.mu.Unlock()
	switch t.state {
	case waiting:
		l.waiting = without(l.waiting, t)
	case running, yielding, dropping:
		l.running, l.used = without(l.running, t), l.used-t.grant
	case parked:
		l.parked, l.usedByParked = without(l.parked, t), l.usedByParked-t.grant
	}
	t.state = released
	q.advance(l)
}

// Park lets others run beside a query that has been asked to yield and cannot. Without
// force, it does so only if there is room. With it, older parked queries may be dropped.
func (t *Ticket) Park(force bool) bool {
	q, l := t.queue, t.lane
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.state != yielding || !force && l.usedByParked+t.grant > l.parkingRoom() {
		return false
	}
	l.running, l.used = without(l.running, t), l.used-t.grant
	t.state, l.parked, l.usedByParked = parked, append(l.parked, t), l.usedByParked+t.grant
	q.advance(l)
	return true
}

func without(tickets []*Ticket, t *Ticket) []*Ticket {
	i := slices.Index(tickets, t)
	return slices.Delete(tickets, i, i+1)
}
