package regex

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"

	"acidgate/sql/sqlerr"
)

type javaKey string

// javaPattern is a Java pattern in Go's engine, with the characters on which the two would disagree.
type javaPattern struct {
	re                      *regexp.Regexp
	hasEnd, hasWordBoundary bool
}

// javaLexeme matches a quoted text, an escape, a group that sets flags, the start of a class, or one character.
var javaLexeme = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\.|\(\?[a-zA-Z-]+[:)]|\[\^?\]?|&&|.`)

// CompileJava returns a pattern of Hive's, for use on one text. What Go would read or match otherwise
// than Java is refused.
func CompileJava(pattern, text string) (*regexp.Regexp, error) {
	cached, ok := cache.Load(javaKey(pattern))
	if !ok {
		translated, err := translateJava(pattern)
		if err != nil {
			return nil, err
		}
		charge(vertexBytes * (len(pattern) + 16))
		cached, _ = cache.LoadOrStore(javaKey(strings.Clone(pattern)), translated)
	}
	p := cached.(javaPattern)
	switch {
	case p.hasEnd && strings.TrimRight(text, "\n\r\u0085\u2028\u2029") != text:
		return nil, sqlerr.Unsupported("$ in a pattern of Hive's, on a text that ends in a line break").WithHint(`Write \z for the very end.`)
	case p.hasWordBoundary && strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f && isWord(r) }):
		return nil, sqlerr.Unsupported(`\b or \B in a pattern of Hive's, on a text with letters beyond ASCII`).
			WithHint(`Use \y with regexp_substr or regexp_split_to_array.`)
	}
	return p.re, nil
}

func translateJava(pattern string) (p javaPattern, err error) {
	if len(pattern) > maxVertices {
		return p, errTooComplex
	}
	var out strings.Builder
	inClass, dotTakesAll := false, strings.HasPrefix(pattern, "(?s)")
	for i, lexeme := range javaLexeme.FindAllString(pattern, -1) {
		setsFlags := !inClass && strings.HasPrefix(lexeme, "(?")
		switch {
		case inClass && (lexeme[0] == '[' || lexeme == "&&"), lexeme == `\v`,
			setsFlags && (strings.ContainsAny(lexeme, "mU") || strings.Contains(lexeme, "s") && (i > 0 || !dotTakesAll)):
			return p, sqlerr.Unsupported(`"%s" at this place in a pattern of Hive's`, lexeme).WithHint("Use regexp_substr or regexp_split_to_array.")
		case lexeme == `\s` || lexeme == `\S`:
			// Go's \s lacks the vertical tab.
			if lexeme = map[string]string{`\s`: "[:space:]", `\S`: "[:^space:]"}[lexeme]; !inClass {
				lexeme = "[" + lexeme + "]"
			}
		case inClass || lexeme[0] == '[':
			inClass = lexeme != "]"
		case lexeme == "." && !dotTakesAll:
			lexeme = `[^\n\r\x{85}\x{2028}\x{2029}]`
		default:
			p.hasEnd, p.hasWordBoundary = p.hasEnd || lexeme == "$", p.hasWordBoundary || lexeme == `\b` || lexeme == `\B`
		}
		out.WriteString(lexeme)
	}
	p.re, err = regexp.Compile(out.String())
	if malformed := (*syntax.Error)(nil); errors.As(err, &malformed) {
		return p, invalid(string(malformed.Code))
	}
	return p, err
}
