// Package inspect finds out what lies in a table's directory: for adopting a table, for
// taking in another system's write, for checking files, and for finding orphans.
//
// A file gets an entry only after it has been read in full and found to fit its table.
package inspect

// Examining a file that another system wrote.
//
// A scan trusts a file's entry: its ranges, its bucket, its write ids, and that
// its events are sorted. So a file is read in full before it gets one, once for
// the checksums and once for the values, and all that is proven on the way.

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/datafile"
)

// ExamineWrite returns the entries of the files that another system's write has
// left in a partition of a transactional table: those of its base, deltas and
// delete deltas. It fails unless they fit the table and are as Hive writes them.
// CHECK constraints are the caller's business, and so is syncing the files.
func ExamineWrite(ctx context.Context, store storage.Store, t *catalog.Table, partition string, w manifest.WriteID) ([]*manifest.File, error) {
	entries, err := store.List(ctx, partition)
	if err != nil {
		return nil, fileio.StoreError(err)
	}
	var dirs []*listed
	for _, e := range entries {
		if d, ok := hive.ParseDirectory(e.Name); ok && e.Dir && d.Low == w && d.High == w {
			dirs = append(dirs, &listed{Directory: d, name: e.Name})
		}
	}
	return newExaminer(store, t).examineDirs(ctx, partition, dirs)
}

// ExamineOriginals is ExamineWrite for the plain files that lie in a partition's
// own directory, but for those whose paths are known; known may be nil. They get
// write id 0, and row ids that count through each bucket's new files. So in a
// transactional table they must be the partition's only original files.
func ExamineOriginals(ctx context.Context, store storage.Store, t *catalog.Table, partition string, known func(path string) bool) ([]*manifest.File, error) {
	entries, err := store.List(ctx, partition)
	if err != nil {
		return nil, fileio.StoreError(err)
	}
	x := newExaminer(store, t)
	originals, _, _, err := x.sortOut(partition, entries)
	if err != nil {
		return nil, err
	}
	originals.entries = slices.DeleteFunc(originals.entries, func(e storage.Entry) bool { return known != nil && known(path.Join(partition, e.Name)) })
	return x.examineDirs(ctx, partition, []*listed{originals})
}

type examiner struct {
	lister
	aborted []manifest.WriteID
}

func newExaminer(store storage.Store, t *catalog.Table) *examiner {
	return &examiner{lister: lister{store: store, table: t, match: matchStrictly}}
}

// examined is a file, and what was found in it beside its entry.
type examined struct {
	*manifest.File
	// first and last are the identities of its first and last event.
	first, last manifest.Identity
	// seen counts the events so far, and gaps says that they are no Sequence.
	seen int64
	gaps bool
	lost datafile.Loss
}

func (x *examiner) examineDirs(ctx context.Context, partition string, dirs []*listed) (files []*manifest.File, err error) {
	for _, d := range dirs {
		found, err := x.filesOf(ctx, partition, d)
		if err != nil {
			return nil, fileio.StoreError(err)
		}
		files = append(files, found...)
	}
	return files, x.examineAll(ctx, files)
}

// examineAll completes the entries of files that are to be current together.
func (x *examiner) examineAll(ctx context.Context, files []*manifest.File) error {
	all, jobs := make([]*examined, len(files)), make([]fileio.Job, len(files))
	for i, f := range files {
		all[i] = &examined{File: f}
		jobs[i] = func(ctx context.Context) error { return x.examine(ctx, all[i]) }
	}
	if err := fileio.RunJobs(ctx, jobs); err != nil {
		return err
	}
	if x.table.Transactional {
		if faults := x.overlaps(all); len(faults) > 0 {
			return faults[0].Err
		}
	}
	return x.checkLosses(all)
}

// overlaps returns the files whose row ids do not all follow those of earlier ones.
func (x *examiner) overlaps(all []*examined) (faults []Fault) {
	// A compaction copies each bucket's files one after another.
	slices.SortFunc(all, func(a, b *examined) int { return manifest.CompareFiles(a.File, b.File) })
	latest := map[manifest.Slot]*examined{}
	for _, e := range all {
		if s := (manifest.Slot{Partition: e.Partition, Bucket: e.Bucket}); e.Kind != manifest.DeleteDelta && e.Rows > 0 {
			if before := latest[s]; before != nil && before.last.Compare(e.first) >= 0 {
				faults = append(faults, Fault{e.File, sqlerr.New(sqlerr.DataCorrupted, "the row ids of file %q overlap those of %q", x.store.URI(e.Path), before.Path)})
			}
			latest[s] = e
		}
	}
	return faults
}

