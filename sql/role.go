package sql

import (
	"math"
	"strings"

	"acidgate/sql/sqlerr"
)

// RoleKeyword is a word that stands for a role.
type RoleKeyword string

// The keywords. CURRENT_ROLE is CurrentUser.
const (
	CurrentUser RoleKeyword = "CURRENT_USER"
	SessionUser RoleKeyword = "SESSION_USER"
	Public      RoleKeyword = "PUBLIC"
)

// RoleName is a role's name, or a keyword if Keyword is set.
type RoleName struct {
	Name
	Keyword RoleKeyword
}

// RoleOptions are the attributes that a statement gives. The others are nil.
type RoleOptions struct {
	Login, Superuser, Inherit, CreateDB, CreateRole *bool
	ConnectionLimit                                 *int
	// Password is empty for PASSWORD NULL.
	Password, ValidUntil *string
}

// CreateRole is CREATE ROLE, USER or GROUP.
type CreateRole struct {
	source
	Role    RoleName
	Options RoleOptions
	// In, Members and Admins are the lists of IN ROLE, ROLE and ADMIN.
	In, Members, Admins []RoleName
}

// AlterRole is ALTER ROLE or USER, of the name if To is set, of a setting if Set
// is, and else of the options.
type AlterRole struct {
	source
	Role    RoleName
	Options RoleOptions
	To      *RoleName
	Set     *SetVariable
}

// DropRole is DROP ROLE, USER or GROUP.
type DropRole struct {
	source
	Roles    []RoleName
	IfExists bool
}

// AlterOwner is ALTER ... OWNER TO.
type AlterOwner struct {
	source
	// Object names one object, and is not AllTablesIn.
	Object Objects
	// Altered is set if the object is a table or view.
	Altered Altered
	Owner   RoleName
}

// ReassignOwned is REASSIGN OWNED.
type ReassignOwned struct {
	source
	Roles []RoleName
	To    RoleName
}

// DropOwned is DROP OWNED.
type DropOwned struct {
	source
	Roles   []RoleName
	Cascade bool
}

// accessControl parses the statement if it is about roles, owners or privileges.
// Otherwise it returns nil, and leaves the cursor.
func (p *parser) accessControl() Statement {
	ofRole := roleNouns[p.ahead(1).word] && (p.ahead(2).word != "mapping" || p.ahead(3).word != "for" && p.ahead(3).word != "if")
	switch {
	case p.isAny("grant", "revoke"):
		return p.grant()
	case ofRole && p.accept("create"):
		return p.createRole()
	case ofRole && p.accept("alter"):
		return p.alterRole()
	case ofRole && p.accept("drop"):
		p.next()
		return &DropRole{IfExists: p.ifExists(), Roles: p.roleNames()}
	case p.accept("alter", "default", "privileges"):
		return p.alterDefaultPrivileges()
	case p.accept("drop", "owned"):
		p.expect("by")
		return &DropOwned{Roles: p.roleNames(), Cascade: p.cascade()}
	case p.accept("reassign"):
		p.expect("owned", "by")
		s := &ReassignOwned{Roles: p.roleNames()}
		p.expect("to")
		s.To = p.roleName()
		return s
	case p.is("alter"):
		return p.alterOwner()
	}
	return nil
}

var roleNouns = wordSet("role user group")

var roleKeywords = map[string]RoleKeyword{"current_user": CurrentUser, "current_role": CurrentUser, "session_user": SessionUser}

func (p *parser) roleName() RoleName {
	t := p.peek()
	keyword := roleKeywords[t.word]
	if keyword == "" && t.kind == tokWord && isReserved(t.word) {
		p.syntaxError()
	}
	name := p.label()
	switch name.Name {
	case "public":
		keyword = Public
	case "none":
		fail(t.start, sqlerr.New(sqlerr.ReservedName, `role name "none" is reserved`))
	}
	return RoleName{name, keyword}
}

func (p *parser) roleNames() []RoleName { return list(p, p.roleName) }

