package clients

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"acidgate/integration/harness"
)

func catalogQueries(t *testing.T) {
	gateway, postgres := pair(t)
	const mine = "(SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname IN ('public', 'shop'))"
	answer := func(s side, query string) (text, message string) {
		outcome := s.clients.Run("main", harness.Request{SQL: query})
		if outcome.Err != nil {
			return "error " + outcome.Err.Code, outcome.Err.Message
		}
		for _, c := range outcome.Columns {
			text += fmt.Sprint(c.Name, ":", c.DataTypeOID, " ")
		}
		return text + "\n" + rowsOf(outcome), ""
	}
	for line := range strings.Lines(read(t, "catalog.sql")) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
			query := strings.ReplaceAll(line, "MINE", mine)
			got, message := answer(gateway, query)
			want, _ := answer(postgres, query)
			expect(t, line+" "+message, got, postgres.translate(want))
		}
	}
}

// Every relation can be read, and has PostgreSQL's columns.
func systemRelations(t *testing.T) {
	gateway, postgres := pair(t)
	columns := func(s side, name string) (text string) {
		outcome := s.clients.Run("main", harness.Request{SQL: "SELECT * FROM " + name + " LIMIT 1"})
		if outcome.Err != nil {
			t.Errorf("%s: %v", name, outcome.Err)
		}
		for _, c := range outcome.Columns {
			// The gateway has no anyarray values, inet or pg_lsn, and shows these as text.
			if slices.Contains([]string{"attmissingval", "most_common_vals", "histogram_bounds", "most_common_elems", "client_addr", "subskiplsn"}, c.Name) {
				c.DataTypeOID = 0
			}
			text += fmt.Sprintln(c.Name, c.DataTypeOID)
		}
		return text
	}
	page := read(t, "../../../docs/clients.md")
	for name := range strings.SplitSeq(gateway.must(t, `SELECT table_schema || '.' || table_name FROM information_schema.tables
		WHERE table_schema IN ('pg_catalog', 'information_schema')`), "\n") {
		// This PostgreSQL has not loaded that extension. Package monitoring has one that has.
		if !strings.Contains(name, "pg_stat_statements") {
			expect(t, name, columns(gateway, name), columns(postgres, name))
			identity := "SELECT relkind, CASE relkind WHEN 'r' THEN oid END FROM pg_class WHERE oid = '" + name + "'::regclass"
			expect(t, identity, gateway.must(t, identity), postgres.must(t, identity))
		}
		if _, bare, _ := strings.Cut(name, "."); !strings.Contains(page, "`"+bare+"`") {
			t.Errorf("docs/clients.md lacks `%s`", bare)
		}
	}

	types := `SELECT oid, typname, typnamespace, typlen, typbyval, typtype, typcategory, typispreferred, typdelim, typelem,
		CASE typname WHEN 'cstring' THEN 0 ELSE typarray END, typinput, typoutput, typreceive, typsend, typalign, typstorage,
		typcollation, oid::regtype FROM pg_type WHERE oid IN (` + gateway.must(t, "SELECT string_agg(oid::text, ',') FROM pg_type") + ") ORDER BY 1"
	expect(t, "pg_type", gateway.must(t, types), postgres.must(t, types))
	expect(t, "columns of no type", gateway.must(t, "SELECT attname FROM pg_attribute WHERE atttypid NOT IN (SELECT oid FROM pg_type)"), "")

	page = read(t, "../../../docs/functions.md")
	for name := range strings.SplitSeq(gateway.must(t, `SELECT DISTINCT proname FROM pg_proc p WHERE NOT EXISTS (
		SELECT FROM pg_type WHERE p.oid IN (typinput, typoutput, typreceive, typsend, typsubscript))`), "\n") {
		if !strings.Contains(page, name+"`") {
			t.Errorf("docs/functions.md lacks `%s`", name)
		}
	}
}

func TestOIDsLast(t *testing.T) {
	server, gateway := start(t)
	const all = `SELECT oid FROM pg_class WHERE relname <> 'later' UNION ALL SELECT oid FROM pg_namespace
		UNION ALL SELECT oid FROM pg_database UNION ALL SELECT oid FROM pg_proc UNION ALL SELECT oid FROM pg_attrdef
		UNION ALL SELECT oid FROM pg_rewrite UNION ALL SELECT oid FROM pg_constraint WHERE conname <> 'later_a_check' ORDER BY 1`
	before := gateway.must(t, all)
	expect(t, "repeated OIDs", gateway.must(t, "SELECT oid FROM ("+all+") s GROUP BY oid HAVING count(*) > 1"), "")

	gateway.must(t, "CREATE TABLE later (a int CHECK (a > 0))")
	server.Kill()
	server.Restart()
	gateway.clients = server.Clients()
	expect(t, "after a restart", gateway.must(t, all), before)

	described, err := server.Connect().Prepare(t.Context(), "", "SELECT total FROM orders")
	if err != nil {
		t.Fatal(err)
	}
	field := described.Fields[0]
	expect(t, "the column that RowDescription names", gateway.must(t, fmt.Sprintf(
		"SELECT attrelid::regclass, attname FROM pg_attribute WHERE attrelid = %d AND attnum = %d", field.TableOID, field.TableAttributeNumber,
	)), "orders|total")
}

func TestSizesAndIsolation(t *testing.T) {
	gateway := side{clients: harness.Start(t).Clients()}
	gateway.must(t, "CREATE TABLE t (a int) PARTITIONED BY (p int); INSERT INTO t SELECT n, n % 3 FROM generate_series(1, 100) n")
	gateway.must(t, "DELETE FROM t WHERE a > 90")
	bytes := gateway.must(t, "SELECT sum(bytes) FROM sys.files WHERE state = 'current'")
	expect(t, "sizes", gateway.must(t, `SELECT pg_table_size(oid), pg_total_relation_size('t'), pg_database_size('hive'), reltuples,
		n_live_tup, pg_get_partkeydef(oid) FROM pg_class JOIN pg_stat_user_tables ON relid = oid`), strings.Repeat(bytes+"|", 3)+"90|90|LIST (p)")

	if outcome := gateway.clients.Run("other", harness.Request{SQL: "BEGIN; CREATE TABLE unseen (a int)"}); outcome.Err != nil {
		t.Fatal(outcome.Err)
	}
	expect(t, "another's new table", gateway.must(t, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"), "t")
	for _, statement := range []string{"CREATE TABLE bad (a oid)", `CREATE TABLE bad (a "char"[])`, "CREATE TABLE bad AS SELECT 't'::regclass"} {
		expect(t, statement, gateway.ask(statement), "error 0A000")
	}
	expect(t, "a write", gateway.ask("DELETE FROM pg_class"), "error 42809")
}

// Parameters and results of the catalogs' types travel in binary, too.
func catalogTypesInBinary(t *testing.T) {
	gateway, postgres := pair(t)
	answer := func(s side) string {
		conn := harness.Connect(t, s.url.String()).PgConn()
		result := conn.ExecParams(t.Context(), `SELECT $1::regclass::text, $2::regtype::text, $3::oid, $4::"char", $2, $3 = 4000000000,
			'1 2'::int2vector, ''::oidvector, '{int4}'::regtype[]`,
			[][]byte{[]byte("shop.kinds"), {0, 0, 0, 23}, {0xEE, 0x6B, 0x28, 0}, {200}}, nil, []int16{0, 1, 1, 1}, []int16{1}).Read()
		if result.Err != nil {
			t.Fatal(result.Err)
		}
		return fmt.Sprintf("%q", result.Rows)
	}
	expect(t, "binary", answer(gateway), answer(postgres))
}
