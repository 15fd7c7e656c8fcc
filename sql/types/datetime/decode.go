package datetime

import (
	"strconv"
	"strings"
	"time"

	"acidgate/sql/sqlerr"
)

// part is a set of the things that a text has given. None may come twice.
type part uint16

const (
	yearPart part = 1 << iota
	monthPart
	dayPart
	clockPart
	zonePart
	eraPart
	meridiemPart
	weekdayPart
	specialPart

	dateParts = yearPart | monthPart | dayPart
)

var (
	monthWords   = map[string]int{"sept": 9}
	weekdayWords = map[string]bool{"tues": true, "weds": true, "thur": true, "thurs": true}
	relativeDays = map[string]int64{"yesterday": -1, "today": 0, "tomorrow": 1}
)

func init() {
	for m := time.January; m <= time.December; m++ {
		name := strings.ToLower(m.String())
		monthWords[name], monthWords[name[:3]] = int(m), int(m)
	}
	for d := time.Sunday; d <= time.Saturday; d++ {
		name := strings.ToLower(d.String())
		weekdayWords[name], weekdayWords[name[:3]] = true, true
	}
}

// isKeyword reports whether digits that follow a word start a new token.
func isKeyword(word string) bool {
	return len(word) == 1 && strings.Contains("tjdhmsy", word) || monthWords[word] != 0 || weekdayWords[word] ||
		word == "am" || word == "pm" || word == "bc" || word == "ad"
}

// moment is what a text says of a date, a time and a zone.
type moment struct {
	seen part
	date Civil
	// micros is the time of day, which may be 24:00.
	micros int64
	// east is the offset in seconds, unless zone is set.
	east int
	zone Zone
	// infinite is the sign of an infinity.
	infinite int64
}

// decoder fills a moment from tokens, guessing their roles as DateStyle MDY does.
type decoder struct {
	moment
	session  Clock
	timeOnly bool
	clock    clock
	yearDay  int
	// prefix is "t" or "j" if the last token announced a time or a Julian day.
	prefix string

	namedMonth, shortYear, exactYear, bc, pm bool
	// cause explains a badSyntax.
	cause error
}

func (d *decoder) mark(p part) fault {
	if d.seen&p != 0 {
		return badSyntax
	}
	d.seen |= p
	return noFault
}

func (d *decoder) decode(text string) fault {
	var buffer [maxTokens]token
	tokens, f := tokenize(buffer[:0], text)
	for i := 0; i < len(tokens) && f == noFault; i++ {
		prefix := d.prefix
		d.prefix = ""
		switch t := tokens[i]; {
		case prefix == "j":
			f = d.julian(t.text)
		case t.kind == wordToken && prefix != "":
			f = badSyntax
		case t.kind == wordToken:
			f = d.word(t.text)
		case t.kind == clockToken:
			if d.clock, f = parseClock(t.text, false); f == noFault {
				f = d.mark(clockPart)
			}
		case t.kind == signedToken:
			f = d.offset(t.text)
		case t.kind == numberToken && (prefix == "t" || d.timeOnly):
			f = d.packedClock(t.text)
		case t.kind == numberToken:
			f = d.loneNumber(t.text)
		case d.timeOnly && (i > 0 || len(tokens) == 1), d.seen&(monthPart|dayPart) == monthPart|dayPart:
			f = d.afterDate(t.text)
		default:
			f = d.separatedDate(t.text)
		}
	}
	if f != noFault {
		return f
	}
	return d.finish()
}

func (d *decoder) setDay(days int64) fault {
	d.date, d.exactYear = CivilOf(days), true
	return d.mark(dateParts)
}

func (d *decoder) julian(s string) fault {
	day, err := strconv.ParseUint(s, 10, 31)
	if err != nil {
		return badSyntax
	}
	return d.setDay(int64(day) - JulianEpoch)
}

