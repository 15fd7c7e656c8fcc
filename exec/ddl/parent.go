package ddl

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Parents creates and alters catalogs and databases.
type Parents struct {
	statement *txn.Statement
	env       *planner.Env
	notices   *Notices
	creator   creator
	finder    roleFinder
}

// Parents returns that part of the package, for one attempt.
func (e *Env) Parents() Parents {
	return Parents{e.Statement, e.Planner, &e.Notices, e.creator(), e.roleFinder()}
}

// CreateCatalog runs CREATE CATALOG.
func (p Parents) CreateCatalog(ctx context.Context, s *sql.CreateCatalog) error {
	c, notices, err := define.Catalog(p.env, catalog.Catalog{Name: s.Catalog.Name, Comment: s.Comment}, sql.PropertyChange{Properties: s.Properties})
	if err != nil {
		return err
	}
	err = p.statement.CreateCatalog(ctx, c)
	if s.IfNotExists && sqlerr.Is(err, sqlerr.DuplicateDatabase) {
		p.notices.skip(sqlerr.DuplicateDatabase, err)
		return nil
	}
	if p.notices.add(notices...); err != nil {
		return err
	}
	return p.creator.ownCatalog(ctx, c.Name)
}

// AlterCatalog runs ALTER CATALOG.
func (p Parents) AlterCatalog(ctx context.Context, s *sql.AlterCatalog) error {
	old, err := define.FindCatalog(p.env, s.Catalog)
	if err != nil {
		return err
	}
	c, notices, err := define.Catalog(p.env, *old, s.PropertyChange)
	if err != nil {
		return err
	}
	p.notices.add(notices...)
	return p.statement.AlterCatalog(ctx, old, c)
}

// CreateDatabase runs CREATE DATABASE and CREATE SCHEMA.
func (p Parents) CreateDatabase(ctx context.Context, s *sql.CreateDatabase) error {
	db, notices, err := define.Database(p.env, s)
	if err != nil {
		return err
	}
	p.notices.add(notices...)
	owner, err := p.databaseOwner(s)
	if err != nil {
		return err
	}
	created, err := p.statement.CreateDatabase(ctx, db)
	if err == nil {
		err = p.creator.own(ctx, owner, created.ID, catalog.KindDatabase, created.Catalog)
	}
	switch {
	case s.IfNotExists && sqlerr.Is(err, sqlerr.DuplicateSchema):
		p.notices.skip(sqlerr.DuplicateSchema, err)
		return nil
	case err == nil && !s.Schema:
		p.notices.add(sqlerr.New(sqlerr.SuccessfulCompletion, `database "%s" is a schema to PostgreSQL clients`, db.Name).
			WithHint("Qualify names with it, or run USE %s.", sql.QuoteName(db.Name)))
	}
	return err
}

// databaseOwner returns the role that CREATE DATABASE makes the owner.
func (p Parents) databaseOwner(s *sql.CreateDatabase) (*catalog.Role, error) {
	if s.Owner == nil {
		return p.env.Subject.Role(), nil
	}
	owner, err := p.finder.findRole(*s.Owner)
	if err != nil {
		return nil, err
	}
	return owner, p.finder.needMembership(owner.ID)
}

// AlterDatabase runs ALTER DATABASE.
func (p Parents) AlterDatabase(ctx context.Context, s *sql.AlterDatabase) error {
	old, err := planner.FindDatabase(p.env, s.Database.Catalog, s.Database.Name)
	if err != nil {
		return sqlerr.From(err).At(s.Database.Location)
	}
	db, notices, err := define.AlterDatabase(p.env, *old, s.Location, s.PropertyChange)
	if err != nil {
		return err
	}
	p.notices.add(notices...)
	return p.statement.AlterDatabase(ctx, old, db)
}

// RenameDatabase leaves the files of its tables where they are.
func (p Parents) RenameDatabase(ctx context.Context, s *sql.RenameDatabase) error {
	old, err := planner.FindDatabase(p.env, s.Database.Catalog, s.Database.Name)
	if err != nil {
		return err
	}
	db, err := define.RenameDatabase(p.env, *old, s.To)
	if err != nil {
		return err
	}
	return p.statement.AlterDatabase(ctx, old, db)
}

func (p Parents) comment(ctx context.Context, s *sql.Comment) error {
	oldDatabase, oldCatalog, err := define.CommentedParent(p.env, s)
	if err != nil {
		return err
	}
	if oldCatalog != nil {
		c := *oldCatalog
		c.Comment = s.Comment
		return p.statement.AlterCatalog(ctx, oldCatalog, c)
	}
	db := *oldDatabase
	db.Comment = s.Comment
	return p.statement.AlterDatabase(ctx, oldDatabase, db)
}
