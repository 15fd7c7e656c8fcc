package query

// A flow is the rows of a query on the engine, under admission. It takes one or more tries,
// each with a ticket of its own:
//
//   - A try that runs out of memory is followed by one with more room; see admit.Step.
//   - A try whose reader is idle while others wait moves its rows to a spool; see yield.go.
//     If they are too many it may end early, and another follows when the reader has caught up.
//
// A later try passes over the rows that earlier ones gave. It goes on only if their digest is
// the same, so what the reader gets is always the result of one whole run.

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"acidgate/exec/admit"
	"acidgate/exec/engine"
	"acidgate/exec/quota"
	"acidgate/exec/stream"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// ErrCannotResume says that a query lost its memory after it had given rows, and would not give the same again.
var ErrCannotResume = sqlerr.New(sqlerr.OutOfMemory, "out of memory").
	WithDetail("The query lost its memory after it had returned some rows, and cannot go on where it stopped.").
	WithHint("Run it again, or start the server with a higher memory.limit.")

// The causes with which a try is stopped.
var (
	errOverLimit = sqlerr.New(sqlerr.OutOfMemory, "out of memory").
			WithDetail("The statement would take the server past its memory.limit.").
			WithHint("Split the statement, or start the server with a higher memory.limit.")
	errSetAside = sqlerr.New(sqlerr.OutOfMemory, "the query was set aside")
)

// Admission is how a runner's queries get the engine's memory.
type Admission struct {
	Queue *admit.Queue
	// Watcher may be nil.
	Watcher admit.Watcher
	// TempDir takes the rows of a query that must yield.
	TempDir string
	// Values is what the query's functions hold for large values. A try gives it back, since a running query may wait for it.
	Values *quota.Hold
	// Alone has each query wait until it has the engine to itself.
	Alone bool
	// Writes says that the rows go to the sink, and not to a client that may leave them for later.
	Writes bool

	arrival admit.Arrival
}

type flow struct {
	*printed
	ctx    context.Context
	cancel context.CancelFunc

	// mu is held by the reader or by a yield, for one batch at a time.
	mu   sync.Mutex
	step admit.Step
	// try is nil while the query is not on the engine.
	try *try
	// given counts the rows that earlier tries gave, and sum is their digest.
	given int64
	sum   uint64
	// spool has rows that the reader has yet to take, and end is what follows them, if that is known.
	spool stream.Spool
	end   error
}

// try is one run of a flow's query.
type try struct {
	flow     *flow
	ctx      context.Context
	stop     context.CancelCauseFunc
	ticket   *admit.Ticket
	rows     *engine.Rows
	digest   stream.Digest
	progress atomic.Int32
}

// The progress of a try. It is fresh until it or an earlier one gives a row, unless it is interrupted first.
const (
	fresh = iota
	begun
	interrupted
)

// start begins a query once it is admitted. Its last flow must have been closed.
func (p *printed) start(ctx context.Context) (*flow, error) {
	f := &flow{printed: p, spool: stream.NewSpool(p.runner.TempDir, 0)}
	f.ctx, f.cancel = context.WithCancel(ctx)
	if p.runner.Alone {
		f.step = admit.Alone
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.enter(); f.end != nil {
		f.cancel()
		return nil, f.end
	}
	f.try.ticket.Idle()
	return f, nil
}

// enter starts tries until one is under way, or the flow has ended.
func (f *flow) enter() {
	for r := f.runner; f.try == nil && f.end == nil; {
		if f.ctx.Err() != nil {
			f.end = sqlerr.From(context.Cause(f.ctx))
			return
		}
		if f.given > 0 && f.outlook.volatile {
			f.end = ErrCannotResume
			return
		}
		// Before the limit is raised for it, it tries to do with less.
		if f.step > admit.Alone && f.given == 0 && f.outlook.slabbing.chooseMore() {
			f.step, f.end = admit.Alone, f.print()
			continue
		}
		t := &try{flow: f}
		if f.given > 0 {
			t.progress.Store(begun)
		}
		t.ctx, t.stop = context.WithCancelCause(f.ctx)
		ticket, err := r.Queue.Admit(f.ctx, admit.Request{Need: f.outlook.need, Step: f.step, Arrival: &r.arrival, Holder: t, Watcher: r.Watcher})
		if err != nil {
			t.stop(nil)
			f.end = sqlerr.From(err)
			return
		}
		t.ticket, f.try = ticket, t
		f.run.Place(engine.Place{Aside: ticket.Aside(), Extra: ticket.Extra()})
		if t.rows, err = f.run.Start(t.ctx, f.text, f.columns); err != nil {
			f.leave(err)
		}
	}
}

// leave ends the try for a reason, and the flow too unless another try may do better.
func (f *flow) leave(reason error) {
	t := f.try
	f.try = nil
	f.run.Suspend()
	t.stop(nil)
	f.runner.Values.Release()
	t.ticket.Release()
	if rows := t.digest.Rows(); rows > f.given {
		f.given, f.sum = rows, t.digest.Sum()
	}
	again := errors.Is(reason, errSetAside)
	if overLimit := errors.Is(reason, errOverLimit); overLimit || errors.Is(reason, engine.ErrOutOfMemory) {
		f.step, again = t.ticket.NextStep(overLimit)
	}
	if !again {
		f.end = reason
	}
}

// next gives the reader some rows, or io.EOF.
func (f *flow) next() (types.Batch, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if batch, err := f.spool.Next(); !errors.Is(err, io.EOF) {
		return batch, err
	}
	for f.enter(); f.end == nil; f.enter() {
		t := f.try
		t.ticket.Busy()
		batch, err := t.fetch()
		if err == nil {
			t.ticket.Idle()
			return batch, nil
		}
		f.leave(err)
	}
	return types.Batch{}, f.end
}

// fetch returns rows that no earlier try has given.
func (t *try) fetch() (types.Batch, error) {
	for f := t.flow; ; {
		batch, err := t.rows.Next()
		old := f.given - t.digest.Rows()
		if old > 0 && errors.Is(err, io.EOF) {
			err = ErrCannotResume
		}
		if err != nil {
			return batch, err
		}
		if old > 0 {
			n := int(min(old, int64(batch.Rows)))
			t.digest.Add(batch.Slice(0, n))
			if t.digest.Rows() == f.given && t.digest.Sum() != f.sum {
				return types.Batch{}, ErrCannotResume
			}
			if batch = batch.Slice(n, batch.Rows); batch.Rows == 0 {
				continue
			}
		}
		if t.progress.Swap(begun) == interrupted {
			return types.Batch{}, errOverLimit
		}
		t.digest.Add(batch)
		return batch, nil
	}
}

// Interrupt implements admit.Holder.
func (t *try) Interrupt(force bool) {
	if force || t.flow.outlook.steady || t.progress.CompareAndSwap(fresh, interrupted) {
		t.stop(errOverLimit)
	}
}

// close ends the flow. Nothing uses its run once it returns.
func (f *flow) close() {
	f.cancel()
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.try != nil {
		f.leave(io.EOF)
	}
	f.spool.Close()
	f.end = io.EOF
}
