package overload

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

func init() {
	add(
		Case{"40 left joins, and 60 inner ones", manyJoins},
		Case{"ORDER BY, GROUP BY and DISTINCT on 1,000 columns", manyColumns},
		Case{"Grouped `string_agg`, `array_agg` and `json_agg` over 5M rows", collectingAggregates},
		Case{"Sorts, groups and loads in turn, with a full cache", loadsInTurn},
	)
}

func manyJoins(tb testing.TB, s *Server) {
	fill(tb, s, "small", 1000)
	expect(tb, s.Conn, selfJoin("small", "LEFT", 41), strconv.Itoa(41*labelBytes(1000)))
	expect(tb, s.Conn, selfJoin("small", "INNER", 61), strconv.Itoa(61*labelBytes(1000)))
}

// spell joins what a format gives for each number below n.
func spell(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func manyColumns(tb testing.TB, s *Server) {
	const columns = 1000
	rows := sized(5000, 100)
	for _, kind := range []string{"bigint", "text"} {
		// Column i of row n has 100,000 + n + i.
		ask(tb, s.Conn, fmt.Sprintf("CREATE TABLE wide AS SELECT %s FROM generate_series(1, %d) n", spell(columns, "(100000 + n + %[1]d)::"+kind+" AS c%[1]d", ", "), rows))
		last := make([]string, columns)
		for i := range last {
			last[i] = strconv.Itoa(100000 + rows + i)
		}
		want, all := strings.Join(last, "|"), spell(columns, "c%d", ", ")
		for _, query := range []string{
			"SELECT * FROM wide ORDER BY c7 DESC LIMIT 1",
			"SELECT * FROM wide ORDER BY c7 OFFSET " + strconv.Itoa(rows-1),
			"SELECT DISTINCT * FROM wide ORDER BY c7 DESC LIMIT 1",
			"SELECT * FROM wide GROUP BY " + all + " ORDER BY c7 DESC LIMIT 1",
		} {
			expect(tb, s.Conn, query, want)
		}
		ask(tb, s.Conn, "DROP TABLE wide")
	}
}

func collectingAggregates(tb testing.TB, s *Server) {
	rows := sized(5_000_000, 50_000)
	fill(tb, s, "large", rows)
	bytes := labelBytes(rows)
	for _, c := range []struct {
		size, key string
		groups    int
		total     int
	}{
		{"length(string_agg(label, ','))", "grp", 1000, bytes + rows - 1000},
		{"cardinality(array_agg(label ORDER BY id DESC))", "id % 50000", 50_000, rows},
		{"json_array_length(json_agg(label))", "grp", 1000, rows},
	} {
		expect(tb, s.Conn, fmt.Sprintf("SELECT count(*), sum(size) FROM (SELECT %s AS size FROM large GROUP BY %s) t", c.size, c.key), fmt.Sprint(c.groups, "|", c.total))
	}
}

// loadsInTurn has Go and the engine each take all that they may, and leave it for the other.
func loadsInTurn(tb testing.TB, s *Server) {
	rows := sized(1_000_000, 20_000)
	ask(tb, s.Conn, "CREATE TABLE padded (id int, pad text)")
	for round := 1; round <= 2; round++ {
		ask(tb, s.Conn, fmt.Sprintf("INSERT INTO padded SELECT n, lpad(n::text, 100, 'x') FROM generate_series(%d, %d) n", (round-1)*rows+1, round*rows))
		all := round * rows
		for range 2 {
			expect(tb, s.Conn, "SELECT sum(length(pad)) FROM padded", strconv.Itoa(100*all))
		}
		expect(tb, s.Conn, fmt.Sprintf("SELECT id, length(pad) FROM padded ORDER BY -id, pad OFFSET %d", all-1), "1|100")
		expect(tb, s.Conn, "SELECT count(DISTINCT pad) FROM padded", strconv.Itoa(all))
		expect(tb, s.Conn, fmt.Sprintf("SELECT length(string_agg(pad, '')) FROM padded WHERE id <= %d", rows/2), strconv.Itoa(50*rows))
	}
}
