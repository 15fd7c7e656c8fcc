// Package datetime owns the calendar: PostgreSQL's ranges, arithmetic and text
// forms of dates, times, timestamps and intervals.
//
// A date is days since 1970, a time is microseconds since midnight, and a
// timestamp is microseconds since 1970. The calendar is the proleptic
// Gregorian one, in which year 0 is 1 BC. A nil zone is UTC.
package datetime

import (
	"math"

	"acidgate/sql/sqlerr"
)

// Lengths of time, in microseconds.
const (
	Second int64 = 1_000_000
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

// The values of infinity; their negations are -infinity.
const (
	InfiniteDate      int64 = math.MaxInt32
	InfiniteTimestamp int64 = math.MaxInt64
)

// JulianEpoch is the Julian day of 1970-01-01.
const JulianEpoch = 2440588

const (
	minDate = -JulianEpoch // 4714-11-24 BC
	maxDate = 2145042905   // 5874897-12-31
	// endDay, 294247-01-01, is the first day that no timestamp reaches.
	endDay = 106751982
)

// Civil is a day of the calendar.
type Civil struct{ Year, Month, Day int }

// FloorDiv returns the quotient rounded down, and the remainder, which is not negative.
func FloorDiv(a, b int64) (quotient, remainder int64) {
	quotient, remainder = a/b, a%b
	if remainder < 0 {
		return quotient - 1, remainder + b
	}
	return quotient, remainder
}

// Days counts from 1970-01-01. The month must be from 1 to 12.
func (c Civil) Days() int64 {
	// Years start in March, so that a leap day is the last of its year.
	year, month := int64(c.Year), int64(c.Month)-3
	if month < 0 {
		year, month = year-1, month+12
	}
	era, y := FloorDiv(year, 400)
	return era*146097 + y*365 + y/4 - y/100 + (153*month+2)/5 + int64(c.Day) - 719469
}

// CivilOf undoes Civil.Days.
func CivilOf(days int64) Civil {
	era, rest := FloorDiv(days+719468, 146097)
	d := uint32(rest)
	y := (d - d/1460 + d/36524 - d/146096) / 365
	d -= 365*y + y/4 - y/100
	m := (5*d + 2) / 153
	c := Civil{Year: int(era*400) + int(y), Month: int(m) + 3, Day: int(d-(153*m+2)/5) + 1}
	if c.Month > 12 {
		c.Year, c.Month = c.Year+1, c.Month-12
	}
	return c
}

// Exists reports whether the month has such a day.
func (c Civil) Exists() bool {
	return c.Month >= 1 && c.Month <= 12 && c.Day >= 1 && c.Day <= DaysInMonth(c.Year, c.Month)
}

// YearDay is 1 on the first of January.
func (c Civil) YearDay() int { return int(c.Days()-Civil{c.Year, 1, 1}.Days()) + 1 }

var monthLengths = [...]int{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return monthLengths[month-1]
}

// Weekday is 0 on Sunday.
func Weekday(days int64) int {
	_, weekday := FloorDiv(days+4, 7)
	return int(weekday)
}

// WeekStart returns the Monday of a day's week.
func WeekStart(days int64) int64 { return days - int64(Weekday(days)+6)%7 }

// ISOWeek returns the ISO 8601 year and week of a day.
func ISOWeek(days int64) (year, week int) {
	thursday := CivilOf(WeekStart(days) + 3)
	return thursday.Year, (thursday.YearDay()-1)/7 + 1
}

// FiniteDate reports whether a date is neither infinity nor -infinity.
func FiniteDate(days int64) bool { return days > -InfiniteDate && days < InfiniteDate }

// Finite reports whether a timestamp is neither infinity nor -infinity.
func Finite(stamp int64) bool { return stamp > -InfiniteTimestamp && stamp < InfiniteTimestamp }

// ValidDate reports whether a finite date is in range.
func ValidDate(days int64) bool { return days >= minDate && days <= maxDate }

// ValidTimestamp reports whether a finite timestamp is in range.
func ValidTimestamp(stamp int64) bool { return stamp >= minDate*Day && stamp < endDay*Day }

// OutOfRange is the 22008 error for the result of a computation.
func OutOfRange(what string) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s out of range", what)
}

// Join returns the timestamp that lies some microseconds after a day's start.
func Join(days, micros int64) (int64, error) {
	extra, micros := FloorDiv(micros, Day)
	if days += extra; days < minDate || days >= endDay {
		return 0, OutOfRange("timestamp")
	}
	return days*Day + micros, nil
}

// Midnight returns the timestamp at which a date starts.
func Midnight(days int64) (int64, error) {
	switch {
	case days >= InfiniteDate:
		return InfiniteTimestamp, nil
	case days <= -InfiniteDate:
		return -InfiniteTimestamp, nil
	case days >= endDay || days < minDate:
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range for timestamp")
	}
	return days * Day, nil
}

// DateOf returns the date of a timestamp.
func DateOf(stamp int64) int64 {
	switch {
	case stamp == InfiniteTimestamp:
		return InfiniteDate
	case !Finite(stamp):
		return -InfiniteDate
	}
	days, _ := FloorDiv(stamp, Day)
	return days
}

// RoundMicros rounds to some digits of a second, halves away from zero.
func RoundMicros(micros int64, digits int) int64 {
	unit := int64(1)
	for range 6 - digits {
		unit *= 10
	}
	rest := micros % unit
	switch micros -= rest; {
	case rest*2 >= unit && micros <= math.MaxInt64-unit:
		return micros + unit
	case rest*2 <= -unit && micros >= math.MinInt64+unit:
		return micros - unit
	}
	return micros
}
