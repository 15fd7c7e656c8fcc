package metastore

import (
	"testing"

	"acidgate/wire/metastore/metastoretest"
)

// A client that has looked a classic table up would round away any places that it gained since.
func TestClassicTableKeepsItsScale(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	c.SQL("CREATE TABLE t (declared numeric, changed int) WITH (transactional=false)")
	c.SQL("ALTER TABLE t ADD COLUMN added numeric, ALTER COLUMN changed TYPE numeric")
	c.SQL("INSERT INTO t VALUES (1 / 3.0, 1 / 3.0, 1 / 3.0)")
	for _, column := range c.Table("default.t").Sd.Cols {
		if column.Type != "decimal(38,10)" {
			t.Errorf("%s has become %s", column.Name, column.Type)
		}
		c.Refuses("INSERT INTO t ("+column.Name+") VALUES (0.12345678901)", "numeric")
	}
	c.Expect("SELECT count(*) FROM t", "1")
}
