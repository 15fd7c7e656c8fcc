package bench

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"acidgate/integration/harness"
)

// BenchmarkLarge does the same work at ten times the scale, in limited memory.
func BenchmarkLarge(b *testing.B) {
	works := []string{"load", "22 queries", "UPDATE of all lineitem", "compaction"}
	measure := func(scale float64, setting string) (times []time.Duration, peak figure) {
		d, g := tpch.generate(b, scale), startGateway(b, noInitiator, setting)
		defer g.server.Stop()
		times = append(times, timedWrite(func() { g.load(b, d, d.tables...) }))
		var total time.Duration
		for _, q := range d.queries {
			var got rows
			took := timed(func() { got = g.ask(b, q.text) })
			q.check(b, g, got)
			fmt.Printf("scale %v, query %2d %9.1f ms\n", scale, q.number, took.Seconds()*1000)
			total += took
		}
		times = append(times, total,
			timedWrite(func() { g.ask(b, "UPDATE lineitem SET l_tax = l_tax + 0.01") }),
			timedWrite(func() { g.ask(b, compactLineitem) }))
		updated := openDuckDB(b, "DuckDB on Parquet", "")
		defer updated.close()
		updated.ask(b, "CREATE VIEW lineitem AS SELECT * REPLACE (l_tax + 0.01 AS l_tax) FROM "+quoted(d.parquet(lineitem)))
		agree(b, g, updated, lineitemTotals)
		return times, g.memory(b, "VmHWM:")
	}
	// A short run meets much noise, so the median of three counts.
	var runs [3][]time.Duration
	for i := range runs {
		runs[i], _ = measure(*scale, "cache.size=0")
	}
	large, peak := measure(10**scale, "memory.limit=2GB")
	prefix := fmt.Sprintf("Scale %v in 2 GB: ", 10**scale)
	for i, work := range works {
		small := inTurns(len(runs), func(run int) time.Duration { return runs[run][i] })[0]
		report(b, prefix+work, duration(large[i]), fmt.Sprintf("scale %v, `cache.size=0`", *scale), duration(small), target{atMost: 12})
	}
	report(b, prefix+"peak resident memory", peak, "the allowance", gigabytes(2.5), target{atMost: 1})
}

func gigabytes(n float64) figure { return figure{n, fmt.Sprintf("%.3g GB", n)} }

// memory returns one of Linux's figures of the server's: VmRSS is what is resident, and VmHWM the most that has been.
func (g gateway) memory(tb testing.TB, label string) figure {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", g.server.Pid()))
	must(tb, err)
	_, rest, _ := strings.Cut(string(status), label)
	var kilobytes float64
	_, err = fmt.Sscan(rest, &kilobytes)
	must(tb, err)
	return gigabytes(kilobytes / (1 << 20))
}

// BenchmarkCrowd queries one partition of a table that has many, and a long
// history, on a server with many connections.
func BenchmarkCrowd(b *testing.B) {
	const query, answer = "SELECT sum(id) FROM events WHERE part = 0", 500500
	partitions, commits := int(10_000**scale), int(100_000**scale)
	quiet, crowded := startGateway(b), startGateway(b)
	for _, g := range []gateway{quiet, crowded} {
		g.ask(b, "CREATE TABLE events (id bigint) PARTITIONED BY (part int) TBLPROPERTIES ('write.buffer'='true')")
		g.ask(b, "INSERT INTO events SELECT n, 0 FROM generate_series(1, 1000) n")
	}
	// Hive's limits allow a statement few new partitions.
	for first := 1; first < partitions; first += 100 {
		crowded.ask(b, fmt.Sprintf("INSERT INTO events SELECT n, n FROM generate_series(%d, %d) n", first, min(first+99, partitions-1)))
	}
	w := crowded.writers(b, "INSERT INTO events VALUES ($1, 1)")
	w.run(b, func() bool { return w.sent.Load() < int64(commits) })
	for _, g := range []gateway{quiet, crowded} {
		g.ask(b, "CHECKPOINT")
		harness.Eventually(b, "compactions to end", func() bool {
			return len(g.ask(b, "SELECT 1 FROM sys.compactions WHERE state IN ('initiated', 'working', 'ready for cleaning')")) == 0
		})
	}
	expect(b, crowded, "SELECT count(DISTINCT part) FROM events", partitions)
	expect(b, crowded, "SELECT count(*) FROM events WHERE part = 1", w.sent.Load()+1)
	for range 500 {
		crowded.connect(b)
	}

	ask := func(g gateway) func(int) time.Duration {
		return func(int) time.Duration { return timed(func() { expect(b, g, query, answer) }) }
	}
	times := inTurns(501, ask(crowded), ask(quiet))
	report(b, fmt.Sprintf("A query of one partition among %s, after %s commits, beside 500 connections", grouped(partitions), grouped(commits)),
		duration(times[0]), "the same, alone", duration(times[1]), target{atMost: 2})

	// The first start follows the commits, with all that they left in Badger's log.
	var slowest time.Duration
	for range 3 {
		crowded.server.Kill()
		slowest = max(slowest, timed(func() {
			crowded.server.Restart()
			crowded.reconnect(b)
			expect(b, crowded, query, answer)
		}))
	}
	report(b, "That server, from `kill -9` to its first answer", duration(slowest), "the allowance", duration(2*time.Second), target{atMost: 1})
}
