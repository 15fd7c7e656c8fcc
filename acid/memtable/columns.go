package memtable

import (
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// ChunkRows is how many rows of a memtable a scan reads at a time.
const ChunkRows = 4096

// chunks is what scans have made of some contents, for the next scan.
type chunks struct {
	mu      sync.Mutex
	columns map[chunkColumn]decoded
	// byPartition has the first sorted of the deleted rows of files.
	byPartition map[string][]manifest.Identity
	sorted      int32
}

// chunkColumn names a column by its id, or a hidden one as a scan does.
type chunkColumn struct{ chunk, column int }

type decoded struct {
	as     catalog.Column
	values arrow.Array
}

// sameValues reports whether two definitions of a column give each row the same value.
func sameValues(a, b *catalog.Column) bool {
	return a.ID == b.ID && a.Initial == b.Initial && a.Type.Equal(b.Type)
}

// Chunk returns a column of the rows from chunk × ChunkRows on, as many as that or all that are left.
func (v *View) Chunk(t *catalog.Table, chunk, column int) (arrow.Array, error) {
	from := chunk * ChunkRows
	n, key, as := min(ChunkRows, len(v.rows)-from), chunkColumn{chunk, column}, catalog.Column{}
	if column >= 0 {
		key.column, as = int(t.Columns[column].ID), t.Columns[column]
	}
	kept := &v.c.chunks
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if d := kept.columns[key]; d.values != nil && d.values.Len() >= n && sameValues(&d.as, &as) {
		values := array.NewSlice(d.values, 0, int64(n))
		arrays.Share(values)
		return values, nil
	}
	values, err := v.Column(t, column, n, func(i int) int { return from + i })
	if err != nil {
		return nil, err
	}
	if kept.columns == nil {
		kept.columns = map[chunkColumn]decoded{}
	}
	kept.columns[key] = decoded{as, values}
	return values, nil
}

// Column returns a column of n rows, given the number of each.
func (v *View) Column(t *catalog.Table, column, n int, number func(i int) int) (_ arrow.Array, err error) {
	builder, ofPartition := types.NewBuilder(t.ColumnType(column)), column >= len(t.DataColumns())
	var value types.Value
	for i := range n {
		if !ofPartition || i == 0 || v.rows[number(i)].partition != v.rows[number(i-1)].partition {
			if value, err = v.Value(t, number(i), column); err != nil {
				return nil, err
			}
		}
		if err := builder.Append(value); err != nil {
			return nil, v.rows[number(i)].write.Damaged(err)
		}
	}
	values := builder.Finish()
	arrays.Share(values)
	return values, nil
}

// FileDeletes returns the rows of files that the memtable deletes, by partition and in order.
// They must not be changed.
func (v *View) FileDeletes() map[string][]manifest.Identity {
	if !v.DeletesFromFiles() {
		return nil
	}
	kept := &v.c.chunks
	kept.mu.Lock()
	defer kept.mu.Unlock()
	if kept.sorted == v.end.fileDeletes {
		return kept.byPartition
	}
	v.c.mu.RLock()
	deleted := v.c.fileDeletes[:v.end.fileDeletes]
	v.c.mu.RUnlock()
	byPartition := map[string][]manifest.Identity{}
	for len(deleted) > 0 {
		name, n := deleted[0].Partition, firstRun(deleted, func(a, b *manifest.RowID) bool { return a.Partition == b.Partition })
		ids := slices.Grow(byPartition[name], n)
		for _, id := range deleted[:n] {
			ids = append(ids, id.Identity())
		}
		byPartition[name], deleted = ids, deleted[n:]
	}
	for _, ids := range byPartition {
		slices.SortFunc(ids, manifest.Identity.Compare)
	}
	kept.byPartition, kept.sorted = byPartition, v.end.fileDeletes
	return byPartition
}
