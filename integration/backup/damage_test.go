package backup

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// refuses starts the server, which must end with an error that has some phrases.
func (g *gateway) refuses(phrases ...string) {
	g.t.Helper()
	if g.TryRestart() {
		g.t.Fatal("the server started")
	}
	says(g.t, g.Log(), phrases...)
}

// acceptLoss starts the server once with the flag's variable.
func (g *gateway) acceptLoss() {
	g.t.Helper()
	g.Env = []string{"GATEWAY_ACCEPT_DATA_LOSS=true"}
	g.restart()
	g.Env = nil
	says(g.t, g.Log(), "accepting a loss of data")
}

func (g *gateway) insert(table string, first, last int) {
	g.t.Helper()
	for n := first; n <= last; n++ {
		g.run(fmt.Sprintf("INSERT INTO %s VALUES (%d)", table, n))
	}
}

// metaFile returns the largest of the metadata's files with an extension.
func (g *gateway) metaFile(ext string) string {
	g.t.Helper()
	names, _ := filepath.Glob(filepath.Join(g.Dir, "meta", "*"+ext))
	if len(names) == 0 {
		g.t.Fatalf("there is no %s file", ext)
	}
	return slices.MaxFunc(names, func(a, b string) int { return usedBytes(g.t, a) - usedBytes(g.t, b) })
}

// usedBytes is a file's size without the zeros at its end.
func usedBytes(t *testing.T, name string) int {
	content, err := os.ReadFile(name)
	must(t, err)
	return len(bytes.TrimRight(content, "\x00"))
}

// flip changes one bit in place.
func flip(t *testing.T, name string, bit int) {
	t.Helper()
	f, err := os.OpenFile(name, os.O_RDWR, 0)
	must(t, err)
	defer f.Close()
	b := []byte{0}
	_, err = f.ReadAt(b, int64(bit/8))
	must(t, err)
	_, err = f.WriteAt([]byte{b[0] ^ 1<<(bit%8)}, int64(bit/8))
	must(t, err)
}

// dataFiles counts the files of rows and deletes under a directory, set aside or not.
func dataFiles(dir string) int {
	return len(slices.DeleteFunc(filesIn(dir), func(name string) bool { return !strings.Contains(name, "bucket_") }))
}

const unattended = "TBLPROPERTIES ('no_auto_compaction'='true')"

func TestDamagedLog(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	g.run("CREATE TABLE t (n int) " + unattended)
	g.insert("t", 1, 40)
	g.Kill()
	log := g.metaFile(".edits")
	used := usedBytes(t, log)
	flip(t, log, used*8/4)
	for range 2 {
		g.refuses(filepath.Base(log)+" is damaged", "gateway restore", "--accept-data-loss")
	}
	if usedBytes(t, log) != used {
		t.Error("the refusal cut the log short")
	}

	g.acceptLoss()
	kept := len(g.run("SELECT n FROM t"))
	if kept == 0 || kept >= 40 {
		t.Fatalf("%d rows are left", kept)
	}
	g.run("INSERT INTO t VALUES (-1)")
	g.Kill()
	g.restart()
	g.want("SELECT count(*), max(n), min(n) FROM t", fmt.Sprintf("%d|%[2]d|-1", kept+1, kept))
	g.isSound()
	g.Stop()
	if got := dataFiles(g.path("t")); got != 41 {
		t.Errorf("%d files are left of 41", got)
	}
}

