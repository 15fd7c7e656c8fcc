package table

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// slot is one bucket of one partition.
type slot struct {
	partition string
	bucket    int
}

func compareSlots(a, b slot) int {
	return cmp.Or(cmp.Compare(a.partition, b.partition), cmp.Compare(a.bucket, b.bucket))
}

// arrangement is a buffer's rows, sorted out by the file that they go to.
type arrangement struct {
	buffer []routedBatch
	// columns is the number of data columns.
	columns int
	// rows has each slot's places in the buffer, in the order of arrival until
	// writeTo sorts them.
	rows map[slot][]int32
}

// arrange sorts out the buffer's rows, but for those in dead.
func (p *Pending) arrange(dead *RowSet) (arrangement, error) {
	if len(p.buffer) == 0 {
		return arrangement{}, nil
	}
	a := arrangement{buffer: p.buffer, columns: len(p.table.DataColumns()), rows: map[slot][]int32{}}
	// Sorting compares any two rows, so they must lie in one batch.
	var joinedColumns int
	if isSorted(p.table) {
		joinedColumns = a.columns
	}
	all, err := join(p.buffer, joinedColumns)
	if err != nil {
		return arrangement{}, err
	}
	if joinedColumns > 0 {
		share(all.Columns...)
		a.buffer = []routedBatch{all}
	}
	mask := rowMask{rows: all.Rows}
	mask.dropRun(provisionalRows(dead), all.first, 0, all.Rows)
	order := make([]int32, 0, all.Rows)
	for i := range all.Rows {
		if !mask.dropped(i) {
			order = append(order, int32(i))
		}
	}
	if p.table.Bucketing != nil {
		order = countingSort(order, all.buckets, p.table.Bucketing.Count)
	}
	order = countingSort(order, all.partitions, len(p.router.names))

	for len(order) > 0 {
		partition, bucket, n := all.partitions[order[0]], all.buckets[order[0]], 1
		for n < len(order) && all.buckets[order[n]] == bucket && all.partitions[order[n]] == partition {
			n++
		}
		a.rows[slot{p.router.names[partition], int(bucket)}], order = order[:n], order[n:]
	}
	return a, nil
}

func isSorted(t *catalog.Table) bool { return t.Bucketing != nil && len(t.Bucketing.SortedBy) > 0 }

// joined returns the data columns of the whole buffer.
func (a arrangement) joined() (types.Batch, error) {
	all, err := join(a.buffer, a.columns)
	return all.Batch, err
}

// countingSort sorts rows stably by their keys, which are below limit.
func countingSort[K uint16 | int32](rows []int32, keys []K, limit int) []int32 {
	if limit == 1 || len(rows) == 1 {
		return rows
	}
	starts := make([]int32, limit+1)
	for _, row := range rows {
		starts[keys[row]+1]++
	}
	for k := range limit {
		starts[k+1] += starts[k]
	}
	sorted := make([]int32, len(rows))
	for _, row := range rows {
		sorted[starts[keys[row]]] = row
		starts[keys[row]]++
	}
	return sorted
}

var gatherers = sync.Pool{New: func() any { return new(types.Gatherer) }}

// writeTo puts a slot's rows in the table's SORTED BY order, and writes them.
// Different slots may be written at once.
func (a arrangement) writeTo(w *fileWriter, s slot) error {
	rows := a.rows[s]
	if isSorted(w.table) && len(rows) > 1 {
		data, err := a.joined()
		if err != nil {
			return err
		}
		slices.SortFunc(rows, rowOrder(w.table, data))
	}
	gatherer := gatherers.Get().(*types.Gatherer)
	defer gatherers.Put(gatherer)
	var picks []types.Pick
	var places []int32
	for piece := range slices.Chunk(rows, writeRows) {
		places = append(places[:0], piece...)
		picks = a.appendPicks(picks[:0], places)
		batch, err := gatherer.Gather(picks...)
		if err == nil {
			err = w.insert(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendPicks turns places in the buffer into places in its batches. Those of
// one batch must come before those of the next.
func (a arrangement) appendPicks(picks []types.Pick, places []int32) []types.Pick {
	for len(places) > 0 {
		number := a.buffer[0].first + int64(places[0])
		b := &a.buffer[sort.Search(len(a.buffer), func(i int) bool { return a.buffer[i].first > number })-1]
		start, n := int32(b.first-a.buffer[0].first), 0
		for end := start + int32(b.Rows); n < len(places) && places[n] < end; n++ {
			places[n] -= start
		}
		picks = append(picks, types.Pick{Batch: types.Batch{Columns: b.Columns[:a.columns], Rows: b.Rows}, Rows: places[:n]})
		places = places[n:]
	}
	return picks
}

// rowOrder compares rows by SORTED BY, and then by arrival. As in Hive, NULL
// is the lowest value.
func rowOrder(t *catalog.Table, data types.Batch) func(a, b int32) int {
	type key struct {
		values  arrow.Array
		nulls   bool
		compare func(a, b int) int
		sign    int
	}
	var keys []key
	for _, by := range t.Bucketing.SortedBy {
		c := columnByID(t, by.Column)
		k := key{data.Columns[c], data.Columns[c].NullN() > 0, valueOrder(t.Columns[c].Type, data.Columns[c]), 1}
		if by.Descending {
			k.sign = -1
		}
		keys = append(keys, k)
	}
	return func(a, b int32) int {
		for i := range keys {
			k, order := &keys[i], 0
			switch aNull, bNull := k.nulls && k.values.IsNull(int(a)), k.nulls && k.values.IsNull(int(b)); {
			case !aNull && !bNull:
				order = k.compare(int(a), int(b))
			case !bNull:
				order = -1
			case !aNull:
				order = 1
			}
			if order != 0 {
				return order * k.sign
			}
		}
		return cmp.Compare(a, b)
	}
}

func valueOrder(t types.Type, values arrow.Array) func(a, b int) int {
	switch typed := values.(type) {
	case *array.Int32:
		return sliceOrder(typed.Int32Values())
	case *array.Int64:
		return sliceOrder(typed.Int64Values())
	case *array.Date32:
		return sliceOrder(typed.Date32Values())
	case *array.Timestamp:
		return sliceOrder(typed.TimestampValues())
	case *array.String:
		if t.IsString() {
			return func(a, b int) int { return cmp.Compare(typed.Value(a), typed.Value(b)) }
		}
	}
	return func(a, b int) int { return types.Compare(t, types.ValueAt(t, values, a), types.ValueAt(t, values, b)) }
}

func sliceOrder[T cmp.Ordered](values []T) func(a, b int) int {
	return func(a, b int) int { return cmp.Compare(values[a], values[b]) }
}
