package dialect

import (
	"slices"
	"strconv"
	"strings"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// grouping is a grouped block. It is printed as two: an inner one that yields
// the keys (g0, ...) and aggregates (a0, ...), and an outer one that reads only
// those. So DuckDB never has to recognise a key inside a larger expression.
type grouping struct {
	name  string
	block *plan.Select
	// used are the aggregates that the outer block has read so far.
	used []plan.Expr
	// indirect says of each key that the rows are grouped by something that stands for it.
	indirect []bool
}

func (p *printer) grouped(q *plan.Query) string {
	s := q.Select
	g := &grouping{name: p.newName("t"), block: s}
	sources := p.sources(s)
	for _, key := range s.GroupBy {
		g.indirect = append(g.indirect, p.codeOf(key) != nil || hasSortKey(key))
	}
	where := p.condition(s.Where)
	p.groupings = append(p.groupings, g)
	head, tail := p.results(q)
	having := p.condition(s.Having)
	p.groupings = p.groupings[:len(p.groupings)-1]

	inner := p.inSlabs(q, g, clause("FROM", list(sources))+clause("WHERE", where))
	if inner == "" {
		outputs, sets := p.groupOutputs(g)
		if len(sets) > 0 {
			sources = append(sources, "(SELECT "+list(sets)+") AS "+g.name+"s"+columnList(len(sets)))
		}
		columns := selectList(outputs)
		if len(s.GroupBy) == 0 {
			columns = strings.TrimPrefix(columns+", count(*)", ", ")
		}
		inner = "(SELECT " + columns + clause("FROM", list(sources)) + clause("WHERE", where) + clause("GROUP BY", g.keys()) + ") AS " + g.name
	}
	return head + " FROM " + inner + clause("WHERE", having) + tail
}

// groupOutputs returns the columns of the inner block. DuckDB cannot group by
// a set-returning function, so those keys are returned as sets, to go in FROM.
func (p *printer) groupOutputs(g *grouping) (outputs []groupOutput, sets []string) {
	for i, key := range g.block.GroupBy {
		text := p.expr(key)
		if plan.Contains(key, plan.IsSetReturning) {
			sets, text = append(sets, text), g.name+"s."+columnName(len(sets))
		}
		shown := groupOutput{p.sortKey(text, key.Type()), p.note(g.key(i), key), key.Type()}
		if code := p.codeOf(key); code != nil && p.lifted[key] == "" {
			outputs = append(outputs, groupOutput{code.column, p.note(g.key(i), &codeColumn{code.Keys}), types.Of(types.Int4)})
			shown.text, shown.name = p.decoded(code), p.note(g.value(i), key)
		} else if g.indirect[i] {
			if plan.Contains(key, plan.IsVolatile) {
				p.unsupported("GROUP BY of a volatile jsonb, bpchar or array of arrays")
			}
			outputs = append(outputs, groupOutput{shown.text, shown.name, types.SortKeyType(key.Type())})
			shown.text, shown.name = "CASE WHEN GROUPING("+g.key(i)+") = 0 THEN first("+text+") END", p.note(g.value(i), key)
		}
		outputs = append(outputs, shown)
	}
	for i, e := range g.used {
		outputs = append(outputs, groupOutput{p.aggregated(g, e), p.note(g.aggregate(i), e), e.Type()})
	}
	return outputs, sets
}

// keys returns what follows GROUP BY.
func (g *grouping) keys() string {
	if sets := g.block.GroupingSets; sets != nil {
		return "GROUPING SETS (" + list(each(sets, func(set []int) string { return "(" + list(each(set, g.key)) + ")" })) + ")"
	}
	keys := make([]string, len(g.block.GroupBy))
	for i := range keys {
		keys[i] = g.key(i)
	}
	return list(keys)
}

func (g *grouping) key(i int) string { return g.name + "g" + strconv.Itoa(i) }

// value returns the column that shows a key.
func (g *grouping) value(i int) string {
	if g.indirect[i] {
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
