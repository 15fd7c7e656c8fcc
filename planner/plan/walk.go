package plan

import (
	"slices"

	"acidgate/planner/builtin"
	"acidgate/sql/types"
)

// Operands returns the expressions directly under e. It does not look into
// the query of a Subquery.
func Operands(e Expr) []Expr {
	switch e := e.(type) {
	case *Call:
		return e.Operands
	case *Cast:
		return []Expr{e.Arg}
	case *Logic:
		return e.Operands
	case *Not:
		return []Expr{e.Arg}
	case *IsNull:
		return []Expr{e.Arg}
	case *NotDistinct:
		return []Expr{e.Left, e.Right}
	case *InList:
		return append([]Expr{e.Arg}, e.List...)
	case *Case:
		operands := make([]Expr, 0, 2*len(e.Whens)+1)
		for _, w := range e.Whens {
			operands = append(operands, w.Condition, w.Result)
		}
		return append(operands, e.Else)
	case *Choice:
		return e.Operands
	case *Let:
		return []Expr{e.Value, e.Body}
	case *Construct:
		return e.Parts
	case *FieldOf:
		return []Expr{e.Arg}
	case *Subquery:
		return present(nil, e.Left)
	case *Aggregate:
		return e.parts()
	case *Grouping:
		return e.Keys
	}
	return nil
}

func (e *Aggregate) parts() []Expr {
	parts := present(appendKeys(append([]Expr(nil), e.Operands...), e.OrderBy), e.Filter)
	if w := e.Over; w != nil {
		parts = appendKeys(append(parts, w.PartitionBy...), w.OrderBy)
		if w.Frame != nil {
			parts = present(parts, w.Frame.Start.Offset, w.Frame.End.Offset)
		}
	}
	return parts
}

func present(list []Expr, optional ...Expr) []Expr {
	for _, e := range optional {
		if e != nil {
			list = append(list, e)
		}
	}
	return list
}

func appendKeys(list []Expr, keys []SortKey) []Expr {
	for _, k := range keys {
		list = append(list, k.Expr)
	}
	return list
}

// Visitor walks a tree from the top. Any function may be nil.
type Visitor struct {
	// Expr returns whether to go on below the expression.
	Expr     func(Expr) bool
	Relation func(*Relation)
	Query    func(*Query)
}

// Walk visits e and all below it, subqueries included.
func (v Visitor) Walk(e Expr) {
	if e == nil || v.Expr != nil && !v.Expr(e) {
		return
	}
	v.walkAll(Operands(e))
	if sub, ok := e.(*Subquery); ok {
		v.WalkQuery(sub.Query)
	}
}

func (v Visitor) walkAll(list []Expr) {
	for _, e := range list {
		v.Walk(e)
	}
}

// WalkQuery visits all of q. A CTE is visited where it is defined.
func (v Visitor) WalkQuery(q *Query) {
	if v.Query != nil {
		v.Query(q)
	}
	for _, cte := range q.With {
		v.WalkQuery(cte.Query)
	}
	if q.SetOp != nil {
		v.WalkQuery(q.SetOp.Left)
		v.WalkQuery(q.SetOp.Right)
		return
	}
	for _, from := range q.Select.From {
		v.walkFrom(from)
	}
	v.walkAll(q.Exprs())
}

// Exprs returns the expressions of every clause of q but FROM and WITH.
func (q *Query) Exprs() []Expr {
	s := q.Select
	if s == nil {
		return nil
	}
	list := append(present(nil, s.Where), s.GroupBy...)
	list = append(append(present(list, s.Having), s.Outputs...), s.DistinctOn...)
	return present(appendKeys(list, q.OrderBy), q.Limit, q.Offset)
}

func (v Visitor) walkFrom(from From) {
	switch from := from.(type) {
	case *Join:
		v.walkFrom(from.Left)
		v.walkFrom(from.Right)
		v.Walk(from.On)
	case *Relation:
		if v.Relation != nil {
			v.Relation(from)
		}
		if from.Query != nil {
			v.WalkQuery(from.Query)
		} else if from.Scan != nil && from.Scan.Fence != nil {
			v.WalkQuery(from.Scan.Fence)
		}
		for _, row := range from.Values {
			v.walkAll(row)
		}
		if from.Functions != nil {
			for _, call := range from.Functions.Calls {
				v.Walk(call)
			}
		}
	}
}

// Contains reports whether e, or an expression below it but outside any
// subquery, passes the test.
func Contains(e Expr, test func(Expr) bool) bool {
	if test(e) {
		return true
	}
	for _, operand := range Operands(e) {
		if Contains(operand, test) {
			return true
		}
	}
	return false
}

// Reads reports whether q reads a relation from outside itself: one among
// those given, or any if none are.
func Reads(q *Query, among []*Relation) bool {
	own, found := map[*Relation]bool{}, false
	Visitor{
		Relation: func(rel *Relation) { own[rel] = true },
		Expr: func(e Expr) bool {
			ref, ok := e.(*Ref)
			found = found || ok && !own[ref.Relation] && (among == nil || slices.Contains(among, ref.Relation))
			return !found
		},
	}.WalkQuery(q)
	return found
}

// IsVolatile reports whether e is a call, or a subquery with a call, that may
// give another result each time.
func IsVolatile(e Expr) bool {
	if sub, ok := e.(*Subquery); ok {
		return sub.Query.IsVolatile()
	}
	call, ok := e.(*Call)
	return ok && call.Func.Volatile
}

// HasEffect reports whether e is a call that changes something. It does not look into a subquery.
func HasEffect(e Expr) bool {
	call, ok := e.(*Call)
	return ok && call.Func.Effect
}

// IsVolatile reports whether any part of the query is.
func (q *Query) IsVolatile() bool { return q.calls(func(f *builtin.Func) bool { return f.Volatile }) }

// HasEffect reports whether any part of the query has one.
func (q *Query) HasEffect() bool { return q.calls(func(f *builtin.Func) bool { return f.Effect }) }

func (q *Query) calls(test func(*builtin.Func) bool) (found bool) {
	Visitor{Expr: func(e Expr) bool {
		call, ok := e.(*Call)
		found = found || ok && test(call.Func)
		return !found
	}}.WalkQuery(q)
	return found
}

// IsWindow reports whether e is a call with OVER.
func IsWindow(e Expr) bool {
	call, ok := e.(*Aggregate)
	return ok && call.Over != nil
}

// IsSetReturning reports whether e is a call that gives rows.
func IsSetReturning(e Expr) bool {
	call, ok := e.(*Call)
	return ok && call.Func.Class == builtin.SetReturning
}

// RelationsIn returns the relations that an item of FROM joins.
func RelationsIn(from From) []*Relation {
	if join, ok := from.(*Join); ok {
		return append(RelationsIn(join.Left), RelationsIn(join.Right)...)
	}
	return []*Relation{from.(*Relation)}
}

// ComparedColumn returns the column that one side of a comparison is, under casts that keep
// its values apart and in order. It is nil if there is none, or files are not ordered by its type.
func ComparedColumn(e Expr) *Ref {
	for {
		cast, isCast := e.(*Cast)
		if !isCast || !types.KeepsOrder(cast.Arg.Type(), cast.T) {
			break
		}
		e = cast.Arg
	}
	if ref, ok := e.(*Ref); ok && !e.Type().IsNested() && !e.Type().HasSortKey() {
		return ref
	}
	return nil
}

// Conjuncts returns the conditions that e, which may be nil, joins with AND.
func Conjuncts(e Expr) []Expr {
	if l, ok := e.(*Logic); ok && !l.Or {
		return l.Operands
	}
	return present(nil, e)
}
