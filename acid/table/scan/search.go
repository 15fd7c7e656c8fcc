package scan

// Looking rows up by a key.
//
// A search has two steps. First each segment finds the rows that have the keys, in an index of its
// own, and drops those that are deleted. Then the wanted columns of those rows are read.
//
// The write set comes first, then the memtable, then the files. If the key is unique, a value
// that has been found among the committed rows is sought no further.

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/index"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage"
)

// ErrTooManyRows says that a look-up matches more than its caller will take, or that a scan would find its rows sooner.
var ErrTooManyRows = errors.New("the look-up matches too many rows")

// maxLookupBytes is the most that the values of a look-up may hold, unless they are one row.
const maxLookupBytes = 16 << 20

// Searcher starts searches. It is safe for concurrent use.
type Searcher struct {
	cache    *cache.Cache
	lists    [1 << 12]cache.Ref[fileLists]
	searches sync.Pool
}

// NewSearcher returns a searcher that keeps the indexes of files in a cache, which may be nil.
func NewSearcher(c *cache.Cache) *Searcher { return &Searcher{cache: c} }

// Snapshot is the rows that a search goes through, but for the committed files.
type Snapshot struct {
	Table    *catalog.Table
	Store    storage.Store
	Memtable memtable.Memtable
	// WriteSet is the searching transaction's own changes, or nil.
	WriteSet *WriteSet
	// Version is that of the committed rows.
	Version int64
	// KeysHold says that those were committed under the table's enforced keys, and its NOT NULL constraints.
	KeysHold bool
}

// Search is one look-up in a snapshot. Its last use is a call of Lookup or Match.
type Search struct {
	Snapshot
	searcher *Searcher
	ctx      context.Context
	memtable memtableSegment
	// Report, if it is set, is told at the end what the search has read.
	Report func(*catalog.Key, Stats)
	stats  Stats

	key *catalog.Key
	// probes are what is sought, and ranges says that one of them is more than a single key.
	probes []probe
	ranges bool
	// set has the probes, in a search for a KeySet.
	set *KeySet
	// unique says that a single key has one committed row at most, and unsettled counts the probes that may yet have one.
	unique     bool
	unsettled  int
	partitions partitionTest

	// most is how many hits there may be. If ordered, those are the first, and any others are dropped.
	most                int
	ordered, descending bool
	overflowed          bool
	// walked counts the hits of the present walk, and last is the key beyond which none is wanted, or nil.
	walked int
	last   []byte

	columns []int
	files   fileSearch
	searchMemory
}

// searchMemory is kept from one search for the next.
type searchMemory struct {
	listed []listedFiles
	// places and types are those of the key's columns.
	places    []int
	types     []*types.Type
	ownProbes []probe
	settled   []bool
	hits      []hit
	// keys has the bytes of the probes and of the hits, and nextKey is that of the next hit.
	keys, nextKey []byte
}

type listedFiles struct {
	partition string
	files     []*manifest.File
}

// probe is an interval of keys that a search seeks.
type probe struct {
	index.Interval
	// hash is set for a single key.
	hash uint64
	// prefix has the values of the key's first columns, and span, if it is set, bounds the next.
	prefix []types.Value
	span   *catalog.Span
}

// hit is a row that has been found.
type hit struct {
	segment segment
	row     int64
	probe   int32
	// place is the row's in the result.
	place int32
	// reach is how many rows further on the last hit of its cluster is, which is read with it.
	reach int32
	// key is set if the search is ordered.
	key []byte
}

var noChanges WriteSet

// Begin starts a search.
func (s *Searcher) Begin(ctx context.Context, snapshot Snapshot) *Search {
	q, _ := s.searches.Get().(*Search)
	if q == nil {
		q = new(Search)
	}
	q.Snapshot, q.searcher, q.ctx = snapshot, s, ctx
	q.WriteSet = cmp.Or(q.WriteSet, &noChanges)
	return q
}

// Add adds the committed files of a partition. The slice must never change.
func (q *Search) Add(partition string, files []*manifest.File) {
	q.listed = append(q.listed, listedFiles{partition, files})
}

// Skip counts partitions that the caller has left out.
func (q *Search) Skip(partitions int) { q.stats.Partitions.Skipped += int64(partitions) }

