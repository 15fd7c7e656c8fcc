package types

import (
	"math"
	"math/bits"
	"strconv"
)

// appendFloat appends the fewest digits that read back as f.
func appendFloat(dst []byte, k Kind, f float64) []byte {
	size, plainBelow := 64, 1e15
	if k == Float4 {
		size, plainBelow = 32, 1e6
	}
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs >= plainBelow:
		return appendLargeFloat(dst, f, size)
	case abs != 0 && abs < 1e-4 && (k == Float8 || float32(abs) < 1e-4):
		return strconv.AppendFloat(dst, f, 'e', -1, size)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, size)
}

// appendLargeFloat takes more digits where the fewest lie just halfway to the next float. Go counts on
// the reader to round those to the even one, and PostgreSQL does not. Only whole numbers can be such.
func appendLargeFloat(dst []byte, f float64, size int) []byte {
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'e', -1, size)
	count, halfway := readDigits(dst[start:], size)
	for retry := halfway; retry; {
		dst = strconv.AppendFloat(dst[:start], f, 'e', count, size)
		back, _ := strconv.ParseFloat(alias(dst[start:]), size)
		count, halfway = readDigits(dst[start:], size)
		retry = halfway || back != f && (size == 64 || float32(back) != float32(f))
	}
	return dst
}

// readDigits counts the digits of a text such as -1.5e+10, and reports whether it is a whole number halfway between two floats of that size.
func readDigits(text []byte, size int) (count int, halfway bool) {
	var digits uint64
	i := 0
	for ; text[i] != 'e'; i++ {
		if digit := text[i] - '0'; digit < 10 {
			digits, count = digits*10+uint64(digit), count+1
		}
	}
	exponent, _ := strconv.Atoi(alias(text[i+1:]))
	// Such a number has one bit more than a float holds. Each ten is a five and a zero bit.
	significant, odd := 54, digits>>bits.TrailingZeros64(digits)
	if size == 32 {
		significant = 25
	}
	for tens := exponent + 1 - count; tens > 0 && bits.Len64(odd) <= significant; tens-- {
		odd *= 5
	}
	return count, exponent+1 >= count && bits.Len64(odd) == significant
}
