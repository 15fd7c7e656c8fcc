package bench

import (
	"fmt"
	"net/url"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"acidgate/integration/peer"
)

// transactionalPostgres syncs each commit, has room for the tables in its buffers, and vacuums by itself.
func transactionalPostgres(tb testing.TB) *client {
	c := &client{name: "PostgreSQL", url: peer.StartPostgres(tb, "fsync=on", "shared_buffers=2GB", "max_wal_size=8GB", "wal_level=minimal", "max_wal_senders=0")}
	c.conn = c.connect(tb)
	return c
}

// output runs a program, and returns the number that a pattern finds in what it prints.
func output(tb testing.TB, cmd *exec.Cmd, pattern string) float64 {
	tb.Helper()
	out, err := cmd.CombinedOutput()
	found := regexp.MustCompile(pattern).FindSubmatch(out)
	if err != nil || found == nil {
		tb.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	n, err := strconv.ParseFloat(string(found[1]), 64)
	must(tb, err)
	return n
}

func seconds(d time.Duration) string { return fmt.Sprint(int(d.Seconds())) }

func (c *client) pgbench(tb testing.TB, args ...string) *exec.Cmd {
	return exec.CommandContext(tb.Context(), peer.Program(tb, "pgbench"), append(args, c.url)...)
}

// loadPgbench makes pgbench's tables, at ten times the benchmark's scale.
func (c *client) loadPgbench(tb testing.TB) {
	output(tb, c.pgbench(tb, "-i", "-q", "-s", fmt.Sprint(max(1, int(10**scale)))), `done in ([\d.]+) s`)
}

// pgbenchRate runs one of pgbench's own scripts.
func (c *client) pgbenchRate(tb testing.TB, script, mode string, clients int) float64 {
	n := fmt.Sprint(clients)
	return output(tb, c.pgbench(tb, "-n", "-b", script, "-M", mode, "-c", n, "-j", fmt.Sprint(min(clients, 2)), "-T", seconds(*turn)), `tps = ([\d.]+)`)
}

// checkPgbench fails unless each table has had every transaction's amount.
func (c *client) checkPgbench(tb testing.TB) {
	for _, total := range []string{"sum(abalance) FROM pgbench_accounts", "sum(tbalance) FROM pgbench_tellers", "sum(bbalance) FROM pgbench_branches"} {
		expect(tb, c, "SELECT "+total, c.ask(tb, "SELECT coalesce(sum(delta), 0) FROM pgbench_history")[0][0])
	}
}

func sysbenchRows() int { return int(500_000 * *scale) }

func (c *client) sysbench(tb testing.TB, script string, args ...string) *exec.Cmd {
	u, err := url.Parse(c.url)
	must(tb, err)
	return exec.CommandContext(tb.Context(), peer.Program(tb, "sysbench"), append([]string{
		script, "--db-driver=pgsql", "--pgsql-host=" + u.Hostname(), "--pgsql-port=" + u.Port(), "--pgsql-user=" + u.User.Username(),
		"--pgsql-db=" + strings.TrimPrefix(u.Path, "/"), fmt.Sprint("--table-size=", sysbenchRows()),
	}, args...)...)
}

func (c *client) loadSysbench(tb testing.TB) {
	c.ask(tb, "DROP TABLE IF EXISTS sbtest1")
	output(tb, c.sysbench(tb, "oltp_read_write", "prepare"), `Inserting (\d+) records`)
}

// sysbenchRate runs a script with 8 clients, and checks that the table has gained that many rows for each transaction.
func (c *client) sysbenchRate(tb testing.TB, script string, added int, args ...string) float64 {
	before, err := strconv.Atoi(c.ask(tb, "SELECT count(*) FROM sbtest1")[0][0])
	must(tb, err)
	done := output(tb, c.sysbench(tb, script, append(args, "--threads=8", "--time="+seconds(*turn), "run")...), `transactions: +(\d+)`)
	expect(tb, c, "SELECT count(DISTINCT id) FROM sbtest1", before+added*int(done))
	return done / turn.Seconds()
}

func rate(perSecond float64) figure { return figure{perSecond, grouped(int(perSecond)) + "/s"} }

// reportRates has the gateway and another take turns. Each finishes its writing before the next starts.
func reportRates(b *testing.B, work string, ours, theirs *client, goal target, measure func(*client) float64) {
	of := func(c *client) func(int) float64 {
		return func(int) float64 {
			defer c.ask(b, "CHECKPOINT")
			return measure(c)
		}
	}
	rates := inTurns(5, of(ours), of(theirs))
	report(b, work, rate(rates[0]), theirs.name, rate(rates[1]), goal)
}
