package planner

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// place is a column of a relation. Among the outputs of a query it has no relation.
type place struct {
	relation *plan.Relation
	column   int
}

func placeOf(ref *plan.Ref) place { return place{ref.Relation, ref.Column} }

// restriction is a test of one column. It makes no difference to the statement whether the rows that fail it are there.
type restriction struct {
	place
	op     catalog.FilterOp
	orNull bool
	// The column is compared with constants, which may be of a wider type, or else with what a source gives.
	values []*plan.Const
	source plan.Source
}

// passesNull reports whether the NULL that an outer join puts in the place of a skipped row would pass.
func (r restriction) passesNull() bool { return r.orNull || r.op == catalog.IsNull }

// onlySkips reports whether a scan can skip files by the test, but has no quick way to apply it to each row.
func (r restriction) onlySkips() bool {
	t := r.relation.Columns[r.column].Type
	return r.op == catalog.IsNull || t.Kind == types.Bool || t.IsFloat() || t.Kind == types.Char || t.IsString() && r.op != catalog.In
}

// at returns the restriction as a test of the column that e is, if e keeps enough of that column's order.
func (r restriction) at(e plan.Expr) (_ restriction, ok bool) {
	ref, isRef := e.(*plan.Ref)
	_, leads := r.source.(plan.Leaders)
	if cast, isCast := e.(*plan.Cast); isCast && r.op != catalog.In && !leads && types.NeverFalls(cast.Arg.Type(), cast.T) {
		e = cast.Arg
	}
	if !isRef || r.op != catalog.IsNull && r.op != catalog.IsNotNull {
		ref = plan.ComparedColumn(e)
	}
	if ref != nil {
		r.place = placeOf(ref)
	}
	return r, ref != nil
}

var rangeOps = map[string]catalog.FilterOp{
	"=": catalog.In, "<": catalog.Less, "<=": catalog.LessEqual, ">": catalog.Greater, ">=": catalog.GreaterEqual,
}

// restrictions returns tests that a row passes if a condition is true of it. whole says that they mean no less than it.
func (b *binder) restrictions(e plan.Expr) (all []restriction, whole bool) {
	var r restriction
	switch e := e.(type) {
	case *plan.Ref:
		r, whole = restriction{op: catalog.In, values: []*plan.Const{plan.Bool(true)}}.at(e)
	case *plan.IsNull:
		r, whole = restriction{op: catalog.IsNull}.at(e.Arg)
	case *plan.Not:
		if test, ok := e.Arg.(*plan.IsNull); ok {
			r, whole = restriction{op: catalog.IsNotNull}.at(test.Arg)
		} else if ref, ok := e.Arg.(*plan.Ref); ok {
			r, whole = restriction{op: catalog.In, values: []*plan.Const{plan.Bool(false)}}.at(ref)
		}
	case *plan.InList:
		r.values = make([]*plan.Const, len(e.List))
		for i, item := range e.List {
			if r.values[i], whole = item.(*plan.Const); !whole {
				return nil, false
			}
		}
		r, whole = r.at(e.Arg)
	case *plan.Call:
		if op, compares := rangeOps[e.Func.Name]; compares {
			all = append(comparing(e.Operands[0], op, e.Operands[1]), comparing(e.Operands[1], rangeOps[comparisons[e.Func.Name].swapped], e.Operands[0])...)
		}
		return all, len(all) > 0
	case *plan.Logic:
		return b.ofLogic(e)
	}
	if !whole {
		return nil, false
	}
	return []restriction{r}, true
}

// comparing returns the tests in a comparison of a column with something that is the same for all rows.
func comparing(column plan.Expr, op catalog.FilterOp, with plan.Expr) []restriction {
	r := restriction{op: op}
	if c, ok := with.(*plan.Const); ok {
		r.values = []*plan.Const{c}
	} else if plan.Contains(with, isSubquery) && !plan.Contains(with, dependsOnRow) {
		r.source = plan.Scalar{Expr: with}
	} else {
		return nil
	}
	if exact, ok := r.at(column); ok {
		return []restriction{exact}
	}
	// A date equals an instant only between two bounds.
	r.op = catalog.GreaterEqual
	low, ok := r.at(column)
	if !ok || op != catalog.In {
		return nil
	}
	high := low
	high.op = catalog.LessEqual
	return []restriction{low, high}
}

