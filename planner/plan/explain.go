package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The types of step that a block has above its FROM and WHERE.
const (
	AggregateStep = "Aggregate"
	WindowStep    = "WindowAgg"
	DistinctStep  = "Unique"
	SortStep      = "Sort"
	LimitStep     = "Limit"
)

const ctePrefix = "CTE "

// Explainer makes the steps of one statement. Written gives them as the statement
// has them. An executor uses the other methods to give those that it ran.
type Explainer struct {
	Zone *time.Location
	// Note adds to a scan's step what it reads and skips.
	Note func(*Scan, *Step)
	// Inner, if set, gives the steps of a subquery in place of Written.
	Inner func(*Query) *Step

	// numbers has the subqueries that have been named, and pending those of them that have no step yet.
	numbers map[*Query]int
	pending []*Query
	// flat says that subqueries get no names.
	flat bool
}

// Above returns a new step over child, which may be nil.
func (x *Explainer) Above(child *Step, kind, title string, details ...Detail) *Step {
	s := &Step{Type: kind, Title: title}
	if child != nil {
		s.Children = []*Step{child}
	}
	x.Describe(s, details...)
	return s
}

// Describe adds details to a step, and as its children the subqueries that they name.
func (x *Explainer) Describe(s *Step, details ...Detail) {
	for _, d := range details {
		s.Add(d)
	}
	pending := x.pending
	x.pending = nil
	for _, q := range pending {
		s.Children = append(s.Children, subplan(fmt.Sprintf("SubPlan %d", x.numbers[q]), x.inner(q)))
	}
}

// Add adds a detail. A second Filter or Output becomes a part of the first.
func (s *Step) Add(d Detail) {
	switch i := slices.IndexFunc(s.Details, func(other Detail) bool { return other.Label == d.Label }); {
	case len(d.members) == 0:
	case i >= 0 && d.Label == "Filter":
		s.Details[i] = Text(d.Label, "("+s.Details[i].Text+" AND "+d.Text+")")
	case i >= 0 && d.Label == "Output":
		s.Details[i] = List(d.Label, slices.Concat(s.Details[i].members[0].value.([]string), d.members[0].value.([]string)))
	default:
		s.Details = append(s.Details, d)
	}
}

func subplan(name string, s *Step) *Step {
	s.Subplan = name
	return s
}

// AddCTE gives a step the steps of a CTE that it or one beneath it reads.
func (s *Step) AddCTE(name string, steps *Step) {
	s.Children = append(s.Children, subplan(ctePrefix+name, steps))
}

// Mention has the next step that is described show a subquery, unless some step does already.
func (x *Explainer) Mention(q *Query) (number int) {
	if x.numbers == nil {
		x.numbers = map[*Query]int{}
	}
	if x.numbers[q] == 0 {
		x.numbers[q], x.pending = len(x.numbers)+1, append(x.pending, q)
	}
	return x.numbers[q]
}

func (x *Explainer) inner(q *Query) *Step {
	if x.Inner != nil {
		return x.Inner(q)
	}
	return x.Written(q)
}

// Capitalized returns a keyword as a title has it.
func Capitalized(keyword string) string { return keyword[:1] + strings.ToLower(keyword[1:]) }

// Statement returns the top step of a statement, given that of its query.
func (x *Explainer) Statement(s *Statement, query *Step) *Step {
	w := s.Write
	if w == nil {
		return query
	}
	title := Capitalized(w.Verb)
	if w.Overwrite {
		title += " Overwrite"
	}
	return x.Above(query, "ModifyTable", title+" on "+w.Name, append(identity(w.Name, ""), Property("Operation", Capitalized(w.Verb)))...)
}

func identity(qualified, alias string) []Detail {
	schema, name, _ := strings.Cut(qualified, ".")
	if alias == "" {
		alias = name
	}
	return []Detail{Property("Relation Name", name), Property("Schema", schema), Property("Alias", alias)}
}

