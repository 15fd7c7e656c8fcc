package bench

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkSteady runs tpcb-like for long, and compares its last quarter with its second.
// Now and then it stops pgbench for as long as it takes to scan the accounts, there and on a server at rest.
func BenchmarkSteady(b *testing.B) {
	const samples = 120
	g, idle := startGateway(b), startGateway(b)
	g.loadPgbench(b)
	idle.loadPgbench(b)
	scan := func(g gateway) float64 {
		before := g.cpuTime(b)
		g.ask(b, "SELECT bid, count(*), sum(abalance), max(aid) FROM pgbench_accounts GROUP BY bid")
		return float64(g.cpuTime(b) - before)
	}

	load := g.pgbench(b, "-n", "-M", "prepared", "-c", "8", "-j", "2", "-T", seconds(2**steady))
	must(b, load.Start())
	var rates, memory, directories, metadata, scans, atRest []float64
	for done, since := 0.0, time.Now(); len(rates) < samples; since = time.Now() {
		time.Sleep(*steady / samples)
		must(b, load.Process.Signal(syscall.SIGSTOP))
		took := time.Since(since)
		scans, atRest = append(scans, scan(g)), append(atRest, scan(idle))
		total, err := strconv.ParseFloat(g.ask(b, "SELECT count(*) FROM pgbench_history")[0][0], 64)
		must(b, err)
		rates, done = append(rates, (total-done)/took.Seconds()), total
		all, _ := usage(g.server.Dir)
		_, bytes := usage(filepath.Join(g.server.Dir, "meta"))
		memory, directories, metadata = append(memory, g.memory(b, "VmRSS:").value), append(directories, all), append(metadata, bytes)
		must(b, load.Process.Signal(syscall.SIGCONT))
	}
	must(b, load.Process.Kill())
	_ = load.Wait() // It was killed.
	g.ask(b, "BEGIN ISOLATION LEVEL REPEATABLE READ")
	g.checkPgbench(b)

	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for _, kind := range []struct {
		name   string
		values []float64
		spell  func(float64) figure
		goal   target
	}{
		{"rate", rates, rate, target{atLeast: 0.9}},
		{"resident memory", memory, gigabytes, target{atMost: 1.25}},
		{"directories", directories, func(n float64) figure { return figure{n, grouped(int(n))} }, target{atMost: 1.25}},
		{"metadata on disk", metadata, func(n float64) figure { return figure{n, fmt.Sprintf("%.0f MB", n/(1<<20))} }, target{atMost: 1.25}},
	} {
		var tenths []string
		for part := range slices.Chunk(kind.values, samples/10) {
			tenths = append(tenths, kind.spell(median(part)).text)
		}
		fmt.Printf("%s in each tenth of the run: %s\n", kind.name, strings.Join(tenths, "  "))
		report(b, fmt.Sprintf("%s s of tpcb-like, last quarter: %s", seconds(*steady), kind.name),
			kind.spell(median(kind.values[3*samples/4:])), "the second quarter", kind.spell(median(kind.values[samples/4:samples/2])), kind.goal)
	}
	report(b, "CPU time of a full scan of the accounts in that run", duration(time.Duration(median(scans))),
		"the same, at rest", duration(time.Duration(median(atRest))), target{atMost: 1.5})
}

// cpuTime adds up what Linux has counted for the server's threads.
func (g gateway) cpuTime(tb testing.TB) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", g.server.Pid()))
	must(tb, err)
	for _, path := range threads {
		var ran time.Duration
		// A thread may have ended meanwhile.
		if text, err := os.ReadFile(path); err == nil {
			_, err = fmt.Sscan(string(text), &ran)
			must(tb, err)
		}
		total += ran
	}
	return total
}

// usage counts the directories and the allocated bytes under a path, as far as they stay while it looks.
func usage(root string) (directories, bytes float64) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && info.IsDir() {
			directories++
		} else if err == nil {
			bytes += float64(512 * info.Sys().(*syscall.Stat_t).Blocks)
		}
		return nil
	})
	return directories, bytes
}
