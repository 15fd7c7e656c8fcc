package ddl

import (
	"context"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

func (a *attempt) dropDatabase(ctx context.Context, s *sql.DropDatabase) error {
	var dropped []*catalog.Database
	for _, name := range s.Databases {
		if define.IsSystemDatabase(name.Name) {
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop schema %s because it is required by the database system", name.Name)
		}
		db, err := planner.FindDatabase(a.Planner, name.Catalog, name.Name)
		switch {
		case s.IfExists && sqlerr.Is(err, sqlerr.InvalidSchemaName):
			a.skip(sqlerr.SuccessfulCompletion, err)
		case err != nil:
			return err
		case db.Temporary:
			return sqlerr.Unsupported("dropping a temporary schema").WithHint("DISCARD TEMP drops all that is in it.")
		case !slices.Contains(dropped, db):
			dropped = append(dropped, db)
			if err := a.dropWithContents(ctx, db, s.Cascade); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *attempt) dropWithContents(ctx context.Context, db *catalog.Database, cascade bool) error {
	if cascade {
		// Dropping these by name finds the views in other databases that go too.
		inside := a.Statement.Catalog().Tables(db.ID)
		outside, err := a.Statement.DropTables(ctx, inside, true)
		if err != nil {
			return err
		}
		a.noteCascade(slices.Concat(inside, outside))
	}
	return a.Statement.DropDatabase(ctx, db, cascade)
}

func (a *attempt) drop(ctx context.Context, s *sql.Drop) error {
	var tables []*catalog.Table
	noun := relationNoun(s.View, s.Sequence)
	for _, name := range s.Names {
		t, err := planner.FindTable(a.Planner, name)
		if sqlerr.Is(err, sqlerr.UndefinedTable) {
			err = a.missing(name, noun)
		}
		switch {
		case s.IfExists && (sqlerr.Is(err, sqlerr.UndefinedTable) || sqlerr.Is(err, sqlerr.InvalidSchemaName)):
			a.skip(sqlerr.SuccessfulCompletion, err)
		case err != nil:
			return err
		case t.Noun() != noun:
			return wrongKind(t, noun).WithHint("Use DROP %s to remove a %s.", strings.ToUpper(t.Noun()), t.Noun())
		case a.checkDroppable(t) != nil:
			return a.checkDroppable(t)
		case !slices.Contains(tables, t):
			tables = append(tables, t)
		}
	}
	cascaded, err := a.Statement.DropTables(ctx, tables, s.Cascade)
	a.noteCascade(cascaded)
	return err
}

// missing says why DROP did not find a table or view.
func (a *attempt) missing(name *sql.RelationName, noun string) error {
	if define.IsSystemDatabase(name.Database) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, `permission denied: "%s" is a system schema`, name.Database)
	}
	if name.Database != "" {
		if _, err := planner.FindDatabase(a.Planner, name.Catalog, name.Database); err != nil {
			return err
		}
	}
	return sqlerr.New(sqlerr.UndefinedTable, `%s "%s" does not exist`, noun, name.Name)
}

func (a *attempt) noteCascade(dropped []*catalog.Table) {
	dropped = slices.DeleteFunc(dropped, func(t *catalog.Table) bool { return t.Sequence != nil && t.Sequence.Owner != 0 })
	lines := make([]string, len(dropped))
	for i, t := range dropped {
		name := quotedName(a.Statement.Catalog(), t)
		// As in PostgreSQL, a name that the search path finds is not qualified.
		if found, _ := planner.FindTable(a.Planner, &sql.RelationName{Name: t.Name}); found != nil && found.ID == t.ID {
			name = sql.QuoteName(t.Name)
		}
		lines[i] = "drop cascades to " + t.Noun() + " " + name
	}
	switch len(lines) {
	case 0:
	case 1:
		a.notice(sqlerr.SuccessfulCompletion, "%s", lines[0])
	default:
		a.notices = append(a.notices, sqlerr.New(sqlerr.SuccessfulCompletion, "drop cascades to %d other objects", len(lines)).
			WithDetail("%s", strings.Join(lines, "\n")))
	}
}

// quotedName returns database.table, as it would be typed.
func quotedName(r catalog.Reader, t *catalog.Table) string {
	return sql.QuoteName(r.DatabaseByID(t.Database).Name) + "." + sql.QuoteName(t.Name)
}
