package planner

import (
	"slices"

	"acidgate/planner/plan"
)

// PostgreSQL passes on the rows of a sorted subquery, or of a function such as
// unnest, in their order, and queries rely on it. The engine's threads and joins
// do not, and it runs a correlated subquery as a join. So whatever shows the
// order of its input is given that order as its own ORDER BY.

// collectInOrder does so for array_agg and its like.
func collectInOrder(sel *plan.Select) {
	for _, e := range sel.Aggregates {
		if call, ok := e.(*plan.Aggregate); ok && call.Collects() && len(call.OrderBy) == 0 && !call.Distinct {
			call.OrderBy = inputOrder(sel, false)
		}
	}
}

// keepInputOrder does so for a query with LIMIT, or in ARRAY(...).
func keepInputOrder(q *plan.Query) {
	if q.Select == nil || len(q.OrderBy) > 0 {
		return
	}
	// After a join PostgreSQL has no one order either, and sorting would keep a LIMIT from stopping early.
	if moveSetsToFrom(q); passesRowsOn(q) && (len(relationsOf(q.Select)) == 1 || plan.Reads(q, nil)) {
		q.OrderBy = inputOrder(q.Select, false)
	}
}

// numberInOrder does so for row_number() OVER () in a correlated query.
func numberInOrder(q *plan.Query) {
	for _, output := range q.Select.Outputs {
		plan.Contains(output, func(e plan.Expr) bool {
			call, ok := e.(*plan.Aggregate)
			if ok && call.Func.Name == "row_number" && len(call.Over.OrderBy) == 0 && !q.Select.Grouped && plan.Reads(q, nil) {
				call.Over = &plan.Window{PartitionBy: call.Over.PartitionBy, OrderBy: inputOrder(q.Select, false)}
			}
			return false
		})
	}
}

func relationsOf(sel *plan.Select) (relations []*plan.Relation) {
	for _, from := range sel.From {
		relations = append(relations, plan.RelationsIn(from)...)
	}
	return relations
}

// inputOrder returns the keys by which the sources of a block are sorted. With
// stored, the rows of a table count as sorted too, in the order of its files.
func inputOrder(sel *plan.Select, stored bool) (keys []plan.SortKey) {
	relations := relationsOf(sel)
	for i, rel := range relations {
		// A function on its own runs in one thread, and so keeps its order unasked.
		alone := selectFrom(rel, nil)
		if rel.Functions != nil && !stored && !plan.Reads(alone, nil) {
			continue
		}
		own := orderOf(rel, stored)
		// The rows that LATERAL gives for one row stay together.
		for _, earlier := range relations[:i] {
			if len(own) > 0 && !stored && plan.Reads(alone, []*plan.Relation{earlier}) {
				keys = append(keys, orderOf(earlier, true)...)
			}
		}
		keys = append(keys, own...)
	}
	return keys
}

// orderOf returns the keys by which a relation is sorted. It gains a last column for each that it did not offer.
func orderOf(rel *plan.Relation, stored bool) (keys []plan.SortKey) {
	q := rel.Query
	if rel.CTE != nil {
		q = rel.CTE.Query
	}
	switch {
	case rel.Functions != nil:
		if !rel.Functions.Ordinality {
			rel.Functions.Ordinality, rel.Columns = true, append(slices.Clip(rel.Columns), ordinalityColumn)
		}
		return []plan.SortKey{{Expr: &plan.Ref{Relation: rel, Column: len(rel.Columns) - 1}}}
	case stored && len(rel.Values) > 1:
		for i, row := range rel.Values {
			rel.Values[i] = append(slices.Clip(row), integer(int64(i), int8Type))
		}
		rel.Columns = append(slices.Clip(rel.Columns), ordinalityColumn)
		return []plan.SortKey{{Expr: &plan.Ref{Relation: rel, Column: len(rel.Columns) - 1}}}
	case stored && rel.Scan != nil && rel.Scan.Table != nil && rel.Scan.Table.Transactional && rel.Scan.Past == nil:
		for _, c := range identityOf(rel) {
			keys = append(keys, plan.SortKey{Expr: c.expr})
		}
		return keys
	case q == nil || q.Select == nil:
		return nil
	}
	if keys = slices.Clone(q.OrderBy); len(keys) == 0 {
		if moveSetsToFrom(q); passesRowsOn(q) {
			keys = inputOrder(q.Select, stored)
		}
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

// moveSetsToFrom makes SELECT unnest(outer.a) a query of a function in FROM, whose rows can be numbered.
func moveSetsToFrom(q *plan.Query) {
	sel := q.Select
	inside := func(e plan.Expr) bool {
		return !plan.IsSetReturning(e) && plan.Contains(e, plan.IsSetReturning) || plan.Contains(e, plan.IsWindow)
	}
	if len(sel.From) > 0 || sel.Where != nil || sel.Grouped || sel.Distinct || len(sel.DistinctOn) > 0 ||
		!slices.ContainsFunc(sel.Outputs, plan.IsSetReturning) || slices.ContainsFunc(sel.Outputs, inside) || !plan.Reads(q, nil) {
		return
	}
	rel := &plan.Relation{Functions: &plan.Functions{}}
	for i, e := range sel.Outputs {
		if plan.IsSetReturning(e) {
			sel.Outputs[i] = &plan.Ref{Relation: rel, Column: len(rel.Columns)}
			rel.Functions.Calls, rel.Columns = append(rel.Functions.Calls, e.(*plan.Call)), append(rel.Columns, q.Columns[i])
		}
	}
	sel.From = []plan.From{rel}
}

// passesRowsOn reports whether a query gives at most one row for each that it reads, in their order.
func passesRowsOn(q *plan.Query) bool {
	sel := q.Select
	return !sel.Grouped && !sel.Distinct && len(sel.DistinctOn) == 0 && !slices.ContainsFunc(sel.Outputs, func(e plan.Expr) bool {
		return plan.Contains(e, plan.IsWindow) || plan.Contains(e, plan.IsSetReturning)
	})
}
