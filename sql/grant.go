package sql

import (
	"slices"

	"acidgate/sql/sqlerr"
)

// Noun is what a statement calls the objects whose rights it changes.
type Noun string

// The nouns.
const (
	Tables   Noun = "TABLE"
	Schemas  Noun = "SCHEMA"
	Catalogs Noun = "CATALOG"
	// Databases are catalogs to PostgreSQL, and schemas to Hive.
	Databases Noun = "DATABASE"
	// AllTablesIn is ALL TABLES IN SCHEMA.
	AllTablesIn    Noun = "ALL TABLES"
	Sequences      Noun = "SEQUENCE"
	AllSequencesIn Noun = "ALL SEQUENCES"
	// Absent is all the functions or types of users, who can have none.
	Absent Noun = "nothing"
)

var objectNouns = map[string]Noun{"table": Tables, "view": Tables, "schema": Schemas, "catalog": Catalogs, "database": Databases}

var absentNouns = wordSet("functions procedures routines types")

// Objects are those that a statement names.
type Objects struct {
	Noun   Noun
	Tables []*RelationName
	// Parents are those of the other nouns. A catalog's name is in Name.
	Parents []DatabaseName
}

// PrivilegeChange is what GRANT and REVOKE have in common with ALTER DEFAULT PRIVILEGES.
type PrivilegeChange struct {
	Revoke bool
	// Privileges is nil for ALL.
	Privileges []Name
	Objects    Objects
	Grantees   []RoleName
	// Option is WITH GRANT OPTION, or REVOKE's GRANT OPTION FOR.
	Option, Cascade bool
	GrantedBy       *RoleName
}

// Grant is GRANT or REVOKE of privileges.
type Grant struct {
	source
	PrivilegeChange
}

// AlterDefaultPrivileges is ALTER DEFAULT PRIVILEGES. Its Objects have only a Noun.
type AlterDefaultPrivileges struct {
	source
	// For is nil for the current role, and In for the whole catalog.
	For []RoleName
	In  []DatabaseName
	PrivilegeChange
}

// GrantRole is GRANT or REVOKE of roles.
type GrantRole struct {
	source
	Revoke         bool
	Roles, Members []RoleName
	// Option is WITH ADMIN OPTION, or REVOKE's ADMIN OPTION FOR.
	Option    bool
	GrantedBy *RoleName
}

func (p *parser) grant() Statement {
	if on := p.find(func() bool { return p.isAny("on", "to", "from") }); p.tokens[on].word == "on" {
		return &Grant{PrivilegeChange: p.privilegeChange(p.objects)}
	}
	s := &GrantRole{Revoke: p.next().word == "revoke"}
	s.Option = s.Revoke && p.accept("admin", "option", "for")
	if next := p.ahead(1).word; next != "to" && next != "from" && next != "," {
		p.accept("role")
	}
	s.Roles, s.Members = p.roleNames(), p.grantees(s.Revoke)
	s.Option = s.Option || !s.Revoke && p.accept("with", "admin", "option")
	if s.GrantedBy = p.grantedBy(); s.Revoke {
		p.cascade()
	}
	return s
}

func (p *parser) grantedBy() *RoleName {
	if p.accept("granted", "by") {
		return new(p.roleName())
	}
	return nil
}

// grantees parses TO or FROM, and the roles. Hive puts USER or ROLE before each.
func (p *parser) grantees(revoke bool) []RoleName {
	if revoke {
		p.expect("from")
	} else {
		p.expect("to")
	}
	return list(p, func() RoleName {
		if next := p.ahead(1); roleNouns[p.peek().word] && next.kind != tokEnd &&
			!slices.Contains([]string{",", "with", "granted", "cascade", "restrict"}, next.word) {
			p.next()
		}
		return p.roleName()
	})
}

func (p *parser) privilegeChange(objects func() Objects) (c PrivilegeChange) {
	if c.Revoke = p.accept("revoke"); c.Revoke {
		c.Option = p.accept("grant", "option", "for")
	} else {
		p.expect("grant")
	}
	if p.accept("all") {
		p.accept("privileges")
	} else {
		c.Privileges = list(p, p.label)
	}
	if p.is("(") {
		fail(p.peek().start, sqlerr.Unsupported("a privilege on columns").WithHint("Grant SELECT on a view of those columns."))
	}
	p.expect("on")
	c.Objects, c.Grantees = objects(), p.grantees(c.Revoke)
	c.Option = c.Option || !c.Revoke && p.accept("with", "grant", "option")
	c.GrantedBy = p.grantedBy()
	c.Cascade = c.Revoke && p.cascade()
	return c
}

var unsupportedSecurables = newFeatures(
	"function: a privilege on a function", "procedure: a privilege on a procedure",
	"routine: a privilege on a routine", "type: a privilege on a type", "domain: a privilege on a domain",
	"language: a privilege on a language", "tablespace: a privilege on a tablespace", "parameter: a privilege on a parameter",
	"foreign: a privilege on a foreign server", "large object: a privilege on a large object",
)

func (p *parser) objects() Objects {
	o := Objects{Noun: Tables}
	switch next := p.ahead(1).word; {
	case p.accept("all"):
		if o.Noun = Absent; p.accept("sequences") {
			o.Noun = AllSequencesIn
		} else if !absentNouns[p.peek().word] || !p.accept(p.peek().word) {
			p.expect("tables")
			o.Noun = AllTablesIn
		}
		if p.expect("in"); !p.accept("database") {
			p.expect("schema")
		}
	case next == "to" || next == "from" || next == "," || next == ".":
		// A table may be called schema.
	case p.accept("sequence"):
		o.Noun = Sequences
	case objectNouns[p.peek().word] != "":
		o.Noun = objectNouns[p.next().word]
	default:
		p.refuse(unsupportedSecurables)
	}
	if o.Noun == Tables || o.Noun == Sequences {
		o.Tables = list(p, p.tableName)
	} else {
		o.Parents = list(p, func() DatabaseName { return p.parentName(o.Noun) })
	}
	return o
}

func (p *parser) parentName(noun Noun) DatabaseName {
	if noun != Catalogs {
		return p.databaseName()
	}
	name := p.catalogName()
	return DatabaseName{Name: name.Name, Location: name.Location}
}

func (p *parser) alterDefaultPrivileges() *AlterDefaultPrivileges {
	s := &AlterDefaultPrivileges{}
	p.clauses(func() string {
		switch {
		case p.accept("for", "role"), p.accept("for", "user"):
			s.For = p.roleNames()
			return "FOR ROLE"
		case p.accept("in", "schema"), p.accept("in", "database"):
			s.In = list(p, p.databaseName)
			return "IN SCHEMA"
		}
		return ""
	})
	s.PrivilegeChange = p.privilegeChange(func() Objects {
		switch {
		case p.accept("tables"):
			return Objects{Noun: Tables}
		case p.accept("sequences"):
			return Objects{Noun: Sequences}
		case p.acceptAny("schemas", "databases"):
			return Objects{Noun: Schemas}
		case !absentNouns[p.peek().word]:
			p.syntaxError()
		}
		p.next()
		return Objects{Noun: Absent}
	})
	return s
}
