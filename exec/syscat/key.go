package syscat

import (
	"cmp"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/types"
)

const (
	pgIndexOID = uint32(catalog.IndexPart)
	btreeOID   = 403
	// keyConstraints stands for the rows of pg_constraint that are not checks. No catalog has that OID.
	keyConstraints = uint32(catalog.KeyPart)
)

// The catalogs of keys and indexes.
func init() {
	catalogTable("pg_index", pgIndexOID, `indexrelid oid, indrelid oid, indnatts int2, indnkeyatts int2, indisunique bool,
		indnullsnotdistinct bool, indisprimary bool, indisexclusion bool f, indimmediate bool t, indisclustered bool f, indisvalid bool t,
		indcheckxmin bool f, indisready bool, indislive bool t, indisreplident bool f, indkey int2vector, indcollation oidvector,
		indclass oidvector, indoption int2vector, indexprs pg_node_tree, indpred pg_node_tree`, listIndexes)
	systemView(pgCatalog, "pg_indexes", `schemaname name, tablename name, indexname name, tablespace name, indexdef text`, func(o *Objects, add func(row)) {
		for _, p := range o.parts(pgIndexOID) {
			add(row{"schemaname": str(p.of.schema.name), "tablename": str(p.of.Name), "indexname": str(p.key().Name), "indexdef": o.indexDefinition(p, false)})
		}
	})
	systemView(informationSchema, "key_column_usage", `constraint_catalog name, constraint_schema name, constraint_name name,
		table_catalog name, table_schema name, table_name name, column_name name, ordinal_position int4,
		position_in_unique_constraint int4`, func(o *Objects, add func(row)) {
		o.eachKey(func(c class, k *catalog.Key) {
			for i, name := range define.ColumnNames(c.Table, k.Columns) {
				add(o.namingCheck(c, k.Name, o.naming("table", c, row{
					"column_name": str(name), "ordinal_position": num(i + 1), "position_in_unique_constraint": ifFound(k.References != nil, num(i+1)),
				})))
			}
		})
	})
	systemView(informationSchema, "referential_constraints", `constraint_catalog name, constraint_schema name,
		constraint_name name, unique_constraint_catalog name, unique_constraint_schema name, unique_constraint_name name,
		match_option varchar NONE, update_rule varchar, delete_rule varchar`, listReferences)
	scalar("pg_get_indexdef(oid) text", getIndexDefinition)
	scalar("pg_get_indexdef(oid, int4, bool) text", getIndexDefinition)
}

func (p part) key() *catalog.Key { return &p.of.Keys[p.index] }

// indexClass returns the relation that an index is to PostgreSQL.
func (p part) indexClass() class {
	k := p.key()
	t := &catalog.Table{Name: k.Name, Temporary: p.of.Temporary, Comment: k.IndexComment}
	for _, place := range p.of.Places(k.Columns) {
		column := catalog.Column{Name: "expr", Type: types.Of(types.Text)}
		if place >= 0 {
			column = catalog.Column{Name: p.of.Columns[place].Name, Type: p.of.Columns[place].Type}
		}
		t.Columns = append(t.Columns, column)
	}
	return class{Table: t, oid: p.oid, schema: p.of.schema, indexOf: p.of.ID}
}

// relations returns every row of pg_class.
func (o *Objects) relations() []class {
	all := append(o.classes(), o.sequences()...)
	for _, p := range o.parts(pgIndexOID) {
		all = append(all, p.indexClass())
	}
	return all
}

func (c class) relkind() string {
	switch {
	case c.indexOf != 0:
		return "i"
	case c.IsSequence():
		return "S"
	case c.isView:
		return "v"
	}
	return "r"
}

func (c class) hasIndex() bool {
	return slices.ContainsFunc(c.Keys, func(k catalog.Key) bool { return k.IsIndex() })
}

