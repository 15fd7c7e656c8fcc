package sql

import (
	"strings"
	"testing"

	"acidgate/sql/sqlerr"
)

// mistakes have § where the error points, and a part of its message.
var mistakes = []struct {
	text    string
	code    sqlerr.Code
	message string
}{
	{"SELECT 'é' +§", "42601", "syntax error at end of input"},
	{"SELECT 1 + §; SELECT 2", "42601", `syntax error at or near ";"`},
	{"SELECT 'éé' FROM default.t `a` §`B`", "42601", "syntax error at or near \"`B`\""},
	{"SELECT §'a", "42601", `unterminated quoted string at or near "'a"`},
	{"SELECT §`a", "42601", "unterminated quoted identifier"},
	{"SELECT §/* /* */", "42601", "unterminated /* comment"},
	{"SELECT §$a$ $b$", "42601", "unterminated dollar-quoted string"},
	{"SELECT §``", "42601", "zero-length delimited identifier"},
	{"SELECT a::map<int§>", "42601", `at or near ">"`},
	{"SELECT a::array<§nothing>", "42704", `type "nothing" does not exist`},
	{"SELECT 1\x00; DROP TABLE t", "22021", "0x00"},
	{"SELECT '\xff'", "22021", "0xff"},
	{`SELECT E'\xff'`, "22021", "0xff"},
	{`SELECT E'§\u12'`, "22025", "invalid Unicode escape"},
	{"SELECT 1::float(§99)", "22023", "precision for type float"},
	{"SELECT count(*) OVER (ROWS §UNBOUNDED FOLLOWING)", "42P20", "frame start"},
	{"INSERT §t VALUES (1)", "42601", `at or near "t"`},
	{"INSERT INTO t PARTITION (k = §) VALUES (1)", "42601", `at or near ")"`},
	{"INSERT INTO t PARTITION (k = 1 + §, j) VALUES (1)", "42601", `at or near ","`},
	{"INSERT INTO t PARTITION (k, §K) VALUES (1)", "42701", "more than once"},
	{"INSERT OVERWRITE TABLE t PARTITION (k)§", "42601", "at end of input"},
	{"MERGE INTO t USING s ON a WHEN NOT MATCHED BY SOURCE THEN §INSERT VALUES (1)", "42601", `"INSERT"`},
	{"MERGE INTO t USING s ON a §RETURNING a", "42601", `"RETURNING"`},
	{"MERGE INTO t USING s ON a WHEN MATCHED THEN DELETE RETURNING a §FROM t", "42601", `"FROM"`},
	{"EXPLAIN §EXPLAIN SELECT 1", "42601", `"EXPLAIN"`},
	{"EXPLAIN (§fast) SELECT 1", "42601", `unrecognized EXPLAIN option "fast"`},
	{"CREATE §TABEL t (a int)", "42601", `"TABEL"`},
	{"CREATE TABLE §user (a int)", "42601", `"user"`},
	{"CREATE TABLE t§", "42601", "at end of input"},
	{"CREATE TABLE t (a int, §)", "42601", `")"`},
	{"CREATE TABLE t (§from int)", "42601", `"from"`},
	{"CREATE TABLE t (a int §b int)", "42601", `"b"`},
	{"CREATE TABLE t (a int NULL §NOT NULL)", "42601", "conflicting NULL/NOT NULL"},
	{"CREATE TABLE t (a int DEFAULT 1 §DEFAULT 2)", "42601", "multiple default values"},
	{"CREATE TABLE t (a struct<x:int, §X:int>)", "42701", `field "x"`},
	{"CREATE TABLE t (a int) COMMENT 'a' §COMMENT 'b'", "42601", "more than once"},
	{"CREATE TABLE t (a int) CLUSTERED BY (a) INTO §1.5 BUCKETS", "42601", `"1.5"`},
	{"CREATE TABLE t (a int) COMMENT §x'ff'", "42601", `"x'ff'"`},
	{"CREATE TABLE t AS §DELETE FROM u", "42601", `"DELETE"`},
	{"CREATE VIEW v AS §WITH a AS (SELECT 1) DELETE FROM u", "42601", "query"},
	{"DROP TABLE §a.b.c.d", "42601", "too many dotted names"},
	{"ALTER TABLE t DROP PARTITION (k§)", "42601", `")"`},
	{"LOCK t IN ROW §MODE", "42601", `"MODE"`},
	{"ABORT TRANSACTIONS§", "42601", "at end of input"},

	{"CREATE TABLE t (a int PRIMARY KEY §DEFERRABLE)", "0A000", "DEFERRABLE"},
	{"CREATE TABLE t (a int DEFAULT 1 §REFERENCES u)", "0A000", "foreign key that is enforced"},
	{"CREATE TABLE t (a bigserial §DEFAULT 1)", "42601", "multiple default values"},
	{"CREATE TABLE t (a int NOT NULL §DISABLE NOVALIDATE)", "0A000", "not enforced"},
	{`CREATE TABLE t (a text §COLLATE "de_DE")`, "0A000", "de_DE"},
	{"CREATE TABLE t (a int) §ROW FORMAT DELIMITED", "0A000", "a table format other than SERDE"},
	{"CREATE TABLE t (a int) STORED AS §parquet", "0A000", "STORED AS PARQUET"},
	{"CREATE TABLE t (a int) §PARTITION BY RANGE (a)", "0A000", "PARTITION BY"},
	{"CREATE TEMP §EXTERNAL TABLE t (a int)", "0A000", "TEMPORARY EXTERNAL"},
	{"ALTER CATALOG c §RENAME TO d", "0A000", "ALTER CATALOG"},
	{"CREATE UNIQUE INDEX i ON t (§lower(a))", "0A000", "unique index on an expression"},
	{"§CREATE OR REPLACE FUNCTION f() BEGIN ATOMIC SELECT 1; END", "0A000", "CREATE FUNCTION"},
	{"CREATE DATABASE d WITH §TEMPLATE = a", "0A000", "TEMPLATE"},
	{"GRANT SELECT §(a) ON t TO r", "0A000", "columns"},
	{"GRANT EXECUTE ON §FUNCTION f() TO r", "0A000", "function"},
	{"CREATE ROLE r §REPLICATION", "0A000", "REPLICATION"},
	{"CREATE ROLE r LOGIN §NOLOGIN", "42601", "more than once"},
	{"§CREATE USER MAPPING FOR r SERVER s", "0A000", "USER MAPPING"},
	{"CREATE VIEW v AS SELECT 1 §WITH CHECK OPTION", "0A000", "CHECK OPTION"},
	{"ALTER TABLE t PARTITION (§k) COMPACT 'major'", "42601", "needs a value"},
	{"ALTER TABLE t COMPACT §'full'", "22023", "type of compaction"},
	{"ALTER TABLE t COMPACT §'rebalance'", "0A000", "rebalancing"},
	{"ALTER TABLE t COMPACT 'major' §POOL ''", "22023", "empty"},
	{"ALTER TABLE t COMPACT 'major' AND WAIT §AND WAIT", "42601", "syntax error"},
	{"ALTER TABLE t COMPACT 'major' §ORDER BY a", "0A000", "ORDER BY"},
	{"ALTER TABLE t COMPACT 'major' §WITH OVERWRITE TBLPROPERTIES (a=b)", "0A000", "OVERWRITE"},
	{"CALL p(table => 't', §1)", "42601", "positional argument"},
	{"VACUUM (§fast) t", "42601", "fast"},
	{"VACUUM (§full maybe) t", "42601", "Boolean"},
	{"ALTER TABLE t PARTITION (k=1) §ADD COLUMNS (a int)", "0A000", "columns of one partition"},
	{"ALTER TABLE t §ALTER a SET STORAGE PLAIN", "0A000", "ALTER COLUMN"},
	{"ALTER TABLE t ADD COLUMNS (a§)", "42601", "syntax error"},
	{"ALTER TABLE t §SET LOCATION '/x'", "0A000", "SET LOCATION"},
	{"ALTER TABLE t ADD PARTITION (k=1) §LOCATION '/x'", "0A000", "LOCATION"},
	{"ALTER TABLE t DROP PARTITION (k §< 1)", "0A000", "<"},
	{"SHOW COMPACTIONS §POOL 'p'", "0A000", "SHOW COMPACTIONS"},
	{"§SET hivevar:a=1", "0A000", "variable substitution"},
	{"UPDATE t §FOR SYSTEM_VERSION AS OF 1 SET a = 1", "42601", "must follow the name of a table"},
	{"SELECT * FROM t §LATERAL VIEW explode(a) x", "0A000", "LATERAL VIEW"},
	{"SELECT * FROM t §DISTRIBUTE BY a", "0A000", "DISTRIBUTE BY"},
	{"EXPLAIN (§FORMAT yaml) SELECT 1", "0A000", "yaml"},
}

func TestMistakes(t *testing.T) {
	for _, c := range mistakes {
		for _, before := range []string{"", strings.Repeat("SELECT 'é';", 60)} {
			marked := before + c.text
			statements, err := Parse(strings.Replace(marked, "§", "", 1))
			if err == nil || statements != nil {
				t.Errorf("%s: was accepted", c.text)
				continue
			}
			e, position := sqlerr.From(err), strings.Index(marked, "§")+1
			if e.Code != c.code || e.Position != position || !strings.Contains(e.Message, c.message) {
				t.Errorf("%s\n got %s at %d: %s\nwant %s at %d: %s", c.text, e.Code, e.Position, e.Message, c.code, position, c.message)
			}
		}
	}
}
