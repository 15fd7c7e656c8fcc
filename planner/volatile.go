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

// checkEffects refuses the effects that the engine would cause for rows that are not there.
func checkEffects(s *plan.Statement) {
	sel := s.Query.Select
	if w := s.Write; w != nil && w.Returning >= 0 && mayDropRows(w, sel) &&
		slices.ContainsFunc(sel.Outputs[w.Returning:], func(e plan.Expr) bool { return plan.Contains(e, plan.HasEffect) }) {
		unsupported(nowhere, "a function with an effect in RETURNING, after FROM, USING or ON CONFLICT DO NOTHING,")
	}
	if sel != nil && len(sel.From) == 0 && sel.Where == nil {
		return
	}
	// A subquery runs even if its query has no rows. A sequence may skip a value, and a sleep does no harm.
	plan.Visitor{Expr: func(e plan.Expr) bool {
		sub, ok := e.(*plan.Subquery)
		if ok {
			plan.Visitor{Expr: func(e plan.Expr) bool {
				if call, _ := e.(*plan.Call); plan.HasEffect(e) && call.Func.Name != "nextval" && call.Func.Name != "pg_sleep" {
					check(nowhere, sqlerr.Unsupported("%s in a subquery of a query with FROM or WHERE", call.Func.Name).WithHint("Call it in the outer query."))
				}
				return true
			}}.WalkQuery(sub.Query)
		}
		return !ok
	}}.WalkQuery(s.Query)
}

// mayDropRows reports whether the sink may ignore a row for which RETURNING has been computed. sel is what b.sink made.
func mayDropRows(w *plan.Write, sel *plan.Select) bool {
	return w.Conflict != nil || w.Verb != "MERGE" && len(sel.From[0].(*plan.Relation).Query.Select.From) > 1
}

// needStable refuses a volatile operand of a construct that has to compute its operands more than once.
func needStable(construct string, location int32, operands ...plan.Expr) {
	if slices.ContainsFunc(operands, func(e plan.Expr) bool { return plan.Contains(e, plan.IsVolatile) }) {
		check(location, sqlerr.Unsupported("a volatile function in %s", construct).WithHint("Compute the value in a WITH clause."))
	}
}
