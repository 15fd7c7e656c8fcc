package metastore

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
	"acidgate/wire/metastore/metastoretest"
)

const (
	delta2   = "delta_0000002_0000002_0000"
	deletes2 = "delete_" + delta2
)

// write is a client's write 2 to a table that holds (1, 10) and (2, 20). Its
// files are those that the gateway wrote in a twin of the table.
type write struct {
	*metastoretest.Client
	t         *testing.T
	table     string
	txn       int64
	dir, twin string
}

func directory(c *metastoretest.Client, table string) string {
	return strings.TrimPrefix(c.Table("default."+table).Sd.Location, "file:")
}

// prepare makes the table, with its rows in the write buffer, and runs the statements on its twin.
func prepare(t *testing.T, c *metastoretest.Client, table, statements string) *write {
	c.SQL("CREATE TABLE %[1]s (id int, v int) WITH (write.buffer=true); CREATE TABLE %[1]s_twin (id int, v int)", table)
	c.SQL("INSERT INTO %s VALUES (1, 10), (2, 20)", table)
	if !strings.HasPrefix(statements, "INSERT") {
		c.SQL("INSERT INTO %s_twin VALUES (1, 10), (2, 20)", table)
	}
	for statement := range strings.SplitSeq(statements, ";") {
		c.SQL(statement, table+"_twin")
	}
	return &write{Client: c, t: t, table: table, dir: directory(c, table), twin: directory(c, table+"_twin")}
}

func (w *write) begin() {
	w.t.Helper()
	w.txn = w.Open()
	w.Granted(w.Ask(w.txn, "default."+w.table, hms.DataOperationType_UPDATE))
	reply, err := w.AllocateTableWriteIds(w.t.Context(), &hms.AllocateTableWriteIdsRequest{DbName: "default", TableName: w.table, TxnIds: []int64{w.txn}})
	if w.OK(err); reply.TxnToWriteIds[0].WriteId != 2 {
		w.t.Fatalf("got %v, want write id 2", reply)
	}
}

func (w *write) copy(from, to string) {
	w.t.Helper()
	w.OK(os.CopyFS(filepath.Join(w.dir, to), os.DirFS(filepath.Join(w.twin, from))))
}

func (w *write) copyBoth() {
	w.copy(delta2, delta2)
	w.copy(deletes2, deletes2)
}

func (w *write) finish() error {
	_, err := w.AlterTableReq(w.t.Context(), &hms.AlterTableRequest{DbName: "default", TableName: w.table, Table: w.Table("default." + w.table), WriteId: 2})
	return err
}

// leftNothing checks that the table has its first rows, and soon only their files.
func (w *write) leftNothing() {
	w.t.Helper()
	w.Expect("SELECT * FROM "+w.table+" ORDER BY id", "1|10", "2|20")
	harness.Eventually(w.t, "the write's files to go", func() bool {
		left, _ := filepath.Glob(filepath.Join(w.dir, "*_0000002_0000002_*"))
		return len(left) == 0
	})
}

const increment = "UPDATE %s SET v = v + 1 WHERE id = 1"

