package sql

import (
	"slices"
	"strconv"
	"strings"

	"acidgate/sql/sqlerr"
)

// parser is a cursor over the tokens of one statement at a time.
type parser struct {
	text  string
	lexer lexer
	// tokens end with a tokEnd, which the cursor never passes.
	tokens []token
	at     int
	// edits holds, by a token's start, what pg_query reads in its place.
	edits map[int]string
	// packs says that long lists are packed. runs then describes each tokPacked, by its start.
	packs bool
	runs  map[int]packedRun
	// floats says of each scalar in a column's type whether it is spelled float.
	floats []bool
}

func newParser(text string) *parser {
	checkEncoding(text)
	return &parser{text: text, lexer: lexer{text: text}}
}

// load moves to the next statement.
func (p *parser) load() {
	if p.tokens, p.edits = p.tokens[:0], nil; p.packs {
		p.loadPacked()
	} else {
		p.tokens = p.lexer.statement(p.tokens)
	}
	p.checkParams()
	p.translate()
	p.at = 0
}

func (p *parser) last() int { return len(p.tokens) - 1 }

func (p *parser) done() bool { return p.at == p.last() }

func (p *parser) peek() token { return p.tokens[p.at] }

func (p *parser) ahead(n int) token { return p.tokens[min(p.at+n, p.last())] }

func (p *parser) next() token {
	if p.done() {
		p.syntaxError()
	}
	p.at++
	return p.tokens[p.at-1]
}

func (p *parser) source(t token) string { return p.text[t.start:t.end] }

// is reports whether the next tokens are these keywords or symbols.
func (p *parser) is(words ...string) bool {
	for i, word := range words {
		if p.ahead(i).word != word {
			return false
		}
	}
	return true
}

// isAny reports whether the next token is one of these keywords or symbols.
func (p *parser) isAny(words ...string) bool { return slices.Contains(words, p.peek().word) }

func (p *parser) accept(words ...string) bool {
	if !p.is(words...) {
		return false
	}
	p.at += len(words)
	return true
}

func (p *parser) acceptAny(words ...string) bool { return p.isAny(words...) && p.accept(p.peek().word) }

func (p *parser) expect(words ...string) {
	for _, word := range words {
		if !p.accept(word) {
			p.syntaxError()
		}
	}
}

func (p *parser) syntaxError() { p.unexpected(p.peek()) }

func (p *parser) unexpected(t token) {
	fail(t.start, sqlerr.New(sqlerr.SyntaxError, "syntax error %s", p.near(t)))
}

func (p *parser) near(t token) string {
	if t.start == len(p.text) {
		return "at end of input"
	}
	if t.kind == tokPacked {
		t = (&lexer{text: p.text, at: t.start}).next()
	}
	return `at or near "` + p.source(t) + `"`
}

// list parses items separated by commas.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// bracketed parses a list in round brackets.
func bracketed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

// find returns the place of the first token from the cursor on that is outside
// brackets and CASE and at which stop is true, or of the first closing bracket
// that has no opening one, or of the end. Stop sees the cursor on the token.
func (p *parser) find(stop func() bool) int {
	defer func(at int) { p.at = at }(p.at)
	brackets, cases := 0, 0
	for ; !p.done(); p.at++ {
		t := p.peek()
		if t.kind == tokWord && p.at > 0 && p.tokens[p.at-1].word == "." {
			continue
		}
		if brackets == 0 && cases == 0 && stop() {
			break
		}
		switch {
		case p.isAny("(", "["):
			brackets++
		case p.isAny(")", "]"):
			if brackets--; brackets < 0 {
				return p.at
			}
		case brackets == 0 && t.word == "case":
			cases++
		case brackets == 0 && t.word == "end" && cases > 0:
			cases--
		}
	}
	return p.at
}

// closing returns the place of the bracket that closes the one just passed.
func (p *parser) closing() int { return p.find(func() bool { return false }) }

// label parses an identifier, which may be any keyword.
func (p *parser) label() Name {
	t := p.peek()
	name, text := t.word, p.source(t)
	switch {
	case t.kind == tokWord:
	case t.kind == tokBacktick:
		name = foldCase(unquote(text))
	case t.kind == tokQuoted && text[0] == '"':
		name = unquote(text)
	case t.kind == tokQuoted:
		return Name{p.expr(p.escapedEnd()).Node.GetColumnRef().GetFields()[0].GetString_().GetSval(), t.start}
	default:
		p.syntaxError()
	}
	if name == "" {
		fail(t.start, sqlerr.New(sqlerr.SyntaxError, "zero-length delimited identifier %s", p.near(t)))
	}
	p.at++
	return Name{ClipName(name, MaxNameBytes), t.start}
}

