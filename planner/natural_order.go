package planner

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// columnOrders gives the keys of the system relations that list columns.
var columnOrders = map[string][]string{
	"pg_catalog.pg_attribute":    {"attrelid", "attnum"},
	"information_schema.columns": {"table_schema", "table_name", "ordinal_position"},
}

// orderNaturally puts a table's columns in their order, where a query that
// lists them asks for none. PostgreSQL reads them through an index, and
// drivers have come to depend on the order that gives.
func orderNaturally(q *plan.Query) {
	sel := q.Select
	if sel == nil || len(q.OrderBy) > 0 || sel.Grouped || sel.Distinct || len(sel.DistinctOn) > 0 ||
		slices.ContainsFunc(sel.Outputs, func(e plan.Expr) bool { return plan.Contains(e, plan.IsSetReturning) }) {
		return
	}
	for _, from := range sel.From {
		for _, rel := range plan.RelationsIn(from) {
			if rel.Scan == nil || rel.Scan.System == nil {
				continue
			}
			for _, key := range columnOrders[rel.Scan.Name] {
				place := slices.IndexFunc(rel.Columns, func(f types.Field) bool { return f.Name == key })
				q.OrderBy = append(q.OrderBy, plan.SortKey{Expr: &plan.Ref{Relation: rel, Column: place}})
			}
		}
	}
}
