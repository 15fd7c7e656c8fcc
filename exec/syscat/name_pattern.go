package syscat

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"acidgate/acid/catalog"
)

// NamePattern is how the names start that a pattern of LIKE or a regular expression can match.
type NamePattern struct {
	// characters may hold anyCharacter. open says that anything may follow them.
	characters []rune
	open       bool
}

const anyCharacter = -1

func (p NamePattern) ifUseful() *NamePattern {
	if !slices.ContainsFunc(p.characters, func(c rune) bool { return c != anyCharacter }) {
		return nil
	}
	return &p
}

// LikePattern returns nil if the pattern says nothing of how a name starts.
func LikePattern(pattern string) *NamePattern {
	var p NamePattern
	escaped := false
	for _, c := range pattern {
		switch {
		case escaped:
			escaped = false
		case c == '\\':
			escaped = true
			continue
		case c == '%':
			p.open = true
			return p.ifUseful()
		case c == '_':
			c = anyCharacter
		}
		p.characters = append(p.characters, c)
	}
	// A last backslash is an error, which is for the query to raise.
	p.open = escaped
	return p.ifUseful()
}

// RegexPattern is LikePattern for a regular expression. It knows those that psql writes, such as ^(name.*)$.
func RegexPattern(pattern string) *NamePattern {
	body, anchored := strings.CutPrefix(pattern, "^")
	body, closed := strings.CutSuffix(body, "$")
	if strings.HasPrefix(body, "(") && strings.HasSuffix(body, ")") {
		body = body[1 : len(body)-1]
	}
	if !anchored || strings.ContainsAny(body, "|()") {
		return nil
	}
	end := strings.IndexAny(body, `\^$.[]*+?{}`)
	if end < 0 {
		return NamePattern{[]rune(body), !closed}.ifUseful()
	}
	// What ends the plain characters may make the last of them optional.
	characters := []rune(body[:end])
	if strings.IndexByte("*?{", body[end]) >= 0 {
		characters = characters[:max(len(characters)-1, 0)]
	}
	return NamePattern{characters, true}.ifUseful()
}

func (p NamePattern) matches(name string) bool {
	rest := p.characters
	for _, c := range name {
		if len(rest) == 0 {
			return p.open
		}
		if rest[0] != c && rest[0] != anyCharacter {
			return false
		}
		rest = rest[1:]
	}
	return len(rest) == 0
}

// namesFrom yields a database's names in order, from the first that is not less than a given one.
type namesFrom func(database catalog.ID, first string) iter.Seq2[string, *catalog.Table]

// search visits the tables of the names that are prefix followed by a match. It looks at no others but one at each place where it gives up.
func (p NamePattern) search(from namesFrom, database catalog.ID, prefix string, visit func(*catalog.Table)) {
	wildcard := slices.Index(p.characters, anyCharacter)
	if wildcard < 0 {
		prefix += string(p.characters)
		for name, t := range from(database, prefix) {
			if name != prefix && (!p.open || !strings.HasPrefix(name, prefix)) {
				return
			}
			visit(t)
		}
		return
	}
	prefix += string(p.characters[:wildcard])
	rest := NamePattern{p.characters[wildcard+1:], p.open}
	// Each character that some name has at the wildcard is tried once. No name has the byte 0 or 0xff.
	for next := prefix + "\x01"; ; {
		var name string
		for name = range from(database, next) {
			break
		}
		if len(name) <= len(prefix) || !strings.HasPrefix(name, prefix) {
			return
		}
		_, size := utf8.DecodeRuneInString(name[len(prefix):])
		rest.search(from, database, name[:len(prefix)+size], visit)
		next = name[:len(prefix)+size] + "\xff"
	}
}
