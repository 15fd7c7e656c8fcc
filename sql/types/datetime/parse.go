package datetime

import (
	"time"

	"acidgate/sql/sqlerr"
)

// Clock is what a session adds to the text of a date or a time.
type Clock struct {
	Zone *time.Location
	// Now is the start of the transaction. Without it, "now" and "today" are refused.
	Now time.Time
}

// two reads two digits, or returns a large negative number.
func two(s string, i int) int {
	if !isDigit(s[i]) || !isDigit(s[i+1]) {
		return -1 << 20
	}
	return int(s[i]-'0')*10 + int(s[i+1]-'0')
}

// quickClock reads HH:MM:SS and up to six digits of a fraction.
func quickClock(s string) (micros int64, rest string, ok bool) {
	if len(s) < 8 || s[2] != ':' || s[5] != ':' {
		return 0, "", false
	}
	h, m, sec := two(s, 0), two(s, 3), two(s, 6)
	micros, rest = int64(h*3600+m*60+sec)*Second, s[8:]
	if len(rest) > 1 && rest[0] == '.' && isDigit(rest[1]) {
		rest = rest[1:]
		for unit := Second / 10; unit > 0 && isDigit(at(rest, 0)); unit /= 10 {
			micros, rest = micros+int64(rest[0]-'0')*unit, rest[1:]
		}
	}
	return micros, rest, uint(h) < 24 && uint(m) < 60 && uint(sec) < 60
}

// QuickDate reads a date that is written as YYYY-MM-DD, and no other.
func QuickDate(s string) (days int32, ok bool) {
	if len(s) != 10 || s[4] != '-' || s[7] != '-' {
		return 0, false
	}
	date := Civil{two(s, 0)*100 + two(s, 2), two(s, 5), two(s, 8)}
	if date.Year < 1 || uint(date.Month-1) >= 12 || date.Day < 1 || date.Day > 28 && !date.Exists() {
		return 0, false
	}
	// This is Civil.Days, without the cost of years before 1.
	early := uint32(date.Month-3) >> 31
	year, month := uint32(date.Year)-early, uint32(date.Month-3)+12*early
	return int32(year*365+year/4-year/100+year/400+(153*month+2)/5) + int32(date.Day) - 719469, true
}

// quickMoment reads the forms that programs write, without allocating.
func quickMoment(s string) (m moment, ok bool) {
	if len(s) < 10 || s[4] != '-' || s[7] != '-' {
		return m, false
	}
	m.date = Civil{two(s, 0)*100 + two(s, 2), two(s, 5), two(s, 8)}
	if m.date.Year < 1 || !m.date.Exists() {
		return m, false
	}
	if len(s) == 10 {
		return m, true
	}
	if s[10] != ' ' && s[10] != 'T' {
		return m, false
	}
	if m.micros, s, ok = quickClock(s[11:]); !ok || s == "" {
		return m, ok
	}
	if m.seen = zonePart; s == "Z" {
		return m, true
	}
	if s[0] != '+' && s[0] != '-' || len(s) != 3 && (len(s) != 6 || s[3] != ':') {
		return m, false
	}
	hours, minutes := two(s, 1), 0
	if len(s) == 6 {
		minutes = two(s, 4)
	}
	if m.east = hours*3600 + minutes*60; s[0] == '-' {
		m.east = -m.east
	}
	return m, uint(hours) < 16 && uint(minutes) < 60
}

func decodeMoment(text, typeName string, session Clock) (moment, error) {
	d := decoder{session: session, timeOnly: typeName == "time"}
	f := d.decode(text)
	if d.cause != nil {
		return moment{}, d.cause
	}
	return d.moment, f.err(typeName, text)
}

func parseMoment(text, typeName string, session Clock) (moment, error) {
	if m, ok := quickMoment(text); ok {
		return m, nil
	}
	return decodeMoment(text, typeName, session)
}

// ParseDate reads a date.
func ParseDate(text string, session Clock) (int64, error) {
	m, err := parseMoment(text, "date", session)
	if err != nil || m.infinite != 0 {
		return m.infinite * InfiniteDate, err
	}
	days := m.date.Days()
	if !ValidDate(days) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, `date out of range: "%s"`, text)
	}
	return days, nil
}

// ParseTime reads a time of day, and ignores any date and zone.
func ParseTime(text string, session Clock) (int64, error) {
	if micros, rest, ok := quickClock(text); ok && rest == "" {
		return micros, nil
	}
	m, err := decodeMoment(text, "time", session)
	return m.micros, err
}

// ParseTimestamp reads a timestamp, and ignores any zone in the text.
func ParseTimestamp(text string, session Clock) (int64, error) {
	m, err := parseMoment(text, "timestamp", session)
	if err != nil || m.infinite != 0 {
		return m.infinite * InfiniteTimestamp, err
	}
	stamp, err := Join(m.date.Days(), m.micros)
	if err != nil {
		return 0, timestampOutOfRange(text)
	}
	return stamp, nil
}

// ParseTimestampTZ reads an instant, in the session's zone unless the text names its own.
func ParseTimestampTZ(text string, session Clock) (int64, error) {
	m, err := parseMoment(text, "timestamp with time zone", session)
	if err != nil || m.infinite != 0 {
		return m.infinite * InfiniteTimestamp, err
	}
	if m.seen&zonePart == 0 {
		m.zone.Location = session.Zone
	}
	stamp, err := Join(m.date.Days(), m.micros-int64(m.east)*Second)
	if err == nil {
		stamp, err = m.zone.FromLocal(stamp)
	}
	if err != nil {
		return 0, timestampOutOfRange(text)
	}
	return stamp, nil
}

func timestampOutOfRange(text string) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, `timestamp out of range: "%s"`, text)
}
