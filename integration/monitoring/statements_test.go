package monitoring

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

func ask(t *testing.T, conn *pgconn.PgConn, text string) (lines []string) {
	t.Helper()
	results, err := conn.Exec(t.Context(), text).ReadAll()
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = string(cell)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines
}

var countedStatements = []string{
	"INSERT INTO t VALUES (1, 'a', true), (2, 'b', NULL)", "insert  into T values (3, 'c', false),(4, /* the last */ 'd', NULL)",
	"SELECT * FROM t WHERE id = 1", "SELECT * FROM t WHERE id = 2", "SELECT * FROM t WHERE id = -7", "SELECT * FROM t WHERE id=1 AND id-1 < - 2",
	"SELECT id, name FROM t ORDER BY 1", "SELECT id, name FROM t ORDER BY 2", "SELECT id, name FROM t ORDER BY 1",
	"SELECT id, 5, count(*) FROM t GROUP BY 1, 2 ORDER BY 1 + id, 3 DESC LIMIT 2 OFFSET 1",
	"SELECT id, 'a', E'b', - 1, 1e1 FROM t ORDER BY 1", "SELECT id, 'c', E'b', - 2, 1e1 FROM t ORDER BY 4",
	"SELECT id FROM t GROUP BY 1 UNION SELECT max(greatest(id, 7)) FROM t",
	"SELECT E'a\\n', $$b$$, 1.5e3, 'c'::varchar(3), CAST(2 AS numeric(5, 2)), interval '1 day', date '2026-01-01', -3::int, ARRAY[1, -2]",
	"SELECT flag IS NULL, flag IS NOT TRUE, flag = true, coalesce(name, NULL), extract(year FROM now()) FROM t WHERE id IN (1, 2, 3)",
	"UPDATE t SET name = 'x' WHERE id < 3", "UPDATE t SET name = 'y' WHERE id < 9", "DELETE FROM t WHERE id = 4 RETURNING id, 1",
	"PREPARE p(int) AS SELECT name, 7 FROM t WHERE id > $1", "EXECUTE p(0)", "EXECUTE p(2)", "DEALLOCATE p",
	"BEGIN; DECLARE c CURSOR FOR SELECT id FROM t; FETCH 2 c; FETCH 2 c; COMMIT", "SHOW search_path", "COPY t TO STDOUT",
	"SET ROLE ann", "SELECT * FROM t WHERE id = 3", "RESET ROLE",
}

