package types

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"acidgate/sql/sqlerr"
)

// A reference, such as a regclass, is an OID that is shown as its object's
// name. The value carries both, so showing it needs no catalog: it is the OID
// in oidDigits digits, which makes references sort by OID, and then the name.
//
// This package knows no objects. What it parses or casts to a reference has
// only the text that was given for a name, until Resolve looks that up.
const oidDigits = 10

// NewReference returns a regclass, a regtype or the like.
func NewReference(oid uint32, name string) Value {
	return NewString(fmt.Sprintf("%0*d%s", oidDigits, oid, name))
}

// Reference undoes NewReference.
func (v Value) Reference() (oid uint32, name string) {
	n, _ := strconv.ParseUint(v.Str()[:oidDigits], 10, 32)
	return uint32(n), v.Str()[oidDigits:]
}

func referenceTo(oid uint32) Value { return NewReference(oid, strconv.FormatUint(uint64(oid), 10)) }

// IsReference reports whether t is regclass, regtype or the like.
func (t Type) IsReference() bool { return t.Kind >= RegClass && t.Kind <= RegRole }

// HoldsReference reports whether t is a reference, or has one among its parts.
func (t Type) HoldsReference() bool {
	return t.IsReference() || t.Elem != nil && t.Elem.HoldsReference() || t.Key != nil && t.Key.HoldsReference() ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.HoldsReference() })
}

// Resolve returns v with each reference replaced by what find makes of its text.
func Resolve(t Type, v Value, find func(kind Kind, text string) (Value, error)) (Value, error) {
	switch {
	case v.IsNull() || !t.HoldsReference():
		return v, nil
	case t.IsReference():
		_, text := v.Reference()
		return find(t.Kind, text)
	}
	parts := make([]Value, len(v.List()))
	for i, part := range v.List() {
		var err error
		if parts[i], err = Resolve(t.part(i), part, find); err != nil {
			return Null, err
		}
	}
	return NewList(parts), nil
}

// vectorInfo is what clients call a Vector.
type vectorInfo struct {
	name string
	oid  uint32
}

var vectors = map[Kind]vectorInfo{Int2: {"int2vector", 22}, OID: {"oidvector", 30}}

func vectorOf(elem Kind) Type {
	t := ArrayOf(Of(elem))
	t.Vector = true
	return t
}

// LowerBound returns the subscript of an array's first element.
func (t Type) LowerBound() int {
	if t.Vector || t.FromZero {
		return 0
	}
	return 1
}

func parseVector(t Type, text string) (Value, error) {
	var elems []Value
	for word := range strings.FieldsSeq(text) {
		v, err := parseText(*t.Elem, word, nil)
		if err != nil {
			return Null, err
		}
		elems = append(elems, v)
	}
	return NewList(elems), nil
}

func appendVector(dst []byte, elems []Value) []byte {
	for i, v := range elems {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = strconv.AppendInt(dst, v.Int(), 10)
	}
	return dst
}

// parseOID also takes a negative integer, as the OID that has its bits.
func parseOID(k Kind, text string) (Value, error) {
	n, err := parseInt(Int8, text)
	switch {
	case sqlerr.Is(err, sqlerr.InvalidTextRepresentation):
		return Null, badText(k, text)
	case err != nil || n < math.MinInt32 || n > math.MaxUint32:
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, kinds[k].name)
	}
	return NewInt(int64(uint32(n))), nil
}

// parseByte reads a "char": the first byte, or an octal escape.
func parseByte(text string) Value {
	if len(text) == 4 && text[0] == '\\' {
		if n, err := strconv.ParseUint(text[1:], 8, 8); err == nil {
			return NewByte(byte(n))
		}
	}
	if text == "" {
		return NewByte(0)
	}
	return NewByte(text[0])
}

// NewByte returns a "char". It keeps a byte as the code point of that number, which sorts alike.
func NewByte(c byte) Value { return NewString(byteTexts[c]) }

var byteTexts = func() (texts [256]string) {
	for c := 1; c < len(texts); c++ {
		texts[c] = string(rune(c))
	}
	return texts
}()

func (v Value) byte() byte {
	for _, r := range v.Str() {
		return byte(r)
	}
	return 0
}

func appendByte(dst []byte, v Value) []byte {
	if v.byte() > math.MaxInt8 {
		return fmt.Appendf(dst, `\%03o`, v.byte())
	}
	return append(dst, v.Str()...)
}

func init() {
	for pair, context := range map[[2]Kind]CastContext{
		{Byte, Text}: Implicit, {Text, Byte}: Assignment, {Varchar, Byte}: Assignment, {Char, Byte}: Assignment,
		{Byte, Int4}: Explicit, {Int4, Byte}: Explicit, {NodeTree, Text}: Implicit,
		{Text, RegClass}: Implicit, {Varchar, RegClass}: Implicit,
	} {
		scalarCasts[pair] = context
	}
	for k := OID; k <= RegRole; k++ {
		for _, integer := range []Kind{Int1, Int2, Int4, Int8} {
			scalarCasts[[2]Kind{integer, k}] = Implicit
		}
		scalarCasts[[2]Kind{k, Int4}], scalarCasts[[2]Kind{k, Int8}] = Assignment, Assignment
		scalarCasts[[2]Kind{k, OID}], scalarCasts[[2]Kind{OID, k}] = Implicit, Implicit
	}
}

func (t Type) isIdentifier() bool { return t.Kind == OID || t.IsReference() }

// castIdentifier casts among OIDs, references and integers.
func castIdentifier(v Value, from, to Type) (Value, error) {
	oid := uint32(v.Int())
	if from.IsReference() {
		oid, _ = v.Reference()
	}
	switch {
	case from.Kind == Int8 && v.Int() != int64(oid):
		return Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "OID out of range")
	case to.IsReference():
		return referenceTo(oid), nil
	case to.Kind == Int4:
		return NewInt(int64(int32(oid))), nil
	}
	return NewInt(int64(oid)), nil
}

// castByte casts between "char" and integer.
func castByte(v Value, to Type) (Value, error) {
	switch n := v.Int(); {
	case to.Kind == Int4:
		return NewInt(int64(int8(v.byte()))), nil
	case n < math.MinInt8 || n > math.MaxInt8:
		return Null, intOutOfRange(Byte)
	default:
		return NewByte(byte(n)), nil
	}
}
