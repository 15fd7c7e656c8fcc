package sql

import "acidgate/sql/sqlerr"

func (p *parser) describe() Statement {
	p.next()
	s := &Describe{}
	// A table may be called formatted.
	if next := p.ahead(1); next.kind != tokEnd && next.word != "." {
		if p.isAny("database", "schema", "catalog") {
			return p.describeParent()
		}
		if p.is("function") {
			fail(p.peek().start, sqlerr.Unsupported("DESCRIBE %s", p.phrase(p.at, p.at+1)))
		}
		p.accept("table")
		s.Formatted = p.acceptAny("formatted", "extended")
	}
	s.Table = p.tableName()
	if p.peek().kind == tokWord {
		fail(p.peek().start, sqlerr.Unsupported("DESCRIBE of one column or partition"))
	}
	return s
}

func (p *parser) show() Statement {
	start := p.at
	p.expect("show")
	switch {
	case p.ahead(1).word == ".":
		// A setting, whatever its first part.
	case p.acceptAny("databases", "schemas"):
		s := &ShowDatabases{}
		if p.acceptAny("in", "from") {
			s.Catalog = new(p.catalogName())
		}
		s.Pattern = p.pattern()
		return s
	case p.accept("catalogs"):
		return &ShowCatalogs{Pattern: p.pattern()}
	case p.isAny("tables", "views"):
		s := &ShowTables{Views: p.next().word == "views"}
		if p.acceptAny("in", "from") {
			s.Database = p.databaseName()
		}
		s.Pattern = p.pattern()
		return s
	case p.accept("columns"):
		return p.showColumns()
	case p.accept("partitions"):
		return &ShowPartitions{Table: p.tableName(), Partition: p.partition(false)}
	case p.accept("files"):
		return &ShowFiles{Table: p.tableName(), Partition: p.partition(false)}
	case p.accept("tblproperties"):
		s := &ShowProperties{Table: p.tableName()}
		if p.accept("(") {
			s.Key = new(p.propertyKey())
			p.expect(")")
		}
		return s
	case p.accept("create"):
		if !p.accept("view") {
			p.expect("table")
		}
		return &ShowCreate{Table: p.tableName()}
	case p.accept("locks"):
		return p.showLocks()
	case p.accept("transactions"):
		return &ShowTransactions{}
	case p.accept("compactions"):
		return p.showCompactions()
	case p.accept("timeline"):
		return &ShowTimeline{Table: p.tableName()}
	}
	p.at = start
	return p.postgres()
}

// pattern parses an optional [LIKE] 'pattern'.
func (p *parser) pattern() *string {
	if p.accept("like") || p.isString() {
		return new(p.stringValue())
	}
	return nil
}

func (p *parser) showColumns() *ShowColumns {
	if !p.acceptAny("in", "from") {
		p.syntaxError()
	}
	s := &ShowColumns{Table: p.tableName()}
	if s.Table.Database == "" && p.acceptAny("in", "from") {
		database := p.databaseName()
		s.Table.Catalog, s.Table.Database = database.Catalog, database.Name
	}
	s.Pattern = p.pattern()
	return s
}

func (p *parser) showLocks() *ShowLocks {
	s := &ShowLocks{}
	alone := p.ahead(1).kind == tokEnd
	switch {
	case p.done(), alone && p.is("extended"):
	case !alone && p.ahead(1).word != "." && p.acceptAny("database", "schema"):
		s.Database = new(p.databaseName())
	default:
		s.Table = p.tableName()
		s.Partition = p.partition(false)
	}
	p.accept("extended") // every column is always shown
	return s
}
