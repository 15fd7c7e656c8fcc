package builtin

import (
	"fmt"
	"math"
	"math/rand/v2"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

var (
	errFloatOverflow  = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	errFloatUnderflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
	errOutOfDomain    = sqlerr.New(sqlerr.NumericValueOutOfRange, "input is out of range")
	errLogOfZero      = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	errLogOfNegative  = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	errRootOfNegative = sqlerr.New(sqlerr.InvalidArgumentForPower, "cannot take square root of a negative number")
	errZeroToNegative = sqlerr.New(sqlerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	errComplexPower   = sqlerr.New(sqlerr.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
)

const radiansPerDegree = math.Pi / 180

// floatFunctions take one double precision. A NaN from a number means that the
// number was outside the function's domain.
var floatFunctions = map[string]func(float64) float64{
	"ceil": math.Ceil, "ceiling": math.Ceil, "floor": math.Floor, "round": math.RoundToEven, "trunc": math.Trunc,
	"sign": floatSign, "cbrt": math.Cbrt,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "cot": func(x float64) float64 { return 1 / math.Tan(x) },
	"asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
	"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "asinh": math.Asinh, "acosh": math.Acosh, "atanh": math.Atanh,
	"sind": sinDegrees, "cosd": cosDegrees,
	"tand":  func(x float64) float64 { return withoutNegativeZero(sinDegrees(x) / cosDegrees(x)) },
	"cotd":  func(x float64) float64 { return withoutNegativeZero(cosDegrees(x) / sinDegrees(x)) },
	"asind": func(x float64) float64 { return wholeDegrees(math.Asin(x)) },
	"acosd": func(x float64) float64 { return wholeDegrees(math.Acos(x)) },
	"atand": func(x float64) float64 { return wholeDegrees(math.Atan(x)) },
}

func init() {
	names := []string{"float4", "float8"}
	for i, t := range names {
		for j, u := range names {
			for symbol, eval := range map[string]Eval{"+": addFloats(1), "-": addFloats(-1), "*": multiplyFloats, "/": divideFloats} {
				define(Operator, fmt.Sprintf("%s(%s, %s) %s", symbol, t, u, names[max(i, j)]), eval)
			}
		}
		unary := "(" + t + ") " + t
		define(Operator, "+"+unary, identity)
		define(Operator, "-"+unary, floatEval(func(x float64) float64 { return -x }))
		define(Operator, "@"+unary, floatEval(math.Abs))
		define(Scalar, "abs"+unary, floatEval(math.Abs))
	}
	for name, f := range floatFunctions {
		define(Scalar, name+"(float8) float8", floatEval(f))
	}
	define(Operator, "||/(float8) float8", floatEval(math.Cbrt))
	define(Operator, "|/(float8) float8", pure(sqrtFloat))
	define(Scalar, "sqrt(float8) float8", pure(sqrtFloat))
	define(Operator, "^(float8, float8) float8", powerFloat)
	define(Scalar, "power(float8, float8) float8", powerFloat)
	define(Scalar, "pow(float8, float8) float8", powerFloat)
	define(Scalar, "exp(float8) float8", growing(math.Exp, true))
	define(Scalar, "degrees(float8) float8", growing(func(x float64) float64 { return x / radiansPerDegree }, false))
	define(Scalar, "radians(float8) float8", growing(func(x float64) float64 { return x * radiansPerDegree }, false))
	define(Scalar, "ln(float8) float8", logFloat(math.Log))
	define(Scalar, "log(float8) float8", logFloat(log10))
	define(Scalar, "log10(float8) float8", logFloat(log10))
	define(Scalar, "atan2(float8, float8) float8", total(func(a []types.Value) types.Value {
		return types.NewFloat(math.Atan2(a[0].Float(), a[1].Float()))
	}))
	define(Scalar, "atan2d(float8, float8) float8", total(func(a []types.Value) types.Value {
		return types.NewFloat(wholeDegrees(math.Atan2(a[0].Float(), a[1].Float())))
	}))
	define(Scalar, "pi() float8", total(func([]types.Value) types.Value { return types.NewFloat(math.Pi) }))
	define(Scalar, "random() float8", total(func([]types.Value) types.Value { return types.NewFloat(rand.Float64()) })).Volatile = true
	define(Scalar, "width_bucket(float8, float8, float8, int4) int4", widthBucketFloat)
}

func isInf(x float64) bool { return math.IsInf(x, 0) }

// float returns x as the call's result, or 22003 if it became infinite or zero
// where the arguments gave no reason for that.
func (c *Call) float(x float64, mayBeInfinite, mayBeZero bool) (types.Value, error) {
	if c.Result.Kind == types.Float4 {
		x = float64(float32(x))
	}
	switch {
	case isInf(x) && !mayBeInfinite:
		return types.Null, errFloatOverflow
	case x == 0 && !mayBeZero:
		return types.Null, errFloatUnderflow
	}
	return types.NewFloat(x), nil
}

func addFloats(sign float64) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		a, b := args[0].Float(), args[1].Float()
		return call.float(a+sign*b, isInf(a) || isInf(b), true)
	}
}

func multiplyFloats(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	a, b := args[0].Float(), args[1].Float()
	return call.float(a*b, isInf(a) || isInf(b), a == 0 || b == 0)
}

func divideFloats(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	a, b := args[0].Float(), args[1].Float()
	if b == 0 && !math.IsNaN(a) {
		return types.Null, errDivisionByZero
	}
	return call.float(a/b, isInf(a), a == 0 || isInf(b))
}

func floatEval(f func(float64) float64) Eval {
	return pure(func(args []types.Value) (types.Value, error) {
		y := f(args[0].Float())
		if math.IsNaN(y) && !math.IsNaN(args[0].Float()) {
			return types.Null, errOutOfDomain
		}
		return types.NewFloat(y), nil
	})
}

// growing is a function that may overflow or underflow.
func growing(f func(float64) float64, neverZero bool) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		x := args[0].Float()
		return call.float(f(x), isInf(x), isInf(x) || x == 0 && !neverZero)
	}
}

