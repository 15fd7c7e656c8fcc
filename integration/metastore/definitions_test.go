package metastore

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/minio/minio-go/v7"

	"acidgate/integration/peer"
	"acidgate/wire/metastore/metastoretest"
)

func newTable(database, name string, parameters map[string]string) *hms.Table {
	return &hms.Table{DbName: database, TableName: name, Parameters: parameters, Sd: &hms.StorageDescriptor{
		InputFormat: "org.apache.hadoop.hive.ql.io.orc.OrcInputFormat", Cols: []*hms.FieldSchema{{Name: "ID", Type: "int"}, {Name: `a"; --`, Type: "float"}},
		SerdeInfo: &hms.SerDeInfo{},
	}}
}

func TestClientPicksItsStore(t *testing.T) {
	const secret = "very-secret-key"
	s3, server, ctx := peer.FakeS3(t, "access", secret), metastoretest.Start(t), t.Context()
	s3.MakeBucket("lake")
	c := metastoretest.Connect(t, server)
	c.OK(c.CreateDatabase(ctx, &hms.Database{Name: "Remote", LocationUri: "s3a://lake/db", Parameters: s3.Properties()}))
	own := newTable("default", "own", s3.Properties())
	own.Sd.Location = "s3a://lake/own"
	c.OK(c.CreateTable(ctx, own))
	c.OK(c.CreateTable(ctx, newTable("remote", "inherits", map[string]string{"transactional": "true"})))

	// What a client sends back lacks the keys, and must not lose them.
	db, err := c.GetDatabase(ctx, "remote")
	c.OK(err)
	table := c.Table("default.own")
	table.Parameters["team"], db.Parameters["team"] = "a", "b"
	c.OK(c.AlterTable(ctx, "default", "own", table))
	c.OK(c.AlterDatabase(ctx, "remote", db))
	c.SQL("INSERT INTO own VALUES (1, 1.5); INSERT INTO remote.inherits VALUES (2, 2.5)")
	for _, key := range []string{"own/000000_0", "db/inherits/delta_0000001_0000001_0000/bucket_00000"} {
		if objects := s3.Objects("lake"); !slices.Contains(objects, key) {
			t.Errorf("%s is not among %q", key, objects)
		}
	}
	db, err = c.GetDatabase(ctx, "remote")
	c.OK(err)
	table = c.Table("default.own")
	if table.Parameters["team"] != "a" || db.Parameters["team"] != "b" || table.Parameters["numRows"] != "1" || table.Sd.Location != "s3a://lake/own" {
		t.Errorf("got %v and %v", table, db)
	}
	wrong := s3.Properties()
	wrong["fs.s3a.access.key"] = "stranger"
	refusal := c.CreateDatabase(ctx, &hms.Database{Name: "other", LocationUri: "s3a://lake/other", Parameters: wrong})
	fails[*hms.MetaException](t, refusal, "denied")
	replies, err := json.Marshal([]any{db, table, refusal})
	if c.OK(err); strings.Contains(string(replies)+server.Log(), secret) || strings.Contains(string(replies), `"fs.`) {
		t.Errorf("the settings of the store show in %s\n%s", replies, server.Log())
	}
}

