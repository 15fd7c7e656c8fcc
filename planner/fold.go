package planner

import (
	"slices"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// The constructors in this file fold what is constant as they build.

// valuesOf returns the values of exprs, if all are constants.
func valuesOf(exprs []plan.Expr) ([]types.Value, bool) {
	values := make([]types.Value, len(exprs))
	for i, e := range exprs {
		c, ok := e.(*plan.Const)
		if !ok {
			return nil, false
		}
		values[i] = c.Value
	}
	return values, true
}

func isNullConst(e plan.Expr) bool {
	c, ok := e.(*plan.Const)
	return ok && c.Value.IsNull()
}

func isConst(e plan.Expr) bool {
	_, ok := e.(*plan.Const)
	return ok
}

// isBool reports whether e is that constant.
func isBool(e plan.Expr, v bool) bool {
	c, ok := e.(*plan.Const)
	return ok && !c.Value.IsNull() && c.Value.Bool() == v
}

// apply builds a call whose operands already have the types it wants.
func (b *binder) apply(call *builtin.Call, operands []plan.Expr) plan.Expr {
	operands = b.roundedOperands(call.Func.Name, operands)
	e := &plan.Call{Call: call, Operands: operands}
	f := call.Func
	values, constant := valuesOf(operands)
	if !constant || f.Eval == nil || f.Volatile || f.Class == builtin.SetReturning {
		return e
	}
	if !f.CalledOnNull && slices.ContainsFunc(values, types.Value.IsNull) {
		return null(call.Result)
	}
	v, err := f.Eval(b.env.Session, call, values)
	if err != nil {
		b.failed[e] = err
		return e
	}
	t := call.Result
	if t.Kind == types.Numeric && !v.IsNull() {
		t = types.Fit(types.Of(types.Numeric), v)
		t.Quotient, t.Inexact = call.Result.Quotient, call.Result.Inexact
	}
	return &plan.Const{Value: v, T: t}
}

// applyOwn builds a call of a function that the binder made for one construct.
// Its name must tell it from every other, since plan.Equal goes by names.
func (b *binder) applyOwn(f *builtin.Func, result types.Type, operands ...plan.Expr) plan.Expr {
	return b.apply(&builtin.Call{Func: f, Args: typesOf(operands), Result: result}, operands)
}

func (b *binder) raiseIfFailed(e plan.Expr) {
	if len(b.failed) > 0 && !b.describing {
		check(nowhere, b.failed[e])
	}
}

// constantRows returns rows as a batch, or nil unless all are constants.
func constantRows(columns []types.Field, rows [][]plan.Expr) *types.Batch {
	batch := &types.Batch{Rows: len(rows)}
	for i, column := range columns {
		builder := types.NewBuilder(column.Type)
		for _, row := range rows {
			c, ok := row[i].(*plan.Const)
			if !ok {
				return nil
			}
			check(nowhere, builder.Append(c.Value))
		}
		batch.Columns = append(batch.Columns, builder.Finish())
	}
	return batch
}

func and(operands ...plan.Expr) plan.Expr { return logic(false, operands) }

func or(operands ...plan.Expr) plan.Expr { return logic(true, operands) }

func logic(isOr bool, operands []plan.Expr) plan.Expr {
	var kept []plan.Expr
	for _, e := range operands {
		inner, nested := e.(*plan.Logic)
		switch {
		case isBool(e, isOr):
			return e
		case isBool(e, !isOr):
		case nested && inner.Or == isOr:
			kept = append(kept, inner.Operands...)
		default:
			kept = append(kept, e)
		}
	}
	switch _, allNull := valuesOf(kept); {
	case len(kept) == 0:
		return boolean(!isOr)
	case len(kept) == 1, allNull:
		return kept[0]
	}
	return &plan.Logic{Or: isOr, Operands: kept}
}

// conjuncts returns the conditions that e, which may be nil, joins with AND.
func conjuncts(e plan.Expr) []plan.Expr {
	if l, ok := e.(*plan.Logic); ok && !l.Or {
		return l.Operands
	}
	if e == nil {
		return nil
	}
	return []plan.Expr{e}
}

func not(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Const:
		if e.Value.IsNull() {
			return e
		}
		return boolean(!e.Value.Bool())
	case *plan.Not:
		return e.Arg
	}
	return &plan.Not{Arg: e}
}

func notIf(negated bool, e plan.Expr) plan.Expr {
	if negated {
		return not(e)
	}
	return e
}

func isNull(e plan.Expr) plan.Expr {
	if c, ok := e.(*plan.Const); ok {
		return boolean(c.Value.IsNull())
	}
	return &plan.IsNull{Arg: e}
}

func notDistinct(left, right plan.Expr) plan.Expr {
	switch v, constant := valuesOf([]plan.Expr{left, right}); {
	case isNullConst(left):
		return isNull(right)
	case isNullConst(right):
		return isNull(left)
	case constant:
		return boolean(types.Compare(left.Type(), v[0], v[1]) == 0)
	}
	return &plan.NotDistinct{Left: left, Right: right}
}

// makeCase builds a CASE whose results already have one type.
func (b *binder) makeCase(whens []plan.When, otherwise plan.Expr) plan.Expr {
	var kept []plan.When
	for _, w := range whens {
		if isBool(w.Condition, true) {
			otherwise = w.Result
			break
		}
		if !isConst(w.Condition) {
			kept = append(kept, w)
		}
	}
	if len(kept) == 0 {
		return otherwise
	}
	return &plan.Case{Whens: kept, Else: otherwise}
}

func construct(t types.Type, parts []plan.Expr) plan.Expr {
	if values, ok := valuesOf(parts); ok {
		return &plan.Const{Value: types.NewList(values), T: t}
	}
	return &plan.Construct{Parts: parts, T: t}
}
