// Package catalog owns the definitions of catalogs, databases, tables, views
// and roles, and the rights to them. A definition that has been handed out never changes: DDL makes a new
// one, so a snapshot can keep the old.
package catalog

import (
	"iter"
	"slices"
	"time"

	"acidgate/sql"
	"acidgate/sql/types"
)

// The names that exist from the start.
const (
	DefaultCatalog  = "hive"
	DefaultDatabase = "public"
	// DefaultDatabaseAlias is Hive's name for DefaultDatabase.
	DefaultDatabaseAlias = "default"
)

// ID names a catalog, database, table or view for good. It is never reused.
type ID uint64

// ColumnID names a column within its table. It is never reused.
type ColumnID uint32

// Shape numbers the lists of columns that a table has had, from 0.
type Shape uint32

// Properties are an object's TBLPROPERTIES or DBPROPERTIES.
type Properties map[string]string

// Secrets are the encrypted values of an object's secret properties, by key.
// Its Properties hold only a mask for each, so they are safe to show.
type Secrets map[string]string

// Catalog is what a Postgres client sees as a database.
type Catalog struct {
	ID         ID
	Name       string
	Comment    string
	Properties Properties
	Secrets    Secrets
}

// Database is what a Postgres client sees as a schema.
type Database struct {
	ID      ID
	Catalog ID
	Name    string
	Comment string
	// Location is empty unless the user named one.
	Location   string
	Properties Properties
	Secrets    Secrets
	// Temporary is true for the database that holds one session's temporary tables.
	Temporary bool
}

// Table is a relation: a table, a view or a sequence.
type Table struct {
	ID       ID
	Kind     RelationKind
	Database ID
	Name     string
	Comment  string
	// Columns are the data columns, and then the partition columns.
	Columns []Column
	// PartitionColumns is how many of the last Columns partition the table.
	PartitionColumns int
	// Bucketing is nil for an unbucketed table.
	Bucketing *Bucketing
	Checks    []Check
	Keys      []Key
	// Transactional is false for a classic table.
	Transactional bool
	// FileFormat names the format of its data files. It is empty for ORC.
	FileFormat string
	// External says that the files are someone else's, and are only read.
	External bool
	// AbortedWrites are the write ids that had aborted when the table was
	// adopted. Their directories may still be there.
	AbortedWrites []int64
	// Location is a URI, or a path relative to the data directory, so that
	// the data directory can be moved.
	Location   string
	Properties Properties
	Secrets    Secrets
	Created    time.Time
	// Move names the move that gave the table its Location, or is 0. Two
	// endpoints can spell a location alike.
	Move ID
	// Temporary is that of its database. Only such a table has an OnCommit.
	Temporary bool
	OnCommit  OnCommit
	// LastColumnID is the highest ColumnID that the table ever had.
	LastColumnID ColumnID
	// Shape counts the changes to the table's columns. PlainShape is the first
	// whose files can be read rightly without knowing of those changes.
	Shape, PlainShape Shape
	// View and Sequence are set for relations of those kinds.
	View     *View
	Sequence *Sequence
}

// Column is a column of a table or view.
type Column struct {
	ID      ColumnID
	Name    string
	Type    types.Type
	NotNull bool
	// Default is the text of an expression, or empty.
	Default string
	// Sequences are those that Default names, by their OIDs, or an identity column's own.
	Sequences []ID
	Identity  Identity
	Comment   string
	// Collation is C, POSIX or empty.
	Collation types.Collation
	// Since is the first Shape that has the column. Initial is its value in the
	// rows from before, as text in UTC, or nil for NULL.
	Since   Shape
	Initial *string
	// NoOldValues says that those rows have no value for it, not even NULL: it got its
	// type or its default while the table had none, in place of a rewrite.
	NoOldValues bool
}

// DefaultsToValue reports whether the column has a default other than NULL.
func (c *Column) DefaultsToValue() bool { return c.Default != "" && !sql.IsNull(c.Default) }

// Bucketing is a table's CLUSTERED BY clause.
type Bucketing struct {
	Columns []ColumnID
	Count   int
	// Version is Hive's bucketing_version: 1 or 2.
	Version  int
	SortedBy []SortColumn
}

// SortColumn is one key of SORTED BY.
type SortColumn struct {
	Column     ColumnID
	Descending bool
}

// Check is a CHECK constraint.
type Check struct {
	Name string
	// Expr is the text of a boolean expression over the table's columns.
	Expr       string
	Unenforced bool
	Comment    string
}

// View is a stored query. Its Table's Columns name the results.
type View struct {
	// Query is the text of a SELECT.
	Query string
	// Relations pins each table or view that Query names, by the name as it
	// is written there, so that the view reads the same ones under any search
	// path, and so that they cannot be dropped from under it. One in a regclass
	// literal is there by its OID.
	Relations map[string]ID
	// Widths gives the number of columns that each of Relations had. Query
	// does not see those added since.
	Widths map[ID]int
	// Known gives those columns as they were, with ID, Name and Type, for each of
	// Relations whose columns have changed since. Query goes on seeing them so.
	Known map[ID][]Column
}

// DataColumns returns the columns that files hold.
func (t *Table) DataColumns() []Column { return t.Columns[:len(t.Columns)-t.PartitionColumns] }

// PartitionKey returns the columns that directory names hold.
func (t *Table) PartitionKey() []Column { return t.Columns[len(t.Columns)-t.PartitionColumns:] }

// ColumnIndex returns the place in Columns of the named column, or -1.
func (t *Table) ColumnIndex(name string) int {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return i
		}
	}
	return -1
}

// SameColumns reports whether two definitions agree in their columns' ids, names, types and order.
func SameColumns(a, b *Table) bool {
	return slices.EqualFunc(a.Columns, b.Columns, func(x, y Column) bool { return x.ID == y.ID && x.Name == y.Name && x.Type.Equal(y.Type) })
}

// Reader is the catalog as one statement sees it. A look-up returns nil for
// what does not exist, and a list is sorted by name.
type Reader interface {
	Catalog(name string) *Catalog
	CatalogByID(id ID) *Catalog
	Catalogs() []*Catalog
	// Database also finds DefaultDatabase by DefaultDatabaseAlias.
	Database(catalog ID, name string) *Database
	DatabaseByID(id ID) *Database
	Databases(catalog ID) []*Database
	Table(database ID, name string) *Table
	TableByID(id ID) *Table
	Tables(database ID) []*Table
	// TablesFrom yields a database's tables in the order of their names, from the first that is not less than a given one.
	// PartsFrom does the same by the names of their keys and checks.
	TablesFrom(database ID, first string) iter.Seq2[string, *Table]
	PartsFrom(database ID, first string) iter.Seq2[string, *Table]
	// Parts returns a table's, which must not be changed. TableOfPart is nil if no part has that OID.
	Parts(table ID) []Part
	TableOfPart(oid uint32) *Table
	// Dependents returns the views that read a table or view, oldest first.
	Dependents(id ID) []*Table
	// Users returns the tables and sequences that have the id among their Needs, oldest first.
	Users(id ID) []*Table
	Role(name string) *Role
	RoleByID(id RoleID) *Role
	Roles() []*Role
	// Rights gives an object that has no record to Admin.
	Rights(object ID) Rights
	// RecordedRights is sorted by object.
	RecordedRights() []*Rights
}