func (q *Search) end() {
	const keptEntries, keptBytes = 1 << 12, 1 << 16
	if q.Report != nil {
		q.Report(q.key, q.stats)
	}
	s, m := q.searcher, &q.searchMemory
	if max(cap(m.listed), cap(m.ownProbes), cap(m.settled), cap(m.hits)) > keptEntries || max(cap(m.keys), cap(m.nextKey)) > keptBytes {
		return
	}
	*q = Search{searchMemory: searchMemory{
		m.listed[:0], m.places[:0], m.types[:0], m.ownProbes[:0], m.settled[:0], m.hits[:0], m.keys[:0], m.nextKey[:0],
	}}
	s.searches.Put(q)
}

func (q *Search) setKey(key *catalog.Key) {
	q.key, q.unique = key, q.KeysHold && key.Enforced()
	for _, id := range key.Columns {
		place := 0
		for q.Table.Columns[place].ID != id {
			place++
		}
		q.places, q.types = append(q.places, place), append(q.types, &q.Table.Columns[place].Type)
	}
}

func (q *Search) probeOf(span *catalog.Span) (p probe) {
	if p.Interval, q.keys = index.IntervalOf(q.keys, q.types, span); p.High == nil {
		p.hash = index.Hash(p.Low)
	} else {
		q.ranges = true
	}
	p.prefix, p.span = span.Prefix, span
	return p
}

// Lookup appends to dst, row after row, the wanted columns of the rows that match.
func (q *Search) Lookup(l *catalog.Lookup, dst []types.Value) (_ []types.Value, rows int, err error) {
	defer q.end()
	if q.setKey(l.Key); l.TrustsNotNull && !q.KeysHold {
		return dst, 0, ErrTooManyRows
	}
	for i := range l.Spans {
		q.ownProbes = append(q.ownProbes, q.probeOf(&l.Spans[i]))
	}
	if q.probes, q.most, q.files.mayGiveUp = q.ownProbes, l.Most, true; l.First > 0 {
		if q.most, q.ordered, q.descending = l.First, true, l.Descending; l.First > l.Most {
			q.most = l.Most + 1
		}
	}
	if err := q.find(l.Filters); err != nil {
		return dst, 0, err
	}
	if rows = len(q.hits); rows > l.Most {
		return dst, 0, ErrTooManyRows
	}
	q.columns = l.Columns
	start, width, size := len(dst), len(l.Columns), 0
	values := slices.Grow(dst, rows*width)[:start+rows*width]
	q.sortByRow()
	for i := range q.hits {
		h := &q.hits[i]
		row := values[start+int(h.place)*width:][:width]
		if err := h.segment.read(q, h, row); err != nil {
			return dst, 0, err
		}
		if rows > 1 {
			if size += valueBytes(row); size > maxLookupBytes {
				return dst, 0, ErrTooManyRows
			}
		}
	}
	return values, rows, nil
}

func valueBytes(values []types.Value) (size int) {
	const perValue = 64
	for i := range values {
		if size += perValue + len(values[i].Str()); values[i].List() != nil {
			size += valueBytes(values[i].List())
		}
	}
	return size
}

// find is the first step.
func (q *Search) find(filters []catalog.Filter) (err error) {
	if len(q.probes) == 0 {
		return nil
	}
	q.unsettled, q.settled = len(q.probes), append(q.settled, make([]bool, len(q.probes))...)
	q.partitions = partitionTest{table: q.Table, replaced: q.WriteSet.Replaced}
	if data := len(q.Table.DataColumns()); data < len(q.Table.Columns) {
		if slices.Max(q.places) >= data {
			filters = append(q.filters(), filters...)
		}
		q.partitions.predicates = newPredicates(q.Table, slices.DeleteFunc(slices.Clone(filters), func(f catalog.Filter) bool { return f.Column < data }))
	}
	if q.memtable.View, err = q.Memtable.View(); err != nil {
		return err
	}
	err = q.findInSegments()
	if q.overflowed {
		return ErrTooManyRows
	}
	return cmp.Or(err, q.partitions.err)
}

func (q *Search) findInSegments() error {
	for i := range q.WriteSet.Batches {
		if err := (*batchSegment)(&q.WriteSet.Batches[i]).find(q); err != nil {
			return err
		}
	}
	if err := q.findInFiles(q.WriteSet.Files, true); err != nil {
		return err
	}
	if q.memtable.Len() > 0 {
		if err := q.memtable.find(q); err != nil {
			return err
		}
	}
	if q.descending {
		// Keys often rise with the partitions.
		slices.Reverse(q.listed)
	}
	for _, p := range q.listed {
		if q.stats.Partitions.count(q.partitions.passes(p.partition)) {
			if err := q.findInFiles(p.files, false); err != nil {
				return err
			}
		}
	}
	return nil
}

