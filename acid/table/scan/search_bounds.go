package scan

import (
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// maxListedValues is the most values of a column that a look-up tests one by one
// against buckets, ranges and bloom filters. Of more, it tests only the range.
const maxListedValues = 1024

// limits returns bounds on one of the key's columns in the rows that match. NULL is no bound.
func (p *probe) limits(column int) (low, high types.Value) {
	switch {
	case column < len(p.prefix):
		return p.prefix[column], p.prefix[column]
	case column == len(p.prefix) && p.span != nil:
		return p.span.Low.Value, p.span.High.Value
	}
	return types.Null, types.Null
}

// valueBounds is what is known of one of a key's columns in the rows that some probes match.
type valueBounds struct {
	// low and high are NULL where there is no bound, or no probe.
	low, high types.Value
	probes    int
	// listed has all the values, unless unlisted is set.
	listed   []types.Value
	unlisted bool
}

func (b *valueBounds) widen(t *types.Type, column int, probes []probe) {
	for i := range probes {
		low, high := probes[i].limits(column)
		if b.probes == 0 || !b.low.IsNull() && (low.IsNull() || types.Compare(*t, low, b.low) < 0) {
			b.low = low
		}
		if b.probes == 0 || !b.high.IsNull() && (high.IsNull() || types.Compare(*t, high, b.high) > 0) {
			b.high = high
		}
		b.probes++
		if b.unlisted = b.unlisted || column >= len(probes[i].prefix) || low.IsNull(); !b.unlisted {
			if b.listed = append(b.listed, low); len(b.listed) > 2*maxListedValues {
				b.compact(t)
			}
		}
	}
}

func (b *valueBounds) compact(t *types.Type) {
	slices.SortFunc(b.listed, func(x, y types.Value) int { return types.Compare(*t, x, y) })
	b.listed = slices.CompactFunc(b.listed, func(x, y types.Value) bool { return types.Compare(*t, x, y) == 0 })
	if len(b.listed) > maxListedValues {
		b.listed, b.unlisted = nil, true
	}
}

// appendFilters appends conditions on the column at a place that all those rows meet.
func (b *valueBounds) appendFilters(filters []catalog.Filter, t *types.Type, place int) []catalog.Filter {
	if b.compact(t); !b.unlisted && b.probes > 0 {
		return append(filters, catalog.Filter{Column: place, Op: catalog.In, Values: slices.Clone(b.listed)})
	}
	if !b.low.IsNull() {
		filters = append(filters, catalog.Filter{Column: place, Op: catalog.GreaterEqual, Values: []types.Value{b.low}})
	}
	if !b.high.IsNull() {
		filters = append(filters, catalog.Filter{Column: place, Op: catalog.LessEqual, Values: []types.Value{b.high}})
	}
	return filters
}

// filters returns conditions that every row that the search finds meets.
func (q *Search) filters() (filters []catalog.Filter) {
	for column, place := range q.places {
		var b valueBounds
		b.widen(q.types[column], column, q.probes)
		filters = b.appendFilters(filters, q.types[column], place)
	}
	return filters
}

// keyRange bounds the key's first column in the rows that a search finds, as a manifest.Range does.
type keyRange struct {
	known, hasLow, hasHigh bool
	low, high              []byte
}

// overlaps reports whether a file with that range of the key's first column, which may be nil, may have a wanted row.
func (q *Search) overlaps(r *manifest.Range) bool {
	if r == nil {
		return true
	}
	wanted := &q.files.wanted
	if !wanted.known {
		b := valueBounds{unlisted: true}
		b.widen(q.types[0], 0, q.probes)
		*wanted = keyRange{true, !b.low.IsNull(), !b.high.IsNull(), q.sortKey(b.low), q.sortKey(b.high)}
	}
	if r.OnlyNulls {
		return !wanted.hasLow && !wanted.hasHigh
	}
	return (!wanted.hasLow || string(r.Max) >= string(wanted.low)) && (!wanted.hasHigh || string(r.Min) <= string(wanted.high))
}

func (q *Search) sortKey(v types.Value) []byte {
	start := len(q.keys)
	if !v.IsNull() {
		q.keys = manifest.AppendSortKey(q.keys, q.types[0], v)
	}
	return q.keys[start:]
}

// rangeOf returns a file's range of a column, or nil if overlaps cannot use it.
func rangeOf(f *manifest.File, c *catalog.Column) *manifest.Range {
	// A value that is sought may have more digits than an elastic column has yet.
	if c.Type.Whole == 0 {
		order := manifest.OrderName(c.Type)
		if i := slices.IndexFunc(f.Ranges, func(r manifest.Range) bool { return r.Column == c.ID && r.Order == order }); i >= 0 {
			return inAnyCalendar(f, &f.Ranges[i])
		}
	}
	return nil
}

// narrow ends the span of an ordered search at the last of its hits, if it has enough. Ranges then
// rule out the rest of a table that lies in the order of its key.
func (q *Search) narrow() error {
	p := &q.probes[0]
	if q.last == nil || p.High == nil {
		return nil
	}
	span, place := *p.span, q.places[len(p.prefix)]
	if q.descending && span.Low.Value.IsNull() && span.High.Value.IsNull() && (!q.Table.Columns[place].NotNull || !q.KeysHold) {
		// NULLs come first, and a bound would leave them out.
		return nil
	}
	last, value := &q.hits[len(q.hits)-1], make([]types.Value, 1)
	q.columns = []int{place}
	if err := last.segment.read(q, last, value); err != nil || value[0].IsNull() {
		return err
	}
	if end := (catalog.Bound{Value: value[0], Inclusive: true}); q.descending {
		span.Low = end
	} else {
		span.High = end
	}
	*p, q.files.wanted, q.files.filtered = q.probeOf(&span), keyRange{}, nil
	return nil
}

// keyExtremes are the lowest and the highest of so many keys.
type keyExtremes struct {
	keys      int
	low, high []byte
}

func (e *keyExtremes) widen(key []byte) {
	if e.keys == 0 || string(key) < string(e.low) {
		e.low = append(e.low[:0], key...)
	}
	if e.keys == 0 || string(key) > string(e.high) {
		e.high = append(e.high[:0], key...)
	}
	e.keys++
}

func (e *keyExtremes) overlap(other *keyExtremes) bool {
	return string(e.low) <= string(other.high) && string(other.low) <= string(e.high)
}
