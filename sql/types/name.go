package types

import (
	"fmt"
	"slices"
	"strings"

	"acidgate/sql/types/datetime"
)

// kindInfo is what clients and Hive call a kind.
type kindInfo struct {
	// stored names the kind in the catalog, so it never changes.
	stored            string
	name, short, hive string
	oid, arrayOID     uint32
	size              int16
}

var kinds = [...]kindInfo{
	Unknown:      {"unknown", "unknown", "unknown", "string", 25, 1009, -1},
	Bool:         {"bool", "boolean", "bool", "boolean", 16, 1000, 1},
	Int1:         {"int1", "tinyint", "int1", "tinyint", 21, 1005, 2},
	Int2:         {"int2", "smallint", "int2", "smallint", 21, 1005, 2},
	Int4:         {"int4", "integer", "int4", "int", 23, 1007, 4},
	Int8:         {"int8", "bigint", "int8", "bigint", 20, 1016, 8},
	Float4:       {"float4", "real", "float4", "float", 700, 1021, 4},
	Float8:       {"float8", "double precision", "float8", "double", 701, 1022, 8},
	Numeric:      {"numeric", "numeric", "numeric", "decimal", 1700, 1231, -1},
	Text:         {"text", "text", "text", "string", 25, 1009, -1},
	Varchar:      {"varchar", "character varying", "varchar", "string", 1043, 1015, -1},
	Char:         {"char", "character", "bpchar", "string", 1042, 1014, -1},
	Name:         {"name", "name", "name", "string", 19, 1003, 64},
	Bytea:        {"bytea", "bytea", "bytea", "binary", 17, 1001, -1},
	Date:         {"date", "date", "date", "date", 1082, 1182, 4},
	Time:         {"time", "time without time zone", "time", "string", 1083, 1183, 8},
	Timestamp:    {"timestamp", "timestamp without time zone", "timestamp", "timestamp", 1114, 1115, 8},
	TimestampTZ:  {"timestamptz", "timestamp with time zone", "timestamptz", "timestamp", 1184, 1185, 8},
	Interval:     {"interval", "interval", "interval", "string", 1186, 1187, 16},
	UUID:         {"uuid", "uuid", "uuid", "string", 2950, 2951, 16},
	JSON:         {"json", "json", "json", "string", 114, 199, -1},
	JSONB:        {"jsonb", "jsonb", "jsonb", "string", 3802, 3807, -1},
	OID:          {"oid", "oid", "oid", "bigint", 26, 1028, 4},
	RegClass:     {"regclass", "regclass", "regclass", "string", 2205, 2210, 4},
	RegType:      {"regtype", "regtype", "regtype", "string", 2206, 2211, 4},
	RegProc:      {"regproc", "regproc", "regproc", "string", 24, 1008, 4},
	RegNamespace: {"regnamespace", "regnamespace", "regnamespace", "string", 4089, 4090, 4},
	RegRole:      {"regrole", "regrole", "regrole", "string", 4096, 4097, 4},
	XID:          {"xid", "xid", "xid", "bigint", 28, 1011, 4},
	Byte:         {"byte", `"char"`, "char", "string", 18, 1002, 1},
	// PostgreSQL has no array of pg_node_tree, so clients see text[].
	NodeTree: {"pg_node_tree", "pg_node_tree", "pg_node_tree", "string", 194, 1009, -1},
	ACLItem:  {"aclitem", "aclitem", "aclitem", "string", 1033, 1034, 12},
	Void:     {"void", "void", "void", "string", 2278, 1009, 4},
	Array:    {stored: "array", size: -1},
	Map:      {"map", "map", "map", "map", 114, 199, -1},
	Struct:   {"struct", "record", "record", "struct", 2249, 2287, -1},
}

// The longest char and varchar that Hive has. Longer ones are its string.
const maxHiveChar, maxHiveVarchar = 255, 65535

// allFields is the modifier of an interval that is not restricted.
const allFields = 0x7FFF

var intervalFields = map[datetime.Fields]string{
	0:                                        "",
	datetime.YearField:                       " year",
	datetime.MonthField:                      " month",
	datetime.DayField:                        " day",
	datetime.HourField:                       " hour",
	datetime.MinuteField:                     " minute",
	datetime.SecondField:                     " second",
	datetime.YearField | datetime.MonthField: " year to month",
	datetime.DayField | datetime.HourField:   " day to hour",
	datetime.DayField | datetime.HourField | datetime.MinuteField:                        " day to minute",
	datetime.DayField | datetime.HourField | datetime.MinuteField | datetime.SecondField: " day to second",
	datetime.HourField | datetime.MinuteField:                                            " hour to minute",
	datetime.HourField | datetime.MinuteField | datetime.SecondField:                     " hour to second",
	datetime.MinuteField | datetime.SecondField:                                          " minute to second",
}

// base returns what an array holds below all its dimensions, and their number.
func (t Type) base() (base Type, dimensions int) {
	for t.Kind == Array {
		t, dimensions = *t.Elem, dimensions+1
	}
	return t, dimensions
}

