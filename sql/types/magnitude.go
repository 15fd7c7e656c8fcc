package types

import (
	"cmp"
	"math/bits"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow/decimal128"
)

// magnitude is the absolute value of a numeric's digits. Unlike decimal128's,
// its arithmetic notices overflow and does not allocate.
type magnitude struct{ hi, lo uint64 }

// wordDigits is the largest power of ten that fits 64 bits.
const wordDigits = 19

var powersOfTen = func() (p [MaxDigits + 1]magnitude) {
	p[0].lo = 1
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].mulAdd(10, 0)
	}
	return p
}()

func magnitudeOf(n decimal128.Num) (m magnitude, negative bool) {
	if negative = n.HighBits() < 0; negative {
		n = n.Negate()
	}
	return magnitude{uint64(n.HighBits()), n.LowBits()}, negative
}

func (m magnitude) signed(negative bool) decimal128.Num {
	n := decimal128.New(int64(m.hi), m.lo)
	if negative {
		return n.Negate()
	}
	return n
}

func (m magnitude) compare(o magnitude) int {
	if m.hi != o.hi {
		return cmp.Compare(m.hi, o.hi)
	}
	return cmp.Compare(m.lo, o.lo)
}

// fits reports whether m has at most so many digits.
func (m magnitude) fits(digits int) bool {
	limit := powersOfTen[digits]
	return m.hi < limit.hi || m.hi == limit.hi && m.lo < limit.lo
}

// digits is 0 for zero.
func (m magnitude) digits() int {
	length := bits.Len64(m.lo)
	if m.hi != 0 {
		length = 64 + bits.Len64(m.hi)
	}
	// 1233/4096 is just under log10(2).
	n := length * 1233 >> 12
	if m.fits(n) {
		return n
	}
	return n + 1
}

func (m magnitude) mulAdd(factor, addend uint64) (_ magnitude, ok bool) {
	carry, lo := bits.Mul64(m.lo, factor)
	over, hi := bits.Mul64(m.hi, factor)
	lo, c := bits.Add64(lo, addend, 0)
	hi, c = bits.Add64(hi, carry, c)
	return magnitude{hi, lo}, over == 0 && c == 0
}

func (m magnitude) divide(divisor uint64) (_ magnitude, remainder uint64) {
	if m.hi == 0 {
		return magnitude{lo: m.lo / divisor}, m.lo % divisor
	}
	lo, remainder := bits.Div64(m.hi%divisor, m.lo, divisor)
	return magnitude{m.hi / divisor, lo}, remainder
}

// shiftUp appends n zeros. It is not ok if that makes more than MaxDigits.
func (m magnitude) shiftUp(n int) (_ magnitude, ok bool) {
	if m == (magnitude{}) {
		return m, true
	}
	if n > MaxDigits || !m.fits(MaxDigits-n) {
		return m, false
	}
	for ; n > 0; n -= wordDigits {
		m, _ = m.mulAdd(powersOfTen[min(n, wordDigits)].lo, 0)
	}
	return m, true
}

// shiftDown drops n digits, and rounds halves up.
func (m magnitude) shiftDown(n int) (_ magnitude, exact bool) {
	exact = true
	for n = min(n, MaxDigits+2); n > 0; n -= wordDigits {
		divisor := powersOfTen[min(n, wordDigits)].lo
		var rest uint64
		m, rest = m.divide(divisor)
		exact = exact && rest == 0
		if n <= wordDigits && rest >= divisor/2 {
			m, _ = m.mulAdd(1, 1)
		}
	}
	return m, exact
}

// trim drops up to limit trailing zeros, and returns how many it dropped.
func (m magnitude) trim(limit int) (_ magnitude, dropped int) {
	for m.hi != 0 && dropped < limit {
		// Each ten has a two, so the zero bits bound the zeros.
		step := min(limit-dropped, wordDigits, bits.TrailingZeros64(m.lo))
		quotient, rest := m.divide(powersOfTen[step].lo)
		if rest != 0 {
			_, step = magnitude{lo: rest}.trim(step)
			quotient, _ = m.divide(powersOfTen[step].lo)
			return quotient, dropped + step
		} else if step == 0 {
			return m, dropped
		}
		m, dropped = quotient, dropped+step
	}
	// The compiler multiplies, where it knows the divisor.
	for ; dropped+4 <= limit && m.lo%10000 == 0; dropped += 4 {
		m.lo /= 10000
	}
	for ; dropped < limit && m.lo%10 == 0; dropped++ {
		m.lo /= 10
	}
	return m, dropped
}

func (m magnitude) append(dst []byte) []byte {
	if m.hi == 0 {
		return strconv.AppendUint(dst, m.lo, 10)
	}
	high, low := m.divide(powersOfTen[wordDigits].lo)
	dst = high.append(dst)
	for range wordDigits - max(1, magnitude{lo: low}.digits()) {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, low, 10)
}
