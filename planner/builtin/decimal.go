package builtin

import (
	"math/big"
	"math/bits"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// decimal is the exact number n ÷ 10^scale, of any size. Its methods change
// neither their receiver nor their arguments.
type decimal struct {
	n     wideInt
	scale int
}

// significantDigits is how many digits PostgreSQL promises of an inexact result.
const significantDigits = 16

var (
	errDivisionByZero  = sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	errNumericOverflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format").
				WithHint("A numeric holds at most 38 digits. Cast the arguments to a smaller scale, or to double precision.")
)

var powersOfTen = func() (powers [160]wideInt) {
	powers[0] = wideOf(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].mul(wideOf(10))
	}
	return powers
}()

func tenTo(n int) wideInt {
	if n < len(powersOfTen) {
		return powersOfTen[n]
	}
	return hugePowerOfTen(n)
}

func hugePowerOfTen(n int) wideInt {
	return wideOfBig(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil))
}

func decimalOf(v types.Value) decimal {
	n, scale := v.Decimal()
	return decimal{wideInt{hi: n.HighBits(), lo: n.LowBits()}, scale}
}

func wholeDecimal(i int64) decimal { return decimal{wideOf(i), 0} }

// digits counts the digits of n, of which zero has none.
func (d decimal) digits() int {
	if d.n.isInt64() {
		return wordDigits(uint64(max(d.n.int64(), -d.n.int64())))
	}
	size := d.n.abs()
	n := size.bitLen() * 30102 / 100000
	for !size.less(tenTo(n)) {
		n++
	}
	return n
}

func wordDigits(size uint64) int {
	// 1233/4096 is just under log10(2).
	n := bits.Len64(size) * 1233 >> 12
	if size >= powersOfTen[n].lo {
		n++
	}
	return n
}

func (d decimal) integerDigits() int { return max(d.digits()-d.scale, 0) }

// round returns d at another scale, which may be negative.
func (d decimal) round(scale int) decimal {
	switch {
	case scale == d.scale:
		return d
	case scale > d.scale:
		return decimal{d.n.mul(tenTo(scale - d.scale)), scale}
	}
	return decimal{d.n.quoRounded(tenTo(d.scale - scale)), scale}
}

func (d decimal) truncate(scale int) decimal {
	if scale >= d.scale {
		return d.round(scale)
	}
	return decimal{d.n.quo(tenTo(d.scale - scale)), scale}
}

// trim drops the trailing zeros of the fraction.
func (d decimal) trim() decimal {
	for d.scale > 0 && d.n.rem(tenTo(1)).sign() == 0 {
		d = d.truncate(d.scale - 1)
	}
	return d
}

// aligned applies an operation on integers to d and e at their greater scale.
func (d decimal) aligned(e decimal, op func(a, b wideInt) wideInt) decimal {
	if d.scale < e.scale {
		d = d.round(e.scale)
	} else if e.scale < d.scale {
		e = e.round(d.scale)
	}
	return decimal{op(d.n, e.n), d.scale}
}

func (d decimal) add(e decimal) decimal { return d.aligned(e, wideInt.add) }
func (d decimal) sub(e decimal) decimal { return d.aligned(e, wideInt.sub) }
func (d decimal) cmp(e decimal) int     { return d.sub(e).n.sign() }
func (d decimal) abs() decimal          { return decimal{d.n.abs(), d.scale} }
func (d decimal) neg() decimal          { return decimal{d.n.neg(), d.scale} }
func (d decimal) mul(e decimal) decimal { return decimal{d.n.mul(e.n), d.scale + e.scale} }

// div returns d ÷ e, rounded to scale. e is not zero.
func (d decimal) div(e decimal, scale int) decimal {
	shift := scale + e.scale - d.scale
	if shift < 0 {
		return decimal{d.n.quoRounded(e.n.mul(tenTo(-shift))), scale}
	}
	return decimal{d.n.mul(tenTo(shift)).quoRounded(e.n), scale}
}

// wholeQuotient returns d ÷ e, cut towards zero. e is not zero.
func (d decimal) wholeQuotient(e decimal) decimal { return decimal{d.aligned(e, wideInt.quo).n, 0} }

// leading returns the position and value of the first digit in base 10,000,
// from which PostgreSQL estimates the size of a result.
func (d decimal) leading() (weight int, digit int64) {
	if !d.n.isInt64() {
		weight = (d.digits() - d.scale - 1) >> 2
		return weight, d.abs().truncate(-4 * weight).n.int64()
	}
	size := uint64(max(d.n.int64(), -d.n.int64()))
	if size == 0 {
		return 0, 0
	}
	weight = (wordDigits(size) - d.scale - 1) >> 2
	shift := d.scale + 4*weight
	if shift > 0 {
		return weight, int64(size / powersOfTen[shift].lo)
	}
	return weight, int64(size * powersOfTen[-shift].lo)
}

// divisionScale is the scale that PostgreSQL gives d ÷ e.
func (d decimal) divisionScale(e decimal) int {
	weight, digit := d.leading()
	otherWeight, otherDigit := e.leading()
	if weight -= otherWeight; digit <= otherDigit {
		weight--
	}
	return max(significantDigits-4*weight, d.scale, e.scale, 0)
}

// maxScale is the most fraction digits that a result of the call may have.
func (c *Call) maxScale() int {
	if c.constant || c.Result.Precision == 0 {
		return types.MaxDigits
	}
	return int(c.Result.Scale)
}

// inexact returns a result that has to be rounded in any case: to the wanted
// scale, or to as much of it as there is room for.
func (c *Call) inexact(scale int, at func(scale int) decimal) (types.Value, error) {
	d := at(min(scale, c.maxScale()))
	if !d.n.isInt64() {
		if excess := d.digits() - types.MaxDigits; excess > 0 && excess <= d.scale {
			d = at(d.scale - excess)
		}
	}
	return c.exact(d)
}

// exact returns d as the call's result, or 22003 if it does not fit.
func (c *Call) exact(d decimal) (types.Value, error) {
	if t := &c.Result; d.n.large == nil && d.n.hi == 0 && d.scale >= 0 && d.scale <= int(t.Scale) && t.Precision > 0 &&
		wordDigits(d.n.lo)-d.scale <= int(t.Precision-t.Scale) {
		return d.value(), nil
	}
	return c.fitted(d)
}

// fitted is exact for any number.
func (c *Call) fitted(d decimal) (types.Value, error) {
	if d.scale < 0 {
		d = d.round(0)
	}
	whole := d.integerDigits()
	if !c.constant && c.Result.Precision > 0 && whole > int(c.Result.Precision-c.Result.Scale) {
		return types.Null, errNumericOverflow
	}
	if room := min(types.MaxDigits-whole, c.maxScale()); d.scale > room {
		if room < 0 || d.trim().scale > room {
			return types.Null, errNumericOverflow
		}
		d = d.round(room)
	}
	return d.value(), nil
}

// value returns a decimal that is known to fit.
func (d decimal) value() types.Value {
	return types.NewDecimal(decimal128.New(d.n.hi, d.n.lo), d.scale)
}

// divide returns d ÷ e as the call's result.
func (c *Call) divide(d, e decimal) (types.Value, error) {
	if e.n.sign() == 0 {
		return types.Null, errDivisionByZero
	}
	return c.inexact(d.divisionScale(e), func(scale int) decimal { return d.div(e, scale) })
}
