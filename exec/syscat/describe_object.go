package syscat

import (
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

var relationKinds = map[string]string{"r": "table", "v": "view", "S": "sequence", "i": "index"}

// describers word an object of each catalog, or return "" if there is none with that OID.
var describers = map[uint32]func(o *Objects, oid uint32, column int) string{
	pgClassOID: func(o *Objects, oid uint32, column int) string {
		c, found := o.class(oid)
		if !found || column < 0 || column > len(c.Columns) {
			return ""
		}
		text := relationKinds[c.relkind()] + " " + o.nameOf(c)
		if column > 0 {
			return "column " + c.Columns[column-1].Name + " of " + text
		}
		return text
	},
	pgNamespaceOID: func(o *Objects, oid uint32, _ int) string {
		if s, found := o.schema(oid); found {
			return "schema " + s.name
		}
		return ""
	},
	pgAmOID: func(_ *Objects, oid uint32, _ int) string {
		return map[uint32]string{orcOID: "access method orc", btreeOID: "access method btree"}[oid]
	},
	pgExtensionOID: func(_ *Objects, oid uint32, _ int) string {
		for _, e := range extensions {
			if e.oid == oid {
				return "extension " + e.name
			}
		}
		return ""
	},
}

func init() {
	scalar("pg_describe_object(oid, oid, int4) text", func(o *Objects, args []types.Value) (types.Value, error) {
		catalogOID, oid := oidOf(args[0]), oidOf(args[1])
		if catalogOID == 0 && oid == 0 {
			return types.Null, nil
		}
		describe := describers[catalogOID]
		if describe == nil {
			return types.Null, sqlerr.Unsupported("describing an object of the catalog with OID %d", catalogOID)
		}
		text := describe(o, oid, int(args[2].Int()))
		return ifFound(text != "", str(text)), nil
	})
}
