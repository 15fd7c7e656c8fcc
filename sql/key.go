package sql

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/sql/sqlerr"
)

// Key is a PRIMARY KEY, UNIQUE or FOREIGN KEY constraint, or an index.
type Key struct {
	// Name may be empty.
	Name     string
	Location int
	// Kind is PRIMARY KEY, UNIQUE, FOREIGN KEY, UNIQUE INDEX or INDEX.
	Kind string
	// Columns has an empty name for an expression in an index.
	Columns          []Name
	NullsNotDistinct bool
	Enforcement
	// References is a foreign key's table. Referenced is nil for its primary key.
	References *RelationName
	Referenced []Name
	// Method, Elements and Predicate are an index's. An element is what follows
	// its column's name, or else the whole expression.
	Method    string
	Elements  []string
	Predicate string
}

// Enforcement is what DISABLE, NOT ENFORCED and RELY say of a constraint.
type Enforcement struct{ Unenforced, Rely bool }

// CreateIndex is CREATE INDEX.
type CreateIndex struct {
	source
	Table       *RelationName
	IfNotExists bool
	Key         Key
	// Node has the expressions that Key has as text.
	Node *pg.IndexStmt
}

// AlterIndex is ALTER INDEX ... RENAME TO, or COMMENT ON INDEX if To is empty.
type AlterIndex struct {
	source
	Index       *RelationName
	IfExists    bool
	To, Comment string
}

// DropIndex is DROP INDEX.
type DropIndex struct {
	source
	Names    []*RelationName
	IfExists bool
}

// isKey reports whether a key starts at the cursor, in a table's list or in a column's definition.
func (p *parser) isKey() bool { return p.isAny("primary", "unique", "foreign", "references") }

// key parses a key. column is the one in whose definition it stands, or nil.
func (p *parser) key(name string, column *Name) Key {
	k := Key{Name: name, Location: p.peek().start}
	switch {
	case p.accept("primary"):
		p.expect("key")
		k.Kind = "PRIMARY KEY"
	case p.accept("unique"):
		k.Kind, k.NullsNotDistinct = "UNIQUE", p.nullsNotDistinct()
	default:
		if k.Kind = "FOREIGN KEY"; column == nil {
			p.expect("foreign", "key")
		}
	}
	if p.is("using", "index") && column == nil {
		fail(p.peek().start, sqlerr.Unsupported("a constraint USING INDEX").WithHint("Drop the index, and name the columns."))
	}
	if column != nil {
		k.Columns = []Name{*column}
	} else {
		k.Columns = bracketed(p, p.columnName)
	}
	if k.Kind == "FOREIGN KEY" {
		p.references(&k)
	} else {
		p.indexStorage()
	}
	if k.Enforcement = p.enforcement(); k.References != nil && !k.Unenforced {
		fail(k.Location, sqlerr.Unsupported("a foreign key that is enforced").
			WithHint("Add NOT ENFORCED, or DISABLE NOVALIDATE, to declare it without enforcing it."))
	}
	return k
}

func (p *parser) nullsNotDistinct() bool {
	return !p.accept("nulls", "distinct") && p.accept("nulls", "not", "distinct")
}

// indexStorage passes the clauses that say only how PostgreSQL stores an index.
func (p *parser) indexStorage() {
	if p.accept("include") {
		bracketed(p, p.columnName)
	}
	if p.is("with", "(") && p.accept("with") {
		p.properties(true)
	}
}

// references parses a foreign key's target. What is not enforced takes no action.
func (p *parser) references(k *Key) {
	p.expect("references")
	if k.References = p.tableName(); p.is("(") {
		k.Referenced = bracketed(p, p.columnName)
	}
	if p.accept("match") && !p.acceptAny("simple", "full") {
		p.syntaxError()
	}
	for p.accept("on", "delete") || p.accept("on", "update") {
		if !p.accept("no", "action") && !p.acceptAny("restrict", "cascade") && !p.accept("set", "null") {
			p.expect("set", "default")
		}
	}
}

// enforcement parses the words that may follow a constraint.
func (p *parser) enforcement() (e Enforcement) {
	p.accept("not", "deferrable")
	p.accept("initially", "immediate")
	p.refuse(unsupportedConstraintOptions)
	if e.Unenforced = p.accept("disable") || p.accept("not", "enforced"); !e.Unenforced && !p.acceptAny("enable", "enforced") {
		return e
	}
	if at := p.peek().start; !p.accept("novalidate") && p.accept("validate") && e.Unenforced {
		fail(at, sqlerr.Unsupported("DISABLE VALIDATE").WithHint("Use DISABLE NOVALIDATE."))
	}
	e.Rely = !p.accept("norely") && p.accept("rely")
	return e
}

// createIndex parses what follows CREATE, which is at the place start.
func (p *parser) createIndex(start int) *CreateIndex {
	resume := p.at
	p.at = start
	node := p.handOver("", p.last()).GetIndexStmt()
	p.at = resume

	k := Key{Kind: "INDEX", Location: p.peek().start, Method: "btree"}
	if p.accept("unique") {
		k.Kind = "UNIQUE INDEX"
	}
	p.expect("index")
	p.accept("concurrently")
	s := &CreateIndex{IfNotExists: p.ifNotExists(), Node: node}
	if !p.is("on") {
		k.Name = p.label().Name
	}
	p.expect("on")
	if s.Table = p.relation(); p.accept("using") {
		k.Method = p.label().Name
	}
	k.Columns = bracketed(p, func() (column Name) {
		column.Location = p.peek().start
		if next := p.ahead(1).word; !p.is("(") && next != "(" && next != "." {
			column = p.label()
		} else if k.Kind != "INDEX" {
			fail(column.Location, sqlerr.Unsupported("a unique index on an expression").WithHint("Store the value in a column, and make that unique."))
		}
		k.Elements = append(k.Elements, p.textUpTo(p.find(func() bool { return p.is(",") })))
		return column
	})
	p.indexStorage()
	k.NullsNotDistinct = p.nullsNotDistinct()
	p.indexStorage()
	if at := p.peek().start; p.accept("where") {
		if k.Predicate = p.textUpTo(p.last()); k.Kind != "INDEX" {
			fail(at, sqlerr.Unsupported("a unique index with WHERE"))
		}
	}
	p.refuse(unsupportedTableClauses)
	s.Key = k
	return s
}

// textUpTo passes the tokens up to the place end, and returns their text.
func (p *parser) textUpTo(end int) string {
	if end == p.at {
		return ""
	}
	text := p.text[p.peek().start:p.tokens[end-1].end]
	p.at = end
	return text
}

// keyStatement parses a statement about an index or a sequence, or returns nil.
func (p *parser) keyStatement() Statement {
	start := p.at
	switch {
	case p.is("create", "index"), p.is("create", "unique", "index"):
		p.next()
		return p.createIndex(start)
	case p.accept("drop", "index"):
		p.accept("concurrently")
		s := &DropIndex{IfExists: p.ifExists(), Names: list(p, p.tableName)}
		p.cascade()
		return s
	case p.accept("alter", "index"):
		s := &AlterIndex{IfExists: p.ifExists(), Index: p.tableName()}
		if !p.accept("rename", "to") {
			fail(p.peek().start, sqlerr.Unsupported("ALTER INDEX ... %s", strings.ToUpper(p.source(p.next()))))
		}
		s.To = p.label().Name
		return s
	case p.accept("comment", "on", "index"):
		s := &AlterIndex{Index: p.tableName()}
		if p.expect("is"); !p.accept("null") {
			s.Comment = p.stringValue()
		}
		return s
	}
	return p.sequenceStatement()
}
