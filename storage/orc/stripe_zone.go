package orc

// The zone of a stripe.
//
// ORC cannot express a fraction within the last second before 1970, but counts
// that second in the zone that the stripe names. So such a time goes into a stripe
// that names a zone an hour west of UTC. Readers give back the wall-clock time,
// whatever the zone. The fractions of the hour before it stay in UTC: one of
// its seconds is the last in the west, and C++ up to 2.3.0 misreads them all there.

import "github.com/apache/arrow/go/v15/arrow"

// zoneSet is some of the two zones. A stripe's own is one.
type zoneSet uint8

const (
	utc zoneSet = 1 << iota
	west
)

const (
	secondsWest = 3600
	// maxZoneChanges keeps rows that alternate from getting a stripe each.
	maxZoneChanges = 1000
)

var zoneNames = map[zoneSet]string{utc: "UTC", west: "Etc/GMT+1"}

// chooseZone gives the stripe the zone that the first of n rows need, and returns
// how many those are. If the zone changes, the rows so far end a stripe.
func (w *Writer) chooseZone(targets []*columnWriter, columns []arrow.Array, start, n int) int {
	for ; w.zoneChanges < maxZoneChanges; n /= 2 {
		var needed zoneSet
		for i, column := range columns {
			needed |= neededZones(targets[i].Type, column.Data(), start, start+n)
		}
		if needed == utc|west && n > 1 {
			continue
		}
		if needed != 0 && needed&w.zone == 0 {
			w.endStripe()
			w.zone, w.zoneChanges = needed, w.zoneChanges+1
		}
		break
	}
	return n
}

// neededZones returns the zones that some timestamp in the slots [start, end)
// needs. It may count what lies beneath a NULL.
func neededZones(t *Type, data arrow.ArrayData, start, end int) (needed zoneSet) {
	if start == end || t.Kind != Timestamp && !t.Kind.isNested() {
		return 0
	}
	start, end = start+data.Offset(), end+data.Offset()
	parts := data.Children()
	switch t.Kind {
	case Timestamp:
		return neededByTimes(buffer[int64](data, 1), data.DataType().ID() == arrow.FIXED_SIZE_BINARY, start, end)
	case Union:
		parts = parts[1:]
	case List, Map:
		offsets := buffer[int32](data, 1)
		if start, end = int(offsets[start]), int(offsets[end]); t.Kind == Map {
			start, end, parts = start+parts[0].Offset(), end+parts[0].Offset(), parts[0].Children()
		}
	}
	for i, part := range parts {
		needed |= neededZones(t.Children[i], part, start, end)
	}
	return needed
}

func neededByTimes(words []int64, exact bool, start, end int) (needed zoneSet) {
	for i := start; i < end; i++ {
		if !exact && words[i] >= 0 {
			continue
		}
		switch seconds, nanos := timeAt(words, exact, i); {
		case nanos == 0 || seconds >= 0 || seconds < -1-secondsWest:
		case seconds == -1:
			needed |= west
		default:
			needed |= utc
		}
	}
	return needed
}

// timeAt splits a value in microseconds, or in the layout of ExactTimestamp.
func timeAt(words []int64, exact bool, i int) (seconds, nanos int64) {
	if exact {
		return words[2*i], words[2*i+1]
	}
	seconds = floorDiv(words[i], 1_000_000)
	return seconds, (words[i] - seconds*1_000_000) * 1000
}
