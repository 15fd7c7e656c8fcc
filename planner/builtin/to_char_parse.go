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

// readField is a part of a date or a time that a template can set.
type readField uint8

const (
	// ignoredField is read and then ignored, as in PostgreSQL.
	ignoredField readField = iota
	yearField
	weekField
	weekdayField
	monthField
	dayField
	doyField
	julianField
	hourField
	minuteField
	secondField
	secondsField
	milliField
	microField
	pmField
	bcField
	zoneHourField
	zoneMinuteField
	readFields
)

// patternFields maps each keyword that can be read to the field that it sets.
var patternFields = map[string]readField{
	"YYYY": yearField, "YYY": yearField, "YY": yearField, "Y": yearField, "IYYY": yearField, "IW": weekField, "ID": weekdayField,
	"MM": monthField, "MONTH": monthField, "MON": monthField, "RM": monthField, "DD": dayField, "DDD": doyField, "WW": weekField, "J": julianField,
	"HH": hourField, "HH12": hourField, "HH24": hourField, "MI": minuteField, "SS": secondField, "SSSS": secondsField, "SSSSS": secondsField,
	"MS": milliField, "US": microField, "FF1": microField, "FF2": microField, "FF3": microField, "FF4": microField, "FF5": microField, "FF6": microField,
	"AM": pmField, "PM": pmField, "A.M.": pmField, "P.M.": pmField, "AD": bcField, "BC": bcField, "A.D.": bcField, "B.C.": bcField,
	"TZH": zoneHourField, "TZM": zoneMinuteField, "DAY": weekdayField, "DY": weekdayField, "D": weekdayField, "Q": ignoredField,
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

func withoutLeadingSpace(s string) string {
	if s != "" && s[0] > ' ' {
		return s
	}
	return strings.TrimLeft(s, whiteSpace)
}

func isSeparator(s string) bool {
	return s != "" && (s[0] >= ' ' && s[0] < 0x7f && !isDigit(s[0]) && s[0]|0x20-'a' > 25 || strings.IndexByte(whiteSpace, s[0]) >= 0)
}

// readItem is an item of a template, with all that can be known without a text.
type readItem struct {
	patternItem
	field    readField
	readable bool
	calendar string
	words    []string
	// width is that of a number which digits follow, or else 0.
	width int
}

func parseReadItems(template string) ([]readItem, error) {
	parsed, err := parsePattern(template, timeKeywords, true)
	if err != nil {
		return nil, err
	}
	items := make([]readItem, len(parsed))
	for i, item := range parsed {
		if items[i].patternItem = item; item.key == "" {
			continue
		}
		items[i].calendar, items[i].words = patternCalendars[item.key], patternWords[item.key]
		items[i].field, items[i].readable = patternFields[item.key]
		if !item.fill && item.ordinal == "" && i+1 < len(parsed) && parsed[i+1].startsWithDigit() {
			items[i].width = cmp.Or(fractionWidth(item.key), patternNumbers[item.key].width, map[string]int{"HH12": 2, "TZH": 2}[item.key], len(item.key))
		}
	}
	return items, nil
}

// patternReader reads a text by a template.
type patternReader struct {
	text, rest string
	// surplus is how many more spaces and separators were skipped since the last field than the template has.
	surplus  int
	fields   [readFields]int
	calendar string
	// zoneSign is 0 unless the text has an offset. precision is the n of FFn.
	zoneSign, precision int
	twelveHours         bool
}

func (r *patternReader) skipSpaces() {
	rest := withoutLeadingSpace(r.rest)
	r.rest, r.surplus = rest, r.surplus+len(r.rest)-len(rest)
}

func (r *patternReader) skipCharacter() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

func (r *patternReader) read(items []readItem) error {
	for i := range items {
		item := &items[i]
		if r.rest == "" {
			break
		}
		if i == 0 || item.key != "" {
			r.skipSpaces()
		}
		switch {
		case item.key != "":
			if err := r.field(item); err != nil {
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

// field reads the value of a keyword.
func (r *patternReader) field(item *readItem) error {
	field := item.field
	if !item.readable {
		return sqlerr.Unsupported(`reading the formatting field "%s"`, item.written)
	}
	if own := item.calendar; own != "" && cmp.Or(r.calendar, own) != own {
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid combination of date conventions").
			WithHint("Use the fields of ISO weeks or those of months, but not both.")
	}
	r.calendar = cmp.Or(r.calendar, item.calendar)
	r.twelveHours = r.twelveHours || field == pmField || item.key == "HH" || item.key == "HH12"
	switch {
	case item.key == "TZH":
		r.readZoneSign()
	case item.key == "TZM":
		r.zoneSign = cmp.Or(r.zoneSign, 1)
	case strings.HasPrefix(item.key, "FF"):
		r.precision = fractionWidth(item.key)
	}
	n, size := r.value(item)
	if size == 0 {
		word, _, _ := strings.Cut(r.rest, " ")
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid value "%s" for "%s"`, word, item.written)
	}
	if old := r.fields[field]; field != ignoredField && old != 0 && old != n {
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, item.written)
	}
	switch r.rest = r.rest[size:]; {
	case field == milliField && size < 3:
		n *= int(tenTo(3 - size).int64())
	case field == microField && size < 6:
		n *= int(tenTo(6 - size).int64())
	case field == yearField && size < 4 && len(item.key) < 4:
		n = yearNear2020(n)
	case item.key == "ID":
		// Weekdays count from Sunday.
		if n++; n > 7 {
			n = 1
		}
	}
	r.fields[field] = n
	if item.words == nil && !strings.HasPrefix(item.key, "TZ") {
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
func (r *patternReader) value(item *readItem) (n, size int) {
	if item.words != nil {
		for i, w := range item.words {
			if len(w) > size && len(w) <= len(r.rest) && strings.EqualFold(w, r.rest[:len(w)]) {
				n, size = i, len(w)
			}
		}
		return n, size
	}
	r.rest = withoutLeadingSpace(r.rest)
	unsigned := r.rest
	if unsigned != "" && (unsigned[0] == '-' || unsigned[0] == '+') {
		unsigned = unsigned[1:]
	}
	size = len(r.rest) - len(unsigned)
	for size < len(r.rest) && isDigit(r.rest[size]) {
		size++
	}
	if size < item.width {
		return 0, 0
	}
	size = cmp.Or(item.width, size)
	parsed, err := strconv.ParseInt(r.rest[:size], 10, 32)
	if err != nil {
		return 0, 0
	}
	return int(parsed), size
}

func (r *patternReader) day() (days int64, ok bool) {
	f := &r.fields
	c := datetime.Civil{Year: f[yearField], Month: 1, Day: 1}
	if f[bcField] == 1 {
		c.Year = -c.Year
	}
	if c.Year < 0 {
		c.Year++
	}
	if f[julianField] < 0 {
		return 0, false
	} else if f[julianField] > 0 {
		c = datetime.CivilOf(int64(f[julianField]) - datetime.JulianEpoch)
	}
	yearDay := f[doyField]
	if week := f[weekField]; week != 0 && r.calendar == isoWeeks {
		sinceMonday := cmp.Or(f[weekdayField], 2) - 2
		if sinceMonday < 0 {
			sinceMonday = 6
		}
		c = datetime.CivilOf(datetime.WeekStart(datetime.Civil{Year: c.Year, Month: 1, Day: 4}.Days()) + int64(7*(week-1)+sinceMonday))
	} else if week != 0 {
		yearDay = 7*week - 6
	}
	c.Month, c.Day = cmp.Or(f[monthField], c.Month), cmp.Or(f[dayField], c.Day)
	if yearDay != 0 && (c.Month <= 1 || c.Day <= 1) {
		counted := datetime.CivilOf(datetime.Civil{Year: c.Year, Month: 1, Day: yearDay}.Days())
		if counted.Year != c.Year || c.Year == 0 && f[bcField] == 0 {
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
	r := patternReader{text: a[0].Str(), rest: a[0].Str()}
	items, err := prepared(call, a[1].Str(), parseReadItems)
	if err != nil {
		return types.Null, err
	}
	if err := r.read(items); err != nil {
		return types.Null, err
	}
	f := &r.fields
	hour, minute, second := cmp.Or(f[hourField], f[secondsField]/3600), cmp.Or(f[minuteField], f[secondsField]/60%60), cmp.Or(f[secondField], f[secondsField]%60)
	if r.twelveHours {
		if hour < 1 || hour > 12 {
			return types.Null, sqlerr.New(sqlerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hour).
				WithHint("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		hour = hour%12 + 12*f[pmField]
	}
	fraction := 1000*f[milliField] + f[microField]
	days, ok := r.day()
	if !ok || !datetime.ValidDate(days) || uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 || uint(fraction) >= 1e6 {
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, a[0].Str())
	}
	if uint(f[zoneHourField]) > 15 || uint(f[zoneMinuteField]) > 59 {
		return types.Null, sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, a[0].Str())
	}
	if call.Result.Kind == types.Date {
		return types.NewInt(days), nil
	}
	zone := env.Zone
	if r.zoneSign != 0 {
		zone = time.FixedZone("", r.zoneSign*(3600*f[zoneHourField]+60*f[zoneMinuteField]))
	}
	stamp, err := stampResult(localStamp(days, int64(3600*hour+60*minute+second)*datetime.Second+int64(fraction), zone))
	if err != nil || r.precision == 0 {
		return stamp, err
	}
	return types.Cast(stamp, call.Result, types.Type{Kind: types.TimestampTZ, Declared: true, Precision: int8(r.precision)}, true, zone)
}
