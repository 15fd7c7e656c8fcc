package manifest

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/sql/types"
)

// RowID is the identity of a row. A committed row keeps it for good.
type RowID struct {
	Partition string
	WriteID   WriteID
	// Bucket is the whole bucket field.
	Bucket int32
	Row    int64
}

// Series is the part of an identity within which row ids count up.
type Series struct {
	Partition string
	WriteID   WriteID
	Bucket    int32
}

func (id RowID) series() Series { return Series{id.Partition, id.WriteID, id.Bucket} }

// RowID returns the identity of one row of the series.
func (s Series) RowID(row uint64) RowID { return RowID{s.Partition, s.WriteID, s.Bucket, int64(row)} }

func compareSeries(a, b Series) int {
	return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.WriteID, b.WriteID), cmp.Compare(a.Bucket, b.Bucket))
}

// RowSet is a set of row identities. The zero value is empty, and so, for
// reading, is nil. Any number of goroutines may read a set that none changes.
type RowSet struct {
	// rows holds no empty bitmap.
	rows map[Series]*roaring64.Bitmap
}

// RowSetOf returns the identities in a batch whose columns are ColPartition,
// ColWriteID, ColBucket and ColRowID, without NULLs.
func RowSetOf(identities types.Batch) *RowSet {
	s := &RowSet{}
	if identities.Rows == 0 {
		return s
	}
	partitions := identities.Columns[0].(*array.String)
	writeIDs := identities.Columns[1].(*array.Int64).Int64Values()
	buckets := identities.Columns[2].(*array.Int32).Int32Values()
	rows := identities.Columns[3].(*array.Int64).Int64Values()
	for start, end := 0, 1; start < len(rows); start, end = end, end+1 {
		key := Series{partitions.Value(start), WriteID(writeIDs[start]), buckets[start]}
		for end < len(rows) && writeIDs[end] == writeIDs[start] && buckets[end] == key.Bucket && partitions.Value(end) == key.Partition {
			end++
		}
		bitmap := s.rows[key]
		if bitmap == nil {
			key.Partition = strings.Clone(key.Partition) // let go of the batch
			bitmap = s.grow(key)
		}
		addRows(bitmap, rows[start:end])
	}
	return s
}

// addRows adds row ids. A transaction keeps the set of each batch that it
// deletes, so where they count up by one it is given only their ends.
func addRows(bitmap *roaring64.Bitmap, rows []int64) {
	const minRange = 64
	first, n := rows[0], 1
	for n < len(rows) && rows[n] == first+int64(n) {
		n++
	}
	if n == len(rows) && n >= minRange && first >= 0 {
		bitmap.AddRange(uint64(first), uint64(first)+uint64(n))
	} else {
		bitmap.AddMany(arrow.Uint64Traits.CastFromBytes(arrow.Int64Traits.CastToBytes(rows)))
	}
}

// Bitmaps returns the set's own row ids of each series. None may be left empty.
func (s *RowSet) Bitmaps() map[Series]*roaring64.Bitmap {
	if s == nil {
		return nil
	}
	return s.rows
}

// grow returns the bitmap of a series, to which the caller must add.
func (s *RowSet) grow(key Series) *roaring64.Bitmap {
	bitmap := s.rows[key]
	if bitmap == nil {
		if s.rows == nil {
			s.rows = map[Series]*roaring64.Bitmap{}
		}
		bitmap = roaring64.New()
		s.rows[key] = bitmap
	}
	return bitmap
}

// Add adds a row, and reports whether it was new.
func (s *RowSet) Add(id RowID) bool { return s.grow(id.series()).CheckedAdd(uint64(id.Row)) }

// Contains reports whether the row is in the set.
func (s *RowSet) Contains(id RowID) bool {
	bitmap := s.Bitmaps()[id.series()]
	return bitmap != nil && bitmap.Contains(uint64(id.Row))
}

// Empty reports whether the set has no row.
func (s *RowSet) Empty() bool { return len(s.Bitmaps()) == 0 }

// Len returns the number of rows.
func (s *RowSet) Len() (n int64) {
	for _, bitmap := range s.Bitmaps() {
		n += int64(bitmap.GetCardinality())
	}
	return n
}

