package catalog

// Object is a catalog, a database or a relation: what has an owner, and privileges held on it.
type Object interface {
	ObjectName() string
	// Parent is the database of a relation, the catalog of a database, and 0 for a catalog.
	Parent() ID
	// PrivilegeKind says which privileges can be held on it.
	PrivilegeKind() Kind
	// Noun is what messages call it.
	Noun() string
}

// Find returns the object with that id, or nil.
func Find(r Reader, id ID) Object {
	if t := r.TableByID(id); t != nil {
		return t
	}
	if db := r.DatabaseByID(id); db != nil {
		return db
	}
	if c := r.CatalogByID(id); c != nil {
		return c
	}
	return nil
}

// KindOf returns the PrivilegeKind of an object, or "" if there is none with that id.
func KindOf(r Reader, id ID) Kind {
	if o := Find(r, id); o != nil {
		return o.PrivilegeKind()
	}
	return ""
}

// RelationKind says what a Table is.
type RelationKind uint8

// The kinds of relation. Only a table has files.
const (
	TableRelation RelationKind = iota
	ViewRelation
	SequenceRelation
)

var relationKinds = [...]struct {
	noun       string
	privileges Kind
}{
	TableRelation:    {"table", KindTable},
	ViewRelation:     {"view", KindTable},
	SequenceRelation: {"sequence", KindSequence},
}

// IsTable reports whether t keeps its rows in files.
func (t *Table) IsTable() bool { return t.Kind == TableRelation }

// IsView reports whether t has a View.
func (t *Table) IsView() bool { return t.Kind == ViewRelation }

// IsSequence reports whether t has a Sequence.
func (t *Table) IsSequence() bool { return t.Kind == SequenceRelation }

// ObjectName implements Object.
func (t *Table) ObjectName() string { return t.Name }

// Parent implements Object.
func (t *Table) Parent() ID { return t.Database }

// PrivilegeKind implements Object.
func (t *Table) PrivilegeKind() Kind { return relationKinds[t.Kind].privileges }

// Noun implements Object.
func (t *Table) Noun() string { return relationKinds[t.Kind].noun }

// ObjectName implements Object.
func (d *Database) ObjectName() string { return d.Name }

// Parent implements Object.
func (d *Database) Parent() ID { return d.Catalog }

// PrivilegeKind implements Object.
func (*Database) PrivilegeKind() Kind { return KindDatabase }

// Noun implements Object.
func (*Database) Noun() string { return string(KindDatabase) }

// ObjectName implements Object.
func (c *Catalog) ObjectName() string { return c.Name }

// Parent implements Object.
func (*Catalog) Parent() ID { return 0 }

// PrivilegeKind implements Object.
func (*Catalog) PrivilegeKind() Kind { return KindCatalog }

// Noun implements Object.
func (*Catalog) Noun() string { return string(KindCatalog) }
