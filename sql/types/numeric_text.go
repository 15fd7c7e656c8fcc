package types

import (
	"encoding/binary"
	"strconv"
	"strings"

	"acidgate/sql/sqlerr"
)

// numeral is a number as it was written, with any number of digits.
type numeral struct {
	negative        bool
	whole, fraction string
	exponent        int
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' < 10 {
		i++
	}
	return s[:i], s[i:]
}

func cutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

func noSpecialNumeric(what string) error {
	return sqlerr.Unsupported("numeric %s", what).WithHint("Only real and double precision have NaN and Infinity.")
}

func parseNumeral(text string) (n numeral, err error) {
	var rest string
	n.negative, rest = cutSign(trimSpace(text))
	n.whole, rest = cutDigits(rest)
	if rest != "" && rest[0] == '.' {
		n.fraction, rest = cutDigits(rest[1:])
	}
	if n.whole == "" && n.fraction == "" {
		if word := strings.ToLower(strings.TrimLeft(trimSpace(text), "+-")); word == "nan" || word == "inf" || word == "infinity" {
			return n, noSpecialNumeric(trimSpace(text))
		}
		return n, badText(Numeric, text)
	}
	if rest == "" {
		return n, nil
	}
	_, unsigned := cutSign(rest[1:])
	if digits, tail := cutDigits(unsigned); rest[0]|0x20 != 'e' || digits == "" || tail != "" {
		return n, badText(Numeric, text)
	}
	exponent, err := strconv.ParseInt(rest[1:], 10, 31)
	if err != nil {
		return n, tooManyDigits()
	}
	n.exponent = int(exponent)
	return n, nil
}

// round brings the numeral to a scale, halves away from zero. It is not ok
// beyond MaxDigits.
func (n numeral) round(scale int) (_ number, exact, ok bool) {
	out := number{negative: n.negative, scale: scale}
	keep := len(n.whole) + n.exponent + scale
	exact, up := true, false
	for _, part := range [...]string{n.whole, n.fraction} {
		for i := range len(part) {
			digit := uint64(part[i] - '0')
			switch {
			case keep <= 0:
				exact, up = exact && digit == 0, up || keep == 0 && digit >= 5
			case out.hi == 0 && out.lo < 1e18:
				out.lo = out.lo*10 + digit
			case !out.fits(MaxDigits - 1):
				return out, exact, false
			default:
				out.magnitude, _ = out.mulAdd(10, digit)
			}
			keep--
		}
	}
	if up {
		out.magnitude, _ = out.mulAdd(1, 1)
	}
	out.magnitude, ok = out.shiftUp(max(keep, 0))
	return out, exact, ok
}

// exact returns the numeric with the digits written, less trailing zeros that do not fit.
func (n numeral) exact() (Value, error) {
	for scale := min(max(len(n.fraction)-n.exponent, 0), MaxDigits); scale >= 0; scale-- {
		out, exact, ok := n.round(scale)
		if !exact {
			break
		}
		if ok {
			return out.value(), nil
		}
	}
	return Null, tooManyDigits()
}

func (n numeral) as(t Type, mayRound bool) (Value, error) {
	if t.Precision == 0 || t.Whole > 0 {
		return n.exact()
	}
	out, exact, ok := n.round(int(t.Scale))
	if err := t.checkFit(out, exact, ok, mayRound); err != nil {
		return Null, err
	}
	return t.shown(out), nil
}

func parseNumeric(t Type, text string, mayRound bool) (Value, error) {
	n, err := parseNumeral(text)
	if err != nil {
		return Null, err
	}
	return n.as(t, mayRound)
}

func appendNumeric(dst []byte, v Value) []byte {
	n := numberOf(v)
	if n.negative {
		dst = append(dst, '-')
	}
	var buffer [MaxDigits + 2]byte
	digits := n.append(buffer[:0])
	point := len(digits) - n.scale
	switch {
	case n.scale <= 0:
		return append(dst, digits...)
	case point > 0:
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	}
	dst = append(dst, '0', '.')
	for range -point {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// The binary form is four 16-bit words (the count of base-10000 digits, the
// weight of the first, the sign and the scale), and then the digits.
const (
	numericHeader   = 8
	numericNegative = 0x4000
	numericNaN      = 0xC000
	numericMaxScale = 0x3FFF
)

func appendBinaryNumeric(dst []byte, v Value) []byte {
	n := numberOf(v)
	var buffer [MaxDigits/4 + 3]uint16
	groups, m := buffer[:0], n.magnitude // least significant first
	var group uint64
	if partial := n.scale % 4; partial != 0 {
		m, group = m.divide(powersOfTen[partial].lo)
		groups = append(groups, uint16(group*powersOfTen[4-partial].lo))
	}
	for m != (magnitude{}) {
		m, group = m.divide(10000)
		groups = append(groups, uint16(group))
	}
	weight, sign := len(groups)-1-(n.scale+3)/4, 0
	for len(groups) > 0 && groups[0] == 0 {
		groups = groups[1:]
	}
	if len(groups) == 0 {
		weight = 0
	}
	if n.negative {
		sign = numericNegative
	}
	for _, word := range [...]int{len(groups), weight, sign, n.scale} {
		dst = binary.BigEndian.AppendUint16(dst, uint16(word))
	}
	for i := len(groups) - 1; i >= 0; i-- {
		dst = binary.BigEndian.AppendUint16(dst, groups[i])
	}
	return dst
}

func parseBinaryNumeric(t Type, data []byte) (Value, error) {
	word := func(i int) int { return int(binary.BigEndian.Uint16(data[2*i:])) }
	if len(data) < numericHeader || len(data) != numericHeader+2*word(0) {
		return Null, badBinary(t)
	}
	count, weight, sign, scale := word(0), int(int16(word(1))), word(2), word(3)
	if sign >= numericNaN {
		return Null, noSpecialNumeric("NaN or Infinity")
	}
	if sign&^numericNegative != 0 || scale > numericMaxScale {
		return Null, badBinary(t)
	}
	digits := make([]byte, 0, 4*count)
	for i := range count {
		g := word(numericHeader/2 + i)
		if g > 9999 {
			return Null, badBinary(t)
		}
		digits = append(digits, byte('0'+g/1000), byte('0'+g/100%10), byte('0'+g/10%10), byte('0'+g%10))
	}
	// The scale cuts the digits short, or calls for more zeros.
	keep := max(0, 4*(weight+1)+scale)
	n := numeral{negative: sign != 0, whole: string(digits[:min(keep, len(digits))]), exponent: -scale}
	if count > 0 {
		n.whole += strings.Repeat("0", keep-len(n.whole))
	}
	return n.as(t, false)
}
