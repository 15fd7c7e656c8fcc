package fileio

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"sync"
)

// checksumBlock is how many bytes of a file each checksum covers. It is part
// of the stored format.
const checksumBlock = 64 << 10

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// SummingWriter counts and checksums what passes through it.
type SummingWriter struct {
	To   io.Writer
	Size int64
	// Sums has the checksum of each block so far; the last may yet change.
	Sums []byte
}

func (w *SummingWriter) Write(p []byte) (int, error) {
	n, err := w.To.Write(p)
	for p = p[:n]; len(p) > 0; {
		used := int(w.Size % checksumBlock)
		if used == 0 {
			w.Sums = append(w.Sums, 0, 0, 0, 0)
		}
		piece, sum := p[:min(len(p), checksumBlock-used)], w.Sums[len(w.Sums)-4:]
		binary.BigEndian.PutUint32(sum, crc32.Update(binary.BigEndian.Uint32(sum), castagnoli, piece))
		w.Size += int64(len(piece))
		p = p[len(piece):]
	}
	return n, err
}

// verifyingReader returns only bytes whose whole block matches its checksum.
// It is for one goroutine.
type verifyingReader struct {
	from io.ReaderAt
	size int64
	sums []byte
	// edge is the last block that was needed only in part, and edgeAt is its
	// offset. The streams of a column are neighbours, so it is often reused.
	edge   []byte
	edgeAt int64
}

func (r *verifyingReader) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 || offset+int64(len(p)) > r.size {
		return 0, io.ErrUnexpectedEOF
	}
	for rest := p; len(rest) > 0; {
		n := len(rest) / checksumBlock * checksumBlock
		if start := offset - offset%checksumBlock; start != offset || n == 0 {
			if err := r.loadEdge(start); err != nil {
				return 0, err
			}
			n = copy(rest, r.edge[offset-start:])
		} else if err := r.readBlocks(rest[:n], offset); err != nil {
			return 0, err
		}
		rest, offset = rest[n:], offset+int64(n)
	}
	return len(p), nil
}

var edges = sync.Pool{New: func() any { return new([checksumBlock]byte) }}

// release ends its use.
func (r *verifyingReader) release() {
	if r.edge != nil {
		edges.Put((*[checksumBlock]byte)(r.edge[:checksumBlock]))
		r.edge = nil
	}
}

func (r *verifyingReader) loadEdge(start int64) error {
	if len(r.edge) > 0 && r.edgeAt == start {
		return nil
	}
	if r.edge == nil {
		r.edge = edges.Get().(*[checksumBlock]byte)[:]
	}
	r.edge, r.edgeAt = r.edge[:min(checksumBlock, r.size-start)], start
	err := r.readBlocks(r.edge, start)
	if err != nil {
		r.edge = r.edge[:0]
	}
	return err
}

// readBlocks reads whole blocks, and checks them.
func (r *verifyingReader) readBlocks(p []byte, offset int64) error {
	if n, err := r.from.ReadAt(p, offset); n < len(p) {
		return err
	}
	for ; len(p) > 0; offset += checksumBlock {
		block, at := p[:min(len(p), checksumBlock)], int(offset/checksumBlock*4)
		if at+4 > len(r.sums) || crc32.Checksum(block, castagnoli) != binary.BigEndian.Uint32(r.sums[at:]) {
			return fmt.Errorf("checksum mismatch in bytes %d to %d", offset, offset+int64(len(block))-1)
		}
		p = p[len(block):]
	}
	return nil
}
