package ddl

import (
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// Drops drops catalogs, databases and relations, and tells what went with them.
type Drops struct {
	statement *txn.Statement
	env       *planner.Env
	notices   *Notices
}

// Drops returns that part of the package, for one attempt.
func (e *Env) Drops() Drops {
	return Drops{e.Statement, e.Planner, &e.Notices}
}

// Catalog runs DROP CATALOG.
func (dr Drops) Catalog(ctx context.Context, s *sql.DropCatalog) error {
	c, err := define.FindCatalog(dr.env, s.Catalog)
	switch {
	case err != nil && s.IfExists:
		dr.notices.skip(sqlerr.SuccessfulCompletion, err)
		return nil
	case err != nil:
		return err
	case c.Name == catalog.DefaultCatalog:
		return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop catalog %s because it is required by the database system", c.Name)
	case c.Name == dr.env.Session.Catalog:
		return sqlerr.New(sqlerr.ObjectInUse, "cannot drop the current catalog").WithHint("Run USE CATALOG %s first.", catalog.DefaultCatalog)
	}
	dropped, err := dr.statement.DropCatalog(ctx, c, s.Cascade)
	if len(dropped) > 0 {
		dr.notices.inform("drop cascades to %d tables and views", len(dropped))
	}
	return err
}

// Database runs DROP DATABASE and DROP SCHEMA.
func (dr Drops) Database(ctx context.Context, s *sql.DropDatabase) error {
	var dropped []*catalog.Database
	for _, name := range s.Databases {
		if define.IsSystemDatabase(name.Name) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop schema %s because it is required by the database system", name.Name)
		}
		db, err := planner.FindDatabase(dr.env, name.Catalog, name.Name)
		switch {
		case s.IfExists && sqlerr.Is(err, sqlerr.InvalidSchemaName):
			dr.notices.skip(sqlerr.SuccessfulCompletion, err)
		case err != nil:
			return err
		case db.Temporary:
			return sqlerr.Unsupported("dropping a temporary schema").WithHint("DISCARD TEMP drops all that is in it.")
		case !slices.Contains(dropped, db):
			dropped = append(dropped, db)
			if err := dr.dropWithContents(ctx, db, s.Cascade); err != nil {
				return err
			}
		}
	}
	return nil
}

func (dr Drops) dropWithContents(ctx context.Context, db *catalog.Database, cascade bool) error {
	if cascade {
		// Dropping these by name finds the views in other databases that go too.
		inside := dr.statement.Catalog().Tables(db.ID)
		outside, err := dr.statement.DropTables(ctx, inside, true)
		if err != nil {
			return err
		}
		dr.noteCascade(slices.Concat(inside, outside))
	}
	return dr.statement.DropDatabase(ctx, db, cascade)
}

// Relations runs DROP TABLE, DROP VIEW and DROP SEQUENCE.
func (dr Drops) Relations(ctx context.Context, s *sql.Drop) error {
	var tables []*catalog.Table
	noun := s.Noun()
	for _, name := range s.Names {
		t, err := planner.FindTable(dr.env, name)
		if sqlerr.Is(err, sqlerr.UndefinedTable) {
			err = dr.missing(name, noun)
		}
		switch {
		case s.IfExists && (sqlerr.Is(err, sqlerr.UndefinedTable) || sqlerr.Is(err, sqlerr.InvalidSchemaName)):
			dr.notices.skip(sqlerr.SuccessfulCompletion, err)
		case err != nil:
			return err
		case t.Noun() != noun:
			return define.WrongKind(t, noun).WithHint("Use DROP %s to remove a %s.", strings.ToUpper(t.Noun()), t.Noun())
		case dr.checkDroppable(t) != nil:
			return dr.checkDroppable(t)
		case !slices.Contains(tables, t):
			tables = append(tables, t)
		}
	}
	cascaded, err := dr.statement.DropTables(ctx, tables, s.Cascade)
	dr.noteCascade(cascaded)
	return err
}

// checkDroppable refuses to drop an identity column's sequence by itself.
func (dr Drops) checkDroppable(t *catalog.Table) error {
	if !t.IsSequence() || !t.Sequence.Identity {
		return nil
	}
	owner := dr.env.Catalog.TableByID(t.Sequence.Owner)
	column := define.ColumnNames(owner, []catalog.ColumnID{t.Sequence.Column})[0]
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop sequence %s because column %s of table %s requires it", t.Name, column, owner.Name).
		WithHint("Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY.")
}

// missing says why DROP did not find a table or view.
func (dr Drops) missing(name *sql.RelationName, noun string) error {
	if define.IsSystemDatabase(name.Database) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied: "%s" is a system schema`, name.Database)
	}
	if name.Database != "" {
		if _, err := planner.FindDatabase(dr.env, name.Catalog, name.Database); err != nil {
			return err
		}
	}
	return sqlerr.New(sqlerr.UndefinedTable, `%s "%s" does not exist`, noun, name.Name)
}

func (dr Drops) noteCascade(dropped []*catalog.Table) {
	dropped = slices.DeleteFunc(dropped, func(t *catalog.Table) bool { return t.IsOwnedSequence() })
	lines := make([]string, len(dropped))
	for i, t := range dropped {
		name := define.QuotedName(dr.statement.Catalog(), t)
		// As in PostgreSQL, a name that the search path finds is not qualified.
		if found, _ := planner.FindTable(dr.env, &sql.RelationName{Name: t.Name}); found != nil && found.ID == t.ID {
			name = sql.QuoteName(t.Name)
		}
		lines[i] = "drop cascades to " + t.Noun() + " " + name
	}
	switch len(lines) {
	case 0:
	case 1:
		dr.notices.inform("%s", lines[0])
	default:
		dr.notices.add(sqlerr.New(sqlerr.SuccessfulCompletion, "drop cascades to %d other objects", len(lines)).
			WithDetail("%s", strings.Join(lines, "\n")))
	}
}
