package metastore

import (
	"os"
	"path/filepath"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"acidgate/wire/metastore/metastoretest"
)

const noDefault = "cannot apply that column's default"

func TestMergeCannotPassOverADefault(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	for table, merge := range map[string]string{
		"omitted": "MERGE INTO %s t USING (VALUES (1), (3)) s (id) ON t.id = s.id WHEN MATCHED THEN UPDATE SET v = 11 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)",
		"given":   increment,
	} {
		w := prepare(t, c, table, merge)
		c.SQL("ALTER TABLE %s ALTER COLUMN v SET DEFAULT 7", table)
		w.begin()
		w.copyBoth()
		w.OK(w.finish())
		if err := w.Commit(w.txn); table == "given" {
			w.OK(err)
			w.Expect("SELECT * FROM given ORDER BY id", "1|11", "2|20")
		} else {
			fails[*hms.TxnAbortedException](t, err, noDefault)
			w.leftNothing()
		}
	}
}

func TestDefaultOfNullRefusesNothing(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	c.SQL("CREATE TABLE t (id int, v int DEFAULT NULL, s varchar(5) DEFAULT NULL::character varying) WITH (transactional=false)")
	c.SQL("CREATE TABLE twin (LIKE t) WITH (transactional=false); INSERT INTO twin (id) VALUES (2); INSERT INTO t VALUES (1, 1, 'a')")
	c.OK(os.Link(filepath.Join(directory(c, "twin"), "000000_0"), filepath.Join(directory(c, "t"), "new")))
	c.OK(c.AlterTable(t.Context(), "default", "t", c.Table("default.t")))
	c.Expect("SELECT id FROM t WHERE v IS NULL AND s IS NULL", "2")
}

func TestOverwriteCannotPassOverADefault(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	c.SQL("CREATE TABLE t (id int, v int DEFAULT 7) WITH (transactional=false); CREATE TABLE twin (id int, v int) WITH (transactional=false)")
	c.SQL("INSERT INTO t (id) VALUES (1); INSERT INTO twin (id) VALUES (2)")
	c.OK(os.Remove(filepath.Join(directory(c, "t"), "000000_0")))
	c.OK(os.Link(filepath.Join(directory(c, "twin"), "000000_0"), filepath.Join(directory(c, "t"), "new")))
	fails[*hms.MetaException](t, c.AlterTable(t.Context(), "default", "t", c.Table("default.t")), noDefault)
	// The client has removed the old rows, so the owner may take the new ones as they are.
	c.SQL("MSCK REPAIR TABLE t")
	c.Expect("SELECT id FROM t WHERE v IS NULL", "2")
}
