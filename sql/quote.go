package sql

import (
	"strings"
	"unicode/utf8"
)

// MaxNameBytes is the length to which an identifier is cut, as in PostgreSQL.
const MaxNameBytes = 63

// reservedByBoth are the words that Hive reserves as well as PostgreSQL.
var reservedByBoth = wordSet(`all and array as authorization binary both case cast column constraint create
	cross current_date current_timestamp distinct else end except false fetch for foreign from full grant
	group having in inner intersect into is join lateral left like not null on only or order outer primary
	references right select table then to true union unique using when where window with`)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// QuoteName returns name as an identifier, in quotes if PostgreSQL's
// quote_ident would use them.
func QuoteName(name string) string {
	plain := name != "" && !isDigit(name[0]) && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
	if plain {
		if category := categoryOf(name); category == "" || category == Unreserved {
			return name
		}
	}
	return quote(name, `"`)
}

// QuoteString returns s as a string constant.
func QuoteString(s string) string { return quote(s, "'") }

// ClipName cuts name to at most n bytes, between characters.
func ClipName(name string, n int) string {
	if len(name) <= n {
		return name
	}
	for n > 0 && !utf8.RuneStart(name[n]) {
		n--
	}
	return name[:n]
}

func quote(s, mark string) string { return mark + strings.ReplaceAll(s, mark, mark+mark) + mark }

func unquote(s string) string {
	mark := s[:1]
	return strings.ReplaceAll(s[1:len(s)-1], mark+mark, mark)
}
