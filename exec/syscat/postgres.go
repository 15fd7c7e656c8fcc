package syscat

import (
	"fmt"
	"slices"
	"strings"

	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// The databases whose relations have PostgreSQL's names and columns.
const (
	pgCatalog         = "pg_catalog"
	informationSchema = "information_schema"
)

// row holds those values of a row that are neither NULL nor their column's constant.
type row map[string]types.Value

// lister passes each row of a relation to add.
type lister func(o *Objects, add func(row))

// catalogTable defines one of PostgreSQL's catalogs, which have fixed OIDs.
// Each of the columns, between commas, is a name, a type, and perhaps the value
// that it has in a row that gives none. A nil list makes an empty relation.
func catalogTable(name string, oid uint32, columns string, list lister) {
	r := systemView(pgCatalog, name, fmt.Sprintf("%s, %s oid %d", columns, plan.TableOIDColumn, oid), list)
	r.oid = oid
	r.collateAsC(func(string) bool { return true })
}

// systemView is catalogTable for a relation that is a view in PostgreSQL.
func systemView(database, name, columns string, list lister) *Relation {
	fields, constants := parseColumns(columns)
	r := &Relation{columns: fields, empty: list == nil}
	for _, f := range fields {
		r.keys = append(r.keys, keyKindOf(database, name, f.Name))
	}
	r.collateAsC(func(column string) bool {
		return database == informationSchema || slices.Contains(storedInCatalogs, name+"."+column)
	})
	r.read = func(env Env) (types.Batch, error) { return collect(env.objects, list, r.columns, constants) }
	if relations[database] == nil {
		relations[database] = map[string]*Relation{}
	}
	relations[database][name] = r
	return r
}

// storedInCatalogs are the text columns that the views of pg_catalog take from a catalog, with its collation.
var storedInCatalogs = []string{
	"pg_available_extensions.installed_version", "pg_policies.qual", "pg_policies.with_check", "pg_roles.rolconfig",
	"pg_seclabels.label", "pg_seclabels.objname", "pg_seclabels.provider", "pg_shadow.passwd", "pg_shadow.useconfig",
	"pg_user.useconfig", "pg_user_mappings.umoptions",
}

// collateAsC gives some columns of text the collation C, which PostgreSQL's catalogs and information schema have.
func (r *Relation) collateAsC(chosen func(column string) bool) {
	for i, c := range r.columns {
		if c.Type.HasCollation() && chosen(c.Name) {
			r.columns[i].Collation = types.CCollation
		}
	}
}

func parseColumns(columns string) (fields []types.Field, constants []types.Value) {
	for column := range strings.SplitSeq(columns, ",") {
		field, constant := parseColumn(strings.Fields(column))
		fields, constants = append(fields, field), append(constants, constant)
	}
	return fields, constants
}

// parseColumn panics at a mistake, which then stops every test.
func parseColumn(words []string) (types.Field, types.Value) {
	// The one numeric is a count of bytes.
	t, err := types.Named(words[1], map[string][]int{"numeric": {20, 0}}[words[1]])
	constant := types.Null
	switch {
	case err != nil || len(words) == 2:
	case t.IsReference():
		constant = types.NewReference(0, words[2])
	default:
		constant, err = types.ParseText(t, strings.Trim(words[2], "'"), nil)
	}
	if err != nil {
		panic(fmt.Sprintf("system column %v: %v", words, err))
	}
	return types.Field{Name: words[0], Type: t}, constant
}

func collect(o *Objects, list lister, columns []types.Field, constants []types.Value) (batch types.Batch, err error) {
	builders := make([]*types.Builder, len(columns))
	for i, c := range columns {
		builders[i] = types.NewBuilder(c.Type)
	}
	add := func(r row) {
		unused := len(r)
		for i, c := range columns {
			v, given := r[c.Name]
			if given {
				unused--
			} else {
				v = constants[i]
			}
			if err == nil {
				err = builders[i].Append(v)
			}
		}
		if batch.Rows++; unused > 0 {
			err = fmt.Errorf("a row of the system relation that starts with %s names a column that it lacks", columns[0].Name)
		}
	}
	if list != nil {
		list(o, add)
	}
	for _, b := range builders {
		batch.Columns = append(batch.Columns, b.Finish())
	}
	return batch, err
}

// fixed lists rows that never change.
func fixed(rows ...row) lister {
	return func(_ *Objects, add func(row)) {
		for _, r := range rows {
			add(r)
		}
	}
}

var str, flag = types.NewString, types.NewBool

func num[N ~int | ~int16 | ~int32 | ~int64 | ~uint32](n N) types.Value { return types.NewInt(int64(n)) }

// nonEmpty is NULL for an empty string.
func nonEmpty(s string) types.Value {
	if s == "" {
		return types.Null
	}
	return str(s)
}

// listOf is NULL for no items.
func listOf[T any](items []T, value func(T) types.Value) types.Value {
	if len(items) == 0 {
		return types.Null
	}
	values := make([]types.Value, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return types.NewList(values)
}

func choose(condition bool, yes, no string) types.Value {
	if condition {
		return str(yes)
	}
	return str(no)
}
