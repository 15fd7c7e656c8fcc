package trino

import (
	"fmt"
	"slices"

	"acidgate/integration/peer"
)

// hivesTables has Trino read and write what Hive wrote, with an aborted write among it.
func (p pair) hivesTables() {
	for _, name := range []string{"hive_aborted", "hive_minor"} {
		dir := p.server.TempDir()
		peer.Unpack(p.t, dir, "acid-tables/"+name+"/data.tar.gz")
		p.SQL(`CREATE TABLE %s (id bigint, v string) CLUSTERED BY (id) INTO 3 BUCKETS LOCATION '%s'
			WITH (adopt, 'adopt.aborted.write.ids'='5', 'no_auto_compaction'='true')`, name, dir)
		// The tests of adoption compare the gateway's rows with the reference.
		all := "SELECT id, coalesce(v, '-') FROM " + name + " ORDER BY 1, 2"
		want := p.SQL("%s", all)
		p.both(all, want...)
		p.query("INSERT INTO %s VALUES (9000000000, 'new')", name)
		p.both(all, slices.Concat(want, []string{"9000000000|new"})...)
	}
}

// originalsAlone has both change a base that was made of original files alone.
func (p pair) originalsAlone() {
	p.query("CREATE TABLE originals WITH (transactional = true) AS SELECT * FROM (VALUES 1, 2, 3) s(id)")
	p.SQL("ALTER TABLE originals COMPACT 'major' AND WAIT")
	p.Await("SELECT DISTINCT kind FROM sys.files WHERE table_name = 'originals'", "base")
	p.both("SELECT id FROM originals ORDER BY id", "1", "2", "3")
	p.query("DELETE FROM originals WHERE id = 1")
	p.SQL("UPDATE originals SET id = 4 WHERE id = 2")
	p.both("SELECT id FROM originals ORDER BY id", "3", "4")
}

// noRows runs statements that write no file.
func (p pair) noRows() {
	for i, layout := range []string{"(id int, p int)", "(id int) PARTITIONED BY (p int)"} {
		table := fmt.Sprint("unchanged", i)
		p.SQL("CREATE TABLE %[1]s %[2]s; INSERT INTO %[1]s VALUES (1, 1)", table, layout)
		p.query("UPDATE %s SET id = 0 WHERE id %% 2 = 0", table)
		p.query("INSERT INTO %[1]s SELECT * FROM %[1]s WHERE id %% 2 = 0", table)
		p.both("SELECT * FROM "+table, "1|1")
	}
}
