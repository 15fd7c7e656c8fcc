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

// Identity returns the row's identity within its partition.
func (id RowID) Identity() Identity { return Identity{int64(id.WriteID), id.Bucket, id.Row} }

// In returns the identity of the row in a partition.
func (a Identity) In(partition string) RowID {
	return RowID{partition, WriteID(a.WriteID), a.Bucket, a.Row}
}

func compareRows(a, b RowID) int {
	return cmp.Or(compareSeries(a.series(), b.series()), cmp.Compare(uint64(a.Row), uint64(b.Row)))
}

// maxListedRows is the most rows that a set holds without bitmaps.
const maxListedRows = 16

// RowSet is a set of row identities. The zero value is empty, and so, for
// reading, is nil. Any number of goroutines may read a set that none changes.
type RowSet struct {
	// listed has the rows in order, until there are too many.
	listed []RowID
	// bitmaps has them from then on. None of them is empty.
	bitmaps map[Series]*roaring64.Bitmap
}

// noRows stands for a nil set.
var noRows RowSet

func (s *RowSet) orEmpty() *RowSet {
	if s == nil {
		return &noRows
	}
	return s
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
	var key Series
	for start, end := 0, 1; start < len(rows); start, end = end, end+1 {
		if key.WriteID, key.Bucket = WriteID(writeIDs[start]), buckets[start]; partitions.Value(start) != key.Partition {
			key.Partition = strings.Clone(partitions.Value(start)) // let go of the batch
		}
		if len(rows) <= maxListedRows {
			s.Add(key.RowID(uint64(rows[start])))
			continue
		}
		for end < len(rows) && writeIDs[end] == writeIDs[start] && buckets[end] == key.Bucket && partitions.Value(end) == key.Partition {
			end++
		}
		addRows(s.grow(key), rows[start:end])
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

// grow returns the bitmap of a series, to which the caller must add.
func (s *RowSet) grow(key Series) *roaring64.Bitmap {
	if s.bitmaps == nil {
		listed := s.listed
		s.listed, s.bitmaps = nil, map[Series]*roaring64.Bitmap{}
		for _, id := range listed {
			s.Add(id)
		}
	}
	bitmap := s.bitmaps[key]
	if bitmap == nil {
		bitmap = roaring64.New()
		s.bitmaps[key] = bitmap
	}
	return bitmap
}

// Add adds a row, and reports whether it was new.
func (s *RowSet) Add(id RowID) bool {
	if s.bitmaps != nil || len(s.listed) == maxListedRows {
		return s.grow(id.series()).CheckedAdd(uint64(id.Row))
	}
	place, found := slices.BinarySearchFunc(s.listed, id, compareRows)
	if !found {
		s.listed = slices.Insert(s.listed, place, id)
	}
	return !found
}

// Contains reports whether the row is in the set.
func (s *RowSet) Contains(id RowID) bool {
	if s = s.orEmpty(); s.bitmaps == nil {
		return slices.Contains(s.listed, id)
	}
	bitmap := s.bitmaps[id.series()]
	return bitmap != nil && bitmap.Contains(uint64(id.Row))
}

// Empty reports whether the set has no row.
func (s *RowSet) Empty() bool { return s == nil || len(s.listed)+len(s.bitmaps) == 0 }

// Len returns the number of rows.
func (s *RowSet) Len() int64 {
	n := int64(len(s.orEmpty().listed))
	for _, bitmap := range s.orEmpty().bitmaps {
		n += int64(bitmap.GetCardinality())
	}
	return n
}

// Union adds the rows of other.
func (s *RowSet) Union(other *RowSet) {
	other = other.orEmpty()
	for _, id := range other.listed {
		s.Add(id)
	}
	for key, bitmap := range other.bitmaps {
		s.grow(key).Or(bitmap)
	}
}

// Subtract removes the rows of other.
func (s *RowSet) Subtract(other *RowSet) {
	if other = other.orEmpty(); s.bitmaps == nil {
		s.listed = slices.DeleteFunc(s.listed, other.Contains)
		return
	}
	for _, id := range other.listed {
		if mine := s.bitmaps[id.series()]; mine != nil && mine.CheckedRemove(uint64(id.Row)) && mine.IsEmpty() {
			delete(s.bitmaps, id.series())
		}
	}
	for key := range fewer(s, other) {
		if mine, theirs := s.bitmaps[key], other.bitmaps[key]; mine != nil && theirs != nil {
			if mine.AndNot(theirs); mine.IsEmpty() {
				delete(s.bitmaps, key)
			}
		}
	}
}

// Intersects reports whether the sets share a row.
func (s *RowSet) Intersects(other *RowSet) bool {
	switch {
	case s.Empty() || other.Empty():
		return false
	case s.bitmaps == nil:
		return slices.ContainsFunc(s.listed, other.Contains)
	case other.bitmaps == nil:
		return slices.ContainsFunc(other.listed, s.Contains)
	}
	for key := range fewer(s, other) {
		if mine, theirs := s.bitmaps[key], other.bitmaps[key]; mine != nil && theirs != nil && mine.Intersects(theirs) {
			return true
		}
	}
	return false
}

// fewer returns the bitmaps of the set that has fewer.
func fewer(a, b *RowSet) map[Series]*roaring64.Bitmap {
	if len(b.bitmaps) < len(a.bitmaps) {
		return b.bitmaps
	}
	return a.bitmaps
}

// Clone returns a copy that shares nothing.
func (s *RowSet) Clone() *RowSet { return s.Where(func(Series) bool { return true }) }

// Where returns a copy of those series that pass a test.
func (s *RowSet) Where(keep func(Series) bool) *RowSet {
	s = s.orEmpty()
	c := &RowSet{listed: slices.DeleteFunc(slices.Clone(s.listed), func(id RowID) bool { return !keep(id.series()) })}
	if len(s.bitmaps) > 0 {
		c.bitmaps = map[Series]*roaring64.Bitmap{}
	}
	for key, bitmap := range s.bitmaps {
		if keep(key) {
			c.bitmaps[key] = bitmap.Clone()
		}
	}
	return c
}

// Any reports whether a series that has rows passes a test.
func (s *RowSet) Any(test func(Series) bool) bool {
	for key := range s.orEmpty().bitmaps {
		if test(key) {
			return true
		}
	}
	return slices.ContainsFunc(s.orEmpty().listed, func(id RowID) bool { return test(id.series()) })
}

// Partitions returns the partitions that the rows lie in, sorted.
func (s *RowSet) Partitions() []string {
	var names []string
	for _, key := range s.SortedSeries() {
		names = append(names, key.Partition)
	}
	return slices.Compact(names)
}

// All yields the rows in the order of their identities.
func (s *RowSet) All() iter.Seq[RowID] {
	return func(yield func(RowID) bool) {
		if s.orEmpty().bitmaps == nil {
			slices.Values(s.orEmpty().listed)(yield)
			return
		}
		for _, key := range s.SortedSeries() {
			for rows := s.bitmaps[key].Iterator(); rows.HasNext(); {
				if !yield(key.RowID(rows.Next())) {
					return
				}
			}
		}
	}
}

// SortedSeries returns the series that have rows, in order.
func (s *RowSet) SortedSeries() []Series {
	all := slices.SortedFunc(maps.Keys(s.orEmpty().bitmaps), compareSeries)
	for _, id := range s.orEmpty().listed {
		all = append(all, id.series())
	}
	return slices.Compact(all)
}

// RowsOf returns the row ids of a series, or nil if it has none. They must not be changed.
func (s *RowSet) RowsOf(key Series) *roaring64.Bitmap {
	bitmap := s.orEmpty().bitmaps[key]
	for _, id := range s.orEmpty().listed {
		if id.series() == key {
			bitmap = cmp.Or(bitmap, roaring64.New())
			bitmap.Add(uint64(id.Row))
		}
	}
	return bitmap
}

// memoryBytes estimates the memory that the set takes.
func (s *RowSet) memoryBytes() int64 {
	const perListed, perSeries = 40, 256
	n := int64(perListed * cap(s.listed))
	for _, bitmap := range s.bitmaps {
		n += perSeries + int64(bitmap.GetSizeInBytes())
	}
	return n
}

// WhollyIn reports whether a set has every row of a file that has a Sequence.
func (f *File) WhollyIn(rows *RowSet) bool {
	bitmap, first := rows.RowsOf(f.Series()), uint64(f.Sequence.FirstRow)
	return bitmap != nil && f.Rows > 0 && bitmap.Contains(first) &&
		bitmap.Rank(first+uint64(f.Rows)-1)-bitmap.Rank(first) == uint64(f.Rows)-1
}

// AddFile adds the rows of a file that has a Sequence, and is not empty.
func (s *RowSet) AddFile(f *File) {
	s.grow(f.Series()).AddRange(uint64(f.Sequence.FirstRow), uint64(f.Sequence.FirstRow+f.Rows))
}

// IsProvisional reports whether the rows of the series are a write set's, and still in memory.
func (s Series) IsProvisional() bool { return s.WriteID == Provisional }

// ProvisionalRows returns the numbers of the rows in a set that are in memory,
// or nil if there is none.
func ProvisionalRows(rows *RowSet) *roaring64.Bitmap {
	if !rows.Any(Series.IsProvisional) {
		return nil
	}
	numbers := roaring64.New()
	for _, id := range rows.listed {
		if id.WriteID == Provisional {
			numbers.Add(uint64(id.Row))
		}
	}
	for key, bitmap := range rows.bitmaps {
		if key.IsProvisional() {
			numbers.Or(bitmap)
		}
	}
	return numbers
}
