package adopt

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acidgate/integration/peer"
)

const (
	events  = "(id bigint, v string) CLUSTERED BY (id) INTO 3 BUCKETS"
	adopted = " WITH ('adopt'='true'" + abortFive + ")"
)

// edited returns files with some added, and without those whose paths hold one of the parts.
func edited(files, added map[string][]byte, removed ...string) map[string][]byte {
	files = maps.Clone(files)
	maps.Copy(files, added)
	for _, part := range removed {
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.Contains(name, part) })
	}
	return files
}

// renamed returns files with a part of their paths replaced.
func renamed(files map[string][]byte, from, to string) map[string][]byte {
	out := map[string][]byte{}
	for name, content := range files {
		out[strings.Replace(name, from, to, 1)] = content
	}
	return out
}

// beside returns Hive's minor compaction, as Hive 4 names it, beside its inputs.
func beside(t *testing.T) map[string][]byte {
	return edited(peer.Archive(t, "acid-tables/hive_aborted/data.tar.gz"),
		renamed(peer.Archive(t, "acid-tables/hive_minor/data.tar.gz"), "1_0000006/", "1_0000006_v0000042/"))
}

func TestRefusalsTouchNothing(t *testing.T) {
	hive, g := peer.Archive(t, "acid-tables/hive_aborted/data.tar.gz"), start(t)
	const first = "delta_0000001_0000001_0000/bucket_00000"
	plain := peer.Archive(t, "acid-tables/insert_only/data.tar.gz")
	for i, c := range []struct {
		files                   map[string][]byte
		definition, code, words string
	}{
		{hive, events, "42P17", "'adopt'='true'"},
		{nil, events + adopted, "42P17", "no files to adopt"},
		{hive, "(id bigint)" + adopted, "42804", `"v" is not declared`},
		{hive, "(id int, v string)" + adopted, "42804", "cannot be read as int"},
		{hive, "(id double, v string)" + adopted, "42804", "cannot be read as double"},
		{edited(hive, map[string][]byte{"base_0000007/_orc_acid_version": []byte("2")}), events + adopted, "55000", "If write 7 aborted"},
		{hive, "(id bigint, v string NOT NULL)" + adopted, "23502", "NOT NULL"},
		{hive, "(id bigint CHECK (id > 0), v string)" + adopted, "23514", "is violated by some row"},
		{hive, "(id bigint, v string) CLUSTERED BY (id) INTO 4 BUCKETS" + adopted, "42P16", "which is 2 here"},
		{hive, "(id bigint, v string) CLUSTERED BY (v) INTO 3 BUCKETS" + adopted, "42P16", "belongs in bucket"},
		{hive, events + " WITH (adopt, bucketing_version=1)", "42P16", "which is 1 here"},
		{hive, events + " PARTITIONED BY (p int)" + adopted, "XX001", "p=value"},
		{hive, events + " WITH (adopt, transactional=false)", "XX001", "part of a transactional table"},
		{hive, events + " WITH (external)", "XX001", "without EXTERNAL"},
		{renamed(hive, "", "p=1/"), events + adopted, "XX001", "PARTITIONED BY"},
		{renamed(hive, "", "p=01/"), events + " PARTITIONED BY (p int)" + adopted, "55000", `"p=1"`},
		{renamed(hive, "", "p=x/"), events + " PARTITIONED BY (p int)" + adopted, "XX001", "not the name of a partition"},
		{edited(hive, map[string][]byte{"notes.txt": []byte("hello")}), events + adopted, "XX001", "notes.txt"},
		{edited(hive, map[string][]byte{first: hive[first][:500]}), events + adopted, "XX001", "damaged"},
		{edited(hive, map[string][]byte{first + "_1": hive[first]}), events + adopted, "XX001", "failed attempt"},
		{edited(hive, map[string][]byte{"_staging_0000006/1": hive[first]}), events + adopted, "55000", "write 6 may not have finished"},
		{edited(beside(t), nil, "delete_delta_0000001_0000006"), events + adopted, "55000", "may not have finished"},
		{edited(beside(t), nil, "v0000042/bucket_00001"), events + adopted, "55000", "delta_0000001_0000006_v0000042"},
		{beside(t), events + " WITH (adopt)", "55000", "differ in 1 of"},
		{edited(plain, map[string][]byte{"base_0000002_v0000007/000000_0": plain["delta_0000001_0000001_0000/00000_0"]}),
			"(id bigint, v string) WITH (adopt)", "55000", "may not have finished"},
	} {
		dir := t.TempDir()
		peer.WriteFiles(t, dir, c.files)
		g.fails(fmt.Sprintf("CREATE TABLE t%d %s LOCATION '%s'", i, c.definition, dir), c.code, c.words)
		untouched(t, dir, c.files)
	}
	g.want("SHOW TABLES")
}