func TestDefinitions(t *testing.T) {
	c, ctx := metastoretest.Connect(t, metastoretest.Start(t, "--set", "hive.compactor.initiator.on=false")), t.Context()
	expect := func(got []string, err error, want ...string) {
		t.Helper()
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	c.SQL(`CREATE TABLE "Sales" (id int) PARTITIONED BY (day date, shop string) WITH (write.buffer=true);
		CREATE CATALOG lake; CREATE TABLE lake.public.other (id int)`)
	c.SQL(`INSERT INTO "Sales" VALUES (1, '2026-01-01', 'a/b'), (2, '2026-01-01', 'a/b'), (3, '2026-01-02', NULL); DELETE FROM "Sales" WHERE id = 1`)
	names, err := c.GetTables(ctx, "@lake#default", "x|o*")
	expect(names, err, "other")
	names, err = c.GetPartitionNamesPs(ctx, "public", "sales", []string{"", "a/b"}, -1)
	expect(names, err, "day=2026-01-01/shop=a%2Fb")
	p, err := c.GetPartition(ctx, "public", "sales", []string{"2026-01-01", "a/b"})
	if c.OK(err); p.Parameters["numRows"] != "1" || p.Sd.Location != c.Table("public.sales").Sd.Location+"/"+names[0] {
		t.Errorf("got %v", p)
	}

	reply, err := c.Compact2(ctx, &hms.CompactionRequest{Dbname: "default", Tablename: "sales", Partitionname: &names[0], Type: hms.CompactionType_MAJOR})
	c.OK(err)
	c.Await("SELECT type, state FROM sys.compactions", "MAJOR|succeeded")
	if all, err := c.ShowCompact(ctx, &hms.ShowCompactRequest{}); err != nil || !reply.Accepted || all.Compacts[0].GetID() != reply.ID || all.Compacts[0].Type != hms.CompactionType_MAJOR {
		t.Errorf("got %v, then %v, %v", reply, all, err)
	}

	p.Values[0] = "2026-01-03"
	_, err = c.AddPartition(ctx, p)
	fails[*hms.MetaException](t, err, "must lie at")
	p.Sd.Location, p.Values[0] = "", "2026-1-3"
	_, err = c.AddPartition(ctx, p)
	fails[*hms.MetaException](t, err, "must be spelled")
	p.Values[0] = "2026-01-03"
	_, err = c.AddPartition(ctx, p)
	c.OK(err)
	_, err = c.DropPartition(ctx, "default", "sales", []string{"2026-01-01", "a/b"}, false)
	fails[*hms.MetaException](t, err, "keeping its files")
	_, err = c.DropPartition(ctx, "default", "sales", []string{"2026-01-01", "a/b"}, true)
	c.OK(err)
	c.Expect(`SHOW PARTITIONS "Sales"`, "day=2026-01-02/shop=__HIVE_DEFAULT_PARTITION__", "day=2026-01-03/shop=a%2Fb")
	c.OK(c.TruncateTable(ctx, "default", "sales", nil))
	c.Expect(`SELECT count(*) FROM "Sales"`, "0")

	c.OK(c.CreateTable(ctx, newTable("default", "T", nil)))
	c.Expect(`SELECT pg_typeof(max("a""; --")) FROM t`, "real")
	fails[*hms.AlreadyExistsException](t, c.CreateTable(ctx, newTable("default", "t", nil)), "exists")
	fails[*hms.NoSuchObjectException](t, c.CreateTable(ctx, newTable("none", "t", nil)), `"none"`)
	fails[*hms.MetaException](t, c.CreateTable(ctx, newTable("default", "a\x00", nil)), "zero byte")
	fails[*hms.MetaException](t, c.DropTable(ctx, "default", "t", false), "keeping its files")
	fails[*hms.InvalidOperationException](t, c.DropDatabase(ctx, "default", true, false), "depend")
	c.OK(c.DropTable(ctx, "default", "t", true))
	_, err = c.GetTable(ctx, "default", "t")
	fails[*hms.NoSuchObjectException](t, err, "default.t")
}

// CREATE TABLE AS writes its files first. A table that is made without them would be empty.
func TestCreateFailsIfItsPlaceCannotBeListed(t *testing.T) {
	s3, c := peer.FakeS3(t, "access", "secret"), metastoretest.Connect(t, metastoretest.Start(t))
	s3.MakeBucket("lake")
	proxy, settings := peer.NewProxy(t, s3.Endpoint), s3.Properties()
	settings["fs.s3a.endpoint"], settings["fs.s3a.retry.limit"], settings["fs.s3a.retry.throttle.limit"] = proxy.Endpoint, "0", "0"
	c.OK(c.CreateDatabase(t.Context(), &hms.Database{Name: "remote", LocationUri: "s3a://lake/db", Parameters: settings}))
	c.OK(c.CreateTable(t.Context(), newTable("remote", "twin", nil)))
	c.SQL("INSERT INTO remote.twin VALUES (1, 1.5)")
	_, err := s3.Client().Client.CopyObject(t.Context(),
		minio.CopyDestOptions{Bucket: "lake", Object: "db/t/written"}, minio.CopySrcOptions{Bucket: "lake", Object: "db/twin/000000_0"})
	c.OK(err)
	var failed atomic.Bool
	proxy.FailIf(func(r peer.Request) peer.Fault {
		if r.Query.Get("prefix") == "db/t/" && !failed.Swap(true) {
			return peer.Unavailable
		}
		return peer.Healthy
	})
	fails[*hms.MetaException](t, c.CreateTable(t.Context(), newTable("remote", "t", nil)), "db/t")
	c.OK(c.CreateTable(t.Context(), newTable("remote", "t", nil)))
	c.Expect("SELECT * FROM remote.t", "1|1.5")
}
