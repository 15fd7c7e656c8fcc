package sql

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v5"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func parseOne(t testing.TB, text string) Statement {
	t.Helper()
	statements, err := Parse(text)
	if err != nil || len(statements) != 1 {
		t.Fatalf("%.200s: %d statements, error %v", text, len(statements), err)
	}
	return statements[0]
}

// walk calls visit for each of pg_query's messages in a statement.
func walk(v reflect.Value, visit func(protoreflect.Message)) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return
		}
		if m, ok := v.Interface().(proto.Message); ok && v.Kind() == reflect.Pointer {
			visit(m.ProtoReflect())
		}
		walk(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() {
				walk(v.Field(i), visit)
			}
		}
	}
}

// locations calls f with each location in the tree, and stores what it returns.
func locations(tree any, f func(int32) int32) {
	walk(reflect.ValueOf(tree), func(m protoreflect.Message) {
		if field := m.Descriptor().Fields().ByName("location"); field != nil && field.Kind() == protoreflect.Int32Kind {
			m.Set(field, protoreflect.ValueOfInt32(f(int32(m.Get(field).Int()))))
		}
	})
}

// hasTree reports whether a statement is what PostgreSQL's tree says.
func hasTree(s Statement, want *pg.Node) bool {
	switch s := s.(type) {
	case *Insert:
		return proto.Equal(s.Stmt, want.GetInsertStmt())
	case *Merge:
		return proto.Equal(s.Stmt, want.GetMergeStmt())
	case *Update:
		return proto.Equal(s.Stmt, want.GetUpdateStmt())
	case *Copy:
		return proto.Equal(s.Stmt, want.GetCopyStmt())
	case *Select:
		return proto.Equal(s.Node(), want)
	case *CreateTable:
		return hasTree(s.Query, want)
	}
	typed := statementOf(want)
	typed.setText(s.Text())
	return reflect.DeepEqual(s, typed)
}

// hiveSpellings pairs statements with what PostgreSQL's parser is to make of them.
var hiveSpellings = [][2]string{
	{"SELECT `Order`, `a``b`, `c\"d`+`e` FROM `select`.`t`", `SELECT "order", "a` + "`" + `b", "c""d"+e FROM "select".t`},
	{"SELECT `a`\"b\", u&`c`, '`', \"`\", $$`$$ /* ` */", "SELECT a b, u & c, '`', \"`\", '`'"},
	{"SELECT default.t.a FROM default.t, hive.default.u", `SELECT "default".t.a FROM "default".t, hive."default".u`},
	{"UPDATE default.t SET a = DEFAULT", `UPDATE "default".t SET a = DEFAULT`},
	{"INSERT INTO TABLE t VALUES (1) RETURNING a", "INSERT INTO t VALUES (1) RETURNING a"},
	{"INSERT OVERWRITE TABLE d.t PARTITION (k = 'a)', j) (a, b) SELECT 1", "INSERT INTO d.t (a, b) SELECT 1"},
	{"INSERT OVERWRITE directory SELECT 1", "INSERT INTO directory SELECT 1"},
	{"WITH insert AS (SELECT 1) INSERT OVERWRITE t PARTITION (k) TABLE insert", "WITH insert AS (SELECT 1) INSERT INTO t TABLE insert"},
	{"WITH merge AS (SELECT 1) SELECT insert INTO t FROM merge", "WITH merge AS (SELECT 1) SELECT insert FROM merge"},
	{
		"WITH s AS (SELECT 1) MERGE INTO t USING s ON CASE WHEN NOT matched THEN t.when END WHEN NOT MATCHED BY SOURCE AND a THEN DELETE " +
			"WHEN NOT MATCHED BY TARGET THEN INSERT VALUES (1) RETURNING *",
		"WITH s AS (SELECT 1) MERGE INTO t USING s ON CASE WHEN NOT matched THEN t.when END WHEN MATCHED AND a THEN DELETE " +
			"WHEN NOT MATCHED THEN INSERT VALUES (1)",
	},
	{"SET a.b TO 1", "SET a.b TO 1"},
	{"SET a.b = DEFAULT", "SET a.b TO DEFAULT"},
	{"SET search_path = a, b", "SET search_path TO a, b"},
	{"SHOW TRANSACTION ISOLATION LEVEL", "SHOW transaction_isolation"},
	{"SHOW tables.x", "SHOW tables.x"},
	{"ABORT TRANSACTION", "ROLLBACK"},
}

