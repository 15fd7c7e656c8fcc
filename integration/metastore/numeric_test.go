package metastore

import (
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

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

// A client reads a decimal at the scale that it was told, whatever others have been told since.
func TestNoSnapshotIsFinerThanALockedDefinition(t *testing.T) {
	server := metastoretest.Start(t)
	c := metastoretest.Connect(t, server)
	c.SQL("CREATE TABLE t (n numeric); INSERT INTO t VALUES (1)")
	c.Table("default.t")
	early := c.Open()
	c.Granted(c.Ask(early, "default.t", hms.DataOperationType_SELECT))
	c.SQL("INSERT INTO t VALUES (1 / 3.0)")
	for range 2 {
		metastoretest.Connect(t, server).Table("default.t")
		_, err := c.GetValidWriteIds(t.Context(), &hms.GetValidWriteIdsRequest{FullTableNames: []string{"default.t"}})
		fails[*hms.MetaException](t, err, "has grown")
		server.Restart()
		c = metastoretest.Connect(t, server)
	}
	c.OK(c.Commit(early))
	c.Table("default.t")
	if highest, _, _ := c.Snapshot(c.Open(), "default.t"); highest != 2 {
		t.Errorf("the snapshot ends at write id %d", highest)
	}
}
