package types

import "time"

// AreAlike reports whether equal values of two types are the same, so that a test of one serves for the other.
func AreAlike(a, b Type) bool {
	isText := func(t Type) bool { return t.IsString() && t.Kind != Char }
	return a.IsInteger() && b.IsInteger() || isText(a) && isText(b) || a.Kind == b.Kind && !a.IsFloat() && (a.Kind != Numeric || a.Scale == b.Scale)
}

// NeverFalls reports whether a cast keeps values in order nearly enough for Nearest.
func NeverFalls(from, to Type) bool {
	return KeepsOrder(from, to) || to.Kind == TimestampTZ && !to.Declared && (from.Kind == Date || from.Kind == Timestamp)
}

// Nearest converts a lower or an upper bound of a column to the column's type, or gives NULL. side says
// whether the result is less than v, the same, or greater. The column can have no value between the two.
func Nearest(v Value, from, column *Type, lower bool, zone *time.Location) (bound Value, side int) {
	if v.IsNull() || from.Kind == TimestampTZ && column.Kind != TimestampTZ && !nearOurTime(v) {
		return Null, 0
	}
	if from.Kind == TimestampTZ && column.Kind != TimestampTZ {
		v, from = localBound(v, lower, zone), &Type{Kind: Timestamp}
	}
	if exact := Exactly(v, from, column, zone); !exact.IsNull() || from.IsString() {
		return exact, 0
	}
	// These casts give one of the two neighbours of a value.
	rounds := from.Kind == Numeric && (column.IsInteger() || column.Kind == Numeric && column.Whole == 0) || from.Kind == Timestamp && column.Kind == Date
	bound, err := Cast(v, *from, *column, true, zone)
	if err != nil || !rounds {
		return Null, 0
	}
	back, err := Cast(bound, *column, *from, true, zone)
	if err != nil {
		return Null, 0
	}
	return bound, Compare(*from, back, v)
}

// nearOurTime reports whether a timestamp is within some thousand years of 1970.
func nearOurTime(v Value) bool { return max(v.Int(), -v.Int()) < 1<<57 }

// localBound returns the earliest or the latest that a zone's clocks can show around an instant.
// The order of local times differs from that of instants where the clocks are changed.
func localBound(instant Value, earliest bool, zone *time.Location) Value {
	// No zone has kept an offset for less than a step.
	const around, step = 48 * time.Hour, time.Hour
	at := time.UnixMicro(instant.Int()).In(zone)
	_, chosen := at.Zone()
	for t := at.Add(-around); zone != time.UTC && t.Before(at.Add(around)); t = t.Add(step) {
		if _, offset := t.Zone(); offset < chosen == earliest {
			chosen = offset
		}
	}
	return NewInt(instant.Int() + int64(chosen)*1e6)
}
