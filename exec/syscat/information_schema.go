package syscat

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"acidgate/planner/builtin"
	"acidgate/sql/types"
)

// The standard's views. A column has the type under PostgreSQL's domain, which
// is also what PostgreSQL tells clients.
func init() {
	const table = "table_catalog name, table_schema name, table_name name"
	const constraint = "constraint_catalog name, constraint_schema name, constraint_name name"
	view := func(name, columns string, list lister) { systemView(informationSchema, name, columns, list) }

	view("information_schema_catalog_name", "catalog_name name", func(o *Objects, add func(row)) {
		add(row{"catalog_name": str(o.session.Catalog)})
	})
	view("character_sets", `character_set_catalog name, character_set_schema name, character_set_name name UTF8,
		character_repertoire name UCS, form_of_use name UTF8, default_collate_catalog name, default_collate_schema name pg_catalog,
		default_collate_name name C`, func(o *Objects, add func(row)) {
		add(row{"default_collate_catalog": str(o.session.Catalog)})
	})
	view("schemata", `catalog_name name, schema_name name, schema_owner name, default_character_set_catalog name,
		default_character_set_schema name, default_character_set_name name, sql_path varchar`, func(o *Objects, add func(row)) {
		for _, s := range o.schemas() {
			if o.sees(s.oid) {
				add(row{"catalog_name": str(o.session.Catalog), "schema_name": str(s.name), "schema_owner": o.ownerName(s.oid)})
			}
		}
	})
	view("tables", table+`, table_type varchar, self_referencing_column_name name, reference_generation varchar,
		user_defined_type_catalog name, user_defined_type_schema name, user_defined_type_name name, is_insertable_into varchar,
		is_typed varchar NO, commit_action varchar`, func(o *Objects, add func(row)) {
		for _, c := range o.seen(o.classes()) {
			add(o.naming("table", c, row{"table_type": c.tableType(), "is_insertable_into": yesOrNo(c.isStored())}))
		}
	})
	view("columns", table+`, column_name name, ordinal_position int4, column_default varchar, is_nullable varchar,
		data_type varchar, character_maximum_length int4, character_octet_length int4, numeric_precision int4,
		numeric_precision_radix int4, numeric_scale int4, datetime_precision int4, interval_type varchar, interval_precision int4,
		character_set_catalog name, character_set_schema name, character_set_name name, collation_catalog name,
		collation_schema name, collation_name name, domain_catalog name, domain_schema name, domain_name name, udt_catalog name,
		udt_schema name pg_catalog, udt_name name, scope_catalog name, scope_schema name, scope_name name, maximum_cardinality int4,
		dtd_identifier name, is_self_referencing varchar NO, is_identity varchar NO, identity_generation varchar,
		identity_start varchar, identity_increment varchar, identity_maximum varchar, identity_minimum varchar,
		identity_cycle varchar NO, is_generated varchar NEVER, generation_expression varchar, is_updatable varchar`, listColumns)
	view("views", table+`, view_definition varchar, check_option varchar NONE, is_updatable varchar NO,
		is_insertable_into varchar NO, is_trigger_updatable varchar NO, is_trigger_deletable varchar NO,
		is_trigger_insertable_into varchar NO`, func(o *Objects, add func(row)) {
		for _, c := range o.seen(o.classes()) {
			if c.isView {
				add(o.naming("table", c, row{"view_definition": ifFound(o.env.Subject.Owns(c.ID), o.definition(c))}))
			}
		}
	})
	view("view_table_usage", "view_catalog name, view_schema name, view_name name, "+table, func(o *Objects, add func(row)) {
		for _, c := range o.seen(o.userClasses()) {
			for _, id := range c.Reads() {
				if read, found := o.class(id.OID()); found {
					add(o.naming("view", c, o.naming("table", read, row{})))
				}
			}
		}
	})
	view("table_constraints", constraint+", "+table+`, constraint_type varchar CHECK, is_deferrable varchar NO,
		initially_deferred varchar NO, enforced varchar YES, nulls_distinct varchar`, func(o *Objects, add func(row)) {
		listStandardKeys(o, add)
		o.eachCheck(func(c class, name, _ string) { add(o.namingCheck(c, name, o.naming("table", c, row{}))) })
	})
	view("check_constraints", constraint+", check_clause varchar", func(o *Objects, add func(row)) {
		o.eachCheck(func(c class, name, clause string) { add(o.namingCheck(c, name, row{"check_clause": str(clause)})) })
	})
	view("constraint_column_usage", table+", column_name name, "+constraint, func(o *Objects, add func(row)) {
		listKeyColumns(o, add)
		for _, p := range o.parts(pgConstraintOID) {
			if !o.sees(p.of.oid) {
				continue
			}
			for _, number := range p.checked() {
				add(o.namingCheck(p.of, p.check().Name, o.naming("table", p.of, row{"column_name": str(p.of.Columns[number-1].Name)})))
			}
		}
	})

	builtin.Define(builtin.SetReturning, informationSchema+"._pg_expandarray(anyarray) record", expandArray).
		ReturnsFor = func(args []types.Type) types.Type {
		return types.StructOf(types.Field{Name: "x", Type: *args[0].Elem}, types.Field{Name: "n", Type: types.Of(types.Int4)})
	}
}