// finished reports whether no more segments need be searched.
func (q *Search) finished() bool { return q.unsettled == 0 || q.overflowed }

// hides reports whether the write set has deleted a row.
func (q *Search) hides(id manifest.RowID) bool {
	return q.WriteSet.Deleted != nil && q.WriteSet.Deleted.Contains(id)
}

// walk visits the rows of an index that have the keys. Time is as for index.Sorted's Walk.
func (q *Search) walk(x *index.Sorted, time int64, visit func(probe, row int) index.Verdict) {
	// Seeking a key in the set costs about as much as that many tests of a filter.
	const testsPerSeek = 32
	if q.set != nil && len(q.probes) > testsPerSeek*x.Len() {
		for slot := range q.set.slotsIn(x) {
			q.walkProbe(x, int(slot), time, visit)
		}
		return
	}
	for i := range q.probes {
		if p := &q.probes[i]; !q.settled[i] && (p.High != nil || x.MayHold(p.hash)) {
			q.walkProbe(x, i, time, visit)
		}
	}
}

func (q *Search) walkProbe(x *index.Sorted, probe int, time int64, visit func(probe, row int) index.Verdict) {
	if q.settled[probe] || q.overflowed {
		return
	}
	// The newest row of a key is the likeliest to be alive.
	p := &q.probes[probe]
	x.Walk(p.Interval, q.descending || p.High == nil, time, func(entry int) index.Verdict {
		if q.ordered {
			if q.nextKey = x.AppendKey(q.nextKey[:0], entry); q.beyondLast() {
				return index.Stop
			}
		}
		return visit(probe, x.Row(entry))
	})
	q.endWalk()
}

func (q *Search) compareKeys(a, b []byte) int {
	if q.descending {
		a, b = b, a
	}
	return bytes.Compare(a, b)
}

func (q *Search) beyondLast() bool { return q.last != nil && q.compareKeys(q.nextKey, q.last) >= 0 }

// add adds a hit, and reports whether its walk should go on.
func (q *Search) add(h hit) bool {
	if !q.ordered {
		if q.overflowed = len(q.hits) >= q.most; !q.overflowed {
			q.hits = append(q.hits, h)
		}
		return !q.overflowed
	}
	// Most hits may be dropped again, so their keys go into small pieces that can be freed.
	const pieceBytes = 1 << 10
	if cap(q.keys)-len(q.keys) < len(q.nextKey) {
		q.keys = make([]byte, 0, pieceBytes)
	}
	start := len(q.keys)
	q.keys = append(q.keys, q.nextKey...)
	h.key = q.keys[start:]
	q.hits = append(q.hits, h)
	q.walked++
	return q.walked < q.most
}

// addCommitted is add for a committed row that is alive, though the write set may hide it.
func (q *Search) addCommitted(h hit, hidden bool) bool {
	more := hidden || q.add(h)
	if q.unique && q.probes[h.probe].High == nil {
		q.settled[h.probe] = true
		q.unsettled--
		return false
	}
	return more
}

// endWalk keeps the first hits of an ordered search, in order.
func (q *Search) endWalk() {
	if q.walked == 0 {
		return
	}
	q.walked = 0
	slices.SortFunc(q.hits, func(a, b hit) int { return q.compareKeys(a.key, b.key) })
	if len(q.hits) >= q.most {
		q.hits = q.hits[:q.most]
		q.last = q.hits[q.most-1].key
	}
}

// sortByRow gives the hits their places in the result. It then brings together those that lie
// together, so that no page is decoded twice.
func (q *Search) sortByRow() {
	for i := range q.hits {
		q.hits[i].place = int32(i)
	}
	for rest := q.hits; len(rest) > 1; {
		n := 1
		for n < len(rest) && rest[n].segment == rest[0].segment {
			n++
		}
		slices.SortFunc(rest[:n], func(a, b hit) int { return cmp.Compare(a.row, b.row) })
		for i := n - 2; i >= 0; i-- {
			if gap := rest[i+1].row - rest[i].row; gap <= maxGap {
				rest[i].reach = min(rest[i+1].reach+int32(gap), unitRows)
			}
		}
		rest = rest[n:]
	}
}
