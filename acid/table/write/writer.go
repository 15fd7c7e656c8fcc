package write

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/acid/table/formats"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/types"
	"acidgate/storage"
)

// writeRows is the most rows that are encoded at a time.
const writeRows = 8192

// fileWriter writes one file of inserts or of deletes, in the order of their
// identities, and keeps its entry up to date.
type fileWriter struct {
	table *catalog.Table
	file  *manifest.File
	out   format.Writer
	// made is the memory of the identities that the writer makes up.
	made manifest.Identities
}

// writeFile writes the file that an entry names, and completes the entry. It
// does not sync it, and leaves no file on an error.
func writeFile(ctx context.Context, store storage.Store, t *catalog.Table, f *manifest.File, fill func(context.Context, *fileWriter) error) error {
	return writeFileWithin(ctx, store, t, f, 0, fill)
}

// writeFileWithin is writeFile with stripes of at most that many bytes, or with
// 0 of the table's own size.
func writeFileWithin(ctx context.Context, store storage.Store, t *catalog.Table, f *manifest.File, stripeBytes int64, fill func(context.Context, *fileWriter) error) error {
	fileFormat, err := formats.Of(t)
	if err != nil {
		return err
	}
	options := format.WriterOptions{Content: format.DeleteEvents, MaxStripeBytes: stripeBytes}
	if f.Shape = t.Shape; f.Kind != manifest.DeleteDelta {
		options.Content, f.Ranges = format.InsertEvents, manifest.NewRanges(t)
	}
	// A classic table's spills are deltas, but are only ever read by their Sequence.
	if f.Plain = f.Plain || !t.Transactional && !fileFormat.HoldsEvents(); f.Plain {
		options.Content = format.BareRows
	}
	out, err := store.Create(ctx, f.Path)
	if err != nil {
		return err
	}
	defer out.Abort()
	w, summed := &fileWriter{table: t, file: f}, &fileio.SummingWriter{To: out}
	if w.out, err = fileFormat.NewWriter(t, summed, options); err != nil {
		return err
	}
	if err := fill(ctx, w); err != nil {
		return err
	}
	if err := w.out.Close(); err != nil {
		return err
	}
	w.completeRanges()
	f.Size, f.Checksums = summed.Size, summed.Sums
	return out.Close()
}

// insert writes rows of the data columns, and gives them the next row ids.
func (w *fileWriter) insert(rows types.Batch) error {
	if w.file.Plain {
		return w.insertAs(manifest.Identities{}, rows)
	}
	w.made.RowIDs = slices.Grow(w.made.RowIDs[:0], rows.Rows)[:rows.Rows]
	first := w.file.Sequence.FirstRow + w.file.Rows
	for i := range w.made.RowIDs {
		w.made.RowIDs[i] = first + int64(i)
	}
	return w.insertAs(w.identities(w.file.Series(), w.made.RowIDs), rows)
}

// insertAs writes rows of the data columns that have their identities. It widens
// those of the entry's ranges that completeRanges does not set.
func (w *fileWriter) insertAs(ids manifest.Identities, rows types.Batch) (err error) {
	stored, ranges := make([]arrow.Array, len(rows.Columns)), w.file.Ranges
	for i, c := range w.table.DataColumns() {
		if len(ranges) > 0 && ranges[0].Column == c.ID {
			if !w.out.Tallies(c.Type.Kind) {
				ranges[0].Widen(&c.Type, rows.Columns[i])
			}
			ranges = ranges[1:]
		}
		if stored[i], err = format.Stored(rows.Columns[i], c.Type); err != nil {
			return err
		}
	}
	w.file.Rows += int64(rows.Rows)
	w.file.StatementBits = w.file.StatementBits || slices.ContainsFunc(ids.Buckets, hive.HasStatement)
	return w.out.Write(format.Rows{Columns: stored, IDs: ids, Writers: ids.WriteIDs})
}

// identities returns those of some rows of a series. They hold until the next call.
func (w *fileWriter) identities(s manifest.Series, rowIDs []int64) manifest.Identities {
	n := len(rowIDs)
	return manifest.Identities{WriteIDs: arrays.RepeatIn(&w.made.WriteIDs, int64(s.WriteID), n), Buckets: arrays.RepeatIn(&w.made.Buckets, s.Bucket, n), RowIDs: rowIDs}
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
func (w *fileWriter) writeDeletes(ids manifest.Identities, writers []int64) error {
	w.file.Rows += int64(len(writers))
	w.file.CrossBucketDeletes = w.file.CrossBucketDeletes || slices.ContainsFunc(ids.Buckets, func(field int32) bool { return hive.BucketOf(field) != w.file.Bucket })
	return w.out.Write(format.Rows{IDs: ids, Writers: writers})
}

// completeRanges sets the ranges that the finished file's statistics give. It drops
// that of the rare string that is too long and too high for the format to bound.
func (w *fileWriter) completeRanges() {
	kept := w.file.Ranges[:0]
	for _, r := range w.file.Ranges {
		place := schema.ColumnByID(w.table, r.Column)
		if t := &w.table.Columns[place].Type; w.out.Tallies(t.Kind) {
			s := w.out.Statistics(place)
			if r.Nulls = s.HasNull; s.Bounded {
				r.Include(t, format.ValueOf(t, s.Min), format.ValueOf(t, s.Max))
			} else if s.Count != 0 {
				continue
			}
		}
		kept = append(kept, r)
	}
	w.file.Ranges = kept
}
