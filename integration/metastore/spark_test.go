package metastore

import (
	"os"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/peer"
	"acidgate/wire/metastore/metastoretest"
)

// TestSpark has all the tests that need Spark, since it is slow to start.
func TestSpark(t *testing.T) {
	server := metastoretest.Start(t)
	spark, c := peer.StartSpark(t, metastoretest.Address(server)), metastoretest.Connect(t, server)
	run := func(statement string) []string {
		t.Helper()
		rows, err := spark.Query(statement)
		if err != nil {
			t.Fatalf("%s: %.600v", statement, err)
		}
		return rows
	}
	refused := func(statement, words string) {
		t.Helper()
		if _, err := spark.Query(statement); err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), "JDBC") {
			t.Errorf("%s\n got %.600v\nwant an error with %q", statement, err, words)
		}
	}
	both := func(table string, want ...string) {
		t.Helper()
		if got := run("SELECT id FROM " + table); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Errorf("Spark finds %q in %s, want %q", got, table, want)
		}
		c.Expect("SELECT id FROM "+table+" ORDER BY id", want...)
	}

	c.SQL(`CREATE DATABASE d; CREATE TABLE d.acid (id int, p int);
		CREATE TABLE parted (id int) PARTITIONED BY (p int) WITH (transactional=false);
		CREATE TABLE bucketed (id int, p int) CLUSTERED BY (id) INTO 4 BUCKETS WITH (transactional=false);
		CREATE TABLE checked (id int CHECK (id > 0), p int) WITH (transactional=false)`)
	for table, words := range map[string]string{"d.acid": "is transactional", "parted": "has partitions", "bucketed": "has buckets", "checked": "has constraints"} {
		c.SQL("INSERT INTO %s VALUES (1, 1)", table)
		for _, statement := range []string{"SELECT * FROM %", "INSERT INTO % VALUES (2, 1)", "INSERT OVERWRITE % VALUES (2, 1)", "TRUNCATE TABLE %", "DROP TABLE %"} {
			refused(strings.Replace(statement, "%", table, 1), words)
		}
	}
	refused("DROP DATABASE d CASCADE", "is transactional")
	refused("CREATE TABLE made (id int) STORED AS ORC TBLPROPERTIES ('transactional'='true')", "is transactional")
	c.Expect("SELECT id FROM d.acid UNION ALL SELECT id FROM parted UNION ALL SELECT id FROM bucketed UNION ALL SELECT id FROM checked", "1", "1", "1", "1")
	c.Expect("CHECK ALL TABLES")

	// Spark's overwrite removes the whole directory, with its token.
	c.SQL("CREATE TABLE classic (id int) WITH (transactional=false) LOCATION '%s'; INSERT INTO classic VALUES (1)", server.TempDir())
	external := server.TempDir()
	c.OK(os.CopyFS(external, os.DirFS(directory(c, "classic"))))
	c.SQL("CREATE EXTERNAL TABLE others (id int) LOCATION '%s'", external)
	for _, table := range []string{"classic", "others"} {
		run("INSERT INTO " + table + " VALUES (2)")
		both(table, "1", "2")
		run("INSERT OVERWRITE " + table + " VALUES (3)")
		both(table, "3")
	}
	run("TRUNCATE TABLE classic")
	both("classic")
	run("INSERT INTO classic VALUES (4)")
	both("classic", "4")
	refused("ALTER TABLE classic SET TBLPROPERTIES ('transactional'='true')", "is transactional")

	run("CREATE TABLE made USING ORC AS SELECT 5 AS id")
	run("ALTER TABLE made RENAME TO renamed")
	run("INSERT INTO renamed VALUES (6)")
	both("renamed", "5", "6")
}
