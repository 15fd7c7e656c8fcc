package dialect

import (
	"testing"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// A subquery that runs for each outer row, and not for each value, may take a hundred times as long.
func TestSubqueryRunsPerRowOnlyIfTheSignOfZeroShows(t *testing.T) {
	float, boolean := types.Of(types.Float8), types.Of(types.Bool)
	call := func(class builtin.Class, name string, result types.Type, operands ...plan.Expr) plan.Expr {
		return &plan.Call{Call: &builtin.Call{Func: &builtin.Func{Class: class, Name: name}, Result: result}, Operands: operands}
	}
	outer := &plan.Ref{Relation: &plan.Relation{Columns: []types.Field{{Type: float}}}}
	one := plan.NewConst(types.NewFloat(1), float)
	product := call(builtin.Operator, "*", float, outer, one)
	for name, c := range map[string]struct {
		output plan.Expr
		shows  bool
	}{
		"x * 1":           {product, true},
		"x * 1 < 1":       {call(builtin.Operator, "<", boolean, product, one), false},
		"abs(x * 1)":      {call(builtin.Scalar, "abs", float, product), false},
		"(x * 1)::int":    {&plan.Cast{Arg: product, T: types.Of(types.Int4)}, false},
		"x::text IS NULL": {&plan.IsNull{Arg: &plan.Cast{Arg: outer, T: types.Of(types.Text)}}, true},
		"atan2(x, 1) < 1": {call(builtin.Operator, "<", boolean, call(builtin.Scalar, "atan2", float, outer, one), one), true},
	} {
		if got := tellsEqualValuesApart(&plan.Query{Select: &plan.Select{Outputs: []plan.Expr{c.output}}}); got != c.shows {
			t.Errorf("%s: got %v, want %v", name, got, c.shows)
		}
	}
}
