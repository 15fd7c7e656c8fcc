package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/maintain/compact"
	"acidgate/exec"
	session "acidgate/exec/settings"
	"acidgate/sql/sqlerr"
	"acidgate/wire/metastore"
)

// settings are the server's, with every source applied.
type settings struct {
	// memoryLimit is 0, and cacheSize negative, where they were not set.
	memoryLimit, cacheSize int64
	txnTimeout             time.Duration
	compaction             compact.Settings
	limits                 exec.Limits
	// loginTimeout is 0 where it was not set.
	loginTimeout   time.Duration
	trustedNetwork bool
	// umask is nil where it was not set.
	umask *fs.FileMode
	// stores are the settings that all catalogs inherit, by keys in lower case.
	stores map[string]string
	// tableDefaults are the properties that all catalogs hand on to their tables.
	tableDefaults catalog.Defaults
	// sessionDefaults are the settings that a session can also SET.
	sessionDefaults map[string]string
	// These are the keys in files that were not applied: they mean nothing here,
	// have a value of Hive's that is not supported, or were already final.
	ignored, unsupported, heldFinal []string
}

// serverSettings reads each setting that holds for the whole server, but for the compactor's.
var serverSettings = map[string]func(s *settings, value string) error{
	"memory.limit": func(s *settings, value string) (err error) {
		if s.memoryLimit, err = parseSize(value); err == nil && s.memoryLimit < minMemoryLimit {
			err = fmt.Errorf("%q is below the least that works, %dMB", value, minMemoryLimit>>20)
		}
		return err
	},
	"cache.size": func(s *settings, value string) (err error) {
		s.cacheSize, err = parseSize(value)
		return err
	},
	"max_connections": func(s *settings, value string) (err error) {
		s.limits.Connections, err = parseCount(value)
		return err
	},
	"superuser_reserved_connections": func(s *settings, value string) (err error) {
		s.limits.Reserved, err = parseCount(value)
		return err
	},
	"authentication_timeout": func(s *settings, value string) (err error) {
		s.loginTimeout, err = parseDuration(value, time.Second)
		return err
	},
	"hive.txn.timeout": func(s *settings, value string) (err error) {
		s.txnTimeout, err = parseDuration(value, time.Second)
		return err
	},
	umaskSetting: func(s *settings, value string) (err error) {
		s.umask, err = parseUmask(value)
		return err
	},
	metastore.TrustedSetting: func(s *settings, value string) (err error) {
		if s.trustedNetwork, err = strconv.ParseBool(value); err != nil {
			err = fmt.Errorf("%q is neither true nor false", value)
		}
		return err
	},
	// Silent transactions are sought four times in each hive.txn.timeout.
	"hive.timedout.txn.reaper.interval": func(_ *settings, value string) error {
		_, err := parseDuration(value, time.Second)
		return err
	},
	// A connection's own messages are its heartbeats, so there is no pool to size.
	"hive.txn.heartbeat.threadpool.size": func(_ *settings, value string) error {
		_, err := parseCount(value)
		return err
	},
}

func parseCount(text string) (int, error) {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", text)
	}
	return int(n), nil
}

// isServerSetting reports whether a key is one of serverSettings, or the compactor's.
func isServerSetting(key string) bool {
	known, _ := new(compact.Settings).Set(key, "")
	return known || serverSettings[key] != nil || catalog.IsInherited(key)
}

// hiveName returns the hive.* key that a metastore.* key is the twin of, and any other as it is.
func hiveName(key string) string {
	if rest, ok := strings.CutPrefix(key, "metastore."); ok && isServerSetting("hive."+rest) {
		return "hive." + rest
	}
	return key
}

