package ddl

// Adding, renaming, dropping and moving columns. No file is rewritten: see table.Evolve.

import (
	"cmp"
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/schema"
	"acidgate/acid/txn"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const copyHint = "Copy the rows to a new table with CREATE TABLE AS."

// changeColumns makes a change to the list of columns.
func (a *attempt) changeColumns(ctx context.Context, d *draft, change sql.Alteration) error {
	switch c := change.(type) {
	case sql.AddColumns:
		return a.addColumns(ctx, d, c)
	case sql.RenameColumn:
		return renameColumn(d, c)
	case sql.SetColumnOptions:
		_, err := define.ColumnOf(&d.Table, c.Column)
		return err
	case sql.DropColumn:
		return a.dropColumn(ctx, d, c)
	case sql.SetType:
		return a.setType(ctx, d, c)
	case sql.ChangeColumn:
		return a.changeColumn(ctx, d, c)
	case sql.ReplaceColumns:
		return a.replaceColumns(ctx, d, c)
	}
	return sqlerr.Unsupported("this change to a table")
}

// isEmpty reports whether the table has no rows, so that there is nothing to rewrite.
func (a *attempt) isEmpty(ctx context.Context, d *draft) (bool, error) {
	found, err := a.Auditor.Any(ctx, d.old, "true")
	return !found, err
}

func (d *draft) isPartitionColumn(c *catalog.Column) bool {
	return d.ColumnIndex(c.Name) >= len(d.DataColumns())
}

func (a *attempt) addColumns(ctx context.Context, d *draft, s sql.AddColumns) error {
	for _, spec := range s.Columns {
		if err := define.CheckColumnName(&d.Table, spec.Name.Name); err != nil && s.IfNotExists {
			a.skip(sqlerr.DuplicateColumn, err)
		} else if err := a.addColumn(ctx, d, spec); err != nil {
			return err
		}
	}
	return nil
}

func (a *attempt) addColumn(ctx context.Context, d *draft, s sql.ColumnSpec) error {
	c, err := define.AddColumn(a.Planner, &d.Table, s.Column)
	if err != nil {
		return err
	}
	volatile := slices.ContainsFunc(s.Changes, func(c sql.Alteration) bool { _, counts := c.(sql.AddSequence); return counts })
	if c.Default != "" {
		var value types.Value
		if value, volatile, err = a.Auditor.Default(ctx, d.old, *c); err == nil {
			err = schema.SetInitial(c, value)
		}
	}
	if err == nil && volatile {
		var empty bool
		if empty, err = a.isEmpty(ctx, d); err == nil && !empty {
			err = sqlerr.New(sqlerr.FeatureNotSupported, `cannot add column "%s" to table "%s": each of its rows would need a value of its own`, c.Name, d.Name).
				WithHint("Add the column without a default, fill it with UPDATE, and then use ALTER COLUMN ... SET DEFAULT or ADD GENERATED.")
		}
	}
	if err != nil {
		return err
	}
	c.NoOldValues = volatile
	return a.completeColumn(ctx, d, s)
}

// completeColumn moves a column to the place that its definition names, and adds its constraints.
func (a *attempt) completeColumn(ctx context.Context, d *draft, s sql.ColumnSpec) error {
	if err := placeColumn(d, s); err != nil {
		return err
	}
	for _, change := range s.Changes {
		if err := a.change(ctx, d, change); err != nil {
			return err
		}
	}
	return nil
}

func placeColumn(d *draft, s sql.ColumnSpec) error {
	if !s.First && s.After == nil {
		return nil
	}
	from, after := d.ColumnIndex(s.Name.Name), -1
	if s.After != nil {
		if _, err := define.ColumnOf(&d.Table, *s.After); err != nil {
			return err
		}
		after = d.ColumnIndex(s.After.Name)
	}
	if max(from, after) >= len(d.DataColumns()) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot move column "%s": the partition columns stay last, in their order`, s.Name.Name)
	}
	if after < from {
		after++
	}
	moved := d.Columns[from]
	d.Columns = slices.Insert(slices.Delete(d.Columns, from, from+1), after, moved)
	return nil
}

func renameColumn(d *draft, s sql.RenameColumn) error {
	c, err := define.ColumnOf(&d.Table, s.From)
	if err != nil {
		return err
	}
	if d.isPartitionColumn(c) {
		return sqlerr.New(sqlerr.FeatureNotSupported, `cannot rename column "%s": table "%s" is partitioned by it`, c.Name, d.Name).
			WithDetail("The names of its directories hold the column's name.").WithHint(copyHint)
	}
	for i, expr := range d.proven {
		if d.proven[i], _, err = define.RenamedIn(&d.Table, expr, c.Name, s.To.Name); err != nil {
			return err
		}
	}
	return define.RenameColumn(&d.Table, c, s.To.Name)
}

// renameViewColumn is the one alteration that a view takes.
func (a *attempt) renameViewColumn(ctx context.Context, old *catalog.Table, s sql.RenameColumn) error {
	d := draftOf(old)
	err := a.Statement.Lock(ctx, txn.Access{Table: old, Intent: txn.Exclusive})
	if err = cmp.Or(err, renameColumn(d, s)); err == nil {
		_, err = a.redefine(ctx, d)
	}
	return err
}

// doubt has the checks that name a column tested again.
func (d *draft) doubt(column string) {
	d.proven = slices.DeleteFunc(d.proven, func(expr string) bool {
		_, named, err := define.RenamedIn(&d.Table, expr, column, column)
		return named || err != nil
	})
}

func (a *attempt) dropColumn(ctx context.Context, d *draft, s sql.DropColumn) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	switch {
	case err != nil && s.IfExists:
		a.skip(sqlerr.SuccessfulCompletion, err)
		return nil
	case err != nil:
		return err
	case d.isPartitionColumn(c):
		return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot drop column "%s": table "%s" is partitioned by it`, c.Name, d.Name).WithHint(copyHint)
	case d.Bucketing != nil && slices.Contains(d.Bucketing.Columns, c.ID):
		return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot drop column "%s": table "%s" is bucketed by it`, c.Name, d.Name).WithHint(copyHint)
	}
	if err := a.dropDependents(ctx, d, c, s.Cascade); err != nil {
		return err
	}
	if b := d.Bucketing; b != nil {
		// The rows are in order only by the keys before it.
		if i := slices.IndexFunc(b.SortedBy, func(key catalog.SortColumn) bool { return key.Column == c.ID }); i >= 0 {
			b.SortedBy = b.SortedBy[:i]
			a.notice(sqlerr.SuccessfulCompletion, `table "%s" is no longer sorted by column "%s", or by any after it`, d.Name, c.Name)
		}
	}
	d.orphans, d.cascade = append(d.orphans, a.sequencesOf(d, c.ID)...), d.cascade || s.Cascade
	d.doubt(c.Name)
	return define.DropColumn(&d.Table, *c)
}

func (a *attempt) sequencesOf(d *draft, column catalog.ColumnID) []*catalog.Table {
	return slices.DeleteFunc(catalog.OwnedSequences(a.Statement.Catalog(), d.ID), func(s *catalog.Table) bool {
		return s.Sequence.Column != column || slices.Contains(d.orphans, s)
	})
}

// changeColumn keeps the comment, the default and the constraints, unless it is given others.
func (a *attempt) changeColumn(ctx context.Context, d *draft, s sql.ChangeColumn) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	if err != nil {
		return err
	}
	to := s.To
	if to.Default != nil && c.Identity == "" {
		c.Default, c.Sequences = "", nil
	}
	if to.Collation == "" && to.Type.HasCollation() {
		to.Collation = c.Collation
	}
	// Hive's float is real, so it restates that type.
	if to.HiveType == nil || !restates(types.ForColumn(*to.HiveType), c.Type) {
		err = a.setType(ctx, d, sql.SetType{Column: s.Column, Type: *to.Type, Collation: to.Collation})
	}
	if err == nil && to.Name.Name != c.Name {
		err = renameColumn(d, sql.RenameColumn{From: s.Column, To: to.Name})
	}
	if err == nil && to.Default != nil {
		err = a.change(ctx, d, sql.SetDefault{Column: to.Name, Default: to.Default})
	}
	if err != nil {
		return err
	}
	c.Comment, c.NotNull = cmp.Or(to.Comment, c.Comment), c.NotNull || to.NotNull
	return a.completeColumn(ctx, d, to)
}

// replaceColumns goes by names. Hive goes by places, so that to it a name that
// gives way to another is a renaming. That is refused, and not taken as a drop.
func (a *attempt) replaceColumns(ctx context.Context, d *draft, s sql.ReplaceColumns) error {
	listed := map[string]bool{}
	var added, dropped []string
	for _, spec := range s.Columns {
		name := spec.Name.Name
		if place := d.ColumnIndex(name); listed[name] || place >= len(d.DataColumns()) {
			return sqlerr.New(sqlerr.DuplicateColumn, `column "%s" specified more than once`, name).
				WithHint("Name each data column once, and no partition column.").At(spec.Location)
		} else if listed[name] = true; place < 0 {
			added = append(added, name)
		}
	}
	for _, c := range d.DataColumns() {
		if !listed[c.Name] {
			dropped = append(dropped, c.Name)
		}
	}
	if len(added) > 0 && len(dropped) > 0 {
		empty, err := a.isEmpty(ctx, d)
		if err == nil && !empty {
			err = sqlerr.New(sqlerr.FeatureNotSupported, `REPLACE COLUMNS cannot both drop column "%s" and add column "%s"`, dropped[0], added[0]).
				WithDetail("That could be meant as a renaming, or to discard the values.").
				WithHint("Use CHANGE to rename a column, or DROP COLUMN and ADD COLUMN.")
		}
		if err != nil {
			return err
		}
	}
	var changes []sql.Alteration
	for _, name := range dropped {
		changes = append(changes, sql.DropColumn{Column: sql.Name{Name: name, Location: -1}})
	}
	for i, spec := range s.Columns {
		if spec.First, spec.After = i == 0, nil; i > 0 {
			spec.After = &s.Columns[i-1].Name
		}
		if slices.Contains(added, spec.Name.Name) {
			changes = append(changes, sql.AddColumns{Columns: []sql.ColumnSpec{spec}})
		} else {
			changes = append(changes, sql.ChangeColumn{Column: spec.Name, To: spec})
		}
	}
	for _, change := range changes {
		if err := a.changeColumns(ctx, d, change); err != nil {
			return err
		}
	}
	return nil
}

// redefine stores a draft. The views that read it go on seeing the columns that they know.
func (a *attempt) redefine(ctx context.Context, d *draft) (*catalog.Table, error) {
	if !catalog.SameColumns(d.old, &d.Table) {
		if d.External {
			return nil, sqlerr.Unsupported(`changing the columns of external table "%s"`, d.Name).
				WithDetail("Its files are someone else's, and are matched to it by their names for the columns.").
				WithHint("Drop the table and create it again, which leaves the files as they are.")
		}
		for _, view := range a.viewsOn(d) {
			if pinned := define.Knowing(view, d.old); pinned != nil {
				if _, err := a.Statement.AlterTable(ctx, view, *pinned); err != nil {
					return nil, err
				}
			}
		}
	}
	return a.Statement.AlterTable(ctx, d.old, d.Table)
}
