package builtin

import (
	"math"
	"slices"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The Eval of an aggregate is given its input whole: each argument is the list of that
// argument's values, in the order asked for, and there is at least one row. The engine
// computes most aggregates by itself, and those that have no Eval always.

// Spread is a statistic of how far numbers lie from their mean.
type Spread struct {
	// Sample divides by one less than the count.
	Sample bool
	// Root makes a variance a standard deviation.
	Root bool
}

// Spreads are the aggregates that compute a Spread.
var Spreads = map[string]Spread{
	"var_pop": {}, "var_samp": {Sample: true}, "variance": {Sample: true},
	"stddev_pop": {Root: true}, "stddev_samp": {Sample: true, Root: true}, "stddev": {Sample: true, Root: true},
}

func init() {
	every := folding(total(func(a []types.Value) types.Value { return types.NewBool(a[0].Bool() && a[1].Bool()) }))
	for signature, eval := range map[string]Eval{
		"count() int8": total(countRows), "count(any) int8": total(countRows),
		"sum(int2) int8": folding(integerEval(addInts)), "sum(int4) int8": folding(integerEval(addInts)),
		"sum(float4) float4": folding(addFloats(1)), "sum(float8) float8": folding(addFloats(1)),
		"avg(float4) float8": averageFloats, "avg(float8) float8": averageFloats,
		"sum(interval) interval": ofValues(sumIntervals), "avg(interval) interval": ofValues(averageIntervals),
		"bool_and(bool) bool": every, "every(bool) bool": every,
		"bool_or(bool) bool":              folding(total(func(a []types.Value) types.Value { return types.NewBool(a[0].Bool() || a[1].Bool()) })),
		"regr_count(float8, float8) int8": nil,
	} {
		define(Aggregate, signature, eval)
	}
	define(Aggregate, "string_agg(text, text) text", pure(joinRows))
	define(Aggregate, "string_agg(bytea, bytea) bytea", pure(joinRows))
	define(Aggregate, "array_agg(anyelement) anyarray", identity)
	define(Aggregate, "sum(int8) numeric", ofValues(sumExact)).ReturnsFor = fixedType(types.Decimal(types.MaxDigits, 0))
	define(Aggregate, "sum(numeric) numeric", ofValues(sumExact)).ReturnsFor = likeOperands(types.MaxDigits)
	for _, t := range []string{"int2", "int4", "int8", "numeric"} {
		define(Aggregate, "avg("+t+") numeric", ofValues(averageExact)).ReturnsFor = averageType
	}
	for _, t := range integerNames {
		for _, name := range []string{"bit_and", "bit_or", "bit_xor"} {
			define(Aggregate, name+"("+t+") "+t, nil)
		}
	}
	for _, name := range []string{"corr", "covar_pop", "covar_samp", "regr_avgx", "regr_avgy",
		"regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy", "regr_syy"} {
		define(Aggregate, name+"(float8, float8) float8", nil)
	}
	defineExtremes()
	for name, spread := range Spreads {
		define(Aggregate, name+"(float4) float8", nil)
		define(Aggregate, name+"(float8) float8", nil)
		for _, t := range []string{"int2", "int4", "int8", "numeric"} {
			define(Aggregate, name+"("+t+") numeric", spread.ofList).ReturnsFor = spread.resultType
		}
	}
	defineOrderedSets()
	defineWindows()
}

func defineExtremes() {
	for _, name := range []string{"min", "max"} {
		for _, t := range []string{"int2", "int4", "int8", "float4", "float8", "numeric", "text", "bpchar",
			"date", "time", "timestamp", "timestamptz", "interval", "oid", "anyarray"} {
			f := define(Aggregate, name+"("+t+") "+t, extremeOf(name == "max"))
			f.Adjust = needsComparable
			f.ReturnsFor = func(args []types.Type) types.Type {
				result := args[0]
				// Clients are told of no modifiers, but char(n) keeps its padding.
				result.Declared = result.Declared && result.Kind == types.Char
				return result
			}
		}
	}
}

func defineOrderedSets() {
	for _, signature := range []string{"percentile_cont(float8, float8) float8", "percentile_cont(float8[], float8) float8[]",
		"percentile_cont(float8, interval) interval", "percentile_cont(float8[], interval) interval[]"} {
		define(OrderedSet, signature, percentiles(interpolate))
	}
	keyIsComparable := func(call *Call, _ []types.Type) error {
		if !hasEquality(call.Args[len(call.Args)-1]) {
			return errNoEquality
		}
		return nil
	}
	define(OrderedSet, "percentile_disc(float8, anyelement) anyelement", percentiles(pick)).Adjust = keyIsComparable
	define(OrderedSet, "percentile_disc(float8[], anyelement) anyarray", percentiles(pick)).Adjust = keyIsComparable
	define(OrderedSet, "mode(anyelement) anyelement", mode).Adjust = keyIsComparable
}

func defineWindows() {
	for _, signature := range []string{
		"row_number() int8", "rank() int8", "dense_rank() int8", "percent_rank() float8", "cume_dist() float8",
		"ntile(int4) int4", "first_value(anyelement) anyelement", "last_value(anyelement) anyelement",
		"nth_value(anyelement, int4) anyelement",
		"lag(anyelement) anyelement", "lag(anyelement, int4) anyelement", "lag(anycompatible, int4, anycompatible) anycompatible",
		"lead(anyelement) anyelement", "lead(anyelement, int4) anyelement", "lead(anycompatible, int4, anycompatible) anycompatible",
	} {
		define(Window, signature, nil)
	}
}

func asNumeric(t types.Type) types.Type {
	if t.Kind == types.Numeric {
		return t
	}
	return types.CastTarget(t, types.Of(types.Numeric))
}

func averageType(args []types.Type) types.Type {
	t := asNumeric(args[0])
	return quotientOf(integerDigits(t), t)
}

func (s Spread) resultType(args []types.Type) types.Type {
	t := asNumeric(args[0])
	if s.Root {
		return quotientOf(integerDigits(t)+1, t)
	}
	return quotientOf(2*integerDigits(t)+1, t)
}

// OfSums is an Eval whose arguments are a count, and as numerics a sum and a
// sum of squares.
func (s Spread) OfSums(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	return s.of(call, args[0].Int(), decimalOf(args[1]), decimalOf(args[2]))
}

func (s Spread) ofList(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	values := withoutNulls(args[0].List())
	sum, squares := wholeDecimal(0), wholeDecimal(0)
	for _, v := range values {
		x := exactOf(call.Args[0], v)
		sum, squares = sum.add(x), squares.add(x.mul(x))
	}
	return s.of(call, int64(len(values)), sum, squares)
}

func (s Spread) of(call *Call, count int64, sum, squares decimal) (types.Value, error) {
	freedom := count
	if s.Sample {
		freedom--
	}
	if freedom <= 0 {
		return types.Null, nil
	}
	numerator := wholeDecimal(count).mul(squares).sub(sum.mul(sum))
	if numerator.n.sign() <= 0 {
		return decimal{}.value(), nil
	}
	denominator := wholeDecimal(count).mul(wholeDecimal(freedom))
	if !s.Root {
		return call.divide(numerator, denominator)
	}
	scale := numerator.divisionScale(denominator)
	return call.inexact(scale, numerator.div(denominator, scale).sqrt)
}

func withoutNulls(values []types.Value) []types.Value {
	return slices.DeleteFunc(slices.Clone(values), types.Value.IsNull)
}

func joinRows(args []types.Value) (types.Value, error) {
	size := 0
	for i, v := range args[0].List() {
		size += len(v.Str()) + len(args[1].List()[i].Str())
	}
	joined, started := make([]byte, 0, size), false
	for i, v := range args[0].List() {
		if v.IsNull() {
			continue
		}
		if started {
			joined = append(joined, args[1].List()[i].Str()...)
		}
		joined, started = append(joined, v.Str()...), true
	}
	if !started {
		return types.Null, nil
	}
	return (*types.Scratch)(nil).String(joined), nil
}

// The Eval of an ordered-set aggregate takes its direct arguments as they are,
// and then the sorted list of the keys.

func percentiles(at func(key types.Type, sorted []types.Value, fraction float64) types.Value) Eval {
	return func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
		sorted := withoutNulls(args[1].List())
		several := call.Args[0].Kind == types.Array
		fractions := args[:1]
		if several {
			fractions = args[0].List()
		}
		results := make([]types.Value, len(fractions))
		for i, v := range fractions {
			if f := v.Float(); !(f >= 0 && f <= 1) {
				return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", f)
			}
			if !v.IsNull() && len(sorted) > 0 {
				results[i] = at(call.Args[1], sorted, v.Float())
			}
		}
		switch {
		case len(sorted) == 0:
			return types.Null, nil
		case several:
			return types.NewList(results), nil
		}
		return results[0], nil
	}
}

