package overload

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

func init() {
	add(Case{"32 clients of six-way joins", crowdOfJoins}, Case{"8 clients of large sorts, joins and groups", crowdOfLargeQueries},
		Case{"32 clients and 60 idle cursors over rows of 30 kB", crowdOfWideRows})
}

// fill makes a table whose row n, from 1, has the id n, the group n % 1000, and a label.
func fill(tb testing.TB, s *Server, name string, rows int) {
	tb.Helper()
	ask(tb, s.Conn, fmt.Sprintf(`CREATE TABLE %s (id int, grp int, label text);
		INSERT INTO %[1]s SELECT n, n %% 1000, 'the label of row ' || n FROM generate_series(1, %d) n`, name, rows))
}

func label(id int) string { return "the label of row " + strconv.Itoa(id) }

// labelBytes adds up the lengths of the first labels.
func labelBytes(rows int) (bytes int) {
	for id := 1; id <= rows; id++ {
		bytes += len(label(id))
	}
	return bytes
}

// selfJoin joins copies of a table by their ids, and adds up the lengths of all their labels.
func selfJoin(table, kind string, copies int) string {
	sums, from := []string{"sum(length(t0.label))"}, table+" t0"
	for i := 1; i < copies; i++ {
		sums = append(sums, fmt.Sprintf("sum(length(t%d.label))", i))
		from += fmt.Sprintf(" %s JOIN %s t%d ON t%[3]d.id = t%d.id", kind, table, i, i-1)
	}
	return "SELECT " + strings.Join(sums, " + ") + " FROM " + from
}

func crowdOfJoins(tb testing.TB, s *Server) {
	fill(tb, s, "small", 1000)
	want := strconv.Itoa(6 * labelBytes(1000))
	s.together(32, func(_ int, conn *pgconn.PgConn) {
		for range sized(10, 2) {
			expect(tb, conn, selfJoin("small", "INNER", 6), want)
		}
	})
}

func crowdOfLargeQueries(tb testing.TB, s *Server) {
	rows := sized(1_500_000, 50_000)
	fill(tb, s, "large", rows)
	s.together(8, func(client int, conn *pgconn.PgConn) {
		switch client % 4 {
		case 0:
			expect(tb, conn, selfJoin("large", "INNER", 2), strconv.Itoa(2*labelBytes(rows)))
		case 1:
			expect(tb, conn, "SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM large GROUP BY label) t", fmt.Sprint(rows, "|1"))
		case 2:
			expect(tb, conn, "SELECT max(n) FROM (SELECT row_number() OVER (PARTITION BY grp ORDER BY label) AS n FROM large) t", fmt.Sprint(rows/1000))
		default:
			expectLabels(tb, conn.Exec(tb.Context(), "SELECT id, label FROM large ORDER BY -id DESC"), 1, rows)
		}
	})
}

func crowdOfWideRows(tb testing.TB, s *Server) {
	rows := sized(5000, 400)
	ask(tb, s.Conn, fmt.Sprintf("CREATE TABLE wide AS SELECT n AS id, lpad(n::text, 30000, 'x') AS pad FROM generate_series(1, %d) n", rows))
	var last *pgconn.PgConn
	for range sized(60, 6) {
		last = s.Connect().PgConn()
		expect(tb, last, "BEGIN; DECLARE c CURSOR FOR SELECT pad FROM wide; MOVE 99 c; FETCH 1 FROM c", strings.Repeat("x", 29997)+"100")
	}
	s.together(sized(32, 4), func(_ int, conn *pgconn.PgConn) {
		expect(tb, conn, "SELECT count(*), sum(octet_length(pad)) FROM wide", fmt.Sprint(rows, "|", 30000*rows))
	})
	for id := 101; id < 300; id += 7 {
		expect(tb, last, "FETCH 7 FROM c", strings.Join(padded(id, 7), "\n"))
	}
}

func padded(first, n int) (values []string) {
	for id := first; id < first+n; id++ {
		values = append(values, strings.Repeat("x", 29997)+strconv.Itoa(id))
	}
	return values
}

// expectLabels checks that a result is the ids from first to last, each with its label.
func expectLabels(tb testing.TB, results *pgconn.MultiResultReader, first, last int) {
	tb.Helper()
	id, wrong := first, false
	for results.NextResult() {
		for rows := results.ResultReader(); rows.NextRow(); id++ {
			if row := rows.Values(); !wrong && (string(row[0]) != strconv.Itoa(id) || string(row[1]) != label(id)) {
				tb.Errorf("got the row %q in the place of %d", row, id)
				wrong = true
			}
		}
	}
	if err := results.Close(); err != nil || id != last+1 {
		tb.Errorf("got the rows from %d to %d, not to %d: %v", first, id-1, last, err)
	}
}
