package types

import (
	"slices"

	"acidgate/sql/types/jsontree"
)

// A jsonb is held as text, which neither orders documents nor tells which are
// equal: 1.0 is 1. Nor does a bpchar that keeps its trailing spaces. What sorts or
// hashes bytes takes the sort key of such a value instead.

// Holds reports whether t is of a kind, or has that among its parts.
func (t Type) Holds(kind Kind) bool { return t.Any(func(part Type) bool { return part.Kind == kind }) }

// HasSortKey reports whether the bytes of t's values do not order them.
func (t Type) HasSortKey() bool {
	return t.Any(func(part Type) bool { return part.Kind == JSONB || part.KeepsSpaces() })
}

// SortKeyType returns t with bytea in the place of each jsonb, and with no trailing spaces.
func SortKeyType(t Type) Type {
	switch t.Kind {
	case JSONB:
		return Of(Bytea)
	case Char:
		t.Spaces = SpacesDropped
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
	return ReplaceJSONB(t, WithoutSpaces(t, v), func(document jsontree.Node) Value { return NewString(string(jsontree.SortKey(document))) })
}

// WithoutSpaces returns v without the trailing spaces of each bpchar in it.
func WithoutSpaces(t Type, v Value) Value {
	switch {
	case v.IsNull() || !t.Any(Type.KeepsSpaces):
		return v
	case t.Kind == Char:
		return NewString(trimSpaces(v.str))
	}
	parts := make([]Value, len(v.elems))
	for i, part := range v.elems {
		parts[i] = WithoutSpaces(t.part(i), part)
	}
	return NewList(parts)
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
