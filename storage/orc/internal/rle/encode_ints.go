package rle

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	maxShortRepeat = 10
	// splitBits is about what it costs to interrupt a run for a repeat.
	splitBits = 56
	// maxPatches leaves room in a list of 31 for the entries that bridge gaps.
	maxPatches = 29
	maxGap     = 255
	// maxPatchedBits keeps a base, and a patch with its gap, within 64 bits.
	maxPatchedBits = 55
)

// AppendInts appends the version 2 encoding of values.
func AppendInts(dst []byte, values []int64, signed bool) []byte {
	e := intEncoder{signed: signed}
	for len(values) > 0 {
		n := min(len(values), MaxRun)
		dst = e.block(dst, values[:n])
		values = values[n:]
	}
	return dst
}

type intEncoder struct {
	signed bool
	work   [MaxRun]uint64
}

func (e *intEncoder) stored(v int64) uint64 {
	if e.signed {
		return zigzag(v)
	}
	return uint64(v)
}

// block cuts values at each repeat that is long enough to pay for the cut.
func (e *intEncoder) block(dst []byte, values []int64) []byte {
	var differing uint64
	for _, v := range values {
		differing |= uint64(v ^ values[0])
	}
	if differing == 0 && len(values) >= minRepeat {
		return e.repeat(dst, values[0], len(values))
	}
	worthwhile := minRepeat + splitBits/max(bits.Len64(differing), 1)
	// Such a repeat covers one of the windows, and a few values rule out most of those.
	done, window := 0, (worthwhile+1)/2
	for i := 0; i+window <= len(values); i += window {
		v := values[i]
		if (v^values[i+1])|(v^values[i+window/2])|(v^values[i+window-1]) != 0 {
			continue
		}
		start, end := i, i+1
		for start > done && values[start-1] == v {
			start--
		}
		for end < len(values) && values[end] == v {
			end++
		}
		if end-start >= worthwhile {
			dst = e.repeat(e.literals(dst, values[done:start]), v, end-start)
			done, i = end, end-window
		}
	}
	return e.literals(dst, values[done:])
}

func (e *intEncoder) repeat(dst []byte, v int64, n int) []byte {
	if n > maxShortRepeat {
		return e.deltaHeader(dst, 0, n, v, 0)
	}
	u := e.stored(v)
	size := max((bits.Len64(u)+7)/8, 1)
	return appendBigEndian(append(dst, byte((size-1)<<3|(n-minRepeat))), u, size)
}

// literals writes one run in the sub-encoding that suits it.
func (e *intEncoder) literals(dst []byte, values []int64) []byte {
	if len(values) == 0 {
		return dst
	}
	low, high := bounds(values)
	width := roundWidth(bits.Len64(e.stored(low) | e.stored(high)))
	if len(values) >= minRepeat && high-low >= 0 && (e.signed || low >= 0) {
		if out, ok := e.monotonic(dst, values, width); ok {
			return out
		}
		if out, ok := e.patched(dst, values, low, high, width); ok {
			return out
		}
	}
	work := e.work[:len(values)]
	if e.signed {
		for i, v := range values {
			work[i] = zigzag(v)
		}
	} else {
		for i, v := range values {
			work[i] = uint64(v)
		}
	}
	return appendPacked(appendHeader(dst, direct, widthCodes[width], len(values)), work, width)
}

// bounds returns the least and the greatest of some values. Inlined where those
// index a table, it would be compiled with branches, which random values defeat.
//
//go:noinline
func bounds(values []int64) (low, high int64) {
	low, high = values[0], values[0]
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d := values[0], values[1], values[2], values[3]
		low, high = min(low, min(min(a, b), min(c, d))), max(high, max(max(a, b), max(c, d)))
	}
	for _, v := range values {
		low, high = min(low, v), max(high, v)
	}
	return low, high
}

// monotonic uses the delta sub-encoding, if values allow it and it is narrower.
func (e *intEncoder) monotonic(dst []byte, values []int64, directWidth int) ([]byte, bool) {
	first := values[1] - values[0]
	sign, fixed := first>>63|1, true
	steps := e.work[:len(values)-2]
	var all uint64
	for i := range steps {
		step := values[i+2] - values[i+1]
		if step*sign < 0 {
			return nil, false
		}
		fixed = fixed && step == first
		steps[i] = uint64(step * sign)
		all |= steps[i]
	}
	if fixed {
		return e.deltaHeader(dst, 0, len(values), values[0], first), true
	}
	width := roundWidth(max(bits.Len64(all), 2)) // the code of width 1 means a fixed step
	if width >= directWidth {
		return nil, false
	}
	if first == 0 { // readers disagree on the direction of such a run
		repeats := 2
		for values[repeats] == values[0] {
			repeats++
		}
		if len(values) < 8*repeats {
			return nil, false
		}
		return e.literals(e.literals(dst, values[:repeats-1]), values[repeats-1:]), true
	}
	return appendPacked(e.deltaHeader(dst, widthCodes[width], len(values), values[0], first), steps, width), true
}

