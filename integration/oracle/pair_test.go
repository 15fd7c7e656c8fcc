// Package oracle runs the same statements on the gateway and on a real
// PostgreSQL, and compares values, types, names, tags and errors.
package oracle

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"acidgate/integration/harness"
	"acidgate/integration/peer"
)

// pair is a connection to each server.
type pair struct {
	postgres, gateway *pgconn.PgConn
	// engineAlone says that the gateway has its direct executor off.
	engineAlone bool
}

func connect(t *testing.T, server *harness.Server, postgresURL string) pair {
	return pair{postgres: harness.Connect(t, postgresURL).PgConn(), gateway: server.Connect().PgConn()}
}

func newPair(t *testing.T) pair {
	url := peer.Postgres(t)
	return connect(t, harness.Start(t), url)
}

// leniency is what may differ between two outcomes.
type leniency struct {
	// scale lets numerics show different numbers of fraction digits, and differ
	// beyond the twelfth.
	scale bool
	// position lets errors point at different places.
	position bool
}

// outcome is all that a client learns from a statement, as lines of text.
type outcome struct {
	head string
	rows []string
}

func (o outcome) String() string { return strings.Join(append([]string{o.head}, o.rows...), "\n\t") }

func (o outcome) failed() bool { return strings.HasPrefix(o.head, "error") }

// firstUserOID and above are the row types of tables, which the gateway calls record.
const firstUserOID = 16384

var (
	sorts    = regexp.MustCompile(`ORDER BY[^()]*(\([^()]*\)[^()]*)*$`)
	fraction = regexp.MustCompile(`\.\d{1,12}(\d*)`)
)

func run(t *testing.T, conn *pgconn.PgConn, sql string, lenient leniency, args ...[]byte) (o outcome, message string) {
	t.Helper()
	return outcomeOf(t, sql, conn.ExecParams(t.Context(), sql, args, nil, nil, nil), lenient)
}

func outcomeOf(t *testing.T, sql string, result *pgconn.ResultReader, lenient leniency) (o outcome, message string) {
	t.Helper()
	fields := slices.Clone(result.FieldDescriptions())
	for result.NextRow() {
		cells := make([]string, len(fields))
		for i, value := range result.Values() {
			cells[i] = cell(value, fields[i].DataTypeOID, lenient)
		}
		o.rows = append(o.rows, strings.Join(cells, " | "))
	}
	tag, err := result.Close()
	if err != nil {
		return failureOf(t, sql, err, lenient)
	}
	o.head = tag.String()
	for _, f := range fields {
		if f.DataTypeOID >= firstUserOID {
			f.DataTypeOID = pgtype.RecordOID
		}
		o.head += fmt.Sprintf(" %s:%d", f.Name, f.DataTypeOID)
	}
	if !sorts.MatchString(sql) {
		slices.Sort(o.rows)
	}
	return o, ""
}

func failureOf(t *testing.T, sql string, err error, lenient leniency) (o outcome, message string) {
	t.Helper()
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		t.Fatalf("%s: %v", sql, err)
	}
	if lenient.position {
		failure.Position = 0
	}
	return outcome{head: fmt.Sprintf("error %s at %d", failure.Code, failure.Position)}, failure.Message
}

func cell(value []byte, oid uint32, lenient leniency) string {
	if value == nil {
		return "<null>"
	}
	if !lenient.scale || oid != pgtype.NumericOID && oid != pgtype.NumericArrayOID {
		return string(value)
	}
	return withoutScales(string(value))
}

func withoutScales(text string) string {
	return fraction.ReplaceAllStringFunc(text, func(digits string) string {
		return strings.TrimSuffix(strings.TrimRight(digits[:min(len(digits), 13)], "0"), ".")
	})
}

// agree runs a statement on both servers, and returns PostgreSQL's outcome.
func (p pair) agree(t *testing.T, sql string, lenient leniency, args ...[]byte) outcome {
	t.Helper()
	want, wantMessage := run(t, p.postgres, sql, lenient, args...)
	got, gotMessage := run(t, p.gateway, sql, lenient, args...)
	if got.String() != want.String() {
		t.Errorf("%.2000s\nPostgreSQL: %s %s\ngateway:    %s %s", sql, want, wantMessage, got, gotMessage)
	}
	return want
}
