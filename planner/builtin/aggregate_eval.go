package builtin

import (
	"math"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Aggregated computes an aggregate that has an Eval, over any number of rows.
func (c *Call) Aggregated(env *Env, rows int, lists []types.Value) (types.Value, error) {
	switch {
	case c.Func.Name == "count" && (rows == 0 || len(lists) == 0):
		return types.NewInt(int64(rows)), nil
	case rows == 0:
		return types.Null, nil
	}
	return c.Func.Eval(env, c, lists)
}

func countRows(args []types.Value) types.Value { return newCount(len(withoutNulls(args[0].List()))) }

// ofValues makes the Eval of an aggregate that ignores NULLs, and is NULL without a value.
func ofValues(f Eval) Eval {
	return func(env *Env, call *Call, args []types.Value) (types.Value, error) {
		values := withoutNulls(args[0].List())
		if len(values) == 0 {
			return types.Null, nil
		}
		return f(env, call, values)
	}
}

// folding makes the Eval of an aggregate that joins its values with an operator.
func folding(operator Eval) Eval {
	return ofValues(func(env *Env, call *Call, values []types.Value) (_ types.Value, err error) {
		for ; len(values) > 1 && err == nil; values = values[1:] {
			values[1], err = operator(env, call, values[:2])
		}
		return values[0], err
	})
}

func extremeOf(greatest bool) Eval {
	return ofValues(func(_ *Env, call *Call, values []types.Value) (types.Value, error) {
		return values[types.Extreme(call.Args[0], values, greatest)], nil
	})
}

func sumOf(t types.Type, values []types.Value) decimal {
	sum := wholeDecimal(0)
	for _, v := range values {
		sum = sum.add(exactOf(t, v))
	}
	return sum
}

func exactOf(t types.Type, v types.Value) decimal {
	if t.Kind == types.Numeric {
		return decimalOf(v)
	}
	return wholeDecimal(v.Int())
}

func sumExact(_ *Env, call *Call, values []types.Value) (types.Value, error) {
	return call.exact(sumOf(call.Args[0], values))
}

// AverageDivision returns the division of the sum of an exact type's values by their count.
func AverageDivision(t types.Type) (*Call, error) {
	total := types.Decimal(types.MaxDigits, int(t.Scale))
	total.MinScale, total.Quotient, total.Inexact = t.MinScale, t.Quotient, t.Inexact
	return ResolveOperator("/", []types.Type{total, types.Decimal(types.MaxNarrowDigits, 0)})
}

func averageExact(env *Env, call *Call, values []types.Value) (types.Value, error) {
	division, err := AverageDivision(call.Args[0])
	if err != nil {
		return types.Null, err
	}
	total, err := sumExact(env, &Call{Args: call.Args, Result: division.Args[0]}, values)
	if err == nil {
		total, err = types.Held(&division.Args[0], total)
	}
	if err != nil {
		return types.Null, err
	}
	division.Result = call.Result
	return division.Func.Eval(env, division, []types.Value{total, types.DecimalFromInt(int64(len(values)))})
}

func averageFloats(env *Env, call *Call, args []types.Value) (types.Value, error) {
	sum, err := folding(addFloats(1))(env, call, args)
	if err != nil || sum.IsNull() {
		return types.Null, err
	}
	return types.NewFloat(sum.Float() / float64(countRows(args).Int())), nil
}

func sumIntervals(_ *Env, _ *Call, values []types.Value) (types.Value, error) {
	var months, days, micros int64
	wrapped := false
	for _, v := range values {
		span := v.Interval()
		sum, fits := addInts(micros, span.Micros)
		months, days, micros, wrapped = months+int64(span.Months), days+int64(span.Days), sum, wrapped || !fits
	}
	if wrapped || max(months, days) > math.MaxInt32 || min(months, days) < math.MinInt32 {
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
	}
	return types.NewInterval(types.Span{Months: int32(months), Days: int32(days), Micros: micros}), nil
}

func averageIntervals(env *Env, call *Call, values []types.Value) (types.Value, error) {
	total, err := sumIntervals(env, call, values)
	if err != nil {
		return types.Null, err
	}
	division, err := ResolveOperator("/", []types.Type{call.Result, types.Of(types.Float8)})
	if err != nil {
		return types.Null, err
	}
	return division.Func.Eval(env, division, []types.Value{total, types.NewFloat(float64(len(values)))})
}
