package direct

import (
	"cmp"
	"math"
	"slices"

	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// block is one SELECT. Each row that it collects has the outputs that were asked for, and then its keys.
type block struct {
	query *plan.Query
	// conditions read no relation of the block. The loops run one inside another, from the first.
	conditions []eval.Expr
	loops      []*loop
	grouping   *grouping
	// written are the conditions as the plan has them. isValue says that the block is a subquery in an expression.
	written []plan.Expr
	isValue bool

	// places has the place in a row of each output, or -1.
	places  []int
	outputs []eval.Expr
	// order and distinct are made of keys.
	keys            []eval.Expr
	order, distinct ordering
	limit, offset   *plan.Const
	// most, unless it is 0, is how many rows the reader of the block looks at.
	most int

	// fixed says that it reads no outer row, so that result holds for the whole execution in which it was collected.
	fixed     bool
	result    [][]types.Value
	execution uint64

	table
	found, wanted int
}

func (c *compiler) block(q *plan.Query) *block {
	s := q.Select
	declineIf(s == nil || len(q.With) > 0 || q.WithTies || s.GroupingSets != nil)
	declineIf(c.volatile && (s.Grouped || s.Distinct || len(s.DistinctOn)+len(q.OrderBy) > 0))
	// Such a function decides how many rows there are, even if nothing reads its column.
	declineIf(slices.ContainsFunc(s.Outputs, func(e plan.Expr) bool { return plan.Contains(e, plan.IsSetReturning) }))
	b := &block{query: q, places: slices.Repeat([]int{-1}, len(s.Outputs)), limit: count(q.Limit), offset: count(q.Offset)}
	c.blocks, c.scratch = append(c.blocks, b), append(c.scratch, &b.values)
	c.join(b)
	if s.Grouped {
		b.grouping = c.grouping(b)
	}
	b.order = c.ordering(&b.keys, q.OrderBy)
	if b.distinct = c.ordering(&b.keys, ascending(s.DistinctOn)); s.Distinct {
		b.distinct = c.ordering(&b.keys, ascending(s.Outputs))
	}
	for i, e := range s.Outputs {
		if c.volatile && plan.Contains(e, plan.IsVolatile) {
			c.output(b, i)
		}
	}
	c.useOrder(b)
	b.fixed = !plan.Reads(q, nil)
	return b
}

func count(e plan.Expr) *plan.Const {
	c, constant := e.(*plan.Const)
	declineIf(e != nil && !constant)
	return c
}

// output has a block compute one of its outputs, and returns its place in the rows.
func (c *compiler) output(b *block, i int) int {
	if c.volatile && len(b.outputs) == 0 {
		// Effects come in the order of the outputs.
		for j := range b.places {
			b.places[j] = j
		}
		b.outputs = c.exprs(b.query.Select.Outputs)
	}
	if b.places[i] < 0 {
		e := c.expr(b.query.Select.Outputs[i])
		b.places[i], b.outputs = len(b.outputs), append(b.outputs, e)
	}
	return b.places[i]
}

// bounds returns the rows that OFFSET and LIMIT keep, from one place up to another.
func (b *block) bounds() (from, to int) {
	const all = math.MaxInt / 2
	rows := cmp.Or(b.most, all)
	if b.offset != nil {
		from = int(min(b.offset.Current().Int(), all))
	}
	if b.limit != nil {
		rows = int(min(b.limit.Current().Int(), int64(rows)))
	}
	return from, from + rows
}

// collect returns the block's rows, which last until it is called again.
func (b *block) collect(r *run) (_ [][]types.Value, err error) {
	if b.fixed && b.execution == r.Execution() {
		// Going through the rows again is far quicker than finding them.
		const rowsPerFound = 16
		return b.result, r.spend(len(b.result)/rowsPerFound, 0)
	}
	around := r.meter.enter(b.part(joining))
	b.result, err = b.compute(r)
	r.meter.count(b.part(limiting), 1, len(b.result))
	r.meter.enter(around)
	b.execution = r.Execution()
	return b.result, err
}

func (b *block) compute(r *run) ([][]types.Value, error) {
	from, to := b.bounds()
	if from == to {
		return nil, nil
	}
	if b.values, b.found, b.wanted = b.values[:0], 0, to; len(b.keys) > 0 {
		b.wanted = math.MaxInt
	}
	if b.grouping != nil {
		b.grouping.reset()
	}
	r.meter.count(b.part(joining), 1, 0)
	holds, err := allTrue(r, b.conditions)
	if holds {
		_, err = b.descend(r, b.loops)
	}
	if err == nil && b.grouping != nil {
		r.meter.enter(b.part(aggregating))
		err = b.grouping.each(r, b.emit)
		r.meter.count(b.part(aggregating), 0, b.found)
	}
	if err != nil {
		return nil, err
	}
	rows := b.cut(b.found)
	r.meter.enter(b.part(sorting))
	if b.order.sort(rows, len(b.outputs)); len(b.distinct) > 0 {
		// The sorts are stable, so the first of equal rows stays the first.
		b.distinct.sort(rows, len(b.outputs))
		rows = b.distinct.compact(rows, len(b.outputs))
		b.order.sort(rows, len(b.outputs))
	}
	r.meter.count(b.part(sorting), 0, len(rows))
	return rows[min(from, len(rows)):min(to, len(rows))], nil
}

// descend runs some loops for the present rows of those around them. It reports whether more rows are wanted.
func (b *block) descend(r *run, loops []*loop) (more bool, err error) {
	if len(loops) == 0 {
		return b.take(r)
	}
	l := loops[0]
	r.meter.enter(l.part(finding))
	r.meter.count(l.part(finding), 1, 0)
	rows, err := l.source.open(r, l)
	more, matched := true, false
	for row := 0; more && err == nil && (row < rows || row == rows && l.outer && !matched); row++ {
		var holds bool
		r.meter.enter(l.part(finding))
		if row == rows {
			holds = l.extendWithNulls()
		} else if err = l.load(r, row); err == nil {
			holds, err = allTrue(r, l.on)
		}
		if matched = matched || holds; holds {
			r.meter.count(l.part(finding), 0, min(rows-row, 1))
			r.meter.enter(l.part(testing))
			holds, err = allTrue(r, l.conditions)
		}
		if holds {
			r.meter.count(l.part(testing), 0, 1)
			more, err = b.descend(r, loops[1:])
		}
	}
	return more, err
}

// take is given each row that the loops find.
func (b *block) take(r *run) (more bool, err error) {
	if r.meter.count(b.part(joining), 0, 1); b.grouping != nil {
		r.meter.enter(b.part(aggregating))
		return true, b.grouping.add(r)
	}
	r.meter.enter(b.part(joining))
	return b.emit(r)
}

// emit adds a row, and reports whether more are wanted.
func (b *block) emit(r *run) (more bool, err error) {
	bytes := 0
	for _, exprs := range [...][]eval.Expr{b.outputs, b.keys} {
		for _, e := range exprs {
			v, err := e.Eval(&r.Context)
			// One row may be more than there is memory for.
			if bytes += v.Bytes(); err == nil && bytes > maxBytes {
				bytes, err = 0, r.spend(0, bytes)
			}
			if err != nil {
				return false, err
			}
			b.values = append(b.values, v)
		}
	}
	b.found++
	return b.found < b.wanted, r.spend(0, bytes)
}

func allTrue(r *run, conditions []eval.Expr) (bool, error) {
	for _, e := range conditions {
		if holds, err := eval.IsTrue(&r.Context, e); !holds {
			return false, err
		}
	}
	return true, nil
}