// Written returns the steps of a query, with its joins in the order of its text.
func (x *Explainer) Written(q *Query) (s *Step) {
	if op := q.SetOp; op != nil {
		s = &Step{Type: "SetOp", Title: Capitalized(op.Op), Children: []*Step{x.Written(op.Left), x.Written(op.Right)}}
		if op.All {
			s.Title += " All"
		}
		if s.Title == "Union All" {
			s.Type = "Append"
		} else {
			s.Add(Property("Command", s.Title))
		}
	} else {
		s = x.Finished(q, x.filtered(q.Select))
	}
	for _, cte := range q.With {
		s.AddCTE(cte.Name, x.Written(cte.Query))
	}
	return s
}

func (x *Explainer) filtered(sel *Select) *Step {
	s := &Step{Type: "Join", Title: "Join"}
	for _, from := range sel.From {
		s.Children = append(s.Children, x.from(from))
	}
	switch len(s.Children) {
	case 0:
		s.Type, s.Title = "Result", "Result"
	case 1:
		s = s.Children[0]
	}
	x.Describe(s, Text("Filter", x.Expr(sel.Where)))
	return s
}

// Finished returns the top step of a block, given the one that gives the rows of its FROM and WHERE.
func (x *Explainer) Finished(q *Query, s *Step) *Step {
	sel := q.Select
	if sel.Grouped {
		s = x.Above(s, AggregateStep, "Aggregate", List("Group Key", x.texts(sel.GroupBy)), Text("Filter", x.Expr(sel.Having)))
	}
	for _, e := range sel.Outputs {
		if Contains(e, IsWindow) && s.Type != WindowStep {
			s = x.Above(s, WindowStep, "Window")
		}
		if Contains(e, func(part Expr) bool { _, ok := part.(*Subquery); return ok }) {
			x.Describe(s, List("Output", []string{x.Expr(e)}))
		}
	}
	if sel.Distinct || len(sel.DistinctOn) > 0 {
		s = x.Above(s, DistinctStep, "Distinct", List("Key", x.texts(sel.DistinctOn)))
	}
	if len(q.OrderBy) > 0 {
		s = x.Above(s, SortStep, "Sort", List("Sort Key", x.keys(q.OrderBy)))
	}
	if q.Limit != nil || q.Offset != nil {
		s = x.Above(s, LimitStep, "Limit", Text("Count", x.Expr(q.Limit)), Text("Offset", x.Expr(q.Offset)))
	}
	return s
}

func (x *Explainer) from(from From) *Step {
	join, ok := from.(*Join)
	if !ok {
		return x.Relation(from.(*Relation))
	}
	kind := Capitalized(join.Kind)
	s := &Step{Type: "Join", Title: kind + " Join", Children: []*Step{x.from(join.Left), x.from(join.Right)}}
	x.Describe(s, Property("Join Type", kind), Text("Condition", x.Expr(join.On)).Named("Join Filter"))
	return s
}

// Relation returns the step that reads an item of FROM.
func (x *Explainer) Relation(rel *Relation) *Step {
	switch {
	case rel.Scan != nil && rel.Scan.Fence != nil:
		return x.Above(x.Written(rel.Scan.Fence), "Security Barrier", "Security Barrier", identity(rel.Scan.Name, rel.Name)...)
	case rel.Scan != nil:
		s := x.Above(nil, "Seq Scan", "Scan on "+rel.Scan.Name, identity(rel.Scan.Name, rel.Name)...)
		if rel.Name != "" && !strings.HasSuffix(rel.Scan.Name, "."+rel.Name) {
			s.Title += " " + rel.Name
		}
		x.Note(rel.Scan, s)
		return s
	case rel.CTE != nil:
		return x.Above(nil, "CTE Scan", "CTE Scan on "+rel.CTE.Name, Property("CTE Name", rel.CTE.Name), Property("Alias", rel.Name))
	case rel.Functions != nil:
		name := rel.Functions.Calls[0].Func.Name
		return x.Above(nil, "Function Scan", "Function Scan on "+name, Property("Function Name", name), Property("Alias", rel.Name))
	case rel.Query == nil:
		return x.Above(nil, "Values Scan", fmt.Sprintf("Values (rows: %d)", len(rel.Values)))
	case rel.Name == "":
		return x.inner(rel.Query)
	default:
		return x.Above(x.inner(rel.Query), "Subquery Scan", "Subquery Scan on "+rel.Name, Property("Alias", rel.Name))
	}
}
