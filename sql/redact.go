package sql

import "strings"

// Redact returns the text of a statement on one line, without its comments,
// and with '...' for each string. The text may be cut short anywhere.
func Redact(text string) string {
	var out strings.Builder
	if err := redact(&out, &lexer{text: text}); err != nil {
		out.WriteString(" ...")
	}
	return out.String()
}

func redact(out *strings.Builder, l *lexer) (err error) {
	defer catch(&err)
	for {
		end := l.at
		if l.skipSpace(); l.at == len(l.text) {
			return nil
		}
		start := l.at
		kind := l.scan()
		if start > end && end > 0 {
			out.WriteByte(' ')
		}
		if kind == tokString {
			out.WriteString("'...'")
		} else {
			out.WriteString(l.text[start:l.at])
		}
	}
}