// inForeignKey reports whether c is at either end of one. PostgreSQL gives such a
// table triggers, and psql and pg_dump look for foreign keys only where there are some.
func (o *Objects) inForeignKey(c class) bool {
	isTable := func(t *catalog.Table) bool { return !t.IsSequence() }
	return c.isStored() && (slices.ContainsFunc(c.Keys, func(k catalog.Key) bool { return k.References != nil }) ||
		slices.ContainsFunc(o.env.Catalog.Users(c.ID), isTable))
}

func columnNumbers(t *catalog.Table, columns []catalog.ColumnID) types.Value {
	return listOf(t.Places(columns), func(place int) types.Value { return num(place + 1) })
}

// listIndexes shows a key that is not enforced as not ready, so that tools see it and pg_dump leaves it out.
func listIndexes(o *Objects, add func(row)) {
	const descending, nullsFirst = 1, 2
	for _, p := range o.parts(pgIndexOID) {
		k := p.key()
		index := cmp.Or(k.Index, &catalog.Index{Elements: make([]string, len(k.Columns))})
		var expressions []string
		for i, id := range k.Columns {
			if id == 0 {
				expressions = append(expressions, index.Elements[i])
			}
		}
		add(row{
			"indexrelid": num(p.oid), "indrelid": num(p.of.oid), "indnatts": num(len(k.Columns)), "indnkeyatts": num(len(k.Columns)),
			"indisunique": flag(k.IsUnique()), "indnullsnotdistinct": flag(k.NullsNotDistinct), "indisprimary": flag(k.Kind == catalog.PrimaryKey),
			"indisready": flag(!k.Unenforced), "indkey": columnNumbers(p.of.Table, k.Columns),
			"indcollation": listOf(p.indexClass().Columns, func(c catalog.Column) types.Value { return num(typeByOID[c.Type.OID()].collation) }),
			"indclass":     listOf(k.Columns, func(catalog.ColumnID) types.Value { return num(0) }),
			"indoption": listOf(index.Elements, func(element string) types.Value {
				words, option := strings.Fields(strings.ToLower(element)), 0
				if slices.Contains(words, "desc") {
					option = descending
				}
				if slices.Contains(words, "first") || option == descending && !slices.Contains(words, "last") {
					option |= nullsFirst
				}
				return num(option)
			}),
			"indexprs": nonEmpty(strings.Join(expressions, ", ")), "indpred": nonEmpty(index.Predicate),
		})
	}
}

func (o *Objects) indexDefinition(p part, pretty bool) types.Value {
	on := sql.QuoteName(p.of.schema.name) + "." + sql.QuoteName(p.of.Name)
	if pretty {
		on = o.nameOf(p.of)
	}
	return str(define.SpellIndex(p.of.Table, p.key(), on))
}

func getIndexDefinition(o *Objects, args []types.Value) (types.Value, error) {
	p, found := o.part(pgIndexOID, oidOf(args[0]))
	switch {
	case !found:
		return types.Null, nil
	case len(args) == 1 || args[1].Int() == 0:
		return o.indexDefinition(p, len(args) > 1 && args[2].Bool()), nil
	case args[1].Int() < 0 || args[1].Int() > int64(len(p.key().Columns)):
		return str(""), nil
	}
	i := args[1].Int() - 1
	if name := define.ColumnNames(p.of.Table, p.key().Columns)[i]; name != "" {
		return str(sql.QuoteName(name)), nil
	}
	return str(p.key().Index.Elements[i]), nil
}

// spell returns a table's or a sequence's name as the search path needs it.
func (o *Objects) spell(t *catalog.Table) string {
	db := o.env.Catalog.DatabaseByID(t.Database)
	return o.nameOf(classOf(schemaOf(db), t))
}

