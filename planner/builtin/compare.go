package builtin

import (
	"slices"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// comparisons say, for each operator, which orders of its operands satisfy it.
var comparisons = map[string]func(order int) bool{
	"=":  func(order int) bool { return order == 0 },
	"<>": func(order int) bool { return order != 0 },
	"<":  func(order int) bool { return order < 0 },
	"<=": func(order int) bool { return order <= 0 },
	">":  func(order int) bool { return order > 0 },
	">=": func(order int) bool { return order >= 0 },
}

// comparableGroups are the types that compare with each other without a cast.
// Each converts to those after it.
var comparableGroups = [][]string{
	{"int2", "int4", "int8"}, {"float4", "float8"}, {"name", "text"}, {"date", "timestamp", "timestamptz"},
	{"bool"}, {"numeric"}, {"bpchar"}, {"bytea"}, {"time"}, {"interval"}, {"uuid"}, {"jsonb"},
	{"oid"}, {"xid"}, {"char"},
	{"anyarray"}, {"record"}, {"anymap"},
}

var errNoEquality = sqlerr.New(sqlerr.UndefinedFunction, "could not identify an equality operator for type json")

func init() {
	for symbol, holds := range comparisons {
		eval := func(_ *Env, call *Call, args []types.Value) (types.Value, error) {
			order := call.Args[0].Compare(args[0], args[1])
			if order == 0 && len(args[0].List()) > 0 {
				order = call.Args[0].LowerBound() - call.Args[1].LowerBound()
			}
			return types.NewBool(holds(order)), nil
		}
		for _, group := range comparableGroups {
			if group[0] == "xid" && symbol != "=" && symbol != "<>" {
				continue // Transaction ids wrap around, so they have no order.
			}
			for i, left := range group {
				for j, right := range group {
					f := define(Operator, symbol+"("+left+", "+right+") bool", eval)
					f.Adjust = alignOperands(group[max(i, j)])
				}
			}
		}
	}
}

// alignOperands gives both sides of a comparison the kind of the wider.
func alignOperands(wider string) func(*Call, []types.Type) error {
	want, concrete := named(wider)
	return func(call *Call, given []types.Type) error {
		switch {
		case given[0].Kind == types.Int1 && given[1].Kind == types.Int1:
			copy(call.Args, given)
		case concrete:
			for i, t := range call.Args {
				if t.Kind != want.Kind || t.KeepsSpaces() {
					call.Args[i] = want
				}
			}
		case wider != "anyarray":
			common, ok := types.Common(given)
			if !ok || !common.IsNested() {
				return noOperator(given[0].Name() + " " + call.Func.Name + " " + given[1].Name())
			}
			call.Args[0], call.Args[1] = common, common
		}
		return needsComparable(call, given)
	}
}

// needsComparable refuses a call that would have to compare json.
func needsComparable(call *Call, _ []types.Type) error {
	if !hasEquality(call.Args[0]) {
		return errNoEquality
	}
	return nil
}

// hasEquality reports whether values of t have an equality and an order, which
// json and what holds it do not.
func hasEquality(t types.Type) bool {
	return t.Kind != types.JSON &&
		(t.Elem == nil || hasEquality(*t.Elem)) && (t.Key == nil || hasEquality(*t.Key)) &&
		!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !hasEquality(f.Type) })
}

// notDistinct is equality under which NULL equals NULL.
func notDistinct(t *types.Type, a, b types.Value) bool {
	if a.IsNull() || b.IsNull() {
		return a.IsNull() == b.IsNull()
	} else if t.Kind == types.Text {
		return a.Str() == b.Str()
	}
	return t.Compare(a, b) == 0
}