func isSubquery(e plan.Expr) bool {
	_, ok := e.(*plan.Subquery)
	return ok
}

func dependsOnRow(e plan.Expr) bool {
	switch e.(type) {
	case *plan.Ref, *plan.Aggregate, *plan.Grouping, *plan.Bound, *plan.Param:
		return true
	}
	return false
}

func (b *binder) ofLogic(e *plan.Logic) (all []restriction, whole bool) {
	each := make([][]restriction, len(e.Operands))
	whole = true
	for i, operand := range e.Operands {
		var exact bool
		if each[i], exact = b.restrictions(operand); e.Or && len(each[i]) == 0 {
			return nil, false
		}
		whole = whole && exact && (!e.Or || len(each[i]) == 1 && each[i][0].op == catalog.In)
	}
	if !e.Or {
		return slices.Concat(each...), whole
	}
	all = b.either(each)
	return all, whole && len(all) == 1
}

// maxShared bounds the restrictions that are compared with each other, which takes the square of their number.
const maxShared = 32

// either returns tests that a row passes if it passes all those of any one list.
func (b *binder) either(lists [][]restriction) (shared []restriction) {
	if len(lists) == 1 {
		return lists[0]
	}
next:
	for _, r := range lists[0][:min(len(lists[0]), maxShared)] {
		r.values = slices.Clip(r.values)
		for _, list := range lists[1:] {
			i := slices.IndexFunc(list[:min(len(list), maxShared)], r.isLike)
			if i < 0 {
				continue next
			}
			r.values = append(r.values, list[i].values...)
		}
		if r.op != catalog.In && len(r.values) > 0 {
			r.values = []*plan.Const{b.weakest(r.values, r.op)}
		}
		shared = append(shared, r)
	}
	return shared
}

// isLike reports whether two tests differ at most in their constants, and bounds not in their kind.
func (r restriction) isLike(other restriction) bool {
	return r.place == other.place && r.op == other.op && r.orNull == other.orNull && r.source == other.source &&
		(r.op == catalog.In || len(r.values) == 0 || r.values[0].T.Kind == other.values[0].T.Kind)
}

// weakest returns the bound that most values are within.
func (b *binder) weakest(bounds []*plan.Const, op catalog.FilterOp) *plan.Const {
	varies := slices.ContainsFunc(bounds, (*plan.Const).Watched)
	weakest, _ := b.derive(varies, func(*Inputs) (types.Value, types.Type, error) {
		best := bounds[0]
		for _, c := range bounds[1:] {
			if v := c.Current(); best.Current().IsNull() || !v.IsNull() && types.Compare(c.T, v, best.Current()) < 0 == op.IsLowerBound() {
				best = c
			}
		}
		return best.Current(), best.T, nil
	})
	return weakest
}

// scanFilter returns a restriction by constants as the scan of a column of that type takes it.
func (b *binder) scanFilter(r restriction, column types.Type) (f catalog.Filter, ok bool) {
	f, zone := catalog.Filter{Column: r.column, Op: r.op}, b.env.Session.Zone
	var held []*plan.Const
	for _, c := range r.values {
		value := b.mapped(c, column, func(v types.Value) types.Value {
			v, _ = r.op.InTypeOf(&column, v, &c.T, zone)
			return v
		})
		switch {
		case value.IsNull() && (r.op != catalog.In || !c.IsNull()):
			return f, false
		case value.IsNull():
			continue
		case r.op != catalog.In && !c.T.Equal(column):
			f.Op = catalog.FilterOp(b.measure(c, func(v types.Value) int {
				_, op := r.op.InTypeOf(&column, v, &c.T, zone)
				return int(op)
			}))
		}
		held = append(held, value)
	}
	f.Values = make([]types.Value, len(held))
	for i, c := range held {
		if f.Values[i] = c.Current(); c.Watched() {
			b.reusable.filtered = append(b.reusable.filtered, filterValue{&f.Values[i], c})
		}
	}
	return f, len(held) > 0 || len(r.values) == 0
}
