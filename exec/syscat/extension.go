package syscat

import (
	"acidgate/acid/catalog"
	"acidgate/planner/builtin"
	"acidgate/sql"
	"acidgate/sql/types"
)

// What the gateway adds to PostgreSQL, the schema sys and its access method, is
// listed as a built-in extension. That is how pg_dump knows to leave it out.
const (
	extensionOID   = orcOID - 1
	pgExtensionOID = 3079
)

var extensions = []struct {
	oid                    uint32
	name, version, comment string
}{
	{extensionOID, "acidgate", "1.0", "ORC tables and the sys views"},
	{extensionOID - 1, sql.StatementsExtension, "1.10", "the calls, rows and time of each statement"},
}

func init() {
	var installed, available []row
	var records []types.Value
	for _, e := range extensions {
		name, version, comment := str(e.name), str(e.version), str(e.comment)
		installed = append(installed, row{"oid": num(e.oid), "extname": name, "extversion": version})
		available = append(available, row{"name": name, "default_version": version, "installed_version": version, "comment": comment})
		records = append(records, types.NewList([]types.Value{name, version, comment}))
	}
	catalogTable("pg_extension", pgExtensionOID, `oid oid, extname name, extowner oid 10, extnamespace oid 11, extrelocatable bool f,
		extversion text, extconfig oid[], extcondition text[]`, fixed(installed...))
	systemView(pgCatalog, "pg_available_extensions", `name name, default_version text, installed_version text, comment text`, fixed(available...))
	catalogTable("pg_init_privs", 3394, "objoid oid, classoid oid, objsubid int4 0, privtype char i, initprivs aclitem[]", listInitialPrivileges)
	setOfRecords("pg_available_extensions()", "name name, default_version text, comment text", constant(types.NewList(records)))
}

// setOfRecords defines a function that returns rows, whose columns are written as for catalogTable.
func setOfRecords(call, columns string, eval builtin.Eval) *builtin.Func {
	fields, _ := parseColumns(columns)
	f := builtin.Define(builtin.SetReturning, call+" record", eval)
	f.ReturnsFor = func([]types.Type) types.Type { return types.StructOf(fields...) }
	return f
}

// listExtensionMembers adds rows to pg_depend.
func listExtensionMembers(add func(row)) {
	member := func(catalogOID, oid uint32) {
		add(row{
			"classid": num(catalogOID), "objid": num(oid), "refclassid": num(pgExtensionOID), "refobjid": num(extensionOID),
			"refobjsubid": num(0), "deptype": str("e"),
		})
	}
	sys, _ := first(builtins().schemas, func(s schema) bool { return s.name == "sys" })
	member(pgNamespaceOID, sys.oid)
	member(pgAmOID, orcOID)
	for _, c := range builtins().classes {
		if c.schema.oid == sys.oid {
			member(pgClassOID, c.oid)
		}
	}
}

// listInitialPrivileges tells pg_dump that nobody granted those on the system's own objects.
func listInitialPrivileges(o *Objects, add func(row)) {
	initial := func(catalogOID, oid uint32, kind catalog.Kind) {
		add(row{"objoid": num(oid), "classoid": num(catalogOID), "initprivs": o.aclValue(o.rights(oid, kind).ACL)})
	}
	for _, s := range builtins().schemas {
		initial(pgNamespaceOID, s.oid, catalog.KindDatabase)
	}
	for _, c := range builtins().classes {
		initial(pgClassOID, c.oid, catalog.KindTable)
	}
}