// patched stores distances from the lowest value, with the high bits of a few
// outliers apart, if that saves a quarter of the space.
func (e *intEncoder) patched(dst []byte, values []int64, low, high int64, directWidth int) ([]byte, bool) {
	magnitude, full := uint64(max(low, -low)), bits.Len64(uint64(high-low))
	if len(values) < 16 || directWidth <= 4 || full > maxPatchedBits || bits.Len64(magnitude) > maxPatchedBits {
		return nil, false
	}
	allowed := min(maxPatches, len(values)/16)
	if !fewBeyond(values, low, 3*directWidth/4, allowed) {
		return nil, false
	}
	var lengths [65]int
	for _, v := range values {
		lengths[bits.Len64(uint64(v-low))]++
	}
	width, outliers := full, 0
	for width > 1 && outliers+lengths[width] <= allowed {
		outliers += lengths[width]
		width--
	}
	width = roundWidth(width)
	patchWidth := roundWidth(max(full-width, 1))
	size := len(values)*width + (outliers+1)*roundWidth(patchWidth+8) + 64
	if 4*size > 3*len(values)*directWidth {
		return nil, false
	}

	patches := make([]uint64, 0, 31)
	work := e.work[:len(values)]
	last, widestGap := 0, 1
	for i, v := range values {
		u := uint64(v - low)
		work[i] = u & (1<<width - 1)
		if u == work[i] {
			continue
		}
		gap := i - last
		widestGap = max(widestGap, min(gap, maxGap))
		for ; gap > maxGap; gap -= maxGap {
			patches = append(patches, maxGap<<patchWidth)
		}
		patches, last = append(patches, uint64(gap)<<patchWidth|u>>width), i
	}
	if len(patches) == 0 { // readers expect an entry, so give one that changes nothing
		patches = append(patches, 0)
	}
	gapWidth, baseBytes := bits.Len(uint(widestGap)), bits.Len64(magnitude)/8+1
	if low < 0 {
		magnitude |= 1 << (8*baseBytes - 1)
	}
	dst = appendHeader(dst, patchedBase, widthCodes[width], len(values))
	dst = append(dst, byte(baseBytes-1)<<5|widthCodes[patchWidth], byte((gapWidth-1)<<5|len(patches)))
	dst = appendPacked(appendBigEndian(dst, magnitude, baseBytes), work, width)
	return appendPacked(dst, patches, roundWidth(patchWidth+gapWidth)), true
}

// fewBeyond reports whether at most so many values lie further from low than the width reaches.
func fewBeyond(values []int64, low int64, width, allowed int) bool {
	for _, v := range values {
		if uint64(v-low)>>(width&63) != 0 {
			allowed--
		}
		if allowed < 0 {
			return false
		}
	}
	return true
}

// AppendVarints appends each value in zigzag form as a base-128 number.
func AppendVarints(dst []byte, values []int64) []byte {
	for part := range slices.Chunk(values, MaxRun) {
		at := len(dst)
		dst = slices.Grow(dst, len(part)*binary.MaxVarintLen64)
		dst = dst[:cap(dst)]
		for _, v := range part {
			u := zigzag(v)
			if u >= 1<<28 {
				at += binary.PutUvarint(dst[at:], u)
				continue
			}
			// Lengths are unpredictable, so all four groups of bits are written, and some kept.
			groups := uint32(u&0x7f | u<<1&0x7f00 | u<<2&0x7f0000 | u<<3&0x7f000000)
			last := (bits.Len32(groups|1) - 1) >> 3
			binary.LittleEndian.PutUint32(dst[at:], groups|0x808080>>((24-8*last)&31))
			at += last + 1
		}
		dst = dst[:at]
	}
	return dst
}

func (e *intEncoder) deltaHeader(dst []byte, code byte, n int, base, step int64) []byte {
	dst = binary.AppendUvarint(appendHeader(dst, delta, code, n), e.stored(base))
	return binary.AppendVarint(dst, step)
}

func appendHeader(dst []byte, encoding, code byte, n int) []byte {
	return append(dst, encoding|code<<1|byte((n-1)>>8), byte(n-1))
}

func appendBigEndian(dst []byte, u uint64, size int) []byte {
	for size--; size >= 0; size-- {
		dst = append(dst, byte(u>>(8*size)))
	}
	return dst
}