func TestObsoleteDirectoriesGoWithTheNextCompaction(t *testing.T) {
	files := edited(beside(t), map[string][]byte{
		"_SUCCESS": {}, "_notes/readme": []byte("mine"), "_compaction_0000001/000001": []byte("stale"),
		"delta_0000007_0000007_0000/.bucket_00000.crc": []byte("crc"), "base_0000005/bucket_00000": []byte("an aborted overwrite"),
	})
	rows, dir, g := archived(t, "hive_minor", "", "", "", 0).rows, t.TempDir(), start(t)
	peer.WriteFiles(t, dir, files)
	g.tells("CREATE TABLE t (id bigint CHECK (id <> 999), v string, later int) CLUSTERED BY (id) INTO 3 BUCKETS LOCATION '"+dir+"'"+adopted,
		"until the next compaction: 10.", `no file has column "later"`)
	g.crash()
	g.want("SELECT id, v FROM t", rows...)
	untouched(t, dir, files, "_owner")
	g.run("ALTER TABLE t COMPACT 'major' AND WAIT")
	g.want("SELECT id, v FROM t", rows...)
	awaitOnly(t, dir, "_owner", "_SUCCESS", "_notes", "base_0000007/")
	g.run("DROP TABLE t")
	awaitOnly(t, dir, "_SUCCESS", "_notes")
	untouched(t, dir, map[string][]byte{"_SUCCESS": {}, "_notes/readme": []byte("mine")})
}

func TestEmptyBases(t *testing.T) {
	r, g := archived(t, "hive_aborted", "", "", "", 0), start(t)
	base, aborted, cleaned := map[string][]byte{"base_0000007/_orc_acid_version": []byte("2")}, t.TempDir(), t.TempDir()
	peer.WriteFiles(t, aborted, edited(r.files, base))
	g.run("CREATE TABLE aborted " + events + " LOCATION '" + aborted + "' WITH (adopt, 'adopt.aborted.write.ids'='5,7')")
	g.want("SELECT * FROM aborted", r.rows...)
	peer.WriteFiles(t, cleaned, base)
	g.tells("CREATE TABLE cleaned "+events+" LOCATION '"+cleaned+"' WITH (adopt)", "the next write id is 8")
	g.want("SELECT * FROM cleaned")
}

// A streaming writer's batch in which nothing has committed.
func TestLeftoversOfAnEmptyTableAreNoForeignWrite(t *testing.T) {
	const bucket = "delta_0000001_0000010/bucket_00000"
	files, dir, g := map[string][]byte{bucket: []byte("ORC"), bucket + "_flush_length": make([]byte, 8)}, t.TempDir(), start(t)
	peer.WriteFiles(t, dir, files)
	g.run("CREATE TABLE t "+events+" LOCATION '"+dir+"' WITH (adopt)", "INSERT INTO t VALUES (1, 'a')")
	g.crash()
	g.run("INSERT INTO t VALUES (2, 'b')")
	g.want("SELECT count(*) FROM t", "2")
	peer.WriteFiles(t, dir, map[string][]byte{"delta_0009000_0009000_0000/bucket_00000": []byte("ORC")})
	g.crash()
	g.fails("INSERT INTO t VALUES (3, 'c')", "55006", "another system has written")
}

