package scan

import (
	"fmt"
	"math"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/index"
	"acidgate/acid/table/manifest"
)

// The indexes of files.
//
// An extent is up to about a million consecutive rows of a file, and each has an index of its own.
// An extent that has none is searched as a scan would: its statistics and bloom filters rule row
// groups out, and the key's columns of the rest are read. That work is counted as rent, and the
// index is built once the rent comes to a share of its cost. So one look-up in a huge table builds
// nothing that it can do without, and an index that the cache keeps losing is built ever less often.
const (
	maxExtentBlocks = 8
	// The first build comes when the rent is 1/firstBuildShare of the rows. Each later one takes
	// four times as much as the one before, up to maxBuildDelay times.
	firstBuildShare = 8
	maxBuildDelay   = 4
	// Ruling an extent out costs about as much as reading rentPerTest rows.
	rentPerTest = 64
	// A look-up leaves its work to a scan if it would have to read more than maxUnindexedRows.
	// A scan takes about 1/scanShare of the time.
	maxUnindexedRows = 1 << 18
	scanShare        = 64
	// indexShare is how many of the largest indexes the cache holds.
	indexShare = 4
)

type extent struct {
	index cache.Ref[index.Sorted]
	// sought says that the cache has been asked for the index by its key.
	sought, building atomic.Bool
	rent, builds     atomic.Int64
}

// fileSearch is what a search keeps while it goes through files.
type fileSearch struct {
	// mayGiveUp says that the caller can use a scan instead, and spilled that the present files are the write set's.
	mayGiveUp, spilled bool
	wanted             keyRange
	// plain is a scan without filters, and filtered one with those of the probes, once they are needed.
	plain, filtered *Scan
	buckets         map[int]bool
	bucketsKnown    bool
	// sought has the probes, once keyTest has needed them.
	sought index.Filter
	// built is the memory of the indexes that the search has built, and unindexed counts the rows that it reads without one.
	built, unindexed int64
	// units are all those of the file planned.
	planned *scanFile
	units   []unit
	rows    blockRows
	loaded  loadedColumns
}

func (q *Search) blocksPerExtent() int {
	return int(min(max(q.searcher.cache.Limit()/unitBytes, 1), maxExtentBlocks))
}

func (q *Search) scan() *Scan {
	if q.files.plain == nil {
		q.files.plain = &Scan{Spec: Spec{Table: q.Table, Store: q.Store, Cache: q.searcher.cache, WriteSet: q.WriteSet}, typeNames: typeNamesOf(q.Table)}
	}
	return q.files.plain
}

func (q *Search) filteredScan() *Scan {
	if q.files.filtered == nil {
		q.files.filtered = &Scan{Spec: q.scan().Spec, predicates: newPredicates(q.Table, q.filters())}
	}
	return q.files.filtered
}

// unitsOf returns the unit of each of a file's blocks.
func (q *Search) unitsOf(f *scanFile) (_ []unit, err error) {
	if q.files.planned != f {
		q.files.planned = nil
		if q.files.units, err = q.scan().plan(q.ctx, f, &Tally{}); err != nil {
			return nil, err
		}
		q.files.planned = f
	}
	return q.files.units, nil
}

// findInFiles searches the committed files of a partition, or the write set's. A single key is
// likeliest to be in the largest, and after that in the newest.
func (q *Search) findInFiles(files []*manifest.File, spilled bool) error {
	if len(files) == 0 || q.finished() {
		return nil
	}
	l := q.list(files, spilled)
	q.files.spilled = spilled
	buckets := q.wantedBuckets(l)
	for n := -1; n < len(l.segments) && len(l.segments) > 0 && (!q.finished() || q.Report != nil); n++ {
		i := len(l.segments) - 1 - n
		switch {
		case q.ordered && n < 0, !q.ordered && n >= 0 && i == l.largest:
			continue
		case n < 0:
			i = l.largest
		case q.ordered && !q.descending:
			i = n
		}
		if f := &l.segments[i]; buckets == nil || buckets[f.Bucket] {
			if err := f.find(q); err != nil {
				return err
			}
		}
	}
	return nil
}

// wantedBuckets returns the buckets that may have the keys, or nil for all.
func (q *Search) wantedBuckets(l *fileList) map[int]bool {
	if q.Table.Bucketing == nil {
		return nil
	}
	if !q.files.bucketsKnown {
		q.files.buckets, q.files.bucketsKnown = q.filteredScan().predicates.buckets(q.Table), true
	}
	for _, bucket := range l.buckets {
		q.stats.Buckets.count(q.files.buckets == nil || q.files.buckets[bucket])
	}
	return q.files.buckets
}

