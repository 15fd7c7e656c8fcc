package bench

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"acidgate/integration/functions"
)

var (
	picked = flag.String("functions", "", "a regular expression for the signatures and casts that BenchmarkFunctions times, and the queries of BenchmarkEveryday")
	byCPU  = flag.Bool("cputime", false, "have those two compare CPU time, with PostgreSQL on one process, which other work on the machine disturbs less")
)

// stopwatch returns what times a query on a system, given what tells the CPU time that it has had.
func stopwatch(tb testing.TB, s system, text string, cpuTime func(testing.TB) time.Duration) func(int) time.Duration {
	return func(int) time.Duration {
		if !*byCPU {
			return timed(func() { s.ask(tb, text) })
		}
		before := cpuTime(tb)
		s.ask(tb, text)
		return cpuTime(tb) - before
	}
}

// startTimedPostgres also returns what tells the CPU time of its connection's process.
func startTimedPostgres(tb testing.TB) (*client, func(testing.TB) time.Duration) {
	postgres := startPostgres(tb)
	if *byCPU {
		postgres.ask(tb, "SET max_parallel_workers_per_gather = 0")
	}
	return postgres, func(tb testing.TB) (ran time.Duration) {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", postgres.conn.PID()))
		must(tb, err)
		_, err = fmt.Sscan(string(text), &ran)
		must(tb, err)
		return ran
	}
}

// race is the times of the gateway and of another system for one piece of work.
type race struct {
	name         string
	ours, theirs time.Duration
}

func (r race) ratio() float64 { return float64(r.ours) / float64(r.theirs) }

// reportRaces reports the geometric means, and the race with the worst ratio. It sorts the worst first.
func reportRaces(b *testing.B, work, other string, races []race, mean, each target) {
	slices.SortFunc(races, func(a, b race) int { return cmp.Compare(b.ratio(), a.ratio()) })
	var ours, theirs []time.Duration
	for _, r := range races {
		ours, theirs = append(ours, r.ours), append(theirs, r.theirs)
	}
	report(b, fmt.Sprintf("%s %s, geometric mean", grouped(len(races)), work), duration(geometricMean(ours)), other, duration(geometricMean(theirs)), mean)
	if worst := races[0]; each != (target{}) {
		report(b, "The worst of those, `"+strings.ReplaceAll(worst.name, "|", `\|`)+"`", duration(worst.ours), other, duration(worst.theirs), each)
	}
}

// loadBoth runs statements on both servers at once. PostgreSQL is spared its log, which no query would read.
func loadBoth(tb testing.TB, gateway, postgres *client, statements []string) {
	var loads errgroup.Group
	for server, texts := range map[*client][]string{
		gateway:  statements,
		postgres: {strings.Replace(strings.Join(statements, ";"), "CREATE TABLE", "CREATE UNLOGGED TABLE", 1), "VACUUM ANALYZE args"},
	} {
		loads.Go(func() error {
			for _, text := range texts {
				if _, err := server.conn.Exec(tb.Context(), text).ReadAll(); err != nil {
					return fmt.Errorf("%s: %s: %w", server, text, err)
				}
			}
			return nil
		})
	}
	must(tb, loads.Wait())
}

// runRace gives two systems turns, and takes the medians. It stops after one or three if the gateway is clearly ahead, and otherwise after five.
func runRace(name string, ours, theirs func(int) time.Duration) (r race) {
	var times [2][]time.Duration
	for _, stage := range []struct {
		turns int
		clear float64
	}{{1, 0.7}, {3, 0.9}, {5, 0}} {
		for turn := len(times[0]); turn < stage.turns; turn++ {
			times[0], times[1] = append(times[0], ours(turn)), append(times[1], theirs(turn))
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		if r = (race{name, times[0][stage.turns/2], times[1][stage.turns/2]}); r.ratio() < stage.clear {
			break
		}
	}
	return r
}

// BenchmarkFunctions times each overload and each cast over a million rows.
func BenchmarkFunctions(b *testing.B) {
	tables, err := functions.Tables()
	must(b, err)
	wanted, count, g := regexp.MustCompile(*picked), int(1e6**scale), startGateway(b, noInitiator)
	postgres, postgresCPU := startTimedPostgres(b)
	var races []race
	for _, table := range tables {
		cases := slices.DeleteFunc(table.Cases, func(c functions.Case) bool { return !wanted.MatchString(c.Name) })
		if len(cases) == 0 {
			continue
		}
		loadBoth(b, g.client, postgres, table.Create(count))
		for _, c := range cases {
			if err := functions.Compare(b.Context(), g.conn, postgres.conn, c.Checked); err != nil {
				b.Errorf("%s: %v", c.Name, err)
				continue
			}
			ours, theirs := &recorder{client: g.client}, &recorder{client: postgres}
			result := runRace(c.Name, stopwatch(b, ours, c.Timed, g.cpuTime), stopwatch(b, theirs, c.Timed, postgresCPU))
			if err := compare(ours.last, theirs.last, false); err != nil {
				b.Errorf("%s: %s: %v", c.Name, c.Timed, err)
			}
			races = append(races, result)
		}
	}
	if len(races) == 0 {
		return
	}
	reportRaces(b, "functions and casts over "+grouped(count)+" rows", postgres.name, races, target{}, target{atMost: 1})
	if slower := slices.IndexFunc(append(races, race{theirs: 1}), func(r race) bool { return r.ratio() <= 1 }); slower > 0 {
		reportRaces(b, "of those that are slower", postgres.name, races[:slower], target{}, target{})
	}
	fmt.Println("milliseconds of the gateway and of PostgreSQL, the worst ratios first")
	for i, r := range races {
		if i < 30 || r.ratio() > 0.8 || testing.Verbose() {
			fmt.Printf("%9.1f %9.1f %5.2f  %s\n", r.ours.Seconds()*1000, r.theirs.Seconds()*1000, r.ratio(), r.name)
		}
	}
}

// recorder keeps a client's last answer. An error fails the benchmark, but lets it go on.
type recorder struct {
	*client
	last rows
}

func (r *recorder) ask(tb testing.TB, text string) rows {
	var err error
	if r.last, err = r.try(tb.Context(), text); err != nil {
		tb.Error(err)
	}
	return r.last
}
