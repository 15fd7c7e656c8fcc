package planner

import (
	"slices"
	"sync"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
)

// PostgreSQL passes on the rows of a sorted subquery, or of a function such as
// unnest, in their order, and queries rely on it. The engine's threads and joins
// do not, and it runs a correlated subquery as a join. So whatever shows the
// order of its input is given that order as its own ORDER BY.

// ordering says which sources have an order that must be spelled out. A sorted subquery always does.
type ordering uint8

const (
	// sortedOnly is for rows that pass through no join. One thread reads a function or VALUES, and keeps their order.
	sortedOnly ordering = iota
	// listedToo adds functions, VALUES and UNION ALL.
	listedToo
	// storedToo adds tables, in the order of their files.
	storedToo
)

func orderingFor(q *plan.Query) ordering {
	if plan.Reads(q, nil) {
		return listedToo
	}
	return sortedOnly
}

// collectInOrder does so for array_agg and its like.
func collectInOrder(q *plan.Query) {
	keys := sync.OnceValue(func() []plan.SortKey { return inputOrder(q.Select, orderingFor(q)) })
	for _, e := range q.Select.Aggregates {
		if call, ok := e.(*plan.Aggregate); ok && call.Collects() && len(call.OrderBy) == 0 && !call.Distinct {
			call.OrderBy = keys()
		}
	}
}

// keepInputOrder does so for a query with LIMIT, or one that is collected by ARRAY(...).
func keepInputOrder(q *plan.Query, collected bool) {
	how := orderingFor(q)
	// After a join PostgreSQL has no one order either, and sorting would keep a LIMIT from stopping early.
	if collected && len(q.OrderBy) > 0 {
		how = listedToo
	}
	if collected || how != sortedOnly || len(relationsOf(q.Select)) == 1 {
		q.OrderBy = resultOrder(q, how)
	}
}

