package engine

import (
	"sync/atomic"
	"testing"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Whether DuckDB hides an error is a matter of chance, so these tests ask for the second run themselves.

func TestSecondRunCallsNoVolatileFunction(t *testing.T) {
	r := newRun(t, open(t, Options{Threads: 1}))
	var draws atomic.Int64
	draw := r.Function(Function{Result: bigint, Volatile: true, Eval: func([]types.Value) (types.Value, error) {
		return types.NewInt(draws.Add(1)), nil
	}}, nil)
	rows, err := r.Start(t.Context(), "SELECT "+draw+", CASE WHEN range < 300000 THEN range ELSE error('acidgate:22012:late') END FROM range(400000)",
		[]types.Type{bigint, bigint})
	if err != nil {
		t.Fatalf("the result was not streamed: %v", err)
	}
	before := draws.Load()
	if err := rows.hiddenFailure(rerunGrace); !sqlerr.Is(err, sqlerr.DivisionByZero) {
		t.Errorf("got %v, want a division by zero", err)
	}
	if after := draws.Load(); before == 0 || after != before {
		t.Errorf("%d draws by the first run, and %d by the second", before, after-before)
	}
}

func TestSecondRunThatDoesNotFailEnds(t *testing.T) {
	e := open(t, Options{})
	for _, query := range []string{"SELECT range FROM range(400000)", "SELECT range FROM range(9000000000000000000)"} {
		rows, err := newRun(t, e).Start(t.Context(), query, []types.Type{bigint})
		if err != nil {
			t.Fatal(err)
		}
		if err := rows.hiddenFailure(0); !sqlerr.Is(err, sqlerr.InternalError) {
			t.Errorf("%s: got %v, want XX000", query, err)
		}
	}
}
