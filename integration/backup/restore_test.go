package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

func TestRestoreOfMetadata(t *testing.T) {
	g, first, second := start(t, ""), t.TempDir(), t.TempDir()
	tables := map[string]string{
		"updated": "(k int, p int)", "dropped": "(k int, p int)", "overwritten": "(k int, p int) WITH (transactional=false)",
		"pruned": "(k int) PARTITIONED BY (p int)", "moved": "(k int, p int) LOCATION '" + first + "'",
	}
	for name, definition := range tables {
		g.run("CREATE TABLE "+name+" "+definition, "INSERT INTO "+name+" VALUES (1, 1), (2, 2)")
	}
	g.run("CREATE SEQUENCE s", "SELECT nextval('s')", "CREATE ROLE ann LOGIN PASSWORD 'x'", "GRANT SELECT ON updated TO ann",
		"CREATE TEMPORARY TABLE passing AS SELECT 1 AS k")
	g.run("CREATE TABLE buffered (k int, p int) WITH ('write.buffer'='true')", "INSERT INTO buffered VALUES (1, 1), (2, 2)")
	tables["buffered"] = ""
	archive := g.backup("--keep", "2d")
	if content, _ := os.ReadFile(archive); strings.Contains(string(content), "passing") || !strings.Contains(string(content), "pruned") {
		t.Error("the backup has a temporary table, or lacks another")
	}
	g.run("UPDATE updated SET k = 10", "INSERT INTO updated VALUES (3, 3)", "DROP TABLE dropped", "CREATE TABLE dropped AS SELECT 7 AS k",
		"INSERT OVERWRITE TABLE overwritten VALUES (9, 9)", "ALTER TABLE pruned DROP PARTITION (p = 1)", "INSERT INTO pruned VALUES (3, 3)",
		"ALTER TABLE moved MOVE TO '"+second+"'", "INSERT INTO buffered VALUES (3, 3)", "CHECKPOINT")
	// The hold outlasts the process, and the next write ids lie beyond the lease that the backup knows.
	g.Kill()
	g.restart()
	g.want("SELECT state, with_data, keep_until - started_time, user_name FROM sys.backups", "held|f|2 days|admin")
	highest := g.run("INSERT INTO updated VALUES (4, 4)", "ALTER TABLE updated COMPACT 'major' AND WAIT", "SELECT max(ROW__ID.writeid) FROM updated")[0]
	// Only what the backup names is held.
	g.await("SELECT path FROM sys.files WHERE table_name = 'updated' AND state = 'obsolete'", "delta_0000001_0000001_0000/bucket_00000")
	if matches(g.path("pruned/p=1/delta_*")) != 1 || matches(g.path("pruned/p=1/base_*/bucket_00000")) != 1 {
		t.Errorf("a reader of the directory needs the base that hides a dropped partition: %q", filesIn(g.path("pruned")))
	}
	says(t, fails(t, "restore", "--data", g.Dir, "--in", archive), "is in use")
	g.Stop()

	verify := func() {
		t.Helper()
		g.restart()
		for name := range tables {
			g.want("SELECT * FROM "+name+" ORDER BY k", "1|1", "2|2")
			g.run("INSERT INTO " + name + " VALUES (5, 5)")
		}
		g.want("SELECT ROW__ID.writeid > "+highest+" FROM updated WHERE k = 5", "t")
		g.want("SELECT nextval('s') > 1, has_table_privilege('ann', 'updated', 'SELECT')", "t|t")
		g.isSound()
	}
	says(t, restore(t, g.Dir, archive), "public.updated: what is not part of the backup is now in", "The former metadata is now in", "dropped.")
	verify()
	if matches(g.path("updated/_set_aside_*/base_*/bucket_00000")) != 1 || matches(g.path("pruned/_set_aside_*/p=3/delta_*/bucket_00000")) != 1 ||
		matches(g.path("pruned/p=3")) != 0 || matches(filepath.Join(g.Dir, "meta.set-aside-*/MANIFEST")) != 1 || matches(second+"/delta_*") != 1 {
		t.Errorf("what is newer was not set aside: %q", filesIn(g.Dir))
	}

	g.run("ALTER TABLE moved COMPACT 'major' AND WAIT")
	g.Kill()
	must(t, os.RemoveAll(filepath.Join(g.Dir, "meta")))
	restore(t, g.Dir, archive)
	verify()
}

