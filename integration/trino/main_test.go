// Package trino tests the gateway's tables and metastore port with a real Trino,
// and with Hive's own reader.
package trino

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
	"acidgate/wire/metastore/metastoretest"
)

var workers = flag.Int("workers", 0, "how many Trino workers to start beside the coordinator")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// pair is a client of the gateway, and a Trino on its metastore port.
type pair struct {
	*metastoretest.Client
	t      *testing.T
	server *harness.Server
	trino  *peer.Trino
}

// TestTrino has all the tests that need Trino, since it is slow to start.
func TestTrino(t *testing.T) {
	cluster, s3 := peer.StartTrino(t, *workers), peer.MinIO(t, "access", "secret-key")
	s3.MakeBucket("lake")
	server := metastoretest.Start(t, append([]string{"--set", "memory.limit=1GB"}, harness.WithMetrics...)...)
	trino := cluster.Hive(map[string]string{
		"hive.metastore.uri": "thrift://" + metastoretest.Address(server), "hive.security": "allow-all", "hive.timestamp-precision": "MICROSECONDS",
		"fs.hadoop.enabled": "true", "hive.s3.endpoint": s3.Endpoint, "hive.s3.aws-access-key": s3.AccessKey, "hive.s3.aws-secret-key": s3.SecretKey,
		"hive.s3.path-style-access": "true", "hive.s3.region": "us-east-1",
		// A refusal is tried again, which by default takes 10 s.
		"hive.metastore.thrift.client.min-backoff-delay": "10ms", "hive.metastore.thrift.client.max-backoff-delay": "10ms",
		"hive.metastore.thrift.client.read-timeout": "1m",
	})
	metastoretest.Connect(t, server).SQL(`CREATE DATABASE remote LOCATION 's3a://lake/remote'
		WITH ('fs.s3a.endpoint'='%s', 'fs.s3a.access.key'='%s', 'fs.s3a.secret.key'='%s')`, s3.Endpoint, s3.AccessKey, s3.SecretKey)
	if *workers > 0 {
		warmUp(t, metastoretest.Connect(t, server), trino)
	}
	run := func(name string, test func(pair)) {
		t.Run(name, func(t *testing.T) { test(pair{metastoretest.Connect(t, server), t, server, trino}) })
	}
	for _, database := range []string{"public", "remote"} {
		run("SameRows/"+database+"/plain", func(p pair) { p.sameRows(database+".plain", false) })
		run("SameRows/"+database+"/partitioned", func(p pair) { p.sameRows(database+".parted", true) })
		run("TrinosOwnTables/"+database, func(p pair) { p.trinosOwnTables(database) })
		run("SilentDelete/"+database, func(p pair) { p.silentDelete(database + ".emptied") })
	}
	run("Definitions", pair.definitions)
	run("PartitionValues", pair.partitionValues)
	run("LastSecondOf1969", pair.lastSecondOf1969)
	run("Constraints", pair.constraints)
	run("ChangedColumns", pair.changedColumns)
	run("Total/true", func(p pair) { p.total("true") })
	run("Total/auto", func(p pair) { p.total("auto") })
	run("BesideAnOpenWrite", pair.besideAnOpenWrite)
	run("NoLostUpdate", pair.noLostUpdate)
	run("FailedStatement", pair.failedStatement)
	run("Move", pair.move)
	run("History", pair.history)
	run("HeldFiles", pair.heldFiles)
	run("Adopted", pair.adopted)
	run("HivesTables", pair.hivesTables)
	run("OriginalsAlone", pair.originalsAlone)
	run("NoRows", pair.noRows)
}

// warmUp has the workers load the catalog. A query that reaches one meanwhile can fail.
func warmUp(t *testing.T, c *metastoretest.Client, trino *peer.Trino) {
	c.SQL("CREATE TABLE warm (id int) CLUSTERED BY (id) INTO 16 BUCKETS; INSERT INTO warm SELECT generate_series(1, 100)")
	for {
		if _, err := trino.Query(t.Context(), "SELECT sum(id) FROM warm"); err == nil {
			return
		} else if !strings.Contains(err.Error(), "No catalog") {
			t.Fatal(err)
		}
	}
}

// query runs a statement in Trino.
func (p pair) query(format string, args ...any) []string {
	p.t.Helper()
	statement := fmt.Sprintf(format, args...)
	rows, err := p.trino.Query(p.t.Context(), statement)
	if err != nil {
		p.t.Fatalf("%.300s: %v", statement, err)
	}
	return rows
}

// refused checks that Trino fails a statement with some words.
func (p pair) refused(statement, words string) {
	p.t.Helper()
	if _, err := p.trino.Query(p.t.Context(), statement); err == nil || !strings.Contains(strings.SplitN(err.Error(), "\n", 2)[0], words) {
		p.t.Errorf("%s\n got %v\nwant an error with %q", statement, err, words)
	}
}

// both checks the rows that Trino and the gateway give for a query.
func (p pair) both(query string, want ...string) {
	p.t.Helper()
	if got := p.query("%s", query); !slices.Equal(got, want) {
		p.t.Errorf("in Trino: %s\n got %q\nwant %q", query, got, want)
	}
	p.Expect(query, want...)
}
