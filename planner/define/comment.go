package define

import (
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// CommentedParent returns the database or else the catalog that a COMMENT names.
// To PostgreSQL's tools a catalog is a database, so DATABASE finds either.
func CommentedParent(env *planner.Env, s *sql.Comment) (*catalog.Database, *catalog.Catalog, error) {
	if s.Kind != sql.OnCatalog {
		db, err := planner.FindDatabase(env, s.Parent.Catalog, s.Parent.Name)
		if s.Kind == sql.OnSchema || s.Parent.Catalog != "" || !sqlerr.Is(err, sqlerr.InvalidSchemaName) {
			return db, nil, err
		}
	}
	c, err := planner.FindCatalog(env, s.Parent.Name)
	if s.Kind == sql.OnDatabase && sqlerr.Is(err, sqlerr.InvalidCatalogName) {
		err = sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, s.Parent.Name)
	}
	return nil, c, err
}

// Commented returns a table or view with the comment on it, or on a part of it.
func Commented(t catalog.Table, s *sql.Comment) (catalog.Table, error) {
	switch s.Kind {
	case sql.OnColumn:
		i := t.ColumnIndex(s.Part)
		if i < 0 {
			written := strings.TrimLeft(s.Table.Catalog+"."+s.Table.Database+".", ".") + t.Name
			return t, sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, s.Part, written)
		}
		t.Columns = slices.Clone(t.Columns)
		t.Columns[i].Comment = s.Comment
	case sql.OnConstraint:
		if i := t.ConstraintIndex(s.Part); i >= 0 {
			t.Keys = slices.Clone(t.Keys)
			t.Keys[i].Comment = s.Comment
			break
		}
		i := slices.IndexFunc(t.Checks, func(c catalog.Check) bool { return c.Name == s.Part })
		if i < 0 {
			return t, sqlerr.New(sqlerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, s.Part, t.Name)
		}
		t.Checks = slices.Clone(t.Checks)
		t.Checks[i].Comment = s.Comment
	default:
		t.Comment = s.Comment
	}
	return t, nil
}
