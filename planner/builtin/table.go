package builtin

import (
	"strings"

	"acidgate/sql/types"
)

// functions and operators hold the overloads by name. Each family's file
// fills them in its init function, by calling define.
var functions, operators = map[string][]*Func{}, map[string][]*Func{}

// define adds an overload, and returns it so that more of it may be set. The
// signature is written "lpad(text, int4) text" or "+(date, int4) date". A last
// parameter that ends in "..." repeats zero or more times.
func define(class Class, signature string, eval Eval) *Func {
	name, rest, _ := strings.Cut(signature, "(")
	params, returns, _ := strings.Cut(rest, ")")
	params, variadic := strings.CutSuffix(params, "...")
	f := &Func{
		Name:     name,
		Class:    class,
		Params:   strings.Fields(strings.ReplaceAll(params, ",", " ")),
		Variadic: variadic,
		Returns:  strings.TrimSpace(returns),
		Eval:     reserving(name, eval),
	}
	table := functions
	if class == Operator {
		table = operators
	}
	table[name] = append(table[name], f)
	return f
}

// Define adds an overload that a package above this one computes. It may be
// called only while packages are initialised.
func Define(class Class, signature string, eval Eval) *Func {
	f := define(class, signature, eval)
	f.foreign = true
	return f
}

// pure makes an Eval of a function that needs only its arguments.
func pure(f func(args []types.Value) (types.Value, error)) Eval {
	return func(_ *Env, _ *Call, args []types.Value) (types.Value, error) { return f(args) }
}

// total makes an Eval of a function that needs only its arguments and cannot fail.
func total(f func(args []types.Value) types.Value) Eval {
	return func(_ *Env, _ *Call, args []types.Value) (types.Value, error) { return f(args), nil }
}

// All returns every overload of every function and operator, in no order.
func All() []*Func {
	var all []*Func
	for _, table := range []map[string][]*Func{functions, operators} {
		for _, overloads := range table {
			all = append(all, overloads...)
		}
	}
	return all
}

// kindNames are the names by which signatures say each scalar kind.
var kindNames = map[string]types.Kind{
	"bool": types.Bool, "int2": types.Int2, "int4": types.Int4, "int8": types.Int8,
	"float4": types.Float4, "float8": types.Float8, "numeric": types.Numeric,
	"text": types.Text, "varchar": types.Varchar, "bpchar": types.Char, "name": types.Name,
	"bytea": types.Bytea, "date": types.Date, "time": types.Time, "timestamp": types.Timestamp,
	"timestamptz": types.TimestampTZ, "interval": types.Interval, "uuid": types.UUID,
	"json": types.JSON, "jsonb": types.JSONB, "void": types.Void,
	"oid": types.OID, "xid": types.XID, "char": types.Byte, "pg_node_tree": types.NodeTree, "regclass": types.RegClass,
	"regtype": types.RegType, "regproc": types.RegProc, "regnamespace": types.RegNamespace, "regrole": types.RegRole,
	"aclitem": types.ACLItem,
}

// named returns the type that a signature names, unless it is a pseudo-type.
func named(name string) (types.Type, bool) {
	elem, array := strings.CutSuffix(name, "[]")
	kind, ok := kindNames[elem]
	if array {
		return types.ArrayOf(types.Of(kind)), ok
	}
	return types.Of(kind), ok
}

// paramsFor returns the parameters for n arguments, which f is able to take.
func (f *Func) paramsFor(n int) []string {
	if !f.Variadic {
		return f.Params
	}
	params := make([]string, n)
	for i := range params {
		params[i] = f.Params[min(i, len(f.Params)-1)]
	}
	return params
}
