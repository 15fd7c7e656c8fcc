package datetime

import (
	"cmp"
	"math/bits"
)

// Span is the value of an interval.
type Span struct {
	Months, Days int32
	Micros       int64
}

// Fields is the set of fields that an interval type is restricted to, with the
// bits that PostgreSQL's grammar gives them. 0 is no restriction.
type Fields int32

// The fields.
const (
	MonthField  Fields = 1 << 1
	YearField   Fields = 1 << 2
	DayField    Fields = 1 << 3
	HourField   Fields = 1 << 10
	MinuteField Fields = 1 << 11
	SecondField Fields = 1 << 12
)

// least returns the length of the smallest field.
func (f Fields) least() length {
	switch {
	case f == 0 || f&SecondField != 0:
		return length{micros: Second}
	case f&MinuteField != 0:
		return length{micros: Minute}
	case f&HourField != 0:
		return length{micros: Hour}
	case f&DayField != 0:
		return length{days: 1}
	case f&MonthField != 0:
		return length{months: 1}
	}
	return length{months: 12}
}

// length is a unit of an interval. One of its parts is not 0.
type length struct{ months, days, micros int64 }

// Restrict drops what is smaller than the smallest of the fields.
func (s Span) Restrict(f Fields) Span {
	switch unit := f.least(); {
	case unit.months > 0:
		return Span{Months: s.Months - s.Months%int32(unit.months)}
	case unit.days > 0:
		s.Micros = 0
	case unit.micros > Second:
		s.Micros -= s.Micros % unit.micros
	}
	return s
}

// Compare orders intervals as if every month had 30 days of 24 hours.
func (s Span) Compare(o Span) int {
	days, micros := FloorDiv(s.Micros, Day)
	otherDays, otherMicros := FloorDiv(o.Micros, Day)
	days += int64(s.Months)*30 + int64(s.Days)
	otherDays += int64(o.Months)*30 + int64(o.Days)
	return cmp.Or(cmp.Compare(days, otherDays), cmp.Compare(micros, otherMicros))
}

// Sum adds up the parts of an interval, and remembers any overflow.
type Sum struct {
	months, days, micros int64
	overflow             bool
}

// AddMonths adds n times factor months.
func (s *Sum) AddMonths(n, factor int64) { s.add(&s.months, n, factor) }

// AddDays adds n times factor days.
func (s *Sum) AddDays(n, factor int64) { s.add(&s.days, n, factor) }

// AddMicros adds n times factor microseconds.
func (s *Sum) AddMicros(n, factor int64) { s.add(&s.micros, n, factor) }

// Add adds a whole multiple of an interval.
func (s *Sum) Add(o Span, factor int64) {
	s.AddMonths(int64(o.Months), factor)
	s.AddDays(int64(o.Days), factor)
	s.AddMicros(o.Micros, factor)
}

func (s *Sum) add(part *int64, n, factor int64) {
	product := n * factor
	total := *part + product
	// The high word of a signed product that fits is only its sign.
	high, _ := bits.Mul64(uint64(n), uint64(factor))
	if int64(high)-n>>63&factor-factor>>63&n != product>>63 || (total < *part) != (product < 0) {
		s.overflow = true
	}
	*part = total
}

// Span returns the sum, or 22008.
func (s *Sum) Span() (Span, error) {
	span := Span{Months: int32(s.months), Days: int32(s.days), Micros: s.micros}
	if s.overflow || int64(span.Months) != s.months || int64(span.Days) != s.days {
		return Span{}, OutOfRange("interval")
	}
	return span, nil
}
