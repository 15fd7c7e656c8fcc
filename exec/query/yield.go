package query

import (
	"sync/atomic"
	"time"
)

const (
	// leastSpoolTime is enough to spool what the engine has already computed.
	leastSpoolTime = 5 * time.Millisecond
	// A query that is spooled for this long, and for that many times what it had taken before, may be endless.
	endlessTime, endlessRatio = 10 * time.Second, 10
)

// Yield implements admit.Holder. It moves the rest of the rows to the spool, within bounds.
//
// A steady query can start again at any time, so it spools only for as long as that would
// take. Each try thus gets about twice as far as the last. Any other spools to its end, unless
// it seems endless: then it is parked. So is one with effects, which must not happen behind the
// session's back. Only a write, which takes all the rows before its statement ends, may spool those.
func (t *try) Yield() {
	f := t.flow
	f.mu.Lock()
	ticket := t.ticket
	f.mu.Unlock()
	if reads := !f.runner.Writes; f.outlook.effects && (ticket.Park(reads) || reads) {
		return
	}
	if f.outlook.steady {
		defer time.AfterFunc(max(ticket.BusyTime(), leastSpoolTime), func() { t.stop(errSetAside) }).Stop()
		for rows := int64(0); rows >= 0; {
			rows = t.spoolBatch()
		}
		return
	}
	var late atomic.Bool
	defer time.AfterFunc(max(ticket.BusyTime()*endlessRatio, endlessTime), func() {
		late.Store(true)
		ticket.Park(true)
	}).Stop()
	for rows := int64(0); rows >= 0 && rows <= f.outlook.plausibleRows && !late.Load(); {
		rows = t.spoolBatch()
	}
	ticket.Park(true)
}

// spoolBatch returns how many rows the try has given, or -1 if it has ended.
func (t *try) spoolBatch() int64 {
	f := t.flow
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.try != t {
		return -1
	}
	batch, err := t.fetch()
	if err == nil {
		err = f.spool.Add(batch)
	}
	if err != nil {
		f.leave(err)
		return -1
	}
	return t.digest.Rows()
}

// Drop implements admit.Holder.
func (t *try) Drop() {
	t.stop(errSetAside)
	f := t.flow
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.try == t {
		f.leave(errSetAside)
	}
}
