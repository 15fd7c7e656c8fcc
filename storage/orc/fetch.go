package orc

import (
	"cmp"
	"io"
	"slices"
	"sort"

	"acidgate/storage/datafile"
	"acidgate/storage/orc/internal/rle"
)

// extent is a range of bytes in a file.
type extent struct{ start, end int64 }

func (e extent) empty() bool { return e.end <= e.start }

func rangesOf(extents []extent) []datafile.Range {
	ranges := make([]datafile.Range, len(extents))
	for i, e := range extents {
		ranges[i] = datafile.Range{Start: e.start, End: e.end}
	}
	return ranges
}

// maxReadGap is the most unwanted bytes that are read to save a request.
const maxReadGap = 32 << 10

// prefetch holds parts of a file, read with few requests.
type prefetch struct {
	extents []extent // sorted and apart
	starts  []int64  // of each extent in buffer
	buffer  []byte
}

// load replaces the content with at least what is wanted, which it reorders.
func (p *prefetch) load(r io.ReaderAt, wanted []extent) (err error) {
	slices.SortFunc(wanted, func(a, b extent) int { return cmp.Compare(a.start, b.start) })
	p.extents, p.starts = p.extents[:0], p.starts[:0]
	for _, e := range wanted {
		switch last := len(p.extents) - 1; {
		case e.empty():
		case last >= 0 && e.start <= p.extents[last].end+maxReadGap:
			p.extents[last].end = max(p.extents[last].end, e.end)
		default:
			p.extents = append(p.extents, e)
		}
	}
	var size int64
	for _, e := range p.extents {
		p.starts = append(p.starts, size)
		size += e.end - e.start
	}
	if file, ok := r.(datafile.Gatherer); ok {
		if r, err = file.Gather(rangesOf(p.extents)); err != nil {
			return err
		}
	}
	p.buffer = resize(p.buffer, int(size))
	for i, e := range p.extents {
		if err := readAt(r, p.buffer[p.starts[i]:][:e.end-e.start], e.start); err != nil {
			return err
		}
	}
	return nil
}

// from returns as much of the start of e as is held.
func (p *prefetch) from(e extent) []byte {
	i := sort.Search(len(p.extents), func(i int) bool { return p.extents[i].end > e.start })
	if e.empty() || i == len(p.extents) || p.extents[i].start > e.start {
		return nil
	}
	held := p.extents[i]
	return p.buffer[p.starts[i]+e.start-held.start:][:min(e.end, held.end)-e.start]
}

// resize returns a slice of length n and any content, in s's memory if it fits.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}

// streamReader feeds a decoder with the content of a stream. How far a decoder
// reads is only estimated beforehand, so it goes back to the file if the
// prefetched bytes run out.
type streamReader struct {
	file    io.ReaderAt
	framing framing
	raw     []byte // fetched and not yet expanded
	rest    extent // not yet fetched
	buffer  []byte // expanded
	input   rle.Input
	// chunks, unless it is nil, learns the sizes of the chunks that are expanded.
	chunks *chunkSizes
}

// open starts on the part of a stream that e covers, of which raw is the start.
func (s *streamReader) open(e extent, raw []byte) *rle.Input {
	s.raw, s.rest = raw, extent{e.start + int64(len(raw)), e.end}
	s.input.Buf, s.chunks = nil, nil
	if s.input.More == nil {
		s.input.More = s.more
	}
	return &s.input
}

// fetch makes raw n bytes long, if the stream has that many left.
func (s *streamReader) fetch(n int) error {
	if len(s.raw) >= n || s.rest.empty() {
		return nil
	}
	const minFetch = 8 << 10
	extra := min(int64(max(n-len(s.raw), minFetch)), s.rest.end-s.rest.start)
	raw := make([]byte, int64(len(s.raw))+extra)
	if err := readAt(s.file, raw[copy(raw, s.raw):], s.rest.start); err != nil {
		return err
	}
	s.raw = raw
	s.rest.start += extra
	return nil
}

func (s *streamReader) more(have []byte, need int) ([]byte, error) {
	if s.framing.compression == None {
		if len(have) > 0 { // then raw was handed over whole
			s.raw = have
		}
		err := s.fetch(need)
		have, s.raw = s.raw, nil
		return have, err
	}
	s.buffer = append(s.buffer[:0], have...)
	for len(s.buffer) < need {
		if err := s.fetch(chunkHeaderSize); err != nil || len(s.raw) < chunkHeaderSize {
			return s.buffer, err
		}
		size := chunkSize(s.raw)
		if err := s.fetch(size); err != nil || len(s.raw) < size {
			return s.buffer, err
		}
		// A long read grows the buffer in few steps. A damaged file may ask for far more than it has.
		if held := len(s.buffer); held > 0 && cap(s.buffer)-held < s.framing.blockSize {
			s.buffer = slices.Grow(s.buffer, min(need-held, 15*held)+s.framing.blockSize)
		}
		buffer, err := s.framing.expandChunk(s.buffer, s.raw[:size])
		if err != nil {
			return nil, err
		}
		if s.chunks != nil {
			s.chunks.note(s.rest.start-int64(len(s.raw)), size, len(buffer)-len(s.buffer))
		}
		s.buffer, s.raw = buffer, s.raw[size:]
	}
	return s.buffer, nil
}
