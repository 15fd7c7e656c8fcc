package bench

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"testing"
	"time"

	"acidgate/integration/peer"
)

func BenchmarkPgbench(b *testing.B) {
	g, postgres := startGateway(b), transactionalPostgres(b)
	g.loadPgbench(b)
	postgres.loadPgbench(b)
	for _, run := range []struct {
		script, mode string
		clients      int
		least        float64
	}{
		{"select-only", "prepared", 8, 0.8}, {"select-only", "simple", 8, 0.8}, {"select-only", "prepared", 1, 0.8},
		{"tpcb-like", "prepared", 8, 1}, {"tpcb-like", "simple", 8, 0.8}, {"tpcb-like", "prepared", 1, 0.8},
	} {
		work := fmt.Sprintf("pgbench %s, %s", run.script, run.mode)
		if run.clients == 1 {
			work += ", one client"
		}
		reportRates(b, work, g.client, postgres, target{atLeast: run.least}, func(c *client) float64 {
			defer c.checkPgbench(b)
			return c.pgbenchRate(b, run.script, run.mode, run.clients)
		})
	}
}

func BenchmarkSysbench(b *testing.B) {
	g, postgres := startGateway(b), transactionalPostgres(b)
	g.loadSysbench(b)
	postgres.loadSysbench(b)
	for _, run := range []struct {
		script string
		added  int
		least  float64
	}{{"oltp_point_select", 0, 0.7}, {"oltp_update_non_index", 0, 1}, {"oltp_read_write", 0, 0.5}, {"oltp_insert", 1, 1}} {
		reportRates(b, "sysbench `"+run.script+"`", g.client, postgres, target{atLeast: run.least}, func(c *client) float64 {
			return c.sysbenchRate(b, run.script, run.added)
		})
	}
}

// BenchmarkSmallCache reads rows from all over a table whose values take five times the cache.
func BenchmarkSmallCache(b *testing.B) {
	const rowBytes = 4 + 4 + 120 + 60
	small, whole := startGateway(b, fmt.Sprint("cache.size=", sysbenchRows()*rowBytes/5)), startGateway(b)
	whole.name = "the same, all cached"
	small.loadSysbench(b)
	whole.loadSysbench(b)
	for _, script := range []string{"oltp_point_select", "oltp_update_non_index"} {
		reportRates(b, "sysbench `"+script+"`, uniform, on five times the cache", small.client, whole.client, target{}, func(c *client) float64 {
			return c.sysbenchRate(b, script, 0, "--rand-type=uniform")
		})
	}
}

func BenchmarkMinIO(b *testing.B) {
	remote, local := onMinIO(b, func(c *client) { c.loadPgbench(b) })
	for _, script := range []string{"select-only", "tpcb-like"} {
		reportRates(b, "pgbench "+script+", on MinIO", remote.client, local.client, target{}, func(c *client) float64 {
			defer c.checkPgbench(b)
			return c.pgbenchRate(b, script, "prepared", 8)
		})
	}
}

// BenchmarkBatches has a driver insert rows and then update them, each as one batch in one transaction.
func BenchmarkBatches(b *testing.B) {
	const rows = 50_000
	g, postgres := startGateway(b), transactionalPostgres(b)
	driver := cmp.Or(os.Getenv("ACIDGATE_TEST_JDBC"), "/usr/share/java/postgresql.jar")
	for _, run := range []struct {
		work    string
		command func(c *client) *exec.Cmd
	}{
		{"JDBC batches of INSERT and UPDATE", func(c *client) *exec.Cmd {
			u, err := url.Parse(c.url)
			must(b, err)
			return exec.Command(peer.Program(b, "java"), "-cp", driver, "testdata/Batch.java", "jdbc:postgresql://"+u.Host+u.Path+"?user="+u.User.Username(), fmt.Sprint(rows))
		}},
		{"psycopg's `executemany`, the same", func(c *client) *exec.Cmd {
			return exec.Command(peer.ProgramIn(b, "python", "python"), "testdata/batch.py", c.url, fmt.Sprint(rows))
		}},
	} {
		reportRates(b, run.work, g.client, postgres, target{}, func(c *client) float64 {
			c.ask(b, "DROP TABLE IF EXISTS items; CREATE TABLE items (id bigint PRIMARY KEY, name text, price numeric(12,2), added timestamptz DEFAULT now())")
			took := output(b, run.command(c), `([\d.]+) seconds`)
			expect(b, c, "SELECT count(*) FROM items WHERE price = id / 100.0 + 1", rows)
			return 2 * rows / took
		})
	}
}

// BenchmarkUpsert gives two tables with random keys rows of which half are there already.
func BenchmarkUpsert(b *testing.B) {
	const upsert = "INSERT INTO %s %s ON CONFLICT (id) DO UPDATE SET n = excluded.n, changed = true"
	g, sizes := startGateway(b), []int{int(10_000_000 * *scale), int(1_000_000 * *scale)}
	series := func(from, to, step int) string {
		return fmt.Sprintf("SELECT md5(n::text)::uuid, n FROM generate_series(%d, %d, %d) n", from, to, step)
	}
	var few, tenth []func(int) time.Duration
	for i, size := range sizes {
		name := fmt.Sprint("keyed", i)
		g.ask(b, "CREATE TABLE "+name+" (id uuid PRIMARY KEY, n bigint, changed boolean)")
		g.ask(b, "INSERT INTO "+name+" "+series(1, size, 1))
		few = append(few, func(run int) time.Duration {
			values := "VALUES "
			for _, row := range g.ask(b, series(1+run, size, size/50)+" UNION ALL "+series(-50*run-49, -50*run, 1)) {
				values += fmt.Sprintf("('%s', %s), ", row[0], row[1])
			}
			return timedWrite(func() { g.ask(b, fmt.Sprintf(upsert, name, values[:len(values)-2])) })
		})
		tenth = append(tenth, func(run int) time.Duration {
			first := size + 1 + run*size/20
			rows := series(1+run, size, 20) + " UNION ALL " + series(first, first+size/20-1, 1)
			return timedWrite(func() { g.ask(b, fmt.Sprintf(upsert, name, rows)) })
		})
	}
	const fewRuns, tenthRuns = 31, 3
	work, against := " in "+grouped(sizes[0])+" rows", "the same in "+grouped(sizes[1])
	times := inTurns(fewRuns, few...)
	for i := range sizes {
		expect(b, g, fmt.Sprintf("SELECT count(*) FROM keyed%d WHERE changed OR n <= 0", i), 100*fewRuns)
	}
	report(b, "Upsert of 100 random uuid keys"+work, duration(times[0]), against, duration(times[1]), target{atMost: 2})
	times = inTurns(tenthRuns, tenth...)
	for i, size := range sizes {
		expect(b, g, fmt.Sprintf("SELECT count(*) FROM keyed%d", i), size+50*fewRuns+tenthRuns*size/20)
	}
	report(b, "Upsert of a tenth of the keys"+work, duration(times[0]), against, duration(times[1]), target{atMost: 15})
}
