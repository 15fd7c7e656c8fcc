package sql

import (
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

func (p *parser) createTable() *CreateTable {
	s := &CreateTable{External: p.accept("external")}
	s.Transactional = (s.External || !p.accept("managed")) && p.accept("transactional")
	p.expect("table")
	s.IfNotExists = p.ifNotExists()
	backquoted := p.peek().kind == tokBacktick
	s.Table = p.tableName()
	hasList := p.accept("(")
	if hasList && !p.accept(")") {
		for p.tableElement(s); p.accept(","); {
			p.tableElement(s)
		}
		p.expect(")")
	}
	if !hasList && p.accept("like") {
		s.Like = p.tableName()
	}
	p.clauses(func() string {
		clause := p.tableClause(s)
		// Hive 3's SHOW CREATE TABLE puts the database and the table in one pair of quotes.
		if db, name, ok := strings.Cut(s.Table.Name, "."); ok && backquoted && clause == "ROW FORMAT" && s.Table.Database == "" {
			s.Table.Database, s.Table.Name = db, name
		}
		return clause
	})
	takeLayoutOptions(s)
	if s.Like == nil && p.accept("as") {
		s.Query = p.query(p.find(func() bool {
			return p.is("with", "data") && p.ahead(2).kind == tokEnd || p.is("with", "no", "data")
		}))
		s.NoData = p.accept("with", "no", "data")
		if !s.NoData {
			p.accept("with", "data")
		}
	} else if !hasList && s.Like == nil {
		p.syntaxError()
	}
	return s
}

func (p *parser) tableClause(s *CreateTable) string {
	p.refuse(unsupportedTableClauses)
	switch {
	case p.accept("comment"):
		s.Comment = p.stringValue()
		return "COMMENT"
	case p.accept("partitioned"):
		p.expect("by")
		s.PartitionedBy = bracketed(p, func() Column { return p.column(s) })
		return "PARTITIONED BY"
	case p.accept("clustered"):
		s.Clustering = p.clustering()
		return "CLUSTERED BY"
	case p.is("row", "format"):
		p.orcClass("SERDE", "OrcSerde", "row", "format", "serde")
		if p.accept("with", "serdeproperties") {
			p.properties(true) // These are for text, and ORC ignores them in Hive too.
		}
		return "ROW FORMAT"
	case p.is("stored", "as", "inputformat"):
		p.orcClass("INPUTFORMAT", "OrcInputFormat", "stored", "as", "inputformat")
		p.orcClass("OUTPUTFORMAT", "OrcOutputFormat", "outputformat")
		return "STORED AS"
	case p.accept("stored", "as"), p.accept("using"):
		if format := p.label(); format.Name != "orc" && format.Name != "orcfile" {
			fail(format.Location, sqlerr.Unsupported("STORED AS %s", p.phrase(p.at-1, p.at)).WithHint("Tables are stored as ORC."))
		}
		return "STORED AS"
	case p.accept("location"):
		s.Location = p.location()
		return "LOCATION"
	case p.isAny("tblproperties", "with"):
		p.next()
		s.Properties = p.properties(true)
		return "TBLPROPERTIES"
	case p.accept("on", "commit"):
		s.OnCommit = p.onCommit()
		return "ON COMMIT"
	case p.accept("without", "oids"):
		return "WITHOUT OIDS"
	}
	return ""
}

// orcClass passes the words and the name of one of Hive's classes for ORC,
// which is how its SHOW CREATE TABLE spells STORED AS ORC.
func (p *parser) orcClass(role, class string, words ...string) {
	at := p.peek().start
	class = "org.apache.hadoop.hive.ql.io.orc." + class
	if !p.accept(words...) || p.stringValue() != class {
		fail(at, sqlerr.Unsupported("a table format other than %s '%s'", role, class).
			WithHint("Tables are stored as ORC. Leave the clause out, and load text files with COPY."))
	}
}

func (p *parser) clustering() *Clustering {
	p.expect("by")
	c := &Clustering{Columns: bracketed(p, p.columnName)}
	if p.accept("sorted") {
		p.expect("by")
		c.SortedBy = bracketed(p, func() SortKey {
			return SortKey{Name: p.columnName(), Descending: !p.accept("asc") && p.accept("desc")}
		})
	}
	p.expect("into")
	c.Location = p.peek().start
	if p.accept("-") {
		c.Buckets = -p.integer()
	} else {
		c.Buckets = p.integer()
	}
	p.expect("buckets")
	return c
}

func (p *parser) tableElement(s *CreateTable) {
	name := p.constraintName()
	p.refuse(unsupportedTableConstraints)
	switch {
	case p.isKey():
		s.Changes = append(s.Changes, p.key(name, nil))
	case name != "" || p.is("check", "("):
		s.Checks = append(s.Checks, p.check(name))
	case p.accept("like"):
		s.Columns = append(s.Columns, Column{Like: p.like()})
	default:
		s.Columns = append(s.Columns, p.column(s))
	}
}

func (p *parser) constraintName() string {
	if !p.accept("constraint") {
		return ""
	}
	return p.columnName().Name
}

func (p *parser) check(name string) Check {
	p.expect("check", "(")
	c := Check{Name: name, Expr: p.expr(p.closing())}
	p.expect(")")
	c.Unenforced = p.enforcement().Unenforced
	return c
}

func (p *parser) like() *Like {
	like := &Like{Table: p.tableName()}
	for p.isAny("including", "excluding") {
		include := p.next().word == "including"
		switch {
		case p.accept("all"):
			*like = Like{like.Table, include, include, include, include, include}
		case p.accept("defaults"):
			like.Defaults = include
		case p.accept("constraints"):
			like.Constraints = include
		case p.accept("comments"):
			like.Comments = include
		case p.accept("identity"):
			like.Identity = include
		case p.accept("indexes"):
			like.Indexes = include
		case p.acceptAny("compression", "generated", "statistics", "storage"):
			// No table has any of these to copy.
		default:
			p.syntaxError()
		}
	}
	return like
}

// column parses a column's definition, and adds its checks, keys and sequence to the table.
func (p *parser) column(s *CreateTable) Column {
	c := Column{Name: p.columnName()}
	if p.columnEnds() {
		return c
	}
	if p.is("(") {
		fail(c.Location, sqlerr.Unsupported("a column that is a function of another, such as %s(...)", c.Name.Name))
	}
	serial := p.serialType(&c)
	if !serial {
		c.Type, c.HiveType = p.columnType()
	}
	nullable, commented, counted := false, false, serial
	if c.NotNull = serial; serial {
		s.Changes = append(s.Changes, AddSequence{Column: c.Name})
	}
	for !p.columnEnds() {
		name := p.constraintName()
		p.refuse(unsupportedColumnConstraints)
		at := p.peek().start
		switch {
		case p.accept("not"):
			p.expect("null")
			c.NotNull = true
		case p.accept("null"):
			nullable = true
		case p.is("check"):
			s.Checks = append(s.Checks, p.check(name))
		case p.isKey() && !p.is("foreign"):
			s.Changes = append(s.Changes, p.key(name, &c.Name))
		case p.accept("generated"):
			if c.Default != nil || counted {
				fail(at, sqlerr.New(sqlerr.SyntaxError, `column "%s" of table "%s" has both an identity and another default`, c.Name.Name, s.Table.Name))
			}
			s.Changes, c.NotNull, counted = append(s.Changes, p.identity(c.Name)), true, true
		case p.accept("default"):
			if c.Default != nil || counted {
				fail(at, sqlerr.New(sqlerr.SyntaxError,
					`multiple default values specified for column "%s" of table "%s"`, c.Name.Name, s.Table.Name))
			}
			value := p.expr(p.defaultEnd())
			c.Default = &value
		case name == "" && !commented && p.accept("comment"):
			c.Comment, commented = p.stringValue(), true
		case name == "" && p.accept("collate"):
			c.Collation = p.collation(at, *c.Type)
		default:
			p.syntaxError()
		}
		if nullable && c.NotNull {
			fail(at, sqlerr.New(sqlerr.SyntaxError,
				`conflicting NULL/NOT NULL declarations for column "%s" of table "%s"`, c.Name.Name, s.Table.Name))
		}
		if at := p.peek().start; p.enforcement().Unenforced {
			fail(at, sqlerr.Unsupported("a NOT NULL or DEFAULT that is not enforced"))
		}
	}
	return c
}

// collation parses the collation of a column of type t. The default one is "".
func (p *parser) collation(at int, t types.Type) types.Collation {
	p.accept("pg_catalog", ".")
	switch name := types.Collation(p.label().Name); {
	case !name.IsASCII() && name != types.DefaultCollation:
		fail(at, sqlerr.Unsupported(`collation "%s"`, name).WithHint("Text is ordered by its bytes, as in the C collation."))
	case !t.HasCollation():
		fail(at, sqlerr.New(sqlerr.DatatypeMismatch, "collations are not supported by type %s", t.Name()))
	case name.IsASCII():
		return name
	}
	return ""
}

// afterDefault start whatever may follow a column's default. IN may not, but needs brackets to be part of it.
var afterDefault = wordSet(`not null check constraint default comment collate primary unique references
	generated enable enforced disable first after cascade restrict in`)

// defaultEnd returns the place where the default at the cursor ends.
func (p *parser) defaultEnd() int {
	first := p.at
	return p.find(func() bool {
		previous := p.tokens[p.at-1]
		operand := p.at == first || previous.kind == tokOperator || previous.word == "from" || previous.word == "is"
		return p.is(",") || !operand && afterDefault[p.peek().word]
	})
}

// SpellDefault returns a stored default, in brackets if a column's definition would end it too soon.
func SpellDefault(expr string) string {
	l := lexer{text: "DEFAULT " + expr}
	if p := (parser{text: l.text, tokens: l.statement(nil), at: 1}); p.tokens[p.defaultEnd()].kind != tokEnd {
		return "(" + expr + ")"
	}
	return expr
}
