package scan

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"acidgate/acid/table/fileio"
	"acidgate/storage/arena"
)

// Reader is one pass over a scan. Between calls it holds no open file, so it
// needs no closing.
type Reader struct {
	scan    *Scan
	columns []int
	// feed is nil unless the pass is from Feed.
	feed *feed

	mu sync.Mutex
	// The work that is left, in the order in which it is taken.
	ready   []PooledChunk
	units   []unit
	files   []scanFile
	pieces  []scanPiece
	batches []RoutedBatch
	// bundling says that small files are read in bundles.
	bundling bool
	// planning counts the callers that are cutting a file into units, and
	// planned wakes those that wait for them.
	planning int
	planned  sync.Cond
	err      error
}

// Open starts a pass that returns those columns: places in the table's
// Columns, or hidden ones. With none, chunks only count rows.
func (s *Scan) Open(columns []int) *Reader {
	r := &Reader{scan: s, columns: columns, files: s.files, pieces: s.inMemtable.pieces, batches: s.WriteSet.Batches}
	r.planned.L = &r.mu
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
		case len(r.units) > 0 && r.feed != nil:
			u := pop(&r.units)
			r.producePooled(func(memory *arena.Arena) (Chunk, error) { return r.feed.readUnit(ctx, u, memory) })
		case len(r.units) > 0:
			u := pop(&r.units)
			r.produce(func() (Chunk, error) { return r.scan.readUnit(ctx, u, r.columns) })
		case r.bundling && nextBundle(r.files) != nil:
			r.readBundle(ctx)
		case len(r.files) > 0:
			r.planFile(ctx)
		case len(r.pieces) > 0:
			p := r.pieces[0]
			r.pieces = r.pieces[1:]
			r.produce(func() (Chunk, error) { return r.scan.readPiece(p, r.columns) })
		case len(r.batches) > 0:
			b := &r.batches[0]
			r.batches = r.batches[1:]
			r.produce(func() (Chunk, error) { return r.scan.readBatch(b, r.columns) })
		case r.planning > 0:
			r.planned.Wait()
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

// unlocked runs work without the lock, and keeps the first error for all callers.
func (r *Reader) unlocked(work func() error) (err error) {
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		if r.err == nil {
			r.err = outdated(r.scan.Table, err)
		}
	}()
	return work()
}

func (r *Reader) planFile(ctx context.Context) {
	f := &r.files[0]
	r.files = r.files[1:]
	r.planning++
	defer func() {
		r.planning--
		r.planned.Broadcast()
	}()
	var units []unit
	if r.unlocked(func() (err error) { units, err = r.scan.plan(ctx, f, &Tally{}); return err }) == nil {
		r.units = append(r.units, units...)
	}
}

func (r *Reader) readBundle(ctx context.Context) {
	b, tooWide := nextBundle(r.files), false
	r.files = r.files[len(b):]
	r.producePooled(func(memory *arena.Arena) (Chunk, error) {
		chunk, err := r.feed.readBundle(ctx, b, memory)
		if tooWide = errors.Is(err, errBundleTooWide); tooWide {
			return Chunk{}, nil
		}
		return chunk, err
	})
	if tooWide {
		r.files, r.bundling = slices.Concat(b, r.files), false
	}
}

// produce makes the rows that read returns ready.
func (r *Reader) produce(read func() (Chunk, error)) {
	var whole Chunk
	if r.unlocked(func() (err error) { whole, err = read(); return err }) != nil {
		return
	}
	if r.feed != nil {
		r.feed.scanned.Add(int64(whole.Count()))
	}
	r.enqueue(PooledChunk{Chunk: whole})
}

// producePooled is produce for a read of the feed's, which counts its own rows.
func (r *Reader) producePooled(read func(*arena.Arena) (Chunk, error)) {
	whole := PooledChunk{memory: arenas.Get().(*arena.Arena)}
	if r.unlocked(func() (err error) { whole.Chunk, err = read(whole.memory); return err }) == nil {
		r.enqueue(whole)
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

func (s *Scan) readUnit(ctx context.Context, u unit, columns []int) (chunk Chunk, err error) {
	err = fileio.WithSource(ctx, s.storeOf(u.File), u.File, func(src *fileio.Source) (err error) {
		if chunk.Keep, err = s.keptRows(src, u); err != nil || chunk.Keep != nil && len(chunk.Keep) == 0 {
			return err
		}
		_, chunk.Rows = u.rows(u.groups)
		chunk.Columns, err = s.columns(src, u, columns)
		return err
	})
	return chunk, err
}
