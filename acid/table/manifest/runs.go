package manifest

import (
	"math"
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

// At returns the identity of the row at a place.
func (x *RunIndex) At(place int) Identity {
	r := sort.Search(len(x.runs), func(i int) bool { return int(x.runs[i].at) > place }) - 1
	// No group lies later than its first run, nor earlier by more than there are runs to spare.
	groups := x.groups[max(0, r-(len(x.runs)-len(x.groups))):min(r+1, len(x.groups))]
	g := groups[sort.Search(len(groups), func(i int) bool { return int(groups[i].to) > r })]
	return Identity{int64(g.writeID), g.bucket, x.runs[r].first + int64(place-int(x.runs[r].at))}
}

// Drop marks the rows that are in a set.
func (x *RunIndex) Drop(mask *RowMask, deleted *RowSet) {
	deleted = deleted.orEmpty()
	for _, id := range deleted.listed {
		if id.Partition == x.partition {
			x.DropListed(mask, []Identity{id.Identity()})
		}
	}
	bitmaps := deleted.bitmaps
	if len(bitmaps) == 0 {
		return
	}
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

// DropListed marks the rows whose identities are in a sorted list.
func (x *RunIndex) DropListed(mask *RowMask, deleted []Identity) {
	groups := x.groups
	for rest := deleted; len(groups) > 0; groups = groups[1:] {
		if !x.sorted {
			rest = deleted
		}
		g := groups[0]
		first := Identity{int64(g.writeID), g.bucket, math.MinInt64}
		rest = rest[gallop(len(rest), func(i int) bool { return !rest[i].Before(first) }):]
		for runs := x.runs[g.from:g.to]; len(rest) > 0 && rest[0].WriteID == first.WriteID && rest[0].Bucket == first.Bucket; rest = rest[1:] {
			row := rest[0].Row
			if runs = runs[gallop(len(runs), func(i int) bool { return runs[i].end() > row }):]; len(runs) == 0 {
				break
			}
			if r := runs[0]; row >= r.first {
				mask.Drop(int(r.at) + int(row-r.first))
			}
		}
		if x.sorted {
			if len(rest) == 0 {
				return
			}
			later := groups[1:]
			groups = groups[gallop(len(later), func(i int) bool { return int64(later[i].writeID) >= rest[0].WriteID }):]
		}
	}
}

// gallop is sort.Search for an answer that is likely to be near the start.
func gallop(n int, reached func(int) bool) int {
	low, high := 0, 1
	for high <= n && !reached(high-1) {
		low, high = high, 2*high
	}
	return low + sort.Search(min(high-1, n)-low, func(i int) bool { return reached(low + i) })
}
