package datetime

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// These have the name and the length of a unit, by each of its spellings.
var unitSpellings, spelledLengths = map[string]string{}, map[string]length{}

func init() {
	for _, line := range []string{
		"microsecond us usec usecs usecond useconds microseconds microsecon",
		"millisecond ms msec msecs msecond mseconds milliseconds millisecon",
		"second s sec secs seconds", "minute m min mins minutes", "hour h hr hrs hours",
		"day d days", "week w weeks", "month mon mons months", "quarter qtr", "year y yr yrs years",
		"decade dec decs decades", "century c cent centuries", "millennium mil mils millennia millenniums",
	} {
		words := strings.Fields(line)
		for _, word := range words {
			unitSpellings[word] = words[0]
			if unit, ok := unitLengths[words[0]]; ok {
				spelledLengths[word] = unit
			}
		}
	}
}

// Unit returns the singular name of a unit of time however it is spelled, as
// "minute" for "MINS". Any other word comes back in lower case.
func Unit(word string) string {
	word = strings.ToLower(word)
	if unit, ok := unitSpellings[word]; ok {
		return unit
	}
	return word
}

var unitLengths = map[string]length{
	"microsecond": {micros: 1}, "millisecond": {micros: 1000}, "second": {micros: Second},
	"minute": {micros: Minute}, "hour": {micros: Hour}, "day": {days: 1}, "week": {days: 7},
	"month": {months: 1}, "year": {months: 12}, "decade": {months: 120}, "century": {months: 1200},
	"millennium": {months: 12000},
}

// unitSet has a bit for each unit.
type unitSet uint64

// set returns the set of one unit. No two lengths of a kind have the same number of bits.
func (l length) set() unitSet {
	switch {
	case l.micros != 0:
		return 1 << bits.Len64(uint64(l.micros))
	case l.days != 0:
		return 1 << 36 << bits.Len64(uint64(l.days))
	}
	return 1 << 40 << bits.Len64(uint64(l.months))
}

var (
	fractionUnits = length{micros: 1000}.set() | length{micros: 1}.set()
	clockUnits    = length{micros: Hour}.set() | length{micros: Minute}.set() | length{micros: Second}.set() | fractionUnits
)

// addUnits adds whole+fraction units. The fraction spills into smaller parts.
func (s *Sum) addUnits(whole int64, fraction float64, unit length) {
	switch {
	case unit.months != 0:
		s.AddMonths(whole, unit.months)
	case unit.days != 0:
		s.AddDays(whole, unit.days)
	default:
		s.AddMicros(whole, unit.micros)
	}
	if fraction == 0 {
		return
	}
	micros := fraction * float64(unit.micros)
	switch {
	case unit.months > 1:
		s.AddMonths(int64(math.RoundToEven(fraction*float64(unit.months))), 1)
	case unit.micros == 0:
		days, rest := math.Modf(fraction * float64(unit.months*30+unit.days))
		s.AddDays(int64(days), 1)
		micros = rest * float64(Day)
	}
	micros, rest := math.Modf(micros)
	s.AddMicros(int64(micros)+int64(math.RoundToEven(rest)), 1)
}

// ParseInterval reads an interval in PostgreSQL's style or in ISO 8601's. A
// last number without a unit counts in the smallest of the fields.
func ParseInterval(text string, fields Fields) (Span, error) {
	var sum Sum
	var f fault
	if strings.HasPrefix(text, "P") {
		f = sum.addISO(text[1:])
	} else {
		f = sum.addWords(text, fields)
	}
	if f == badField || f == noFault && (sum.overflow || sum.days != int64(int32(sum.days))) {
		f = badIntervalField
	}
	if f != noFault {
		return Span{}, f.err("interval", text)
	}
	return sum.Span()
}

// addWords reads from right to left, so that each number's unit is known.
func (s *Sum) addWords(text string, fields Fields) fault {
	var buffer [maxTokens]token
	tokens, f := tokenize(buffer[:0], text)
	if f != noFault {
		return f
	}
	var seen unitSet
	unit, ago := fields.least(), false
	for _, t := range slices.Backward(tokens) {
		var given unitSet
		switch {
		case t.text == "ago":
			ago, unit = true, length{}
		case t.kind == wordToken:
			var ok bool
			if unit, ok = spelledLengths[t.text]; !ok {
				return badSyntax
			}
		case t.kind == clockToken, t.kind != numberToken && strings.Contains(t.text, ":"):
			f = s.addClock(t.text, fields == MinuteField|SecondField)
			given, unit = clockUnits, length{days: 1}
		default:
			unit, f = s.addNumber(t.text, unit)
			if given = unit.set(); unit.micros == Second {
				if _, fraction, _ := strings.Cut(t.text, "."); strings.Trim(fraction, "0") != "" {
					given |= fractionUnits
				}
			}
			if unit.micros == Hour {
				unit = length{days: 1}
			}
		}
		if f != noFault {
			return f
		}
		if seen&given != 0 {
			return badSyntax
		}
		seen |= given
	}
	if seen == 0 {
		return badSyntax
	}
	if ago {
		s.overflow = s.overflow || s.micros == math.MinInt64
		s.months, s.days, s.micros = -s.months, -s.days, -s.micros
	}
	return noFault
}

