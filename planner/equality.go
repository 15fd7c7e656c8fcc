package planner

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// equalColumns are sets of columns that are equal, and not NULL, in each row that meets some conditions.
type equalColumns [][]place

func (sets *equalColumns) add(a, b place) {
	joined := []place{a, b}
	*sets = slices.DeleteFunc(*sets, func(set []place) bool {
		shares := slices.Contains(set, a) || slices.Contains(set, b)
		for i := 0; shares && i < len(set) && len(joined) < maxShared; i++ {
			if set[i] != a && set[i] != b {
				joined = append(joined, set[i])
			}
		}
		return shares
	})
	*sets = append(*sets, joined)
}

// maxEqualities bounds the sets of equal columns in one join.
const maxEqualities = 256

// addCondition takes note of a condition that equates two columns.
func (sets *equalColumns) addCondition(e plan.Expr) {
	if call, ok := e.(*plan.Call); ok && call.Func.Name == "=" && len(*sets) < maxEqualities {
		if a, b := plan.ComparedColumn(call.Operands[0]), plan.ComparedColumn(call.Operands[1]); a != nil && b != nil && types.AreAlike(a.Type(), b.Type()) {
			sets.add(placeOf(a), placeOf(b))
		}
	}
}

// acrossEqualities adds to some restrictions those that follow from the equalities among some conditions.
func (p *pruner) acrossEqualities(conditions []plan.Expr, known []restriction) []restriction {
	var sets equalColumns
	for _, e := range conditions {
		sets.addCondition(e)
		switch sub, ok := e.(*plan.Subquery); {
		case !ok:
		case sub.Kind == plan.ExistsSubquery && sub.Query.Select != nil && !sub.Query.Select.Grouped:
			for _, inner := range plan.Conjuncts(sub.Query.Select.Where) {
				sets.addCondition(inner)
			}
		case sub.Kind == plan.AnySubquery && sub.Comparison == "=":
			known = p.membership(sub, known)
		}
	}
	given := known
	for _, set := range sets {
		var shared []restriction
		for _, r := range given {
			if len(shared) < maxShared && r.op != catalog.IsNotNull && !r.passesNull() && slices.Contains(set, r.place) {
				shared = append(shared, r)
			}
		}
		for _, column := range set {
			shared = append(shared, restriction{place: column, op: catalog.In, source: valuesOf(column)})
		}
		for _, column := range set {
			for _, r := range shared {
				if r.place != column {
					r.place = column
					known = append(known, r)
				}
			}
		}
	}
	return known
}

// membership restricts each side of a condition x IN (query) by the other.
func (p *pruner) membership(sub *plan.Subquery, known []restriction) []restriction {
	left := plan.ComparedColumn(sub.Left)
	if left == nil || !types.AreAlike(left.Type(), sub.Query.Columns[0].Type) {
		return known
	}
	if p.asked == nil {
		p.asked = map[*plan.Subquery][]restriction{}
	}
	p.asked[sub] = []restriction{{op: catalog.In, source: valuesOf(placeOf(left))}}
	return append(known, restriction{place: placeOf(left), op: catalog.In, source: valuesOf(place{relationOver(sub.Query), 0})})
}

// valuesOf returns a source of all the values of a column: the scan that it comes from unchanged, if there is one.
func valuesOf(column place) plan.Source {
	for at := column; ; {
		q := at.relation.Query
		if at.relation.CTE != nil {
			q = at.relation.CTE.Query
		}
		if scan := at.relation.Scan; scan != nil {
			return plan.ScanColumn{Scan: scan, Column: at.column}
		} else if q == nil || q.Select == nil {
			break
		}
		ref := plan.ComparedColumn(q.Select.Outputs[at.column])
		if ref == nil || !types.AreAlike(ref.Type(), q.Columns[at.column].Type) {
			break
		}
		at = placeOf(ref)
	}
	return plan.RelationColumn{Relation: column.relation, Column: column.column}
}
