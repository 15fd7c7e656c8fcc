package dialect

import (
	"fmt"
	"strconv"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

var choiceFunctions = map[plan.ChoiceOp]string{plan.Greatest: "greatest", plan.Least: "least"}

func (p *printer) exprs(list []plan.Expr) []string { return each(list, p.expr) }

func (p *printer) optional(e plan.Expr) string {
	if e == nil {
		return ""
	}
	return p.expr(e)
}

// expr returns SQL that can be an operand as it stands, and whose DuckDB type
// is exactly that of e.
func (p *printer) expr(e plan.Expr) string {
	if column := p.groupColumn(e); column != "" {
		return column
	}
	switch e := e.(type) {
	case *plan.Const:
		return p.constant(e.T, e.Value())
	case *plan.Ref:
		return p.prefixes[e.Relation] + columnName(e.Column)
	case *plan.Call:
		if plan.IsSetReturning(e) {
			return "unnest(" + p.call(e) + ")"
		}
		if e.Func.Name == "random" {
			// DuckDB takes two equal conditions or aggregates for one. Calls into Go all differ anyway.
			return "least(" + p.call(e) + ", " + p.newName("") + ")"
		}
		return p.call(e)
	case *plan.Cast:
		return p.cast(e)
	case *plan.Logic:
		return p.logic(e, false)
	case *plan.Not:
		return "(NOT " + p.expr(e.Arg) + ")"
	case *plan.IsNull:
		return "(" + p.expr(e.Arg) + " IS NULL)"
	case *plan.NotDistinct:
		return "(" + p.expr(e.Left) + " IS NOT DISTINCT FROM " + p.expr(e.Right) + ")"
	case *plan.InList:
		return p.inList(e)
	case *plan.Case:
		return p.caseExpr(e)
	case *plan.Choice:
		return p.choice(e)
	case *plan.Let:
		name := nameOf(p, p.bounds, e.Bound, "v")
		return "list_extract(list_transform(list_value(" + p.expr(e.Value) + "), lambda " + name + ": " + p.expr(e.Body) + "), 1)"
	case *plan.Bound:
		return p.bounds[e]
	case *plan.Construct:
		return p.construct(e)
	case *plan.FieldOf:
		return typed("struct_extract("+p.expr(e.Arg)+", 'f"+strconv.Itoa(e.Field)+"')", e.Type())
	case volatileTruth:
		return "(random() < 2)"
	case *plan.Subquery:
		return p.subquery(e)
	case *plan.Aggregate:
		return p.aggregate(e)
	}
	return p.fail(fmt.Errorf("cannot run a plan that holds a %T", e))
}

func (p *printer) choice(e *plan.Choice) string {
	if e.Op != plan.Coalesce {
		return choiceFunctions[e.Op] + "(" + list(p.exprs(e.Operands)) + ")"
	}
	texts, found := []string{p.expr(e.Operands[0])}, []plan.Expr(nil)
	for i, operand := range e.Operands[1:] {
		found = append(found, &plan.Not{Arg: &plan.IsNull{Arg: e.Operands[i]}})
		texts = append(texts, p.under(guard{unless: found}, operand, p.expr))
	}
	return "coalesce(" + list(texts) + ")"
}

func (p *printer) construct(e *plan.Construct) string {
	parts := p.exprs(e.Parts)
	if e.T.Kind == types.Array {
		return "list_value(" + list(parts) + ")"
	}
	for i, part := range parts {
		parts[i] = "f" + strconv.Itoa(i) + " := " + part
	}
	return "struct_pack(" + list(parts) + ")"
}
