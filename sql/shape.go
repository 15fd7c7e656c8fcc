package sql

import "strings"

// Literal is a plain number or string in the text of a statement.
type Literal struct {
	// Start is its offset in the text.
	Start int
	// Text is the digits of a number, or the value of a string.
	Text     string
	IsString bool
	// Negated is the number with the minus sign that stands right before it, if one does.
	Negated string
}

// Shape is a text without its plain numbers and strings. Texts with one Key are the same tokens
// but for their literals, so they parse to the same tree but for the values in it.
type Shape struct {
	Key []byte
	// Statements are those that Parse gives.
	Statements []ShapedStatement

	literals []Literal
}

// ShapedStatement is where a statement lies in its text, and its literals.
type ShapedStatement struct {
	Start, End int
	Literals   []Literal
}

// No text holds a NUL, so these stand in a Key for nothing but a literal.
const numberMark, stringMark = "\x00n", "\x00s"

// Read gives s the shape of a text, in the memory that it has. It fails only where Parse would.
func (s *Shape) Read(text string) (err error) {
	defer catch(&err)
	checkEncoding(text)
	s.Key, s.Statements, s.literals = s.Key[:0], s.Statements[:0], s.literals[:0]
	l, copied, within := lexer{text: text}, 0, false
	for l.skipSpace(); l.at < len(text); l.skipSpace() {
		literal, mark := Literal{Start: l.at}, numberMark
		kind := l.scan()
		if kind != tokEnd && !within {
			s.Statements = append(s.Statements, ShapedStatement{Start: literal.Start})
		}
		if within = kind != tokEnd; !within {
			continue
		}
		statement := &s.Statements[len(s.Statements)-1]
		switch statement.End, literal.Text = l.at, text[literal.Start:l.at]; {
		case kind == tokNumber && isPlainNumber(literal.Text):
			if literal.Start > 0 && text[literal.Start-1] == '-' {
				literal.Negated = text[literal.Start-1 : l.at]
			}
		case kind == tokString && isPlainString(literal.Text):
			literal.Text, literal.IsString, mark = strings.ReplaceAll(literal.Text[1:len(literal.Text)-1], "''", "'"), true, stringMark
		default:
			continue
		}
		s.Key, s.literals = append(append(s.Key, text[copied:literal.Start]...), mark...), append(s.literals, literal)
		statement.Literals, copied = s.literals[len(s.literals)-len(statement.Literals)-1:], l.at
	}
	s.Key = append(s.Key, text[copied:]...)
	return nil
}

func isPlainNumber(token string) bool {
	for i := range len(token) {
		if !isDigit(token[i]) && token[i] != '.' {
			return false
		}
	}
	return true
}

// isPlainString is false of a string with a prefix, in dollar quotes, or continued on another line.
func isPlainString(token string) bool {
	inside := token[1 : len(token)-1]
	return token[0] == '\'' && strings.Count(inside, "'") == 2*strings.Count(inside, "''")
}
