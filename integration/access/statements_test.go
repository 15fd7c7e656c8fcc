package access

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"acidgate/exec"
	"acidgate/integration/harness"
	"acidgate/sql"
)

// What a case grants most often.
const (
	reads   = "GRANT SELECT ON t TO $role"
	owns    = "ALTER TABLE t OWNER TO $role"
	creates = "GRANT CREATE ON SCHEMA $db TO $role"
	ownsDB  = "ALTER SCHEMA $db OWNER TO $role"
	manages = "ALTER ROLE $role CREATEROLE"
	super   = "ALTER ROLE $role SUPERUSER"
)

// guarded is a statement that a role may not run, even after nearly, until it
// has been given right. The role starts with USAGE on $db, where it finds the
// table t, the view v of it, and the table src. $other is a role with no rights.
type guarded struct{ sql, nearly, right string }

var guardedCases = []guarded{
	{"SELECT * FROM t", "GRANT INSERT, UPDATE, DELETE, TRUNCATE ON t TO $role", reads},
	{"SELECT * FROM v", reads, "GRANT SELECT ON v TO $role"},
	{"SELECT * FROM $db.t", reads + "; REVOKE USAGE ON SCHEMA $db FROM $role", "GRANT USAGE ON DATABASE $db TO $role"},
	{"SELECT * FROM $cat.public.t", "CREATE CATALOG $cat; CREATE TABLE $cat.public.t (a int); GRANT SELECT ON $cat.public.t TO $role; REVOKE ALL ON CATALOG $cat FROM PUBLIC", "GRANT CONNECT ON CATALOG $cat TO $role"},
	{"SELECT * FROM t FOR UPDATE", reads, "GRANT UPDATE ON t TO $role"},
	{"INSERT INTO t VALUES (1, 1)", reads, "GRANT INSERT ON t TO $role"},
	{"INSERT OVERWRITE TABLE t VALUES (1, 1)", "GRANT INSERT ON t TO $role", "GRANT DELETE ON t TO $role"},
	{"UPDATE t SET a = 1", reads, "GRANT UPDATE ON t TO $role"},
	{"DELETE FROM t", reads, "GRANT DELETE ON t TO $role"},
	{"DELETE FROM t WHERE row__id.rowid = 0", "GRANT DELETE ON t TO $role", reads},
	{"MERGE INTO t USING src ON t.a = src.a WHEN MATCHED THEN DELETE", "GRANT ALL ON t TO $role", "GRANT SELECT ON src TO $role"},
	{"MERGE INTO t USING src ON false WHEN NOT MATCHED BY SOURCE THEN DELETE RETURNING *", "GRANT DELETE ON t TO $role; GRANT SELECT ON src TO $role", reads},
	{"MERGE INTO t USING (SELECT 1) s ON true WHEN MATCHED THEN DO NOTHING", "", reads},
	{"COPY t FROM STDIN", reads, "GRANT INSERT ON t TO $role"},
	{"COPY t TO STDOUT", "GRANT INSERT ON t TO $role", reads},
	{"EXPLAIN DELETE FROM t", reads, "GRANT DELETE ON t TO $role"},
	{"EXPLAIN ANALYZE SELECT * FROM t", "", reads},
	{"SELECT * FROM t FOR SYSTEM_TIME AS OF now()", "GRANT INSERT, UPDATE, DELETE, TRUNCATE ON t TO $role", reads},
	{"SELECT * FROM table_changes('t', 0)", "GRANT INSERT, UPDATE, DELETE, TRUNCATE ON t TO $role", reads},
	{"RESTORE TABLE t TO TIMESTAMP now()", "GRANT INSERT, DELETE ON t TO $role", reads},
	{"RESTORE TABLE t TO TIMESTAMP now()", "GRANT SELECT, INSERT ON t TO $role", "GRANT DELETE ON t TO $role"},
	{"RESTORE TABLE t TO TIMESTAMP now()", "GRANT SELECT, DELETE ON t TO $role", "GRANT INSERT ON t TO $role"},
	{"TRUNCATE t", "GRANT DELETE ON t TO $role", "GRANT TRUNCATE ON t TO $role"},
	{"LOCK TABLE t SHARED; SELECT 1", "", reads},
	{"LOCK TABLE t; SELECT 1", "GRANT SELECT, INSERT ON t TO $role", "GRANT UPDATE ON t TO $role"},
	{"PREPARE p AS SELECT * FROM t; EXECUTE p", "", reads},
	{"DECLARE c CURSOR FOR SELECT * FROM t; FETCH c", "", reads},
	{"USE $db", "REVOKE USAGE ON SCHEMA $db FROM $role", "GRANT CONNECT ON DATABASE $db TO $role"},
	{"USE CATALOG $cat", "CREATE CATALOG $cat; REVOKE CONNECT ON DATABASE $cat FROM PUBLIC", "GRANT CONNECT ON DATABASE $cat TO $role"},
	{"SET ROLE $other", "", "GRANT $other TO $role"},
	{"SET SESSION AUTHORIZATION $other", "GRANT $other TO $role", super},

	{"CREATE CATALOG $cat", "ALTER ROLE $role CREATEDB CREATEROLE", super},
	{"ALTER CATALOG $cat SET PROPERTIES (team = 'a')", "CREATE CATALOG $cat; GRANT ALL ON CATALOG $cat TO $role", "ALTER CATALOG $cat OWNER TO $role"},
	{"ALTER CATALOG $cat SET LOCATION '$dir'", "CREATE CATALOG $cat; ALTER CATALOG $cat OWNER TO $role", super},
	{"ALTER CATALOG $cat SET PROPERTIES (uri = 'thrift://127.0.0.1:1')", "CREATE CATALOG $cat; ALTER CATALOG $cat OWNER TO $role", super},
	{"ALTER CATALOG $cat UNSET PROPERTIES (warehouse)", "CREATE CATALOG $cat LOCATION '$dir'; ALTER CATALOG $cat OWNER TO $role", super},
	{"DROP CATALOG $cat", "CREATE CATALOG $cat; GRANT ALL ON CATALOG $cat TO $role", "ALTER CATALOG $cat OWNER TO $role"},
	{"CREATE SCHEMA $cat", "", "GRANT CREATE ON CATALOG hive TO $role"},
	{"CREATE DATABASE $cat", "", "ALTER ROLE $role CREATEDB"},
	{"CREATE DATABASE $cat LOCATION '$dir'", "ALTER ROLE $role CREATEDB", super},
	{"ALTER DATABASE $db SET DBPROPERTIES (team = 'a')", creates, ownsDB},
	{"ALTER DATABASE $db SET LOCATION '$dir'", ownsDB, super},
	{"DROP DATABASE $db CASCADE", creates, ownsDB},
	{"CREATE TABLE u (a int)", "", creates},
	{"CREATE TABLE u (a int) LOCATION '$dir'", ownsDB, super},
	{"CREATE TABLE u LIKE t", creates, reads},
	{"CREATE TABLE u (LIKE t)", creates, reads},
	{"CREATE TABLE u AS SELECT * FROM t", creates, reads},
	{"CREATE VIEW w AS SELECT 1", "", creates},
	{"CREATE OR REPLACE VIEW v AS SELECT * FROM t", creates, "ALTER VIEW v OWNER TO $role"},
	{"DROP TABLE t CASCADE", "GRANT ALL ON t TO $role", owns},
	{"DROP VIEW v", owns, ownsDB},
	{"ALTER TABLE t SET TBLPROPERTIES (team = 'a')", "GRANT ALL ON t TO $role", owns},
	{"ALTER TABLE t ADD CHECK (a < 9)", "GRANT ALL ON t TO $role", owns},
	{"ALTER TABLE t ADD COLUMN z int, RENAME a TO b", "GRANT ALL ON t TO $role", owns},
	{"ALTER TABLE t ADD COLUMNS (z int UNIQUE)", owns, creates},
	{"ALTER TABLE t ADD UNIQUE (a, p)", owns, creates},
	{"CREATE TABLE u (a int REFERENCES t (a) NOT ENFORCED)", creates + "; " + reads, "GRANT REFERENCES ON t TO $role"},
	{"CREATE INDEX ON t (a)", creates, owns},
	{"ALTER INDEX i RENAME TO j", "CREATE INDEX i ON t (a); GRANT ALL ON t TO $role", owns},
	{"DROP INDEX i", "CREATE INDEX i ON t (a); GRANT ALL ON t TO $role", owns},
	{"CREATE SEQUENCE s", "", creates},
	{"ALTER SEQUENCE s RESTART", "CREATE SEQUENCE s; GRANT ALL ON SEQUENCE s TO $role", "ALTER SEQUENCE s OWNER TO $role"},
	{"SELECT nextval('s')", "CREATE SEQUENCE s; GRANT SELECT ON s TO $role", "GRANT USAGE ON ALL SEQUENCES IN SCHEMA $db TO $role"},
	{"SELECT setval('s', 1)", "CREATE SEQUENCE s; GRANT USAGE ON s TO $role", "GRANT UPDATE ON SEQUENCE s TO $role"},
	{"INSERT INTO k DEFAULT VALUES", "CREATE TABLE k (id int GENERATED ALWAYS AS IDENTITY)", "GRANT INSERT ON k TO $role"},
	{"INSERT INTO k VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 2", "CREATE TABLE k (id int UNIQUE); GRANT INSERT, SELECT ON k TO $role", "GRANT UPDATE ON k TO $role"},
	{"ALTER TABLE t RENAME TO u", creates, owns},
	{"ALTER TABLE t RENAME TO public.$db", owns + "; " + creates, "GRANT CREATE ON SCHEMA public TO $role"},
	{"COMMENT ON COLUMN t.a IS 'x'", "GRANT ALL ON t TO $role", owns},
	{"COMMENT ON SCHEMA $db IS 'x'", creates, ownsDB},
	{"COMMENT ON CATALOG $cat IS 'x'", "CREATE CATALOG $cat; GRANT ALL ON CATALOG $cat TO $role", "ALTER CATALOG $cat OWNER TO $role"},
	{"ALTER SCHEMA $db RENAME TO $cat", ownsDB, "GRANT CREATE ON CATALOG hive TO $role"},
	{"CREATE TEMP TABLE u (a int); INSERT INTO u VALUES (1); DROP TABLE u", "REVOKE TEMP ON CATALOG hive FROM PUBLIC; " + creates, "GRANT TEMP ON CATALOG hive TO $role"},
	{"ALTER TABLE t ADD PARTITION (p = 5)", reads, "GRANT INSERT ON t TO $role"},
	{"ALTER TABLE t DROP IF EXISTS PARTITION (p = 1)", "GRANT INSERT ON t TO $role", "GRANT DELETE ON t TO $role"},
	{"ALTER TABLE t MOVE TO '$dir'", owns, super},
	{"LOAD DATA INPATH '$file' INTO TABLE src", "GRANT ALL ON src TO $role", super},
	{"MSCK REPAIR TABLE x", "CREATE EXTERNAL TABLE x (a int) PARTITIONED BY (p int) STORED AS ORC LOCATION '$dir'; ALTER TABLE x OWNER TO $role", super},
	{"CREATE EXTERNAL TABLE x (a int) STORED AS ORC LOCATION '$dir'", ownsDB, super},
	{"ALTER SYSTEM TAKE OVER LOCATIONS", manages, super},
	{"BACKUP TO STDOUT KEEP '0'", manages, super},
	{"SHOW BACKUPS", manages, super},
	{"RELEASE BACKUP $backup", manages, super},
	{"CHECK ALL TABLES", owns, super},
	{"CHECK TABLE t", "GRANT ALL ON t TO $role", owns},

	{"SHOW TABLES IN $db", "REVOKE USAGE ON SCHEMA $db FROM $role", "GRANT USAGE ON SCHEMA $db TO $role"},
	{"SHOW DATABASES IN $cat", "CREATE CATALOG $cat; REVOKE ALL ON CATALOG $cat FROM PUBLIC", "GRANT CONNECT ON CATALOG $cat TO $role"},
	{"DESCRIBE CATALOG $cat", "CREATE CATALOG $cat; REVOKE ALL ON CATALOG $cat FROM PUBLIC", "GRANT CONNECT ON CATALOG $cat TO $role"},
	{"DESCRIBE DATABASE $db", "REVOKE USAGE ON SCHEMA $db FROM $role", creates},
	{"DESCRIBE FORMATTED t", "", "GRANT INSERT ON t TO $role"},
	{"SHOW COLUMNS IN t", "", reads},
	{"SHOW TBLPROPERTIES t", "", reads},
	{"SHOW CREATE TABLE t", "", reads},
	{"SHOW LOCKS t", "", reads},
	{"SHOW PARTITIONS t", "GRANT INSERT ON t TO $role", reads},
	{"SHOW FILES t", "GRANT INSERT ON t TO $role", reads},
	{"SHOW TIMELINE t", "GRANT INSERT ON t TO $role", reads},
	{"SHOW COMPACTIONS t", "GRANT INSERT ON t TO $role", reads},
	{"SELECT pg_database_size('$cat')", "CREATE CATALOG $cat; REVOKE ALL ON CATALOG $cat FROM PUBLIC", "GRANT pg_read_all_stats TO $role"},

	{"ALTER TABLE t COMPACT 'major'", "GRANT ALL ON t TO $role", owns},
	{"VACUUM t", "GRANT ALL ON t TO $role", owns},
	{"CHECKPOINT", owns, super},
	{"SELECT pg_stat_statements_reset()", "GRANT pg_read_all_stats TO $role", super},
	{"ANALYZE t", "", reads},
	{"CALL run_compaction('schedule', 't')", "GRANT ALL ON t TO $role", owns},
	{"CALL show_compaction('t')", "", reads},
	{"ABORT COMPACTIONS $compaction", "INSERT INTO t VALUES (1, 1); INSERT INTO t VALUES (2, 1); ALTER TABLE t COMPACT 'major'; " + reads, owns},
	{"ABORT TRANSACTIONS $transaction", manages, "GRANT $other TO $role"},
	{"SELECT pg_cancel_backend($pid)", manages, "GRANT $other TO $role"},
	{"SELECT pg_terminate_backend($pid)", "GRANT pg_read_all_stats TO $role", "GRANT pg_signal_backend TO $role"},

	{"CREATE ROLE $cat", "", manages},
	{"CREATE ROLE $cat SUPERUSER", manages, super},
	{"ALTER ROLE $other PASSWORD 'x'", "GRANT $other TO $role", manages},
	{"ALTER ROLE admin SET application_name = 'x'", manages, super},
	{"DROP ROLE $other", "GRANT $other TO $role WITH ADMIN OPTION", manages},
	{"REVOKE $other FROM $role", "GRANT $other TO $role", "GRANT $other TO $role WITH ADMIN OPTION"},
	{"GRANT admin TO $role", manages, super},
	{"GRANT SELECT ON t TO $other", "", reads + " WITH GRANT OPTION"},
	{"REVOKE ALL ON ALL TABLES IN SCHEMA $db FROM $other", owns, "GRANT ALL ON ALL TABLES IN SCHEMA $db TO $role WITH GRANT OPTION"},
	{"ALTER DEFAULT PRIVILEGES FOR ROLE $other GRANT SELECT ON TABLES TO $role", manages, "GRANT $other TO $role"},
	{"ALTER TABLE t OWNER TO $role", "GRANT ALL ON t TO $role", owns},
	{"REASSIGN OWNED BY $other TO $role", manages, "GRANT $other TO $role"},
	{"DROP OWNED BY $other", manages, "GRANT $other TO $role"},
}

