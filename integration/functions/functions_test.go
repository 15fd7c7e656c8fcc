package functions

import (
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	_ "acidgate/exec/syscat" // It adds the functions of the catalog.
	"acidgate/integration/harness"
	"acidgate/integration/peer"
	"acidgate/planner/builtin"
)

func TestEveryListedNameIsAFunction(t *testing.T) {
	var listed []string
	for name := range chosen {
		listed = append(listed, name)
	}
	for _, names := range reasons {
		listed = append(listed, strings.Fields(names)...)
	}
	all := builtin.All()
	for _, name := range listed {
		if !slices.ContainsFunc(all, func(f *builtin.Func) bool { return f.Name == name || f.Signature() == name }) {
			t.Errorf("there is no %s", name)
		}
	}
}

// A new function fails this test until its arguments make sense to both servers, or leftOut gives a reason.
func TestEveryFunctionHasACase(t *testing.T) {
	tables, err := Tables()
	if err != nil {
		t.Fatal(err)
	}
	postgres, gateway := harness.Connect(t, peer.Postgres(t)).PgConn(), harness.Start(t).Connect().PgConn()
	for _, table := range tables {
		for _, conn := range []*pgconn.PgConn{gateway, postgres} {
			if _, err := conn.Exec(t.Context(), strings.Join(table.Create(2*groupRows), ";")).ReadAll(); err != nil {
				t.Fatalf("%v: %v", table.columns, err)
			}
		}
		for _, c := range table.Cases {
			if err := Compare(t.Context(), gateway, postgres, c.Checked); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
	}
}
