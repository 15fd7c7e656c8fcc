package builtin

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/sql/types/datetime"
)

func init() {
	define(Scalar, "to_timestamp(text, text) timestamptz", timeFromChar)
	define(Scalar, "to_date(text, text) date", timeFromChar)
}

// patternFields maps each keyword that can be read to the field that it sets.
// One that maps to "" is read and then ignored, as in PostgreSQL.
var patternFields = map[string]string{
	"YYYY": "year", "YYY": "year", "YY": "year", "Y": "year", "IYYY": "year", "IW": "week", "ID": "weekday",
	"MM": "month", "MONTH": "month", "MON": "month", "RM": "month", "DD": "day", "DDD": "doy", "WW": "week", "J": "julian",
	"HH": "hour", "HH12": "hour", "HH24": "hour", "MI": "minute", "SS": "second", "SSSS": "seconds", "SSSSS": "seconds",
	"MS": "milli", "US": "micro", "FF1": "micro", "FF2": "micro", "FF3": "micro", "FF4": "micro", "FF5": "micro", "FF6": "micro",
	"AM": "pm", "PM": "pm", "A.M.": "pm", "P.M.": "pm", "AD": "bc", "BC": "bc", "A.D.": "bc", "B.C.": "bc",
	"TZH": "zone hour", "TZM": "zone minute", "DAY": "weekday", "DY": "weekday", "D": "weekday", "Q": "",
}

// patternCalendars says which keywords belong to ISO weeks and which to months. A template cannot mix them.
var patternCalendars = func() map[string]string {
	calendars := map[string]string{"IYYY": isoWeeks, "IW": isoWeeks, "ID": isoWeeks}
	for key := range strings.FieldsSeq("YYYY YYY YY Y MM MONTH MON RM DDD DD D WW") {
		calendars[key] = "Gregorian"
	}
	return calendars
}()

const isoWeeks = "ISO week"

// patternWords lists the words that a keyword reads. Each stands for its index.
var patternWords = func() map[string][]string {
	words := map[string][]string{"MONTH": {""}, "MON": {""}, "DAY": {""}, "DY": {""}, "RM": append([]string{""}, romanMonths...)}
	for _, pair := range [][]string{{"AM", "PM"}, {"A.M.", "P.M."}, {"AD", "BC"}, {"A.D.", "B.C."}} {
		words[pair[0]], words[pair[1]] = pair, pair
	}
	for m := time.January; m <= time.December; m++ {
		words["MONTH"], words["MON"] = append(words["MONTH"], m.String()), append(words["MON"], m.String()[:3])
	}
	for d := time.Sunday; d <= time.Saturday; d++ {
		words["DAY"], words["DY"] = append(words["DAY"], d.String()), append(words["DY"], d.String()[:3])
	}
	return words
}()

const whiteSpace = " \t\n\v\f\r"

func isSeparator(s string) bool {
	return s != "" && (s[0] >= ' ' && s[0] < 0x7f && !isDigit(s[0]) && s[0]|0x20-'a' > 25 || strings.IndexByte(whiteSpace, s[0]) >= 0)
}

// patternReader reads a text by a template.
type patternReader struct {
	text, rest string
	// surplus is how many more spaces and separators were skipped since the last field than the template has.
	surplus  int
	fields   map[string]int
	calendar string
	// zoneSign is 0 unless the text has an offset. precision is the n of FFn.
	zoneSign, precision int
	twelveHours         bool
}

func (r *patternReader) skipSpaces() {
	rest := strings.TrimLeft(r.rest, whiteSpace)
	r.rest, r.surplus = rest, r.surplus+len(r.rest)-len(rest)
}

func (r *patternReader) skipCharacter() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

