package planner

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// maxArguments is PostgreSQL's limit.
const maxArguments = 100

// call applies a scalar function to operands that are already bound.
func (b *binder) call(name string, location int32, operands ...plan.Expr) plan.Expr {
	return b.apply(b.resolve(builtin.Resolve, name, location, operands))
}

func (b *binder) funcCall(s scope, node *pg.FuncCall) plan.Expr {
	name := builtinName(node.Funcname, node.Location)
	if len(node.Args) > maxArguments {
		fail(node.Location, "54023", "cannot pass more than %d arguments to a function", maxArguments)
	}
	if e := b.hiveForm(s, name, node); e != nil {
		return e
	}
	operands := b.arguments(s, name, node)
	if name == "concat_ws" {
		b.spreadArrays(node, operands)
	}
	if e := b.specialForm(s, name, node, operands); e != nil {
		needPlainCall(name, node)
		return e
	}
	var within []plan.SortKey
	if node.AggWithinGroup {
		within = b.sortKeys(node.AggOrder, func(n *pg.Node) plan.Expr { return b.typed(b.expr(s, n)) })
		for _, key := range within {
			operands = append(operands, key.Expr)
		}
	}
	call, operands := b.resolve(builtin.Resolve, name, node.Location, operands)
	if node.FuncVariadic && (!call.Func.Variadic || len(node.Args)-1 != slices.Index(call.Func.Params, call.Func.Params[len(call.Func.Params)-1])) {
		fail(node.Location, sqlerr.UndefinedFunction, "function %s does not exist with VARIADIC as argument %d", name, len(node.Args))
	}
	switch call.Func.Class {
	case builtin.Aggregate, builtin.OrderedSet, builtin.Window:
		return b.aggregate(s, node, &plan.Aggregate{Call: call, Operands: operands, OrderBy: within})
	case builtin.SetReturning:
		if !s.clause.sets {
			place := s.clause.name
			if s.clause.setsBarredBy != "" {
				place = s.clause.setsBarredBy
			}
			fail(node.Location, sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", place)
		}
		if slices.ContainsFunc(operands, func(e plan.Expr) bool { return plan.Contains(e, plan.IsSetReturning) }) {
			unsupported(node.Location, "a set-returning function in the arguments of another")
		}
	}
	needPlainCall(name, node)
	return b.apply(b.noteSettingCall(call, operands), operands)
}

// needPlainCall refuses the decorations that only an aggregate takes.
func needPlainCall(name string, node *pg.FuncCall) {
	for _, decoration := range []struct {
		present bool
		name    string
	}{
		{node.AggStar, name + "(*)"},
		{node.AggDistinct, "DISTINCT"},
		{node.AggWithinGroup, "WITHIN GROUP"},
		{len(node.AggOrder) > 0, "ORDER BY"},
		{node.AggFilter != nil, "FILTER"},
	} {
		if decoration.present {
			fail(node.Location, sqlerr.WrongObjectType, "%s specified, but %s is not an aggregate function", decoration.name, name)
		}
	}
	if node.Over != nil {
		fail(node.Location, sqlerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name)
	}
}

// namedParameters lists the functions that take arguments by name. Each that
// is left out is 0.
var namedParameters = map[string][]string{
	"make_interval": {"years", "months", "weeks", "days", "hours", "mins", "secs"},
}

func (b *binder) arguments(s scope, name string, node *pg.FuncCall) []plan.Expr {
	parameters := namedParameters[name]
	operands := make([]plan.Expr, max(len(node.Args), len(parameters)))
	named := false
	for i, arg := range node.Args {
		if byName := arg.GetNamedArgExpr(); byName != nil {
			if parameters == nil {
				unsupported(byName.Location, "passing arguments to %s by name", name)
			}
			if i = slices.Index(parameters, byName.Name); i < 0 {
				fail(node.Location, sqlerr.UndefinedFunction, `function %s has no parameter "%s"`, name, byName.Name)
			}
			if operands[i] != nil {
				fail(byName.Location, sqlerr.SyntaxError, `argument name "%s" used more than once`, byName.Name)
			}
			arg, named = byName.Arg, true
		} else if named {
			fail(locationOf(arg), sqlerr.SyntaxError, "positional argument cannot follow named argument")
		}
		operands[i] = b.expr(s, arg)
	}
	for i, e := range operands {
		if e == nil {
			operands[i] = integer(0, int4Type)
		}
	}
	if node.FuncVariadic {
		last := len(operands) - 1
		elements := b.elementsOf(operands[last])
		if operands[last].Type().Kind != types.Array || len(elements) == 0 {
			unsupported(node.Location, "VARIADIC before anything but a list of elements")
		}
		if dimensions(operands[last].Type()) > 1 {
			unsupported(node.Location, "VARIADIC before an array of arrays")
		}
		operands = append(operands[:last], elements...)
	}
	return operands
}

// castFunctions are the type names that may be called, as in date(x).
var castFunctions = []string{
	"bool", "int2", "int4", "int8", "float4", "float8", "numeric", "text", "varchar", "name",
	"date", "time", "timestamp", "timestamptz", "interval", "uuid", "oid", "regclass",
}

// specialForm binds what looks like a call but is none. It returns nil otherwise.
func (b *binder) specialForm(s scope, name string, node *pg.FuncCall, operands []plan.Expr) plan.Expr {
	switch {
	case name == "merge_action" && len(operands) == 0:
		for level := &s; level != nil; level = level.outer {
			if level.mergeAction != nil {
				return level.mergeAction
			}
		}
		fail(node.Location, sqlerr.SyntaxError, "MERGE_ACTION() can only be used in the RETURNING list of a MERGE command")
	case len(operands) != 1:
	case name == "pg_typeof":
		// The operand stays, so that an aggregate in it still makes one row.
		typeName := regtype(operands[0].Type())
		if operands[0].Type().Kind == types.Unknown {
			return typeName
		}
		return b.makeCase([]plan.When{{Condition: isNull(operands[0]), Result: typeName}}, typeName)
	case slices.Contains(castFunctions, name):
		// text(t) would be another spelling of the column t.text.
		from := operands[0].Type()
		if t, err := types.Named(name, nil); err == nil && from.Kind != types.Struct && canCast(from, t, types.Explicit) {
			return b.cast(operands[0], t, true)
		}
	}
	return nil
}

// keywordFunctions gives the function behind each keyword that needs no brackets.
var keywordFunctions = map[string]string{
	"current_timestamp": "now", "current_role": "current_user", "user": "current_user",
}

// keyword returns how the user spelled one, in lower case.
func keyword(node *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(node.Op.String(), "SVFOP_"), "_N"))
}

func (b *binder) keywordFunction(s scope, node *pg.SQLValueFunction) plan.Expr {
	name := keyword(node)
	if name == "current_time" {
		check(node.Location, sqlerr.Unsupported("time with time zone").WithHint("Use LOCALTIME or CURRENT_TIMESTAMP."))
	}
	// A column definition takes these words unquoted, so the user may well mean the column.
	if b.findColumn(s, []string{name}, node.Location) != nil && (name == "user" || isTableColumn(s, name)) {
		check(node.Location, sqlerr.New(sqlerr.AmbiguousColumn, `%s is a keyword here, not the column "%s"`, strings.ToUpper(name), name).
			WithHint(`Write "%s" in double quotes for the column, or qualify it.`, name))
	}
	if alias, ok := keywordFunctions[name]; ok {
		name = alias
	}
	e := b.call(name, node.Location)
	if node.Typmod < 0 {
		return e
	}
	t, err := types.Named(e.Type().ShortName(), []int{int(node.Typmod)})
	check(node.Location, err)
	return b.convert(e, t)
}

func isTableColumn(s scope, name string) bool {
	return slices.ContainsFunc(s.items, func(it *item) bool { return it.table != nil && it.table.ColumnIndex(name) >= 0 })
}
