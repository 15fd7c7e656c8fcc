package jsontree

import "strings"

// Text is a valid JSON value, without white space around it. Its methods step
// over what they do not need, and build nothing.
type Text string

// TextOf takes a document that Check has passed.
func TextOf(document string) Text {
	end := len(document)
	for end > 0 && document[end-1] <= ' ' {
		end--
	}
	return Text(document[skipSpace(document, 0):end])
}

// Kind returns the type of the value.
func (t Text) Kind() Kind {
	switch t[0] {
	case '"':
		return String
	case '{':
		return Object
	case '[':
		return Array
	case 'n':
		return Null
	case 't', 'f':
		return Bool
	}
	return Number
}

// IsScalar reports whether t is neither an array nor an object.
func (t Text) IsScalar() bool { return t[0] != '{' && t[0] != '[' }

// Unquoted returns the characters of a string, and any other value as it is written.
func (t Text) Unquoted() string {
	if t[0] != '"' {
		return string(t)
	}
	for i := 1; i < len(t); i++ {
		if t[i] == '\\' {
			p := parser{text: string(t), mode: asTyped}
			// Only what CheckEscapes refuses is an error here.
			s, _ := p.string()
			return s
		}
	}
	return string(t[1 : len(t)-1])
}

// Is reports whether t is the string with those characters.
func (t Text) Is(s string) bool { return t[0] == '"' && len(t) >= len(s)+2 && t.Unquoted() == s }

func skipSpace(s string, i int) int {
	for i < len(s) && s[i] <= ' ' {
		i++
	}
	return i
}

// skipPlain returns the offset of the next quote or backslash.
func skipPlain(s string, i int) int {
	for s[i] != '"' && s[i] != '\\' {
		i++
	}
	return i
}

// skipString returns the offset after the string that starts at i.
func skipString(s string, i int) int {
	for i++; s[i] != '"'; i++ {
		if s[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// skipValue returns the offset after the value that starts at i.
func skipValue(s string, i int) int {
	switch s[i] {
	case '"':
		return skipString(s, i)
	case '{', '[':
		for depth := 0; ; {
			switch s[i] | 0x20 {
			case '"':
				i = skipString(s, i)
				continue
			case '{':
				depth++
			case '}':
				if depth--; depth == 0 {
					return i + 1
				}
			}
			i++
		}
	}
	for i < len(s) && !endsBare[s[i]] {
		i++
	}
	return i
}

// endsBare has the bytes that can follow a number, true, false or null.
var endsBare = [256]bool{',': true, ']': true, '}': true, ' ': true, '\t': true, '\n': true, '\r': true}

// Parts steps through the elements of an array or the members of an object. A scalar has none.
type Parts struct {
	whole string
	// place is that of the present part, whose key ends at keyEnd.
	place  Place
	keyEnd int
}

// Parts returns the place before the first part.
func (t Text) Parts() Parts { return Parts{whole: string(t)} }

// Next turns to the next part, if there is one.
func (p *Parts) Next() bool {
	s := p.whole
	i := skipSpace(s, p.place.End)
	if s[i] != ',' && s[i]|0x20 != '{' {
		return false
	}
	if i = skipSpace(s, i+1); s[i]|0x20 == '}' {
		return false
	}
	if p.place.Start, p.keyEnd = i, i; s[0] == '{' {
		p.keyEnd = skipString(s, i)
		i = skipSpace(s, skipSpace(s, p.keyEnd)+1)
	}
	p.place.Value, p.place.End = i, skipValue(s, i)
	return true
}

// Key returns the string that names the part, or "" in an array.
func (p *Parts) Key() Text { return Text(p.whole[p.place.Start:p.keyEnd]) }

// Value returns the part without its key.
func (p *Parts) Value() Text { return Text(p.whole[p.place.Value:p.place.End]) }

func (p *Parts) text() string { return p.whole[p.place.Start:p.place.End] }

// Len counts the parts of an array or an object.
func (t Text) Len() (n int) {
	s := string(t)
	if skipSpace(s, 1) == len(s)-1 {
		return 0
	}
	for i := 1; i < len(s); {
		switch c := s[i]; {
		case c == '"':
			i = skipString(s, i)
		case c|0x20 == '{':
			i = skipValue(s, i)
		case c == ',':
			n, i = n+1, i+1
		default:
			i++
		}
	}
	return n + 1
}

// Member returns the value of an object's last member with that key, or "". A canonical text is searched more quickly.
func (t Text) Member(key string, canonical bool) (found Text) {
	if t[0] != '{' {
		return ""
	} else if canonical {
		return t.At(t.PlaceOfKey(key))
	}
	for p := t.Parts(); p.Next(); {
		if p.Key().Is(key) {
			found = p.Value()
		}
	}
	return found
}

// Element returns an element of an array, or "". It counts from 0, and a negative index from the end.
func (t Text) Element(i int) Text {
	if t[0] != '[' {
		return ""
	}
	return t.At(t.PlaceOfElement(i))
}

// Contains is jsonb's a @> b, for canonical texts.
func Contains(a, b Text) bool {
	if a[0] == '[' && b.IsScalar() {
		return holds(a, b)
	}
	return contains(a, b)
}

func contains(a, b Text) bool {
	if a.IsScalar() || a[0] != b[0] {
		return a == b || a.Kind() == Number && shortest(a) == shortest(b)
	}
	have := a.Parts()
	for want := b.Parts(); want.Next(); {
		if a[0] == '[' {
			if !holds(a, want.Value()) {
				return false
			}
			continue
		}
		// Both objects have their keys in one order.
		for have.Key() != want.Key() {
			if !have.Next() {
				return false
			}
		}
		if !contains(have.Value(), want.Value()) {
			return false
		}
	}
	return true
}

// holds reports whether some element of an array contains a value.
func holds(array, wanted Text) bool {
	for p := array.Parts(); p.Next(); {
		if contains(p.Value(), wanted) {
			return true
		}
	}
	return false
}

// shortest drops the trailing zeros of a number's fraction.
func shortest(number Text) string {
	if number[len(number)-1] != '0' || !strings.Contains(string(number), ".") {
		return string(number)
	}
	return strings.TrimSuffix(strings.TrimRight(string(number), "0"), ".")
}
