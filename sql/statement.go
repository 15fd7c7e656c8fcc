// Package sql turns text into statements. PostgreSQL's grammar is pg_query's;
// Hive's statements and clauses are parsed here, and the queries, expressions
// and types inside them are handed to pg_query.
//
// Every Location, in our structs and in pg_query's nodes, and every error
// position is a byte offset in the text that Parse was given. No text reaches
// pg_query before its depth is known to be bounded, so no tree is deeper than
// a small multiple of maxDepth.
package sql

import pg "github.com/pganalyze/pg_query_go/v5"

// Statement is one parsed statement: a pointer to a struct of this package.
type Statement interface {
	// Text returns the statement as it was typed, without its semicolon.
	Text() string
	setText(string)
}

type source struct{ text string }

// Text returns the statement as it was typed, without its semicolon.
func (s *source) Text() string { return s.text }

func (s *source) setText(text string) { s.text = text }

// Select is SELECT, VALUES or TABLE.
type Select struct {
	source
	Stmt *pg.SelectStmt
}

// LocksRows reports whether the query ends with FOR UPDATE or the like.
func (s *Select) LocksRows() bool { return len(s.Stmt.LockingClause) > 0 }

// Node returns the query as a part of another.
func (s *Select) Node() *pg.Node { return &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: s.Stmt}} }

// Update is UPDATE.
type Update struct {
	source
	Stmt *pg.UpdateStmt
}

// Delete is DELETE.
type Delete struct {
	source
	Stmt *pg.DeleteStmt
}

// Insert is every INSERT.
type Insert struct {
	source
	Stmt      *pg.InsertStmt
	Overwrite bool
	Partition []PartitionValue
}

// PartitionValue is one item of a PARTITION clause.
type PartitionValue struct {
	Column string
	// Value is nil for a dynamic partition column, which only INSERT has.
	Value    *pg.Node
	Location int
}

// Merge is every MERGE.
type Merge struct {
	source
	Stmt *pg.MergeStmt
	// BySource says of each WHEN clause whether it is NOT MATCHED BY SOURCE.
	// Stmt has such a clause as MATCHED.
	BySource  []bool
	Returning []*pg.Node
}

// Explain is EXPLAIN of a query, INSERT, UPDATE, DELETE, MERGE or EXECUTE.
type Explain struct {
	source
	Statement Statement
	ExplainOptions
}

// ExplainOptions choose what EXPLAIN does and shows. Without Summary or NoSummary, it sums up only if it analyzes.
type ExplainOptions struct {
	Analyze, Verbose, JSON                bool
	NoTiming, NoCosts, Summary, NoSummary bool
}

// Use is USE, or USE CATALOG if the name of the database is empty.
type Use struct {
	source
	Database DatabaseName
}

// DatabaseName is [catalog.]database. An empty part means the current one.
type DatabaseName struct {
	Catalog, Name string
	Location      int
}

// Set is Hive's SET, whose key has a dot in it and whose value needs no
// quotes. Other settings, and SET a.b TO x, are a SetVariable.
type Set struct {
	source
	// Key is in lower case.
	Key, Value string
	// Show is true for SET key, which asks for the value.
	Show bool
	// Local is true for SET LOCAL.
	Local bool
}

// LockMode is one of Hive's lock types, by its name.
type LockMode string

// The lock modes.
const (
	SharedRead  LockMode = "SHARED_READ"
	SharedWrite LockMode = "SHARED_WRITE"
	ExclWrite   LockMode = "EXCL_WRITE"
	Exclusive   LockMode = "EXCLUSIVE"
)

// Lock is LOCK TABLE in Hive's or PostgreSQL's spelling.
type Lock struct {
	source
	Tables []*RelationName
	// Partition is set only if there is one table.
	Partition []PartitionValue
	Mode      LockMode
	NoWait    bool
}

// ShowLocks is SHOW LOCKS, of a database, a table, a partition or everything.
type ShowLocks struct {
	source
	Database  *DatabaseName
	Table     *RelationName
	Partition []PartitionValue
}

// ShowTransactions is SHOW TRANSACTIONS.
type ShowTransactions struct{ source }

// AbortTransactions is ABORT TRANSACTIONS.
type AbortTransactions struct {
	source
	IDs []int64
}
