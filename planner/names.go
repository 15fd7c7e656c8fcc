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
func FindTable(env *Env, name *sql.RelationName) (*catalog.Table, error) {
	cat, err := FindCatalog(env, name.Catalog)
	if err != nil {
		return nil, sqlerr.From(err).At(name.Location)
	}
	for _, candidate := range databasesFor(env, name) {
		if db := env.Catalog.Database(cat.ID, candidate); db != nil {
			if err := env.Subject.Need(db.ID, catalog.Usage); err != nil {
				return nil, sqlerr.From(err).At(name.Location)
			}
			if table := env.Catalog.Table(db.ID, name.Name); table != nil {
				return table, nil
			}
		}
	}
	return nil, undefinedTable(name)
}

// FindIndex resolves an index to its table, and its place in that table's Keys.
func FindIndex(env *Env, name *sql.RelationName) (*catalog.Table, int, error) {
	cat, err := FindCatalog(env, name.Catalog)
	if err != nil {
		return nil, 0, err
	}
	for _, candidate := range databasesFor(env, name) {
		if db := env.Catalog.Database(cat.ID, candidate); db != nil {
			if err := env.Subject.Need(db.ID, catalog.Usage); err != nil {
				return nil, 0, err
			}
			if t, i := catalog.FindIndex(env.Catalog, db.ID, name.Name); t != nil {
				return t, i, nil
			}
			if env.Catalog.Table(db.ID, name.Name) != nil {
				return nil, 0, sqlerr.New(sqlerr.WrongObjectType, `"%s" is not an index`, name.Name)
			}
		}
	}
	return nil, 0, sqlerr.New(sqlerr.UndefinedObject, `index "%s" does not exist`, name.Name)
}

func databasesFor(env *Env, name *sql.RelationName) []string {
	if name.Database != "" {
		return []string{name.Database}
	}
	return env.Session.RelationPath()
}

func undefinedTable(name *sql.RelationName) error {
	return sqlerr.New(sqlerr.UndefinedTable, `relation "%s" does not exist`, strings.Join(name.Parts(), ".")).
		At(name.Location)
}

// QualifiedName returns database.table, unquoted, for messages.
func QualifiedName(r catalog.Reader, table *catalog.Table) string {
	if db := r.DatabaseByID(table.Database); db != nil {
		return db.Name + "." + table.Name
	}
	return table.Name
}

// table resolves a name in the statement, or in the view being expanded.
func (b *binder) table(node *pg.RangeVar) *catalog.Table {
	name := sql.NameOf(node)
	if b.view != nil {
		table := b.env.Catalog.TableByID(b.view.View.Relations[name.Quoted()])
		if table == nil {
			check(nowhere, undefinedTable(name))
		}
		return table
	}
	table, err := FindTable(b.env, name)
	check(node.Location, err)
	b.relations[name.Quoted()] = table.ID
	return table
}

// system returns the scan of the server's own relation of that name, or nil.
// A user's table earlier in the search path hides it.
func (b *binder) system(node *pg.RangeVar) *plan.Scan {
	if b.env.System == nil {
		return nil
	}
	if b.view != nil {
		return b.systemInView(node)
	}
	name := sql.NameOf(node)
	cat, err := FindCatalog(b.env, name.Catalog)
	for _, database := range databasesFor(b.env, name) {
		if scan := b.systemScan(database, node); scan != nil {
			return scan
		}
		if err != nil {
			continue
		}
		if db := b.env.Catalog.Database(cat.ID, database); db != nil && b.env.Catalog.Table(db.ID, name.Name) != nil {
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
