package builtin

import (
	"math"

	"acidgate/sql/types"
)

// Logarithms and powers are rounded to the scale that PostgreSQL 15 chooses. Where an
// estimate is not enough for that, they are computed to workScale places, far more than a numeric holds.
const workScale = 70

// maxExponent bounds x in e^x: beyond it the result overflows, or rounds to 0.
const maxExponent = 100

var one = wholeDecimal(1)

func init() {
	logarithm := inexactType(roomyScale, significantDigits)
	power := inexactType(significantDigits, significantDigits)
	define(Scalar, "sqrt(numeric) numeric", sqrtNumeric).ReturnsFor = inexactType(roundedScale-1, significantDigits-1)
	define(Scalar, "exp(numeric) numeric", expNumeric).ReturnsFor = inexactType(roundedScale, significantDigits)
	define(Scalar, "ln(numeric) numeric", lnNumeric).ReturnsFor = logarithm
	define(Scalar, "log(numeric, numeric) numeric", logNumeric).ReturnsFor = logarithm
	define(Scalar, "log(numeric) numeric", logNumeric).ReturnsFor = logarithm
	define(Scalar, "log10(numeric) numeric", logNumeric).ReturnsFor = logarithm
	define(Scalar, "power(numeric, numeric) numeric", powerNumeric).ReturnsFor = power
	define(Scalar, "pow(numeric, numeric) numeric", powerNumeric).ReturnsFor = power
	define(Operator, "^(numeric, numeric) numeric", powerNumeric).ReturnsFor = power
}

func (d decimal) float() float64 { return d.n.float() / math.Pow10(d.scale) }

// sqrt returns the root of d, which is not negative, rounded to scale.
func (d decimal) sqrt(scale int) decimal {
	return decimal{d.truncate(2 * (scale + 1)).n.sqrt(), scale + 1}.round(scale)
}

// irrational is a logarithm or a power: an estimate, and the way to workScale places.
type irrational struct {
	estimate
	precise func() decimal
}

func (r irrational) round(scale int) decimal {
	if d, sure := r.estimate.round(scale); sure {
		return d
	}
	return r.precise().round(scale)
}

// exp returns e^d to workScale places, by Taylor's series for a small fraction
// of d, which is then squared back up.
func (d decimal) exp() decimal {
	const halvings = 12
	x := d.div(wholeDecimal(1<<halvings), workScale)
	sum, term := one, one
	for i := int64(1); term.n.sign() != 0; i++ {
		term = term.mul(x).div(wholeDecimal(i), workScale)
		sum = sum.add(term)
	}
	for range halvings {
		sum = sum.mul(sum).round(workScale)
	}
	return sum
}

// ln returns the logarithm of d, which is positive, to workScale places. Each
// of Halley's steps triples the digits that the estimate has right.
func (d decimal) ln() decimal {
	if d.cmp(one) < 0 {
		return one.div(d, workScale).ln().neg()
	}
	y := decimal{wideOf(int64(math.Log(d.float()) * 1e15)), 15}
	for range 2 {
		e := y.exp()
		y = y.add(d.sub(e).mul(wholeDecimal(2)).div(d.add(e), workScale))
	}
	return y
}

// lnWeight estimates the position of the first digit of d's logarithm.
func (d decimal) lnWeight() int {
	if near := d.sub(one); near.abs().cmp(decimal{wideOf(1), 1}) <= 0 {
		if near.n.sign() == 0 {
			return 0
		}
		return near.digits() - near.scale - 1
	}
	return int(math.Log10(math.Abs(math.Log(d.float()))))
}

func checkLogarithm(d decimal) error {
	switch d.n.sign() {
	case 0:
		return errLogOfZero
	case -1:
		return errLogOfNegative
	}
	return nil
}

