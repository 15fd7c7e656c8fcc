package planner

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// comparisons gives each comparison its negation and its mirror image.
var comparisons = map[string]struct{ negated, swapped string }{
	"=": {"<>", "="}, "<>": {"=", "<>"},
	"<": {">=", ">"}, "<=": {">", ">="},
	">": {"<=", "<"}, ">=": {"<", "<="},
}

func (b *binder) operatorExpr(s scope, node *pg.A_Expr) plan.Expr {
	symbol := builtinName(node.Name, node.Location)
	switch node.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		all := node.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL
		return b.quantified(symbol, all, node.Location, b.expr(s, node.Lexpr), b.expr(s, node.Rexpr))
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return notIf(node.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT, b.isNotDistinct(s, node))
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(s, node)
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.in(s, node, symbol)
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN,
		pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.between(s, node)
	}
	if node.Lexpr == nil {
		return b.operator(symbol, node.Location, b.expr(s, node.Rexpr))
	}
	left := b.operand(s, node.Lexpr)
	if sub := node.Rexpr.GetSubLink(); left.row != nil && sub.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		return b.binary(symbol, node.Location, left, operand{row: b.rowSubquery(s, sub, len(left.row))})
	}
	return b.binary(symbol, node.Location, left, b.operand(s, node.Rexpr))
}

// operand is one side of an operator: a value, or the fields of ROW(...),
// which compare one by one.
type operand struct {
	value plan.Expr
	row   []plan.Expr
}

func (b *binder) operand(s scope, node *pg.Node) operand {
	if row := node.GetRowExpr(); row != nil && len(row.Args) > 0 {
		return operand{row: exprsOf(b.rowFields(s, row))}
	}
	return operand{value: b.expr(s, node)}
}

func (b *binder) whole(o operand) plan.Expr {
	if o.row != nil {
		return b.makeRow(o.row)
	}
	return o.value
}

func (b *binder) operandAgain(o operand) operand {
	for _, e := range o.row {
		b.again(e)
	}
	b.again(o.value)
	return o
}

func (b *binder) binary(symbol string, location int32, left, right operand) plan.Expr {
	if _, compares := comparisons[symbol]; compares && left.row != nil && right.row != nil {
		return b.compareRows(symbol, location, left.row, right.row)
	}
	return b.operator(symbol, location, b.whole(left), b.whole(right))
}

func resolveOperator(symbol string, location int32, operands ...plan.Expr) *builtin.Call {
	call, err := builtin.ResolveOperator(symbol, typesOf(operands))
	check(location, err)
	return call
}

// operator applies an operator to one or two operands.
func (b *binder) operator(symbol string, location int32, operands ...plan.Expr) plan.Expr {
	if _, compares := comparisons[symbol]; compares {
		operands = withHugeAsInfinity(operands)
	}
	return b.apply(b.resolve(builtin.ResolveOperator, symbol, location, operands))
}

// resolve picks an overload and converts the operands for it. Literals are
// read first and the overload is picked again, since the size of a numeric
// result depends on their digits.
func (b *binder) resolve(
	resolver func(string, []types.Type) (*builtin.Call, error), name string, location int32, operands []plan.Expr,
) (*builtin.Call, []plan.Expr) {
	call, err := resolver(name, typesOf(operands))
	check(location, err)
	ascii := b.isASCII(call.Func, operands, location)
	operands = slices.Clone(operands)
	resized := false
	for i, e := range operands {
		if want := call.Args[i]; e.Type().Kind == types.Unknown && want.Kind != types.Unknown {
			operands[i] = b.adopt(e, want)
			resized = resized || !operands[i].Type().Equal(want)
		}
	}
	if resized {
		call, err = resolver(name, typesOf(operands))
		check(location, err)
	}
	constants := make([]*types.Value, len(operands))
	for i, e := range operands {
		operands[i] = b.convert(e, call.Args[i])
		if c, ok := operands[i].(*plan.Const); ok {
			constants[i] = new(b.refining(call.Func, c))
		}
	}
	settled := *call
	settled.Args, settled.ASCII = typesOf(operands), ascii
	check(location, settled.Refine(constants))
	return &settled, operands
}

// refining returns a constant operand's value for Call.Refine, and has the plan rely on what that reads of it.
func (b *binder) refining(f *builtin.Func, c *plan.Const) types.Value {
	if f.ReturnsForConsts != nil {
		return c.Value()
	}
	if t := c.T; f.ReturnsFor != nil && t.Kind == types.Numeric {
		b.measure(c, func(v types.Value) int { return int(builtin.Tighten(t, v).Precision) })
	}
	return c.Current()
}

// compareRows compares field by field, from the left.
func (b *binder) compareRows(symbol string, location int32, left, right []plan.Expr) plan.Expr {
	if len(left) != len(right) {
		fail(location, sqlerr.SyntaxError, "unequal number of entries in row expressions")
	}
	if symbol == "=" || symbol == "<>" {
		tests := make([]plan.Expr, len(left))
		for i := range left {
			tests[i] = b.operator(symbol, location, left[i], right[i])
		}
		return logic(symbol == "<>", tests)
	}
	last := len(left) - 1
	needStable("a comparison of rows", location, slices.Concat(left[:last], right[:last])...)
	result := b.operator(symbol, location, left[last], right[last])
	for i := last - 1; i >= 0; i-- {
		equal := b.operator("=", location, b.again(left[i]), b.again(right[i]))
		result = or(b.operator(symbol[:1], location, left[i], right[i]), and(equal, result))
	}
	return result
}

func (b *binder) isNotDistinct(s scope, node *pg.A_Expr) plan.Expr {
	left, right := b.operand(s, node.Lexpr), b.operand(s, node.Rexpr)
	if left.row == nil || right.row == nil {
		left.row, right.row = []plan.Expr{b.whole(left)}, []plan.Expr{b.whole(right)}
	} else if len(left.row) != len(right.row) {
		fail(node.Location, sqlerr.SyntaxError, "unequal number of entries in row expressions")
	}
	tests := make([]plan.Expr, len(left.row))
	for i := range tests {
		call, sides := b.resolve(builtin.ResolveOperator, "=", node.Location, withHugeAsInfinity([]plan.Expr{left.row[i], right.row[i]}))
		if b.alike(sides) {
			tests[i] = b.notDistinct(sides[0], sides[1])
		} else {
			needStable("IS DISTINCT FROM on this type", node.Location, sides...)
			bothNull := and(isNull(b.again(sides[0])), isNull(b.again(sides[1])))
			tests[i] = or(b.notDistinct(b.apply(call, sides), boolean(true)), bothNull)
		}
	}
	return and(tests...)
}

func (b *binder) between(s scope, node *pg.A_Expr) plan.Expr {
	bounds := node.Rexpr.GetList().Items
	value, low, high := b.operand(s, node.Lexpr), b.operand(s, bounds[0]), b.operand(s, bounds[1])
	within := func(low, high operand) plan.Expr {
		return and(b.binary(">=", node.Location, value, low), b.binary("<=", node.Location, b.operandAgain(value), high))
	}
	e := within(low, high)
	if node.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM || node.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		b.operandAgain(value)
		e = or(e, within(b.operandAgain(high), b.operandAgain(low)))
	}
	return notIf(node.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || node.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM, e)
}
