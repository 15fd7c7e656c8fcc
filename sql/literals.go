package sql

// The literals and names in stored text whose meaning depends on who reads them.

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Resolution is what a part of a text meant to the session that stored it. One field is set.
type Resolution struct {
	// Value is a string literal's, spelled so that every session reads it alike.
	Value string
	// Relation is the OID of what a regclass literal names.
	Relation uint32
	// Schema qualifies the bare name of a relation.
	Schema string
}

// Resolve returns text with the parts that start at some offsets spelled as they were resolved.
func Resolve(text string, parts map[int32]Resolution) (resolved string, err error) {
	defer catch(&err)
	p := newParser(text)
	p.load()
	var b strings.Builder
	copied := 0
	for _, offset := range slices.Sorted(maps.Keys(parts)) {
		p.seek(offset)
		part, start := parts[offset], p.peek().start
		if part.Schema != "" {
			b.WriteString(text[copied:start] + QuoteName(part.Schema) + ".")
			copied = start
			continue
		}
		spelled, first := QuoteString(part.Value), p.at
		if p.stringValue(); part.Relation != 0 {
			spelled = relationLiteral(part.Relation)
			p.accept("::", "regclass")
			// The type may come first, as in pg_catalog.regclass 't'.
			if first > 0 && p.tokens[first-1].word == "regclass" {
				for first--; first > 1 && p.tokens[first-1].word == "."; {
					first -= 2
				}
			}
		}
		b.WriteString(text[copied:p.tokens[first].start] + spelled)
		copied = p.tokens[p.at-1].end
	}
	return b.String() + text[copied:], nil
}

func relationLiteral(oid uint32) string {
	return "'" + strconv.FormatUint(uint64(oid), 10) + "'::regclass"
}

// NameRelations returns stored text with a name in place of each OID that
// Resolve put there, unless nameOf has none.
func NameRelations(text string, nameOf func(oid uint32) string) (named string, err error) {
	if !strings.Contains(text, "'::regclass") {
		return text, nil
	}
	defer catch(&err)
	p := newParser(text)
	p.load()
	copied := 0
	for !p.done() {
		t := p.next()
		oid, notOID := strconv.ParseUint(strings.Trim(p.source(t), "'"), 10, 32)
		if t.kind != tokString || notOID != nil || !p.is("::", "regclass") {
			continue
		}
		if name := nameOf(uint32(oid)); name != "" {
			named, copied = named+text[copied:t.start]+QuoteString(name), t.end
		}
	}
	return named + text[copied:], nil
}

// NextvalOf returns the stored form of the default of a serial column.
func NextvalOf(oid uint32) string { return "nextval(" + relationLiteral(oid) + ")" }
