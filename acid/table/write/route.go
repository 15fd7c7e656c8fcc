package write

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/types"
)

// router finds the partition and bucket of rows.
type router struct {
	// names is only ever appended to, since views share it.
	names []string
	// byName and byValues give places in names.
	byName, byValues map[string]int32
}

// unpartitioned names the one partition of a table that has none.
var unpartitioned = []string{""}

// route also returns the names of the partitions that the rows lie in.
func (r *router) route(t *catalog.Table, batch types.Batch) (scan.RoutedBatch, []string, error) {
	const routeBytes = 6
	routed := scan.RoutedBatch{
		Batch: batch, Partitions: make([]int32, batch.Rows), Buckets: make([]uint16, batch.Rows),
		Bytes: batch.Bytes() + routeBytes*int64(batch.Rows), Indexes: new(scan.BatchIndexes),
	}
	arrays.Share(batch.Columns...)
	if t.Bucketing != nil {
		for i, hash := range hive.HashRows(t, batch) {
			routed.Buckets[i] = uint16(hive.BucketOfHash(hash, t.Bucketing.Count))
		}
	}
	if t.PartitionColumns == 0 {
		r.names = unpartitioned
		return routed, unpartitioned, nil
	}
	key, columns := t.PartitionKey(), batch.Columns[len(t.DataColumns()):]
	values, seen := make([]types.Value, len(key)), map[int32]bool{}
	var touched []string
	var encoded, last []byte
	for i := range batch.Rows {
		encoded = encoded[:0]
		for c := range key {
			values[c] = types.ValueAt(key[c].Type, columns[c], i)
			encoded = appendExact(encoded, &key[c].Type, values[c])
		}
		if i > 0 && string(encoded) == string(last) {
			routed.Partitions[i] = routed.Partitions[i-1]
			continue
		}
		place, ok := r.byValues[string(encoded)]
		if !ok {
			name, err := hive.PartitionName(t, values)
			if err != nil {
				return scan.RoutedBatch{}, nil, err
			}
			place = r.add(name, string(encoded))
		}
		if !seen[place] {
			seen[place], touched = true, append(touched, r.names[place])
		}
		routed.Partitions[i], encoded, last = place, last, encoded
	}
	return routed, touched, nil
}

func (r *router) add(name, values string) int32 {
	if r.byName == nil {
		r.byName, r.byValues = map[string]int32{}, map[string]int32{}
	}
	place, ok := r.byName[name]
	if !ok {
		place = int32(len(r.names))
		r.byName[name], r.names = place, append(r.names, name)
	}
	r.byValues[values] = place
	return place
}

// appendExact appends bytes that no other value of the type has.
func appendExact(dst []byte, t *types.Type, v types.Value) []byte {
	if v.IsNull() {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch manifest.OrderOf(t.Kind) {
	case manifest.StringOrder:
		return append(binary.AppendUvarint(dst, uint64(len(v.Str()))), v.Str()...)
	case manifest.FloatOrder:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float()))
	default:
		return manifest.AppendSortKey(dst, t, v)
	}
}

// coalesce joins the last batches if they are tiny, so that a long run of
// one-row inserts stays cheap to hold and to scan.
func coalesce(batches []scan.RoutedBatch) []scan.RoutedBatch {
	const joinedAtOnce, maxRows, maxBytes = 32, 2048, 1 << 20
	from := len(batches) - joinedAtOnce
	if from < 0 {
		return batches
	}
	var rows, bytes int64
	for _, b := range batches[from:] {
		rows, bytes = rows+int64(b.Rows), bytes+b.Bytes
	}
	if rows > maxRows || bytes > maxBytes {
		return batches
	}
	joined, err := join(batches[from:], len(batches[from].Columns))
	if err != nil {
		return batches
	}
	return append(slices.Clip(batches[:from]), joined)
}

// join makes one batch of the leading columns of consecutive ones.
func join(batches []scan.RoutedBatch, columns int) (scan.RoutedBatch, error) {
	if len(batches) == 1 {
		joined := batches[0]
		joined.Columns = joined.Columns[:columns]
		return joined, nil
	}
	joined := scan.RoutedBatch{First: batches[0].First, Indexes: new(scan.BatchIndexes)}
	for _, b := range batches {
		joined.Rows += b.Rows
		joined.Bytes += b.Bytes
	}
	joined.Partitions, joined.Buckets = make([]int32, 0, joined.Rows), make([]uint16, 0, joined.Rows)
	for _, b := range batches {
		joined.Partitions = append(joined.Partitions, b.Partitions...)
		joined.Buckets = append(joined.Buckets, b.Buckets...)
	}
	for c := range columns {
		parts := make([]arrow.Array, len(batches))
		for i := range batches {
			parts[i] = batches[i].Columns[c]
		}
		column, err := types.Concat(parts)
		if err != nil {
			return scan.RoutedBatch{}, err
		}
		joined.Columns = append(joined.Columns, column)
	}
	return joined, nil
}

// truncate returns a copy of the batches without the rows from that number on,
// and its size.
func truncate(batches []scan.RoutedBatch, row int64) (kept []scan.RoutedBatch, bytes int64) {
	for _, b := range batches {
		n := int(row - b.First)
		if n <= 0 {
			break
		}
		if n < b.Rows {
			b.Batch, b.Partitions, b.Buckets = b.Slice(0, n), b.Partitions[:n], b.Buckets[:n]
			b.Indexes = new(scan.BatchIndexes)
			arrays.Share(b.Columns...)
		}
		b.Indexes.ForgetDead()
		kept, bytes = append(kept, b), bytes+b.Bytes
	}
	return kept, bytes
}
