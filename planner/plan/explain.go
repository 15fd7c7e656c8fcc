package plan

import (
	"fmt"
	"strings"
	"time"
)

// step is one node of the tree that EXPLAIN shows.
type step struct {
	title    string
	details  []string
	children []*step
}

// Explain returns a statement's steps as an indented tree. note gives the
// lines that say what a scan reads and skips. Joins are shown as they were
// written; the engine may reorder them.
func Explain(s *Statement, zone *time.Location, note func(*Scan) string) []string {
	x := &explainer{zone: zone, note: note}
	root := x.query(s.Query)
	if w := s.Write; w != nil {
		title := w.Verb[:1] + strings.ToLower(w.Verb[1:])
		if w.Overwrite {
			title += " Overwrite"
		}
		root = &step{title: title + " on " + w.Name, children: []*step{root}}
	}
	return root.lines(nil, "", "")
}

func (s *step) lines(out []string, indent, arrow string) []string {
	out = append(out, indent+arrow+s.title)
	indent += strings.Repeat(" ", len(arrow)+2)
	for _, detail := range s.details {
		out = append(out, indent+detail)
	}
	for _, child := range s.children {
		out = child.lines(out, indent, "->  ")
	}
	return out
}

type explainer struct {
	zone *time.Location
	note func(*Scan) string
	// subplans are the subqueries that have been named but not yet shown.
	subplans []*Query
	shown    int
}

// above returns a new step over child, with a detail for each pair of label
// and text that has a text.
func (x *explainer) above(child *step, title string, pairs ...string) *step {
	s := &step{title: title}
	if child != nil {
		s.children = []*step{child}
	}
	x.describe(s, pairs...)
	return s
}

func (x *explainer) describe(s *step, pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			s.details = append(s.details, pairs[i]+": "+pairs[i+1])
		}
	}
	subplans, first := x.subplans, x.shown+1
	x.subplans, x.shown = nil, x.shown+len(subplans)
	for i, q := range subplans {
		s.children = append(s.children, &step{title: fmt.Sprintf("SubPlan %d", first+i), children: []*step{x.query(q)}})
	}
}

func (x *explainer) query(q *Query) *step {
	var s *step
	if op := q.SetOp; op != nil {
		s = &step{title: op.Op[:1] + strings.ToLower(op.Op[1:]), children: []*step{x.query(op.Left), x.query(op.Right)}}
		if op.All {
			s.title += " All"
		}
	} else {
		s = x.block(q)
	}
	for _, cte := range q.With {
		s.children = append(s.children, &step{title: "CTE " + cte.Name, children: []*step{x.query(cte.Query)}})
	}
	return s
}

func (x *explainer) block(q *Query) *step {
	sel := q.Select
	s := &step{title: "Join"}
	for _, from := range sel.From {
		s.children = append(s.children, x.from(from))
	}
	switch len(s.children) {
	case 0:
		s.title = "Result"
	case 1:
		s = s.children[0]
	}
	x.describe(s, "Filter", x.expr(sel.Where))
	if sel.Grouped {
		s = x.above(s, "Aggregate", "Group Key", x.exprs(sel.GroupBy), "Filter", x.expr(sel.Having))
	}
	for _, e := range sel.Outputs {
		if Contains(e, IsWindow) && s.title != "Window" {
			s = x.above(s, "Window")
		}
		if Contains(e, func(part Expr) bool { _, ok := part.(*Subquery); return ok }) {
			x.describe(s, "Output", x.expr(e))
		}
	}
	if sel.Distinct || len(sel.DistinctOn) > 0 {
		s = x.above(s, "Distinct", "Key", x.exprs(sel.DistinctOn))
	}
	if len(q.OrderBy) > 0 {
		s = x.above(s, "Sort", "Sort Key", x.keys(q.OrderBy))
	}
	if q.Limit != nil || q.Offset != nil {
		s = x.above(s, "Limit", "Count", x.expr(q.Limit), "Offset", x.expr(q.Offset))
	}
	return s
}

func (x *explainer) from(from From) *step {
	if join, ok := from.(*Join); ok {
		s := &step{title: join.Kind[:1] + strings.ToLower(join.Kind[1:]) + " Join", children: []*step{x.from(join.Left), x.from(join.Right)}}
		x.describe(s, "Condition", x.expr(join.On))
		return s
	}
	switch rel := from.(*Relation); {
	case rel.Scan != nil && rel.Scan.Fence != nil:
		return x.above(x.query(rel.Scan.Fence), "Security Barrier")
	case rel.Scan != nil:
		s := &step{title: "Scan on " + rel.Scan.Name}
		if rel.Name != "" && !strings.HasSuffix(rel.Scan.Name, "."+rel.Name) {
			s.title += " " + rel.Name
		}
		if note := x.note(rel.Scan); note != "" {
			s.details = strings.Split(note, "\n")
		}
		return s
	case rel.CTE != nil:
		return &step{title: "CTE Scan on " + rel.CTE.Name}
	case rel.Functions != nil:
		return &step{title: "Function Scan on " + rel.Functions.Calls[0].Func.Name}
	case rel.Query == nil:
		return &step{title: fmt.Sprintf("Values (rows: %d)", len(rel.Values))}
	case rel.Name == "":
		return x.query(rel.Query)
	default:
		return x.above(x.query(rel.Query), "Subquery Scan on "+rel.Name)
	}
}
