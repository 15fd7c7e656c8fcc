package backup

import (
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

var flips = flag.Int("flips", 1, "how many bits TestFlippedBits flips, one at a time, in each kind of file")

// flipQueries read all that flipData has made. The answers are worked out from its statements.
var flipQueries = map[string]string{
	"SELECT count(*), sum(n), sum(length(s)), count(DISTINCT s) FROM t":  "900|450000|28800|900",
	"SELECT count(*), sum(n) FROM t FOR SYSTEM_VERSION AS OF 3":          "1000|500500",
	"SELECT string_agg(n::text, ',' ORDER BY n) FROM classic":            "1,2",
	"SELECT string_agg(n::text, ',' ORDER BY n) FROM far":                "3,4",
	"SELECT count(*), sum(n), sum(length(s)) FROM buffered":              "2|11|40001",
	"SELECT count(*), sum(n), count(*) FILTER (WHERE p = 1) FROM folded": "4|10|2",
}

func flipData(g *gateway, elsewhere string) {
	g.run("CREATE TABLE t (n int, s text) TBLPROPERTIES ('no_auto_compaction'='true', 'history.retention'='1 day', 'etl.password'='word')",
		"INSERT INTO t SELECT i, md5(i::text) FROM generate_series(1, 1000) i",
		"DELETE FROM t WHERE n % 10 = 0",
		"CREATE TABLE classic (n int) TBLPROPERTIES ('transactional'='false')", "INSERT INTO classic VALUES (1), (2)",
		"CREATE TABLE folded (n int) PARTITIONED BY (p int)", "INSERT OVERWRITE TABLE folded VALUES (1, 1), (2, 1), (3, 2), (4, 2)")
	g.restart()
	g.run("CREATE TABLE far (n int) LOCATION '"+elsewhere+"'", "INSERT INTO far VALUES (3), (4)",
		"CREATE TABLE buffered (n int, s text) TBLPROPERTIES ('write.buffer'='true')",
		"INSERT INTO buffered VALUES (5, 'x')", "CHECKPOINT", "INSERT INTO buffered VALUES (6, repeat('y', 40000))")
}

var (
	digits     = regexp.MustCompile(`[0-9]+`)
	tableRoots = regexp.MustCompile(`^(data/warehouse/public.db/\w+|far)/(p=\d/)?`)
	// clearRefusal names what is damaged, and has a line on how to recover.
	clearRefusal = regexp.MustCompile(`gateway: metadata directory ".*" (is damaged|has lost acknowledged writes): .+\n +\w`)
)

// kindOf leaves of a path what says which kind of file it is.
func kindOf(path string) string {
	path = digits.ReplaceAllString(tableRoots.ReplaceAllString(path, "TABLE/"), "N")
	if base := filepath.Base(path); base[0] == '_' {
		return base
	}
	return path
}

// TestFlippedBits flips one bit at a time, in each kind of file of a data directory and of a table outside it.
func TestFlippedBits(t *testing.T) {
	t.Parallel()
	for state, end := range map[string]func(*gateway){"stopped": func(g *gateway) { g.Stop() }, "killed": func(g *gateway) { g.Kill() }} {
		t.Run(state, func(t *testing.T) {
			t.Parallel()
			root, saved := t.TempDir(), t.TempDir()
			g := start(t, filepath.Join(root, "data"))
			flipData(g, filepath.Join(root, "far"))
			committed := g.run("SELECT table_name, path FROM sys.files")
			end(g)
			// This file's identity is the data directory's, so it stays where it is. It has no bits.
			instance, parked := filepath.Join(g.Dir, "instance"), filepath.Join(t.TempDir(), "instance")
			must(t, os.Rename(instance, parked))
			must(t, os.CopyFS(saved, os.DirFS(root)))
			must(t, os.Rename(parked, instance))

			kinds, random := map[string][]string{}, rand.New(rand.NewPCG(1, uint64(len(state))))
			for _, path := range filesIn(saved) {
				if info, err := os.Stat(filepath.Join(saved, path)); err == nil && info.Size() > 0 {
					kinds[kindOf(path)] = append(kinds[kindOf(path)], path)
				}
			}
			for _, kind := range []string{"data/meta/N.sst", "data/meta/MANIFEST", "data/last-write", "data/secret.key", "_owner", "_orc_acid_version",
				"TABLE/base_N/bucket_N", "TABLE/delta_N_N_N/bucket_N", "TABLE/delete_delta_N_N_N/bucket_N", "TABLE/N_N"} {
				if kinds[kind] == nil {
					t.Fatalf("there is no %s among %v", kind, slices.Sorted(maps.Keys(kinds)))
				}
			}
			for _, kind := range slices.Sorted(maps.Keys(kinds)) {
				for range *flips {
					path := kinds[kind][random.IntN(len(kinds[kind]))]
					bit := random.IntN(8 * max(usedBytes(t, filepath.Join(saved, path)), 1))
					flip(t, filepath.Join(root, path), bit)
					t.Logf("bit %d of %s: %s", bit, path, g.outcome(path))
					g.Stop()
					for _, file := range committed {
						table, name, _ := strings.Cut(file, "|")
						if matches(filepath.Join(g.path(table), name))+matches(filepath.Join(root, table, name)) == 0 {
							t.Errorf("with bit %d of %s flipped, %s was removed", bit, path, file)
						}
					}
					must(t, errors.Join(os.Rename(instance, parked), os.RemoveAll(root), os.CopyFS(root, os.DirFS(saved)), os.Rename(parked, instance)))
				}
			}
		})
	}
}

// outcome starts the server on a damaged file, and fails the test unless it gets the right rows or clear errors.
func (g *gateway) outcome(damaged string) (outcome string) {
	if !g.TryRestart() {
		if !clearRefusal.MatchString(g.Log()) {
			g.t.Errorf("with %s damaged, an unclear refusal:\n%s", damaged, g.Log())
		}
		return "refused"
	}
	g.conn, outcome = g.Connect(), "the right rows"
	for query, want := range flipQueries {
		got, err := try(g.t.Context(), g.conn, query)
		refusal, _ := errors.AsType[*pgconn.PgError](err)
		if refusal != nil && refusal.Code == "XX001" && strings.Contains(refusal.Message, damaged) {
			outcome = "an error that names the file"
		} else if err != nil || !slices.Equal(got, []string{want}) {
			g.t.Errorf("with %s damaged, %s gave %q, %v; want %q", damaged, query, got, err, want)
		}
	}
	// These have the cleaner and the compactor act on the table.
	for _, statement := range []string{"INSERT INTO far VALUES (5)", "ALTER TABLE t COMPACT 'major' AND WAIT"} {
		_, err := try(g.t.Context(), g.conn, statement)
		if refusal, ok := errors.AsType[*pgconn.PgError](err); err != nil && (!ok || refusal.Code == "XX000") {
			g.t.Errorf("with %s damaged, %s gave %v", damaged, statement, err)
		}
	}
	return outcome
}