// openCases need no right: they touch only the session, or list what the role may see.
var openCases = []string{
	"SET hive.exec.dynamic.partition=true", "SHOW search_path", "SHOW CATALOGS", "SHOW TRANSACTIONS", "DISCARD ALL", "DEALLOCATE ALL",
	"CLOSE ALL", "UNLISTEN *", "SET CONSTRAINTS ALL IMMEDIATE", "VACUUM",
	"BEGIN; SAVEPOINT a; ROLLBACK TO a; RELEASE a; COMMIT", "BEGIN; ROLLBACK", "SET search_path TO DEFAULT",
	"CREATE EXTENSION IF NOT EXISTS pg_stat_statements",
}

func TestEveryKindOfStatementHasACase(t *testing.T) {
	texts := slices.Clone(openCases)
	for _, c := range guardedCases {
		texts = append(texts, c.sql)
	}
	covered := map[reflect.Type]bool{reflect.TypeFor[*sql.Unsupported](): true}
	for _, text := range texts {
		statements, err := sql.Parse(strings.NewReplacer("$backup", "1", "$compaction", "1", "$transaction", "1", "$", "").Replace(text))
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		for _, stmt := range statements {
			covered[reflect.TypeOf(stmt)] = true
		}
	}
	for _, kind := range exec.StatementTypes() {
		if !covered[kind] {
			t.Errorf("no case runs a %s", kind)
		}
	}
}

