package stores

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

func TestSecretsAreNowhere(t *testing.T) {
	// Each secret has this in it, and nothing else does.
	const mark = "qzjxkvw"
	store := withBucket(peer.FakeS3(t, "a"+mark, "s"+mark))
	server := start(t, "--set", "fs.s3a.endpoint="+store.Endpoint, "--set", "fs.s3a.access.key=i"+mark, "--set", "fs.s3a.secret.key=j"+mark)
	s, watcher, through := connect(t, server), connect(t, server), reach(store, store.Endpoint)
	for _, sql := range []string{
		createCatalog("c", through), "USE CATALOG c", "CREATE DATABASE d WITH (" + through + ")",
		"CREATE TABLE d.t (k int) WITH (" + through + ", 'fs.s3a.session.token'='t" + mark + "', 'jdbc.password'='p" + mark + "')",
		"INSERT INTO d.t VALUES (1)", "CREATE TABLE d.copy LIKE d.t", "ALTER TABLE d.t SET (" + keys(store) + ")",
		"CREATE VIEW d.v TBLPROPERTIES (password='v" + mark + "') AS SELECT 1 AS k",
	} {
		s.run(sql)
		watcher.run("SELECT * FROM pg_stat_activity")
	}
	s.want("SHOW TBLPROPERTIES d.t ('fs.s3a.secret.key')", "fs.s3a.secret.key|******")
	s.want("SHOW TBLPROPERTIES d.copy ('fs.s3a.secret.key')", "")
	s.fails(strings.Replace(s.run("SHOW CREATE TABLE d.t"), "d.t", "d.again", 1), "22023", "mask")
	s.run("DESCRIBE CATALOG c", "DESCRIBE DATABASE d", "SHOW ALL", "SET fs.s3a.secret.key", "EXPLAIN SELECT * FROM d.t")
	for _, show := range []string{"DESCRIBE FORMATTED", "SHOW TBLPROPERTIES", "SHOW CREATE TABLE"} {
		s.run(show+" d.t", show+" d.copy", show+" d.v")
	}
	s.run("SELECT * FROM pg_class", "SELECT * FROM pg_settings", "SELECT * FROM pg_database", "SELECT * FROM pg_namespace",
		"SELECT * FROM information_schema.tables", "SELECT * FROM sys.files", "SELECT * FROM sys.timeline", "SELECT * FROM pg_stat_statements")
	for _, mistake := range []string{
		"ALTER CATALOG c SET ('fs.s3a.secret.key' '%s')", "ALTER CATALOG c SET ('fs.s3a.secret.key'='%s)",
		"ALTER CATALOG c SET ('fs.s3a.secret.key='%s')", "ALTER CATALOG c SET (fs.s3a.secret.key=E'%s\\u')",
		"ALTER CATALOG c SET ('fs.s3a.secrt.key'='%s')", "ALTER CATALOG c SET ('fs.s3a.access.key'='%s')",
		"ALTER CATALOG c SET ('fs.s3a.endpoint'='http://a:%s@127.0.0.1:1')", "ALTER CATALOG c SET (uri='thrift://a:%s@127.0.0.1:1')",
		"CREATE TABLE u (k int) LOCATION 's3a://a:%s@lake/u'", "CREATE DATABASE e LOCATION 's3a://a:%s/x@lake/e'",
		"CREATE CATALOG e LOCATION 's3a://lake/e?key=%s'", "CREATE TABLE u (k int) 's3a://a:%s@lake/u'",
		"ALTER CATALOG c SET ('fs.s3a.secret.key=%s')", "ALTER CATALOG c SET (fs.s3a.session.token: %s)", "ALTER CATALOG c UNSET ('fs.s3a.secret.key=%s')",
		"ALTER TABLE d.copy SET ('jdbc.password', '%s')", "ALTER TABLE d.copy SET ('jdbc.password=%s')", "ALTER TABLE d.copy SET ('jdbc.password'='x' %s)",
		"ALTER TABLE d.t MOVE TO 's3a://a:%s@lake/u'", "ALTER TABLE d.t MOVE TO 's3a://lake/u' WITH ('fs.s3a.access.key'='%s')",
		"SET spark.hadoop.fs.s3a.secret.key=%s", "SET fs.s3a.secret.key=%s", "SET fs.s3a.secret.key TO x '%s'",
	} {
		if _, err := s.try(fmt.Sprintf(mistake, mark)); err == nil {
			t.Errorf("%s succeeded", mistake)
		}
		watcher.run("SELECT * FROM pg_stat_activity")
	}
	s.fails("CREATE TABLE hive.public.u (k int) LOCATION 's3a://lake/u'", "58030", "key")
	store.SetKeys("other", "other-secret")
	s.run("DROP TABLE d.t")
	harness.Eventually(t, "the cleaner's complaint", func() bool { return strings.Contains(server.Log(), "could not remove") })
	server.Stop()

	places := map[string][]byte{"the log": []byte(server.Log()), "SQL output": []byte(s.told.String() + watcher.told.String())}
	var endpointFound bool
	for _, name := range filesUnder(server.Dir) {
		data, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		places[name], endpointFound = data, endpointFound || bytes.Contains(data, []byte(strings.TrimPrefix(store.Endpoint, "http://127.0.0.1")))
	}
	if !endpointFound {
		t.Error("the search cannot see even what is stored in the clear")
	}
	for name, data := range places {
		for _, secret := range []string{mark, strings.ToUpper(mark), base64.RawStdEncoding.EncodeToString([]byte("s" + mark))} {
			if at := bytes.Index(data, []byte(secret)); at >= 0 {
				t.Errorf("%s has a secret: %q", name, data[max(at-200, 0):at+len(secret)])
			}
		}
	}
}

func TestWrongOrMissingKey(t *testing.T) {
	store, server := withBucket(peer.FakeS3(t, "ann", "ann-secret")), start(t)
	connect(t, server).run(createCatalog("c", reach(store, store.Endpoint)), "CREATE TABLE c.public.t AS SELECT 1 AS k", "CREATE TABLE t AS SELECT 2 AS k")
	file := filepath.Join(server.Dir, "secret.key")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the key file: %v, %v", info, err)
	}
	key, err := os.ReadFile(file)
	if err == nil {
		err = os.Remove(file)
	}
	if err != nil {
		t.Fatal(err)
	}
	for value, why := range map[string]string{"": "is missing", "another": "another key"} {
		server.Env = []string{"GATEWAY_SECRET_KEY=" + value}
		server.Restart()
		s := connect(t, server)
		s.fails("SELECT k FROM c.public.t", "55000", why)
		s.want("SELECT k FROM t", "2")
		if !strings.Contains(server.Log(), why) {
			t.Errorf("the log does not say %q", why)
		}
	}
	server.Env = []string{"GATEWAY_SECRET_KEY=" + string(key)}
	server.Restart()
	connect(t, server).want("SELECT k FROM c.public.t", "1")

	// With the key lost for good, the secrets are set again.
	server.Env = nil
	server.Restart()
	s := connect(t, server)
	s.run("ALTER CATALOG c SET (" + keys(store) + ")")
	s.want("SELECT k FROM c.public.t", "1")
}
