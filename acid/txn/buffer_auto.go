package txn

import (
	"cmp"
	"sync"
	"time"

	"acidgate/acid/catalog"
)

// The rule of write.buffer=auto.
const (
	// A table may write directories for a burst of small commits in a row, and
	// earns one more with each refillTime.
	defaultBurst = 64
	refillTime   = time.Second
	// It is quiet when fewer than quietCommits have come within quietTime.
	quietCommits = 10
	quietTime    = 10 * time.Second
)

// commitRate is the recent small commits of one table. Its zero value is that of
// a table which has had none.
type commitRate struct {
	// refilled is when the whole burst will be available again.
	refilled time.Time
	// recent is a ring with the times of the last commits, and next the oldest.
	recent    [quietCommits]time.Time
	next      int
	buffering bool
}

// buffers counts a small commit, and reports whether it goes to the memtable. That
// begins once the burst is spent, and ends once the table has been quiet.
func (r *commitRate) buffers(now time.Time, burst int) bool {
	quiet := now.Sub(r.recent[r.next]) > quietTime
	r.recent[r.next], r.next = now, (r.next+1)%quietCommits
	if r.buffering && !quiet {
		return true
	}
	spent := max(r.refilled.Sub(now), 0)
	if r.buffering = spent > time.Duration(burst-1)*refillTime; !r.buffering {
		r.refilled = now.Add(spent + refillTime)
	}
	return r.buffering
}

// commitRates has the commitRate of each table. It is safe for concurrent use.
type commitRates struct {
	burst  int
	mu     sync.Mutex
	tables map[catalog.ID]*commitRate
}

func (c *commitRates) buffers(id catalog.ID, now time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tables[id] == nil {
		c.tables[id] = new(commitRate)
	}
	return c.tables[id].buffers(now, cmp.Or(c.burst, defaultBurst))
}

func (c *commitRates) forget(id catalog.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.tables, id)
}
