package clients

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", filepath.Base(program), err, out)
	}
}

// A dump of PostgreSQL restores, with no error, to the same rows and definitions.
func dumpRestores(t *testing.T) {
	postgres := reference(t)
	postgres.must(t, read(t, "sales.sql")+read(t, "dumped.sql"))
	owner := postgres.url.User.Username()
	eachVersion(t, "pg_dump", func(t *testing.T, dump string) {
		client, file := filepath.Join(filepath.Dir(dump), "psql"), filepath.Join(t.TempDir(), "dump")
		server := harness.Start(t)
		gateway := side{parse(t, server.URL()), server.Clients()}
		gateway.ask("CREATE ROLE " + owner)

		run(t, dump, "--file", file, postgres.url.String())
		run(t, client, "-X", "-q", "-v", "ON_ERROR_STOP=1", "--file", file, server.URL())
		expectSameTables(t, "plain", gateway, postgres)

		run(t, dump, "--file", file, "--clean", "--if-exists", "--column-inserts", "--no-owner", postgres.url.String())
		run(t, client, "-X", "-q", "-v", "ON_ERROR_STOP=1", "--single-transaction", "--file", file, server.URL())
		expectSameTables(t, "inserts", gateway, postgres)

		run(t, dump, "--file", file, "--format=custom", postgres.url.String())
		run(t, filepath.Join(filepath.Dir(dump), "pg_restore"), "--exit-on-error", "--clean", "--dbname", server.URL(), file)
		expectSameTables(t, "pg_restore", gateway, postgres)
	})
}

// A dump of the gateway restores into another, and into PostgreSQL.
func gatewayDumps(t *testing.T) {
	_, source := start(t)
	source.must(t, read(t, "sales.sql")+read(t, "dumped.sql")+`CREATE VIEW shadowed AS
		WITH sales AS (SELECT id FROM sales WHERE id > 2), orders AS (TABLE sales) SELECT count(*) FROM orders, public.orders o;
		ALTER TABLE orders RENAME TO "Renamed";
		CREATE TABLE changed (a int CHECK (a < 2), b int, c int); INSERT INTO changed VALUES (1, 2, 3);
		CREATE VIEW unchanged AS SELECT a, b FROM changed;
		ALTER TABLE changed RENAME a TO x, RENAME b TO a, DROP c, ADD b text DEFAULT 'new'`)
	file := filepath.Join(t.TempDir(), "dump")
	restore := func(to side) {
		t.Helper()
		run(t, peer.Program(t, "psql"), "-X", "-q", "-v", "ON_ERROR_STOP=1", "--file", file, to.url.String())
		expectSameTables(t, to.url.String(), to, source)
	}

	run(t, peer.Program(t, "pg_dump"), "--file", file, "--no-owner", "--no-privileges", "--no-table-access-method", source.url.String())
	address := peer.Postgres(t)
	restore(side{parse(t, address), harness.PostgresClients(t, address)})

	source.must(t, `CREATE TABLE events (id bigint) PARTITIONED BY ("The Day" date) CLUSTERED BY (id) INTO 4 BUCKETS;
		INSERT INTO events VALUES (1, '2026-01-01'), (2, NULL)`)
	run(t, peer.ProgramIn(t, "postgresql/18", "pg_dump"), "--file", file, source.url.String())
	server := harness.Start(t)
	restored := side{parse(t, server.URL()), server.Clients()}
	restore(restored)
	expect(t, "the layout", restored.must(t, "SHOW CREATE TABLE events"), source.must(t, "SHOW CREATE TABLE events"))
	for options, code := range map[string]string{
		"partitioned_by='(a'": "42601", "partitioned_by='(a); b'": "42601", "partitioned_by='(c)'": "42703",
		"clustered_by='(a)'": "42601", "clustered_by='(a)', buckets=0": "22023",
	} {
		expect(t, options, restored.ask("CREATE TABLE bad (a int, b int) WITH ("+options+")"), "error "+code)
	}
}

// expectSameTables compares the rows and definitions of all the tables and views.
func expectSameTables(t *testing.T, what string, got, want side) {
	t.Helper()
	const mine = "relnamespace IN ('public'::regnamespace, 'shop'::regnamespace) AND relkind IN ('r', 'v')"
	queries := []string{
		`SELECT c.oid::regclass::text AS name, attname, format_type(atttypid, atttypmod), attnotnull, atthasdef, col_description(c.oid, attnum),
			obj_description(c.oid, 'pg_class') FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE attnum > 0 AND ` + mine + " ORDER BY name, attnum",
		"SELECT conname, contype, conkey FROM pg_constraint JOIN pg_class c ON c.oid = conrelid WHERE " + mine + " ORDER BY 1",
		"SELECT indexrelid::regclass::text, indkey, indisunique, indisprimary, indnullsnotdistinct FROM pg_index JOIN pg_class c ON c.oid = indrelid WHERE " + mine + " ORDER BY 1",
		"SELECT schemaname, sequencename, data_type, start_value, increment_by, cycle, last_value FROM pg_sequences ORDER BY 1, 2",
		"SELECT column_name, column_default, identity_generation FROM information_schema.columns WHERE table_name = 'keyed' ORDER BY 1",
	}
	for table := range strings.SplitSeq(want.must(t, "SELECT oid::regclass FROM pg_class WHERE "+mine), "\n") {
		queries = append(queries, "SELECT whole::text FROM "+table+" whole ORDER BY 1")
	}
	for _, query := range queries {
		expect(t, what+": "+query, got.must(t, query), want.must(t, query))
	}
}
