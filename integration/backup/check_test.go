package backup

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	g := start(t, "")
	g.run("CREATE TABLE t (k int, v text) PARTITIONED BY (p int) CLUSTERED BY (k) INTO 2 BUCKETS", `CREATE TABLE "Plain; one" (k int) WITH (transactional=false)`,
		"INSERT INTO t SELECT i, 'v' || i, i % 3 FROM generate_series(1, 60) i", "UPDATE t SET v = 'w' WHERE k < 20", `INSERT INTO "Plain; one" VALUES (1)`,
		"ALTER TABLE t PARTITION (p = 2) COMPACT 'major' AND WAIT", "CREATE VIEW v AS SELECT 1")
	// The cache now has every value, and must not hide the damage.
	g.run("SELECT * FROM t")
	g.isSound()

	const first, stray = "delta_0000001_0000001_0000", "delta_0000099_0000099_0000"
	flipByte(t, g.path("t/p=0/"+first+"/bucket_00000"))
	must(t, os.Remove(g.path("t/p=0/"+first+"/bucket_00001")))
	must(t, os.Truncate(g.path("t/p=1/"+first+"/bucket_00001"), 10))
	must(t, os.CopyFS(g.path("t/p=1/"+stray), os.DirFS(g.path("t/p=1/"+first))))
	for _, name := range []string{"t/p=2/base_0000002/bucket_00007", "t/_ignored", "plain%3B%20one/notes"} {
		must(t, os.WriteFile(g.path(name), []byte("x"), 0o600))
	}
	var found []string
	for _, line := range g.run("CHECK TABLE t") {
		found = append(found, strings.Join(strings.Split(line, "|")[1:3], " "))
	}
	want := []string{
		"p=0/" + first + "/bucket_00000 damaged", "p=0/" + first + "/bucket_00001 missing", "p=1/" + first + "/bucket_00001 damaged",
		"p=1/" + stray + " stray", "p=2/base_0000002/bucket_00007 stray",
	}
	if !slices.Equal(found, want) {
		t.Errorf("found %q, want %q", found, want)
	}
	says(t, fails(t, "check", "--url", g.URL()), "public.t: damaged:", "checksum mismatch", "public.t: missing:", stray, "found 6 problem(s)")
	says(t, fails(t, "check", "--url", g.URL(), "--table", `public."Plain; one"`), "notes", "found 1 problem(s)")
	says(t, fails(t, "check", "--url", g.URL(), "--table", "absent"), "does not exist")
	says(t, fails(t, "check", "--url", g.URL(), "--table", "t; DROP TABLE t"), "is not a table's name")
	g.fails("CHECK TABLE v", "42809")
}
