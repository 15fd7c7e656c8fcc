package planner

import (
	"math"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// arrayExpr binds ARRAY[...]. elem is the element type of a cast around it, or nil.
func (b *binder) arrayExpr(s scope, node *pg.A_ArrayExpr, elem *types.Type) plan.Expr {
	b.descend()
	defer b.ascend()
	if len(node.Elements) == 0 {
		if elem != nil {
			return b.construct(types.ArrayOf(types.Fit(*elem, types.Null)), nil)
		}
		check(node.Location, sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	}
	part := func(element *pg.Node) plan.Expr {
		switch inner := element.GetAArrayExpr(); {
		case inner != nil && elem != nil && elem.Kind == types.Array:
			return b.arrayExpr(s, inner, elem.Elem)
		case inner != nil:
			return b.arrayExpr(s, inner, elem)
		}
		e := b.expr(s, element)
		if elem != nil && e.Type().Kind != types.Array {
			return b.explicitCast(e, *elem, locationOf(element))
		}
		return e
	}
	if n := sql.CountItems(node.Elements); n > longList {
		if array := b.longArray(eachItem(node.Elements, part), n); array != nil {
			return array
		}
	}
	parts := items(node.Elements, part)
	t := b.unify("ARRAY", parts, func(i int) int32 { return locationOf(itemAt(node.Elements, i)) })
	if t.Kind == types.Array {
		return b.call("$stacked", node.Location, b.construct(types.ArrayOf(t), parts))
	}
	return b.construct(types.ArrayOf(t), parts)
}

func (b *binder) rowExpr(s scope, node *pg.RowExpr) plan.Expr {
	if len(node.Args) == 0 {
		unsupported(node.Location, "a row of no fields")
	}
	return b.makeRow(exprsOf(b.rowFields(s, node)))
}

func (b *binder) rowFields(s scope, node *pg.RowExpr) []column {
	var fields []column
	for _, arg := range node.Args {
		if columns, ok := b.star(s, arg); ok {
			fields = append(fields, columns...)
		} else {
			fields = append(fields, column{expr: b.expr(s, arg)})
		}
		needFew(len(fields), "ROW expressions")
	}
	return fields
}

// makeRow builds an anonymous row, whose fields are f1, f2 and so on.
func (b *binder) makeRow(parts []plan.Expr) plan.Expr {
	columns := make([]column, len(parts))
	for i, part := range parts {
		columns[i] = column{"f" + strconv.Itoa(i+1), part}
	}
	return b.makeStruct(columns)
}

func (b *binder) makeStruct(columns []column) plan.Expr {
	if len(columns) == 0 {
		unsupported(nowhere, "a row of no fields")
	}
	fields := make([]types.Field, len(columns))
	parts := make([]plan.Expr, len(columns))
	for i, c := range columns {
		parts[i] = b.typed(c.expr)
		fields[i] = types.Field{Name: c.name, Type: parts[i].Type(), Collation: b.collationOf(c.expr).name}
	}
	return b.construct(types.StructOf(fields...), parts)
}

// fields returns every field of a struct.
func (b *binder) fields(e plan.Expr) []plan.Expr {
	if c, ok := e.(*plan.Construct); ok {
		return c.Parts
	}
	parts := make([]plan.Expr, len(e.Type().Fields))
	for i := range parts {
		parts[i] = b.fieldOf(b.again(e), i)
	}
	return parts
}

func (b *binder) fieldOf(e plan.Expr, i int) plan.Expr {
	c, ok := e.(*plan.Const)
	if !ok {
		return &plan.FieldOf{Arg: e, Field: i}
	}
	part := b.mapped(c, c.T.Fields[i].Type, func(v types.Value) types.Value {
		if v.IsNull() {
			return v
		}
		return v.List()[i]
	})
	b.setCollation(part, collation{name: c.T.Fields[i].Collation})
	return part
}

func (b *binder) field(e plan.Expr, name string, location int32) plan.Expr {
	t := e.Type()
	if t.Kind != types.Struct {
		fail(location, sqlerr.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name, t.Name())
	}
	for i, f := range t.Fields {
		if f.Name == name {
			return b.fieldOf(e, i)
		}
	}
	panic(raise(location, sqlerr.New(sqlerr.UndefinedColumn, `could not identify column "%s" in record data type`, name)))
}

// indirection applies subscripts and field names to an expression.
func (b *binder) indirection(s scope, arg *pg.Node, steps []*pg.Node) plan.Expr {
	e, location := b.expr(s, arg), locationOf(arg)
	sliced, collation := false, b.collationOf(e)
	for i, step := range steps {
		index := step.GetAIndices()
		switch {
		case step.GetAStar() != nil:
			unsupported(location, `row expansion via "*" in this place`)
		case index == nil:
			e = b.field(e, step.GetString_().Sval, location)
			collation = b.collationOf(e)
		case sliced, index.IsSlice && i > 0 && steps[i-1].GetAIndices() != nil:
			unsupported(location, "a slice of more than one dimension")
		default:
			ofArray := e.Type().Kind == types.Array
			if e, sliced = b.subscript(s, e, index, location), index.IsSlice; ofArray && !sliced && i == len(steps)-1 {
				needAllSubscripts(e.Type(), location)
			}
		}
	}
	b.setCollation(e, collation)
	return e
}

func (b *binder) subscript(s scope, e plan.Expr, index *pg.A_Indices, location int32) plan.Expr {
	position := func(node *pg.Node, missing int64) plan.Expr {
		if node == nil {
			return integer(missing, int4Type)
		}
		i := b.expr(s, node)
		if !canCast(i.Type(), int4Type, types.Assignment) {
			fail(locationOf(node), sqlerr.DatatypeMismatch, "array subscript must have type integer")
		}
		if e.Type().LowerBound() == 0 {
			return b.operator("+", location, b.convert(i, int4Type), integer(1, int4Type))
		}
		return b.convert(i, int4Type)
	}
	switch kind := e.Type().Kind; {
	case kind == types.Array && index.IsSlice:
		return b.call("$slice", location, e, position(index.Lidx, 1), position(index.Uidx, math.MaxInt32))
	case kind == types.Array:
		return b.call("$element", location, e, position(index.Uidx, 0))
	case kind == types.Name && !index.IsSlice:
		return b.call("$byte", location, e, position(index.Uidx, 0))
	case kind == types.Map && !index.IsSlice:
		return b.call("$lookup", location, e, b.expr(s, index.Uidx))
	case kind == types.JSONB && !index.IsSlice:
		step := b.typed(b.expr(s, index.Uidx))
		if t := step.Type(); !canCast(t, int4Type, types.Implicit) && !canCast(t, textType, types.Implicit) {
			fail(locationOf(index.Uidx), sqlerr.DatatypeMismatch, "subscript type %s is not supported", t.Name())
		}
		return b.call("$step", location, e, b.convert(step, textType))
	}
	panic(raise(location, sqlerr.New(sqlerr.DatatypeMismatch,
		"cannot subscript type %s because it does not support subscripting", e.Type().Name())))
}
