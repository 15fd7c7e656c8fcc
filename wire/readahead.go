package wire

import (
	"cmp"
	"context"
	"io"
	"math"
	"sync"
	"time"

	"acidgate/exec/quota"
)

const (
	// maxReadAhead is how far a client may write ahead of the server.
	maxReadAhead = 16 << 20
	socketChunk  = 32 << 10
	// ownReadAhead is how far it may do so when all clients together have used up their memory, and
	// roomPause how often it then looks whether they still have.
	ownReadAhead = socketChunk
	roomPause    = 100 * time.Millisecond
	// maxAbsence is about how long the socket goes unread while the connection is at work.
	maxAbsence = 10 * time.Millisecond
)

// readAhead holds what a client has sent and the connection has yet to handle.
//
// The connection's goroutine reads the socket itself when it needs more, so a quick
// statement passes through no other. If it stays away, a pump takes the socket over
// until the connection waits for input again. So a client that leaves is noticed even
// while its statement waits for a lock, and one that sends a long pipeline before it
// reads any answer is not stuck against a server that is itself waiting to write.
type readAhead struct {
	// ctx is the connection's life, which broken ends.
	ctx    context.Context
	broken func(error)
	socket io.Reader
	// filled and drained each hold a signal that unread has changed.
	filled, drained chan struct{}
	pumps           sync.WaitGroup

	mu sync.Mutex
	// The unread bytes begin at start in first, and run on through its successors to end in last.
	first, last        *inputChunk
	start, end, unread int
	// reading says that the connection or the pump has the socket, and wanted that the pump is to give it back.
	reading, wanted bool
	// watch, while it is armed, looks whether the connection has read since it last looked.
	watch          *time.Timer
	armed, hasRead bool
	// shared has given taken bytes, for what is unread beyond the connection's own.
	shared quota.Account
	taken  int
}

func readAheadPool(bytes int64) *quota.Pool {
	return quota.NewPool(cmp.Or(bytes, math.MaxInt64), "messages that wait their turn", "Send fewer at once")
}

// inputChunk is memory that the socket is read into. A full one always has a successor.
type inputChunk struct {
	data *[socketChunk]byte
	next *inputChunk
}

var inputMemory = sync.Pool{New: func() any { return new([socketChunk]byte) }}

func newInputChunk() *inputChunk { return &inputChunk{data: inputMemory.Get().(*[socketChunk]byte)} }

func newReadAhead(ctx context.Context, socket io.Reader, broken func(error), shared *quota.Pool) *readAhead {
	r := &readAhead{ctx: ctx, broken: broken, socket: socket, first: newInputChunk(), filled: make(chan struct{}, 1), drained: make(chan struct{}, 1)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shared.Pool = shared
	r.last, r.armed, r.watch = r.first, true, time.AfterFunc(maxAbsence, r.look)
	return r
}

// close waits for the pump. It comes after the connection's end.
func (r *readAhead) close() {
	r.mu.Lock()
	r.watch.Stop()
	r.mu.Unlock()
	r.pumps.Wait()
	r.shared.Give(int64(r.taken))
}

// makeRoom reports whether the pump may read on.
func (r *readAhead) makeRoom() bool {
	if r.unread >= ownReadAhead+r.taken && r.unread < maxReadAhead && r.shared.TakeNow(socketChunk) == nil {
		r.taken += socketChunk
	}
	return r.unread < min(ownReadAhead+r.taken, maxReadAhead)
}

func (r *readAhead) look() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.armed = r.hasRead && !r.reading; r.armed {
		r.watch.Reset(maxAbsence)
	} else {
		r.startPump()
	}
	r.hasRead = false
}

// fill reads the socket once, for whoever has set reading. It is called under mu, which it lets go of meanwhile.
func (r *readAhead) fill() {
	r.mu.Unlock()
	n, err := r.socket.Read(r.last.data[r.end:])
	if err != nil {
		r.broken(err)
	}
	r.mu.Lock()
	if r.end, r.unread = r.end+n, r.unread+n; r.end == socketChunk {
		r.last.next = newInputChunk()
		r.last, r.end = r.last.next, 0
	}
}

// leave gives up the socket.
func (r *readAhead) leave() {
	if r.reading, r.wanted, r.hasRead = false, false, true; !r.armed {
		r.armed = true
		r.watch.Reset(maxAbsence)
	}
}

func (r *readAhead) startPump() {
	if r.reading || r.ctx.Err() != nil {
		return
	}
	r.reading = true
	r.pumps.Go(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for r.ctx.Err() == nil && (!r.wanted || r.unread == 0) {
			if r.makeRoom() {
				r.fill()
				signal(r.filled)
				continue
			}
			pause, cancel := context.WithTimeout(r.ctx, roomPause)
			r.await(pause, r.drained)
			cancel()
		}
		r.leave()
	})
}

// await lets go of mu until a signal comes, or ctx ends.
func (r *readAhead) await(ctx context.Context, signal chan struct{}) {
	r.mu.Unlock()
	defer r.mu.Lock()
	select {
	case <-signal:
	case <-ctx.Done():
	}
}

// wait blocks until there is something to read, or ctx ends. That cannot end a read, so the pump does the reading.
func (r *readAhead) wait(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	for ctx.Err() == nil && r.unread == 0 {
		r.startPump()
		r.await(ctx, r.filled)
	}
	return context.Cause(ctx)
}

func (r *readAhead) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.unread == 0 && r.ctx.Err() == nil {
		if r.reading {
			r.wanted = true
			r.await(r.ctx, r.filled)
			continue
		}
		r.reading = true
		r.fill()
		r.leave()
	}
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	if r.unread >= ownReadAhead {
		signal(r.drained)
	}
	n := copy(p, r.first.data[r.start:min(r.start+r.unread, socketChunk)])
	if r.start, r.unread = r.start+n, r.unread-n; r.start == socketChunk {
		inputMemory.Put(r.first.data)
		r.first, r.start = r.first.next, 0
	}
	if r.taken > r.unread {
		spare := r.taken - r.unread/socketChunk*socketChunk
		r.shared.Give(int64(spare))
		r.taken -= spare
	}
	return n, nil
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Squeeze has clients share up to that many bytes less for what they send ahead, until the next call. They keep a quarter.
func (s *Server) Squeeze(bytes int64) { s.readAhead.Withhold(min(bytes, s.readAhead.Size()/4*3)) }
