package builtin

import (
	"regexp"
	"strconv"

	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
)

// Hive's functions of dates. Each takes a date, a timestamp or text, and gives
// NULL for text that is no date, and for an infinite value.

var hiveTimes = []string{"date", "timestamp", "timestamptz", "text"}

var hiveFields = map[string]func(timeFields) int{
	"year":       func(f timeFields) int { return f.Year },
	"quarter":    func(f timeFields) int { return (f.Month + 2) / 3 },
	"month":      func(f timeFields) int { return f.Month },
	"day":        func(f timeFields) int { return f.Day },
	"dayofmonth": func(f timeFields) int { return f.Day },
	"dayofweek":  func(f timeFields) int { return datetime.Weekday(f.days) + 1 },
	"weekofyear": func(f timeFields) int { _, week := datetime.ISOWeek(f.days); return week },
	"hour":       func(f timeFields) int { return int(f.micros / datetime.Hour) },
	"minute":     func(f timeFields) int { return int(f.micros / datetime.Minute % 60) },
	"second":     func(f timeFields) int { return int(f.micros / datetime.Second % 60) },
}

// timeEval is an Eval whose first argument has been taken apart.
type timeEval func(env *Env, call *Call, f timeFields, args []types.Value) (types.Value, error)

func init() {
	ofTime := func(name, rest string, eval timeEval) {
		for _, t := range hiveTimes {
			define(Scalar, name+"("+t+rest, func(env *Env, call *Call, args []types.Value) (types.Value, error) {
				f, ok := hiveTime(env, call.Args[0], args[0])
				if !ok {
					return types.Null, nil
				}
				return eval(env, call, f, args)
			})
		}
	}
	for name, field := range hiveFields {
		ofTime(name, ") int4", func(_ *Env, _ *Call, f timeFields, _ []types.Value) (types.Value, error) {
			return newCount(field(f)), nil
		})
	}
	for name, sign := range map[string]int64{"date_add": 1, "date_sub": -1} {
		ofTime(name, ", int4) date", func(_ *Env, _ *Call, f timeFields, args []types.Value) (types.Value, error) {
			return addDays(f.days, sign*args[1].Int())
		})
	}
	for _, t := range hiveTimes {
		ofTime("datediff", ", "+t+") int4", func(env *Env, call *Call, end timeFields, args []types.Value) (types.Value, error) {
			start, ok := hiveTime(env, call.Args[1], args[1])
			if !ok {
				return types.Null, nil
			}
			return subtractDates([]types.Value{types.NewInt(end.days), types.NewInt(start.days)})
		})
	}
	ofTime("to_date", ") date", func(_ *Env, _ *Call, f timeFields, _ []types.Value) (types.Value, error) {
		return types.NewInt(f.days), nil
	})
	ofTime("last_day", ") text", func(_ *Env, _ *Call, f timeFields, _ []types.Value) (types.Value, error) {
		return dateText(datetime.Civil{Year: f.Year, Month: f.Month, Day: datetime.DaysInMonth(f.Year, f.Month)})
	})
	ofTime("add_months", ", int4) text", addMonths)
	ofTime("date_format", ", text) text", func(env *Env, call *Call, f timeFields, args []types.Value) (_ types.Value, err error) {
		if f, err = inZone(env, call.Args[0], f); err != nil {
			return types.Null, err
		}
		return formatJava(f, args[1].Str())
	})
	for _, name := range []string{"unix_timestamp", "to_unix_timestamp"} {
		ofTime(name, ") int8", func(env *Env, call *Call, f timeFields, _ []types.Value) (types.Value, error) {
			f, err := inZone(env, call.Args[0], f)
			return f.unixTime(), err
		})
		for _, t := range hiveTimes {
			define(Scalar, name+"("+t+", text) int8", unixTimeByPattern)
		}
	}
	define(Scalar, "unix_timestamp() int8", ofSession(func(env *Env) types.Value { return types.NewInt(env.StatementStart.Unix()) }))
	define(Scalar, "from_unixtime(int8) text", fromUnixTime)
	define(Scalar, "from_unixtime(int8, text) text", fromUnixTime)
}

