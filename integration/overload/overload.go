// Package overload has loads that a server with little memory must bear. Each is
// a test here and a row of the benchmarks, so the cases lie outside the test files.
package overload

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
)

const (
	// Limit is the servers' memory.limit.
	Limit = 512 << 20
	// Allowance is how many times Limit a server may have resident.
	Allowance = 1.25
)

// Case is one load.
type Case struct {
	// Name says what the load is, as a row of a table would.
	Name string
	// Run puts the load on a new server, and checks the answers.
	Run func(tb testing.TB, s *Server)
}

// Cases are all the loads. Each file adds its own.
var Cases []Case

func add(cases ...Case) { Cases = append(Cases, cases...) }

// Peak runs the case, and returns the most bytes that its server had resident.
// That is 0 where it cannot be told: under the race detector, and outside Linux.
func (c Case) Peak(tb testing.TB) int64 {
	s := Start(tb)
	defer s.Stop()
	c.Run(tb, s)
	return s.peak(tb)
}

// Server is a gateway whose memory is limited.
type Server struct {
	*harness.Server
	// Conn is a connection of admin's.
	Conn *pgconn.PgConn
}

// Start starts a server with memory.limit at Limit, and then the arguments.
func Start(tb testing.TB, args ...string) *Server {
	tb.Helper()
	server := harness.Start(tb, append([]string{"--set", fmt.Sprintf("memory.limit=%dMB", Limit>>20)}, args...)...)
	return &Server{server, server.Connect().PgConn()}
}

func (s *Server) peak(tb testing.TB) int64 {
	if harness.RaceDetector() || runtime.GOOS != "linux" {
		return 0
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Pid()))
	if err != nil {
		tb.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes int64
	if _, err := fmt.Sscan(rest, &kilobytes); err != nil {
		tb.Fatal(err)
	}
	return kilobytes << 10
}

// sized returns full, or else quick under the race detector, which is slow and hides the memory.
func sized(full, quick int) int {
	if harness.RaceDetector() {
		return quick
	}
	return full
}

// try runs statements, and returns the last one's rows: one a line, with | between the values.
func try(tb testing.TB, conn *pgconn.PgConn, sql string) (string, error) {
	results, err := conn.Exec(tb.Context(), sql).ReadAll()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		values := make([]string, len(row))
		for i, value := range row {
			values[i] = string(value)
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	return strings.Join(lines, "\n"), nil
}

// ask is try for statements that must succeed.
func ask(tb testing.TB, conn *pgconn.PgConn, sql string) string {
	tb.Helper()
	rows, err := try(tb, conn, sql)
	if err != nil {
		tb.Fatalf("%.200s: %v", sql, err)
	}
	return rows
}

// expect checks the rows of statements. Any goroutine may call it.
func expect(tb testing.TB, conn *pgconn.PgConn, sql, want string) {
	tb.Helper()
	if got, err := try(tb, conn, sql); err != nil {
		tb.Errorf("%.200s: %v", sql, err)
	} else if got != want {
		tb.Errorf("%.200s:\n got %.200s\nwant %.200s", sql, got, want)
	}
}
