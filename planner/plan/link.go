package plan

import "acidgate/acid/catalog"

// Link is a filter of a scan whose values are known only once the statement runs. Like a
// filter, it holds for every row that the statement needs, and may be left unused.
type Link struct {
	// Column is a place in the scan's Columns.
	Column int
	Op     catalog.FilterOp
	// OrNull lets NULL pass too.
	OrNull bool
	Source Source
}

// Source is where the values of a Link come from: a ScanColumn, a RelationColumn, a Scalar or a Leaders.
type Source interface{ isSource() }

// ScanColumn is the values that another scan gives. They include those of the other side of a join.
type ScanColumn struct {
	Scan   *Scan
	Column int
}

// RelationColumn is the values of a column that is computed.
type RelationColumn struct {
	Relation *Relation
	Column   int
}

// Scalar is the value of an expression that has subqueries, and no columns outside them.
type Scalar struct{ Expr Expr }

// Leaders is the value that a key has in the last of the rows that a query wants. Only
// rows that sort no later count, for ORDER BY with LIMIT, and for a lone min or max.
type Leaders struct {
	Query *Query
	Key   SortKey
}

func (ScanColumn) isSource()     {}
func (RelationColumn) isSource() {}
func (Scalar) isSource()         {}
func (Leaders) isSource()        {}

// Residue is conditions on a scan's rows alone, of which Filters leave some part out.
type Residue struct {
	// Relation is the one whose columns the conditions read.
	Relation   *Relation
	Conditions []Expr
}
