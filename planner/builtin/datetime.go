package builtin

import (
	"math"
	"time"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
)

func init() {
	for symbol, sign := range map[string]int64{"+": 1, "-": -1} {
		operator := func(left, right, result string, eval Eval) {
			define(Operator, symbol+"("+left+", "+right+") "+result, eval)
			if sign > 0 && left != right {
				define(Operator, "+("+right+", "+left+") "+result, commuted(eval))
			}
		}
		operator("date", "int4", "date", pure(func(a []types.Value) (types.Value, error) { return addDays(a[0].Int(), sign*a[1].Int()) }))
		operator("date", "interval", "timestamp", pure(func(a []types.Value) (types.Value, error) {
			stamp, err := datetime.Midnight(a[0].Int())
			if err != nil {
				return types.Null, err
			}
			return stampResult(addSpan(stamp, a[1].Interval(), sign, nil))
		}))
		operator("timestamp", "interval", "timestamp", pure(func(a []types.Value) (types.Value, error) {
			return stampResult(addSpan(a[0].Int(), a[1].Interval(), sign, nil))
		}))
		operator("timestamptz", "interval", "timestamptz", func(env *Env, _ *Call, a []types.Value) (types.Value, error) {
			return stampResult(addSpan(a[0].Int(), a[1].Interval(), sign, env.Zone))
		})
		operator("time", "interval", "time", total(func(a []types.Value) types.Value {
			_, micros := datetime.FloorDiv(a[0].Int()+sign*(a[1].Interval().Micros%datetime.Day), datetime.Day)
			return types.NewInt(micros)
		}))
		operator("interval", "interval", "interval", pure(func(a []types.Value) (types.Value, error) {
			return combineSpans(a[0].Interval(), a[1].Interval(), sign)
		}))
	}
	dateAndTime := pure(func(a []types.Value) (types.Value, error) {
		if !datetime.FiniteDate(a[0].Int()) {
			return stampResult(datetime.Midnight(a[0].Int()))
		}
		return stampResult(datetime.Join(a[0].Int(), a[1].Int()))
	})
	define(Operator, "+(date, time) timestamp", dateAndTime)
	define(Operator, "+(time, date) timestamp", commuted(dateAndTime))
	define(Operator, "-(date, date) int4", pure(subtractDates))
	define(Operator, "-(time, time) interval", total(func(a []types.Value) types.Value {
		return types.NewInterval(types.Span{Micros: a[0].Int() - a[1].Int()})
	}))
	define(Operator, "-(timestamp, timestamp) interval", pure(subtractStamps))
	define(Operator, "-(timestamptz, timestamptz) interval", pure(subtractStamps))
	define(Operator, "-(interval) interval", pure(func(a []types.Value) (types.Value, error) {
		return combineSpans(types.Span{}, a[0].Interval(), -1)
	}))
	define(Operator, "*(interval, float8) interval", pure(func(a []types.Value) (types.Value, error) { return multiplySpan(a[0].Interval(), a[1].Float()) }))
	define(Operator, "*(float8, interval) interval", pure(func(a []types.Value) (types.Value, error) { return multiplySpan(a[1].Interval(), a[0].Float()) }))
	define(Operator, "/(interval, float8) interval", pure(func(a []types.Value) (types.Value, error) {
		if a[1].Float() == 0 {
			return types.Null, errDivisionByZero
		}
		return scaleSpan(a[0].Interval(), func(x float64) float64 { return x / a[1].Float() })
	}))
	for _, t := range []string{"timestamp", "timestamptz"} {
		define(SetReturning, "generate_series("+t+", "+t+", interval) "+t, stampSeries)
	}
}

func commuted(eval Eval) Eval {
	return func(env *Env, call *Call, a []types.Value) (types.Value, error) {
		swapped := call.scratch.NewList(2).List()
		swapped[0], swapped[1] = a[1], a[0]
		return eval(env, call, swapped)
	}
}

func stampResult(n int64, err error) (types.Value, error) {
	if err != nil {
		return types.Null, err
	}
	return types.NewInt(n), nil
}

func spanResult(sum datetime.Sum) (types.Value, error) {
	span, err := sum.Span()
	return types.NewInterval(span), err
}

// zoneFor returns the zone whose clocks show a value of type t. It is nil but for timestamptz.
func zoneFor(env *Env, t *types.Type) *time.Location {
	if t.Kind == types.TimestampTZ {
		return env.Zone
	}
	return nil
}

func addDays(date, days int64) (types.Value, error) {
	switch {
	case !datetime.FiniteDate(date):
		return types.NewInt(date), nil
	case !datetime.ValidDate(date + days):
		return types.Null, datetime.OutOfRange("date")
	}
	return types.NewInt(date + days), nil
}