func TestStatementsAreCountedAsOnPostgres(t *testing.T) {
	record := func(conn *pgconn.PgConn) (facts []string) {
		ask(t, conn, `CREATE EXTENSION pg_stat_statements; CREATE EXTENSION IF NOT EXISTS pg_stat_statements;
			COMMENT ON EXTENSION pg_stat_statements IS 'counts'; ALTER EXTENSION pg_stat_statements UPDATE;
			CREATE TABLE t (id int PRIMARY KEY, name text, flag bool); CREATE ROLE ann; GRANT SELECT ON t TO ann`)
		ask(t, conn, "SELECT pg_stat_statements_reset()")
		for _, text := range countedStatements {
			ask(t, conn, text)
		}
		if _, err := conn.Exec(t.Context(), "SELECT 1 / (id - 2) FROM t").ReadAll(); err == nil {
			t.Fatal("no division by zero")
		}
		for _, id := range []string{"1", "9"} {
			if err := conn.ExecParams(t.Context(), "SELECT 'z' FROM t WHERE id >= $1", [][]byte{[]byte(id)}, nil, nil, nil).Read().Err; err != nil {
				t.Fatal(err)
			}
		}
		// Of a setting, the gateway keeps nothing.
		const listed = ` FROM pg_stat_statements WHERE query NOT LIKE '%SET %ROLE%' AND query NOT LIKE 'SET%'`
		facts = ask(t, conn, `SELECT query, calls, rows, toplevel, userid = 'ann'::regrole,
			dbid = (SELECT oid FROM pg_database WHERE datname = current_database())`+listed)
		slices.Sort(facts)
		for _, text := range []string{
			"SELECT count(*), count(DISTINCT queryid) FROM pg_stat_statements WHERE query LIKE 'SELECT * FROM t%'",
			"SELECT pg_stat_statements_reset('ann'::regrole, 0, 0); SELECT calls FROM pg_stat_statements WHERE query = 'SELECT * FROM t WHERE id = $1'",
			`SELECT pg_stat_statements_reset(0, 0, queryid) FROM pg_stat_statements WHERE query LIKE 'UPDATE%';
				SELECT left(query, 6) FROM pg_stat_statements WHERE query ~ '^(UPDATE|DELETE)'`,
			"SELECT bool_and(query IS NULL), bool_or(calls = 3) FROM pg_stat_statements(false)",
			"SET ROLE ann; SELECT DISTINCT query, queryid FROM pg_stat_statements WHERE userid <> 'ann'::regrole",
			"RESET ROLE; GRANT pg_read_all_stats TO ann; SET ROLE ann; SELECT count(queryid) FROM pg_stat_statements WHERE query LIKE 'DELETE%'",
			"RESET ROLE; SELECT dealloc, stats_reset <= now() FROM pg_stat_statements_info",
			"SELECT extversion FROM pg_extension WHERE extname = 'pg_stat_statements'", "SHOW pg_stat_statements.max",
			`SELECT attname, atttypid FROM pg_attribute WHERE attrelid IN ('pg_stat_statements'::regclass, 'pg_stat_statements_info'::regclass)
				ORDER BY attrelid::regclass::text, attnum`,
			"DROP EXTENSION IF EXISTS pg_stat_statements CASCADE",
		} {
			facts = append(facts, ask(t, conn, text)...)
		}
		return facts
	}
	want := record(harness.Connect(t, peer.StartPostgres(t, "shared_preload_libraries=pg_stat_statements")).PgConn())
	if got := record(harness.Start(t).Connect().PgConn()); !slices.Equal(got, want) {
		t.Errorf("the gateway:\n%s\n\nPostgreSQL:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// PostgreSQL 15 is no model here: it counts only the rows of the last Execute.
func TestAPortalIsOneCall(t *testing.T) {
	conn := harness.Start(t).Connect().PgConn()
	fetchInParts(t, conn, "SELECT generate_series(1, 3) AS whole", 6)
	fetchInParts(t, conn, "SELECT generate_series(1, 3) AS part", 2)
	got := ask(t, conn, "SELECT right(query, 4), calls, rows FROM pg_stat_statements WHERE query LIKE '%series%' ORDER BY 1")
	if want := []string{"hole|1|3", "part|1|2"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// fetchInParts asks a portal for one row, that many times.
func fetchInParts(t *testing.T, conn *pgconn.PgConn, text string, times int) {
	t.Helper()
	f := conn.Frontend()
	f.Send(&pgproto3.Parse{Query: text})
	f.Send(&pgproto3.Bind{})
	for range times {
		f.Send(&pgproto3.Execute{MaxRows: 1})
	}
	f.Send(&pgproto3.Sync{})
	for err := f.Flush(); ; {
		var message pgproto3.BackendMessage
		if err == nil {
			message, err = conn.ReceiveMessage(t.Context())
		}
		if _, failed := message.(*pgproto3.ErrorResponse); failed || err != nil {
			t.Fatal(message, err)
		}
		if _, ready := message.(*pgproto3.ReadyForQuery); ready {
			return
		}
	}
}

func TestStatementTimes(t *testing.T) {
	conn := harness.Start(t).Connect().PgConn()
	ask(t, conn, "SELECT pg_sleep(0.02)")
	ask(t, conn, "SELECT pg_sleep(0.06)")
	var ms []float64
	for cell := range strings.SplitSeq(ask(t, conn, `SELECT min_exec_time, max_exec_time, total_exec_time, mean_exec_time, stddev_exec_time
		FROM pg_stat_statements WHERE query = 'SELECT pg_sleep($1)'`)[0], "|") {
		n, _ := strconv.ParseFloat(cell, 64)
		ms = append(ms, n)
	}
	least, most := ms[0], ms[1]
	for i, want := range []float64{max(least, 20), max(most, 60), least + most, (least + most) / 2, (most - least) / 2} {
		if math.Abs(ms[i]-want) > 0.001 {
			t.Errorf("figure %d of %v is not %v", i, ms, want)
		}
	}
}

func TestStatementsKeepNoSecret(t *testing.T) {
	w := start(t, "")
	w.run("a", "CREATE TABLE t (note text)", "CREATE USER ann PASSWORD 'hunter2'", "ALTER ROLE ann /* hunter2 */ PASSWORD $$hunter2$$",
		"INSERT INTO t VALUES ('hunter2'), (E'hunter2'), (U&'hunter2'), ('hun'\n'ter2'), ($x$hunter2$x$) -- hunter2",
		"SELECT /* hunter2 */ 1; EXPLAIN SELECT 'hunter2'", "PREPARE p(text) AS SELECT $1, 'hunter2'; EXECUTE p('hunter2')",
		"SET app.key TO hunter2", "SELECT set_config('app.key', 'hunter2', false)", "CREATE VIEW v AS SELECT 'hunter2'",
		"CREATE DATABASE d WITH DBPROPERTIES (note='hunter2')")
	w.fails("a", "CREATE USER bob PASSWORD hunter2", "42601")
	texts := w.value("a", "SELECT string_agg(query, '; ') FROM pg_stat_statements")
	expectAll(t, "the statements", texts, "CREATE USER ann PASSWORD", "VALUES ($1), ($2), ($3), ($4), ($5)", "AS SELECT $1, $2", "DBPROPERTIES")
	if page := w.get(w.address("/")).body; strings.Contains(texts+page, "ter2") {
		t.Errorf("a secret is kept: %s", texts)
	}
}

func TestStatementsAreBounded(t *testing.T) {
	conn := harness.Start(t).Connect().PgConn()
	for range 3 {
		ask(t, conn, "SELECT 1 AS often")
	}
	const kept = `SELECT count(*) <= 5000, sum(length(query)) <= 8 << 20, max(length(query)) <= 16 << 10,
		bool_or(query LIKE '%often'), min(dealloc) > 0 FROM pg_stat_statements, pg_stat_statements_info`
	flood := func(statements int, space string) {
		var text strings.Builder
		for i := range statements {
			fmt.Fprintf(&text, "SELECT 1 AS%sc%d%[1]sWHERE true;", space, i+len(space))
		}
		if got := ask(t, conn, text.String()+kept)[0]; got != "t|t|t|t|t" {
			t.Errorf("after %d statements: %s", statements, got)
		}
	}
	flood(1100, strings.Repeat(" ", 9000))
	flood(5100, " ")
}
