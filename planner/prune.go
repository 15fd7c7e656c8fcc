package planner

// Pruning.
//
// Once a statement is bound, one pass from the top tells each scan which rows it cannot use. The
// conditions stay in the query, so a scan may still give any row. The pass carries restrictions
// down through joins, subqueries, set operations and WITH, and across equalities.
//
// A restriction is sound where the rows that fail it may be dropped, and also added: skipping a
// row under an outer join adds one with NULLs. A query or a scan that is read from several
// places waits for all of them, and keeps what they have in common.

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
)

type pruner struct {
	*binder
	// counting is true in a first pass, which only finds how many readers each query and scan has.
	counting bool
	queries  map[*plan.Query]*readers
	scans    map[*plan.Scan]*readers
	// asked is what a condition has found out about the rows of its subquery.
	asked map[*plan.Subquery][]restriction
	// stopping is true under a LIMIT that may end the scans early.
	stopping bool
}

// readers are those of a query or a scan. asked has the restrictions of each that has been met.
type readers struct {
	count int
	asked [][]restriction
}

// prune takes all the queries of a statement, since they may share those in WITH.
func (b *binder) prune(queries []*plan.Query) {
	p := &pruner{binder: b, queries: map[*plan.Query]*readers{}, scans: map[*plan.Scan]*readers{}}
	for _, p.counting = range []bool{true, false} {
		for _, q := range queries {
			p.query(q, nil)
		}
	}
}

// arrive notes a reader of something. It reports whether to go on into it, and with what.
func arrive[T comparable](p *pruner, all map[T]*readers, read T, asked []restriction) ([]restriction, bool) {
	r := all[read]
	if r == nil {
		r = new(readers)
		all[read] = r
	}
	if p.counting {
		r.count++
		return nil, r.count == 1
	}
	for i := range asked {
		asked[i].relation = nil
	}
	if r.asked = append(r.asked, asked); len(r.asked) < r.count {
		return nil, false
	}
	return p.either(r.asked), true
}

// query takes restrictions on q's outputs. A query in WITH is reached through its readers.
func (p *pruner) query(q *plan.Query, asked []restriction) {
	asked, last := arrive(p, p.queries, q, asked)
	if !last {
		return
	}
	if op := q.SetOp; op != nil {
		p.query(op.Left, slices.Clone(asked))
		p.query(op.Right, asked)
		return
	}
	defer func(around bool) { p.stopping = around }(p.stopping)
	p.stopping = (p.stopping || q.Limit != nil) && len(q.OrderBy) == 0 && !q.Select.Grouped
	var inside []restriction
	if !p.counting {
		inside = append(throughOutputs(q, asked), leaders(q)...)
	}
	p.joined(q.Select.From, plan.Conjuncts(q.Select.Where), inside)
	p.stopping = false
	for _, e := range q.Exprs() {
		if e != q.Select.Where {
			p.subqueries(e)
		}
	}
}

// throughOutputs restates restrictions on a block's outputs as ones on the rows that it reads.
func throughOutputs(q *plan.Query, asked []restriction) (inside []restriction) {
	if q.Limit != nil || q.Offset != nil {
		return nil
	}
	for _, r := range asked {
		if e := q.Select.Outputs[r.column]; keepsApart(q, e) {
			if r, ok := r.at(e); ok {
				inside = append(inside, r)
			}
		}
	}
	return inside
}

// keepsApart reports whether the rows of a block that have one value of e follow only from the input with that value.
func keepsApart(q *plan.Query, e plan.Expr) bool {
	sel := q.Select
	inAllSets := !slices.ContainsFunc(sel.GroupingSets, func(set []int) bool { return !slices.Contains(set, plan.Index(sel.GroupBy, e)) })
	return inAllSets && (len(sel.DistinctOn) == 0 || plan.Index(sel.DistinctOn, e) >= 0) && !slices.ContainsFunc(q.Exprs(), func(part plan.Expr) bool {
		return plan.Contains(part, func(call plan.Expr) bool {
			return plan.IsWindow(call) && plan.Index(call.(*plan.Aggregate).Over.PartitionBy, e) < 0
		})
	})
}

// leaders returns the restriction of a block that wants only the first rows by a column.
func leaders(q *plan.Query) []restriction {
	sel := q.Select
	var key plan.SortKey
	if sel.Grouped && len(sel.GroupBy) == 0 && len(sel.Aggregates) == 1 {
		a, ok := sel.Aggregates[0].(*plan.Aggregate)
		if !ok || a.Filter != nil || a.Func.Name != "min" && a.Func.Name != "max" {
			return nil
		}
		key = plan.SortKey{Expr: a.Operands[0], Descending: a.Func.Name == "max"}
	} else if len(q.OrderBy) > 0 && isConst(q.Limit) && (q.Offset == nil || isConst(q.Offset)) && keepsApart(q, q.OrderBy[0].Expr) {
		key = q.OrderBy[0]
	}
	// A row that is skipped must not have been one that fails a cast.
	if ref := plan.ComparedColumn(key.Expr); ref == nil || ref != key.Expr && !key.Expr.Type().HasRoomFor(ref.Type()) ||
		slices.ContainsFunc(q.Exprs(), func(e plan.Expr) bool { return plan.Contains(e, plan.IsSetReturning) }) {
		return nil
	}
	r := restriction{op: catalog.LessEqual, orNull: key.NullsFirst, source: plan.Leaders{Query: q, Key: key}}
	if key.Descending {
		r.op = catalog.GreaterEqual
	}
	r, _ = r.at(key.Expr)
	return []restriction{r}
}

