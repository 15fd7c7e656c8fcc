package table

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// routedBatch is inserted rows, with all the table's columns, and where each
// belongs.
type routedBatch struct {
	types.Batch
	// first is the number of the first row.
	first int64
	// partitions are places in the router's names.
	partitions []int32
	buckets    []uint16
	bytes      int64
}

// identity returns the provisional identity of a row.
func (b *routedBatch) identity(names []string, i int) RowID {
	return RowID{names[b.partitions[i]], provisional, bucketField(int(b.buckets[i]), 0), b.first + int64(i)}
}

// router finds the partition and bucket of rows.
type router struct {
	// names is only ever appended to, since views share it.
	names []string
	// byName and byValues give places in names.
	byName, byValues map[string]int32
}

// route also returns the names of the partitions that the rows lie in.
func (r *router) route(t *catalog.Table, batch types.Batch) (routedBatch, []string, error) {
	const routeBytes = 6
	routed := routedBatch{
		Batch: batch, partitions: make([]int32, batch.Rows), buckets: make([]uint16, batch.Rows),
		bytes: batch.Bytes() + routeBytes*int64(batch.Rows),
	}
	share(batch.Columns...)
	if t.Bucketing != nil {
		for i, hash := range hashRows(t, batch) {
			routed.buckets[i] = uint16(bucketOfHash(hash, t.Bucketing.Count))
		}
	}
	key, columns := t.PartitionKey(), batch.Columns[len(t.DataColumns()):]
	values, seen := make([]types.Value, len(key)), map[int32]bool{}
	var touched []string
	var encoded, last []byte
	for i := range batch.Rows {
		if i > 0 && len(key) == 0 {
			break // all rows lie in the one partition, whose place is 0
		}
		encoded = encoded[:0]
		for c := range key {
			values[c] = types.ValueAt(key[c].Type, columns[c], i)
			encoded = appendExact(encoded, &key[c].Type, values[c])
		}
		if i > 0 && string(encoded) == string(last) {
			routed.partitions[i] = routed.partitions[i-1]
			continue
		}
		place, ok := r.byValues[string(encoded)]
		if !ok {
			name, err := PartitionName(t, values)
			if err != nil {
				return routedBatch{}, nil, err
			}
			place = r.add(name, string(encoded))
		}
		if !seen[place] {
			seen[place], touched = true, append(touched, r.names[place])
		}
		routed.partitions[i], encoded, last = place, last, encoded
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
	switch orderOf(t.Kind) {
	case stringOrder:
		return append(binary.AppendUvarint(dst, uint64(len(v.Str()))), v.Str()...)
	case floatOrder:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float()))
	default:
		return appendSortKey(dst, t, v)
	}
}

// coalesce joins the last batches if they are tiny, so that a long run of
// one-row inserts stays cheap to hold and to scan.
func coalesce(buffer []routedBatch) []routedBatch {
	const batches, maxRows, maxBytes = 32, 2048, 1 << 20
	from := len(buffer) - batches
	if from < 0 {
		return buffer
	}
	var rows, bytes int64
	for _, b := range buffer[from:] {
		rows, bytes = rows+int64(b.Rows), bytes+b.bytes
	}
	if rows > maxRows || bytes > maxBytes {
		return buffer
	}
	joined, err := join(buffer[from:], len(buffer[from].Columns))
	if err != nil {
		return buffer
	}
	return append(slices.Clip(buffer[:from]), joined)
}

// join makes one batch of the leading columns of consecutive ones.
func join(batches []routedBatch, columns int) (routedBatch, error) {
	if len(batches) == 1 {
		joined := batches[0]
		joined.Columns = joined.Columns[:columns]
		return joined, nil
	}
	joined := routedBatch{first: batches[0].first}
	for _, b := range batches {
		joined.Rows += b.Rows
		joined.bytes += b.bytes
	}
	joined.partitions, joined.buckets = make([]int32, 0, joined.Rows), make([]uint16, 0, joined.Rows)
	for _, b := range batches {
		joined.partitions = append(joined.partitions, b.partitions...)
		joined.buckets = append(joined.buckets, b.buckets...)
	}
	for c := range columns {
		parts := make([]arrow.Array, len(batches))
		for i := range batches {
			parts[i] = batches[i].Columns[c]
		}
		column, err := types.Concat(parts)
		if err != nil {
			return routedBatch{}, err
		}
		joined.Columns = append(joined.Columns, column)
	}
	return joined, nil
}

// truncate returns a copy of the buffer without the rows from that number on,
// and its size.
func truncate(buffer []routedBatch, row int64) (kept []routedBatch, bytes int64) {
	for _, b := range buffer {
		n := int(row - b.first)
		if n <= 0 {
			break
		}
		if n < b.Rows {
			b.Batch, b.partitions, b.buckets = b.Slice(0, n), b.partitions[:n], b.buckets[:n]
			share(b.Columns...)
		}
		kept, bytes = append(kept, b), bytes+b.bytes
	}
	return kept, bytes
}
