package sql

import "acidgate/sql/sqlerr"

// LoadData is Hive's LOAD DATA.
type LoadData struct {
	source
	Local, Overwrite bool
	Path             string
	Table            *RelationName
	Partition        []PartitionValue
	// Properties say how to reach the files, and how to read them.
	Properties []Property
}

func (p *parser) loadData() *LoadData {
	p.expect("load", "data")
	s := &LoadData{Local: p.accept("local")}
	if p.is("infile") {
		fail(p.peek().start, sqlerr.Unsupported("LOAD DATA INFILE").WithHint("Use the command gateway load, or LOAD DATA INPATH for a file on the server."))
	}
	p.expect("inpath")
	s.Path, s.Overwrite = p.stringValue(), p.accept("overwrite")
	p.expect("into", "table")
	s.Table, s.Partition = p.tableName(), p.partition(true)
	if p.is("inputformat") {
		fail(p.peek().start, sqlerr.Unsupported("INPUTFORMAT").WithHint("Leave it out: the format is found from the content."))
	}
	if p.accept("with") {
		s.Properties = p.properties(true)
	}
	return s
}
