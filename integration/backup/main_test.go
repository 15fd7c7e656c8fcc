// Package backup tests gateway backup, restore and check, through the built binary.
package backup

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/goleak"

	"acidgate/integration/harness"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// try runs statements, and returns the last one's rows, with | between the cells.
func try(ctx context.Context, conn *pgx.Conn, sql string) (lines []string, err error) {
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = string(cell)
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return lines, nil
}

// gateway is a server and one connection, whose failures end the test.
type gateway struct {
	*harness.Server
	t    *testing.T
	conn *pgx.Conn
}

// start starts a server on a directory, or on a new one for "".
func start(t *testing.T, dir string, args ...string) *gateway {
	t.Helper()
	s := harness.StartWith(t, harness.Config{Dir: dir, Args: args})
	return &gateway{s, t, s.Connect()}
}

func (g *gateway) restart() {
	g.t.Helper()
	g.Restart()
	g.conn = g.Connect()
}

// run runs each statement by itself, and returns the last one's rows.
func (g *gateway) run(statements ...string) (lines []string) {
	g.t.Helper()
	for _, sql := range statements {
		var err error
		if lines, err = try(g.t.Context(), g.conn, sql); err != nil {
			g.t.Fatalf("%s: %v", sql, err)
		}
	}
	return lines
}

func (g *gateway) want(sql string, want ...string) {
	g.t.Helper()
	if got := g.run(sql); !slices.Equal(got, want) {
		g.t.Fatalf("%s gave %q, want %q", sql, got, want)
	}
}

func (g *gateway) await(sql string, want ...string) {
	g.t.Helper()
	harness.Eventually(g.t, sql, func() bool { return slices.Equal(g.run(sql), want) })
}

func (g *gateway) fails(sql, code string) {
	g.t.Helper()
	if _, err := try(g.t.Context(), g.conn, sql); err == nil || !strings.Contains(err.Error(), "SQLSTATE "+code) {
		g.t.Fatalf("%s gave %v, want SQLSTATE %s", sql, err, code)
	}
}

// backup returns the path of a new backup.
func (g *gateway) backup(args ...string) string {
	g.t.Helper()
	name := filepath.Join(g.t.TempDir(), "backup.tar")
	says(g.t, succeeds(g.t, append([]string{"backup", "--url", g.URL(), "--out", name}, args...)...), "omits the secret key")
	return name
}

func (g *gateway) isSound() {
	g.t.Helper()
	says(g.t, succeeds(g.t, "check", "--url", g.URL()), "Found no problem")
}

// path returns a path under the directory of the database public.
func (g *gateway) path(name string) string { return filepath.Join(g.Dir, "warehouse/public.db", name) }

func succeeds(t *testing.T, args ...string) string {
	t.Helper()
	out, err := harness.Command(t, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("gateway %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func fails(t *testing.T, args ...string) string {
	t.Helper()
	cmd := harness.Command(t, args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("gateway %s: %v, want exit status 1\n%s", strings.Join(args, " "), cmd.ProcessState, out)
	}
	return string(out)
}

func restore(t *testing.T, dir, archive string, args ...string) string {
	t.Helper()
	return succeeds(t, append([]string{"restore", "--data", dir, "--in", archive}, args...)...)
}

func says(t *testing.T, out string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(out, phrase) {
			t.Fatalf("the output lacks %q:\n%s", phrase, out)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDir(t *testing.T) string { return filepath.Join(t.TempDir(), "data") }

// filesIn returns the sorted paths of all files under a directory, from which some may be vanishing.
func filesIn(dir string) (paths []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, name)
		}
		return nil
	})
	return paths
}

// matches counts the paths that match a pattern.
func matches(pattern string) int {
	found, _ := filepath.Glob(pattern)
	return len(found)
}

func flipByte(t *testing.T, name string) {
	t.Helper()
	content, err := os.ReadFile(name)
	must(t, err)
	content[len(content)/2] ^= 1
	must(t, os.WriteFile(name, content, 0o600))
}
