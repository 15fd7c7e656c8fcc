package oracle

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// entry is a line of a file under testdata. A leading ~ allows numerics another
// scale, and a leading ^ allows an error another position.
type entry struct {
	text    string
	lenient leniency
}

func entries(t *testing.T, name string) []entry {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	var list []entry
	for line := range strings.Lines(string(content)) {
		var e entry
		line, e.lenient.scale = strings.CutPrefix(strings.TrimSpace(line), "~")
		e.text, e.lenient.position = strings.CutPrefix(line, "^")
		if e.text != "" && !strings.HasPrefix(e.text, "--") {
			list = append(list, e)
		}
	}
	return list
}

// onEachExecutor runs a test on the tables of setup.sql: once as the gateway chooses, and once on its engine alone.
// A query of v with allOfV is one for the direct executor.
func onEachExecutor(t *testing.T, test func(t *testing.T, p pair)) {
	for _, direct := range []string{"on", "off"} {
		t.Run("direct="+direct, func(t *testing.T) {
			p := connect(t, harness.Start(t, "--set", "enable_direct_executor="+direct), peer.Postgres(t))
			p.engineAlone = direct == "off"
			for _, e := range append(entries(t, "setup.sql"), entry{text: "CREATE INDEX ON v (k)"}) {
				if p.agree(t, e.text, e.lenient).failed() || t.Failed() {
					t.Fatalf("cannot set up: %s", e.text)
				}
			}
			test(t, p)
		})
	}
}

const allOfV = " FROM v WHERE k >= 0"

func TestStatements(t *testing.T) { onEachExecutor(t, testStatements) }

func testStatements(t *testing.T, p pair) {
	for _, name := range []string{"select.sql", "grouping.sql", "engine.sql", "optimizer.sql", "errors.sql", "dml.sql"} {
		t.Run(name, func(t *testing.T) {
			for _, e := range entries(t, name) {
				p.agree(t, e.text, e.lenient)
			}
		})
	}
	t.Run("expressions.txt", func(t *testing.T) {
		rows := constantRows(t, p)
		for _, e := range entries(t, "expressions.txt") {
			e.lenient.position = true
			p.agree(t, "SELECT k, "+e.text+allOfV, e.lenient)
			// Constants are folded before either executor sees them.
			for i := 0; i < len(rows) && !p.engineAlone; i++ {
				p.agree(t, "SELECT "+withConstants(e.text, rows[i]), e.lenient)
			}
		}
	})
}

func TestParameters(t *testing.T) { onEachExecutor(t, testParameters) }

func testParameters(t *testing.T, p pair) {
	describe := func(conn *pgconn.PgConn, sql string) string {
		description, err := conn.Prepare(t.Context(), "", sql, nil)
		if failure := (*pgconn.PgError)(nil); errors.As(err, &failure) {
			return failure.Code
		} else if err != nil {
			t.Fatal(err)
		}
		text := fmt.Sprint(description.ParamOIDs)
		for _, f := range description.Fields {
			text += fmt.Sprintf(" %s:%d", f.Name, f.DataTypeOID)
		}
		return text
	}
	for _, e := range entries(t, "parameters.txt") {
		sql, rest, _ := strings.Cut(e.text, " => ")
		if want, got := describe(p.postgres, sql), describe(p.gateway, sql); got != want {
			t.Errorf("%s\nPostgreSQL: %s\ngateway:    %s", sql, want, got)
		} else if rest != "" {
			p.agree(t, sql, e.lenient, bytes.Split([]byte(rest), []byte(" => "))...)
		} else {
			p.agree(t, sql, e.lenient)
		}
	}
}

// constantRows returns each row of table v, as a constant for each column.
func constantRows(t *testing.T, p pair) []map[string]string {
	result := p.postgres.ExecParams(t.Context(), `
		SELECT v.k, attname, format('(%L::%s)', CASE
			WHEN atttypid IN ('json'::regtype, 'jsonb'::regtype) AND j IS NOT NULL THEN (to_json(v) -> attname::text)::text
			WHEN attname = 'ia' THEN ia::text WHEN attname = 'ta' THEN ta::text
			ELSE to_json(v) ->> attname::text END, format_type(atttypid, atttypmod))
		FROM v, pg_attribute WHERE attrelid = 'v'::regclass AND attnum > 0 ORDER BY 1`, nil, nil, nil, nil).Read()
	if result.Err != nil {
		t.Fatal(result.Err)
	}
	var rows []map[string]string
	for i, row := range result.Rows {
		if i == 0 || string(row[0]) != string(result.Rows[i-1][0]) {
			rows = append(rows, map[string]string{})
		}
		rows[len(rows)-1][string(row[1])] = string(row[2])
	}
	return rows
}

var words = regexp.MustCompile(`'[^']*'|\w+`)

// withConstants replaces the names of columns, outside quotes.
func withConstants(expressions string, row map[string]string) string {
	return words.ReplaceAllStringFunc(expressions, func(word string) string {
		if constant, ok := row[word]; ok {
			return constant
		}
		return word
	})
}
