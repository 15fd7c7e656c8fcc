package integration

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

// firstCell returns the first value of a statement, or its tag, or its SQLSTATE.
func firstCell(clients *harness.Clients, conn, sql string) string {
	switch o := clients.Run(conn, harness.Request{SQL: sql}); {
	case o.Err != nil:
		return o.Err.Code
	case len(o.Rows) > 0 && o.Rows[0][0] != nil:
		return *o.Rows[0][0]
	default:
		return o.Tag
	}
}

func expectCell(t *testing.T, clients *harness.Clients, conn, sql, want string) {
	t.Helper()
	if got := firstCell(clients, conn, sql); got != want {
		t.Fatalf("%s: got %s; want %s", sql, got, want)
	}
}

func TestSessionLogin(t *testing.T) {
	server := harness.Start(t)
	expectCell(t, server.Clients(), "", "CREATE DATABASE shop", "CREATE DATABASE")
	for _, c := range []struct {
		database   string
		parameters map[string]string
		want       string
	}{
		{"hive", nil, "hive public 0 UTC"},
		{"postgres", nil, "hive public 0 UTC"},
		{"admin", nil, "hive public 0 UTC"},
		{"default", nil, "hive public 0 UTC"},
		{"shop", map[string]string{"timezone": "Asia/Tokyo"}, "hive shop 0 Asia/Tokyo"},
		{"hive", map[string]string{"options": `-c search_path=none,\ shop --lock-timeout=2s`}, "hive shop 2s UTC"},
		{"nowhere", nil, "3D000"},
		{"hive", map[string]string{"options": "-x"}, "42601"},
		{"hive", map[string]string{"client_encoding": "LATIN1"}, "0A000"},
		{"hive", map[string]string{"no_such_thing": "1"}, "42704"},
	} {
		config, err := pgx.ParseConfig(server.URL())
		if err != nil {
			t.Fatal(err)
		}
		config.Database, config.RuntimeParams = c.database, c.parameters
		var got string
		conn, err := pgx.ConnectConfig(t.Context(), config)
		if err == nil {
			err = conn.QueryRow(t.Context(), "SELECT concat_ws(' ', current_database(), current_schema(), current_setting('lock_timeout'))").Scan(&got)
			got += " " + conn.PgConn().ParameterStatus("TimeZone")
			_ = conn.Close(t.Context())
		}
		if err != nil {
			got = sqlStateOf(err)
		}
		if got != c.want {
			t.Errorf("%s %v: got %s; want %s", c.database, c.parameters, got, c.want)
		}
	}
}

func sqlStateOf(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return fmt.Sprint(err)
}

func TestSessionIsToldOfAbort(t *testing.T) {
	clients := harness.Start(t).Clients()
	expectCell(t, clients, "", "CREATE TABLE t (k int); INSERT INTO t VALUES (1)", "INSERT 0 1")
	abort := func(state string) {
		id := firstCell(clients, "", "SELECT transaction_id FROM sys.locks WHERE state = '"+state+"' AND table_name = 't'")
		expectCell(t, clients, "", "ABORT TRANSACTIONS "+id, "ABORT TRANSACTIONS")
	}
	told := func(o harness.Outcome) {
		t.Helper()
		if o.Err == nil || !strings.Contains(o.Err.Message, "ABORT TRANSACTIONS") {
			t.Fatalf("got %s, %v", o.Tag, o.Err)
		}
	}
	for _, next := range []string{"SELECT 1", "COMMIT", "ROLLBACK TO s"} {
		expectCell(t, clients, "a", "BEGIN; DELETE FROM t; SAVEPOINT s", "SAVEPOINT")
		abort("ACQUIRED")
		expectCell(t, clients, "", "UPDATE t SET k = k + 1", "UPDATE 1")
		told(clients.Run("a", harness.Request{SQL: next}))
		expectCell(t, clients, "a", "ROLLBACK", "ROLLBACK")
	}

	expectCell(t, clients, "a", "BEGIN; LOCK TABLE t", "LOCK TABLE")
	if !clients.Block("b", harness.Request{SQL: "SELECT * FROM t"}) {
		t.Fatal("the reader did not wait")
	}
	abort("WAITING")
	told(clients.Await("b"))
}

func TestSessionThatIdlesLosesItsTransaction(t *testing.T) {
	server := harness.Start(t, "--set", "hive.txn.timeout=500ms")
	clients := server.Clients()
	expectCell(t, clients, "", "CREATE TABLE t (k int); INSERT INTO t VALUES (1)", "INSERT 0 1")

	expectCell(t, clients, "a", "BEGIN; DELETE FROM t", "DELETE 1")
	expectCell(t, clients, "", "UPDATE t SET k = 2", "UPDATE 1")
	if o := clients.Run("a", harness.Request{SQL: "COMMIT"}); o.Err == nil || !strings.Contains(fmt.Sprint(*o.Err), "hive.txn.timeout") {
		t.Errorf("COMMIT gave %s, %v", o.Tag, o.Err)
	}

	conn := server.Connect()
	if _, err := conn.Exec(t.Context(), "SET idle_in_transaction_session_timeout = 20; BEGIN; DELETE FROM t"); err != nil {
		t.Fatal(err)
	}
	if _, err := conn.WaitForNotification(t.Context()); sqlStateOf(err) != "25P03" {
		t.Errorf("got %v", err)
	}
	expectCell(t, clients, "", "UPDATE t SET k = 3", "UPDATE 1")
}

