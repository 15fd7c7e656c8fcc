package write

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
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/orcfile"
	"acidgate/acid/table/schema"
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

// fileWriter writes one file of inserts or of deletes, in the order of their
// identities, and keeps its entry up to date.
type fileWriter struct {
	table *catalog.Table
	file  *manifest.File
	orc   *orc.Writer
	row   *orc.Type
	// keyIndex has the last identity of each of the first indexed stripes.
	keyIndex []byte
	indexed  int
	last     manifest.Identity
	// absent is the row field of delete events.
	absent arrow.Array
	// operations and made are the memory of the events' fields that the writer makes up.
	operations []int32
	made       manifest.Identities
}

// writeFile writes the file that an entry names, and completes the entry. It
// does not sync it, and leaves no file on an error.
func writeFile(ctx context.Context, store storage.Store, t *catalog.Table, f *manifest.File, fill func(context.Context, *fileWriter) error) error {
	return writeFileWithin(ctx, store, t, f, 0, fill)
}

// writeFileWithin is writeFile with stripes of at most that many bytes, or with
// 0 of the table's own size.
func writeFileWithin(ctx context.Context, store storage.Store, t *catalog.Table, f *manifest.File, stripeBytes int64, fill func(context.Context, *fileWriter) error) error {
	w := &fileWriter{table: t, file: f, row: orcfile.RowSchema(t)}
	f.Shape = t.Shape
	schema := w.row
	if !f.Plain {
		schema = orcfile.EventSchema(w.row)
	}
	schema.Number()
	options, err := orcfile.WriterOptions(t, w.row)
	if err != nil {
		return err
	}
	if stripeBytes > 0 {
		options.StripeSize = min(cmp.Or(options.StripeSize, defaultStripeBytes), stripeBytes)
	}
	if f.Kind == manifest.DeleteDelta {
		options.BloomColumns = nil
	} else {
		f.Ranges = manifest.NewRanges(t)
	}
	out, err := store.Create(ctx, f.Path)
	if err != nil {
		return err
	}
	defer out.Abort()
	summed := &fileio.SummingWriter{To: out}
	if w.orc, err = orc.NewWriter(summed, schema, options); err != nil {
		return err
	}
	if err := fill(ctx, w); err != nil {
		return err
	}
	if err := w.finish(); err != nil {
		return err
	}
	f.Size, f.Checksums = summed.Size, summed.Sums
	return out.Close()
}

