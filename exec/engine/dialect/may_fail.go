package dialect

// What cannot fail needs no guard, and a guarded subquery takes many times as long as a bare one.

import (
	"slices"
	"strings"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// mayFail reports whether e is not known to give a value for any row.
func mayFail(e plan.Expr) bool {
	return queryMayFail(&plan.Query{Select: &plan.Select{Outputs: []plan.Expr{e}}}) || plan.Contains(e, hasQuery)
}

func queryMayFail(q *plan.Query) (found bool) {
	plan.Visitor{Expr: func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Call:
			found = found || !neverFails(e)
		case *plan.Cast:
			found = found || !e.T.HasRoomFor(e.Arg.Type())
		case *plan.Subquery:
			found = found || e.Kind == plan.ScalarSubquery && !hasOneRow(e.Query)
		}
		return !found
	}}.WalkQuery(q)
	return found
}

// totalOnText are the functions that take any text.
var totalOnText = strings.Fields("lower upper length char_length octet_length btrim ltrim rtrim left right starts_with strpos position md5")

func neverFails(call *plan.Call) bool {
	if strings.Trim(call.Func.Name, "!*") == "~~" {
		// LIKE fails only on an escape character at the end of its pattern.
		pattern, constant := call.Operands[1].(*plan.Const)
		return constant && !strings.HasSuffix(pattern.Value().Str(), `\`)
	}
	return isComparison(call) || hasRoomForAnyResult(call) || slices.Contains(totalOnText, call.Func.Name) && call.Operands[0].Type().IsString()
}

// hasRoomForAnyResult reports whether a call is arithmetic on exact numbers that can neither overflow nor divide by zero.
func hasRoomForAnyResult(call *plan.Call) bool {
	if call.Func.Class != builtin.Operator || len(call.Operands) != 2 || call.Result.Kind != types.Numeric && !call.Result.IsInteger() {
		return false
	}
	if isExactArithmetic(call) {
		// The type of such a result has all the digits that it can need, unless those are too many.
		return call.Result.Precision < types.MaxDigits && (call.Func.Name != "*" || call.Result.Scale == call.Args[0].Scale+call.Args[1].Scale)
	}
	divisor, constant := call.Operands[1].(*plan.Const)
	if !constant || call.Func.Name != "/" && call.Func.Name != "%" {
		return false
	}
	if call.Result.IsInteger() {
		return divisor.Value().Int() > 0
	}
	// A quotient by 1 or more has no more digits before the point than its dividend.
	dividend := call.Args[0]
	return call.Func.Name == "/" && dividend.Precision > 0 && dividend.Precision-dividend.Scale < call.Result.Precision-call.Result.Scale &&
		!divisor.IsNull() && types.Compare(call.Args[1], divisor.Value(), types.DecimalFromInt(1)) >= 0
}

func isComparison(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && call.Func.Class == builtin.Operator && slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, call.Func.Name)
}
