package orc

import "acidgate/storage/datafile"

// A timestamp is stored as seconds since 2015 in the writer's time zone, and
// nanoseconds that always count forward. Before 1970, a time with a fraction is
// stored a second too high, and readers take that off again if the stored time
// is still negative. Two things follow.
//
// Readers disagree on a fraction under a millisecond: Trino and Hive 3.0 take
// the second off, and the ORC libraries from 1.5 on do not. This package writes
// for the former, and reads each file as its writer's own reader does.
//
// The last second of 1969 is stored exactly like the first of 1970, and every
// other reader returns the latter. The writer avoids that second by its choice
// of the stripe's zone. Where it cannot, it spells the nanoseconds as no writer
// otherwise would, in a way that Hive and Trino decode as usual: with their
// trailing zeros left on or, if they have too few, with lastSecondBit set.

const (
	// storedEpoch is 2015-01-01 00:00:00 in seconds since 1970.
	storedEpoch    = 1420070400
	secondsPerDay  = 86400
	nanosPerSecond = 1_000_000_000
	nanosPerMilli  = 1_000_000
	lastSecondBit  = 1 << 35
	// maxSeconds keeps a timestamp's milliseconds, and shifts by a zone, within an int64.
	maxSeconds = 1 << 53
)

// nanoScales gives the factor that the low three bits of stored nanoseconds stand for.
var nanoScales = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

// encodeTimestamp returns the stored form of a wall-clock time, in a zone that is
// offset seconds west of UTC.
func encodeTimestamp(seconds, nanos, offset int64) (storedSeconds, storedNanos int64) {
	if seconds+offset < 0 && nanos > 0 {
		if seconds++; seconds+offset == 0 {
			if nanos%100 != 0 {
				return seconds - storedEpoch, nanos<<3 | lastSecondBit
			}
			return seconds - storedEpoch, nanos << 3
		}
	}
	var scale int64
	if nanos != 0 && nanos%100 == 0 {
		for nanos, scale = nanos/100, 1; nanos%10 == 0 && scale < 7; scale++ {
			nanos /= 10
		}
	}
	return seconds - storedEpoch, nanos<<3 | scale
}

// decodeTimestamps turns stored pairs, in place, into wall-clock seconds since
// 1970 and nanoseconds. The zone is nil for UTC.
func (d *decoder) decodeTimestamps(seconds, nanos []int64, zone *writerZone) error {
	o := d.stripe.footer.origin
	epoch, roundedFrom := int64(storedEpoch), int64(nanosPerMilli)
	if zone != nil {
		epoch = zone.epoch
	}
	if o.own() || o.trino() {
		roundedFrom = 1
	}
	for i, stored := range nanos {
		s := seconds[i] + epoch
		if s == 0 && o.own() && stored&7 == 0 && stored != 0 && (stored&lastSecondBit != 0 || stored>>3%100 == 0) {
			seconds[i], nanos[i] = -1, stored&^lastSecondBit>>3
			if uint64(nanos[i]) >= nanosPerSecond {
				return errTimestamp
			}
			if zone != nil {
				seconds[i] += zone.offset(-1)
			}
			continue
		}
		digits := stored >> 3
		n := digits * nanoScales[stored&7]
		switch {
		case max(digits, n) >= nanosPerSecond || min(digits, n) <= -nanosPerSecond || s > maxSeconds || s < -maxSeconds:
			return errTimestamp
		case n < 0: // Arrow's writer counts back from the next second
			s, n = s-1, n+nanosPerSecond
		case s < 0 && n >= roundedFrom:
			s--
		}
		if zone != nil {
			s += zone.offset(s)
		}
		if s < datafile.GregorianStart*secondsPerDay {
			day := floorDiv(s, secondsPerDay)
			s += (d.gregorian(day) - day) * secondsPerDay
		}
		seconds[i], nanos[i] = s, n
	}
	return nil
}

var errTimestamp = corrupt("a timestamp is out of range")
