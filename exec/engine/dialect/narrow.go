package dialect

import (
	"acidgate/exec/engine/native"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// DuckDB computes on numerics of up to 18 digits in 64 bits, several times
// quicker than on wider ones. The product of two decimal(15,2) needs 30 by its
// types, but far fewer by the values that its columns are known to hold.

func isExactArithmetic(call *plan.Call) bool {
	name := call.Func.Name
	return call.Result.Kind == types.Numeric && call.Func.Class == builtin.Operator && len(call.Operands) == 2 &&
		(name == "+" || name == "-" || name == "*")
}

// narrowed returns e as an operand whose precision is no more than is needed.
func (p *printer) narrowed(e plan.Expr) native.Operand {
	if call, ok := e.(*plan.Call); ok && isExactArithmetic(call) && !p.isGroupKey(e) {
		operands := []native.Operand{p.narrowed(call.Operands[0]), p.narrowed(call.Operands[1])}
		narrow := native.Narrow(call.Call, operands)
		if text, ok := native.Call(native.Held(narrow, call.Call), operands, p.env.Zone); ok {
			return p.printed(e, text, narrow.Result)
		}
		for i, o := range operands {
			operands[i].SQL = typed(o.SQL, call.Args[i])
		}
		return p.printed(e, p.inGo(call, operands), call.Result)
	}
	o := p.operand(e)
	if digits := p.digits(e); digits > 0 {
		o.Type.Precision = int8(digits)
	}
	return o
}

// digits returns the digits that a numeric column of a table needs, or 0 for anything else.
func (p *printer) digits(e plan.Expr) int {
	ref, ok := e.(*plan.Ref)
	if !ok || e.Type().Kind != types.Numeric {
		return 0
	}
	switch rel := ref.Relation; {
	case rel.Scan != nil && rel.Scan.Table != nil:
		return p.host.Digits(rel.Scan, ref.Column)
	case rel.Query != nil && rel.Query.Select != nil:
		return p.digits(rel.Query.Select.Outputs[ref.Column])
	}
	return 0
}
