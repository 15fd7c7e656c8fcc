package functions

import (
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

// slack is by how much of itself a number may differ. Floats depend on the order
// of a sum and on the maths library, and quotients differ in how many places they show.
var slack = map[uint32]float64{pgtype.Float4OID: 1e-5, pgtype.Float8OID: 1e-11, pgtype.NumericOID: 1e-15}

// Compare returns the first difference between the two servers' answers to a query.
func Compare(ctx context.Context, gateway, postgres *pgconn.PgConn, query string) error {
	got, want := gateway.ExecParams(ctx, query, nil, nil, nil, nil).Read(), postgres.ExecParams(ctx, query, nil, nil, nil, nil).Read()
	switch {
	case want.Err != nil:
		return fmt.Errorf("%s: PostgreSQL: %w", query, want.Err)
	case got.Err != nil:
		return fmt.Errorf("%s: %w", query, got.Err)
	case len(got.Rows) != len(want.Rows) || len(want.Rows) == 0:
		return fmt.Errorf("%s: got %d rows, want %d and some", query, len(got.Rows), len(want.Rows))
	}
	for r, row := range want.Rows {
		for c, value := range row {
			if !same(got.Rows[r][c], value, slack[want.FieldDescriptions[c].DataTypeOID]) {
				return fmt.Errorf("%s: row %d: got %q, want %q", query, r+1, got.Rows[r][c], value)
			}
		}
	}
	return nil
}

func same(got, want []byte, slack float64) bool {
	if string(got) == string(want) {
		return (got == nil) == (want == nil)
	}
	a, errA := strconv.ParseFloat(string(got), 64)
	b, errB := strconv.ParseFloat(string(want), 64)
	return slack > 0 && errA == nil && errB == nil && math.Abs(a-b) <= slack*math.Abs(b)
}
