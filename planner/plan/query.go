// Package plan is the bound, typed form of a statement: what the planner
// makes and what exec runs. It holds none of the user's text but names and
// values.
package plan

import (
	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// Query is a SELECT, or a set operation, with its WITH, ORDER BY and LIMIT.
type Query struct {
	Columns []types.Field
	With    []*CTE

	// Exactly one of Select and SetOp is set.
	Select *Select
	SetOp  *SetOp

	// OrderBy, Limit and Offset apply to a Select only. A set operation that
	// has them is wrapped in a Select.
	OrderBy       []SortKey
	Limit, Offset Expr
	// WithTies also keeps the rows that sort equal to the last one.
	WithTies bool
}

// Select is one SELECT block.
type Select struct {
	// From is a cross product. A later item may refer to an earlier one.
	From  []From
	Where Expr
	// Grouped is true if there is an aggregate, a GROUP BY or a HAVING.
	Grouped bool
	GroupBy []Expr
	// GroupingSets are lists of places in GroupBy; nil for a plain GROUP BY.
	GroupingSets [][]int
	// Aggregates are the Aggregate and Grouping calls that this block
	// computes, wherever they stand: a subquery may hold one.
	Aggregates []Expr
	Having     Expr
	Outputs    []Expr
	Distinct   bool
	DistinctOn []Expr
}

// SetOp combines two queries that have the same column types.
type SetOp struct {
	// Op is UNION, INTERSECT or EXCEPT.
	Op          string
	All         bool
	Left, Right *Query
}

// CTE is a query named in WITH.
type CTE struct {
	Name  string
	Query *Query
	// Recursive is true if Query is a UNION whose right side reads the CTE.
	Recursive bool
}

// From is a *Relation or a *Join.
type From interface{ isFrom() }

// Join joins two items of FROM.
type Join struct {
	// Kind is INNER, LEFT, RIGHT or FULL.
	Kind        string
	Left, Right From
	On          Expr
}

// Relation is a source of rows. Expressions refer to it by pointer.
type Relation struct {
	// Name is what the user called it, for EXPLAIN.
	Name    string
	Columns []types.Field

	// Exactly one of the rest is set.
	Scan  *Scan
	Query *Query
	CTE   *CTE
	// Values are rows of expressions of the column types.
	Values [][]Expr
	// Functions are set-returning calls, read side by side.
	Functions *Functions
}

func (*Join) isFrom()     {}
func (*Relation) isFrom() {}

// Functions are the calls of a function in FROM. Each gives one column; the
// shorter ones are padded with NULL.
type Functions struct {
	Calls []*Call
	// Ordinality adds a last column that counts the rows from 1.
	Ordinality bool
}

// Scan is rows that exec supplies. Exactly one of Table, System, Rows, Input and Fence is set.
type Scan struct {
	// Name is the qualified name of what is read, for EXPLAIN.
	Name string
	// Columns are the columns on offer. For a Table they are its own, and
	// then, if it is transactional, the IdentityColumns.
	Columns []types.Field

	Table *catalog.Table
	// Filters, Links and Residue hold for every row of Table or System that the statement needs.
	Filters []catalog.Filter
	Links   []Link
	Residue Residue
	// MayStop says that the statement may be content with the first few rows.
	MayStop bool
	// Past is nil if Table is read as the snapshot has it.
	Past *Past

	// System is a relation that the planner was handed by its environment.
	System SystemRelation

	// Rows are the constants of a long VALUES list.
	Rows *types.Batch

	// Input stands for the rows that COPY FROM has parsed.
	Input bool

	// Fence is the query of a view that must run apart from the statement, so that
	// nothing outside it is computed on the rows that it hides. It is one Select
	// with only From, Where and Outputs.
	Fence *Query

	// used is nil until a column is.
	used []bool
}

// Use says that the statement reads a column.
func (s *Scan) Use(column int) {
	if s.used == nil {
		s.used = make([]bool, len(s.Columns))
	}
	s.used[column] = true
}

// Omits reports whether a column of a table need not be on offer.
func (s *Scan) Omits(column int) bool { return s.Table != nil && (s.used == nil || !s.used[column]) }

// SystemRelation is a relation computed by the server, such as sys.locks.
type SystemRelation interface {
	Columns() []types.Field
}

// TableOIDColumn is hidden from *, if it is the last of a SystemRelation's columns.
const TableOIDColumn = "tableoid"

// IdentityColumns are the hidden columns that name a row, in the order in
// which scans, writes and row locks carry them: catalog.ColPartition,
// ColWriteID, ColBucket and ColRowID.
var IdentityColumns = []types.Field{
	{Name: "partition", Type: types.Of(types.Text)},
	{Name: "writeid", Type: types.Of(types.Int8)},
	{Name: "bucketid", Type: types.Of(types.Int4)},
	{Name: "rowid", Type: types.Of(types.Int8)},
}

// PlaceInScan returns a column that a Scan of t offers as the table's own scan numbers it.
func PlaceInScan(t *catalog.Table, column int) int {
	if hidden := column - len(t.Columns); hidden >= 0 {
		return catalog.ColPartition - hidden
	}
	return column
}
