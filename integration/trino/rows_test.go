package trino

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"acidgate/integration/harness"
)

// sameRows takes a table of every type through each kind of change, and compares
// Trino and the gateway with the model after each.
func (p pair) sameRows(table string, partitioned bool) {
	// Each layout, and each store, is tried both with a write buffer and without.
	buffered := partitioned == strings.HasPrefix(table, "public.")
	p.SQL("%s WITH ('no_auto_compaction'='true', 'write.buffer'='%t')", createTable(table, partitioned), buffered)
	inGateway := selection(table, func(name string, c column, variant int) string {
		return name + "::text = " + forGateway(c, variant) + "::text"
	})
	m := model{}
	// spelled has Trino's text of each kind of row, once it has found them equal
	// to its own literals. That query is too slow to repeat at each step.
	var spelled []string
	for _, s := range steps(partitioned) {
		if s.inTrino {
			p.query(s.apply(m), table)
		} else {
			p.SQL(s.apply(m), table)
		}
		expect := func(reader string, got, want []string) {
			if !slices.Equal(got, want) {
				p.t.Fatalf("after the %s, %s has\n%s\nwant\n%s", s.name, reader, strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
		expect("the gateway", p.SQL("%s", inGateway), m.selected())
		got := p.query("SELECT * FROM %s ORDER BY id", table)
		if spelled == nil {
			expect("Trino", p.query("%s", selection(table, func(name string, c column, variant int) string {
				return name + " IS NOT DISTINCT FROM " + c.trino[variant]
			})), m.selected())
			for _, row := range got[:3] {
				spelled = append(spelled, row[len("0|0|"):len(row)-len("|0")])
			}
		}
		var want []string
		for _, id := range slices.Sorted(maps.Keys(m)) {
			want = append(want, fmt.Sprintf("%d|%d|%s|%d", id, m[id], spelled[id%3], id%2))
		}
		expect("Trino", got, want)
	}
}

func (p pair) trinosOwnTables(database string) {
	const source = "SELECT * FROM (VALUES (1, 'a', 10), (2, 'b', 10), (3, 'c', 20)) s(id, v, day)"
	const layout = ", partitioned_by = ARRAY['day'], bucketed_by = ARRAY['id'], bucket_count = 2"
	for i, with := range []string{"transactional = true", "transactional = true" + layout, "transactional = false", "transactional = false" + layout} {
		table := fmt.Sprint(database, ".made", i)
		p.query("CREATE TABLE %s WITH (%s) AS %s", table, with, source)
		p.query("INSERT INTO %s VALUES (4, 'd', 20), (5, 'e', 30)", table)
		p.SQL("INSERT INTO %s VALUES (6, 'f', 30)", table)
		want := []string{"1|a|10", "2|b|10", "3|c|20", "4|d|20", "5|e|30", "6|f|30"}
		if strings.Contains(with, "true") {
			// Both must give the rows of original files the same ids.
			p.query("DELETE FROM %s WHERE id = 2", table)
			p.SQL("DELETE FROM %s WHERE id = 3", table)
			want = slices.Delete(want, 1, 3)
		}
		p.both("SELECT * FROM "+table+" ORDER BY id", want...)
		location := p.Table(table).Sd.Location
		p.query("DROP TABLE %s", table)
		if dir, local := strings.CutPrefix(location, "file:"); local {
			// Trino could not create the table again, if so much as a checksum file were left.
			harness.Eventually(p.t, dir+" to go", func() bool {
				_, err := os.Stat(dir)
				return errors.Is(err, os.ErrNotExist)
			})
		}
		p.Expect(fmt.Sprintf("SELECT to_regclass('%s') IS NULL", table), "t")
	}
}

// silentDelete has Trino empty a classic table, of which it tells no metastore.
func (p pair) silentDelete(table string) {
	p.SQL("CREATE TABLE %[1]s (id int) WITH (transactional=false); INSERT INTO %[1]s VALUES (1), (2)", table)
	p.both("SELECT sum(id) FROM "+table, "3")
	p.query("DELETE FROM %s", table)
	p.Refuses("SELECT count(*) FROM "+table, "MSCK REPAIR TABLE")
	p.SQL("MSCK REPAIR TABLE %[1]s; INSERT INTO %[1]s VALUES (5)", table)
	p.both("SELECT sum(id) FROM "+table, "5")
}

func (p pair) definitions() {
	p.query("CREATE SCHEMA shop")
	const create = `CREATE TABLE shop.orders (id bigint COMMENT 'key', price real, tags map(varchar, array(row(a decimal(20,2)))), day date)
		COMMENT 'sold' WITH (transactional = true, partitioned_by = ARRAY['day'], bucketed_by = ARRAY['id'], bucket_count = 4)`
	p.query(create)
	p.Expect("SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'shop.orders'::regclass AND attnum IN (1, 2, 4) ORDER BY attnum", "bigint", "real", "date")
	// Trino hashes by version 1, and a lookup by id reads one bucket.
	p.query("INSERT INTO shop.orders (id, day) SELECT n, DATE '2026-01-31' FROM UNNEST(sequence(1, 20)) s(n)")
	p.SQL("INSERT INTO shop.orders (id, day) SELECT n, '2026-01-31' FROM generate_series(1, 20) n")
	p.both("SELECT count(*) FROM shop.orders WHERE id IN (7, 18)", "4")
	if got := p.query("SHOW STATS FOR shop.orders"); !strings.Contains(got[len(got)-1], "|40.0|") {
		p.t.Errorf("the statistics lack the count of 40 rows: %q", got)
	}

	p.query("COMMENT ON TABLE shop.orders IS 'paid'")
	p.query("ALTER TABLE shop.orders RENAME TO shop.sales")
	p.Expect("SELECT obj_description('shop.sales'::regclass, 'pg_class'), col_description('shop.sales'::regclass, 1)", "paid|key")
	p.SQL("CREATE VIEW shop.ids AS SELECT id FROM shop.sales")
	if got := p.query("SHOW TABLES FROM shop"); !slices.Equal(got, []string{"ids", "sales"}) {
		p.t.Errorf("SHOW TABLES gives %q", got)
	}
	p.refused("SELECT * FROM shop.ids", "Hive views are not supported")
	p.refused("DROP TABLE shop.sales", "failed: drop table shop.sales")
	p.refused("ALTER TABLE shop.sales DROP COLUMN price", "changing the columns")
	p.refused("CREATE TABLE shop.other (id int) WITH (format = 'PARQUET')", "other than ORC")
	p.SQL("DROP VIEW shop.ids")
	p.query("DROP TABLE shop.sales")
	p.query(create)
	p.both("SELECT count(*) FROM shop.orders", "0")
	p.query("DROP TABLE shop.orders")
	p.query("DROP SCHEMA shop")
	p.Expect("SELECT count(*) FROM pg_namespace WHERE nspname = 'shop'", "0")
}

// partitionValues has both write the same partitions, which they must spell alike.
func (p pair) partitionValues() {
	p.SQL("CREATE TABLE spelled (id int) PARTITIONED BY (s string, d decimal(6,2), t timestamp, f double precision, b boolean, c char(3))")
	const values = `(%d, 'a/b=c %%: d', 10.50, TIMESTAMP '2026-01-31 12:00:00.5', 1e7, true, 'x'), (%[1]d, NULL, NULL, NULL, NULL, NULL, NULL)`
	p.SQL("INSERT INTO spelled VALUES "+values, 1)
	p.query("INSERT INTO spelled VALUES "+values, 2)
	p.Expect("SELECT count(DISTINCT partition_name) FROM sys.files WHERE table_name = 'spelled'", "2")
	p.both("SELECT id FROM spelled WHERE s = 'a/b=c %: d' AND d = 10.5 AND t = TIMESTAMP '2026-01-31 12:00:00.5' AND f = 1e7 AND b ORDER BY id", "1", "2")
	p.both("SELECT id FROM spelled WHERE s IS NULL AND t IS NULL ORDER BY id", "1", "2")

	p.SQL("CREATE TABLE accented (id int) PARTITIONED BY (s string); INSERT INTO accented VALUES (1, 'żółw'), (2, 'plain')")
	p.both("SELECT id, s FROM accented ORDER BY id", "1|żółw", "2|plain")
}

func (p pair) constraints() {
	p.SQL(`CREATE TABLE checked (id int CHECK (id > 0)); CREATE TABLE strict (id int NOT NULL, u uuid);
		CREATE TABLE strict_classic (id int NOT NULL) WITH ('transactional'='false')`)
	p.refused("INSERT INTO checked VALUES (-1)", "would bypass check constraint")
	p.refused("INSERT INTO strict VALUES (1, NULL), (NULL, NULL)", "NOT NULL")
	p.refused("INSERT INTO strict VALUES (1, 'none')", "no uuid")
	p.refused("INSERT INTO strict_classic VALUES (NULL)", "")
	p.SQL("CREATE TABLE defaulted (id int, v int DEFAULT 7)")
	p.refused("INSERT INTO defaulted (id) VALUES (1)", "cannot apply that column's default")
	p.query("INSERT INTO defaulted VALUES (2, 8)")
	p.refused("MERGE INTO defaulted t USING (VALUES 2, 3) s (id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = 9 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)",
		"cannot apply that column's default")
	p.both("SELECT * FROM defaulted", "2|8")
	p.query("INSERT INTO strict VALUES (2, '%s')", uuid)
	p.both("SELECT id FROM checked UNION ALL SELECT id FROM strict UNION ALL SELECT id FROM strict_classic", "2")
	p.Await("SELECT count(*) FROM sys.transactions WHERE user_name = 'tester'", "0")
}

func (p pair) move() {
	p.SQL("CREATE TABLE moving (id int); INSERT INTO moving VALUES (1)")
	p.query("INSERT INTO moving VALUES (2)")
	p.SQL("ALTER TABLE moving MOVE TO '%s'", p.server.TempDir())
	p.query("UPDATE moving SET id = id + 10")
	p.both("SELECT id FROM moving ORDER BY id", "11", "12")
	p.SQL("ALTER TABLE moving MOVE TO '%s/_hidden'", p.server.TempDir())
	p.refused("SELECT * FROM moving", "would seem empty")
	p.query("DROP TABLE moving")
}

// adopted has Trino use the directory of another table as an external one, and an
// adopted one whose row ids have statement numbers.
func (p pair) adopted() {
	p.SQL("CREATE TABLE flat (id int) WITH ('transactional'='false'); INSERT INTO flat VALUES (1), (2)")
	file := filepath.Join(strings.TrimPrefix(p.Table("public.flat").Sd.Location, "file:"), "000000_0")
	external, numbered := p.server.TempDir(), p.server.TempDir()
	for _, dir := range []string{external, filepath.Join(numbered, "delta_0000001_0000001_0001")} {
		data, err := os.ReadFile(file)
		p.OK(errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "000000_0"), data, 0o644)))
	}
	p.query("CREATE TABLE elsewhere (id int) WITH (external_location = 'file://%s')", external)
	p.both("SELECT id FROM elsewhere ORDER BY id", "1", "2")
	p.query("DROP TABLE elsewhere")
	_, err := os.Stat(filepath.Join(external, "000000_0"))
	p.OK(err)

	p.SQL("CREATE TABLE numbered (id int) LOCATION '%s' TBLPROPERTIES ('adopt'='true')", numbered)
	p.SQL("ALTER TABLE numbered COMPACT 'major' AND WAIT")
	p.refused("UPDATE numbered SET id = 0", "statement numbers")
	p.query("INSERT INTO numbered VALUES (3)")
	p.SQL("INSERT OVERWRITE TABLE numbered SELECT * FROM numbered")
	p.query("DELETE FROM numbered WHERE id = 1")
	p.both("SELECT id FROM numbered ORDER BY id", "2", "3")
}
