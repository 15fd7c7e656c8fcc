package scan

import (
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/storage/arena"
)

// rowFilter drops rows of a chunk that fail the filters on one column, so that they
// are never copied to the engine. It may leave any row: the engine tests them
// again. It ignores validity, since a NULL fails every test that it makes.
type rowFilter struct {
	// place is that of the column in a chunk.
	place      int
	predicates []*predicate
	// low and high bound the values that pass, if the column is held as integers.
	low, high int64
}

// rowFilters returns one for each of some columns that is compared with values.
func (ps predicates) rowFilters(columns []int) (all []rowFilter) {
	for place, c := range columns {
		s := rowFilter{place: place, low: math.MinInt64, high: math.MaxInt64}
		for i := range ps.data {
			if p := &ps.data[i]; p.Column == c && len(p.Values) > 0 {
				s.add(p)
			}
		}
		if len(s.predicates) > 0 {
			all = append(all, s)
		}
	}
	return all
}

func (s *rowFilter) add(p *predicate) {
	s.predicates = append(s.predicates, p)
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, operand := range p.Values {
		var v int64
		switch manifest.OrderOf(p.column.Type.Kind) {
		case manifest.DecimalOrder:
			v = int64(manifest.Unscaled(&p.column.Type, operand).LowBits())
		case manifest.IntOrder, manifest.DateOrder, manifest.TimeOrder, manifest.TimestampOrder:
			v = operand.Int()
		}
		least, most = min(least, v), max(most, v)
	}
	switch p.Op {
	case catalog.In:
		s.low, s.high = max(s.low, least), min(s.high, most)
	case catalog.Less:
		s.high = min(s.high, max(most, math.MinInt64+1)-1)
	case catalog.LessEqual:
		s.high = min(s.high, most)
	case catalog.Greater:
		s.low = max(s.low, min(least, math.MaxInt64-1)+1)
	case catalog.GreaterEqual:
		s.low = max(s.low, least)
	}
}

// filterSample is how many rows tell whether a row filter is worth its time. Picking
// most rows of a column costs more than copying all.
const filterSample = 512

// apply narrows a chunk's Keep.
func (s rowFilter) apply(chunk *Chunk, memory *arena.Arena) {
	n := chunk.Count()
	if n == 0 {
		return
	}
	pick := s.picker(chunk.Columns[s.place])
	if pick == nil {
		return
	}
	if n > filterSample && pick(arena.Borrow[uint32](memory, filterSample), chunk.Keep) > filterSample*3/4 {
		return
	}
	kept := arena.Borrow[uint32](memory, n)
	chunk.Keep = kept[:pick(kept, chunk.Keep)]
}

// picker tests the first len(dst) of some rows, or with nil, of all. It writes
// those that pass to dst, and returns their number.
type picker func(dst, rows []uint32) int

// picker returns nil for a layout that it has no quick test of.
func (s rowFilter) picker(values arrow.Array) picker {
	switch typed := values.(type) {
	case *array.Int8:
		return between(typed.Int8Values(), s.low, s.high)
	case *array.Int16:
		return between(typed.Int16Values(), s.low, s.high)
	case *array.Int32:
		return between(typed.Int32Values(), s.low, s.high)
	case *array.Int64:
		return between(typed.Int64Values(), s.low, s.high)
	case *array.Date32:
		return between(typed.Date32Values(), s.low, s.high)
	case *array.Timestamp:
		return between(typed.TimestampValues(), s.low, s.high)
	case *array.Dictionary:
		var passes [256]uint8
		entries := array.NewStringData(typed.Data().Dictionary())
		for i := range entries.Len() {
			entry := entries.Value(i)
			key := unsafe.Slice(unsafe.StringData(entry), len(entry))
			passes[i] = oneIf(!slices.ContainsFunc(s.predicates, func(p *predicate) bool { return !p.admits(&manifest.Range{Min: key, Max: key}) }))
		}
		indices := typed.Indices().(*array.Uint8).Uint8Values()
		return func(dst, rows []uint32) int { return pickListed(dst, rows, indices, &passes) }
	}
	return nil
}

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64
}

func between[T integer](values []T, low, high int64) picker {
	if low > high {
		return func(_, _ []uint32) int { return 0 }
	}
	return func(dst, rows []uint32) int { return pickBetween(dst, rows, values, low, uint64(high-low)) }
}

// The loops write every row and count those that pass, so no branch depends on a value.

func pickBetween[T integer](dst, rows []uint32, values []T, low int64, span uint64) (n int) {
	if rows == nil {
		for i, v := range values[:len(dst)] {
			dst[n] = uint32(i)
			n += int(oneIf(uint64(int64(v)-low) <= span))
		}
		return n
	}
	for _, row := range rows[:len(dst)] {
		dst[n] = row
		n += int(oneIf(uint64(int64(values[row])-low) <= span))
	}
	return n
}

func pickListed(dst, rows []uint32, indices []uint8, passes *[256]uint8) (n int) {
	if rows == nil {
		for i, index := range indices[:len(dst)] {
			dst[n] = uint32(i)
			n += int(passes[index])
		}
		return n
	}
	for _, row := range rows[:len(dst)] {
		dst[n] = row
		n += int(passes[indices[row]])
	}
	return n
}

func oneIf(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}
