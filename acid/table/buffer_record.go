package table

// The record of a buffered write. Numbers are varints, and a name is its length
// and its bytes. It does not depend on the write id.
//
//	the number of data columns
//	the number of slots, and for each in order:
//	    partition, bucket, number of rows, length of the values,
//	    the packed values, column after column; row ids count from 0
//	the number of series with deletes, and for each in order:
//	    partition, write id, bucket field, number of rows, their row ids

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
)

// A commit with more than either of these is worth files of its own.
const (
	maxBufferedEvents = 1024
	maxBufferedBytes  = 256 << 10
)

// Buffered returns the changes as a write for the buffer, without its ID and
// Version; or nil if they are too many, or replace a partition.
func (p *Pending) Buffered() (*BufferedWrite, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spills)+len(p.replaced) > 0 || p.bytes > maxBufferedBytes || p.next > maxBufferedEvents || p.next+p.deleted.Len() > maxBufferedEvents {
		return nil, nil
	}
	arranged, err := p.arrange(&p.deleted)
	if err != nil {
		return nil, err
	}
	var data types.Batch
	if len(arranged.rows) > 0 {
		if data, err = arranged.joined(); err != nil {
			return nil, err
		}
	}
	w := &BufferedWrite{columns: p.table.DataColumns()}
	record := appendNumbers(make([]byte, 0, 32+p.bytes), int64(len(w.columns)), int64(len(arranged.rows)))
	values := make([]byte, 0, 256)
	for _, s := range slices.SortedFunc(maps.Keys(arranged.rows), compareSlots) {
		rows := arranged.rows[s]
		if isSorted(p.table) && len(rows) > 1 {
			slices.SortFunc(rows, rowOrder(p.table, data))
		}
		values = values[:0]
		for c := range w.columns {
			for _, row := range rows {
				v := types.ValueAt(w.columns[c].Type, data.Columns[c], int(row))
				if !surelyWritable(&w.columns[c].Type, v) {
					return nil, nil
				}
				values = types.AppendPacked(values, v)
			}
		}
		record = append(appendNumbers(appendName(record, s.partition), int64(s.bucket), int64(len(rows)), int64(len(values))), values...)
	}
	var victims []series
	if !p.deleted.Empty() {
		victims = slices.DeleteFunc(p.deleted.sortedSeries(), func(key series) bool { return key.writeID == provisional })
	}
	record = appendNumbers(record, int64(len(victims)))
	for _, key := range victims {
		rows := p.deleted.rows[key].ToArray()
		record = appendNumbers(appendName(record, key.partition), int64(key.writeID), int64(key.bucket), int64(len(rows)))
		for _, row := range rows {
			record = binary.AppendUvarint(record, row)
		}
	}
	w.Record = record
	return w, w.summarize()
}

// surelyWritable reports whether a file is sure to take a value. One that it
// refuses must fail its own commit, and not every flush after it.
func surelyWritable(t *types.Type, v types.Value) bool {
	const maxPadding = 4096
	switch {
	case v.IsNull() || t.Kind == types.Bytea:
		return true
	case t.Kind == types.Numeric:
		return unscaled(t, v).FitsInPrecision(int32(t.Precision))
	case t.IsNested():
		parts := partsOf(*t)
		for i, elem := range v.List() {
			if !surelyWritable(&parts[i%len(parts)], elem) {
				return false
			}
		}
	}
	return utf8.ValidString(v.Str()) && (t.Kind != types.Char || t.Length <= maxPadding)
}

// LoadBuffered returns a stored write to a table.
func LoadBuffered(t *catalog.Table, id WriteID, version int64, record []byte) (*BufferedWrite, error) {
	w := &BufferedWrite{ID: id, Version: version, Record: record, columns: t.DataColumns()}
	return w, w.summarize()
}

func (w *BufferedWrite) summarize() error {
	err := w.visit(func(s slot, rows int, _ []byte) error {
		w.Partitions, w.Inserted = append(w.Partitions, s.partition), w.Inserted+int64(rows)
		return nil
	}, func(id RowID) {
		w.Partitions, w.Deleted = append(w.Partitions, id.Partition), w.Deleted+1
	})
	slices.Sort(w.Partitions)
	if n := len(w.Partitions); n > 1 {
		w.Partitions = slices.Clone(slices.Compact(w.Partitions))
	}
	return err
}

// visit reports the packed rows of each slot, and then each deleted row.
func (w *BufferedWrite) visit(inserted func(s slot, rows int, values []byte) error, deleted func(RowID)) error {
	r := recordReader{data: w.Record}
	if columns := r.number(); r.err == nil && columns != uint64(len(w.columns)) {
		return fmt.Errorf("it has %d columns, and should have %d", columns, len(w.columns))
	}
	for slots := r.number(); slots > 0 && r.err == nil; slots-- {
		s, rows := slot{string(r.bytes()), int(r.number())}, int(r.number())
		if values := r.bytes(); r.err == nil {
			r.err = inserted(s, rows, values)
		}
	}
	for victims := r.number(); victims > 0 && r.err == nil; victims-- {
		key := series{string(r.bytes()), WriteID(r.number()), int32(r.number())}
		for rows := r.number(); rows > 0 && r.err == nil; rows-- {
			deleted(key.row(r.number()))
		}
	}
	return r.err
}

func appendNumbers(dst []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	return dst
}

func appendName(dst []byte, name string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(name))), name...)
}

// recordReader keeps its first error, and gives zeros from then on.
type recordReader struct {
	data []byte
	err  error
}

func (r *recordReader) fail() {
	if r.data = nil; r.err == nil {
		r.err = errors.New("it is cut short")
	}
}

func (r *recordReader) number() uint64 {
	n, size := binary.Uvarint(r.data)
	if size <= 0 {
		r.fail()
		return 0
	}
	r.data = r.data[size:]
	return n
}

func (r *recordReader) bytes() (b []byte) {
	if n := r.number(); n > uint64(len(r.data)) {
		r.fail()
	} else {
		b, r.data = r.data[:n], r.data[n:]
	}
	return b
}

// unpacked collects the rows of buffered writes, in the order of their identities.
type unpacked struct {
	ids      identities
	builders []*types.Builder
}

func (g *unpacked) add(w *BufferedWrite, columns []catalog.Column, s slot, rows int, values []byte) (err error) {
	for c := len(g.builders); c < len(columns); c++ {
		g.builders = append(g.builders, types.NewBuilder(columns[c].Type))
	}
	for _, b := range g.builders {
		for range rows {
			var v types.Value
			if v, values, err = types.Unpack(values); err != nil {
				return err
			}
			if err := b.Append(v); err != nil {
				return err
			}
		}
	}
	for row := range int64(rows) {
		g.ids = identities{append(g.ids.writeIDs, int64(w.ID)), append(g.ids.buckets, bucketField(s.bucket, 0)), append(g.ids.rowIDs, row)}
	}
	return nil
}

// finish returns the identityColumns, and then the data columns.
func (g *unpacked) finish() types.Batch {
	batch := types.Batch{Rows: len(g.ids.rowIDs)}
	batch.Columns = append(batch.Columns, int64Array(g.ids.writeIDs), int32Array(g.ids.buckets), int64Array(g.ids.rowIDs))
	for _, b := range g.builders {
		batch.Columns = append(batch.Columns, b.Finish())
	}
	share(batch.Columns...)
	return batch
}

// entry returns what a map has under a key, which it makes if need be.
func entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}
