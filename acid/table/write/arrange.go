package write

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
)

// arrangement is a set's rows in memory, sorted out by the file that they go to.
type arrangement struct {
	batches []scan.RoutedBatch
	// columns is the number of data columns.
	columns int
	// piece is how many rows are copied and encoded at a time.
	piece int
	// rows has each slot's places in the batches, in the order of arrival until
	// writeTo sorts them.
	rows map[manifest.Slot][]int32
}

// arrange sorts out the rows in memory, but for those in dead.
func (p *Set) arrange(dead *manifest.RowSet) (arrangement, error) {
	if len(p.batches) == 0 {
		return arrangement{}, nil
	}
	a := arrangement{batches: p.batches, columns: len(p.table.DataColumns()), rows: map[manifest.Slot][]int32{}}
	// Sorting compares any two rows, so they must lie in one batch.
	var joinedColumns int
	if isSorted(p.table) {
		joinedColumns = a.columns
	}
	all, err := join(p.batches, joinedColumns)
	if err != nil {
		return arrangement{}, err
	}
	if joinedColumns > 0 {
		arrays.Share(all.Columns...)
		a.batches = []scan.RoutedBatch{all}
	}
	const pieceBytes = 4 << 20
	a.piece = int(min(pieceBytes*int64(all.Rows)/all.Bytes, writeRows))
	mask := manifest.RowMask{Rows: all.Rows}
	mask.DropRun(manifest.ProvisionalRows(dead), all.First, 0, all.Rows)
	order := make([]int32, 0, all.Rows)
	for i := range all.Rows {
		if !mask.Dropped(i) {
			order = append(order, int32(i))
		}
	}
	if p.table.Bucketing != nil {
		order = countingSort(order, all.Buckets, p.table.Bucketing.Count)
	}
	order = countingSort(order, all.Partitions, len(p.router.names))

	for len(order) > 0 {
		partition, bucket, n := all.Partitions[order[0]], all.Buckets[order[0]], 1
		for n < len(order) && all.Buckets[order[n]] == bucket && all.Partitions[order[n]] == partition {
			n++
		}
		a.rows[manifest.Slot{Partition: p.router.names[partition], Bucket: int(bucket)}], order = order[:n], order[n:]
	}
	return a, nil
}

func isSorted(t *catalog.Table) bool { return t.Bucketing != nil && len(t.Bucketing.SortedBy) > 0 }

// joined returns the data columns of all the batches.
func (a arrangement) joined() (types.Batch, error) {
	all, err := join(a.batches, a.columns)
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
func (a arrangement) writeTo(w *fileWriter, s manifest.Slot) error {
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
	for piece := range slices.Chunk(rows, max(a.piece, 1)) {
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

// appendPicks turns places among all the rows into places in the batches. Those of
// one batch must come before those of the next.
func (a arrangement) appendPicks(picks []types.Pick, places []int32) []types.Pick {
	for len(places) > 0 {
		number := a.batches[0].First + int64(places[0])
		b := &a.batches[sort.Search(len(a.batches), func(i int) bool { return a.batches[i].First > number })-1]
		start, n := int32(b.First-a.batches[0].First), 0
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
		c := schema.ColumnByID(t, by.Column)
		k := key{data.Columns[c], data.Columns[c].NullN() > 0, arrays.Order(t.Columns[c].Type, data.Columns[c]), 1}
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
