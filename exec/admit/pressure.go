package admit

import "slices"

// SetPressed says whether the process is short of memory, whatever the estimates are. While it is, the main lane
// admits one query at a time, and all idle queries yield. Of those that run, all but the first start again alone if they can.
func (q *Queue) SetPressed(pressed bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.pressed = pressed
	for i, t := range q.main.running {
		if pressed && i > 0 && t.state == running && !t.Quick {
			t.Holder.Interrupt(false)
		}
	}
	q.advance(&q.main)
	q.advance(&q.side)
}

// Squeeze takes that many bytes from the main lane, until the next call, since the rest of the process has more
// than its share. Only a query that has run out of memory gets them back.
func (q *Queue) Squeeze(bytes int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.main.squeezed = bytes
	q.advance(&q.main)
}

// Relieve stops the queries that are computing, because the process is over its limit.
func (q *Queue) Relieve() {
	q.mu.Lock()
	defer q.mu.Unlock()
	// A quick one is to blame only if there is no other.
	for _, quick := range []bool{false, true} {
		found := false
		for _, t := range slices.Concat(q.main.running, q.main.parked, q.side.running, q.side.parked) {
			if t.Quick == quick && (t.idleSince.Load() == 0 || t.isLeaving()) {
				found = true
				t.Holder.Interrupt(true)
			}
		}
		if found {
			return
		}
	}
}
