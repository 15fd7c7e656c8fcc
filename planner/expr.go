package planner

import (
	"math"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

var (
	unknownType = types.Of(types.Unknown)
	boolType    = types.Of(types.Bool)
	int2Type    = types.Of(types.Int2)
	int4Type    = types.Of(types.Int4)
	int8Type    = types.Of(types.Int8)
	textType    = types.Of(types.Text)
)

// expr binds an expression. Only a literal or a parameter comes back Unknown.
func (b *binder) expr(s scope, node *pg.Node) plan.Expr {
	b.descend()
	defer b.ascend()
	e := b.rectangular(node, b.exprOfKind(s, node))
	b.deriveCollation(node, e)
	if t := e.Type(); t.IsNested() {
		if err := t.CheckComplexity(); err != nil {
			check(locationOf(node), err)
		}
	}
	return e
}

func (b *binder) exprOfKind(s scope, node *pg.Node) plan.Expr {
	switch n := node.GetNode().(type) {
	case *pg.Node_AConst:
		return b.literal(n.AConst)
	case *pg.Node_ParamRef:
		return b.param(s, n.ParamRef)
	case *pg.Node_ColumnRef:
		return b.columnRef(s, n.ColumnRef)
	case *pg.Node_AExpr:
		return b.operatorExpr(s, n.AExpr)
	case *pg.Node_BoolExpr:
		return b.boolExpr(s, n.BoolExpr)
	case *pg.Node_FuncCall:
		return b.funcCall(s, n.FuncCall)
	case *pg.Node_TypeCast:
		return b.typeCast(s, n.TypeCast)
	case *pg.Node_CaseExpr:
		return b.caseExpr(s, n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return b.choice(s, plan.Coalesce, "COALESCE", n.CoalesceExpr.Args)
	case *pg.Node_MinMaxExpr:
		if n.MinMaxExpr.Op == pg.MinMaxOp_IS_GREATEST {
			return b.choice(s, plan.Greatest, "GREATEST", n.MinMaxExpr.Args)
		}
		return b.choice(s, plan.Least, "LEAST", n.MinMaxExpr.Args)
	case *pg.Node_NullTest:
		return b.nullTest(s, n.NullTest)
	case *pg.Node_BooleanTest:
		return b.booleanTest(s, n.BooleanTest)
	case *pg.Node_SubLink:
		return b.subLink(s, n.SubLink)
	case *pg.Node_AArrayExpr:
		return b.arrayExpr(s, n.AArrayExpr, nil)
	case *pg.Node_RowExpr:
		return b.rowExpr(s, n.RowExpr)
	case *pg.Node_AIndirection:
		return b.indirection(s, n.AIndirection.Arg, n.AIndirection.Indirection)
	case *pg.Node_SqlvalueFunction:
		return b.keywordFunction(s, n.SqlvalueFunction)
	case *pg.Node_GroupingFunc:
		return b.grouping(s, n.GroupingFunc)
	case *pg.Node_CollateClause:
		return b.collate(s, n.CollateClause)
	case *pg.Node_SetToDefault:
		fail(n.SetToDefault.Location, sqlerr.SyntaxError, "DEFAULT is not allowed in this context")
	}
	message := node.ProtoReflect()
	kind := message.WhichOneof(message.Descriptor().Oneofs().Get(0)).Name()
	panic(raise(locationOf(node), sqlerr.Unsupported("this kind of expression (%s)", strings.ReplaceAll(string(kind), "_", " "))))
}

func (b *binder) exprs(s scope, nodes []*pg.Node) []plan.Expr {
	list := make([]plan.Expr, len(nodes))
	for i, node := range nodes {
		list[i] = b.expr(s, node)
	}
	return list
}

// condition binds the argument of a construct that wants a boolean.
func (b *binder) condition(s scope, node *pg.Node, construct string) plan.Expr {
	return b.argumentOf(construct, b.expr(s, node), boolType, at(node))
}

func (b *binder) argumentOf(construct string, e plan.Expr, t types.Type, location where) plan.Expr {
	if !canCast(e.Type(), t, types.Assignment) {
		fail(location(), sqlerr.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, t.Name(), e.Type().Name())
	}
	return b.convert(e, t)
}

func null(t types.Type) *plan.Const { return plan.NewConst(types.Null, types.Fit(t, types.Null)) }

func boolean(v bool) *plan.Const { return plan.Bool(v) }

func integer(v int64, t types.Type) *plan.Const { return plan.NewConst(types.NewInt(v), t) }

func text(v string) *plan.Const { return plan.NewConst(types.NewString(v), textType) }

func (b *binder) literal(node *pg.A_Const) plan.Expr {
	var value types.Value
	t := unknownType
	switch v := node.Val.(type) {
	case *pg.A_Const_Ival:
		value, t = types.NewInt(int64(v.Ival.Ival)), int4Type
	case *pg.A_Const_Boolval:
		value, t = types.NewBool(v.Boolval.Boolval), boolType
	case *pg.A_Const_Sval:
		value = types.NewString(v.Sval.Sval)
	case *pg.A_Const_Bsval:
		panic(raise(node.Location, sqlerr.Unsupported("a bit string").WithHint(`Write binary data as '\x00ff'::bytea.`)))
	case *pg.A_Const_Fval:
		var err error
		if value, t, err = readNumber(v.Fval.Fval); sqlerr.Is(err, sqlerr.NumericValueOutOfRange) {
			return b.hugeLiteral(strings.ReplaceAll(v.Fval.Fval, "_", ""), node.Location, err)
		}
		check(node.Location, err)
	}
	c := plan.NewConst(value, t)
	c.Position = int(node.Location) + 1
	return b.varying(c, int(node.Location))
}

// readNumber returns a literal as the first of integer, bigint and numeric that holds it.
func readNumber(digits string) (types.Value, types.Type, error) {
	base := 10
	if strings.ContainsAny(digits, "xXoObB") {
		base = 0
	}
	if digits = strings.ReplaceAll(digits, "_", ""); !strings.Contains(digits, ".") {
		if i, err := strconv.ParseInt(digits, base, 64); err == nil && i >= math.MinInt32 && i <= math.MaxInt32 {
			return types.NewInt(i), int4Type, nil
		} else if err == nil {
			return types.NewInt(i), int8Type, nil
		}
	}
	numeric := types.Of(types.Numeric)
	v, err := types.ParseText(numeric, digits, nil)
	return v, types.Fit(numeric, v), err
}

func (b *binder) boolExpr(s scope, node *pg.BoolExpr) plan.Expr {
	name := strings.TrimSuffix(node.Boolop.String(), "_EXPR")
	operands := make([]plan.Expr, len(node.Args))
	for i, arg := range node.Args {
		operands[i] = b.condition(s, arg, name)
	}
	if node.Boolop == pg.BoolExprType_NOT_EXPR {
		return not(operands[0])
	}
	return logic(node.Boolop == pg.BoolExprType_OR_EXPR, operands)
}

func (b *binder) typeCast(s scope, node *pg.TypeCast) plan.Expr {
	to := typeOf(node.TypeName)
	var e plan.Expr
	if array := node.Arg.GetAArrayExpr(); array != nil && to.Kind == types.Array {
		e = b.arrayExpr(s, array, to.Elem)
	} else {
		e = b.expr(s, node.Arg)
	}
	if node.Location < 0 {
		return b.explicitCast(e, to, node.TypeName.Location)
	}
	return b.explicitCast(e, to, node.Location)
}

func (b *binder) explicitCast(e plan.Expr, to types.Type, location int32) plan.Expr {
	from := e.Type()
	// ARRAY[[1]]::int[] and '{{1}}'::int[] keep their dimensions.
	wanted := dimensions(from)
	if c, ok := e.(*plan.Const); ok && from.Kind == types.Unknown && to.Kind == types.Array {
		wanted = b.measure(c, func(v types.Value) int {
			literal := v.Str()
			return min(maxDimensions, strings.Count(literal[:len(literal)-len(strings.TrimLeft(literal, "{ "))], "{"))
		})
	}
	for to.Kind == types.Array && dimensions(to) < wanted {
		to = types.ArrayOf(to)
	}
	if !canCast(from, to, types.Explicit) {
		fail(location, sqlerr.CannotCoerce, "cannot cast type %s to %s", from.Name(), to.Name())
	}
	return b.cast(e, to, true)
}

// maxDimensions is PostgreSQL's limit on an array literal.
const maxDimensions = 6

func dimensions(t types.Type) int {
	if t.Kind != types.Array {
		return 0
	}
	return 1 + dimensions(*t.Elem)
}

func (b *binder) nullTest(s scope, node *pg.NullTest) plan.Expr {
	e := b.typed(b.expr(s, node.Arg))
	negated := node.Nulltesttype == pg.NullTestType_IS_NOT_NULL
	if e.Type().Kind == types.Struct {
		return b.once(e, func(use func() plan.Expr) plan.Expr { return b.rowIsNull(b.fields(use()), negated) })
	}
	return notIf(negated, isNull(e))
}

// rowIsNull tests that every field is NULL, or if negated, that none is.
func (b *binder) rowIsNull(fields []plan.Expr, negated bool) plan.Expr {
	tests := make([]plan.Expr, len(fields))
	for i, field := range fields {
		tests[i] = notIf(negated, isNull(field))
	}
	return and(tests...)
}

func (b *binder) booleanTest(s scope, node *pg.BooleanTest) plan.Expr {
	name := strings.ReplaceAll(node.Booltesttype.String(), "_", " ")
	e := b.condition(s, node.Arg, name)
	var test plan.Expr
	switch {
	case strings.HasSuffix(name, "TRUE"):
		test = b.notDistinct(e, boolean(true))
	case strings.HasSuffix(name, "FALSE"):
		test = b.notDistinct(e, boolean(false))
	default:
		test = isNull(e)
	}
	return notIf(strings.Contains(name, "NOT"), test)
}
