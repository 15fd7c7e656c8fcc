// Package syscat owns the relations that the server computes, and the
// functions that describe what they list. They store nothing. Those of sys show
// the state at the moment they are read. Those of pg_catalog and
// information_schema have PostgreSQL 15's columns, and show the catalog as the
// statement sees it.
package syscat

import (
	"time"

	"acidgate/acid"
	"acidgate/acid/catalog"
	"acidgate/acid/catalog/auth"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// Env is what relations are computed from.
type Env struct {
	Warehouse *acid.Warehouse
	Catalog   catalog.Reader
	// Subject is who reads. Rows that it may not see are left out.
	Subject auth.Subject
	// Home is the catalog that the session is connected to.
	Home catalog.ID

	// objects is set by Attach. The relations of pg_catalog and information_schema need it.
	objects *Objects
}

// Relation is a system relation.
type Relation struct {
	// oid is 0 unless PostgreSQL fixes one.
	oid     uint32
	columns []types.Field
	read    func(Env) (types.Batch, error)
	// keys says for each column what it can be searched as, if any can be.
	keys  []keyKind
	empty bool
}

var relations = map[string]map[string]*Relation{
	"sys": {"backups": Backups, "compactions": CompactionsOf(nil), "files": files, "locks": Locks, "timeline": timeline, "transactions": Transactions},
}

// Find returns the *Relation of that name, or nil.
func Find(database, name string) plan.SystemRelation {
	if r := relations[database][name]; r != nil {
		return r
	}
	return nil
}

// HasDatabase reports whether system relations live in a database of that name.
func HasDatabase(name string) bool { return relations[name] != nil }

// Columns returns the relation's columns.
func (r *Relation) Columns() []types.Field { return r.columns }

// Read computes the relation's rows.
func (r *Relation) Read(env Env) (types.Batch, error) { return r.read(env) }

// column is one column of a relation whose rows are computed from a T each.
type column[T any] struct {
	name  string
	kind  types.Kind
	value func(T) types.Value
}

func relationOf[T any](list func(Env) []T, columns []column[T]) *Relation {
	return fallibleRelationOf(func(env Env) ([]T, error) { return list(env), nil }, columns)
}

func fallibleRelationOf[T any](list func(Env) ([]T, error), columns []column[T]) *Relation {
	r := &Relation{}
	for _, c := range columns {
		r.columns = append(r.columns, types.Field{Name: c.name, Type: types.Of(c.kind)})
	}
	r.read = func(env Env) (types.Batch, error) {
		items, err := list(env)
		if err != nil {
			return types.Batch{}, err
		}
		batch := types.Batch{Rows: len(items)}
		for _, c := range columns {
			b := types.NewBuilder(types.Of(c.kind))
			for _, item := range items {
				if err := b.Append(c.value(item)); err != nil {
					return types.Batch{}, err
				}
			}
			batch.Columns = append(batch.Columns, b.Finish())
		}
		return batch, nil
	}
	return r
}

// optional returns a column that is NULL where get gives a zero value.
func optional[T any, V comparable](name string, kind types.Kind, get func(T) V, convert func(V) types.Value) column[T] {
	return column[T]{name, kind, func(item T) types.Value {
		var zero V
		if v := get(item); v != zero {
			return convert(v)
		}
		return types.Null
	}}
}

func text[T any](name string, get func(T) string) column[T] {
	return optional(name, types.Text, get, types.NewString)
}

func id[T any](name string, get func(T) int64) column[T] {
	return optional(name, types.Int8, get, types.NewInt)
}

func instant[T any](name string, get func(T) time.Time) column[T] {
	return optional(name, types.TimestampTZ, get, func(t time.Time) types.Value { return types.NewInt(t.UnixMicro()) })
}

func number[T any](name string, get func(T) int64) column[T] {
	return column[T]{name, types.Int8, func(item T) types.Value { return types.NewInt(get(item)) }}
}
