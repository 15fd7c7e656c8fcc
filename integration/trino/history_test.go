package trino

// history has Trino read and write a table whose directory keeps all its old files.
func (p pair) history() {
	const rows = "SELECT id, v, day FROM kept ORDER BY id"
	p.SQL(`CREATE TABLE kept (id int, v int) PARTITIONED BY (day int) TBLPROPERTIES ('history.retention'='1 day');
		INSERT INTO kept VALUES (1, 10, 1), (2, 20, 1), (3, 30, 2)`)
	p.query("UPDATE kept SET v = 11 WHERE id = 1")
	p.SQL("ALTER TABLE kept COMPACT 'minor' AND WAIT")
	p.query("DELETE FROM kept WHERE id = 2")
	p.Expect("SELECT id, v, _change_type FROM table_changes('kept', 0) ORDER BY _version, _change_type, id",
		"1|10|insert", "2|20|insert", "3|30|insert", "1|10|delete", "1|11|insert", "2|20|delete")
	before := p.SQL("SELECT max(version) FROM sys.timeline WHERE table_name = 'kept'")[0]

	p.SQL("ALTER TABLE kept COMPACT 'major' AND WAIT")
	p.SQL("ALTER TABLE kept DROP PARTITION (day = 2)")
	p.both(rows, "1|11|1")
	p.query("INSERT INTO kept VALUES (4, 40, 2), (5, 50, 3)")
	p.both(rows, "1|11|1", "4|40|2", "5|50|3")
	p.SQL("RESTORE TABLE kept TO VERSION %s", before)
	p.both(rows, "1|11|1", "3|30|2")
	p.SQL("TRUNCATE kept")
	p.both(rows)
}
