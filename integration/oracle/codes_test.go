package oracle

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// TestGroupsOfManyStrings groups enough rows that scans number the strings: in dictionaries, in
// small files, in a joined table and in the transaction's own rows.
func TestGroupsOfManyStrings(t *testing.T) {
	p := newPair(t)
	for _, sql := range []string{
		`CREATE TABLE facts AS SELECT n AS id, n % 997 AS item, (ARRAY['', 'a', 'ab', 'a longer string than most'])[n % 5] AS kind,
			(ARRAY['b', '', 'é'])[n % 7]::varchar(3) AS flag FROM generate_series(1, 70000) n`,
		`CREATE TABLE items AS SELECT n AS item, nullif('name ' || n % 400, 'name 7') AS name, nullif(repeat('x', n % 3 * 100), '') AS class FROM generate_series(1, 990) n`,
		`INSERT INTO facts VALUES (0, 1, 'new', NULL), (-1, NULL, NULL, 'new')`,
		`DELETE FROM facts WHERE id % 50 = 1`,
		`BEGIN`,
		`INSERT INTO facts VALUES (-2, 2, 'own', 'own'), (-3, 3, 'a', 'b')`,

		`SELECT kind, count(*), sum(id) FROM facts GROUP BY 1`,
		`SELECT flag, id % 2, kind, count(*), max(kind) FROM facts GROUP BY kind, flag, 2 HAVING kind > '' OR kind IS NULL`,
		`SELECT kind, flag, grouping(kind, flag), count(*) FROM facts GROUP BY CUBE (kind, flag)`,
		`SELECT name, class, kind, sum(id) FROM facts JOIN items USING (item) GROUP BY 1, 2, 3`,
		`SELECT class, name, sum(id) FROM facts JOIN items USING (item) WHERE name LIKE '%1%' GROUP BY ROLLUP (1, 2)`,
		`SELECT class, kind, count(*) FROM facts LEFT JOIN items USING (item) GROUP BY 1, 2`,
		`SELECT class, kind, count(*) FROM facts FULL JOIN items ON facts.item = items.item + 500 GROUP BY 1, 2`,
		`SELECT * FROM (SELECT name, upper(name), count(*) FROM facts JOIN items USING (item) GROUP BY 1) g WHERE upper LIKE '%11' ORDER BY name LIMIT 3`,
		`SELECT kind, (SELECT count(*) FROM items WHERE length(class) > length(kind) * 10), rank() OVER (ORDER BY kind) FROM facts GROUP BY kind`,
		`SELECT item, (SELECT kind FROM facts WHERE facts.item = items.item GROUP BY kind ORDER BY count(*), kind LIMIT 1) FROM items WHERE item < 9`,
		`WITH g AS (SELECT kind, flag, count(*) FROM facts GROUP BY 1, 2) SELECT a.kind, sum(b.count) FROM g a JOIN g b USING (flag) GROUP BY 1`,
	} {
		if p.agree(t, sql, leniency{}).failed() {
			t.Fatalf("PostgreSQL refuses %s", sql)
		}
	}
	if plan, _ := run(t, p.gateway, "EXPLAIN ANALYZE SELECT count(*) FROM facts GROUP BY kind, flag", leniency{}); !strings.Contains(plan.String(), "Group Key: facts.kind, facts.flag") {
		t.Errorf("the keys are not shown in %s", plan)
	}
}

// TestStringsOfSmallFiles reads many small files, whose strings a scan joins in dictionaries.
func TestStringsOfSmallFiles(t *testing.T) {
	p := newPair(t)
	for conn, sql := range map[*pgconn.PgConn]string{
		p.gateway:  `CREATE TABLE small (id int, code char(4), note varchar(9), none text) PARTITIONED BY (part text)`,
		p.postgres: `CREATE TABLE small (id int, code char(4), note varchar(9), none text, part text)`,
	} {
		if _, err := conn.Exec(t.Context(), sql).ReadAll(); err != nil {
			t.Fatal(err)
		}
	}
	for _, sql := range []string{
		`INSERT INTO small SELECT n, (ARRAY['a', 'ab ', '', 'abcd'])[n % 5], (ARRAY['a ', 'é', ''])[n % 4], NULL, 'p' || n % 21 FROM generate_series(1, 70000) n`,
		`ALTER TABLE small ADD COLUMN late text DEFAULT 'given'`,
		`DELETE FROM small WHERE id % 50 = 1`,
		`CHECKPOINT`,
		`SELECT code, note, none, late, count(*), min(part) FROM small GROUP BY 1, 2, 3, 4`,
		`SELECT part, note, count(*) FROM small WHERE code = 'ab' AND late = 'given' GROUP BY 1, 2`,
		`SELECT code, length(code), note || '|', part FROM small WHERE note IN ('a ', '') AND code < 'abc' AND id < 60`,
		`SELECT count(*) FROM small a JOIN (SELECT * FROM small WHERE id < 9) b USING (note, part)`,
		`UPDATE small SET late = code WHERE note = 'é' AND id % 3 = 0`,
		`SELECT late, part, count(*) FROM small GROUP BY 1, 2`,
	} {
		if p.agree(t, sql, leniency{}).failed() {
			t.Fatalf("PostgreSQL refuses %s", sql)
		}
	}
}
