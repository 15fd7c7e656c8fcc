package builtin

import (
	"cmp"
	"math"
	"strings"
	"time"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
)

func init() {
	defineClocks()
	define(Scalar, "make_date(int4, int4, int4) date", pure(makeDate))
	define(Scalar, "make_time(int4, int4, float8) time", pure(makeTime))
	const stampFields = "int4, int4, int4, int4, int4, float8"
	define(Scalar, "make_timestamp("+stampFields+") timestamp", makeStamp)
	define(Scalar, "make_timestamptz("+stampFields+") timestamptz", makeStamp)
	define(Scalar, "make_timestamptz("+stampFields+", text) timestamptz", makeStamp)
	for params, n := strings.Fields("int4 int4 int4 int4 int4 int4 float8"), 0; n <= len(params); n++ {
		define(Scalar, "make_interval("+strings.Join(params[:n], ", ")+") interval", pure(makeInterval))
	}
	define(Scalar, "to_timestamp(float8) timestamptz", pure(stampFromEpoch))
	define(Scalar, "justify_hours(interval) interval", justify(true, false))
	define(Scalar, "justify_days(interval) interval", justify(false, true))
	define(Scalar, "justify_interval(interval) interval", justify(true, true))
	define(Scalar, "isfinite(date) bool", total(func(a []types.Value) types.Value { return types.NewBool(datetime.FiniteDate(a[0].Int())) }))
	define(Scalar, "isfinite(interval) bool", total(func([]types.Value) types.Value { return types.NewBool(true) }))
	for t, other := range map[string]string{"timestamp": "timestamptz", "timestamptz": "timestamp"} {
		define(Scalar, "isfinite("+t+") bool", total(func(a []types.Value) types.Value { return types.NewBool(datetime.Finite(a[0].Int())) }))
		define(Scalar, "age("+t+") interval", age)
		define(Scalar, "age("+t+", "+t+") interval", age)
		define(Scalar, "timezone(text, "+t+") "+other, atTimeZone)
		define(Scalar, "timezone(interval, "+t+") "+other, atTimeZone)
		define(Scalar, "date("+t+") date", func(env *Env, call *Call, a []types.Value) (types.Value, error) {
			return types.Cast(a[0], call.Args[0], call.Result, true, env.Zone)
		})
	}
	for _, t := range []string{"time", "timestamp", "timestamptz"} {
		for _, first := range []string{t, "interval"} {
			for _, second := range []string{t, "interval"} {
				define(Scalar, "overlaps("+strings.Join([]string{t, first, t, second}, ", ")+") bool", periodsOverlap).CalledOnNull = true
			}
		}
	}
}

func defineClocks() {
	clock := func(signature string, read func(*Env) time.Time) *Func {
		return define(Scalar, signature, func(env *Env, call *Call, _ []types.Value) (types.Value, error) {
			return types.Cast(types.NewInt(read(env).UnixMicro()), types.Of(types.TimestampTZ), call.Result, true, env.Zone)
		})
	}
	for _, signature := range []string{"now() timestamptz", "transaction_timestamp() timestamptz",
		"current_date() date", "localtime() time", "localtimestamp() timestamp"} {
		clock(signature, func(env *Env) time.Time { return env.TransactionStart })
	}
	clock("statement_timestamp() timestamptz", func(env *Env) time.Time { return env.StatementStart })
	clock("clock_timestamp() timestamptz", func(*Env) time.Time { return time.Now() }).Volatile = true
}

func makeDate(a []types.Value) (types.Value, error) {
	given := datetime.Civil{Year: int(a[0].Int()), Month: int(a[1].Int()), Day: int(a[2].Int())}
	c := given
	if c.Year < 0 {
		c.Year++
	}
	if given.Year == 0 || !c.Exists() || !datetime.ValidDate(c.Days()) {
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", given.Year, given.Month, given.Day)
	}
	return types.NewInt(c.Days()), nil
}

