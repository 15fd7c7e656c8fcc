package sql

import "acidgate/sql/sqlerr"

// CommentKind is the word that follows COMMENT ON.
type CommentKind string

// The things that can have a comment.
const (
	OnCatalog    CommentKind = "catalog"
	OnDatabase   CommentKind = "database"
	OnSchema     CommentKind = "schema"
	OnTable      CommentKind = "table"
	OnView       CommentKind = "view"
	OnSequence   CommentKind = "sequence"
	OnColumn     CommentKind = "column"
	OnConstraint CommentKind = "constraint"
)

// Comment is COMMENT ON.
type Comment struct {
	source
	Kind CommentKind
	// Parent names a catalog, database or schema.
	Parent DatabaseName
	// Table names a table or view, and Part a column or constraint of it.
	Table *RelationName
	Part  string
	// Comment is empty to remove it.
	Comment string
}

func (p *parser) comment() Statement {
	start := p.at
	p.expect("comment", "on")
	s := &Comment{Kind: CommentKind(p.next().word)}
	switch at := p.peek().start; s.Kind {
	case OnCatalog:
		s.Parent = DatabaseName{Name: p.catalogName().Name, Location: at}
	case OnDatabase, OnSchema:
		s.Parent = p.databaseName()
	case OnTable, OnView, OnSequence:
		s.Table = p.tableName()
	case OnColumn:
		parts := p.dotted(4)
		if parts[2] == "" {
			fail(at, sqlerr.New(sqlerr.SyntaxError, "column name must be qualified"))
		}
		s.Table, s.Part = &RelationName{Catalog: parts[0], Database: parts[1], Name: parts[2], Location: at}, parts[3]
	case OnConstraint:
		s.Part = p.columnName().Name
		p.expect("on")
		s.Table = p.tableName()
	default:
		p.at = start
		return p.postgres()
	}
	if p.expect("is"); !p.accept("null") {
		s.Comment = p.stringValue()
	}
	return s
}
