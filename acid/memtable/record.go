package memtable

// The record of a memtable write. Numbers are varints, and a name is its length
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
	"slices"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Insert is a row that a write inserts: the one at a place in some columns.
type Insert struct {
	manifest.Slot
	Columns []arrow.Array
	Place   int
}

// NewWrite returns a write without its ID and Version, or nil if a file might refuse one of its
// values. The inserts are in the order of their slots, and get their row ids in the order given.
// Of the deleted rows it passes over the provisional ones.
func NewWrite(t *catalog.Table, inserts []Insert, deleted *manifest.RowSet) (*Write, error) {
	w := new(Write)
	w.SetTable(t)
	var recordRoom, valuesRoom [512]byte
	record, values := appendNumbers(recordRoom[:0], int64(len(w.columns))), valuesRoom[:0]
	sameSlot := func(a, b *Insert) bool { return a.Slot == b.Slot }
	record = appendNumbers(record, countRuns(inserts, sameSlot))
	for len(inserts) > 0 {
		rows := inserts[:firstRun(inserts, sameSlot)]
		inserts, values = inserts[len(rows):], values[:0]
		for c := range w.columns {
			for i := range rows {
				v := types.ValueAt(w.columns[c].Type, rows[i].Columns[c], rows[i].Place)
				if !surelyWritable(&w.columns[c].Type, v) {
					return nil, nil
				}
				values = types.AppendPacked(values, v)
			}
		}
		record = appendNumbers(appendName(record, rows[0].Partition), int64(rows[0].Bucket), int64(len(rows)), int64(len(values)))
		record = append(record, values...)
	}
	w.Record = slices.Clone(appendDeletes(record, deleted))
	return w, w.summarize()
}

func appendDeletes(record []byte, deleted *manifest.RowSet) []byte {
	victims := make([]manifest.RowID, 0, 4)
	for id := range deleted.All() {
		if id.WriteID != manifest.Provisional {
			victims = append(victims, id)
		}
	}
	sameSeries := func(a, b *manifest.RowID) bool {
		return a.WriteID == b.WriteID && a.Bucket == b.Bucket && a.Partition == b.Partition
	}
	record = appendNumbers(record, countRuns(victims, sameSeries))
	for len(victims) > 0 {
		rows := victims[:firstRun(victims, sameSeries)]
		victims = victims[len(rows):]
		record = appendNumbers(appendName(record, rows[0].Partition), int64(rows[0].WriteID), int64(rows[0].Bucket), int64(len(rows)))
		for _, id := range rows {
			record = appendNumbers(record, id.Row)
		}
	}
	return record
}

// firstRun returns how many items, from the first on, are alike.
func firstRun[T any](items []T, alike func(a, b *T) bool) int {
	n := 1
	for n < len(items) && alike(&items[0], &items[n]) {
		n++
	}
	return n
}

func countRuns[T any](items []T, alike func(a, b *T) bool) (runs int64) {
	for ; len(items) > 0; runs++ {
		items = items[firstRun(items, alike):]
	}
	return runs
}

// surelyWritable reports whether a file is sure to take a value. One that it
// refuses must fail its own commit, and not every flush after it.
func surelyWritable(t *types.Type, v types.Value) bool {
	const maxPadding = 4096
	switch {
	case v.IsNull() || t.Kind == types.Bytea:
		return true
	case t.Kind == types.Numeric:
		return manifest.Unscaled(t, v).FitsInPrecision(int32(t.Precision))
	case t.IsNested():
		parts := schema.PartsOf(*t)
		for i, elem := range v.List() {
			if !surelyWritable(&parts[i%len(parts)], elem) {
				return false
			}
		}
	}
	return utf8.ValidString(v.Str()) && (t.Kind != types.Char || t.Length <= maxPadding)
}

// LoadWrite returns a stored write to a table.
func LoadWrite(t *catalog.Table, id manifest.WriteID, version int64, record []byte) (*Write, error) {
	w := &Write{ID: id, Version: version, Record: record}
	w.SetTable(t)
	return w, w.summarize()
}

func (w *Write) summarize() error {
	touch := func(name string) {
		if n := len(w.Partitions); n == 0 || w.Partitions[n-1] != name {
			w.Partitions = append(w.Partitions, name)
		}
	}
	err := w.Visit(func(s manifest.Slot, rows int, _ []byte) error {
		touch(s.Partition)
		w.Inserted += int64(rows)
		return nil
	}, func(id manifest.RowID) {
		touch(id.Partition)
		w.Deleted++
	})
	slices.Sort(w.Partitions)
	w.Partitions = slices.Compact(w.Partitions)
	return err
}

// Damaged returns the error for a record that cannot be read.
func (w *Write) Damaged(cause error) error {
	return sqlerr.New(sqlerr.DataCorrupted, "the record of buffered write %d is damaged: %s", w.ID, cause.Error())
}

// Visit reports the packed rows of each slot, and then each deleted row.
func (w *Write) Visit(inserted func(s manifest.Slot, rows int, values []byte) error, deleted func(manifest.RowID)) error {
	r := recordReader{data: w.Record}
	if columns := r.number(); r.err == nil && columns != uint64(len(w.columns)) {
		return fmt.Errorf("it has %d columns, and should have %d", columns, len(w.columns))
	}
	for slots := r.number(); slots > 0 && r.err == nil; slots-- {
		s, rows := manifest.Slot{Partition: string(r.bytes()), Bucket: int(r.number())}, int(r.number())
		if values := r.bytes(); r.err == nil {
			r.err = inserted(s, rows, values)
		}
	}
	for victims := r.number(); victims > 0 && r.err == nil; victims-- {
		key := manifest.Series{Partition: string(r.bytes()), WriteID: manifest.WriteID(r.number()), Bucket: int32(r.number())}
		for rows := r.number(); rows > 0 && r.err == nil; rows-- {
			deleted(key.RowID(r.number()))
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

// Rows collects the rows of memtable writes, in the order of their identities.
type Rows struct {
	ids      manifest.Identities
	builders []*types.Builder
}

// Add takes what Visit reports of one slot.
func (g *Rows) Add(w *Write, columns []catalog.Column, s manifest.Slot, rows int, values []byte) (err error) {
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
		g.ids = manifest.Identities{WriteIDs: append(g.ids.WriteIDs, int64(w.ID)), Buckets: append(g.ids.Buckets, hive.BucketField(s.Bucket, 0)), RowIDs: append(g.ids.RowIDs, row)}
	}
	return nil
}

// Finish returns the IdentityColumns, and then the data columns.
func (g *Rows) Finish() types.Batch {
	batch := types.Batch{Rows: len(g.ids.RowIDs)}
	batch.Columns = append(batch.Columns, arrays.Int64(g.ids.WriteIDs), arrays.Int32(g.ids.Buckets), arrays.Int64(g.ids.RowIDs))
	for _, b := range g.builders {
		batch.Columns = append(batch.Columns, b.Finish())
	}
	arrays.Share(batch.Columns...)
	return batch
}
