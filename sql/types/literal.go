package types

import (
	"strconv"
	"strings"
	"time"

	"acidgate/sql/sqlerr"
)

// literal reads the text form of an array or a record.
type literal struct {
	scratch    *Scratch
	what, text string
	pos        int
	zone       *time.Location
	// lengths are those that an array's dimensions were first seen to have.
	lengths []int
}

func (l *literal) malformed(detail string) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, `malformed %s literal: "%s"`, l.what, l.text).WithDetail("%s", detail)
}

// next returns the byte at the position, or 0 at the end.
func (l *literal) next() byte {
	if l.pos < len(l.text) {
		return l.text[l.pos]
	}
	return 0
}

func (l *literal) skipSpace() byte {
	for isSpace(l.next()) {
		l.pos++
	}
	return l.next()
}

func (l *literal) accept(c byte) bool {
	if l.next() != c {
		return false
	}
	l.pos++
	return true
}

func parseArray(scratch *Scratch, t Type, text string, zone *time.Location) (Value, error) {
	l := literal{what: "array", text: text, zone: zone, scratch: scratch}
	if err := l.bounds(); err != nil {
		return Null, err
	}
	if l.skipSpace() != '{' {
		return Null, l.malformed(`Array value must start with "{" or dimension information.`)
	}
	v, err := l.array(t, 0)
	if l.skipSpace(); err == nil && l.pos < len(text) {
		return Null, l.malformed("Junk after closing right brace.")
	}
	return v, err
}

func unsupportedLowerBound() error { return sqlerr.Unsupported("an array whose lower bound is not 1") }

func wrongDimensions(t Type) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "array does not have the dimensions of type %s", t.Name()).
		WithHint("Write one [] in the type for each dimension, as in integer[][].")
}

// bounds reads a prefix such as [1:2][1:3]=.
func (l *literal) bounds() error {
	for l.skipSpace() == '[' {
		inside, _, closed := strings.Cut(l.text[l.pos+1:], "]")
		lower, upper, both := strings.Cut(inside, ":")
		if !both {
			lower, upper = "1", lower
		}
		length, err := strconv.Atoi(upper)
		if !closed || err != nil {
			return l.malformed("Missing array dimension value.")
		}
		if lower != "1" {
			return unsupportedLowerBound()
		}
		l.lengths, l.pos = append(l.lengths, max(length, 0)), l.pos+len(inside)+2
	}
	if len(l.lengths) > 0 && !l.accept('=') {
		return l.malformed(`Missing "=" after array dimensions.`)
	}
	return nil
}

// array reads from an opening brace to its closing one. Unless bounds were
// given, sub-arrays may differ in length or be NULL, as Hive's may.
func (l *literal) array(t Type, depth int) (Value, error) {
	l.pos++
	elems := l.scratch.Values()
	for l.skipSpace() != '}' {
		if len(elems) > 0 && !l.accept(',') {
			return Null, l.unexpected()
		}
		v, err := l.arrayElement(t, depth, len(elems) == 0)
		if err != nil {
			return Null, err
		}
		elems = append(elems, v)
	}
	l.pos++
	if depth < len(l.lengths) && l.lengths[depth] != len(elems) {
		return Null, l.malformed("Specified array dimensions do not match array contents.")
	}
	return l.scratch.List(elems), nil
}

func (l *literal) unexpected() error {
	if l.pos >= len(l.text) {
		return l.malformed("Unexpected end of input.")
	}
	if c := l.next(); strings.IndexByte(`{},\`, c) >= 0 {
		return l.malformed(`Unexpected "` + string(c) + `" character.`)
	}
	return l.malformed("Unexpected array element.")
}

func (l *literal) arrayElement(t Type, depth int, first bool) (Value, error) {
	nested := t.Elem.Kind == Array
	switch braced := l.skipSpace() == '{'; {
	case braced && nested:
		return l.array(*t.Elem, depth+1)
	case braced && first:
		return Null, wrongDimensions(t)
	}
	text, plain, err := l.arrayItem()
	switch {
	case err != nil || plain && strings.EqualFold(text, "null"):
		return Null, err
	case nested && first:
		return Null, wrongDimensions(t)
	case nested:
		return Null, l.malformed("Unexpected array element.")
	}
	return l.scratch.parseText(t.Elem, text, l.zone)
}

// arrayItem reads an element's text. It is plain if it had no quotes or backslashes.
func (l *literal) arrayItem() (text string, plain bool, err error) {
	quoted := l.accept('"')
	end := l.pos
	for end < len(l.text) && !needsQuotes[l.text[end]] || quoted && end < len(l.text) && l.text[end] != '"' && l.text[end] != '\\' {
		end++
	}
	// Nearly every item has no escapes, and so is a part of the text.
	switch item := l.text[l.pos:end]; {
	case end == len(l.text):
	case quoted && l.text[end] == '"':
		l.pos = end + 1
		return item, false, nil
	case !quoted && item != "" && (l.text[end] == ',' || l.text[end] == '}'):
		l.pos = end
		return item, true, nil
	}
	var out []byte
	plain = !quoted
	for kept := 0; l.pos < len(l.text); l.pos++ {
		c := l.next()
		switch {
		case c == '\\':
			l.pos++
			c, plain = l.next(), false
		case quoted && c == '"':
			l.pos++
			return alias(out), false, nil
		case quoted:
		case (c == ',' || c == '}') && kept > 0:
			return alias(out[:kept]), plain, nil
		case c == ',' || c == '}' || c == '{' || c == '"':
			return "", false, l.unexpected()
		case isSpace(c):
			out = append(out, c)
			continue
		}
		out = append(out, c)
		kept = len(out)
	}
	return "", false, l.unexpected()
}

func parseRecord(t Type, text string, zone *time.Location) (Value, error) {
	l := literal{what: "record", text: text}
	if l.skipSpace(); !l.accept('(') {
		return Null, l.malformed("Missing left parenthesis.")
	}
	values := make([]Value, len(t.Fields))
	for i, f := range t.Fields {
		if i > 0 && !l.accept(',') {
			return Null, l.malformed("Too few columns.")
		}
		if c := l.next(); c == ',' || c == ')' {
			continue
		}
		item, err := l.recordItem()
		if err != nil {
			return Null, err
		}
		if values[i], err = parseText(f.Type, item, zone); err != nil {
			return Null, err
		}
	}
	if !l.accept(')') {
		return Null, l.malformed("Too many columns.")
	}
	if l.skipSpace(); l.pos < len(text) {
		return Null, l.malformed("Junk after right parenthesis.")
	}
	return NewList(values), nil
}

func (l *literal) recordItem() (string, error) {
	var out []byte
	for quoted := false; l.pos < len(l.text); l.pos++ {
		switch c := l.next(); {
		case !quoted && (c == ',' || c == ')'):
			return alias(out), nil
		case c == '\\', quoted && strings.HasPrefix(l.text[l.pos:], `""`):
			l.pos++
			out = append(out, l.next())
		case c == '"':
			quoted = !quoted
		default:
			out = append(out, c)
		}
	}
	return "", l.malformed("Unexpected end of input.")
}
