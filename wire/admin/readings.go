package admin

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"acidgate/acid"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/state"
	"acidgate/acid/tabledir"
	"acidgate/exec/admit"
	"acidgate/exec/syscat"
	"acidgate/storage"
)

// maxNamedTables bounds the tables that have series of their own.
const maxNamedTables = 200

// reading is a metric whose value is found at each scrape.
type reading struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

// allReadings is filled as the variables below are set.
var allReadings []reading

func define(kind prometheus.ValueType, name, help string, labels []string) reading {
	r := reading{prometheus.NewDesc("acidgate_"+name, help, labels, nil), kind}
	allReadings = append(allReadings, r)
	return r
}

func gauge(name, help string, labels ...string) reading {
	return define(prometheus.GaugeValue, name, help, labels)
}

func counter(name, help string, labels ...string) reading {
	return define(prometheus.CounterValue, name, help, labels)
}

var (
	buildInfo = gauge("build_info", "Always 1.", "version")
	isReady   = gauge("ready", "1 if /readyz answers 200, else 0.")

	sessions          = gauge("sessions", "SQL sessions.", "state")
	openTransactions  = gauge("transactions", "Open transactions, those of metastore clients included.")
	oldestTransaction = gauge("oldest_transaction_age_seconds", "The age of the oldest open transaction, or 0.")
	commits           = counter("commits_total", "Commits that changed something, compactions included, since the data directory was made.")

	lockWaits   = counter("lock_waits_total", "Waits for a lock, a row or a key that have begun.")
	lockWaited  = counter("lock_wait_seconds_total", "The length of the waits that have ended.")
	lockWaiters = gauge("lock_waiters", "Transactions that wait for a lock, a row or a key.")

	admitted         = gauge("admission_queries", "Queries that have some of the engine's memory, or wait for it.", "state")
	admissionWaits   = counter("admission_waits_total", "Waits for the engine's memory that have ended.")
	admissionWaited  = counter("admission_wait_seconds_total", "The length of those waits.")
	admissionRetries = counter("admission_retries_total", "Queries that ran out of memory, and started again with more.")
	admissionYields  = counter("admission_yields_total", "Idle queries that were asked to make room for others.")

	compactions      = gauge("compactions", "Compactions that are under way.", "state")
	oldestCompaction = gauge("oldest_compaction_age_seconds", "The time since the oldest initiated or working compaction was requested, or 0.")
	endedCompactions = counter("compactions_ended_total", "Compactions that have ended.", "outcome")

	tableCount   = gauge("tables", "Tables, without views and temporary tables.")
	allDeltas    = gauge("deltas", "Delta and delete delta directories in all tables. A scrape that logs in also gets acidgate_table_deltas.")
	deepestOfAll = gauge("partition_deltas_max", "Delta and delete delta directories in the partition that has the most.")
	allBytes     = gauge("stored_bytes", "The size of all tables' current files.", "kind")

	tableDeltas     = gauge("table_deltas", "A table's delta and delete delta directories.", "catalog", "database", "table")
	tableDeepest    = gauge("table_partition_deltas_max", "Those of the table's partition that has the most.", "catalog", "database", "table")
	tablePartitions = gauge("table_partitions", "A table's partitions.", "catalog", "database", "table")
	tableFiles      = gauge("table_files", "A table's current files.", "catalog", "database", "table")
	tableBytes      = gauge("table_stored_bytes", "The size of a table's current files.", "catalog", "database", "table", "kind")

	cacheBytes     = gauge("cache_bytes", "What the cache of decoded data holds.")
	cacheLimit     = gauge("cache_limit_bytes", "The setting cache.size.")
	cacheHits      = counter("cache_hits_total", "Look-ups that the cache answered.")
	cacheMisses    = counter("cache_misses_total", "Look-ups that the cache did not answer.")
	cacheEvictions = counter("cache_evictions_total", "Entries dropped to make room.")

	bufferBytes   = gauge("write_buffer_bytes", "The memory of buffered commits that are in no file yet.")
	bufferCommits = gauge("write_buffer_commits", "Buffered commits that are in no file yet.")
	bufferFlushes = counter("write_buffer_flushes_total", "Attempts to write a table's buffered commits to files.", "outcome")

	backups      = gauge("backups", "Backups that keep files from the cleaner.", "state")
	oldestBackup = gauge("oldest_backup_age_seconds", "The age of the oldest backup that keeps files from the cleaner, or 0.")

	storeRequests = counter("store_requests_total", "Calls to the stores of tables' files.", "scheme", "operation")
	storeFailures = counter("store_failures_total", "Calls to stores that failed after any retries.", "scheme", "operation")
	storeSeconds  = counter("store_request_seconds_total", "The time spent in calls to stores.", "scheme", "operation")
	storeBytes    = counter("store_bytes_total", "Bytes read from and written to stores.", "scheme", "operation")
)

// readings is the collector of allReadings.
type readings struct {
	server *Server
	// named includes the series that name tables.
	named bool
}

// Describe implements prometheus.Collector.
func (readings) Describe(out chan<- *prometheus.Desc) {
	for _, r := range allReadings {
		out <- r.desc
	}
}

// scrape takes the values of one scrape.
type scrape chan<- prometheus.Metric

func put[N ~int | ~int64 | float64](out scrape, r reading, value N, labels ...string) {
	metric, err := prometheus.NewConstMetric(r.desc, r.kind, float64(value), labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(r.desc, err)
	}
	out <- metric
}

