package query

import (
	"slices"

	"acidgate/exec/engine"
	"acidgate/planner/builtin"
	"acidgate/planner/plan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// fenceHost is the host of the queries behind a fence. The engine's threads print
// those, and may not touch the statement, so all their sources are found beforehand.
type fenceHost struct {
	*engine.Run
	env      *builtin.Env
	optimize bool
	sources  map[*plan.Scan]engine.Source
	known    map[plan.Expr]types.Value
}

// fenced returns the item of FROM that reads a scan with a Fence.
func (h host) fenced(scan *plan.Scan) (text string, err error) {
	inner := fenceHost{h.Run, h.runner.Session, h.runner.Optimize, map[*plan.Scan]engine.Source{}, h.runner.known}
	for _, s := range scansUnder(scan.Fence) {
		if inner.sources[s], err = h.source(s); err != nil {
			return "", err
		}
	}
	return inner.Scan(scan)
}

// scansUnder lists the scans of q that are no fences, those behind fences included.
func scansUnder(q *plan.Query) (scans []*plan.Scan) {
	plan.Visitor{Relation: func(rel *plan.Relation) {
		if rel.Scan != nil && rel.Scan.Fence == nil {
			scans = append(scans, rel.Scan)
		}
	}}.WalkQuery(q)
	return scans
}

func (h fenceHost) Scan(scan *plan.Scan) (string, error) {
	if scan.Fence == nil {
		return h.Source(h.sources[scan]), nil
	}
	var rows int64
	for _, s := range scansUnder(scan.Fence) {
		rows = max(rows, h.sources[s].Rows())
	}
	return h.Nested(engine.Nested{
		Columns: types.OfFields(scan.Columns), Rows: rows,
		Print: func(run *engine.Run, columns []int) (string, error) {
			inner := h
			inner.Run = run
			return printFor(run, picking(scan.Fence, columns), h.env, inner, h.optimize, nil)
		},
		Failure: func(err error) error { return withheld(scan.Name, err) },
	}), nil
}

func (h fenceHost) Known() map[plan.Expr]types.Value { return h.known }

func (h fenceHost) Digits(scan *plan.Scan, column int) int {
	if source, ok := h.sources[scan].(*tableSource); ok {
		return source.digits(column)
	}
	return 0
}

// picking returns a fence's query with only some of its columns.
func picking(fence *plan.Query, columns []int) *plan.Query {
	sel := &plan.Select{From: fence.Select.From, Where: fence.Select.Where}
	q := &plan.Query{Select: sel}
	for _, c := range columns {
		q.Columns, sel.Outputs = append(q.Columns, fence.Columns[c]), append(sel.Outputs, fence.Select.Outputs[c])
	}
	return q
}

// valuelessClasses are the classes of SQLSTATE that are about the transaction,
// the server or its files, and not about a value.
var valuelessClasses = []sqlerr.Code{"08", "25", "40", "53", "55", "57", "58"}

// withheld takes the text from an error behind a fence, since it may quote a hidden value.
func withheld(view string, err error) error {
	code := sqlerr.From(err).Code
	if slices.Contains(valuelessClasses, code[:2]) || code == sqlerr.DataCorrupted {
		return err
	}
	return sqlerr.New(code, `could not read view "%s": one of its expressions failed`, view).
		WithDetail("The cause is not shown, since it may quote a value that the view hides.").
		WithHint("The view's owner can see it by running the same query.")
}
