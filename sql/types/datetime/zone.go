package datetime

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	_ "time/tzdata" // Zones must not depend on what the machine has installed.
	"unsafe"

	"acidgate/sql/sqlerr"
)

// abbreviations are minutes east of UTC, as in PostgreSQL's default set.
var abbreviations = map[string]int{
	"z": 0, "zulu": 0, "utc": 0, "ut": 0, "uct": 0, "gmt": 0, "wet": 0,
	"est": -300, "edt": -240, "cst": -360, "cdt": -300, "mst": -420, "mdt": -360, "pst": -480, "pdt": -420,
	"akst": -540, "akdt": -480, "hst": -600, "ast": -240, "adt": -180, "nst": -210, "ndt": -150,
	"brt": -180, "brst": -120, "bst": 60, "cet": 60, "cest": 120, "met": 60, "mest": 120, "mez": 60, "mesz": 120,
	"eet": 120, "eest": 180, "ist": 120, "idt": 180, "wat": 60, "sast": 120, "eat": 180,
	"pkt": 300, "npt": 345, "ict": 420, "hkt": 480, "myt": 480, "pht": 480, "jst": 540, "kst": 540,
	"awst": 480, "acst": 570, "acdt": 630, "aest": 600, "aedt": 660, "nzst": 720, "nzdt": 780,
}

// shiftingAbbreviations have meant more than one offset, which the history of a zone tells.
var shiftingAbbreviations = map[string]string{"msk": "Europe/Moscow", "sgt": "Asia/Singapore"}

// oddWords are the words in zone names that are not simply capitalised.
var oddWords = map[string]string{
	"of": "of", "au": "au", "es": "es", "us": "US", "gmt": "GMT", "utc": "UTC", "uct": "UCT", "gb": "GB",
	"mcmurdo": "McMurdo", "dumontdurville": "DumontDUrville", "comodrivadavia": "ComodRivadavia",
}

// namedZones maps lower-case names to the zones that were loaded.
var namedZones sync.Map

// namedZone finds a zone of the IANA database, whatever the case of its name.
func namedZone(name string) *time.Location {
	lower := strings.ToLower(name)
	if lower == "utc" {
		return time.UTC
	}
	if zone, ok := namedZones.Load(lower); ok {
		return zone.(*time.Location)
	}
	if lower == "" || len(lower) > 64 || strings.HasPrefix(lower, "local") || strings.Contains(lower, "//") ||
		strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz0123456789/_+-") != "" {
		return nil
	}
	for _, spelling := range []string{capitalise(lower), strings.ToUpper(name), name} {
		if zone, err := time.LoadLocation(strings.Clone(spelling)); err == nil {
			namedZones.Store(strings.Clone(lower), zone)
			return zone
		}
	}
	return nil
}

func capitalise(name string) string {
	var out strings.Builder
	for name != "" {
		n := max(1, skip(name, 0, isLetter))
		if odd, ok := oddWords[name[:n]]; ok {
			out.WriteString(odd)
		} else {
			out.WriteString(strings.ToUpper(name[:1]) + name[1:n])
		}
		name = name[n:]
	}
	return out.String()
}

// posixZone reads a fixed zone such as UTC+3 or <+03>-03, whose offset counts west.
func posixZone(name string) *time.Location {
	n := skip(name, 0, isLetter)
	if strings.HasPrefix(name, "<") {
		n = strings.IndexByte(name, '>') + 1
	}
	rest, sign := name[n:], -1
	if strings.HasPrefix(rest, "-") {
		rest, sign = rest[1:], 1
	} else {
		rest = strings.TrimPrefix(rest, "+")
	}
	seconds, unit := 0, 3600
	for part := range strings.SplitSeq(rest, ":") {
		v, err := strconv.ParseUint(part, 10, 8)
		if err != nil || unit == 0 || v > 167 || unit < 3600 && v > 59 {
			return nil
		}
		seconds, unit = seconds+int(v)*unit, unit/60
	}
	return time.FixedZone(strings.ToUpper(name), sign*seconds)
}

