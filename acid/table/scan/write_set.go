package scan

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/index"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/arena"
)

// WriteSet is what a write set held at one moment, for scans. It stays valid until
// the write set's files are written.
type WriteSet struct {
	Batches    []RoutedBatch
	Partitions []string
	Files      []*manifest.File
	// Deleted is nil if no row is.
	Deleted  DeletedRows
	Replaced map[string]bool
	Store    storage.Store
	// Edits grows with each change to Deleted.
	Edits int64
}

// DeletedRows are the rows that a write set deletes, of its own and of the table's.
type DeletedRows interface {
	Contains(manifest.RowID) bool
	// Clone returns all of them.
	Clone() *manifest.RowSet
}

// RoutedBatch is inserted rows, with all the table's columns, and where each
// belongs.
type RoutedBatch struct {
	types.Batch
	// First is the number of the first row.
	First int64
	// Partitions are places in the router's names.
	Partitions []int32
	Buckets    []uint16
	Bytes      int64
	// Indexes is shared by the batches that have the same rows.
	Indexes *BatchIndexes
}

// Identity returns the provisional identity of a row.
func (b *RoutedBatch) Identity(names []string, i int) manifest.RowID {
	return manifest.RowID{Partition: names[b.Partitions[i]], WriteID: manifest.Provisional, Bucket: hive.BucketField(int(b.Buckets[i]), 0), Row: b.First + int64(i)}
}

// BatchIndexes are the indexes of a batch.
type BatchIndexes struct {
	mu    sync.Mutex
	built []batchIndex
	// bytes is their memory, which total includes, unless it is nil.
	bytes int64
	total *atomic.Int64
}

// ChargeTo has total count the memory of the indexes, and no longer what has counted it so far. It may be nil.
func (x *BatchIndexes) ChargeTo(total *atomic.Int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.charge(-x.bytes)
	x.total = total
	x.charge(x.bytes)
}

func (x *BatchIndexes) charge(bytes int64) {
	if x.total != nil {
		x.total.Add(bytes)
	}
}

// batchIndex is what is known of a batch's values of one key. Each part is made when it is first needed.
type batchIndex struct {
	columns  []catalog.ColumnID
	sorted   *index.Sorted
	extremes keyExtremes
}

// ForgetDead follows a rollback, which may have brought rows of the batch back.
func (x *BatchIndexes) ForgetDead() {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, built := range x.built {
		if built.sorted != nil {
			built.sorted.ForgetDead()
		}
	}
}

// batchSegment is the segment that is one batch of the write set.
type batchSegment RoutedBatch

func (s *Scan) addWriteSet() {
	if len(s.WriteSet.Batches) > 0 {
		s.deletedProvisional = manifest.ProvisionalRows(s.ownDeletes)
	}
	for i := range s.WriteSet.Batches {
		if b := (*batchSegment)(&s.WriteSet.Batches[i]); b.mayMatch(s) {
			s.segments, s.rows = append(s.segments, b), s.rows+int64(b.Rows)
		}
	}
}

func (b *batchSegment) mayMatch(*Scan) bool { return b.Rows > 0 }

func (b *batchSegment) digits(*Scan, int) (int, bool) { return 0, false }

// shape is never an older one: a transaction's rows in memory have the present columns.
func (b *batchSegment) shape(*Scan) catalog.Shape { return math.MaxUint32 }

func (b *batchSegment) run(_ context.Context, p *pass, memory *arena.Arena) (Chunk, []task, error) {
	mask := manifest.RowMask{Rows: b.Rows}
	mask.DropRun(p.deletedProvisional, b.First, 0, b.Rows)
	return p.chunk(b.Rows, mask.KeepIn(memory), memory, oneByOne(func(column int) (arrow.Array, error) { return b.column(p.Scan, column) }))
}

func (b *batchSegment) column(s *Scan, column int) (arrow.Array, error) {
	switch column {
	case catalog.ColPartition:
		names := types.NewBuilder(types.Of(types.Text))
		for _, place := range b.Partitions {
			if err := names.Append(types.NewString(s.WriteSet.Partitions[place])); err != nil {
				return nil, err
			}
		}
		return names.Finish(), nil
	case catalog.ColWriteID:
		return arrays.Int64(arrays.Repeat(int64(manifest.Provisional), b.Rows)), nil
	case catalog.ColBucket:
		fields := make([]int32, b.Rows)
		for row, bucket := range b.Buckets {
			fields[row] = hive.BucketField(int(bucket), 0)
		}
		return arrays.Int32(fields), nil
	case catalog.ColRowID:
		return arrays.Int64(arrays.CountFrom(b.First, b.Rows)), nil
	}
	return types.Conform(s.Table.Columns[column].Type, b.Columns[column])
}

func (x *BatchIndexes) of(key *catalog.Key) *batchIndex {
	i := slices.IndexFunc(x.built, func(built batchIndex) bool { return slices.Equal(built.columns, key.Columns) })
	if i < 0 {
		i, x.built = len(x.built), append(x.built, batchIndex{columns: key.Columns})
	}
	return &x.built[i]
}

func (b *batchSegment) keyColumns(q *Search) []arrow.Array {
	columns := make([]arrow.Array, len(q.places))
	for i, place := range q.places {
		columns[i] = b.Columns[place]
	}
	return columns
}

func (b *batchSegment) rowID(q *Search, row int) manifest.RowID {
	return (*RoutedBatch)(b).Identity(q.WriteSet.Partitions, row)
}

func (b *batchSegment) find(q *Search) error {
	visit := func(probe, row int) index.Verdict {
		switch id := b.rowID(q, row); {
		case q.hides(id):
			return index.Dead
		case q.partitions.admits(id.Partition) && !q.add(hit{segment: b, row: int64(row), probe: int32(probe)}):
			return index.Stop
		}
		return index.Next
	}
	b.Indexes.mu.Lock()
	defer b.Indexes.mu.Unlock()
	x := b.Indexes.of(q.key)
	switch {
	case q.set == nil || len(q.probes) <= max(b.Rows, maxUnhashedKeys):
		if x.sorted == nil {
			x.sorted = index.Of(q.types, b.keyColumns(q))
			b.Indexes.bytes += x.sorted.Bytes()
			b.Indexes.charge(x.sorted.Bytes())
		}
		q.walk(x.sorted, q.WriteSet.Edits, visit)
	case x.extremes.keys == 0 || x.extremes.overlap(q.set.extremes()):
		// With so many keys, it is quicker to seek each row among them.
		first := x.extremes.keys == 0
		index.EachKey(q.types, b.keyColumns(q), func(row int, key []byte) {
			if slot, found := q.set.slotOf(key, index.Hash(key)); found {
				visit(int(slot), row)
			}
			if first {
				x.extremes.widen(key)
			}
		})
	}
	return nil
}

func (b *batchSegment) read(q *Search, h *hit, into []types.Value) error {
	for i, column := range q.columns {
		if column < 0 {
			into[i] = b.rowID(q, int(h.row)).Value(column)
		} else {
			into[i] = types.ValueAt(q.Table.Columns[column].Type, b.Columns[column], int(h.row))
		}
	}
	return nil
}
