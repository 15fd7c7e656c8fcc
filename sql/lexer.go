package sql

import (
	"strings"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
)

type tokenKind uint8

const (
	// tokEnd is a semicolon, or the end of the text.
	tokEnd tokenKind = iota
	tokWord
	tokQuoted // "name" or U&"name"
	tokBacktick
	tokString
	tokNumber
	tokParam
	tokOperator
	tokPunct
	// tokType is one of Hive's nested types in a cast, made of several tokens.
	tokType
	// tokPacked is a run of literals in a long list, made of several tokens.
	tokPacked
)

type token struct {
	kind       tokenKind
	start, end int
	// word is a tokWord in lower case, or the text of a tokOperator or
	// tokPunct. It is empty for the other kinds.
	word string
}

// lexer finds the tokens that PostgreSQL's scanner finds, except that a
// backtick quotes a name. The two must agree on where strings and comments
// end, or a chain could hide from the depth guard. What is wrong inside a
// token is left for pg_query to report.
type lexer struct {
	text string
	at   int
}

// statement appends the tokens up to and including the next tokEnd.
func (l *lexer) statement(tokens []token) []token {
	for {
		t := l.next()
		tokens = append(tokens, t)
		if t.kind == tokEnd {
			return tokens
		}
	}
}

func (l *lexer) next() token {
	l.skipSpace()
	t := token{start: l.at}
	t.kind = l.scan()
	t.end = l.at
	switch t.kind {
	case tokWord:
		t.word = foldCase(l.text[t.start:t.end])
	case tokOperator, tokPunct:
		t.word = l.text[t.start:t.end]
	}
	return t
}

// peek returns the byte n places ahead, or 0 past the end.
func (l *lexer) peek(n int) byte {
	if l.at+n < len(l.text) {
		return l.text[l.at+n]
	}
	return 0
}

func (l *lexer) has(prefix string) bool { return strings.HasPrefix(l.text[l.at:], prefix) }

func (l *lexer) skip(class func(byte) bool) {
	for l.at < len(l.text) && class(l.text[l.at]) {
		l.at++
	}
}

func (l *lexer) unterminated(what string, start int) {
	fail(start, sqlerr.New(sqlerr.SyntaxError, `unterminated %s at or near "%s"`, what, l.text[start:]))
}

func (l *lexer) skipSpace() {
	for l.skipLines(); l.has("/*"); l.skipLines() {
		start := l.at
		l.at += 2
		for depth := 1; depth > 0; {
			switch {
			case l.at >= len(l.text):
				l.unterminated("/* comment", start)
			case l.has("/*"):
				depth++
				l.at += 2
			case l.has("*/"):
				depth--
				l.at += 2
			default:
				l.at++
			}
		}
	}
}

// skipLines skips white space and -- comments.
func (l *lexer) skipLines() {
	for l.skip(isSpace); l.has("--"); l.skip(isSpace) {
		l.skip(func(c byte) bool { return c != '\n' && c != '\r' })
	}
}

func (l *lexer) scan() tokenKind {
	if l.at == len(l.text) {
		return tokEnd
	}
	c, next := l.peek(0), l.peek(1)
	switch letter := c | 0x20; {
	case c == ';':
		l.at++
		return tokEnd
	case c == '\'':
		return l.scanString(0, false)
	case next == '\'' && (letter == 'e' || letter == 'b' || letter == 'x'):
		return l.scanString(1, letter == 'e')
	case letter == 'u' && next == '&' && l.peek(2) == '\'':
		return l.scanString(2, false)
	case letter == 'u' && next == '&' && l.peek(2) == '"':
		return l.scanName(2, tokQuoted)
	case c == '"':
		return l.scanName(0, tokQuoted)
	case c == '`':
		return l.scanName(0, tokBacktick)
	case isLetter(c):
		l.skip(func(c byte) bool { return isAlphanumeric(c) || c == '$' })
		return tokWord
	case isDigit(c) || c == '.' && isDigit(next):
		return l.scanNumber()
	case c == '$':
		return l.scanDollar()
	case isOperator(c):
		return l.scanOperator()
	case l.has("::") || l.has(":=") || l.has(".."):
		l.at++
	}
	l.at++
	return tokPunct
}

