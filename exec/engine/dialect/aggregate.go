package dialect

import (
	"math"
	"slices"
	"strings"

	"acidgate/exec/engine/native"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func (p *printer) aggregate(e *plan.Aggregate) string {
	defer p.unguarded()()
	clauses := native.Clauses{Distinct: e.Distinct, Filter: p.optional(e.Filter)}
	if e.Over != nil {
		clauses.Windowed = true
		clauses.Over, clauses.OrderBy = p.over(e)
	}
	volatileFilter := e.Filter != nil && plan.Contains(e.Filter, plan.IsVolatile)
	// DuckDB computes the arguments also for the rows that FILTER drops.
	guarded := func(part plan.Expr, text string) string {
		switch {
		case e.Filter == nil || !mayFail(part):
			return text
		case !volatileFilter:
			return "(CASE WHEN " + clauses.Filter + " THEN " + text + " END)"
		case plan.Contains(part, plan.HasEffect):
			return p.unsupported("a function with an effect in an aggregate whose FILTER is volatile")
		}
		return text
	}
	if e.Filter != nil {
		p.guards = []guard{{when: e.Filter}}
	}
	operand := p.operand
	if _, spread := builtin.Spreads[e.Func.Name]; spread || e.Func.Name == "sum" || e.Func.Name == "avg" {
		operand = p.narrowed
	}
	operands := make([]native.Operand, len(e.Operands))
	for i, part := range e.Operands {
		operands[i] = operand(part)
		if direct := e.Func.Class == builtin.OrderedSet && i < len(operands)-1; !direct {
			operands[i].SQL = guarded(part, operands[i].SQL)
			operands[i].Volatile = operands[i].Volatile || volatileFilter
		}
	}
	if e.Func.Name == "count" && e.Distinct {
		operands[0].SQL, operands[0].Type = p.sortKey(operands[0].SQL, operands[0].Type), types.SortKeyType(operands[0].Type)
	}
	if clauses.Sort = sortByOperands(e); clauses.Sort == nil && showsOrder(e) && len(e.OrderBy) > 0 {
		clauses.OrderBy = p.sortKeys(e.OrderBy, func(key plan.Expr) string {
			if i := plan.Index(e.Operands, key); i >= 0 {
				return p.sortKey(operands[i].SQL, key.Type())
			}
			return guarded(key, p.comparable(key))
		})
	}
	text, err := native.Aggregate(e.Call, operands, clauses, p)
	if err != nil {
		return p.fail(err)
	}
	return text
}

// showsOrder reports whether the result of an aggregate depends on the order of its input.
func showsOrder(e *plan.Aggregate) bool {
	return e.Collects() || e.Func.Class == builtin.OrderedSet || e.Result.IsFloat()
}

// sortByOperands returns the order of an aggregate's input, if DuckDB cannot be left to sort it.
// PostgreSQL sorts a DISTINCT one by all its arguments, and computes a volatile key only once.
func sortByOperands(e *plan.Aggregate) (keys []native.OperandKey) {
	if !e.Collects() && e.Func.Class != builtin.OrderedSet {
		return nil
	}
	volatile := false
	for _, key := range e.OrderBy {
		place := plan.Index(e.Operands, key.Expr)
		if place < 0 {
			return nil
		}
		volatile = volatile || plan.Contains(key.Expr, plan.IsVolatile)
		keys = append(keys, native.OperandKey{Place: place, Direction: key.Direction()})
	}
	if !e.Distinct && !volatile {
		return nil
	}
	for place := 0; e.Distinct && place < len(e.Operands); place++ {
		if !slices.ContainsFunc(keys, func(key native.OperandKey) bool { return key.Place == place }) {
			keys = append(keys, native.OperandKey{Place: place})
		}
	}
	return keys
}

func (p *printer) window(w *plan.Window) string {
	keys := each(w.OrderBy, func(key plan.SortKey) string { return p.comparable(key.Expr) + direction(key) })
	if mayPassBigint(w) {
		keys[0] = "CAST(" + p.expr(w.OrderBy[0].Expr) + " AS HUGEINT)" + direction(w.OrderBy[0])
	}
	text := clause("PARTITION BY", list(each(w.PartitionBy, p.comparable))) + clause("ORDER BY", list(keys))
	if f := w.Frame; f != nil {
		text += " " + f.Unit + " BETWEEN " + p.frameBound(f.Start, "starting") + " AND " + p.frameBound(f.End, "ending") + clause("EXCLUDE", f.Exclude)
	}
	return strings.TrimSpace(text)
}

// frameBound checks an offset that the planner could not.
func (p *printer) frameBound(b plan.FrameBound, end string) string {
	if b.Offset == nil || areConstants([]plan.Expr{b.Offset}) {
		return p.optional(b.Offset) + " " + b.Keywords
	}
	if plan.Contains(b.Offset, plan.IsVolatile) {
		return p.unsupported("a volatile offset of a window frame")
	}
	offset, zero := p.expr(b.Offset), native.Literal(b.Offset.Type(), types.NewInt(0))
	return "(CASE WHEN " + offset + " IS NULL THEN " + native.Raise(sqlerr.NullValueNotAllowed, "frame "+end+" offset must not be null") +
		" WHEN " + offset + " < " + zero + " THEN " + native.Raise(sqlerr.InvalidPrecedingOrFollowingSize, "frame "+end+" offset must not be negative") +
		" ELSE " + offset + " END) " + b.Keywords
}

// mayPassBigint reports whether a bound of a RANGE frame over integers may lie beyond them.
func mayPassBigint(w *plan.Window) bool {
	if w.Frame == nil || w.Frame.Unit != "RANGE" {
		return false
	}
	return slices.ContainsFunc([]plan.Expr{w.Frame.Start.Offset, w.Frame.End.Offset}, func(offset plan.Expr) bool {
		if offset == nil || !offset.Type().IsInteger() {
			return false
		}
		c, constant := offset.(*plan.Const)
		return !constant || c.Value().Int() > math.MaxInt32 || w.OrderBy[0].Expr.Type().Kind == types.Int8
	})
}
