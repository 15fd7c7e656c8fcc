package syscat

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// A relation that has rows for each table can be searched by a column that names one, or a part of one. It then
// lists all the rows of the tables that were found, and of no other. The query's own conditions do the rest.

// Search says which values of a column the wanted rows have.
type Search struct {
	Column int
	// Values are names or OIDs. They count only if there is no Pattern.
	Values  []types.Value
	Pattern *NamePattern
}

// keyKind says what the values of a column stand for.
type keyKind uint8

const (
	// ownKey is the table that a row is about, or a part of it.
	ownKey keyKind = iota + 1
	// usedKey may also be a table that the row's own refers to.
	usedKey
	// standardKey is a constraint, or what the standard calls a NOT NULL.
	standardKey
)

// searchKeys has the columns of pg_catalog that can be searched. In information_schema, they go by their names alone.
var searchKeys = func() map[string]keyKind {
	keys := map[string]keyKind{}
	for kind, columns := range map[keyKind]string{
		ownKey: `pg_class.oid pg_class.relname pg_attribute.attrelid pg_attrdef.oid pg_attrdef.adrelid pg_constraint.oid
			pg_constraint.conrelid pg_constraint.conname pg_index.indrelid pg_index.indexrelid pg_rewrite.oid pg_rewrite.ev_class
			pg_depend.objid pg_description.objoid pg_sequence.seqrelid pg_sequences.sequencename pg_tables.tablename pg_views.viewname
			pg_indexes.tablename pg_indexes.indexname pg_stat_user_tables.relid pg_stat_user_tables.relname
			table_name view_name sequence_name`,
		usedKey: `pg_constraint.confrelid pg_constraint.conindid pg_depend.refobjid constraint_column_usage.table_name
			view_table_usage.table_name`,
		standardKey: "constraint_name",
	} {
		for column := range strings.FieldsSeq(columns) {
			keys[column] = kind
		}
	}
	return keys
}()

func keyKindOf(database, relation, column string) keyKind {
	if database == informationSchema {
		return cmp.Or(searchKeys[relation+"."+column], searchKeys[column])
	}
	return searchKeys[relation+"."+column]
}

// IsSearchedBy reports whether Search takes that column.
func (r *Relation) IsSearchedBy(column int) bool { return column < len(r.keys) && r.keys[column] != 0 }

// IsEmpty reports whether the relation never has a row.
func (r *Relation) IsEmpty() bool { return r.empty }

// Search returns the wanted rows among few others. ok is false if it would have to read them all.
func (r *Relation) Search(env Env, s Search) (rows types.Batch, ok bool, err error) {
	f := finder{Objects: env.objects, kind: r.keys[s.Column], found: map[uint32]class{}}
	if s.Pattern != nil {
		if f.kind == standardKey {
			return rows, false, nil
		}
		f.findNames(*s.Pattern)
	}
	for _, v := range s.Values {
		switch {
		case v.IsNull():
		case r.columns[s.Column].Type.IsString():
			f.findName(v.Str())
		case f.kind == usedKey && (oidOf(v) == 0 || f.isSchema(oidOf(v))):
			return rows, false, nil
		default:
			f.findOID(oidOf(v))
		}
	}
	narrowed := *env.objects
	narrowed.only = new(slices.SortedFunc(maps.Values(f.found), func(a, b class) int {
		return cmp.Or(cmp.Compare(a.schema.name, b.schema.name), cmp.Compare(a.Name, b.Name))
	}))
	env.objects = &narrowed
	rows, err = r.read(env)
	return rows, true, err
}

// finder collects tables, views and sequences by their OIDs.
type finder struct {
	*Objects
	kind  keyKind
	found map[uint32]class
}

func (f *finder) isSchema(oid uint32) bool {
	_, found := f.schema(oid)
	return found
}

func (f *finder) add(t *catalog.Table) {
	if t == nil {
		return
	}
	tables := []*catalog.Table{t}
	if f.kind == usedKey {
		tables = slices.Concat(tables, f.env.Catalog.Users(t.ID), f.env.Catalog.Dependents(t.ID))
	}
	for _, t := range tables {
		if c, found := f.userClass(t); found {
			f.found[c.oid] = c
		}
	}
}

func (f *finder) findOID(oid uint32) {
	if c, found := builtins().classByOID[oid]; found {
		f.found[oid] = c
	}
	f.add(cmp.Or(f.env.Catalog.TableByID(catalog.IDOf(oid)), f.env.Catalog.TableOfPart(oid)))
}

func (f *finder) findName(name string) {
	var schema, table, column uint32
	if f.kind == standardKey {
		if _, err := fmt.Sscanf(name, notNullName, &schema, &table, &column); err == nil {
			f.findOID(table)
		}
	}
	f.findNames(NamePattern{characters: []rune(name)})
}

func (f *finder) findNames(p NamePattern) {
	for _, c := range builtins().classes {
		if p.matches(c.Name) {
			f.found[c.oid] = c
		}
	}
	for _, db := range f.env.Catalog.Databases(f.env.Home) {
		p.search(f.env.Catalog.TablesFrom, db.ID, "", f.add)
		p.search(f.env.Catalog.PartsFrom, db.ID, "", f.add)
	}
}
