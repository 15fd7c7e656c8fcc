package types

import (
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/sql/sqlerr"
)

// An array of arrays stands for PostgreSQL's array of several dimensions. Hive's may also be ragged:
// the arrays inside may differ in length, or be empty or NULL.

// Shape returns the length of each dimension of an array, and whether it is ragged. An empty array has no dimensions.
func Shape(t Type, v Value) (lengths []int, ragged bool) {
	if len(v.List()) == 0 {
		return nil, false
	}
	if IsRagged(&t, v) {
		return []int{len(v.List())}, true
	}
	for level := &t; level.Kind == Array; level, v = level.Elem, v.List()[0] {
		lengths = append(lengths, len(v.List()))
	}
	return lengths, false
}

// IsRagged is the second result of Shape.
func IsRagged(t *Type, v Value) bool { return len(v.List()) > 0 && !shapedLike(t, v.List(), v.List()) }

// shapedLike reports whether an array and all those in it are as long as a model and its first ones, and not empty.
func shapedLike(t *Type, items, model []Value) bool {
	if len(items) != len(model) || len(items) == 0 {
		return false
	}
	for i := 0; t.Elem.Kind == Array && i < len(items); i++ {
		if !shapedLike(t.Elem, items[i].List(), model[0].List()) {
			return false
		}
	}
	return true
}

// unfolded returns an array of arrays as a struct that has PostgreSQL's order: first all its elements,
// and then the length of each array in it, which is NULL for a NULL one.
func unfolded(t Type, v Value) Value {
	var elements, lengths []Value
	var walk func(t Type, v Value)
	walk = func(t Type, v Value) {
		switch {
		case t.Kind != Array:
			elements = append(elements, v)
		case v.IsNull():
			lengths = append(lengths, Null)
		default:
			lengths = append(lengths, NewInt(int64(len(v.List()))))
			for _, part := range v.List() {
				walk(*t.Elem, part)
			}
		}
	}
	walk(t, v)
	return NewList([]Value{NewList(elements), NewList(lengths)})
}

func unfoldedType(t Type) Type {
	base, _ := t.base()
	return StructOf(Field{Name: "elements", Type: ArrayOf(base)}, Field{Name: "lengths", Type: ArrayOf(Of(Int4))})
}

// Any reports whether t, or a type among its parts, passes a test.
func (t Type) Any(test func(Type) bool) bool {
	return test(t) || t.Elem != nil && t.Elem.Any(test) || t.Key != nil && t.Key.Any(test) ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Any(test) })
}

// IsArrayOfArrays reports whether t is an array of several dimensions.
func (t Type) IsArrayOfArrays() bool { return t.Kind == Array && t.Elem.Kind == Array }

// CheckBinary refuses a column with a value that has no binary form, which has only rectangles.
func CheckBinary(t Type, column arrow.Array) error {
	if !t.Any(Type.IsArrayOfArrays) {
		return nil
	}
	for row := range column.Len() {
		if holdsRagged(t, ValueAt(t, column, row)) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "the binary format cannot hold an array whose arrays differ in length, or are empty or NULL").
				WithHint("Read the value as text, or through to_json.")
		}
	}
	return nil
}

func holdsRagged(t Type, v Value) bool {
	// A map travels as JSON.
	if t.Kind != Array && t.Kind != Struct {
		return false
	}
	if t.IsArrayOfArrays() && IsRagged(&t, v) {
		return true
	}
	for i, part := range v.List() {
		if holdsRagged(t.part(i), part) {
			return true
		}
	}
	return false
}
