package overload

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/sql/types"
	"acidgate/storage/orc"
)

func init() {
	add(
		Case{"Functions that make large values", largeResults},
		Case{"Values that cannot fit", oversizedValues},
		Case{"An UPDATE of rows of 1 MB", wideUpdate},
		Case{"A cursor over rows of 30 kB", wideCursor},
		Case{"Narrow rows that become wide in a write", widenedWrites},
		Case{"Another writer's row group of 1 GB", wideRowGroup},
	)
}

// stranger connects as a new role that has been granted nothing.
func (s *Server) stranger(tb testing.TB) *pgconn.PgConn {
	conn := s.Connect().PgConn()
	ask(tb, conn, "CREATE ROLE stranger; SET SESSION AUTHORIZATION stranger")
	return conn
}

// together runs some clients at once, each on a connection of its own.
func (s *Server) together(clients int, run func(client int, conn *pgconn.PgConn)) {
	conns := make([]*pgconn.PgConn, clients)
	for i := range conns {
		conns[i] = s.Connect().PgConn()
	}
	var group sync.WaitGroup
	for i, conn := range conns {
		group.Go(func() { run(i, conn) })
	}
	group.Wait()
}

// isRefusal reports whether an error says that there is too little memory, and what to do.
func isRefusal(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (e.Code == "53200" || e.Code == "54000") && strings.Contains(e.Hint, "memory.limit")
}

// expectRefusal also checks that the connection goes on.
func expectRefusal(tb testing.TB, conn *pgconn.PgConn, sql string) {
	tb.Helper()
	if _, err := try(tb, conn, sql); !isRefusal(err) {
		tb.Errorf("%.200s: got %v, want a refusal for lack of memory", sql, err)
	}
	expect(tb, conn, "SELECT 1", "1")
}

func largeResults(tb testing.TB, s *Server) {
	conn, rows, width := s.stranger(tb), 2048, sized(400_000, 20_000)
	// Each gives $width bytes, and one more in the odd rows.
	for _, value := range []string{
		"repeat('x', $width + i % 2)",
		"lpad('x', $width + i % 2, 'abcdefghijklmnop')",
		"repeat('x', $width) || left('y', i % 2)",
		"replace(repeat('x', $width / 1000) || left('y', i % 2), 'x', repeat('z', 1000))",
		"array_to_string(array_fill(repeat('x', 1000), ARRAY[$width / 1000 + i * 0]), '') || left('y', i % 2)",
		"(SELECT string_agg(repeat('x', 1000), '') FROM generate_series(1, $width / 1000)) || left('y', i % 2)",
		"wide.value || left('y', i % 2)",
	} {
		sql := fmt.Sprintf(`SELECT sum(octet_length(%s)) FROM generate_series(1, %d) i
			JOIN (SELECT n, repeat('x', $width + n * 0) FROM generate_series(0, 1) n) wide(n, value) ON n = i %% 2 WHERE i %% 10000 > 0`, value, rows)
		expect(tb, conn, strings.ReplaceAll(sql, "$width", strconv.Itoa(width)), strconv.Itoa(rows*width+rows/2))
	}
	expect(tb, conn, fmt.Sprintf("SELECT sum(length(repeat('x', %d + i * 0))) FROM generate_series(1, %d) i", 3*width, rows), strconv.Itoa(3*width*rows))
	s.together(24, func(_ int, conn *pgconn.PgConn) {
		expect(tb, conn, fmt.Sprintf("SELECT octet_length(repeat('x', %d))", 100*width), strconv.Itoa(100*width))
	})
}

func oversizedValues(tb testing.TB, s *Server) {
	conn := s.stranger(tb)
	for _, sql := range []string{
		"SELECT length(repeat('x', 250000000))",
		"SELECT cardinality(array_fill(1, ARRAY[4000000]))",
		"SELECT " + strings.Repeat("repeat('x', 50000000), ", 20) + "1",
		"SELECT " + strings.Repeat("s || 'y', ", 20) + "1 FROM (SELECT repeat('x', 30000000)) t(s)",
		"SELECT length(string_agg(repeat('x', 1000000 + i), '')) FROM generate_series(1, 2048) i",
		"SELECT array_agg(i)::text FROM generate_series(1, 5000000) i",
		// A group's rows come 2,048 at a time.
		"SELECT max(repeat('x', 1000000 + i)) FROM (SELECT DISTINCT i FROM generate_series(1, 2048) i) d",
		"SELECT max(repeat('x', 1000000) || i) FROM (SELECT DISTINCT i FROM generate_series(1, 2048) i) d",
	} {
		expectRefusal(tb, conn, sql)
	}
	ask(tb, s.Conn, "CREATE TABLE t (body text)")
	if _, err := s.Conn.CopyFrom(tb.Context(), strings.NewReader(strings.Repeat("x", 120<<20)), "COPY t FROM STDIN"); !isRefusal(err) {
		tb.Errorf("a line of 120 MB: %v", err)
	}
}