func pick(_ types.Type, sorted []types.Value, fraction float64) types.Value {
	return sorted[max(int(math.Ceil(fraction*float64(len(sorted))))-1, 0)]
}

func interpolate(key types.Type, sorted []types.Value, fraction float64) types.Value {
	whole, part := math.Modf(fraction * float64(len(sorted)-1))
	low := sorted[int(whole)]
	if part == 0 {
		return low
	}
	high := sorted[int(whole)+1]
	if key.Kind == types.Float8 {
		return types.NewFloat(low.Float() + float64(part*(high.Float()-low.Float())))
	}
	// What is left of a month spills into days, and of a day into microseconds.
	a, b := low.Interval(), high.Interval()
	months, monthPart := math.Modf(part * (float64(b.Months) - float64(a.Months)))
	days, dayPart := math.Modf(part*(float64(b.Days)-float64(a.Days)) + monthPart*30)
	micros := math.RoundToEven(part*(float64(b.Micros)-float64(a.Micros)) + dayPart*86400e6)
	return types.NewInterval(types.Span{Months: a.Months + int32(months), Days: a.Days + int32(days), Micros: a.Micros + int64(micros)})
}

func mode(_ *Env, call *Call, args []types.Value) (types.Value, error) {
	sorted := withoutNulls(args[0].List())
	best, bestCount, start := types.Null, 0, 0
	for i, v := range sorted {
		if types.Compare(call.Args[0], v, sorted[start]) != 0 {
			start = i
		}
		if count := i - start + 1; count > bestCount {
			best, bestCount = sorted[start], count
		}
	}
	return best, nil
}
