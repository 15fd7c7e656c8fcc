package sql

import (
	pg "github.com/pganalyze/pg_query_go/v5"

	"acidgate/sql/types"
)

// Name is an identifier and its place in the text.
type Name struct {
	Name     string
	Location int
}

// Property is one item of TBLPROPERTIES, DBPROPERTIES or WITH.
type Property struct {
	Key, Value string
	Location   int
}

// CreateDatabase is CREATE DATABASE or CREATE SCHEMA.
type CreateDatabase struct {
	source
	Database DatabaseName
	// Schema is true if the statement says SCHEMA.
	Schema      bool
	IfNotExists bool
	Comment     string
	Location    string
	Properties  []Property
	// Owner is nil for the current role.
	Owner *RoleName
}

// DropDatabase is DROP DATABASE or DROP SCHEMA.
type DropDatabase struct {
	source
	Databases []DatabaseName
	// Schema is true if the statement says SCHEMA.
	Schema            bool
	IfExists, Cascade bool
}

// CreateTable is CREATE TABLE.
type CreateTable struct {
	source
	Table       *RelationName
	IfNotExists bool
	// Transactional is true for CREATE TRANSACTIONAL TABLE.
	Transactional bool
	External      bool
	Columns       []Column
	// Checks are those of the columns and of the table, in the text's order.
	Checks []Check
	// Changes are its keys, and the sequences of its columns.
	Changes       []Alteration
	PartitionedBy []Column
	Clustering    *Clustering
	Comment       string
	Location      string
	Properties    []Property
	// OnCommit is empty, "preserve rows", "delete rows" or "drop".
	OnCommit string
	// Like is the table of Hive's LIKE, which copies the layout as well.
	Like *RelationName
	// Query is that of AS, or nil.
	Query  *Select
	NoData bool
}

// Column is a column's definition, or PostgreSQL's LIKE if Like is set.
type Column struct {
	Name
	// Type is nil where only a name was given.
	Type *types.Type
	// HiveType is set if the type names float, which is real to Hive.
	HiveType  *types.Type
	Collation types.Collation
	NotNull   bool
	Default   *Expr
	Comment   string
	Like      *Like
}

// Like is PostgreSQL's LIKE in a column list, and what it includes.
type Like struct {
	Table                                              *RelationName
	Defaults, Constraints, Comments, Identity, Indexes bool
}

// Expr is an expression that is stored as text.
type Expr struct {
	Text string
	Node *pg.Node
	// Location is where Text starts.
	Location int
}

// Check is a CHECK constraint. Its name may be empty.
type Check struct {
	Name       string
	Expr       Expr
	Unenforced bool
}

// Clustering is CLUSTERED BY ... [SORTED BY ...] INTO n BUCKETS.
type Clustering struct {
	Columns  []Name
	SortedBy []SortKey
	Buckets  int64
	// Location is that of the number of buckets.
	Location int
}

// SortKey is one item of SORTED BY.
type SortKey struct {
	Name
	Descending bool
}

// CreateView is CREATE VIEW.
type CreateView struct {
	source
	View                   *RelationName
	OrReplace, IfNotExists bool
	// Columns have names and comments only.
	Columns []Column
	Comment string
	// Options are PostgreSQL's, from WITH (...).
	Properties, Options []Property
	Query               *Select
}

// Drop is DROP TABLE, VIEW or SEQUENCE.
type Drop struct {
	source
	Names                             []*RelationName
	View, Sequence, IfExists, Cascade bool
}

// Truncate is TRUNCATE.
type Truncate struct {
	source
	Tables          []*RelationName
	RestartIdentity bool
	// Partition is set only if there is one table.
	Partition []PartitionValue
}

// Altered is the table or view that an ALTER statement names.
type Altered struct {
	Table *RelationName
	// View is true for ALTER VIEW, and Sequence for ALTER SEQUENCE.
	View, Sequence bool
	// MissingOK is true for ALTER TABLE IF EXISTS.
	MissingOK bool
}

// AddPartitions is ALTER TABLE ... ADD PARTITION.
type AddPartitions struct {
	source
	Altered
	Partitions  [][]PartitionValue
	IfNotExists bool
}

// DropPartitions is ALTER TABLE ... DROP PARTITION.
type DropPartitions struct {
	source
	Altered
	Partitions [][]PartitionValue
	IfExists   bool
}

// AlterProperties is ALTER TABLE ... SET or UNSET TBLPROPERTIES.
type AlterProperties struct {
	source
	Altered
	// Properties have no values if Unset is true.
	Properties      []Property
	Unset, IfExists bool
}

// Rename is ALTER TABLE or ALTER VIEW ... RENAME TO, or SET SCHEMA.
type Rename struct {
	source
	Altered
	// To is in the same database unless it names another.
	To *RelationName
	// SetSchema is true if only the database is to change.
	SetSchema bool
}

// Describe is DESCRIBE of a table or view.
type Describe struct {
	source
	Table *RelationName
	// Formatted is true for FORMATTED and for EXTENDED.
	Formatted bool
}

// ShowDatabases is SHOW DATABASES or SHOW SCHEMAS.
type ShowDatabases struct {
	source
	// Catalog is nil for the current one.
	Catalog *Name
	Pattern *string
}

// ShowTables is SHOW TABLES or SHOW VIEWS.
type ShowTables struct {
	source
	Views    bool
	Database DatabaseName
	Pattern  *string
}

// ShowColumns is SHOW COLUMNS.
type ShowColumns struct {
	source
	Table   *RelationName
	Pattern *string
}

// ShowPartitions is SHOW PARTITIONS.
type ShowPartitions struct {
	source
	Table     *RelationName
	Partition []PartitionValue
}

// ShowProperties is SHOW TBLPROPERTIES, of one key or of all.
type ShowProperties struct {
	source
	Table *RelationName
	Key   *string
}

// ShowCreate is SHOW CREATE TABLE or SHOW CREATE VIEW.
type ShowCreate struct {
	source
	Table *RelationName
}

// ShowFiles is SHOW FILES.
type ShowFiles struct {
	source
	Table     *RelationName
	Partition []PartitionValue
}
