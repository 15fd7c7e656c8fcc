package syscat

import (
	"strconv"
	"strings"
	"time"

	"acidgate/acid/catalog"
	"acidgate/planner/builtin"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

const utf8Encoding = 6

// The catalogs that describe the server as a whole.
func init() {
	catalogTable("pg_database", 1262, `oid oid, datname name, datdba oid, encoding int4 6, datlocprovider char c,
		datistemplate bool f, datallowconn bool t, datconnlimit int4 -1, datfrozenxid xid 0, datminmxid xid 0,
		dattablespace oid 1663, datcollate text C, datctype text C.UTF-8, daticulocale text, datcollversion text,
		datacl aclitem[]`, func(o *Objects, add func(row)) {
		for _, c := range o.env.Catalog.Catalogs() {
			add(o.owned(c.ID.OID(), catalog.KindCatalog, "datdba", "datacl", row{"oid": num(c.ID.OID()), "datname": str(c.Name)}))
		}
	})
	catalogTable("pg_tablespace", 1213, "oid oid, spcname name, spcowner oid 10, spcacl aclitem[], spcoptions text[]",
		fixed(row{"oid": num(tablespaceOID), "spcname": str("pg_default")}))
	catalogTable("pg_am", pgAmOID, "oid oid, amname name, amhandler regproc -, amtype char t",
		fixed(row{"oid": num(orcOID), "amname": str("orc")}, row{"oid": num(btreeOID), "amname": str("btree"), "amtype": str("i")}))
	catalogTable("pg_language", 2612, `oid oid, lanname name, lanowner oid 10, lanispl bool f, lanpltrusted bool f,
		lanplcallfoid oid 0, laninline oid 0, lanvalidator oid 0, lanacl aclitem[]`,
		fixed(row{"oid": num(12), "lanname": str("internal")}))
	catalogTable("pg_collation", 3456, `oid oid, collname name, collnamespace oid 11, collowner oid 10, collprovider char c,
		collisdeterministic bool t, collencoding int4 -1, collcollate text, collctype text, colliculocale text, collversion text`,
		fixed(
			row{"oid": num(defaultCollationOID), "collname": str("default"), "collprovider": str("d")},
			row{"oid": num(cCollationOID), "collname": str("C"), "collcollate": str("C"), "collctype": str("C")},
			row{"oid": num(posixCollationOID), "collname": str("POSIX"), "collcollate": str("POSIX"), "collctype": str("POSIX")},
		))

	systemView(pgCatalog, "pg_settings", `name text, setting text, unit text, category text, short_desc text, extra_desc text,
		context text, vartype text, source text, min_val text, max_val text, enumvals text[], boot_val text, reset_val text,
		sourcefile text, sourceline int4, pending_restart bool f`, listSettings)

	setConfig := scalar("set_config(text, text, bool) text", func(o *Objects, args []types.Value) (types.Value, error) {
		if args[0].IsNull() {
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "SET requires parameter name")
		}
		value, err := o.session.SetSetting(args[0].Str(), args[1], args[2].Bool())
		return str(value), err
	})
	setConfig.MarkEffect()
	setConfig.CalledOnNull = true
	scalar("pg_encoding_to_char(int4) name", func(_ *Objects, args []types.Value) (types.Value, error) {
		return choose(args[0].Int() == utf8Encoding, "UTF8", ""), nil
	})
	scalar("pg_char_to_encoding(name) int4", func(_ *Objects, args []types.Value) (types.Value, error) {
		if strings.EqualFold(strings.ReplaceAll(args[0].Str(), "-", ""), "UTF8") {
			return num(utf8Encoding), nil
		}
		return num(-1), nil
	})
	setOfRecords("pg_options_to_table(text[])", "option_name text, option_value text", splitOptions)
	always("pg_postmaster_start_time() timestamptz", num(time.Now().UnixMicro()))
	always("getdatabaseencoding() name", str("UTF8"))
	always("pg_client_encoding() name", str("UTF8"))
	always("pg_is_in_recovery() bool", flag(false))
	always("pg_tablespace_location(oid) text", str(""))
}

func listSettings(o *Objects, add func(row)) {
	for _, s := range o.of.Settings.All() {
		// The session knows the transaction's modes as well.
		value, _ := o.session.Setting(s.Name)
		_, _, err := o.of.Settings.With(s.Name, value)
		unit := types.Null
		if ms, timed := o.of.Settings.Milliseconds(s.Name); timed {
			value, unit = strconv.FormatInt(ms, 10), str("ms")
		}
		add(row{
			"name": str(s.Name), "setting": str(value), "unit": unit, "short_desc": str(s.Description),
			"context": choose(sqlerr.Is(err, sqlerr.CantChangeRuntimeParam), "internal", "user"),
		})
	}
}

// splitOptions splits each name=value, as reloptions holds them.
func splitOptions(_ *builtin.Env, _ *builtin.Call, args []types.Value) (types.Value, error) {
	rows := make([]types.Value, len(args[0].List()))
	for i, option := range args[0].List() {
		if option.IsNull() {
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "null array element not allowed in this context")
		}
		name, value, found := strings.Cut(option.Str(), "=")
		rows[i] = types.NewList([]types.Value{str(name), ifFound(found, str(value))})
	}
	return types.NewList(rows), nil
}
