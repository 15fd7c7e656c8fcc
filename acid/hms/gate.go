package hms

import (
	"context"
	"errors"
	"sync"
	"time"

	"acidgate/acid/catalog"
)

// ErrListed says that readers kept a job out.
var ErrListed = errors.New("metastore clients are reading the table")

// Gate keeps readers that list a table's directory apart from the work that
// would mislead them: publishing a compaction, and removing files. It is safe for
// concurrent use.
//
// Any number of readers are inside a table's gate, or else any number of such
// jobs. Readers that never pause cannot starve a job, since it holds new ones
// back; and it cannot starve them, since it does so for a bounded time.
type Gate struct {
	// grace is how long after Shown a location may still get a reader.
	grace time.Duration
	left  chan struct{}

	mu     sync.Mutex
	tables map[catalog.ID]*tableGate
	// changed is closed, and replaced, when a wait may have ended.
	changed chan struct{}
	shown   map[string]*time.Timer
}

type tableGate struct {
	// readers has the time at which each came in.
	readers map[*time.Time]bool
	// busy counts the jobs inside, and holders those that hold new readers
	// back, which they do until holdUntil at most.
	busy, holders int
	holdUntil     time.Time
}

// NewGate returns a gate that expects a reader for that long after Shown.
func NewGate(grace time.Duration) *Gate {
	return &Gate{
		grace: grace, left: make(chan struct{}, 1),
		tables: map[catalog.ID]*tableGate{}, changed: make(chan struct{}), shown: map[string]*time.Timer{},
	}
}

// oldest returns when the first of the readers came in, or now.
func (e *tableGate) oldest(now time.Time) time.Time {
	for since := range e.readers {
		if since.Before(now) {
			now = *since
		}
	}
	return now
}

// look returns a table's entry, which must not be changed.
func (g *Gate) look(id catalog.ID) *tableGate {
	if e := g.tables[id]; e != nil {
		return e
	}
	return &tableGate{readers: map[*time.Time]bool{}}
}

// change edits a table's entry, and wakes those who wait.
func (g *Gate) change(id catalog.ID, edit func(*tableGate)) {
	e := g.look(id)
	edit(e)
	if g.tables[id] = e; len(e.readers)+e.busy+e.holders == 0 {
		delete(g.tables, id)
	}
	close(g.changed)
	g.changed = make(chan struct{})
}

// later returns a function that makes a change, the first time that it is called.
func (g *Gate) later(id catalog.ID, edit func(*tableGate)) func() {
	return sync.OnceFunc(func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.change(id, edit)
	})
}

// wait releases g.mu until something changes, or a time that is still to come.
func (g *Gate) wait(ctx context.Context, now, until time.Time) error {
	var expired <-chan time.Time
	if until.After(now) {
		expired = time.After(until.Sub(now))
	}
	changed := g.changed
	g.mu.Unlock()
	defer g.mu.Lock()
	select {
	case <-changed:
	case <-expired:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

// Enter lets a reader in, once no job is inside. If it yields, it also waits for
// a job that is holding readers back when it comes.
func (g *Gate) Enter(ctx context.Context, id catalog.ID, yields bool) (leave func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	var until time.Time
	if yields {
		until = g.look(id).holdUntil
	}
	for {
		e, now := g.look(id), time.Now()
		if e.busy == 0 && (e.holders == 0 || !now.Before(until)) {
			g.change(id, func(e *tableGate) { e.readers[&now] = true })
			return g.later(id, func(e *tableGate) {
				delete(e.readers, &now)
				g.signal()
			}), nil
		}
		if err := g.wait(ctx, now, until); err != nil {
			return nil, err
		}
	}
}

// Quiet lets a job in, once no reader is inside, or fails with ErrListed after
// its patience. Meanwhile it holds new readers back, unless one that is inside
// has already taken longer than that.
func (g *Gate) Quiet(ctx context.Context, id catalog.ID, patience time.Duration) (done func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	deadline, held := time.Now().Add(patience), 0
	hold := func(holds int) {
		if holds == held {
			return
		}
		g.change(id, func(e *tableGate) {
			if e.holders += holds - held; deadline.After(e.holdUntil) {
				e.holdUntil = deadline
			}
		})
		held = holds
	}
	defer hold(0)
	for {
		e, now := g.look(id), time.Now()
		if len(e.readers) == 0 {
			return g.shut(id), nil
		}
		if !now.Before(deadline) {
			return nil, ErrListed
		}
		until := deadline
		if overdue := e.oldest(now).Add(patience); !now.Before(overdue) {
			hold(0)
		} else if hold(1); overdue.Before(until) {
			until = overdue
		}
		if err := g.wait(ctx, now, until); err != nil {
			return nil, err
		}
	}
}

// Shut lets a job in at once. It is for one that a crash interrupted.
func (g *Gate) Shut(id catalog.ID) (done func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.shut(id)
}

func (g *Gate) shut(id catalog.ID) func() {
	g.change(id, func(e *tableGate) { e.busy++ })
	return g.later(id, func(e *tableGate) { e.busy-- })
}

// Readers returns how many readers are inside, and for how long the first has been.
func (g *Gate) Readers(id catalog.ID) (n int, longest time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	e, now := g.look(id), time.Now()
	return len(e.readers), now.Sub(e.oldest(now))
}

// Left receives a value after a reader has left, or is no longer expected.
func (g *Gate) Left() <-chan struct{} { return g.left }

func (g *Gate) signal() {
	select {
	case g.left <- struct{}{}:
	default:
	}
}

// Shown notes that a client has been told a location. It learns that before it
// enters, and so may come to list a place that the table has just left.
func (g *Gate) Shown(location string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if earlier := g.shown[location]; earlier != nil {
		earlier.Stop()
	}
	var timer *time.Timer
	timer = time.AfterFunc(g.grace, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.shown[location] == timer {
			delete(g.shown, location)
			g.signal()
		}
	})
	g.shown[location] = timer
}

// Expected reports whether a location was shown a short while ago.
func (g *Gate) Expected(location string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.shown[location] != nil
}
