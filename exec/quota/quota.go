// Package quota shares a number of bytes among sessions.
//
// A request waits until there is room, in order of arrival, and one that can never fit is
// refused at once. Those who hold some bytes and need more go first. They could wait for one
// another for ever, so one of them at a time may overdraw the pool. No one holds more than
// the pool's size, so all together never hold more than twice that, but to end a deadlock; see Group.
//
// A holder may be waiting for its client. So a request fails once no bytes have come back for a long time.
package quota

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acidgate/sql/sqlerr"
)

const (
	// Free is the most that a Hold gets without asking its pool.
	Free = 1 << 20
	// patience is how long a request waits while nothing is given back.
	patience = time.Minute
)

// Group is some pools, of which a session may hold one while it waits for another.
type Group struct {
	// Waits, unless it is nil, returns the waits for anything but the group's pools; see deadlock.go.
	Waits func() Waits
	// Room, unless it is nil, returns how many bytes the pools may have together at present; see ceiling.go.
	Room func() int64
	// Capped, unless it is nil, is called from time to time while a request waits for Room, and what it returns a little later.
	Capped func() (ended func())

	// mu guards the pools and their accounts too.
	mu    sync.Mutex
	pools []*Pool
	// holders are the accounts that have bytes from Take, in the order in which they got their first.
	holders []*Account
	// arrivals counts the requests.
	arrivals int64
	// garbage is the bytes that have come back since the group last had Go collect them.
	garbage int64
	// watched says that a timer will look for deadlocks.
	watched bool
}

// Pool is some bytes. It is safe for concurrent use.
type Pool struct {
	size int64
	// purpose completes "the memory for", and advice says how to need less.
	purpose, advice string

	// The group's mutex guards the rest.
	group *Group
	used  int64
	// queue has the requests of accounts that hold something, and then the others.
	queue      []*request
	overdrawer *Account
	// capped says that the queue waits for room in the group.
	capped bool
	// returns counts the times that bytes came back which the queue may be waiting for.
	returns int64
	// withheld is the bytes that TakeNow does not give at present.
	withheld int64
}

type request struct {
	account *Account
	bytes   int64
	more    bool
	arrival int64
	// refusal is nil if the request was granted, once answered is closed.
	answered chan struct{}
	refusal  error
}

// NewPool returns a pool whose holders wait for nothing else.
func NewPool(size int64, purpose, advice string) *Pool {
	return new(Group).NewPool(size, purpose, advice)
}

// NewPool adds a pool, before any is in use. Its errors name what the bytes are for, and give the advice.
func (g *Group) NewPool(size int64, purpose, advice string) *Pool {
	p := &Pool{size: size, purpose: purpose, advice: advice, group: g}
	g.pools = append(g.pools, p)
	return p
}

// Size returns the bytes that it has.
func (p *Pool) Size() int64 { return p.size }

// Withhold keeps that many bytes from TakeNow, until the next call.
func (p *Pool) Withhold(bytes int64) {
	p.group.mu.Lock()
	defer p.group.mu.Unlock()
	p.withheld = bytes
}

// Used returns the bytes that are taken.
func (p *Pool) Used() int64 {
	p.group.mu.Lock()
	defer p.group.mu.Unlock()
	return p.used
}

// Account is what one session holds of a pool.
type Account struct {
	Pool    *Pool
	Session Session
	// Waiting, unless it is nil, is called when a wait begins, and what it returns when that ends.
	Waiting func() (ended func())
	// The group's mutex guards held, and inReserve, which says that the account ends a deadlock.
	held      int64
	inReserve bool
}

func megabytes(bytes int64) int64 { return (bytes + 1<<20 - 1) >> 20 }

func (p *Pool) hinted(err *sqlerr.Error) error {
	return err.WithHint("%s, or start the server with a higher memory.limit.", p.advice)
}

func (p *Pool) tooLarge(bytes int64) error {
	return p.hinted(sqlerr.New(sqlerr.ProgramLimitExceeded, "the statement needs about %d MB for %s, and the limit is %d MB", megabytes(bytes), p.purpose, p.size>>20))
}

func (p *Pool) full() error {
	return p.hinted(sqlerr.New(sqlerr.OutOfMemory, "out of memory for %s", p.purpose).WithDetail("All sessions together have %d MB for that.", p.size>>20))
}

func (p *Pool) deadlocked() error {
	return p.hinted(sqlerr.New(sqlerr.OutOfMemory, "out of memory for %s", p.purpose).
		WithDetail("All of it is held by statements that wait for this transaction."))
}

// HasSpare reports whether half of the pool would stay free if so many more bytes were taken.
func (p *Pool) HasSpare(bytes int64) bool {
	p.group.mu.Lock()
	defer p.group.mu.Unlock()
	return p.used+bytes <= p.size/2
}