func TestOnlyAdministratorsTakeInFiles(t *testing.T) {
	g := start(t)
	g.run("CREATE ROLE ann", "GRANT CREATE ON SCHEMA public TO ann", "CREATE EXTERNAL TABLE e (k int) PARTITIONED BY (p int)", "ALTER TABLE e OWNER TO ann",
		"SET ROLE ann", "CREATE TABLE classic (k int) WITH (transactional=false)")
	for _, sql := range []string{
		"CREATE TABLE t (k int) WITH (adopt)", "CREATE EXTERNAL TABLE t (k int)", "CREATE TABLE t (k int) TBLPROPERTIES ('EXTERNAL'='TRUE')",
		"MSCK REPAIR TABLE e", "ALTER TABLE e RECOVER PARTITIONS", "ALTER TABLE e ADD PARTITION (p = 1)",
		"ALTER TABLE classic SET TBLPROPERTIES ('transactional'='true')",
	} {
		g.fails(sql, "42501", "permission denied")
	}
}

func TestUnfinishedAdoptionLeavesNoTrace(t *testing.T) {
	r, dir, g := archived(t, "hive_aborted", abortFive, "", "", 0), t.TempDir(), start(t)
	peer.WriteFiles(t, dir, r.files)
	g.run("BEGIN", r.create(dir))
	g.want(r.query, r.rows...)
	g.on("other").fails("CREATE TABLE u "+events+" LOCATION '"+dir+"'"+adopted, "42P17", "overlaps")
	g.fails("DELETE FROM hive_aborted", "25001", "Commit the adoption first")
	g.run("ROLLBACK")
	g.run("BEGIN", "SAVEPOINT s", r.create(dir), "ROLLBACK TO s", "COMMIT")
	g.run("BEGIN", r.create(dir), "DROP TABLE hive_aborted", "COMMIT")
	g.run("BEGIN", r.create(dir))
	g.crash()

	// Hive has not been stopped.
	g.run("BEGIN", r.create(dir))
	late := map[string][]byte{"delta_0000007_0000007_0000/bucket_00000": {}}
	peer.WriteFiles(t, dir, late)
	g.fails("COMMIT", "55006", "changed while it was being adopted")
	untouched(t, dir, edited(r.files, late))
}

func TestFirstWriteNoticesThatHiveWentOn(t *testing.T) {
	r, root, g := archived(t, "hive_aborted", abortFive, "", "", 0), t.TempDir(), start(t)
	dir, moved := filepath.Join(root, "t"), filepath.Join(root, "moved")
	peer.WriteFiles(t, dir, edited(r.files, nil, "delta_0000006"))
	g.run(r.create(dir))
	peer.WriteFiles(t, dir, r.files)
	for range 2 {
		g.fails("INSERT INTO hive_aborted VALUES (1000, 'new')", "55006", "delta_0000006_0000006")
		g.crash()
	}
	untouched(t, dir, r.files, "_owner")
	if err := os.Rename(dir, moved); err != nil {
		t.Fatal(err)
	}
	g.run("DROP TABLE hive_aborted", r.create(moved), "INSERT INTO hive_aborted VALUES (1000, 'new')")
	g.want(r.query, append(r.rows, "1000|new")...)
}

// An original file can have the name that a classic table's write would get.
func TestSweepSparesOriginalFiles(t *testing.T) {
	files, dir, g := placed(t, map[string]string{
		"000000_0": "presto-original-buckets/000000_0", "000000_0_copy_7": "presto-original-buckets/000001_0", "part-00000.orc": "presto-original-buckets/000002_0",
	}), t.TempDir(), start(t)
	peer.WriteFiles(t, dir, files)
	g.run("CREATE TABLE t "+dummy+", 'adopt'='true') LOCATION '"+dir+"'", "DELETE FROM t WHERE id = 5")
	peer.WriteFiles(t, dir, map[string][]byte{"delta_0000010_0000010_0000/bucket_00000": []byte("a write that the crash cuts short")})
	g.crash()
	awaitOnly(t, dir, "_owner", "000000_0", "part-", "delete_delta_0000009", "_set_aside_")
	g.want("SELECT count(*), count(DISTINCT row__id) FROM t", "11|11")
	g.run("ALTER TABLE t MOVE TO '" + filepath.Join(t.TempDir(), "t") + "'")
	awaitOnly(t, dir, "_set_aside_")
	g.want("SELECT count(*) FROM t", "11")
}

