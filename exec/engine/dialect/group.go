package dialect

import (
	"slices"
	"strconv"

	"acidgate/planner/plan"
)

// grouping is a grouped block. It is printed as two: an inner one that yields
// the keys (g0, ...) and aggregates (a0, ...), and an outer one that reads only
// those. So DuckDB never has to recognise a key inside a larger expression.
type grouping struct {
	name  string
	block *plan.Select
	// used are the aggregates that the outer block has read so far.
	used []plan.Expr
}

func (p *printer) grouped(q *plan.Query) string {
	s := q.Select
	g := &grouping{name: p.newName("t"), block: s}
	sources := p.sources(s)
	where := p.condition(s.Where)
	p.groupings = append(p.groupings, g)
	head, tail := p.results(q)
	having := p.condition(s.Having)
	p.groupings = p.groupings[:len(p.groupings)-1]

	// DuckDB cannot group by a set-returning function, so those keys move to FROM.
	var outputs, keys, sets []string
	for i, key := range s.GroupBy {
		text := p.expr(key)
		if plan.Contains(key, plan.IsSetReturning) {
			sets, text = append(sets, text), g.name+"s."+columnName(len(sets))
		}
		keys, outputs = append(keys, g.key(i)), append(outputs, p.sortKey(text, key.Type())+" AS "+p.note(g.key(i), key))
		if hasSortKey(key) {
			if plan.Contains(key, plan.IsVolatile) {
				p.unsupported("GROUP BY of a volatile jsonb, bpchar or array of arrays")
			}
			outputs = append(outputs, "CASE WHEN GROUPING("+g.key(i)+") = 0 THEN first("+text+") END AS "+p.note(g.value(i), key))
		}
	}
	if len(sets) > 0 {
		sources = append(sources, "(SELECT "+list(sets)+") AS "+g.name+"s"+columnList(len(sets)))
	}
	for i, e := range g.used {
		outputs = append(outputs, p.aggregated(g, e)+" AS "+p.note(g.aggregate(i), e))
	}
	if len(keys) == 0 {
		outputs = append(outputs, "count(*)")
	}
	groupBy := list(keys)
	if s.GroupingSets != nil {
		groupBy = "GROUPING SETS (" + list(each(s.GroupingSets, func(set []int) string {
			return "(" + list(each(set, g.key)) + ")"
		})) + ")"
	}
	inner := "SELECT " + list(outputs) + clause("FROM", list(sources)) + clause("WHERE", where) + clause("GROUP BY", groupBy)
	return head + " FROM (" + inner + ") AS " + g.name + clause("WHERE", having) + tail
}

func (g *grouping) key(i int) string { return g.name + "g" + strconv.Itoa(i) }

// value returns the column that shows a key. It is another where the rows are grouped by a sort key.
func (g *grouping) value(i int) string {
	if hasSortKey(g.block.GroupBy[i]) {
		return g.key(i) + "v"
	}
	return g.key(i)
}

func (g *grouping) aggregate(i int) string { return g.name + "a" + strconv.Itoa(i) }

func (p *printer) aggregated(g *grouping, e plan.Expr) string {
	mask, ok := e.(*plan.Grouping)
	if !ok {
		return p.aggregate(e.(*plan.Aggregate))
	}
	keys := each(mask.Keys, func(key plan.Expr) string { return g.key(plan.Index(g.block.GroupBy, key)) })
	return "CAST(GROUPING(" + list(keys) + ") AS INTEGER)"
}

// groupColumn returns the column of an inner block that holds e, or "".
func (p *printer) groupColumn(e plan.Expr) string {
	if column := p.lifted[e]; column != "" {
		return column
	}
	_, constant := e.(*plan.Const)
	for _, g := range slices.Backward(p.groupings) {
		if slices.Contains(g.block.Aggregates, e) {
			if !slices.Contains(g.used, e) {
				g.used = append(g.used, e)
			}
			return g.name + "." + g.aggregate(slices.Index(g.used, e))
		}
		// A constant is a key only where the key itself was named.
		i := slices.Index(g.block.GroupBy, e)
		if !constant {
			i = plan.Index(g.block.GroupBy, e)
		}
		if i >= 0 {
			return g.name + "." + g.value(i)
		}
	}
	return ""
}

func (p *printer) isGroupKey(e plan.Expr) bool { return p.groupColumn(e) != "" }
