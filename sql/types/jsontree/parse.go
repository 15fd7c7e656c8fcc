package jsontree

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
)

const (
	// MaxDepth is how deeply arrays and objects may nest.
	MaxDepth = 1000
	// The most digits before and after the point of a jsonb number.
	maxWholeDigits, maxFractionDigits = 131072, 16383
	// maxGrowth is how many bytes writing out its exponents may add to a document.
	maxGrowth = 16 << 20

	// escapes are the letters that follow a backslash, and escaped what they mean.
	escapes = `"\bfnrt/`
	escaped = "\"\\\b\f\n\r\t/"
)

type mode uint8

const (
	checking mode = iota
	asTyped
	canonical
)

type parser struct {
	text   string
	pos    int
	mode   mode
	growth int
	// arena.open has the values that have been read of each array and object around the position.
	arena *Arena
}

// Arena is memory for trees, which last until it is released.
type Arena struct{ open, closed []Node }

// keptNodes is the most nodes that an Arena makes room for, and keeps for its next user.
const keptNodes = 512

var arenas = sync.Pool{New: func() any { return &Arena{closed: make([]Node, 0, keptNodes)} }}

// NewArena returns an Arena that the caller must release.
func NewArena() *Arena { return arenas.Get().(*Arena) }

// Release ends the life of the arena's trees.
func (a *Arena) Release() {
	clear(a.closed)
	if a.closed = a.closed[:0]; cap(a.open) <= keptNodes {
		arenas.Put(a)
	}
}

// close takes the open nodes from a place on.
func (a *Arena) close(from int) (nodes []Node) {
	if start, n := len(a.closed), len(a.open)-from; start+n <= cap(a.closed) {
		a.closed = append(a.closed, a.open[from:]...)
		nodes = a.closed[start : start+n : start+n]
	} else {
		nodes = slices.Clone(a.open[from:])
	}
	a.drop(from)
	return nodes
}

func (a *Arena) drop(from int) {
	clear(a.open[from:])
	a.open = a.open[:from]
}

// Check returns the error, if any, of text as a json value.
func Check(text string) error {
	_, err := (*Arena)(nil).parse(text, checking)
	return err
}

// CheckDepth is Check for a text that can be wrong only in how deeply it is nested.
func CheckDepth(text string) error {
	if len(text) <= 2*MaxDepth || strings.Count(text, "[")+strings.Count(text, "{") <= MaxDepth {
		return nil
	}
	return Check(text)
}

// CheckEscapes returns the error, if any, of reading the strings in a json value.
func CheckEscapes(text string) (err error) {
	if strings.Contains(text, `\u`) {
		_, err = Parse(text)
	}
	return err
}

// Parse reads json: members keep their order and duplicates, numbers their spelling.
func Parse(text string) (Node, error) { return new(Arena).Parse(text) }

// ParseCanonical reads jsonb: members are sorted and unique, and numbers have no exponent.
func ParseCanonical(text string) (Node, error) { return new(Arena).ParseCanonical(text) }

// Parse is the function of that name, for a tree that lies in the arena.
func (a *Arena) Parse(text string) (Node, error) { return a.parse(text, asTyped) }

// ParseCanonical is the function of that name, for a tree that lies in the arena.
func (a *Arena) ParseCanonical(text string) (Node, error) { return a.parse(text, canonical) }

// AppendCanonical appends the text of a document as jsonb.
func AppendCanonical(dst []byte, text string) ([]byte, error) {
	a := NewArena()
	defer a.Release()
	n, err := a.ParseCanonical(text)
	if err != nil {
		return nil, err
	}
	return Canonical.Append(dst, &n), nil
}

func (a *Arena) parse(text string, m mode) (n Node, err error) {
	p := parser{text: text, mode: m, arena: a}
	err = p.value(&n, 0)
	if p.peek(); err == nil && p.pos < len(text) {
		err = p.expected("end of input")
	}
	if a != nil {
		a.drop(0)
	}
	return n, err
}

// peek skips white space and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.pos < len(p.text); p.pos++ {
		if c := p.text[p.pos]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail(format, args...)
}

// word returns the run of letters, digits and signs at the position.
func (p *parser) word() string {
	rest := p.text[p.pos:]
	for i := range len(rest) {
		if c := rest[i]; c|0x20-'a' >= 26 && c-'0' >= 10 && c < utf8.RuneSelf && c != '_' && c != '+' && c != '-' && c != '.' {
			return rest[:i]
		}
	}
	return rest
}

func (p *parser) expected(what string) error {
	if p.pos == len(p.text) {
		return invalid("The input string ended unexpectedly.")
	}
	return invalid(`Expected %s, but found "%s".`, what, p.text[p.pos:p.pos+max(1, len(p.word()))])
}

// value reads into a node that has at most a Key.
func (p *parser) value(n *Node, depth int) (err error) {
	c := p.peek()
	start := p.pos
	switch c {
	case '"':
		n.Kind = String
		n.Text, err = p.string()
	case '[':
		n.Kind = Array
		n.Elems, err = p.container(Array, ']', depth)
	case '{':
		n.Kind = Object
		n.Elems, err = p.container(Object, '}', depth)
	default:
		n.Kind, n.Text, err = p.bare()
	}
	n.Source = p.text[start:p.pos]
	return err
}

