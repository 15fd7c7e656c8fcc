package builtin

// math.Pow is often off in the last digit or two, and slow. This computes e^(y ln x) with both the
// logarithm and the power as sums of two floats, which nearly always gives the nearest float, as C's pow does.

import (
	"math"
	"sync"
)

const (
	// logSteps is how many parts the table of logarithms divides the numbers from 1 to 2 into.
	logSteps = 256
	// ln2High has so few bits that its products with small integers are exact.
	ln2High = 0x1.62e42ffp-1
	ln2Low  = math.Ln2 - ln2High
	// Between these, e^x is a normal float.
	leastExponent, mostExponent = -708, 709.7
)

// logStep is a number c by its inverse, and its logarithm as twos × ln 2 + hi + lo.
type logStep struct{ inverse, twos, hi, lo float64 }

// logTable has the numbers 1 + i ÷ logSteps. Those near 2 count from 2, so that nothing cancels for an x just under 1.
var logTable = sync.OnceValue(func() *[logSteps + 1]logStep {
	var table [logSteps + 1]logStep
	for i := range table {
		inverse, twos := logSteps/float64(logSteps+i), float64(min(2*i/logSteps, 1))
		ln := exactly(inverse * (1 + twos)).ln()
		table[i] = logStep{inverse, twos, -ln.hi, -ln.lo}
	}
	return &table
})

// finerLog returns the logarithm of a positive, normal number to about 20 digits.
func finerLog(x float64) (hi, lo float64) {
	const fractionBits = 52
	bits := math.Float64bits(x)
	fraction := bits & (1<<fractionBits - 1)
	z, step := math.Float64frombits(fraction|1023<<fractionBits), &logTable()[(fraction+1<<fractionBits/logSteps/2)/(1<<fractionBits/logSteps)]
	twos := float64(int(bits>>fractionBits)-1023) + step.twos

	// z ÷ c is exactly 1 + r + rest. Taylor's series gives its logarithm.
	quotient := float64(z * step.inverse)
	r, rest := quotient-1, math.FMA(z, step.inverse, -quotient)
	square := float64(r * r)
	tail := r * square * (1.0/3 - r*(1.0/4) + square*(1.0/5-r*(1.0/6)+square*(1.0/7-r/8)))

	whole, first := twoSum(twos*ln2High, step.hi)
	small, second := twoSum(r, -square/2)
	sum, third := twoSum(whole, small)
	lo = twos*ln2Low + step.lo + rest*(1-r+square) - math.FMA(r, r, -square)/2 + first + second + third + tail
	hi = sum + lo
	return hi, lo - (hi - sum)
}

// finerExp returns e^(hi + lo), for a hi between leastExponent and mostExponent.
func finerExp(hi, lo float64) float64 {
	steps := math.RoundToEven(hi * (expSteps / math.Ln2))
	r := (hi - steps*(ln2High/expSteps)) + (lo - steps*(ln2Low/expSteps))
	square, power := r*r, &expTable()[int(steps)&(expSteps-1)]
	growth := r + square*(1.0/2+r*(1.0/6)+square*(1.0/24+r*(1.0/120)))
	twos := (int(steps) + 1023*expSteps) / expSteps
	return (power.hi + (power.lo + power.hi*growth)) * math.Float64frombits(uint64(twos)<<52)
}

// pow is math.Pow, to which it leaves zeros, infinities and the ends of the range.
func pow(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	size := math.Abs(x)
	if !(size >= 0x1p-1022 && size <= math.MaxFloat64) || x < 0 && math.Floor(y) != y {
		return math.Pow(x, y)
	}
	hi, lo := finerLog(size)
	exponent := float64(y * hi)
	if !(leastExponent < exponent && exponent < mostExponent) {
		return math.Pow(x, y)
	}
	power := finerExp(exponent, math.FMA(y, hi, -exponent)+y*lo)
	if x < 0 && math.Floor(y/2) != y/2 {
		return -power
	}
	return power
}
