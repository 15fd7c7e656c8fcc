package bench

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"acidgate/integration/functions"
)

var (
	//go:embed testdata/events.sql
	eventsScript string
	//go:embed testdata/everyday.sql
	everydayScript string
)

// spelled is a statement, and DuckDB's spelling if that is another.
type spelled struct{ text, duckDB string }

// statementsOf reads a statement from each line. A comment that starts with "DuckDB:" spells the one before it.
func statementsOf(script string) (all []spelled) {
	for line := range strings.Lines(script) {
		line = strings.TrimSpace(line)
		if text, ok := strings.CutPrefix(line, "-- DuckDB: "); ok {
			all[len(all)-1].duckDB = text
		} else if line != "" && !strings.HasPrefix(line, "--") {
			all = append(all, spelled{text: line})
		}
	}
	return all
}

func ownCPUTime(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	must(tb, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkEveryday times what dashboards ask of a table of a million events.
func BenchmarkEveryday(b *testing.B) {
	g, duck := startGateway(b, noInitiator), openDuckDB(b, "DuckDB on its table", b.TempDir()+"/events.duckdb")
	postgres, postgresCPU := startTimedPostgres(b)
	count := int(1e6 * *scale)
	duck.ask(b, "SET GLOBAL TimeZone = 'UTC'")
	for _, s := range statementsOf(strings.ReplaceAll(eventsScript, "$rows", fmt.Sprint(count))) {
		g.ask(b, s.text)
		postgres.ask(b, s.text)
		duck.ask(b, cmp.Or(s.duckDB, s.text))
	}
	duck.ask(b, "CHECKPOINT")
	settle(b, postgres)

	var withPostgres, withDuckDB []race
	wanted := regexp.MustCompile(*picked)
	fmt.Printf("milliseconds of %q\n", []system{g, postgres, duck})
	for i, s := range statementsOf(strings.ReplaceAll(everydayScript, "$rows", fmt.Sprint(count))) {
		if !wanted.MatchString(s.text) {
			continue
		}
		must(b, functions.Compare(b.Context(), g.conn, postgres.conn, s.text))
		duckText := cmp.Or(s.duckDB, s.text)
		if got, want := len(duck.ask(b, duckText)), len(g.ask(b, s.text)); got != want {
			b.Fatalf("%s: DuckDB has %d rows, and the others %d", duckText, got, want)
		}
		times := inTurns(3, stopwatch(b, g, s.text, g.cpuTime), stopwatch(b, postgres, s.text, postgresCPU), stopwatch(b, duck, duckText, ownCPUTime))
		name := fmt.Sprint("query ", i+1)
		withPostgres, withDuckDB = append(withPostgres, race{name, times[0], times[1]}), append(withDuckDB, race{name, times[0], times[2]})
		fmt.Printf("%-8s %8.1f %8.1f %8.1f  %.90s\n", name, times[0].Seconds()*1000, times[1].Seconds()*1000, times[2].Seconds()*1000, s.text)
	}
	work := "everyday queries on " + grouped(count) + " events"
	reportRaces(b, work, postgres.name, withPostgres, target{}, target{atMost: 1})
	reportRaces(b, work, duck.name, withDuckDB, target{atMost: 1.2}, target{})
}
