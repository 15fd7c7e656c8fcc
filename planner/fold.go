package planner

import (
	"slices"

	"acidgate/planner/builtin"
	"acidgate/planner/eval"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// The constructors in this file fold what is constant as they build.

func allConst(exprs []plan.Expr) bool {
	return !slices.ContainsFunc(exprs, func(e plan.Expr) bool { return !isConst(e) })
}

// fold computes an expression whose operands are constants. typeOf gives the type of a value that
// it has. If that fails, fold returns unfolded, whose error is raised if it stays in the plan.
func (b *binder) fold(e, unfolded plan.Expr, varies bool, typeOf func(types.Value) types.Type) plan.Expr {
	folding := eval.Folding(e)
	if len(b.large) > 0 {
		b.foldAway(plan.Operands(e))
	}
	c, err := b.derive(varies || anyWatched(plan.Operands(e)), func(in *Inputs) (types.Value, types.Type, error) {
		v, err := folding.Eval(&in.Context)
		return v, typeOf(v), err
	})
	if err != nil {
		b.failed[unfolded] = err
		return unfolded
	}
	return c
}

// foldAway stops counting the memory of constants whose place another is about to take.
func (b *binder) foldAway(operands []plan.Expr) {
	b.large = slices.DeleteFunc(b.large, func(c *plan.Const) bool {
		folded := slices.Contains(operands, plan.Expr(c))
		if folded {
			b.hold(-c.Current().Bytes())
		}
		return folded
	})
}

// folded returns e, or its value if its operands are constants.
func (b *binder) folded(e plan.Expr) plan.Expr {
	if !allConst(plan.Operands(e)) {
		return e
	}
	t := e.Type()
	return b.fold(e, e, false, func(types.Value) types.Type { return t })
}

func isNullConst(e plan.Expr) bool {
	c, ok := e.(*plan.Const)
	return ok && c.IsNull()
}

func isConst(e plan.Expr) bool {
	_, ok := e.(*plan.Const)
	return ok
}

// isBool reports whether e is that constant.
func isBool(e plan.Expr, v bool) bool {
	c, ok := e.(*plan.Const)
	return ok && !c.IsNull() && c.Value().Bool() == v
}

// apply builds a call whose operands already have the types it wants.
func (b *binder) apply(call *builtin.Call, operands []plan.Expr) plan.Expr {
	operands = b.roundedOperands(call.Func.Name, operands)
	e := &plan.Call{Call: call, Operands: operands}
	f := call.Func
	if !allConst(operands) || f.Eval == nil || f.Volatile || f.Class == builtin.SetReturning {
		return e
	}
	// Any function may read the clock, a setting or the catalog.
	return b.fold(e, e, true, func(v types.Value) types.Type {
		t := call.Result
		switch {
		case v.IsNull():
			return types.Fit(t, v)
		case t.Kind == types.Numeric:
			t = types.Fit(types.Of(types.Numeric), v)
			t.Quotient, t.Inexact = call.Result.Quotient, call.Result.Inexact
		}
		return t
	})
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
	switch {
	case len(kept) == 0:
		return boolean(!isOr)
	case len(kept) == 1, allConst(kept):
		return kept[0]
	}
	return &plan.Logic{Or: isOr, Operands: kept}
}

func not(e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Const:
		if e.IsNull() {
			return e
		}
		return boolean(!e.Value().Bool())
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
		return boolean(c.IsNull())
	}
	return &plan.IsNull{Arg: e}
}

func (b *binder) notDistinct(left, right plan.Expr) plan.Expr {
	switch {
	case isNullConst(left):
		return isNull(right)
	case isNullConst(right):
		return isNull(left)
	}
	return b.folded(&plan.NotDistinct{Left: left, Right: right})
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

func (b *binder) construct(t types.Type, parts []plan.Expr) plan.Expr {
	return b.folded(&plan.Construct{Parts: parts, T: t})
}
