package access

import (
	"fmt"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

// people has rows in the region eu, whose names are numbers, and rows that views hide.
const people = `CREATE USER ann; CREATE USER bob; GRANT CREATE ON SCHEMA public TO ann, bob;
	CREATE TABLE people (id int, name text, pay numeric(10,2)) PARTITIONED BY (region text);
	INSERT INTO people SELECT i, CASE WHEN i % 2 = 0 THEN i::text ELSE 'secret' || i END, i, CASE WHEN i % 2 = 0 THEN 'eu' ELSE 'secretland' END
		FROM generate_series(1, 6000) i;
	CREATE TABLE regions (region text); INSERT INTO regions VALUES ('eu'), ('mars'); GRANT SELECT ON regions TO ann;`

// Each of these gives the 3,000 rows in eu.
var hidingViews = []string{
	"SELECT id, name FROM people WHERE region IN (SELECT region FROM regions)",
	"SELECT id, name FROM people p WHERE EXISTS (SELECT FROM regions r WHERE r.region = p.region)",
	"SELECT id, name FROM regions JOIN people USING (region)",
	"SELECT id, name FROM people WHERE md5(region) = md5('eu')",
	"SELECT id, name FROM people GROUP BY id, name HAVING min(region) = 'eu'",
	"SELECT id, name FROM people EXCEPT SELECT id, name FROM people WHERE region <> 'eu'",
	"SELECT id, name FROM people INTERSECT SELECT id, id::text FROM people",
	"SELECT id, name FROM (SELECT id, name, rank() OVER (PARTITION BY name ORDER BY id) + length(region) AS n FROM people) p WHERE n = 3",
	"WITH w AS (SELECT * FROM people) SELECT id, name FROM w WHERE region IN (SELECT region FROM regions)",
	"SELECT id, name FROM people FOR SYSTEM_TIME AS OF now() WHERE region IN (SELECT region FROM regions)",
}

func TestViewsHideTheirRows(t *testing.T) {
	server := harness.Start(t)
	admin, ann := connect(t, server, "admin"), connect(t, server, "ann")
	admin.run(people)
	for i, view := range hidingViews {
		t.Run(view, func(t *testing.T) {
			ann := session{t, ann.clients}
			admin.run(fmt.Sprintf("CREATE VIEW v%d AS %s; GRANT SELECT ON v%[1]d TO ann", i, view))
			for query, want := range map[string]string{
				"SELECT count(*) FROM $v":                                                                             "3000",
				"SELECT count(*) FROM $v WHERE name::int > 0":                                                         "3000",
				"SELECT count(*) FROM $v WHERE 1 / (id % 2 - 1) < 0":                                                  "3000",
				"SELECT name::int FROM $v WHERE id BETWEEN 7 AND 9":                                                   "8",
				"SELECT count(*) FROM $v JOIN generate_series(1, 10) n ON n = name::int":                              "5",
				"SELECT count(*) FROM (VALUES (2), (3)) n(n) LEFT JOIN $v ON n = name::int WHERE id IS NULL":          "1",
				"SELECT n FROM generate_series(1, 3) n WHERE EXISTS (SELECT FROM $v WHERE name::int = n)":             "2",
				"SELECT count(*) FROM $v a JOIN $v b ON a.name::int = b.id + 2":                                       "2999",
				"SELECT count(*) FROM $v WHERE (SELECT 1 FROM regions WHERE id % 2 = 1) IS NULL":                      "3000",
				"CREATE TEMP SEQUENCE s; SELECT count(*) FROM $v WHERE nextval('s') > id - id; SELECT currval('s'); ": "3000",
				`WITH RECURSIVE r(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM r, (SELECT FROM $v WHERE name::int > 0 LIMIT 1) one WHERE n < 20)
					SELECT max(n) FROM r`: "20",
			} {
				ann.expect(strings.ReplaceAll(query, "$v", fmt.Sprint("v", i)), want)
				ann.run("DISCARD TEMP")
			}
		})
	}

	// Neither a view of her own nor a write gets further, even when an administrator runs it.
	ann.run("CREATE VIEW mine AS SELECT id FROM v0 WHERE name::int > 0; CREATE TABLE loot (id int)")
	ann.expect("SELECT count(*) FROM mine", "3000")
	admin.expect("SELECT count(*) FROM mine", "3000")
	ann.expect(`INSERT INTO loot SELECT id FROM v0 WHERE name::int < 10; DELETE FROM loot USING v0 WHERE loot.id = name::int + 4;
		SELECT id FROM loot ORDER BY id`, "2 4")
	ann.expect("BEGIN; DECLARE c CURSOR FOR SELECT name::int FROM v0; FETCH 2 c", "2 4")
	ann.run("COMMIT")

	// What the view computes is not computed for a hidden row either.
	admin.run(`CREATE VIEW parsed AS SELECT name::int AS n, 10 / (id - 2) AS share, id FROM people WHERE region IN (SELECT region FROM regions) ORDER BY id DESC;
		CREATE VIEW broken AS SELECT id FROM people WHERE name::int > 0; GRANT SELECT ON parsed, broken TO ann`)
	ann.expect("SELECT n FROM parsed WHERE n = 4", "4")
	ann.expect("SELECT share FROM parsed WHERE id <> 2 AND n < 7", "2 5")
	if err := ann.try("SELECT * FROM broken").Err; err == nil || err.Code != "22P02" || strings.Contains(fmt.Sprintf("%+v", *err), "secret") {
		t.Errorf("the view's own error is %+v", err)
	}
	if err := admin.try("SELECT * FROM broken").Err; err == nil || !strings.Contains(err.Message, "secret") {
		t.Errorf("the owner's error is %+v", err)
	}
	ann.run("SET statement_timeout = '50ms'")
	admin.run("CREATE VIEW endless AS SELECT count(*) FROM people a, people b, people c WHERE a.id + b.id <> c.id; GRANT SELECT ON endless TO ann")
	ann.fails("SELECT count::text FROM endless", "57014")
}

func TestPlansAndLocksHideRows(t *testing.T) {
	server := harness.Start(t)
	admin, ann, bob := connect(t, server, "admin"), connect(t, server, "ann"), connect(t, server, "bob")
	admin.run(people + `CREATE VIEW v AS SELECT * FROM people WHERE region IN (SELECT region FROM regions);
		GRANT SELECT ON v TO ann, bob; GRANT SELECT ON people, regions TO bob`)
	const leaky = "SELECT id FROM v WHERE id = 7 AND length(name) > 0"
	explain := func(s session, region string) string {
		return strings.ReplaceAll(s.run("EXPLAIN (ANALYZE, TIMING OFF, SUMMARY OFF) "+leaky+" AND region = '"+region+"'"), region, "")
	}
	if hidden, absent := explain(ann, "secretland"), explain(ann, "atlantis"); hidden != absent || !strings.Contains(hidden, "Security Barrier") {
		t.Errorf("with a hidden row: %s\nwith none: %s", hidden, absent)
	}
	if plan := explain(bob, "eu"); strings.Contains(plan, "Barrier") || !strings.Contains(plan, "Partitions: 1 read, 1 skipped") {
		t.Errorf("a reader of the tables gets %s", plan)
	}
	if plan := ann.run("EXPLAIN SELECT region, sum(pay) FROM v WHERE id IN (7, 8) AND pay > 1.5 GROUP BY 1"); strings.Contains(plan, "Barrier") {
		t.Errorf("plain comparisons get %s", plan)
	}

	// A look-up in her own table may be driven by rows that the view has yet to drop.
	admin.run(`CREATE TABLE staff (id int PRIMARY KEY, region text); INSERT INTO staff VALUES (1, 'eu'), (2, 'secretland');
		CREATE TABLE open (region text PRIMARY KEY); INSERT INTO open VALUES ('eu');
		CREATE VIEW open_staff AS SELECT id FROM staff JOIN open USING (region); GRANT SELECT ON open_staff TO ann`)
	ann.run("CREATE TABLE mine (id int PRIMARY KEY); INSERT INTO mine VALUES (2), (3)")
	for _, options := range []string{"ANALYZE, TIMING OFF, SUMMARY OFF", "ANALYZE, TIMING OFF, SUMMARY OFF, FORMAT JSON"} {
		probe := func(id string) string {
			return strings.ReplaceAll(ann.run("EXPLAIN ("+options+") SELECT FROM mine JOIN open_staff s USING (id) WHERE s.id = "+id), id, "")
		}
		if hidden, absent := probe("2"), probe("3"); hidden != absent || strings.Contains(strings.ToLower(hidden), "scanned") {
			t.Errorf("with a hidden row: %s\nwith none: %s", hidden, absent)
		}
	}

	// The scan is still pruned, as its locks tell those who may know.
	const locked = "SELECT partition_name FROM sys.locks WHERE table_name = 'people' AND partition_name <> ''"
	ann.run("BEGIN; " + leaky + " AND region = 'secretland'")
	admin.expect(locked, "region=secretland")
	ann.expect(locked, "")
	ann.expect("SELECT count(*) FROM sys.locks WHERE table_name = 'people'", "1")
}

func TestThePastIsTheOwners(t *testing.T) {
	server := harness.Start(t, "--set", "hive.compactor.initiator.on=false")
	admin, ann, bob := connect(t, server, "admin"), connect(t, server, "ann"), connect(t, server, "bob")
	admin.run("CREATE USER ann; CREATE USER bob; CREATE SCHEMA d AUTHORIZATION bob; GRANT ALL ON SCHEMA d TO ann")
	bob.run("CREATE TABLE d.t (id int, ssn text, note text)")
	bob.run("INSERT INTO d.t VALUES (1, 'secret', 'a'), (2, 'secret', 'b')")
	then := bob.run("SELECT max(version) FROM sys.timeline")
	bob.run("ALTER TABLE d.t DROP COLUMN ssn")
	bob.run("ALTER TABLE d.t ADD COLUMN ssn text")
	bob.run("DELETE FROM d.t WHERE id = 2; GRANT ALL ON d.t TO ann")
	past, changes := "d.t FOR SYSTEM_VERSION AS OF "+then+" old", "table_changes('d.t', 0, "+then+")"

	bob.expect("SELECT * FROM "+past, "1|secret|a 2|secret|b")
	ann.expect("SELECT * FROM d.t FOR SYSTEM_TIME AS OF now()", "1|a|")
	for _, statement := range []string{
		"SELECT * FROM " + past, "EXPLAIN SELECT * FROM " + past, "SELECT * FROM " + changes, "SELECT * FROM table_changes('d.t', " + then + ")",
		"SELECT * FROM d.t FOR SYSTEM_TIME AS OF '" + bob.run("SELECT min(instant) FROM sys.timeline") + "'",
		"RESTORE TABLE d.t TO VERSION " + then, "CREATE VIEW d.mine AS SELECT * FROM " + past, "COPY (SELECT * FROM " + past + ") TO STDOUT",
		"PREPARE p AS SELECT id FROM d.t FOR SYSTEM_VERSION AS OF $1; EXECUTE p(" + then + ")",
	} {
		ann.fails(statement, "42501")
	}
	// The owner may lend a part of the past.
	bob.run("CREATE VIEW d.lent AS SELECT id FROM " + past + " WHERE md5(note) = md5('a'); GRANT SELECT ON d.lent TO ann")
	ann.expect("SELECT id FROM d.lent WHERE 1 / (id - 2) < 0", "1")

	bob.run("ALTER DATABASE d SET DBPROPERTIES ('history.retention'='7 days')")
	ann.expect("SELECT * FROM "+past, "1|a 2|b")
	ann.expect("SELECT old::text FROM "+past, "(1,a) (2,b)")
	ann.expect("SELECT * FROM "+changes, fmt.Sprintf("1|a|insert|%s 2|b|insert|%[1]s", then))
	ann.fails("SELECT ssn FROM "+past, "42703")
	ann.run("CREATE VIEW d.mine AS SELECT * FROM " + past)
	ann.expect("SELECT * FROM d.mine", "1|a| 2|b|")

	// What has outlasted the retention is closed again, although it has not been cleaned.
	bob.run("ALTER TABLE d.t SET TBLPROPERTIES ('history.retention'='1 microsecond')")
	ann.fails("SELECT * FROM "+past, "55000")
	ann.fails("SELECT * FROM "+changes, "55000")
	bob.run("ALTER TABLE d.t SET TBLPROPERTIES ('history.retention'='none')")
	admin.fails("SELECT * FROM d.mine", "42501")
	bob.expect("SELECT count(*) FROM "+past, "2")
}
