package scan

import (
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// rowFilter drops rows of a chunk that fail the filters on one column, so that they
// are never copied to the engine. It may leave any row: the engine tests them
// again. So it need not look at validity, unless NULL passes.
type rowFilter struct {
	// column is a place in the table.
	column     int
	predicates []*predicate
	// low and high bound the values that pass, if the column is held as integers.
	low, high int64
	// set, unless it is nil, has the codes of the values that pass.
	set    *codeSet
	orNull bool
}

// rowFilters returns those for some predicates.
func rowFilters(predicates []predicate) (all []rowFilter) {
	for i := range predicates {
		p := &predicates[i]
		if len(p.Values) == 0 {
			continue
		}
		at := slices.IndexFunc(all, func(f rowFilter) bool { return f.column == p.Column && f.orNull == p.OrNull })
		if at < 0 {
			at, all = len(all), append(all, rowFilter{column: p.Column, low: math.MinInt64, high: math.MaxInt64, orNull: p.OrNull})
		}
		all[at].add(p)
	}
	return all
}

func (f *rowFilter) add(p *predicate) {
	f.predicates = append(f.predicates, p)
	t, codes := &p.column.Type, make([]int64, len(p.Values))
	for i, v := range p.Values {
		switch {
		case isText(*t):
			codes[i] = fingerprint(v.Str())
		case !isHeldAsInteger(*t):
			return
		case t.Kind == types.Numeric:
			codes[i] = int64(manifest.Unscaled(t, v).LowBits())
		default:
			codes[i] = v.Int()
		}
	}
	least, most := slices.Min(codes), slices.Max(codes)
	switch p.Op {
	case catalog.In:
		if f.low, f.high = max(f.low, least), min(f.high, most); least < most || isText(*t) {
			f.set = newCodeSet(codes)
		}
	case catalog.Less:
		f.high = min(f.high, max(most, math.MinInt64+1)-1)
	case catalog.LessEqual:
		f.high = min(f.high, most)
	case catalog.Greater:
		f.low = max(f.low, min(least, math.MaxInt64-1)+1)
	case catalog.GreaterEqual:
		f.low = max(f.low, least)
	}
}

// searches reports whether the filter looks for listed values, and so often finds no row.
func (f rowFilter) searches() bool { return f.set != nil || f.low == f.high }

// picker tests the first len(dst) of some rows, or with nil, of all. It writes
// those that pass to dst, and returns their number.
type picker func(dst, rows []uint32) int

// picker returns nil for a layout that it has no quick test of.
func (f rowFilter) picker(values arrow.Array) picker {
	if f.orNull && values.NullN() > 0 {
		return nil
	}
	switch typed := values.(type) {
	case *array.Dictionary:
		var passes [256]uint8
		entries := array.NewStringData(typed.Data().Dictionary())
		for i := range entries.Len() {
			entry := entries.Value(i)
			key := unsafe.Slice(unsafe.StringData(entry), len(entry))
			passes[i] = oneIf((f.set == nil || f.set.has(fingerprint(entry)) == 1) &&
				!slices.ContainsFunc(f.predicates, func(p *predicate) bool { return !p.admits(&manifest.Range{Min: key, Max: key}) }))
		}
		indices := typed.Indices().(*array.Uint8).Uint8Values()
		return func(dst, rows []uint32) int { return pickListed(dst, rows, indices, &passes) }
	case *array.String:
		if f.set != nil {
			return func(dst, rows []uint32) int { return pickStrings(dst, rows, typed, f.set) }
		}
	}
	if held := integersOf(values); held != nil {
		return held.picker(f)
	}
	return nil
}

// stringsOf returns the value at each row of an array of strings, or of a dictionary of them.
func stringsOf(values arrow.Array) func(row int) string {
	indexed, ok := values.(*array.Dictionary)
	if !ok {
		return values.(*array.String).Value
	}
	entries, indices := array.NewStringData(indexed.Data().Dictionary()), indexed.Indices().(*array.Uint8).Uint8Values()
	return func(row int) string { return entries.Value(int(indices[row])) }
}

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64
}

// integers are the values of a column, of whichever size they are held.
type integers interface {
	picker(rowFilter) picker
	// appendTo appends those of some rows, or with nil, of all.
	appendTo(dst []int64, rows []uint32) []int64
}

// integersOf returns nil for an array of anything else.
func integersOf(values arrow.Array) integers {
	switch typed := values.(type) {
	case *array.Int8:
		return sized[int8](typed.Int8Values())
	case *array.Int16:
		return sized[int16](typed.Int16Values())
	case *array.Int32:
		return sized[int32](typed.Int32Values())
	case *array.Int64:
		return sized[int64](typed.Int64Values())
	case *array.Date32:
		return sized[arrow.Date32](typed.Date32Values())
	case *array.Time64:
		return sized[arrow.Time64](typed.Time64Values())
	case *array.Timestamp:
		return sized[arrow.Timestamp](typed.TimestampValues())
	}
	return nil
}

type sized[T integer] []T

func (values sized[T]) appendTo(dst []int64, rows []uint32) []int64 {
	if rows == nil {
		dst = slices.Grow(dst, len(values))
		for _, v := range values {
			dst = append(dst, int64(v))
		}
	}
	dst = slices.Grow(dst, len(rows))
	for _, row := range rows {
		dst = append(dst, int64(values[row]))
	}
	return dst
}

func (values sized[T]) picker(f rowFilter) picker {
	switch {
	case f.low > f.high:
		return func(_, _ []uint32) int { return 0 }
	case f.set == nil:
		return func(dst, rows []uint32) int { return pickBetween(dst, rows, values, f.low, uint64(f.high-f.low)) }
	case f.set.shift > 0:
		return func(dst, rows []uint32) int { return pickHashed(dst, rows, values, f.set.words, f.set.shift) }
	}
	return func(dst, rows []uint32) int {
		return pickMarked(dst, rows, values, f.set.words, f.set.low, f.set.span+1)
	}
}

func oneIf(condition bool) uint8 {
	if condition {
		return 1
	}
	return 0
}
