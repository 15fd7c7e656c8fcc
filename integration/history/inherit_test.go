package history

import (
	"fmt"
	"testing"

	"acidgate/integration/harness"
)

func TestRetentionIsInherited(t *testing.T) {
	server := harness.Start(t, "--set", "history.retention=7 days")
	c := client{server.Connect(), t}
	c.run(`CREATE CATALOG kept WITH ('history.retention'='1 day'); CREATE CATALOG bare WITH ('history.retention'='none');
		CREATE DATABASE bare.d; ALTER DATABASE bare.d SET DBPROPERTIES ('History.Retention'='7 days');
		CREATE DATABASE kept.d WITH DBPROPERTIES ('history.retention'='none')`)
	versions := map[string]int{}
	fill := func(table, properties string) {
		c.run("CREATE TABLE " + table + " (a int) " + properties)
		c.run("INSERT INTO " + table + " VALUES (1)")
		versions[table] = c.latest(table)
		c.run("TRUNCATE " + table)
	}
	past := func(table string) string {
		return fmt.Sprintf("SELECT * FROM %s FOR SYSTEM_VERSION AS OF %d", table, versions[table])
	}
	awaitCleaning := func(table string) {
		harness.Eventually(t, "the cleaning of "+table, func() bool {
			_, _, err := c.try(past(table))
			return err != nil && c.named(err, "55000") > 0
		})
	}
	kept := []string{"hive.public.t", "kept.public.t", "bare.d.t"}
	for _, table := range kept {
		fill(table, "")
	}
	// The cleaner goes by the order of creation, so it has been to those as well.
	for table, properties := range map[string]string{"bare.public.t": "", "kept.d.t": "", "bare.d.own": "TBLPROPERTIES ('history.retention'='none')"} {
		fill(table, properties)
		awaitCleaning(table)
	}
	for _, table := range kept {
		c.expect(past(table), "1")
	}

	// A classic table cannot keep old files, since they would be taken for rows.
	c.run("CREATE TABLE classic (a int) TBLPROPERTIES ('transactional'='false')")
	c.run("INSERT INTO classic VALUES (1)")
	c.run("TRUNCATE classic")
	harness.Eventually(t, "the cleaning of the classic table", func() bool { return len(c.run("SHOW FILES classic")) == 0 })

	c.run("ALTER DATABASE bare.d UNSET DBPROPERTIES ('history.retention')")
	awaitCleaning("bare.d.t")
	c.run("ALTER CATALOG kept SET ('history.retention'='none')")
	awaitCleaning("kept.public.t")
}