func cutSign(s string) (sign int64, rest string) {
	if strings.HasPrefix(s, "-") {
		return -1, s[1:]
	}
	return 1, strings.TrimPrefix(s, "+")
}

func (s *Sum) addClock(text string, minutesFirst bool) fault {
	sign, text := cutSign(text)
	c, f := parseClock(text, minutesFirst)
	s.AddMicros(c.hours, sign*Hour)
	s.AddMicros(c.withinHour(), sign)
	return f
}

// addNumber adds a number of units, or years-months, and returns the unit that it used.
func (s *Sum) addNumber(text string, unit length) (length, fault) {
	sign, digits := cutSign(text)
	whole, n, fits := leadingNumber(digits)
	if whole *= sign; !fits {
		// The least number fits only with its sign.
		var err error
		if whole, err = strconv.ParseInt(text[:len(text)-len(digits)+n], 10, 64); err != nil {
			return unit, badField
		}
	}
	if rest, ok := strings.CutPrefix(digits[n:], "-"); ok {
		months, err := strconv.Atoi(rest)
		if err != nil {
			return unit, badSyntax
		}
		if months < 0 || months > 11 {
			return unit, badField
		}
		s.AddMonths(whole, 12)
		s.AddMonths(int64(months), sign)
		return length{months: 1}, noFault
	}
	fraction, f := fractionOf(digits[n:])
	if f != noFault || unit == (length{}) {
		return unit, badSyntax
	}
	if unit.micros == 0 && whole != int64(int32(whole)) {
		return unit, badField
	}
	s.addUnits(whole, float64(sign)*fraction, unit)
	return unit, noFault
}

// isoHalf describes what comes before the T of an ISO 8601 duration, or after it.
type isoHalf struct {
	designators map[byte]length
	// The alternative format gives three units by position, separated or packed.
	units     [3]length
	separator string
	packed    int
}

var (
	isoDate = isoHalf{
		map[byte]length{'Y': {months: 12}, 'M': {months: 1}, 'W': {days: 7}, 'D': {days: 1}},
		[3]length{{months: 12}, {months: 1}, {days: 1}}, "-", 8,
	}
	isoTime = isoHalf{
		map[byte]length{'H': {micros: Hour}, 'M': {micros: Minute}, 'S': {micros: Second}},
		[3]length{{micros: Hour}, {micros: Minute}, {micros: Second}}, ":", 6,
	}
)

func (s *Sum) addISO(text string) fault {
	if text == "" {
		return badSyntax
	}
	date, clock, _ := strings.Cut(text, "T")
	if f := s.addISOHalf(date, &isoDate); f != noFault {
		return f
	}
	return s.addISOHalf(clock, &isoTime)
}

func (s *Sum) addISOHalf(text string, half *isoHalf) fault {
	if text != "" && !isLetter(text[len(text)-1]) {
		parts := strings.SplitN(text, half.separator, len(half.units)+1)
		if n := half.packed; len(parts) == 1 && skip(text, 0, isDigit) == n {
			parts = []string{text[:n-4], text[n-4 : n-2], text[n-2:]}
		}
		if len(parts) > len(half.units) {
			return badSyntax
		}
		for i, p := range parts {
			if f := s.addISONumber(p, half.units[i]); f != noFault {
				return f
			}
		}
		return noFault
	}
	for text != "" {
		n := skipDigitsOr(text, 0, "-.")
		unit, ok := half.designators[at(text, n)]
		if !ok {
			return badSyntax
		}
		if f := s.addISONumber(text[:n], unit); f != noFault {
			return f
		}
		text = text[n+1:]
	}
	return noFault
}

func (s *Sum) addISONumber(text string, unit length) fault {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || skipDigitsOr(text, 0, "-.") != len(text) {
		return badSyntax
	}
	if math.Abs(number) > 1e15 {
		return badField
	}
	whole, fraction := math.Modf(number)
	s.addUnits(int64(whole), fraction, unit)
	return noFault
}
