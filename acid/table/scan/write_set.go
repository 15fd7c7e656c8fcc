package scan

import (
	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage"
)

// WriteSet is what a write set held at one moment, for scans. It stays valid until
// the write set's files are written.
type WriteSet struct {
	Batches    []RoutedBatch
	Partitions []string
	Files      []*manifest.File
	Deleted    *manifest.RowSet
	Replaced   map[string]bool
	Store      storage.Store
}

func (s *Scan) readBatch(b *RoutedBatch, columns []int) (Chunk, error) {
	mask := manifest.RowMask{Rows: b.Rows}
	mask.DropRun(s.deletedProvisional, b.First, 0, b.Rows)
	chunk := Chunk{types.Batch{Columns: make([]arrow.Array, len(columns)), Rows: b.Rows}, mask.Keep()}
	for i, c := range columns {
		switch c {
		case catalog.ColPartition:
			names := types.NewBuilder(types.Of(types.Text))
			for _, place := range b.Partitions {
				if err := names.Append(types.NewString(s.WriteSet.Partitions[place])); err != nil {
					return Chunk{}, err
				}
			}
			chunk.Columns[i] = names.Finish()
		case catalog.ColWriteID:
			chunk.Columns[i] = arrays.Int64(arrays.Repeat(int64(manifest.Provisional), b.Rows))
		case catalog.ColBucket:
			fields := make([]int32, b.Rows)
			for row, bucket := range b.Buckets {
				fields[row] = hive.BucketField(int(bucket), 0)
			}
			chunk.Columns[i] = arrays.Int32(fields)
		case catalog.ColRowID:
			chunk.Columns[i] = arrays.Int64(arrays.CountFrom(b.First, b.Rows))
		default:
			var err error
			if chunk.Columns[i], err = types.Conform(s.Table.Columns[c].Type, b.Columns[c]); err != nil {
				return Chunk{}, err
			}
		}
	}
	return chunk, nil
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
}

// Identity returns the provisional identity of a row.
func (b *RoutedBatch) Identity(names []string, i int) manifest.RowID {
	return manifest.RowID{Partition: names[b.Partitions[i]], WriteID: manifest.Provisional, Bucket: hive.BucketField(int(b.Buckets[i]), 0), Row: b.First + int64(i)}
}
