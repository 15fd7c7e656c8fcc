package plan

import (
	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// Statement is a bound SELECT, INSERT, UPDATE, DELETE, MERGE or COPY FROM.
type Statement struct {
	// Params are the types of $1, $2 and so on.
	Params []types.Type
	// Columns are what the client receives. ReturnsRows tells a result of no
	// columns from no result.
	Columns     []Column
	ReturnsRows bool

	// Query yields Columns and then the identities of RowLocks; or, for a
	// Write, the layout that Write describes.
	Query    *Query
	Write    *Write
	RowLocks []RowLock

	// Scans are all the scans in Query.
	Scans []*Scan
	// Relations are the tables and views that the statement's own text
	// names, by the name as written. CREATE VIEW stores them.
	Relations map[string]catalog.ID
	// Views are all the views that were expanded.
	Views []*catalog.Table
	// Uses are the privileges that running the statement takes.
	Uses []Use
}

// Use is the privileges, all of which are needed, on one table or view.
type Use struct {
	Table      catalog.ID
	Privileges catalog.Privileges
	// Through is the view that names the table, and whose owner needs them. It
	// is 0 for a name in the statement itself.
	Through catalog.ID
	// Past says that the table's history is read.
	Past bool
}

// Column is a column of a result.
type Column struct {
	types.Field
	// Table and Number say which column of a table it is, if any. Number
	// counts from 1.
	Table  catalog.ID
	Number int
}

// RowLock is one table of SELECT ... FOR UPDATE.
type RowLock struct {
	Table *catalog.Table
	// Identity is the place in Query.Columns of the row's IdentityColumns.
	Identity int
	NoWait   bool
}

// Action is what a Write does with one row of its query.
type Action int16

// The actions.
const (
	Insert Action = iota + 1
	Update
	Delete
)

// Write is the one sink of INSERT, UPDATE, DELETE, MERGE and COPY FROM.
//
// The sink enforces NOT NULL, the checks and Keys on new rows. If the query
// names one existing row twice, MERGE fails with 21000, and UPDATE and DELETE
// ignore the repeat.
type Write struct {
	// Verb is INSERT, UPDATE, DELETE, MERGE or COPY.
	Verb  string
	Table *catalog.Table
	// Name is the table's qualified name.
	Name string
	// Target is the scan that finds the rows to change; nil if there is none.
	Target *Scan
	// Inserts is true if some row may have the action Insert.
	Inserts bool
	// Overwrite replaces the table, or the partition that StaticPartition
	// names in full, or else each partition that receives a row.
	Overwrite bool
	// AnyOrder says that nothing shows the order in which old rows are changed, as RETURNING and nextval would.
	AnyOrder bool
	// Keys are those of which it may give two rows one value.
	Keys []*catalog.Key
	// Conflict is nil without ON CONFLICT.
	Conflict *Conflict
	// StaticPartition are the values of the leading partition columns that a
	// PARTITION clause fixes. The new rows hold them too.
	StaticPartition []types.Value

	// Action is every row's action, unless ActionColumn holds each row's as
	// a smallint.
	Action Action
	// The places in the query's columns where each part starts, or -1 if it
	// is absent: the action; the old row's IdentityColumns; the new row, in
	// the table's column order and types; one boolean for each of
	// Table.Checks, where false is a violation; the statement's Columns.
	ActionColumn, Identity, Row, Checks, Returning int

	// Input are the places in Table.Columns of the columns that COPY reads.
	Input []int
}