func TestHiveSpellingsGivePostgresTrees(t *testing.T) {
	for _, c := range hiveSpellings {
		want, err := pg.Parse(c[1])
		if err != nil {
			t.Fatal(err)
		}
		got := parseOne(t, c[0])
		locations([]any{got, want}, func(int32) int32 { return 0 })
		if !hasTree(got, want.Stmts[0].Stmt) {
			t.Errorf("%s\n got %v\nwant %v", c[0], got, want.Stmts[0].Stmt)
		}
	}
}

// summary prints the fields of a statement that are set, without locations.
func summary(v reflect.Value) string {
	switch x := v.Interface().(type) {
	case *pg.RangeVar:
		return summary(reflect.ValueOf(NameOf(x)))
	case *RelationName:
		return strings.Join(x.Parts(), ".")
	case *pg.Node:
		if c := x.GetAConst(); c.GetSval() != nil {
			return QuoteString(c.GetSval().Sval)
		} else if c.GetIval() != nil {
			return fmt.Sprint(c.GetIval().Ival)
		}
		return "_"
	case *pg.InsertStmt, *pg.MergeStmt:
		return "_"
	case *Select, *Update, *Delete:
		return "<" + x.(Statement).Text() + ">"
	case Expr:
		return "<" + x.Text + ">"
	case Name:
		return x.Name
	case types.Type:
		return x.String()
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return summary(v.Elem())
	case reflect.Slice:
		for i := range v.Len() {
			parts = append(parts, summary(v.Index(i)))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for i := range v.NumField() {
			field, value := v.Type().Field(i), v.Field(i)
			switch {
			case !field.IsExported() || value.IsZero() || value.Kind() == reflect.Int:
			case value.Kind() == reflect.Bool:
				parts = append(parts, field.Name)
			case i == 0:
				parts = append(parts, summary(value))
			default:
				parts = append(parts, field.Name+"="+summary(value))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v.Interface())
}

var hiveStatements = [][2]string{
	{"INSERT OVERWRITE TABLE t PARTITION (user = 'a', `K` = 1, j) SELECT 1", "Insert{Stmt=_ Overwrite Partition=[{user Value='a'} {k Value=1} {j}]}"},
	{
		"MERGE INTO t USING s ON a WHEN MATCHED THEN DELETE WHEN NOT MATCHED BY SOURCE THEN DELETE WHEN NOT MATCHED THEN DO NOTHING RETURNING a, b",
		"Merge{Stmt=_ BySource=[false true false] Returning=[_ _]}",
	},
	{"EXPLAIN (SELECT 1)", "Explain{Statement=<(SELECT 1)>}"},
	{"EXPLAIN ANALYZE VERBOSE INSERT OVERWRITE t SELECT 1", "Explain{Statement={Stmt=_ Overwrite} ExplainOptions={Analyze Verbose}}"},
	{"EXPLAIN (ANALYZE off, VERBOSE, COSTS false, FORMAT text) DELETE FROM t", "Explain{Statement=<DELETE FROM t> ExplainOptions={Verbose NoCosts}}"},
	{"EXPLAIN (FORMAT 'JSON', TIMING off, SUMMARY) SELECT 1", "Explain{Statement=<SELECT 1> ExplainOptions={JSON NoTiming Summary}}"},
	{
		`CREATE DATABASE IF NOT EXISTS lake.Sales LOCATION '/x' COMMENT "it's" WITH DBPROPERTIES (a=b)`,
		"CreateDatabase{Database={lake Name=sales} IfNotExists Comment=it's Location=/x Properties=[{a Value=b}]}",
	},
	{"CREATE SCHEMA s WITH ('a'='')", "CreateDatabase{Database={Name=s} Schema Properties=[{a}]}"},
	{"DROP SCHEMA IF EXISTS a, default CASCADE", "DropDatabase{Databases=[{Name=a} {Name=default}] Schema IfExists Cascade}"},
	{
		`CREATE TABLE shop.orders (id bigint, user string COMMENT E'a\n', total decimal(12,2)) PARTITIONED BY (day date)
		CLUSTERED BY (id, user) SORTED BY (id DESC, total ASC) INTO 16 BUCKETS STORED AS ORC
		TBLPROPERTIES ("transactional"="true", 'A.b'='it''s', Orc.compress=SNAPPY, n=-1.5, flag)`,
		"CreateTable{Table=shop.orders Columns=[{id Type=bigint} {user Type=text Comment=a\n} {total Type=numeric(12,2)}] " +
			"PartitionedBy=[{day Type=date}] Clustering={[id user] SortedBy=[{id Descending} {total}] Buckets=16} " +
			"Properties=[{transactional Value=true} {A.b Value=it's} {orc.compress Value=SNAPPY} {n Value=-1.5} {flag Value=true}]}",
	},
	{
		`CREATE TRANSACTIONAL TABLE t (a int DEFAULT NULL NOT NULL, b int DEFAULT 1 + NULL CHECK (b > 0) ENABLE, comment text
		DEFAULT CASE WHEN NOT true THEN NULL END COMMENT 'c', m int NULL DEFAULT '{}'::map<int,int>, CONSTRAINT "C" CHECK (a IN (1, 2)))`,
		"CreateTable{Table=t Transactional Columns=[{a Type=integer NotNull Default=<NULL>} {b Type=integer Default=<1 + NULL>} " +
			"{comment Type=text Default=<CASE WHEN NOT true THEN NULL END> Comment=c} {m Type=integer Default=<'{}'::map<int,int>>}] " +
			"Checks=[{Expr=<b > 0>} {C Expr=<a IN (1, 2)>}]}",
	},
	{
		"CREATE TABLE IF NOT EXISTS t (a, b) WITH (x=1) PARTITIONED BY (b) AS WITH data AS (SELECT 1) TABLE data WITH NO DATA",
		"CreateTable{Table=t IfNotExists Columns=[{a} {b}] PartitionedBy=[{b}] Properties=[{x Value=1}] Query=<WITH data AS (SELECT 1) TABLE data> NoData}",
	},
	{"CREATE TABLE t LIKE default.u LOCATION '/t'", "CreateTable{Table=t Location=/t Like=default.u}"},
	{
		`CREATE TABLE U&"\0074" (LIKE u INCLUDING ALL EXCLUDING COMMENTS, a int)`,
		"CreateTable{Table=t Columns=[{Like={u Defaults Constraints Identity Indexes}} {a Type=integer}]}",
	},
	{
		"CREATE OR REPLACE VIEW v (a COMMENT 'x', b) COMMENT 'y' AS SELECT `a`, 2 -- end",
		"CreateView{View=v OrReplace Columns=[{a Comment=x} {b}] Comment=y Query=<SELECT `a`, 2>}",
	},
	{"DROP TABLE IF EXISTS a, b.c CASCADE PURGE", "Drop{Names=[a b.c] IfExists Cascade}"},
	{"DROP VIEW " + strings.Repeat("é", 40), "Drop{Names=[" + strings.Repeat("é", 31) + "] View}"},
	{"TRUNCATE ONLY a, b * RESTART IDENTITY CASCADE", "Truncate{Tables=[a b] RestartIdentity}"},
	{"TRUNCATE TABLE a PARTITION (k=1)", "Truncate{Tables=[a] Partition=[{k Value=1}]}"},
	{
		"ALTER TABLE t ADD IF NOT EXISTS PARTITION (k=1, j='a') PARTITION (k=-2)",
		"AddPartitions{Altered={t} Partitions=[[{k Value=1} {j Value='a'}] [{k Value=-2}]] IfNotExists}",
	},
	{
		"ALTER TABLE IF EXISTS t DROP PARTITION (k=1), PARTITION (k=2) PURGE",
		"DropPartitions{Altered={t MissingOK} Partitions=[[{k Value=1}] [{k Value=2}]]}",
	},
	{"ALTER VIEW v SET TBLPROPERTIES ('a'='b')", "AlterProperties{Altered={v View} Properties=[{a Value=b}]}"},
	{"ALTER TABLE t UNSET TBLPROPERTIES IF EXISTS ('a', b.c)", "AlterProperties{Altered={t} Properties=[{a} {b.c}] Unset IfExists}"},
	{"USE default", "Use{Database={Name=default}}"},
	{"DESC FORMATTED a.b", "Describe{Table=a.b Formatted}"},
	{"DESCRIBE formatted", "Describe{Table=formatted}"},
	{"SHOW SCHEMAS LIKE 'a*'", "ShowDatabases{Pattern=a*}"},
	{"SHOW VIEWS IN d 'a*'", "ShowTables{Views Database={Name=d} Pattern=a*}"},
	{"SHOW COLUMNS FROM t IN d", "ShowColumns{Table=d.t}"},
	{"SHOW PARTITIONS t PARTITION (k=1)", "ShowPartitions{Table=t Partition=[{k Value=1}]}"},
	{`SHOW TBLPROPERTIES t("a.b")`, "ShowProperties{Table=t Key=a.b}"},
	{"SHOW CREATE TABLE t", "ShowCreate{Table=t}"},
	{"SHOW FILES t", "ShowFiles{Table=t}"},
	{"SET Hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;", "Set{Key=hive.txn.manager Value=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager}"},
	{"SET hive.txn.timeout = 2s -- short", "Set{Key=hive.txn.timeout Value=2s}"},
	{"SET LOCAL a.select-b='it''s'", "Set{Key=a.select-b Value=it's Local}"},
	{"SET a.b=*", "Set{Key=a.b Value=*}"},
	{"SET a.b=", "Set{Key=a.b}"},
	{"SET hive.support.concurrency", "Set{Key=hive.support.concurrency Show}"},
	{"LOCK TABLE t PARTITION (k=1) SHARED", "Lock{Tables=[t] Partition=[{k Value=1}] Mode=SHARED_READ}"},
	{"LOCK a, b", "Lock{Tables=[a b] Mode=EXCLUSIVE}"},
	{"LOCK TABLE t IN SHARE ROW EXCLUSIVE MODE NOWAIT", "Lock{Tables=[t] Mode=EXCL_WRITE NoWait}"},
	{"SHOW LOCKS EXTENDED", "ShowLocks{}"},
	{"SHOW LOCKS DATABASE d", "ShowLocks{Database={Name=d}}"},
	{"SHOW LOCKS d.t PARTITION (k=1) EXTENDED", "ShowLocks{Table=d.t Partition=[{k Value=1}]}"},
	{"SHOW TRANSACTIONS", "ShowTransactions{}"},
	{"ABORT TRANSACTIONS 41 42, 43", "AbortTransactions{IDs=[41 42 43]}"},
	{"ABORT COMPACTIONS 7 8", "AbortCompactions{IDs=[7 8]}"},
	{"VACUUM (FULL, ANALYZE)", "Vacuum{Full}"},
	{"alter table d.t partition (k=1) compact \"MAJOR\" pool 'p' and wait", "Compact{Altered={d.t} Partition=[{k Value=1}] Major Wait Pool=p}"},
	{"ANALYZE TABLE t PARTITION (k) COMPUTE STATISTICS FOR COLUMNS a, b", "Analyze{Tables=[t]}"},
	{"CALL system.p('a', table=>'t', limit := 2)", "Call{Schema=system Procedure=p Arguments=[{ Value='a'} {table Value='t'} {limit Value=2}]}"},
	{"VACUUM (FULL false)", "Vacuum{}"},
	{"ANALYZE VERBOSE", "Analyze{}"},
}

func TestHiveStatements(t *testing.T) {
	for _, c := range hiveStatements {
		v := reflect.ValueOf(parseOne(t, c[0]))
		if got := v.Elem().Type().Name() + summary(v); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestSplitting(t *testing.T) {
	want := []string{`SELECT ';', E'\';', ";"`, "SELECT $a$;$$;$a$ /* ; /* ; */ ; */ `;`", "SELECT E'a'\n'\\';'"}
	statements, err := Parse(";; " + strings.Join(want, "; -- ;\n") + ";\n/* */")
	if err != nil || len(statements) != len(want) {
		t.Fatalf("%d statements, error %v", len(statements), err)
	}
	for i, s := range statements {
		if s.Text() != want[i] {
			t.Errorf("got %q, want %q", s.Text(), want[i])
		}
	}
}

// The columns called here must be located where they were typed, whatever was
// rewritten before them and wherever the statement is in the text.
func TestLocations(t *testing.T) {
	for _, statement := range []string{
		"SELECT here, 'é', `a\"\"\"`, here::map<int,int>, here FROM default.t WHERE here",
		"INSERT OVERWRITE TABLE default.t PARTITION (k = here) SELECT here",
		"MERGE INTO t USING s ON here WHEN NOT MATCHED BY SOURCE AND here THEN DELETE RETURNING default.t.a, here",
		"CREATE TABLE t (a int DEFAULT here CHECK (`a` > here))",
		"CREATE VIEW v AS SELECT here",
		"EXPLAIN SELECT here",
	} {
		for _, before := range []string{"", " ", "SELECT 'é';", strings.Repeat("SELECT 'é';", 100)} {
			text := before + statement
			statements, err := Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			found := map[int32]bool{}
			walk(reflect.ValueOf(statements), func(m protoreflect.Message) {
				if ref, ok := m.Interface().(*pg.ColumnRef); ok && ref.Fields[0].GetString_().GetSval() == "here" {
					found[ref.Location] = true
					if !strings.HasPrefix(text[ref.Location:], "here") {
						t.Errorf("%s after %d bytes: located at %q", statement, len(before), text[ref.Location:])
					}
				}
			})
			if len(found) != strings.Count(text, "here") {
				t.Errorf("%s: found %v", statement, found)
			}
		}
	}
}

func TestScriptGivesThePostgresTreesOfTheWholeText(t *testing.T) {
	script := strings.Repeat(`WITH c AS (SELECT 'é'::varchar(3), ARRAY[1], $1 IS NULL) SELECT count(*) OVER (ORDER BY a), CASE WHEN a THEN -1 END
		FROM c JOIN t ON a IN (SELECT 1) GROUP BY ROLLUP (a) LIMIT ALL; /* é */ UPDATE t SET (a, b) = (DEFAULT, current_date) RETURNING *;
		INSERT INTO t (a) VALUES (1) ON CONFLICT DO NOTHING; COPY t TO STDOUT (FORMAT csv); BEGIN READ ONLY;`, 5)
	want, err := pg.Parse(script)
	if err != nil {
		t.Fatal(err)
	}
	got, err := Parse(script)
	if err != nil || len(got) != len(want.Stmts) {
		t.Fatalf("%d statements, error %v", len(got), err)
	}
	for i, s := range got {
		if !hasTree(s, want.Stmts[i].Stmt) {
			t.Errorf("statement %d\n got %v\nwant %v", i, s, want.Stmts[i].Stmt)
		}
	}
}

func TestQuoteName(t *testing.T) {
	// As PostgreSQL's quote_ident gives them.
	for name, want := range map[string]string{
		"a_1": "a_1", "day": "day", "user": `"user"`, "int": `"int"`, "left": `"left"`,
		"aBc": `"aBc"`, "1a": `"1a"`, `a"b`: `"a""b"`, "é": `"é"`, "a$": `"a$"`, "": `""`,
	} {
		if got := QuoteName(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestUnqualify(t *testing.T) {
	got, err := Unqualify("t.a + d.T . from + `t`.b + u.t + (s).f > length('t.a')", "t")
	if want := `a + "from" + b + u.t + (s).f > length('t.a')`; got != want || err != nil {
		t.Errorf("got %s, error %v", got, err)
	}
}

func TestTypes(t *testing.T) {
	integer, text := types.Of(types.Int4), types.Of(types.Text)
	field := func(name string, t types.Type) types.Field { return types.Field{Name: name, Type: t} }
	for spelling, want := range map[string]types.Type{
		"STRING": text, "pg_catalog.text": text, "tinyint": types.Of(types.Int1), "binary": types.Of(types.Bytea),
		"float": types.Of(types.Float8), "float(24)": types.Of(types.Float4),
		"double": types.Of(types.Float8), "double precision": types.Of(types.Float8),
		"timestamp with time zone": types.Of(types.TimestampTZ),
		"character varying(5)":     {Kind: types.Varchar, Length: 5, Declared: true},
		"char":                     {Kind: types.Char, Length: 1, Declared: true},
		"int[]":                    types.ArrayOf(integer),
		"int ARRAY[3]":             types.ArrayOf(integer),
		"int[2][]":                 types.ArrayOf(types.ArrayOf(integer)),
		"ARRAY<array<int>>":        types.ArrayOf(types.ArrayOf(integer)),
		"map<string, int[]>[]":     types.ArrayOf(types.MapOf(text, types.ArrayOf(integer))),
		"struct<`A'b`:int, \"C\" string, from:map<int,array<int>>>": types.StructOf(
			field("a'b", integer), field("C", text), field("from", types.MapOf(integer, types.ArrayOf(integer)))),
	} {
		if got := parseOne(t, "CREATE TABLE t (a "+spelling+")").(*CreateTable).Columns[0].Type; !got.Equal(want) {
			t.Errorf("column of %s: got %s", spelling, got)
		}
		for _, cast := range []string{"CAST(a AS " + spelling + ")=b", "a::" + spelling + "=b"} {
			node, err := ParseExpr(cast)
			if err != nil {
				t.Fatalf("%s: %v", cast, err)
			}
			if got, err := TypeOf(node.GetAExpr().Lexpr.GetTypeCast().TypeName); err != nil || !got.Equal(want) {
				t.Errorf("%s: got %s, error %v", cast, got, err)
			}
		}
	}
}

func TestParseExprTakesOnlyAnExpression(t *testing.T) {
	for _, text := range []string{"", "1, 2", "1 FROM t", "1; SELECT 2", "1 AS a", "1) + (2", "SELECT 1"} {
		if _, err := ParseExpr(text); !sqlerr.Is(err, sqlerr.SyntaxError) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	const query = "SELECT id, total FROM shop.orders WHERE id = 42 AND customer LIKE 'a%'"
	run := func(name string, parse func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := parse(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	run("pg_query alone", func() error { _, err := pg.Parse(query); return err })
	for _, n := range []int{1, 100, 10_000} {
		script := strings.Repeat(query+";", n)
		run(fmt.Sprint(n, " statements"), func() error { _, err := Parse(script); return err })
	}
}