// TakeNow takes bytes if they are free, and never waits.
func (a *Account) TakeNow(bytes int64) error {
	p := a.Pool
	p.group.mu.Lock()
	defer p.group.mu.Unlock()
	switch {
	case bytes > p.size:
		return p.tooLarge(bytes)
	case p.used+bytes > p.size-p.withheld:
		return p.full()
	}
	p.used, a.held = p.used+bytes, a.held+bytes
	return nil
}

// Take takes bytes, after waiting for them. It fails with 54000, 53200 or the cause of the context's end.
func (a *Account) Take(ctx context.Context, bytes int64) error {
	err := a.await(ctx, bytes)
	if err == nil && a.Pool.group.mustCollect() {
		runtime.GC()
	}
	return err
}

func (a *Account) await(ctx context.Context, bytes int64) error {
	p := a.Pool
	p.group.mu.Lock()
	defer p.group.mu.Unlock()
	if a.held+bytes > p.size {
		return p.tooLarge(a.held + bytes)
	}
	g := p.group
	g.arrivals++
	r, place := &request{account: a, bytes: bytes, more: a.held > 0, arrival: g.arrivals, answered: make(chan struct{})}, len(p.queue)
	if a.inReserve && p.reserveHasRoom(r) {
		p.answer(r, nil)
		return nil
	}
	for r.more && place > 0 && (!p.queue[place-1].more || p.overdrawer == a) {
		place--
	}
	p.queue = slices.Insert(p.queue, place, r)
	var err error
	for g.serve(); err == nil && slices.Contains(p.queue, r); {
		g.watch()
		returns := p.returns
		if err = p.sleep(ctx, r); err == nil && p.returns == returns {
			err = p.full()
		}
	}
	if place = slices.Index(p.queue, r); place < 0 {
		return r.refusal
	}
	p.queue = slices.Delete(p.queue, place, place+1)
	g.serve()
	return err
}

// sleep lets go of the mutex until the request is answered, the context ends or patience does.
func (p *Pool) sleep(ctx context.Context, r *request) error {
	p.group.mu.Unlock()
	defer p.group.mu.Lock()
	if r.account.Waiting != nil {
		defer r.account.Waiting()()
	}
	select {
	case <-r.answered:
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// answer grants a request, unless there is a refusal.
func (p *Pool) answer(r *request, refusal error) {
	if a := r.account; refusal == nil {
		if a.held == 0 {
			p.group.holders = append(p.group.holders, a)
		}
		p.used, a.held = p.used+r.bytes, a.held+r.bytes
	}
	p.queue, r.refusal = slices.DeleteFunc(p.queue, func(other *request) bool { return other == r }), refusal
	close(r.answered)
}

// Give returns bytes that were taken.
func (a *Account) Give(bytes int64) {
	if bytes == 0 {
		return
	}
	p := a.Pool
	p.group.mu.Lock()
	defer p.group.mu.Unlock()
	g := p.group
	p.used, a.held, g.garbage = p.used-bytes, a.held-bytes, g.garbage+bytes
	for _, other := range g.pools {
		if other == p || other.capped {
			other.returns++
		}
	}
	if a.held == 0 {
		g.holders, a.inReserve = slices.DeleteFunc(g.holders, func(other *Account) bool { return other == a }), false
	}
	if p.used <= p.size || p.overdrawer == a && a.held == 0 {
		p.overdrawer = nil
	}
	g.serve()
}

// Hold is the bytes of one piece of work. It is safe for concurrent use.
// Without an Account it grants everything.
type Hold struct {
	Account *Account

	mu    sync.Mutex
	bytes atomic.Int64
}

// AtLeast makes the hold that large, unless that is Free. It fails as Take does.
func (h *Hold) AtLeast(ctx context.Context, bytes int64) error {
	if bytes <= Free || bytes <= h.Bytes() || h.Account == nil {
		return nil
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	more := bytes - h.Bytes()
	if more <= 0 {
		return nil
	}
	err := h.Account.Take(ctx, more)
	if err == nil {
		h.bytes.Add(more)
	}
	return err
}

// TryAtLeast is AtLeast for work that can do without. It never waits, and reports whether the hold is that large.
func (h *Hold) TryAtLeast(bytes int64) bool {
	if bytes <= Free || h.Account == nil {
		return true
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	more := max(bytes-h.Bytes(), 0)
	if h.Account.TakeNow(more) != nil {
		return false
	}
	h.bytes.Add(more)
	return true
}

// AtMost gives back what the hold has beyond so many bytes, or all if those are Free.
func (h *Hold) AtMost(bytes int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if bytes <= Free {
		bytes = 0
	}
	if h.Bytes() > bytes {
		h.Account.Give(h.bytes.Swap(bytes) - bytes)
	}
}

// Bytes returns how much is held.
func (h *Hold) Bytes() int64 { return h.bytes.Load() }

// Release gives all back. The hold may be used again.
func (h *Hold) Release() {
	if h.Bytes() > 0 {
		h.Account.Give(h.bytes.Swap(0))
	}
}
