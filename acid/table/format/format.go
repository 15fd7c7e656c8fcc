// Package format is the interface through which a table's data files are read and
// written, and what all formats share: how stored columns fit a table's types.
//
// A file is a list of stripes, and a stripe a list of row groups. A scan reads the
// footer, asks which row groups may hold a wanted row, and decodes columns of runs
// of them. Footers and stripes hold no open file, so they can be cached, and each
// call that reads is given the file's bytes. A format knows nothing of stores,
// checksums, caches or deletes.
//
// Package formats lists the formats, and formattest has the tests that each must pass.
package format

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage/arena"
	"acidgate/storage/datafile"
)

// Format reads and writes one kind of data file. Its errors have a cause from package
// datafile, or are those of the reader or writer that it was given. No content of a
// file may make it panic.
type Format interface {
	// HoldsEvents reports whether its files can be those of a transactional table.
	HoldsEvents() bool
	// CheckProperties refuses a wrong value of a table property that it reads.
	CheckProperties(t *catalog.Table) error
	// Variant spells all of a table's definition that ReadFooter depends on. What has
	// been read under one variant is never used under another.
	Variant(t *catalog.Table) string
	// ReadFooter describes the file in the first size bytes of r.
	ReadFooter(t *catalog.Table, r io.ReaderAt, size int64) (*Footer, error)
	// NewWriter starts a file that has the table's data columns.
	NewWriter(t *catalog.Table, out io.Writer, options WriterOptions) (Writer, error)
}

// Footer describes a file. It never changes, and is safe for concurrent use.
type Footer struct {
	Decoder
	Rows int64
	// Fields are the data columns, in the file's order.
	Fields []Field
	// NoColumns says that the file is whole, and that its rows are single values.
	NoColumns bool
	// Events is nil unless the file holds the events of a transactional table.
	Events  *Events
	Stripes []StripeInfo
	// Stride is the number of rows in each row group but the last of a stripe. It may
	// be 0 if each stripe is one row group.
	Stride int
	// Own says that a gateway wrote the file. If not, its statistics are used only
	// after Stripe.Audit has found them right.
	Own bool
	// DecodedBytes estimates the memory of all its columns, once decoded, and
	// MemoryBytes that which the Footer keeps alive.
	DecodedBytes, MemoryBytes int64
}

// ErrNoColumns refuses a file that has NoColumns.
var ErrNoColumns = errors.New("its rows have no columns")

// Events says where a file has the fields of Hive's events.
type Events struct {
	// These are numbers of columns.
	Operation, WriteID, Bucket, RowID, Writer int
	// NotAllInserts says that the file counts updates or deletes among its events.
	NotAllInserts bool
}

// StripeInfo describes one stripe.
type StripeInfo struct {
	// FirstRow counts the rows of all earlier stripes.
	FirstRow, Rows int64
	// Groups is the number of row groups.
	Groups int
}

// GroupRows returns where the row groups [first, end) of a stripe start in the file,
// and how many rows they hold.
func (f *Footer) GroupRows(stripe, first, end int) (firstRow int64, rows int) {
	info := &f.Stripes[stripe]
	from, to := int64(first)*int64(f.Stride), int64(end)*int64(f.Stride)
	if end >= info.Groups {
		to = info.Rows
	}
	return info.FirstRow + from, int(to - from)
}

// Decoder is a format's own part of a Footer.
//
// A predicate names a column of a type with a sort key, for which
// Field.SharesStatistics holds. A format may always answer that rows may match.
type Decoder interface {
	// StripeMayMatch reports whether some row of a stripe may satisfy all the predicates.
	StripeMayMatch(stripe int, predicates []datafile.Predicate) bool
	// OpenStripe reads what is needed to work on a stripe.
	OpenStripe(r io.ReaderAt, stripe int) (Stripe, error)
}

// Stripe is an open stripe. It is safe for concurrent use, and may keep what its
// calls have loaded. The reader that they get may be a datafile.Gatherer.
type Stripe interface {
	// MatchGroups reports, for each row group, whether some row of it may satisfy all the predicates.
	MatchGroups(r io.ReaderAt, predicates []datafile.Predicate) ([]bool, error)
	// Read returns an array for each selected column, in the layout of its Field's Type.
	Read(r io.ReaderAt, selection Selection) ([]arrow.Array, error)
	// Ranges returns, in any order, the bytes that Read is likely to need for some columns of the row groups [first, end).
	Ranges(r io.ReaderAt, columns []int, first, end int) ([]datafile.Range, error)
	// Audit reports whether no predicate would rule out one of the values that a column
	// has in the row groups [first, end). Integers among them may have been widened.
	Audit(r io.ReaderAt, column, first, end int, values arrow.Array) (bool, error)
	// IndexedEntries returns the size of the dictionary in which Read can leave a column's strings, or 0.
	IndexedEntries(column int) int
	// MemorySize estimates the memory that it holds now.
	MemorySize() int64
}

// Selection is the part of a stripe that one Read decodes.
type Selection struct {
	// First and End select the row groups [First, End), of which there is at least one.
	First, End int
	// Rows, unless it is 0, narrows that to so many rows, which follow the first Skip. The
	// arrays may then be slices of longer ones.
	Skip, Rows int
	// Only, unless it is nil, lists the rows whose values are needed, in order. The others may then
	// have any value, and Lost may miss theirs. It does not go with Rows.
	Only []uint32
	// Columns are numbers from Fields or Events, in any order. One may be there twice.
	Columns []int
	// Indexed are those of Columns whose strings may come as a Dictionary with Uint8 indices.
	Indexed []int
	// Memory, unless it is nil, may give the arrays their memory.
	Memory *arena.Arena
	// Calendar, if stated, is that of a file that names none.
	Calendar datafile.Calendar
	// Lost, unless it is nil, gains the losses of the read.
	Lost *datafile.Loss
}

// Content is what a file is to hold.
type Content uint8

// The contents. Only a format that HoldsEvents is asked for events.
const (
	BareRows Content = iota
	InsertEvents
	DeleteEvents
)

// WriterOptions are what a file needs beside its table's properties.
type WriterOptions struct {
	Content Content
	// MaxStripeBytes, unless it is 0, bounds what the writer holds in memory.
	MaxStripeBytes int64
}

// Rows are some rows or events that are to be written.
type Rows struct {
	// Columns are the data columns as Stored gives them. Delete events have none.
	Columns []arrow.Array
	// IDs and Writers give each event its row, and the write that made it.
	IDs     manifest.Identities
	Writers []int64
}

// Writer writes one file. It is for one goroutine.
type Writer interface {
	// Write adds at least one row, and keeps nothing of what it is given.
	Write(rows Rows) error
	// Close ends the file. It leaves the underlying writer open.
	Close() error
	// Tallies reports whether Statistics has the lowest and the highest value for columns
	// of a kind, which spares the caller a pass over them.
	Tallies(k types.Kind) bool
	// Statistics describes a data column that it Tallies, by its place, after Close.
	Statistics(place int) datafile.Statistics
}

// InvalidProperty returns the error for the value that a table gives a property.
func InvalidProperty(t *catalog.Table, key string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for table property %q: %q", key, t.Properties[key])
}
