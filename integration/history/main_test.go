// Package history tests past versions as a user meets them, through the built gateway.
package history

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// client is a connection whose failures end the test.
type client struct {
	*pgx.Conn
	t *testing.T
}

// try returns the last statement's column names and rows, with | between the cells.
func (c client) try(sql string) (names string, rows []string, err error) {
	results := c.PgConn().Exec(c.t.Context(), sql)
	for results.NextResult() {
		result := results.ResultReader()
		var cells []string
		for _, f := range result.FieldDescriptions() {
			cells = append(cells, f.Name)
		}
		for names, rows = strings.Join(cells, "|"), nil; result.NextRow(); {
			for i, cell := range result.Values() {
				cells[i] = string(cell)
			}
			rows = append(rows, strings.Join(cells, "|"))
		}
	}
	return names, rows, results.Close()
}

func (c client) run(sql string) []string {
	c.t.Helper()
	_, rows, err := c.try(sql)
	if err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (c client) expect(sql string, want ...string) {
	c.t.Helper()
	if got := c.run(sql); !slices.Equal(got, want) {
		c.t.Fatalf("%s\n got %q\nwant %q", sql, got, want)
	}
}

func (c client) number(text string) int {
	c.t.Helper()
	n, err := strconv.Atoi(text)
	if err != nil {
		c.t.Fatal(err)
	}
	return n
}

var lastNumber = regexp.MustCompile(`\d+$`)

// named returns the version with which the message of an error with that code ends.
func (c client) named(err error, code string) int {
	c.t.Helper()
	var refusal *pgconn.PgError
	if !errors.As(err, &refusal) || refusal.Code != code {
		c.t.Fatalf("got error %v, want SQLSTATE %s", err, code)
	}
	return c.number(lastNumber.FindString(refusal.Message))
}

// latest returns the warehouse's version.
func (c client) latest(table string) int {
	c.t.Helper()
	_, _, err := c.try("SELECT FROM " + table + " FOR SYSTEM_VERSION AS OF 1000000000")
	return c.named(err, "22023")
}
