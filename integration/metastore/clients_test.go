package metastore

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"acidgate/wire/metastore/metastoretest"
)

func TestOnlyClientsThatKnowTransactionsGetTheirTables(t *testing.T) {
	server, ctx := metastoretest.Start(t), t.Context()
	own := metastoretest.Connect(t, server)
	own.SQL("CREATE TABLE t (id int) PARTITIONED BY (p int); INSERT INTO t VALUES (1, 1); CREATE TABLE classic (id int) WITH (transactional=false)")
	insertOnly := &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}}
	for name, test := range map[string]struct {
		library, opens, served bool
		request                hms.GetTableRequest
	}{
		"Trino":                     {served: true, request: hms.GetTableRequest{Capabilities: insertOnly}},
		"Trino that impersonates":   {served: true, library: true, request: hms.GetTableRequest{Capabilities: insertOnly}},
		"Hive 3":                    {served: true, library: true, opens: true, request: hms.GetTableRequest{Capabilities: insertOnly, CatName: new("hive")}},
		"Hive 4":                    {served: true, library: true, request: hms.GetTableRequest{CatName: new("hive"), ProcessorCapabilities: []string{"HIVEFULLACIDREAD"}}},
		"Hive 2's library":          {library: true},
		"Hive 3's library":          {library: true, request: hms.GetTableRequest{Capabilities: insertOnly, CatName: new("hive")}},
		"reader of external tables": {request: hms.GetTableRequest{Capabilities: insertOnly, ProcessorCapabilities: []string{"EXTREAD"}}},
	} {
		t.Run(name, func(t *testing.T) {
			c := metastoretest.Connect(t, server)
			if test.library {
				_, err := c.SetUgi(ctx, "ann", nil)
				c.OK(err)
			}
			if test.opens {
				c.OK(c.Commit(c.Open()))
			}
			test.request.DbName, test.request.TblName = "default", "t"
			if _, err := c.GetTableReq(ctx, &test.request); test.served {
				c.OK(err)
			} else {
				fails[*hms.MetaException](t, err, "Use Trino")
			}
		})
	}

	presto := metastoretest.Connect(t, server)
	_, err := presto.GetTable(ctx, "default", "classic")
	presto.OK(err)
	last := func(_ any, err error) error { return err }
	for _, err := range []error{
		last(presto.GetTable(ctx, "default", "t")), last(presto.GetPartitions(ctx, "default", "t", -1)),
		last(presto.GetPartition(ctx, "default", "t", []string{"1"})), last(presto.DropPartition(ctx, "default", "t", []string{"1"}, true)),
		presto.TruncateTable(ctx, "default", "t", nil), presto.DropTable(ctx, "default", "t", true),
		presto.AlterTable(ctx, "default", "t", own.Table("default.t")), presto.DropDatabase(ctx, "default", true, true),
	} {
		fails[*hms.MetaException](t, err, "Use Trino")
	}
	own.Expect("SELECT * FROM t", "1|1")
}

func TestLockUnderAFormerDefinitionIsRefused(t *testing.T) {
	server := metastoretest.Start(t)
	slow, other := metastoretest.Connect(t, server), metastoretest.Connect(t, server)
	// Trino's calls share no connection, and its agent is the id of its query.
	asQuery := func(c *metastoretest.Client, began time.Time) error {
		txn := c.Open()
		_, err := c.Lock(t.Context(), &hms.LockRequest{Txnid: &txn, AgentInfo: began.UTC().Format("20060102_150405") + "_00007_abcde", Component: []*hms.LockComponent{{
			Type: hms.LockType_SHARED_READ, Level: hms.LockLevel_TABLE, Dbname: "default", Tablename: new("t"), OperationType: hms.DataOperationType_SELECT,
		}}})
		c.OK(c.AbortTxn(t.Context(), &hms.AbortTxnRequest{Txnid: txn}))
		return err
	}
	asTrino := func(began time.Time) error { return asQuery(metastoretest.Connect(t, server), began) }
	other.SQL("CREATE TABLE t (a int, b int)")
	for _, change := range []string{"DROP TABLE t; CREATE TABLE t (b int, a int)", "ALTER TABLE t MOVE TO 'elsewhere'"} {
		began := time.Now()
		slow.Table("default.t")
		other.SQL("%s", change)
		other.Table("default.t")
		_, err := slow.Ask(slow.Open(), "default.t", hms.DataOperationType_SELECT)
		fails[*hms.TxnAbortedException](t, err, "since it was looked up")
		fails[*hms.TxnAbortedException](t, asTrino(began), "since it was looked up")
		other.OK(asTrino(time.Now()))
		// In a pool, the look-ups of a connection may be those of other queries.
		other.OK(asQuery(slow, time.Now()))
		fails[*hms.TxnAbortedException](t, asQuery(other, began), "since it was looked up")
	}

	// The change commits while the lock is waited for.
	slow.Table("default.t")
	other.SQL("BEGIN; ALTER TABLE t DROP COLUMN b")
	waiting, err := slow.Ask(slow.Open(), "default.t", hms.DataOperationType_SELECT)
	slow.OK(err)
	other.SQL("COMMIT")
	for err == nil && waiting.State == hms.LockState_WAITING {
		waiting, err = slow.CheckLock(t.Context(), &hms.CheckLockRequest{Lockid: waiting.Lockid})
	}
	fails[*hms.TxnAbortedException](t, err, "since it was looked up")
}

func TestPartitionIsNotLostWithAnothersWrite(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	c.SQL("CREATE TABLE t (id int) PARTITIONED BY (p int); INSERT INTO t VALUES (1, 0)")
	w := &write{Client: c, t: t, table: "t"}
	w.begin()
	_, err := c.AddPartitions(t.Context(), []*hms.Partition{{DbName: "default", TableName: "t", Values: []string{"1"}, Sd: newTable("default", "t", nil).Sd}})
	fails[*hms.MetaException](t, err, "lock")
}

func TestFilesThatAClientRemovedAreRepaired(t *testing.T) {
	server := metastoretest.Start(t)
	c := metastoretest.Connect(t, server)
	c.SQL("CREATE TABLE t (id int) WITH (transactional=false); CREATE TABLE parted (id int) PARTITIONED BY (p int) WITH (transactional=false)")
	c.SQL("INSERT INTO t VALUES (1); INSERT INTO parted VALUES (1, 1), (2, 2)")
	c.SQL("INSERT INTO t VALUES (2)")
	c.Expect("SELECT sum(id) FROM t", "3")
	c.OK(os.Remove(filepath.Join(directory(c, "t"), "000000_0")))
	c.OK(os.Rename(filepath.Join(directory(c, "parted"), "p=1", "000000_0"), filepath.Join(directory(c, "parted"), "p=2", "moved")))
	for range 2 {
		for _, query := range []string{"SELECT sum(id) FROM t", "SELECT count(*) FROM t", "SELECT sum(id) FROM parted"} {
			c.Refuses(query, "MSCK REPAIR TABLE")
		}
		server.Restart()
		c = metastoretest.Connect(t, server)
	}
	c.SQL("MSCK REPAIR TABLE t; MSCK REPAIR TABLE parted")
	server.Restart()
	c = metastoretest.Connect(t, server)
	c.Expect("SELECT id FROM t", "2")
	c.Expect("SELECT * FROM parted ORDER BY id", "1|2", "2|2")
	c.Expect("CHECK ALL TABLES")
}
