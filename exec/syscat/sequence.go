package syscat

import (
	"strconv"

	"acidgate/acid/catalog"
	"acidgate/sql"
	"acidgate/sql/types"
)

// The catalogs of sequences.
func init() {
	catalogTable("pg_sequence", 2224, `seqrelid oid, seqtypid oid, seqstart int8, seqincrement int8, seqmax int8, seqmin int8,
		seqcache int8, seqcycle bool`, func(o *Objects, add func(row)) {
		for _, c := range o.sequences() {
			s := c.Sequence
			add(row{
				"seqrelid": num(c.oid), "seqtypid": num(s.Type.OID()), "seqstart": num(s.Start), "seqincrement": num(s.Increment),
				"seqmax": num(s.Max), "seqmin": num(s.Min), "seqcache": num(s.Cache), "seqcycle": flag(s.Cycle),
			})
		}
	})
	systemView(pgCatalog, "pg_sequences", `schemaname name, sequencename name, sequenceowner name, data_type regtype,
		start_value int8, min_value int8, max_value int8, increment_by int8, cycle bool, cache_size int8, last_value int8`, func(o *Objects, add func(row)) {
		for _, c := range o.sequences() {
			s := c.Sequence
			last, called, _ := o.env.Warehouse.Counters().Position(c.Table) // One that has just been dropped has no value.
			add(row{
				"schemaname": str(c.schema.name), "sequencename": str(c.Name), "sequenceowner": o.ownerName(c.oid),
				"data_type": types.NewReference(s.Type.OID(), s.Type.Name()), "start_value": num(s.Start), "min_value": num(s.Min),
				"max_value": num(s.Max), "increment_by": num(s.Increment), "cycle": flag(s.Cycle), "cache_size": num(s.Cache),
				"last_value": ifFound(called && o.env.Subject.Holds(c.ID, catalog.Select|catalog.Usage), num(last)),
			})
		}
	})
	systemView(informationSchema, "sequences", `sequence_catalog name, sequence_schema name, sequence_name name,
		data_type varchar, numeric_precision int4, numeric_precision_radix int4, numeric_scale int4, start_value varchar,
		minimum_value varchar, maximum_value varchar, increment varchar, cycle_option varchar`, func(o *Objects, add func(row)) {
		for _, c := range o.seen(o.sequences()) {
			if s := c.Sequence; !s.Identity {
				r := o.naming("sequence", c, row{
					"data_type": str(s.Type.Name()), "start_value": digits(s.Start), "minimum_value": digits(s.Min),
					"maximum_value": digits(s.Max), "increment": digits(s.Increment), "cycle_option": yesOrNo(s.Cycle),
				})
				addSizes(r, s.Type)
				add(r)
			}
		}
	})
	scalar("pg_get_serial_sequence(text, text) text", func(o *Objects, args []types.Value) (types.Value, error) {
		c, err := o.classCalled(args[0].Str())
		if err == nil {
			err = c.needColumn(args[1].Str())
		}
		if err != nil {
			return types.Null, err
		}
		if s := catalog.OwnedSequence(o.env.Catalog, c.Table, &c.Columns[c.ColumnIndex(args[1].Str())]); s != nil {
			return str(sql.QuoteName(c.schema.name) + "." + sql.QuoteName(s.Name)), nil
		}
		return types.Null, nil
	})
}

func digits(n int64) types.Value { return str(strconv.FormatInt(n, 10)) }

func (o *Objects) defaultOf(c *catalog.Column) string {
	return sql.SpellDefault(o.spellStored(c.Default))
}

var identityLetters = map[catalog.Identity]string{catalog.Always: "a", catalog.ByDefault: "d"}

// addIdentity fills in the columns of information_schema.columns about an identity.
func (o *Objects) addIdentity(r row, c *catalog.Column) {
	if c.Identity == "" {
		return
	}
	s := o.env.Catalog.TableByID(c.Sequences[0]).Sequence
	r["is_identity"], r["identity_generation"], r["identity_cycle"] = yesOrNo(true), str(string(c.Identity)), yesOrNo(s.Cycle)
	r["identity_start"], r["identity_increment"] = digits(s.Start), digits(s.Increment)
	r["identity_minimum"], r["identity_maximum"] = digits(s.Min), digits(s.Max)
}

func (o *Objects) sequenceDependencies(depends dependency) {
	for _, c := range o.sequences() {
		depends(pgClassOID, c.oid, pgNamespaceOID, c.schema.oid, 0, "n")
		if owner := o.env.Catalog.TableByID(c.Sequence.Owner); owner != nil {
			column := owner.Places([]catalog.ColumnID{c.Sequence.Column})[0] + 1
			depends(pgClassOID, c.oid, pgClassOID, owner.ID.OID(), column, choose(c.Sequence.Identity, "i", "a").Str())
		}
	}
	for _, p := range o.parts(pgAttrdefOID) {
		for _, id := range p.of.Columns[p.index].Sequences {
			depends(pgAttrdefOID, p.oid, pgClassOID, id.OID(), 0, "n")
		}
	}
}
