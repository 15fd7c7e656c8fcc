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
	f := newFeed(columns, s.rowFilters, scanned)
	var tasks []task
	if s.sifted != nil {
		tasks = slices.Clone(s.sifted.tasks)
	} else if tasks = tasksOf(s.segments); s.Cache != nil {
		tasks = bundled(tasks)
	}
	r := s.open(tasks, f.columns)
	r.pass.feed = f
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
	// lead is the place of the filter that was strictest on the last chunk, if few rows were left of that.
	lead atomic.Int32
	// tooWide says that a bundle has had to be read file by file.
	tooWide atomic.Bool
}

// anyLead says that few rows are likely to be left, by filters that have not been tried yet.
const noLead, anyLead = -1, -2

func newFeed(columns []int, filters []rowFilter, scanned *atomic.Int64) *feed {
	f := &feed{columns: slices.Clip(columns), asked: len(columns), filters: filters, scanned: scanned}
	if f.lead.Store(noLead); slices.ContainsFunc(filters, rowFilter.searches) {
		f.lead.Store(anyLead)
	}
	for _, filter := range filters {
		if !slices.Contains(f.columns, filter.column) {
			f.columns = append(f.columns, filter.column)
		}
	}
	return f
}

// fill gives a chunk its columns, and narrows its Keep. While the filters drop most rows, it reads in steps:
// the column of the filter that has been strictest, those of the others, and the rest. Each step
// decodes only the rows that are left, and there may be none.
func (f *feed) fill(chunk *Chunk, memory *arena.Arena, read columnReader) error {
	scanned, all := chunk.Count(), make([]arrow.Array, len(f.columns))
	pending := make([]int, len(f.filters))
	for i := range pending {
		pending[i] = i
	}
	steps, lead := []func(column int) bool{func(int) bool { return true }}, int(f.lead.Load())
	if lead != noLead {
		steps = slices.Insert(steps, 0, f.tests)
	}
	if lead >= 0 {
		steps = slices.Insert(steps, 0, func(column int) bool { return column == f.filters[lead].column })
	}
	strictest := noLead
	for _, wanted := range steps {
		var places, columns []int
		for i, c := range f.columns {
			if all[i] == nil && wanted(c) {
				places, columns = append(places, i), append(columns, c)
			}
		}
		if len(columns) == 0 || chunk.Count() == 0 {
			continue
		}
		values, err := read(columns, chunk.Keep)
		if err != nil {
			return err
		}
		for j, v := range values {
			all[places[j]] = v
		}
		if first := f.apply(&pending, chunk, all, memory); strictest == noLead {
			strictest = first
		}
	}
	if chunk.Count() > scanned/4 {
		strictest = noLead
	}
	f.lead.Store(int32(strictest))
	f.scanned.Add(int64(scanned))
	chunk.Columns = all[:f.asked]
	return nil
}

func (f *feed) tests(column int) bool {
	return slices.ContainsFunc(f.filters, func(filter rowFilter) bool { return filter.column == column })
}

// filterSample is how many rows tell whether a row filter is worth its time.
const filterSample = 256

// apply narrows a chunk by those of some filters whose columns have been read, the strictest first, and takes them
// off the list. It leaves out those that drop little, since picking most rows of a column costs more than copying all.
// It returns the first that it applied, or noLead.
func (f *feed) apply(pending *[]int, chunk *Chunk, columns []arrow.Array, memory *arena.Arena) (first int) {
	type rated struct {
		filter, passes int
		pick           picker
	}
	var worthy []rated
	var sample, passed []uint32
	n := chunk.Count()
	if n > 4*filterSample && len(*pending) > 0 {
		sample, passed = arena.Borrow[uint32](memory, filterSample), arena.Borrow[uint32](memory, filterSample)
		for i := range sample {
			// The uneven step keeps clear of values that repeat.
			sample[i] = chunk.row((i*(n/filterSample) + i*i%7) % n)
		}
	}
	for _, i := range *pending {
		r := rated{filter: i}
		if values := columns[slices.Index(f.columns, f.filters[i].column)]; values != nil {
			r.pick = f.filters[i].picker(values)
		}
		if r.pick != nil && sample != nil {
			r.passes = r.pick(passed, sample)
		}
		if r.pick != nil && r.passes < filterSample*15/16 {
			worthy = append(worthy, r)
		}
	}
	if len(worthy) == 0 || len(worthy) == 1 && worthy[0].passes > filterSample*3/4 {
		return noLead
	}
	slices.SortStableFunc(worthy, func(a, b rated) int { return a.passes - b.passes })
	kept := arena.Borrow[uint32](memory, n)
	for _, r := range worthy {
		kept = kept[:r.pick(kept, chunk.Keep)]
		chunk.Keep, *pending = kept, slices.DeleteFunc(*pending, func(i int) bool { return i == r.filter })
	}
	return worthy[0].filter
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