func TestWriteSurvivesARestart(t *testing.T) {
	server := metastoretest.Start(t)
	w := prepare(t, metastoretest.Connect(t, server), "t", increment)
	restart := func(stop func()) {
		stop()
		server.Restart()
		w.Client = metastoretest.Connect(t, server)
	}
	w.begin()
	w.copyBoth()
	second := w.Open()
	waiting, err := w.Ask(second, "default.t", hms.DataOperationType_INSERT)
	if w.OK(err); waiting.State != hms.LockState_WAITING {
		t.Fatalf("a second writer got %v", waiting)
	}
	for _, stop := range []func(){server.Kill, server.Stop} {
		restart(stop)
		w.Expect("SELECT transaction_id, state, hostname FROM sys.transactions WHERE user_name = 'ann'", fmt.Sprint(w.txn, "|OPEN|node1"), fmt.Sprint(second, "|OPEN|node1"))
		w.Await("SELECT type, state FROM sys.locks WHERE user_name = 'ann' ORDER BY 2", "EXCL_WRITE|ACQUIRED", "EXCL_WRITE|WAITING")
		w.OK(w.finish())
	}
	if _, open, _ := w.Snapshot(w.txn, "default.t"); !slices.Equal(open, []int64{2}) {
		t.Errorf("the open write ids are %v", open)
	}

	// An older snapshot cannot change a row that the client has.
	older := metastoretest.Connect(t, server)
	older.SQL("BEGIN ISOLATION LEVEL REPEATABLE READ")
	older.Expect("SELECT v FROM t WHERE id = 1", "10")
	w.OK(w.Commit(w.txn))
	w.Granted(waiting, nil)
	w.OK(w.Unlock(t.Context(), &hms.UnlockRequest{Lockid: waiting.Lockid}))
	older.SQL("UPDATE t SET v = 0 WHERE id = 2")
	_, err = older.Postgres.Exec(t.Context(), "UPDATE t SET v = 0 WHERE id = 1")
	if e, ok := errors.AsType[*pgconn.PgError](err); !ok || e.Code != "40001" {
		t.Errorf("the older snapshot's update gets %v", err)
	}

	restart(server.Kill)
	w.OK(w.Commit(w.txn))
	fails[*hms.TxnAbortedException](t, w.Commit(second), "rolled back")
	fails[*hms.NoSuchTxnException](t, w.Commit(1<<40), "no such")
	w.Expect("SELECT * FROM t ORDER BY id", "1|11", "2|20")
	w.Expect("SELECT operation, rows_inserted, rows_deleted FROM sys.timeline WHERE user_name = 'ann'", "MERGE|1|1")
}

func TestCommitsAreChecked(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	for i, test := range []struct {
		twin  string
		write func(w *write)
		words string
	}{
		{increment, func(*write) {}, "has no files at"},
		{increment, func(w *write) { w.copy(delta2, "delta_0000002_0000003") }, "does not belong"},
		{increment, func(w *write) { w.copy("delta_0000001_0000001_0000", delta2) }, "event of write 1"},
		{increment, func(w *write) { w.copy(delta2, deletes2) }, "no delete"},
		{increment, func(w *write) {
			w.copy(delta2, delta2)
			w.OK(os.Truncate(filepath.Join(w.dir, delta2, "bucket_00000"), 100))
		}, "bucket_00000"},
		{increment, func(w *write) {
			w.copy(deletes2, deletes2)
			w.copy(deletes2, "delete_delta_0000002_0000002_0001")
		}, "more than once"},
		{"INSERT INTO %s VALUES (1, 0), (2, 0), (3, 0); UPDATE %s SET v = 1 WHERE id = 3", (*write).copyBoth, "does not have"},
		{"DROP TABLE %s; CREATE TABLE %s (id string); INSERT INTO %s VALUES ('a'); INSERT INTO %s VALUES ('b')", func(w *write) {
			w.twin = directory(c, w.table+"_twin")
			w.copy(delta2, delta2)
		}, `"id"`},
	} {
		w := prepare(t, c, fmt.Sprint("t", i), test.twin)
		w.begin()
		test.write(w)
		w.OK(w.finish())
		for range 2 {
			fails[*hms.TxnAbortedException](t, w.Commit(w.txn), test.words)
		}
		w.leftNothing()
	}
}