func TestHoldsEnd(t *testing.T) {
	g := start(t, "")
	gone := func() bool { return matches(g.path("t*")) == 0 }
	g.run("CREATE TABLE t AS SELECT 1 AS k", "CREATE TABLE other AS SELECT 1 AS k")
	g.backup("--with-data")
	g.want("SHOW BACKUPS")
	archive := g.backup()
	g.run("DROP TABLE t")
	id := g.run("SELECT backup_id FROM sys.backups")[0]
	g.run("BEGIN", "SAVEPOINT backup", "RELEASE backup", "COMMIT", "RELEASE BACKUP "+id)
	g.fails("RELEASE BACKUP "+id, "42704")
	harness.Eventually(t, "the cleaner", gone)

	g.run("CREATE TABLE t AS SELECT 'other rows' AS k")
	g.backup("--keep", "300ms")
	g.run("DROP TABLE t")
	harness.Eventually(t, "the hold to expire", gone)
	g.want("SHOW BACKUPS")
	g.Stop()

	before := filesIn(g.Dir)
	says(t, fails(t, "restore", "--data", g.Dir, "--in", archive), "1 file(s)", "public.t:", "nothing was restored")
	if after := filesIn(g.Dir); !slices.Equal(before, after) {
		t.Errorf("a refused restore turned %q into %q", before, after)
	}
	restore(t, g.Dir, archive, "--allow-missing")
	g.restart()
	g.want("SELECT * FROM other", "1")
	g.fails("SELECT * FROM t", "58P01")
}

func TestRestoreRepairsAndCanBeRunAgain(t *testing.T) {
	g := start(t, "")
	g.run("CREATE TABLE a AS SELECT 1 AS k", "CREATE TABLE b AS SELECT 2 AS k")
	archive := g.backup("--with-data")
	g.run("INSERT INTO a VALUES (3)")
	g.Stop()
	flipByte(t, g.path("a/delta_0000001_0000001_0000/bucket_00000"))
	// This stops the restore after it has changed the first table.
	must(t, os.RemoveAll(g.path("b")))
	must(t, os.WriteFile(g.path("b"), nil, 0o600))
	says(t, fails(t, "restore", "--data", g.Dir, "--in", archive), "run again")
	says(t, fails(t, "serve", "--data", g.Dir, "--listen", "127.0.0.1:0"), "has not finished")

	must(t, os.Remove(g.path("b")))
	restore(t, g.Dir, archive)
	g.restart()
	g.want("SELECT k FROM a UNION ALL SELECT k FROM b ORDER BY k", "1", "2")
	g.isSound()
	if matches(g.path("a/_set_aside_*/delta_*/bucket_00000")) != 2 || matches(g.path("?/delta_*/_orc_acid_version")) != 2 {
		t.Errorf("the data directory has %q", filesIn(g.Dir))
	}
}

func TestHistorySurvives(t *testing.T) {
	g := start(t, "")
	g.run("CREATE TABLE t (k int) WITH ('history.retention'='1 day')", "INSERT INTO t VALUES (1)")
	past := fmt.Sprintf("SELECT * FROM t FOR SYSTEM_VERSION AS OF %s", g.run("SELECT max(version) FROM sys.timeline")[0])
	g.run("UPDATE t SET k = 2", "ALTER TABLE t COMPACT 'major' AND WAIT")
	g.isSound()
	whole, metadata := g.backup("--with-data"), g.backup()
	g.run("DROP TABLE t")
	g.Stop()

	for dir, archive := range map[string]string{newDir(t): whole, g.Dir: metadata} {
		restore(t, dir, archive)
		restored := start(t, dir)
		restored.want(past, "1")
		restored.want("SELECT * FROM t", "2")
		must(t, os.RemoveAll(restored.path("t/delta_0000001_0000001_0000")))
		says(t, fails(t, "check", "--url", restored.URL()), "missing", "found 1 problem")
		restored.Stop()
	}
	says(t, restore(t, g.Dir, metadata), "public.t: versions before")
	g.restart()
	g.fails(past, "55000")
	g.isSound()
}