// storedColumns returns data columns as the file holds them, and widens those
// of the entry's ranges that completeRanges does not set.
func (w *fileWriter) storedColumns(columns []arrow.Array) (_ []arrow.Array, err error) {
	stored, ranges := make([]arrow.Array, len(columns)), w.file.Ranges
	for i, c := range w.table.DataColumns() {
		if len(ranges) > 0 && ranges[0].Column == c.ID {
			if !exactStatistics(c.Type.Kind) {
				ranges[0].Widen(&c.Type, columns[i])
			}
			ranges = ranges[1:]
		}
		if stored[i] = columns[i]; orcfile.HasTime(c.Type) {
			if stored[i], err = schema.Convert(stored[i], c.Type, orcfile.StoredType(c.Type)); err != nil {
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
	w.made.RowIDs = slices.Grow(w.made.RowIDs[:0], rows.Rows)[:rows.Rows]
	first := w.file.Sequence.FirstRow + w.file.Rows
	for i := range w.made.RowIDs {
		w.made.RowIDs[i] = first + int64(i)
	}
	ids := w.identities(w.file.Series(), w.made.RowIDs)
	return w.writeEvents(orcfile.InsertOperation, ids, ids.WriteIDs, w.rowStruct(stored, nil))
}

// identities returns those of some rows of a series. They hold until the next call.
func (w *fileWriter) identities(s manifest.Series, rowIDs []int64) manifest.Identities {
	n := len(rowIDs)
	return manifest.Identities{WriteIDs: repeatIn(&w.made.WriteIDs, int64(s.WriteID), n), Buckets: repeatIn(&w.made.Buckets, s.Bucket, n), RowIDs: rowIDs}
}

// repeatIn returns n copies of v. They lie in kept, which always repeats one value.
func repeatIn[T int32 | int64](kept *[]T, v T, n int) []T {
	if len(*kept) < max(n, 1) || (*kept)[0] != v {
		*kept = arrays.Repeat(v, n)
	}
	return (*kept)[:n]
}

// delete writes a delete event for each of the rows.
func (w *fileWriter) delete(key manifest.Series, rows *roaring64.Bitmap) error {
	ids := make([]uint64, min(writeRows, rows.GetCardinality()))
	for it := rows.ManyIterator(); ; {
		n := it.NextMany(ids)
		if n == 0 {
			return nil
		}
		rowIDs := arrow.Int64Traits.CastFromBytes(arrow.Uint64Traits.CastToBytes(ids[:n]))
		if err := w.writeDeletes(w.identities(key, rowIDs), arrays.Repeat(int64(w.file.MaxWriteID), n)); err != nil {
			return err
		}
	}
}

// writeDeletes writes delete events, each with the write that made it.
func (w *fileWriter) writeDeletes(ids manifest.Identities, writers []int64) (err error) {
	n := len(writers)
	if w.absent == nil || w.absent.Len() < n {
		nulls := make([]arrow.Array, len(w.row.Children))
		for i, c := range w.table.DataColumns() {
			if nulls[i], err = types.Repeat(orcfile.StoredType(c.Type), types.Null, n); err != nil {
				return err
			}
		}
		w.absent = w.rowStruct(nulls, make([]byte, (n+7)/8))
	}
	return w.writeEvents(orcfile.DeleteOperation, ids, writers, array.NewSlice(w.absent, 0, int64(n)))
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

func (w *fileWriter) writeEvents(operation int32, ids manifest.Identities, writers []int64, rows arrow.Array) error {
	n := len(writers)
	err := w.orc.Write([]arrow.Array{
		arrays.Int32(repeatIn(&w.operations, operation, n)), arrays.Int64(ids.WriteIDs), arrays.Int32(ids.Buckets), arrays.Int64(ids.RowIDs), arrays.Int64(writers), rows,
	})
	if err != nil {
		return err
	}
	for _, end := range w.orc.StripeEnds()[w.indexed:] {
		if end > w.file.Rows {
			w.last = ids.At(int(end - 1 - w.file.Rows))
		}
		w.indexStripe(w.last)
	}
	w.file.StatementBits = w.file.StatementBits || operation == orcfile.InsertOperation && slices.ContainsFunc(ids.Buckets, hive.HasStatement)
	w.file.StrayDeletes = w.file.StrayDeletes ||
		operation == orcfile.DeleteOperation && slices.ContainsFunc(ids.Buckets, func(field int32) bool { return hive.BucketOf(field) != w.file.Bucket })
	w.file.Rows += int64(n)
	w.last = ids.At(n - 1)
	return nil
}

func (w *fileWriter) indexStripe(last manifest.Identity) {
	w.keyIndex = fmt.Appendf(w.keyIndex, "%d,%d,%d;", last.WriteID, last.Bucket, last.Row)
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
		if w.file.Kind == manifest.DeleteDelta {
			stats = fmt.Appendf(nil, "0,0,%d", w.file.Rows)
		}
		w.orc.SetMetadata(orcfile.KeyIndexKey, w.keyIndex)
		w.orc.SetMetadata(orcfile.StatsKey, stats)
		w.orc.SetMetadata(orcfile.AcidVersionKey, []byte(orcfile.AcidVersion))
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
		c := schema.ColumnByID(w.table, r.Column)
		if t := &w.table.Columns[c].Type; !exactStatistics(t.Kind) || widenTo(&r, t, &statistics[w.row.Children[c].ID]) {
			kept = append(kept, r)
		}
	}
	w.file.Ranges = kept
}

// exactStatistics reports whether ORC's statistics of a column give its range,
// so that a writer need not go over the values twice.
func exactStatistics(k types.Kind) bool {
	switch k {
	case types.Int1, types.Int2, types.Int4, types.Int8, types.Date, types.Numeric, types.Text, types.Varchar, types.UUID:
		return true
	}
	return false
}

// widenTo makes the range cover a column that has exactStatistics. It fails
// for the rare string that is too long and too high for ORC to bound.
func widenTo(r *manifest.Range, t *types.Type, s *orc.Statistics) (ok bool) {
	r.Nulls = r.Nulls || s.HasNull
	if !s.Bounded {
		return s.Count == 0
	}
	switch manifest.OrderOf(t.Kind) {
	case manifest.StringOrder:
		r.Include(t, types.NewString(s.Min.Bytes), types.NewString(s.Max.Bytes))
	case manifest.DecimalOrder:
		r.Include(t, types.NewDecimal(s.Min.Decimal, int(t.Scale)), types.NewDecimal(s.Max.Decimal, int(t.Scale)))
	default:
		r.Include(t, types.NewInt(s.Min.Int), types.NewInt(s.Max.Int))
	}
	return true
}
