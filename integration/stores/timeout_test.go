package stores

import (
	"net/http"
	"strings"
	"testing"

	"acidgate/integration/peer"
)

// Each wait for the store would outlast the test. A statement that is cut short has no effect.
func TestStatementTimeoutEndsWaitsForAStore(t *testing.T) {
	t.Parallel()
	store := withBucket(peer.FakeS3(t, "ann", "ann-secret"))
	proxy, server := peer.NewProxy(t, store.Endpoint), start(t, "--set", "hive.compactor.initiator.on=false")
	s := connect(t, server)
	s.run(createCatalog("c", reach(store, proxy.Endpoint)+", 'fs.s3a.connection.timeout'='0', 'fs.s3a.connection.request.timeout'='0'"), "USE CATALOG c",
		"CREATE TABLE t AS SELECT 1 AS k", "INSERT INTO t VALUES (2)", "CREATE TABLE keyed (k int PRIMARY KEY)", "INSERT INTO keyed VALUES (1)",
		"CREATE TABLE classic WITH (transactional=false) AS SELECT 1 AS k", "CREATE TABLE buffered (k int) WITH ('write.buffer'='true')")
	statements := []string{
		"INSERT INTO t VALUES (10)", "UPDATE t SET k = 10", "DELETE FROM t", "INSERT OVERWRITE TABLE t VALUES (10)", "TRUNCATE t",
		"INSERT INTO keyed VALUES (10)", "INSERT INTO classic VALUES (10)", "CREATE TABLE u AS SELECT 10 AS k",
		"ALTER TABLE t COMPACT 'major' AND WAIT", "ALTER TABLE keyed MOVE TO 's3a://lake/moved'",
	}
	for _, restart := range []bool{false, true} {
		// At first only the writes hang. Then all does, also the first look at each table's directory.
		proxy.FailIf(func(r peer.Request) peer.Fault {
			return map[bool]peer.Fault{true: peer.Hang}[restart || r.Method == http.MethodPut]
		})
		if restart {
			server.Kill()
			server.Restart()
			s = connect(t, server)
			statements = append(statements, "SELECT k FROM t", "CHECK TABLE t", "INSERT INTO buffered VALUES (10)", "LOAD DATA INPATH 's3a://lake/in' INTO TABLE t")
		}
		s.run("USE CATALOG c", "SET statement_timeout = 200")
		for _, statement := range statements {
			s.fails(statement, "57014", "timeout")
		}
		if !restart {
			s.run("BEGIN", "SET LOCAL statement_timeout = 0", "INSERT INTO t VALUES (10)", "SET LOCAL statement_timeout = 200")
			s.fails("COMMIT", "57014", "timeout")
		}
	}
	proxy.Fail(peer.Healthy)
	server.Kill()
	server.Restart()
	other := connect(t, server)
	other.run("USE CATALOG c")
	other.want("SELECT (SELECT sum(k) FROM t), (SELECT sum(k) FROM keyed), (SELECT sum(k) FROM classic), (SELECT count(*) FROM buffered)", "3|1|1|0")
	other.fails("SELECT * FROM u", "42P01", "")
}

// The commit stands, so it must be reported as one.
func TestStatementTimeoutInAnInlineCompaction(t *testing.T) {
	t.Parallel()
	store := withBucket(peer.FakeS3(t, "ann", "ann-secret"))
	proxy, server := peer.NewProxy(t, store.Endpoint), start(t)
	s := connect(t, server)
	s.run(createCatalog("c", reach(store, proxy.Endpoint)+", 'fs.s3a.connection.timeout'='0', 'fs.s3a.connection.request.timeout'='0'"), "USE CATALOG c",
		"CREATE TABLE t (k int) WITH (hoodie.compact.inline=true, hoodie.compact.inline.max.delta.commits=2)", "INSERT INTO t VALUES (1)")
	compacting := false
	proxy.FailIf(func(r peer.Request) peer.Fault {
		compacting = compacting || strings.Contains(r.Path, "/_compact")
		return map[bool]peer.Fault{true: peer.Hang}[compacting]
	})
	s.run("SET statement_timeout = '5s'", "INSERT INTO t VALUES (2)")
	server.Kill()
	proxy.Fail(peer.Healthy)
	server.Restart()
	connect(t, server).want("SELECT sum(k) FROM c.public.t", "3")
}
