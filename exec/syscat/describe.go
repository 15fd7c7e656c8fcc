package syscat

import (
	"acidgate/acid/catalog"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// The functions that describe an object. Each gives NULL for an OID that no
// such object has. Definitions are shown as they were written.
func init() {
	for _, more := range []string{"", ", bool"} {
		scalar("pg_get_expr(pg_node_tree, oid"+more+") text", func(_ *Objects, args []types.Value) (types.Value, error) {
			return args[0], nil
		})
		scalar("pg_get_constraintdef(oid"+more+") text", constraintDefinition)
		scalar("pg_get_ruledef(oid"+more+") text", ruleDefinition)
		ofClass("pg_get_viewdef(oid"+more+") text", viewDefinition)
		scalar("pg_get_viewdef(text"+more+") text", func(o *Objects, args []types.Value) (types.Value, error) {
			c, err := o.classCalled(args[0].Str())
			if err != nil {
				return types.Null, err
			}
			return o.definition(c), nil
		})
	}
	ofClass("pg_get_viewdef(oid, int4) text", viewDefinition)
	ofClass("pg_get_partkeydef(oid) text", func(_ *Objects, c class, _ []types.Value) types.Value {
		if c.PartitionColumns == 0 {
			return types.Null
		}
		return str("LIST (" + columnNames(c.PartitionKey()) + ")")
	})

	const pgDatabaseOID = 1262
	catalogTable("pg_shdescription", 2396, `objoid oid, classoid oid, description text`, func(o *Objects, add func(row)) {
		for _, c := range o.env.Catalog.Catalogs() {
			if c.Comment != "" {
				add(row{"objoid": num(c.ID.OID()), "classoid": num(pgDatabaseOID), "description": str(c.Comment)})
			}
		}
	})
	scalar("shobj_description(oid, name) text", func(o *Objects, args []types.Value) (types.Value, error) {
		if c := o.env.Catalog.CatalogByID(catalog.IDOf(oidOf(args[0]))); c != nil && args[1].Str() == "pg_database" {
			return nonEmpty(c.Comment), nil
		}
		return types.Null, nil
	})
	scalar("obj_description(oid) text", objectDescription)
	scalar("obj_description(oid, name) text", objectDescription)
	ofClass("col_description(oid, int4) text", func(_ *Objects, c class, args []types.Value) types.Value {
		switch number := args[1].Int(); {
		case number == 0:
			return nonEmpty(c.Comment)
		case number > 0 && number <= int64(len(c.Columns)):
			return nonEmpty(c.Columns[number-1].Comment)
		}
		return types.Null
	})

	ofClass("pg_table_is_visible(oid) bool", func(o *Objects, c class, _ []types.Value) types.Value { return flag(o.isVisible(c)) })
	scalar("pg_type_is_visible(oid) bool", func(_ *Objects, args []types.Value) (types.Value, error) {
		_, found := typeByOID[oidOf(args[0])]
		return ifFound(found, flag(true)), nil
	})
	scalar("pg_collation_is_visible(oid) bool", func(_ *Objects, args []types.Value) (types.Value, error) {
		oid := oidOf(args[0])
		return ifFound(oid == defaultCollationOID || oid == cCollationOID || oid == posixCollationOID, flag(true)), nil
	})
	scalar("pg_function_is_visible(oid) bool", func(_ *Objects, args []types.Value) (types.Value, error) {
		f, found := builtins().functionByOID[oidOf(args[0])]
		return ifFound(found, flag(f.schema.name == pgCatalog)), nil
	})
}

func oidOf(v types.Value) uint32 { return uint32(v.Int()) }

func ifFound(found bool, v types.Value) types.Value {
	if !found {
		return types.Null
	}
	return v
}

// ofClass defines a function whose first argument is the OID of a table or a view.
func ofClass(signature string, describe func(o *Objects, c class, args []types.Value) types.Value) {
	scalar(signature, func(o *Objects, args []types.Value) (types.Value, error) {
		if c, found := o.class(oidOf(args[0])); found {
			return describe(o, c, args), nil
		}
		return types.Null, nil
	})
}

// classCalled returns the class that a name, perhaps qualified or quoted, denotes.
func (o *Objects) classCalled(text string) (class, error) {
	oid, err := o.findClass(text)
	c, _ := o.class(oid)
	return c, err
}

func (c class) needColumn(name string) error {
	if c.ColumnIndex(name) < 0 {
		return sqlerr.New(sqlerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, c.Name)
	}
	return nil
}

// definition is the query of a user's view, framed as PostgreSQL frames it.
// Each name in it that would now mean another table, or none, is put right.
func (o *Objects) definition(c class) types.Value {
	if !c.IsView() {
		return types.Null
	}
	query := define.ViewText(o.env.Catalog, c.View, o.spell, func(written *sql.RelationName, t *catalog.Table) (schemaName, name string) {
		read, found := o.class(t.ID.OID())
		switch meant, _ := o.classNamed(written.Database, written.Name); {
		case !found || meant.oid == read.oid:
			return "", ""
		case o.isVisible(read):
			return "", read.Name
		}
		return read.schema.name, read.Name
	})
	return str(" " + query + ";")
}

func (o *Objects) spellStored(text string) string {
	return define.SpellStored(o.env.Catalog, text, o.spell)
}

func viewDefinition(o *Objects, c class, _ []types.Value) types.Value { return o.definition(c) }

func ruleDefinition(o *Objects, args []types.Value) (types.Value, error) {
	p, found := o.part(pgRewriteOID, oidOf(args[0]))
	if !found {
		return types.Null, nil
	}
	return str(`CREATE RULE "_RETURN" AS ON SELECT TO ` + o.nameOf(p.of) + " DO INSTEAD" + o.definition(p.of).Str()), nil
}

func constraintDefinition(o *Objects, args []types.Value) (types.Value, error) {
	if p, found := o.part(keyConstraints, oidOf(args[0])); found {
		return str(define.SpellKey(o.env.Catalog, p.of.Table, p.key(), o.spell)), nil
	}
	p, found := o.part(pgConstraintOID, oidOf(args[0]))
	if !found {
		return types.Null, nil
	}
	pretty, expr := len(args) == 2 && args[1].Bool(), o.spellStored(p.check().Expr)
	enforcement := define.SpellEnforcement(p.check().Unenforced, false)
	return choose(pretty, "CHECK ("+expr+")"+enforcement, "CHECK (("+expr+"))"+enforcement), nil
}

func objectDescription(o *Objects, args []types.Value) (types.Value, error) {
	in := func(catalogName string) bool { return len(args) == 1 || args[1].Str() == catalogName }
	if c, found := o.class(oidOf(args[0])); found && in("pg_class") {
		return nonEmpty(c.Comment), nil
	}
	if p, found := o.part(pgConstraintOID, oidOf(args[0])); found && in("pg_constraint") {
		return nonEmpty(p.check().Comment), nil
	}
	if p, found := o.part(keyConstraints, oidOf(args[0])); found && in("pg_constraint") {
		return nonEmpty(p.key().Comment), nil
	}
	s, _ := o.schema(oidOf(args[0]))
	return ifFound(in("pg_namespace"), nonEmpty(s.comment)), nil
}
