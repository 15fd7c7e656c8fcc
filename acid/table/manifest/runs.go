package manifest

import (
	"slices"
	"sort"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

// RunIndex is the identities of a unit's rows, as runs of row ids that count
// up by one. Deletes are applied to it in time that goes with the fewer of the
// deletes and the runs, so a compacted file, which has many runs, costs a scan
// no more than a delta, which has one.
type RunIndex struct {
	partition string
	groups    []runGroup
	runs      []run
	// sorted says that each group's series is above that of the one before.
	sorted bool
}

// runGroup is the runs from up to to, which share a series and ascend.
type runGroup struct {
	writeID          WriteID
	bucket, from, to int32
}

// run is n rows, from place at, whose row ids count up from first.
type run struct {
	first int64
	at, n int32
}

func (g runGroup) compare(key Series) int {
	return Identity{WriteID: int64(g.writeID), Bucket: g.bucket}.Compare(Identity{WriteID: int64(key.WriteID), Bucket: key.Bucket})
}

func (x *RunIndex) series(g runGroup) Series { return Series{x.partition, g.writeID, g.bucket} }

func (x *RunIndex) add(key Series, r run) {
	last := len(x.groups) - 1
	if last < 0 || x.groups[last].compare(key) != 0 || r.first < x.runs[len(x.runs)-1].end() {
		x.sorted = last < 0 || x.sorted && x.groups[last].compare(key) < 0
		x.groups, last = append(x.groups, runGroup{key.WriteID, key.Bucket, int32(len(x.runs)), 0}), last+1
	}
	x.runs = append(x.runs, r)
	x.groups[last].to = int32(len(x.runs))
}

func (r run) end() int64 { return r.first + int64(r.n) }

// NewRunIndex returns the index of some rows of a partition.
func NewRunIndex(partition string, ids Identities) *RunIndex {
	x, rows := &RunIndex{partition: partition}, len(ids.RowIDs)
	writeIDs, buckets, rowIDs := ids.WriteIDs[:rows], ids.Buckets[:rows], ids.RowIDs
	for at, end := 0, 1; at < rows; at, end = end, end+1 {
		for end < rows && rowIDs[end] == rowIDs[end-1]+1 && writeIDs[end] == writeIDs[at] && buckets[end] == buckets[at] {
			end++
		}
		x.add(Series{partition, WriteID(writeIDs[at]), buckets[at]}, run{rowIDs[at], int32(at), int32(end - at)})
	}
	return x
}

// SequenceIndex returns the index of n rows, from place first, of a file that has a Sequence.
func SequenceIndex(f *File, first int64, n int) *RunIndex {
	x := &RunIndex{partition: f.Partition}
	x.add(f.Series(), run{f.Sequence.FirstRow + first, 0, int32(n)})
	return x
}

// Bytes estimates the memory that the index takes.
func (x *RunIndex) Bytes() int64 { return int64(24*cap(x.groups) + 16*cap(x.runs)) }

// AddTo adds the rows to a set, but for those that a mask drops.
func (x *RunIndex) AddTo(into *RowSet, mask RowMask) {
	for _, g := range x.groups {
		key := x.series(g)
		for _, r := range x.runs[g.from:g.to] {
			if r.n > 1 && mask.Words == nil {
				into.grow(key).AddRange(uint64(r.first), uint64(r.end()))
				continue
			}
			for i := range r.n {
				if !mask.Dropped(int(r.at + i)) {
					into.grow(key).Add(uint64(r.first + int64(i)))
				}
			}
		}
	}
}

// Drop marks the rows that are in a set.
func (x *RunIndex) Drop(mask *RowMask, deleted *RowSet) {
	bitmaps := deleted.Bitmaps()
	if x.sorted && len(bitmaps) < len(x.groups) {
		for key, bitmap := range bitmaps {
			if i, ok := slices.BinarySearchFunc(x.groups, key, runGroup.compare); ok && key.Partition == x.partition {
				dropRuns(mask, bitmap, x.runs[x.groups[i].from:x.groups[i].to])
			}
		}
		return
	}
	for _, g := range x.groups {
		if bitmap := bitmaps[x.series(g)]; bitmap != nil {
			dropRuns(mask, bitmap, x.runs[g.from:g.to])
		}
	}
}

// dropRuns marks the rows of ascending runs whose row ids are in deleted.
func dropRuns(mask *RowMask, deleted *roaring64.Bitmap, runs []run) {
	if len(runs) == 1 || runs[0].first < 0 {
		for _, r := range runs {
			mask.DropRun(deleted, r.first, int(r.at), int(r.n))
		}
		return
	}
	it := deleted.Iterator()
	for it.AdvanceIfNeeded(uint64(runs[0].first)); it.HasNext(); {
		row := int64(it.Next())
		if row >= runs[0].end() {
			runs = runs[sort.Search(len(runs), func(i int) bool { return runs[i].end() > row }):]
		}
		if len(runs) == 0 || row < 0 {
			return
		}
		if r := runs[0]; row >= r.first {
			mask.Drop(int(r.at) + int(row-r.first))
		}
	}
}