// loadSettings applies the sources in order, so that the last value wins,
// except that a file cannot change a final one. The value of an unknown key
// may be a secret, and appears in no message.
func loadSettings(sources []source, getenv func(string) string) (*settings, error) {
	s := &settings{cacheSize: -1, txnTimeout: 300 * time.Second, compaction: compact.DefaultSettings(), sessionDefaults: map[string]string{}}
	s.stores, s.tableDefaults, s.limits = map[string]string{}, catalog.Defaults{}, exec.DefaultLimits
	var keys []string
	latest := map[string]property{}
	for _, src := range sources {
		properties, err := src.properties()
		if err != nil {
			return nil, err
		}
		for _, p := range properties {
			key := hiveName(p.name)
			if old := latest[key]; old.final && p.inFile {
				if p.value != old.value {
					s.heldFinal = append(s.heldFinal, p.name)
				}
				continue
			}
			p.final = p.final || latest[key].final
			keys, latest[key] = append(slices.DeleteFunc(keys, func(k string) bool { return k == key }), key), p
			latest[p.name] = p
		}
	}
	for _, key := range keys {
		if err := s.apply(key, latest, getenv); err != nil {
			return nil, err
		}
	}
	if s.limits.Reserved >= s.limits.Connections {
		return nil, fmt.Errorf("superuser_reserved_connections (%d) must be less than max_connections (%d)", s.limits.Reserved, s.limits.Connections)
	}
	return s, nil
}

// apply gives a key its value among all the properties.
func (s *settings) apply(key string, all map[string]property, getenv func(string) string) error {
	p := all[key]
	switch known := isServerSetting(key) || session.Known(key) || access.Known(key); {
	case !known && !p.inFile:
		return fmt.Errorf("--set: unknown setting %q; docs/server.md lists the settings", key)
	case !known:
		s.ignored = append(s.ignored, key)
		return nil
	case p.inFile && p.value == "":
		// To Hadoop, an empty value is none.
		return nil
	}
	var err error
	value := p.value
	if p.inFile {
		if value, err = substitute(value, all, getenv); err != nil {
			return fmt.Errorf("setting %s: %w", p.name, err)
		}
	}
	if access.Known(key) {
		return s.setForStores(key, value, p.inFile)
	}
	switch err = s.set(key, value); {
	case p.inFile && sqlerr.Is(err, sqlerr.FeatureNotSupported):
		s.unsupported = append(s.unsupported, key)
	case err != nil && value != p.value:
		// A variable may hold a secret.
		return fmt.Errorf("setting %s: %q does not expand to a valid value", p.name, p.value)
	case err != nil:
		return err
	}
	return nil
}

// setForStores keeps a setting that a file has even if no store takes it. The
// server then starts, and opening a store fails if it would be unsafe to go on.
func (s *settings) setForStores(key, value string, inFile bool) error {
	if _, err := access.Check(key, value); err != nil && inFile {
		s.unsupported = append(s.unsupported, key)
	} else if err != nil {
		return fmt.Errorf("--set: %w", err)
	}
	s.stores[strings.ToLower(key)] = value
	return nil
}

// javaLong is how Ambari writes a number of seconds: 300L.
var javaLong = regexp.MustCompile(`^(\d+)[Ll]$`)

func (s *settings) set(key, value string) error {
	if session.Known(key) {
		_, _, err := session.Initial().With(key, value)
		if err == nil {
			s.sessionDefaults[key] = value
		}
		return err
	}
	if key != "hive.compactor.job.queue" {
		value = javaLong.ReplaceAllString(value, "$1")
	}
	if known, err := s.compaction.Set(key, value); known {
		return err
	}
	set := serverSettings[key]
	if catalog.IsInherited(key) {
		set = func(s *settings, value string) error { return s.tableDefaults.Set(key, value) }
	}
	if err := set(s, value); err != nil {
		return fmt.Errorf("setting %s: %w", key, err)
	}
	return nil
}

