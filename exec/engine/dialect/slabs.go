package dialect

import (
	"maps"
	"slices"

	"acidgate/exec/engine"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Slabber is a Host that can have a block's groups computed a few at a time.
type Slabber interface {
	// WantsSlabs returns how many groups to expect, or 0 if the block is better computed
	// whole. with are the CTEs from outside it that it reads, each after those that it reads itself.
	WantsSlabs(q *plan.Query) (groups int64, with []*plan.CTE)
	InSlabs(engine.Slabs) string
}

// MayUseSlabs reports whether a block has groups, and computes them from its own columns alone.
func MayUseSlabs(s *plan.Select) bool {
	return len(s.GroupBy) > 0 && len(s.Aggregates) > 0 && s.GroupingSets == nil &&
		!slices.ContainsFunc(s.GroupBy, func(key plan.Expr) bool {
			return plan.Contains(key, func(e plan.Expr) bool { return plan.IsVolatile(e) || plan.IsSetReturning(e) })
		}) &&
		!slices.ContainsFunc(slices.Concat(s.GroupBy, s.Aggregates), func(e plan.Expr) bool { return plan.Contains(e, hasQuery) })
}

// inSlabs returns the inner block of a grouping as engine.Slabs, or "". from is its FROM and WHERE.
func (p *printer) inSlabs(q *plan.Query, g *grouping, from string) string {
	host, ok := p.host.(Slabber)
	if !ok || p.subqueries > 0 || !MayUseSlabs(g.block) {
		return ""
	}
	groups, with := host.WantsSlabs(q)
	if groups == 0 {
		return ""
	}
	slabs, name := engine.Slabs{Rows: groups}, p.newName("t")
	var columns []string
	lifted := maps.Clone(p.lifted)
	visitor := plan.Visitor{Expr: func(e plan.Expr) bool {
		if _, isRef := e.(*plan.Ref); isRef {
			text := p.expr(e)
			if !slices.Contains(columns, text) {
				columns, slabs.InputColumns = append(columns, text), append(slabs.InputColumns, e.Type())
			}
			lifted[e] = name + "." + columnName(slices.Index(columns, text))
		}
		return true
	}}
	for _, e := range slices.Concat(g.block.GroupBy, g.used) {
		visitor.Walk(e)
	}
	if len(columns) == 0 {
		return ""
	}
	// The rows of a group keep their order, which an aggregate without ORDER BY shows.
	hash := "CAST(hash(" + list(each(g.block.GroupBy, p.comparable)) + ") >> 33 AS INTEGER)"
	input := "SELECT " + list(columns) + ", " + hash + ", row_number() OVER ()" + from
	all := columnsOf(name, len(columns)+2)
	slabs.Input = "SELECT " + list(all[:len(all)-1]) + " FROM (" + input + ") AS " + name + columnList(len(all)) + " ORDER BY " + list(all[len(columns):])
	if len(with) > 0 {
		slabs.Input = "WITH " + list(each(with, p.cte)) + " " + slabs.Input
	}

	around := p.lifted
	p.lifted = lifted
	outputs, _ := p.groupOutputs(g)
	p.lifted = around
	var names []string
	for _, o := range outputs {
		slabs.Columns, names = append(slabs.Columns, o.t), append(names, o.name)
	}
	head, tail := "SELECT "+selectList(outputs)+" FROM ", " AS "+name+columnList(len(columns))+" GROUP BY "+g.keys()
	slabs.Aggregate = func(slab string) string { return head + slab + tail }
	return host.InSlabs(slabs) + " AS " + g.name + "(" + list(names) + ")"
}

// groupOutput is a column of a grouping's inner block.
type groupOutput struct {
	text, name string
	t          types.Type
}

func selectList(outputs []groupOutput) string {
	return list(each(outputs, func(o groupOutput) string { return o.text + " AS " + o.name }))
}
