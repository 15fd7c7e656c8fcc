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

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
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
