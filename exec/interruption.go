package exec

import (
	"context"
	"sync"
	"time"
)

// interruption is a statement's context. It ends when it is cancelled, with its transaction,
// and with the client's request while it heeds that.
//
// Most statements never wait, and only ask for Err. So nothing watches the other two contexts
// until someone asks for the channel.
type interruption struct {
	// values is the request that started the statement, and life the transaction's context.
	values, life context.Context

	mu sync.Mutex
	// request is the one that is heeded.
	request context.Context
	cause   error
	watched *watchedContext
}

type watchedContext struct {
	context.Context
	cancel                context.CancelCauseFunc
	stopLife, stopRequest func() bool
}

// Deadline implements context.Context.
func (*interruption) Deadline() (time.Time, bool) { return time.Time{}, false }

// Err implements context.Context.
func (c *interruption) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.poll(); c.cause == nil {
		return nil
	}
	return context.Canceled
}

func (c *interruption) poll() {
	switch {
	case c.cause != nil:
	case c.request.Err() != nil:
		c.end(context.Cause(c.request))
	case c.life.Err() != nil:
		c.end(context.Cause(c.life))
	}
}

func (c *interruption) end(cause error) {
	if c.cause == nil {
		c.cause = cause
	}
	if w := c.watched; w != nil {
		w.stopLife()
		w.cancel(c.cause)
	}
}

// Done implements context.Context.
func (c *interruption) Done() <-chan struct{} { return c.watch().Done() }

// Value implements context.Context. Package context finds causes and parents by it.
func (c *interruption) Value(key any) any { return c.watch().Value(key) }

func (c *interruption) watch() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watched == nil {
		c.watched = &watchedContext{stopLife: c.follow(c.life), stopRequest: c.follow(c.request)}
		c.watched.Context, c.watched.cancel = context.WithCancelCause(context.WithoutCancel(c.values))
		if c.poll(); c.cause != nil {
			c.end(c.cause)
		}
	}
	return c.watched.Context
}

func (c *interruption) follow(other context.Context) (stop func() bool) {
	return context.AfterFunc(other, func() { c.Cancel(context.Cause(other)) })
}

// Cancel ends the context, unless it has ended. Any goroutine may call it.
func (c *interruption) Cancel(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.end(cause)
}

// heed has the context end if request does, until heed is called again.
func (c *interruption) heed(request context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.poll()
	c.request = request
	if w := c.watched; w != nil {
		w.stopRequest()
		w.stopRequest = c.follow(request)
	}
}
