package manifest

import (
	"math/bits"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"acidgate/storage/arena"
)

// RowMask marks the rows of a chunk that are dropped. It takes no memory until
// one is.
type RowMask struct {
	Rows  int
	Words []uint64
}

// Drop marks the row at a place.
func (m *RowMask) Drop(i int) {
	if m.Words == nil {
		m.Words = make([]uint64, (m.Rows+63)/64)
	}
	m.Words[i>>6] |= 1 << (i & 63)
}

// Dropped reports whether the row at a place is marked.
func (m *RowMask) Dropped(i int) bool { return m.Words != nil && m.Words[i>>6]>>(i&63)&1 != 0 }

// DropRun drops those of n rows, from place at, whose row ids are in deleted,
// which may be nil. Their row ids count up from first.
func (m *RowMask) DropRun(deleted *roaring64.Bitmap, first int64, at, n int) {
	// Below this length, look-ups cost less than an iterator.
	const shortRun = 8
	switch {
	case deleted == nil:
	case n < shortRun || first < 0:
		for i := range n {
			if deleted.Contains(uint64(first + int64(i))) {
				m.Drop(at + i)
			}
		}
	default:
		it := deleted.Iterator()
		for it.AdvanceIfNeeded(uint64(first)); it.HasNext(); {
			i := it.Next() - uint64(first)
			if i >= uint64(n) {
				break
			}
			m.Drop(at + int(i))
		}
	}
}

// Keep returns the places of the rows that are left, or nil if all are.
func (m *RowMask) Keep() []uint32 { return m.KeepIn(nil) }

// KeepIn is Keep, into an arena, which may be nil.
func (m *RowMask) KeepIn(memory *arena.Arena) []uint32 {
	if m.Words == nil {
		return nil
	}
	left := m.Left()
	if left == 0 {
		return []uint32{}
	}
	keep := arena.Borrow[uint32](memory, left)
	rest := keep
	for w, word := range m.Words {
		base := uint32(w * 64)
		if word == 0 && len(rest) >= 64 {
			for i := range (*[64]uint32)(rest) {
				rest[i] = base + uint32(i)
			}
			rest = rest[64:]
			continue
		}
		for live := ^word; live != 0 && len(rest) > 0; live &= live - 1 {
			rest[0], rest = base+uint32(bits.TrailingZeros64(live)), rest[1:]
		}
	}
	return keep
}

// Left returns the number of rows that are not dropped.
func (m *RowMask) Left() int {
	left := m.Rows
	for _, word := range m.Words {
		left -= bits.OnesCount64(word)
	}
	return left
}

// Slice returns the mask of some of the rows. It must start at a multiple of 64, and end at one or at the end.
func (m *RowMask) Slice(from, to int) RowMask {
	if m.Words == nil {
		return RowMask{Rows: to - from}
	}
	return RowMask{to - from, m.Words[from/64 : (to+63)/64]}
}