// closeQuote moves from an opening quote to just past its closing one, and
// reports whether there is one.
func (l *lexer) closeQuote(backslashes bool) bool {
	quote := l.text[l.at]
	for l.at++; l.at < len(l.text); l.at++ {
		switch c := l.text[l.at]; {
		case c == '\\' && backslashes, c == quote && l.peek(1) == quote:
			l.at++
		case c == quote:
			l.at++
			return true
		}
	}
	return false
}

// scanString scans a string and the parts that continue it on later lines.
func (l *lexer) scanString(prefix int, backslashes bool) tokenKind {
	start := l.at
	l.at += prefix
	for {
		if !l.closeQuote(backslashes) {
			l.unterminated("quoted string", start)
		}
		end := l.at
		l.skipLines()
		if l.peek(0) != '\'' || !strings.ContainsAny(l.text[end:l.at], "\n\r") {
			l.at = end
			return tokString
		}
	}
}

func (l *lexer) scanName(prefix int, kind tokenKind) tokenKind {
	start := l.at
	l.at += prefix
	if !l.closeQuote(false) {
		l.unterminated("quoted identifier", start)
	}
	return kind
}

func (l *lexer) scanNumber() tokenKind {
	digits := func(c byte) bool { return isDigit(c) || c == '_' }
	start := l.at
	l.skip(digits)
	// 1..2 is 1 and two dots, but PostgreSQL 16 gives 1_0 the first dot.
	if l.has(".") && (!l.has("..") || strings.Contains(l.text[start:l.at], "_")) {
		l.at++
		l.skip(digits)
	}
	if l.peek(0)|0x20 == 'e' && (l.peek(1) == '+' || l.peek(1) == '-') && isDigit(l.peek(2)) {
		l.at += 2
	}
	// This is an exponent, the digits of another base, or junk.
	l.skip(isAlphanumeric)
	return tokNumber
}

func (l *lexer) scanDollar() tokenKind {
	start := l.at
	l.at++
	if isDigit(l.peek(0)) {
		l.skip(isDigit)
		return tokParam
	}
	l.skip(isAlphanumeric)
	if !l.has("$") {
		l.at = start + 1
		return tokPunct
	}
	l.at++
	tag := l.text[start:l.at]
	n := strings.Index(l.text[l.at:], tag)
	if n < 0 {
		l.unterminated("dollar-quoted string", start)
	}
	l.at += n + len(tag)
	return tokString
}

// maxOperatorRun bounds a run of operator characters. Each sign of a run such
// as +-+- is a token that is found by scanning the rest, here and in pg_query.
const maxOperatorRun = 2 * maxDepth

func (l *lexer) scanOperator() tokenKind {
	start := l.at
	for l.at++; isOperator(l.peek(0)) && !l.has("--") && !l.has("/*"); l.at++ {
		if l.at-start > maxOperatorRun {
			fail(start, tooDeep())
		}
	}
	// So that a=-1 is a = -1, only an operator with a character that standard
	// SQL lacks may end in a sign.
	if run := l.text[start:l.at]; !strings.ContainsAny(run, "~!@#^&|?%") {
		l.at = start + max(1, len(strings.TrimRight(run, "+-")))
	}
	return tokOperator
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c >= utf8.RuneSelf
}

func isAlphanumeric(c byte) bool { return isLetter(c) || isDigit(c) }

func isOperator(c byte) bool { return strings.IndexByte("+-*/<>=~!@#^&|?%", c) >= 0 }

// foldCase lowers ASCII letters only, as PostgreSQL does in UTF-8.
func foldCase(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, s)
}

// checkEncoding refuses NUL, at which pg_query would stop reading, and bytes
// that are not UTF-8.
func checkEncoding(text string) {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return
	}
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			fail(-1, sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x%02x`, text[i]))
		}
	}
}