// forSessions returns the defaults of sessions, and the server's own settings
// of Hive's, which a session can then show.
func (s *settings) forSessions() map[string]string {
	seconds := func(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) + "s" }
	c, values := s.compaction, maps.Clone(s.sessionDefaults)
	values["hive.txn.timeout"] = seconds(s.txnTimeout)
	for key, value := range map[string]any{
		"initiator.on": c.Initiator, "check.interval": seconds(c.CheckInterval), "cleaner.run.interval": seconds(c.CleanerInterval),
		"delta.num.threshold": c.Thresholds.Deltas, "delta.pct.threshold": c.Thresholds.Ratio, "abortedtxn.threshold": c.Thresholds.Aborted,
		"initiator.failed.compacts.threshold": c.FailureLimit, "initiator.failed.retry.time": seconds(c.FailureRetry),
		"worker.threads": c.Workers, "worker.timeout": seconds(c.WorkerTimeout), "job.queue": c.Pool, "max.num.delta": c.MaxDeltas,
		"history.retention.succeeded": c.KeepSucceeded, "history.retention.failed": c.KeepFailed,
		"history.retention.did.not.initiate": c.KeepNotInitiated, "history.retention.attempted": c.KeepNotInitiated,
	} {
		values["hive.compactor."+key] = fmt.Sprint(value)
	}
	for pool, workers := range c.Pools {
		values["hive.compactor.worker."+pool+".threads"] = strconv.Itoa(workers)
	}
	return values
}

// maxNamed is how many unknown keys the log names.
const maxNamed = 50

// warn says, once, what in the files was not applied.
func (s *settings) warn(log *zap.Logger) {
	var fields []zap.Field
	if len(s.ignored) > 0 {
		// Those that look like ours come first, so that a misspelt one is seen.
		remote := func(key string) int {
			if strings.Contains(key, ".compactor.") || strings.Contains(key, ".txn.") {
				return 0
			}
			return 1
		}
		slices.SortStableFunc(s.ignored, func(a, b string) int { return remote(a) - remote(b) })
		fields = append(fields, zap.Int("unknown", len(s.ignored)), zap.Strings("keys", s.ignored[:min(len(s.ignored), maxNamed)]))
	}
	if len(s.unsupported) > 0 {
		fields = append(fields, zap.Strings("value_not_supported", s.unsupported))
	}
	if len(s.heldFinal) > 0 {
		fields = append(fields, zap.Strings("already_final", s.heldFinal))
	}
	if fields != nil {
		log.Warn("ignoring some keys in --config", fields...)
	}
}

func (src source) properties() ([]property, error) {
	if src.file {
		properties, err := readConfig(src.text, 0)
		if err != nil {
			return nil, fmt.Errorf("--config: %w", err)
		}
		return properties, nil
	}
	name, value, ok := strings.Cut(src.text, "=")
	if !ok {
		return nil, errors.New("--set takes KEY=VALUE, as in --set memory.limit=4GB")
	}
	return []property{{name: strings.TrimSpace(name), value: strings.TrimSpace(value)}}, nil
}

// quantity splits "1.5 GB" into its number and its unit in lower case.
func quantity(text string) (number float64, unit string, ok bool) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	return number, strings.ToLower(text[len(digits):]), err == nil && number >= 0
}

var sizeUnits = map[string]float64{
	"": 1, "b": 1,
	"k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10,
	"m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20,
	"g": 1 << 30, "gb": 1 << 30, "gib": 1 << 30,
	"t": 1 << 40, "tb": 1 << 40, "tib": 1 << 40,
}

func parseSize(text string) (int64, error) {
	number, unit, ok := quantity(text)
	if size := number * sizeUnits[unit]; ok && sizeUnits[unit] != 0 && size < math.MaxInt64 {
		return int64(size), nil
	}
	return 0, fmt.Errorf("%q is not a size such as 512MB or 4GB", text)
}

// durationUnits are the suffixes that Hive takes.
var durationUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "nsec": time.Nanosecond, "us": time.Microsecond, "usec": time.Microsecond,
	"ms": time.Millisecond, "msec": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second, "seconds": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour, "days": 24 * time.Hour,
}

// parseDuration reads a positive duration. A bare number counts in the setting's own unit.
func parseDuration(text string, bare time.Duration) (time.Duration, error) {
	number, unit, ok := quantity(text)
	if unit != "" {
		bare = durationUnits[unit]
	}
	if d := number * float64(bare); ok && d >= 1 && d < math.MaxInt64 {
		return time.Duration(d), nil
	}
	return 0, fmt.Errorf("%q is not a positive duration such as 500ms, 2s or 5m", text)
}
