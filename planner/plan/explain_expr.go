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

func (x *Explainer) exprs(list []Expr) string { return x.joined(list, ", ") }

func (x *Explainer) joined(list []Expr, separator string) string {
	return strings.Join(x.texts(list), separator)
}

func (x *Explainer) texts(list []Expr) (texts []string) {
	for _, e := range list[:min(len(list), longestShown)] {
		texts = append(texts, x.Expr(e))
	}
	if len(list) > longestShown {
		texts = append(texts, "...")
	}
	return texts
}

func (x *Explainer) keys(keys []SortKey) []string {
	texts := make([]string, len(keys))
	for i, key := range keys {
		if texts[i] = x.Expr(key.Expr); key.Descending {
			texts[i] += " DESC"
		}
	}
	return texts
}

// Flat is Expr for a plan in which subqueries have become joins.
func (x *Explainer) Flat(e Expr) string {
	x.flat = true
	defer func() { x.flat = false }()
	return x.Expr(e)
}

// Expr returns e for people to read; nil gives "".
func (x *Explainer) Expr(e Expr) string {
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
			return "(" + e.Func.Name + " " + x.Expr(e.Operands[0]) + ")"
		}
		return "(" + x.joined(e.Operands, " "+e.Func.Name+" ") + ")"
	case *Cast:
		if !e.Explicit {
			return x.Expr(e.Arg)
		}
		return x.Expr(e.Arg) + "::" + e.T.String()
	case *Logic:
		if e.Or {
			return "(" + x.joined(e.Operands, " OR ") + ")"
		}
		return "(" + x.joined(e.Operands, " AND ") + ")"
	case *Not:
		return "(NOT " + x.Expr(e.Arg) + ")"
	case *IsNull:
		return "(" + x.Expr(e.Arg) + " IS NULL)"
	case *NotDistinct:
		return "(" + x.joined(Operands(e), " IS NOT DISTINCT FROM ") + ")"
	case *InList:
		return "(" + x.Expr(e.Arg) + " IN (" + x.exprs(e.List) + "))"
	case *Case:
		text := "CASE"
		for _, w := range e.Whens {
			text += " WHEN " + x.Expr(w.Condition) + " THEN " + x.Expr(w.Result)
		}
		return text + " ELSE " + x.Expr(e.Else) + " END"
	case *Choice:
		return choiceNames[e.Op] + "(" + x.exprs(e.Operands) + ")"
	case *Let:
		return x.Expr(e.Body) + " WITH value = " + x.Expr(e.Value)
	case *Construct:
		if e.T.Kind == types.Array {
			return "ARRAY[" + x.exprs(e.Parts) + "]"
		}
		return "ROW(" + x.exprs(e.Parts) + ")"
	case *FieldOf:
		return "(" + x.Expr(e.Arg) + ")." + e.Arg.Type().Fields[e.Field].Name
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

func (x *Explainer) constant(c *Const) string {
	if c.Value().IsNull() {
		return "NULL"
	}
	if c.T.Kind == types.Bool {
		return fmt.Sprint(c.Value().Bool())
	}
	text := string(types.AppendText(nil, c.T, c.Value(), x.Zone))
	if c.T.IsNumber() {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// ref looks through the unnamed subqueries that the planner adds.
func (x *Explainer) ref(e *Ref) string {
	rel, name := e.Relation, e.Relation.Columns[e.Column].Name
	switch {
	case rel.Name != "":
		return rel.Name + "." + name
	case name != "" || rel.Query == nil || rel.Query.Select == nil:
		return name
	}
	return x.Expr(rel.Query.Select.Outputs[e.Column])
}

func (x *Explainer) subquery(e *Subquery) string {
	left, name := x.Expr(e.Left), "(subquery)"
	if !x.flat {
		name = fmt.Sprintf("(SubPlan %d)", x.Mention(e.Query))
	}
	if e.Kind == AnySubquery {
		return "(" + left + " " + e.Comparison + " ANY " + name + ")"
	}
	return subqueryNames[e.Kind] + name
}
