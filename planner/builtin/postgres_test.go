package builtin_test

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"acidgate/integration/peer"
	"acidgate/planner/builtin"
	"acidgate/planner/builtin/builtintest"
	"acidgate/sql/types"
)

// ask returns PostgreSQL's answer to an expression, and its type.
func ask(t *testing.T, conn *pgconn.PgConn, expr string) (rows []string, oid uint32) {
	reader := conn.ExecParams(t.Context(), "SELECT "+expr, nil, nil, nil, nil)
	if fields := reader.FieldDescriptions(); len(fields) > 0 {
		oid = fields[0].DataTypeOID
	}
	for reader.NextRow() {
		text := "NULL"
		if v := reader.Values()[0]; v != nil {
			text = string(v)
		}
		rows = append(rows, text)
	}
	var refused *pgconn.PgError
	if _, err := reader.Close(); errors.As(err, &refused) {
		return []string{"error " + refused.Code}, 0
	} else if err != nil {
		t.Fatal(err)
	}
	return rows, oid
}

// fold returns our own.
func fold(expr string) (rows []string, oid uint32) {
	step, err := builtintest.Bind(expr)
	var result builtintest.Typed
	if err == nil {
		result, err = step.Fold()
	}
	switch {
	case err != nil:
		return []string{builtintest.Outcome(result, err)}, 0
	case step.Call == nil || step.Call.Func.Class != builtin.SetReturning:
		return []string{result.Text()}, result.Type.OID()
	}
	row := *result.Type.Elem
	if row.Kind == types.Numeric {
		row = types.Of(types.Numeric)
	}
	for _, v := range result.Value.List() {
		rows = append(rows, builtintest.Typed{Type: row, Value: v}.Text())
	}
	return rows, row.OID()
}

func connect(t *testing.T) *pgconn.PgConn {
	conn, err := pgconn.Connect(t.Context(), peer.Postgres(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func compareWithPostgres(t *testing.T, conn *pgconn.PgConn, cases []builtintest.Case) {
	for _, c := range cases {
		wantRows, wantOID := ask(t, conn, c.SQL)
		gotRows, gotOID := fold(c.SQL)
		want, got := strings.Join(wantRows, "; "), strings.Join(gotRows, "; ")
		if !c.Agree(want, got) || gotOID != wantOID {
			t.Errorf("%s: got %q (type %d), PostgreSQL has %q (type %d)", c.SQL, got, gotOID, want, wantOID)
		}
	}
	t.Logf("%d cases", len(cases))
}

func TestAgainstPostgres(t *testing.T) {
	conn := connect(t)
	builtintest.Run(t, func(t *testing.T, cases []builtintest.Case) { compareWithPostgres(t, conn, cases) })
}

var randomCalls = flag.Int("calls", 2000, "how many random calls each test compares with PostgreSQL")

// compareRandom checks that each generated call gives PostgreSQL's answer or an error, and an answer more often than not.
func compareRandom(t *testing.T, generate func(*rand.Rand) string) {
	conn, r := connect(t), rand.New(rand.NewPCG(1, 1))
	answerable, refused := 0, 0
	for range *randomCalls {
		expr := generate(r)
		wantRows, wantOID := ask(t, conn, expr)
		gotRows, gotOID := fold(expr)
		if wantOID != 0 {
			answerable++
		}
		if gotOID == 0 && gotRows[0] != "error XX000" {
			if wantOID != 0 {
				refused++
				t.Logf("%s: %s", expr, gotRows[0])
			}
		} else if !slices.Equal(wantRows, gotRows) {
			t.Errorf("%s: got %q, PostgreSQL has %q", expr, gotRows, wantRows)
		}
	}
	if 2*refused >= answerable {
		t.Errorf("refused %d of the %d calls that PostgreSQL answers", refused, answerable)
	}
}
