package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// TestBufferedRowsOfAChangedTable backs up commits that no flush can write, since their store is down.
func TestBufferedRowsOfAChangedTable(t *testing.T) {
	s3 := peer.FakeS3(t, "access-key", "very-secret")
	s3.MakeBucket("lake")
	g := start(t, "")
	g.run(fmt.Sprintf(`CREATE DATABASE lake LOCATION 's3a://lake/db'
		WITH ('fs.s3a.endpoint'='%s', 'fs.s3a.access.key'='%s', 'fs.s3a.secret.key'='%s', 'fs.s3a.retry.limit'='0')`, s3.Endpoint, s3.AccessKey, s3.SecretKey),
		`CREATE TABLE lake.t (id serial, name text, n smallint, gone text) CLUSTERED BY (id) INTO 2 BUCKETS
			WITH ('write.buffer'='true', 'history.retention'='1 day')`, "INSERT INTO lake.t (name, n, gone) VALUES ('a', 1, 'x'), ('b', 2, 'y')")
	past := "SELECT * FROM lake.t FOR SYSTEM_VERSION AS OF " + g.run("SELECT max(version) FROM sys.timeline")[0] + " ORDER BY id"
	g.run("ALTER TABLE lake.t DROP COLUMN gone, ALTER n TYPE bigint, ADD COLUMN state text DEFAULT 'new', ADD UNIQUE (name)",
		"CREATE TABLE lake.log (k int) WITH ('write.buffer'='true')", "INSERT INTO lake.log VALUES (1)",
		"UPDATE lake.t SET n = 20 WHERE name = 'b'", "ALTER TABLE lake.t COMPACT 'major' AND WAIT", "CHECKPOINT")
	s3.Stop()
	g.run("INSERT INTO lake.log VALUES (2)", "INSERT INTO lake.log VALUES (3)")
	archive := g.backup()
	s3.Start()
	g.run("INSERT INTO lake.log VALUES (4)", "CHECKPOINT", "DELETE FROM lake.t", "ALTER TABLE lake.t SET TBLPROPERTIES ('history.retention'='none')",
		"ALTER TABLE lake.t DROP COLUMN state", "ALTER TABLE lake.t COMPACT 'major' AND WAIT", "CREATE TABLE lake.newer AS SELECT 1 AS k")
	highest := g.run("SELECT max(ROW__ID.writeid) FROM lake.log")[0]
	g.Kill()

	says(t, restore(t, g.Dir, archive), "lake.log: what is not part of the backup", `"s3a://lake/db/newer" belongs to no table`)
	g.restart()
	g.want(past, "1|a|1|x", "2|b|2|y")
	g.want("SELECT * FROM lake.t ORDER BY id", "1|a|1|new", "2|b|20|new")
	g.fails("INSERT INTO lake.t (name) VALUES ('a')", "23505")
	g.want("INSERT INTO lake.t (name) VALUES ('c') RETURNING id > 2", "t")
	g.run("INSERT INTO lake.log VALUES (5)", "CHECKPOINT")
	g.want("SELECT k, ROW__ID.writeid > "+highest+" FROM lake.log ORDER BY k", "1|f", "2|f", "3|f", "5|t")
	g.isSound()

	// To a trial, the original's tables are not leftovers.
	trial := t.TempDir()
	key, err := os.ReadFile(filepath.Join(g.Dir, "secret.key"))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(trial, "secret.key"), key, 0o600))
	if out := restore(t, trial, g.backup("--with-data")); strings.Contains(out, "belongs to no table") {
		t.Error(out)
	}
}

func TestNewerTablesAreLeftAlone(t *testing.T) {
	g := start(t, "")
	g.run("CREATE TABLE t AS SELECT 1 AS k")
	archive := g.backup()
	// The dropped table keeps its directory, so the next gets one with its id.
	g.run("DROP TABLE t", "CREATE TABLE t AS SELECT 2 AS k", "CREATE TABLE u AS SELECT 3 AS k", "CREATE TEMPORARY TABLE passing AS SELECT 4 AS k")
	g.Kill()
	numbered, _ := filepath.Glob(g.path("t.*"))
	if len(numbered) != 1 {
		t.Fatalf("the database has %q", filesIn(g.path("")))
	}
	newer := func() []string { return slices.Concat(filesIn(numbered[0]), filesIn(g.path("u"))) }
	before := newer()
	says(t, restore(t, g.Dir, archive), filepath.Base(numbered[0])+`" belongs to no table`, `/u" belongs to no table`, `/passing" belongs to no table`)

	// The same statements now draw the same ids.
	g.restart()
	g.run("DROP TABLE t", "CREATE TABLE t AS SELECT 5 AS k", "CREATE TABLE u AS SELECT 6 AS k")
	g.want("SELECT k FROM t UNION ALL SELECT k FROM u ORDER BY k", "5", "6")
	g.fails("CREATE TABLE v (k int) LOCATION '"+g.path("u")+"'", "42P17")
	g.run("DROP TABLE t, u", "RELEASE BACKUP "+g.run("SELECT backup_id FROM sys.backups")[0])
	harness.Eventually(t, "the cleaner", func() bool { return matches(g.path("*")) == 2 })
	if after := newer(); len(before) == 0 || !slices.Equal(before, after) {
		t.Fatalf("the newer tables had %q, and have %q", before, after)
	}
	g.run("CREATE TABLE t (k int) LOCATION '"+numbered[0]+"' WITH (adopt)", "CREATE TABLE u (k int) WITH (adopt)")
	g.want("SELECT k FROM t UNION ALL SELECT k FROM u ORDER BY k", "2", "3")
}

func TestHoldLetsLaterHistoryExpire(t *testing.T) {
	g := start(t, "")
	g.run("CREATE TABLE t WITH ('history.retention'='300 milliseconds') AS SELECT 1 AS k")
	g.backup()
	// The held file expires in the first round, and must not stand in the way of the second.
	for _, base := range []string{"base_0000003", "base_0000005"} {
		g.run("INSERT INTO t VALUES (2)", "INSERT OVERWRITE TABLE t VALUES (3)")
		g.await("SELECT path FROM sys.files ORDER BY path", base+"/bucket_00000", "delta_0000001_0000001_0000/bucket_00000")
	}
}
