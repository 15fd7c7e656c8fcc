package oracle

import (
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"acidgate/integration/harness"
)

func TestNowInParametersAndCopy(t *testing.T) {
	p := newPair(t)
	p.agree(t, "BEGIN", leniency{})
	p.agree(t, "CREATE TABLE t (at timestamptz, day date)", leniency{})
	p.agree(t, "SELECT $1::timestamptz = now()", leniency{}, []byte("now"))
	for _, conn := range []*pgconn.PgConn{p.postgres, p.gateway} {
		if _, err := conn.CopyFrom(t.Context(), strings.NewReader("now\ttomorrow\n"), "COPY t FROM STDIN"); err != nil {
			t.Fatal(err)
		}
	}
	p.agree(t, "SELECT at = now(), day - current_date FROM t", leniency{})
}

// PostgreSQL has no ragged arrays, so it cannot supply these answers.
func TestRaggedArrays(t *testing.T) {
	conn := harness.Start(t).Connect().PgConn()
	for _, c := range []struct{ sql, want string }{
		{"CREATE TABLE ragged (a array<array<int>>)", ""},
		{"INSERT INTO ragged VALUES ('{{1},{2,3}}'), (array(array(4, 5), NULL))", ""},
		{"SELECT a, element_at(a, -1), a[1][1], array_length(a, 1) FROM ragged", "{{1},{2,3}} | {2,3} | 1 | 2; {{4,5},NULL} | <null> | 4 | 2"},
		{"SELECT collect_list(element_at(a, 1) ORDER BY a[1][1]) FROM ragged", "{{1},{4,5}}"},
		{"SELECT array_length(a, 2) FROM ragged", "error 2202E"},
		{"COPY ragged TO STDOUT (FORMAT binary)", "error 0A000"},
	} {
		o, message := run(t, conn, c.sql, leniency{position: true})
		got := strings.Join(o.rows, "; ")
		if o.failed() {
			got = strings.TrimSuffix(o.head, " at 0")
		}
		if got != c.want {
			t.Errorf("%s: got %s %s, want %s", c.sql, got, message, c.want)
		}
	}
	result := conn.ExecParams(t.Context(), "SELECT a FROM ragged", nil, nil, nil, []int16{pgtype.BinaryFormatCode}).Read()
	if failure := (*pgconn.PgError)(nil); !errors.As(result.Err, &failure) || failure.Code != "0A000" {
		t.Errorf("a ragged array in binary: got %x and %v, want 0A000", result.Rows, result.Err)
	}
}