func TestRecoveryWithoutMetadata(t *testing.T) {
	g, dir := start(t), t.TempDir()
	tables := map[string]string{
		"inside":  "(k int, f float, u uuid, j jsonb, at time) CLUSTERED BY (k) INTO 3 BUCKETS PARTITIONED BY (p string) WITH (%s)",
		"outside": "(k int, f float, u uuid, j jsonb, at time, p string) LOCATION '" + dir + "' WITH (%s)",
		"classic": "(k int, f float, u uuid, j jsonb, at time, p string) WITH (transactional=false, %s)",
	}
	rows := map[string][]string{}
	g.run("CREATE TABLE anchor (k int)")
	for name, definition := range tables {
		insert := "INSERT INTO " + name + ` SELECT i, i / 10.0, gen_random_uuid(), '{"b": [1.0], "a": null}', '12:00', 'a/' || i % 2 FROM generate_series(1, 20) i`
		g.run("CREATE TABLE "+name+" "+fmt.Sprintf(definition, "bucketing_version=1"), insert, insert)
		if name != "classic" {
			// The snapshot keeps the cleaner from what is overwritten and compacted.
			g.on(name).run("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT count(*) FROM anchor")
			g.run(strings.Replace(insert, "INTO", "OVERWRITE TABLE", 1), insert, "DELETE FROM "+name+" WHERE k % 3 = 0",
				"ALTER TABLE "+name+" COMPACT 'major' AND WAIT", "UPDATE "+name+" SET f = -f WHERE k < 9", insert,
				"ALTER TABLE "+name+" COMPACT 'minor' AND WAIT", "DELETE FROM "+name+" WHERE k = 1")
		}
		rows[name] = g.rows("SELECT * FROM " + name)
	}
	g.Kill()
	if err := os.RemoveAll(filepath.Join(g.Dir, "meta")); err != nil {
		t.Fatal(err)
	}
	g.Restart()
	g.clients = g.Clients()
	for name, definition := range tables {
		g.tells("CREATE TABLE "+name+" "+fmt.Sprintf(definition, "adopt"),
			map[string]string{"inside": "bucketing_version 1", "outside": "belonged to another gateway", "classic": "next write id is 3"}[name])
		g.want("SELECT * FROM "+name, rows[name]...)
		g.run("INSERT INTO " + name + " SELECT * FROM " + name)
		if name != "classic" {
			g.run("ALTER TABLE " + name + " COMPACT 'major' AND WAIT")
		}
		g.want("SELECT * FROM "+name, append(rows[name], rows[name]...)...)
	}
	g.want("CHECK ALL TABLES")
	awaitOnly(t, dir, "_owner", "base_0000009/")
}

func TestAdoptionKeepsTheFormerOwnerOut(t *testing.T) {
	former, g, dir := start(t), start(t), t.TempDir()
	create := "CREATE TABLE t (k int) LOCATION '" + dir + "'"
	former.run(create, "INSERT INTO t VALUES (1)")
	g.run("BEGIN", create+" WITH (adopt)")
	former.run("INSERT INTO t VALUES (2)")
	g.fails("COMMIT", "55006", "changed")
	former.run("INSERT INTO t VALUES (3)")
	g.run(create + " WITH (adopt)")
	former.fails("INSERT INTO t VALUES (4)", "55000", "does not belong to this server")
	g.want("SELECT * FROM t", "1", "2", "3")
}

func TestAdoptionChecksKeysAndResumesSequences(t *testing.T) {
	dir, g := t.TempDir(), start(t)
	g.rows("CREATE TABLE former (id int, v int) LOCATION '"+dir+"'", "INSERT INTO former VALUES (1, 0), (7, 0)")
	g = start(t)
	location := " LOCATION '" + dir + "'" + adopted
	if err := g.try("CREATE TABLE t (id int, v int UNIQUE)" + location).Err; err == nil || err.Code != "23505" {
		t.Fatalf("adopting a duplicate gave %v", err)
	}
	g.rows("CREATE TABLE t (id serial PRIMARY KEY, v int)" + location)
	g.want("INSERT INTO t DEFAULT VALUES RETURNING id", "8")
}
