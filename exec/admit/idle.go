package admit

import (
	"slices"
	"time"
)

const (
	// patience is how long a query may be idle at a stretch while others wait.
	patience = 50 * time.Millisecond
	// A reader that is slow but never pauses that long is given slowPatience in all, and slowRatio times the query's own time.
	slowPatience, slowRatio = time.Second, 4
)

func (t *Ticket) isIdle() bool {
	busy, idle, pause := t.times()
	return pause >= patience || idle >= max(slowPatience, slowRatio*busy)
}

// Starve says that a statement waits for other memory than the engine's, which an idle query may hold.
func (q *Queue) Starve() (ended func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.starved++
	q.watch(&q.main)
	q.watch(&q.side)
	return func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.starved--
	}
}

// wantsAll reports whether every idle query is to yield.
func (q *Queue) wantsAll() bool { return q.pressed || q.starved > 0 }

// watch makes room in a lane, and has it looked at again for as long as it lacks some.
func (q *Queue) watch(l *lane) {
	if overParked := q.dropParked(l); len(l.waiting) == 0 && !overParked && (!q.wantsAll() || len(l.running) == 0) {
		return
	}
	q.askToYield(l)
	if !l.watched {
		l.watched = true
		time.AfterFunc(patience/2, func() {
			q.mu.Lock()
			defer q.mu.Unlock()
			l.watched = false
			q.watch(l)
		})
	}
}

// askToYield asks as many idle queries as would make room for all that wait, or under pressure all.
func (q *Queue) askToYield(l *lane) {
	lacking := l.taken() - l.capacity + l.squeezed
	for _, t := range l.waiting {
		if lacking += t.grant; lacking >= l.used {
			break
		}
	}
	for _, t := range l.running {
		if t.isLeaving() {
			lacking -= t.grant
		}
	}
	for _, t := range l.running {
		if (q.wantsAll() || lacking > 0 && len(l.waiting) > 0) && t.state == running && t.isIdle() {
			t.state, lacking = yielding, lacking-t.grant
			q.counts.Yields++
			go t.Holder.Yield()
		}
	}
}

// dropParked drops the oldest idle ones while the parked queries, but for the last, exceed their room. It reports whether they still do.
func (q *Queue) dropParked(l *lane) bool {
	if len(l.parked) < 2 {
		return false
	}
	older := slices.Clone(l.parked[:len(l.parked)-1])
	excess := l.usedByParked - l.parked[len(older)].grant - l.parkingRoom()
	for _, t := range older {
		if _, _, pause := t.times(); excess > 0 && pause >= patience {
			l.parked, l.usedByParked = without(l.parked, t), l.usedByParked-t.grant
			l.running, l.used = append(l.running, t), l.used+t.grant
			t.state, excess = dropping, excess-t.grant
			go t.Holder.Drop()
		}
	}
	return excess > 0
}
