package sql

// StatementsExtension is the one extension of PostgreSQL's that is built in.
const StatementsExtension = "pg_stat_statements"

// Extension is CREATE, ALTER, DROP or COMMENT ON of the StatementsExtension. None of them changes anything.
type Extension struct {
	source
	// Tag is the command tag.
	Tag string
}

// extensionStatement returns nil if the statement is not about that extension alone.
func (p *parser) extensionStatement() Statement {
	start, s := p.at, &Extension{Tag: p.phrase(p.at, min(p.at+2, p.last()))}
	switch {
	case p.accept("create", "extension"):
		if p.ifNotExists(); p.acceptExtension() {
			p.extensionOptions()
			return s
		}
	case p.accept("alter", "extension") && p.acceptExtension() && p.accept("update"):
		if p.accept("to") {
			p.extensionVersion()
		}
		return s
	case p.accept("drop", "extension"):
		if p.ifExists(); p.acceptExtension() && !p.is(",") {
			p.cascade()
			return s
		}
	case p.accept("comment", "on", "extension") && p.acceptExtension():
		if p.expect("is"); !p.accept("null") {
			p.stringValue()
		}
		return &Extension{Tag: "COMMENT"}
	}
	p.at = start
	return nil
}

func (p *parser) acceptExtension() bool {
	if p.source(p.peek()) == `"`+StatementsExtension+`"` {
		p.next()
		return true
	}
	return p.accept(StatementsExtension)
}

func (p *parser) extensionOptions() {
	for p.accept("with"); ; {
		switch {
		case p.accept("schema"):
			p.label()
		case p.accept("version"):
			p.extensionVersion()
		case !p.accept("cascade"):
			return
		}
	}
}

func (p *parser) extensionVersion() {
	if p.isString() {
		p.stringValue()
	} else {
		p.label()
	}
}
