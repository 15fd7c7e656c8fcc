package manifest

import (
	"math/bits"
	"unsafe"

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

// clearBits has, for each byte, the places of its bits that are not set.
var clearBits = func() (places [256][8]uint32) {
	for b := range places {
		for n, live := 0, ^uint8(b); live != 0; n, live = n+1, live&(live-1) {
			places[b][n] = uint32(bits.TrailingZeros8(live))
		}
	}
	return places
}()

// KeepIn is Keep, into an arena, which may be nil.
func (m *RowMask) KeepIn(memory *arena.Arena) []uint32 {
	if m.Words == nil {
		return nil
	}
	keep := arena.Borrow[uint32](memory, m.Left())
	rest := keep
	for w, word := range m.Words {
		base := uint32(w * 64)
		if len(rest) < 64+8 {
			for live := ^word; live != 0 && len(rest) > 0; live &= live - 1 {
				rest[0], rest = base+uint32(bits.TrailingZeros64(live)), rest[1:]
			}
			continue
		}
		// Eight places are written, two at a time, however many count. So no branch depends on a bit.
		const pair = 1<<32 + 1
		window, n, bases := (*[64 + 8]uint32)(rest), 0, uint64(base)*pair
		for range 8 {
			to, from := (*[4]uint64)(unsafe.Pointer(&window[n&63])), (*[4]uint64)(unsafe.Pointer(&clearBits[uint8(word)]))
			to[0], to[1], to[2], to[3] = from[0]+bases, from[1]+bases, from[2]+bases, from[3]+bases
			n, word, bases = n+bits.OnesCount8(^uint8(word)), word>>8, bases+8*pair
		}
		rest = rest[n:]
	}
	return keep
}

// DropAll drops the rows that another mask does, whose first row is at a place in this one.
func (m *RowMask) DropAll(other RowMask, at int) {
	for w, word := range other.Words {
		if word == 0 {
			continue
		}
		m.Drop(at + w*64 + bits.TrailingZeros64(word))
		if m.Words[at>>6+w] |= word << (at & 63); word>>(64-at&63) != 0 {
			m.Words[at>>6+w+1] |= word >> (64 - at&63)
		}
	}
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
