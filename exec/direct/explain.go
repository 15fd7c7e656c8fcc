package direct

import (
	"acidgate/planner/plan"
)

// Steps returns the steps of the query that was measured, with its loops from the outermost.
func (m *Meter) Steps(x *plan.Explainer, q *plan.Query) *plan.Step {
	x.Inner = func(q *plan.Query) *plan.Step { return m.block(x, q) }
	defer func() { x.Inner = nil }()
	root := m.block(x, q)
	// No step names one that stands in a merged subquery's column, or in an aggregate.
	for _, sub := range m.subqueries {
		x.Mention(sub)
		x.Describe(root)
	}
	return root
}

func (m *Meter) block(x *plan.Explainer, q *plan.Query) *plan.Step {
	b := m.blocks[q]
	if b == nil {
		// It computes a column that nothing reads.
		return &plan.Step{Type: "Result", Title: "Result", Actual: &plan.Actual{}}
	}
	joined := m.loops(x, b)
	top := x.Finished(q, joined)
	runs, sorted := m.of(b.part(joining)).Loops, *m.of(b.part(sorting))
	for s := top; s != joined; s = s.Children[0] {
		switch s.Type {
		case plan.LimitStep:
			s.Actual = m.of(b.part(limiting))
			continue
		case plan.AggregateStep:
			s.Actual = m.of(b.part(aggregating))
		default:
			// One sort both orders the rows and drops repeats.
			s.Actual, sorted.Time = new(sorted), 0
		}
		s.Actual.Loops = runs
	}
	return top
}

func (m *Meter) loops(x *plan.Explainer, b *block) (s *plan.Step) {
	all := m.of(b.part(joining))
	if len(b.loops) == 0 {
		s = x.Above(nil, "Result", "Result")
		s.Actual = &plan.Actual{Rows: all.Rows, Loops: all.Loops}
	}
	for _, l := range b.loops {
		found, tested := m.of(l.part(finding)), m.of(l.part(testing))
		scan := x.Relation(l.relation)
		if scan.Actual == nil {
			scan.Actual = &plan.Actual{}
		}
		scan.Actual = &plan.Actual{Rows: found.Rows, Loops: found.Loops, Time: scan.Actual.Time + found.Time}
		kind, title, filtered := "Inner", "Nested Loop", scan
		if l.outer {
			kind, title = "Left", "Nested Loop Left Join"
			x.Describe(scan, filter(x, "Filter", l.written.on))
		} else {
			scan.Actual.Rows = tested.Rows
		}
		if s == nil && l.outer {
			s = &plan.Step{Type: "Result", Title: "Result", Actual: &plan.Actual{Rows: found.Loops, Loops: all.Loops}}
		}
		if s == nil {
			s = scan
		} else {
			s = x.Above(s, "Nested Loop", title, plan.Property("Join Type", kind))
			s.Children, s.Actual = append(s.Children, scan), &plan.Actual{Rows: tested.Rows, Loops: all.Loops}
		}
		if l.outer {
			filtered = s
		}
		filtered.Actual.Time += tested.Time
		x.Describe(filtered, filter(x, "Filter", l.written.conditions))
	}
	s.Actual.Time += all.Time
	x.Describe(s, filter(x, "One-Time Filter", b.written))
	return s
}

func filter(x *plan.Explainer, label string, conditions []plan.Expr) plan.Detail {
	switch len(conditions) {
	case 0:
		return plan.Detail{}
	case 1:
		return plan.Text(label, x.Expr(conditions[0]))
	}
	return plan.Text(label, x.Expr(&plan.Logic{Operands: conditions}))
}
