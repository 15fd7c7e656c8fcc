package dialect

import (
	"strings"

	"acidgate/planner/builtin"
	"acidgate/planner/plan"
)

// DuckDB may end a frame of RANGE BETWEEN UNBOUNDED PRECEDING AND n PRECEDING
// among rows that sort equal. In the opposite order the same rows are those from
// n FOLLOWING on, and it finds them rightly.

// mirrored returns the opposite window of a call that reads such a frame, or nil.
func mirrored(e *plan.Aggregate) *plan.Window {
	f := e.Over.Frame
	readsFrame := e.Func.Class != builtin.Window || strings.HasSuffix(e.Func.Name, "_value")
	if !readsFrame || f == nil || f.Unit != "RANGE" || f.Start.Keywords != "UNBOUNDED PRECEDING" || f.End.Keywords != "PRECEDING" {
		return nil
	}
	key := e.Over.OrderBy[0]
	return &plan.Window{
		PartitionBy: e.Over.PartitionBy,
		OrderBy:     []plan.SortKey{{Expr: key.Expr, Descending: !key.Descending, NullsFirst: !key.NullsFirst}},
		Frame: &plan.Frame{
			Unit: f.Unit, Exclude: f.Exclude,
			Start: plan.FrameBound{Offset: f.End.Offset, Keywords: "FOLLOWING"}, End: plan.FrameBound{Keywords: "UNBOUNDED FOLLOWING"},
		},
	}
}

// over returns the window of a call, and the order in which it must read the frame if that is another.
func (p *printer) over(e *plan.Aggregate) (window, order string) {
	mirror := mirrored(e)
	if mirror == nil {
		return p.window(e.Over), ""
	}
	if e.Func.Class == builtin.Window || e.Collects() || e.Result.IsNested() {
		if mirror.Frame.Exclude != "" {
			p.unsupported("EXCLUDE in a RANGE frame from UNBOUNDED PRECEDING to an offset PRECEDING, for function " + e.Func.Name + ",")
		}
		order = p.sortKeys(e.Over.OrderBy, p.comparable)
	}
	return p.window(mirror), order
}