// referenced returns a foreign key's target, and the place there of a key on those columns, or -1.
func (o *Objects) referenced(k *catalog.Key) (*catalog.Table, int) {
	t := o.env.Catalog.TableByID(k.References.Table)
	return t, slices.IndexFunc(t.Keys, func(other catalog.Key) bool {
		return other.IsUnique() && slices.Equal(other.Columns, k.References.Columns)
	})
}

func listKeyConstraints(o *Objects, add func(row)) {
	for _, p := range o.parts(keyConstraints) {
		k := p.key()
		r := row{
			"oid": num(p.oid), "conname": str(k.Name), "connamespace": num(p.of.schema.oid), "conrelid": num(p.of.oid),
			"contype": str(strings.ToLower(string(k.Kind[:1]))), "conindid": num(o.indexOID(p.of.ID, p.index)), "connoinherit": flag(true),
			"conkey": columnNumbers(p.of.Table, k.Columns), "convalidated": flag(!k.Unenforced),
		}
		if k.References != nil {
			target, i := o.referenced(k)
			r["confrelid"], r["confkey"], r["conindid"] = num(target.ID.OID()), columnNumbers(target, k.References.Columns), num(o.indexOID(target.ID, i))
			r["confupdtype"], r["confdeltype"], r["confmatchtype"] = str("a"), str("a"), str("s")
		}
		add(r)
	}
}

// eachKey visits the constraints, other than checks, of the tables that the subject sees.
func (o *Objects) eachKey(visit func(c class, k *catalog.Key)) {
	for _, p := range o.parts(keyConstraints) {
		if o.sees(p.of.oid) {
			visit(p.of, p.key())
		}
	}
}

func listStandardKeys(o *Objects, add func(row)) {
	o.eachKey(func(c class, k *catalog.Key) {
		add(o.namingCheck(c, k.Name, o.naming("table", c, row{
			"constraint_type": str(string(k.Kind)), "enforced": yesOrNo(!k.Unenforced),
			"nulls_distinct": ifFound(k.Kind == catalog.UniqueKey, yesOrNo(!k.NullsNotDistinct)),
		})))
	})
}

// listKeyColumns has a foreign key use the columns that it points to.
func listKeyColumns(o *Objects, add func(row)) {
	o.eachKey(func(c class, k *catalog.Key) {
		used, columns, found := c, k.Columns, true
		if k.References != nil {
			used, found = o.class(k.References.Table.OID())
			columns = k.References.Columns
		}
		if !found {
			return
		}
		for _, name := range define.ColumnNames(used.Table, columns) {
			add(o.namingCheck(c, k.Name, o.naming("table", used, row{"column_name": str(name)})))
		}
	})
}

func listReferences(o *Objects, add func(row)) {
	o.eachKey(func(c class, k *catalog.Key) {
		if k.References == nil {
			return
		}
		r := o.namingCheck(c, k.Name, row{"update_rule": str("NO ACTION"), "delete_rule": str("NO ACTION")})
		target, i := o.referenced(k)
		if other, found := o.class(target.ID.OID()); found && i >= 0 {
			o.naming("unique_constraint", other, r)["unique_constraint_name"] = str(target.Keys[i].Name)
		}
		add(r)
	})
}

// dependency adds a row of pg_depend.
type dependency func(catalogOID, oid, onCatalog, on uint32, column int, how string)

func (o *Objects) keyDependencies(depends dependency) {
	for _, p := range o.parts(keyConstraints) {
		for _, place := range p.of.Places(p.key().Columns) {
			depends(pgConstraintOID, p.oid, pgClassOID, p.of.oid, place+1, "a")
		}
		if index := o.indexOID(p.of.ID, p.index); index != 0 {
			depends(pgClassOID, index, pgConstraintOID, p.oid, 0, "i")
		}
	}
	for _, p := range o.parts(pgIndexOID) {
		for _, place := range p.of.Places(p.key().Columns) {
			if !p.key().IsConstraint() {
				depends(pgClassOID, p.oid, pgClassOID, p.of.oid, place+1, "a")
			}
		}
	}
}