func floatSign(x float64) float64 {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return 0
}

func sqrtFloat(args []types.Value) (types.Value, error) {
	if args[0].Float() < 0 {
		return types.Null, errRootOfNegative
	}
	return types.NewFloat(math.Sqrt(args[0].Float())), nil
}

func logFloat(log func(float64) float64) Eval {
	return pure(func(args []types.Value) (types.Value, error) {
		switch x := args[0].Float(); {
		case x == 0:
			return types.Null, errLogOfZero
		case x < 0:
			return types.Null, errLogOfNegative
		default:
			return types.NewFloat(log(x)), nil
		}
	})
}

// log10 is exact for powers of ten, which math.Log10 is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 308 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func powerFloat(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	x, y := args[0].Float(), args[1].Float()
	switch {
	case x == 0 && y < 0:
		return types.Null, errZeroToNegative
	case x < 0 && math.Floor(y) != y && !math.IsNaN(y):
		return types.Null, errComplexPower
	}
	infinite := isInf(x) || isInf(y)
	return call.float(pow(x, y), infinite, infinite || x == 0)
}

func withoutNegativeZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}

func withinTurn(degrees float64) float64 {
	if math.Abs(degrees) < 360 {
		return degrees
	}
	return math.Mod(degrees, 360)
}

// sinDegrees is exact at the multiples of 30 degrees where the sine is rational.
func sinDegrees(x float64) float64 {
	x = withinTurn(x)
	switch {
	case x < 0:
		return -sinDegrees(-x)
	case x > 180:
		return -sinDegrees(360 - x)
	case x > 90:
		return sinDegrees(180 - x)
	case x == 30:
		return 0.5
	}
	return math.Sin(x * radiansPerDegree)
}

func cosDegrees(x float64) float64 {
	x = math.Abs(withinTurn(x))
	return sinDegrees(90 - min(x, 360-x))
}

// wholeDegrees converts radians, and lands exactly on a multiple of 15 degrees
// that only rounding errors would miss.
func wholeDegrees(radians float64) float64 {
	degrees := radians / radiansPerDegree
	if whole := math.Round(degrees/15) * 15; math.Abs(whole-degrees) <= math.Abs(whole)*4e-16 {
		return whole
	}
	return degrees
}

func checkBuckets(count int64, equalBounds bool) error {
	switch {
	case count <= 0:
		return sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "count must be greater than zero")
	case equalBounds:
		return sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "lower bound cannot equal upper bound")
	}
	return nil
}

func widthBucketFloat(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	x, low, high, count := args[0].Float(), args[1].Float(), args[2].Float(), args[3].Int()
	if err := checkBuckets(count, low == high); err != nil {
		return types.Null, err
	}
	if low > high {
		x, low, high = -x, -low, -high
	}
	switch {
	case math.IsNaN(x) || math.IsNaN(low) || math.IsNaN(high):
		return types.Null, sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "operand, lower bound, and upper bound cannot be NaN")
	case isInf(low) || isInf(high):
		return types.Null, sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "lower and upper bounds must be finite")
	case x < low:
		return types.NewInt(0), nil
	case x >= high:
		return call.integer(count+1, true)
	}
	position := float64(count) * (x - low) / (high - low)
	if isInf(position) || isInf(high-low) {
		position = float64(count) * ((x/2 - low/2) / (high/2 - low/2))
	}
	return types.NewInt(min(int64(position)+1, count)), nil
}
