package builtin

import (
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func init() {
	const unary, binary = "(numeric) numeric", "(numeric, numeric) numeric"
	whole := fixedType(types.Decimal(types.MaxDigits, 0))
	remainder := numericDivision(func(a, b decimal) decimal { return a.aligned(b, wideInt.rem) })
	for _, f := range []struct {
		class     Class
		signature string
		eval      Eval
		returns   func([]types.Type) types.Type
	}{
		{Operator, "+" + binary, numericBinary(decimal.add), likeOperands(1)},
		{Operator, "-" + binary, numericBinary(decimal.sub), likeOperands(1)},
		{Operator, "*" + binary, multiplyNumerics, productType},
		{Operator, "/" + binary, divideNumerics, quotientType},
		{Operator, "%" + binary, remainder, likeOperands(0)},
		{Operator, "+" + unary, identity, likeOperands(0)},
		{Operator, "-" + unary, numericUnary(decimal.neg), likeOperands(0)},
		{Operator, "@" + unary, numericUnary(decimal.abs), likeOperands(0)},
		{Scalar, "abs" + unary, numericUnary(decimal.abs), likeOperands(0)},
		{Scalar, "mod" + binary, remainder, likeOperands(0)},
		{Scalar, "div" + binary, numericDivision(decimal.wholeQuotient), whole},
		{Scalar, "gcd" + binary, numericBinary(func(a, b decimal) decimal { return a.aligned(b, wideInt.gcd) }), likeOperands(0)},
		{Scalar, "lcm" + binary, numericBinary(func(a, b decimal) decimal { return a.aligned(b, wideInt.lcm) }), likeOperands(types.MaxDigits)},
		{Scalar, "sign" + unary, numericUnary(func(d decimal) decimal { return wholeDecimal(int64(d.n.sign())) }), fixedType(types.Decimal(1, 0))},
		{Scalar, "floor" + unary, numericUnary(decimal.floor), wholeType},
		{Scalar, "ceil" + unary, numericUnary(decimal.ceil), wholeType},
		{Scalar, "ceiling" + unary, numericUnary(decimal.ceil), wholeType},
		{Scalar, "round" + unary, numericUnary(func(d decimal) decimal { return d.round(0) }), wholeType},
		{Scalar, "trunc" + unary, numericUnary(func(d decimal) decimal { return d.truncate(0) }), wholeType},
		{Scalar, "trim_scale" + unary, numericUnary(decimal.trim), roundedType},
		{Scalar, "factorial(int8) numeric", factorial, whole},
	} {
		define(f.class, f.signature, f.eval).ReturnsFor = f.returns
	}
	for name, to := range map[string]func(decimal, int) decimal{"round": decimal.round, "trunc": decimal.truncate} {
		f := define(Scalar, name+"(numeric, int4) numeric", toPlaces(to))
		f.ReturnsFor, f.ReturnsForConsts = roundedType, roundedTypeFor
	}
	define(Scalar, "scale(numeric) int4", total(func(a []types.Value) types.Value { return newCount(decimalOf(a[0]).scale) }))
	define(Scalar, "min_scale(numeric) int4", total(func(a []types.Value) types.Value { return newCount(decimalOf(a[0]).trim().scale) }))
	define(Scalar, "width_bucket(numeric, numeric, numeric, int4) int4", widthBucketNumeric)
}

func newCount(n int) types.Value { return types.NewInt(int64(n)) }

func (d decimal) floor() decimal {
	whole, rest := d.n.quoRem(tenTo(d.scale))
	if rest.sign() < 0 {
		whole = whole.sub(wideOf(1))
	}
	return decimal{whole, 0}
}

func (d decimal) ceil() decimal { return d.neg().floor().neg() }

func numericUnary(f func(decimal) decimal) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		return call.exact(f(decimalOf(args[0])))
	}
}

func numericBinary(f func(a, b decimal) decimal) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		return call.exact(f(decimalOf(args[0]), decimalOf(args[1])))
	}
}

func numericDivision(f func(a, b decimal) decimal) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		divisor := decimalOf(args[1])
		if divisor.n.sign() == 0 {
			return types.Null, errDivisionByZero
		}
		return call.exact(f(decimalOf(args[0]), divisor))
	}
}

func multiplyNumerics(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	product := decimalOf(args[0]).mul(decimalOf(args[1]))
	if call.Cuts {
		return call.inexact(product.scale, product.truncate)
	}
	if product.scale <= roundedScale || !call.Result.Inexact {
		return call.exact(product)
	}
	return call.inexact(product.scale, product.round)
}

func divideNumerics(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	return call.divide(decimalOf(args[0]), decimalOf(args[1]))
}

func toPlaces(to func(decimal, int) decimal) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		places := min(max(args[1].Int(), -types.MaxDigits-2), int64(call.maxScale()))
		return call.exact(to(decimalOf(args[0]), int(places)))
	}
}

func factorial(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	switch n := args[0].Int(); {
	case n < 0:
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > types.MaxDigits:
		return types.Null, errNumericOverflow
	default:
		product := one
		for ; n > 1; n-- {
			product = product.mul(wholeDecimal(n))
		}
		return call.exact(product)
	}
}

func widthBucketNumeric(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	operand, lower, upper, count := decimalOf(args[0]), decimalOf(args[1]), decimalOf(args[2]), args[3].Int()
	scale := max(operand.scale, lower.scale, upper.scale)
	low := lower.round(scale).n
	offset, width := operand.round(scale).n.sub(low), upper.round(scale).n.sub(low)
	if err := checkBuckets(count, width.sign() == 0); err != nil {
		return types.Null, err
	}
	if width.sign() < 0 {
		offset, width = offset.neg(), width.neg()
	}
	switch {
	case offset.sign() < 0:
		return types.NewInt(0), nil
	case !offset.less(width):
		return call.integer(count+1, true)
	}
	return types.NewInt(offset.mul(wideOf(count)).quo(width).int64() + 1), nil
}
