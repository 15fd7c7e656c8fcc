package planner

import (
	"slices"
	"strings"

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

// collectInOrder gives array_agg and its like the order of the sorted subquery
// that they read. PostgreSQL feeds them its rows in turn, but the engine's
// threads would each take a part.
func collectInOrder(sel *plan.Select) {
	for _, e := range sel.Aggregates {
		if call, ok := e.(*plan.Aggregate); ok && strings.HasSuffix(call.Func.Name, "_agg") && len(call.OrderBy) == 0 && !call.Distinct {
			call.OrderBy = inputOrder(sel)
		}
	}
}

// inputOrder returns the keys by which a block's only source is sorted, if it
// is. The source gains a last column for each key that it did not offer.
func inputOrder(sel *plan.Select) []plan.SortKey {
	if len(sel.From) != 1 {
		return nil
	}
	rel, ok := sel.From[0].(*plan.Relation)
	if !ok {
		return nil
	}
	q := rel.Query
	if rel.CTE != nil {
		q = rel.CTE.Query
	}
	if q == nil || q.Select == nil {
		return nil
	}
	keys := slices.Clone(q.OrderBy)
	if len(keys) == 0 && passesRowsOn(q) {
		keys = inputOrder(q.Select)
	}
	for i, key := range keys {
		place := plan.Index(q.Select.Outputs, key.Expr)
		if place < 0 {
			place, q.Columns = len(q.Columns), slices.Clip(q.Columns)
			addOutputs(q, column{"?column?", key.Expr})
		}
		rel.Columns = slices.Concat(rel.Columns, q.Columns[len(rel.Columns):])
		keys[i].Expr = &plan.Ref{Relation: rel, Column: place}
	}
	return keys
}

// passesRowsOn reports whether a query gives at most one row for each that it reads, in their order.
func passesRowsOn(q *plan.Query) bool {
	sel := q.Select
	return !sel.Grouped && !sel.Distinct && len(sel.DistinctOn) == 0 && !slices.ContainsFunc(sel.Outputs, func(e plan.Expr) bool {
		return plan.Contains(e, plan.IsWindow) || plan.Contains(e, plan.IsSetReturning)
	})
}
