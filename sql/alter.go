package sql

import "acidgate/sql/sqlerr"

func (p *parser) drop() Statement {
	verb := p.next()
	switch {
	case p.accept("catalog"):
		return &DropCatalog{IfExists: p.ifExists(), Catalog: p.catalogName(), Cascade: p.cascade()}
	case p.isAny("database", "schema"):
		s := &DropDatabase{Schema: p.next().word == "schema"}
		s.IfExists = p.ifExists()
		s.Databases = list(p, p.databaseName)
		s.Cascade = p.cascade()
		return s
	case p.isAny("table", "view"):
		s := &Drop{View: p.next().word == "view"}
		s.IfExists = p.ifExists()
		s.Names = list(p, p.tableName)
		s.Cascade = p.cascade()
		p.accept("purge") // there is no trash to skip
		return s
	}
	p.refuseObject(verb)
	return nil
}

func (p *parser) truncate() *Truncate {
	p.expect("truncate")
	p.accept("table")
	s := &Truncate{Tables: list(p, p.relation)}
	if len(s.Tables) == 1 {
		s.Partition = p.partition(false)
	}
	if s.RestartIdentity = p.is("restart"); p.acceptAny("restart", "continue") {
		p.expect("identity")
	}
	p.cascade() // No foreign key is enforced.
	return s
}

func (p *parser) alter() Statement {
	verb := p.next()
	switch {
	case p.accept("system", "take", "over", "locations"):
		return &TakeOver{}
	case p.accept("catalog"):
		return p.alterCatalog()
	case p.isAny("database", "schema"):
		return p.alterDatabase()
	case !p.isAny("table", "view"):
		p.refuseObject(verb)
	}
	target := Altered{View: p.next().word == "view"}
	target.MissingOK = p.ifExists()
	target.Table = p.relation()
	switch {
	case p.is("add", "partition"), p.is("add", "if", "not", "exists", "partition"):
		return p.addPartitions(target)
	case p.is("drop", "partition"), p.is("drop", "if", "exists", "partition"):
		return p.dropPartitions(target)
	case p.accept("rename", "to"):
		return &Rename{Altered: target, To: p.tableName()}
	case p.accept("set", "schema"):
		return p.setSchema(target)
	case p.accept("recover", "partitions"):
		return &Repair{Altered: target, Add: true}
	case p.accept("move", "to"):
		return p.moveTable(target)
	case p.is("set", "location"):
		fail(p.peek().start, sqlerr.Unsupported("ALTER TABLE ... SET LOCATION").WithHint("Use ALTER TABLE ... MOVE TO, which takes the files along."))
	}
	if s := p.alterations(target); s != nil {
		return s
	}
	if c, found := p.propertyChange(); found {
		return &AlterProperties{Altered: target, Properties: c.Properties, Unset: c.Unset, IfExists: c.IfExists}
	}
	if partition := p.partition(true); p.accept("compact") {
		return p.compact(target, partition)
	}
	p.refusePartitionColumns()
	p.refuse(unsupportedAlterations)
	if otherAlterations[p.peek().word] {
		end := p.at + 1
		if p.ahead(1).kind == tokWord {
			end++
		}
		fail(p.peek().start, sqlerr.Unsupported("ALTER TABLE ... %s", p.phrase(p.at, end)))
	}
	p.syntaxError()
	return nil
}

func (p *parser) addPartitions(target Altered) *AddPartitions {
	p.expect("add")
	s := &AddPartitions{Altered: target, IfNotExists: p.ifNotExists()}
	for p.is("partition") || p.is(",", "partition") && p.accept(",") {
		s.Partitions = append(s.Partitions, p.partition(false))
		if p.is("location") {
			fail(p.peek().start, sqlerr.Unsupported("LOCATION of a partition"))
		}
	}
	return s
}

func (p *parser) dropPartitions(target Altered) *DropPartitions {
	p.expect("drop")
	s := &DropPartitions{Altered: target, IfExists: p.ifExists()}
	for p.is("partition") || p.is(",", "partition") && p.accept(",") {
		s.Partitions = append(s.Partitions, p.partition(false))
	}
	p.accept("purge")
	return s
}

func (p *parser) setSchema(target Altered) *Rename {
	in := p.databaseName()
	to := &RelationName{Catalog: in.Catalog, Database: in.Name, Name: target.Table.Name, Location: in.Location}
	return &Rename{Altered: target, To: to, SetSchema: true}
}
