package wire

import (
	"context"
	"io"
	"sync"
)

const (
	// maxReadAhead is how far a client may write ahead of the server.
	maxReadAhead = 16 << 20
	socketChunk  = 32 << 10
)

// readAhead holds what a client has sent and the connection has yet to handle.
//
// Its goroutine keeps reading the socket whatever the connection is doing. So
// a client that leaves is noticed even while its statement waits for a lock,
// and one that sends a long pipeline before it reads any answer is not stuck
// against a server that is itself waiting to write.
type readAhead struct {
	// ctx is the connection's life.
	ctx context.Context

	mu sync.Mutex
	// The unread bytes begin at start in first, and run on through its successors.
	first         *inputChunk
	start, unread int
	// filled and drained each hold a signal that unread has changed.
	filled, drained chan struct{}
}

// inputChunk is memory that the socket is read into. A full one always has a successor.
type inputChunk struct {
	data *[socketChunk]byte
	next *inputChunk
}

var inputMemory = sync.Pool{New: func() any { return new([socketChunk]byte) }}

func newInputChunk() *inputChunk { return &inputChunk{data: inputMemory.Get().(*[socketChunk]byte)} }

func newReadAhead(ctx context.Context) *readAhead {
	return &readAhead{ctx: ctx, first: newInputChunk(), filled: make(chan struct{}, 1), drained: make(chan struct{}, 1)}
}

// pump reads until the socket fails or the connection ends. It is called once.
func (r *readAhead) pump(socket io.Reader) error {
	last, end := r.first, 0
	for {
		n, err := socket.Read(last.data[end:])
		r.mu.Lock()
		if end += n; end == socketChunk {
			last.next = newInputChunk()
			last, end = last.next, 0
		}
		r.unread += n
		r.mu.Unlock()
		signal(r.filled)
		if err != nil {
			return err
		}
		for r.size() >= maxReadAhead {
			select {
			case <-r.drained:
			case <-r.ctx.Done():
				return r.ctx.Err()
			}
		}
	}
}

func (r *readAhead) size() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unread
}

// wait blocks until there is something to read, or ctx ends.
func (r *readAhead) wait(ctx context.Context) error {
	for ctx.Err() == nil && r.size() == 0 {
		select {
		case <-r.filled:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (r *readAhead) Read(p []byte) (int, error) {
	if err := r.wait(r.ctx); err != nil {
		return 0, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unread >= maxReadAhead {
		signal(r.drained)
	}
	n := copy(p, r.first.data[r.start:min(r.start+r.unread, socketChunk)])
	if r.start, r.unread = r.start+n, r.unread-n; r.start == socketChunk {
		inputMemory.Put(r.first.data)
		r.first, r.start = r.first.next, 0
	}
	return n, nil
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
