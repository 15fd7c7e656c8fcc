// Package admit decides when a query may use the engine's memory.
//
// Each query takes a share of a lane by its estimated need, and waits in order of arrival
// until that much is free. The main lane is for all. A quick query goes to the side lane,
// which has memory of its own, when the main one is busy.
//
// A query that is admitted may wait for its client or for a lock, but it is then idle, and an idle
// query is asked to yield as soon as others wait. So those close no cycle of waits. A query may also
// wait for a pool of package quota, which learns of the cycles from Queue.Waits.
package admit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// MaxSideCapacity bounds the side lane, which otherwise is as large as the main one. Little of it is ever resident.
const MaxSideCapacity = 512 << 20

// Options configure a Queue. With the zero value, nothing waits.
type Options struct {
	// Capacity is the engine's memory, and Spare what the rest of the process can give up for a query that needs more.
	Capacity, Spare int64
	// Threads is the most that one query uses.
	Threads int
}

// Queue admits queries. It is safe for concurrent use.
type Queue struct {
	options  Options
	arrivals atomic.Int64

	mu         sync.Mutex
	main, side lane
	pressed    bool
	// starved counts the calls of Starve that have not ended.
	starved int
	counts  Stats
}

// lane is some memory, with those that have it and those that wait for it.
type lane struct {
	// squeezed is the part of the capacity that is not to be had at present.
	capacity, squeezed int64
	// running and parked are in the order in which they became so, and waiting in the order of arrival.
	running, parked, waiting []*Ticket
	// used and usedByParked add up the grants of running and of parked.
	used, usedByParked int64
	// watched says that a timer will look for idle queries.
	watched bool
}

// New returns an empty queue.
func New(options Options) *Queue {
	q := &Queue{options: options}
	q.main.capacity, q.side.capacity = cmp.Or(options.Capacity, math.MaxInt64/2), min(options.Capacity, MaxSideCapacity)
	return q
}

// Capacity returns the bytes of the main lane.
func (q *Queue) Capacity() int64 { return q.main.capacity }

// Arrival is a statement's place in the queue. All its queries and their tries keep it. The zero Arrival has none yet.
type Arrival struct{ number int64 }

// Watcher is told when a statement begins and ends a wait, on the statement's goroutine.
type Watcher interface{ AwaitsAdmission(bool) }

// Request is one try at a query.
type Request struct {
	Need
	Step    Step
	Arrival *Arrival
	Holder  Holder
	// Watcher may be nil.
	Watcher Watcher
}

// Admit waits until the query may run, or the context ends. The ticket is busy, and must be released.
func (q *Queue) Admit(ctx context.Context, r Request) (*Ticket, error) {
	if r.Arrival.number == 0 {
		r.Arrival.number = q.arrivals.Add(1)
	}
	t := &Ticket{Request: r, queue: q, arrival: r.Arrival.number, admitted: make(chan struct{})}
	if q.enqueue(t) {
		return t, nil
	}
	if r.Watcher != nil {
		r.Watcher.AwaitsAdmission(true)
		defer r.Watcher.AwaitsAdmission(false)
	}
	defer q.countWait(time.Now())
	select {
	case <-t.admitted:
		return t, nil
	case <-ctx.Done():
		t.Release()
		return nil, context.Cause(ctx)
	}
}

func (q *Queue) enqueue(t *Ticket) (admitted bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	l := &q.main
	if t.Step == aloneAside || t.Step == Shared && t.Quick && !q.hasRoomToSpare(t.Need) {
		l = &q.side
	}
	t.lane, t.grant = l, q.grant(l, t.Need, t.Step)
	place, _ := slices.BinarySearchFunc(l.waiting, t.arrival, func(w *Ticket, arrival int64) int { return cmp.Compare(w.arrival, arrival) })
	l.waiting = slices.Insert(l.waiting, place, t)
	if t.Step != Shared {
		q.counts.Retries++
	}
	q.advance(l)
	return t.state != waiting
}

// hasRoomToSpare reports whether a quick query can run in the main lane at once, and not hem in another there.
func (q *Queue) hasRoomToSpare(need Need) bool {
	l := &q.main
	return len(l.waiting) == 0 && (len(l.running) == 0 || q.fits(l, q.grant(l, need, Shared)+l.capacity/2))
}

// taken counts parked queries only as far as they leave room for the largest grant that shares the lane.
func (l *lane) taken() int64 { return l.used + min(l.usedByParked, l.parkingRoom()) }

func (l *lane) parkingRoom() int64 { return l.capacity / 4 }

func (q *Queue) fits(l *lane, grant int64) bool {
	return len(l.running) == 0 || l.taken()+grant <= l.capacity-l.squeezed && (!q.pressed || l != &q.main)
}

// advance admits those at the head of a lane for which there is room.
func (q *Queue) advance(l *lane) {
	for len(l.waiting) > 0 && q.fits(l, l.waiting[0].grant) {
		t := l.waiting[0]
		l.waiting = slices.Delete(l.waiting, 0, 1)
		if t.crowded = len(l.running) > 0; t.crowded {
			// Any later one became crowded when it was admitted.
			l.running[0].crowded = true
		}
		if t.Step == Shared {
			t.squeezed = l.squeezed
		}
		t.state, t.began, l.running, l.used = running, now(), append(l.running, t), l.used+t.grant
		close(t.admitted)
	}
	q.watch(l)
}

// Waits tells, for each lane, the watchers of the queries that wait, and of those that they wait for.
// An idle query is not among those until it is asked to yield.
func (q *Queue) Waits(tell func(waiting, busy []Watcher)) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, l := range []*lane{&q.main, &q.side} {
		var queued, busy []Watcher
		for _, t := range slices.Concat(l.waiting, l.running) {
			switch {
			case t.Watcher == nil:
			case t.state == waiting:
				queued = append(queued, t.Watcher)
			case t.isLeaving() || t.idleSince.Load() == 0:
				busy = append(busy, t.Watcher)
			}
		}
		tell(queued, busy)
	}
}

// Stats is what a Queue holds now, and has done since it was made.
type Stats struct {
	Running, Waiting int
	// Waits and WaitTime count the waits that have ended.
	Waits    int64
	WaitTime time.Duration
	// Retries are the tries after a query ran out of memory, and Yields the idle queries that were asked to make room.
	Retries, Yields int64
}

// Stats returns the counts.
func (q *Queue) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	stats := q.counts
	for _, l := range []*lane{&q.main, &q.side} {
		stats.Running, stats.Waiting = stats.Running+len(l.running)+len(l.parked), stats.Waiting+len(l.waiting)
	}
	return stats
}

func (q *Queue) countWait(since time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.counts.Waits++
	q.counts.WaitTime += time.Since(since)
}
