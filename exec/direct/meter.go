package direct

import (
	"time"

	"acidgate/planner/plan"
)

// Meter counts the rows and the time of each part of a query. A run has none unless it is
// explained, and the methods that a run calls do nothing on nil.
//
// Loops hand each row on as they find it, so the parts take turns. The time between two calls of enter goes to one part.
type Meter struct {
	// blocks has one copy of each block, and subqueries those that stand for a value.
	blocks     map[*plan.Query]*block
	subqueries []*plan.Query

	// figures are by the plan's nodes, so the copies of a subquery share theirs.
	figures map[part]*plan.Actual
	current part
	since   time.Time
}

// part is a stage of a block, or of the loop over a relation.
type part struct {
	query    *plan.Query
	relation *plan.Relation
	stage    stage
}

type stage uint8

const (
	// finding is a loop's source with the conditions of its outer join, and testing its other conditions.
	finding stage = iota + 1
	testing
	// joining is all of a block's loops. The rest follow in this order.
	joining
	aggregating
	sorting
	limiting
)

func (b *block) part(s stage) part { return part{query: b.query, stage: s} }

func (l *loop) part(s stage) part { return part{relation: l.relation, stage: s} }

// Measure returns the meter of the query's next run.
func (q *Query) Measure() *Meter {
	m := &Meter{blocks: map[*plan.Query]*block{}, figures: map[part]*plan.Actual{}}
	for _, b := range q.blocks {
		m.blocks[b.query] = b
		if b.isValue {
			m.subqueries = append(m.subqueries, b.query)
		}
	}
	q.run.meter = m
	return m
}

func (m *Meter) of(p part) *plan.Actual {
	if m.figures[p] == nil {
		m.figures[p] = new(plan.Actual)
	}
	return m.figures[p]
}

// enter gives the time from now on to a part, and returns the one that had it.
func (m *Meter) enter(p part) (left part) {
	if m == nil {
		return left
	}
	return m.turn(p)
}

func (m *Meter) turn(to part) (left part) {
	now := time.Now()
	if left = m.current; left != (part{}) {
		m.of(left).Time += now.Sub(m.since)
	}
	m.current, m.since = to, now
	return left
}

// count adds to the times that a part has begun, and to the rows that it gave.
func (m *Meter) count(p part, loops, rows int) {
	if m != nil {
		m.add(p, loops, rows)
	}
}

func (m *Meter) add(p part, loops, rows int) {
	figures := m.of(p)
	figures.Loops += int64(loops)
	figures.Rows += int64(rows)
}
