package types

import (
	"slices"

	"acidgate/sql/types/jsontree"
)

// A jsonb is held as text, which neither orders documents nor tells which are
// equal: 1.0 is 1. Nor does a bpchar that keeps its trailing spaces, and an array
// of arrays has another order than its parts give it. What sorts or hashes
// bytes takes the sort key of such a value instead.

// Holds reports whether t is of a kind, or has that among its parts.
func (t Type) Holds(kind Kind) bool { return t.Any(func(part Type) bool { return part.Kind == kind }) }

// HasSortKey reports whether the bytes of t's values do not order them.
func (t Type) HasSortKey() bool {
	return t.Any(func(part Type) bool { return part.Kind == JSONB || part.KeepsSpaces() || part.IsArrayOfArrays() })
}

// SortKeyType returns the type of t's sort keys.
func SortKeyType(t Type) Type {
	switch t.Kind {
	case JSONB:
		return Of(Bytea)
	case Char:
		t.Spaces = SpacesDropped
	case Array:
		if t.IsArrayOfArrays() {
			return SortKeyType(unfoldedType(t))
		}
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
func SortKey(t Type, v Value) (Value, error) { return (*Scratch)(nil).SortKey(t, v) }

// SortKey is the function of that name, for a key that lies in the scratch memory.
func (s *Scratch) SortKey(t Type, v Value) (Value, error) {
	switch {
	case v.IsNull():
		return v, nil
	case t.Kind == JSONB:
		return s.String(jsontree.AppendSortKey(slices.Grow(s.Text(), 2*len(v.Str())), jsontree.Text(v.Str()))), nil
	case t.KeepsSpaces():
		return NewString(trimSpaces(v.Str())), nil
	case !t.HasSortKey():
		return v, nil
	case t.IsArrayOfArrays():
		return s.SortKey(unfoldedType(t), unfolded(t, v))
	}
	return v.mapParts(t, s.SortKey)
}

// mapParts returns a nested value with f applied to each of its parts.
func (v Value) mapParts(t Type, f func(Type, Value) (Value, error)) (_ Value, err error) {
	parts := make([]Value, len(v.List()))
	for i, part := range v.List() {
		if parts[i], err = f(t.part(i), part); err != nil {
			return Null, err
		}
	}
	return NewList(parts), nil
}

// ReplaceJSONB returns v with what replace makes of each jsonb in it.
func ReplaceJSONB(t Type, v Value, replace func(jsontree.Node) Value) (Value, error) {
	if v.IsNull() || !t.Holds(JSONB) {
		return v, nil
	}
	if t.Kind == JSONB {
		document, err := jsontree.ParseCanonical(v.Str())
		if err != nil {
			return Null, err
		}
		return replace(document), nil
	}
	return v.mapParts(t, func(t Type, part Value) (Value, error) { return ReplaceJSONB(t, part, replace) })
}