func (x *examiner) examine(ctx context.Context, e *examined) error {
	summed := &fileio.SummingWriter{To: io.Discard}
	err := fileio.ReadThrough(ctx, x.store, e.File, func(piece []byte) error {
		_, err := summed.Write(piece)
		return err
	})
	if e.Checksums = summed.Sums; err != nil {
		return err
	}
	e.Shape = x.table.Shape
	var columns []int
	if e.Kind != manifest.DeleteDelta {
		e.Ranges, e.Audited, columns = manifest.NewRanges(x.table), true, schema.DataPlaces(x.table)
	}
	data := len(columns)
	if !e.Plain {
		columns = slices.Concat(columns, manifest.IdentityColumns, []int{manifest.ColWriter, manifest.ColOperation})
	}
	err = x.readAll(ctx, e, columns, func(batch scan.Events) (err error) {
		if !e.Plain {
			if err := x.checkEvents(e, types.Batch{Columns: batch.Columns[data:], Rows: batch.Rows}); err != nil {
				return err
			}
		}
		if e.Kind == manifest.DeleteDelta {
			return nil
		}
		if e.Misindexed, err = batch.Misindexed(e.Misindexed); err != nil {
			return err
		}
		return x.checkRows(e.File, types.Batch{Columns: batch.Columns[:data], Rows: batch.Rows})
	})
	switch {
	case err != nil || e.Rows == 0:
	case e.Plain:
		e.first = manifest.Identity{WriteID: int64(e.MaxWriteID), Bucket: e.Sequence.Bucket, Row: e.Sequence.FirstRow}
		e.last = manifest.Identity{WriteID: e.first.WriteID, Bucket: e.first.Bucket, Row: e.first.Row + e.Rows - 1}
		e.StatementBits = hive.HasStatement(e.Sequence.Bucket)
	case e.Kind != manifest.DeleteDelta && !e.gaps:
		e.Sequence = &manifest.Sequence{Bucket: e.first.Bucket, FirstRow: e.first.Row}
	}
	return err
}

// readAll decodes columns of all a file's events, aborted or not.
func (x *examiner) readAll(ctx context.Context, e *examined, columns []int, use func(scan.Events) error) error {
	reader := scan.NewFileReader(x.table, x.store, e.File, columns)
	err := reader.Each(ctx, func(batch scan.Events) error { return inFile(use(batch), x.store.URI(e.Path)) })
	e.lost = reader.Lost()
	return err
}

// checkEvents takes the identities, the writers and the operations of the next events.
func (x *examiner) checkEvents(e *examined, batch types.Batch) error {
	ids, deletes := manifest.IdentitiesOf(batch), e.Kind == manifest.DeleteDelta
	writers := batch.Columns[len(manifest.IdentityColumns)].(*array.Int64).Int64Values()
	operations := batch.Columns[len(manifest.IdentityColumns)+1].(*array.Int32).Int32Values()
	bad := func(format string, args ...any) error {
		return misfit{sqlerr.New(sqlerr.DataCorrupted, format, args...)}
	}
	for i := range batch.Rows {
		id, writer := ids.At(i), manifest.WriteID(writers[i])
		inserter, order := manifest.WriteID(id.WriteID), id.Compare(e.last)
		switch {
		case deletes && operations[i] != hive.DeleteOperation:
			return bad("it lies in a delete delta, and has an event that is no delete")
		// In a base, the update of a row by Hive 2 is all that is left of that row.
		case !deletes && operations[i] != hive.InsertOperation && (e.Kind != manifest.Base || operations[i] != hive.UpdateOperation):
			return mixedEvents(x.store, e.File)
		case writer < e.MinWriteID || writer > e.MaxWriteID:
			return bad("it has an event of write %d, which its directory's name does not cover", writer)
		case inserter < 0 || inserter > e.MaxWriteID || !deletes && inserter < e.MinWriteID:
			return bad("it names a row of write %d, which its directory's name does not cover", inserter)
		case id.Row < 0 || id.Bucket < 0 || id.Bucket>>29 > 1:
			return bad("it has the row id %d with the bucket field %d", id.Row, id.Bucket)
		case hive.BucketOf(id.Bucket) != e.Bucket && (!deletes || x.table.Bucketing != nil):
			return bad("it has an event of bucket %d", hive.BucketOf(id.Bucket))
		case e.seen > 0 && (order < 0 || order == 0 && !deletes):
			return bad("its events are not in the order of their row ids")
		}
		if e.seen == 0 {
			e.first = id
		}
		if slices.Contains(x.aborted, writer) && !slices.Contains(e.Aborted, writer) {
			e.Aborted = append(e.Aborted, writer)
		}
		e.gaps = e.gaps || writer != e.MaxWriteID || id != manifest.Identity{WriteID: int64(e.MaxWriteID), Bucket: e.first.Bucket, Row: e.first.Row + e.seen}
		e.StatementBits = e.StatementBits || !deletes && hive.HasStatement(id.Bucket)
		e.StrayDeletes = e.StrayDeletes || hive.BucketOf(id.Bucket) != e.Bucket
		e.last, e.seen = id, e.seen+1
	}
	return nil
}

