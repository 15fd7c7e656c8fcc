package sql

import (
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// AlterTable is an ALTER TABLE that changes columns, constraints, defaults or identities.
type AlterTable struct {
	source
	Altered
	Changes []Alteration
}

// Alteration is one change to a table: a Key or a Check to add, or one of the
// structs below.
type Alteration interface{ alteration() }

// DropConstraint is DROP CONSTRAINT.
type DropConstraint struct {
	Name     string
	IfExists bool
}

// RenameConstraint is RENAME CONSTRAINT.
type RenameConstraint struct{ From, To string }

// SetDefault is SET DEFAULT, or DROP DEFAULT if Default is nil.
type SetDefault struct {
	Column  Name
	Default *Expr
}

// SetNotNull is SET NOT NULL or DROP NOT NULL.
type SetNotNull struct {
	Column  Name
	NotNull bool
}

// AddSequence makes a column an identity column, or a serial one if Generated is empty.
type AddSequence struct {
	Column Name
	// Generated is ALWAYS or BY DEFAULT.
	Generated string
	Options   SequenceOptions
}

// AlterIdentity changes an identity column's sequence, and Generated unless that is empty.
type AlterIdentity AddSequence

// DropIdentity is DROP IDENTITY.
type DropIdentity struct {
	Column   Name
	IfExists bool
}

func (Key) alteration()              {}
func (Check) alteration()            {}
func (DropConstraint) alteration()   {}
func (RenameConstraint) alteration() {}
func (SetDefault) alteration()       {}
func (SetNotNull) alteration()       {}
func (AddSequence) alteration()      {}
func (AlterIdentity) alteration()    {}
func (DropIdentity) alteration()     {}

// alterations parses a list of them, or returns nil if none is at the cursor.
func (p *parser) alterations(target Altered) *AlterTable {
	first := p.alteration(target)
	if first == nil {
		return nil
	}
	s := &AlterTable{Altered: target, Changes: []Alteration{first}}
	for p.accept(",") {
		next := p.alteration(target)
		if next == nil {
			p.refuse(unsupportedAlterations)
			p.syntaxError()
		}
		s.Changes = append(s.Changes, next)
	}
	return s
}

// alteration leaves the cursor where it is if it returns nil.
func (p *parser) alteration(target Altered) Alteration {
	start := p.at
	switch {
	case p.accept("add"):
		name := p.constraintName()
		p.refuse(unsupportedTableConstraints)
		if p.isKey() {
			return p.key(name, nil)
		}
		if name != "" || p.is("check", "(") {
			return p.check(name)
		}
	case p.accept("drop", "constraint"):
		s := DropConstraint{IfExists: p.ifExists(), Name: p.columnName().Name}
		p.cascade()
		return s
	case p.accept("rename", "constraint"):
		from := p.columnName().Name
		p.expect("to")
		return RenameConstraint{from, p.columnName().Name}
	case p.is("alter", "constraint"):
	case p.accept("alter"):
		p.accept("column")
		if change := p.columnAlteration(p.columnName()); change != nil {
			return change
		}
	}
	p.at = start
	return p.columnChange(target)
}

func (p *parser) columnAlteration(column Name) Alteration {
	switch {
	case p.accept("type"), p.accept("set", "data", "type"):
		return p.setType(column)
	case p.accept("set", "default"):
		return SetDefault{column, new(p.expr(p.find(func() bool { return p.is(",") })))}
	case p.accept("drop", "default"):
		return SetDefault{Column: column}
	case p.accept("set", "not", "null"):
		return SetNotNull{column, true}
	case p.accept("drop", "not", "null"):
		return SetNotNull{column, false}
	case p.accept("drop", "identity"):
		return DropIdentity{column, p.ifExists()}
	case p.accept("add", "generated"):
		return p.identity(column)
	case p.is("set", "("), p.is("reset", "("):
		return p.setColumnOptions(column)
	}
	s, start := AlterIdentity{Column: column}, p.at
	p.clauses(func() (name string) {
		at := p.at
		if p.accept("set", "generated") {
			s.Generated = p.generated()
			return "GENERATED"
		}
		if p.is("restart") || p.accept("set") {
			if name = p.sequenceOption(&s.Options, true); name == "" {
				p.at = at
			}
		}
		return name
	})
	if p.at == start {
		return nil
	}
	return s
}

func (p *parser) generated() string {
	if p.accept("always") {
		return "ALWAYS"
	}
	p.expect("by", "default")
	return "BY DEFAULT"
}

// identity parses what follows GENERATED.
func (p *parser) identity(column Name) AddSequence {
	s := AddSequence{Column: column, Generated: p.generated()}
	if p.expect("as", "identity"); p.accept("(") {
		s.Options = p.sequenceOptions(true)
		p.expect(")")
	}
	return s
}

var serialTypes = map[string]types.Kind{
	"smallserial": types.Int2, "serial2": types.Int2, "serial": types.Int4, "serial4": types.Int4, "bigserial": types.Int8, "serial8": types.Int8,
}

// serialType parses a column's type if it is a serial one.
func (p *parser) serialType(c *Column) bool {
	kind, serial := serialTypes[p.peek().word]
	if !serial {
		return false
	}
	if at := p.next().start; p.isAny("[", "array") {
		fail(at, sqlerr.Unsupported("an array of serial"))
	}
	c.Type = new(types.Of(kind))
	return true
}