// LoadZone returns the zone that a value of the TimeZone setting means: an
// IANA name, a number of hours east, or a fixed POSIX zone.
func LoadZone(name string) (*time.Location, error) {
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) < 168 {
		east := int(hours * 3600)
		return time.FixedZone(fmt.Sprintf("<%s>%s", AppendOffset(nil, east, false), AppendOffset(nil, -east, false)), east), nil
	}
	if zone := namedZone(name); zone != nil {
		return zone, nil
	}
	if zone := posixZone(name); zone != nil {
		return zone, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for parameter "TimeZone": "%s"`, name)
}

// Zone is a zone that a value or a call names.
type Zone struct {
	Location *time.Location
	// abbreviation is set if the name was one of shiftingAbbreviations.
	abbreviation string
}

// FindZone returns the zone that AT TIME ZONE means: an abbreviation, an IANA
// name, or a fixed POSIX zone.
func FindZone(name string) (Zone, error) {
	lower := strings.ToLower(name)
	if minutes, ok := abbreviations[lower]; ok {
		if minutes == 0 {
			return Zone{Location: time.UTC}, nil
		}
		return Zone{Location: time.FixedZone(strings.ToUpper(name), minutes*60)}, nil
	}
	if home, ok := shiftingAbbreviations[lower]; ok {
		return Zone{namedZone(home), strings.ToUpper(name)}, nil
	}
	if zone := namedZone(name); zone != nil {
		return Zone{Location: zone}, nil
	}
	if zone := posixZone(name); zone != nil {
		return Zone{Location: zone}, nil
	}
	return Zone{}, sqlerr.New(sqlerr.InvalidParameterValue, `time zone "%s" not recognized`, name)
}

// offset returns the seconds east of UTC at an instant. An abbreviation means what it did when it was last
// in use, or else when it was first. If the zone never used it, it means the zone.
func (z Zone) offset(stamp int64) int {
	if z.abbreviation == "" {
		return Offset(stamp, z.Location)
	}
	for _, backwards := range []bool{true, false} {
		for t := time.UnixMicro(stamp).In(z.Location); ; {
			if name, east := t.Zone(); name == z.abbreviation {
				return east
			}
			if start, end := t.ZoneBounds(); backwards && !start.IsZero() {
				t = start.Add(-time.Second)
			} else if !backwards && !end.IsZero() {
				t = end
			} else {
				break
			}
		}
	}
	return Offset(stamp, z.Location)
}

// ToLocal returns what the zone's clocks show at a finite instant.
func (z Zone) ToLocal(stamp int64) int64 { return stamp + int64(z.offset(stamp))*Second }

// FromLocal returns the instant at which the zone's clocks show a finite time.
func (z Zone) FromLocal(local int64) (int64, error) {
	stamp, err := FromLocal(local, z.Location)
	if err != nil || z.abbreviation == "" {
		return stamp, err
	}
	return Join(0, local-int64(z.offset(stamp))*Second)
}

// needsDate reports whether a time of day in the zone means nothing without a date.
func (z Zone) needsDate() bool {
	if z.Location == nil || z.abbreviation != "" {
		return false
	}
	start, end := time.Unix(0, 0).In(z.Location).ZoneBounds()
	return !start.IsZero() || !end.IsZero()
}

// Abbreviation returns the short name that a zone has at an instant.
func Abbreviation(stamp int64, zone *time.Location) string {
	name, _ := time.UnixMicro(stamp).In(zone).Zone()
	if name != zone.String() {
		return name
	}
	// A fixed zone has its whole POSIX form for a name.
	if quoted, ok := strings.CutPrefix(name, "<"); ok {
		name, _, _ = strings.Cut(quoted, ">")
		return name
	}
	return name[:skip(name, 0, isLetter)]
}

// Offset returns the seconds that a zone is east of UTC at an instant.
func Offset(stamp int64, zone *time.Location) int {
	if zone == nil || zone == time.UTC {
		return 0
	}
	number := stamp >> stretchBits
	slot := &stretches[(uintptr(number)+uintptr(unsafe.Pointer(zone))>>3)%uintptr(len(stretches))]
	s := slot.Load()
	if s == nil || s.zone != zone || s.number != number {
		start := time.UnixMicro(number << stretchBits).In(zone)
		_, offset := start.Zone()
		_, end := start.ZoneBounds()
		s = &stretch{zone, number, offset, end.IsZero() || end.Sub(start) > time.Microsecond<<stretchBits}
		slot.Store(s)
	}
	if s.even {
		return s.offset
	}
	_, offset := time.UnixMicro(stamp).In(zone).Zone()
	return offset
}

// stretch is about six days in a zone. Go reads a zone's rule anew for each instant, so Offset remembers stretches.
type stretch struct {
	zone   *time.Location
	number int64
	offset int
	// even says that the offset is the same throughout.
	even bool
}

// stretchBits is the length of a stretch, as a power of two of microseconds.
const stretchBits = 39

var stretches [4096]atomic.Pointer[stretch]

// ToLocal returns what the zone's clocks show at an instant.
func ToLocal(stamp int64, zone *time.Location) int64 {
	if !Finite(stamp) {
		return stamp
	}
	return stamp + int64(Offset(stamp, zone))*Second
}

// FromLocal returns the instant at which the zone's clocks show a time. A
// time that they skip has the earlier offset, and one that they repeat the later.
func FromLocal(local int64, zone *time.Location) (int64, error) {
	if !Finite(local) {
		return local, nil
	}
	offset := Offset(local+Day, zone)
	if before := Offset(local-Day, zone); before != offset && Offset(local-int64(offset)*Second, zone) != offset {
		offset = before
	}
	stamp := local - int64(offset)*Second
	if !ValidTimestamp(stamp) {
		return 0, OutOfRange("timestamp")
	}
	return stamp, nil
}
