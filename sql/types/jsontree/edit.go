package jsontree

// A jsonb is changed in its canonical text: what stays is copied, and never parsed.

import (
	"slices"
	"strings"
)

// separator stands between the parts of a canonical array or object.
const separator = ", "

// Place is where a part lies in a text, with its key if it has one. If the part is missing, it is the empty place where that would go.
type Place struct{ Start, Value, End int }

func gap(at int) Place { return Place{at, at, at} }

// IsEmpty reports whether no part lies there.
func (p Place) IsEmpty() bool { return p.Start == p.End }

// Before returns the empty place before a part.
func (p Place) Before() Place { return gap(p.Start) }

// After returns the empty place after a part.
func (p Place) After() Place { return gap(p.End) }

// Within returns the place in a larger text, given that of the array or object around it.
func (p Place) Within(outer Place) Place {
	return Place{outer.Value + p.Start, outer.Value + p.Value, outer.Value + p.End}
}

// At returns the value at a place, or "".
func (t Text) At(p Place) Text { return t[p.Value:p.End] }

// PlaceOfKey finds a member of a canonical object.
func (t Text) PlaceOfKey(key string) Place {
	s, i := string(t), 1
	for s[i] == '"' {
		end := skipPlain(s, i+1)
		own := s[i+1 : end]
		if end++; s[end-1] == '\\' {
			end = skipString(s, i)
			own = t[i:end].Unquoted()
		}
		order := compareKeys(own, key)
		if order > 0 {
			break
		}
		value := end + len(": ")
		if end = skipValue(s, value); order == 0 {
			return Place{i, value, end}
		} else if s[end] == '}' {
			return gap(end)
		}
		i = end + len(separator)
	}
	return gap(i)
}

// PlaceOfElement finds an element of an array. It counts from 0, and a negative index from the end.
func (t Text) PlaceOfElement(i int) Place {
	if i < 0 {
		if i += t.Len(); i < 0 {
			return gap(1)
		}
	}
	for p := t.Parts(); p.Next(); i-- {
		if i == 0 {
			return p.place
		}
	}
	return gap(len(t) - 1)
}

// AppendReplaced appends t with another value at a place.
func AppendReplaced(dst []byte, t Text, p Place, value Text) []byte {
	return append(append(append(dst, t[:p.Value]...), value...), t[p.End:]...)
}

// AppendInserted appends t with a value at an empty place. The key is nil for an element of an array.
func AppendInserted(dst []byte, t Text, p Place, key *string, value Text) []byte {
	previous, next := t[p.Start-1], t[p.Start]
	followsPart := previous != ' ' && previous != '[' && previous != '{'
	if dst = append(dst, t[:p.Start]...); followsPart {
		dst = append(dst, separator...)
	}
	if key != nil {
		dst = append(AppendString(dst, *key), ": "...)
	}
	if dst = append(dst, value...); !followsPart && next != ']' && next != '}' {
		dst = append(dst, separator...)
	}
	return append(dst, t[p.End:]...)
}

// AppendRemoved appends t without the part at a place, if there is one.
func AppendRemoved(dst []byte, t Text, p Place) []byte {
	switch {
	case p.IsEmpty():
	case t[p.End] == ',':
		p.End += len(separator)
	case t[p.Start-1] == ' ':
		p.Start -= len(separator)
	}
	return append(append(dst, t[:p.Start]...), t[p.End:]...)
}

// appendPart appends to an array or an object that is being built, and has its opening bracket.
func appendPart(dst []byte, part string) []byte {
	if last := dst[len(dst)-1]; last != '[' && last != '{' {
		dst = append(dst, separator...)
	}
	return append(dst, part...)
}

// AppendWithout appends an object without the members whose keys pass a test, or an array without the strings that do.
func AppendWithout(dst []byte, t Text, test func(string) bool) []byte {
	dst = append(dst, t[0])
	for p := t.Parts(); p.Next(); {
		name := p.Value()
		if t[0] == '{' {
			name = p.Key()
		}
		if name[0] != '"' || !test(name.Unquoted()) {
			dst = appendPart(dst, p.text())
		}
	}
	return append(dst, t[len(t)-1])
}

// AppendWithoutNulls appends t without the members that are null, at any depth.
func AppendWithoutNulls(dst []byte, t Text) []byte {
	const null = ": null"
	s, copied := string(t), 0
	for i := 0; i < len(s); {
		start := i
		if i++; s[start] != '"' {
			continue
		}
		if i = skipString(s, start); !strings.HasPrefix(s[i:], null) {
			continue
		}
		dst, i = append(dst, s[copied:start]...), i+len(null)
		if s[i] == ',' {
			i += len(separator)
		} else if dst[len(dst)-1] == ' ' {
			dst = dst[:len(dst)-len(separator)]
		}
		copied = i
	}
	return append(dst, s[copied:]...)
}

// AppendJoined appends jsonb's a || b.
func AppendJoined(dst []byte, a, b Text) []byte {
	if a[0] != '{' || b[0] != '{' {
		dst = append(dst, '[')
		for _, t := range [...]Text{a, b} {
			if t[0] == '[' {
				t = t[1 : len(t)-1]
			}
			if t != "" {
				dst = appendPart(dst, string(t))
			}
		}
		return append(dst, ']')
	}
	dst = append(dst, '{')
	left := a.Parts()
	more := left.Next()
	for right := b.Parts(); right.Next(); dst = appendPart(dst, right.text()) {
		for key := right.Key().Unquoted(); more; more = left.Next() {
			if order := compareKeys(left.Key().Unquoted(), key); order > 0 {
				break
			} else if order < 0 {
				dst = appendPart(dst, left.text())
			}
		}
	}
	if more {
		return appendPart(dst, string(a[left.place.Start:]))
	}
	return append(dst, '}')
}

// AppendOrdered appends the jsonb of an object that is canonical but for the order of its members. The last one with a key wins.
func AppendOrdered(dst []byte, t Text) []byte {
	type member struct{ key, text string }
	members := make([]member, 0, 16)
	for p := t.Parts(); p.Next(); {
		members = append(members, member{p.Key().Unquoted(), p.text()})
	}
	slices.SortStableFunc(members, func(a, b member) int { return compareKeys(a.key, b.key) })
	dst = append(slices.Grow(dst, len(t)), '{')
	for i, m := range members {
		if i+1 == len(members) || members[i+1].key != m.key {
			dst = appendPart(dst, m.text)
		}
	}
	return append(dst, '}')
}
