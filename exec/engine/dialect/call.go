package dialect

import (
	"strings"

	"acidgate/exec/engine"
	"acidgate/exec/engine/native"
	"acidgate/planner/builtin"
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// longestRepeated is the longest operand that a spelling may write twice.
// Without a limit, nested calls would grow exponentially.
const longestRepeated = 400

func (p *printer) operand(e plan.Expr) native.Operand { return p.printed(e, p.expr(e), e.Type()) }

func (p *printer) printed(e plan.Expr, text string, t types.Type) native.Operand {
	o := native.Operand{SQL: text, Type: t}
	if c, ok := e.(*plan.Const); ok && !p.isGroupKey(e) {
		o.Const = new(c.Value())
	}
	o.Volatile = plan.Contains(e, plan.IsVolatile)
	o.Repeatable = !o.Volatile && len(o.SQL) <= longestRepeated && (p.lifted[e] != "" || !plan.Contains(e, hasQuery))
	return o
}

func (p *printer) operands(exprs []plan.Expr) []native.Operand {
	operands := make([]native.Operand, len(exprs))
	for i, e := range exprs {
		operands[i] = p.operand(e)
	}
	return operands
}

// call returns a function's value; for a set-returning one, its list.
func (p *printer) call(e *plan.Call) string {
	if isExactArithmetic(e) {
		o := p.narrowed(e)
		if o.Type.Precision < e.Result.Precision {
			return typed(o.SQL, e.Result)
		}
		return o.SQL
	}
	operands := p.operands(e.Operands)
	text, ok := native.Call(e.Call, operands, p.env.Zone)
	switch {
	case !ok, p.subqueries > 0 && e.Func.Eval != nil && native.AddsRaise(text, operands):
		// DuckDB takes what raises an error for volatile. It would run a subquery for each outer row, not for each distinct one.
		return p.inGo(e, operands)
	case plan.IsSetReturning(e):
		return text
	}
	return pinned(text, e.Result)
}

func typed(text string, t types.Type) string { return "CAST(" + text + " AS " + native.Type(t) + ")" }

// pinned keeps a function's type: DuckDB drops it when it finds that an
// argument is always NULL. A cast that changes nothing costs nothing.
func pinned(text string, t types.Type) string {
	if strings.HasPrefix(text, "CAST(") {
		return text
	}
	return typed(text, t)
}

func (p *printer) inGo(e *plan.Call, operands []native.Operand) string {
	if e.Func.Eval == nil {
		return p.unsupported("function " + e.Func.Name + " with these arguments")
	}
	f := p.function(e.Func.Eval, e.Call)
	if plan.IsSetReturning(e) {
		f.Result = types.ArrayOf(e.Result)
	}
	f.Constants = make([]*types.Value, len(operands))
	for i, o := range operands {
		if o.Type.Kind == f.Args[i].Kind {
			f.Constants[i] = o.Const
		}
	}
	return p.host.Function(f, each(operands, func(o native.Operand) string { return o.SQL }))
}

func (p *printer) function(compute builtin.Eval, call *builtin.Call) engine.Function {
	env := p.env
	return engine.Function{
		Args: call.Args, Result: call.Result, CalledOnNull: call.Func.CalledOnNull, Volatile: call.Func.Volatile,
		NewEval: func() engine.Eval { return call.ForRows(env, compute) },
	}
}

// Apply implements native.Host.
func (p *printer) Apply(compute builtin.Eval, call *builtin.Call, operands []string) string {
	return p.host.Function(p.function(compute, call), operands)
}

func (p *printer) cast(e *plan.Cast) string {
	operand, zone := p.operand(e.Arg), p.env.Zone
	if text, ok := native.Cast(operand, e.T, zone); ok {
		return pinned(text, e.T)
	}
	return p.host.Function(engine.Function{
		Args: []types.Type{operand.Type}, Result: e.T,
		NewEval: func() engine.Eval { return eval.Caster(p.env, e) },
	}, []string{operand.SQL})
}