func TestSessionKeepsPreparedResultTypes(t *testing.T) {
	conn := harness.Start(t).Connect()
	run := func(sql string) {
		t.Helper()
		if _, err := conn.Exec(t.Context(), sql); err != nil {
			t.Fatal(err)
		}
	}
	run("CREATE TABLE t (k int)")
	if _, err := conn.Prepare(t.Context(), "all", "SELECT * FROM t"); err != nil {
		t.Fatal(err)
	}
	run("DROP TABLE t; CREATE TABLE t (k int)")
	run("all")
	run("DROP TABLE t; CREATE TABLE t (k text)")
	if _, err := conn.Exec(t.Context(), "all"); sqlStateOf(err) != "0A000" {
		t.Errorf("got %v", err)
	}
}

func TestSessionHoldsBackLargeReturning(t *testing.T) {
	const rows = 30000
	conn := harness.Start(t).Connect()
	if _, err := conn.Exec(t.Context(), "CREATE TABLE t (k int CHECK (k <> 0))"); err != nil {
		t.Fatal(err)
	}
	insert := func(value string) (count int, err error) {
		result, _ := conn.Query(t.Context(), fmt.Sprintf(
			"INSERT INTO t SELECT %s FROM generate_series(1, %d) g RETURNING k, lpad(k::text, 500), ARRAY[k, NULL]", value, rows))
		var k int
		var padded string
		var list []*int
		_, err = pgx.ForEachRow(result, []any{&k, &padded, &list}, func() error {
			if count++; k != count || padded != fmt.Sprintf("%500d", k) || *list[0] != k || list[1] != nil {
				return fmt.Errorf("row %d is %d, %q", count, k, padded)
			}
			return nil
		})
		return count, err
	}
	if count, err := insert("g"); count != rows || err != nil {
		t.Errorf("got %d rows, %v", count, err)
	}
	if count, err := insert(fmt.Sprintf("g %% %d", rows)); count != 0 || sqlStateOf(err) != "23514" {
		t.Errorf("a statement that fails at its last row gave %d rows, %v", count, err)
	}
}

func TestSessionExplains(t *testing.T) {
	clients := harness.Start(t).Clients()
	expectCell(t, clients, "", "CREATE TABLE t (k int) PARTITIONED BY (p int); INSERT INTO t VALUES (1, 1), (2, 1), (3, 2), (4, 3)", "INSERT 0 4")
	expectCell(t, clients, "", "CREATE TABLE keyed (id int PRIMARY KEY); INSERT INTO keyed SELECT generate_series(1, 5000)", "INSERT 0 5000")
	for _, c := range []struct{ sql, want, rowsLeft string }{
		{"EXPLAIN DELETE FROM t WHERE p = 1", "Partitions: 1 read, 2 skipped", "4"},
		{"EXPLAIN SELECT * FROM t WHERE k = 4", "Files: 1 read, 2 skipped", "4"},
		{"EXPLAIN ANALYZE SELECT count(*) FROM t WHERE p < 3", "Rows scanned: 3", "4"},
		{"EXPLAIN ANALYZE DELETE FROM t WHERE p = 1", "Rows: 2", "2"},
		{"EXPLAIN ANALYZE SELECT * FROM keyed WHERE id < 4", "Rows scanned: 3", "2"},
		{"EXPLAIN ANALYZE SELECT * FROM keyed WHERE id < 4", "Executor: direct", "2"},
		{"EXPLAIN ANALYZE SELECT * FROM keyed WHERE id > 4", "Executor: engine", "2"},
		{"EXPLAIN ANALYZE INSERT INTO t SELECT id, 1 FROM keyed WHERE id = 1", "Look-up: keyed_pkey", "3"},
	} {
		o := clients.Run("", harness.Request{SQL: c.sql, Extended: true})
		var lines []string
		for _, row := range o.Rows {
			lines = append(lines, strings.TrimSpace(*row[0]))
		}
		if !slices.Contains(lines, c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.sql, lines, o.Err, c.want)
		}
		expectCell(t, clients, "", "SELECT count(*) FROM t", c.rowsLeft)
	}
}

// Every writer meets the others on one row, so nearly every statement runs again.
func TestSessionsLoseNoUpdate(t *testing.T) {
	const writers, updates = 8, 15
	server := harness.Start(t)
	clients := server.Clients()
	expectCell(t, clients, "", "CREATE TABLE t (n int); INSERT INTO t VALUES (0)", "INSERT 0 1")
	var seen [writers*updates + 1]atomic.Bool
	var wg sync.WaitGroup
	for range writers {
		conn := server.Connect()
		wg.Go(func() {
			for range updates {
				var n int
				if err := conn.QueryRow(t.Context(), "UPDATE t SET n = n + $1 RETURNING n", 1).Scan(&n); err != nil || seen[n].Swap(true) {
					t.Errorf("got %d, %v", n, err)
					return
				}
			}
		})
	}
	wg.Wait()
	expectCell(t, clients, "", "SELECT n FROM t", fmt.Sprint(writers*updates))
}
