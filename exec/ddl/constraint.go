package ddl

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// constraintEditor changes the constraints, defaults and identities of a draft.
type constraintEditor struct {
	statement *txn.Statement
	env       *planner.Env
	notices   *Notices
	sequences Sequences
	creator   creator
}

func (e *Env) constraintEditor() constraintEditor {
	return constraintEditor{e.Statement, e.Planner, &e.Notices, e.Sequences(), e.creator()}
}

// constrain changes a constraint, a default or an identity.
func (e constraintEditor) constrain(ctx context.Context, d *draft, change sql.Alteration) error {
	switch c := change.(type) {
	case sql.Key:
		return define.AddKey(current(e.statement, e.env), &d.Table, c)
	case sql.Check:
		return define.AddCheck(e.env, &d.Table, c)
	case sql.DropConstraint:
		return e.dropConstraint(d, c)
	case sql.RenameConstraint:
		return e.renameConstraint(d, c)
	case sql.SetDefault:
		column, err := define.ColumnOf(&d.Table, c.Column)
		if err != nil {
			return err
		}
		if column.Identity != "" {
			return isIdentity(d, column)
		}
		return define.SetDefault(e.env, column, c.Default)
	case sql.SetNotNull:
		return setNotNull(d, c)
	case sql.AddSequence:
		return e.addSequence(ctx, d, c)
	case sql.AlterIdentity:
		return e.alterIdentity(ctx, d, c)
	case sql.DropIdentity:
		return e.dropIdentity(d, c)
	}
	return sqlerr.Unsupported("this change to a table")
}

func setNotNull(d *draft, s sql.SetNotNull) error {
	c, err := define.ColumnOf(&d.Table, s.Column)
	switch primary := d.PrimaryKey(); {
	case err != nil:
		return err
	case s.NotNull:
	case c.Identity != "":
		return isIdentity(d, c)
	case primary != nil && primary.Enforced() && slices.Contains(primary.Columns, c.ID):
		return sqlerr.New(sqlerr.InvalidTableDefinition, `column "%s" is in a primary key`, c.Name)
	}
	c.NotNull = s.NotNull
	return nil
}

func checkIndex(t *catalog.Table, name string) int {
	return slices.IndexFunc(t.Checks, func(c catalog.Check) bool { return c.Name == name })
}

func (e constraintEditor) dropConstraint(d *draft, s sql.DropConstraint) error {
	if i := checkIndex(&d.Table, s.Name); i >= 0 {
		d.Checks = slices.Delete(d.Checks, i, i+1)
		return nil
	}
	if i := d.ConstraintIndex(s.Name); i >= 0 {
		d.Keys = slices.Delete(d.Keys, i, i+1)
		return nil
	}
	err := sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" of relation "%s" does not exist`, s.Name, d.Name)
	if !s.IfExists {
		return err
	}
	e.notices.skip(sqlerr.SuccessfulCompletion, err)
	return nil
}

func (e constraintEditor) renameConstraint(d *draft, s sql.RenameConstraint) error {
	if i := d.ConstraintIndex(s.From); i >= 0 {
		return e.renameKey(d, i, s.To)
	}
	i := checkIndex(&d.Table, s.From)
	switch {
	case i < 0:
		return sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, s.From, d.Name)
	case define.HasConstraint(&d.Table, s.To):
		return define.DuplicateConstraint(&d.Table, s.To)
	}
	d.Checks[i].Name = s.To
	return nil
}

func (e constraintEditor) renameKey(d *draft, i int, to string) error {
	err := define.CheckKeyName(e.statement.Catalog(), &d.Table, &d.Keys[i], to)
	d.Keys[i].Name = to
	return err
}
