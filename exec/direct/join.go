package direct

import (
	"slices"

	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// maxJoined is the most relations in one block.
const maxJoined = 8

// loop goes through the rows of one relation.
type loop struct {
	relation *plan.Relation
	source   source
	// variables have the present row's values of those columns.
	columns   []int
	variables []*eval.Variable
	// outer is set for the right side of a LEFT JOIN, and on is that join's condition.
	outer bool
	on    []eval.Expr
	// conditions are those that need no later loop.
	conditions []eval.Expr
	// written has both lists as the plan does.
	written struct{ on, conditions []plan.Expr }
}

// load gives the variables a row. Each may take long to test, so it first looks for a cancel.
func (l *loop) load(r *run, row int) error {
	if err := r.spend(0, 0); err != nil {
		return err
	}
	return l.source.load(r, row, l.variables)
}

func (l *loop) extendWithNulls() bool {
	for _, v := range l.variables {
		v.Value = types.Null
	}
	return true
}

// joiner puts the relations of a block in an order in which each can be looked up.
type joiner struct {
	*compiler
	into *block
	// waiting are the relations that have no loop yet, and conditions those that no loop tests yet.
	waiting    []joined
	conditions []plan.Expr
}

type joined struct {
	*plan.Relation
	outer bool
	on    []plan.Expr
}

func (c *compiler) join(b *block) {
	j := &joiner{compiler: c, into: b}
	j.addSelect(b.query.Select)
	j.conditions = j.cheapestFirst(j.conditions)
	declineIf(len(j.waiting) > maxJoined || c.volatile && len(j.waiting) > 1)
	b.written = j.ready()
	for b.conditions = j.exprs(b.written); len(j.waiting) > 0; {
		l := j.next()
		l.written.conditions = j.ready()
		l.conditions, b.loops = j.exprs(l.written.conditions), append(b.loops, l)
	}
	c.bounded = c.bounded || len(b.loops) > 1
}

func (j *joiner) addSelect(s *plan.Select) {
	for _, from := range s.From {
		j.addFrom(from)
	}
	j.conditions = append(j.conditions, plan.Conjuncts(s.Where)...)
}

func (j *joiner) addFrom(from plan.From) {
	switch from := from.(type) {
	case *plan.Join:
		j.addFrom(from.Left)
		if right, ok := from.Right.(*plan.Relation); ok && from.Kind == "LEFT" {
			j.waiting = append(j.waiting, joined{right, true, plan.Conjuncts(from.On)})
			return
		}
		declineIf(from.Kind != "INNER")
		j.addFrom(from.Right)
		j.conditions = append(j.conditions, plan.Conjuncts(from.On)...)
	case *plan.Relation:
		if q := from.Query; q != nil && isPlain(q) && (!j.volatile || !q.IsVolatile()) && !slices.ContainsFunc(q.Select.Outputs, spansRows) {
			j.merged[from] = true
			j.addSelect(q.Select)
		} else {
			j.waiting = append(j.waiting, joined{Relation: from})
		}
	}
}

// cheapestFirst orders conditions as PostgreSQL does, by how many functions they call.
// That decides for which rows one of them can fail, or draw from a sequence.
func (j *joiner) cheapestFirst(conditions []plan.Expr) []plan.Expr {
	const perSubquery = 100
	costs := make(map[plan.Expr]int, len(conditions))
	for _, condition := range conditions {
		cost := 0
		j.seeingThrough(func(e plan.Expr) bool {
			switch e := e.(type) {
			case *plan.Call, *plan.InList, *plan.NotDistinct:
				cost++
			case *plan.Cast:
				if !types.KeepsOrder(e.Arg.Type(), e.T) {
					cost++
				}
			case *plan.Subquery:
				cost += perSubquery
			}
			return true
		}).Walk(condition)
		costs[condition] = cost
	}
	return slices.SortedStableFunc(slices.Values(conditions), func(a, b plan.Expr) int { return costs[a] - costs[b] })
}

// seeingThrough returns a visitor that finds, in place of a merged subquery's column, what that stands for.
func (j *joiner) seeingThrough(visit func(plan.Expr) bool) (v plan.Visitor) {
	v.Expr = func(e plan.Expr) bool {
		if ref, ok := e.(*plan.Ref); ok && j.merged[ref.Relation] {
			v.Walk(j.substituted(e))
			return false
		}
		return visit(e)
	}
	return v
}

// spansRows reports whether e makes rows, or reads others than the present one.
func spansRows(e plan.Expr) bool {
	return plan.Contains(e, plan.IsSetReturning) || plan.Contains(e, plan.IsWindow)
}

// needsWaiting reports whether a part of the query reads a relation that has no loop yet, other than own.
func (j *joiner) needsWaiting(own *plan.Relation, walk func(plan.Visitor)) (found bool) {
	walk(j.seeingThrough(func(e plan.Expr) bool {
		if ref, ok := e.(*plan.Ref); ok && ref.Relation != own {
			found = found || slices.ContainsFunc(j.waiting, func(w joined) bool { return w.Relation == ref.Relation })
		}
		return !found
	}))
	return found
}

// canCompute reports whether e needs only the loops so far.
func (j *joiner) canCompute(e plan.Expr) bool {
	if j.volatile && len(j.waiting) > 0 && plan.Contains(e, plan.IsVolatile) {
		return false
	}
	return !j.needsWaiting(nil, func(v plan.Visitor) { v.Walk(e) })
}

// ready takes the conditions that can be tested now.
func (j *joiner) ready() (ready []plan.Expr) {
	var rest []plan.Expr
	for _, e := range j.conditions {
		if j.canCompute(e) {
			ready = append(ready, e)
		} else {
			rest = append(rest, e)
		}
	}
	j.conditions = rest
	return ready
}

// next makes a loop of the waiting relation that is likely to have the fewest rows.
func (j *joiner) next() *loop {
	best, bestPath := -1, path{}
	for i, w := range j.waiting {
		if j.needsWaiting(w.Relation, func(v plan.Visitor) {
			v.WalkQuery(&plan.Query{Select: &plan.Select{From: []plan.From{w.Relation}, Outputs: w.on}})
		}) {
			continue
		}
		if w.Scan == nil || w.Scan.Table == nil {
			best = i
			break
		}
		if p := j.bestPath(w); p.key != nil && (best < 0 || p.rank() > bestPath.rank()) {
			best, bestPath = i, p
		}
	}
	declineIf(best < 0)
	w := j.waiting[best]
	l := &loop{relation: w.Relation, source: j.source(w.Relation, bestPath), outer: w.outer}
	j.waiting, j.loops[w.Relation] = slices.Delete(j.waiting, best, best+1), l
	l.written.on = j.cheapestFirst(w.on)
	l.on = j.exprs(l.written.on)
	return l
}
