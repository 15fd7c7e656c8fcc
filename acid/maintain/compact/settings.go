package compact

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"acidgate/acid/catalog/policy"
	"acidgate/sql/sqlerr"
)

// maxWorkers bounds the workers of one pool.
const maxWorkers = 1024

// Settings are Hive's hive.compactor.* keys. Start from DefaultSettings.
type Settings struct {
	// Initiator is whether Hive's initiator runs. Hudi's rules do not need it.
	Initiator     bool
	CheckInterval time.Duration
	Thresholds    policy.Thresholds
	// FailureLimit is how many failures in a row stop the initiator for a
	// partition, and FailureRetry for how long; 0 is for good.
	FailureLimit int
	FailureRetry time.Duration

	// Workers serve the default pool, and each pool that is not in Pools.
	Workers int
	Pools   map[string]int
	// Pool is that of a request whose table names none.
	Pool          string
	WorkerTimeout time.Duration
	// MaxDeltas is the most files that are merged in one pass.
	MaxDeltas int

	// CleanerInterval is the pause after a cleaning that failed.
	CleanerInterval time.Duration
	// The ended compactions that each partition keeps on record.
	KeepSucceeded, KeepFailed, KeepNotInitiated int
}

// DefaultSettings are Hive's, but with the initiator and one worker on.
func DefaultSettings() Settings {
	return Settings{
		Initiator: true, CheckInterval: 300 * time.Second,
		Thresholds:   policy.Thresholds{Deltas: 10, Ratio: 0.1, Aborted: 1000},
		FailureLimit: 2, FailureRetry: 7 * 24 * time.Hour,
		Workers: 1, WorkerTimeout: 24 * time.Hour, MaxDeltas: 500,
		CleanerInterval: 5 * time.Second, KeepSucceeded: 3, KeepFailed: 3, KeepNotInitiated: 2,
	}
}

// parsers returns the parser of each key, without its prefix.
func (s *Settings) parsers() map[string]func(string) error {
	return map[string]func(string) error{
		"initiator.on":                        flag(&s.Initiator),
		"check.interval":                      duration(&s.CheckInterval, time.Second, time.Millisecond),
		"delta.num.threshold":                 count(&s.Thresholds.Deltas, 0, math.MaxInt32),
		"delta.pct.threshold":                 ratio(&s.Thresholds.Ratio),
		"abortedtxn.threshold":                count(&s.Thresholds.Aborted, 0, math.MaxInt32),
		"initiator.failed.compacts.threshold": count(&s.FailureLimit, 1, 20),
		"initiator.failed.retry.time":         duration(&s.FailureRetry, 24*time.Hour, 0),
		"worker.threads":                      count(&s.Workers, 0, maxWorkers),
		"worker.timeout":                      duration(&s.WorkerTimeout, time.Second, time.Millisecond),
		"job.queue":                           func(value string) error { s.Pool = value; return nil },
		"max.num.delta":                       count(&s.MaxDeltas, 2, math.MaxInt32),
		"cleaner.run.interval":                duration(&s.CleanerInterval, time.Millisecond, time.Millisecond),
		"history.retention.succeeded":         count(&s.KeepSucceeded, 0, 100),
		"history.retention.failed":            count(&s.KeepFailed, 0, 100),
		"history.retention.did.not.initiate":  count(&s.KeepNotInitiated, 0, 100),
		"history.retention.attempted":         count(&s.KeepNotInitiated, 0, 100),
	}
}

// Set gives a hive.compactor.* key, or its metastore.compactor.* twin, a value.
// It reports whether the key is known.
func (s *Settings) Set(key, value string) (known bool, err error) {
	name, ok := strings.CutPrefix(key, "hive.compactor.")
	if !ok {
		if name, ok = strings.CutPrefix(key, "metastore.compactor."); !ok {
			return false, nil
		}
	}
	parse := s.parsers()[name]
	if parse == nil {
		parse = s.poolParser(name)
	}
	if parse == nil {
		return false, nil
	}
	if err := parse(strings.TrimSpace(value)); err != nil {
		return true, sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for %s: %q: %w", key, value, err)
	}
	return true, nil
}

// poolParser returns the parser of worker.<pool>.threads, or nil for another name.
func (s *Settings) poolParser(name string) func(string) error {
	rest, isWorker := strings.CutPrefix(name, "worker.")
	pool, isThreads := strings.CutSuffix(rest, ".threads")
	if !isWorker || !isThreads || pool == "" {
		return nil
	}
	if pool == defaultPool {
		return count(&s.Workers, 0, maxWorkers)
	}
	return func(value string) error {
		var workers int
		if err := count(&workers, 0, maxWorkers)(value); err != nil {
			return err
		}
		if s.Pools == nil {
			s.Pools = map[string]int{}
		}
		s.Pools[pool] = workers
		return nil
	}
}

func flag(into *bool) func(string) error {
	return func(value string) error {
		if !strings.EqualFold(value, "true") && !strings.EqualFold(value, "false") {
			return errors.New("use true or false")
		}
		*into = strings.EqualFold(value, "true")
		return nil
	}
}

func count(into *int, lowest, highest int) func(string) error {
	return func(value string) error {
		n, err := strconv.Atoi(value)
		if err != nil || n < lowest || n > highest {
			return errors.New("use a whole number from " + strconv.Itoa(lowest) + " to " + strconv.Itoa(highest))
		}
		*into = n
		return nil
	}
}

func ratio(into *float64) func(string) error {
	return func(value string) error {
		// Hive's own files spell a float as Java does: 0.1f.
		n, err := strconv.ParseFloat(strings.TrimSuffix(value, "f"), 64)
		if err != nil || n < 0 || math.IsNaN(n) {
			return errors.New("use a number that is not negative, such as 0.1")
		}
		*into = n
		return nil
	}
}

var timeUnits = map[string]time.Duration{
	"ms": time.Millisecond, "msec": time.Millisecond, "millisecond": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hour": time.Hour, "d": 24 * time.Hour, "day": 24 * time.Hour,
}

// duration parses a number with one of Hive's units, or with none in that unit.
func duration(into *time.Duration, bare, lowest time.Duration) func(string) error {
	return func(value string) error {
		suffix := strings.TrimLeft(value, "0123456789.")
		n, err := strconv.ParseFloat(strings.TrimSuffix(value, suffix), 64)
		unit := bare
		if suffix = strings.ToLower(strings.TrimSpace(suffix)); suffix != "" {
			if unit = timeUnits[suffix]; unit == 0 {
				unit = timeUnits[strings.TrimSuffix(suffix, "s")]
			}
		}
		if n *= float64(unit); err != nil || unit == 0 || n < float64(lowest) || n >= math.MaxInt64 {
			return errors.New("use a duration of at least " + lowest.String() + ", such as 2s or 500ms")
		}
		*into = time.Duration(n)
		return nil
	}
}
