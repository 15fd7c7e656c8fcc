package plan

import (
	"slices"
)

// Equal reports whether two expressions are the same computation, as GROUP BY
// and ORDER BY need to know.
func Equal(a, b Expr) bool { return matcher{}.equal(a, b) }

// Index returns the place in list of e itself, or else of the first expression that equals it, or -1.
func Index(list []Expr, e Expr) int {
	if i := slices.Index(list, e); i >= 0 {
		return i
	}
	return slices.IndexFunc(list, func(other Expr) bool { return Equal(other, e) })
}

// matcher pairs the relations of one subquery with those of the other, since
// two copies of a subquery have relations of their own.
type matcher struct {
	twins map[*Relation]*Relation
}

func (m matcher) equal(a, b Expr) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	return m.sameNode(a, b) && m.equalLists(Operands(a), Operands(b))
}

func (m matcher) equalLists(a, b []Expr) bool { return slices.EqualFunc(a, b, m.equal) }

// sameAs reports whether b is a T, and passes the test.
func sameAs[T Expr](b Expr, test func(T) bool) bool {
	typed, ok := b.(T)
	return ok && (test == nil || test(typed))
}

// sameNode compares everything but the operands.
func (m matcher) sameNode(a, b Expr) bool {
	switch a := a.(type) {
	case *Const:
		return sameAs(b, func(b *Const) bool { return a.T.Equal(b.T) && sameValue(a.Value(), b.Value()) })
	case *Param:
		return sameAs(b, func(b *Param) bool { return a.Number == b.Number })
	case *Ref:
		return sameAs(b, func(b *Ref) bool {
			return a.Column == b.Column && (a.Relation == b.Relation || m.twins[a.Relation] == b.Relation)
		})
	case *Call:
		return sameAs(b, func(b *Call) bool {
			return a.Func.Name == b.Func.Name && a.ASCII == b.ASCII && a.Result.Equal(b.Result)
		})
	case *Cast:
		return sameAs(b, func(b *Cast) bool { return a.T.Equal(b.T) })
	case *Logic:
		return sameAs(b, func(b *Logic) bool { return a.Or == b.Or })
	case *Not:
		return sameAs[*Not](b, nil)
	case *IsNull:
		return sameAs[*IsNull](b, nil)
	case *NotDistinct:
		return sameAs[*NotDistinct](b, nil)
	case *InList:
		return sameAs[*InList](b, nil)
	case *Case:
		return sameAs[*Case](b, nil)
	case *Let:
		return sameAs[*Let](b, nil)
	case *Bound:
		return sameAs[*Bound](b, nil)
	case *Choice:
		return sameAs(b, func(b *Choice) bool { return a.Op == b.Op })
	case *Construct:
		return sameAs(b, func(b *Construct) bool { return a.T.Equal(b.T) })
	case *FieldOf:
		return sameAs(b, func(b *FieldOf) bool { return a.Field == b.Field })
	case *Subquery:
		return sameAs(b, func(b *Subquery) bool {
			return a.Kind == b.Kind && a.Comparison == b.Comparison && m.sameQuery(a.Query, b.Query)
		})
	case *Aggregate:
		return sameAs(b, func(b *Aggregate) bool {
			return a.Func.Name == b.Func.Name && a.Distinct == b.Distinct && len(a.Operands) == len(b.Operands) &&
				sameDirections(a.OrderBy, b.OrderBy) && sameWindow(a.Over, b.Over)
		})
	case *Grouping:
		return sameAs[*Grouping](b, nil)
	}
	return false
}

func sameDirections(a, b []SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
	})
}

func sameWindow(a, b *Window) bool {
	if a == nil || b == nil {
		return a == b
	}
	if len(a.PartitionBy) != len(b.PartitionBy) || !sameDirections(a.OrderBy, b.OrderBy) {
		return false
	}
	f, g := a.Frame, b.Frame
	if f == nil || g == nil {
		return f == g
	}
	return f.Unit == g.Unit && f.Exclude == g.Exclude && f.Start.Keywords == g.Start.Keywords && f.End.Keywords == g.End.Keywords
}

// sameQuery recognises two copies of a SELECT over tables and subqueries. It
// calls any other pair different.
func (m matcher) sameQuery(a, b *Query) bool {
	if a == b {
		return true
	}
	s, t := a.Select, b.Select
	if s == nil || t == nil || len(a.With)+len(b.With) > 0 {
		return false
	}
	if m.twins == nil {
		m.twins = map[*Relation]*Relation{}
	}
	return slices.EqualFunc(s.From, t.From, m.sameFrom) &&
		s.Distinct == t.Distinct && a.WithTies == b.WithTies && sameDirections(a.OrderBy, b.OrderBy) &&
		slices.EqualFunc(s.GroupingSets, t.GroupingSets, slices.Equal) && s.Grouped == t.Grouped &&
		(s.Where == nil) == (t.Where == nil) && (s.Having == nil) == (t.Having == nil) &&
		(a.Limit == nil) == (b.Limit == nil) && len(s.GroupBy) == len(t.GroupBy) &&
		len(s.DistinctOn) == len(t.DistinctOn) && len(s.Outputs) == len(t.Outputs) &&
		m.equalLists(a.Exprs(), b.Exprs())
}

func (m matcher) sameFrom(a, b From) bool {
	switch a := a.(type) {
	case *Join:
		b, ok := b.(*Join)
		return ok && a.Kind == b.Kind && m.sameFrom(a.Left, b.Left) && m.sameFrom(a.Right, b.Right) && m.equal(a.On, b.On)
	case *Relation:
		b, ok := b.(*Relation)
		if !ok {
			return false
		}
		m.twins[a] = b
		switch {
		case a.Scan != nil && b.Scan != nil:
			return a.Scan.Name == b.Scan.Name
		case a.Query != nil && b.Query != nil:
			return m.sameQuery(a.Query, b.Query)
		}
		return a.CTE != nil && a.CTE == b.CTE
	}
	return false
}
