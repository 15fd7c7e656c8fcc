// Package manifest describes what a table holds: the entries of its file list, write
// ids, and the identities of rows and sets of them. It reads and writes nothing.
package manifest

import (
	"cmp"
	"iter"
	"maps"
	"path"
	"slices"

	"acidgate/acid/catalog"
)

// WriteID numbers the writes to one table, from 1. The rows of original files
// have write id 0.
type WriteID int64

// Kind is the role of a file.
type Kind string

// The kinds, as SHOW FILES spells them.
const (
	Base        Kind = "base"
	Delta       Kind = "delta"
	DeleteDelta Kind = "delete_delta"
	// Original is a plain file outside any base or delta: a classic table's,
	// or one from before the table became transactional.
	Original Kind = "original"
)

// File is an entry of a table's file list. It never changes once it has been
// handed out.
type File struct {
	// Path is relative to the table's location.
	Path string
	// Partition is the partition's name, or empty if the table has none.
	Partition string
	Kind      Kind
	// Bucket is the number in the file's name.
	Bucket int
	// MinWriteID and MaxWriteID bound the writes whose events the file holds.
	MinWriteID WriteID
	MaxWriteID WriteID
	// Statement is the last number in a delta's name, or 0 if it has none.
	Statement int
	// Rows counts events: in a delete delta, the rows that it deletes.
	Rows int64
	Size int64
	// Checksums has the CRC-32C of each checksumBlock bytes, as big-endian
	// numbers. Of a file that another system wrote, it is what an examination found.
	Checksums []byte
	// Ranges bound the values of those columns for which that is known.
	Ranges []Range
	// Sequence gives the rows' identities without reading them, if it is set.
	Sequence *Sequence

	// Compacted says that a compaction wrote the file, and not a transaction.
	Compacted bool
	// Commits is set if a flush of the memtable wrote the file; see Writes. It has
	// varints: for each commit, the steps from the last write id and version.
	Commits []byte
	// Plain says that the file holds bare rows, not events. It has a Sequence.
	Plain bool
	// Streaming says that Size is a flushed length, and that more may follow.
	Streaming bool
	// Fields gives the place of each column among the fields of a file that
	// does not carry column ids. A column that is left out has its initial value.
	Fields map[catalog.ColumnID]int
	// Shape is the table's, when the file was written or examined.
	Shape catalog.Shape

	// Audited says that an examination has compared the file's statistics and
	// bloom filters with its values, and Misindexed lists the columns for which
	// they could skip a wanted row. Another writer's are used only after that.
	Audited    bool
	Misindexed []catalog.ColumnID

	// StatementBits says that the bucket field of some row has a statement
	// other than 0. Trino's UPDATE loses or repeats rows beside such a one.
	StatementBits bool
	// CrossBucketDeletes says that it deletes a row of another bucket than its own,
	// which Trino would go on showing.
	CrossBucketDeletes bool
	// Aborted are the writes that have events in the file, and never committed.
	Aborted []WriteID
	// Leftovers are the paths of files that came with an adopted table and hold
	// none of its rows. They stay for as long as this file does.
	Leftovers []string
}

// Sequence says that all rows of a file have its MaxWriteID and one bucket
// field, and that their row ids count up by one.
type Sequence struct {
	Bucket   int32
	FirstRow int64
}

// ByPartition groups files by the name of their partition.
func ByPartition(files []*File) iter.Seq2[string, []*File] {
	groups := map[string][]*File{}
	for _, f := range files {
		groups[f.Partition] = append(groups[f.Partition], f)
	}
	return func(yield func(string, []*File) bool) {
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			if !yield(name, groups[name]) {
				return
			}
		}
	}
}

// Misleads reports whether a reader that finds columns by their places or names,
// and knows no initial values, could misread a file of the table.
func (f *File) Misleads(t *catalog.Table) bool {
	if f.Kind == DeleteDelta {
		return false
	}
	if f.Shape < t.PlainShape || len(f.Fields) == 0 {
		return f.Shape < t.PlainShape
	}
	for i, c := range t.DataColumns() {
		if place, found := f.Fields[c.ID]; found && place != i || !found && (i < len(f.Fields) || c.Initial != nil) {
			return true
		}
	}
	return false
}

// Outdated reports whether the file would have other columns if it were written
// now, or statistics that scans could use.
func (f *File) Outdated(t *catalog.Table) bool {
	return f.Kind != DeleteDelta && f.Shape < t.Shape || f.Misleads(t) || f.Unaudited()
}

// CompareFiles orders files from the oldest, which within a bucket is the order of their row ids.
func CompareFiles(a, b *File) int {
	return cmp.Or(cmp.Compare(a.MaxWriteID, b.MaxWriteID), cmp.Compare(a.Statement, b.Statement), cmp.Compare(a.Path, b.Path))
}

// Unaudited reports whether the file is one that was taken in without an audit.
func (f *File) Unaudited() bool { return len(f.Fields) > 0 && !f.Audited }

// Dir returns the path of the base or delta that holds the file, or for an
// original file that of its partition.
func (f *File) Dir() string { return path.Dir(f.Path) }

// Series is that of the rows of a file that has a Sequence.
func (f *File) Series() Series { return Series{f.Partition, f.MaxWriteID, f.Sequence.Bucket} }
