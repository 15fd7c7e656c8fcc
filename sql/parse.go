package sql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/sql/sqlerr"
)

// Parse returns the statements in text, leaving out empty ones. If any of them
// is wrong it returns none, and a *sqlerr.Error.
func Parse(text string) (statements []Statement, err error) {
	defer conceal(text, &err)
	defer catch(&err)
	p := newParser(text)
	p.packs = len(text) > MaxUnpackedText
	var parsed []Statement
	for p.lexer.at < len(text) {
		p.load()
		if !p.done() {
			parsed = append(parsed, selectInto(p.statement()))
		}
	}
	return parsed, nil
}

// ParseExpr parses text that is one expression, such as a stored default.
func ParseExpr(text string) (node *pg.Node, err error) {
	defer catch(&err)
	p := newParser(text)
	p.load()
	if end := p.tokens[p.last()]; end.start < len(text) {
		p.unexpected(end)
	}
	return p.expr(p.last()).Node, nil
}

// IsNull reports whether an expression is NULL, with or without casts.
func IsNull(expr string) bool {
	node, err := ParseExpr(expr)
	for node.GetTypeCast() != nil {
		node = node.GetTypeCast().Arg
	}
	return err == nil && node.GetAConst().GetIsnull()
}

// ParseTableName parses text that names a table, as an argument of a procedure
// does. Neither the name nor an error has a position.
func ParseTableName(text string) (*RelationName, error) {
	var name *RelationName
	err := func() (err error) {
		defer catch(&err)
		p := newParser(text)
		p.load()
		if name = p.tableName(); p.peek().start < len(text) {
			p.syntaxError()
		}
		return nil
	}()
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidName, `"%s" is not a table's name`, text).WithHint("Write it as in a query: database.table.")
	}
	name.Location = -1
	return name, nil
}

// failure is the panic by which the parser abandons a text. It never leaves
// the package.
type failure struct{ err *sqlerr.Error }

func fail(offset int, err *sqlerr.Error) { panic(failure{err.At(offset)}) }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		panic(r)
	}
}

// statement parses all the remaining tokens.
func (p *parser) statement() Statement {
	start := p.peek().start
	s := p.dispatch()
	if !p.done() {
		p.syntaxError()
	}
	s.setText(p.text[start:p.tokens[p.last()-1].end])
	return s
}

func (p *parser) dispatch() Statement {
	p.refuse(unsupportedStatements)
	if s := p.keyStatement(); s != nil {
		return s
	}
	if s := p.accessControl(); s != nil {
		return s
	}
	if s := p.extensionStatement(); s != nil {
		return s
	}
	if s := p.backupStatement(); s != nil {
		return s
	}
	switch p.peek().word {
	case "create":
		return p.create()
	case "drop":
		return p.drop()
	case "alter":
		return p.alter()
	case "msck":
		return p.repair()
	case "restore":
		return p.restore()
	case "truncate":
		return p.truncate()
	case "describe", "desc":
		return p.describe()
	case "show":
		return p.show()
	case "use":
		return p.use()
	case "set":
		return p.set()
	case "load":
		if p.is("load", "data") {
			return p.loadData()
		}
	case "lock":
		return p.lock()
	case "abort":
		return p.abort()
	case "call":
		return p.call()
	case "vacuum", "analyze", "analyse":
		return p.vacuum()
	case "comment":
		return p.comment()
	case "prepare":
		return p.prepare()
	case "explain":
		return p.explain()
	}
	return p.manipulation()
}

// phrase returns tokens from..to-1 in upper case, to name a feature.
func (p *parser) phrase(from, to int) string {
	words := make([]string, 0, to-from)
	for _, t := range p.tokens[from:to] {
		words = append(words, strings.ToUpper(p.source(t)))
	}
	return strings.Join(words, " ")
}
