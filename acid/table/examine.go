package table

// Examining a file that another system wrote.
//
// A scan trusts a file's entry: its ranges, its bucket, its write ids, and that
// its events are sorted. So a file is read in full before it gets one, once for
// the checksums and once for the values, and all that is proven on the way.

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/orc"
)

// ExamineWrite returns the entries of the files that another system's write has
// left in a partition of a transactional table: those of its base, deltas and
// delete deltas. It fails unless they fit the table and are as Hive writes them.
// CHECK constraints are the caller's business, and so is syncing the files.
func ExamineWrite(ctx context.Context, store storage.Store, t *catalog.Table, partition string, w WriteID) ([]*File, error) {
	entries, err := store.List(ctx, partition)
	if err != nil {
		return nil, StoreError(err)
	}
	var dirs []*listed
	for _, e := range entries {
		if d, ok := parseDirectory(e.Name); ok && e.Dir && d.low == w && d.high == w {
			dirs = append(dirs, &listed{directory: d, name: e.Name})
		}
	}
	return newExaminer(store, t).examineDirs(ctx, partition, dirs)
}

// ExamineOriginals is ExamineWrite for the plain files that lie in a partition's
// own directory, but for those whose paths are known; known may be nil. They get
// write id 0, and row ids that count through each bucket's new files. So in a
// transactional table they must be the partition's only original files.
func ExamineOriginals(ctx context.Context, store storage.Store, t *catalog.Table, partition string, known func(path string) bool) ([]*File, error) {
	entries, err := store.List(ctx, partition)
	if err != nil {
		return nil, StoreError(err)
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
	aborted []WriteID
}

func newExaminer(store storage.Store, t *catalog.Table) *examiner {
	return &examiner{lister: lister{store: store, table: t, match: matchStrictly}}
}

// examined is a file, and what was found in it beside its entry.
type examined struct {
	*File
	// first and last are the identities of its first and last event.
	first, last identity
	// seen counts the events so far, and gaps says that they are no Sequence.
	seen int64
	gaps bool
	lost orc.Loss
}

func (x *examiner) examineDirs(ctx context.Context, partition string, dirs []*listed) (files []*File, err error) {
	for _, d := range dirs {
		found, err := x.filesOf(ctx, partition, d)
		if err != nil {
			return nil, StoreError(err)
		}
		files = append(files, found...)
	}
	return files, x.examineAll(ctx, files)
}

// examineAll completes the entries of files that are to be current together.
func (x *examiner) examineAll(ctx context.Context, files []*File) error {
	all, jobs := make([]*examined, len(files)), make([]job, len(files))
	for i, f := range files {
		all[i] = &examined{File: f}
		jobs[i] = func(ctx context.Context) error { return x.examine(ctx, all[i]) }
	}
	if err := runJobs(ctx, jobs); err != nil {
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
	slices.SortFunc(all, func(a, b *examined) int { return mergeOrder(a.File, b.File) })
	latest := map[slot]*examined{}
	for _, e := range all {
		if s := (slot{e.Partition, e.Bucket}); e.Kind != DeleteDelta && e.Rows > 0 {
			if before := latest[s]; before != nil && before.last.compare(e.first) >= 0 {
				faults = append(faults, Fault{e.File, sqlerr.New(sqlerr.DataCorrupted, "the row ids of file %q overlap those of %q", x.store.URI(e.Path), before.Path)})
			}
			latest[s] = e
		}
	}
	return faults
}

func mergeOrder(a, b *File) int {
	return cmp.Or(cmp.Compare(a.MaxWriteID, b.MaxWriteID), cmp.Compare(a.Statement, b.Statement), cmp.Compare(a.Path, b.Path))
}

func (x *examiner) examine(ctx context.Context, e *examined) error {
	summed := &summingWriter{to: io.Discard}
	err := readThrough(ctx, x.store, e.File, func(piece []byte) error {
		_, err := summed.Write(piece)
		return err
	})
	if e.Checksums = summed.sums; err != nil {
		return err
	}
	e.Shape = x.table.Shape
	var columns []int
	if e.Kind != DeleteDelta {
		e.Ranges, e.Audited, columns = newRanges(x.table), true, dataPlaces(x.table)
	}
	data := len(columns)
	if !e.Plain {
		columns = slices.Concat(columns, identityColumns, []int{colWriter, colOperation})
	}
	err = x.readAll(ctx, e, columns, func(src *source, u unit, batch types.Batch) error {
		if !e.Plain {
			if err := x.checkEvents(e, types.Batch{Columns: batch.Columns[data:], Rows: batch.Rows}); err != nil {
				return err
			}
		}
		if e.Kind == DeleteDelta {
			return nil
		}
		if err := x.auditIndexes(src, u, batch); err != nil {
			return err
		}
		return x.checkRows(e.File, types.Batch{Columns: batch.Columns[:data], Rows: batch.Rows})
	})
	switch {
	case err != nil || e.Rows == 0:
	case e.Plain:
		e.first = identity{int64(e.MaxWriteID), e.Sequence.Bucket, e.Sequence.FirstRow}
		e.last = identity{e.first.writeID, e.first.bucket, e.first.row + e.Rows - 1}
		e.StatementBits = hasStatement(e.Sequence.Bucket)
	case e.Kind != DeleteDelta && !e.gaps:
		e.Sequence = &Sequence{e.first.bucket, e.first.row}
	}
	return err
}

// readAll decodes columns of all a file's events, aborted or not.
func (x *examiner) readAll(ctx context.Context, e *examined, columns []int, use func(*source, unit, types.Batch) error) error {
	f := e.File
	scan, err := NewScan(ScanSpec{Table: x.table, Store: x.store})
	if err != nil {
		return err
	}
	units, err := scan.plan(ctx, &scanFile{File: f}, &Tally{})
	if err != nil {
		return err
	}
	return withSource(ctx, x.store, f, func(src *source) (err error) {
		for len(units) > 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			var batch types.Batch
			u := pop(&units)
			if batch.Columns, err = scan.columns(src, u, columns); err != nil {
				return err
			}
			_, batch.Rows = u.rows(u.groups)
			if err := use(src, u, batch); err != nil {
				return inFile(err, x.store.URI(f.Path))
			}
		}
		e.lost = src.lost
		return nil
	})
}

// dataPlaces returns the places of a table's data columns.
func dataPlaces(t *catalog.Table) (places []int) {
	for i := range t.DataColumns() {
		places = append(places, i)
	}
	return places
}

// auditIndexes takes the data columns of a unit, and notes those whose statistics
// or bloom filters would have a scan skip one of the values.
func (x *examiner) auditIndexes(src *source, u unit, batch types.Batch) error {
	if u.footer.Own() {
		return nil
	}
	opened, err := u.open(src)
	if err != nil {
		return err
	}
	for i, c := range x.table.DataColumns() {
		stored := u.footer.columns[c.ID]
		if stored == nil || orderOf(c.Type.Kind) == noOrder || slices.Contains(u.Misindexed, c.ID) {
			continue
		}
		sound := false
		if sameStatistics(stored, c.Type) {
			// An index that cannot be parsed is one more that must not be used.
			if sound, err = opened.Audit(src, stored.ID, u.groups.first, u.groups.end, batch.Columns[i]); err != nil && !errors.Is(err, orc.ErrCorrupt) {
				return err
			}
		}
		if !sound {
			u.Misindexed = append(u.Misindexed, c.ID)
		}
	}
	return nil
}

// checkEvents takes the identities, the writers and the operations of the next events.
func (x *examiner) checkEvents(e *examined, batch types.Batch) error {
	ids, deletes := identitiesOf(batch), e.Kind == DeleteDelta
	writers := batch.Columns[len(identityColumns)].(*array.Int64).Int64Values()
	operations := batch.Columns[len(identityColumns)+1].(*array.Int32).Int32Values()
	bad := func(format string, args ...any) error {
		return misfit{sqlerr.New(sqlerr.DataCorrupted, format, args...)}
	}
	for i := range batch.Rows {
		id, writer := ids.at(i), WriteID(writers[i])
		inserter, order := WriteID(id.writeID), id.compare(e.last)
		switch {
		case deletes && operations[i] != deleteOperation:
			return bad("it lies in a delete delta, and has an event that is no delete")
		// In a base, the update of a row by Hive 2 is all that is left of that row.
		case !deletes && operations[i] != insertOperation && (e.Kind != Base || operations[i] != updateOperation):
			return mixedEvents(x.store, e.File)
		case writer < e.MinWriteID || writer > e.MaxWriteID:
			return bad("it has an event of write %d, which its directory's name does not cover", writer)
		case inserter < 0 || inserter > e.MaxWriteID || !deletes && inserter < e.MinWriteID:
			return bad("it names a row of write %d, which its directory's name does not cover", inserter)
		case id.row < 0 || id.bucket < 0 || id.bucket>>29 > 1:
			return bad("it has the row id %d with the bucket field %d", id.row, id.bucket)
		case bucketOf(id.bucket) != e.Bucket && (!deletes || x.table.Bucketing != nil):
			return bad("it has an event of bucket %d", bucketOf(id.bucket))
		case e.seen > 0 && (order < 0 || order == 0 && !deletes):
			return bad("its events are not in the order of their row ids")
		}
		if e.seen == 0 {
			e.first = id
		}
		if slices.Contains(x.aborted, writer) && !slices.Contains(e.Aborted, writer) {
			e.Aborted = append(e.Aborted, writer)
		}
		e.gaps = e.gaps || writer != e.MaxWriteID || id != identity{int64(e.MaxWriteID), e.first.bucket, e.first.row + e.seen}
		e.StatementBits = e.StatementBits || !deletes && hasStatement(id.bucket)
		e.StrayDeletes = e.StrayDeletes || bucketOf(id.bucket) != e.Bucket
		e.last, e.seen = id, e.seen+1
	}
	return nil
}

// checkRows takes the data columns of the next rows, and widens the file's ranges.
func (x *examiner) checkRows(f *File, batch types.Batch) error {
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
			ranges[0].widen(&c.Type, values)
			ranges = ranges[1:]
		}
	}
	return x.checkBuckets(f, batch)
}

// checkBuckets takes rows that have at least the bucket columns.
func (x *examiner) checkBuckets(f *File, batch types.Batch) error {
	t := x.table
	if t.Bucketing == nil {
		return nil
	}
	for _, hash := range hashRows(t, batch) {
		if bucket := bucketOfHash(hash, t.Bucketing.Count); bucket != f.Bucket {
			return misfit{sqlerr.New(sqlerr.InvalidTableDefinition, "it is a file of bucket %d, and has a row that belongs in bucket %d", f.Bucket, bucket).
				WithHint("Check the columns of CLUSTERED BY and their types, the number of buckets, and 'bucketing_version', which is %d here.", t.Bucketing.Version)}
		}
	}
	return nil
}

// narrowerThanString reports whether a type holds one that ORC stores as a
// string, and that not every string is a value of.
func narrowerThanString(t types.Type) bool {
	if t.IsString() {
		return t.Length > 0
	}
	return t.Kind == types.UUID || t.Kind == types.JSON || t.Kind == types.JSONB || slices.ContainsFunc(partsOf(t), narrowerThanString)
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
		parts := partsOf(t)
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