func (f *scanFile) find(q *Search) error {
	if q.finished() || q.files.spilled && !q.partitions.admits(f.Partition) {
		q.stats.Files.Skipped++
		return nil
	}
	if x := f.shortcuts.first.index.Get(); x != nil && int64(x.Len()) == f.Rows && len(q.probes) == 1 {
		q.stats.Files.Read++
		q.stats.Indexes++
		if p := &q.probes[0]; p.High == nil && !x.MayHold(p.hash) {
			return nil
		}
		return q.walkFile(f, x, 0)
	}
	if err := q.ctx.Err(); err != nil {
		return err
	}
	read, err := q.findInExtents(f)
	q.stats.Files.count(read)
	return err
}

// findInExtents reports whether the file's ranges failed to rule it out.
func (q *Search) findInExtents(f *scanFile) (read bool, err error) {
	if !q.overlaps(f.shortcuts.bounds) {
		return false, nil
	}
	layout := f.shortcuts.layout.Load()
	if layout == nil && !f.mayMatch(q.filteredScan()) {
		return false, nil
	}
	if layout, err = q.layoutOf(f); err != nil {
		return true, err
	}
	var unindexed []int
	for number, e := range layout.extents {
		x := e.index.Get()
		if x == nil && !e.sought.Swap(true) {
			x = e.index.Bind(q.searcher.cache, q.indexKey(f, number))
		}
		if x == nil {
			unindexed = append(unindexed, number)
		} else if err := q.walkExtent(f, x, number); err != nil || q.finished() {
			return true, err
		}
	}
	if len(unindexed) == 0 {
		return true, nil
	}
	if q.ordered {
		if err := q.narrowIn(f); err != nil {
			return true, err
		}
	}
	if !f.mayMatch(q.filteredScan()) {
		return len(unindexed) < len(layout.extents), nil
	}
	return true, q.findUnindexed(f, layout, unindexed)
}

func (q *Search) walkExtent(f *scanFile, x *index.Sorted, number int) error {
	q.stats.Indexes++
	return q.walkFile(f, x, f.shortcuts.layout.Load().blocks[number*q.blocksPerExtent()].first)
}

// narrowIn narrows an ordered search. Unless it has enough hits already, it tries those of the
// file's first row group that may match, and then forgets them.
func (q *Search) narrowIn(f *scanFile) error {
	if q.last != nil {
		return q.narrow()
	}
	units, err := q.filteredScan().plan(q.ctx, f, &Tally{})
	if err != nil || len(units) == 0 {
		return err
	}
	u := units[0]
	if u.groups.end = u.groups.first + 1; q.descending {
		u = units[len(units)-1]
		u.groups.first = u.groups.end - 1
	}
	hits, unique := q.hits, q.unique
	q.hits, q.unique = nil, false
	if err = q.findInUnit(f, u); err == nil {
		err = q.narrow()
	}
	q.hits, q.unique, q.last = hits, unique, nil
	return err
}

// findUnindexed searches those extents of a file, and builds the indexes that are due.
func (q *Search) findUnindexed(f *scanFile, layout *fileLayout, extents []int) error {
	units, err := q.filteredScan().plan(q.ctx, f, &Tally{})
	if err != nil {
		return err
	}
	passing, rows := make([][]unit, len(layout.extents)), make([]int64, len(layout.extents))
	for _, u := range units {
		first, n := u.rows(u.groups)
		number := layout.blockOf(first) / q.blocksPerExtent()
		passing[number], rows[number] = append(passing[number], u), rows[number]+int64(n)
	}
	var left []int
	for _, number := range extents {
		x, err := q.buildIfDue(f, layout, number, rows[number])
		if x != nil {
			err = q.walkExtent(f, x, number)
		} else {
			left, q.files.unindexed = append(left, number), q.files.unindexed+rows[number]
		}
		if err != nil || q.finished() {
			return err
		}
	}
	q.overflowed = q.files.mayGiveUp && q.files.unindexed > maxUnindexedRows
	for _, number := range left {
		e := layout.extents[number]
		if e.rent.Add(rentPerTest); q.overflowed {
			e.rent.Add(rows[number] / scanShare)
		} else if err := q.findInUnits(f, e, passing[number]); err != nil {
			return err
		}
		q.countGroups(layout, number, passing[number])
	}
	return nil
}

func (q *Search) blocksOf(layout *fileLayout, extent int) (from, to int) {
	from = extent * q.blocksPerExtent()
	return from, min(from+q.blocksPerExtent(), len(layout.blocks))
}

func (q *Search) countGroups(layout *fileLayout, extent int, read []unit) {
	groups := &q.stats.RowGroups
	for i, end := q.blocksOf(layout, extent); i < end; i++ {
		groups.Skipped += int64(len(layout.blocks[i].groups) - 1)
	}
	for _, u := range read {
		n := int64(u.groups.end - u.groups.first)
		groups.Read, groups.Skipped = groups.Read+n, groups.Skipped-n
	}
}