// joined takes the items of an inner join, its conditions, and restrictions on its rows.
// Those on other relations restrict nothing, but hold, and so may be carried across an equality.
func (p *pruner) joined(items []plan.From, conditions []plan.Expr, known []restriction) {
	var leaves []plan.From
	var flatten func(plan.From)
	flatten = func(from plan.From) {
		if join, ok := from.(*plan.Join); ok && join.Kind == "INNER" {
			conditions = append(slices.Clip(conditions), plan.Conjuncts(join.On)...)
			flatten(join.Left)
			flatten(join.Right)
		} else {
			leaves = append(leaves, from)
		}
	}
	for _, from := range items {
		flatten(from)
	}
	var partly []plan.Expr
	for i := 0; i < len(conditions) && !p.counting; i++ {
		found, whole := p.restrictions(conditions[i])
		if known = append(known, found...); !whole || slices.ContainsFunc(found, restriction.onlySkips) {
			partly = append(partly, conditions[i])
		}
	}
	if !p.counting {
		known = p.acrossEqualities(partly, known)
	}
	for _, leaf := range leaves {
		if rel, ok := leaf.(*plan.Relation); ok {
			p.relation(rel, among(known, rel))
			p.noteResidue(rel, partly)
		} else {
			p.outer(leaf.(*plan.Join), known)
		}
	}
	defer func(around bool) { p.stopping = around }(p.stopping)
	p.stopping = false
	for _, e := range conditions {
		p.subqueries(e)
	}
}

// among returns the restrictions on some relations.
func among(all []restriction, relations ...*plan.Relation) (some []restriction) {
	for _, r := range all {
		if slices.Contains(relations, r.relation) {
			some = append(some, r)
		}
	}
	return some
}

// outer applies the condition of an outer join to the side whose unmatched rows are dropped.
func (p *pruner) outer(join *plan.Join, known []restriction) {
	kept, optional := join.Left, join.Right
	if join.Kind == "RIGHT" {
		kept, optional = optional, kept
	}
	var strict []restriction
	if len(known) > 0 {
		strict = slices.DeleteFunc(among(known, plan.RelationsIn(join)...), restriction.passesNull)
	}
	if join.Kind == "FULL" {
		p.joined([]plan.From{kept}, nil, slices.Clip(strict))
		p.joined([]plan.From{optional}, nil, strict)
		p.subqueries(join.On)
		return
	}
	p.joined([]plan.From{kept}, nil, slices.Clip(known))
	p.joined([]plan.From{optional}, plan.Conjuncts(join.On), strict)
}

func (p *pruner) subqueries(e plan.Expr) {
	if sub, ok := e.(*plan.Subquery); ok {
		asked := p.asked[sub]
		delete(p.asked, sub)
		defer func(around bool) { p.stopping = around }(p.stopping)
		p.stopping = sub.Kind == plan.ExistsSubquery && !p.counting && !plan.Reads(sub.Query, nil)
		p.query(sub.Query, asked)
	}
	for _, operand := range plan.Operands(e) {
		p.subqueries(operand)
	}
}

func (p *pruner) relation(rel *plan.Relation, asked []restriction) {
	switch {
	case rel.Scan != nil:
		p.scan(rel.Scan, asked)
	case rel.Query != nil:
		p.query(rel.Query, asked)
	case rel.CTE != nil && !rel.CTE.Recursive:
		if len(asked) > 0 && rel.CTE.Query.IsVolatile() {
			asked = nil
		}
		p.query(rel.CTE.Query, asked)
	case rel.CTE != nil:
		p.recursive(rel.CTE)
	case rel.Functions != nil:
		for _, call := range rel.Functions.Calls {
			p.subqueries(call)
		}
	}
	for _, row := range rel.Values {
		for _, e := range row {
			p.subqueries(e)
		}
	}
}

// recursive goes once into a query that reads itself, whose every row may lead to others.
func (p *pruner) recursive(cte *plan.CTE) {
	if r := p.queries[cte.Query]; r == nil || !p.counting && len(r.asked) == 0 {
		p.query(cte.Query, nil)
	}
}

func (p *pruner) scan(scan *plan.Scan, asked []restriction) {
	asked, last := arrive(p, p.scans, scan, asked)
	if !last || p.counting || scan.Table == nil && scan.System == nil {
		return
	}
	scan.MayStop = p.stopping
	for _, r := range asked {
		switch {
		case scan.Table != nil && r.column >= len(scan.Table.Columns):
		case r.source != nil:
			link := plan.Link{Column: r.column, Op: r.op, OrNull: r.orNull, Source: r.source}
			if len(scan.Links) < 2*maxShared && !slices.Contains(scan.Links, link) {
				scan.Links = append(scan.Links, link)
			}
		default:
			if f, ok := p.scanFilter(r, scan.Columns[r.column].Type); ok {
				scan.Filters = append(scan.Filters, f)
			}
		}
	}
}

// noteResidue gives a table's scan those of some conditions that read only its rows.
func (p *pruner) noteResidue(rel *plan.Relation, conditions []plan.Expr) {
	if p.counting || rel.Scan == nil || rel.Scan.Table == nil || p.scans[rel.Scan].count > 1 {
		return
	}
	for _, e := range conditions[:min(len(conditions), 4*maxShared)] {
		foreign := plan.Contains(e, func(part plan.Expr) bool {
			ref, isRef := part.(*plan.Ref)
			_, aggregate := part.(*plan.Aggregate)
			return isRef && ref.Relation != rel || aggregate || isSubquery(part) || plan.IsVolatile(part)
		})
		if !foreign {
			rel.Scan.Residue = plan.Residue{Relation: rel, Conditions: append(rel.Scan.Residue.Conditions, e)}
		}
	}
}
