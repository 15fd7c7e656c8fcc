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

func init() {
	handle((*attempt).alterTable)
	handle((*attempt).createIndex)
	handle((*attempt).alterIndex)
	handle((*attempt).dropIndex)
	handle((*attempt).createSequence)
	handle((*attempt).alterSequence)
}

// keyOperation is Operation for the statements about constraints, indexes and sequences.
func keyOperation(stmt sql.Statement) string {
	switch s := stmt.(type) {
	case *sql.AlterTable:
		if s.View {
			return "ALTER VIEW"
		}
		return "ALTER TABLE"
	case *sql.CreateIndex:
		return "CREATE INDEX"
	case *sql.AlterIndex:
		if s.To == "" {
			return "COMMENT"
		}
		return "ALTER INDEX"
	case *sql.DropIndex:
		return "DROP INDEX"
	case *sql.CreateSequence:
		return "CREATE SEQUENCE"
	case *sql.AlterSequence:
		return "ALTER SEQUENCE"
	}
	return ""
}

// draft is a table's definition while a statement changes it.
type draft struct {
	catalog.Table
	// orphans are the sequences to drop once the table no longer needs them.
	orphans []*catalog.Table
	// cascade lets the defaults that need an orphan go with it.
	cascade bool
	old     *catalog.Table
	// proven has the expressions of the checks that the rows are known to meet.
	proven []string
}

func draftOf(t *catalog.Table) *draft {
	d := &draft{Table: *t, old: t}
	d.Columns, d.Checks, d.Keys = slices.Clone(t.Columns), slices.Clone(t.Checks), slices.Clone(t.Keys)
	if t.Bucketing != nil {
		d.Bucketing = new(*t.Bucketing)
		d.Bucketing.SortedBy = slices.Clone(t.Bucketing.SortedBy)
	}
	for _, c := range t.Checks {
		if !c.Unenforced {
			d.proven = append(d.proven, c.Expr)
		}
	}
	return d
}

// current returns the planner's Env with the statement's own changes so far.
func (a *attempt) current() *planner.Env {
	env, set := *a.Planner, a.Statement.Catalog()
	env.Catalog, env.Subject = set, env.Subject.In(set)
	if own := a.Planner.Catalog.Database(0, catalog.TemporaryAlias); own != nil {
		env.Catalog = catalog.WithTemporary(set, own.ID)
	}
	return &env
}

func (a *attempt) alterTable(ctx context.Context, s *sql.AlterTable) error {
	t, err := a.altered(s.Altered)
	if t == nil {
		return err
	}
	if rename, ok := s.Changes[0].(sql.RenameColumn); ok && len(s.Changes) == 1 && t.Noun() == "view" {
		return a.renameViewColumn(ctx, t, rename)
	}
	_, err = a.alter(ctx, t, inPasses(s.Changes), true)
	return err
}

// alter makes changes to a table. If it has rows, they must meet each new constraint.
func (a *attempt) alter(ctx context.Context, old *catalog.Table, changes []sql.Alteration, hasRows bool) (*catalog.Table, error) {
	if old.View != nil {
		return nil, wrongKind(old, "table")
	}
	if len(changes) == 0 {
		return old, nil
	}
	if err := a.Statement.Lock(ctx, txn.Access{Table: old, Intent: txn.Exclusive}); err != nil {
		return nil, err
	}
	d := draftOf(old)
	for _, change := range changes {
		if err := a.change(ctx, d, change); err != nil {
			return nil, err
		}
	}
	t, err := a.redefine(ctx, d)
	if err == nil && old.PrimaryKey() != nil {
		err = a.checkGroupedViews(d)
	}
	if err == nil {
		err = a.Statement.FollowColumns(ctx, old, t)
	}
	if err == nil && hasRows {
		err = a.validate(ctx, d, t)
	}
	if err == nil && len(d.orphans) > 0 {
		_, err = a.Statement.DropTables(ctx, d.orphans, d.cascade)
	}
	return t, err
}

