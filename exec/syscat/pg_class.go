package syscat

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/types"
)

// The catalogs of schemas, tables and views.
func init() {
	catalogTable("pg_namespace", pgNamespaceOID, "oid oid, nspname name, nspowner oid, nspacl aclitem[]", listNamespaces)
	catalogTable("pg_class", pgClassOID, `oid oid, relname name, relnamespace oid, reltype oid 0, reloftype oid 0, relowner oid,
		relam oid 0, relfilenode oid 0, reltablespace oid 0, relpages int4 0, reltuples float4 -1, relallvisible int4 0,
		reltoastrelid oid 0, relhasindex bool, relisshared bool f, relpersistence char, relkind char, relnatts int2,
		relchecks int2, relhasrules bool, relhastriggers bool, relhassubclass bool f, relrowsecurity bool f,
		relforcerowsecurity bool f, relispopulated bool t, relreplident char, relispartition bool f, relrewrite oid 0,
		relfrozenxid xid 0, relminmxid xid 0, relacl aclitem[], reloptions text[], relpartbound pg_node_tree`, listClasses)
	catalogTable("pg_attribute", 1249, `attrelid oid, attname name, atttypid oid, attstattarget int4 -1, attlen int2, attnum int2,
		attndims int4, attcacheoff int4 -1, atttypmod int4, attbyval bool, attalign char, attstorage char, attcompression char '',
		attnotnull bool, atthasdef bool, atthasmissing bool f, attidentity char '', attgenerated char '', attisdropped bool f,
		attislocal bool t, attinhcount int4 0, attcollation oid, attacl aclitem[], attoptions text[], attfdwoptions text[],
		attmissingval text[]`, listAttributes)
	catalogTable("pg_attrdef", pgAttrdefOID, "oid oid, adrelid oid, adnum int2, adbin pg_node_tree", listDefaults)
	catalogTable("pg_constraint", pgConstraintOID, `oid oid, conname name, connamespace oid, contype char c, condeferrable bool f,
		condeferred bool f, convalidated bool t, conrelid oid, contypid oid 0, conindid oid 0, conparentid oid 0, confrelid oid 0,
		confupdtype char \040, confdeltype char \040, confmatchtype char \040, conislocal bool t, coninhcount int4 0,
		connoinherit bool f, conkey int2[], confkey int2[], conpfeqop oid[], conppeqop oid[], conffeqop oid[],
		confdelsetcols int2[], conexclop oid[], conbin pg_node_tree`, listConstraints)
	catalogTable("pg_rewrite", pgRewriteOID, `oid oid, rulename name _RETURN, ev_class oid, ev_type char 1, ev_enabled char O,
		is_instead bool t, ev_qual pg_node_tree, ev_action pg_node_tree`, listRules)
	catalogTable("pg_depend", 2608,
		"classid oid, objid oid, objsubid int4 0, refclassid oid, refobjid oid, refobjsubid int4, deptype char", listDependencies)
	catalogTable("pg_description", 2609, "objoid oid, classoid oid, objsubid int4, description text", listDescriptions)

	systemView(pgCatalog, "pg_tables", `schemaname name, tablename name, tableowner name, tablespace name,
		hasindexes bool, hasrules bool f, hastriggers bool f, rowsecurity bool f`, func(o *Objects, add func(row)) {
		for _, c := range o.classes() {
			if !c.isView {
				add(row{"schemaname": str(c.schema.name), "tablename": str(c.Name), "tableowner": o.ownerName(c.oid), "hasindexes": flag(c.hasIndex())})
			}
		}
	})
	systemView(pgCatalog, "pg_views", "schemaname name, viewname name, viewowner name, definition text", func(o *Objects, add func(row)) {
		for _, c := range o.classes() {
			if c.isView {
				add(row{"schemaname": str(c.schema.name), "viewname": str(c.Name), "viewowner": o.ownerName(c.oid), "definition": o.definition(c)})
			}
		}
	})
}

func listNamespaces(o *Objects, add func(row)) {
	for _, s := range o.schemas() {
		add(o.owned(s.oid, catalog.KindDatabase, "nspowner", "nspacl", row{"oid": num(s.oid), "nspname": str(s.name)}))
	}
}

// listClasses shows a partitioned table as an ordinary one. To tools,
// PostgreSQL's partitioned table is an empty parent of other tables, and some hide it.
func listClasses(o *Objects, add func(row)) {
	const pageSize = 8192
	for _, c := range o.relations() {
		r := row{
			"oid": num(c.oid), "relname": str(c.Name), "relnamespace": num(c.schema.oid), "relkind": str(c.relkind()),
			"relnatts": num(len(c.Columns)), "relchecks": num(len(c.Checks)), "relhasrules": flag(c.ID != 0 && c.isView), "relhasindex": flag(c.hasIndex()),
			"relhastriggers": flag(o.inForeignKey(c)),
			"relreplident":   choose(c.isStored(), "d", "n"), "relpersistence": choose(c.Temporary, "t", "p"),
		}
		if c.isStored() {
			r["relam"], r["reloptions"] = num(orcOID), listOf(c.options(), str)
		} else if !c.IsTable() {
			r["reloptions"] = listOf(define.ViewOptions(c.Table), str)
		}
		if c.isStored() && o.mayMeasure(c.oid) {
			bytes, rows := o.size(c.Table)
			r["relpages"], r["reltuples"] = num((bytes+pageSize-1)/pageSize), types.NewFloat(float64(rows))
		}
		if c.indexOf != 0 {
			r["relam"], r["relowner"] = num(btreeOID), num(o.env.Catalog.Rights(c.indexOf).Owner)
			add(r)
			continue
		}
		add(o.owned(c.oid, catalog.KindTable, "relowner", "relacl", r))
	}
}

