// Package policy reads the properties that say when a table is compacted:
// Hive's overrides for the initiator, and Hudi's modes and triggers.
//
// Keys have no case. A wrong value is an error, and a property of these
// families that changes nothing gets a notice.
package policy

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
)

const (
	hudiPrefix        = "hoodie."
	hudiCompactPrefix = "hoodie.compact."
	keyInline         = "hoodie.compact.inline"
	keyScheduleInline = "hoodie.compact.schedule.inline"
	keyAsync          = "hoodie.datasource.compaction.async.enable"
)

// Thresholds are the limits above which Hive's initiator compacts a partition.
type Thresholds struct {
	// Deltas counts directories of both kinds.
	Deltas int
	// Ratio is the size of the deltas over that of the base.
	Ratio float64
	// Aborted counts transactions.
	Aborted int
}

// Policy is when one table is compacted.
type Policy struct {
	Thresholds
	// Manual keeps Hive's initiator away.
	Manual bool
	// Pool names the workers for the table's compactions, or is empty.
	Pool string

	// Hudi says that the table follows the rules below, and not the initiator's.
	Hudi bool
	// Inline makes a commit schedule and execute, and ScheduleInline only
	// schedule. Async leaves the rest to the server.
	Inline, ScheduleInline, Async bool
	Trigger
}

// A property stores a value in a policy, or says what it should have been.
type property func(p *Policy, value string) (hint string)

var properties = map[string]property{
	keyManual: flag(func(p *Policy) *bool { return &p.Manual }),

	"compactorthreshold.hive.compactor.delta.num.threshold":  count(func(p *Policy, n int) { p.Deltas = n }),
	"compactorthreshold.hive.compactor.abortedtxn.threshold": count(func(p *Policy, n int) { p.Aborted = n }),
	"compactorthreshold.hive.compactor.delta.pct.threshold": func(p *Policy, value string) string {
		ratio, err := strconv.ParseFloat(value, 64)
		if p.Ratio = ratio; err != nil || ratio < 0 || math.IsNaN(ratio) {
			return "Use a number that is not negative, such as 0.1."
		}
		return ""
	},

	"hive.compactor.job.queue":           pool,
	"compactor.hive.compactor.job.queue": pool,
	"hive.compactor.worker.pool":         pool,

	keyInline:         flag(func(p *Policy) *bool { return &p.Inline }),
	keyScheduleInline: flag(func(p *Policy) *bool { return &p.ScheduleInline }),
	keyAsync:          flag(func(p *Policy) *bool { return &p.Async }),

	"hoodie.compact.inline.max.delta.commits": count(func(p *Policy, n int) { p.Commits = n }),
	"hoodie.compact.inline.max.delta.seconds": count(func(p *Policy, n int) { p.Elapsed = time.Duration(n) * time.Second }),
	"hoodie.compact.inline.trigger.strategy": func(p *Policy, value string) string {
		if p.Strategy = Strategy(strings.ToUpper(value)); strategies[p.Strategy] == nil {
			return "Use NUM_COMMITS, NUM_COMMITS_AFTER_LAST_REQUEST, TIME_ELAPSED, NUM_AND_TIME or NUM_OR_TIME."
		}
		return ""
	},
}

// families start the keys that look as if they bore on compaction.
var families = []string{hudiPrefix, "compactor.", "compactorthreshold.", "hive.compactor."}

func flag(field func(*Policy) *bool) property {
	return func(p *Policy, value string) string {
		if *field(p) = strings.EqualFold(value, "true"); !*field(p) && !strings.EqualFold(value, "false") {
			return "Use true or false."
		}
		return ""
	}
}

func count(set func(*Policy, int)) property {
	return func(p *Policy, value string) string {
		n, err := strconv.ParseInt(value, 10, 32)
		if set(p, int(n)); err != nil || n < 0 {
			return "Use a whole number from 0 to 2147483647."
		}
		return ""
	}
}