// hiveTimeText is a date, and perhaps a time. A zone after that is ignored.
var hiveTimeText = regexp.MustCompile(`^ *(\d{4})-(\d\d?)-(\d\d?)(?:[ T](\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d{1,9}))?)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?)? *$`)

func hiveTime(env *Env, t types.Type, v types.Value) (f timeFields, ok bool) {
	if !t.IsString() {
		f, infinite := fieldsOf(env, &t, v)
		return f, infinite == 0
	}
	match := hiveTimeText.FindStringSubmatch(v.Str())
	if match == nil {
		return f, false
	}
	var n [6]int
	for i := range n {
		n[i], _ = strconv.Atoi(match[i+1])
	}
	return clockFields(datetime.Civil{Year: n[0], Month: n[1], Day: n[2]}, n[3], n[4], n[5], fractionMicros(match[7]))
}

// fractionMicros reads the digits after a decimal point.
func fractionMicros(digits string) int {
	micros, _ := strconv.Atoi((digits + "000000")[:6])
	return micros
}

// clockFields reports false if there is no such day or time.
func clockFields(c datetime.Civil, hour, minute, second, micros int) (timeFields, bool) {
	if !c.Exists() || !datetime.ValidDate(c.Days()) || hour > 23 || minute > 59 || second > 59 {
		return timeFields{}, false
	}
	return timeFields{Civil: c, days: c.Days(), micros: int64(hour*3600+minute*60+second)*datetime.Second + int64(micros)}, true
}

// inZone gives the fields of a value without a zone the offset that the session's has then.
func inZone(env *Env, t types.Type, f timeFields) (timeFields, error) {
	if t.Kind == types.TimestampTZ {
		return f, nil
	}
	stamp, err := localStamp(f.days, f.micros, env.Zone)
	if err != nil {
		return f, err
	}
	return fieldsOfStamp(stamp, env.Zone), nil
}

func (f timeFields) unixTime() types.Value {
	return types.NewInt(f.days*(datetime.Day/datetime.Second) + f.micros/datetime.Second - f.east)
}

// unixTimeByPattern has no use for the pattern unless the value is text.
func unixTimeByPattern(env *Env, call *Call, args []types.Value) (_ types.Value, err error) {
	var f timeFields
	var ok, zoned bool
	if call.Args[0].IsString() {
		f, zoned, ok, err = parseJava(args[0].Str(), args[1].Str())
	} else {
		f, ok = hiveTime(env, call.Args[0], args[0])
	}
	if !ok {
		return types.Null, err
	}
	if !zoned {
		f, err = inZone(env, call.Args[0], f)
	}
	return f.unixTime(), err
}

func fromUnixTime(env *Env, _ *Call, args []types.Value) (types.Value, error) {
	days, seconds := datetime.FloorDiv(args[0].Int(), datetime.Day/datetime.Second)
	if !datetime.ValidDate(days) {
		return types.Null, datetime.OutOfRange("timestamp")
	}
	stamp, err := datetime.Join(days, seconds*datetime.Second)
	if err != nil {
		return types.Null, err
	}
	pattern := "yyyy-MM-dd HH:mm:ss"
	if len(args) == 2 {
		pattern = args[1].Str()
	}
	return formatJava(fieldsOfStamp(stamp, env.Zone), pattern)
}

// addMonths takes the last day of a month to the last day of another.
func addMonths(_ *Env, _ *Call, f timeFields, args []types.Value) (types.Value, error) {
	year, month := datetime.FloorDiv(int64(f.Year)*12+int64(f.Month)-1+args[1].Int(), 12)
	c := datetime.Civil{Year: int(year), Month: int(month) + 1}
	if c.Day = datetime.DaysInMonth(c.Year, c.Month); f.Day < datetime.DaysInMonth(f.Year, f.Month) {
		c.Day = min(c.Day, f.Day)
	}
	return dateText(c)
}

func dateText(c datetime.Civil) (types.Value, error) {
	if !datetime.ValidDate(c.Days()) {
		return types.Null, datetime.OutOfRange("date")
	}
	return types.NewString(string(datetime.AppendDate(nil, c.Days()))), nil
}
