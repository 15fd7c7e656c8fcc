package types

import (
	"slices"
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types/datetime"
)

const (
	maxLength       = 10 << 20
	maxSecondDigits = 6
)

var kindsByName = func() map[string]Kind {
	byName := map[string]Kind{
		"int": Int4, "float": Float8, "double": Float8, "decimal": Numeric, "dec": Numeric,
		"string": Text, "binary": Bytea, "timestamp with local time zone": TimestampTZ,
	}
	for k := range Array {
		byName[kinds[k].name], byName[kinds[k].short] = k, k
	}
	return byName
}()

// absentTypes are PostgreSQL's types that the gateway does not have.
var absentTypes = strings.Fields(`bit varbit money xml inet cidr macaddr macaddr8 point line lseg box path polygon
	circle tsvector tsquery jsonpath timetz cid tid pg_lsn regprocedure regoper regoperator regconfig
	int4range int8range numrange tsrange tstzrange daterange smallserial serial bigserial serial2 serial4 serial8`)

// Named returns the type with one of PostgreSQL's or Hive's names, and with the
// modifiers that followed it. A leading _ or a trailing [] makes an array.
// A bare char is "char": the grammar has already turned the keyword into bpchar.
func Named(name string, modifiers []int) (Type, error) {
	elem, isArray := strings.CutSuffix(name, "[]")
	if _, known := kindsByName[strings.TrimPrefix(name, "_")]; known && name[0] == '_' {
		elem, isArray = name[1:], true
	}
	if isArray {
		t, err := Named(elem, modifiers)
		return ArrayOf(t), err
	}
	for elem, vector := range vectors {
		if name == vector.name && len(modifiers) == 0 {
			return vectorOf(elem), nil
		}
	}
	kind, known := kindsByName[name]
	switch {
	case slices.Contains(absentTypes, name):
		return Type{}, sqlerr.Unsupported("type %s", name)
	case !known:
		return Type{}, sqlerr.New(sqlerr.UndefinedObject, `type "%s" does not exist`, name)
	case len(modifiers) == 0 && kind == Char && name != "bpchar":
		return sizedString(Char, []int{1})
	case len(modifiers) == 0:
		return Unsized(kind), nil
	case kind == Numeric:
		return sizedNumeric(modifiers)
	case kind == Byte:
		return sizedString(Char, modifiers)
	case kind == Varchar || kind == Char:
		return sizedString(kind, modifiers)
	case kind == Interval:
		return sizedInterval(modifiers)
	case Of(kind).hasSeconds():
		return sizedTime(kind, modifiers)
	case name == "float":
		return sizedFloat(modifiers)
	}
	return Type{}, sqlerr.New(sqlerr.SyntaxError, `type modifier is not allowed for type "%s"`, name)
}

func badModifier(format string, args ...any) (Type, error) {
	return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func sizedNumeric(modifiers []int) (Type, error) {
	const postgresLimit = 1000
	precision, scale := modifiers[0], 0
	if len(modifiers) > 1 {
		scale = modifiers[1]
	}
	switch {
	case len(modifiers) > 2:
		return badModifier("invalid NUMERIC type modifier")
	case precision < 1 || precision > postgresLimit:
		return badModifier("NUMERIC precision %d must be between 1 and %d", precision, MaxDigits)
	case precision > MaxDigits:
		return Type{}, sqlerr.Unsupported("NUMERIC precision %d", precision).WithHint("A numeric holds at most %d digits.", MaxDigits)
	case scale < 0 || scale > precision:
		return Type{}, sqlerr.Unsupported("NUMERIC scale %d", scale).WithHint("The scale must be between 0 and the precision, %d.", precision)
	}
	t := Decimal(precision, scale)
	t.Declared = true
	return t, nil
}

func sizedString(kind Kind, modifiers []int) (Type, error) {
	switch length := modifiers[0]; {
	case len(modifiers) > 1:
		return badModifier("invalid type modifier")
	case length < 1:
		return badModifier("length for type %s must be at least 1", kinds[kind].stored)
	case length > maxLength:
		return badModifier("length for type %s cannot exceed %d", kinds[kind].stored, maxLength)
	}
	return Type{Kind: kind, Declared: true, Length: int32(modifiers[0])}, nil
}

func sizedTime(kind Kind, modifiers []int) (Type, error) {
	switch {
	case len(modifiers) > 1:
		return badModifier("invalid type modifier")
	case modifiers[0] < 0:
		return badModifier("%s(%d) precision must not be negative", strings.ToUpper(kinds[kind].short), modifiers[0])
	}
	return Type{Kind: kind, Declared: true, Precision: int8(min(modifiers[0], maxSecondDigits))}, nil
}

// sizedInterval takes the fields, and optionally the digits of a second.
func sizedInterval(modifiers []int) (t Type, err error) {
	t = Type{Kind: Interval, Declared: true, Precision: -1}
	if len(modifiers) > 1 {
		t, err = sizedTime(Interval, modifiers[1:])
	}
	if modifiers[0] != allFields {
		t.Length = int32(modifiers[0])
	}
	if _, known := intervalFields[datetime.Fields(t.Length)]; !known {
		return badModifier("invalid INTERVAL type modifier")
	}
	return t, err
}

func sizedFloat(modifiers []int) (Type, error) {
	switch bits := modifiers[0]; {
	case len(modifiers) > 1 || bits < 1 || bits > 53:
		return badModifier("precision for type float must be between 1 and 53 bits")
	case bits <= 24:
		return Of(Float4), nil
	}
	return Of(Float8), nil
}
