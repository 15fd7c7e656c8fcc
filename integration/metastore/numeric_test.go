package metastore

import (
	"testing"

	"acidgate/wire/metastore/metastoretest"
)

// The values that a client wrote keep their digits in a bare numeric column.
func TestClientFillsABareNumeric(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	c.SQL("CREATE TABLE t (n numeric); CREATE TABLE twin (n numeric); INSERT INTO t VALUES (1); INSERT INTO twin VALUES (1)")
	c.SQL("INSERT INTO twin VALUES (1e27)")
	w := &write{Client: c, t: t, table: "t", dir: directory(c, "t"), twin: directory(c, "twin")}
	w.begin()
	w.copy(delta2, delta2)
	w.OK(w.finish())
	w.OK(w.Commit(w.txn))
	if _, err := c.Postgres.Exec(t.Context(), "INSERT INTO t VALUES (1 / 3.0)"); err == nil {
		t.Error("the column took a quotient beside a large integer")
	}
	c.Expect("SELECT n FROM t ORDER BY n", "1", "1000000000000000000000000000")
}
