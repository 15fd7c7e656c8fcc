package table

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/orc"
)

const (
	// writeRows is the most rows that are encoded at a time.
	writeRows = 8192
	// defaultStripeBytes is the default of orc.stripe.size.
	defaultStripeBytes = 64 << 20
)

// Hive's metadata in a file of events, and its operations.
const (
	keyIndexKey    = "hive.acid.key.index"
	statsKey       = "hive.acid.stats"
	acidVersionKey = "hive.acid.version"
	acidVersion    = "2"

	insertOperation = 0
	updateOperation = 1
	deleteOperation = 2
)

// fileWriter writes one file of inserts or of deletes, in the order of their
// identities, and keeps its entry up to date.
type fileWriter struct {
	table *catalog.Table
	file  *File
	orc   *orc.Writer
	row   *orc.Type
	// keyIndex has the last identity of each of the first indexed stripes.
	keyIndex []byte
	indexed  int
	last     identity
	// absent is the row field of delete events.
	absent arrow.Array
	// operations and made are the memory of the events' fields that the writer makes up.
	operations []int32
	made       identities
}

// writeFile writes the file that an entry names, and completes the entry. It
// does not sync it, and leaves no file on an error.
func writeFile(ctx context.Context, store storage.Store, t *catalog.Table, f *File, fill func(context.Context, *fileWriter) error) error {
	return writeFileWithin(ctx, store, t, f, 0, fill)
}

// writeFileWithin is writeFile with stripes of at most that many bytes, or with
// 0 of the table's own size.
func writeFileWithin(ctx context.Context, store storage.Store, t *catalog.Table, f *File, stripeBytes int64, fill func(context.Context, *fileWriter) error) error {
	w := &fileWriter{table: t, file: f, row: rowSchema(t)}
	f.Shape = t.Shape
	schema := w.row
	if !f.Plain {
		schema = eventSchema(w.row)
	}
	schema.Number()
	options, err := writerOptions(t, w.row)
	if err != nil {
		return err
	}
	if stripeBytes > 0 {
		options.StripeSize = min(cmp.Or(options.StripeSize, defaultStripeBytes), stripeBytes)
	}
	if f.Kind == DeleteDelta {
		options.BloomColumns = nil
	} else {
		f.Ranges = newRanges(t)
	}
	out, err := store.Create(ctx, f.Path)
	if err != nil {
		return err
	}
	defer out.Abort()
	summed := &summingWriter{to: out}
	if w.orc, err = orc.NewWriter(summed, schema, options); err != nil {
		return err
	}
	if err := fill(ctx, w); err != nil {
		return err
	}
	if err := w.finish(); err != nil {
		return err
	}
	f.Size, f.Checksums = summed.size, summed.sums
	return out.Close()
}

// storedColumns returns data columns as the file holds them, and widens those
// of the entry's ranges that completeRanges does not set.
func (w *fileWriter) storedColumns(columns []arrow.Array) (_ []arrow.Array, err error) {
	stored, ranges := make([]arrow.Array, len(columns)), w.file.Ranges
	for i, c := range w.table.DataColumns() {
		if len(ranges) > 0 && ranges[0].Column == c.ID {
			if !exactStatistics(c.Type.Kind) {
				ranges[0].widen(&c.Type, columns[i])
			}
			ranges = ranges[1:]
		}
		if stored[i] = columns[i]; hasTime(c.Type) {
			if stored[i], err = convert(stored[i], c.Type, storedType(c.Type)); err != nil {
				return nil, err
			}
		}
	}
	return stored, nil
}

// insert writes rows of the data columns, and gives them the next row ids.
func (w *fileWriter) insert(rows types.Batch) error {
	stored, err := w.storedColumns(rows.Columns)
	if err != nil {
		return err
	}
	if w.file.Plain {
		w.file.Rows += int64(rows.Rows)
		return w.orc.Write(stored)
	}
	w.made.rowIDs = slices.Grow(w.made.rowIDs[:0], rows.Rows)[:rows.Rows]
	first := w.file.Sequence.FirstRow + w.file.Rows
	for i := range w.made.rowIDs {
		w.made.rowIDs[i] = first + int64(i)
	}
	ids := w.identities(w.file.series(), w.made.rowIDs)
	return w.writeEvents(insertOperation, ids, ids.writeIDs, w.rowStruct(stored, nil))
}

// identities returns those of some rows of a series. They hold until the next call.
func (w *fileWriter) identities(s series, rowIDs []int64) identities {
	n := len(rowIDs)
	return identities{repeatIn(&w.made.writeIDs, int64(s.writeID), n), repeatIn(&w.made.buckets, s.bucket, n), rowIDs}
}

// repeatIn returns n copies of v. They lie in kept, which always repeats one value.
func repeatIn[T int32 | int64](kept *[]T, v T, n int) []T {
	if len(*kept) < max(n, 1) || (*kept)[0] != v {
		*kept = repeat(v, n)
	}
	return (*kept)[:n]
}

