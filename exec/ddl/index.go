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

// Indexes creates, alters and drops indexes.
type Indexes struct {
	statement   *txn.Statement
	env         *planner.Env
	notices     *Notices
	alterations Alterations
	constraints constraintEditor
}

// Indexes returns that part of the package, for one attempt.
func (e *Env) Indexes() Indexes {
	return Indexes{e.Statement, e.Planner, &e.Notices, e.Alterations(), e.constraintEditor()}
}

// Create runs CREATE INDEX.
func (x Indexes) Create(ctx context.Context, s *sql.CreateIndex) error {
	t, err := define.FindStored(x.env, s.Table)
	if err != nil {
		return err
	}
	if s.Key.Name != "" && define.NameTaken(x.env.Catalog, t, s.Key.Name) {
		return x.notices.alreadyExists(s.Key.Name, s.IfNotExists)
	}
	unchecked, err := planner.CheckIndex(current(x.statement, x.env), t, s.Node)
	if err != nil {
		return err
	}
	if t, err = x.alterations.alter(ctx, t, []sql.Alteration{s.Key}, true); err != nil {
		return err
	}
	if k := &t.Keys[len(t.Keys)-1]; k.Kind == catalog.PlainIndex && (!t.GivesLookups(k) || unchecked != nil) {
		notice := sqlerr.New(sqlerr.SuccessfulCompletion, `index "%s" is recorded, but nothing is built for it`, k.Name).
			WithHint("Look-ups use only a btree or hash index on plain columns, without WHERE, of a table that is not external.")
		if t.GivesLookups(k) {
			notice = sqlerr.New(sqlerr.SuccessfulCompletion, `index "%s" goes by the order of its columns' types`, k.Name)
		}
		if unchecked != nil {
			notice = notice.WithDetail("Its definition could not be checked: %s.", unchecked)
		}
		x.notices.add(notice)
	}
	return nil
}

// changeIndex changes the table that has an index, unless ifExists lets that be missing.
func (x Indexes) changeIndex(ctx context.Context, name *sql.RelationName, ifExists bool, change func(d *draft, i int) error) error {
	old, i, err := planner.FindIndex(current(x.statement, x.env), name)
	if ifExists && sqlerr.Is(err, sqlerr.UndefinedObject) {
		x.notices.skip(sqlerr.SuccessfulCompletion, err)
		return nil
	}
	if err == nil {
		// The table may have changed since the statement was judged.
		err = current(x.statement, x.env).Subject.NeedToOwn(old.ID)
	}
	if err != nil {
		return err
	}
	d := draftOf(old)
	if err = change(d, i); err == nil {
		_, err = x.statement.AlterTable(ctx, old, d.Table)
	}
	return err
}

// Alter runs ALTER INDEX and COMMENT ON INDEX.
func (x Indexes) Alter(ctx context.Context, s *sql.AlterIndex) error {
	return x.changeIndex(ctx, s.Index, s.IfExists, func(d *draft, i int) error {
		if s.To != "" {
			return x.constraints.renameKey(d, i, s.To)
		}
		d.Keys[i].IndexComment = s.Comment
		return nil
	})
}

// Drop runs DROP INDEX.
func (x Indexes) Drop(ctx context.Context, s *sql.DropIndex) error {
	for _, name := range s.Names {
		err := x.changeIndex(ctx, name, s.IfExists, func(d *draft, i int) error {
			if k := d.Keys[i]; k.IsConstraint() {
				return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop index %s because constraint %[1]s on table %s requires it", k.Name, d.Name).
					WithHint("You can drop constraint %s on table %s instead.", k.Name, d.Name)
			}
			d.Keys = slices.Delete(d.Keys, i, i+1)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