// escapedEnd returns the place after the next token and its UESCAPE clause.
func (p *parser) escapedEnd() int {
	if p.ahead(1).word == "uescape" && p.ahead(2).kind == tokString {
		return p.at + 3
	}
	return p.at + 1
}

// columnName parses an identifier that only PostgreSQL may reserve.
func (p *parser) columnName() Name {
	if reservedByBoth[p.peek().word] {
		p.syntaxError()
	}
	return p.label()
}

// dotted parses a name of at most limit parts, and pads it to that many.
func (p *parser) dotted(limit int) []string {
	first := p.peek()
	if first.kind == tokWord && first.word != "default" && isReserved(first.word) {
		p.syntaxError()
	}
	parts := []string{p.label().Name}
	for p.accept(".") {
		parts = append(parts, p.label().Name)
	}
	if len(parts) > limit {
		fail(first.start, sqlerr.New(sqlerr.SyntaxError,
			"improper qualified name (too many dotted names): %s", strings.Join(parts, ".")))
	}
	return append(make([]string, limit-len(parts)), parts...)
}

func (p *parser) tableName() *RelationName {
	start := p.peek().start
	if p.is("default") && !p.is("default", ".") {
		p.syntaxError()
	}
	parts := p.dotted(3)
	return &RelationName{Catalog: parts[0], Database: parts[1], Name: parts[2], Location: start}
}

// relation parses a table's name with PostgreSQL's ONLY or *, which mean
// nothing where no table inherits.
func (p *parser) relation() *RelationName {
	only := p.accept("only")
	name := p.tableName()
	if !only {
		p.accept("*")
	}
	return name
}

func (p *parser) databaseName() DatabaseName {
	start := p.peek().start
	parts := p.dotted(2)
	return DatabaseName{Catalog: parts[0], Name: parts[1], Location: start}
}

func (p *parser) isString() bool { return p.peek().kind == tokString || p.peek().kind == tokQuoted }

// stringValue parses a string where no name could stand, so that Hive's double
// quotes will do.
func (p *parser) stringValue() string {
	t := p.peek()
	if !p.isString() {
		p.syntaxError()
	}
	if text := p.source(t); text[0] == '"' {
		p.at++
		return unquote(text)
	}
	value := p.expr(p.escapedEnd()).Node.GetAConst().GetSval()
	if value == nil {
		p.unexpected(t)
	}
	return value.Sval
}

func (p *parser) integer() int64 {
	t := p.peek()
	n, err := strconv.ParseInt(p.source(t), 10, 64)
	if t.kind != tokNumber || err != nil {
		p.syntaxError()
	}
	p.at++
	return n
}

// bare parses text without quotes that holds no space, such as orc.compress.
// It ends before any of the symbols.
func (p *parser) bare(symbols ...string) string {
	start := p.peek().start
	end := start
	for !p.done() && p.peek().start == end && !p.isString() && !p.isAny(symbols...) {
		end = p.next().end
	}
	if end == start {
		p.syntaxError()
	}
	return p.text[start:end]
}

// ifExists parses an optional IF EXISTS.
func (p *parser) ifExists() bool { return p.accept("if", "exists") }

// ifNotExists parses an optional IF NOT EXISTS.
func (p *parser) ifNotExists() bool {
	if !p.accept("if", "not") {
		return false
	}
	p.expect("exists")
	return true
}

// cascade parses an optional CASCADE or RESTRICT.
func (p *parser) cascade() bool { return !p.accept("restrict") && p.accept("cascade") }

// partition parses an optional PARTITION clause. Only a dynamic one may have
// columns without values.
func (p *parser) partition(dynamic bool) []PartitionValue {
	if !p.accept("partition") {
		return nil
	}
	seen := map[string]bool{}
	return bracketed(p, func() PartitionValue {
		name := p.columnName()
		if seen[name.Name] {
			fail(name.Location, sqlerr.New(sqlerr.DuplicateColumn, `partition column "%s" specified more than once`, name.Name))
		}
		seen[name.Name] = true
		v := PartitionValue{Column: name.Name, Location: name.Location}
		switch {
		case p.accept("="):
			v.Value = p.expr(p.find(func() bool { return p.is(",") })).Node
		case p.isAny("<", "<=", ">", ">=", "<>", "!="):
			fail(p.peek().start, sqlerr.Unsupported("choosing partitions with %s", p.peek().word).
				WithHint("Name each partition with =."))
		case !dynamic:
			p.syntaxError()
		}
		return v
	})
}

// checkParams refuses $1a, which pg_query's scanner takes for a parameter and a name.
func (p *parser) checkParams() {
	for i, t := range p.tokens {
		if t.kind == tokParam && t.end < len(p.text) && isLetter(p.text[t.end]) {
			fail(t.start, sqlerr.New(sqlerr.SyntaxError, `trailing junk after parameter at or near "%s"`, p.text[t.start:p.tokens[i+1].end]))
		}
	}
}