func sqrtNumeric(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	x := decimalOf(args[0])
	if x.n.sign() < 0 {
		return types.Null, errRootOfNegative
	}
	weight, _ := x.leading()
	return call.inexact(max(significantDigits-2*weight-1, x.scale), x.sqrt)
}

func expNumeric(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	x := decimalOf(args[0])
	return exponential(call, irrational{x.estimate(), func() decimal { return x }}, x.float(), x.scale, false)
}

// exponential returns ±e^x with at least that many places. A rough value of x decides how many more.
func exponential(call *Call, x irrational, rough float64, minScale int, negative bool) (types.Value, error) {
	if sure := x.slack < 1; !sure {
		// Such an estimate cannot even tell whether the result is in range.
		x.estimate = estimate{hi: x.precise().float(), slack: 1}
	}
	if x.hi > maxExponent {
		return types.Null, errNumericOverflow
	}
	weight := int(max(rough, -maxExponent) * 0.434294481903252)
	return call.inexact(max(significantDigits-weight, minScale), func(scale int) decimal {
		if x.hi <= -maxExponent {
			return decimal{scale: scale}
		}
		power := irrational{x.exp(), func() decimal { return x.precise().exp() }}.round(scale)
		if negative {
			return power.neg()
		}
		return power
	})
}

func lnNumeric(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	x := decimalOf(args[0])
	if err := checkLogarithm(x); err != nil {
		return types.Null, err
	}
	return call.inexact(max(significantDigits-x.lnWeight(), x.scale), irrational{x.estimate().ln(), x.ln}.round)
}

func logNumeric(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	base, x := wholeDecimal(10), decimalOf(args[len(args)-1])
	if len(args) == 2 {
		base = decimalOf(args[0])
	}
	for _, d := range []decimal{base, x} {
		if err := checkLogarithm(d); err != nil {
			return types.Null, err
		}
	}
	if base.cmp(one) == 0 {
		return types.Null, errDivisionByZero
	}
	scale := max(significantDigits-x.lnWeight()+base.lnWeight(), x.scale, base.scale)
	return call.inexact(scale, irrational{x.estimate().ln().div(base.estimate().ln()), func() decimal { return x.ln().div(base.ln(), workScale) }}.round)
}

func powerNumeric(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	x, y := decimalOf(args[0]), decimalOf(args[1])
	exponent := y.trim()
	whole := exponent.scale == 0
	switch {
	case x.n.sign() == 0 && y.n.sign() < 0:
		return types.Null, errZeroToNegative
	case x.n.sign() < 0 && !whole:
		return types.Null, errComplexPower
	case whole && exponent.n.bitLen() < 32:
		return wholePower(call, x, exponent.n.int64())
	case x.n.sign() == 0:
		return call.inexact(significantDigits, x.round)
	}
	negative := x.n.sign() < 0 && exponent.n.isOdd()
	x = x.abs()
	ln := irrational{x.estimate().ln(), x.ln}
	// PostgreSQL sizes the result by eight digits of the logarithm.
	places := max(8-x.lnWeight(), 0)
	rough := ln.round(places).mul(y).round(places).float()
	return exponential(call, irrational{ln.mul(y.estimate()), func() decimal { return x.ln().mul(y) }}, rough, max(x.scale, y.scale), negative)
}

// wholePower squares and multiplies, which is exact while the digits last.
func wholePower(call *Call, x decimal, n int64) (types.Value, error) {
	scale := max(significantDigits, x.scale)
	if n != 0 && float64(n)*math.Log(x.abs().float()) > maxExponent {
		return types.Null, errNumericOverflow
	}
	if n < 0 {
		x, n = one.div(x, workScale), -n
	}
	times := func(a, b decimal) decimal { return a.mul(b).round(min(a.scale+b.scale, workScale)) }
	result := one
	for ; n > 0; n >>= 1 {
		if n&1 == 1 {
			result = times(result, x)
		}
		if n > 1 {
			x = times(x, x)
		}
	}
	return call.inexact(scale, result.round)
}
