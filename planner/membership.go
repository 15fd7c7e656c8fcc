package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// in binds x IN (list), whose symbol is =, or x NOT IN (list), whose is <>.
func (b *binder) in(s scope, node *pg.A_Expr, symbol string) plan.Expr {
	left := b.operand(s, node.Lexpr)
	nodes := node.Rexpr.GetList().Items
	if left.value != nil && !isHuge(left.value) && sql.CountItems(nodes) > longList {
		if e := b.longIn(left.value, eachItem(nodes, func(item *pg.Node) plan.Expr { return b.expr(s, item) }), node.Location); e != nil {
			return notIf(symbol == "<>", e)
		}
	}
	list := items(nodes, func(item *pg.Node) operand { return b.operand(s, item) })
	values := []plan.Expr{left.value}
	for _, item := range list {
		values = append(values, item.value)
	}
	if len(list) > 1 && !slices.Contains(values, nil) && !slices.ContainsFunc(values, isHuge) {
		if e := b.inList(values, node.Location); e != nil {
			return notIf(symbol == "<>", e)
		}
	}
	tests := make([]plan.Expr, len(list))
	for i, right := range list {
		tests[i] = b.binary(symbol, node.Location, b.operandAgain(left), right)
	}
	return logic(symbol == "=", tests)
}

// inList tests values[0] against the rest. It returns nil if they must be
// compared one by one.
func (b *binder) inList(values []plan.Expr, location int32) plan.Expr {
	if !b.makeComparable(values) {
		return nil
	}
	needComparable("=", values[0].Type(), atOffset(location))
	return b.folded(&plan.InList{Arg: values[0], List: values[1:]})
}

// makeComparable converts values[0] and the rest, in place, to the type in which IN compares them, if there is one.
func (b *binder) makeComparable(values []plan.Expr) bool {
	t, ok := b.commonType(values)
	if ok && t.Kind == types.Float4 && values[0].Type().Kind != t.Kind {
		// The list is real, but = compares any other number with a real in double precision.
		b.convertAll(values[1:], t)
		b.convertAll(values, types.Of(types.Float8))
	}
	return ok && b.alike(values)
}

// quantified binds x op ANY (array) and x op ALL (array).
func (b *binder) quantified(symbol string, all bool, location int32, left, array plan.Expr) plan.Expr {
	collation := b.collationOf(array)
	if array.Type().Kind == types.Unknown {
		elem := resolveOperator(symbol, location, left, array).Args[1]
		array = b.adopt(array, types.ArrayOf(elem))
	}
	if array.Type().Kind != types.Array {
		fail(location, sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	elem := *array.Type().Elem
	for left.Type().Kind != types.Array && elem.Kind == types.Array {
		elem = *elem.Elem
	}
	stand := &plan.Bound{T: elem}
	b.setCollation(stand, collation)
	call, sides := b.resolve(builtin.ResolveOperator, symbol, location, []plan.Expr{left, stand})
	if call.Result.Kind != types.Bool {
		fail(location, sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	depth := dimensions(array.Type()) - dimensions(elem)
	isIn := symbol == "=" && !all || symbol == "<>" && all
	var elements []plan.Expr
	if c, ok := array.(*plan.Const); ok && isIn && depth == 1 && b.isLong(c) {
		if e := b.longIn(sides[0], b.eachElementAs(c, call.Args[1]), location); e != nil {
			return notIf(all, e)
		}
	} else if isIn && depth == 1 {
		elements = b.elementsOf(array)
	}
	if len(elements) > 0 {
		values := append([]plan.Expr{sides[0]}, elements...)
		b.convertAll(values[1:], call.Args[1])
		if e := b.inList(values, location); e != nil {
			return notIf(all, e)
		}
	}
	arrayType := call.Args[1]
	for range depth {
		arrayType = types.ArrayOf(arrayType)
	}
	operands := []plan.Expr{sides[0], b.convert(array, arrayType)}
	return b.apply(&builtin.Call{Func: builtin.Quantified(call, all, depth), Args: typesOf(operands), Result: boolType, ASCII: call.ASCII}, operands)
}

// elementsOf returns the elements of an array that is written out.
func (b *binder) elementsOf(array plan.Expr) []plan.Expr {
	switch array := array.(type) {
	case *plan.Construct:
		return array.Parts
	case *plan.Const:
		elements := make([]plan.Expr, b.measure(array, func(v types.Value) int { return len(v.List()) }))
		for i := range elements {
			b.spend()
			elements[i] = b.mapped(array, *array.T.Elem, func(v types.Value) types.Value { return v.List()[i] })
		}
		return elements
	}
	return nil
}
