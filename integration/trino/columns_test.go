package trino

// changedColumns has Trino read and write a table after each kind of change to
// its columns. It gets the right rows, or is refused until the files are rewritten.
func (p pair) changedColumns() {
	const all, misread = "SELECT * FROM changed ORDER BY id", "COMPACT 'major'"
	p.SQL(`CREATE TABLE changed (id int, s varchar(2), d decimal(4,1), n smallint, r real) PARTITIONED BY (p int)
		WITH ('orc.bloom.filter.columns'='id,s,n', 'orc.bloom.filter.fpp'='0.05');
		INSERT INTO changed VALUES (1, 'a', 1.5, 7, 0.5, 1)`)
	p.query("INSERT INTO changed VALUES (2, 'b', 2.5, 8, 1.5, 2)")

	p.SQL("ALTER TABLE changed ADD x int, ALTER id TYPE bigint, ALTER s TYPE text, ALTER d TYPE decimal(22,2), ALTER n TYPE int, ALTER p TYPE bigint")
	p.both("SELECT id, s, d, n, p FROM changed WHERE x IS NULL ORDER BY id", "1|a|1.50|7|1", "2|b|2.50|8|2")
	p.both("SELECT id FROM changed WHERE id = 1 AND s = 'a' AND d = 1.5 AND n = 7 AND p = 1", "1")
	p.query("UPDATE changed SET x = id * 10, s = 'longer'")
	p.both(all, "1|longer|1.50|7|0.5|10|1", "2|longer|2.50|8|1.5|20|2")

	// From the second on, each meets a base with no delta.
	for _, step := range []struct {
		change string
		want   []string
	}{
		{"DROP s, DROP d, DROP n", []string{"1|0.5|10|1", "2|1.5|20|2"}},
		{"ADD s text DEFAULT 'new'", []string{"1|0.5|10|new|1", "2|1.5|20|new|2"}},
		{"ALTER r TYPE double precision", []string{"1|0.5|10|new|1", "2|1.5|20|new|2"}},
		{"RENAME x TO y, ADD x int DEFAULT 3", []string{"1|0.5|10|new|3|1", "2|1.5|20|new|3|2"}},
		{"CHANGE x x int AFTER r", []string{"1|0.5|3|10|new|1", "2|1.5|3|20|new|2"}},
	} {
		p.SQL("ALTER TABLE changed %s", step.change)
		p.refused(all, misread)
		p.SQL("ALTER TABLE changed COMPACT 'major' AND WAIT")
		p.both(all, step.want...)
	}
	p.query("INSERT INTO changed VALUES (3, 2.5, 4, 30, 'own', 1)")
	p.query("DELETE FROM changed WHERE y = 10")
	p.SQL("ALTER TABLE changed DROP r, ADD z int DEFAULT 5")
	p.refused("INSERT INTO changed (id, p) VALUES (4, 1)", misread)
	p.Expect(all, "2|3|20|new|5|2", "3|4|30|own|5|1")

	// A bare numeric has files of two scales once it has grown.
	p.SQL("CREATE TABLE grown (n numeric); INSERT INTO grown VALUES (1.5)")
	p.query("INSERT INTO grown VALUES (2.25)")
	p.SQL("INSERT INTO grown VALUES (1 / 3.0)")
	p.query("INSERT INTO grown VALUES (DECIMAL '0.00000000000000000001')")
	p.both("SELECT CAST(sum(n) AS decimal(22,20)) FROM grown", "4.08333333333333333334")
	p.both("SELECT count(*) FROM grown WHERE n = 1.5 OR n = 2.25", "2")

	p.SQL(`CREATE TABLE classic (a int, b int) WITH ('transactional'='false'); INSERT INTO classic VALUES (1, 2);
		ALTER TABLE classic ADD c int, ALTER b TYPE bigint`)
	p.both("SELECT a, b FROM classic WHERE c IS NULL", "1|2")
	p.SQL("ALTER TABLE classic DROP a")
	p.refused("SELECT b FROM classic", "INSERT OVERWRITE")
	p.SQL("INSERT OVERWRITE TABLE classic SELECT * FROM classic")
	p.both("SELECT b FROM classic", "2")
}
