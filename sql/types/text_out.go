package types

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
	"unsafe"

	"acidgate/sql/types/datetime"
)

// alias returns b as a string without copying. b must not change while the string is in use.
func alias(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AppendText appends the text form of a value that is not NULL.
func AppendText(dst []byte, t Type, v Value, zone *time.Location) []byte {
	return t.AppendText(dst, v, zone)
}

// AppendText is the function of that name, for code that runs for each row: a copy of a Type costs as much as printing a number.
func (t *Type) AppendText(dst []byte, v Value, zone *time.Location) []byte {
	switch t.Kind {
	case Text:
		return append(dst, v.Str()...)
	case Bool:
		if v.Bool() {
			return append(dst, 't')
		}
		return append(dst, 'f')
	case Int1, Int2, Int4, Int8, OID, XID:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Float4, Float8:
		return appendFloat(dst, t.Kind, v.Float())
	case Numeric:
		return appendNumeric(dst, v)
	case Char:
		dst = append(dst, v.Str()...)
		for range int(t.Length) - utf8.RuneCountInString(v.Str()) {
			dst = append(dst, ' ')
		}
		return dst
	case Bytea:
		return hex.AppendEncode(append(dst, '\\', 'x'), unsafe.Slice(unsafe.StringData(v.Str()), len(v.Str())))
	case Date:
		return datetime.AppendDate(dst, v.Int())
	case Time:
		return datetime.AppendTime(dst, v.Int())
	case Timestamp:
		return datetime.AppendTimestamp(dst, v.Int(), datetime.ISO)
	case TimestampTZ:
		return datetime.AppendTimestampTZ(dst, v.Int(), zone, datetime.ISO)
	case Interval:
		return datetime.AppendInterval(dst, v.Interval())
	case Byte:
		return appendByte(dst, v)
	case RegClass, RegType, RegProc, RegNamespace, RegRole:
		_, name := v.Reference()
		return append(dst, name...)
	case Array:
		if t.Vector {
			return appendVector(dst, v.List())
		}
		if t.FromZero && len(v.List()) > 0 {
			dst = append(strconv.AppendInt(append(dst, "[0:"...), int64(len(v.List())-1), 10), "]="...)
		}
		return appendArray(dst, t.Elem, v.List(), zone)
	case Map:
		return t.AppendJSON(dst, v, zone)
	case Struct:
		return appendRecord(dst, t.Fields, v.List(), zone)
	}
	return append(dst, v.Str()...)
}

// needsQuotes has the bytes that an element of an array cannot have without them.
var needsQuotes = [256]bool{'{': true, '}': true, ',': true, '"': true, '\\': true, ' ': true, '\t': true, '\n': true, '\r': true, '\v': true, '\f': true}

func appendArray(dst []byte, elem *Type, elems []Value, zone *time.Location) []byte {
	dst = append(dst, '{')
	for i, v := range elems {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.IsNull() {
			dst = append(dst, "NULL"...)
			continue
		}
		start := len(dst)
		dst = elem.AppendText(dst, v, zone)
		if text := dst[start:]; elem.Kind != Array &&
			(len(text) == 0 || slices.ContainsFunc(text, func(c byte) bool { return needsQuotes[c] }) || len(text) == 4 && strings.EqualFold(alias(text), "null")) {
			dst = quoteTail(dst, start, '\\')
		}
	}
	return append(dst, '}')
}

func appendRecord(dst []byte, fields []Field, values []Value, zone *time.Location) []byte {
	dst = append(dst, '(')
	for i, v := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.IsNull() {
			continue
		}
		start := len(dst)
		dst = fields[i].Type.AppendText(dst, v, zone)
		if text := dst[start:]; len(text) == 0 || bytes.ContainsAny(text, "(),\"\\ \t\n\r\v\f") {
			dst = quoteTail(dst, start, '"')
		}
	}
	return append(dst, ')')
}

// quoteTail puts dst[start:] in double quotes. It doubles each backslash, and
// writes beforeQuote before each quote.
func quoteTail(dst []byte, start int, beforeQuote byte) []byte {
	end := len(dst)
	dst = append(dst, '"')
	for i := start; i < end; i++ {
		switch dst[i] {
		case '"':
			dst = append(dst, beforeQuote)
		case '\\':
			dst = append(dst, '\\')
		}
		dst = append(dst, dst[i])
	}
	dst = append(dst, '"')
	return append(dst[:start], dst[end:]...)
}
