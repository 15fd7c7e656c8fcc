package overload

import (
	"fmt"
	"testing"
)

func init() {
	add(Case{"A sort that spills", spillingSort})
}

func spillingSort(tb testing.TB, s *Server) {
	rows := sized(3_000_000, 100_000)
	expect(tb, s.Conn, fmt.Sprintf(`SELECT n FROM (SELECT n, repeat('x', 100) || n AS s FROM generate_series(1, %d) n) t
		ORDER BY -n, s OFFSET %d`, rows, rows-1), "1")
}
