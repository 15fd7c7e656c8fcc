package overload

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func init() {
	add(
		Case{"An INSERT of 50 MB", largeInsert},
		Case{"Lists of a million items", longLists},
		Case{"Many large statements at once", largeStatementsAtOnce},
		Case{"Statements that cannot fit", oversizedStatements},
		Case{"Sessions that keep many statements", keptStatements},
		Case{"100 transactions of 100,000 keys", manyKeys},
	)
}

// listOf joins n items with commas. The format gets the numbers from 1 to n.
func listOf(n int, format string) string {
	var list []byte
	for i := range n {
		list = append(fmt.Appendf(list, format, i+1), ',')
	}
	return string(list[:len(list)-1])
}

func sumTo(n int) string { return strconv.Itoa(n * (n + 1) / 2) }

// withArgument runs a statement that has one parameter and gives one value.
func withArgument(tb testing.TB, conn *pgconn.PgConn, sql, argument string) (string, error) {
	result := conn.ExecParams(tb.Context(), sql, [][]byte{[]byte(argument)}, nil, nil, nil).Read()
	if result.Err != nil {
		return "", result.Err
	}
	return string(result.Rows[0][0]), nil
}

func largeInsert(tb testing.TB, s *Server) {
	rows := sized(1_000_000, 10_000)
	ask(tb, s.Conn, "CREATE TABLE t (id bigint PRIMARY KEY, name text, price numeric(12,2), note text)")
	ask(tb, s.Conn, "INSERT INTO t (id, name, price) VALUES "+listOf(rows, "(%d, 'the name of customer %[1]d', %[1]d.25)"))
	expect(tb, s.Conn, "SELECT sum(id), bool_and(name = 'the name of customer ' || id AND price = id + 0.25) FROM t", sumTo(rows)+"|t")
}

func longLists(tb testing.TB, s *Server) {
	items := sized(1_000_000, 20_000)
	list := listOf(items, "%d")
	ask(tb, s.Conn, fmt.Sprintf("CREATE TABLE t AS SELECT i::bigint AS id, i::text AS name FROM generate_series(-1000, %d) i", items+1000))
	for _, sql := range []string{
		"SELECT sum(id) FROM t WHERE id IN (" + list + ")",
		"SELECT sum(id) FROM t WHERE name IN (" + listOf(items, "'%d'") + ")",
		"SELECT sum(id) FROM t WHERE id = ANY (ARRAY[" + list + "])",
		"SELECT sum(id) FROM t JOIN (VALUES " + listOf(items, "(%d)") + ") v(id) USING (id)",
	} {
		expect(tb, s.Conn, sql, sumTo(items))
	}
	for _, sql := range []string{"SELECT sum(id) FROM t WHERE id = ANY ($1)", "SELECT sum(id) FROM unnest($1::int[]) id"} {
		if sum, err := withArgument(tb, s.Conn, sql, "{"+list+"}"); sum != sumTo(items) {
			tb.Errorf("%s: %s, %v", sql, sum, err)
		}
	}
}

func largeStatementsAtOnce(tb testing.TB, s *Server) {
	const clients = 40
	rows, terms := sized(2000, 20), sized(6000, 300)
	ask(tb, s.Conn, "CREATE TABLE t (id int, body text)")
	insert := "INSERT INTO t VALUES " + listOf(rows, "(%d, '"+strings.Repeat("x", 8000)+"')")
	sum := "SELECT sum(n) FROM (VALUES " + listOf(terms, "(%d + 0)") + ") v(n)"
	s.together(clients, func(client int, conn *pgconn.PgConn) {
		expect(tb, conn, sum, sumTo(terms))
		// A statement of the extended protocol outlasts its execution.
		if result := conn.ExecParams(tb.Context(), insert, nil, nil, nil, nil).Read(); result.Err != nil {
			tb.Errorf("client %d: %v", client, result.Err)
		}
	})
	expect(tb, s.Conn, "SELECT count(*) FROM t", strconv.Itoa(clients*rows))
}

