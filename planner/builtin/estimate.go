package builtin

import (
	"math"
	"sync"

	"acidgate/sql/types"
)

// estimate is a real number as the sum of two floats, which gives about 31 digits, and a bound on how far that is off.
//
// A logarithm or a power is shown with 16 digits or a few more, so an estimate nearly always tells how
// to round it. Where it does not, the number is computed again with decimals, a hundred times slower.
type estimate struct{ hi, lo, slack float64 }

// stepError bounds the relative error of one operation, with much to spare.
const stepError = 0x1p-100

// twoSum returns a + b rounded, and what that lost.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	fromB := sum - a
	return sum, (a - (sum - fromB)) + (b - fromB)
}

// newEstimate takes a lo that is small beside hi.
func newEstimate(hi, lo, slack float64) estimate {
	sum := hi + lo
	return estimate{sum, lo - (sum - hi), slack + math.Abs(sum)*stepError}
}

func exactly(f float64) estimate { return estimate{hi: f} }

// estimate is for a number of at most 38 digits.
func (a wideInt) estimate() estimate {
	hi := a.float()
	if math.Abs(hi) < 1<<53 {
		return exactly(hi)
	}
	return newEstimate(hi, a.sub(wideOfFloat(hi)).float(), 0)
}

// estimate is for the value of a numeric.
func (d decimal) estimate() estimate { return d.n.estimate().div(tenTo(d.scale).estimate()) }

func (a estimate) add(b estimate) estimate {
	hi, lo := twoSum(a.hi, b.hi)
	hi, lo = twoSum(hi, lo+(a.lo+b.lo))
	return estimate{hi, lo, a.slack + b.slack + (math.Abs(a.hi)+math.Abs(b.hi))*stepError}
}

func (a estimate) mul(b estimate) estimate {
	// The conversion keeps the compiler from fusing the product with a sum.
	hi := float64(a.hi * b.hi)
	return newEstimate(hi, math.FMA(a.hi, b.hi, -hi)+(a.hi*b.lo+a.lo*b.hi), a.slack*(math.Abs(b.hi)+b.slack)+b.slack*math.Abs(a.hi))
}

func (a estimate) div(b estimate) estimate {
	hi := a.hi / b.hi
	rest := a.add(b.mul(exactly(-hi)))
	// A divisor that may be zero leaves no bound.
	return newEstimate(hi, rest.hi/b.hi, rest.slack/max(math.Abs(b.hi)-b.slack, 0))
}

var ln2 = estimate{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56, stepError}

// inverseFactorials are the first coefficients of Taylor's series for e^x.
var inverseFactorials = func() (c [9]estimate) {
	c[0] = exactly(1)
	for i := 1; i < len(c); i++ {
		c[i] = c[i-1].div(exactly(float64(i)))
	}
	return c
}()

// expSteps is how many parts of ln 2 the table of powers has. The terms that the series lacks for half a part are below stepError.
const expSteps = 256

// expTable has 2 to the power i ÷ expSteps.
var expTable = sync.OnceValue(func() *[expSteps]estimate {
	var table [expSteps]estimate
	step, power := wholeDecimal(2), one
	for n := 1; n < expSteps; n *= 2 {
		step = step.sqrt(workScale)
	}
	for i := range table {
		table[i], power = power.round(types.MaxDigits-1).estimate(), power.mul(step).round(workScale)
	}
	return &table
})

// exp is for an exponent within maxExponent.
func (a estimate) exp() estimate {
	steps := math.Round(a.hi * expSteps / math.Ln2)
	rest := a.add(ln2.mul(exactly(-steps / expSteps)))
	sum := inverseFactorials[len(inverseFactorials)-1]
	for i := len(inverseFactorials) - 2; i >= 0; i-- {
		sum = sum.mul(rest).add(inverseFactorials[i])
	}
	sum = sum.mul(expTable()[int(steps)&(expSteps-1)])
	twos := math.Ldexp(1, int(math.Floor(steps/expSteps)))
	return estimate{sum.hi * twos, sum.lo * twos, sum.slack * twos}
}

// ln corrects a float's logarithm y by ln(1 + d), where 1 + d = a ÷ e^y. That is d, within d².
func (a estimate) ln() estimate {
	y := math.Log(a.hi)
	d := a.mul(exactly(-y).exp()).add(exactly(-1))
	d.slack += d.hi * d.hi
	return exactly(y).add(d)
}

// round returns the decimal of that scale which is nearest to the number, if the estimate leaves no doubt.
func (a estimate) round(scale int) (_ decimal, sure bool) {
	if scale < 0 || scale > types.MaxDigits {
		return decimal{}, false
	}
	a = a.mul(tenTo(scale).estimate())
	if !(a.slack < 0.01) {
		return decimal{}, false
	}
	whole := math.Round(a.hi)
	rest := (a.hi - whole) + a.lo
	more := math.Round(rest)
	return decimal{wideOfFloat(whole).add(wideOf(int64(more))), scale}, math.Abs(rest-more) < 0.5-2*a.slack-1e-9
}
