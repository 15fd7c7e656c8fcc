package builtin

import (
	"math/big"

	"github.com/apache/arrow/go/v15/arrow/decimal128"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// decimal is the exact number n ÷ 10^scale, of any size. Its methods change
// neither their receiver nor their arguments.
type decimal struct {
	n     *big.Int
	scale int
}

// significantDigits is how many digits PostgreSQL promises of an inexact result.
const significantDigits = 16

var (
	errDivisionByZero  = sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	errNumericOverflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format").
				WithHint("A numeric holds at most 38 digits. Cast the arguments to a smaller scale, or to double precision.")
)

var powersOfTen = func() (powers [160]*big.Int) {
	powers[0] = big.NewInt(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = new(big.Int).Mul(powers[i-1], big.NewInt(10))
	}
	return powers
}()

func tenTo(n int) *big.Int {
	if n < len(powersOfTen) {
		return powersOfTen[n]
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

func decimalOf(v types.Value) decimal {
	n, scale := v.Decimal()
	if low := int64(n.LowBits()); n.HighBits() == low>>63 {
		return decimal{big.NewInt(low), scale}
	}
	return decimal{n.BigInt(), scale}
}

func wholeDecimal(i int64) decimal { return decimal{big.NewInt(i), 0} }

// digits counts the digits of n, of which zero has none.
func (d decimal) digits() int {
	n := d.n.BitLen() * 30102 / 100000
	for d.n.CmpAbs(tenTo(n)) >= 0 {
		n++
	}
	return n
}

func (d decimal) integerDigits() int { return max(d.digits()-d.scale, 0) }

// quotientRounded is a ÷ b, with halves rounded away from zero.
func quotientRounded(a, b *big.Int) *big.Int {
	q, r := new(big.Int).QuoRem(a, b, new(big.Int))
	if r.Lsh(r, 1).CmpAbs(b) >= 0 {
		q.Add(q, big.NewInt(int64(a.Sign()*b.Sign())))
	}
	return q
}

// round returns d at another scale, which may be negative.
func (d decimal) round(scale int) decimal {
	switch {
	case scale == d.scale:
		return d
	case scale > d.scale:
		return decimal{new(big.Int).Mul(d.n, tenTo(scale-d.scale)), scale}
	}
	return decimal{quotientRounded(d.n, tenTo(d.scale-scale)), scale}
}

func (d decimal) truncate(scale int) decimal {
	if scale >= d.scale {
		return d.round(scale)
	}
	return decimal{new(big.Int).Quo(d.n, tenTo(d.scale-scale)), scale}
}

// trim drops the trailing zeros of the fraction.
func (d decimal) trim() decimal {
	for d.scale > 0 && new(big.Int).Rem(d.n, tenTo(1)).Sign() == 0 {
		d = d.truncate(d.scale - 1)
	}
	return d
}

// aligned applies an operation on integers to d and e at their greater scale.
func (d decimal) aligned(e decimal, op func(z, x, y *big.Int) *big.Int) decimal {
	scale := max(d.scale, e.scale)
	return decimal{op(new(big.Int), d.round(scale).n, e.round(scale).n), scale}
}

func (d decimal) add(e decimal) decimal { return d.aligned(e, (*big.Int).Add) }
func (d decimal) sub(e decimal) decimal { return d.aligned(e, (*big.Int).Sub) }
func (d decimal) cmp(e decimal) int     { return d.sub(e).n.Sign() }
func (d decimal) abs() decimal          { return decimal{new(big.Int).Abs(d.n), d.scale} }
func (d decimal) neg() decimal          { return decimal{new(big.Int).Neg(d.n), d.scale} }

func (d decimal) mul(e decimal) decimal {
	return decimal{new(big.Int).Mul(d.n, e.n), d.scale + e.scale}
}

// div returns d ÷ e, rounded to scale. e is not zero.
func (d decimal) div(e decimal, scale int) decimal {
	shift := scale + e.scale - d.scale
	if shift < 0 {
		return decimal{quotientRounded(d.n, new(big.Int).Mul(e.n, tenTo(-shift))), scale}
	}
	return decimal{quotientRounded(new(big.Int).Mul(d.n, tenTo(shift)), e.n), scale}
}

// wholeQuotient returns d ÷ e, cut towards zero. e is not zero.
func (d decimal) wholeQuotient(e decimal) decimal {
	return decimal{d.aligned(e, (*big.Int).Quo).n, 0}
}

// leading returns the position and value of the first digit in base 10,000,
// from which PostgreSQL estimates the size of a result.
func (d decimal) leading() (weight int, digit int64) {
	if d.n.Sign() == 0 {
		return 0, 0
	}
	weight = (d.digits() - d.scale - 1) >> 2
	return weight, d.abs().truncate(-4 * weight).n.Int64()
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
	if excess := d.digits() - types.MaxDigits; excess > 0 && excess <= d.scale {
		d = at(d.scale - excess)
	}
	return c.exact(d)
}

// exact returns d as the call's result, or 22003 if it does not fit.
func (c *Call) exact(d decimal) (types.Value, error) {
	if d.scale < 0 {
		d = d.round(0)
	}
	if !c.constant && c.Result.Precision > 0 && d.integerDigits() > int(c.Result.Precision-c.Result.Scale) {
		return types.Null, errNumericOverflow
	}
	if room := min(types.MaxDigits-d.integerDigits(), c.maxScale()); d.scale > room {
		if room < 0 || d.trim().scale > room {
			return types.Null, errNumericOverflow
		}
		d = d.round(room)
	}
	return d.value(), nil
}

// value returns a decimal that is known to fit.
func (d decimal) value() types.Value {
	if d.n.IsInt64() {
		return types.NewDecimal(decimal128.FromI64(d.n.Int64()), d.scale)
	}
	return types.NewDecimal(decimal128.FromBigInt(d.n), d.scale)
}

// divide returns d ÷ e as the call's result.
func (c *Call) divide(d, e decimal) (types.Value, error) {
	if e.n.Sign() == 0 {
		return types.Null, errDivisionByZero
	}
	return c.inexact(d.divisionScale(e), func(scale int) decimal { return d.div(e, scale) })
}
