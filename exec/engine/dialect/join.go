package dialect

import (
	"slices"

	"acidgate/planner/plan"
)

func (p *printer) join(join *plan.Join) string {
	kept, optional := join.Left, join.Right
	if join.Kind == "RIGHT" {
		kept, optional = optional, kept
	}
	if join.Kind != "LEFT" && join.Kind != "RIGHT" || !needsLateral(join, optional) {
		left, right := p.from(join.Left), p.from(join.Right)
		return "(" + left + " " + join.Kind + " JOIN " + right + " ON " + p.condition(join.On) + ")"
	}
	// The condition moves into a lateral subquery, whose columns stand for the optional side's.
	left, right, on := p.from(kept), p.from(optional), p.condition(join.On)
	name, outputs := p.newName("t"), []string{"true"}
	for _, rel := range plan.RelationsIn(optional) {
		prefix := p.newName("r")
		for i := range rel.Columns {
			if rel.Scan == nil || !rel.Scan.Omits(i) {
				outputs = append(outputs, p.prefixes[rel]+columnName(i)+" AS "+prefix+columnName(i))
			}
		}
		p.prefixes[rel] = name + "." + prefix
		p.noteColumns(prefix, rel)
	}
	return "(" + left + " LEFT JOIN (SELECT " + list(outputs) + " FROM " + right + " WHERE " + on + ") AS " + name + " ON true)"
}

// needsLateral reports whether DuckDB may refuse an outer join's condition. It
// takes none that reads an outer query or has a correlated subquery, and only
// simple ones after LATERAL.
func needsLateral(join *plan.Join, optional plan.From) bool {
	if _, constant := join.On.(*plan.Const); constant {
		return false
	}
	joined := plan.RelationsIn(join)
	return plan.Reads(&plan.Query{Select: &plan.Select{From: []plan.From{optional}}}, joined) ||
		plan.Contains(join.On, func(e plan.Expr) bool {
			switch e := e.(type) {
			case *plan.Ref:
				return !slices.Contains(joined, e.Relation)
			case *plan.Subquery:
				return plan.Reads(e.Query, nil)
			}
			return false
		})
}
