package sql

// createTemporary parses what follows CREATE [OR REPLACE]. It returns nil unless
// that is temporary. As in PostgreSQL, LOCAL and GLOBAL mean nothing.
func (p *parser) createTemporary(verb token, orReplace bool) Statement {
	if !p.isAny("local", "global", "temp", "temporary") {
		return nil
	}
	p.acceptAny("local", "global")
	if !p.acceptAny("temp", "temporary") {
		p.syntaxError()
	}
	p.refuse(unsupportedTemporaryKinds)
	switch {
	case p.accept("view"):
		s := p.createView(orReplace)
		s.View.Temporary = true
		return s
	case !orReplace && p.isAny("table", "transactional"):
		s := p.createTable()
		s.Table.Temporary = true
		return s
	}
	p.refuseObject(verb)
	return nil
}

var unsupportedTemporaryKinds = newFeatures("external: CREATE TEMPORARY EXTERNAL TABLE")

// onCommit parses what follows ON COMMIT.
func (p *parser) onCommit() string {
	if p.accept("drop") {
		return "drop"
	}
	action := p.peek().word
	if !p.acceptAny("preserve", "delete") {
		p.syntaxError()
	}
	p.expect("rows")
	return action + " rows"
}
