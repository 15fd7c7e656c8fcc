package datetime

import (
	"math"
	"strconv"
	"strings"

	"acidgate/sql/sqlerr"
)

// fault is why a text is not a date, a time or an interval.
type fault uint8

const (
	noFault fault = iota
	badSyntax
	badField
	// badMonthDay is a badField that another order of fields might explain.
	badMonthDay
	badOffset
	badIntervalField
)

func (f fault) err(typeName, text string) error {
	switch f {
	case noFault:
		return nil
	case badField, badMonthDay:
		err := sqlerr.New(sqlerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
		if f == badMonthDay {
			return err.WithHint("Write the date as year-month-day, or as month/day/year.")
		}
		return err
	case badOffset:
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, text)
	case badIntervalField:
		return sqlerr.New(sqlerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	}
	return sqlerr.New(sqlerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
}

type tokenKind uint8

const (
	numberToken tokenKind = iota // 12 or 1.5
	clockToken                   // 04:05:06.7
	dateToken                    // 2001-02-03 or feb/3/2001, but also europe/paris
	signedToken                  // +05:30 or -1.5
	wordToken                    // feb or -infinity
)

type token struct {
	kind tokenKind
	text string
}

const (
	maxTokens = 25
	maxText   = 1024
)

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }
func isSpace(c byte) bool  { return c == ' ' || c-'\t' < 5 }

func skip(s string, i int, while func(byte) bool) int {
	for i < len(s) && while(s[i]) {
		i++
	}
	return i
}

func skipDigitsOr(s string, i int, others string) int {
	for i < len(s) && (isDigit(s[i]) || s[i] == others[0] || strings.IndexByte(others, s[i]) >= 0) {
		i++
	}
	return i
}

func at(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

// tokenize appends the lower-case tokens of a text, and drops its punctuation.
func tokenize(tokens []token, text string) ([]token, fault) {
	if text = strings.TrimSpace(text); len(text) > maxText {
		return nil, badSyntax
	}
	for s := strings.ToLower(text); s != ""; {
		var n int
		kind := wordToken
		switch c := s[0]; {
		case isDigit(c):
			kind, n = scanDigits(s)
		case c == '.':
			kind, n = numberToken, skip(s, 1, isDigit)
		case isLetter(c):
			kind, n = scanLetters(s)
		case c == '+' || c == '-':
			if i := skip(s, 1, isSpace); i > 1 {
				s = s[:1] + s[i:]
			}
			if isDigit(at(s, 1)) {
				kind, n = signedToken, skipDigitsOr(s, 1, ":.-")
			} else if n = skip(s, 1, isLetter); n == 1 {
				return nil, badSyntax
			}
		case isSpace(c) || c > ' ' && c < 0x7f:
			s = s[1:]
			continue
		default:
			return nil, badSyntax
		}
		if len(tokens) == maxTokens {
			return nil, badSyntax
		}
		tokens, s = append(tokens, token{kind, s[:n]}), s[n:]
	}
	return tokens, noFault
}

func scanDigits(s string) (tokenKind, int) {
	n := skip(s, 0, isDigit)
	separator := at(s, n)
	switch {
	case separator == ':':
		return clockToken, skipDigitsOr(s, n, ":.")
	case separator != '-' && separator != '/' && separator != '.':
		return numberToken, n
	case !isDigit(at(s, n+1)):
		return dateToken, skip(s, n, func(c byte) bool { return isDigit(c) || isLetter(c) || c == separator })
	}
	end := skip(s, n+1, isDigit)
	if at(s, end) == separator {
		return dateToken, skipDigitsOr(s, end, s[n:n+1])
	}
	if separator == '.' {
		return numberToken, end
	}
	return dateToken, end
}

func scanLetters(s string) (tokenKind, int) {
	n := skip(s, 0, isLetter)
	next := at(s, n)
	if next == '-' || next == '/' || next == '.' || (next == '+' || isDigit(next)) && !isKeyword(s[:n]) {
		return dateToken, skip(s, n, func(c byte) bool {
			return isDigit(c) || isLetter(c) || strings.IndexByte("+-/_.:", c) >= 0
		})
	}
	return wordToken, n
}

// leadingNumber reads the digits that s starts with, if there are any, and counts them.
func leadingNumber(s string) (number int64, digits int, fits bool) {
	for ; digits < len(s) && isDigit(s[digits]); digits++ {
		number = number*10 + int64(s[digits]-'0')
	}
	if digits <= 18 {
		return number, digits, true
	}
	number, err := strconv.ParseInt(s[:digits], 10, 64)
	return number, digits, err == nil
}

// fractionOf reads "" or a point and digits.
func fractionOf(s string) (float64, fault) {
	if s == "" || s == "." {
		return 0, noFault
	}
	if s[0] != '.' || skip(s, 1, isDigit) != len(s) {
		return 0, badSyntax
	}
	f, _ := strconv.ParseFloat(s, 64)
	return f, noFault
}

func microsOf(seconds float64) int64 { return int64(math.RoundToEven(seconds * 1e6)) }

// clock is a time as it was written. Only its hours are unchecked.
type clock struct{ hours, minutes, seconds, micros int64 }

func (c clock) withinHour() int64 { return c.minutes*Minute + c.seconds*Second + c.micros }

// parseClock reads H:M, H:M:S[.F] or M:S.F. With minutesFirst, it reads M:S for H:M.
func parseClock(s string, minutesFirst bool) (clock, fault) {
	var parts [3]int64
	count := 0
	for {
		number, n, fits := leadingNumber(s)
		if parts[count] = number; !fits {
			return clock{}, badField
		}
		if count, s = count+1, s[n:]; count == len(parts) || at(s, 0) != ':' {
			break
		}
		s = s[1:]
	}
	fraction, f := fractionOf(s)
	if f != noFault || count < 2 {
		return clock{}, badSyntax
	}
	c := clock{parts[0], parts[1], parts[2], microsOf(fraction)}
	if count == 2 && (s != "" || minutesFirst) {
		c.hours, c.minutes, c.seconds = 0, parts[0], parts[1]
	}
	if c.minutes > 59 || c.seconds > 60 {
		return clock{}, badField
	}
	return c, noFault
}
