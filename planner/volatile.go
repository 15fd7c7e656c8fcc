package planner

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// checkCorrelated refuses what the engine would call more often than PostgreSQL,
// in a query that reads an outer row. It runs all of such a query for every
// outer row, even for one that a condition is about to drop.
func checkCorrelated(q *plan.Query) {
	if !q.IsVolatile() || !plan.Reads(q, nil) {
		return
	}
	needCorrelated := func(part *plan.Query) {
		if part.IsVolatile() && !plan.Reads(part, nil) {
			check(nowhere, sqlerr.Unsupported("a volatile subquery that reads no outer row, inside one that does,").
				WithHint("Move it to the WITH clause of the statement."))
		}
	}
	plan.Visitor{
		Expr: func(e plan.Expr) bool {
			if plan.HasEffect(e) {
				check(nowhere, sqlerr.Unsupported("%s in a correlated subquery", e.(*plan.Call).Func.Name).WithHint("Call it in the outer query."))
			}
			if sub, ok := e.(*plan.Subquery); ok {
				needCorrelated(sub.Query)
			}
			return true
		},
		Relation: func(rel *plan.Relation) {
			if rel.CTE != nil && slices.Contains(q.With, rel.CTE) {
				needCorrelated(rel.CTE.Query)
			}
		},
	}.WalkQuery(q)
}

// needStable refuses a volatile operand of a construct that has to compute its operands more than once.
func needStable(construct string, location int32, operands ...plan.Expr) {
	if slices.ContainsFunc(operands, func(e plan.Expr) bool { return plan.Contains(e, plan.IsVolatile) }) {
		check(location, sqlerr.Unsupported("a volatile function in %s", construct).WithHint("Compute the value in a WITH clause."))
	}
}
