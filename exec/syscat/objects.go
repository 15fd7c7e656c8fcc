package syscat

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/exec/settings"
	"acidgate/planner/builtin"
	"acidgate/sql"
)

// Objects is the catalog as one statement sees it, in PostgreSQL's terms. It
// is safe for concurrent use.
type Objects struct {
	env     Env
	session *builtin.Env
	of      *Session

	partsOnce  sync.Once
	allParts   []part
	partByOID  map[uint32]part
	indexNames map[indexName]uint32
	indexOIDs  map[keyPlace]uint32
}

// Session is what all the statements of a session see, while its catalog and its settings last.
type Session struct {
	Env
	Settings *settings.Values
	Activity *Activity
	// Only relations ask for these two, and those are read on the session's own goroutine.
	Statements interface{ Statements() []PreparedStatement }
	Cursors    interface{ Cursors() []Cursor }
}

// Attach makes o the catalog that the functions and relations of a statement see.
func (o *Objects) Attach(functions *builtin.Env, s *Session) {
	*o = Objects{env: s.Env, session: functions, of: s}
	o.env.objects, functions.Objects = o, o
}

// EnvOf returns what the relations of an attached statement are computed from.
func EnvOf(session *builtin.Env) Env { return objectsOf(session).env }

func objectsOf(session *builtin.Env) *Objects { return session.Objects.(*Objects) }

// schema is a database, or one of the system's.
type schema struct {
	oid           uint32
	name, comment string
}

func schemaOf(db *catalog.Database) schema { return schema{db.ID.OID(), db.Name, db.Comment} }

func (o *Objects) schemas() []schema {
	all := slices.Clone(builtins().schemas)
	for _, db := range o.env.Catalog.Databases(o.env.Home) {
		all = append(all, schemaOf(db))
	}
	return all
}

func (o *Objects) schema(oid uint32) (schema, bool) {
	if db := o.env.Catalog.DatabaseByID(catalog.IDOf(oid)); db != nil && o.env.Catalog.Database(o.env.Home, db.Name) == db {
		return schemaOf(db), true
	}
	return first(builtins().schemas, func(s schema) bool { return s.oid == oid })
}

func (o *Objects) schemaNamed(name string) (schema, bool) {
	if db := o.env.Catalog.Database(o.env.Home, name); db != nil {
		return schemaOf(db), true
	}
	return first(builtins().schemas, func(s schema) bool { return s.name == name })
}

func first[T any](items []T, matches func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], true
	}
	return item, false
}

// class is a table, view, sequence or index. The Table of an index or a system relation has only a name and columns.
type class struct {
	*catalog.Table
	oid    uint32
	schema schema
	isView bool
	// indexOf is an index's table.
	indexOf catalog.ID
}

func classOf(s schema, t *catalog.Table) class {
	return class{Table: t, oid: t.ID.OID(), schema: s, isView: t.IsView()}
}

// isStored reports whether c is a user's table.
func (c class) isStored() bool { return c.ID != 0 && c.IsTable() }

func (o *Objects) userClasses() []class {
	var all []class
	for _, db := range o.env.Catalog.Databases(o.env.Home) {
		for _, t := range catalog.TablesAndViews(o.env.Catalog, db.ID) {
			all = append(all, classOf(schemaOf(db), t))
		}
	}
	return all
}

func (o *Objects) classes() []class { return slices.Concat(builtins().classes, o.userClasses()) }

func (o *Objects) class(oid uint32) (class, bool) {
	if t := o.env.Catalog.TableByID(catalog.IDOf(oid)); t != nil {
		s, found := o.schema(t.Database.OID())
		return classOf(s, t), found
	}
	if c, found := builtins().classByOID[oid]; found {
		return c, true
	}
	if p, found := o.part(pgIndexOID, oid); found {
		return p.indexClass(), true
	}
	return class{}, false
}

// classNamed finds what a statement would. An empty schema means the search path.
func (o *Objects) classNamed(schemaName, name string) (class, bool) {
	path := []string{schemaName}
	if schemaName == "" {
		path = o.session.RelationPath()
	}
	for _, candidate := range path {
		if r := relations[candidate][name]; r != nil {
			return builtins().classOfRelation[r], true
		}
		if db := o.env.Catalog.Database(o.env.Home, candidate); db != nil {
			if t := o.env.Catalog.Table(db.ID, name); t != nil {
				return classOf(schemaOf(db), t), true
			}
			if oid := o.indexNamed(db.ID, name); oid != 0 {
				return o.class(oid)
			}
		}
	}
	return class{}, false
}

// isVisible reports whether c's bare name means c.
func (o *Objects) isVisible(c class) bool {
	found, _ := o.classNamed("", c.Name)
	return found.oid == c.oid
}

func (o *Objects) nameOf(c class) string {
	if o.isVisible(c) {
		return sql.QuoteName(c.Name)
	}
	return sql.QuoteName(c.schema.name) + "." + sql.QuoteName(c.Name)
}

// part is a default, a constraint, an index or a view's rule: a piece of a class that
// PostgreSQL gives an OID of its own.
type part struct {
	oid uint32
	// catalog is the OID of the relation that lists the part.
	catalog uint32
	of      class
	// index is a default's place in Columns, a check's in Checks, or a key's in Keys.
	index int
}

// parts returns those that one catalog lists.
func (o *Objects) parts(catalogOID uint32) []part {
	o.partsOnce.Do(o.numberParts)
	return slices.DeleteFunc(slices.Clone(o.allParts), func(p part) bool { return p.catalog != catalogOID })
}

func (o *Objects) part(catalogOID, oid uint32) (part, bool) {
	o.partsOnce.Do(o.numberParts)
	p := o.partByOID[oid]
	return p, p.catalog == catalogOID
}

// numberParts takes the oldest class first, so that a new one changes no OID.
func (o *Objects) numberParts() {
	classes, oids := o.userClasses(), partRange()
	slices.SortFunc(classes, func(a, b class) int { return cmp.Compare(a.ID, b.ID) })
	o.partByOID, o.indexOIDs, o.indexNames = map[uint32]part{}, map[keyPlace]uint32{}, map[indexName]uint32{}
	for _, c := range classes {
		add := func(catalogOID uint32, index int, identity string) {
			p := part{oids.assign(fmt.Sprint(c.ID, catalogOID, " ", identity)), catalogOID, c, index}
			o.allParts, o.partByOID[p.oid] = append(o.allParts, p), p
		}
		for i, column := range c.Columns {
			if column.Default != "" {
				add(pgAttrdefOID, i, fmt.Sprint(column.ID))
			}
		}
		for i, check := range c.Checks {
			add(pgConstraintOID, i, check.Name)
		}
		for i, k := range c.Keys {
			if k.IsConstraint() {
				add(keyConstraints, i, k.Name)
			}
			if k.IsIndex() {
				add(pgIndexOID, i, k.Name)
				oid := o.allParts[len(o.allParts)-1].oid
				o.indexOIDs[keyPlace{c.ID, i}], o.indexNames[indexName{c.Database, k.Name}] = oid, oid
			}
		}
		if c.isView {
			add(pgRewriteOID, 0, "")
		}
	}
}