func (d *decoder) word(w string) fault {
	if minutes, ok := abbreviations[w]; ok {
		d.east = minutes * 60
		return d.mark(zonePart)
	}
	if month := monthWords[w]; month != 0 {
		// A number that was taken for the month was the day.
		if d.seen&(monthPart|dayPart) == monthPart && !d.namedMonth && d.date.Month >= 1 && d.date.Month <= 31 {
			d.date.Day, d.seen = d.date.Month, d.seen&^monthPart|dayPart
		}
		d.date.Month, d.namedMonth = month, true
		return d.mark(monthPart)
	}
	if shift, ok := relativeDays[w]; ok || w == "now" {
		return d.fromClock(w, shift)
	}
	if weekdayWords[w] {
		return d.mark(weekdayPart)
	}
	switch w {
	case "at", "on":
		return noFault
	case "t", "j":
		d.prefix = w
		return noFault
	case "am", "pm":
		d.pm = w == "pm"
		return d.mark(meridiemPart)
	case "ad", "bc":
		d.bc = w == "bc"
		return d.mark(eraPart)
	case "allballs":
		return d.mark(clockPart | zonePart)
	case "infinity":
		d.infinite = 1
		return d.mark(specialPart)
	case "-infinity":
		d.infinite = -1
		return d.mark(specialPart)
	case "epoch":
		return d.mark(specialPart)
	}
	var err error
	if d.zone, err = FindZone(w); err != nil {
		return badSyntax
	}
	return d.mark(zonePart)
}

// fromClock reads "now", or a word for the day that lies some days after today.
func (d *decoder) fromClock(w string, shift int64) fault {
	if d.session.Now.IsZero() {
		d.cause = sqlerr.Unsupported(`reading "%s" as a date or time in this place`, w).
			WithHint("Write the value out, or use now() or current_date.")
		return badSyntax
	}
	now := d.session.Now.UnixMicro()
	days, micros := FloorDiv(ToLocal(now, d.session.Zone), Day)
	if f := d.setDay(days + shift); f != noFault || w != "now" {
		return f
	}
	d.clock, d.east = clock{micros: micros}, Offset(now, d.session.Zone)
	return d.mark(clockPart | zonePart)
}

// offset reads +H, +HMM, +H:M or +H:M:S.
func (d *decoder) offset(s string) fault {
	var parts [3]int
	count := 0
	for p := range strings.SplitSeq(s[1:], ":") {
		if count == len(parts) || skip(p, 0, isDigit) != len(p) {
			return badSyntax
		}
		parts[count], _ = strconv.Atoi(p)
		count++
	}
	if count == 1 && len(s) > 3 {
		parts[0], parts[1] = parts[0]/100, parts[0]%100
	}
	if parts[0] > 15 || parts[1] > 59 || parts[2] > 59 {
		return badOffset
	}
	if d.east = parts[0]*3600 + parts[1]*60 + parts[2]; s[0] == '-' {
		d.east = -d.east
	}
	return d.mark(zonePart)
}

// afterDate reads a token that looks like a date but cannot be one: the name
// of a zone, or a packed time with a negative offset.
func (d *decoder) afterDate(s string) fault {
	if !isDigit(s[0]) {
		if d.zone, d.cause = FindZone(s); d.cause != nil {
			return badSyntax
		}
		return d.mark(zonePart)
	}
	i := strings.IndexByte(s, '-')
	if i < 0 {
		return badSyntax
	}
	if f := d.offset(s[i:]); f != noFault {
		return f
	}
	return d.packedClock(s[:i])
}

// packedClock reads HHMM or HHMMSS, and any fraction.
func (d *decoder) packedClock(s string) fault {
	n := skip(s, 0, isDigit)
	fraction, f := fractionOf(s[n:])
	if f != noFault || n != 4 && n != 6 {
		return badSyntax
	}
	v, _ := strconv.ParseInt(s[:n], 10, 64)
	if n == 4 {
		v *= 100
	}
	d.clock = clock{v / 10000, v / 100 % 100, v % 100, microsOf(fraction)}
	if d.timeOnly && (d.clock.minutes > 59 || d.clock.seconds > 60) {
		return badField
	}
	return d.mark(clockPart)
}

