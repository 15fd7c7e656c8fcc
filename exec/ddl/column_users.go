package ddl

// The views and foreign keys that depend on a column.

import (
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql/sqlerr"
)

func (a *attempt) viewsOn(d *draft) []*catalog.Table { return a.Statement.Catalog().Dependents(d.ID) }

// viewsNaming returns the views whose text names a column.
func (a *attempt) viewsNaming(d *draft, column catalog.ColumnID) (views []*catalog.Table, err error) {
	for _, view := range a.viewsOn(d) {
		named, err := planner.ColumnsNamed(a.current(), view, d.ID)
		if err != nil {
			return nil, err
		}
		if slices.Contains(named, column) {
			views = append(views, view)
		}
	}
	return views, nil
}

// checkGroupedViews returns 2BP01 if a view groups by a primary key that the table no longer has.
func (a *attempt) checkGroupedViews(d *draft) error {
	for _, view := range a.viewsOn(d) {
		if _, err := planner.ColumnsNamed(a.current(), view, d.ID); sqlerr.Is(err, sqlerr.GroupingError) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop constraint %s on table %s because other objects depend on it", d.old.PrimaryKey().Name, d.Name).
				WithDetail("view %s depends on it", view.Name).WithHint("Drop the view first.")
		}
	}
	return nil
}

func (d *draft) isReferenced(column catalog.ColumnID, by catalog.Key) bool {
	return by.References != nil && by.References.Table == d.ID && slices.Contains(by.References.Columns, column)
}

// referrers returns the tables whose foreign keys may point to the draft, itself first.
func (a *attempt) referrers(d *draft) []*catalog.Table {
	return append([]*catalog.Table{&d.Table}, a.Statement.Catalog().Users(d.ID)...)
}

// changeReferences puts what change returns in the place of each foreign key that points to a column.
func (a *attempt) changeReferences(ctx context.Context, d *draft, column catalog.ColumnID, change func(catalog.Key) []catalog.Key) error {
	for _, old := range a.referrers(d) {
		t, changed := *old, false
		t.Keys = nil
		for _, k := range old.Keys {
			if d.isReferenced(column, k) {
				t.Keys, changed = append(t.Keys, change(k)...), true
			} else {
				t.Keys = append(t.Keys, k)
			}
		}
		if old.ID == d.ID {
			d.Keys = t.Keys
		} else if changed {
			if _, err := a.Statement.AlterTable(ctx, old, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropDependents drops what depends on a column, or without cascade returns 2BP01 if anything does.
func (a *attempt) dropDependents(ctx context.Context, d *draft, c *catalog.Column, cascade bool) error {
	views, err := a.viewsNaming(d, c.ID)
	if err != nil {
		return err
	}
	var keys []string
	for _, t := range a.referrers(d) {
		for _, k := range t.Keys {
			if d.isReferenced(c.ID, k) && (t.ID != d.ID || !slices.Contains(k.Columns, c.ID)) {
				keys = append(keys, "constraint "+k.Name+" on table "+t.Name)
			}
		}
	}
	if len(views)+len(keys) == 0 {
		return nil
	}
	if column := "column " + c.Name + " of table " + d.Name; !cascade {
		for _, view := range views {
			keys = append(keys, "view "+view.Name)
		}
		depends := " depends on " + column
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because other objects depend on it", column).
			WithDetail("%s", strings.Join(keys, depends+"\n")+depends).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	}
	for _, key := range keys {
		a.notice(sqlerr.SuccessfulCompletion, "drop cascades to %s", key)
	}
	further, err := a.Statement.DropTables(ctx, views, true)
	if err != nil {
		return err
	}
	a.noteCascade(append(views, further...))
	return a.changeReferences(ctx, d, c.ID, func(catalog.Key) []catalog.Key { return nil })
}
