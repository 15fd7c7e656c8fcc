package direct

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
)

// path is a way to find a table's rows by a key.
type path struct {
	key    *catalog.Key
	places []int
	// prefix gives the values of the key's first columns. low and high, which may be nil, bound the next.
	prefix    []equality
	low, high *catalog.Filter
	// ordered says that the block wants only the first rows in the order of that next column.
	ordered, descending bool
}

// equality is the values that a column can have: those of a filter, or else that of an expression.
type equality struct {
	filter *catalog.Filter
	expr   plan.Expr
}

// rank is greater for a path that is likely to find fewer rows. It is 0 for one that finds them all.
func (p path) rank() int {
	rank := 4 * len(p.prefix)
	if len(p.prefix) == len(p.places) && p.key.Enforced() {
		rank += 1 << 10
	}
	for _, narrows := range []bool{p.low != nil, p.high != nil, p.ordered} {
		if narrows {
			rank++
		}
	}
	return rank
}

// bestPath returns a path without a key if there is none.
func (j *joiner) bestPath(w joined) (best path) {
	if !j.useLookups || w.Scan.Past != nil {
		return best
	}
	conditions := j.conditions
	if w.outer {
		conditions = w.on
	}
	for _, key := range w.Scan.Table.LookupKeys() {
		p := path{key: key, places: w.Scan.Table.Places(key.Columns)}
		for _, place := range p.places {
			e := equality{filter: filterOn(w.Scan, place, catalog.In)}
			if e.filter == nil {
				e.expr = j.equated(conditions, w.Relation, place)
			}
			if e.filter == nil && e.expr == nil {
				p.low = filterOn(w.Scan, place, catalog.Greater, catalog.GreaterEqual)
				p.high = filterOn(w.Scan, place, catalog.Less, catalog.LessEqual)
				p.ordered, p.descending = j.wantsFirst(w, p)
				break
			}
			p.prefix = append(p.prefix, e)
		}
		if p.rank() > 0 && (best.key == nil || p.rank() > best.rank()) {
			best = p
		}
	}
	return best
}

func filterOn(scan *plan.Scan, place int, ops ...catalog.FilterOp) *catalog.Filter {
	for i := range scan.Filters {
		if f := &scan.Filters[i]; f.Column == place && slices.Contains(ops, f.Op) {
			return f
		}
	}
	return nil
}

// isColumn reports whether e is that column, as far as its order goes.
func (j *joiner) isColumn(e plan.Expr, rel *plan.Relation, place int) bool {
	for {
		ref := plan.ComparedColumn(e)
		if ref == nil || !j.merged[ref.Relation] {
			return ref != nil && ref.Relation == rel && ref.Column == place
		}
		e = j.substituted(ref)
	}
}

// equated returns what a condition says that a column equals, if the loops so far can compute that.
func (j *joiner) equated(conditions []plan.Expr, rel *plan.Relation, place int) plan.Expr {
	for _, e := range conditions {
		call, ok := e.(*plan.Call)
		for side := 0; ok && call.Func.Name == "=" && side < 2; side++ {
			if other := call.Operands[1-side]; j.isColumn(call.Operands[side], rel, place) && j.canCompute(other) {
				return other
			}
		}
	}
	return nil
}

// wantsFirst reports whether the block needs only the first rows in the order of the column
// after a path's prefix: for ORDER BY with LIMIT, or for a lone min or max.
func (j *joiner) wantsFirst(w joined, p path) (ordered, descending bool) {
	rel, q, s, next := w.Relation, j.into.query, j.into.query.Select, p.places[len(p.prefix)]
	if w.outer || j.volatile || len(j.waiting) > 1 || len(j.into.loops) > 0 || s.Distinct || len(s.DistinctOn)+len(s.GroupBy) > 0 {
		return false, false
	}
	if s.Grouped {
		if len(s.Aggregates) != 1 {
			return false, false
		}
		a, ok := s.Aggregates[0].(*plan.Aggregate)
		ok = ok && a.Filter == nil && (a.Func.Name == "min" || a.Func.Name == "max") && j.isColumn(a.Operands[0], rel, next)
		return ok, ok && a.Func.Name == "max"
	}
	if q.Limit == nil || len(q.OrderBy) == 0 {
		return false, false
	}
	first, column := q.OrderBy[0], &rel.Scan.Table.Columns[next]
	ok := (first.NullsFirst == first.Descending || column.NotNull) && j.isColumn(first.Expr, rel, next)
	return ok, ok && first.Descending
}
