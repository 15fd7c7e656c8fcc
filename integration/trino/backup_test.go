package trino

import (
	"path/filepath"

	"acidgate/integration/harness"
)

// heldFiles has Trino use tables whose directories keep a backup's files, and not those written since.
func (p pair) heldFiles() {
	const rows = "SELECT id, v, day FROM held ORDER BY id"
	p.SQL(`CREATE TABLE held (id int, v int) PARTITIONED BY (day int); INSERT INTO held VALUES (1, 10, 1), (2, 20, 1), (3, 30, 2);
		CREATE TABLE held_classic (id int) WITH (transactional=false); INSERT INTO held_classic VALUES (1);
		CREATE TABLE held_dropped AS SELECT 1 AS id`)
	p.SQL("UPDATE held SET v = 11 WHERE id = 1")
	if out, err := harness.Command(p.t, "backup", "--url", p.server.URL(), "--out", filepath.Join(p.t.TempDir(), "backup.tar")).CombinedOutput(); err != nil {
		p.t.Fatalf("%v: %s", err, out)
	}
	p.query("DELETE FROM held WHERE id = 2")
	for _, kind := range []string{"minor", "major"} {
		p.SQL("ALTER TABLE held COMPACT '%s' AND WAIT", kind)
		p.both(rows, "1|11|1", "3|30|2")
	}
	p.SQL("ALTER TABLE held DROP PARTITION (day = 2)")
	p.query("INSERT INTO held VALUES (4, 40, 2)")
	p.both(rows, "1|11|1", "4|40|2")
	p.SQL("TRUNCATE held")
	p.both(rows)

	p.SQL("INSERT OVERWRITE TABLE held_classic VALUES (2); DROP TABLE held_dropped")
	p.refused("SELECT * FROM held_classic", "still holds files")
	const create = "CREATE TABLE held_dropped WITH (format = 'ORC') AS SELECT 2 AS id"
	p.refused(create, "already exists")
	p.SQL("CREATE TABLE held_dropped AS SELECT 3 AS id")
	p.both("SELECT * FROM held_dropped", "3")

	p.SQL("RELEASE BACKUP %s", p.SQL("SELECT backup_id FROM sys.backups")[0])
	p.both("SELECT * FROM held_classic", "2")
}