// delete writes a delete event for each of the rows.
func (w *fileWriter) delete(key series, rows *roaring64.Bitmap) error {
	ids := make([]uint64, min(writeRows, rows.GetCardinality()))
	for it := rows.ManyIterator(); ; {
		n := it.NextMany(ids)
		if n == 0 {
			return nil
		}
		rowIDs := arrow.Int64Traits.CastFromBytes(arrow.Uint64Traits.CastToBytes(ids[:n]))
		if err := w.writeDeletes(w.identities(key, rowIDs), repeat(int64(w.file.MaxWriteID), n)); err != nil {
			return err
		}
	}
}

// writeDeletes writes delete events, each with the write that made it.
func (w *fileWriter) writeDeletes(ids identities, writers []int64) (err error) {
	n := len(writers)
	if w.absent == nil || w.absent.Len() < n {
		nulls := make([]arrow.Array, len(w.row.Children))
		for i, c := range w.table.DataColumns() {
			if nulls[i], err = types.Repeat(storedType(c.Type), types.Null, n); err != nil {
				return err
			}
		}
		w.absent = w.rowStruct(nulls, make([]byte, (n+7)/8))
	}
	return w.writeEvents(deleteOperation, ids, writers, array.NewSlice(w.absent, 0, int64(n)))
}

// rowStruct makes the row field of events. Given a validity bitmap, which has
// no bit set, it is NULL throughout.
func (w *fileWriter) rowStruct(columns []arrow.Array, validity []byte) arrow.Array {
	fields, children := make([]arrow.Field, len(columns)), make([]arrow.ArrayData, len(columns))
	for i, c := range columns {
		fields[i], children[i] = arrow.Field{Name: w.row.Names[i], Type: c.DataType(), Nullable: true}, c.Data()
	}
	rows, nulls, buffers := columns[0].Len(), 0, []*memory.Buffer{nil}
	if validity != nil {
		nulls, buffers[0] = rows, memory.NewBufferBytes(validity)
	}
	return array.NewStructData(array.NewData(arrow.StructOf(fields...), rows, buffers, children, nulls, 0))
}

func (w *fileWriter) writeEvents(operation int32, ids identities, writers []int64, rows arrow.Array) error {
	n := len(writers)
	err := w.orc.Write([]arrow.Array{
		int32Array(repeatIn(&w.operations, operation, n)), int64Array(ids.writeIDs), int32Array(ids.buckets), int64Array(ids.rowIDs), int64Array(writers), rows,
	})
	if err != nil {
		return err
	}
	for _, end := range w.orc.StripeEnds()[w.indexed:] {
		if end > w.file.Rows {
			w.last = ids.at(int(end - 1 - w.file.Rows))
		}
		w.indexStripe(w.last)
	}
	w.file.StatementBits = w.file.StatementBits || operation == insertOperation && slices.ContainsFunc(ids.buckets, hasStatement)
	w.file.StrayDeletes = w.file.StrayDeletes ||
		operation == deleteOperation && slices.ContainsFunc(ids.buckets, func(field int32) bool { return bucketOf(field) != w.file.Bucket })
	w.file.Rows += int64(n)
	w.last = ids.at(n - 1)
	return nil
}

func (w *fileWriter) indexStripe(last identity) {
	w.keyIndex = fmt.Appendf(w.keyIndex, "%d,%d,%d;", last.writeID, last.bucket, last.row)
	w.indexed++
}

func (w *fileWriter) finish() error {
	if !w.file.Plain {
		if err := w.orc.Flush(); err != nil {
			return err
		}
		if len(w.orc.StripeEnds()) > w.indexed {
			w.indexStripe(w.last)
		}
		stats := fmt.Appendf(nil, "%d,0,0", w.file.Rows)
		if w.file.Kind == DeleteDelta {
			stats = fmt.Appendf(nil, "0,0,%d", w.file.Rows)
		}
		w.orc.SetMetadata(keyIndexKey, w.keyIndex)
		w.orc.SetMetadata(statsKey, stats)
		w.orc.SetMetadata(acidVersionKey, []byte(acidVersion))
	}
	if err := w.orc.Close(); err != nil {
		return err
	}
	w.completeRanges()
	return nil
}

// completeRanges sets the ranges that the finished file's statistics give.
func (w *fileWriter) completeRanges() {
	if len(w.file.Ranges) == 0 {
		return
	}
	statistics, kept := w.orc.Statistics(), w.file.Ranges[:0]
	for _, r := range w.file.Ranges {
		c := columnByID(w.table, r.Column)
		if t := &w.table.Columns[c].Type; !exactStatistics(t.Kind) || r.widenTo(t, &statistics[w.row.Children[c].ID]) {
			kept = append(kept, r)
		}
	}
	w.file.Ranges = kept
}
