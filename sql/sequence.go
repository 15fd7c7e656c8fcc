package sql

import (
	"strings"

	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// SequenceOptions are the options that a statement gives a sequence. Each is nil
// unless it was written.
type SequenceOptions struct {
	Type                    *types.Type
	Start, Increment, Cache *int64
	Min, Max, Restart       *OptionalNumber
	Cycle                   *bool
	Owner                   *ColumnName
	// Name is SEQUENCE NAME, which only an identity column takes.
	Name *RelationName
}

// OptionalNumber has no Value after NO MINVALUE, NO MAXVALUE or a bare RESTART.
type OptionalNumber struct{ Value *int64 }

// ColumnName is table.column. Table is nil for NONE.
type ColumnName struct {
	Table  *RelationName
	Column string
}

// CreateSequence is CREATE SEQUENCE.
type CreateSequence struct {
	source
	Name        *RelationName
	IfNotExists bool
	Options     SequenceOptions
}

// AlterSequence is ALTER SEQUENCE with options.
type AlterSequence struct {
	source
	Altered
	Options SequenceOptions
}

func (p *parser) sequenceStatement() Statement {
	start := p.at
	if p.accept("create") {
		p.acceptAny("local", "global")
		temporary := !p.accept("unlogged") && p.acceptAny("temp", "temporary")
		if p.accept("sequence") {
			s := &CreateSequence{IfNotExists: p.ifNotExists(), Name: p.tableName(), Options: p.sequenceOptions(false)}
			if temporary {
				s.Name.Temporary = true
			}
			return s
		}
		p.at = start
	}
	switch {
	case p.accept("drop", "sequence"):
		return &Drop{Sequence: true, IfExists: p.ifExists(), Names: list(p, p.tableName), Cascade: p.cascade()}
	case !p.accept("alter", "sequence"):
		return nil
	}
	target := Altered{Sequence: true, MissingOK: p.ifExists(), Table: p.tableName()}
	switch {
	case p.accept("owner", "to"):
		return &AlterOwner{Altered: target, Object: Objects{Noun: Tables}, Owner: p.roleName()}
	case p.accept("rename", "to"):
		return &Rename{Altered: target, To: p.tableName()}
	case p.accept("set", "schema"):
		return p.setSchema(target)
	case p.done():
		p.syntaxError()
	}
	return &AlterSequence{Altered: target, Options: p.sequenceOptions(false)}
}

func (p *parser) sequenceOptions(identity bool) (o SequenceOptions) {
	p.clauses(func() string { return p.sequenceOption(&o, identity) })
	return o
}

// sequenceOption parses one option and returns its name, or returns "".
func (p *parser) sequenceOption(o *SequenceOptions, identity bool) string {
	limits := map[string]**OptionalNumber{"minvalue": &o.Min, "maxvalue": &o.Max}
	word := p.peek().word
	switch {
	case p.accept("as"):
		o.Type = new(p.dataType(0))
	case p.accept("start"):
		p.accept("with")
		o.Start = p.bigint()
	case p.accept("restart"):
		if o.Restart = new(OptionalNumber); p.accept("with") || p.peek().kind == tokNumber || p.isAny("-", "+") {
			o.Restart.Value = p.bigint()
		}
	case p.accept("increment"):
		p.accept("by")
		o.Increment = p.bigint()
	case p.accept("cache"):
		o.Cache = p.bigint()
	case p.acceptAny("minvalue", "maxvalue"):
		*limits[word] = &OptionalNumber{p.bigint()}
	case p.is("no", "minvalue"), p.is("no", "maxvalue"):
		p.next()
		word = p.next().word
		*limits[word] = new(OptionalNumber)
	case p.accept("cycle"), p.accept("no", "cycle"):
		o.Cycle = new(word == "cycle")
		return "CYCLE"
	case identity && p.accept("sequence", "name"):
		o.Name = p.tableName()
		return "SEQUENCE NAME"
	case !identity && p.accept("owned", "by"):
		o.Owner = p.ownerColumn()
		return "OWNED BY"
	default:
		return ""
	}
	return strings.ToUpper(word)
}

func (p *parser) ownerColumn() *ColumnName {
	at := p.peek().start
	parts := p.dotted(4)
	if parts[2] != "" {
		return &ColumnName{&RelationName{Catalog: parts[0], Database: parts[1], Name: parts[2], Location: at}, parts[3]}
	}
	if parts[3] != "none" {
		fail(at, sqlerr.New(sqlerr.SyntaxError, "invalid OWNED BY option").WithHint("Specify OWNED BY table.column or OWNED BY NONE."))
	}
	return new(ColumnName)
}

func (p *parser) bigint() *int64 {
	at, sign := p.peek().start, ""
	if p.isAny("-", "+") {
		sign = p.next().word
	}
	if p.peek().kind != tokNumber {
		p.syntaxError()
	}
	v, err := types.ParseText(types.Of(types.Int8), sign+p.source(p.next()), nil)
	if err != nil {
		fail(at, sqlerr.From(err))
	}
	return new(v.Int())
}
