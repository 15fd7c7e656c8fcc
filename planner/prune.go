package planner

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// restriction is a condition that one column of a relation must meet.
type restriction struct {
	ref    *plan.Ref
	op     catalog.FilterOp
	values []*plan.Const
}

var rangeOps = map[string]catalog.FilterOp{
	"=": catalog.In, "<": catalog.Less, "<=": catalog.LessEqual, ">": catalog.Greater, ">=": catalog.GreaterEqual,
}

// prune tells the scans under sel which rows it cannot use. The conditions
// stay in the query, so a filter only has to be true of every row that counts.
func (b *binder) prune(sel *plan.Select) {
	var all []*plan.Relation
	for _, from := range sel.From {
		all = append(all, plan.RelationsIn(from)...)
		b.pruneJoins(from)
	}
	b.restrict(sel.Where, all)
}

// pruneJoins applies each ON to the sides whose unmatched rows are dropped.
func (b *binder) pruneJoins(from plan.From) {
	join, ok := from.(*plan.Join)
	if !ok {
		return
	}
	b.pruneJoins(join.Left)
	b.pruneJoins(join.Right)
	switch join.Kind {
	case "INNER":
		b.restrict(join.On, plan.RelationsIn(join))
	case "LEFT":
		b.restrict(join.On, plan.RelationsIn(join.Right))
	case "RIGHT":
		b.restrict(join.On, plan.RelationsIn(join.Left))
	}
}

func (b *binder) restrict(condition plan.Expr, relations []*plan.Relation) {
	for _, e := range plan.Conjuncts(condition) {
		if r, ok := b.restriction(e); ok && slices.Contains(relations, r.ref.Relation) {
			b.push(r)
		}
	}
}

// push carries a restriction down to the scans that supply its column.
func (b *binder) push(r restriction) {
	switch rel := r.ref.Relation; {
	case r.op == catalog.IsNull && b.nullable[rel]:
		// A skipped row would leave an outer join to make up a NULL in its place.
	case rel.Scan != nil:
		if rel.Scan.Table != nil && r.ref.Column < len(rel.Scan.Table.Columns) {
			rel.Scan.Filters = append(rel.Scan.Filters, b.scanFilter(r))
		}
	case rel.Query != nil:
		b.pushInto(rel.Query, r.ref.Column, r)
	}
}

func (b *binder) pushInto(q *plan.Query, column int, r restriction) {
	if q.SetOp != nil {
		b.pushInto(q.SetOp.Left, column, r)
		b.pushInto(q.SetOp.Right, column, r)
		return
	}
	sel := q.Select
	ref, ok := sel.Outputs[column].(*plan.Ref)
	if !ok || q.Limit != nil || q.Offset != nil || len(sel.DistinctOn) > 0 || sel.GroupingSets != nil ||
		slices.ContainsFunc(q.Exprs(), func(e plan.Expr) bool { return plan.Contains(e, plan.IsWindow) }) {
		return
	}
	if slices.ContainsFunc(sel.From, func(from plan.From) bool { return slices.Contains(plan.RelationsIn(from), ref.Relation) }) {
		r.ref = ref
		b.push(r)
	}
}

// restriction reads a condition as a test of one column against constants.
func (b *binder) restriction(e plan.Expr) (r restriction, ok bool) {
	switch e := e.(type) {
	case *plan.Ref:
		return b.comparing(e, catalog.In, boolean(true))
	case *plan.IsNull:
		r.ref, ok = e.Arg.(*plan.Ref)
		r.op = catalog.IsNull
	case *plan.Not:
		if ref, isRef := e.Arg.(*plan.Ref); isRef {
			return b.comparing(ref, catalog.In, boolean(false))
		}
		r, ok = b.restriction(e.Arg)
		r.op, ok = catalog.IsNotNull, ok && r.op == catalog.IsNull
	case *plan.InList:
		return b.comparing(e.Arg, catalog.In, e.List...)
	case *plan.Call:
		op, compares := rangeOps[e.Func.Name]
		if compares && isConst(e.Operands[0]) {
			return b.comparing(e.Operands[1], rangeOps[comparisons[e.Func.Name].swapped], e.Operands[0])
		} else if compares {
			return b.comparing(e.Operands[0], op, e.Operands[1])
		}
	case *plan.Logic:
		return b.alternatives(e)
	}
	return r, ok
}

// alternatives reads x = 1 OR x = 2 as x IN (1, 2).
func (b *binder) alternatives(e *plan.Logic) (all restriction, ok bool) {
	for _, operand := range e.Operands {
		r, ok := b.restriction(operand)
		if !e.Or || !ok || r.op != catalog.In || all.ref != nil && !plan.Equal(all.ref, r.ref) {
			return all, false
		}
		all.ref, all.op, all.values = r.ref, catalog.In, append(all.values, r.values...)
	}
	return all, true
}

// comparing restates a comparison in the column's own type, if that loses nothing.
func (b *binder) comparing(e plan.Expr, op catalog.FilterOp, constants ...plan.Expr) (r restriction, ok bool) {
	if r.ref, r.op = plan.ComparedColumn(e), op; r.ref == nil {
		return r, false
	}
	column, zone := r.ref.Type(), b.env.Session.Zone
	for _, constant := range constants {
		c, isConst := constant.(*plan.Const)
		if !isConst {
			return r, false
		}
		exact := b.mapped(c, column, func(v types.Value) types.Value { return types.Exactly(v, &c.T, &column, zone) })
		if !exact.IsNull() {
			r.values = append(r.values, exact)
		} else if op != catalog.In || !c.IsNull() {
			return r, false
		}
	}
	return r, len(r.values) > 0
}

// scanFilter returns a restriction as a scan takes it.
func (b *binder) scanFilter(r restriction) catalog.Filter {
	f := catalog.Filter{Column: r.ref.Column, Op: r.op, Values: make([]types.Value, len(r.values))}
	for i, c := range r.values {
		if f.Values[i] = c.Current(); c.Watched() {
			b.reusable.filtered = append(b.reusable.filtered, filterValue{&f.Values[i], c})
		}
	}
	return f
}
