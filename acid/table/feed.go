package table

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage/orc"
)

// Feed starts a pass for the query engine, which calls Lend. It does less work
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
	r.feed = &feed{scan: s, columns: columns, sieves: s.predicates.sieves(columns), scanned: scanned}
	r.bundling = s.Cache != nil
	return r
}

// Loan is a chunk that is valid until it is returned.
type Loan struct {
	Chunk
	memory *orc.Arena
}

var arenas = sync.Pool{New: func() any { return new(orc.Arena) }}

// Return ends the loan. Call it once, or never.
func (l Loan) Return() {
	if l.memory != nil {
		l.memory.Reset()
		arenas.Put(l.memory)
	}
}

// feed is what sets a pass from Feed apart.
type feed struct {
	scan    *Scan
	columns []int
	sieves  []sieve
	scanned *atomic.Int64
}

func (f *feed) readUnit(ctx context.Context, u unit, memory *orc.Arena) (chunk Chunk, err error) {
	s := f.scan
	err = withSource(ctx, s.storeOf(u.File), u.File, func(src *source) (err error) {
		if chunk.Keep, err = s.keptRows(src, u); err != nil {
			return err
		}
		_, chunk.Rows = u.rows(u.groups)
		return f.fill(&chunk, memory, func(columns []int) ([]arrow.Array, error) {
			return s.lentColumns(src, u, columns, memory)
		})
	})
	return chunk, err
}

// fill gives a chunk its columns, and narrows its Keep. A search for listed
// values often finds no row, so it reads the other columns only once it has.
func (f *feed) fill(chunk *Chunk, memory *orc.Arena, read func(columns []int) ([]arrow.Array, error)) (err error) {
	if f.scanned.Add(int64(chunk.count())); chunk.count() == 0 {
		return nil
	}
	chunk.Columns = make([]arrow.Array, len(f.columns))
	readWhere := func(wanted func(place int) bool) error {
		var places, columns []int
		for i, c := range f.columns {
			if chunk.Columns[i] == nil && wanted(i) {
				places, columns = append(places, i), append(columns, c)
			}
		}
		values, err := read(columns)
		for j, v := range values {
			chunk.Columns[places[j]] = v
		}
		return err
	}
	searches := slices.ContainsFunc(f.sieves, sieve.searches)
	err = readWhere(func(place int) bool {
		return !searches || slices.ContainsFunc(f.sieves, func(s sieve) bool { return s.place == place })
	})
	if err != nil {
		return err
	}
	for _, s := range f.sieves {
		s.apply(chunk, memory)
	}
	if !searches || chunk.count() == 0 {
		return nil
	}
	return readWhere(func(int) bool { return true })
}

// packable reports whether a unit's column may be shrunk, or left in its dictionary.
func (s *Scan) packable(u unit, c int) bool {
	if c < 0 {
		return false
	}
	column := &s.Table.Columns[c]
	if !column.Type.IsString() {
		return column.Type.Kind == types.Int8 || column.Type.Kind == types.Numeric
	}
	stored := u.footer.columns[column.ID]
	return stored != nil && sameLayout(stored, orcType(column.Type))
}

// searches reports whether the sieve looks for listed values of a column that
// can have many.
func (s sieve) searches() bool {
	return slices.ContainsFunc(s.predicates, func(p *predicate) bool {
		return p.Op == catalog.In && !p.column.Type.IsString()
	})
}

// lentIdentity is computeColumn for a hidden column, in the layouts that Feed describes.
func lentIdentity(u unit, c int, memory *orc.Arena) arrow.Array {
	first, n := u.rows(u.groups)
	switch c {
	case catalog.ColPartition:
		name := stringArray(u.Partition)
		layout := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: name.DataType()}
		return array.NewDictionaryArray(layout, fixedArray(layout.IndexType, lentRepeat[byte](memory, 0, n), n), name)
	case catalog.ColBucket:
		return int32Array(lentRepeat(memory, u.Sequence.Bucket, n))
	case catalog.ColRowID:
		rows := orc.Borrow[int64](memory, n)
		first += u.Sequence.FirstRow
		for i := range rows {
			rows[i] = first + int64(i)
		}
		return int64Array(rows)
	}
	return int64Array(lentRepeat(memory, int64(u.MaxWriteID), n))
}

func lentRepeat[T any](memory *orc.Arena, v T, n int) []T {
	values := orc.Borrow[T](memory, n)
	for done := copy(values, []T{v}); done < n; {
		done += copy(values[done:], values[:done])
	}
	return values
}
