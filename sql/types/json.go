package types

import (
	"math"
	"slices"
	"strconv"
	"time"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types/datetime"
	"acidgate/sql/types/jsontree"
)

// AppendJSON appends a value as to_json writes it. A map is an object.
func (t *Type) AppendJSON(dst []byte, v Value, zone *time.Location) []byte {
	switch {
	case v.IsNull():
		return append(dst, "null"...)
	case t.Kind == Text:
		return jsontree.AppendString(dst, v.Str())
	case t.Kind == Bool:
		return strconv.AppendBool(dst, v.Bool())
	case t.Kind == JSON, t.Kind == JSONB, t.IsInteger(), t.Kind == Numeric,
		t.IsFloat() && !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0):
		return t.AppendText(dst, v, zone)
	case !t.IsNested():
		return t.AppendJSONKey(dst, v, zone)
	}
	brackets := "{}"
	if t.Kind == Array {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i, part := range v.List() {
		if t.Kind == Map && i%2 == 1 {
			dst = append(dst, ':')
		} else if i > 0 {
			dst = append(dst, ',')
		}
		if t.Kind == Struct {
			dst = append(jsontree.AppendString(dst, t.Fields[i].Name), ':')
		}
		if t.Kind == Map && i%2 == 0 {
			dst = t.Key.AppendJSONKey(dst, part, zone)
		} else {
			dst = t.partType(i).AppendJSON(dst, part, zone)
		}
	}
	return append(dst, brackets[1])
}

// AppendJSONKey appends a value that is not NULL as a JSON string.
func (t *Type) AppendJSONKey(dst []byte, v Value, zone *time.Location) []byte {
	start := len(dst)
	switch t.Kind {
	case Text, Varchar:
		return jsontree.AppendString(dst, v.Str())
	case Int2, Int4, Int8:
		return append(strconv.AppendInt(append(dst, '"'), v.Int(), 10), '"')
	case Bool:
		dst = strconv.AppendBool(dst, v.Bool())
	case Timestamp:
		dst = datetime.AppendTimestamp(dst, v.Int(), datetime.XSD)
	case TimestampTZ:
		dst = datetime.AppendTimestampTZ(dst, v.Int(), zone, datetime.XSD)
	default:
		dst = t.AppendText(dst, v, zone)
	}
	end := len(dst)
	dst = jsontree.AppendString(dst, alias(dst[start:end]))
	return append(dst[:start], dst[end:]...)
}

// part returns the type of the ith value in the list of an array, map or struct.
func (t Type) part(i int) Type { return *t.partType(i) }

func (t *Type) partType(i int) *Type {
	switch {
	case t.Kind == Struct:
		return &t.Fields[i].Type
	case t.Kind == Map && i%2 == 0:
		return t.Key
	}
	return t.Elem
}

// parseObject reads a map or a struct from JSON.
func parseObject(t Type, text string, zone *time.Location) (Value, error) {
	tree, err := jsontree.Parse(text)
	if err != nil {
		return Null, err
	}
	if tree.Kind != jsontree.Object {
		return Null, wrongJSON(t, tree)
	}
	return fromJSON(t, tree, zone)
}

func wrongJSON(t Type, n jsontree.Node) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "cannot read a JSON %s as type %s", n.Kind, t.String())
}

func fromJSON(t Type, n jsontree.Node, zone *time.Location) (Value, error) {
	switch {
	case n.Kind == jsontree.Null:
		return Null, nil
	case t.Kind == JSON || t.Kind == JSONB || t.IsString() && !n.IsScalar():
		return parseText(t, n.Source, zone)
	case n.Kind == jsontree.String || n.IsScalar() && !t.IsNested():
		return parseText(t, n.Text, zone)
	case t.Kind == Struct && n.Kind == jsontree.Object:
		return structFromJSON(t, n, zone)
	case (t.Kind != Array || n.Kind != jsontree.Array) && (t.Kind != Map || n.Kind != jsontree.Object):
		return Null, wrongJSON(t, n)
	}
	var values []Value
	for _, elem := range n.Elems {
		if t.Kind == Map {
			key, err := parseText(*t.Key, elem.Key, zone)
			if err != nil {
				return Null, err
			}
			values = append(values, key)
		}
		v, err := fromJSON(*t.Elem, elem, zone)
		if err != nil {
			return Null, err
		}
		values = append(values, v)
	}
	if t.Kind == Map {
		return NewMap(t, values)
	}
	return NewList(values), nil
}

// structFromJSON leaves NULL the fields that the object does not name.
func structFromJSON(t Type, n jsontree.Node, zone *time.Location) (Value, error) {
	values, given := make([]Value, len(t.Fields)), make([]bool, len(t.Fields))
	for _, member := range n.Elems {
		i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Name == member.Key })
		if i < 0 {
			return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `type %s has no field "%s"`, t.String(), member.Key)
		}
		if given[i] {
			return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, `field "%s" is given more than once`, member.Key)
		}
		var err error
		if values[i], err = fromJSON(t.Fields[i].Type, member, zone); err != nil {
			return Null, err
		}
		given[i] = true
	}
	return NewList(values), nil
}

// NewMap returns the map of type t with alternating keys and values. It
// refuses a key that is NULL or comes twice.
func NewMap(t Type, pairs []Value) (Value, error) {
	keys := make([]Value, 0, len(pairs)/2)
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i].IsNull() {
			return Null, nullKey()
		}
		keys = append(keys, pairs[i])
	}
	slices.SortFunc(keys, func(a, b Value) int { return Compare(*t.Key, a, b) })
	for i := 1; i < len(keys); i++ {
		if Compare(*t.Key, keys[i-1], keys[i]) == 0 {
			return Null, sqlerr.New(sqlerr.InvalidParameterValue, `duplicate map key "%s"`, AppendText(nil, *t.Key, keys[i], nil))
		}
	}
	return NewList(pairs), nil
}

func nullKey() error { return sqlerr.New(sqlerr.NullValueNotAllowed, "map key must not be null") }
