package syscat

import (
	"slices"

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
	// only, unless it is nil, has the classes that relations list. It has no indexes.
	only *[]class
}

// Session is what all the statements of a session see, while its catalog and its settings last.
type Session struct {
	Env
	Settings *settings.Values
	Activity *Activity
	// Executions are those of all sessions.
	Executions *StatementStats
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

// listed returns the classes of one kind that relations list, by schema and name.
func (o *Objects) listed(wanted func(class) bool) (all []class) {
	if o.only != nil {
		return slices.DeleteFunc(slices.Clone(*o.only), func(c class) bool { return c.ID == 0 || !wanted(c) })
	}
	for _, db := range o.env.Catalog.Databases(o.env.Home) {
		for _, t := range o.env.Catalog.Tables(db.ID) {
			if c := classOf(schemaOf(db), t); wanted(c) {
				all = append(all, c)
			}
		}
	}
	return all
}

// userClasses returns the tables and views.
func (o *Objects) userClasses() []class {
	return o.listed(func(c class) bool { return !c.IsSequence() })
}

func (o *Objects) sequences() []class { return o.listed(class.IsSequence) }

// classes adds the system's own to userClasses.
func (o *Objects) classes() []class {
	system := builtins().classes
	if o.only != nil {
		system = slices.DeleteFunc(slices.Clone(*o.only), func(c class) bool { return c.ID != 0 })
	}
	return slices.Concat(system, o.userClasses())
}

// userClass finds nothing for nil, or for a table that the session's catalog does not hold.
func (o *Objects) userClass(t *catalog.Table) (class, bool) {
	if t == nil {
		return class{}, false
	}
	s, found := o.schema(t.Database.OID())
	return classOf(s, t), found
}

func (o *Objects) class(oid uint32) (class, bool) {
	if t := o.env.Catalog.TableByID(catalog.IDOf(oid)); t != nil {
		return o.userClass(t)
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
