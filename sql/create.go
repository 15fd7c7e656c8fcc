package sql

import "acidgate/sql/sqlerr"

func (p *parser) create() Statement {
	verb := p.next()
	orReplace := p.accept("or", "replace")
	if s := p.createTemporary(verb, orReplace); s != nil {
		return s
	}
	if p.is("unlogged", "table") {
		// It only lets PostgreSQL lose the rows in a crash.
		p.next()
	}
	switch {
	case p.accept("view"):
		return p.createView(orReplace)
	case orReplace && p.isAny("table", "database", "schema", "catalog"):
		p.syntaxError()
	case p.accept("catalog"):
		return p.createCatalog()
	case p.isAny("database", "schema"):
		return p.createDatabase()
	case !orReplace && p.isAny("table", "transactional", "managed", "external"):
		return p.createTable()
	}
	p.refuseObject(verb)
	return nil
}

// clauses parses clauses in any order, each at most once. The function parses
// one and returns its name, or returns "" if there is none at the cursor.
func (p *parser) clauses(clause func() string) {
	seen := map[string]bool{}
	for {
		start := p.peek().start
		name := clause()
		if name == "" {
			return
		}
		if seen[name] {
			fail(start, sqlerr.New(sqlerr.SyntaxError, "%s is specified more than once", name))
		}
		seen[name] = true
	}
}

func (p *parser) createDatabase() *CreateDatabase {
	s := &CreateDatabase{Schema: p.next().word == "schema"}
	s.IfNotExists = p.ifNotExists()
	if p.accept("authorization") {
		s.Owner = new(p.roleName())
		if s.Owner.Keyword != "" {
			fail(s.Owner.Location, sqlerr.Unsupported("naming a schema after %s", s.Owner.Keyword))
		}
		s.Database = DatabaseName{Name: s.Owner.Name.Name, Location: s.Owner.Location}
	} else {
		s.Database = p.databaseName()
	}
	p.clauses(func() string {
		switch {
		case p.accept("comment"):
			s.Comment = p.stringValue()
			return "COMMENT"
		case p.accept("location"):
			s.Location = p.location()
			return "LOCATION"
		case p.accept("with", "dbproperties"), p.accept("dbproperties"), p.is("with", "(") && p.accept("with"):
			s.Properties = p.properties(true)
			return "DBPROPERTIES"
		case s.Owner == nil && (p.acceptAny("authorization", "owner") || p.accept("with", "owner")):
			p.accept("=")
			s.Owner = new(p.roleName())
			return "OWNER"
		}
		return ""
	})
	with := p.accept("with")
	p.refuseDatabaseOption("template", "encoding", "locale", "lc_collate", "lc_ctype",
		"tablespace", "connection", "managedlocation", "create")
	if with {
		p.syntaxError()
	}
	return s
}

func (p *parser) refuseDatabaseOption(words ...string) {
	if p.isAny(words...) {
		fail(p.peek().start, sqlerr.Unsupported("%s in CREATE DATABASE or CREATE SCHEMA", p.phrase(p.at, p.at+1)))
	}
}

func (p *parser) location() string {
	start := p.peek().start
	location := p.stringValue()
	if location == "" {
		fail(start, sqlerr.New(sqlerr.InvalidParameterValue, "LOCATION cannot be empty"))
	}
	return location
}

// properties parses a list of keys, with or without values. As in PostgreSQL, a
// key without quotes is folded to lower case, and a missing value is true.
func (p *parser) properties(values bool) []Property {
	return bracketed(p, func() Property {
		property := Property{Location: p.peek().start}
		property.Key = p.propertyKey()
		checkSecretName(property, values && !p.is("="))
		switch {
		case !values:
		case !p.accept("="):
			property.Value = "true"
		case p.isString():
			property.Value = p.stringValue()
		default:
			property.Value = p.bare(",", "(", ")", "[")
		}
		return property
	})
}

func (p *parser) propertyKey() string {
	if p.isString() {
		return p.stringValue()
	}
	if p.peek().kind == tokBacktick {
		return unquote(p.source(p.next()))
	}
	return foldCase(p.bare("=", ",", "(", ")"))
}

func (p *parser) createView(orReplace bool) *CreateView {
	s := &CreateView{OrReplace: orReplace}
	if at := p.peek().start; p.ifNotExists() {
		if orReplace {
			fail(at, sqlerr.New(sqlerr.SyntaxError, "OR REPLACE and IF NOT EXISTS cannot be used together"))
		}
		s.IfNotExists = true
	}
	s.View = p.tableName()
	if p.is("(") {
		s.Columns = bracketed(p, func() Column {
			c := Column{Name: p.columnName()}
			if p.accept("comment") {
				c.Comment = p.stringValue()
			}
			return c
		})
	}
	p.clauses(func() string {
		switch {
		case p.accept("comment"):
			s.Comment = p.stringValue()
			return "COMMENT"
		case p.accept("tblproperties"):
			s.Properties = p.properties(true)
			return "TBLPROPERTIES"
		case p.is("with", "("):
			p.next()
			s.Options = p.properties(true)
			return "WITH"
		}
		return ""
	})
	p.expect("as")
	s.Query = p.query(p.find(func() bool {
		return p.is("with", "check", "option") || p.is("with", "local", "check") || p.is("with", "cascaded", "check")
	}))
	if p.is("with") {
		fail(p.peek().start, sqlerr.Unsupported("WITH CHECK OPTION"))
	}
	return s
}
