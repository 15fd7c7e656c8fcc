package ddl

import (
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/sql/sqlerr"
)

// dependents looks after the views and foreign keys that depend on the columns of a draft.
type dependents struct {
	statement *txn.Statement
	env       *planner.Env
	notices   *Notices
	drops     Drops
}

func (e *Env) dependents() dependents {
	return dependents{e.Statement, e.Planner, &e.Notices, e.Drops()}
}

func (u dependents) viewsOn(d *draft) []*catalog.Table { return u.statement.Catalog().Dependents(d.ID) }

// viewsNaming returns the views whose text names a column.
func (u dependents) viewsNaming(d *draft, column catalog.ColumnID) (views []*catalog.Table, err error) {
	for _, view := range u.viewsOn(d) {
		named, err := planner.ColumnsNamed(current(u.statement, u.env), view, d.ID)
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
func (u dependents) checkGroupedViews(d *draft) error {
	for _, view := range u.viewsOn(d) {
		if _, err := planner.ColumnsNamed(current(u.statement, u.env), view, d.ID); sqlerr.Is(err, sqlerr.GroupingError) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop constraint %s on table %s because other objects depend on it", d.old.PrimaryKey().Name, d.Name).
				WithDetail("view %s depends on it", view.Name).WithHint("Drop the view first.")
		}
	}
	return nil
}

// referrers returns the tables whose foreign keys may point to the draft, itself first.
func (u dependents) referrers(d *draft) []*catalog.Table {
	return append([]*catalog.Table{&d.Table}, u.statement.Catalog().Users(d.ID)...)
}

// changeReferences puts what change returns in the place of each foreign key that points to a column.
func (u dependents) changeReferences(ctx context.Context, d *draft, column catalog.ColumnID, change func(catalog.Key) []catalog.Key) error {
	for _, old := range u.referrers(d) {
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
			if _, err := u.statement.AlterTable(ctx, old, t); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropDependents drops what depends on a column, or without cascade returns 2BP01 if anything does.
func (u dependents) dropDependents(ctx context.Context, d *draft, c *catalog.Column, cascade bool) error {
	views, err := u.viewsNaming(d, c.ID)
	if err != nil {
		return err
	}
	var keys []string
	for _, t := range u.referrers(d) {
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
		u.notices.inform("drop cascades to %s", key)
	}
	further, err := u.statement.DropTables(ctx, views, true)
	if err != nil {
		return err
	}
	u.drops.noteCascade(append(views, further...))
	return u.changeReferences(ctx, d, c.ID, func(catalog.Key) []catalog.Key { return nil })
}
