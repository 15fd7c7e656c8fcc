package catalog

import (
	"cmp"
	"slices"

	"acidgate/acid/internal/tree"
)

// Set is every definition at one moment. It is immutable, and the zero Set is
// empty.
type Set struct {
	catalogs      tree.Map[string, *Catalog]
	databases     tree.Map[ID, *Database]
	tables        tree.Map[ID, *Table]
	databaseNames names[*Database]
	tableNames    names[*Table]
	// dependents are the views that read each table or view.
	dependents tree.Map[ID, tree.Map[ID, *Table]]
	// users are the tables and sequences that need each object.
	users tree.Map[ID, tree.Map[ID, *Table]]
	// parts are those of each table that has some. partOwners and partNames lead back to it.
	parts      tree.Map[ID, []Part]
	partOwners tree.Map[uint32, ID]
	partNames  names[*Table]

	roles     tree.Map[RoleID, *Role]
	roleNames tree.Map[string, *Role]
	rights    tree.Map[ID, *Rights]
}

// Change creates, replaces or drops one object. Exactly one field is set.
type Change struct {
	Catalog  *Catalog
	Database *Database
	Table    *Table
	Role     *Role
	// Rights go with their object when it is dropped.
	Rights       *Rights
	DropRole     RoleID
	DropCatalog  ID
	DropDatabase ID
	DropTable    ID
}

// Dropped returns the catalog, database, table or view that the change drops, or 0.
func (c Change) Dropped() ID { return cmp.Or(c.DropCatalog, c.DropDatabase, c.DropTable) }

// names finds objects by their parent and name.
type names[T any] = tree.Map[ID, tree.Map[string, T]]

func link[K cmp.Ordered, T any](m tree.Map[ID, tree.Map[K, T]], parent ID, key K, object T) tree.Map[ID, tree.Map[K, T]] {
	return m.With(parent, m.At(parent).With(key, object))
}

func unlink[K cmp.Ordered, T any](m tree.Map[ID, tree.Map[K, T]], parent ID, key K) tree.Map[ID, tree.Map[K, T]] {
	if rest := m.At(parent).Without(key); rest.Len() > 0 {
		return m.With(parent, rest)
	}
	return m.Without(parent)
}

// Apply returns the set after the changes, made in order. With no changes it
// returns s itself.
func (s *Set) Apply(changes ...Change) *Set {
	if len(changes) == 0 {
		return s
	}
	next := *s
	for _, c := range changes {
		switch {
		case c.Catalog != nil:
			next.catalogs = next.catalogs.With(c.Catalog.Name, c.Catalog)
		case c.Database != nil:
			next.putDatabase(c.Database)
		case c.Table != nil:
			next.putTable(c.Table)
		case c.Role != nil:
			next.putRole(c.Role)
		case c.Rights != nil:
			if KindOf(&next, c.Rights.Object) != "" {
				next.rights = next.rights.With(c.Rights.Object, c.Rights)
			}
		case c.DropRole != 0:
			next.dropRole(c.DropRole)
		case c.DropCatalog != 0:
			next.dropCatalog(c.DropCatalog)
		case c.DropDatabase != 0:
			next.dropDatabase(c.DropDatabase)
		default:
			next.dropTable(c.DropTable)
		}
		if next.rights.At(c.Dropped()) != nil {
			next.rights = next.rights.Without(c.Dropped())
		}
	}
	return &next
}

func (s *Set) dropCatalog(id ID) {
	if c := s.CatalogByID(id); c != nil {
		s.catalogs = s.catalogs.Without(c.Name)
	}
}

func (s *Set) putDatabase(d *Database) {
	s.dropDatabase(d.ID)
	s.databases = s.databases.With(d.ID, d)
	s.databaseNames = link(s.databaseNames, d.listedUnder(), d.Name, d)
}

func (s *Set) dropDatabase(id ID) {
	if d := s.databases.At(id); d != nil {
		s.databases = s.databases.Without(id)
		s.databaseNames = unlink(s.databaseNames, d.listedUnder(), d.Name)
	}
}

func (s *Set) putTable(t *Table) {
	s.dropTable(t.ID)
	s.tables = s.tables.With(t.ID, t)
	s.tableNames = link(s.tableNames, t.Database, t.Name, t)
	s.putParts(t)
	for _, read := range t.Reads() {
		s.dependents = link(s.dependents, read, t.ID, t)
	}
	for _, needed := range t.Needs() {
		s.users = link(s.users, needed, t.ID, t)
	}
}

func (s *Set) dropTable(id ID) {
	t := s.tables.At(id)
	if t == nil {
		return
	}
	s.tables = s.tables.Without(id)
	s.tableNames = unlink(s.tableNames, t.Database, t.Name)
	s.dropParts(t)
	for _, read := range t.Reads() {
		s.dependents = unlink(s.dependents, read, id)
	}
	for _, needed := range t.Needs() {
		s.users = unlink(s.users, needed, id)
	}
}

// Reads returns the tables and views that a view names, each once and in
// order of ID. A table reads nothing.
func (t *Table) Reads() []ID {
	if !t.IsView() {
		return nil
	}
	ids := make([]ID, 0, len(t.View.Relations))
	for _, id := range t.View.Relations {
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Catalog implements Reader.
func (s *Set) Catalog(name string) *Catalog { return s.catalogs.At(name) }

// CatalogByID implements Reader.
func (s *Set) CatalogByID(id ID) *Catalog {
	for _, c := range s.catalogs.All() {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// Catalogs implements Reader.
func (s *Set) Catalogs() []*Catalog { return s.catalogs.Values() }

// Database implements Reader.
func (s *Set) Database(catalog ID, name string) *Database {
	if name == DefaultDatabaseAlias {
		name = DefaultDatabase
	}
	return s.databaseNames.At(catalog).At(name)
}

// DatabaseByID implements Reader.
func (s *Set) DatabaseByID(id ID) *Database { return s.databases.At(id) }

// Databases implements Reader.
func (s *Set) Databases(catalog ID) []*Database { return s.databaseNames.At(catalog).Values() }

// Table implements Reader.
func (s *Set) Table(database ID, name string) *Table { return s.tableNames.At(database).At(name) }

// TableByID implements Reader.
func (s *Set) TableByID(id ID) *Table { return s.tables.At(id) }

// Tables implements Reader.
func (s *Set) Tables(database ID) []*Table { return s.tableNames.At(database).Values() }

// Dependents returns the views that name a table or view, oldest first.
func (s *Set) Dependents(id ID) []*Table { return s.dependents.At(id).Values() }

// IDByName returns the ID of a catalog. One that has been dropped, as a session's
// may be, has the ID 0, under which there is no database.
func IDByName(r Reader, catalog string) ID {
	if c := r.Catalog(catalog); c != nil {
		return c.ID
	}
	return 0
}
