package orc

import (
	"math"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a file's zone must resolve on a machine without zone files

	"acidgate/storage/datafile"
)

// inferCalendar settles what it can of a file that names no calendar. Only Java's
// writer has counted in the hybrid one. It began to name itself in ORC 1.5, and
// of its users from then on, Hive 3.1 counted in the proleptic one.
func (o *origin) inferCalendar(writerNamed bool, metadata map[string][]byte) {
	_, spark := metadata["org.apache.spark.version"]
	_, presto := metadata["presto_version"]
	_, trino := metadata["trino_version"]
	switch {
	case o.calendar != datafile.Unstated:
	case o.writer != writerJava, presto, trino: // these can pose as Hive's writer
		o.calendar = datafile.Proleptic
	case !writerNamed, spark:
		o.usual = datafile.Hybrid
	}
}

func (o origin) mayBeHybrid() bool {
	return o.calendar == datafile.Hybrid || o.calendar == datafile.Unstated
}

// javaZoneAliases resolves the three-letter ids that only Java knows.
var javaZoneAliases = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis",
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

var locations sync.Map // zone name -> *time.Location

func loadLocation(name string) (*time.Location, error) {
	if cached, ok := locations.Load(name); ok {
		return cached.(*time.Location), nil
	}
	if t, err := time.Parse("-07:00", strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC")); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	id := name
	if alias, ok := javaZoneAliases[name]; ok {
		id = alias
	}
	location, err := time.LoadLocation(id)
	if err != nil || name == "Local" {
		return nil, causedBy(errUnsupported, "unknown writer time zone %q", name)
	}
	locations.Store(name, location)
	return location, nil
}

// writerZone converts instants to the writer's wall clock. It remembers the
// last period of constant offset, so it serves one goroutine.
type writerZone struct {
	location *time.Location
	// epoch is the instant at which 2015 began in the zone.
	epoch int64
	// Before historyStart the offset is standard. Java knows no local mean time.
	historyStart, standard int64

	from, until, current int64
}

// newWriterZone returns nil for UTC, which also stands in for a missing name.
func newWriterZone(name string, o origin) (*writerZone, error) {
	switch name {
	case "", "UTC", "GMT", "Etc/UTC", "Z":
		return nil, nil
	}
	location, err := loadLocation(name)
	if err != nil {
		return nil, err
	}
	z := &writerZone{location: location, historyStart: math.MinInt64}
	z.epoch = time.Date(2015, 1, 1, 0, 0, 0, 0, location).Unix()
	if o.writer == writerJava {
		const year2020, halfYear = 1577836800, 182 * secondsPerDay
		z.standard = min(z.offset(year2020), z.offset(year2020+halfYear))
		z.historyStart = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	}
	return z, nil
}

func (z *writerZone) offset(instant int64) int64 {
	if instant < z.historyStart {
		return z.standard
	}
	if instant < z.from || instant >= z.until {
		t := time.Unix(instant, 0).In(z.location)
		_, offset := t.Zone()
		z.from, z.until, z.current = math.MinInt64, math.MaxInt64, int64(offset)
		start, end := t.ZoneBounds()
		if !start.IsZero() {
			z.from = start.Unix()
		}
		if !end.IsZero() {
			z.until = end.Unix()
		}
	}
	return z.current
}
