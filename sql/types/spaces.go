package types

import (
	"strings"

	"acidgate/sql/sqlerr"
)

// Spaces says what becomes of the trailing spaces of a Char without a Length. They never count in a
// comparison, but they are shown, and patterns see them.
type Spaces uint8

// The fates of trailing spaces.
const (
	// SpacesDropped is the form in which values are compared. A Char with a Length has it too, and is padded when shown.
	SpacesDropped Spaces = iota
	// SpacesKept is the type of an expression: a cast to bpchar, or a CASE whose branches differ in length.
	SpacesKept
	// SpacesRefused is the type of a column, whose files and keys cannot keep them.
	SpacesRefused
)

// KeepsSpaces reports whether t is a Char whose values may end in spaces.
func (t Type) KeepsSpaces() bool { return t.Spaces == SpacesKept }

// Unsized returns the type of a scalar kind that holds any value of that kind as it is.
func Unsized(k Kind) Type {
	if k == Char {
		return Type{Kind: Char, Spaces: SpacesKept}
	}
	return Of(k)
}

// Bare returns a scalar type without its length, precision and scale.
func (t Type) Bare() Type {
	if t.Spaces != SpacesDropped {
		return Unsized(t.Kind)
	}
	return Of(t.Kind)
}

// HasTrailingSpaces reports whether v, or a part of it, is a bpchar that ends in a space.
func HasTrailingSpaces(t Type, v Value) bool {
	for i, part := range v.List() {
		if HasTrailingSpaces(t.part(i), part) {
			return true
		}
	}
	return t.KeepsSpaces() && strings.HasSuffix(v.Str(), " ")
}

func trimSpaces(s string) string { return strings.TrimRight(s, " ") }

func (t *Type) charValue(s string) (Value, error) {
	switch trimmed := trimSpaces(s); {
	case t.Spaces == SpacesKept:
		return NewString(s), nil
	case t.Spaces == SpacesRefused && trimmed != s:
		return Null, sqlerr.New(sqlerr.FeatureNotSupported, "a bpchar column without a length cannot keep trailing spaces").
			WithHint("Give the column the type text or char(n), or trim the value.")
	default:
		return NewString(trimmed), nil
	}
}
