package dialect_test

import (
	"strings"
	"testing"

	"acidgate/planner/plantest"
)

func printedQuery(t *testing.T, sql string) string {
	t.Helper()
	s, err := plantest.Plan(t, sql)
	if err != nil {
		t.Fatal(err)
	}
	return printed(t, s)
}

// With a call of error in it, DuckDB would run the subquery for each outer row.
func TestArithmeticInSubqueryIsNotVolatile(t *testing.T) {
	for _, arithmetic := range []string{"u.id::float8 * 2", "100 / u.id", "u.day + 1"} {
		if text := printedQuery(t, "SELECT "+arithmetic+" FROM u"); !strings.Contains(text, "error(") {
			t.Errorf("%s needs no check: %s", arithmetic, text)
		}
		if text := printedQuery(t, "SELECT (SELECT max("+arithmetic+") FROM u WHERE u.id < t.id) FROM t"); strings.Contains(text, "error(") {
			t.Errorf("%s is checked by DuckDB: %s", arithmetic, text)
		}
	}
}

func TestOnlyArithmeticThatMayFailIsGuarded(t *testing.T) {
	for arithmetic, guarded := range map[string]bool{
		"u.price * 2": false, "u.price + u.id": false, "u.price / 3": false, "u.id % 7": false,
		"u.id + 1": true, "u.id / -1": true, "u.price / 0.5": true, "3 / u.price": true, "u.price * 1e36": true,
	} {
		text := printedQuery(t, "SELECT t.id = 12345 OR EXISTS (SELECT FROM u WHERE u.id = t.id AND "+arithmetic+" > 0) FROM t")
		if strings.Count(text, "12345") > 2 != guarded {
			t.Errorf("%s: want guarded to be %v: %s", arithmetic, guarded, text)
		}
	}
}
