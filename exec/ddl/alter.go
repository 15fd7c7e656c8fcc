package ddl

import (
	"cmp"
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/exec/dml"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Alterations runs ALTER TABLE. It has a draft edited, stores it, and checks the rows against it.
type Alterations struct {
	statement  *txn.Statement
	env        *planner.Env
	notices    *Notices
	auditor    dml.Auditor
	columns    columnEditor
	dependents dependents
}

// Alterations returns that part of the package, for one attempt.
func (e *Env) Alterations() Alterations {
	return Alterations{e.Statement, e.Planner, &e.Notices, e.Auditor, e.columnEditor(), e.dependents()}
}

// AlterTable runs the changes to a table's columns and constraints.
func (a Alterations) AlterTable(ctx context.Context, s *sql.AlterTable) error {
	t, err := altered(a.env, a.notices, s.Altered)
	if t == nil {
		return err
	}
	if rename, ok := s.Changes[0].(sql.RenameColumn); ok && len(s.Changes) == 1 && t.IsView() {
		return a.renameViewColumn(ctx, t, rename)
	}
	_, err = a.alter(ctx, t, inPasses(s.Changes), true)
	return err
}

// alter makes changes to a table. If it has rows, they must meet each new constraint.
func (a Alterations) alter(ctx context.Context, old *catalog.Table, changes []sql.Alteration, hasRows bool) (*catalog.Table, error) {
	if !old.IsTable() {
		return nil, define.WrongKind(old, "table")
	}
	if len(changes) == 0 {
		return old, nil
	}
	if err := a.statement.Lock(ctx, txn.Access{Table: old, Intent: txn.Exclusive}); err != nil {
		return nil, err
	}
	d := draftOf(old)
	for _, change := range changes {
		if err := a.columns.change(ctx, d, change); err != nil {
			return nil, err
		}
	}
	t, err := a.redefine(ctx, d)
	if err == nil && old.PrimaryKey() != nil {
		err = a.dependents.checkGroupedViews(d)
	}
	if err == nil {
		err = a.statement.FollowColumns(ctx, old, t)
	}
	if err == nil && hasRows {
		err = validate(ctx, a.auditor, d, t)
	}
	if err == nil && len(d.orphans) > 0 {
		_, err = a.statement.DropTables(ctx, d.orphans, d.cascade)
	}
	return t, err
}

// renameViewColumn is the one alteration that a view takes.
func (a Alterations) renameViewColumn(ctx context.Context, old *catalog.Table, s sql.RenameColumn) error {
	d := draftOf(old)
	err := a.statement.Lock(ctx, txn.Access{Table: old, Intent: txn.Exclusive})
	if err = cmp.Or(err, renameColumn(d, s)); err == nil {
		_, err = a.redefine(ctx, d)
	}
	return err
}

// redefine stores a draft. The views that read it go on seeing the columns that they know.
func (a Alterations) redefine(ctx context.Context, d *draft) (*catalog.Table, error) {
	if !catalog.SameColumns(d.old, &d.Table) {
		if d.External {
			return nil, sqlerr.Unsupported(`changing the columns of external table "%s"`, d.Name).
				WithDetail("Its files are someone else's, and are matched to it by their names for the columns.").
				WithHint("Drop the table and create it again, which leaves the files as they are.")
		}
		for _, view := range a.dependents.viewsOn(d) {
			if pinned := define.Knowing(view, d.old); pinned != nil {
				if _, err := a.statement.AlterTable(ctx, view, *pinned); err != nil {
					return nil, err
				}
			}
		}
	}
	return a.statement.AlterTable(ctx, d.old, d.Table)
}

// validate checks a table's rows against each constraint that its draft has gained.
func validate(ctx context.Context, auditor dml.Auditor, d *draft, t *catalog.Table) error {
	old := d.old
	forbid := func(condition string, violation *sqlerr.Error) error {
		if t.External {
			return sqlerr.Unsupported("enforcing a constraint on an external table")
		}
		found, err := auditor.Any(ctx, t, condition)
		if violation.Table = t.Name; err == nil && found {
			return violation
		}
		return err
	}
	for _, k := range t.EnforcedKeys() {
		same := func(o *catalog.Key) bool {
			return slices.Equal(o.Columns, k.Columns) && o.NullsNotDistinct == k.NullsNotDistinct
		}
		if !slices.ContainsFunc(old.EnforcedKeys(), same) {
			if err := auditor.CheckUnique(ctx, t, k); err != nil {
				return err
			}
		}
	}
	for _, c := range t.Columns {
		was := old.Places([]catalog.ColumnID{c.ID})[0]
		if c.NotNull && (was < 0 && c.Initial == nil || was >= 0 && !old.Columns[was].NotNull) {
			violation := sqlerr.New(sqlerr.NotNullViolation, `column "%s" of relation "%s" contains null values`, c.Name, t.Name)
			violation.Column = c.Name
			if err := forbid("num_nulls("+sql.QuoteName(c.Name)+") > 0", violation); err != nil {
				return err
			}
		}
	}
	for _, c := range t.Checks {
		if !c.Unenforced && !slices.Contains(d.proven, c.Expr) {
			violation := sqlerr.New(sqlerr.CheckViolation, `check constraint "%s" of relation "%s" is violated by some row`, c.Name, t.Name)
			violation.Constraint = c.Name
			if err := forbid("NOT ("+c.Expr+"\n)", violation); err != nil {
				return err
			}
		}
	}
	return nil
}