// findInUnits goes one row group at a time, so that it reads no further than it has to.
func (q *Search) findInUnits(f *scanFile, e *extent, units []unit) error {
	for _, u := range units {
		for g, end := u.groups.first, u.groups.end; g < end && !q.finished(); g = u.groups.end {
			if u.groups = (span{g, end}); q.files.mayGiveUp {
				u.groups.end = g + 1
			}
			_, rows := u.rows(u.groups)
			e.rent.Add(int64(rows))
			if err := q.findInUnit(f, u); err != nil {
				return err
			}
		}
	}
	return nil
}

// findInUnit searches a unit by an index that is not kept.
func (q *Search) findInUnit(f *scanFile, u unit) error {
	columns, err := q.readUnit(q.scan(), u, q.places)
	if err != nil {
		return err
	}
	x := index.OfWanted(q.types, columns, q.keyTest())
	if x == nil {
		return nil
	}
	first, _ := u.rows(u.groups)
	return q.walkFile(f, x, first)
}

// keyTest returns a quick test that each key that is sought passes.
func (q *Search) keyTest() func(key []byte) bool {
	switch {
	case len(q.probes) == 1:
		return q.probes[0].Holds
	case q.ranges:
		return func([]byte) bool { return true }
	case q.files.sought == nil:
		q.files.sought = index.NewFilter(len(q.probes))
		for i := range q.probes {
			q.files.sought.Add(q.probes[i].hash)
		}
	}
	return func(key []byte) bool { return q.files.sought.MayHold(index.Hash(key)) }
}

func (q *Search) readUnit(s *Scan, u unit, columns []int) (values []arrow.Array, err error) {
	if err := q.ctx.Err(); err != nil {
		return nil, err
	}
	err = fileio.WithSource(q.ctx, s.storeOf(u.File), u.File, func(src *fileio.Source) (err error) {
		values, err = s.columns(src, u, columns)
		return err
	})
	return values, err
}

func (q *Search) indexKey(f *scanFile, extent int) cache.Key {
	var variant strings.Builder
	for i, place := range q.places {
		fmt.Fprintf(&variant, "%d %q,", q.key.Columns[i], q.scan().typeNames()[place])
	}
	return cache.Key{File: cache.FileKeyOf(q.Table.ID, f.File), Part: cache.KeyIndexPart, From: extent, Variant: variant.String()}
}

// buildIfDue returns an extent's index if it is worth building, given the rows that the search would
// otherwise read. While one search builds it, the others do without.
func (q *Search) buildIfDue(f *scanFile, layout *fileLayout, number int, toRead int64) (*index.Sorted, error) {
	const leastBytesPerRow = 8
	c, e := q.searcher.cache, layout.extents[number]
	from, to := q.blocksOf(layout, number)
	rows := layout.blocks[to-1].first + int64(layout.blocks[to-1].rows()) - layout.blocks[from].first
	rent := e.rent.Load()
	if !q.ranges {
		// A range is often too wide for a look-up, which its first row group shows.
		rent += toRead
	}
	switch {
	case rent == 0, rent*firstBuildShare < rows<<(2*min(e.builds.Load(), maxBuildDelay)):
		return nil, nil
	case rows*leastBytesPerRow > c.Limit()/indexShare, q.files.built > c.Limit()/2:
		return nil, nil
	case toRead == 0 && (len(layout.extents) > 1 || q.files.built > 0 || !c.HasRoom(rows*leastBytesPerRow)):
		// This index would only save the tests, so it must come cheap.
		return nil, nil
	case !e.building.CompareAndSwap(false, true):
		return nil, nil
	}
	defer e.building.Store(false)
	key := q.indexKey(f, number)
	if x := e.index.Bind(c, key); x != nil {
		return x, nil
	}
	x, err := q.build(f, from, to, int(rows))
	if err != nil {
		return nil, err
	}
	if e.rent.Store(0); x == nil {
		e.builds.Store(maxBuildDelay)
		return nil, nil
	}
	e.builds.Add(1)
	q.files.built += x.Bytes()
	c.Put(key, x, x.Bytes())
	e.index.Bind(c, key)
	return x, nil
}

// build returns the index of some blocks, or nil if it is too large for the cache.
func (q *Search) build(f *scanFile, from, to, rows int) (*index.Sorted, error) {
	units, err := q.unitsOf(f)
	if err != nil {
		return nil, err
	}
	// The index takes the place of the columns in the cache.
	s, builder := &Scan{Spec: q.scan().Spec, typeNames: q.scan().typeNames}, index.NewBuilder(rows)
	s.Cache = nil
	for _, u := range units[from:to] {
		columns, err := q.readUnit(s, u, q.places)
		if err != nil {
			return nil, err
		}
		if builder.Add(q.types, columns); builder.Bytes() > min(q.searcher.cache.Limit()/indexShare, math.MaxInt32) {
			return nil, nil
		}
	}
	return builder.Finish(), nil
}