func TestUnfinishedWriteLeavesNoRow(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	// A failed statement of Trino's leaves no marker.
	w := prepare(t, c, "failed", increment)
	w.begin()
	w.copy(delta2, delta2)
	w.OK(os.Remove(filepath.Join(w.dir, delta2, "_orc_acid_version")))
	fails[*hms.TxnAbortedException](t, w.Commit(w.txn), "was not finished")
	w.leftNothing()
	// Its tasks may still write, after the sweep.
	if _, _, aborted := c.Snapshot(c.Open(), "default.failed"); !slices.Equal(aborted, []int64{2}) {
		t.Errorf("the aborted write ids are %v", aborted)
	}

	w = prepare(t, c, "silent", increment)
	w.begin()
	w.copyBoth()
	fails[*hms.TxnAbortedException](t, w.Commit(w.txn), "was not finished")
	w.leftNothing()

	w = prepare(t, c, "aborted", increment)
	w.begin()
	w.copyBoth()
	w.SQL("ABORT TRANSACTIONS %d", w.txn)
	fails[*hms.MetaException](t, w.finish(), "not open")
	fails[*hms.TxnAbortedException](t, w.Commit(w.txn), "ABORT TRANSACTIONS")
	w.leftNothing()
}

func TestSilentClientTimesOut(t *testing.T) {
	server := metastoretest.Start(t)
	w := prepare(t, metastoretest.Connect(t, server), "t", increment)
	w.begin()
	w.copyBoth()
	w.OK(w.finish())
	reader, waiter := w.Open(), w.Open()
	w.Snapshot(reader, "default.t")
	_, err := w.Ask(waiter, "default.t", hms.DataOperationType_INSERT)
	w.OK(err)
	beat, err := w.HeartbeatTxnRange(t.Context(), &hms.HeartbeatTxnRangeRequest{Min: waiter, Max: waiter})
	if w.OK(err); len(beat.Aborted)+len(beat.Nosuch) > 0 {
		t.Errorf("an open transaction's heartbeat gets %v", beat)
	}

	server.Args = append(server.Args, "--set", "hive.txn.timeout=500ms")
	server.Restart()
	w.Client = metastoretest.Connect(t, server)
	if value, err := w.GetConfigValue(t.Context(), "metastore.txn.timeout", ""); value != "500ms" {
		t.Errorf("the timeout is given as %q, %v", value, err)
	}
	w.Await("SELECT count(*) FROM sys.transactions WHERE user_name = 'ann'", "0")
	for _, txn := range []int64{w.txn, reader, waiter} {
		fails[*hms.TxnAbortedException](t, w.Commit(txn), "hive.txn.timeout")
	}
	w.leftNothing()
}

func TestMovedTable(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	w := prepare(t, c, "t", increment)
	c.SQL("ALTER TABLE t MOVE TO 'elsewhere'")
	_, err := c.Ask(c.Open(), "default.t", hms.DataOperationType_SELECT)
	fails[*hms.TxnAbortedException](t, err, "has been moved")

	// A client that goes on with the former place still finds the files, and cannot commit there.
	c.Table("default.t")
	w.begin()
	if _, err := os.Stat(filepath.Join(w.dir, "delta_0000001_0000001", "bucket_00000")); err != nil {
		t.Error(err)
	}
	w.copyBoth()
	w.OK(w.finish())
	fails[*hms.TxnAbortedException](t, w.Commit(w.txn), "elsewhere")
	c.Expect("SELECT v FROM t ORDER BY id", "10", "20")
}

func TestClassicFilesAreChecked(t *testing.T) {
	c := metastoretest.Connect(t, metastoretest.Start(t))
	c.SQL(`CREATE TABLE t (id int) WITH ('transactional'='false'); CREATE TABLE good (id int) WITH ('transactional'='false');
		CREATE TABLE bad (id string) WITH ('transactional'='false'); INSERT INTO good VALUES (7); INSERT INTO bad VALUES ('x')`)
	insert := func(from, name string) error {
		path := filepath.Join(directory(c, "t"), name)
		c.OK(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Link(filepath.Join(directory(c, from), "000000_0"), path)))
		err := c.AlterTable(t.Context(), "default", "t", c.Table("default.t"))
		if err != nil {
			c.OK(os.Remove(path))
		}
		return err
	}
	fails[*hms.MetaException](t, insert("bad", "query_1"), "query_1")
	fails[*hms.MetaException](t, insert("good", "000000_0"), "names its own")
	c.OK(errors.Join(insert("good", "query_2"), insert("good", "query_3")))
	c.Expect("SELECT id FROM t", "7", "7")
}
