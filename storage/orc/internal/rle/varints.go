package rle

import (
	"encoding/binary"
	"math/bits"
)

// continued has the bit of each of eight bytes that says that its number goes on.
const continued = 0x8080808080808080

// Varints decodes signed base-128 numbers for as long as they fit 63 bits and
// are wholly at hand, and returns how many it did. Varint128 reads the others.
func (in *Input) Varints(dst []int64) int {
	done := 0
	for len(dst)-done >= varintWindow && len(in.Buf) >= varintWindow+8 {
		n, size := windowOfVarints((*[varintWindow]int64)(dst[done:]), (*[varintWindow + 8]byte)(in.Buf))
		if n == 0 {
			break
		}
		done, in.Buf = done+n, in.Buf[size:]
	}
	return done + in.eachVarint(dst[done:])
}

const varintWindow = 64

// windowOfVarints decodes the numbers that end within a window, up to the first
// of more than 8 bytes, and returns their count and size. It finds all the ends
// first, so that no branch depends on a number's length.
func windowOfVarints(dst *[varintWindow]int64, src *[varintWindow + 8]byte) (n, size int) {
	var ends uint64
	for at := 0; at < varintWindow; at += 8 {
		ends |= ^binary.LittleEndian.Uint64(src[at:]) & continued * 0x0002040810204081 >> 56 << at
	}
	if ends == 1<<varintWindow-1 {
		for i := range dst {
			dst[i] = unzigzag(uint64(src[i]))
		}
		return varintWindow, varintWindow
	}
	for ; ends != 0; ends &= ends - 1 {
		word := binary.LittleEndian.Uint64(src[size&(varintWindow-1):])
		stops := ^word & continued
		if stops == 0 {
			break
		}
		word &= (stops - 1) &^ stops &^ continued
		word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
		word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
		dst[n&(varintWindow-1)] = unzigzag(word&0x0fffffff | word>>32<<28)
		n, size = n+1, bits.TrailingZeros64(ends)+1
	}
	return n, size
}

// eachVarint is Varints, a byte at a time.
func (in *Input) eachVarint(dst []int64) int {
	buf, at := in.Buf, 0
	for i := range dst {
		var u uint64
		end := at
		for shift := uint(0); ; shift += 7 {
			if end >= len(buf) || shift == 63 {
				in.Buf = buf[at:]
				return i
			}
			b := buf[end]
			end++
			u |= uint64(b&0x7f) << (shift & 63)
			if b < 0x80 {
				break
			}
		}
		dst[i], at = unzigzag(u), end
	}
	in.Buf = buf[at:]
	return len(dst)
}