// addSpan adds months, then days, by the zone's clocks, and then the time.
func addSpan(stamp int64, s types.Span, sign int64, zone *time.Location) (int64, error) {
	if !datetime.Finite(stamp) {
		return stamp, nil
	}
	for _, step := range [...]types.Span{{Months: s.Months}, {Days: s.Days}} {
		if step == (types.Span{}) {
			continue
		}
		days, micros := datetime.FloorDiv(datetime.ToLocal(stamp, zone), datetime.Day)
		if step.Months != 0 {
			c := datetime.CivilOf(days)
			years, month := datetime.FloorDiv(int64(c.Month-1)+sign*int64(step.Months), 12)
			c.Year, c.Month = c.Year+int(years), int(month)+1
			c.Day = min(c.Day, datetime.DaysInMonth(c.Year, c.Month))
			days = c.Days()
		}
		var err error
		if stamp, err = localStamp(days+sign*int64(step.Days), micros, zone); err != nil {
			return 0, err
		}
	}
	days, micros := datetime.FloorDiv(stamp, datetime.Day)
	return datetime.Join(days+sign*(s.Micros/datetime.Day), micros+sign*(s.Micros%datetime.Day))
}

// localStamp returns the instant at which the zone's clocks show a day and time.
func localStamp(days, micros int64, zone *time.Location) (int64, error) {
	local, err := datetime.Join(days, micros)
	if err != nil {
		return 0, err
	}
	return datetime.FromLocal(local, zone)
}

func combineSpans(a, b types.Span, sign int64) (types.Value, error) {
	var sum datetime.Sum
	sum.Add(a, 1)
	sum.Add(b, sign)
	return spanResult(sum)
}

func subtractDates(a []types.Value) (types.Value, error) {
	if !datetime.FiniteDate(a[0].Int()) || !datetime.FiniteDate(a[1].Int()) {
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	}
	return types.NewInt(a[0].Int() - a[1].Int()), nil
}

func subtractStamps(a []types.Value) (types.Value, error) {
	if !datetime.Finite(a[0].Int()) || !datetime.Finite(a[1].Int()) {
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite timestamps")
	}
	v, err := combineSpans(types.Span{Micros: a[0].Int()}, types.Span{Micros: a[1].Int()}, -1)
	micros := v.Interval().Micros
	return types.NewInterval(types.Span{Days: int32(micros / datetime.Day), Micros: micros % datetime.Day}), err
}

func multiplySpan(s types.Span, factor float64) (types.Value, error) {
	if n := int64(factor); float64(n) == factor && math.Abs(factor)*(math.Abs(float64(s.Micros))+1) < 1<<52 {
		// Nothing spills, and floats would be exact.
		if months, days := int64(s.Months)*n, int64(s.Days)*n; max(n, -n, months, -months, days, -days) <= math.MaxInt32 {
			return types.NewInterval(types.Span{Months: int32(months), Days: int32(days), Micros: s.Micros * n}), nil
		}
	}
	return scaleSpan(s, func(x float64) float64 { return x * factor })
}

// scaleSpan scales each part, and spills fractions of months and days into the smaller parts.
func scaleSpan(s types.Span, scale func(float64) float64) (types.Value, error) {
	const daySeconds = 86400
	toMicro := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, monthRest := math.Modf(scale(float64(s.Months)))
	days, dayRest := math.Modf(scale(float64(s.Days)))
	spilled := toMicro(monthRest * 30)
	seconds := toMicro((dayRest + spilled - math.Trunc(spilled)) * daySeconds)
	carried := math.Trunc(seconds / daySeconds)
	days += carried + math.Trunc(spilled)
	micros := math.RoundToEven(scale(float64(s.Micros)) + (seconds-carried*daySeconds)*1e6)
	if math.Abs(months) <= math.MaxInt32 && math.Abs(days) <= math.MaxInt32 && math.Abs(micros) < math.MaxInt64 {
		return types.NewInterval(types.Span{Months: int32(months), Days: int32(days), Micros: int64(micros)}), nil
	}
	return types.Null, datetime.OutOfRange("interval")
}

func stampSeries(env *Env, call *Call, a []types.Value) (types.Value, error) {
	step := a[2].Interval()
	direction := step.Compare(types.Span{})
	if direction == 0 {
		return types.Null, errZeroStep
	}
	rows := call.scratch.Values()
	for at := a[0]; types.Compare(call.Result, at, a[1]) != direction; {
		if len(rows) == maxListLength {
			return types.Null, errTooManyItems
		}
		rows = append(rows, at)
		var err error
		if at, err = stampResult(addSpan(at.Int(), step, 1, zoneFor(env, &call.Result))); err != nil {
			return types.Null, err
		}
	}
	return call.list(rows)
}
