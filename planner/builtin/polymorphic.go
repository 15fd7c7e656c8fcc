package builtin

import (
	"slices"
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// binding is what the two families of pseudo-types stand for in one call.
// Besides PostgreSQL's there is "anymap"; it and "record" and "any" tie no
// arguments together.
type binding struct {
	// element is anyelement, and Unknown if only untyped arguments gave it.
	element types.Type
	// compatible is anycompatible.
	compatible types.Type
}

func isPolymorphic(param string) bool { return strings.HasPrefix(param, "any") }

// bindPolymorphic reports whether args agree on the pseudo-types in params.
func bindPolymorphic(params []string, args []types.Type) (b binding, ok bool) {
	var elements, compatibles []types.Type
	for i, param := range params {
		arg := args[i]
		switch param {
		case "anyarray", "anycompatiblearray":
			if arg.Kind == types.Array {
				arg = *arg.Elem
			} else if isKnown(arg) {
				return b, false
			}
		case "anynonarray", "anycompatiblenonarray":
			if arg.Kind == types.Array {
				return b, false
			}
		case "anymap":
			if arg.Kind != types.Map {
				return b, false
			}
		case "record":
			if arg.Kind != types.Struct && isKnown(arg) {
				return b, false
			}
		}
		switch param {
		case "anyelement", "anyarray", "anynonarray":
			if isKnown(arg) {
				elements = append(elements, arg)
			}
		case "anycompatible", "anycompatiblearray", "anycompatiblenonarray":
			compatibles = append(compatibles, arg)
		}
	}
	if len(elements) > 0 {
		if slices.ContainsFunc(elements, func(t types.Type) bool { return !sameKind(t, elements[0]) }) {
			return b, false
		}
		if b.element, ok = commonWithLiterals(elements, false); !ok {
			return b, false
		}
	}
	if len(compatibles) > 0 {
		b.compatible, ok = commonWithLiterals(compatibles, slices.ContainsFunc(compatibles, func(t types.Type) bool { return !isKnown(t) }))
		return b, ok
	}
	return b, true
}

// commonWithLiterals is the common type. If untyped literals must fit it too,
// a string loses its limit on length.
func commonWithLiterals(ts []types.Type, literals bool) (types.Type, bool) {
	if len(ts) == 1 && isKnown(ts[0]) {
		return ts[0], true
	}
	t, ok := types.Common(ts)
	if literals && t.Kind != types.Numeric && !t.IsNested() {
		t = types.Unsized(t.Kind)
	}
	return t, ok
}

// typeOf returns the type that a pseudo-type stands for.
func (b binding) typeOf(param string) types.Type {
	t := b.element
	if strings.HasPrefix(param, "anycompatible") {
		t = b.compatible
	}
	if param == "anyarray" || param == "anycompatiblearray" {
		return types.ArrayOf(t)
	}
	return t
}

// argument returns the type to which an argument of a pseudo-type is cast.
func (b binding) argument(param string, given types.Type) (types.Type, error) {
	switch param {
	case "any", "anymap", "record":
		if !isKnown(given) {
			return types.Of(types.Text), nil
		}
		return given, nil
	case "anyelement", "anyarray", "anynonarray":
		if !isKnown(b.element) {
			return given, sqlerr.New(sqlerr.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
		}
	}
	if !isKnown(given) {
		return unmodified(b.typeOf(param)), nil
	}
	return b.typeOf(param), nil
}

// unmodified returns t without modifiers, so that a literal read as that type
// keeps every digit and character.
func unmodified(t types.Type) types.Type {
	switch t.Kind {
	case types.Array:
		return types.ArrayOf(unmodified(*t.Elem))
	case types.Map, types.Struct:
		return t
	}
	return t.Bare()
}

// isUnsized reports whether t is, or is an array of, a numeric with no size.
func isUnsized(t types.Type) bool {
	if t.Kind == types.Array {
		return isUnsized(*t.Elem)
	}
	return t.Kind == types.Numeric && t.Precision == 0
}