func (a *attempt) change(ctx context.Context, d *draft, change sql.Alteration) error {
	switch c := change.(type) {
	case sql.Key:
		return define.AddKey(a.current(), &d.Table, c)
	case sql.Check:
		return define.AddCheck(a.Planner, &d.Table, c)
	case sql.DropConstraint:
		return a.dropConstraint(d, c)
	case sql.RenameConstraint:
		return a.renameConstraint(d, c)
	case sql.SetDefault:
		column, err := define.ColumnOf(&d.Table, c.Column)
		if err != nil {
			return err
		}
		if column.Identity != "" {
			return isIdentity(d, column)
		}
		return define.SetDefault(a.Planner, column, c.Default)
	case sql.SetNotNull:
		return setNotNull(d, c)
	case sql.AddSequence:
		return a.addSequence(ctx, d, c)
	case sql.AlterIdentity:
		return a.alterIdentity(ctx, d, c)
	case sql.DropIdentity:
		return a.dropIdentity(d, c)
	}
	return a.changeColumns(ctx, d, change)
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

func (a *attempt) dropConstraint(d *draft, s sql.DropConstraint) error {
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
	a.skip(sqlerr.SuccessfulCompletion, err)
	return nil
}

func (a *attempt) renameConstraint(d *draft, s sql.RenameConstraint) error {
	if i := d.ConstraintIndex(s.From); i >= 0 {
		return a.renameKey(d, i, s.To)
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

func (a *attempt) renameKey(d *draft, i int, to string) error {
	err := define.CheckKeyName(a.Statement.Catalog(), &d.Table, &d.Keys[i], to)
	d.Keys[i].Name = to
	return err
}

// validate checks a table's rows against each constraint that its draft has gained.
func (a *attempt) validate(ctx context.Context, d *draft, t *catalog.Table) error {
	old := d.old
	forbid := func(condition string, violation *sqlerr.Error) error {
		if t.External {
			return sqlerr.Unsupported("enforcing a constraint on an external table")
		}
		found, err := a.Auditor.Any(ctx, t, condition)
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
			if err := a.Auditor.CheckUnique(ctx, t, k); err != nil {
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

func (a *attempt) createIndex(ctx context.Context, s *sql.CreateIndex) error {
	t, err := a.findStored(s.Table)
	if err != nil {
		return err
	}
	if s.Key.Name != "" && define.NameTaken(a.Planner.Catalog, t, s.Key.Name) {
		return a.alreadyExists(s.Key.Name, s.IfNotExists)
	}
	unchecked, err := planner.CheckIndex(a.current(), t, s.Node)
	if err != nil {
		return err
	}
	if t, err = a.alter(ctx, t, []sql.Alteration{s.Key}, true); err != nil {
		return err
	}
	if k := t.Keys[len(t.Keys)-1]; k.Kind == catalog.PlainIndex {
		notice := sqlerr.New(sqlerr.SuccessfulCompletion, `index "%s" is recorded, but nothing is built for it`, k.Name).
			WithHint("Scans skip data by partitions, buckets, ranges and 'orc.bloom.filter.columns'.")
		if unchecked != nil {
			notice = notice.WithDetail("Its definition could not be checked: %s.", unchecked)
		}
		a.notices = append(a.notices, notice)
	}
	return nil
}

// changeIndex changes the table that has an index, unless ifExists lets that be missing.
func (a *attempt) changeIndex(ctx context.Context, name *sql.RelationName, ifExists bool, change func(d *draft, i int) error) error {
	old, i, err := planner.FindIndex(a.current(), name)
	if ifExists && sqlerr.Is(err, sqlerr.UndefinedObject) {
		a.skip(sqlerr.SuccessfulCompletion, err)
		return nil
	}
	if err == nil {
		// The table may have changed since the statement was judged.
		err = a.current().Subject.NeedToOwn(old.ID)
	}
	if err != nil {
		return err
	}
	d := draftOf(old)
	if err = change(d, i); err == nil {
		_, err = a.Statement.AlterTable(ctx, old, d.Table)
	}
	return err
}

func (a *attempt) alterIndex(ctx context.Context, s *sql.AlterIndex) error {
	return a.changeIndex(ctx, s.Index, s.IfExists, func(d *draft, i int) error {
		if s.To != "" {
			return a.renameKey(d, i, s.To)
		}
		d.Keys[i].IndexComment = s.Comment
		return nil
	})
}

func (a *attempt) dropIndex(ctx context.Context, s *sql.DropIndex) error {
	for _, name := range s.Names {
		err := a.changeIndex(ctx, name, s.IfExists, func(d *draft, i int) error {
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
