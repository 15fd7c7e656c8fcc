package metastore

import (
	"cmp"
	"context"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/acid/txn"
	"acidgate/exec"
	"acidgate/exec/ddl"
	"acidgate/planner"
	"acidgate/planner/builtin"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
)

// splitCatalog takes apart Hive's "@catalog#database". A request may name the
// catalog in a field of its own instead.
func splitCatalog(field *string, name string) (catalogName, database string) {
	if rest, ok := strings.CutPrefix(name, "@"); ok {
		if catalogName, database, ok = strings.Cut(rest, "#"); ok {
			return catalogName, database
		}
	}
	if field != nil {
		catalogName = *field
	}
	return cmp.Or(catalogName, catalog.DefaultCatalog), name
}

// named finds the object of a name. Hive's names have no case, so another
// spelling will do if only one object has it.
func named[T any](exact *T, name string, all func() []*T, nameOf func(*T) string) *T {
	if exact != nil {
		return exact
	}
	var found *T
	for _, object := range all() {
		if strings.EqualFold(nameOf(object), name) {
			if found != nil {
				return nil
			}
			found = object
		}
	}
	return found
}

func findCatalog(r catalog.Reader, name string) (*catalog.Catalog, error) {
	if c := named(r.Catalog(name), name, r.Catalogs, func(c *catalog.Catalog) string { return c.Name }); c != nil {
		return c, nil
	}
	return nil, sqlerr.New(sqlerr.InvalidCatalogName, "catalog %q does not exist", name)
}

// database is one of the catalog's, and the name by which the client asked for it.
type database struct {
	*catalog.Database
	in    *catalog.Catalog
	asked string
}

func findDatabase(r catalog.Reader, catalogField *string, name string) (database, error) {
	catalogName, name := splitCatalog(catalogField, name)
	c, err := findCatalog(r, catalogName)
	if err != nil {
		return database{}, err
	}
	db := named(r.Database(c.ID, name), name, func() []*catalog.Database { return r.Databases(c.ID) }, func(db *catalog.Database) string { return db.Name })
	if db == nil {
		return database{}, sqlerr.New(sqlerr.InvalidSchemaName, "database %q does not exist", name)
	}
	return database{db, c, name}, nil
}

func (db database) sqlName() sql.DatabaseName {
	return sql.DatabaseName{Catalog: db.in.Name, Name: db.Name}
}

func (db database) relation(name string) *sql.RelationName {
	return &sql.RelationName{Catalog: db.in.Name, Database: db.Name, Name: name}
}

// relation is a table or view in its database, and the name by which the client asked for it.
type relation struct {
	*catalog.Table
	db    database
	asked string
}

func (h *handler) findTable(catalogField *string, databaseName, name string) (relation, error) {
	r := h.warehouse.Catalog()
	db, err := findDatabase(r, catalogField, databaseName)
	if err != nil {
		return relation{}, err
	}
	t := named(r.Table(db.ID, name), name, func() []*catalog.Table { return r.Tables(db.ID) }, func(t *catalog.Table) string { return t.Name })
	if t == nil || t.IsSequence() {
		return relation{}, sqlerr.New(sqlerr.UndefinedTable, "table %q does not exist", db.asked+"."+name)
	}
	return relation{t, db, name}, h.client.mayUse(t.Name, t.Transactional)
}

func (t relation) altered() sql.Altered { return sql.Altered{Table: t.db.relation(t.Name)} }

// newName checks the name of something new, and puts it in lower case as Hive does.
func newName(kind, name string) (string, error) {
	if name == "" || len(name) > sql.MaxNameBytes {
		return "", invalid("the name of a %s must have 1 to %d bytes", kind, sql.MaxNameBytes)
	}
	return strings.ToLower(name), checkText(name)
}

// checkText refuses what no SQL string can hold.
func checkText(texts ...string) error {
	for _, text := range texts {
		if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			return invalid("a name, comment or parameter is not valid UTF-8, or holds a zero byte")
		}
	}
	return nil
}

// matches applies Hive's pattern: alternatives between |, in which * or .* is any text.
func matches(pattern, name string) bool {
	if pattern == "" || pattern == "!" {
		return true
	}
	glob := strings.NewReplacer(".*", "*", "/", "\x00", `\`, `\\`, "[", `\[`, "?", `\?`)
	for alternative := range strings.SplitSeq(strings.ToLower(pattern), "|") {
		if ok, _ := path.Match(glob.Replace(alternative), strings.ReplaceAll(strings.ToLower(name), "/", "\x00")); ok {
			return true
		}
	}
	return false
}

// define runs DDL statements as one transaction of the administrator's.
func (h *handler) define(ctx context.Context, statements ...sql.Statement) error {
	return h.txns.Run(ctx, exec.CommandOf(statements[0]).Operation(), func(st *txn.Statement) error { return h.run(ctx, st, statements) })
}

func (h *handler) run(ctx context.Context, st *txn.Statement, statements []sql.Statement) error {
	for _, statement := range statements {
		reader := st.Catalog()
		env := &planner.Env{
			Catalog: reader, Subject: auth.As(reader, catalog.Admin),
			Session: &builtin.Env{Context: ctx, Zone: time.UTC, User: catalog.AdminName, Catalog: catalogOf(statement)},
		}
		if err := exec.CommandOf(statement).Define(ctx, &ddl.Env{Statement: st, Warehouse: h.warehouse, Planner: env}); err != nil {
			return err
		}
	}
	return nil
}

// catalogOf returns the catalog of the session in which a statement would be typed.
func catalogOf(statement sql.Statement) string {
	if s, ok := statement.(*sql.CreateTable); ok {
		return s.Table.Catalog
	}
	return catalog.DefaultCatalog
}
