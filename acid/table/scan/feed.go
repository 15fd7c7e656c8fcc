package scan

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/storage/arena"
)

// Feed starts a pass for the query engine, which calls NextPooled. It does less work
// than one from Open, and asks more of its caller:
//
//   - It leaves out rows that fail the filters, where that is cheap to tell.
//   - A column of strings may be a Dictionary with Uint8 indices.
//   - A column of Int64 may come as narrower integers.
//   - What the cache does not keep is decoded into memory that is used again.
//   - Small files come many to a chunk.
//
// It adds to scanned the rows that it has read, with those that fail the filters.
func (s *Scan) Feed(columns []int, scanned *atomic.Int64) *Reader {
	r := s.Open(columns)
	r.pass.feed = newFeed(columns, s.rowFilters, scanned)
	if s.sifted != nil {
		r.segments = slices.Clone(s.sifted.tasks)
	} else if s.Cache != nil {
		r.segments = bundled(r.segments)
	}
	return r
}

// PooledChunk is a chunk that is valid until it is released.
type PooledChunk struct {
	Chunk
	memory *arena.Arena
}

var arenas = sync.Pool{New: func() any { return new(arena.Arena) }}

// Release gives back the chunk's memory. Call it once, or never.
func (l PooledChunk) Release() {
	if l.memory != nil {
		l.memory.Reset()
		arenas.Put(l.memory)
	}
}

// feed is what sets a pass from Feed apart.
type feed struct {
	// columns are those that were asked for, and then those that only the filters read.
	columns []int
	asked   int
	filters []rowFilter
	scanned *atomic.Int64
	// tooWide says that a bundle has had to be read file by file.
	tooWide atomic.Bool
}

func newFeed(columns []int, filters []rowFilter, scanned *atomic.Int64) *feed {
	f := &feed{columns: slices.Clip(columns), asked: len(columns), filters: filters, scanned: scanned}
	for _, filter := range filters {
		if !slices.Contains(f.columns, filter.column) {
			f.columns = append(f.columns, filter.column)
		}
	}
	return f
}

// fill gives a chunk its columns, and narrows its Keep. A search for listed
// values often finds no row, so it reads the other columns only once it has.
func (f *feed) fill(chunk *Chunk, memory *arena.Arena, read func(columns []int) ([]arrow.Array, error)) error {
	scanned, all := int64(chunk.Count()), make([]arrow.Array, len(f.columns))
	readWhere := func(wanted func(column int) bool) error {
		var places, columns []int
		for i, c := range f.columns {
			if all[i] == nil && wanted(c) {
				places, columns = append(places, i), append(columns, c)
			}
		}
		values, err := read(columns)
		for j, v := range values {
			all[places[j]] = v
		}
		return err
	}
	searches := slices.ContainsFunc(f.filters, rowFilter.searches)
	err := readWhere(func(column int) bool {
		return !searches || slices.ContainsFunc(f.filters, func(filter rowFilter) bool { return filter.column == column })
	})
	if err != nil {
		return err
	}
	var pickers []picker
	for _, filter := range f.filters {
		if pick := filter.picker(all[slices.Index(f.columns, filter.column)]); pick != nil {
			pickers = append(pickers, pick)
		}
	}
	if narrow(chunk, pickers, memory); searches && chunk.Count() > 0 {
		if err := readWhere(func(int) bool { return true }); err != nil {
			return err
		}
	}
	chunk.Columns = all[:f.asked]
	f.scanned.Add(scanned)
	return nil
}

// pooledIdentity is computeColumn for a hidden column, in the layouts that Feed describes.
func pooledIdentity(u unit, c int, memory *arena.Arena) arrow.Array {
	first, n := u.rows(u.groups)
	switch c {
	case catalog.ColPartition:
		name := arrays.String(u.Partition)
		layout := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: name.DataType()}
		return array.NewDictionaryArray(layout, arrays.Fixed(layout.IndexType, pooledRepeat[byte](memory, 0, n), n), name)
	case catalog.ColBucket:
		return arrays.Int32(pooledRepeat(memory, u.Sequence.Bucket, n))
	case catalog.ColRowID:
		rows := arena.Borrow[int64](memory, n)
		first += u.Sequence.FirstRow
		for i := range rows {
			rows[i] = first + int64(i)
		}
		return arrays.Int64(rows)
	}
	return arrays.Int64(pooledRepeat(memory, int64(u.MaxWriteID), n))
}

func pooledRepeat[T any](memory *arena.Arena, v T, n int) []T {
	values := arena.Borrow[T](memory, n)
	for done := copy(values, []T{v}); done < n; {
		done += copy(values[done:], values[:done])
	}
	return values
}
