package planner

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/acid/catalog"
	"acidgate/planner/plan"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// systemDatabase holds the built-in functions.
const systemDatabase = "pg_catalog"

// FindDatabase resolves a database. An empty catalog is the session's, and an
// empty name is the first database of the search path that exists.
func FindDatabase(env *Env, catalogName, name string) (*catalog.Database, error) {
	cat, err := FindCatalog(env, catalogName)
	if err != nil {
		return nil, err
	}
	if name != "" {
		if db := env.Catalog.Database(cat.ID, name); db != nil {
			return db, nil
		}
		return nil, sqlerr.New(sqlerr.InvalidSchemaName, `schema "%s" does not exist`, name)
	}
	for _, candidate := range env.Session.SearchPath {
		if db := env.Catalog.Database(cat.ID, candidate); db != nil {
			return db, nil
		}
	}
	return nil, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").
		WithHint("Choose a database with USE, or qualify the name.")
}

// FindCatalog resolves a catalog, which takes CONNECT. An empty name is the session's.
func FindCatalog(env *Env, name string) (*catalog.Catalog, error) {
	if name == "" {
		name = env.Session.Catalog
	}
	if cat := env.Catalog.Catalog(name); cat != nil {
		if env.Subject.Owns(cat.ID) {
			return cat, nil
		}
		return cat, env.Subject.Need(cat.ID, catalog.Connect)
	}
	return nil, sqlerr.New(sqlerr.InvalidCatalogName, `catalog "%s" does not exist`, name)
}

// FindTable resolves a table or a view, which takes USAGE on its database.
func FindTable(env *Env, name *pg.RangeVar) (*catalog.Table, error) {
	cat, err := FindCatalog(env, name.Catalogname)
	if err != nil {
		return nil, sqlerr.From(err).At(int(name.Location))
	}
	for _, candidate := range databasesFor(env, name) {
		if db := env.Catalog.Database(cat.ID, candidate); db != nil {
			if err := env.Subject.Need(db.ID, catalog.Usage); err != nil {
				return nil, sqlerr.From(err).At(int(name.Location))
			}
			if table := env.Catalog.Table(db.ID, name.Relname); table != nil {
				return table, nil
			}
		}
	}
	return nil, undefinedTable(name)
}

// FindIndex resolves an index to its table, and its place in that table's Keys.
func FindIndex(env *Env, name *pg.RangeVar) (*catalog.Table, int, error) {
	cat, err := FindCatalog(env, name.Catalogname)
	if err != nil {
		return nil, 0, err
	}
	for _, candidate := range databasesFor(env, name) {
		if db := env.Catalog.Database(cat.ID, candidate); db != nil {
			if err := env.Subject.Need(db.ID, catalog.Usage); err != nil {
				return nil, 0, err
			}
			if t, i := catalog.FindIndex(env.Catalog, db.ID, name.Relname); t != nil {
				return t, i, nil
			}
			if env.Catalog.Table(db.ID, name.Relname) != nil {
				return nil, 0, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not an index`, name.Relname)
			}
		}
	}
	return nil, 0, sqlerr.New(sqlerr.UndefinedObject, `index "%s" does not exist`, name.Relname)
}

func databasesFor(env *Env, name *pg.RangeVar) []string {
	if name.Schemaname != "" {
		return []string{name.Schemaname}
	}
	return env.Session.RelationPath()
}

func undefinedTable(name *pg.RangeVar) error {
	return sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, strings.Join(nameParts(name), ".")).
		At(int(name.Location))
}

// QualifiedName returns database.table, unquoted, for messages.
func QualifiedName(r catalog.Reader, table *catalog.Table) string {
	if db := r.DatabaseByID(table.Database); db != nil {
		return db.Name + "." + table.Name
	}
	return table.Name
}

func nameParts(name *pg.RangeVar) []string {
	parts := []string{name.Catalogname, name.Schemaname, name.Relname}
	for len(parts) > 1 && parts[0] == "" {
		parts = parts[1:]
	}
	return parts
}

// NameAsWritten is the key of catalog.View.Relations.
func NameAsWritten(name *pg.RangeVar) string {
	parts := nameParts(name)
	for i, part := range parts {
		parts[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
	}
	return strings.Join(parts, ".")
}

// table resolves a name in the statement, or in the view being expanded.
func (b *binder) table(name *pg.RangeVar) *catalog.Table {
	if b.view != nil {
		table := b.env.Catalog.TableByID(b.view.View.Relations[NameAsWritten(name)])
		if table == nil {
			check(nowhere, undefinedTable(name))
		}
		return table
	}
	table, err := FindTable(b.env, name)
	check(name.Location, err)
	b.relations[NameAsWritten(name)] = table.ID
	return table
}

// system returns the scan of the server's own relation of that name, or nil.
// A user's table earlier in the search path hides it.
func (b *binder) system(name *pg.RangeVar) *plan.Scan {
	if b.env.System == nil {
		return nil
	}
	if b.view != nil {
		return b.systemInView(name)
	}
	cat, err := FindCatalog(b.env, name.Catalogname)
	for _, database := range databasesFor(b.env, name) {
		if scan := b.systemScan(database, name); scan != nil {
			return scan
		}
		if err != nil {
			continue
		}
		if db := b.env.Catalog.Database(cat.ID, database); db != nil && b.env.Catalog.Table(db.ID, name.Relname) != nil {
			break
		}
	}
	return nil
}

// builtinName returns a function's or operator's name without pg_catalog. The
// functions of information_schema keep their qualifier.
func builtinName(parts []*pg.Node, location int32) string {
	names := stringsOf(parts)
	if len(names) == 2 && names[0] == "information_schema" {
		return strings.Join(names, ".")
	}
	if len(names) > 1 && names[len(names)-2] != systemDatabase {
		fail(location, sqlerr.UndefinedFunction, "function or operator %s does not exist", strings.Join(names, "."))
	}
	return names[len(names)-1]
}

func stringsOf(nodes []*pg.Node) []string {
	list := make([]string, len(nodes))
	for i, node := range nodes {
		list[i] = node.GetString_().GetSval()
	}
	return list
}

func typeOf(name *pg.TypeName) types.Type {
	t, err := sql.TypeOf(name)
	check(name.Location, err)
	return t
}

func fieldsOf(columns []catalog.Column) []types.Field {
	fields := make([]types.Field, len(columns))
	for i, c := range columns {
		fields[i] = types.Field{Name: c.Name, Type: c.Type, Collation: c.Collation}
	}
	return fields
}
