package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
	"acidgate/wire/metastore/metastoretest"
)

// null is how the published answers spell it.
const null = "NULL"

// client speaks PostgreSQL's protocol, to it or to the gateway.
type client struct {
	name, url string
	conn      *pgconn.PgConn
	// buckets says that tables take a CLUSTERED BY clause.
	buckets bool
}

func (c *client) String() string { return c.name }

func (c *client) connect(tb testing.TB) *pgconn.PgConn { return harness.Connect(tb, c.url).PgConn() }

func (c *client) ask(tb testing.TB, text string) rows {
	tb.Helper()
	all, err := c.try(tb.Context(), text)
	must(tb, err)
	return all
}

func (c *client) try(ctx context.Context, text string) (all rows, _ error) {
	results, err := c.conn.Exec(ctx, text).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", c, text, err)
	}
	for _, values := range results[len(results)-1].Rows {
		row := make([]string, len(values))
		for i, value := range values {
			if row[i] = string(value); value == nil {
				row[i] = null
			}
		}
		all = append(all, row)
	}
	return all, nil
}

// create makes an empty table like one of the dataset's.
func (c *client) create(tb testing.TB, d dataset, name string, like table) {
	text := fmt.Sprintf("CREATE TABLE %s (%s)", name, d.columns[like.name])
	if c.buckets && like.buckets > 0 {
		text += fmt.Sprintf(" CLUSTERED BY (%s) INTO %d BUCKETS", like.key, like.buckets)
	}
	c.ask(tb, text)
}

func (c *client) copyIn(tb testing.TB, name, path string) {
	file, err := os.Open(path)
	must(tb, err)
	defer file.Close()
	_, err = c.conn.CopyFrom(tb.Context(), file, "COPY "+name+" FROM STDIN (FORMAT csv)")
	must(tb, err)
}

func (c *client) load(tb testing.TB, d dataset, tables ...table) {
	for _, t := range tables {
		c.create(tb, d, t.name, t)
		c.copyIn(tb, t.name, d.csv(t))
	}
}

// gateway is a server and a connection to it.
type gateway struct {
	*client
	server *harness.Server
}

// noInitiator keeps a compaction from starting while something else is timed.
const noInitiator = "hive.compactor.initiator.on=false"

func startGateway(tb testing.TB, settings ...string) gateway { return startOn(tb, "", settings) }

func startOn(tb testing.TB, dir string, settings []string) gateway {
	config := harness.Config{Dir: dir, Args: []string{"--metastore-listen", "127.0.0.1:0"}}
	for _, setting := range settings {
		config.Args = append(config.Args, "--set", setting)
	}
	g := gateway{&client{name: "the gateway", buckets: true}, harness.StartWith(tb, config)}
	g.reconnect(tb)
	return g
}

func (g gateway) reconnect(tb testing.TB) {
	g.url = g.server.URL()
	g.conn = g.connect(tb)
}

// clone starts another server on a copy of the data directory. It restarts this one.
func (g gateway) clone(tb testing.TB, name string, settings ...string) gateway {
	g.server.Stop()
	dir := filepath.Join(tb.TempDir(), "data")
	must(tb, os.CopyFS(dir, os.DirFS(g.server.Dir)))
	g.server.Restart()
	g.reconnect(tb)
	other := startOn(tb, dir, settings)
	other.name = name
	return other
}

// onMinIO starts two gateways, and has load fill one's database on MinIO, and the other's on the local disk.
func onMinIO(tb testing.TB, load func(*client), settings ...string) (remote, local gateway) {
	store := peer.MinIO(tb, "bench-access", "bench-secret")
	store.MakeBucket("bench")
	local = startGateway(tb, settings...)
	for key, value := range store.Properties() {
		settings = append(settings, key+"="+value)
	}
	remote = startGateway(tb, settings...)
	remote.ask(tb, "CREATE DATABASE remote LOCATION 's3a://bench/remote'")
	remote.url += "&options=-csearch_path%3Dremote"
	remote.conn, local.name = remote.connect(tb), "the same, on the local disk"
	load(remote.client)
	load(local.client)
	if len(store.Objects("bench")) == 0 {
		tb.Fatal("the tables are not on the store")
	}
	return remote, local
}

// startPostgres has room for all the data in its buffers, and syncs each commit.
// It neither vacuums nor checkpoints unasked, so that it does neither while it is timed.
// Like the gateway, it logs nothing for replicas.
func startPostgres(tb testing.TB) *client {
	c := &client{name: "PostgreSQL", url: peer.StartPostgres(tb, "fsync=on", "shared_buffers=4GB", "effective_cache_size=12GB",
		"work_mem=256MB", "maintenance_work_mem=1GB", "random_page_cost=1.1", "max_wal_size=32GB", "checkpoint_timeout=1d", "autovacuum=off",
		"wal_level=minimal", "max_wal_senders=0")}
	c.conn = c.connect(tb)
	return c
}

// settle has PostgreSQL do the upkeep that startPostgres puts off.
func settle(tb testing.TB, postgres *client) {
	postgres.ask(tb, "VACUUM ANALYZE")
	postgres.ask(tb, "CHECKPOINT")
}

// trino reads and writes a gateway's files, through its metastore port.
type trino struct{ *peer.Trino }

func (trino) String() string { return "Trino" }

func startTrino(tb testing.TB, g gateway) trino {
	return trino{peer.StartTunedTrino(tb).Hive(map[string]string{
		"hive.metastore.uri": "thrift://" + metastoretest.Address(g.server), "hive.security": "allow-all",
	})}
}

func (t trino) ask(tb testing.TB, text string) rows {
	tb.Helper()
	lines, err := t.Query(tb.Context(), text)
	if err != nil {
		tb.Fatalf("Trino: %s: %v", text, err)
	}
	return splitRows(lines)
}
