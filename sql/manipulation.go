package sql

import (
	"acidgate/sql/sqlerr"
)

// manipulation parses INSERT and MERGE, and whatever else is PostgreSQL's.
func (p *parser) manipulation() Statement {
	start := p.at
	if p.is("with") {
		p.at = p.find(func() bool {
			return p.isAny("select", "returning") || p.is("insert", "into") || p.is("insert", "overwrite") || p.is("merge", "into")
		})
	}
	switch p.peek().word {
	case "insert":
		return p.insert(start)
	case "merge":
		return p.merge(start)
	}
	p.at = start
	return p.postgres()
}

// insert takes Hive's clauses out of the INSERT at the cursor. The statement,
// with any WITH, begins at the place start.
func (p *parser) insert(start int) *Insert {
	if p.at == 0 {
		if plain := p.plainInsert(); plain != nil {
			return &Insert{Stmt: plain}
		}
		p.at = 0
	}
	verb := p.next()
	s := &Insert{Overwrite: p.is("overwrite")}
	if s.Overwrite {
		p.edit(p.next(), "INTO")
		if p.is("local", "directory") || p.is("directory") && p.ahead(1).kind == tokString {
			fail(verb.start, sqlerr.Unsupported("INSERT OVERWRITE DIRECTORY").WithHint("Use COPY ... TO STDOUT."))
		}
	} else {
		p.expect("into")
	}
	if p.accept("table") {
		p.hide(p.at - 1)
	}
	for p.label(); p.accept("."); {
		p.label()
	}
	if p.accept("as") {
		p.label()
	}
	clause := p.at
	s.Partition = p.partition(true)
	p.hide(clause)
	if s.Overwrite && p.is("if", "not", "exists") {
		fail(p.peek().start, sqlerr.Unsupported("INSERT OVERWRITE ... IF NOT EXISTS"))
	}
	p.at = start
	if s.Stmt = p.handOver("", p.last()).GetInsertStmt(); s.Stmt == nil {
		p.unexpected(verb)
	}
	return s
}

// merge takes out of the MERGE at the cursor what PostgreSQL 16 lacks.
func (p *parser) merge(start int) *Merge {
	verb := p.peek()
	s := &Merge{}
	for {
		p.at = p.find(func() bool { return p.isAny("when", "returning") })
		if !p.accept("when") {
			break
		}
		bySource := p.is("not", "matched", "by", "source")
		if bySource {
			p.edit(p.peek(), "")
		}
		if p.accept("not", "matched", "by") {
			if !p.acceptAny("source", "target") {
				p.syntaxError()
			}
			p.hide(p.at - 2)
		}
		s.BySource = append(s.BySource, bySource)
	}
	end := p.at
	p.at = start
	s.Stmt = p.handOver("", end).GetMergeStmt()
	if s.Stmt == nil || len(s.Stmt.MergeWhenClauses) != len(s.BySource) {
		p.unexpected(verb)
	}
	if p.is("returning") {
		s.Returning = p.handOver("DELETE FROM t ", p.last()).GetDeleteStmt().GetReturningList()
	}
	return s
}

// query parses the tokens up to the place end as a SELECT, VALUES or TABLE.
func (p *parser) query(end int) *Select {
	first := p.peek()
	if p.is("execute") {
		fail(first.start, sqlerr.Unsupported("AS EXECUTE"))
	}
	if !p.isAny("select", "values", "table", "with", "(") {
		p.syntaxError()
	}
	s := &Select{Stmt: p.handOver("", end).GetSelectStmt()}
	if s.Stmt == nil {
		fail(first.start, sqlerr.New(sqlerr.SyntaxError, "AS must be followed by a query"))
	}
	s.setText(p.text[first.start:p.tokens[end-1].end])
	return s
}

func (p *parser) explain() *Explain {
	p.expect("explain")
	s := &Explain{}
	switch p.ahead(1).word {
	case "select", "values", "table", "with", "(":
	default:
		if p.accept("(") {
			for p.explainOption(s); p.accept(","); {
				p.explainOption(s)
			}
			p.expect(")")
		}
	}
	s.Analyze = p.acceptAny("analyze", "analyse") || s.Analyze
	s.Verbose = p.acceptAny("verbose", "extended") || s.Verbose
	first := p.peek()
	switch {
	case p.isAny("create", "declare", "refresh", "formatted", "dependency", "authorization", "locks", "vectorization", "cbo", "ast"):
		fail(first.start, sqlerr.Unsupported("EXPLAIN %s", p.phrase(p.at, p.at+1)))
	case !startsPlan[first.word] && first.word != "execute":
		p.syntaxError()
	}
	s.Statement = p.statement()
	return s
}

// explainDetails are the options that ask for figures which our plans do not have.
var explainDetails = wordSet("settings buffers wal")

var booleans = map[string]bool{"true": true, "on": true, "1": true, "false": false, "off": false, "0": false}

func (p *parser) explainOption(s *Explain) {
	option := p.label()
	value := "true"
	switch {
	case p.isString():
		value = foldCase(p.stringValue())
	case !p.isAny(",", ")"):
		value = foldCase(p.source(p.next()))
	}
	on, isBoolean := booleans[value]
	switch name := option.Name; {
	case name == "format" && (value == "text" || value == "json"):
		s.JSON = value == "json"
		return
	case name == "format" && (value == "xml" || value == "yaml"), name == "generic_plan" && on:
		fail(option.Location, sqlerr.Unsupported("EXPLAIN (%s %s)", name, value))
	case name == "format":
		fail(option.Location, sqlerr.New(sqlerr.InvalidParameterValue, `unrecognized value for EXPLAIN option "format": "%s"`, value))
	case name == "analyze" || name == "analyse":
		s.Analyze = on
	case name == "verbose":
		s.Verbose = on
	case name == "timing":
		s.NoTiming = !on
	case name == "costs":
		s.NoCosts = !on
	case name == "summary":
		s.Summary, s.NoSummary = on, !on
	case !explainDetails[name] && name != "generic_plan":
		fail(option.Location, sqlerr.New(sqlerr.SyntaxError, `unrecognized EXPLAIN option "%s"`, name))
	}
	if !isBoolean {
		fail(option.Location, sqlerr.New(sqlerr.SyntaxError, "%s requires a Boolean value", option.Name))
	}
}
