package scan

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"acidgate/storage/arena"
)

// Reader is one pass over a scan. Between calls it holds no open file, so it
// needs no closing.
type Reader struct {
	pass pass

	mu sync.Mutex
	// The work that is left, in the order in which it is taken: chunks, parts of segments, and segments.
	ready           []PooledChunk
	parts, segments []task
	// splitting counts the callers that are cutting a segment into parts, and
	// split wakes those that wait for them.
	splitting int
	split     sync.Cond
	err       error
}

// Open starts a pass that returns those columns: places in the table's
// Columns, or hidden ones. With none, chunks only count rows.
func (s *Scan) Open(columns []int) *Reader { return s.open(tasksOf(s.segments), columns) }

func tasksOf(segments []segment) []task {
	tasks := make([]task, len(segments))
	for i, seg := range segments {
		tasks[i] = seg
	}
	return tasks
}

// open takes the slice of tasks over.
func (s *Scan) open(tasks []task, columns []int) *Reader {
	r := &Reader{pass: pass{Scan: s, columns: columns, ahead: s.newReadAhead(tasks)}, segments: tasks}
	r.split.L = &r.mu
	return r
}

// Next returns a chunk that no other call gets, or io.EOF. Concurrent callers
// decode in parallel, and each must go on until it gets an error. A single
// caller gets the oldest write first.
func (r *Reader) Next(ctx context.Context) (Chunk, error) {
	chunk, err := r.NextPooled(ctx)
	return chunk.Chunk, err
}

// NextPooled is Next, for a caller that says when it is done with each chunk.
func (r *Reader) NextPooled(ctx context.Context) (PooledChunk, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		if r.err == nil {
			r.err = ctx.Err()
		}
		switch {
		case r.err != nil:
			return PooledChunk{}, r.err
		case len(r.ready) > 0:
			return pop(&r.ready), nil
		case len(r.parts) > 0:
			r.run(ctx, pop(&r.parts))
		case len(r.segments) > 0:
			r.runSegment(ctx, pop(&r.segments))
		case r.splitting > 0:
			r.split.Wait()
		default:
			return PooledChunk{}, io.EOF
		}
	}
}

// pop takes the first of a queue, and lets go of it.
func pop[T any](queue *[]T) (first T) {
	first, (*queue)[0] = (*queue)[0], first
	*queue = (*queue)[1:]
	return first
}

func (r *Reader) runSegment(ctx context.Context, t task) {
	r.splitting++
	defer func() {
		r.splitting--
		r.split.Broadcast()
	}()
	r.run(ctx, t)
}

// run runs a task without the lock, and keeps the first error for all callers.
func (r *Reader) run(ctx context.Context, t task) {
	var whole PooledChunk
	if r.pass.feed != nil {
		whole.memory = arenas.Get().(*arena.Arena)
	}
	parts, err := func() (parts []task, err error) {
		r.mu.Unlock()
		defer r.mu.Lock()
		whole.Chunk, parts, err = t.run(ctx, &r.pass, whole.memory)
		return parts, err
	}()
	if err != nil {
		r.err = cmp.Or(r.err, outdated(r.pass.Table, err))
		return
	}
	if r.enqueue(whole); len(parts) > 0 {
		r.parts = append(parts, r.parts...)
	}
}

// enqueue makes rows ready, in chunks of bounded size that each keep a row.
func (r *Reader) enqueue(whole PooledChunk) {
	switch {
	case whole.Count() == 0:
		whole.Release()
	case whole.Rows <= unitRows:
		r.ready = append(r.ready, whole)
	default:
		// The pieces share the memory, so it is left to the collector.
		for from := 0; from < whole.Rows; from += unitRows {
			r.enqueue(PooledChunk{Chunk: whole.slice(from, min(from+unitRows, whole.Rows))})
		}
	}
}

// Count returns how many rows count.
func (c Chunk) Count() int {
	if c.Keep != nil {
		return len(c.Keep)
	}
	return c.Rows
}

func (c Chunk) slice(from, to int) Chunk {
	piece := Chunk{Batch: c.Slice(from, to)}
	if c.Keep != nil {
		first, _ := slices.BinarySearch(c.Keep, uint32(from))
		end, _ := slices.BinarySearch(c.Keep, uint32(to))
		piece.Keep = make([]uint32, end-first)
		for i, row := range c.Keep[first:end] {
			piece.Keep[i] = row - uint32(from)
		}
	}
	return piece
}
