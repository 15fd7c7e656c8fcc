package rle

import "encoding/binary"

// widths gives the bit width that each 5-bit code stands for.
var widths = [32]int{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

// widthCodes gives the code of the narrowest width that holds so many bits.
var widthCodes = func() (codes [65]byte) {
	code := byte(0)
	for n := range codes {
		if widths[code] < n {
			code++
		}
		codes[n] = code
	}
	return codes
}()

func roundWidth(n int) int { return widths[widthCodes[n]] }

func packedSize(count, width int) int { return (count*width + 7) / 8 }

// appendPacked appends values, each of which fits the width.
func appendPacked(dst []byte, values []uint64, width int) []byte {
	// Eight values take exactly width bytes, and narrow ones fit a word or two.
	w := uint(width) & 63
	for ; width <= 16 && len(values) >= 8; values = values[8:] {
		high := ((values[0]<<w|values[1])<<w|values[2])<<w | values[3]
		low := ((values[4]<<w|values[5])<<w|values[6])<<w | values[7]
		end, spare := len(dst)+width, 64-4*w
		high, low = high<<spare, low<<spare
		dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, high|low>>(4*w)), low<<spare)[:end]
	}
	var word uint64
	free := 64
	for _, v := range values {
		if free -= width; free > 0 {
			word |= v << (free & 63)
			continue
		}
		dst = binary.BigEndian.AppendUint64(dst, word|v>>(-free&63))
		free += 64
		word = v << uint(free)
	}
	dst = binary.BigEndian.AppendUint64(dst, word)
	return dst[:len(dst)-free/8]
}
