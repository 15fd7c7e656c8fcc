package planner

import (
	"slices"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// isLeakproof reports whether no value that q reads can make it fail, loop or
// have an effect, in whatever order its parts are computed.
func isLeakproof(q *plan.Query) bool {
	proof := true
	isFixed := func(e plan.Expr) bool { return e == nil || isConst(e) }
	plan.Visitor{
		Query: func(q *plan.Query) {
			proof = proof && isFixed(q.Limit) && isFixed(q.Offset) && !slices.ContainsFunc(q.With, func(cte *plan.CTE) bool { return cte.Recursive })
		},
		Expr: func(e plan.Expr) bool {
			proof = proof && revealsNothing(e)
			return proof
		},
	}.WalkQuery(q)
	return proof
}

// revealsNothing reports whether e, apart from its operands, is known to give a
// value for any input, and to do nothing else.
func revealsNothing(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Const, *plan.Ref, *plan.Logic, *plan.Not, *plan.IsNull, *plan.Case:
		return true
	case *plan.NotDistinct, *plan.InList, *plan.Choice:
		return compareSafely(plan.Operands(e))
	case *plan.Call:
		_, compares := comparisons[e.Func.Name]
		return compares && compareSafely(e.Operands)
	case *plan.Cast:
		return e.T.HasRoomFor(e.Arg.Type())
	case *plan.Subquery:
		return e.Kind == plan.ExistsSubquery || e.Kind == plan.AnySubquery && compareSafely([]plan.Expr{e.Left, standIn(e.Query, 0)})
	case *plan.Aggregate:
		name := e.Func.Name
		return e.Over == nil && (name == "count" || (name == "min" || name == "max") && compareSafely(e.Operands) ||
			name == "sum" && summable(e.Operands[0].Type()).HasRoomFor(e.Operands[0].Type()))
	}
	return false
}

// summable is a type like t whose values cannot overflow a sum.
func summable(t types.Type) types.Type {
	const rowDigits = 12
	return types.Decimal(max(types.MaxDigits-rowDigits, int(t.Scale)), int(t.Scale))
}

var plainKinds = []types.Kind{
	types.Bool, types.Int1, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Text, types.Varchar, types.Char,
	types.Name, types.Bytea, types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.UUID,
}

// compareSafely reports whether the operands have a common form that none can overflow.
func compareSafely(operands []plan.Expr) bool {
	first := operands[0].Type()
	return !slices.ContainsFunc(operands, func(e plan.Expr) bool {
		t := e.Type()
		if t.Kind == types.Numeric && first.Kind == types.Numeric {
			common := types.Decimal(types.MaxDigits, int(max(t.Scale, first.Scale)))
			return !common.HasRoomFor(t) || !common.HasRoomFor(first)
		}
		return t.Kind != first.Kind || !slices.Contains(plainKinds, t.Kind)
	})
}