// options are how a table is laid out. Its properties stay out, since they may hold secrets.
func (c class) options() []string {
	var options []string
	if c.PartitionColumns > 0 {
		options = append(options, "partitioned_by=("+columnNames(c.PartitionKey())+")")
	}
	if b := c.Bucketing; b != nil {
		columns := make([]catalog.Column, len(b.Columns))
		for i, id := range b.Columns {
			columns[i], _ = first(c.Columns, func(column catalog.Column) bool { return column.ID == id })
		}
		options = append(options, "clustered_by=("+columnNames(columns)+")", "buckets="+strconv.Itoa(b.Count))
	}
	if !c.Transactional {
		options = append(options, "transactional=false")
	}
	return options
}

func columnNames(columns []catalog.Column) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = sql.QuoteName(c.Name)
	}
	return strings.Join(names, ", ")
}

func listAttributes(o *Objects, add func(row)) {
	for _, c := range o.relations() {
		for i, column := range c.Columns {
			t, dimensions := typeByOID[column.Type.OID()], 0
			for elem := column.Type; elem.Kind == types.Array; elem = *elem.Elem {
				dimensions++
			}
			add(row{
				"attrelid": num(c.oid), "attname": str(column.Name), "attnum": num(i + 1), "atttypid": num(t.oid),
				"attlen": num(t.length), "attndims": num(dimensions), "atttypmod": num(column.Type.Modifier()),
				"attbyval": flag(t.byValue()), "attalign": str(t.align), "attstorage": str(t.storage),
				"attcollation": num(cmp.Or(collationOIDs[column.Collation], t.collation)),
				"attnotnull":   flag(column.NotNull), "atthasdef": flag(column.Default != ""), "attidentity": str(identityLetters[column.Identity]),
			})
		}
	}
}

func listDefaults(o *Objects, add func(row)) {
	for _, p := range o.parts(pgAttrdefOID) {
		add(row{"oid": num(p.oid), "adrelid": num(p.of.oid), "adnum": num(p.index + 1), "adbin": str(o.defaultOf(&p.of.Columns[p.index]))})
	}
}

func (p part) check() catalog.Check { return p.of.Checks[p.index] }

// checked returns the numbers of the columns that a check reads.
func (p part) checked() []int {
	expr, err := sql.ParseExpr(p.check().Expr)
	if err != nil {
		return nil // It was parsed before it was stored.
	}
	numbers := define.ColumnsRead(p.of.Table, expr)
	for i := range numbers {
		numbers[i]++
	}
	return numbers
}

func listConstraints(o *Objects, add func(row)) {
	listKeyConstraints(o, add)
	for _, p := range o.parts(pgConstraintOID) {
		add(row{
			"oid": num(p.oid), "conname": str(p.check().Name), "connamespace": num(p.of.schema.oid), "conrelid": num(p.of.oid),
			"conkey": listOf(p.checked(), num), "conbin": str("(" + o.spellStored(p.check().Expr) + ")"),
		})
	}
}

func listRules(o *Objects, add func(row)) {
	for _, p := range o.parts(pgRewriteOID) {
		add(row{"oid": num(p.oid), "ev_class": num(p.of.oid), "ev_qual": str("<>"), "ev_action": str(p.of.View.Query)})
	}
}

// listDependencies has a view depend on whole relations, not on their columns.
func listDependencies(o *Objects, add func(row)) {
	depends := func(catalogOID, oid, onCatalog, on uint32, column int, how string) {
		add(row{
			"classid": num(catalogOID), "objid": num(oid),
			"refclassid": num(onCatalog), "refobjid": num(on), "refobjsubid": num(column), "deptype": str(how),
		})
	}
	const normal, automatic, internal = "n", "a", "i"
	listExtensionMembers(add)
	o.keyDependencies(depends)
	o.sequenceDependencies(depends)
	for _, c := range o.userClasses() {
		depends(pgClassOID, c.oid, pgNamespaceOID, c.schema.oid, 0, normal)
	}
	for _, p := range o.parts(pgAttrdefOID) {
		depends(p.catalog, p.oid, pgClassOID, p.of.oid, p.index+1, automatic)
	}
	for _, p := range o.parts(pgConstraintOID) {
		columns := p.checked()
		if len(columns) == 0 {
			columns = []int{0}
		}
		for _, column := range slices.Sorted(slices.Values(columns)) {
			depends(p.catalog, p.oid, pgClassOID, p.of.oid, column, automatic)
		}
	}
	for _, p := range o.parts(pgRewriteOID) {
		depends(p.catalog, p.oid, pgClassOID, p.of.oid, 0, internal)
		for _, id := range p.of.Reads() {
			depends(p.catalog, p.oid, pgClassOID, id.OID(), 0, normal)
		}
	}
}

func listDescriptions(o *Objects, add func(row)) {
	describe := func(catalogOID, oid uint32, column int, comment string) {
		if comment != "" {
			add(row{"objoid": num(oid), "classoid": num(catalogOID), "objsubid": num(column), "description": str(comment)})
		}
	}
	for _, e := range extensions {
		describe(pgExtensionOID, e.oid, 0, e.comment)
	}
	for _, s := range o.schemas() {
		describe(pgNamespaceOID, s.oid, 0, s.comment)
	}
	for _, p := range o.parts(keyConstraints) {
		describe(pgConstraintOID, p.oid, 0, p.key().Comment)
	}
	for _, c := range o.relations() {
		describe(pgClassOID, c.oid, 0, c.Comment)
		for i, column := range c.Columns {
			describe(pgClassOID, c.oid, i+1, column.Comment)
		}
	}
	for _, p := range o.parts(pgConstraintOID) {
		describe(pgConstraintOID, p.oid, 0, p.check().Comment)
	}
}
