package syscat

import (
	"cmp"
	"slices"
	"strings"

	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// pgType is a row of pg_type.
type pgType struct {
	oid, array uint32
	name       string
	length     int16
	category   string
	// align and storage mean nothing here. They are PostgreSQL's, for drivers that read them.
	align, storage string
	collation      uint32
	// io is what the names of the type's input and output functions start with.
	io string

	elem uint32
	// shown is the name that format_type gives.
	shown string
}

const defaultCollationOID, cCollationOID, posixCollationOID = 100, 950, 951

var collationOIDs = map[types.Collation]uint32{types.CCollation: cCollationOID, types.POSIXCollation: posixCollationOID}

func scalarType(oid, array uint32, name string, length int16, letters string, collation uint32, io string) pgType {
	return pgType{
		oid: oid, array: array, name: name, length: length,
		category: letters[:1], align: letters[1:2], storage: letters[2:], collation: collation, io: io,
	}
}

// scalarTypes are those that a value or a parameter can have. The letters are
// the category, the alignment and the storage.
var scalarTypes = []pgType{
	scalarType(16, 1000, "bool", 1, "Bcp", 0, "bool"),
	scalarType(17, 1001, "bytea", -1, "Uix", 0, "bytea"),
	scalarType(18, 1002, "char", 1, "Zcp", 0, "char"),
	scalarType(19, 1003, "name", 64, "Scp", cCollationOID, "name"),
	scalarType(20, 1016, "int8", 8, "Ndp", 0, "int8"),
	scalarType(21, 1005, "int2", 2, "Nsp", 0, "int2"),
	scalarType(22, 1006, "int2vector", -1, "Aip", 0, "int2vector"),
	scalarType(23, 1007, "int4", 4, "Nip", 0, "int4"),
	scalarType(24, 1008, "regproc", 4, "Nip", 0, "regproc"),
	scalarType(25, 1009, "text", -1, "Six", defaultCollationOID, "text"),
	scalarType(26, 1028, "oid", 4, "Nip", 0, "oid"),
	scalarType(28, 1011, "xid", 4, "Uip", 0, "xid"),
	scalarType(30, 1013, "oidvector", -1, "Aip", 0, "oidvector"),
	scalarType(114, 199, "json", -1, "Uix", 0, "json_"),
	scalarType(194, 0, "pg_node_tree", -1, "Zix", defaultCollationOID, "pg_node_tree_"),
	scalarType(700, 1021, "float4", 4, "Nip", 0, "float4"),
	scalarType(701, 1022, "float8", 8, "Ndp", 0, "float8"),
	scalarType(705, 0, "unknown", -2, "Xcp", 0, "unknown"),
	scalarType(1033, 1034, "aclitem", 12, "Uip", 0, "aclitem"),
	scalarType(1042, 1014, "bpchar", -1, "Six", defaultCollationOID, "bpchar"),
	scalarType(1043, 1015, "varchar", -1, "Six", defaultCollationOID, "varchar"),
	scalarType(1082, 1182, "date", 4, "Dip", 0, "date_"),
	scalarType(1083, 1183, "time", 8, "Ddp", 0, "time_"),
	scalarType(1114, 1115, "timestamp", 8, "Ddp", 0, "timestamp_"),
	scalarType(1184, 1185, "timestamptz", 8, "Ddp", 0, "timestamptz_"),
	scalarType(1186, 1187, "interval", 16, "Tdp", 0, "interval_"),
	scalarType(1700, 1231, "numeric", -1, "Nim", 0, "numeric_"),
	scalarType(2205, 2210, "regclass", 4, "Nip", 0, "regclass"),
	scalarType(2206, 2211, "regtype", 4, "Nip", 0, "regtype"),
	scalarType(2249, 2287, "record", -1, "Pdx", 0, "record_"),
	scalarType(2275, 0, "cstring", -2, "Pcp", 0, "cstring_"),
	scalarType(2276, 0, "any", 4, "Pip", 0, "any_"),
	scalarType(2277, 0, "anyarray", -1, "Pdx", 0, "anyarray_"),
	scalarType(2278, 0, "void", 4, "Pip", 0, "void_"),
	scalarType(2281, 0, "internal", 8, "Pdp", 0, "internal_"),
	scalarType(2283, 0, "anyelement", 4, "Pip", 0, "anyelement_"),
	scalarType(2776, 0, "anynonarray", 4, "Pip", 0, "anynonarray_"),
	scalarType(2950, 2951, "uuid", 16, "Ucp", 0, "uuid_"),
	scalarType(3802, 3807, "jsonb", -1, "Uix", 0, "jsonb_"),
	scalarType(4089, 4090, "regnamespace", 4, "Nip", 0, "regnamespace"),
	scalarType(4096, 4097, "regrole", 4, "Nip", 0, "regrole"),
	scalarType(5077, 0, "anycompatible", 4, "Pip", 0, "anycompatible_"),
	scalarType(5078, 0, "anycompatiblearray", -1, "Pdx", 0, "anycompatiblearray_"),
	scalarType(5079, 0, "anycompatiblenonarray", 4, "Pip", 0, "anycompatiblenonarray_"),
}

var (
	preferredTypes = strings.Fields("bool text oid float8 timestamptz interval")
	// textOnlyTypes have no binary form.
	textOnlyTypes = strings.Fields("aclitem any internal anyelement anynonarray anycompatible anycompatiblenonarray")
	// elementsOf gives the element of the types that have one without being its array.
	elementsOf = map[string]uint32{"name": 18, "int2vector": 21, "oidvector": 26}
)

// pgTypes are scalarTypes and their arrays.
var pgTypes, typeByOID, typeByName = func() (all []pgType, byOID map[uint32]pgType, byName map[string]pgType) {
	for _, t := range scalarTypes {
		t.elem, t.shown = elementsOf[t.name], sql.QuoteName(t.name)
		if ours, found := types.FromOID(t.oid); found {
			t.shown = ours.Name()
		}
		if all = append(all, t); t.array == 0 {
			continue
		}
		array := pgType{
			oid: t.array, name: "_" + t.name, length: -1, category: "A", align: "i", storage: "x",
			collation: t.collation, io: "array_", elem: t.oid, shown: t.shown + "[]",
		}
		if t.align == "d" {
			array.align = t.align
		}
		if t.isPseudo() {
			array.category = t.category
		}
		all = append(all, array)
	}
	byOID, byName = map[uint32]pgType{}, map[string]pgType{}
	for _, t := range all {
		byOID[t.oid], byName[t.name] = t, t
	}
	return all, byOID, byName
}()

func (t pgType) isPseudo() bool { return t.category == "P" || t.category == "X" }

func (t pgType) byValue() bool { return t.length > 0 && t.length <= 8 }

func (t pgType) hasBinaryForm() bool { return !slices.Contains(textOnlyTypes, t.name) }

func init() {
	catalogTable("pg_type", 1247, `oid oid, typname name, typnamespace oid 11, typowner oid 10, typlen int2, typbyval bool,
		typtype char, typcategory char, typispreferred bool, typisdefined bool t, typdelim char \054, typrelid oid 0,
		typsubscript regproc -, typelem oid, typarray oid, typinput regproc, typoutput regproc, typreceive regproc -,
		typsend regproc -, typmodin regproc -, typmodout regproc -, typanalyze regproc -, typalign char, typstorage char,
		typnotnull bool f, typbasetype oid 0, typtypmod int4 -1, typndims int4 0, typcollation oid, typdefaultbin pg_node_tree,
		typdefault text, typacl aclitem[]`, listTypes)
	scalar("format_type(oid, int4) text", formatType).CalledOnNull = true
}

func listTypes(_ *Objects, add func(row)) {
	regproc := func(name string) types.Value { return types.NewReference(builtins().functionsNamed[name][0].oid, name) }
	for _, t := range pgTypes {
		r := row{
			"oid": num(t.oid), "typname": str(t.name), "typlen": num(t.length), "typbyval": flag(t.byValue()),
			"typtype": choose(t.isPseudo(), "p", "b"), "typcategory": str(t.category),
			"typispreferred": flag(slices.Contains(preferredTypes, t.name)), "typelem": num(t.elem), "typarray": num(t.array),
			"typinput": regproc(t.io + "in"), "typoutput": regproc(t.io + "out"),
			"typalign": str(t.align), "typstorage": str(t.storage), "typcollation": num(t.collation),
		}
		if t.hasBinaryForm() {
			r["typreceive"], r["typsend"] = regproc(t.io+"recv"), regproc(t.io+"send")
		}
		if t.elem != 0 && t.length < 0 {
			r["typsubscript"] = regproc(subscriptHandler)
		}
		add(r)
	}
}

func formatType(_ *Objects, args []types.Value) (types.Value, error) {
	t, modifier := typeByOID[uint32(args[0].Int())], int(args[1].Int())
	switch {
	case args[0].IsNull():
		return types.Null, nil
	case args[0].Int() == 0:
		return str("-"), nil
	case args[1].IsNull() || t.isPseudo() || t.oid == 0:
		return str(cmp.Or(t.shown, "???")), nil
	}
	if _, known := types.FromOID(t.oid); !known {
		return str(t.shown), nil
	}
	modified, err := types.Named(t.name, modifiersOf(strings.TrimPrefix(t.name, "_"), modifier))
	return str(modified.String()), err
}

// modifiersOf undoes Type.Modifier.
func modifiersOf(typeName string, modifier int) []int {
	const header, low = 4, 0xFFFF
	switch {
	case modifier < 0:
	case typeName == "interval" && modifier&low == low:
		return []int{modifier >> 16}
	case typeName == "interval":
		return []int{modifier >> 16, modifier & low}
	case strings.HasPrefix(typeName, "time"):
		return []int{modifier}
	case modifier <= header:
	case typeName == "varchar", typeName == "bpchar":
		return []int{modifier - header}
	case typeName == "numeric":
		return []int{(modifier - header) >> 16, (modifier - header) & low}
	}
	return nil
}

// findType reads a type's name as a cast would.
func findType(_ *Objects, text string) (uint32, error) {
	expr, err := sql.ParseExpr("NULL::" + text)
	cast := expr.GetTypeCast()
	if err != nil || cast.GetArg().GetAConst() == nil {
		return 0, sqlerr.New(sqlerr.SyntaxError, `invalid type name "%s"`, text)
	}
	names := cast.TypeName.Names
	if t := typeByName[names[len(names)-1].GetString_().GetSval()]; t.isPseudo() && len(cast.TypeName.ArrayBounds) == 0 {
		return t.oid, nil
	}
	t, err := sql.TypeOf(cast.TypeName)
	if err != nil {
		// Its position is in no text of the user's.
		unplaced := *sqlerr.From(err)
		unplaced.Position = 0
		return 0, &unplaced
	}
	return t.OID(), nil
}