func pool(p *Policy, value string) string {
	p.Pool = value
	return ""
}

// Means reports whether a property is one that a Policy holds.
func Means(key string) bool { return properties[strings.ToLower(key)] != nil }

const keyManual = "no_auto_compaction"

// FollowsHudi is Of(t).Hudi, for a caller that asks at every commit.
func FollowsHudi(t *catalog.Table) bool {
	for key := range t.Properties {
		if isHudis(key) {
			return true
		}
	}
	return false
}

func isHudis(key string) bool {
	return len(key) >= len(hudiCompactPrefix) && strings.EqualFold(key[:len(hudiCompactPrefix)], hudiCompactPrefix)
}

// Of returns the policy of a table, given the server's thresholds.
func Of(t *catalog.Table, defaults Thresholds) (Policy, error) {
	p := Policy{Thresholds: defaults, Trigger: Trigger{Strategy: NumCommits, Commits: 5, Elapsed: time.Hour}}
	err := p.apply(t.Properties)
	return p, err
}

func (p *Policy) apply(values map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		lower := strings.ToLower(key)
		p.Hudi = p.Hudi || isHudis(key)
		if set := properties[lower]; set != nil {
			if hint := set(p, strings.TrimSpace(values[key])); hint != "" {
				return sqlerr.New(sqlerr.InvalidParameterValue, `invalid value for property "%s": "%s"`, key, values[key]).WithHint("%s", hint)
			}
		}
	}
	if p.Inline && p.ScheduleInline {
		return sqlerr.New(sqlerr.InvalidParameterValue, `properties "%s" and "%s" cannot both be true`, keyInline, keyScheduleInline).
			WithHint("With the first, a commit schedules and executes a compaction. With the second, it only schedules one.")
	}
	return nil
}

// Override applies the options of one run, which are Hudi's properties.
func (p *Policy) Override(options map[string]string) (notices []string, err error) {
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if !strings.HasPrefix(strings.ToLower(key), hudiPrefix) {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized compaction option "%s"`, key).
				WithHint(`Options start with "%s".`, hudiPrefix)
		}
		if !Means(key) {
			notices = append(notices, `option "`+key+`" has no effect`)
		}
	}
	// A run does what it is told, whatever the table's mode.
	p.Inline, p.ScheduleInline = false, false
	return notices, p.apply(options)
}

// Check refuses a table whose policy is wrong. It returns the notices for what
// has changed since it had the old properties, which are nil for a new table.
func Check(old catalog.Properties, t *catalog.Table) (notices []string, err error) {
	p, err := Of(t, Thresholds{})
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(t.Properties)) {
		if was, had := old[key]; had && was == t.Properties[key] {
			continue
		}
		if why, idle := p.idle(t, strings.ToLower(key)); idle {
			notices = append(notices, `property "`+key+`" is stored, but has no effect`+why)
		}
	}
	before, _ := Of(&catalog.Table{Properties: old}, Thresholds{}) // They were checked when they were set.
	if t.Transactional && p.unattended() && !before.unattended() {
		notices = append(notices, `nothing will compact table "`+t.Name+`" until run_compaction or "gateway compact" is run; set "`+
			keyAsync+`" to true to have the server do it`)
	}
	return notices, nil
}

// idle reports whether a property changes nothing, and why if it might have.
func (p *Policy) idle(t *catalog.Table, key string) (why string, idle bool) {
	switch {
	case !Means(key):
		return "", slices.ContainsFunc(families, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	case !t.Transactional:
		return ": only transactional tables are compacted", true
	case key == keyAsync && !p.Hudi:
		return ": without a " + hudiCompactPrefix + "* property, Hive's initiator compacts the table", true
	case p.Hudi && (strings.HasPrefix(key, "compactorthreshold.") || key == keyManual):
		return ": a table with a " + hudiCompactPrefix + "* property follows Hudi's rules", true
	}
	return "", false
}

func (p *Policy) unattended() bool { return p.Hudi && !p.Inline && !p.Async }