func (r *patternReader) read(items []patternItem) error {
	for i, item := range items {
		if r.rest == "" {
			break
		}
		if i == 0 || item.key != "" {
			r.skipSpaces()
		}
		switch {
		case item.key != "":
			packed := !item.fill && item.ordinal == "" && i+1 < len(items) && items[i+1].startsWithDigit()
			if err := r.field(item, packed); err != nil {
				return err
			}
			r.surplus = 0
			r.skipSpaces()
		case isSeparator(item.written) && !item.quoted:
			// A separator matches any other, or none.
			if isSeparator(r.rest) {
				r.skipCharacter()
			} else {
				r.surplus--
			}
		case r.surplus > 0:
			r.surplus--
		default:
			r.skipCharacter()
		}
	}
	return nil
}

func (item patternItem) startsWithDigit() bool {
	if item.key == "" {
		return isDigit(item.written[0])
	}
	return patternWords[item.key] == nil && item.key != "TZH"
}

// field reads the value of a keyword. A packed one has a fixed width, since digits follow it.
func (r *patternReader) field(item patternItem, packed bool) error {
	field, readable := patternFields[item.key]
	if !readable {
		return sqlerr.Unsupported(`reading the formatting field "%s"`, item.written)
	}
	if own := patternCalendars[item.key]; own != "" && cmp.Or(r.calendar, own) != own {
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid combination of date conventions").
			WithHint("Use the fields of ISO weeks or those of months, but not both.")
	}
	r.calendar = cmp.Or(r.calendar, patternCalendars[item.key])
	r.twelveHours = r.twelveHours || field == "pm" || item.key == "HH" || item.key == "HH12"
	switch {
	case item.key == "TZH":
		r.readZoneSign()
	case item.key == "TZM":
		r.zoneSign = cmp.Or(r.zoneSign, 1)
	case strings.HasPrefix(item.key, "FF"):
		r.precision = fractionWidth(item.key)
	}
	n, size := r.value(item, packed)
	if size == 0 {
		word, _, _ := strings.Cut(r.rest, " ")
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid value "%s" for "%s"`, word, item.written)
	}
	if old := r.fields[field]; field != "" && old != 0 && old != n {
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, item.written)
	}
	switch r.rest = r.rest[size:]; {
	case field == "milli" && size < 3:
		n *= int(tenTo(3 - size).Int64())
	case field == "micro" && size < 6:
		n *= int(tenTo(6 - size).Int64())
	case field == "year" && size < 4 && len(item.key) < 4:
		n = yearNear2020(n)
	case item.key == "ID":
		// Weekdays count from Sunday.
		if n++; n > 7 {
			n = 1
		}
	}
	r.fields[field] = n
	if patternWords[item.key] == nil && !strings.HasPrefix(item.key, "TZ") {
		for range item.ordinal {
			r.skipCharacter()
		}
	}
	return nil
}

func yearNear2020(n int) int {
	switch {
	case n < 70, n >= 100 && n < 520:
		return n + 2000
	case n < 100:
		return n + 1900
	}
	return n + 1000
}

// readZoneSign also takes a minus that was skipped as a separator which the template has no place for.
func (r *patternReader) readZoneSign() {
	minus := r.surplus > 0 && strings.HasSuffix(r.text[:len(r.text)-len(r.rest)], "-")
	if r.rest != "" && (r.rest[0] == '+' || r.rest[0] == '-') {
		minus, r.rest = r.rest[0] == '-', r.rest[1:]
	}
	if r.zoneSign = 1; minus {
		r.zoneSign = -1
	}
}

// value returns the number or word that is next, and its size, which is 0 if there is none.
func (r *patternReader) value(item patternItem, packed bool) (n, size int) {
	if words := patternWords[item.key]; words != nil {
		for i, w := range words {
			if len(w) > size && len(w) <= len(r.rest) && strings.EqualFold(w, r.rest[:len(w)]) {
				n, size = i, len(w)
			}
		}
		return n, size
	}
	r.rest = strings.TrimLeft(r.rest, whiteSpace)
	unsigned := r.rest
	if unsigned != "" && (unsigned[0] == '-' || unsigned[0] == '+') {
		unsigned = unsigned[1:]
	}
	size = len(r.rest) - len(strings.TrimLeft(unsigned, "0123456789"))
	if packed {
		width := cmp.Or(fractionWidth(item.key), patternNumbers[item.key].width, map[string]int{"HH12": 2, "TZH": 2}[item.key], len(item.key))
		if size < width {
			return 0, 0
		}
		size = width
	}
	parsed, err := strconv.ParseInt(r.rest[:size], 10, 32)
	if err != nil {
		return 0, 0
	}
	return int(parsed), size
}

func (r *patternReader) day() (days int64, ok bool) {
	f := r.fields
	c := datetime.Civil{Year: f["year"], Month: 1, Day: 1}
	if f["bc"] == 1 {
		c.Year = -c.Year
	}
	if c.Year < 0 {
		c.Year++
	}
	if f["julian"] < 0 {
		return 0, false
	} else if f["julian"] > 0 {
		c = datetime.CivilOf(int64(f["julian"]) - datetime.JulianEpoch)
	}
	yearDay := f["doy"]
	if week := f["week"]; week != 0 && r.calendar == isoWeeks {
		sinceMonday := cmp.Or(f["weekday"], 2) - 2
		if sinceMonday < 0 {
			sinceMonday = 6
		}
		c = datetime.CivilOf(datetime.WeekStart(datetime.Civil{Year: c.Year, Month: 1, Day: 4}.Days()) + int64(7*(week-1)+sinceMonday))
	} else if week != 0 {
		yearDay = 7*week - 6
	}
	c.Month, c.Day = cmp.Or(f["month"], c.Month), cmp.Or(f["day"], c.Day)
	if yearDay != 0 && (c.Month <= 1 || c.Day <= 1) {
		counted := datetime.CivilOf(datetime.Civil{Year: c.Year, Month: 1, Day: yearDay}.Days())
		if counted.Year != c.Year || c.Year == 0 && f["bc"] == 0 {
			return 0, false
		}
		if c.Month <= 1 {
			c.Month = counted.Month
		}
		if c.Day <= 1 {
			c.Day = counted.Day
		}
	}
	return c.Days(), c.Exists()
}

func timeFromChar(env *Env, call *Call, a []types.Value) (types.Value, error) {
	r := patternReader{text: a[0].Str(), rest: a[0].Str(), fields: map[string]int{}}
	if err := r.read(parsePattern(a[1].Str(), timeKeywords, true)); err != nil {
		return types.Null, err
	}
	f := r.fields
	hour, minute, second := cmp.Or(f["hour"], f["seconds"]/3600), cmp.Or(f["minute"], f["seconds"]/60%60), cmp.Or(f["second"], f["seconds"]%60)
	if r.twelveHours {
		if hour < 1 || hour > 12 {
			return types.Null, sqlerr.New(sqlerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hour).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		hour = hour%12 + 12*f["pm"]
	}
	fraction := 1000*f["milli"] + f["micro"]
	days, ok := r.day()
	if !ok || !datetime.ValidDate(days) || uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 || uint(fraction) >= 1e6 {
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, a[0].Str())
	}
	if uint(f["zone hour"]) > 15 || uint(f["zone minute"]) > 59 {
		return types.Null, sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, a[0].Str())
	}
	if call.Result.Kind == types.Date {
		return types.NewInt(days), nil
	}
	zone := env.Zone
	if r.zoneSign != 0 {
		zone = time.FixedZone("", r.zoneSign*(3600*f["zone hour"]+60*f["zone minute"]))
	}
	stamp, err := stampResult(localStamp(days, int64(3600*hour+60*minute+second)*datetime.Second+int64(fraction), zone))
	if err != nil || r.precision == 0 {
		return stamp, err
	}
	return types.Cast(stamp, call.Result, types.Type{Kind: types.TimestampTZ, Declared: true, Precision: int8(r.precision)}, true, zone)
}
