package metastore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"acidgate/wire/metastore/metastoretest"
)

func TestWhatTrinoWouldGetWrong(t *testing.T) {
	server := metastoretest.Start(t)
	c := metastoretest.Connect(t, server)
	t.Run("TablesThatAreReadWithoutALock", func(t *testing.T) {
		dir := server.TempDir()
		c.SQL(`CREATE TABLE flat (a int, b int) WITH (transactional=false); INSERT INTO flat VALUES (1, 2);
			CREATE TABLE hidden (a int) LOCATION '%s/_t' WITH (transactional=false)`, server.TempDir())
		c.OK(os.CopyFS(dir, os.DirFS(directory(c, "flat"))))
		c.SQL(`CREATE EXTERNAL TABLE prefix (a int) LOCATION '%[1]s'; CREATE EXTERNAL TABLE suffix (b int) LOCATION '%[1]s';
			CREATE EXTERNAL TABLE swapped (b int, a int) LOCATION '%[1]s'`, dir)
		c.Table("default.prefix")
		for name, words := range map[string]string{"suffix": "other places", "swapped": "other places", "hidden": "would seem empty"} {
			_, err := c.GetTable(t.Context(), "default", name)
			fails[*hms.MetaException](t, err, words)
		}
	})

	t.Run("StatementThatFailsAfterItsWrite", func(t *testing.T) {
		for i, value := range []string{"1", "01"} {
			w := &write{Client: c, t: t, table: fmt.Sprint("late", i)}
			c.SQL(`CREATE TABLE %[1]s (id int, v int) PARTITIONED BY (p int) WITH (write.buffer=true);
				CREATE TABLE %[1]s_twin (id int, v int) PARTITIONED BY (p int)`, w.table)
			c.SQL("INSERT INTO %[1]s VALUES (1, 10, 0); INSERT INTO %[1]s_twin VALUES (1, 10, 0)", w.table)
			c.SQL("INSERT INTO %s_twin VALUES (2, 20, 0)", w.table)
			w.dir, w.twin = directory(c, w.table), directory(c, w.table+"_twin")
			w.begin()
			w.copy(filepath.Join("p=0", delta2), filepath.Join("p=0", delta2))
			w.copy(filepath.Join("p=0", delta2), filepath.Join("p=1", delta2))
			c.OK(w.finish())
			added := newTable("default", w.table, nil)
			_, err := c.AddPartitions(t.Context(), []*hms.Partition{{DbName: "default", TableName: w.table, Values: []string{value}, Sd: added.Sd}})
			if value == "01" {
				fails[*hms.MetaException](t, err, "must be spelled")
			} else {
				c.OK(err)
				_, err = c.DropPartition(t.Context(), "default", w.table, []string{value}, false)
				c.OK(err)
			}
			fails[*hms.TxnAbortedException](t, c.Commit(w.txn), "was not finished")
			c.Expect("SELECT * FROM "+w.table, "1|10|0")
		}
	})

	t.Run("TemporaryTables", func(t *testing.T) {
		c.SQL("CREATE TEMPORARY TABLE private (id int)")
		if names, err := c.GetAllDatabases(t.Context()); !slices.Equal(names, []string{"default", "public"}) {
			t.Errorf("the databases are %q, %v", names, err)
		}
	})
}