// checkRows takes the data columns of the next rows, and widens the file's ranges.
func (x *examiner) checkRows(f *manifest.File, batch types.Batch) error {
	t, ranges := x.table, f.Ranges
	for i, c := range t.DataColumns() {
		values := batch.Columns[i]
		if c.NotNull && values.NullN() > 0 {
			return misfit{sqlerr.New(sqlerr.NotNullViolation, "column %q is NOT NULL, and it has a NULL there", c.Name)}
		}
		if err := checkStrings(c, values); err != nil {
			return err
		}
		if len(ranges) > 0 && ranges[0].Column == c.ID {
			ranges[0].Widen(&c.Type, values)
			ranges = ranges[1:]
		}
	}
	return x.checkBuckets(f, batch)
}

// checkBuckets takes rows that have at least the bucket columns.
func (x *examiner) checkBuckets(f *manifest.File, batch types.Batch) error {
	t := x.table
	if t.Bucketing == nil {
		return nil
	}
	for _, hash := range hive.HashRows(t, batch) {
		if bucket := hive.BucketOfHash(hash, t.Bucketing.Count); bucket != f.Bucket {
			return misfit{sqlerr.New(sqlerr.InvalidTableDefinition, "it is a file of bucket %d, and has a row that belongs in bucket %d", f.Bucket, bucket).
				WithHint("Check the columns of CLUSTERED BY and their types, the number of buckets, and 'bucketing_version', which is %d here.", t.Bucketing.Version)}
		}
	}
	return nil
}

// narrowerThanString reports whether a type holds one that files store as a
// string, and that not every string is a value of.
func narrowerThanString(t types.Type) bool {
	if t.IsString() {
		return t.Length > 0
	}
	return t.Kind == types.UUID || t.Kind == types.JSON || t.Kind == types.JSONB || slices.ContainsFunc(schema.PartsOf(t), narrowerThanString)
}

func checkStrings(c catalog.Column, values arrow.Array) error {
	if !narrowerThanString(c.Type) {
		return nil
	}
	for i := range values.Len() {
		if !isValueOf(c.Type, types.ValueAt(c.Type, values, i)) {
			return misfit{sqlerr.New(sqlerr.DatatypeMismatch, "its column %q has a value that is no %s, or is not spelled as the gateway spells one", c.Name, c.Type).
				WithHint("Declare it with the type string.")}
		}
	}
	return nil
}

func isValueOf(t types.Type, v types.Value) bool {
	switch {
	case v.IsNull():
		return true
	case t.IsNested():
		parts := schema.PartsOf(t)
		for i, part := range v.List() {
			if !isValueOf(parts[i%len(parts)], part) {
				return false
			}
		}
	case t.Kind == types.Char:
		return t.Length == 0 || utf8.RuneCountInString(strings.TrimRight(v.Str(), " ")) <= int(t.Length)
	case t.IsString():
		return t.Length == 0 || utf8.RuneCountInString(v.Str()) <= int(t.Length)
	case narrowerThanString(t):
		parsed, err := types.ParseText(t, v.Str(), time.UTC)
		return err == nil && parsed.Str() == v.Str()
	}
	return true
}

// checkLosses is CheckLoss for files that are taken in together.
func (x *examiner) checkLosses(files []*examined) error {
	var first *examined
	var all datafile.Loss
	for _, e := range files {
		if all |= e.lost; first == nil && e.lost&^format.AcceptedLoss(x.table) != 0 {
			first = e
		}
	}
	if first == nil {
		return nil
	}
	return format.LossError(x.table, x.store.URI(first.Path), first.lost, all)
}
