package orc

// The zone of a stripe.
//
// ORC cannot express a fraction within the last second before 1970, but counts
// that second in the zone that the stripe names. So a stripe that has such a time
// names a zone some whole hours west of UTC, whose own such second it does not
// have. Every reader gives back the wall-clock time, whatever the zone.

import (
	"math/bits"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
)

// zoneSet has a bit for each zone, by its hours west of UTC.
type zoneSet uint16

const (
	maxHoursWest         = 12
	allZones     zoneSet = 1<<(maxHoursWest+1) - 1
)

func zoneName(hoursWest int64) string {
	if hoursWest == 0 {
		return "UTC"
	}
	return "Etc/GMT+" + strconv.FormatInt(hoursWest, 10)
}

// chooseZone gives the stripe a zone that can express the first of n rows, and
// returns how many those are. If the zone changes, the rows so far end a stripe.
func (w *Writer) chooseZone(targets []*columnWriter, columns []arrow.Array, start, n int) int {
	var unfit zoneSet
	for ; ; n /= 2 {
		unfit = 0
		for i, column := range columns {
			unfit |= unfitZones(targets[i].Type, column.Data(), start, start+n)
		}
		if unfit != allZones || n == 1 {
			break
		}
	}
	if w.unfit |= unfit; w.unfit == allZones {
		w.unfit = unfit
	}
	if unfit>>w.hoursWest&1 != 0 && unfit != allZones {
		w.endStripe()
		w.hoursWest = int64(bits.TrailingZeros16(^uint16(w.unfit)))
	}
	return n
}

// unfitZones returns the zones that cannot express some timestamp in the slots
// [start, end). It may count what lies beneath a NULL.
func unfitZones(t *Type, data arrow.ArrayData, start, end int) (unfit zoneSet) {
	if start == end || t.Kind != Timestamp && !t.Kind.isNested() {
		return 0
	}
	start, end = start+data.Offset(), end+data.Offset()
	parts := data.Children()
	switch t.Kind {
	case Timestamp:
		return unfitForTimes(buffer[int64](data, 1), data.DataType().ID() == arrow.FIXED_SIZE_BINARY, start, end)
	case Union:
		parts = parts[1:]
	case List, Map:
		offsets := buffer[int32](data, 1)
		if start, end = int(offsets[start]), int(offsets[end]); t.Kind == Map {
			start, end, parts = start+parts[0].Offset(), end+parts[0].Offset(), parts[0].Children()
		}
	}
	for i, part := range parts {
		unfit |= unfitZones(t.Children[i], part, start, end)
	}
	return unfit
}

func unfitForTimes(words []int64, exact bool, start, end int) (unfit zoneSet) {
	for i := start; i < end; i++ {
		if !exact && words[i] >= 0 {
			continue
		}
		seconds, nanos := timeAt(words, exact, i)
		if before := -1 - seconds; nanos > 0 && before >= 0 && before <= maxHoursWest*3600 && before%3600 == 0 {
			unfit |= 1 << (before / 3600)
		}
	}
	return unfit
}

// timeAt splits a value in microseconds, or in the layout of ExactTimestamp.
func timeAt(words []int64, exact bool, i int) (seconds, nanos int64) {
	if exact {
		return words[2*i], words[2*i+1]
	}
	seconds = floorDiv(words[i], 1_000_000)
	return seconds, (words[i] - seconds*1_000_000) * 1000
}
