package define

import (
	"acidgate/acid/catalog"
	"acidgate/planner"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// FindCatalog resolves a catalog that a statement names.
func FindCatalog(env *planner.Env, name sql.Name) (*catalog.Catalog, error) {
	c, err := planner.FindCatalog(env, name.Name)
	if err != nil {
		return nil, sqlerr.From(err).At(name.Location)
	}
	return c, nil
}

// FindStored resolves a name that must be a table's, and not a view's or a sequence's.
func FindStored(env *planner.Env, name *sql.RelationName) (*catalog.Table, error) {
	t, err := planner.FindTable(env, name)
	if err == nil && !t.IsTable() {
		return nil, WrongKind(t, "table")
	}
	return t, err
}

// WrongKind is the error for one kind of relation where another is needed.
func WrongKind(t *catalog.Table, needed string) *sqlerr.Error {
	return sqlerr.New(sqlerr.WrongObjectType, `"%s" is not a %s`, t.Name, needed)
}
