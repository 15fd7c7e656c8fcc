package datafile

import (
	"fmt"
	"strings"
)

// Loss is a set of ways in which the values that were read may differ from those
// that the file's writer meant.
type Loss uint8

// The losses.
const (
	// Nanoseconds were cut from a timestamp.
	Nanoseconds Loss = 1 << iota
	// InvalidUTF8 was replaced by U+FFFD.
	InvalidUTF8
	// DecimalDigits beyond the column's scale were rounded off.
	DecimalDigits
	// JulianLeapDays that the Gregorian calendar lacks became 1 March.
	JulianLeapDays
	// UnknownCalendar says that days before 15 October 1582 were taken as
	// Gregorian, though they may be Julian. A stated Calendar settles it.
	UnknownCalendar
)

var losses = []struct {
	loss       Loss
	name, what string
}{
	{Nanoseconds, "nanoseconds", "timestamps with nanoseconds, which would be cut to microseconds"},
	{InvalidUTF8, "invalid_utf8", "text that is not UTF-8, whose stray bytes would become U+FFFD"},
	{DecimalDigits, "decimal_digits", "decimals with more places than their type, which would be rounded"},
	{JulianLeapDays, "julian_leap_days", "a 29 February that only the Julian calendar has, which would become 1 March"},
	{UnknownCalendar, "", "dates before 15 October 1582, and does not say which calendar they are in"},
}

// ParseLoss reads names, separated by commas, of the losses that a user can accept.
func ParseLoss(list string) (all Loss, _ error) {
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		var named Loss
		for _, l := range losses {
			if strings.EqualFold(name, l.name) {
				named = l.loss
			}
		}
		if all |= named; named == 0 {
			return 0, fmt.Errorf("one or more of %s", ^Loss(0))
		}
	}
	return all, nil
}

// String spells the set for ParseLoss.
func (set Loss) String() string {
	var names []string
	for _, l := range losses {
		if set&l.loss != 0 && l.name != "" {
			names = append(names, l.name)
		}
	}
	return strings.Join(names, ",")
}

// Cause completes the sentence "The file has ...".
func (set Loss) Cause() string {
	var causes []string
	for _, l := range losses {
		if set&l.loss != 0 {
			causes = append(causes, l.what)
		}
	}
	return strings.Join(causes, "; and ")
}