func makeTime(a []types.Value) (types.Value, error) {
	hours, minutes, seconds := a[0].Int(), a[1].Int(), a[2].Float()
	micros := hours*datetime.Hour + minutes*datetime.Minute + int64(math.RoundToEven(seconds*1e6))
	if uint64(hours) <= 24 && uint64(minutes) < 60 && seconds >= 0 && seconds <= 60 && micros <= datetime.Day {
		return types.NewInt(micros), nil
	}
	return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g", hours, minutes, seconds)
}

func makeStamp(env *Env, call *Call, a []types.Value) (types.Value, error) {
	date, dateErr := makeDate(a)
	clock, clockErr := makeTime(a[3:])
	if err := cmp.Or(dateErr, clockErr); err != nil {
		return types.Null, err
	} else if len(a) < 7 {
		return stampResult(localStamp(date.Int(), clock.Int(), zoneFor(env, &call.Result)))
	}
	local, err := datetime.Join(date.Int(), clock.Int())
	if err != nil {
		return types.Null, err
	}
	switch name := a[6].Str(); {
	case name != "" && isDigit(name[0]):
		return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, name).
			WithHint(`Start an offset with "-" or "+".`)
	case strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-"):
		// Here an offset counts east, as it does in a literal.
		west, err := datetime.ParseTimestampTZ("1970-01-01 00:00"+name, datetime.Clock{})
		if err != nil {
			return types.Null, err
		}
		return stampResult(datetime.Join(0, local+west))
	default:
		zone, err := call.zone(name)
		if err != nil {
			return types.Null, err
		}
		return stampResult(zone.FromLocal(local))
	}
}

func makeInterval(given []types.Value) (types.Value, error) {
	var a [6]int64
	var micros float64
	for i := range given {
		if i < len(a) {
			a[i] = given[i].Int()
		} else {
			micros = math.RoundToEven(given[i].Float() * 1e6)
		}
	}
	if math.IsNaN(micros) || math.Abs(micros) >= math.MaxInt64 {
		return types.Null, datetime.OutOfRange("interval")
	}
	var sum datetime.Sum
	sum.AddMonths(12*a[0]+a[1], 1)
	sum.AddDays(7*a[2]+a[3], 1)
	sum.AddMicros(60*a[4]+a[5], datetime.Minute)
	sum.AddMicros(int64(micros), 1)
	return spanResult(sum)
}

func stampFromEpoch(a []types.Value) (types.Value, error) {
	// PostgreSQL rounds seconds since 2000.
	const origin = 946684800
	switch seconds := a[0].Float(); {
	case math.IsNaN(seconds):
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp cannot be NaN")
	case math.IsInf(seconds, 0):
		return types.NewInt(int64(math.Copysign(1, seconds)) * datetime.InfiniteTimestamp), nil
	case math.Abs(seconds*1e6) >= math.MaxInt64:
		return types.Null, datetime.OutOfRange("timestamp")
	default:
		return stampResult(datetime.Join(origin/86400, int64(math.RoundToEven((seconds-origin)*1e6))))
	}
}

// justify carries whole days out of the time, whole months out of the days, or both.
func justify(hours, days bool) Eval {
	// carry leaves both parts with one sign.
	carry := func(large, small, unit int64) (int64, int64) {
		if large, small = large+small/unit, small%unit; large > 0 && small < 0 {
			return large - 1, small + unit
		} else if large < 0 && small > 0 {
			return large + 1, small - unit
		}
		return large, small
	}
	return pure(func(a []types.Value) (types.Value, error) {
		s := a[0].Interval()
		m, d, micros := int64(s.Months), int64(s.Days), s.Micros
		if hours && days {
			m, d = 0, d+30*m
		}
		if hours {
			d, micros = carry(d, micros, datetime.Day)
		}
		if days {
			m, d = carry(m, d, 30)
		}
		var sum datetime.Sum
		sum.AddMonths(m, 1)
		sum.AddDays(d, 1)
		sum.AddMicros(micros, 1)
		return spanResult(sum)
	})
}

