package scan

// Shortcuts.
//
// A scan finds all that it needs in the cache by keys, under the cache's mutex. That would be most of
// the cost of a look-up. So a search keeps a list of each partition's files, with refs that lead
// straight to their indexes, masks and columns. The lists are entries of the cache themselves.

import (
	"cmp"
	"hash/maphash"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/manifest"
)

// maxLists is how many lists of a partition are kept, for snapshots of different ages.
const maxLists = 4

// fileLists are those of one key in one partition, the last made first. They never change.
type fileLists []*fileList

// fileList is some files, for searches by one key under one definition of their table.
type fileList struct {
	table *catalog.Table
	key   []catalog.ColumnID
	files []*manifest.File
	// segments are those of the files that have rows, oldest first, and largest is the place of the largest.
	segments []scanFile
	largest  int
	// buckets are those of the segments.
	buckets []int
	bytes   int64
}

// fileShortcuts is what searches keep of a file. A list takes it over from the one before.
type fileShortcuts struct {
	// bounds is the range of the key's first column, or nil.
	bounds *manifest.Range
	// first is the first extent, and in most files the only one.
	first  extent
	layout atomic.Pointer[fileLayout]
}

// fileLayout is how a file is cut up.
type fileLayout struct {
	blocks  []block
	extents []*extent
	// key and typeNames are for the keys of pages.
	key       cache.FileKey
	typeNames []string
	// rowBytes is about the size of a row, once it is decoded.
	rowBytes int64
}

// block is the rows of a whole unit.
type block struct {
	first int64
	// groups has where in the block each of its row groups starts, and then where the last ends.
	groups []int
	runs   cache.Ref[manifest.RunIndex]
	masks  cache.Ref[masks]
	// columns has a ref for each column of the table, and misses counts the searches that found one empty.
	columns []cache.Ref[arrow.Array]
	misses  atomic.Int64
}

func (b *block) rows() int { return b.groups[len(b.groups)-1] }

var listSeed = maphash.MakeSeed()

func (l *fileList) serves(q *Search) bool {
	return l.table == q.Table && slices.Equal(l.key, q.key.Columns)
}

// find returns the list of those very files, or nil.
func (lists *fileLists) find(q *Search, files []*manifest.File) *fileList {
	for _, l := range *cmp.Or(lists, new(fileLists)) {
		if len(l.files) == len(files) && &l.files[0] == &files[0] && l.serves(q) {
			return l
		}
	}
	return nil
}

// list returns the list of some files, at least one.
func (q *Search) list(files []*manifest.File, spilled bool) *fileList {
	c, slot := q.searcher.cache, uint64(q.Table.ID)
	for _, id := range q.key.Columns {
		slot = slot*131 + uint64(id)
	}
	if spilled {
		slot += maphash.String(listSeed, files[0].Path)
	} else if name := files[0].Partition; name != "" {
		slot += maphash.String(listSeed, name)
	}
	ref := &q.searcher.lists[slot%uint64(len(q.searcher.lists))]
	inSlot := ref.Get()
	if l := inSlot.find(q, files); l != nil {
		return l
	}
	// The entry goes when its first file does.
	key := cache.Key{File: cache.FileKeyOf(q.Table.ID, files[0]), Part: cache.FileListPart, Column: int(slot)}
	held := ref.Bind(c, key)
	if l := held.find(q, files); l != nil {
		return l
	}
	before := *cmp.Or(held, inSlot, new(fileLists))
	l := q.newList(files, before)
	if c != nil {
		lists, bytes := fileLists{l}, l.bytes
		for i := 0; held != nil && i < min(len(before), maxLists-1); i++ {
			lists, bytes = append(lists, before[i]), bytes+before[i].bytes
		}
		c.Put(key, lists, bytes)
		ref.Bind(c, key)
	}
	return l
}

func (q *Search) newList(files []*manifest.File, before fileLists) *fileList {
	const perFile, perRef, rowsPerGroup = 128, 16, 10000
	l := &fileList{table: q.Table, key: q.key.Columns, files: files, bytes: int64(perFile * len(files))}
	known := map[*manifest.File]*fileShortcuts{}
	if i := slices.IndexFunc(before, func(other *fileList) bool { return other.serves(q) }); i >= 0 {
		known = make(map[*manifest.File]*fileShortcuts, len(before[i].segments))
		for _, f := range before[i].segments {
			known[f.File] = f.shortcuts
		}
	}
	l.segments, _ = fileSegments(q.Table, files)
	for i := range l.segments {
		f := &l.segments[i]
		if f.shortcuts = known[f.File]; f.shortcuts == nil {
			f.shortcuts = &fileShortcuts{bounds: rangeOf(f.File, &q.Table.Columns[q.places[0]])}
		}
		if l.bytes += (1 + f.Rows/rowsPerGroup) * int64(perRef*len(q.Table.Columns)); f.Rows > l.segments[l.largest].Rows {
			l.largest = i
		}
		if q.Table.Bucketing != nil {
			l.buckets = append(l.buckets, f.Bucket)
		}
	}
	slices.Sort(l.buckets)
	l.buckets = slices.Compact(l.buckets)
	return l
}

// layoutOf returns a file's layout, for which it may read the footer.
func (q *Search) layoutOf(f *scanFile) (*fileLayout, error) {
	if layout := f.shortcuts.layout.Load(); layout != nil {
		return layout, nil
	}
	units, err := q.unitsOf(f)
	if err != nil {
		return nil, err
	}
	layout := &fileLayout{blocks: make([]block, len(units)), extents: []*extent{&f.shortcuts.first}}
	layout.typeNames = q.scan().typeNames()
	for i, u := range units {
		layout.key, layout.rowBytes = u.key, u.footer.DecodedBytes/u.footer.Rows
		b := &layout.blocks[i]
		b.first, _ = u.rows(u.block)
		b.groups, b.columns = []int{0}, make([]cache.Ref[arrow.Array], len(q.Table.Columns))
		for g := u.block.first; g < u.block.end; g++ {
			_, rows := u.rows(span{g, g + 1})
			b.groups = append(b.groups, b.rows()+rows)
		}
		if i > 0 && i%q.blocksPerExtent() == 0 {
			layout.extents = append(layout.extents, new(extent))
		}
	}
	f.shortcuts.layout.CompareAndSwap(nil, layout)
	return f.shortcuts.layout.Load(), nil
}

// blockOf returns the number of the block that has a row.
func (l *fileLayout) blockOf(row int64) int {
	return sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].first > row }) - 1
}