// Collect implements prometheus.Collector.
func (r readings) Collect(out chan<- prometheus.Metric) {
	put(out, buildInfo, 1, r.server.options.Version)
	ready := 0
	if r.server.with(func(current *subject) error {
		scrape(out).sessions(current)
		scrape(out).admission(current.gateway.Admission())
		scrape(out).stats(current.warehouse.Stats())
		scrape(out).backlog(current.warehouse.Compactor().Registry().Backlog())
		scrape(out).holds(current.warehouse.Holds())
		scrape(out).tables(current.warehouse.Census(), r.named)
		return current.warehouse.Ready()
	}) == nil {
		ready = 1
	}
	put(out, isReady, ready)
}

func secondsSince(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return max(0, time.Since(t).Seconds())
}

func (out scrape) sessions(current *subject) {
	states := map[string]int{syscat.Active: 0, "idle": 0, "idle_in_transaction": 0}
	for _, b := range current.gateway.Backends() {
		if _, plain := states[b.State]; plain {
			states[b.State]++
		} else {
			states["idle_in_transaction"]++
		}
	}
	for name, n := range states {
		put(out, sessions, n, name)
	}
	open, age := 0, 0.0
	for _, t := range current.warehouse.Transactions() {
		if t.State == "OPEN" {
			open, age = open+1, max(age, secondsSince(t.Started))
		}
	}
	put(out, openTransactions, open)
	put(out, oldestTransaction, age)
}

func (out scrape) admission(s admit.Stats) {
	put(out, admitted, s.Running, "running")
	put(out, admitted, s.Waiting, "waiting")
	put(out, admissionWaits, s.Waits)
	put(out, admissionWaited, s.WaitTime.Seconds())
	put(out, admissionRetries, s.Retries)
	put(out, admissionYields, s.Yields)
}

func (out scrape) stats(s acid.Stats) {
	put(out, commits, s.Version)
	put(out, lockWaits, s.Locks.Waits)
	put(out, lockWaited, s.Locks.Waited.Seconds())
	put(out, lockWaiters, s.Locks.Waiting)
	put(out, cacheBytes, s.Cache.Bytes)
	put(out, cacheLimit, s.Cache.Limit)
	put(out, cacheHits, s.Cache.Hits)
	put(out, cacheMisses, s.Cache.Misses)
	put(out, cacheEvictions, s.Cache.Evictions)
	put(out, bufferBytes, s.Buffers.Bytes)
	put(out, bufferCommits, s.Buffers.Commits)
	put(out, bufferFlushes, s.Buffers.Flushes, "succeeded")
	put(out, bufferFlushes, s.Buffers.Failures, "failed")
	for scheme, usage := range s.Stores {
		for op := range storage.Operations {
			tally := &usage[op]
			put(out, storeRequests, tally.Calls.Load(), scheme, op.String())
			put(out, storeFailures, tally.Failures.Load(), scheme, op.String())
			put(out, storeSeconds, time.Duration(tally.Nanoseconds.Load()).Seconds(), scheme, op.String())
			if op == storage.OpRead || op == storage.OpWrite {
				put(out, storeBytes, tally.Bytes.Load(), scheme, op.String())
			}
		}
	}
}

func (out scrape) backlog(b compact.Backlog) {
	for _, s := range []compact.State{compact.Initiated, compact.Working, compact.ReadyForCleaning} {
		put(out, compactions, b.States[s], strings.ReplaceAll(string(s), " ", "_"))
	}
	for _, s := range []compact.State{compact.Succeeded, compact.Failed, compact.Refused, compact.Aborted} {
		put(out, endedCompactions, b.Ended[s], string(s))
	}
	put(out, oldestCompaction, secondsSince(b.Oldest))
}

func (out scrape) holds(all []tabledir.Hold) {
	running, age := 0, 0.0
	for _, h := range all {
		if age = max(age, secondsSince(h.Started)); h.Running {
			running++
		}
	}
	put(out, backups, running, "running")
	put(out, backups, len(all)-running, "held")
	put(out, oldestBackup, age)
}

func (out scrape) tables(all []acid.TableShape, named bool) {
	total := sumShapes(all)
	put(out, tableCount, len(all))
	put(out, allDeltas, total.Deltas)
	put(out, deepestOfAll, total.Deepest)
	out.layers(allBytes, total.Total)
	if !named {
		return
	}
	slices.SortStableFunc(all, mostDeltasFirst)
	for _, t := range all[:min(len(all), maxNamedTables)] {
		name := []string{t.Catalog, t.Database, t.Table.Name}
		put(out, tableDeltas, t.Deltas, name...)
		put(out, tableDeepest, t.Deepest, name...)
		put(out, tablePartitions, t.Partitions, name...)
		put(out, tableFiles, t.Files, name...)
		out.layers(tableBytes, t.Total, name...)
	}
}

func (out scrape) layers(r reading, l state.Layers, labels ...string) {
	put(out, r, l.Base, append(labels, "base")...)
	put(out, r, l.Delta, append(labels, "delta")...)
	put(out, r, l.Delete, append(labels, "delete_delta")...)
}

// mostDeltasFirst goes by the deepest partition, which is what slows a read and what the initiator looks at.
func mostDeltasFirst(a, b acid.TableShape) int {
	return cmp.Or(cmp.Compare(b.Deepest, a.Deepest), cmp.Compare(b.Deltas, a.Deltas), cmp.Compare(b.Bytes, a.Bytes))
}

// sumShapes has only the deltas and the bytes.
func sumShapes(all []acid.TableShape) (sum state.Shape) {
	for _, t := range all {
		sum.Deltas, sum.Deepest = sum.Deltas+t.Deltas, max(sum.Deepest, t.Deepest)
		sum.Total = state.Layers{Base: sum.Total.Base + t.Total.Base, Delta: sum.Total.Delta + t.Total.Delta, Delete: sum.Total.Delete + t.Total.Delete}
	}
	return sum
}
