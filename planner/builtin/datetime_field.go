package builtin

import (
	"math"
	"slices"
	"strings"
	"time"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
)

func init() {
	for _, t := range []string{"date", "time", "timestamp", "timestamptz", "interval"} {
		f := define(Scalar, "extract(text, "+t+") numeric", extractField)
		f.ReturnsFor = func([]types.Type) types.Type { return anyFieldType }
		f.ReturnsForConsts = extractedType
		define(Scalar, "date_part(text, "+t+") float8", extractField)
	}
	for _, t := range []string{"timestamp", "timestamptz"} {
		define(Scalar, "date_trunc(text, "+t+") "+t, truncateStamp)
		define(Scalar, "date_bin(interval, "+t+", "+t+") "+t, pure(dateBin))
	}
	define(Scalar, "date_trunc(text, timestamptz, text) timestamptz", truncateStamp)
	define(Scalar, "date_trunc(text, interval) interval", truncateSpan)
}

// timeFields is a date, a time, a timestamp or an interval, taken apart.
type timeFields struct {
	datetime.Civil
	// days counts from 1970, micros from midnight, and east is the zone's offset in seconds.
	days, micros, east int64
	isSpan             bool
}

func fieldsOfStamp(stamp int64, zone *time.Location) timeFields {
	east := int64(datetime.Offset(stamp, zone))
	days, micros := datetime.FloorDiv(stamp+east*datetime.Second, datetime.Day)
	return timeFields{Civil: datetime.CivilOf(days), days: days, micros: micros, east: east}
}

// fieldsOf also returns the sign of an infinite value, which has no fields.
func fieldsOf(env *Env, t *types.Type, v types.Value) (_ timeFields, infinite int) {
	switch n := v.Int(); {
	case t.Kind == types.Time:
		return timeFields{micros: n, isSpan: true}, 0
	case t.Kind == types.Interval:
		s := v.Interval()
		return timeFields{Civil: datetime.Civil{Year: int(s.Months / 12), Month: int(s.Months % 12), Day: int(s.Days)}, micros: s.Micros, isSpan: true}, 0
	case !datetime.Finite(n), t.Kind == types.Date && !datetime.FiniteDate(n):
		return timeFields{}, int(n>>63 | 1)
	case t.Kind == types.Date:
		return timeFields{Civil: datetime.CivilOf(n), days: n}, 0
	default:
		return fieldsOfStamp(n, zoneFor(env, t)), 0
	}
}

// era counts periods of some years from 1 AD, or back from 1 BC, or in an interval.
func (f timeFields) era(year, years int) int64 {
	switch {
	case f.isSpan:
		return int64(year / years)
	case year > 0:
		return int64((year + years - 1) / years)
	}
	return int64(-((years - year) / years))
}

// timeUnit is a field that extract gives.
type timeUnit struct {
	// of has a letter for each type with the field: date, time, timestamp (s), timestamptz (z), interval.
	of    string
	scale int
	// grows is true if the field of an infinite value is infinite.
	grows bool
	read  func(f timeFields) int64
}

var unitLetters = [...]byte{types.Date: 'd', types.Time: 't', types.Timestamp: 's', types.TimestampTZ: 'z', types.Interval: 'i'}

