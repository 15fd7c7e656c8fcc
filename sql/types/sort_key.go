package types

import (
	"slices"

	"acidgate/sql/types/jsontree"
)

// A jsonb is held as text, which neither orders documents nor tells which are
// equal: 1.0 is 1. What sorts or hashes bytes takes its sort key instead.

// Holds reports whether t is of a kind, or has that among its parts.
func (t Type) Holds(kind Kind) bool {
	return t.Kind == kind || t.Elem != nil && t.Elem.Holds(kind) || t.Key != nil && t.Key.Holds(kind) ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Holds(kind) })
}

// SortKeyType returns t with bytea in the place of each jsonb.
func SortKeyType(t Type) Type {
	switch t.Kind {
	case JSONB:
		return Of(Bytea)
	case Array:
		return ArrayOf(SortKeyType(*t.Elem))
	case Map:
		return MapOf(SortKeyType(*t.Key), SortKeyType(*t.Elem))
	case Struct:
		fields := slices.Clone(t.Fields)
		for i := range fields {
			fields[i].Type = SortKeyType(fields[i].Type)
		}
		return StructOf(fields...)
	}
	return t
}

// SortKey returns a value of SortKeyType(t) that compares with others as v does.
func SortKey(t Type, v Value) (Value, error) {
	return ReplaceJSONB(t, v, func(document jsontree.Node) Value { return NewString(string(jsontree.SortKey(document))) })
}

// ReplaceJSONB returns v with what replace makes of each jsonb in it.
func ReplaceJSONB(t Type, v Value, replace func(jsontree.Node) Value) (Value, error) {
	if v.IsNull() || !t.Holds(JSONB) {
		return v, nil
	}
	if t.Kind == JSONB {
		document, err := jsontree.ParseCanonical(v.str)
		if err != nil {
			return Null, err
		}
		return replace(document), nil
	}
	parts := make([]Value, len(v.elems))
	for i, part := range v.elems {
		var err error
		if parts[i], err = ReplaceJSONB(t.part(i), part, replace); err != nil {
			return Null, err
		}
	}
	return NewList(parts), nil
}