func (p *parser) createRole() *CreateRole {
	isUser := p.next().word == "user"
	s := &CreateRole{Role: p.roleName()}
	p.accept("with")
	p.clauses(func() string {
		switch {
		case p.accept("in", "role"), p.accept("in", "group"):
			s.In = p.roleNames()
			return "IN ROLE"
		case p.acceptAny("role", "user"):
			s.Members = p.roleNames()
			return "ROLE"
		case p.accept("admin"):
			s.Admins = p.roleNames()
			return "ADMIN"
		}
		return p.roleOption(&s.Options)
	})
	if s.Options.Login == nil {
		s.Options.Login = &isUser
	}
	return s
}

// roleOption parses one option, and returns its name, or "" if there is none.
func (p *parser) roleOption(o *RoleOptions) string {
	at := p.peek()
	word, negated := strings.CutPrefix(at.word, "no")
	switches := map[string]**bool{"login": &o.Login, "superuser": &o.Superuser, "inherit": &o.Inherit, "createdb": &o.CreateDB, "createrole": &o.CreateRole}
	switch {
	case switches[word] != nil:
		*switches[word] = new(!negated)
		p.next()
	case word == "replication" || word == "bypassrls":
		if p.next(); !negated {
			fail(at.start, sqlerr.Unsupported("a role with %s", strings.ToUpper(word)))
		}
	case p.accept("password", "null"):
		o.Password = new("")
	case p.accept("password"), p.accept("encrypted", "password"):
		word, o.Password = "password", new(p.stringValue())
	case p.accept("valid", "until"):
		word, o.ValidUntil = "valid until", new(p.stringValue())
	case p.accept("connection", "limit"):
		sign := int64(1)
		if p.accept("-") {
			sign = -1
		}
		limit := sign * p.integer()
		if limit < -1 || limit > math.MaxInt32 {
			fail(at.start, sqlerr.New(sqlerr.InvalidParameterValue, "invalid connection limit: %d", limit))
		}
		word, o.ConnectionLimit = "connection limit", new(int(limit))
	default:
		return ""
	}
	return strings.ToUpper(word)
}

func (p *parser) alterRole() Statement {
	isGroup := p.next().word == "group"
	if p.is("all") {
		fail(p.peek().start, sqlerr.Unsupported("ALTER ROLE ALL").WithHint("Give the server a default with --set."))
	}
	s := &AlterRole{Role: p.roleName()}
	switch {
	case p.accept("rename", "to"):
		s.To = new(p.roleName())
	case isGroup && p.isAny("add", "drop"):
		fail(p.peek().start, sqlerr.Unsupported("ALTER GROUP ... %s", p.phrase(p.at, p.at+1)).WithHint("Use GRANT or REVOKE."))
	case p.is("in", "database"):
		fail(p.peek().start, sqlerr.Unsupported("ALTER ROLE ... IN DATABASE"))
	case p.isAny("set", "reset"):
		s.Set = setVariable(p.handOver("ALTER ROLE r ", p.last()).GetAlterRoleSetStmt().GetSetstmt())
	default:
		p.accept("with")
		p.clauses(func() string { return p.roleOption(&s.Options) })
	}
	return s
}

// alterOwner returns nil unless the statement is ALTER of one of our objects,
// and ends in OWNER TO and a name.
func (p *parser) alterOwner() Statement {
	end, noun := p.last(), p.ahead(1).word
	if end-p.at < 6 || p.tokens[end-3].word != "owner" || p.tokens[end-2].word != "to" || objectNouns[noun] == "" {
		return nil
	}
	start := p.at
	p.at += 2
	s := &AlterOwner{Object: Objects{Noun: objectNouns[noun]}}
	if s.Object.Noun == Tables {
		s.Altered = Altered{View: noun == "view", MissingOK: p.ifExists(), Table: p.relation()}
	} else {
		s.Object.Parents = []DatabaseName{p.parentName(s.Object.Noun)}
	}
	if !p.accept("owner", "to") {
		p.at = start
		return nil
	}
	s.Owner = p.roleName()
	return s
}
