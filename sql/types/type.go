// Package types is the one type system. A Type has a PostgreSQL OID, a Hive
// name and an Arrow layout, and its values have PostgreSQL's text and binary
// forms, order and casts.
//
// The Arrow layout of each kind:
//
//	Bool                     Boolean
//	Int1, Int2, Int4, Int8   Int8, Int16, Int32, Int64
//	Float4, Float8           Float32, Float64
//	Numeric                  unscaled: Int64 up to 18 digits, else Decimal128
//	Text, Varchar, Name      String, valid UTF-8
//	Char                     String, without its trailing spaces unless SpacesKept
//	UUID, JSONB              String, in canonical form
//	JSON                     String, as it was typed
//	Bytea                    Binary
//	Date                     Date32; ±infinity is ±MaxInt32
//	Time                     Time64, microseconds since midnight
//	Timestamp, TimestampTZ   Timestamp, microseconds since 1970, no zone (UTC
//	                         for TimestampTZ); ±infinity is ±MaxInt64
//	Interval                 FixedSizeBinary(16): months int32, days int32,
//	                         microseconds int64, little-endian
//	OID, XID                 Int64
//	RegClass ... RegRole     String, as NewReference makes it
//	Byte, NodeTree, ACLItem  String
//	Void                     String, empty
//	Array, Map, Struct       List, Map, Struct
//
// Arrays live in garbage-collected memory and are never changed once built,
// so nothing calls Retain or Release.
package types

import "slices"

// Kind is a type without its modifiers.
type Kind uint8

// The kinds. Their numbers are not stored anywhere.
const (
	// Unknown is the type of a quoted literal, NULL or parameter that its
	// context has not yet typed.
	Unknown Kind = iota
	Bool
	Int1
	Int2
	Int4
	Int8
	Float4
	Float8
	Numeric
	Text
	Varchar
	Char
	Name
	Bytea
	Date
	Time
	Timestamp
	TimestampTZ
	Interval
	UUID
	JSON
	JSONB
	// The kinds from here to ACLItem are those of the system relations.
	OID
	RegClass
	RegType
	RegProc
	RegNamespace
	RegRole
	XID
	// Byte is PostgreSQL's "char".
	Byte
	// NodeTree is pg_node_tree. It holds an expression as SQL.
	NodeTree
	ACLItem
	// Void is the result of a function that has none. Its value is an empty string.
	Void
	Array
	Map
	Struct
)

// The limits of numeric.
const (
	// MaxDigits is the most digits that a numeric holds.
	MaxDigits = 38
	// MaxNarrowDigits is the most digits that are laid out as an int64.
	MaxNarrowDigits = 18
)

// Type is a SQL type. It is a value: share it freely, and never change what
// Elem, Key or Fields point to.
type Type struct {
	Kind Kind
	// Declared says that Length, Precision and Scale were written by a user,
	// so clients are told of them and casts enforce them.
	Declared bool
	// Length is the most characters in a Varchar or Char; 0 is no limit. For
	// an Interval it is the datetime.Fields that it is restricted to.
	Length int32
	// Spaces is set only for a Char without a Length.
	Spaces Spaces
	// Precision is the number of digits that a Numeric holds, or 0 where a
	// signature or cast says only "numeric" and the argument decides. For a
	// Declared Time, Timestamp, TimestampTZ or Interval it is the digits of a
	// second; an Interval that declares only its fields has -1.
	Precision int8
	// Scale is how many of a Numeric's digits follow the point.
	Scale int8
	// MinScale is how many fraction digits a Numeric always shows. Trailing
	// zeros beyond it are dropped.
	MinScale int8
	// Quotient marks a Numeric that came from a division. It shows at least
	// 16 significant digits, as PostgreSQL's does.
	Quotient bool
	// Inexact marks a Numeric whose values were rounded as they were computed, so
	// that what is computed from them may be rounded too. No column stores it.
	Inexact bool
	// Whole is the most digits before the point that a value of an elastic
	// Numeric column has had. Sums of such values inherit it, as a mark and not
	// as a bound, and so do products once the column has grown. It is 0 for any other type.
	Whole int8
	// Vector marks an Array as int2vector or oidvector, which is written with
	// spaces and counts from 0.
	Vector bool
	// FromZero marks an Array that was cast from a Vector, and so counts from 0 too.
	FromZero bool

	// Elem is an Array's element, or a Map's value.
	Elem *Type
	// Key is a Map's key.
	Key *Type
	// Fields are a Struct's fields.
	Fields []Field
}

// Field is a named part of a struct, or a column of a result.
type Field struct {
	Name string
	Type Type
	// Collation is that of a column, or of the value that a struct's field was made of.
	Collation Collation
}

// Of returns the type of a scalar kind, without modifiers.
func Of(k Kind) Type { return Type{Kind: k} }

// Decimal returns a numeric of that size that shows all its fraction digits.
func Decimal(precision, scale int) Type {
	return Type{Kind: Numeric, Precision: int8(precision), Scale: int8(scale), MinScale: int8(scale)}
}

// ArrayOf returns the array of elem.
func ArrayOf(elem Type) Type { return Type{Kind: Array, Elem: &elem} }

// MapOf returns the map from key to value.
func MapOf(key, value Type) Type { return Type{Kind: Map, Key: &key, Elem: &value} }

// StructOf returns the struct of those fields.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// IsInteger reports whether t is tinyint, smallint, integer or bigint.
func (t Type) IsInteger() bool { return t.Kind >= Int1 && t.Kind <= Int8 }

// IsFloat reports whether t is real or double precision.
func (t Type) IsFloat() bool { return t.Kind == Float4 || t.Kind == Float8 }

// IsNumber reports whether t is an integer, a float or a numeric.
func (t Type) IsNumber() bool { return t.Kind >= Int1 && t.Kind <= Numeric }

// IsString reports whether t is text, varchar, char or name.
func (t Type) IsString() bool { return t.Kind >= Text && t.Kind <= Name }

// IsNested reports whether t is an array, a map or a struct.
func (t Type) IsNested() bool { return t.Kind >= Array }

// Equal reports whether t and u are the same in kind and in every modifier.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Declared == u.Declared && t.Length == u.Length && t.Spaces == u.Spaces &&
		t.Precision == u.Precision && t.Scale == u.Scale &&
		t.MinScale == u.MinScale && t.Quotient == u.Quotient && t.Vector == u.Vector && t.FromZero == u.FromZero &&
		t.Inexact == u.Inexact && t.Whole == u.Whole &&
		equalPart(t.Elem, u.Elem) && equalPart(t.Key, u.Key) &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool {
			return a.Name == b.Name && a.Type.Equal(b.Type)
		})
}

func equalPart(a, b *Type) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Equal(*b)
}