func (d *decoder) loneNumber(s string) fault {
	switch point := strings.Contains(s, "."); {
	case point && d.seen&dateParts == 0:
		return d.separatedDate(s)
	case point || d.seen&dateParts == dateParts:
		return d.packedClock(s)
	case len(s) >= 6 && (d.seen&dateParts == 0 || d.seen&clockPart == 0):
		v, err := strconv.Atoi(s)
		if err != nil || v/10000 > 1<<31 {
			return badField
		}
		d.date, d.shortYear = Civil{v / 10000, v / 100 % 100, v % 100}, len(s) == 6
		return d.mark(dateParts)
	}
	return d.dateNumber(s)
}

func (d *decoder) separatedDate(s string) fault {
	var numbers []string
	for s != "" {
		n := skip(s, 0, isLetter)
		if n > 0 {
			if d.date.Month = monthWords[s[:n]]; d.date.Month == 0 || d.mark(monthPart) != noFault {
				return badSyntax
			}
			d.namedMonth = true
		} else if n = skip(s, 0, isDigit); n > 0 {
			numbers = append(numbers, s[:n])
		}
		s = s[max(n, 1):]
	}
	for _, number := range numbers {
		if f := d.dateNumber(number); f != noFault {
			return f
		}
	}
	if d.seen&^zonePart != dateParts {
		return badSyntax
	}
	return noFault
}

// dateNumber decides whether a number is the year, the month or the day.
func (d *decoder) dateNumber(s string) fault {
	parsed, err := strconv.ParseInt(s, 10, 32)
	if err != nil {
		return badField
	}
	v, long := int(parsed), len(s) > 2
	switch seen := d.seen & dateParts; {
	case seen == yearPart && len(s) == 3 && v >= 1 && v <= 366:
		d.yearDay = v
		return d.mark(monthPart | dayPart)
	case seen == 0 && long, seen == monthPart && d.namedMonth && long, seen == monthPart|dayPart:
		d.date.Year, d.shortYear = v, !long
		return d.mark(yearPart)
	case seen&monthPart == 0:
		d.date.Month = v
		return d.mark(monthPart)
	}
	d.date.Day = v
	return d.mark(dayPart)
}

func (d *decoder) finish() fault {
	if f := d.finishDate(); f != noFault {
		return f
	}
	if d.seen&meridiemPart != 0 {
		if d.clock.hours > 12 {
			return badField
		}
		if d.clock.hours %= 12; d.pm {
			d.clock.hours += 12
		}
	}
	if d.micros = d.clock.hours*Hour + d.clock.withinHour(); d.clock.hours > 24 || d.micros > Day {
		return badField
	}
	switch {
	case d.prefix != "":
		return badSyntax
	case d.timeOnly:
		if d.seen&clockPart == 0 || d.seen&specialPart != 0 || d.seen&dateParts != dateParts && d.zone.needsDate() {
			return badSyntax
		}
	case d.seen&specialPart != 0:
		d.moment = moment{seen: dateParts | zonePart, date: Civil{1970, 1, 1}, infinite: d.infinite}
	case d.seen&dateParts != dateParts:
		return badSyntax
	}
	return noFault
}

func (d *decoder) finishDate() fault {
	c := &d.date
	switch {
	case d.seen&yearPart == 0 || d.exactYear:
	case d.shortYear && !d.bc:
		if c.Year += 1900; c.Year < 1970 {
			c.Year += 100
		}
	case c.Year == 0:
		return badField
	case d.bc:
		c.Year = 1 - c.Year
	}
	if d.yearDay != 0 {
		*c = CivilOf(Civil{c.Year, 1, d.yearDay}.Days())
	}
	switch {
	case d.seen&monthPart != 0 && (c.Month < 1 || c.Month > 12), d.seen&dayPart != 0 && (c.Day < 1 || c.Day > 31):
		return badMonthDay
	case d.seen&dateParts == dateParts && !c.Exists():
		return badField
	}
	return noFault
}
