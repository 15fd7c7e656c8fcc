package dialect

import (
	"slices"
	"strconv"

	"acidgate/planner/plan"
)

func (p *printer) query(q *plan.Query) string {
	with := ""
	if len(q.With) > 0 {
		with = "WITH "
		if slices.ContainsFunc(q.With, func(cte *plan.CTE) bool { return cte.Recursive }) {
			with += "RECURSIVE "
		}
		with += list(each(q.With, p.cte)) + " "
	}
	if q.SetOp != nil {
		return with + p.setOperation(q)
	}
	if s := p.stageOf(q); s != nil {
		return with + p.staged(s)
	}
	if q.Select.Grouped {
		return with + p.grouped(q)
	}
	from := clause("FROM", list(p.sources(q.Select))) + clause("WHERE", p.condition(q.Select.Where))
	head, tail := p.results(q)
	return with + head + from + tail
}

func (p *printer) cte(cte *plan.CTE) string {
	head := nameOf(p, p.ctes, cte, "w") + columnList(len(cte.Query.Columns)) + " AS "
	if cte.Recursive {
		p.recursive[cte.Query] = true
		return head + "(" + p.query(cte.Query) + ")"
	}
	if cte.Query.IsVolatile() {
		head += "MATERIALIZED "
	}
	return head + "(" + p.whole(cte.Query) + ")"
}

// results returns the clauses that stand before FROM and after WHERE.
func (p *printer) results(q *plan.Query) (head, tail string) {
	s := q.Select
	// A key that is also an output is computed once, as random() needs.
	key := func(e plan.Expr) string {
		if i := plan.Index(s.Outputs, e); i >= 0 && !hasSortKey(e) {
			return strconv.Itoa(i + 1)
		}
		return p.comparable(e)
	}
	head = "SELECT "
	switch {
	case s.Distinct && slices.ContainsFunc(s.Outputs, hasSortKey):
		head += "DISTINCT ON (" + list(each(s.Outputs, key)) + ") "
	case s.Distinct:
		head += "DISTINCT "
	case len(s.DistinctOn) > 0:
		head += "DISTINCT ON (" + list(each(s.DistinctOn, key)) + ") "
	}
	outputs := []string{"true"}
	if len(s.Outputs) > 0 {
		outputs = p.exprs(s.Outputs)
	}
	for i := range outputs {
		outputs[i] += " AS " + p.outputName(i, s.Outputs)
	}
	head += list(outputs)

	limit, offset := p.optional(q.Limit), p.optional(q.Offset)
	if q.WithTies {
		if s.Distinct || len(s.DistinctOn) > 0 {
			p.unsupported("WITH TIES together with DISTINCT")
		}
		tail = " QUALIFY rank() OVER (" + clause("ORDER BY", p.sortKeys(q.OrderBy, p.comparable)) + ")" + clause("-", offset) + " <= " + limit
		if c, ok := q.Limit.(*plan.Const); ok && c.Value().Int() > 0 {
			limit = ""
		} else if !ok {
			p.unsupported("WITH TIES after a count that is not a constant")
		}
	}
	return head, tail + clause("ORDER BY", p.sortKeys(q.OrderBy, key)) + clause("LIMIT", limit) + clause("OFFSET", offset)
}

// sortKeys leaves constants out: they order nothing.
func (p *printer) sortKeys(keys []plan.SortKey, text func(plan.Expr) string) string {
	var texts []string
	for _, key := range keys {
		if _, constant := key.Expr.(*plan.Const); !constant || p.isGroupKey(key.Expr) {
			texts = append(texts, text(key.Expr)+direction(key))
		}
	}
	return list(texts)
}

func direction(key plan.SortKey) string {
	text := " ASC"
	if key.Descending {
		text = " DESC"
	}
	if key.NullsFirst {
		return text + " NULLS FIRST"
	}
	return text + " NULLS LAST"
}
