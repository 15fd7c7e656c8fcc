package builtin

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

var integerNames = []string{"int2", "int4", "int8"}

// An integerOp returns false if its result does not fit 64 bits.
type integerOp func(a, b int64) (int64, bool)

func init() {
	arithmetic := map[string]Eval{
		"+": integerEval(addInts),
		"-": integerEval(func(a, b int64) (int64, bool) { return a - b, (a-b < a) == (b > 0) }),
		"*": integerEval(multiplyInts),
		"/": integerDivision(func(a, b int64) (int64, bool) { return a / b, a != math.MinInt64 || b != -1 }),
	}
	remainder := integerDivision(func(a, b int64) (int64, bool) { return a % b, true })
	for i, t := range integerNames {
		for j, u := range integerNames {
			for symbol, eval := range arithmetic {
				define(Operator, fmt.Sprintf("%s(%s, %s) %s", symbol, t, u, integerNames[max(i, j)]), eval)
			}
		}
		unary, binary := "("+t+") "+t, "("+t+", "+t+") "+t
		define(Operator, "%"+binary, remainder)
		define(Scalar, "mod"+binary, remainder)
		define(Operator, "+"+unary, identity)
		define(Operator, "-"+unary, negateInt)
		define(Operator, "@"+unary, absInt)
		define(Scalar, "abs"+unary, absInt)
		define(Operator, "~"+unary, total(func(a []types.Value) types.Value { return types.NewInt(^a[0].Int()) }))
		define(Operator, "&"+binary, integerEval(func(a, b int64) (int64, bool) { return a & b, true }))
		define(Operator, "|"+binary, integerEval(func(a, b int64) (int64, bool) { return a | b, true }))
		define(Operator, "#"+binary, integerEval(func(a, b int64) (int64, bool) { return a ^ b, true }))
		define(Operator, "<<("+t+", int4) "+t, shift(func(a, n int64) int64 { return a << n }))
		define(Operator, ">>("+t+", int4) "+t, shift(func(a, n int64) int64 { return a >> n }))
		if t != "int2" {
			define(Scalar, "gcd"+binary, integerEval(gcdOfInts))
			define(Scalar, "lcm"+binary, integerEval(lcmOfInts))
		}
	}
	for t, mask := range map[string]uint64{"int4": math.MaxUint32, "int8": math.MaxUint64} {
		define(Scalar, "to_hex("+t+") text", func(_ *Env, call *Call, a []types.Value) (types.Value, error) {
			return call.text(strconv.AppendUint(call.scratch.Text(), uint64(a[0].Int())&mask, 16))
		})
	}
}

func identity(_ *Env, _ *Call, args []types.Value) (types.Value, error) { return args[0], nil }

func addInts(a, b int64) (int64, bool) { return a + b, (a+b > a) == (b > 0) }

func multiplyInts(a, b int64) (int64, bool) {
	product := a * b
	return product, a == 0 || product/a == b && (a != -1 || b != math.MinInt64)
}

// wrapInt keeps the bits of n that an integer of that kind has.
func wrapInt(kind types.Kind, n int64) int64 {
	switch kind {
	case types.Int2:
		return int64(int16(n))
	case types.Int4:
		return int64(int32(n))
	}
	return n
}

// integer returns n as the call's result, or 22003.
func (c *Call) integer(n int64, fits bool) (types.Value, error) {
	if !fits || wrapInt(c.Result.Kind, n) != n {
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", c.Result.Name())
	}
	return types.NewInt(n), nil
}

func integerEval(op integerOp) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		return call.integer(op(args[0].Int(), args[1].Int()))
	}
}

func integerDivision(op integerOp) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		if args[1].Int() == 0 {
			return types.Null, errDivisionByZero
		}
		return call.integer(op(args[0].Int(), args[1].Int()))
	}
}

func negateInt(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	return call.integer(-args[0].Int(), args[0].Int() != math.MinInt64)
}

func absInt(env *Env, call *Call, args []types.Value) (types.Value, error) {
	if args[0].Int() < 0 {
		return negateInt(env, call, args)
	}
	return args[0], nil
}

// shift takes the count modulo the register's width, as PostgreSQL does on the
// processors that it commonly runs on.
func shift(op func(a, n int64) int64) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		count := args[1].Int() & 63
		if call.Result.Kind != types.Int8 {
			count &= 31
		}
		return types.NewInt(wrapInt(call.Result.Kind, op(args[0].Int(), count))), nil
	}
}

func gcdOfInts(a, b int64) (int64, bool) {
	gcd := gcdOfWords(uint64(max(a, -a)), uint64(max(b, -b)))
	return int64(gcd), gcd <= math.MaxInt64
}

func lcmOfInts(a, b int64) (int64, bool) {
	x, y := uint64(max(a, -a)), uint64(max(b, -b))
	over, lcm := bits.Mul64(x/max(gcdOfWords(x, y), 1), y)
	return int64(lcm), over == 0 && lcm <= math.MaxInt64
}
