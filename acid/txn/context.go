package txn

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
)

// opContext is the context of one operation: its caller's, which also ends with the transaction.
// Most operations never wait, so the two are joined only once someone asks for the channel.
type opContext struct {
	context.Context
	life context.Context

	join   sync.Once
	joined atomic.Pointer[joinedContext]
}

type joinedContext struct {
	context.Context
	cancel context.CancelFunc
	stop   func() bool
}

// Done implements context.Context.
func (c *opContext) Done() <-chan struct{} {
	c.join.Do(func() {
		ctx, cancel := context.WithCancel(c.Context)
		c.joined.Store(&joinedContext{ctx, cancel, context.AfterFunc(c.life, cancel)})
	})
	return c.joined.Load().Done()
}

// Err implements context.Context.
func (c *opContext) Err() error {
	if j := c.joined.Load(); j != nil {
		return j.Err()
	}
	return cmp.Or(c.Context.Err(), c.life.Err())
}

// Value implements context.Context. Package context finds causes and parents by it.
func (c *opContext) Value(key any) any {
	if j := c.joined.Load(); j != nil {
		return j.Value(key)
	}
	return c.Context.Value(key)
}

func (c *opContext) end() {
	if j := c.joined.Load(); j != nil {
		j.stop()
		j.cancel()
	}
}
