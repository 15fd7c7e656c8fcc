package dialect

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// tellsEqualValuesApart reports whether q may give different results for equal values of an outer
// row, such as 1 month and 30 days, or 0 and -0. DuckDB runs a query once for all equal values,
// unless it is volatile.
func tellsEqualValuesApart(q *plan.Query) (found bool) {
	own := map[*plan.Relation]bool{}
	var clauses plan.Visitor
	// exact says that it matters which of several equal values e has.
	var visit func(e plan.Expr, exact bool)
	visit = func(e plan.Expr, exact bool) {
		switch e := e.(type) {
		case *plan.Ref:
			found = found || exact && !own[e.Relation] && e.Type().Any(func(t types.Type) bool { return t.IsFloat() || t.Kind == types.Interval })
		case *plan.Subquery:
			clauses.WalkQuery(e.Query)
		}
		for _, operand := range plan.Operands(e) {
			visit(operand, needsExactly(e, operand, exact))
		}
	}
	clauses = plan.Visitor{
		Relation: func(rel *plan.Relation) { own[rel] = true },
		Expr: func(e plan.Expr) bool {
			visit(e, true)
			return false
		},
	}
	clauses.WalkQuery(q)
	return found
}

// signedAtZero are the functions of floats whose results for 0 and -0 are not equal.
var signedAtZero = []string{"atan2", "atan2d", "cot", "cotd"}

// needsExactly reports whether it matters which of several equal values an operand of e has.
// exact says whether it does for e.
func needsExactly(e, operand plan.Expr, exact bool) bool {
	ofFloats := operand.Type().IsFloat() && e.Type().IsNumber()
	switch e := e.(type) {
	case *plan.IsNull, *plan.NotDistinct, *plan.InList, *plan.Subquery:
		return false
	case *plan.Case, *plan.Choice:
		return exact
	case *plan.Call:
		if isComparison(e) || ofFloats && e.Func.Name == "abs" {
			return false
		}
		ofFloats = ofFloats && !slices.Contains(signedAtZero, e.Func.Name)
	case *plan.Cast, *plan.Aggregate:
	default:
		return true
	}
	return !ofFloats || exact && e.Type().IsFloat()
}
