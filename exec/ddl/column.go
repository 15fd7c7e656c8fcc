package ddl

import (
	"cmp"
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/schema"
	"acidgate/acid/txn"
	"acidgate/exec/dml"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// columnEditor adds, renames, retypes, moves and drops the columns of a draft. No file is rewritten: see schema.Evolve.
type columnEditor struct {
	statement   *txn.Statement
	env         *planner.Env
	notices     *Notices
	auditor     dml.Auditor
	sequences   Sequences
	constraints constraintEditor
	dependents  dependents
}

func (e *Env) columnEditor() columnEditor {
	return columnEditor{e.Statement, e.Planner, &e.Notices, e.Auditor, e.Sequences(), e.constraintEditor(), e.dependents()}
}

const copyHint = "Copy the rows to a new table with CREATE TABLE AS."

// change makes any change to a draft. It leaves to the constraints all but those to the list of columns.
func (e columnEditor) change(ctx context.Context, d *draft, change sql.Alteration) error {
	switch c := change.(type) {
	case sql.AddColumns:
		return e.addColumns(ctx, d, c)
	case sql.RenameColumn:
		return renameColumn(d, c)
	case sql.SetColumnOptions:
		_, err := define.ColumnOf(&d.Table, c.Column)
		return err
	case sql.DropColumn:
		return e.dropColumn(ctx, d, c)
	case sql.SetType:
		return e.setType(ctx, d, c)
	case sql.ChangeColumn:
		return e.changeColumn(ctx, d, c)
	case sql.ReplaceColumns:
		return e.replaceColumns(ctx, d, c)
	}
	return e.constraints.constrain(ctx, d, change)
}

// isEmpty reports whether the table has no rows, so that there is nothing to rewrite.
func (e columnEditor) isEmpty(ctx context.Context, d *draft) (bool, error) {
	found, err := e.auditor.Any(ctx, d.old, "true")
	return !found, err
}

func (e columnEditor) addColumns(ctx context.Context, d *draft, s sql.AddColumns) error {
	for _, spec := range s.Columns {
		if err := define.CheckColumnName(&d.Table, spec.Name.Name); err != nil && s.IfNotExists {
			e.notices.skip(sqlerr.DuplicateColumn, err)
		} else if err := e.addColumn(ctx, d, spec); err != nil {
			return err
		}
	}
	return nil
}

func (e columnEditor) addColumn(ctx context.Context, d *draft, s sql.ColumnSpec) error {
	c, err := define.AddColumn(e.env, &d.Table, s.Column)
	if err != nil {
		return err
	}
	volatile := slices.ContainsFunc(s.Changes, func(c sql.Alteration) bool { _, counts := c.(sql.AddSequence); return counts })
	if c.Default != "" {
		var value types.Value
		if value, volatile, err = e.auditor.Default(ctx, d.old, *c); err == nil {
			err = schema.SetInitial(c, value)
		}
	}
	if err == nil && volatile {
		var empty bool
		if empty, err = e.isEmpty(ctx, d); err == nil && !empty {
			err = sqlerr.New(sqlerr.FeatureNotSupported, `cannot add column "%s" to table "%s": each of its rows would need a value of its own`, c.Name, d.Name).
				WithHint("Add the column without a default, fill it with UPDATE, and then use ALTER COLUMN ... SET DEFAULT or ADD GENERATED.")
		}
	}
	if err != nil {
		return err
	}
	c.NoOldValues = volatile
	return e.completeColumn(ctx, d, s)
}

// completeColumn moves a column to the place that its definition names, and adds its constraints.
func (e columnEditor) completeColumn(ctx context.Context, d *draft, s sql.ColumnSpec) error {
	if err := placeColumn(d, s); err != nil {
		return err
	}
	for _, change := range s.Changes {
		if err := e.change(ctx, d, change); err != nil {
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

func (e columnEditor) dropColumn(ctx context.Context, d *draft, s sql.DropColumn) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	switch {
	case err != nil && s.IfExists:
		e.notices.skip(sqlerr.SuccessfulCompletion, err)
		return nil
	case err != nil:
		return err
	case d.isPartitionColumn(c):
		return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot drop column "%s": table "%s" is partitioned by it`, c.Name, d.Name).WithHint(copyHint)
	case d.Bucketing != nil && slices.Contains(d.Bucketing.Columns, c.ID):
		return sqlerr.New(sqlerr.InvalidTableDefinition, `cannot drop column "%s": table "%s" is bucketed by it`, c.Name, d.Name).WithHint(copyHint)
	}
	if err := e.dependents.dropDependents(ctx, d, c, s.Cascade); err != nil {
		return err
	}
	if b := d.Bucketing; b != nil {
		// The rows are in order only by the keys before it.
		if i := slices.IndexFunc(b.SortedBy, func(key catalog.SortColumn) bool { return key.Column == c.ID }); i >= 0 {
			b.SortedBy = b.SortedBy[:i]
			e.notices.inform(`table "%s" is no longer sorted by column "%s", or by any after it`, d.Name, c.Name)
		}
	}
	d.orphans, d.cascade = append(d.orphans, e.sequences.sequencesOf(d, c.ID)...), d.cascade || s.Cascade
	d.doubt(c.Name)
	return define.DropColumn(&d.Table, *c)
}

// changeColumn keeps the comment, the default and the constraints, unless it is given others.
func (e columnEditor) changeColumn(ctx context.Context, d *draft, s sql.ChangeColumn) error {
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
		err = e.setType(ctx, d, sql.SetType{Column: s.Column, Type: *to.Type, Collation: to.Collation})
	}
	if err == nil && to.Name.Name != c.Name {
		err = renameColumn(d, sql.RenameColumn{From: s.Column, To: to.Name})
	}
	if err == nil && to.Default != nil {
		err = e.change(ctx, d, sql.SetDefault{Column: to.Name, Default: to.Default})
	}
	if err != nil {
		return err
	}
	c.Comment, c.NotNull = cmp.Or(to.Comment, c.Comment), c.NotNull || to.NotNull
	return e.completeColumn(ctx, d, to)
}

// replaceColumns goes by names. Hive goes by places, so that to it a name that
// gives way to another is a renaming. That is refused, and not taken as a drop.
func (e columnEditor) replaceColumns(ctx context.Context, d *draft, s sql.ReplaceColumns) error {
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
		empty, err := e.isEmpty(ctx, d)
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
		if err := e.change(ctx, d, change); err != nil {
			return err
		}
	}
	return nil
}
