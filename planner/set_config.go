package planner

// In PostgreSQL, set_config takes effect at once, in the middle of its statement.
// Here a statement is bound, and partly computed, under the settings that it starts
// with, and the engine computes a column at a time. So a statement that could
// notice its own change is refused, unless it is one row of calls that run in turn.

import (
	"slices"
	"strings"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
)

// settingCalls has the names given to set_config and current_setting, in lower
// case. One that is not a constant is anySetting.
type settingCalls struct{ set, read []string }

const anySetting = ""

// ambientSettings change what expressions give without being named in them.
var ambientSettings = []string{"timezone", "search_path", "role", "session_authorization"}

// noteSettingCall returns the call to make. A current_setting that follows a
// set_config cannot be folded.
func (b *binder) noteSettingCall(call *builtin.Call, operands []plan.Expr) *builtin.Call {
	if !isSettingCall(call) {
		return call
	}
	name := anySetting
	if c, ok := operands[0].(*plan.Const); ok {
		name = strings.ToLower(c.Value().Str())
	}
	if call.Func.Name == "set_config" {
		b.settings.set = append(b.settings.set, name)
		return call
	}
	if b.settings.read = append(b.settings.read, name); len(b.settings.set) == 0 {
		return call
	}
	late, f := *call, *call.Func
	late.Func, f.Volatile = &f, true
	return &late
}

func isSettingCall(call *builtin.Call) bool {
	return call.Func.Name == "set_config" || call.Func.Name == "current_setting"
}

func (b *binder) checkSettingCalls(s *plan.Statement) {
	maySet := func(name string) bool {
		return slices.ContainsFunc(b.settings.set, func(set string) bool { return set == name || set == anySetting || name == anySetting })
	}
	if len(b.settings.set) == 0 || b.describing {
		return
	}
	var sel *plan.Select
	if s.Write == nil {
		sel = s.Query.Select
	}
	if slices.ContainsFunc(b.settings.read, maySet) && !runsInTurn(sel) || slices.ContainsFunc(ambientSettings, maySet) && !onlySettings(sel) {
		check(nowhere, sqlerr.Unsupported("set_config in a statement whose other parts may depend on that setting").
			WithHint("Call set_config in a statement of its own, before the one that needs it."))
	}
}

// runsInTurn reports whether sel computes one row, from left to right.
func runsInTurn(sel *plan.Select) bool {
	return sel != nil && len(sel.From) == 0 && sel.Where == nil && !sel.Grouped && !slices.ContainsFunc(sel.Outputs, func(e plan.Expr) bool {
		return plan.Contains(e, func(part plan.Expr) bool { _, sub := part.(*plan.Subquery); return sub || plan.IsSetReturning(part) })
	})
}

// onlySettings reports whether each column of sel is about a setting.
func onlySettings(sel *plan.Select) bool {
	return sel != nil && !slices.ContainsFunc(sel.Outputs, func(e plan.Expr) bool {
		return !plan.Contains(e, func(part plan.Expr) bool { call, ok := part.(*plan.Call); return ok && isSettingCall(call.Call) })
	})
}
