package ddl

import (
	"cmp"
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Relations creates tables and views, and changes the names, comments and properties of any relation.
type Relations struct {
	statement   *txn.Statement
	env         *planner.Env
	notices     *Notices
	write       func(context.Context, *plan.Statement) error
	adoption    Adoption
	alterations Alterations
	parents     Parents
	sequences   Sequences
	creator     creator
}

// Relations returns that part of the package, for one attempt.
func (e *Env) Relations() Relations {
	return Relations{e.Statement, e.Planner, &e.Notices, e.Write, e.Adoption(), e.Alterations(), e.Parents(), e.Sequences(), e.creator()}
}

// CreateTable runs CREATE TABLE.
func (r Relations) CreateTable(ctx context.Context, s *sql.CreateTable) error {
	db, existing, err := r.creator.home(s.Table)
	if err != nil {
		return err
	}
	if existing != nil {
		return r.notices.alreadyExists(existing.Name, s.IfNotExists)
	}
	d, err := define.Table(r.env, db, s)
	if err != nil {
		return err
	}
	if d.Found {
		return r.adoption.adoptTable(ctx, db, s)
	}
	t, err := r.creator.store(ctx, d, s.IfNotExists)
	if err == nil && t != nil {
		t, err = r.alterations.alter(ctx, t, d.Changes, false)
	}
	if err != nil || t == nil || d.Query == nil {
		return err
	}
	// The planner's catalog lacks the new table, which so cannot hide one that
	// the query reads from later in the search path.
	insert, err := planner.PlanQueryInto(r.env, d.Query, t)
	if err != nil {
		return err
	}
	return r.write(ctx, insert)
}

// CreateView runs CREATE VIEW.
func (r Relations) CreateView(ctx context.Context, s *sql.CreateView) error {
	name, implied := define.ViewName(r.env, s)
	if implied {
		r.notices.inform(`view "%s" will be a temporary view`, name.Name)
	}
	db, old, err := r.creator.home(name)
	if err != nil {
		return err
	}
	if old != nil && !s.OrReplace {
		return r.notices.alreadyExists(old.Name, s.IfNotExists)
	}
	d, err := define.View(r.env, db, s, old)
	if err != nil {
		return err
	}
	// These keep a concurrent DROP from missing the view, and two concurrent
	// replacements from closing a cycle.
	reads := make([]txn.Access, len(d.Reads))
	for i, t := range d.Reads {
		reads[i] = txn.Access{Table: t, Intent: txn.Read}
	}
	if err := r.statement.Lock(ctx, reads...); err != nil {
		return err
	}
	if old == nil {
		_, err = r.creator.store(ctx, d, s.IfNotExists)
		return err
	}
	return r.replace(ctx, old, d)
}

func (r Relations) replace(ctx context.Context, old *catalog.Table, d *define.Definition) error {
	r.notices.add(d.Notices...)
	_, err := r.statement.AlterTable(ctx, old, d.Table)
	return err
}

// AlterProperties runs SET and UNSET TBLPROPERTIES.
func (r Relations) AlterProperties(ctx context.Context, s *sql.AlterProperties) error {
	t, err := altered(r.env, r.notices, s.Altered)
	if t == nil {
		return err
	}
	if err := define.CheckPlacement(r.env, "", s.Properties); err != nil {
		return err
	}
	d, err := define.AlterProperties(t, s)
	if err == nil && d.Table.Transactional != t.Transactional {
		err = define.CheckForeignFiles(r.env)
	}
	if err != nil {
		return err
	}
	return r.replace(ctx, t, d)
}

// Rename leaves a table's files where they are. Views go on reading it.
func (r Relations) Rename(ctx context.Context, s *sql.Rename) error {
	old, err := altered(r.env, r.notices, s.Altered)
	if old == nil {
		return err
	}
	t := *old
	t.Name = s.To.Name
	if s.To.Database != "" {
		if old.Temporary || define.IsTemporary(r.env, s.To) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
		}
		in := cmp.Or(s.To.Catalog, r.env.Catalog.CatalogByID(r.env.Catalog.DatabaseByID(old.Database).Catalog).Name)
		db, err := define.Home(r.env, &sql.RelationName{Catalog: in, Database: s.To.Database, Name: t.Name, Location: s.To.Location})
		if err != nil {
			return err
		}
		if t.Database = db.ID; s.SetSchema && db.ID == old.Database {
			return nil
		}
	}
	if r.env.Catalog.Table(t.Database, t.Name) != nil {
		return r.notices.alreadyExists(t.Name, false)
	}
	if err := r.creator.checkNamesFree(&t); err != nil {
		return err
	}
	if _, err := r.statement.AlterTable(ctx, old, t); err != nil {
		return err
	}
	return r.sequences.moveSequences(ctx, old, &t)
}

// Comment runs COMMENT ON.
func (r Relations) Comment(ctx context.Context, s *sql.Comment) error {
	if s.Table == nil {
		return r.parents.comment(ctx, s)
	}
	old, err := planner.FindTable(r.env, s.Table)
	if err != nil {
		return err
	}
	if s.Part == "" && string(s.Kind) != old.Noun() {
		return define.WrongKind(old, string(s.Kind))
	}
	t, err := define.Commented(*old, s)
	if err == nil {
		_, err = r.statement.AlterTable(ctx, old, t)
	}
	return err
}
