package overload

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

// startSmall starts a server whose pools have 32 MB each, and whose statements give up before a pool would.
func startSmall(t *testing.T) *Server {
	s := Start(t, "--set", "memory.limit=128MB", "--set", "statement_timeout=30s")
	ask(t, s.Conn, "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT n, 0 FROM generate_series(1, 4) n")
	return s
}

// holding returns a connection whose transaction has run a statement.
func (s *Server) holding(t *testing.T, sql string) *pgconn.PgConn {
	conn := s.Connect().PgConn()
	ask(t, conn, "BEGIN; "+sql)
	return conn
}

// blocked sends a statement, and returns once it waits for a lock.
func (s *Server) blocked(t *testing.T, conn *pgconn.PgConn, sql string) *background {
	t.Helper()
	b := send(t, conn, sql)
	s.awaitEvent(t, conn, "relation")
	return b
}

// heavy returns a condition that is true, and takes most of a small server's memory for statements.
func heavy() string { return "'" + strings.Repeat("x", 3<<20) + "' <> ''" }

func TestKeysTakeNoMemoryWhileTheyWaitForALock(t *testing.T) {
	const keys = 60_000
	for name, c := range map[string]struct{ held, clause string }{
		"for a key":              {"INSERT INTO t VALUES (0, 0)", ""},
		"for a row":              {"INSERT INTO t VALUES (0, 0); COMMIT; BEGIN; DELETE FROM t WHERE id = 0", "ON CONFLICT (id) DO UPDATE SET n = excluded.n"},
		"for a key, or else not": {"INSERT INTO t VALUES (0, 0)", "ON CONFLICT DO NOTHING"},
	} {
		t.Run(name, func(t *testing.T) {
			s := startSmall(t)
			holder := s.holding(t, c.held)
			waiter := s.blocked(t, s.Connect().PgConn(), fmt.Sprintf("INSERT INTO t SELECT -n, 1 FROM generate_series(0, %d) n %s", keys-1, c.clause))
			// No one waits for this session, and it needs nearly all of the pool.
			send(t, s.Conn, "SELECT octet_length(repeat('x', 14000000))").expect(t, "14000000", "")
			ask(t, holder, "ROLLBACK")
			waiter.expect(t, "", "")
			expect(t, s.Conn, "SELECT count(*), sum(n) FROM t WHERE id <= 0", fmt.Sprint(keys, "|", keys))
		})
	}
}

func TestADuplicateIsFoundAfterAWait(t *testing.T) {
	s := startSmall(t)
	holder := s.holding(t, "INSERT INTO t VALUES (-777, 0)")
	waiter := s.blocked(t, s.Connect().PgConn(), "INSERT INTO t SELECT -n, 1 FROM generate_series(0, 20000) n")
	ask(t, holder, "COMMIT")
	waiter.expect(t, "", "23505")
	if e, ok := errors.AsType[*pgconn.PgError](waiter.err); !ok || !strings.Contains(e.Detail, "(-777)") {
		t.Errorf("%#v", waiter.err)
	}
}

func TestAnUpsertOnTwoKeysIsRightAfterAWait(t *testing.T) {
	const rows = 30_000
	s := startSmall(t)
	ask(t, s.Conn, "CREATE TABLE u (n int, a int UNIQUE, b int UNIQUE)")
	holder := s.holding(t, "INSERT INTO u VALUES (0, NULL, 2000)")
	keys := func(n int) (a, b int) { return n % 20_011, n * 7 % 23_003 }
	waiter := s.blocked(t, s.Connect().PgConn(), fmt.Sprintf(
		"INSERT INTO u SELECT n, nullif(n %% 20011, n / 5 * 5), nullif(n * 7 %% 23003, n / 3 * 21) FROM generate_series(1, %d) n ON CONFLICT DO NOTHING", rows))
	ask(t, holder, "COMMIT")
	waiter.expect(t, "", "")
	takenA, takenB, count, sum := map[int]bool{}, map[int]bool{2000: true}, 1, 0
	for n := 1; n <= rows; n++ {
		a, b := keys(n)
		hasA, hasB := a != n/5*5, b != n/3*21
		if hasA && takenA[a] || hasB && takenB[b] {
			continue
		}
		takenA[a], takenB[b], count, sum = takenA[a] || hasA, takenB[b] || hasB, count+1, sum+n
	}
	expect(t, s.Conn, "SELECT count(*), sum(n) FROM u", fmt.Sprint(count, "|", sum))
}