// numberInOrder does so for row_number() OVER () in a correlated query.
func numberInOrder(q *plan.Query) {
	for _, output := range q.Select.Outputs {
		plan.Contains(output, func(e plan.Expr) bool {
			call, ok := e.(*plan.Aggregate)
			if ok && call.Func.Name == "row_number" && len(call.Over.OrderBy) == 0 && !q.Select.Grouped && plan.Reads(q, nil) {
				call.Over = &plan.Window{PartitionBy: call.Over.PartitionBy, OrderBy: inputOrder(q.Select, listedToo)}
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

// resultOrder returns the keys by which the rows of a block are sorted.
func resultOrder(q *plan.Query, how ordering) []plan.SortKey {
	if how != sortedOnly {
		moveSetsToFrom(q)
	}
	if len(q.OrderBy) == 0 && passesRowsOn(q) {
		return inputOrder(q.Select, how)
	}
	return slices.Clone(q.OrderBy)
}

// inputOrder returns the keys by which the sources of a block are sorted.
func inputOrder(sel *plan.Select, how ordering) (keys []plan.SortKey) {
	relations := relationsOf(sel)
	orders := make([][]plan.SortKey, len(relations))
	for i, rel := range relations {
		if how == sortedOnly && len(relations) > 1 && rel.Functions != nil {
			orders[i] = orderOf(rel, listedToo)
		} else {
			orders[i] = orderOf(rel, how)
		}
		// The rows that LATERAL gives for one row stay together.
		for j, earlier := range relations[:i] {
			if len(orders[i]) > 0 && len(orders[j]) == 0 && (rel.Functions != nil || plan.Reads(selectFrom(rel, nil), relations[j:j+1])) {
				orders[j] = orderOf(earlier, storedToo)
			}
		}
	}
	return slices.Concat(orders...)
}

// orderOf returns the keys by which a relation is sorted. It gains a last column for each that it did not offer.
func orderOf(rel *plan.Relation, how ordering) (keys []plan.SortKey) {
	q := rel.Query
	if rel.CTE != nil && !rel.CTE.Recursive {
		q = rel.CTE.Query
	}
	last := func() []plan.SortKey {
		return []plan.SortKey{{Expr: &plan.Ref{Relation: rel, Column: len(rel.Columns) - 1}}}
	}
	switch {
	case how >= listedToo && rel.Functions != nil:
		if !rel.Functions.Ordinality {
			rel.Functions.Ordinality, rel.Columns = true, append(slices.Clip(rel.Columns), ordinalityColumn)
		}
		return last()
	case how >= listedToo && len(rel.Values) > 1:
		for i, row := range rel.Values {
			rel.Values[i] = append(slices.Clip(row), integer(int64(i), int8Type))
		}
		rel.Columns = append(slices.Clip(rel.Columns), ordinalityColumn)
		return last()
	case how >= listedToo && rel.Scan != nil && rel.Scan.Rows != nil:
		numberRows(rel)
		return last()
	case how == storedToo && rel.Scan != nil && rel.Scan.Table != nil && rel.Scan.Table.Transactional && rel.Scan.Past == nil:
		for _, c := range identityOf(rel)[:len(plan.IdentityColumns)] {
			keys = append(keys, plan.SortKey{Expr: c.expr})
		}
		return keys
	case q == nil:
		return nil
	case q.Select != nil:
		if len(q.OrderBy) > 0 {
			how = max(how, listedToo)
		}
		keys = offer(q, resultOrder(q, how))
	case how >= listedToo && isUnionAll(q):
		numberTerms(q, new(int64))
		keys = []plan.SortKey{{Expr: &plan.Ref{Column: len(q.Columns) - 2}}, {Expr: &plan.Ref{Column: len(q.Columns) - 1}}}
	}
	rel.Columns = slices.Concat(rel.Columns, q.Columns[len(rel.Columns):])
	for _, key := range keys {
		key.Expr.(*plan.Ref).Relation = rel
	}
	return keys
}

// offer makes outputs of a block's keys. It returns them as columns of a relation that is yet to be named.
func offer(q *plan.Query, keys []plan.SortKey) []plan.SortKey {
	for i, key := range keys {
		place := plan.Index(q.Select.Outputs, key.Expr)
		if place < 0 {
			place, q.Columns = len(q.Columns), slices.Clip(q.Columns)
			addOutputs(q, column{"?column?", key.Expr})
		}
		keys[i].Expr = &plan.Ref{Column: place}
	}
	return keys
}

func isUnionAll(q *plan.Query) bool { return q.SetOp != nil && q.SetOp.Op == "UNION" && q.SetOp.All }

// numberTerms gives a UNION ALL two more columns: the number of each row's term, and of the row in that.
func numberTerms(q *plan.Query, terms *int64) *plan.Query {
	if isUnionAll(q) {
		q.SetOp.Left, q.SetOp.Right = numberTerms(q.SetOp.Left, terms), numberTerms(q.SetOp.Right, terms)
		q.Columns = q.SetOp.Left.Columns
		return q
	}
	*terms++
	rel := relationOver(q)
	term, place := selectFrom(rel, columnsOf(rel)), plan.Expr(integer(0, int8Type))
	if keys := orderOf(rel, listedToo); len(keys) > 0 {
		rowNumber, err := builtin.Resolve("row_number", nil)
		check(nowhere, err)
		place = &plan.Aggregate{Call: rowNumber, Over: &plan.Window{OrderBy: keys}}
	}
	addOutputs(term, column{"term", integer(*terms, int8Type)}, column{"place", place})
	return term
}

// moveSetsToFrom moves the set-returning functions that are outputs of a block to its
// FROM, and sorts by the numbers of their rows. The rest of the block becomes a subquery.
func moveSetsToFrom(q *plan.Query) {
	sel := q.Select
	hasSet := func(e plan.Expr) bool { return plan.Contains(e, plan.IsSetReturning) }
	stays := func(e plan.Expr) bool {
		return !plan.IsSetReturning(e) && (hasSet(e) || plan.Contains(e, plan.IsVolatile))
	}
	if sel.Distinct || q.WithTies || !slices.ContainsFunc(sel.Outputs, plan.IsSetReturning) || slices.ContainsFunc(sel.Outputs, stays) ||
		len(sel.DistinctOn) > 0 || slices.ContainsFunc(sel.GroupBy, hasSet) ||
		slices.ContainsFunc(q.OrderBy, func(key plan.SortKey) bool { return hasSet(key.Expr) }) {
		return
	}
	rest := *sel
	rest.Outputs = nil
	source, sets := relationOver(&plan.Query{Select: &rest}), &plan.Relation{Functions: &plan.Functions{}}
	q.Select = &plan.Select{From: []plan.From{source, sets}}
	// A literal or parameter stays where it is, since it may yet be given a type.
	above := func(exprs ...plan.Expr) []plan.Expr {
		exprs = slices.Clone(exprs)
		for i, e := range exprs {
			if _, param := e.(*plan.Param); !param && (!isConst(e) || slices.Contains(rest.GroupBy, e)) {
				exprs[i] = lift(source, e)[0]
			}
		}
		return exprs
	}
	for i, e := range sel.Outputs {
		if !plan.IsSetReturning(e) {
			q.Select.Outputs = append(q.Select.Outputs, above(e)...)
			continue
		}
		call := e.(*plan.Call)
		q.Select.Outputs = append(q.Select.Outputs, &plan.Ref{Relation: sets, Column: len(sets.Columns)})
		sets.Functions.Calls = append(sets.Functions.Calls, &plan.Call{Call: call.Call, Operands: above(call.Operands...)})
		sets.Columns = append(sets.Columns, q.Columns[i])
	}
	if !rest.Grouped {
		q.OrderBy = slices.Concat(q.OrderBy, inputOrder(&rest, storedToo))
	}
	for i, key := range q.OrderBy {
		q.OrderBy[i].Expr = above(key.Expr)[0]
	}
	q.OrderBy = append(q.OrderBy, orderOf(sets, listedToo)...)
}

// passesRowsOn reports whether a query gives at most one row for each that it reads, in their order.
func passesRowsOn(q *plan.Query) bool {
	sel := q.Select
	return !sel.Grouped && !sel.Distinct && len(sel.DistinctOn) == 0 && !slices.ContainsFunc(sel.Outputs, func(e plan.Expr) bool {
		return plan.Contains(e, plan.IsWindow) || plan.Contains(e, plan.IsSetReturning)
	})
}
