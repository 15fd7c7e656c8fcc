// Package arena lends decoders memory that is used again.
package arena

import "unsafe"

// Arena is memory for arrays that are used once. Reusing it spares the zeroing,
// the page faults and the collections that new memory costs. It is for one
// goroutine at a time. A nil Arena hands out new memory.
type Arena struct {
	block []uint64
	// used counts the words handed out since the last Reset, also beyond block.
	used int
}

// Reset takes back all that was handed out, which must no longer be in use.
func (a *Arena) Reset() {
	if a.used > len(a.block) {
		a.block = make([]uint64, a.used+a.used/4)
	}
	a.used = 0
}

// Size returns the bytes that the arena holds for reuse.
func (a *Arena) Size() int { return 8 * len(a.block) }

// Borrow returns n values of any content. T must hold no pointers.
func Borrow[T any](a *Arena, n int) []T {
	if a == nil || n == 0 {
		return make([]T, n)
	}
	var v T
	start := a.used
	if a.used += (n*int(unsafe.Sizeof(v)) + 7) / 8; a.used > len(a.block) {
		return make([]T, n)
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&a.block[start])), n)
}