var timeUnits = map[string]timeUnit{
	"microsecond": {"tszi", 0, false, func(f timeFields) int64 { return f.micros % datetime.Minute }},
	"millisecond": {"tszi", 3, false, func(f timeFields) int64 { return f.micros % datetime.Minute }},
	"second":      {"tszi", 6, false, func(f timeFields) int64 { return f.micros % datetime.Minute }},
	"minute":      {"tszi", 0, false, func(f timeFields) int64 { return f.micros / datetime.Minute % 60 }},
	"hour":        {"tszi", 0, false, func(f timeFields) int64 { return f.micros / datetime.Hour }},
	"day":         {"dszi", 0, false, func(f timeFields) int64 { return int64(f.Day) }},
	"month":       {"dszi", 0, false, func(f timeFields) int64 { return int64(f.Month) }},
	"quarter": {"dszi", 0, false, func(f timeFields) int64 {
		if f.isSpan {
			return int64(f.Month/3 + 1)
		}
		return int64(f.Month+2) / 3
	}},
	"year": {"dszi", 0, true, func(f timeFields) int64 { return f.era(f.Year, 1) }},
	"decade": {"dszi", 0, true, func(f timeFields) int64 {
		if f.isSpan || f.Year >= 0 {
			return int64(f.Year / 10)
		}
		return int64(f.Year-9) / 10
	}},
	"century":         {"dszi", 0, true, func(f timeFields) int64 { return f.era(f.Year, 100) }},
	"millennium":      {"dszi", 0, true, func(f timeFields) int64 { return f.era(f.Year, 1000) }},
	"week":            {"dsz", 0, false, func(f timeFields) int64 { _, week := datetime.ISOWeek(f.days); return int64(week) }},
	"isoyear":         {"dsz", 0, true, func(f timeFields) int64 { year, _ := datetime.ISOWeek(f.days); return f.era(year, 1) }},
	"dow":             {"dsz", 0, false, func(f timeFields) int64 { return int64(datetime.Weekday(f.days)) }},
	"isodow":          {"dsz", 0, false, func(f timeFields) int64 { return f.days - datetime.WeekStart(f.days) + 1 }},
	"doy":             {"dsz", 0, false, func(f timeFields) int64 { return int64(f.YearDay()) }},
	"timezone":        {"z", 0, false, func(f timeFields) int64 { return f.east }},
	"timezone_hour":   {"z", 0, false, func(f timeFields) int64 { return f.east / 3600 }},
	"timezone_minute": {"z", 0, false, func(f timeFields) int64 { return f.east / 60 % 60 }},
	"epoch":           {of: "dtszi", scale: 6, grows: true},
	"julian":          {of: "dsz", grows: true},
}

// anyFieldType holds every field, the fraction of a Julian day included.
var anyFieldType = types.Type{Kind: types.Numeric, Precision: types.MaxDigits, Scale: 20}

func extractedType(call *Call, consts []*types.Value) (types.Type, error) {
	if consts[0] == nil {
		return anyFieldType, nil
	}
	switch name := datetime.Unit(consts[0].Str()); {
	case call.Args[1].Kind == types.Date && name == "epoch":
		return types.Decimal(15, 0), nil
	case name == "epoch":
		return types.Decimal(22, 6), nil
	case name == "julian" && call.Args[1].Kind != types.Date:
		t := anyFieldType
		t.MinScale = t.Scale
		return t, nil
	default:
		return types.Decimal(10, timeUnits[name].scale), nil
	}
}

func badUnit(word string, t types.Type) error {
	if _, known := timeUnits[datetime.Unit(word)]; known {
		return sqlerr.New(sqlerr.FeatureNotSupported, `unit "%s" not supported for type %s`, strings.ToLower(word), t.Name())
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, strings.ToLower(word), t.Name())
}

// namedUnit is all that the tables say of a unit.
type namedUnit struct {
	timeUnit
	name           string
	micros, months int64
}

func (c *Call) unit(word string) *namedUnit {
	unit, _ := prepared(c, word, func(word string) (*namedUnit, error) {
		name := datetime.Unit(word)
		return &namedUnit{timeUnits[name], name, unitMicros[name], unitMonths[name]}, nil
	})
	return unit
}

// zone returns the zone that an argument names.
func (c *Call) zone(name string) (datetime.Zone, error) { return prepared(c, name, datetime.FindZone) }

// extractField is extract and date_part.
func extractField(env *Env, call *Call, a []types.Value) (types.Value, error) {
	unit, t, asFloat := call.unit(a[0].Str()), &call.Args[1], call.Result.Kind == types.Float8
	name, has := unit.name, t.Kind
	if asFloat && t.Kind == types.Date {
		has = types.Timestamp
	}
	if n := a[1].Int(); name == "epoch" && (t.Kind == types.Timestamp || t.Kind == types.TimestampTZ) && datetime.Finite(n) {
		// A timestamp is held as that, so it needs no calendar.
		return call.field(decimal{wideOf(n), unit.scale})
	}
	f, infinite := fieldsOf(env, t, a[1])
	if infinite != 0 && has == types.Timestamp && unit.of == "z" {
		return types.Null, nil
	}
	if strings.IndexByte(unit.of, unitLetters[has]) < 0 {
		return types.Null, badUnit(a[0].Str(), types.Of(has))
	}
	var d decimal
	switch {
	case infinite != 0 && !unit.grows:
		return types.Null, nil
	case infinite != 0 && asFloat:
		return types.NewFloat(math.Inf(infinite)), nil
	case infinite != 0:
		return types.Null, sqlerr.Unsupported("numeric Infinity").WithHint("Use date_part, which returns double precision.")
	case name == "julian":
		if d = wholeDecimal(f.days + datetime.JulianEpoch); t.Kind != types.Date {
			d = d.add(wholeDecimal(f.micros).div(wholeDecimal(datetime.Day), int(anyFieldType.Scale)))
		}
	case name == "epoch":
		seconds := f.days*86400 - f.east
		if f.isSpan {
			seconds = (int64(f.Year)*1461 + int64(f.Month)*120 + int64(f.Day)*4) * 86400 / 4
		}
		if d = wholeDecimal(seconds); t.Kind != types.Date {
			d = d.add(decimal{wideOf(f.micros), unit.scale})
		}
	case asFloat:
		return types.NewFloat(float64(unit.read(f)) / math.Pow10(unit.scale)), nil
	default:
		d = decimal{wideOf(unit.read(f)), unit.scale}
	}
	return call.field(d)
}

