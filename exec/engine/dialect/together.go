package dialect

import (
	"slices"
	"strconv"

	"acidgate/exec/engine"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// DuckDB computes one column for many rows before it turns to the next, so
// nextval(s), currval(s) would not see each other. A select list's volatile
// calls are therefore made by one Go function, which takes a row at a time.

// callTogether returns the item of FROM with one more column, a struct with the
// result of each volatile call of outputs. The calls are then printed as its fields.
func (p *printer) callTogether(outputs []plan.Expr, from, name string) string {
	calls, ok := p.volatileCalls(outputs)
	if !ok || len(calls) < 2 {
		return from
	}
	f := engine.Function{CalledOnNull: true, Volatile: true}
	var operands []string
	fields := make([]types.Field, len(calls))
	for i, call := range calls {
		f.Args, operands = append(f.Args, call.Args...), append(operands, p.exprs(call.Operands)...)
		fields[i] = types.Field{Name: "f" + strconv.Itoa(i), Type: call.Result}
		p.lifted[call] = typed("struct_extract("+name+".together, '"+fields[i].Name+"')", call.Result)
	}
	f.Result = types.StructOf(fields...)
	f.Eval = func(args []types.Value) (_ types.Value, err error) {
		// A function with an effect may keep its arguments, which point into DuckDB's vectors.
		args = types.NewList(args).Clone().List()
		results := make([]types.Value, len(calls))
		for i, call := range calls {
			own := args[:len(call.Args)]
			if args = args[len(own):]; call.Func.CalledOnNull || !slices.ContainsFunc(own, types.Value.IsNull) {
				if results[i], err = call.Func.Eval(p.env, call.Call, own); err != nil {
					return types.Null, err
				}
			}
		}
		return types.NewList(results), nil
	}
	return "(SELECT *, " + p.host.Function(f, operands) + " AS together FROM " + from + ") AS " + name
}

// volatileCalls returns the volatile calls that are left to make, from left to right.
// It reports false if one is not made for every row, or needs the result of another.
func (p *printer) volatileCalls(exprs []plan.Expr) (calls []*plan.Call, ok bool) {
	for _, e := range exprs {
		if p.lifted[e] != "" {
			continue
		}
		below, ok := p.volatileCalls(plan.Operands(e))
		switch e := e.(type) {
		case *plan.Case, *plan.Choice, *plan.Logic:
			ok = ok && len(below) == 0
		case *plan.Call:
			if e.Func.Volatile {
				below, ok = []*plan.Call{e}, ok && len(below) == 0
			}
		}
		if !ok {
			return nil, false
		}
		calls = append(calls, below...)
	}
	return calls, true
}
