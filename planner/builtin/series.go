package builtin

import (
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

var errZeroStep = sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")

func init() {
	for _, signature := range []string{"(int4, int4) int4", "(int4, int4, int4) int4", "(int8, int8) int8", "(int8, int8, int8) int8"} {
		define(SetReturning, "generate_series"+signature, integerSeries)
	}
	for _, signature := range []string{"(numeric, numeric) numeric", "(numeric, numeric, numeric) numeric"} {
		define(SetReturning, "generate_series"+signature, numericSeries).ReturnsFor = func(args []types.Type) types.Type {
			t := likeOperands(0)(args)
			t.MinScale = args[0].MinScale
			if len(args) == 3 {
				t.MinScale = max(t.MinScale, args[2].MinScale)
			}
			return t
		}
	}
}

// seriesLength counts the steps from start that do not pass stop.
func seriesLength(start, stop, step decimal) (int, error) {
	if step.n.sign() == 0 {
		return 0, errZeroStep
	}
	if stop.cmp(start) == -step.n.sign() {
		return 0, nil
	}
	steps := stop.sub(start).wholeQuotient(step).n
	if !steps.isInt64() || steps.int64() >= int64(maxListLength) {
		return 0, errTooManyItems
	}
	return int(steps.int64()) + 1, nil
}

func integerSeries(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	start, step := args[0].Int(), int64(1)
	if len(args) == 3 {
		step = args[2].Int()
	}
	n, err := seriesLength(wholeDecimal(start), wholeDecimal(args[1].Int()), wholeDecimal(step))
	rows := call.scratch.NewList(n).List()
	for i := range rows {
		rows[i] = types.NewInt(start + int64(i)*step)
	}
	return types.NewList(rows), err
}

func numericSeries(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	x, step := decimalOf(args[0]), one
	if len(args) == 3 {
		step = decimalOf(args[2])
	}
	n, err := seriesLength(x, decimalOf(args[1]), step)
	rows := call.scratch.NewList(n).List()
	for i := 0; i < n && err == nil; i, x = i+1, x.add(step) {
		rows[i], err = call.exact(x)
	}
	return types.NewList(rows), err
}