func (p *parser) container(kind Kind, closer byte, depth int) (elems []Node, err error) {
	if depth == MaxDepth {
		return nil, sqlerr.New(sqlerr.StatementTooComplex, "JSON is nested more than %d levels deep", MaxDepth)
	}
	p.pos++
	count := 0
	for ; p.peek() != closer; count++ {
		if count > 0 {
			if p.peek() != ',' {
				return nil, p.expected(`"," or "` + string(closer) + `"`)
			}
			p.pos++
		}
		var elem Node
		if kind == Object {
			if elem.Key, err = p.key(); err != nil {
				return nil, err
			}
		}
		if err := p.value(&elem, depth+1); err != nil {
			return nil, err
		}
		if p.mode != checking {
			p.arena.open = append(p.arena.open, elem)
		}
	}
	if p.pos++; p.mode == checking {
		return nil, nil
	}
	if elems = p.arena.close(len(p.arena.open) - count); kind == Object && p.mode == canonical {
		return newObject(elems).Elems, nil
	}
	return elems, nil
}

func (p *parser) key() (string, error) {
	if p.peek() != '"' {
		return "", p.expected("string")
	}
	key, err := p.string()
	if err != nil {
		return "", err
	}
	if p.peek() != ':' {
		return "", p.expected(`":"`)
	}
	p.pos++
	return key, nil
}

func (p *parser) string() (string, error) {
	var unescaped []byte
	start := p.pos
	p.pos++
	for from := p.pos; p.pos < len(p.text); {
		switch c := p.text[p.pos]; {
		case c == '"':
			tail := p.text[from:p.pos]
			if p.pos++; unescaped == nil {
				return tail, nil
			}
			return string(append(unescaped, tail...)), nil
		case c < ' ':
			return "", invalid("Character with value 0x%02x must be escaped.", c)
		case c == '\\' && p.pos+1 < len(p.text):
			plain := p.text[from:p.pos]
			r, err := p.escape()
			if err != nil {
				return "", err
			}
			if from = p.pos; p.mode != checking {
				unescaped = utf8.AppendRune(append(unescaped, plain...), r)
			}
		default:
			p.pos++
		}
	}
	return "", invalid(`Token "%s" is invalid.`, p.text[start:])
}

func (p *parser) escape() (rune, error) {
	letter, _ := utf8.DecodeRuneInString(p.text[p.pos+1:])
	if i := strings.IndexRune(escapes, letter); i >= 0 {
		p.pos += 2
		return rune(escaped[i]), nil
	}
	if letter != 'u' {
		return 0, invalid(`Escape sequence "\%c" is invalid.`, letter)
	}
	r, ok := p.codeUnit()
	switch {
	case !ok:
		return 0, invalid(`"\u" must be followed by four hexadecimal digits.`)
	case p.mode == checking:
	case r == 0:
		return 0, sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
			WithDetail(`\u0000 cannot be converted to text.`)
	case utf16.IsSurrogate(r):
		low, _ := p.codeUnit()
		if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
			return 0, invalid("Unicode low surrogate must follow a high surrogate.")
		}
	}
	return r, nil
}

func (p *parser) codeUnit() (rune, bool) {
	rest := p.text[p.pos:]
	if len(rest) < 6 || rest[:2] != `\u` {
		return 0, false
	}
	p.pos += 6
	unit, err := strconv.ParseUint(rest[2:6], 16, 16)
	return rune(unit), err == nil
}

// bare reads a number, true, false or null.
func (p *parser) bare() (_ Kind, text string, _ error) {
	word := p.word()
	if word == "" {
		return Null, "", p.expected("JSON value")
	}
	p.pos += len(word)
	switch word {
	case "null":
		return Null, "", nil
	case "true", "false":
		return Bool, word, nil
	}
	rest := strings.TrimPrefix(word, "-")
	whole, rest := cutDigits(rest)
	valid := whole == "0" || whole != "" && whole[0] != '0'
	var fraction, exponent string
	if strings.HasPrefix(rest, ".") {
		fraction, rest = cutDigits(rest[1:])
		valid = valid && fraction != ""
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		if exponent, rest = rest[1:], rest[1:]; len(rest) > 1 && (rest[0] == '+' || rest[0] == '-') {
			rest = rest[1:]
		}
		_, rest = cutDigits(rest)
	}
	if !valid || rest != "" {
		return Null, "", invalid(`Token "%s" is invalid.`, word)
	}
	if p.mode != canonical || exponent == "" && (word[0] != '-' || whole != "0") && len(word) < maxFractionDigits {
		return Number, word, nil
	}
	return p.plainNumber(word[0] == '-', whole, fraction, exponent)
}

func cutDigits(s string) (digits, rest string) {
	i := 0
	for i < len(s) && s[i]-'0' < 10 {
		i++
	}
	return s[:i], s[i:]
}

// plainNumber writes a number as numeric prints it.
func (p *parser) plainNumber(negative bool, whole, fraction, exponent string) (_ Kind, text string, _ error) {
	// On overflow ParseInt returns its limit, which is refused below.
	shift, _ := strconv.ParseInt(exponent, 10, 32)
	digits, scale := strings.TrimLeft(whole+fraction, "0"), len(fraction)-int(shift)
	p.growth += int(max(shift, -shift))
	if scale > maxFractionDigits || len(digits)-scale > maxWholeDigits || p.growth > maxGrowth {
		return Null, "", sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
	}
	sign := ""
	if negative && digits != "" {
		sign = "-"
	}
	if scale < 0 && digits != "" {
		digits += strings.Repeat("0", -scale)
	}
	scale = max(scale, 0)
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	if point := len(digits) - scale; scale > 0 {
		digits = digits[:point] + "." + digits[point:]
	}
	return Number, sign + digits, nil
}