// Union adds the rows of other.
func (s *RowSet) Union(other *RowSet) {
	for key, bitmap := range other.Bitmaps() {
		s.grow(key).Or(bitmap)
	}
}

// Subtract removes the rows of other.
func (s *RowSet) Subtract(other *RowSet) {
	for key := range fewer(s, other) {
		if mine, theirs := s.rows[key], other.rows[key]; mine != nil && theirs != nil {
			if mine.AndNot(theirs); mine.IsEmpty() {
				delete(s.rows, key)
			}
		}
	}
}

// Intersects reports whether the sets share a row.
func (s *RowSet) Intersects(other *RowSet) bool {
	for key := range fewer(s, other) {
		if mine, theirs := s.rows[key], other.rows[key]; mine != nil && theirs != nil && mine.Intersects(theirs) {
			return true
		}
	}
	return false
}

// fewer returns the bitmaps of the set that has fewer.
func fewer(a, b *RowSet) map[Series]*roaring64.Bitmap {
	if len(b.Bitmaps()) < len(a.Bitmaps()) {
		return b.Bitmaps()
	}
	return a.Bitmaps()
}

// Clone returns a copy that shares nothing.
func (s *RowSet) Clone() *RowSet { return s.Where(func(Series) bool { return true }) }

// Where returns a copy of those series that pass a test.
func (s *RowSet) Where(keep func(Series) bool) *RowSet {
	c := &RowSet{rows: map[Series]*roaring64.Bitmap{}}
	for key, bitmap := range s.Bitmaps() {
		if keep(key) {
			c.rows[key] = bitmap.Clone()
		}
	}
	return c
}

// Partitions returns the partitions that the rows lie in, sorted.
func (s *RowSet) Partitions() []string {
	var names []string
	for key := range s.Bitmaps() {
		names = append(names, key.Partition)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Touches reports whether a row lies in that partition.
func (s *RowSet) Touches(partition string) bool {
	for key := range s.Bitmaps() {
		if key.Partition == partition {
			return true
		}
	}
	return false
}

// All yields the rows in the order of their identities.
func (s *RowSet) All() iter.Seq[RowID] {
	return func(yield func(RowID) bool) {
		for _, key := range s.SortedSeries() {
			for rows := s.rows[key].Iterator(); rows.HasNext(); {
				if !yield(key.RowID(rows.Next())) {
					return
				}
			}
		}
	}
}

// SortedSeries returns the series that have rows, in order.
func (s *RowSet) SortedSeries() []Series {
	return slices.SortedFunc(maps.Keys(s.Bitmaps()), compareSeries)
}

// MemoryBytes estimates the memory that the set takes.
func (s *RowSet) MemoryBytes() (n int64) {
	const perSeries = 256
	for _, bitmap := range s.Bitmaps() {
		n += perSeries + int64(bitmap.GetSizeInBytes())
	}
	return n
}

// WhollyIn reports whether a set has every row of a file that has a Sequence.
func (f *File) WhollyIn(rows *RowSet) bool {
	bitmap, first := rows.Bitmaps()[f.Series()], uint64(f.Sequence.FirstRow)
	return bitmap != nil && f.Rows > 0 && bitmap.Contains(first) &&
		bitmap.Rank(first+uint64(f.Rows)-1)-bitmap.Rank(first) == uint64(f.Rows)-1
}

// AddFile adds the rows of a file that has a Sequence, and is not empty.
func (s *RowSet) AddFile(f *File) {
	s.grow(f.Series()).AddRange(uint64(f.Sequence.FirstRow), uint64(f.Sequence.FirstRow+f.Rows))
}

// ProvisionalRows returns the numbers of the rows in a set that are in memory,
// or nil if there is none.
func ProvisionalRows(rows *RowSet) (numbers *roaring64.Bitmap) {
	for key, bitmap := range rows.Bitmaps() {
		if key.WriteID == Provisional {
			if numbers == nil {
				numbers = roaring64.New()
			}
			numbers.Or(bitmap)
		}
	}
	return numbers
}
