package syscat

import (
	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func init() {
	// The gateway keeps none of the counters, which are NULL.
	systemView(pgCatalog, "pg_stat_user_tables", `relid oid, schemaname name, relname name, seq_scan int8, seq_tup_read int8,
		idx_scan int8, idx_tup_fetch int8, n_tup_ins int8, n_tup_upd int8, n_tup_del int8, n_tup_hot_upd int8, n_live_tup int8,
		n_dead_tup int8, n_mod_since_analyze int8, n_ins_since_vacuum int8, last_vacuum timestamptz, last_autovacuum timestamptz,
		last_analyze timestamptz, last_autoanalyze timestamptz, vacuum_count int8, autovacuum_count int8, analyze_count int8,
		autoanalyze_count int8`, func(o *Objects, add func(row)) {
		for _, c := range o.userClasses() {
			if c.isStored() {
				_, rows := o.size(c.Table)
				add(row{"relid": num(c.oid), "schemaname": str(c.schema.name), "relname": str(c.Name), "n_live_tup": ifFound(o.mayMeasure(c.oid), num(rows))})
			}
		}
	})
	for _, name := range []string{"pg_relation_size", "pg_table_size", "pg_total_relation_size"} {
		scalar(name+"(regclass) int8", func(o *Objects, args []types.Value) (types.Value, error) { return o.sizeOf(args[0], true), nil })
	}
	scalar("pg_indexes_size(regclass) int8", func(o *Objects, args []types.Value) (types.Value, error) {
		return o.sizeOf(args[0], false), nil
	})
	scalar("pg_relation_size(regclass, text) int8", func(o *Objects, args []types.Value) (types.Value, error) {
		switch fork := args[1].Str(); fork {
		case "main", "fsm", "vm", "init":
			return o.sizeOf(args[0], fork == "main"), nil
		}
		return types.Null, sqlerr.New(sqlerr.InvalidParameterValue, "invalid fork name")
	})
	scalar("pg_database_size(name) int8", func(o *Objects, args []types.Value) (types.Value, error) {
		oid, err := o.findCatalog(args[0].Str())
		if err != nil {
			return types.Null, err
		}
		return o.catalogSize(oid)
	})
	scalar("pg_database_size(oid) int8", func(o *Objects, args []types.Value) (types.Value, error) {
		if !o.hasCatalog(oidOf(args[0])) {
			return types.Null, nil
		}
		return o.catalogSize(oidOf(args[0]))
	})
}

// size measures the committed files that a new snapshot would read.
func (o *Objects) size(t *catalog.Table) (bytes, rows int64) {
	if t.ID == 0 {
		return 0, 0
	}
	size := o.env.Warehouse.Size(t)
	return size.Bytes, max(size.Rows, 0)
}

// sizeOf returns the bytes in a regclass's data, or else in all the rest, which is nothing.
// It is NULL, and no error, if the subject may not know: tools ask it of every table.
func (o *Objects) sizeOf(regclass types.Value, data bool) types.Value {
	oid, _ := regclass.Reference()
	c, found := o.class(oid)
	if found = found && o.mayMeasure(oid); !found || !data {
		return ifFound(found, num(0))
	}
	bytes, _ := o.size(c.Table)
	return num(bytes)
}

func (o *Objects) catalogSize(oid uint32) (types.Value, error) {
	if err := o.env.Subject.Need(catalog.IDOf(oid), catalog.Connect); err != nil && !o.env.Subject.ActsAs(catalog.ReadAllStats) {
		return types.Null, err
	}
	var total int64
	for _, db := range o.env.Catalog.Databases(catalog.IDOf(oid)) {
		for _, t := range o.env.Catalog.Tables(db.ID) {
			bytes, _ := o.size(t)
			total += bytes
		}
	}
	return num(total), nil
}

func (o *Objects) findCatalog(name string) (uint32, error) {
	c := o.env.Catalog.Catalog(name)
	if c == nil {
		return 0, sqlerr.New(sqlerr.InvalidCatalogName, `database "%s" does not exist`, name)
	}
	return c.ID.OID(), nil
}

func (o *Objects) hasCatalog(oid uint32) bool {
	_, found := first(o.env.Catalog.Catalogs(), func(c *catalog.Catalog) bool { return c.ID.OID() == oid })
	return found
}