func oversizedStatements(tb testing.TB, s *Server) {
	conn := s.stranger(tb)
	expectRefusal(tb, conn, "SELECT '"+strings.Repeat("x", 100<<20)+"'")
	expectRefusal(tb, conn, "SELECT 1 IN ("+listOf(300_000, "%d + 1")+")")
	expectRefusal(tb, conn, "SELECT i IN (i, "+listOf(300_000, "%d")+") FROM generate_series(1, 2) i")
	expectRefusal(tb, conn, "SELECT i IN ("+listOf(15_000, "i + %d")+") FROM generate_series(1, 2) i")
	expectRefusal(tb, conn, strings.Repeat("SELECT 1;", 1_000_000))
	if _, err := withArgument(tb, conn, "SELECT cardinality($1::int[])", "{"+strings.Repeat("1,", 10_000_000)+"1}"); !isRefusal(err) {
		tb.Errorf("an array of ten million: %v", err)
	}
}

func keptStatements(tb testing.TB, s *Server) {
	statements, terms := sized(50, 3), 1000
	sum := "SELECT sum(n) + $1 FROM (VALUES " + listOf(terms, "(%d + 0)") + ") v(n)"
	s.together(16, func(_ int, conn *pgconn.PgConn) {
		for i := range statements {
			if _, err := conn.Prepare(tb.Context(), "s"+strconv.Itoa(i), sum+" -- "+strconv.Itoa(i), nil); err != nil {
				tb.Error(err)
				return
			}
		}
		// The last have kept only their texts.
		expect(tb, conn, "PREPARE last AS "+sum, "")
		expect(tb, conn, "EXECUTE last(0)", sumTo(terms))
		result := conn.ExecPrepared(tb.Context(), "s"+strconv.Itoa(statements-1), [][]byte{[]byte("0")}, nil, nil).Read()
		if result.Err != nil || string(result.Rows[0][0]) != sumTo(terms) {
			tb.Errorf("%s, %v", result.Rows, result.Err)
		}
	})
	long := "SELECT 1 -- " + strings.Repeat("x", 4<<20)
	for i := 0; ; i++ {
		if _, err := s.Conn.Prepare(tb.Context(), "s"+strconv.Itoa(i), long, nil); isRefusal(err) {
			break
		} else if err != nil || i*len(long) > Limit {
			tb.Fatalf("statement %d: %v", i, err)
		}
	}
	expect(tb, s.Conn, "DEALLOCATE ALL; PREPARE p AS SELECT 1; EXECUTE p", "1")
}

func manyKeys(tb testing.TB, s *Server) {
	const transactions = 100
	keys := sized(100_000, 2000)
	ask(tb, s.Conn, "CREATE TABLE t (id bigint PRIMARY KEY)")
	conns := make([]*pgconn.PgConn, transactions)
	s.together(transactions, func(i int, conn *pgconn.PgConn) {
		conns[i] = conn
		expect(tb, conn, fmt.Sprintf(`BEGIN; SET lock_timeout = '1s'; INSERT INTO t SELECT generate_series FROM generate_series(%d, %d);
			SELECT count(*) FROM t WHERE id = %[1]d`, i*keys+1, (i+1)*keys), "1")
	})
	// The claims are on single keys.
	ask(tb, s.Conn, "SET lock_timeout = '1ms'; INSERT INTO t VALUES (0)")
	if _, err := try(tb, s.Conn, fmt.Sprintf("INSERT INTO t VALUES (%d)", keys)); err == nil || !strings.Contains(err.Error(), "55P03") {
		tb.Errorf("an insert of a claimed key: %v", err)
	}
	for _, conn := range conns {
		ask(tb, conn, "COMMIT")
	}
	expect(tb, s.Conn, "SELECT sum(id) FROM t", sumTo(transactions*keys))
}
