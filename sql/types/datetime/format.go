package datetime

import (
	"strconv"
	"time"
)

// Style chooses between the two ISO 8601 forms of a timestamp.
type Style bool

// The styles.
const (
	// ISO is DateStyle ISO: 2001-02-03 04:05:06+07.
	ISO Style = false
	// XSD is the form in JSON: 2001-02-03T04:05:06+07:00.
	XSD Style = true
)

func appendTwo(dst []byte, n int64) []byte {
	if n > 99 {
		return strconv.AppendInt(dst, n, 10)
	}
	return append(dst, '0'+byte(n)/10, '0'+byte(n)%10)
}

func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// appendDay leaves the era to its caller.
func appendDay(dst []byte, days int64) (_ []byte, era string) {
	c := CivilOf(days)
	if c.Year <= 0 {
		c.Year, era = 1-c.Year, " BC"
	}
	year, month, day := byte(c.Year%100), byte(c.Month), byte(c.Day)
	return append(appendTwo(dst, int64(c.Year/100)), '0'+year/10, '0'+year%10, '-', '0'+month/10, '0'+month%10, '-', '0'+day/10, '0'+day%10), era
}

// AppendDate appends a date in DateStyle ISO.
func AppendDate(dst []byte, days int64) []byte {
	if !FiniteDate(days) {
		return appendInfinity(dst, days)
	}
	dst, era := appendDay(dst, days)
	return append(dst, era...)
}

// AppendTime appends the magnitude of a time as HH:MM:SS and any fraction.
func AppendTime(dst []byte, micros int64) []byte {
	hours, rest := micros/Hour, micros%Hour
	if micros < 0 {
		hours, rest = -hours, -rest
	}
	minute, second := byte(rest/Minute), byte(rest/Second%60)
	dst = append(appendTwo(dst, hours), ':', '0'+minute/10, '0'+minute%10, ':', '0'+second/10, '0'+second%10)
	if rest %= Second; rest != 0 {
		dst = append(dst, '.')
		for unit := Second / 10; rest != 0; unit /= 10 {
			dst = append(dst, byte('0'+rest/unit))
			rest %= unit
		}
	}
	return dst
}

// AppendOffset appends seconds east of UTC as +HH, and :MM and :SS if needed.
func AppendOffset(dst []byte, east int, alwaysMinutes bool) []byte {
	sign, n := byte('+'), int64(east)
	if n < 0 {
		sign, n = '-', -n
	}
	dst = appendTwo(append(dst, sign), n/3600)
	if alwaysMinutes || n%3600 != 0 {
		dst = appendTwo(append(dst, ':'), n/60%60)
	}
	if n%60 != 0 {
		dst = appendTwo(append(dst, ':'), n%60)
	}
	return dst
}

func appendStamp(dst []byte, local int64, style Style) (_ []byte, era string) {
	days, micros := FloorDiv(local, Day)
	dst, era = appendDay(dst, days)
	if style == XSD {
		return AppendTime(append(dst, 'T'), micros), era
	}
	return AppendTime(append(dst, ' '), micros), era
}

// AppendTimestamp appends a timestamp without time zone.
func AppendTimestamp(dst []byte, stamp int64, style Style) []byte {
	if !Finite(stamp) {
		return appendInfinity(dst, stamp)
	}
	dst, era := appendStamp(dst, stamp, style)
	return append(dst, era...)
}

// AppendTimestampTZ appends an instant as the zone's clocks show it.
func AppendTimestampTZ(dst []byte, stamp int64, zone *time.Location, style Style) []byte {
	if !Finite(stamp) {
		return appendInfinity(dst, stamp)
	}
	east := Offset(stamp, zone)
	dst, era := appendStamp(dst, stamp+int64(east)*Second, style)
	return append(AppendOffset(dst, east, style == XSD), era...)
}

// AppendInterval appends an interval in IntervalStyle postgres.
func AppendInterval(dst []byte, s Span) []byte {
	start, afterNegative := len(dst), false
	lead := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	units := [...]string{" year", " mon", " day"}
	for i, n := range [...]int32{s.Months / 12, s.Months % 12, s.Days} {
		if n == 0 {
			continue
		}
		lead(int64(n))
		dst = append(strconv.AppendInt(dst, int64(n), 10), units[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if s.Micros == 0 && len(dst) > start {
		return dst
	}
	if lead(s.Micros); s.Micros < 0 {
		dst = append(dst, '-')
	}
	return AppendTime(dst, s.Micros)
}