func yesOrNo(b bool) types.Value { return choose(b, "YES", "NO") }

// naming adds to r the three columns, such as table_catalog, that name c.
func (o *Objects) naming(prefix string, c class, r row) row {
	r[prefix+"_catalog"], r[prefix+"_schema"], r[prefix+"_name"] = str(o.session.Catalog), str(c.schema.name), str(c.Name)
	return r
}

func (o *Objects) namingCheck(c class, name string, r row) row {
	o.naming("constraint", c, r)["constraint_name"] = str(name)
	return r
}

// notNullName makes the name of a NOT NULL from the numbers of its schema, its table and its column.
const notNullName = "%d_%d_%d_not_null"

// eachCheck visits the checks, among which the standard counts NOT NULL.
func (o *Objects) eachCheck(visit func(c class, name, clause string)) {
	for _, c := range o.seen(o.userClasses()) {
		for _, check := range c.Checks {
			visit(c, check.Name, "(("+o.spellStored(check.Expr)+"))")
		}
		for i, column := range c.Columns {
			if column.NotNull {
				visit(c, fmt.Sprintf(notNullName, c.schema.oid, c.oid, i+1), column.Name+" IS NOT NULL")
			}
		}
	}
}

func listColumns(o *Objects, add func(row)) {
	for _, c := range o.seen(o.classes()) {
		for i, column := range c.Columns {
			t := typeByOID[column.Type.OID()]
			r := o.naming("table", c, row{
				"column_name": str(column.Name), "ordinal_position": num(i + 1), "dtd_identifier": str(strconv.Itoa(i + 1)),
				"column_default": nonEmpty(o.defaultOf(&column)), "is_nullable": yesOrNo(!column.NotNull), "is_updatable": yesOrNo(c.isStored()),
				"data_type":   choose(column.Type.Kind == types.Array, "ARRAY", t.shown),
				"udt_catalog": str(o.session.Catalog), "udt_name": str(t.name),
			})
			if t.collation == cCollationOID || column.Collation != "" {
				r["collation_catalog"], r["collation_schema"], r["collation_name"] = str(o.session.Catalog), str(pgCatalog), str(cmp.Or(string(column.Collation), "C"))
			}
			addSizes(r, column.Type)
			o.addIdentity(r, &column)
			add(r)
		}
	}
}

// bits are the precisions of the binary numbers, as clients see them.
var bits = map[types.Kind]int{types.Int1: 16, types.Int2: 16, types.Int4: 32, types.Int8: 64, types.Float4: 24, types.Float8: 53}

// addSizes fills in the columns that hold a type's lengths and precisions.
func addSizes(r row, t types.Type) {
	const longestText, bytesPerCharacter, secondDigits = 1 << 30, 4, 6
	switch {
	case t.IsString() && t.Length > 0:
		r["character_maximum_length"], r["character_octet_length"] = num(t.Length), num(t.Length*bytesPerCharacter)
	case t.IsString() && t.Kind != types.Name:
		r["character_octet_length"] = num(longestText)
	case t.Kind == types.Numeric:
		if r["numeric_precision_radix"] = num(10); t.Declared {
			r["numeric_precision"], r["numeric_scale"] = num(int(t.Precision)), num(int(t.Scale))
		}
	case t.IsNumber():
		if r["numeric_precision"], r["numeric_precision_radix"] = num(bits[t.Kind]), num(2); t.IsInteger() {
			r["numeric_scale"] = num(0)
		}
	case t.Kind == types.Date:
		r["datetime_precision"] = num(0)
	case t.Kind >= types.Time && t.Kind <= types.Interval:
		if r["datetime_precision"] = num(secondDigits); t.Declared && t.Precision >= 0 {
			r["datetime_precision"] = num(int(t.Precision))
		}
		if fields, restricted := strings.CutPrefix(t.String(), "interval "); restricted {
			r["interval_type"] = str(strings.ToUpper(fields))
		}
	}
}

// expandArray pairs each element with its place, counted from 1.
func expandArray(_ *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
	rows := make([]types.Value, len(args[0].List()))
	for i, v := range args[0].List() {
		rows[i] = types.NewList([]types.Value{v, num(i + 1)})
	}
	return types.NewList(rows), nil
}

func (c class) tableType() types.Value {
	if c.Temporary {
		return str("LOCAL TEMPORARY")
	}
	return choose(c.isView, "VIEW", "BASE TABLE")
}
