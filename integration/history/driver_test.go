package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"acidgate/integration/harness"
)

func TestVersionsAndTimesAsParameters(t *testing.T) {
	c := client{harness.Start(t).Connect(), t}
	c.run("CREATE TABLE t AS SELECT 1 AS a")
	first, then := c.latest("t"), time.Now()
	c.run("UPDATE t SET a = 2")
	for _, q := range []struct {
		sql  string
		args []any
		want int
	}{
		{"SELECT x.a FROM t FOR SYSTEM_VERSION AS OF $1 x", []any{first}, 1},
		{"SELECT x.a FROM t FOR SYSTEM_VERSION AS OF $1 x", []any{first + 1}, 2},
		{"SELECT a FROM t FOR SYSTEM_VERSION AS OF $1 + 1 WHERE a > $2", []any{first, 0}, 2},
		{"SELECT a FROM t FOR SYSTEM_TIME AS OF $1", []any{then}, 1},
		{"SELECT a FROM table_changes('t', $1, $2) WHERE _change_type = 'delete'", []any{first, first + 1}, 1},
		{"SELECT a FROM table_changes('t', $1) WHERE _change_type = 'insert'", []any{first}, 2},
	} {
		var got int
		if err := c.QueryRow(t.Context(), q.sql, q.args...).Scan(&got); err != nil || got != q.want {
			t.Errorf("%s with %v gives %d, %v; want %d", q.sql, q.args, got, err, q.want)
		}
	}
	if _, err := c.Exec(t.Context(), "RESTORE TABLE t TO VERSION $1", first); err != nil {
		t.Fatal(err)
	}
	c.expect("SELECT a FROM t", "1")
}

func TestTheCleanerWakesWhenTheRetentionEnds(t *testing.T) {
	server := harness.Start(t)
	c := client{server.Connect(), t}
	c.run("CREATE TABLE t WITH ('history.retention'='1 day') AS SELECT 1 AS a")
	first := c.latest("t")
	c.run("TRUNCATE t")
	server.Restart()
	c.Conn = server.Connect()
	c.expect(fmt.Sprint("SELECT a FROM t FOR SYSTEM_VERSION AS OF ", first), "1")
	c.run("TRUNCATE t; ALTER TABLE t SET TBLPROPERTIES ('history.retention'='300 ms')")
	harness.Eventually(t, "the files to go", func() bool { return c.run("SELECT count(*) FROM sys.files")[0] == "1" })
	_, _, err := c.try(fmt.Sprint("SELECT a FROM t FOR SYSTEM_VERSION AS OF ", first))
	if oldest := c.named(err, "55000"); oldest != first+2 {
		t.Errorf("the oldest version is %d, want %d", oldest, first+2)
	}
}

func TestAParameterCannotChangeTheColumns(t *testing.T) {
	c := client{harness.Start(t).Connect(), t}
	c.run("CREATE TABLE t AS SELECT 1 AS a, 2 AS b")
	first := c.latest("t")
	c.run("ALTER TABLE t DROP b; ALTER TABLE t ADD c int")
	_, err := c.Exec(t.Context(), "SELECT * FROM t FOR SYSTEM_VERSION AS OF $1", first)
	if err == nil || !strings.Contains(err.Error(), "other columns") {
		t.Errorf("got %v", err)
	}
}

func TestAViewOfACleanedVersionHoldsUpNoChangeOfColumns(t *testing.T) {
	c := client{harness.Start(t).Connect(), t}
	c.run("CREATE TABLE t AS SELECT 1 AS a, 2 AS b")
	c.run(fmt.Sprintf("CREATE VIEW was AS SELECT a FROM t FOR SYSTEM_VERSION AS OF %d; ALTER TABLE t RENAME a TO z", c.latest("t")))
	c.expect("SELECT a FROM was", "1")
	c.run("TRUNCATE t")
	harness.Eventually(t, "the version to be cleaned", func() bool {
		_, _, err := c.try("TABLE was")
		return err != nil
	})
	c.run("ALTER TABLE t DROP b")
}

func TestAViewTellsNothingOfAForbiddenPast(t *testing.T) {
	c := client{harness.Start(t).Connect(), t}
	c.run("CREATE TABLE t (a int); CREATE ROLE outsider")
	c.run("SET ROLE outsider")
	for _, from := range []string{"t FOR SYSTEM_VERSION AS OF 1", "t FOR SYSTEM_TIME AS OF '2001-01-01'", "table_changes('t', 0, 1)"} {
		if _, _, err := c.try("CREATE TEMPORARY VIEW v AS SELECT * FROM " + from); err == nil || !strings.Contains(err.Error(), "42501") {
			t.Errorf("%s: got %v", from, err)
		}
	}
}

// A dump makes each view again from its definition, with no search path.
func TestTheDefinitionOfAViewOfThePastFollowsItsTable(t *testing.T) {
	c := client{harness.Start(t).Connect(), t}
	c.run("CREATE TABLE t WITH ('history.retention'='1 day') AS SELECT 1 AS a, 2 AS b")
	first := c.latest("t")
	c.run("UPDATE t SET a = 3")
	views := []struct{ query, want string }{
		{"SELECT * FROM t FOR SYSTEM_VERSION AS OF %d", "1|2"},
		{"SELECT x.a FROM t AS x FOR SYSTEM_VERSION AS OF %d + 1 WHERE b = 2", "3"},
		{"SELECT x.z, t.a FROM public.t FOR SYSTEM_VERSION AS OF %d x (z), t", "1|3"},
		{"SELECT * FROM table_changes('t', %d) WHERE _change_type = 'delete'", fmt.Sprint("1|2|delete|", first+1)},
		{"SELECT table_changes.a, t.b FROM table_changes('t', 0, %d), t", "1|2"},
		{"SELECT c.a FROM t, pg_catalog.table_changes($$public.t$$, 0, %d) AS c", "1"},
	}
	for i, v := range views {
		c.run(fmt.Sprintf("CREATE VIEW v%d AS "+v.query, i, first))
	}
	c.run(`ALTER TABLE t RENAME a TO old; ALTER TABLE t ADD a int; ALTER TABLE t RENAME TO "it's"; CREATE TABLE t (a int, b int)`)
	c.run("SET search_path = ''")
	for i, v := range views {
		text := c.run(fmt.Sprintf("SELECT pg_get_viewdef('public.v%d'::regclass)", i))[0]
		c.run(fmt.Sprintf("CREATE VIEW public.again%d AS %s", i, text))
		c.expect(fmt.Sprint("TABLE public.v", i), v.want)
		c.expect(fmt.Sprint("TABLE public.again", i), v.want)
	}
}