func age(env *Env, call *Call, a []types.Value) (types.Value, error) {
	zone := zoneFor(env, &call.Args[0])
	earlier := datetime.ToLocal(a[len(a)-1].Int(), zone)
	later, sign := datetime.ToLocal(a[0].Int(), zone), int64(1)
	if len(a) == 1 {
		later = datetime.DateOf(datetime.ToLocal(env.TransactionStart.UnixMicro(), env.Zone)) * datetime.Day
	}
	if !datetime.Finite(earlier) || !datetime.Finite(later) {
		return types.Null, datetime.OutOfRange("timestamp")
	}
	if later < earlier {
		later, earlier, sign = earlier, later, -1
	}
	firstDay, firstMicros := datetime.FloorDiv(earlier, datetime.Day)
	lastDay, lastMicros := datetime.FloorDiv(later, datetime.Day)
	from, to := datetime.CivilOf(firstDay), datetime.CivilOf(lastDay)
	borrowed, micros := datetime.FloorDiv(lastMicros-firstMicros, datetime.Day)
	months, days := 12*(to.Year-from.Year)+to.Month-from.Month, to.Day-from.Day+int(borrowed)
	for days < 0 {
		months, days = months-1, days+datetime.DaysInMonth(from.Year, from.Month)
	}
	return types.NewInterval(types.Span{Months: int32(sign) * int32(months), Days: int32(sign) * int32(days), Micros: sign * micros}), nil
}

func atTimeZone(_ *Env, call *Call, a []types.Value) (_ types.Value, err error) {
	var zone datetime.Zone
	var east int64
	if s := a[0].Interval(); call.Args[0].Kind != types.Interval {
		zone, err = call.zone(a[0].Str())
	} else if east = s.Micros / datetime.Second * datetime.Second; s.Months != 0 || s.Days != 0 {
		err = sqlerr.New(sqlerr.InvalidParameterValue, `interval time zone "%s" must not include months or days`, datetime.AppendInterval(nil, s))
	}
	switch stamp := a[1].Int(); {
	case err != nil || !datetime.Finite(stamp):
		return stampResult(stamp, err)
	case zone.Location == nil && call.Result.Kind == types.TimestampTZ:
		return stampResult(addSpan(stamp, types.Span{Micros: east}, -1, nil))
	case zone.Location == nil:
		return stampResult(addSpan(stamp, types.Span{Micros: east}, 1, nil))
	case call.Result.Kind == types.TimestampTZ:
		return stampResult(zone.FromLocal(stamp))
	default:
		return stampResult(datetime.Join(0, zone.ToLocal(stamp)))
	}
}

// periodsOverlap is OVERLAPS, in which a period with one NULL end starts at the other.
func periodsOverlap(env *Env, call *Call, a []types.Value) (types.Value, error) {
	var starts, ends [2]types.Value
	for i := range starts {
		start, end := a[2*i], a[2*i+1]
		if call.Args[2*i+1].Kind == types.Interval && !end.IsNull() {
			if start.IsNull() {
				return types.Null, nil
			}
			n, err := addSpan(start.Int(), end.Interval(), 1, zoneFor(env, &call.Args[0]))
			if err != nil {
				return types.Null, err
			}
			if call.Args[0].Kind == types.Time {
				_, n = datetime.FloorDiv(n, datetime.Day)
			}
			end = types.NewInt(n)
		}
		if start.IsNull() || !end.IsNull() && end.Int() < start.Int() {
			start, end = end, start
		}
		if starts[i], ends[i] = start, end; start.IsNull() {
			return types.Null, nil
		}
	}
	first := 0
	if starts[1].Int() < starts[0].Int() {
		first = 1
	}
	same := starts[0].Int() == starts[1].Int()
	switch {
	case !same && !ends[first].IsNull() && starts[1-first].Int() < ends[first].Int():
		return types.NewBool(true), nil
	case ends[0].IsNull() || ends[1].IsNull():
		return types.Null, nil
	}
	return types.NewBool(same), nil
}