// session is one connection.
type session struct {
	t       *testing.T
	clients *harness.Clients
}

func connect(t *testing.T, server *harness.Server, role string) session {
	return session{t, harness.PostgresClients(t, as(server.URL(), role, password))}
}

func (s session) try(sql string) harness.Outcome { return s.clients.Run("", harness.Request{SQL: sql}) }

// run returns the rows of the last statement, with spaces between them and bars between cells.
func (s session) run(sql string) string {
	s.t.Helper()
	o := s.try(sql)
	if o.Err != nil {
		s.t.Fatalf("%s: %v", sql, o.Err)
	}
	var rows []string
	for _, row := range o.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cell != nil {
				cells[i] = *cell
			}
		}
		rows = append(rows, strings.Join(cells, "|"))
	}
	return strings.Join(rows, " ")
}

func (s session) expect(sql, want string) {
	s.t.Helper()
	if got := s.run(sql); got != want {
		s.t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

func (s session) fails(sql, code string) {
	s.t.Helper()
	if err := s.try(sql).Err; err == nil || err.Code != code {
		s.t.Errorf("%s: got %v, want %s", sql, err, code)
	}
}

func TestEveryStatementNeedsItsRight(t *testing.T) {
	server, file := harness.Start(t), filepath.Join(t.TempDir(), "rows.jsonl")
	if err := os.WriteFile(file, []byte(`{"a": 1}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for i, c := range guardedCases {
		t.Run(c.sql, func(t *testing.T) {
			role, other, admin := fmt.Sprint("role", i), fmt.Sprint("other", i), connect(t, server, "admin")
			names := []string{"$role", role, "$other", other, "$db", fmt.Sprint("db", i), "$cat", fmt.Sprint("new", i), "$dir", server.TempDir(), "$file", file}
			fill := func(text string) string { return strings.NewReplacer(names...).Replace(text) }
			admin.run(fill(`CREATE USER $role; CREATE USER $other; CREATE SCHEMA $db; GRANT USAGE ON SCHEMA $db TO $role; USE $db;
				CREATE TABLE t (a int) PARTITIONED BY (p int); CREATE TABLE src (a int); CREATE VIEW v AS SELECT * FROM t`))
			for statement := range strings.SplitSeq(fill(c.nearly), ";") {
				admin.run(statement)
			}
			switch {
			case strings.Contains(c.sql, "$compaction"):
				names = append(names, "$compaction", admin.run(fill("SELECT max(compaction_id) FROM sys.compactions WHERE database_name = '$db'")))
			case strings.Contains(c.sql, "$backup"):
				admin.run("BACKUP TO STDOUT")
				names = append(names, "$backup", admin.run("SELECT max(backup_id) FROM sys.backups"))
			case strings.Contains(c.sql, "$pid"), strings.Contains(c.sql, "$transaction"):
				busy := connect(t, server, other)
				names = append(names, "$pid", busy.run("BEGIN; SELECT pg_backend_pid()"), "$transaction", busy.run("SELECT transaction_id FROM sys.transactions"))
			}
			user := connect(t, server, role)
			user.run(fill("SET search_path = $db"))
			user.fails(fill(c.sql), "42501")
			admin.run(fill(c.right))
			user.run("DEALLOCATE ALL")
			user.run(fill(c.sql))
		})
	}
	connect(t, server, "admin").run("CREATE USER nobody")
	nobody := connect(t, server, "nobody")
	for _, statement := range openCases {
		nobody.run(statement)
	}
	nobody.expect("SELECT count(*) FROM sys.compactions", "0")

	// An administrator gets as far as learning that these mean nothing on local disk.
	connect(t, server, "admin").run("CREATE SCHEMA nobody AUTHORIZATION nobody")
	nobody.run("CREATE TABLE nobody.t (a int)")
	for _, statement := range []string{
		"ALTER DATABASE nobody SET DBPROPERTIES ('fs.s3a.endpoint' = 'http://127.0.0.1:1')",
		"CREATE TABLE nobody.u (a int) TBLPROPERTIES ('FS.s3a.endpoint' = 'http://127.0.0.1:1')",
		"ALTER TABLE nobody.t SET TBLPROPERTIES ('fs.s3a.secret.key' = 'k')",
	} {
		nobody.fails(statement, "42501")
		connect(t, server, "admin").fails(statement, "22023")
	}
	for _, statement := range []string{"COPY (SELECT 1) TO '/x'", "COPY pg_class FROM '/x'", "COPY (SELECT 1) TO PROGRAM 'true'"} {
		nobody.fails(statement, "42501")
		connect(t, server, "admin").fails(statement, "0A000")
	}
	for _, function := range []string{"pg_read_file", "pg_ls_dir", "lo_import", "read_csv", "read_text", "read_parquet", "glob"} {
		connect(t, server, "admin").fails("SELECT * FROM "+function+"('x')", "42883")
	}
}
