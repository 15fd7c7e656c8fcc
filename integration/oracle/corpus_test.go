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

func withTables(t *testing.T) pair {
	p := newPair(t)
	for _, e := range entries(t, "setup.sql") {
		if p.agree(t, e.text, e.lenient).failed() || t.Failed() {
			t.Fatalf("cannot set up: %s", e.text)
		}
	}
	return p
}

func TestStatements(t *testing.T) {
	p := withTables(t)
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
			p.agree(t, "SELECT k, "+e.text+" FROM v", e.lenient)
			for _, row := range rows {
				p.agree(t, "SELECT "+withConstants(e.text, row), e.lenient)
			}
		}
	})
}

func TestParameters(t *testing.T) {
	p := withTables(t)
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
