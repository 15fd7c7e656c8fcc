package direct

import (
	"acidgate/planner/builtin"
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// grouping holds a block's input and sorts it into groups. For each group it gives
// the loops' variables the first row again, and computes the aggregates.
type grouping struct {
	loops []*loop
	// inputs make up a row, which ends with the loops' variables.
	inputs     []eval.Expr
	keys       ordering
	aggregates []*aggregate
	having     []eval.Expr

	table
	found int
}

type aggregate struct {
	*plan.Aggregate
	result *eval.Variable
	// filter and operands are places in a row. filter is -1 if there is none.
	filter   int
	operands ordering
	order    ordering
}

// filtered is an input of an aggregate that is computed only for the rows that its FILTER keeps.
type filtered struct{ filter, input eval.Expr }

func (e filtered) Eval(c *eval.Context) (types.Value, error) {
	if holds, err := eval.IsTrue(c, e.filter); !holds {
		return types.Null, err
	}
	return e.input.Eval(c)
}

func (c *compiler) grouping(b *block) *grouping {
	s, g := b.query.Select, &grouping{loops: b.loops}
	c.scratch = append(c.scratch, &g.values)
	g.keys = c.ordering(&g.inputs, ascending(s.GroupBy))
	for _, e := range s.Aggregates {
		call, ok := e.(*plan.Aggregate)
		declineIf(!ok || call.Func.Class != builtin.Aggregate || call.Func.Eval == nil)
		a, first := &aggregate{Aggregate: call, result: c.variable(), filter: -1}, len(g.inputs)
		a.operands, a.order = c.ordering(&g.inputs, ascending(call.Operands)), c.ordering(&g.inputs, call.OrderBy)
		if call.Filter != nil {
			filter := c.expr(call.Filter)
			for i := first; i < len(g.inputs); i++ {
				g.inputs[i] = filtered{filter, g.inputs[i]}
			}
			a.filter, g.inputs = len(g.inputs), append(g.inputs, filter)
		}
		c.aggregates[e], g.aggregates = a.result, append(g.aggregates, a)
	}
	g.having = c.exprs(plan.Conjuncts(s.Having))
	return g
}

func (g *grouping) reset() { g.values, g.found = g.values[:0], 0 }

func (g *grouping) add(r *run) (err error) {
	start := len(g.values)
	if g.values, err = eval.Append(&r.Context, g.values, g.inputs); err != nil {
		return err
	}
	for i := 0; len(g.keys) > 0 && i < len(g.loops); i++ {
		for _, v := range g.loops[i].variables {
			g.values = append(g.values, v.Value)
		}
	}
	g.found++
	return r.spend(0, bytesOf(g.values[start:]))
}

// each calls emit for each group that HAVING keeps.
func (g *grouping) each(r *run, emit func(*run) (bool, error)) (err error) {
	rows := g.cut(g.found)
	g.keys.sort(rows, 0)
	// Without keys there is one group, even of no rows.
	for more, first := true, len(g.keys) == 0; more && err == nil && (first || len(rows) > 0); first = false {
		n := min(1, len(rows))
		for n < len(rows) && g.keys.compare(rows[0], rows[n]) == 0 {
			n++
		}
		var holds bool
		if err = g.enter(r, rows[:n]); err == nil {
			holds, err = allTrue(r, g.having)
		}
		if rows = rows[n:]; holds {
			more, err = emit(r)
		}
	}
	return err
}

func (g *grouping) enter(r *run, rows [][]types.Value) (err error) {
	if len(g.keys) > 0 {
		saved := rows[0][len(g.inputs):]
		for _, l := range g.loops {
			for _, v := range l.variables {
				v.Value, saved = saved[0], saved[1:]
			}
		}
	}
	for i := 0; i < len(g.aggregates) && err == nil; i++ {
		g.aggregates[i].result.Value, err = g.aggregates[i].compute(r, rows)
	}
	return err
}

func (a *aggregate) compute(r *run, group [][]types.Value) (types.Value, error) {
	rows := make([][]types.Value, 0, len(group))
	for _, row := range group {
		if a.filter < 0 || !row[a.filter].IsNull() && row[a.filter].Bool() {
			rows = append(rows, row)
		}
	}
	if a.Distinct {
		a.operands.sort(rows, 0)
		rows = a.operands.compact(rows, 0)
	}
	a.order.sort(rows, 0)
	lists := make([]types.Value, len(a.operands))
	for i, operand := range a.operands {
		values := make([]types.Value, len(rows))
		for j, row := range rows {
			values[j] = row[operand.place]
		}
		lists[i] = types.NewList(values)
	}
	v, err := a.Aggregated(r.Session, len(rows), lists)
	if err != nil {
		return types.Null, err
	}
	return types.Held(&a.Result, v)
}
