package planner

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The bits of WindowDef.FrameOptions. Each bit for a frame's end is twice
// that for its start.
const (
	frameGiven              = 0x1
	frameRows               = 0x4
	frameGroups             = 0x8
	frameUnboundedPreceding = 0x20
	frameUnboundedFollowing = 0x80
	frameCurrentRow         = 0x200
	framePreceding          = 0x800
	frameFollowing          = 0x2000
	frameExcludeCurrentRow  = 0x8000
	frameExcludeGroup       = 0x10000
	frameExcludeTies        = 0x20000
)

var (
	frameBounds = map[int32]string{
		frameUnboundedPreceding: "UNBOUNDED PRECEDING", frameUnboundedFollowing: "UNBOUNDED FOLLOWING",
		frameCurrentRow: "CURRENT ROW", framePreceding: "PRECEDING", frameFollowing: "FOLLOWING",
	}
	frameUnits      = map[int32]string{frameRows: "ROWS", frameGroups: "GROUPS"}
	frameExclusions = map[int32]string{frameExcludeCurrentRow: "CURRENT ROW", frameExcludeGroup: "GROUP", frameExcludeTies: "TIES"}
)

func frameWord(words map[int32]string, options int32, otherwise string) string {
	for bit, word := range words {
		if options&bit != 0 {
			return word
		}
	}
	return otherwise
}

// windowClause binds WINDOW name AS (...), ...
func (b *binder) windowClause(s scope, nodes []*pg.Node) {
	s.block.windows = map[string]*plan.Window{}
	for _, node := range nodes {
		def := node.GetWindowDef()
		if s.block.windows[def.Name] != nil {
			fail(def.Location, sqlerr.WindowingError, `window "%s" is already defined`, def.Name)
		}
		s.block.windows[def.Name] = b.window(s, def)
	}
}

func (b *binder) over(s scope, def *pg.WindowDef) *plan.Window {
	if def.Name != "" {
		return s.namedWindow(def.Name, def.Location)
	}
	return b.window(s, def)
}

func (s scope) namedWindow(name string, location int32) *plan.Window {
	w := s.block.windows[name]
	if w == nil {
		fail(location, sqlerr.UndefinedObject, `window "%s" does not exist`, name)
	}
	return w
}

func (b *binder) window(s scope, def *pg.WindowDef) *plan.Window {
	s = s.in(inWindow)
	w := &plan.Window{}
	if def.Refname != "" {
		*w = *s.namedWindow(def.Refname, def.Location)
		switch {
		case len(def.PartitionClause) > 0:
			fail(def.Location, sqlerr.WindowingError, `cannot override PARTITION BY clause of window "%s"`, def.Refname)
		case len(def.OrderClause) > 0 && len(w.OrderBy) > 0:
			fail(def.Location, sqlerr.WindowingError, `cannot override ORDER BY clause of window "%s"`, def.Refname)
		case w.Frame != nil:
			fail(def.Location, sqlerr.WindowingError, `cannot copy window "%s" because it has a frame clause`, def.Refname)
		}
	}
	key := func(node *pg.Node) plan.Expr { return b.typed(b.expr(s, node)) }
	for _, node := range def.PartitionClause {
		e := key(node)
		needComparable("=", e.Type(), at(node))
		w.PartitionBy = append(w.PartitionBy, e)
	}
	if len(def.OrderClause) > 0 {
		w.OrderBy = b.sortKeys(def.OrderClause, key)
	}
	if def.FrameOptions&frameGiven != 0 {
		w.Frame = b.frame(s, def, w)
	}
	return w
}

func (b *binder) frame(s scope, def *pg.WindowDef, w *plan.Window) *plan.Frame {
	f := &plan.Frame{
		Unit:    frameWord(frameUnits, def.FrameOptions, "RANGE"),
		Exclude: frameWord(frameExclusions, def.FrameOptions, ""),
		Start:   plan.FrameBound{Keywords: frameWord(frameBounds, def.FrameOptions, "")},
		End:     plan.FrameBound{Keywords: frameWord(frameBounds, def.FrameOptions>>1, "")},
	}
	if f.Unit == "GROUPS" && len(w.OrderBy) == 0 {
		fail(def.Location, sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
	}
	offset := func(node *pg.Node, end string) plan.Expr {
		if node == nil {
			return nil
		}
		e := b.rowless(s.in(clause{name: "window " + f.Unit}), node, f.Unit)
		if f.Unit == "RANGE" {
			e = b.rangeOffset(e, w, def.Location, at(node))
		} else {
			e = b.argumentOf(f.Unit, e, int8Type, at(node))
		}
		if c, ok := e.(*plan.Const); ok && c.IsNull() {
			fail(nowhere, sqlerr.NullValueNotAllowed, "frame %s offset must not be null", end)
		} else if ok && b.isNegative(c) {
			fail(nowhere, sqlerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", end)
		}
		return e
	}
	f.Start.Offset, f.End.Offset = offset(def.StartOffset, "starting"), offset(def.EndOffset, "ending")
	return f
}

func (b *binder) isNegative(c *plan.Const) bool {
	return b.measure(c, func(v types.Value) int { return min(types.Compare(c.T, v, types.NewInt(0)), 0) }) < 0
}

// rangeOffset gives the offset of a RANGE frame the type that its sort key needs.
func (b *binder) rangeOffset(e plan.Expr, w *plan.Window, window int32, location where) plan.Expr {
	if len(w.OrderBy) != 1 {
		fail(window, sqlerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	}
	key := w.OrderBy[0].Expr.Type()
	var t types.Type
	switch {
	case key.IsInteger():
		t = int8Type
	case key.IsFloat():
		t = types.Of(types.Float8)
	case key.Kind == types.Numeric:
		t = types.Of(types.Numeric)
	case key.Kind == types.Date, key.Kind == types.Timestamp, key.Kind == types.TimestampTZ, key.Kind == types.Interval:
		t = types.Of(types.Interval)
	default:
		unsupported(location(), "RANGE with offset PRECEDING/FOLLOWING for column type %s", key.Name())
	}
	if !canCast(e.Type(), t, types.Implicit) {
		unsupported(location(), "RANGE with offset PRECEDING/FOLLOWING for column type %s and offset type %s", key.Name(), e.Type().Name())
	}
	e = b.convert(e, t)
	if c, ok := e.(*plan.Const); ok && key.Kind == types.TimestampTZ && b.env.Session.Zone.String() != "UTC" {
		if span := c.Value().Interval(); span.Days != 0 || span.Months != 0 {
			check(location(), sqlerr.Unsupported("a RANGE of days or months over timestamptz, in a time zone other than UTC,").
				WithHint("Give the offset in hours, or order by the value cast to timestamp."))
		}
	}
	return e
}