func TestALocksHolderGetsTheMemoryOfThoseThatWaitForIt(t *testing.T) {
	for name, c := range map[string]struct {
		condition string
		waiters   int
	}{"text": {heavy(), 2}, "values": {"length(repeat('x', 10000000 + n)) > 0", 1}} {
		t.Run(name, func(t *testing.T) {
			s, condition := startSmall(t), c.condition
			holder := s.holding(t, "UPDATE t SET n = 1 WHERE id = 1")
			// The statements that have the memory wait for the holder through another.
			between := s.blocked(t, s.holding(t, "UPDATE t SET n = 1 WHERE id = 2"), "UPDATE t SET n = n + 1 WHERE id = 1; COMMIT")
			var waiters []*background
			for range c.waiters {
				waiters = append(waiters, s.blocked(t, s.Connect().PgConn(), "UPDATE t SET n = n + 1 WHERE id = 2 AND "+condition))
			}
			stranger := send(t, s.Connect().PgConn(), "SELECT id FROM t WHERE id = 3 AND "+condition)
			send(t, holder, "UPDATE t SET n = 5 WHERE id = 3 AND "+condition+"; COMMIT").expect(t, "", "")
			between.expect(t, "", "")
			for _, waiter := range waiters {
				waiter.expect(t, "", "")
			}
			stranger.expect(t, "3", "")
			expect(t, s.Conn, "SELECT n FROM t ORDER BY id", fmt.Sprintf("2\n%d\n5\n0", 1+c.waiters))
		})
	}
}

func TestAChainOfWaitsThatCannotFitIsRefusedAtOnce(t *testing.T) {
	s := startSmall(t)
	var conns [4]*pgconn.PgConn
	for i := range conns {
		conns[i] = s.holding(t, fmt.Sprint("UPDATE t SET n = 1 WHERE id = ", i+1))
	}
	// They get the pool, its overdraft and its reserve.
	var waiters []*background
	for i, conn := range conns[:3] {
		waiters = append(waiters, s.blocked(t, conn, fmt.Sprintf("UPDATE t SET n = n + 10 WHERE id = %d AND %s; COMMIT", i+2, heavy())))
	}
	send(t, conns[3], "SELECT "+heavy()).expect(t, "", "53200")
	for _, waiter := range waiters {
		waiter.expect(t, "", "")
	}
	expect(t, s.Conn, "SELECT n FROM t ORDER BY id", "1\n11\n11\n10")
}

func TestARunningQueryGetsTheMemoryOfThoseThatWaitForAdmission(t *testing.T) {
	s := startSmall(t)
	ask(t, s.Conn, "CREATE SEQUENCE gate")
	// It keeps the engine until the gate opens, and then makes a large value.
	running := send(t, s.Connect().PgConn(), `SELECT length(repeat('x', 16000000 + (n * 0)::int)) * one
		FROM (SELECT n FROM generate_series(1, 1000000000000) n WHERE nextval('gate') > 1000000000000 LIMIT 1) opened, `+greedy)
	harness.Eventually(t, "the query to begin", func() bool {
		return ask(t, s.Conn, "SELECT last_value FROM pg_sequences WHERE sequencename = 'gate'") != ""
	})
	upsert := s.queue(t, "INSERT INTO t VALUES "+listOf(10_000, "(%d, 0)")+" ON CONFLICT (id) DO UPDATE SET n = (SELECT one FROM "+greedy+")")
	ask(t, s.Conn, "SELECT setval('gate', 1000000000000)")
	running.expect(t, "16000000", "")
	upsert.expect(t, "", "")
	expect(t, s.Conn, "SELECT count(*), sum(n) FROM t", "10000|4")
}
