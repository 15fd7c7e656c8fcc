package table

import (
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"sort"
	"sync/atomic"

	"acidgate/acid/catalog"
)

// BufferedWrite is one commit's rows and deletes in one table, while they lie
// in no file. It never changes once it is in a Buffer.
type BufferedWrite struct {
	ID WriteID
	// Version is that of the commit.
	Version int64
	// Record is the stored form of the rows and deletes.
	Record []byte
	// Partitions are those that it changes, sorted.
	Partitions        []string
	Inserted, Deleted int64

	// columns are the data columns that the rows have.
	columns []catalog.Column
	// decoded is the last segment that was made to end with this write.
	decoded atomic.Pointer[segment]
}

// bytes estimates the memory of the write, with one decoded copy.
func (w *BufferedWrite) bytes() int64 {
	const perWrite, perRow, perValue, perDelete = 256, 64, 8, 256
	return perWrite + 2*int64(len(w.Record)) + w.Inserted*(perRow+perValue*int64(len(w.columns))) + w.Deleted*perDelete
}

// Buffer is the commits to a table that have not been flushed. It is a value,
// and the zero Buffer is empty.
//
// Its writes ascend by both write id and version. They have the same columns, but
// that an elastic one may grow from each to the next.
// They may delete rows of files and of one another, but no file deletes theirs.
type Buffer struct {
	// writes shares its array with later buffers.
	writes      []*BufferedWrite
	bytes, rows int64
	last        WriteID
}

// With adds a later write. Only one of the buffers that are derived from b in
// this way may be kept.
func (b Buffer) With(w *BufferedWrite) Buffer {
	return Buffer{append(b.writes, w), b.bytes + w.bytes(), b.rows + w.Inserted - w.Deleted, w.ID}
}

func (b Buffer) only(writes []*BufferedWrite) Buffer {
	part := Buffer{writes: slices.Clip(writes), last: b.last}
	for _, w := range writes {
		part.bytes, part.rows = part.bytes+w.bytes(), part.rows+w.Inserted-w.Deleted
	}
	return part
}

func (b Buffer) countUpTo(id WriteID) int {
	return sort.Search(len(b.writes), func(i int) bool { return b.writes[i].ID > id })
}

// find returns the write with that id, or nil.
func (b Buffer) find(id WriteID) *BufferedWrite {
	if n := b.countUpTo(id); n > 0 && b.writes[n-1].ID == id {
		return b.writes[n-1]
	}
	return nil
}

// UpTo returns the writes up to a write id.
func (b Buffer) UpTo(id WriteID) Buffer { return b.only(b.writes[:b.countUpTo(id)]) }

// After returns the writes after a write id, and lets go of the others.
func (b Buffer) After(id WriteID) Buffer { return b.only(slices.Clone(b.writes[b.countUpTo(id):])) }

// Through returns the writes that had committed at a version.
func (b Buffer) Through(version int64) Buffer {
	return b.only(b.writes[:sort.Search(len(b.writes), func(i int) bool { return b.writes[i].Version > version })])
}

// Writes returns the writes, oldest first. They must not be changed.
func (b Buffer) Writes() []*BufferedWrite { return slices.Clip(b.writes) }

// Len returns the number of writes.
func (b Buffer) Len() int { return len(b.writes) }

// Bytes estimates the memory that the writes take.
func (b Buffer) Bytes() int64 { return b.bytes }

// Rows returns how many more rows the writes insert than they delete.
func (b Buffer) Rows() int64 { return b.rows }

// PartitionRows is Rows for each partition.
func (b Buffer) PartitionRows() map[string]int64 {
	rows := map[string]int64{}
	for _, w := range b.writes {
		if len(w.Partitions) == 1 {
			rows[w.Partitions[0]] += w.Inserted - w.Deleted
			continue
		}
		// summarize has read the record without an error.
		_ = w.visit(func(s slot, n int, _ []byte) error {
			rows[s.partition] += int64(n)
			return nil
		}, func(id RowID) { rows[id.Partition]-- })
	}
	return rows
}

// First returns a write id below which none is buffered.
func (b Buffer) First() WriteID {
	if len(b.writes) == 0 {
		return math.MaxInt64
	}
	return b.writes[0].ID
}

// Last returns the highest write id that has been in the buffer since it was loaded.
func (b Buffer) Last() WriteID { return b.last }

// Holds reports whether any of the rows was inserted by a buffered write.
func (b Buffer) Holds(rows *RowSet) bool {
	for key := range rows.bitmaps() {
		if b.find(key.writeID) != nil {
			return true
		}
	}
	return false
}

// appendCommits appends the form of File.Commits.
func appendCommits(dst []byte, writes []*BufferedWrite) []byte {
	var id WriteID
	var version int64
	for _, w := range writes {
		dst = binary.AppendUvarint(binary.AppendUvarint(dst, uint64(w.ID-id)), uint64(w.Version-version))
		id, version = w.ID, w.Version
	}
	return dst
}

// Flushed reports whether a flush of the buffer wrote the file.
func (f *File) Flushed() bool { return len(f.Commits) > 0 }

// Writes yields the write id and the version of each commit that has events in a
// flushed file, oldest first.
func (f *File) Writes() iter.Seq2[WriteID, int64] {
	return func(yield func(WriteID, int64) bool) {
		var id WriteID
		var version int64
		for r := (recordReader{data: f.Commits}); len(r.data) > 0; {
			id += WriteID(r.number())
			if version += int64(r.number()); r.err != nil || !yield(id, version) {
				return
			}
		}
	}
}
