package overload

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

var idleTransactions = flag.Int("idle-transactions", 30, "how many transactions the load of everything at once leaves idle")

func init() {
	add(
		Case{"Large statements, transactions, cursors, sorts and values at once", everythingAtOnce},
		Case{"32 clients of joins that narrow a large table", crowdOfNarrowedJoins},
	)
}

// keepMemory leaves sessions idle that have claims, uncommitted rows, prepared statements and cursors. It returns what ends them.
func keepMemory(tb testing.TB, s *Server, rows int) (end func()) {
	transactions, keys := sized(*idleTransactions, 4), sized(100_000, 2000)
	ask(tb, s.Conn, "CREATE TABLE claimed (id bigint PRIMARY KEY, a bigint, b bigint)")
	conns := make([]*pgconn.PgConn, transactions)
	s.together(transactions, func(i int, conn *pgconn.PgConn) {
		conns[i] = conn
		expect(tb, conn, fmt.Sprintf("BEGIN; INSERT INTO claimed SELECT n, n, n FROM generate_series(%d, %d) n", i*keys+1, (i+1)*keys), "")
		expect(tb, conn, "DECLARE c CURSOR FOR SELECT id, label FROM large; FETCH 1 FROM c", "1|"+label(1))
	})
	for i := range sized(10, 1) {
		if _, err := s.Conn.Prepare(tb.Context(), fmt.Sprint("s", i), "SELECT 1 -- "+strings.Repeat("x", 4<<20), nil); err != nil {
			tb.Fatal(err)
		}
	}
	for i := range sized(8, 1) {
		ask(tb, s.Conn, fmt.Sprintf("DECLARE c%d CURSOR WITH HOLD FOR SELECT id, label FROM large WHERE id <= 200000", i))
	}
	return func() {
		expectLabels(tb, conns[0].Exec(tb.Context(), "FETCH ALL FROM c"), 2, rows)
		for _, conn := range conns {
			ask(tb, conn, "COMMIT")
		}
		expect(tb, s.Conn, "SELECT sum(id) FROM claimed", sumTo(transactions*keys))
	}
}

func everythingAtOnce(tb testing.TB, s *Server) {
	rows, listed, width := sized(1_000_000, 20_000), sized(4000, 100), sized(50_000_000, 1_000_000)
	fill(tb, s, "large", rows)
	ask(tb, s.Conn, fmt.Sprintf("CREATE TABLE cached AS SELECT lpad(n::text, 120, 'x') AS pad FROM generate_series(1, %d) n", rows))
	ask(tb, s.Conn, "CREATE TABLE listed (id int, body text); CREATE TABLE lines (body text); CREATE TABLE upserted (id int PRIMARY KEY, pad text)")
	scanCached := func(conn *pgconn.PgConn) {
		for range 3 {
			expect(tb, conn, "SELECT sum(length(pad)) FROM cached", strconv.Itoa(120*rows))
		}
	}
	end := keepMemory(tb, s, rows)
	scanCached(s.Conn)
	insert := "INSERT INTO listed VALUES " + listOf(listed, "(%d, '"+strings.Repeat("x", 10_000)+"')")
	terms := sized(6000, 300)
	loads := []func(*pgconn.PgConn){
		scanCached,
		func(conn *pgconn.PgConn) { expect(tb, conn, insert, "") },
		func(conn *pgconn.PgConn) {
			expect(tb, conn, "SELECT sum(n) FROM (VALUES "+listOf(terms, "(%d + 0)")+") v(n)", sumTo(terms))
		},
		func(conn *pgconn.PgConn) {
			expect(tb, conn, fmt.Sprintf("SELECT id, length(pad) FROM large, lpad(label, 100) pad ORDER BY -id, pad OFFSET %d", rows-1), "1|100")
		},
		func(conn *pgconn.PgConn) {
			for range 3 {
				expect(tb, conn, fmt.Sprintf("SELECT octet_length(repeat('x', %d))", width), strconv.Itoa(width))
			}
		},
		func(conn *pgconn.PgConn) {
			if _, err := conn.CopyFrom(tb.Context(), strings.NewReader(strings.Repeat("x", width/2)), "COPY lines FROM STDIN"); err != nil {
				tb.Error(err)
			}
		},
		func(conn *pgconn.PgConn) {
			expect(tb, conn, fmt.Sprintf("INSERT INTO upserted SELECT id, lpad(label, 200) FROM large WHERE id <= %d ON CONFLICT DO NOTHING", rows/10), "")
		},
	}
	const each = 2
	s.together(each*len(loads), func(client int, conn *pgconn.PgConn) { loads[client%len(loads)](conn) })
	end()
	expect(tb, s.Conn, "SELECT (SELECT count(*) FROM listed), (SELECT sum(length(body)) FROM lines), (SELECT count(*) FROM upserted)",
		fmt.Sprint(each*listed, "|", each*width/2, "|", rows/10))
}

// crowdOfNarrowedJoins has each client sift several scans of a table, of which most rows pass.
func crowdOfNarrowedJoins(tb testing.TB, s *Server) {
	const scans = 6
	rows := sized(3_600_000, 150_000)
	ask(tb, s.Conn, fmt.Sprintf(`CREATE TABLE fact AS SELECT n %% 100 AS kind FROM generate_series(1, %d) n;
		CREATE TABLE kinds AS SELECT n AS kind, n %% 10 AS digit FROM generate_series(0, 99) n`, rows))
	query := "SELECT sum(n) FROM (" + spell(scans, "SELECT count(*) AS n FROM fact JOIN kinds USING (kind) WHERE digit BETWEEN 4 AND 1%d", " UNION ALL ") + ") counts"
	s.together(32, func(_ int, conn *pgconn.PgConn) { expect(tb, conn, query, strconv.Itoa(scans*rows/10*6)) })
}
