package fileio

import (
	"context"
	"math/bits"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"acidgate/storage/datafile"
)

const (
	// requestBytes is about what a remote store sends in the time that one more request costs.
	requestBytes = 512 << 10
	// longestHold is how long bytes are kept for a reader that has paused.
	longestHold = 10 * time.Second
)

// Allowance bounds the bytes that all readers together have fetched before they need them.
type Allowance struct {
	free *semaphore.Weighted
	// share is the most for one Held.
	share int64
}

// NewAllowance returns one of so many bytes.
func NewAllowance(bytes int64) *Allowance {
	return &Allowance{semaphore.NewWeighted(bytes), bytes / 4}
}

// Held is ranges of a file that were fetched before they were needed. It lets go of them by
// itself when the context of the fetch ends, or after some time. It is safe for concurrent use.
type Held struct {
	// Bytes is how many were fetched.
	Bytes int64

	mu     sync.Mutex
	pieces pieces
	end    func()
}

// Hold fetches ranges with few requests. It returns nil if they come to more than so many bytes, or the allowance has no room.
func (s *Source) Hold(ranges []datafile.Range, most int64, from *Allowance) (*Held, error) {
	missing, err := s.missing(ranges, requestBytes)
	h, size := new(Held), int64(0)
	for _, r := range missing {
		h.Bytes, size = h.Bytes+r.End-r.Start, size+1<<bufferClass(r.End-r.Start)
	}
	if err != nil || h.Bytes > min(most, from.share) || !from.free.TryAcquire(size) {
		return nil, err
	}
	for _, r := range missing {
		h.pieces = append(h.pieces, piece{r.Start, takeBuffer(r.End - r.Start)})
	}
	if err := s.fill(h.pieces); err != nil {
		from.free.Release(size)
		return nil, err
	}
	ctx, cancel := context.WithTimeout(s.Ctx, longestHold)
	giveBack := sync.OnceFunc(func() { from.free.Release(size) })
	h.end = func() { giveBack(); cancel() }
	context.AfterFunc(ctx, func() {
		// A Source may still be reading the bytes, so they are left to the collector.
		h.take()
		giveBack()
	})
	return h, nil
}

func (h *Held) take() (taken pieces) {
	h.mu.Lock()
	defer h.mu.Unlock()
	taken, h.pieces = h.pieces, nil
	return taken
}

// Expired reports whether it has let go of its bytes.
func (h *Held) Expired() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.Bytes > 0 && h.pieces == nil
}

// Release frees the memory for other fetches. No Source that uses it may read any more.
func (h *Held) Release() {
	for _, p := range h.take() {
		buffers[bufferClass(int64(len(p.data)))].Put(&p.data)
	}
	h.end()
}

// Use has later reads take from h what it has.
func (s *Source) Use(h *Held) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.pieces) > 0 {
		s.held.ahead = append(s.held.ahead, h.pieces)
	}
}

// buffers has a pool for each power of two.
var buffers [64]sync.Pool

func bufferClass(n int64) int { return bits.Len64(uint64(n - 1)) }

func takeBuffer(n int64) []byte {
	if b, ok := buffers[bufferClass(n)].Get().(*[]byte); ok {
		return (*b)[:n]
	}
	return make([]byte, n, 1<<bufferClass(n))
}