// String returns the type as format_type prints it. An array has a [] for each
// dimension, and a map or a struct is written as Hive writes it.
func (t Type) String() string {
	name := kinds[t.Kind].name
	switch {
	case t.Vector:
		return t.Name()
	case t.Kind == Array:
		return t.Elem.String() + "[]"
	case t.Kind == Map:
		return "map<" + t.Key.String() + "," + t.Elem.String() + ">"
	case t.Kind == Struct && len(t.Fields) > 0:
		return t.structName(Type.String)
	case t.IsString() && t.Length > 0:
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case t.Kind == Char:
		return "bpchar"
	case !t.Declared:
		return name
	case t.Kind == Numeric:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Interval:
		if name += intervalFields[datetime.Fields(t.Length)]; t.Precision >= 0 {
			return fmt.Sprintf("%s(%d)", name, t.Precision)
		}
	case t.hasSeconds():
		return strings.Replace(name, " ", fmt.Sprintf("(%d) ", t.Precision), 1)
	}
	return name
}

func (t Type) hasSeconds() bool { return t.Kind >= Time && t.Kind <= Interval }

func (t Type) structName(nameOf func(Type) string) string {
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		name := f.Name
		if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			name = "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
		parts[i] = name + ":" + nameOf(f.Type)
	}
	return "struct<" + strings.Join(parts, ",") + ">"
}

// Name returns the type without its modifiers, as errors say it.
func (t Type) Name() string {
	switch t.Kind {
	case Array:
		if t.Vector {
			return vectors[t.Elem.Kind].name
		}
		return t.Elem.Name() + "[]"
	case Map:
		return "map<" + t.Key.Name() + "," + t.Elem.Name() + ">"
	}
	return kinds[t.Kind].name
}

// ShortName returns the name in pg_type, such as int4 or _int4.
func (t Type) ShortName() string {
	if t.Vector {
		return t.Name()
	}
	if base, dimensions := t.base(); dimensions > 0 {
		return "_" + kinds[base.Kind].short
	}
	return kinds[t.Kind].short
}

// HiveName returns the type that Hive sees in the files.
func (t Type) HiveName() string {
	switch {
	case t.Kind == Array:
		return "array<" + t.Elem.HiveName() + ">"
	case t.Kind == Map:
		return "map<" + t.Key.HiveName() + "," + t.Elem.HiveName() + ">"
	case t.Kind == Struct:
		return t.structName(Type.HiveName)
	case t.Kind == Numeric && t.Precision == 0:
		return ForColumn(t).HiveName()
	case t.Kind == Numeric:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Varchar && t.Length > 0 && t.Length <= maxHiveVarchar:
		return fmt.Sprintf("varchar(%d)", t.Length)
	case t.Kind == Char && t.Length > 0 && t.Length <= maxHiveChar:
		return fmt.Sprintf("char(%d)", t.Length)
	}
	return kinds[t.Kind].hive
}

// OID returns the type that clients are told: smallint for tinyint, json for
// a map, record for a struct, and text for Unknown.
func (t Type) OID() uint32 {
	if t.Vector {
		return vectors[t.Elem.Kind].oid
	}
	if base, dimensions := t.base(); dimensions > 0 {
		return kinds[base.Kind].arrayOID
	}
	return kinds[t.Kind].oid
}

// Modifier returns PostgreSQL's atttypmod, which is -1 for none.
func (t Type) Modifier() int32 {
	const header = 4
	switch t, _ = t.base(); {
	case t.IsString() && t.Length > 0:
		return t.Length + header
	case !t.Declared:
	case t.Kind == Numeric:
		return int32(t.Precision)<<16 + int32(t.Scale) + header
	case t.Kind == Interval && t.Length == 0:
		return allFields<<16 | int32(uint16(t.Precision))
	case t.Kind == Interval:
		return t.Length<<16 | int32(uint16(t.Precision))
	case t.hasSeconds():
		return int32(t.Precision)
	}
	return -1
}

// Size returns PostgreSQL's typlen, which is -1 if values vary in length.
func (t Type) Size() int16 { return kinds[t.Kind].size }

// Storable reports whether a table's column can have the type.
func (t Type) Storable() bool {
	switch t.Kind {
	case Unknown, Name, Interval:
		return false
	case Array:
		return t.LowerBound() == 1 && t.Elem.Storable()
	case Map:
		return !t.Key.IsNested() && t.Key.Storable() && t.Elem.Storable()
	case Struct:
		return len(t.Fields) > 0 && !slices.ContainsFunc(t.Fields, func(f Field) bool { return !f.Type.Storable() })
	}
	return t.Kind < OID
}

// FromOID returns the type that a client means by an OID.
func FromOID(oid uint32) (Type, bool) {
	const unspecified, unknown = 0, 705
	if oid == unspecified || oid == unknown {
		return Of(Unknown), true
	}
	for elem, vector := range vectors {
		if vector.oid == oid {
			return vectorOf(elem), true
		}
	}
	for k := Bool; k < Array; k++ {
		switch {
		case k == Int1:
		case kinds[k].oid == oid:
			return Unsized(k), true
		case kinds[k].arrayOID == oid:
			return ArrayOf(Unsized(k)), true
		}
	}
	return Type{}, false
}
