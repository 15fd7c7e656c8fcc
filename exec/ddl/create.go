package ddl

import (
	"cmp"
	"context"
	"strconv"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

func (a *attempt) createDatabase(ctx context.Context, s *sql.CreateDatabase) error {
	db, notices, err := define.Database(a.Planner, s)
	if err != nil {
		return err
	}
	a.notices = notices
	owner, err := a.databaseOwner(s)
	if err != nil {
		return err
	}
	created, err := a.Statement.CreateDatabase(ctx, db)
	if err == nil {
		err = a.own(ctx, owner, created.ID, catalog.KindDatabase, created.Catalog)
	}
	switch {
	case s.IfNotExists && sqlerr.Is(err, sqlerr.DuplicateSchema):
		a.skip(sqlerr.DuplicateSchema, err)
		return nil
	case err == nil && !s.Schema:
		a.notices = append(a.notices, sqlerr.New(sqlerr.SuccessfulCompletion, `database "%s" is a schema to PostgreSQL clients`, db.Name).
			WithHint("Qualify names with it, or run USE %s.", sql.QuoteName(db.Name)))
	}
	return err
}

// home returns the database that a new table or view goes in, and what already
// has the name there, if anything.
func (a *attempt) home(name *sql.RelationName) (*catalog.Database, *catalog.Table, error) {
	db, err := define.Home(a.Planner, name)
	if err != nil {
		return nil, nil, err
	}
	return db, a.Planner.Catalog.Table(db.ID, name.Name), nil
}

// alreadyExists answers a CREATE whose name is taken.
func (a *attempt) alreadyExists(name string, ifNotExists bool) error {
	err := sqlerr.New(sqlerr.DuplicateTable, `relation "%s" already exists`, name)
	if !ifNotExists {
		return err
	}
	a.skip(sqlerr.DuplicateTable, err)
	return nil
}

// store creates a table or view. It returns nil if IF NOT EXISTS lets another
// transaction's stand.
func (a *attempt) store(ctx context.Context, d *define.Definition, ifNotExists bool) (*catalog.Table, error) {
	if a.checkNamesFree(&d.Table) != nil {
		return nil, a.alreadyExists(d.Table.Name, ifNotExists)
	}
	t, err := a.Statement.CreateTable(ctx, d.Table)
	if sqlerr.Is(err, sqlerr.DuplicateTable) {
		return nil, a.alreadyExists(d.Table.Name, ifNotExists)
	}
	if a.notices = append(a.notices, d.Notices...); err == nil {
		err = a.ownTable(ctx, t)
	}
	return t, err
}

func (a *attempt) createTable(ctx context.Context, s *sql.CreateTable) error {
	db, existing, err := a.home(s.Table)
	if err != nil {
		return err
	}
	if existing != nil {
		return a.alreadyExists(existing.Name, s.IfNotExists)
	}
	d, err := define.Table(a.Planner, db, s)
	if err != nil {
		return err
	}
	if d.Found {
		return a.adoptTable(ctx, db, s)
	}
	t, err := a.store(ctx, d, s.IfNotExists)
	if err == nil && t != nil {
		t, err = a.alter(ctx, t, d.Changes, false)
	}
	if err != nil || t == nil || d.Query == nil {
		return err
	}
	// The planner's catalog lacks the new table, which so cannot hide one that
	// the query reads from later in the search path.
	insert, err := planner.PlanQueryInto(a.Planner, d.Query, t)
	if err != nil {
		return err
	}
	rows, err := a.Write(ctx, insert)
	a.tag = "SELECT " + strconv.FormatInt(rows, 10)
	return err
}

func (a *attempt) createView(ctx context.Context, s *sql.CreateView) error {
	name, implied := define.ViewName(a.Planner, s)
	if implied {
		a.notice(sqlerr.SuccessfulCompletion, `view "%s" will be a temporary view`, name.Name)
	}
	db, old, err := a.home(name)
	if err != nil {
		return err
	}
	if old != nil && !s.OrReplace {
		return a.alreadyExists(old.Name, s.IfNotExists)
	}
	d, err := define.View(a.Planner, db, s, old)
	if err != nil {
		return err
	}
	// These keep a concurrent DROP from missing the view, and two concurrent
	// replacements from closing a cycle.
	reads := make([]txn.Access, len(d.Reads))
	for i, t := range d.Reads {
		reads[i] = txn.Access{Table: t, Intent: txn.Read}
	}
	if err := a.Statement.Lock(ctx, reads...); err != nil {
		return err
	}
	if old == nil {
		_, err = a.store(ctx, d, s.IfNotExists)
		return err
	}
	return a.replace(ctx, old, d)
}

func (a *attempt) replace(ctx context.Context, old *catalog.Table, d *define.Definition) error {
	a.notices = append(a.notices, d.Notices...)
	_, err := a.Statement.AlterTable(ctx, old, d.Table)
	return err
}

func (a *attempt) alterProperties(ctx context.Context, s *sql.AlterProperties) error {
	t, err := a.altered(s.Altered)
	if t == nil {
		return err
	}
	if err := define.CheckPlacement(a.Planner, "", s.Properties); err != nil {
		return err
	}
	d, err := define.AlterProperties(t, s)
	if err == nil && d.Table.Transactional != t.Transactional {
		err = define.CheckForeignFiles(a.Planner)
	}
	if err != nil {
		return err
	}
	return a.replace(ctx, t, d)
}

// rename leaves a table's files where they are. Views go on reading it.
func (a *attempt) rename(ctx context.Context, s *sql.Rename) error {
	old, err := a.altered(s.Altered)
	if old == nil {
		return err
	}
	t := *old
	t.Name = s.To.Name
	if s.To.Database != "" {
		if old.Temporary || define.IsTemporary(a.Planner, s.To) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
		}
		in := cmp.Or(s.To.Catalog, a.Planner.Catalog.CatalogByID(a.Planner.Catalog.DatabaseByID(old.Database).Catalog).Name)
		db, err := define.Home(a.Planner, &sql.RelationName{Catalog: in, Database: s.To.Database, Name: t.Name, Location: s.To.Location})
		if err != nil {
			return err
		}
		if t.Database = db.ID; s.SetSchema && db.ID == old.Database {
			return nil
		}
	}
	if a.Planner.Catalog.Table(t.Database, t.Name) != nil {
		return a.alreadyExists(t.Name, false)
	}
	if err := a.checkNamesFree(&t); err != nil {
		return err
	}
	if _, err := a.Statement.AlterTable(ctx, old, t); err != nil {
		return err
	}
	return a.moveSequences(ctx, old, &t)
}

// altered returns what an ALTER names. It is nil after an error, or if IF EXISTS
// lets it be missing.
func (a *attempt) altered(target sql.Altered) (*catalog.Table, error) {
	t, err := planner.FindTable(a.Planner, target.Table)
	switch {
	case target.MissingOK && sqlerr.Is(err, sqlerr.UndefinedTable):
		a.skip(sqlerr.SuccessfulCompletion, err)
		return nil, nil
	case err == nil && (target.View || target.Sequence) && t.Noun() != relationNoun(target.View, target.Sequence):
		return nil, wrongKind(t, relationNoun(target.View, target.Sequence))
	}
	return t, err
}

// wrongKind is the error for one kind of relation where another is needed.
func wrongKind(t *catalog.Table, needed string) *sqlerr.Error {
	return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a %s`, t.Name, needed)
}
