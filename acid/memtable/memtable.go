// Package memtable holds the commits to a table whose rows lie in no file yet.
//
// Each is a record, which the metadata store keeps until a flush has written its files.
package memtable

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
)

// Write is one commit's rows and deletes in one table, while they lie
// in no file. It never changes once it is in a Memtable.
type Write struct {
	ID manifest.WriteID
	// Version is that of the commit.
	Version int64
	// Record is the stored form of the rows and deletes.
	Record []byte
	// Partitions are those that it changes, sorted.
	Partitions        []string
	Inserted, Deleted int64

	// columns are the data columns that the rows have.
	columns []catalog.Column
	// keys is how many indexes the rows may come to be in.
	keys int
}

// bytes estimates the memory of the write, with one decoded copy and its indexes.
func (w *Write) bytes() int64 {
	const perWrite, perRow, perKey, perValue, perDelete = 256, 96, 64, 12, 128
	return perWrite + 2*int64(len(w.Record)) + w.Inserted*int64(perRow+perKey*max(w.keys, 1)+perValue*len(w.columns)) + w.Deleted*perDelete
}

// Memtable is the commits to a table that have not been flushed. It is a value,
// and the zero Memtable is empty.
//
// Its writes ascend by both write id and version. They have the same columns, but
// that an elastic one may grow from each to the next.
// They may delete rows of files and of one another, but no file deletes theirs.
type Memtable struct {
	// writes shares its array with later memtables.
	writes      []*Write
	bytes, rows int64
	last        manifest.WriteID
	// contents is shared by the memtables that start with the same write.
	contents *contents
}

// With adds a later write. Only one of the memtables that are derived from b in
// this way may be kept.
func (b Memtable) With(w *Write) Memtable {
	if len(b.writes) == 0 {
		b.contents = new(contents)
	}
	return Memtable{append(b.writes, w), b.bytes + w.bytes(), b.rows + w.Inserted - w.Deleted, w.ID, b.contents}
}

func (b Memtable) only(writes []*Write) Memtable {
	part := Memtable{writes: slices.Clip(writes), last: b.last, contents: b.contents}
	for _, w := range writes {
		part.bytes, part.rows = part.bytes+w.bytes(), part.rows+w.Inserted-w.Deleted
	}
	return part
}

func (b Memtable) countUpTo(id manifest.WriteID) int {
	return sort.Search(len(b.writes), func(i int) bool { return b.writes[i].ID > id })
}

// Find returns the write with that id, or nil.
func (b Memtable) Find(id manifest.WriteID) *Write {
	if n := b.countUpTo(id); n > 0 && b.writes[n-1].ID == id {
		return b.writes[n-1]
	}
	return nil
}

// UpTo returns the writes up to a write id.
func (b Memtable) UpTo(id manifest.WriteID) Memtable { return b.only(b.writes[:b.countUpTo(id)]) }

// After returns the writes after a write id, and lets go of the others.
func (b Memtable) After(id manifest.WriteID) Memtable {
	b.contents = new(contents)
	return b.only(slices.Clone(b.writes[b.countUpTo(id):]))
}

// Through returns the writes that had committed at a version.
func (b Memtable) Through(version int64) Memtable {
	return b.only(b.writes[:sort.Search(len(b.writes), func(i int) bool { return b.writes[i].Version > version })])
}

// Writes returns the writes, oldest first. They must not be changed.
func (b Memtable) Writes() []*Write { return slices.Clip(b.writes) }

// Len returns the number of writes.
func (b Memtable) Len() int { return len(b.writes) }

// Bytes estimates the memory that the writes take.
func (b Memtable) Bytes() int64 { return b.bytes }

// Rows returns how many more rows the writes insert than they delete.
func (b Memtable) Rows() int64 { return b.rows }

// PartitionRows is Rows for each partition.
func (b Memtable) PartitionRows() map[string]int64 {
	rows := map[string]int64{}
	for _, w := range b.writes {
		if len(w.Partitions) == 1 {
			rows[w.Partitions[0]] += w.Inserted - w.Deleted
			continue
		}
		// summarize has read the record without an error.
		_ = w.Visit(func(s manifest.Slot, n int, _ []byte) error {
			rows[s.Partition] += int64(n)
			return nil
		}, func(id manifest.RowID) { rows[id.Partition]-- })
	}
	return rows
}

// First returns a write id below which the memtable has none.
func (b Memtable) First() manifest.WriteID {
	if len(b.writes) == 0 {
		return math.MaxInt64
	}
	return b.writes[0].ID
}

// Last returns the highest write id that has been in the memtable since it was loaded.
func (b Memtable) Last() manifest.WriteID { return b.last }

// Holds reports whether any of the rows was inserted by one of the writes.
func (b Memtable) Holds(rows *manifest.RowSet) bool {
	return rows.Any(func(key manifest.Series) bool { return b.Find(key.WriteID) != nil })
}

// AppendCommits appends the form of File.Commits.
func AppendCommits(dst []byte, writes []*Write) []byte {
	var id manifest.WriteID
	var version int64
	for _, w := range writes {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(w.ID-id)), uint64(w.Version-version))
		id, version = w.ID, w.Version
	}
	return dst
}

// maxFlushNameBytes bounds the names of the directories that one flush makes,
// since a single record holds them all.
const maxFlushNameBytes = 2 << 20

// NextFlush returns the oldest writes, as many as one flush can take.
func (b Memtable) NextFlush() Memtable {
	const deltaNames = len("/delta_0000001_0000001/delete_delta_0000001_0000001")
	bytes, run := 0, map[string]bool{}
	for i, w := range b.writes {
		if i > 0 && w.ID != b.writes[i-1].ID+1 {
			clear(run)
		}
		for _, name := range w.Partitions {
			if !run[name] {
				run[name], bytes = true, bytes+2*len(name)+deltaNames
			}
		}
		if i > 0 && bytes > maxFlushNameBytes {
			return b.only(b.writes[:i])
		}
	}
	return b
}

// SetTable gives the write the columns of the definition that it is committed
// under. They differ from its own if a rival's commit has grown one.
func (w *Write) SetTable(t *catalog.Table) { w.columns, w.keys = t.DataColumns(), len(t.Keys) }