// fillWide makes a table whose rows differ, and have that many bytes.
func fillWide(tb testing.TB, conn *pgconn.PgConn, rows, width int) {
	ask(tb, conn, fmt.Sprintf(`CREATE TABLE wide (id int, n int, body text);
		INSERT INTO wide SELECT i, 0, repeat(md5(i::text), %d) FROM generate_series(1, %d) i`, width/32, rows))
}

func wideUpdate(tb testing.TB, s *Server) {
	rows, width := sized(3000, 60), 1<<20
	fillWide(tb, s.Conn, rows, width)
	ask(tb, s.Conn, "UPDATE wide SET n = n + 1 WHERE id % 1000 <> n - 1")
	expect(tb, s.Conn, "SELECT sum(n), sum(octet_length(body)), bool_and(left(body, 32) = md5(id::text)) FROM wide", fmt.Sprintf("%d|%d|t", rows, rows*width))
	expect(tb, s.Conn, "SELECT sum(id), sum(octet_length(body)) FROM (SELECT * FROM wide ORDER BY id DESC LIMIT 5) last", fmt.Sprintf("%d|%d", 5*rows-10, 5*width))
}

func widenedWrites(tb testing.TB, s *Server) {
	rows, width := sized(8000, 400), 64<<10
	ask(tb, s.Conn, fmt.Sprintf("CREATE TABLE wide (id int PRIMARY KEY, n int, body text DEFAULT repeat('x', %d))", width))
	if _, err := s.Conn.CopyFrom(tb.Context(), strings.NewReader(strings.ReplaceAll(listOf(rows, "%d"), ",", "\n")), "COPY wide (id) FROM STDIN"); err != nil {
		tb.Fatal(err)
	}
	ask(tb, s.Conn, fmt.Sprintf("INSERT INTO wide SELECT i, i, '' FROM generate_series(1, %d) i ON CONFLICT (id) DO UPDATE SET n = excluded.n", 2*rows))
	expect(tb, s.Conn, "SELECT sum(n), sum(octet_length(body)) FROM wide", fmt.Sprintf("%s|%d", sumTo(2*rows), rows*width))
}

func wideCursor(tb testing.TB, s *Server) {
	rows, width := sized(30_000, 1000), 30<<10
	fillWide(tb, s.Conn, rows, width)
	ask(tb, s.Conn, "BEGIN; DECLARE c CURSOR FOR SELECT id, body FROM wide")
	for fetched := 0; fetched < rows; {
		result := s.Conn.ExecParams(tb.Context(), "FETCH 100 FROM c", nil, nil, nil, nil)
		for result.NextRow() {
			if fetched++; string(result.Values()[0]) != strconv.Itoa(fetched) || len(result.Values()[1]) != width {
				tb.Fatalf("row %d is %.40s", fetched, result.Values())
			}
		}
		if tag, err := result.Close(); err != nil || tag.RowsAffected() == 0 {
			tb.Fatalf("after %d rows: %v", fetched, err)
		}
	}
}

func wideRowGroup(tb testing.TB, s *Server) {
	rows, width, dir := 1000, sized(1_000_000, 80_000), tb.TempDir()
	file, err := os.Create(filepath.Join(dir, "000000_0"))
	if err != nil {
		tb.Fatal(err)
	}
	schema := &orc.Type{Kind: orc.Struct, Names: []string{"id", "a", "b", "c", "d"}, Children: []*orc.Type{{Kind: orc.Long}}}
	for range 4 {
		schema.Children = append(schema.Children, &orc.Type{Kind: orc.Binary})
	}
	w, err := orc.NewWriter(file, schema, orc.WriterOptions{Compression: orc.Snappy, StripeSize: 1 << 30, GroupBytes: 1 << 30})
	for i := 1; i <= rows && err == nil; i++ {
		id, _ := types.Repeat(types.Of(types.Int8), types.NewInt(int64(i)), 1)
		body, _ := types.Repeat(types.Of(types.Bytea), types.NewString(strings.Repeat("x", width/4-4)+fmt.Sprintf("%04d", i)), 1)
		err = w.Write([]arrow.Array{id, body, body, body, body})
	}
	if err == nil {
		err = errors.Join(w.Close(), file.Close())
	}
	if err != nil {
		tb.Fatal(err)
	}
	ask(tb, s.Conn, "CREATE TABLE wide (id bigint, a bytea, b bytea, c bytea, d bytea) LOCATION '"+dir+"' TBLPROPERTIES ('transactional'='true', 'adopt'='true')")
	ask(tb, s.Conn, "DELETE FROM wide WHERE id % 10 <> 3")
	check := fmt.Sprintf(`SELECT count(*), sum(length(a) + length(b) + length(c) + length(d)) FROM wide
		WHERE id > 500 AND encode(substr(d, %d), 'escape')::int = id`, width/4-3)
	expect(tb, s.Conn, check, fmt.Sprintf("50|%d", 50*width))
	expect(tb, s.Conn, "ALTER TABLE wide COMPACT 'major' AND WAIT", "")
	expect(tb, s.Conn, check, fmt.Sprintf("50|%d", 50*width))
}