func TestOlderCopyOfTheMetadata(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	elsewhere := filepath.Join(g.TempDir(), "far")
	g.run("CREATE TABLE t (n int) "+unattended, "CREATE TABLE far (n int) LOCATION '"+elsewhere+"' "+unattended, "BEGIN", "CREATE TABLE late AS SELECT 1 AS n")
	other := &gateway{g.Server, t, g.Connect()}
	other.insert("t", 1, 3)
	other.insert("far", 1, 3)
	dir, older, latest := filepath.Join(g.Dir, "meta"), filepath.Join(t.TempDir(), "meta"), filepath.Join(t.TempDir(), "meta")
	// To this copy, the table that is being created is one whose creation never committed.
	must(t, os.CopyFS(older, os.DirFS(dir)))
	g.run("COMMIT")
	g.insert("t", 4, 6)
	g.insert("far", 4, 6)
	archive := g.backup("--with-data")
	g.Stop()
	putBack := func(from string) {
		must(t, os.RemoveAll(dir))
		must(t, os.CopyFS(dir, os.DirFS(from)))
	}
	must(t, os.CopyFS(latest, os.DirFS(dir)))
	const both = "SELECT (SELECT sum(n) FROM t), (SELECT sum(n) FROM far)"

	putBack(older)
	g.refuses("it ends at version 9, and version 16 was committed", "Put the latest metadata back")
	putBack(latest)
	g.restart()
	g.want(both, "21|21")
	g.Stop()

	putBack(older)
	g.acceptLoss()
	g.want(both, "6|6")
	g.run("INSERT INTO t VALUES (100)", "INSERT INTO far VALUES (100)")
	g.restart()
	g.want(both, "106|106")
	g.isSound()
	g.run("CREATE TABLE late (n int) TBLPROPERTIES ('adopt'='true')")
	g.want("SELECT n FROM late", "1")
	g.Stop()
	if here, there := dataFiles(g.path("t")), dataFiles(elsewhere); here != 7 || there != 7 {
		t.Errorf("%d and %d files are left of 7 each", here, there)
	}

	// The tables have gone another way since, however many commits this has.
	putBack(latest)
	g.refuses("is not the metadata that this data directory last ran on")
	restore(t, g.Dir, archive)
	g.restart()
	g.want(both, "21|21")
}

func TestDamagedTableOfBadger(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	const create, total = "CREATE TABLE t (n int) PARTITIONED BY (p int)", "SELECT count(*), sum(n) FROM t"
	g.run(create, "INSERT INTO t SELECT i, i FROM generate_series(1, 40) i")
	archive := g.backup()
	g.restart()
	damage := func() (name string) {
		name = g.metaFile(".sst")
		flip(t, name, usedBytes(t, name)*8/3)
		return filepath.Base(name)
	}

	// While the server runs, a backup has all that it should, or fails.
	name, out := damage(), filepath.Join(t.TempDir(), "backup.tar")
	says(t, fails(t, "check", "--url", g.URL()), "meta: damaged: ", name)
	says(t, fails(t, "backup", "--url", g.URL(), "--out", out), "no backup was written", "is damaged")
	g.fails("INSERT INTO t VALUES (0, 0)", "XX001")
	g.want(total, "40|820")
	g.Kill()
	g.refuses(name+" does not match its checksums", "gateway restore", "move the metadata directory away")
	g.Args = []string{"--accept-data-loss"}
	g.refuses(name + " does not match its checksums")
	g.Args = nil

	restore(t, g.Dir, archive)
	g.restart()
	g.want(total, "40|820")
	g.Stop()

	damage()
	g.refuses("is damaged")
	must(t, os.Rename(filepath.Join(g.Dir, "meta"), filepath.Join(g.Dir, "meta.damaged")))
	g.restart()
	says(t, g.Log(), "the metadata is gone")
	g.run(create + " TBLPROPERTIES ('adopt'='true')")
	g.restart()
	g.want(total, "40|820")
	g.isSound()
}

