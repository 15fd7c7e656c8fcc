package types

import (
	"time"

	"acidgate/sql/types/datetime"
)

// The words "now", "today", "tomorrow" and "yesterday" go by the start of the transaction. ParseText
// and Cast do not know it and refuse them, so that nothing that is stored can depend on the clock.

// IsMoment reports whether a text of type t may be one of those words.
func (t Type) IsMoment() bool { return t.Kind >= Date && t.Kind <= TimestampTZ }

// ParseTextAt is ParseText within a transaction that started at now.
func ParseTextAt(t Type, text string, zone *time.Location, now time.Time) (Value, error) {
	if !t.IsMoment() {
		return ParseText(t, text, zone)
	} else if err := CheckEncoding(text); err != nil {
		return Null, err
	}
	return t.parseMoment(text, datetime.Clock{Zone: zone, Now: now})
}

// CastAt is Cast within a transaction that started at now.
func CastAt(v Value, from, to Type, explicit bool, zone *time.Location, now time.Time) (Value, error) {
	if v.IsNull() {
		return Null, nil
	}
	c := conversion{from, to, routeOf(&from, &to), explicit, datetime.Clock{Zone: zone, Now: now}, nil}
	return c.apply(v)
}

// Caster returns CastAt as a function of one argument, which is not NULL, for one row after another. A result
// is valid until the next call. It is to go into a column, so a numeric keeps the zeros that it would not show.
func Caster(from, to Type, explicit bool, zone *time.Location, now time.Time) func(args []Value) (Value, error) {
	if to.Kind == Numeric {
		to.MinScale = to.Scale
	}
	c := &conversion{from, to, routeOf(&from, &to), explicit, datetime.Clock{Zone: zone, Now: now}, new(Scratch)}
	return func(args []Value) (Value, error) {
		c.scratch.Reset()
		return c.apply(args[0])
	}
}

func (t *Type) parseMoment(text string, clock datetime.Clock) (Value, error) {
	switch t.Kind {
	case Date:
		return intValue(datetime.ParseDate(text, clock))
	case Time:
		return t.timeValue(datetime.ParseTime(text, clock))
	case Timestamp:
		return t.timeValue(datetime.ParseTimestamp(text, clock))
	}
	return t.timeValue(datetime.ParseTimestampTZ(text, clock))
}
