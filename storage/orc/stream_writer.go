package orc

import (
	"encoding/binary"

	"acidgate/storage/orc/internal/rle"
)

// minGroupChunk is the least that a row group must add to a stream for its chunk
// to be ended with it, which spares a reader from expanding its neighbours.
const minGroupChunk = 4 << 10

// streamWriter collects one stream of a stripe. Its user appends to pending and
// then calls spill. Runs always end with a row group, so a position never has
// values to skip.
type streamWriter struct {
	framing framing
	pending []byte   // not yet compressed
	chunks  [][]byte // as they will be stored
	stored  int64    // the size of chunks
	last    position // the end of the last chunk, as seen from within it
	// ends are where the finished row groups end.
	ends []position
	err  error
}

func (s *streamWriter) size() int64 { return s.stored + int64(cap(s.pending)) }

func (s *streamWriter) write(b []byte) {
	for len(b) > 0 {
		n := min(len(b), s.framing.blockSize-len(s.pending))
		s.pending, b = append(reserve(s.pending, n), b[:n]...), b[n:]
		s.spill()
	}
}

// reserve makes room for n more elements. It doubles the capacity, where append
// would add a quarter, and so copy a growing stream many times over.
func reserve[T any](s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return append(make([]T, 0, max(2*cap(s), len(s)+n)), s...)
}

// spill compresses every whole block.
func (s *streamWriter) spill() {
	done := 0
	for size := s.framing.blockSize; len(s.pending)-done >= size; done += size {
		s.store(s.pending[done : done+size])
	}
	if done > 0 {
		s.pending = append(s.pending[:0], s.pending[done:]...)
	}
}

func (s *streamWriter) store(block []byte) {
	chunk, err := s.framing.compress(nil, block)
	if err != nil {
		s.err = err
	}
	s.last = position{offset: s.stored, within: len(block)}
	s.chunks, s.stored = append(s.chunks, chunk), s.stored+int64(len(chunk))
}

func (s *streamWriter) endChunk() {
	if len(s.pending) > 0 {
		s.store(s.pending)
		s.pending = s.pending[:0]
	}
}

func (s *streamWriter) endGroup() {
	if len(s.pending) >= minGroupChunk {
		s.endChunk()
	}
	s.ends = append(s.ends, position{offset: s.stored, within: len(s.pending)})
}

// appendPosition appends the numbers that say where a row group starts in the
// finished stream, of which the last skips are counts of values and bits.
func (s *streamWriter) appendPosition(dst []byte, group, skips int) []byte {
	var p position
	if group > 0 {
		p = s.ends[group-1]
	}
	if s.framing.compression == None {
		dst = binary.AppendUvarint(dst, uint64(p.offset)+uint64(p.within))
	} else {
		if p.offset == s.stored { // Trino will not seek to a chunk that does not exist
			p.offset, p.within = s.last.offset, s.last.within
		}
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(p.offset)), uint64(p.within))
	}
	return append(dst, []byte{0, byte(p.bits)}[:skips]...)
}

func (s *streamWriter) reset() { *s = streamWriter{framing: s.framing} }

// intWriter writes a stream of integers.
type intWriter struct {
	streamWriter
	signed bool
	held   []int64 // less than a run
}

func (w *intWriter) size() int64 { return w.streamWriter.size() + 8*int64(len(w.held)) }

func (w *intWriter) write(values []int64) {
	for len(values) > 0 {
		n := min(len(values), rle.MaxRun-len(w.held))
		if n == rle.MaxRun {
			w.encode(values[:n])
		} else if w.held = append(w.held, values[:n]...); len(w.held) == rle.MaxRun {
			w.encode(w.held)
		}
		values = values[n:]
	}
}

func (w *intWriter) encode(values []int64) {
	w.pending, w.held = rle.AppendInts(reserve(w.pending, 2*len(values)), values, w.signed), w.held[:0]
	w.spill()
}

func (w *intWriter) endGroup() {
	w.encode(w.held)
	w.streamWriter.endGroup()
}

// byteWriter writes a run-length encoded stream of bytes, or of booleans.
type byteWriter struct {
	streamWriter
	held []byte
	// partial holds the first used booleans of a byte, from its top bit down.
	partial byte
	used    int
}

const maxHeldBytes = 1300

func (w *byteWriter) size() int64 { return w.streamWriter.size() + int64(len(w.held)) }

func (w *byteWriter) write(values ...byte) {
	if w.held = append(w.held, values...); len(w.held) >= maxHeldBytes {
		w.encode()
	}
}

func (w *byteWriter) encode() {
	w.pending, w.held = rle.AppendBytes(w.pending, w.held), w.held[:0]
	w.spill()
}

// writeBits writes one boolean n times.
func (w *byteWriter) writeBits(value bool, n int) {
	var pattern byte
	if value {
		pattern = 0xff
	}
	for n > 0 {
		if w.used == 0 && n >= 8 {
			for ; n >= 8; n -= 8 {
				w.held = append(w.held, pattern)
			}
			w.write()
			continue
		}
		take := min(n, 8-w.used)
		w.partial |= pattern << (8 - take) >> w.used
		if w.used, n = w.used+take, n-take; w.used == 8 {
			w.write(w.partial)
			w.partial, w.used = 0, 0
		}
	}
}

func (w *byteWriter) endGroup() {
	w.encode()
	w.streamWriter.endGroup()
	w.ends[len(w.ends)-1].bits = w.used
}

// endBits pads the last byte of booleans.
func (w *byteWriter) endBits() {
	w.writeBits(false, -w.used&7)
	w.encode()
}
