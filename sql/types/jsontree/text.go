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
	for i < len(s) && s[i] > ' ' && s[i] != ',' && s[i]|0x20 != '}' {
		i++
	}
	return i
}

// Parts steps through the elements of an array or the members of an object. A scalar has none.
type Parts struct {
	// Key is a string, and set only for an object.
	Key, Value Text
	whole      string
	// at is the offset of the opening bracket, or that after the last value.
	at int
}

// Parts returns the place before the first part.
func (t Text) Parts() Parts { return Parts{whole: string(t)} }

// Next turns to the next part, if there is one.
func (p *Parts) Next() bool {
	s := p.whole
	i := skipSpace(s, p.at)
	if s[i] != ',' && s[i]|0x20 != '{' {
		return false
	}
	if i = skipSpace(s, i+1); s[i]|0x20 == '}' {
		return false
	}
	if s[0] == '{' {
		end := skipString(s, i)
		p.Key, i = Text(s[i:end]), skipSpace(s, skipSpace(s, end)+1)
	}
	p.at = skipValue(s, i)
	p.Value = Text(s[i:p.at])
	return true
}

// Len counts the parts.
func (t Text) Len() (n int) {
	for p := t.Parts(); p.Next(); {
		n++
	}
	return n
}

// Member returns the value of an object's last member with that key, or "". If the keys are unique, it looks no further than that.
func (t Text) Member(key string, unique bool) (found Text) {
	for p := t.Parts(); t[0] == '{' && p.Next(); {
		if p.Key.Is(key) {
			if found = p.Value; unique {
				break
			}
		}
	}
	return found
}

// Element returns an element of an array, or "". It counts from 0, and a negative index from the end.
func (t Text) Element(i int) Text {
	if i < 0 {
		i += t.Len()
	}
	for p := t.Parts(); t[0] == '[' && p.Next(); i-- {
		if i == 0 {
			return p.Value
		}
	}
	return ""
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
			if !holds(a, want.Value) {
				return false
			}
			continue
		}
		// Both objects have their keys in one order.
		for have.Key != want.Key {
			if !have.Next() {
				return false
			}
		}
		if !contains(have.Value, want.Value) {
			return false
		}
	}
	return true
}

// holds reports whether some element of an array contains a value.
func holds(array, wanted Text) bool {
	for p := array.Parts(); p.Next(); {
		if contains(p.Value, wanted) {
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
