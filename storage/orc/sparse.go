package orc

// Reading a few strings.
//
// The row index leads only to the start of a row group, and a chunk does not say how many bytes it
// expands to. So a stripe remembers that of each chunk that such a read has passed. The next one
// fetches and expands only the chunks that have its strings.

import (
	"sync"
	"sync/atomic"

	"acidgate/storage/orc/internal/rle"
)

// chunkSizes are those of the known chunks of a stream, by their offsets in the file.
type chunkSizes struct {
	mu    sync.Mutex
	known map[int64]chunkSizing
	// memory is charged for them.
	memory *atomic.Int64
}

type chunkSizing struct{ stored, expanded int32 }

func (c *chunkSizes) note(offset int64, stored, expanded int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == nil {
		c.known = map[int64]chunkSizing{}
	}
	const perChunk = 40
	before := len(c.known)
	c.known[offset] = chunkSizing{int32(stored), int32(expanded)}
	c.memory.Add(perChunk * int64(len(c.known)-before))
}

// narrow returns the part of some chunks that has n of their expanded bytes, after some that are
// skipped, and how many to skip there. It is as narrow as what is known allows.
func (c *chunkSizes) narrow(chunks extent, skip, n int) (extent, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for at, passed := chunks.start, 0; ; {
		size, ok := c.known[at]
		if !ok {
			return chunks, skip
		}
		if at, passed = at+int64(size.stored), passed+int(size.expanded); passed <= skip {
			chunks.start, skip, passed = at, skip-passed, 0
		} else if passed >= skip+n {
			return extent{chunks.start, at}, skip
		}
	}
}

// openSparse opens a column's bytes at or before n of them, and returns how many are left to skip.
func (d *decoder) openSparse(t *Type, skip, n int) (_ *rle.Input, left int, err error) {
	state, column := &d.columns[t.ID], &d.stripe.columns[t.ID]
	wanted, end := state.data, column.streams[streamData].end
	if d.stream.framing.compression == None {
		wanted.start += int64(skip)
		wanted.end = min(wanted.start+int64(n), end)
	} else {
		wanted, left = column.chunks.narrow(wanted, state.starts[streamData].within+skip, n)
		// Where the sizes are not known, that reaches to the end of the row group. What is not fetched now is when it is needed.
		const mostAhead = 16 << 20
		wanted.end = min(wanted.end, wanted.start+int64(n)+mostAhead)
	}
	if err := d.sparse.load(d.stream.file, []extent{wanted}); err != nil {
		return nil, 0, err
	}
	in := d.stream.open(extent{wanted.start, end}, d.sparse.from(wanted))
	d.stream.chunks = &column.chunks
	return in, left, nil
}
