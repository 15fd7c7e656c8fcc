// Package state is the warehouse at one version: the catalog, and each table's
// partitions and files.
//
// A State never changes. Applying a commit makes the next one, which shares
// all that the commit leaves alone, so it costs in proportion to the commit.
package state

import (
	"acidgate/acid/catalog"
	"acidgate/acid/internal/tree"
	"acidgate/acid/memtable"
	"acidgate/acid/table/manifest"
)

// Version is a warehouse-wide commit number.
type Version int64

// State is the warehouse at one version.
type State struct {
	Version Version
	Catalog *catalog.Set
	// Tables has no entry for a view, or for a table that was never written.
	Tables tree.Map[catalog.ID, Table]
}

// Table is a table's data. The zero Table is empty.
//
// The versions in Table and Partition serve only to compare with snapshots,
// which do not outlive the process, so they start from 0 in a loaded state.
type Table struct {
	// Partitions are by name. An unpartitioned table has at most one, named "".
	Partitions tree.Map[string, Partition]
	// Buffer has the commits whose rows and deletes lie in no file yet.
	Buffer memtable.Memtable
	// Valid is set only in a past version whose flushed files also hold later commits.
	Valid *manifest.ValidWriteIDs
	// Changed is the last commit that changed any partition, and Replaced the
	// last that overwrote or dropped one.
	Changed, Replaced Version
}

// Partition is one directory's current files.
type Partition struct {
	// Files, oldest first, shares its array with later versions: never append
	// to it. Added has the first version that holds each.
	Files []*manifest.File
	Added []Version
	// changed is for Table.LastChange. Since is the commit that created or last overwrote it.
	changed, Since Version
}

// LastChange returns the last commit that changed the rows of a partition, if that exists.
// For an unpartitioned table only the table has it, which spares each buffered commit a copy of Partitions.
func (t Table) LastChange(partition string) (_ Version, exists bool) {
	p, exists := t.Partitions.Get(partition)
	if partition == "" {
		return t.Changed, exists
	}
	return p.changed, exists
}

// File is an entry in a file list.
type File struct {
	*manifest.File
	// Added is the first version that holds the file. Removed is the first
	// that does not, or 0 if the file is current.
	Added, Removed Version
}

// liveRows counts the rows that a reader of the files would see.
func liveRows(files []*manifest.File) int64 {
	var rows int64
	for _, f := range files {
		if f.Kind == manifest.DeleteDelta {
			rows -= f.Rows
		} else {
			rows += f.Rows
		}
	}
	return rows
}
