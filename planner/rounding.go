package planner

import (
	"math"
	"slices"
	"strconv"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// beforeRounding returns e for a use that rounds it to that many places at once.
// Digits that its type has no room for cannot matter there, so they are no error.
func (b *binder) beforeRounding(e plan.Expr, places int64) plan.Expr {
	if t := e.Type(); t.Kind != types.Numeric || places >= int64(t.Scale) {
		return e
	}
	switch e := e.(type) {
	case *plan.Call:
		if e.Func.Name == "*" {
			call := *e.Call
			call.Cuts = true
			return b.apply(&call, e.Operands)
		}
	case *plan.Cast:
		if !isConst(e.Arg) && e.Arg.Type().IsFloat() {
			cast := *e
			cast.Rounds = true
			return &cast
		}
	}
	return e
}

// roundedOperands applies beforeRounding to the operand of round or trunc.
func (b *binder) roundedOperands(name string, operands []plan.Expr) []plan.Expr {
	if name != "round" && name != "trunc" {
		return operands
	}
	if len(operands) == 1 {
		return []plan.Expr{b.beforeRounding(operands[0], 0)}
	}
	if places, ok := operands[1].(*plan.Const); ok && places.T.IsInteger() {
		return []plan.Expr{b.beforeRounding(operands[0], places.Value().Int()), places}
	}
	return operands
}

// hugeLiteral returns a numeric literal of over 38 digits. It is an error unless it is used as a float, or as a bound.
func (b *binder) hugeLiteral(digits string, location int32, overflow error) plan.Expr {
	c := text(digits)
	c.Position = int(location) + 1
	cast := &plan.Cast{Arg: c, T: types.Decimal(types.MaxDigits, 0), Literal: true}
	b.failed[cast] = sqlerr.From(overflow).At(int(location))
	return cast
}

func isHuge(e plan.Expr) bool {
	cast, ok := e.(*plan.Cast)
	return ok && cast.Literal
}

// withHugeAsInfinity returns the operands of a comparison, with an infinite float for a literal that
// is beyond all values of the other's type.
func withHugeAsInfinity(operands []plan.Expr) []plan.Expr {
	for i, e := range operands {
		if !isHuge(e) || len(operands) != 2 || isHuge(operands[1-i]) {
			continue
		}
		other := operands[1-i].Type()
		// Beyond the range of floats it comes back infinite, with an error.
		f, _ := strconv.ParseFloat(e.(*plan.Cast).Arg.(*plan.Const).Value().Str(), 64)
		if math.Abs(f) > math.Pow10(types.MaxDigits) && other.IsNumber() && !other.IsFloat() {
			operands = slices.Clone(operands)
			operands[i] = plan.NewConst(types.NewFloat(math.Copysign(math.Inf(1), f)), types.Of(types.Float8))
		}
	}
	return operands
}

// castOperand returns what a cast of e to a type has to convert.
func (b *binder) castOperand(e plan.Expr, to types.Type) plan.Expr {
	rounds := to.IsInteger() || to.Kind == types.Numeric && to.Declared
	if isHuge(e) && (to.IsFloat() || rounds && !to.IsInteger()) {
		return e.(*plan.Cast).Arg
	}
	if rounds {
		return b.beforeRounding(e, int64(to.Scale))
	}
	return e
}