func (c *Call) field(d decimal) (types.Value, error) {
	if c.Result.Kind == types.Float8 {
		return types.NumericToFloat(d.value(), types.Float8)
	}
	return d.value(), nil
}

var (
	unitMicros = map[string]int64{"microsecond": 1, "millisecond": 1000, "second": datetime.Second, "minute": datetime.Minute, "hour": datetime.Hour}
	unitMonths = map[string]int64{"month": 1, "quarter": 3, "year": 12, "decade": 120, "century": 1200, "millennium": 12000}
)

// badTruncation is badUnit for date_trunc, which does not know the fields that are no units.
func badTruncation(word string, t types.Type) error {
	if slices.Contains([]string{"epoch", "julian", "dow", "doy", "isodow", "isoyear"}, datetime.Unit(word)) {
		return sqlerr.New(sqlerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, strings.ToLower(word), t.Name())
	}
	return badUnit(word, t)
}

func truncateStamp(env *Env, call *Call, a []types.Value) (_ types.Value, err error) {
	unit, stamp, zone := call.unit(a[0].Str()), a[1].Int(), zoneFor(env, &call.Result)
	if len(a) == 3 {
		var named datetime.Zone
		named, err = call.zone(a[2].Str())
		zone = named.Location
	}
	if err != nil || !datetime.Finite(stamp) {
		return stampResult(stamp, err)
	}
	f := fieldsOfStamp(stamp, zone)
	switch name, months := unit.name, unit.months; {
	case unit.micros > 0:
		return types.NewInt(stamp - f.micros%unit.micros), nil
	case name == "week":
		f.days = datetime.WeekStart(f.days)
	case months > 0:
		// Centuries and millennia start with a year that ends in 1.
		origin := int64(0)
		if months > 120 {
			origin = 12
		}
		periods, _ := datetime.FloorDiv(int64(12*f.Year+f.Month-1)-origin, months)
		year, month := datetime.FloorDiv(periods*months+origin, 12)
		f.days = datetime.Civil{Year: int(year), Month: int(month) + 1, Day: 1}.Days()
	case name != "day":
		return types.Null, badTruncation(a[0].Str(), call.Result)
	}
	return stampResult(localStamp(f.days, 0, zone))
}

func truncateSpan(_ *Env, call *Call, a []types.Value) (types.Value, error) {
	switch unit, s := call.unit(a[0].Str()), a[1].Interval(); {
	case unit.micros > 0:
		s.Micros -= s.Micros % unit.micros
		return types.NewInterval(s), nil
	case unit.months > 0:
		return types.NewInterval(types.Span{Months: s.Months - s.Months%int32(unit.months)}), nil
	case unit.name == "day":
		return types.NewInterval(s.Restrict(datetime.DayField)), nil
	}
	return types.Null, badTruncation(a[0].Str(), call.Result)
}

func dateBin(a []types.Value) (types.Value, error) {
	stride, stamp, origin := a[0].Interval(), a[1].Int(), a[2].Int()
	var sum datetime.Sum
	sum.AddMicros(int64(stride.Days), datetime.Day)
	sum.AddMicros(stride.Micros, 1)
	width, err := sum.Span()
	switch {
	case !datetime.Finite(stamp):
		return a[1], nil
	case !datetime.Finite(origin):
		return types.Null, datetime.OutOfRange("origin")
	case stride.Months != 0:
		return types.Null, sqlerr.New(sqlerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case err != nil:
		return types.Null, err
	case width.Micros <= 0:
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	distance, fits := addInts(stamp, -origin)
	if !fits {
		return types.Null, datetime.OutOfRange("interval")
	}
	_, past := datetime.FloorDiv(distance, width.Micros)
	if binned, fits := addInts(stamp, -past); fits && datetime.ValidTimestamp(binned) {
		return types.NewInt(binned), nil
	}
	return types.Null, datetime.OutOfRange("timestamp")
}
