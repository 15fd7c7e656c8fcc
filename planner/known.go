package planner

// A view is text, which knows its tables' columns as they were when it was made.

import (
	"cmp"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
)

// knownToView returns a table's columns as the view that is being expanded, if
// any, knows them. One that has been dropped is one that the view does not name,
// and only keeps its place.
func (b *binder) knownToView(table *catalog.Table, current []column) []column {
	if b.view == nil {
		return current
	}
	known := b.view.View.Known[table.ID]
	if known == nil {
		return current[:cmp.Or(b.view.View.Widths[table.ID], len(current))]
	}
	columns := make([]column, len(known))
	for i, k := range known {
		columns[i] = column{k.Name, null(k.Type)}
		if place := table.Places([]catalog.ColumnID{k.ID})[0]; place >= 0 {
			columns[i].expr = current[place].expr
		}
	}
	return columns
}

// noteNamed records that the text names the columns of a table that e reads.
func (b *binder) noteNamed(e plan.Expr) {
	if b.named == nil {
		return
	}
	plan.Visitor{Expr: func(e plan.Expr) bool {
		if ref, ok := e.(*plan.Ref); ok && ref.Relation.Scan != nil && ref.Relation.Scan.Table != nil {
			if t := ref.Relation.Scan.Table; ref.Column < len(t.Columns) {
				b.named(t.ID, t.Columns[ref.Column].ID)
			}
		}
		return true
	}}.Walk(e)
}

// ColumnsNamed returns the columns of a table that a view's own text names, also
// through * or a join, and whether or not their values are needed just now.
func ColumnsNamed(env *Env, view *catalog.Table, table catalog.ID) ([]catalog.ColumnID, error) {
	var columns []catalog.ColumnID
	b := newBinder(env)
	b.describing = true
	b.named = func(t catalog.ID, c catalog.ColumnID) {
		if b.view == view && t == table && !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
	}
	_, err := guarded(func() *plan.Query { return b.expandView(view) })
	return columns, err
}

// PlanDefault plans the evaluation of a column's default. The plan is nil if the
// default is volatile, so that each row would need its own.
func PlanDefault(env *Env, c catalog.Column) (*plan.Statement, error) {
	b := newBinder(env)
	return guarded(func() *plan.Statement {
		value := b.defaultOf(c)
		if plan.Contains(value, func(e plan.Expr) bool { call, ok := e.(*plan.Call); return ok && call.Func.Volatile }) {
			return nil
		}
		return b.finish(queryStatement(selectFrom(nil, []column{{c.Name, value}})))
	})
}
