package regex

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"acidgate/sql/sqlerr"
)

const (
	maxRepetitions = 255
	maxDepth       = 1000
	maxCharacter   = 0x7ffffffe
)

var (
	errTooComplex = invalid("regular expression is too complex")
	errEscape     = invalid(`invalid escape \ sequence`)
	errCount      = invalid("invalid repetition count(s)")
	errOperand    = invalid("quantifier operand invalid")
	errRange      = invalid("invalid character range")
	errBrackets   = invalid("brackets [] not balanced")
	errUnbalanced = invalid("parentheses () not balanced")

	embeddedOptions  = regexp.MustCompile(`^\(\?([a-z]+)\)`)
	codeEscape       = regexp.MustCompile(`^(?:x[[:xdigit:]]+|u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|0[0-7]{0,2})`)
	characterEscapes = map[rune]rune{'a': '\a', 'b': '\b', 'B': '\\', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}
)

type parser struct {
	Options
	rest                 string
	groups, depth, atoms int
}

func (p *parser) skip(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

// skipSpace skips what the expanded syntax ignores.
func (p *parser) skipSpace() {
	for p.expanded {
		if p.rest = strings.TrimLeftFunc(p.rest, isSpace); !p.skip("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) skipComments() {
	for p.skipSpace(); p.skip("(?#"); p.skipSpace() {
		_, p.rest, _ = strings.Cut(p.rest, ")")
	}
}

func (p *parser) pattern() (*node, error) {
	if p.literal && (p.expanded || p.lineStop || p.lineAnchor) {
		return nil, invalid("invalid argument to regex function")
	}
	if p.literal = p.literal || p.skip("***="); !p.literal {
		p.skip("***:")
		if m := embeddedOptions.FindStringSubmatch(p.rest); m != nil {
			for _, flag := range m[1] {
				if err := p.Set(flag); sqlerr.Is(err, sqlerr.FeatureNotSupported) {
					return nil, err
				} else if err != nil {
					return nil, invalid("invalid embedded option")
				}
			}
			p.skip(m[0])
		}
	}
	if p.literal {
		if len(p.rest) > maxVertices {
			return nil, errTooComplex
		}
		n := combine(sequence, indifferent)
		for _, r := range p.rest {
			n.add(&node{class: p.single(r)})
		}
		return n, nil
	}
	n, err := p.alternatives()
	if err == nil && p.rest != "" {
		return nil, errUnbalanced
	}
	return n, err
}

func (p *parser) endsBranch() bool { return p.rest == "" || p.rest[0] == '|' || p.rest[0] == ')' }

func (p *parser) alternatives() (*node, error) {
	var branches []*node
	for more := true; more; more = p.skip("|") {
		branch := combine(sequence, indifferent)
		for p.skipComments(); !p.endsBranch(); {
			n, err := p.atom()
			if err == nil && n.operation != noCharacter {
				n, err = p.quantified(n)
			}
			if err != nil {
				return nil, err
			}
			// PostgreSQL forgets the preference of a {1,1} that ends a branch, on a group that has none.
			if p.skipComments(); p.endsBranch() && n.least == 1 && n.most == 1 && n.captures && n.parts[0].prefers == indifferent {
				n = n.parts[0]
			}
			branch.add(n)
		}
		if branches = append(branches, branch); len(branches) > maxVertices {
			return nil, errTooComplex
		}
	}
	if len(branches) == 1 {
		return branches[0], nil
	}
	return combine(choice, longest, branches...), nil
}

// opensBound skips a brace that a digit follows. Any other is an ordinary character.
func (p *parser) opensBound() bool {
	ahead := *p
	if !ahead.skip("{") {
		return false
	}
	if ahead.skipSpace(); ahead.rest == "" || !isDigit(rune(ahead.rest[0])) {
		return false
	}
	p.rest = ahead.rest
	return true
}

// count reads the digits of a bound, if there are any.
func (p *parser) count() (n int) {
	n = unbounded
	for p.skipSpace(); p.rest != "" && isDigit(rune(p.rest[0])) && n <= maxRepetitions; p.skipSpace() {
		n = 10*max(n, 0) + int(p.next()-'0')
	}
	return n
}

func (p *parser) quantified(atom *node) (*node, error) {
	least, most, prefers := 0, unbounded, longest
	switch p.skipComments(); {
	case p.skip("*"):
	case p.skip("+"):
		least = 1
	case p.skip("?"):
		most = 1
	case p.opensBound():
		if least = p.count(); p.skip(",") {
			most = p.count()
		} else {
			most, prefers = least, indifferent
		}
		if !p.skip("}") || max(least, most) > maxRepetitions || most != unbounded && least > most {
			return nil, errCount
		}
	default:
		return atom, nil
	}
	if p.skip("?") && prefers == longest {
		prefers = shortest
	}
	return repeat(atom, least, most, prefers), nil
}

func (p *parser) atom() (*node, error) {
	anchor := func(inLines constraint, inText rune) (*node, error) {
		if !p.lineAnchor {
			inLines = constraintEscapes[inText]
		}
		return &node{operation: noCharacter, constraint: inLines}, nil
	}
	switch p.atoms++; {
	case p.atoms > maxVertices:
		return nil, errTooComplex
	case p.skip("(?=") || p.skip("(?!") || p.skip("(?<=") || p.skip("(?<!"):
		return nil, sqlerr.Unsupported("lookahead or lookbehind in a regular expression")
	case p.skip("(?:"):
		return p.parenthesised()
	case p.skip("("):
		p.groups++
		group := p.groups
		inner, err := p.parenthesised()
		if err != nil {
			return nil, err
		}
		n := combine(capture, indifferent, inner)
		n.group = group
		return n, nil
	case p.skip("*") || p.skip("+") || p.skip("?") || p.opensBound():
		return nil, errOperand
	case p.skip("^"):
		return anchor(lineStart, 'A')
	case p.skip("$"):
		return anchor(lineEnd, 'Z')
	case p.skip("[[:<:]]"):
		return &node{operation: noCharacter, constraint: constraintEscapes['m']}, nil
	case p.skip("[[:>:]]"):
		return &node{operation: noCharacter, constraint: constraintEscapes['M']}, nil
	case p.skip("."):
		return &node{class: p.anyBut(func(rune) bool { return false })}, nil
	case p.skip("["):
		c, err := p.bracket()
		return &node{class: c}, err
	case len(p.rest) > 1 && p.rest[0] == '\\' && constraintEscapes[rune(p.rest[1])] != nil:
		p.next()
		return &node{operation: noCharacter, constraint: constraintEscapes[p.next()]}, nil
	}
	r, c, err := p.character()
	if c == nil {
		c = p.single(r)
	}
	return &node{class: c}, err
}

func (p *parser) parenthesised() (*node, error) {
	if p.depth++; p.depth > maxDepth {
		return nil, errTooComplex
	}
	n, err := p.alternatives()
	if p.depth--; err == nil && !p.skip(")") {
		return nil, errUnbalanced
	}
	return n, err
}

func (p *parser) anyBut(c class) class {
	stops := p.lineStop
	return func(r rune) bool { return !c(r) && (r != '\n' || !stops) }
}

// character reads a character, plain or escaped, or else the escape for a class.
func (p *parser) character() (rune, class, error) {
	if !p.skip(`\`) {
		return p.next(), nil, nil
	}
	if code := codeEscape.FindString(p.rest); code != "" {
		p.skip(code)
		base := 16
		if code[0] == '0' {
			code, base = "0"+code, 8
		}
		n, err := strconv.ParseInt(code[1:], base, 32)
		if err != nil || n > maxCharacter {
			return 0, nil, errEscape
		}
		return rune(n), nil, nil
	}
	if p.rest == "" {
		return 0, nil, errEscape
	}
	switch r := p.next(); {
	case classEscapes[r] != nil:
		return 0, p.beyondASCII(classEscapes[r], unicode.IsUpper(r)), nil
	case characterEscapes[r] != 0:
		return characterEscapes[r], nil, nil
	case r == 'c' && p.rest != "":
		return p.next() & 0x1f, nil, nil
	case isDigit(r):
		return 0, nil, sqlerr.Unsupported("a back reference in a regular expression")
	case r <= unicode.MaxASCII && unicode.IsLetter(r):
		return 0, nil, errEscape
	default:
		return r, nil, nil
	}
}

func (p *parser) bracket() (class, error) {
	negated := p.skip("^")
	dashFollows := func() bool { return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]") }
	var members []class
	for len(members) == 0 || !p.skip("]") {
		if p.atoms++; p.atoms > maxVertices {
			return nil, errTooComplex
		}
		if len(members) > 0 && dashFollows() {
			return nil, errRange
		}
		low, c, err := p.member()
		switch {
		case err != nil:
			return nil, err
		case c != nil:
		case dashFollows():
			p.next()
			high, notCharacter, err := p.member()
			if err != nil {
				return nil, err
			} else if notCharacter != nil || high < low {
				return nil, errRange
			}
			c = p.between(low, high)
		default:
			c = p.single(low)
		}
		members = append(members, c)
	}
	union := func(r rune) bool { return slices.ContainsFunc(members, func(c class) bool { return c(r) }) }
	if negated {
		return p.anyBut(union), nil
	}
	return union, nil
}

// member reads a character or a class inside brackets.
func (p *parser) member() (rune, class, error) {
	switch {
	case p.rest == "":
		return 0, nil, errBrackets
	case p.skip("[.") || p.skip("[="):
		return 0, nil, sqlerr.Unsupported("a collating element in a bracket expression")
	case !p.skip("[:"):
		return p.character()
	}
	name, rest, closed := strings.Cut(p.rest, ":]")
	if p.rest = rest; !closed {
		return 0, nil, errBrackets
	} else if classes[name] == nil {
		return 0, nil, invalid("invalid character class")
	} else if p.Fold && (name == "upper" || name == "lower") {
		name = "alpha"
	}
	if name == "cntrl" { // PostgreSQL has one list of these for every collation.
		return 0, classes[name], nil
	}
	return 0, p.beyondASCII(classes[name], false), nil
}
