package backup

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/peer"
)

var withHDFS = flag.Bool("hdfs", false, "also restore on HDFS, which is slow to start")

func TestOnS3(t *testing.T) {
	s3 := peer.FakeS3(t, "access-key", "very-secret")
	s3.MakeBucket("lake")
	restoreOutside(t, fmt.Sprintf("'s3a://lake/t' WITH ('fs.s3a.endpoint'='%s', 'fs.s3a.access.key'='%s', 'fs.s3a.secret.key'='%s')",
		s3.Endpoint, s3.AccessKey, s3.SecretKey), func() []string { return s3.Objects("lake") })
}

func TestOnHDFS(t *testing.T) {
	if !*withHDFS {
		t.Skip("it runs with -hdfs")
	}
	cluster := peer.HDFS(t)
	client := cluster.Client()
	restoreOutside(t, "'hdfs://"+cluster.Address+"/lake/t'", func() (paths []string) {
		must(t, client.Walk("/lake", func(name string, _ fs.FileInfo, err error) error {
			paths = append(paths, name)
			return err
		}))
		return paths
	})
}

// restoreOutside restores a table at a location outside the data directory, whose paths list returns.
func restoreOutside(t *testing.T, location string, list func() []string) {
	g := start(t, "")
	g.run("CREATE TABLE t (k int) LOCATION "+location, "INSERT INTO t VALUES (1)")
	whole, metadata := g.backup("--with-data"), g.backup()
	// The restart has the token renewed.
	g.restart()
	g.run("INSERT INTO t VALUES (2)")
	key, err := os.ReadFile(filepath.Join(g.Dir, "secret.key"))
	secrets, before := err == nil, list()
	content, _ := os.ReadFile(whole)
	if secrets && (strings.Contains(string(content), strings.TrimSpace(string(key))) || strings.Contains(string(content), "very-secret")) {
		t.Error("the backup has a secret")
	}
	withKey := func() string {
		dir := t.TempDir()
		if secrets {
			must(t, os.WriteFile(filepath.Join(dir, "secret.key"), key, 0o600))
		}
		return dir
	}
	setAside := func(delta string) bool {
		return slices.ContainsFunc(list(), func(name string) bool { return strings.Contains(name, "/_set_aside_") && strings.Contains(name, delta) })
	}

	// Trials leave the live original alone.
	dir := newDir(t)
	out := restore(t, dir, whole)
	if says(t, out, "so the table is restored in"); secrets {
		says(t, out, "their key is not in it")
	}
	trial := start(t, dir)
	trial.run("INSERT INTO t VALUES (7)", "ALTER TABLE t COMPACT 'major' AND WAIT", "ALTER TABLE t SET TBLPROPERTIES ('a'='b')")
	trial.want("SELECT * FROM t ORDER BY k", "1", "7")
	trial.run("DROP TABLE t")
	trial.Stop()
	dir = withKey()
	says(t, restore(t, dir, metadata), "so the table is read-only")
	standby := start(t, dir)
	standby.want("SELECT * FROM t", "1")
	standby.fails("INSERT INTO t VALUES (8)", "55000")
	standby.isSound()
	if after := list(); !slices.Equal(before, after) {
		t.Fatalf("the trials turned %q into %q", before, after)
	}
	g.run("INSERT INTO t VALUES (3)")
	g.isSound()

	// The original's own directory needs no leave, even without its metadata.
	g.Kill()
	must(t, os.RemoveAll(filepath.Join(g.Dir, "meta")))
	restore(t, g.Dir, metadata)
	g.restart()
	g.run("INSERT INTO t VALUES (4)")
	g.want("SELECT k, ROW__ID.writeid > 3 FROM t ORDER BY k", "1|f", "4|t")
	if !setAside("delta_0000002_") || !setAside("delta_0000003_") {
		t.Fatalf("the location has %q", list())
	}
	highest := g.run("SELECT max(ROW__ID.writeid) FROM t")[0]

	standby.run("ALTER SYSTEM TAKE OVER LOCATIONS", "INSERT INTO t VALUES (5)")
	standby.want("SELECT k, ROW__ID.writeid > "+highest+" FROM t ORDER BY k", "1|f", "5|t")
	standby.isSound()
	g.fails("INSERT INTO t VALUES (6)", "55000")
	g.Stop()
	// Now it is another's, although the backup says otherwise.
	says(t, restore(t, g.Dir, metadata), "so the table is read-only")
	standby.run("RELEASE BACKUP "+standby.run("SELECT backup_id FROM sys.backups")[0], "ALTER TABLE t COMPACT 'major' AND WAIT")
	standby.await("SELECT count(*) FROM sys.files", "1")
	standby.Stop()

	dir = withKey()
	restore(t, dir, whole, "--take-over")
	heir := start(t, dir)
	heir.run("INSERT INTO t VALUES (9)")
	heir.want("SELECT * FROM t ORDER BY k", "1", "9")
	heir.isSound()
	if !setAside("base_") || matches(filepath.Join(dir, "restored")) > 0 {
		t.Fatalf("the location has %q", list())
	}
}
