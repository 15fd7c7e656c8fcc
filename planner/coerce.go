package planner

import (
	"slices"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func canCast(from, to types.Type, context types.CastContext) bool {
	return from.Kind == types.Unknown || types.CanCast(from, to, context)
}

// convert is an implicit or assignment cast that is known to be allowed.
func (b *binder) convert(e plan.Expr, to types.Type) plan.Expr { return b.cast(e, to, false) }

// typed makes text of a literal or parameter that nothing else has typed.
func (b *binder) typed(e plan.Expr) plan.Expr {
	if e.Type().Kind == types.Unknown {
		return b.convert(e, textType)
	}
	return e
}

func (b *binder) cast(e plan.Expr, to types.Type, explicit bool) plan.Expr {
	if to.Kind == types.Unknown {
		return b.typed(e)
	}
	if e.Type().Kind == types.Unknown {
		e = b.adopt(e, to)
	}
	e = b.castOperand(e, to)
	from := e.Type()
	sized := types.CastTarget(from, to)
	if from.Equal(sized) {
		return e
	}
	if sized.HoldsReference() {
		return b.castToReference(e, sized, explicit)
	}
	cast := &plan.Cast{Arg: e, T: sized, Explicit: explicit}
	c, ok := e.(*plan.Const)
	if !ok {
		return cast
	}
	// A constant keeps its own digits where the cast names none.
	exact := &plan.Cast{Arg: e, T: to, Explicit: explicit}
	return b.fold(exact, cast, to.IsMoment() && from.IsString(), func(v types.Value) types.Type {
		if v.IsNull() {
			return types.Fit(sized, v)
		}
		result := types.Fit(to, v)
		result.FromZero = sized.FromZero
		if to.Kind == types.Numeric && to.Precision == 0 {
			result.Quotient, result.Inexact = c.T.Quotient, c.T.Inexact || c.T.IsFloat()
		}
		return result
	})
}

// adopt gives an Unknown literal or parameter the kind of a type. The type's
// modifiers are left to a cast.
func (b *binder) adopt(e plan.Expr, t types.Type) plan.Expr {
	if p, ok := e.(*plan.Param); ok {
		return b.infer(p, t)
	}
	c := e.(*plan.Const)
	if c.IsNull() {
		return null(t)
	}
	// An interval's fields say what a bare number means: INTERVAL '90' DAY.
	if t.Kind != types.Interval {
		t = unmodified(t)
	}
	return b.readLiteral(c, t)
}

// unmodified returns t without lengths, precisions and scales.
func unmodified(t types.Type) types.Type {
	switch t.Kind {
	case types.Array:
		if t.Vector {
			return t
		}
		return types.ArrayOf(unmodified(*t.Elem))
	case types.Map:
		return types.MapOf(unmodified(*t.Key), unmodified(*t.Elem))
	case types.Struct:
		fields := make([]types.Field, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = types.Field{Name: f.Name, Type: unmodified(f.Type)}
		}
		return types.StructOf(fields...)
	default:
		return t.Bare()
	}
}

func typesOf(exprs []plan.Expr) []types.Type {
	list := make([]types.Type, len(exprs))
	for i, e := range exprs {
		list[i] = e.Type()
	}
	return list
}

// commonType finds the one type of exprs, as CASE and UNION do, and gives
// their literals its kind. It reports false if there is none.
func (b *binder) commonType(exprs []plan.Expr) (types.Type, bool) {
	t, ok := types.Common(typesOf(exprs))
	if !ok {
		return t, false
	}
	adopted := false
	for i, e := range exprs {
		if e.Type().Kind == types.Unknown {
			exprs[i], adopted = b.adopt(e, t), true
		}
	}
	if adopted {
		return types.Common(typesOf(exprs))
	}
	return t, true
}

// needCommonType is commonType for a construct that cannot do without one.
func (b *binder) needCommonType(construct string, exprs []plan.Expr, location func(i int) int32) types.Type {
	t, ok := b.commonType(exprs)
	if ok {
		return t
	}
	t = exprs[0].Type()
	for i, e := range exprs {
		next, ok := types.Common([]types.Type{t, e.Type()})
		if !ok {
			fail(location(i), sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, t.Name(), e.Type().Name())
		}
		if t.Kind != types.Unknown || e.Type().Kind != types.Unknown {
			t = next
		}
	}
	panic(raise(location(0), sqlerr.New(sqlerr.DatatypeMismatch, "%s types cannot be matched", construct)))
}

// unify converts exprs, in place, to their common type.
func (b *binder) unify(construct string, exprs []plan.Expr, location func(i int) int32) types.Type {
	t := b.needCommonType(construct, exprs, location)
	b.convertAll(exprs, t)
	return t
}

func (b *binder) convertAll(exprs []plan.Expr, t types.Type) {
	for i, e := range exprs {
		exprs[i] = b.convert(e, t)
	}
}

// alike converts the two sides of a comparison to one type. It reports false
// where the engine's own comparison of them would not be the operator's.
func (b *binder) alike(sides []plan.Expr) bool {
	t, ok := types.Common(typesOf(sides))
	if t.Spaces = types.SpacesDropped; !ok || !holdsAll(t, sides) || t.HasSortKey() {
		return false
	}
	for i, e := range sides {
		// Strings of different lengths compare as they are.
		if e.Type().Kind != t.Kind || !t.IsString() || e.Type().KeepsSpaces() {
			sides[i] = b.convert(e, t)
		}
	}
	return true
}

// holdsAll is false if the limit on digits made t too small for some value.
func holdsAll(t types.Type, values []plan.Expr) bool {
	return t.Kind != types.Numeric || !slices.ContainsFunc(values, func(e plan.Expr) bool {
		own := types.CastTarget(e.Type(), types.Of(types.Numeric))
		return own.Precision-own.Scale > t.Precision-t.Scale
	})
}

// needComparable stops unless values of t can be told equal ("=") or put in order ("<").
func needComparable(symbol string, t types.Type, location where) {
	if !t.IsNested() && t.Kind != types.JSON && t.Kind != types.JSONB {
		return
	}
	_, err := builtin.ResolveOperator(symbol, []types.Type{t, t})
	switch {
	case err == nil:
	case !sqlerr.Is(err, sqlerr.UndefinedFunction):
		check(location(), err)
	case symbol == "=":
		fail(location(), sqlerr.UndefinedFunction, "could not identify an equality operator for type %s", t.Name())
	default:
		fail(location(), sqlerr.UndefinedFunction, "could not identify an ordering operator for type %s", t.Name())
	}
}