func TestStartWithoutMetadataCostsNothing(t *testing.T) {
	t.Parallel()
	g := start(t, "")
	elsewhere := filepath.Join(g.TempDir(), "far")
	g.run("CREATE TABLE t (n int) TBLPROPERTIES ('history.retention'='1 day')", "CREATE TABLE far (n int) LOCATION '"+elsewhere+"' "+unattended,
		"CREATE TABLE buffered (n int) TBLPROPERTIES ('write.buffer'='true')", "CREATE SEQUENCE s", "SELECT nextval('s')")
	g.insert("t", 1, 3)
	past := "SELECT sum(n) FROM t FOR SYSTEM_VERSION AS OF " + g.run("SELECT max(version) FROM sys.timeline")[0]
	g.run("INSERT OVERWRITE TABLE t VALUES (10)")
	g.insert("far", 1, 3)
	g.insert("buffered", 1, 3)
	archive := g.backup()
	g.insert("buffered", 4, 4)
	g.Kill()
	dir, kept := filepath.Join(g.Dir, "meta"), filepath.Join(g.Dir, "meta.kept")
	// The new metadata gives out the same ids and names again.
	startEmpty := func() {
		before := slices.Concat(filesIn(g.path("")), filesIn(elsewhere))
		must(t, os.Rename(dir, kept))
		g.restart()
		says(t, g.Log(), "the metadata is gone")
		g.run("CREATE TABLE t AS SELECT -1 AS n", "DROP TABLE t")
		harness.Eventually(t, "the cleaner to remove that table", func() bool {
			left, _ := filepath.Glob(g.path("t.*"))
			return len(left) == 0
		})
		g.restart()
		g.Stop()
		after := slices.Concat(filesIn(g.path("")), filesIn(elsewhere))
		if gone := slices.DeleteFunc(before, func(name string) bool { return slices.Contains(after, name) }); len(gone) > 0 {
			t.Errorf("%q are gone", gone)
		}
	}
	isWhole := func(buffered string) {
		g.want("SELECT (SELECT sum(n) FROM t), (SELECT sum(n) FROM far), (SELECT sum(n) FROM buffered), nextval('s') > 1", "10|6|"+buffered+"|t")
		g.want(past, "6")
		g.run("INSERT INTO t VALUES (0)", "INSERT INTO far VALUES (0)")
		g.isSound()
		g.Stop()
	}

	startEmpty()
	must(t, os.RemoveAll(dir))
	must(t, os.Rename(kept, dir))
	g.refuses("is not the metadata that this data directory last ran on", "--accept-data-loss")
	g.acceptLoss()
	isWhole("10")

	startEmpty()
	restore(t, g.Dir, archive)
	g.restart()
	isWhole("6")
}

func TestOlderCopyOfTheMetadataOnMinIO(t *testing.T) {
	t.Parallel()
	s3 := peer.MinIO(t, "access-key", "very-secret")
	s3.MakeBucket("lake")
	g := start(t, "")
	g.run(fmt.Sprintf("CREATE TABLE t (n int) LOCATION 's3a://lake/t' WITH ('no_auto_compaction'='true', 'fs.s3a.endpoint'='%s', 'fs.s3a.access.key'='%s', 'fs.s3a.secret.key'='%s')",
		s3.Endpoint, s3.AccessKey, s3.SecretKey))
	g.insert("t", 1, 3)
	dir, older := filepath.Join(g.Dir, "meta"), filepath.Join(t.TempDir(), "meta")
	must(t, os.CopyFS(older, os.DirFS(dir)))
	g.insert("t", 4, 6)
	g.Kill()
	must(t, os.RemoveAll(dir))
	must(t, os.Rename(older, dir))
	g.refuses("has lost acknowledged writes")

	// Without the mark nothing shows the loss, and the cleaner still removes none of the later files.
	must(t, os.Remove(filepath.Join(g.Dir, "last-write")))
	g.restart()
	harness.Eventually(t, "the cleaner to act, or to be kept out by a newer token", func() bool {
		return strings.Contains(g.Log(), "set aside files") || strings.Contains(g.Log(), "does not belong to this server")
	})
	g.want("SELECT sum(n) FROM t", "6")
	if left := slices.DeleteFunc(s3.Objects("lake"), func(key string) bool { return !strings.Contains(key, "bucket_") }); len(left) != 6 {
		t.Errorf("%q are left of 6 files", left)
	}
}
