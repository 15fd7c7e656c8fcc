package plan

import (
	"fmt"
	"strings"

	"acidgate/planner/builtin"
	"acidgate/sql/types"
)

// longestShown is where EXPLAIN cuts a list short.
const longestShown = 20

var (
	choiceNames   = map[ChoiceOp]string{Coalesce: "COALESCE", Greatest: "GREATEST", Least: "LEAST"}
	subqueryNames = map[SubqueryKind]string{ExistsSubquery: "EXISTS", ArraySubquery: "ARRAY"}
)

func (x *explainer) exprs(list []Expr) string { return x.joined(list, ", ") }

func (x *explainer) joined(list []Expr, separator string) string {
	var texts []string
	for _, e := range list[:min(len(list), longestShown)] {
		texts = append(texts, x.expr(e))
	}
	if len(list) > longestShown {
		texts = append(texts, "...")
	}
	return strings.Join(texts, separator)
}

func (x *explainer) keys(keys []SortKey) string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		if texts[i] = x.expr(key.Expr); key.Descending {
			texts[i] += " DESC"
		}
	}
	return strings.Join(texts, ", ")
}

// expr returns e for people to read; nil gives "".
func (x *explainer) expr(e Expr) string {
	switch e := e.(type) {
	case nil:
		return ""
	case *Const:
		return x.constant(e)
	case *Param:
		return fmt.Sprintf("$%d", e.Number)
	case *Ref:
		return x.ref(e)
	case *Call:
		switch {
		case e.Func.Class != builtin.Operator:
			return e.Func.Name + "(" + x.exprs(e.Operands) + ")"
		case len(e.Operands) == 1:
			return "(" + e.Func.Name + " " + x.expr(e.Operands[0]) + ")"
		}
		return "(" + x.joined(e.Operands, " "+e.Func.Name+" ") + ")"
	case *Cast:
		if !e.Explicit {
			return x.expr(e.Arg)
		}
		return x.expr(e.Arg) + "::" + e.T.String()
	case *Logic:
		if e.Or {
			return "(" + x.joined(e.Operands, " OR ") + ")"
		}
		return "(" + x.joined(e.Operands, " AND ") + ")"
	case *Not:
		return "(NOT " + x.expr(e.Arg) + ")"
	case *IsNull:
		return "(" + x.expr(e.Arg) + " IS NULL)"
	case *NotDistinct:
		return "(" + x.joined(Operands(e), " IS NOT DISTINCT FROM ") + ")"
	case *InList:
		return "(" + x.expr(e.Arg) + " IN (" + x.exprs(e.List) + "))"
	case *Case:
		text := "CASE"
		for _, w := range e.Whens {
			text += " WHEN " + x.expr(w.Condition) + " THEN " + x.expr(w.Result)
		}
		return text + " ELSE " + x.expr(e.Else) + " END"
	case *Choice:
		return choiceNames[e.Op] + "(" + x.exprs(e.Operands) + ")"
	case *Let:
		return x.expr(e.Body) + " WITH value = " + x.expr(e.Value)
	case *Construct:
		if e.T.Kind == types.Array {
			return "ARRAY[" + x.exprs(e.Parts) + "]"
		}
		return "ROW(" + x.exprs(e.Parts) + ")"
	case *FieldOf:
		return "(" + x.expr(e.Arg) + ")." + e.Arg.Type().Fields[e.Field].Name
	case *Subquery:
		return x.subquery(e)
	case *Aggregate:
		if len(e.Operands) == 0 && e.Over == nil {
			return e.Func.Name + "(*)"
		}
		return e.Func.Name + "(" + x.exprs(e.Operands) + ")"
	case *Grouping:
		return "GROUPING(" + x.exprs(e.Keys) + ")"
	}
	return "value"
}

func (x *explainer) constant(c *Const) string {
	if c.Value().IsNull() {
		return "NULL"
	}
	if c.T.Kind == types.Bool {
		return fmt.Sprint(c.Value().Bool())
	}
	text := string(types.AppendText(nil, c.T, c.Value(), x.zone))
	if c.T.IsNumber() {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// ref looks through the unnamed subqueries that the planner adds.
func (x *explainer) ref(e *Ref) string {
	rel, name := e.Relation, e.Relation.Columns[e.Column].Name
	switch {
	case rel.Name != "":
		return rel.Name + "." + name
	case name != "" || rel.Query == nil || rel.Query.Select == nil:
		return name
	}
	return x.expr(rel.Query.Select.Outputs[e.Column])
}

func (x *explainer) subquery(e *Subquery) string {
	left := x.expr(e.Left)
	x.subplans = append(x.subplans, e.Query)
	name := fmt.Sprintf("(SubPlan %d)", x.shown+len(x.subplans))
	if e.Kind == AnySubquery {
		return "(" + left + " " + e.Comparison + " ANY " + name + ")"
	}
	return subqueryNames[e.Kind] + name
}
