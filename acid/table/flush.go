package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// job is one piece of the writing or reading of many files.
type job func(ctx context.Context) error

func runJobs(ctx context.Context, jobs []job) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, run := range jobs {
		g.Go(func() (err error) {
			// No session's recovery reaches this goroutine.
			defer func() {
				if cause := recover(); cause != nil {
					err = sqlerr.New(sqlerr.InternalError, "internal error in the work on a table's files: %v", cause)
				}
			}()
			if err := ctx.Err(); err != nil {
				return err
			}
			return run(ctx)
		})
	}
	return StoreError(g.Wait())
}

// writeJob returns the job that writes a file, and completes its entry.
func (p *Pending) writeJob(f *File, fill func(context.Context, *fileWriter) error) job {
	return func(ctx context.Context) error {
		return writeFile(ctx, p.store, p.table, f, fill)
	}
}

func (p *Pending) checkWriteID(w WriteID) error {
	lowest := WriteID(1)
	for _, s := range p.spills {
		lowest = max(lowest, s.writeID)
	}
	if w < lowest {
		return fmt.Errorf("write id %d of table %q is below %d", w, p.table.Name, lowest)
	}
	return nil
}

// flush is the work of one Flush.
type flush struct {
	*Pending
	writeID  WriteID
	arranged arrangement
	files    []*File
	jobs     []job
	// made has the paths that the jobs have made so far.
	made sync.Map
}

// Flush puts the changes in their place in the table's directory, makes them
// durable, and returns the new files. They replace all older files of the
// Replaced partitions. The write id must not be below a spill's or a deleted
// row's, and must be above all that is replaced.
//
// Afterwards only Deleted and Replaced may be called. What a transaction leaves
// if it does not commit is for the caller to remove; WriterOf tells it by name.
// Only if a path is taken, which is storage.ErrExists, does it remove its files itself.
func (p *Pending) Flush(ctx context.Context, w WriteID) ([]*File, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.checkWriteID(w); err != nil {
		return nil, err
	}
	arranged, err := p.arrange(&p.deleted)
	if err != nil {
		return nil, err
	}
	f := &flush{Pending: p, writeID: w, arranged: arranged}
	f.planRewrites()
	f.planDeltas()
	if err := f.planDeletes(); err != nil {
		return nil, err
	}
	slices.SortFunc(f.files, func(a, b *File) int { return cmp.Compare(a.Path, b.Path) })
	paths := f.planMarkers()
	for _, file := range f.files {
		paths = append(paths, file.Path)
	}
	if err := runJobs(ctx, f.jobs); errors.Is(err, storage.ErrExists) {
		return nil, cmp.Or(f.removeMade(ctx), err)
	} else if err != nil {
		return nil, err
	}
	if err := p.store.Sync(ctx, paths); err != nil {
		return nil, StoreError(err)
	}
	p.buffer, p.bytes, p.view = nil, 0, nil
	if err := removePaths(ctx, p.store, p.staged); err != nil {
		return nil, err
	}
	return f.files, nil
}

func (f *flush) write(file *File, fill func(context.Context, *fileWriter) error) {
	f.files = append(f.files, file)
	f.plan(file.Path, f.writeJob(file, fill))
}

// plan adds the job that makes a path.
func (f *flush) plan(path string, create job) {
	f.jobs = append(f.jobs, func(ctx context.Context) error {
		err := create(ctx)
		if err == nil {
			f.made.Store(path, true)
		}
		return err
	})
}

// removeMade takes our files from among those of another writer with the same write id.
func (f *flush) removeMade(ctx context.Context) error {
	var paths []string
	for name := range f.made.Range {
		paths = append(paths, name.(string))
	}
	return removePaths(ctx, f.store, paths)
}

// rewrites reports whether a partition gets one file a bucket, and no deltas.
func (f *flush) rewrites(partition string) bool {
	return f.replaced[partition] || !f.table.Transactional
}

// planRewrites plans the bases, or a classic table's files.
func (f *flush) planRewrites() {
	kind := Base
	if !f.table.Transactional {
		kind = Original
	}
	sources := map[slot][]*File{}
	for s := range f.arranged.rows {
		if f.rewrites(s.partition) {
			sources[s] = nil
		}
	}
	for _, spilled := range f.spilledFiles() {
		if s := (slot{spilled.Partition, spilled.Bucket}); f.rewrites(s.partition) && !spilled.whollyIn(&f.deleted) {
			sources[s] = append(sources[s], spilled)
		}
	}
	if kind == Base {
		// Trino passes over a base without a data file.
		empty := maps.Clone(f.replaced)
		for s := range sources {
			delete(empty, s.partition)
		}
		for partition := range empty {
			sources[slot{partition, 0}] = nil
		}
	}
	for s, spilled := range sources {
		f.write(newFile(kind, f.writeID, s, 0), func(ctx context.Context, w *fileWriter) error {
			if err := f.copyRows(ctx, w, spilled); err != nil {
				return err
			}
			return f.arranged.writeTo(w, s)
		})
	}
}

// whollyIn reports whether a set has every row of a file that has a Sequence.
func (f *File) whollyIn(rows *RowSet) bool {
	bitmap, first := rows.bitmaps()[f.series()], uint64(f.Sequence.FirstRow)
	return bitmap != nil && f.Rows > 0 && bitmap.Contains(first) &&
		bitmap.Rank(first+uint64(f.Rows)-1)-bitmap.Rank(first) == uint64(f.Rows)-1
}

// copyRows writes the rows of spilled files that have not been deleted.
func (f *flush) copyRows(ctx context.Context, w *fileWriter, spilled []*File) error {
	scan, err := NewScan(ScanSpec{Table: f.table, Store: f.store, Pending: &View{files: spilled, deleted: &f.deleted}})
	if err != nil {
		return err
	}
	columns := make([]int, len(f.table.DataColumns()))
	for i := range columns {
		columns[i] = i
	}
	for reader := scan.Open(columns); ; {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		rows := chunk.Kept()
		for from := 0; from < rows.Rows; from += writeRows {
			if err := w.insert(rows.Slice(from, min(from+writeRows, rows.Rows))); err != nil {
				return err
			}
		}
	}
}

// planDeltas plans the moves of the spills, and the last delta. A spilled file
// with no row left stays out: if its rows were rolled back, so was the lock on
// its partition, which may not even exist.
func (f *flush) planDeltas() {
	for _, spilled := range f.spilledFiles() {
		if f.rewrites(spilled.Partition) {
			continue
		}
		if spilled.whollyIn(&f.deleted) {
			var gone RowSet
			gone.addFile(spilled)
			f.deleted.Subtract(&gone)
			continue
		}
		moved := *spilled
		moved.Path = moved.finalPath()
		f.files = append(f.files, &moved)
		f.plan(moved.Path, func(ctx context.Context) error {
			return f.store.Rename(ctx, spilled.Path, moved.Path)
		})
	}
	slots := slices.DeleteFunc(slices.Collect(maps.Keys(f.arranged.rows)), func(s slot) bool { return f.rewrites(s.partition) })
	for i, file := range f.nextDeltas(f.writeID, slots) {
		f.write(file, func(_ context.Context, w *fileWriter) error { return f.arranged.writeTo(w, slots[i]) })
	}
}

// planDeletes plans the delete events, each in the file of its row's bucket.
func (f *flush) planDeletes() error {
	if !f.table.Transactional && !f.committed(&f.deleted).Empty() {
		return sqlerr.Unsupported("deleting rows from the classic table %q", f.table.Name)
	}
	victims := map[slot][]series{}
	for _, key := range f.deleted.sortedSeries() {
		if key.writeID > f.writeID {
			return fmt.Errorf("write %d of table %q cannot delete rows of the later write %d", f.writeID, f.table.Name, key.writeID)
		}
		if key.writeID != provisional && !f.rewrites(key.partition) {
			s := slot{key.partition, bucketOf(key.bucket)}
			victims[s] = append(victims[s], key)
		}
	}
	for s, keys := range victims {
		f.write(newFile(DeleteDelta, f.writeID, s, 0), func(_ context.Context, w *fileWriter) error {
			for _, key := range keys {
				if err := w.delete(key, f.deleted.rows[key]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return nil
}

// planMarkers plans the version marker of each directory, and returns their
// paths. The files are sorted by path.
func (f *flush) planMarkers() (markers []string) {
	for _, file := range f.files {
		if file.Kind != Original {
			markers = append(markers, path.Join(path.Dir(file.Path), versionMarker))
		}
	}
	markers = slices.Compact(markers)
	for _, marker := range markers {
		f.plan(marker, func(ctx context.Context) error {
			return storage.WriteFile(ctx, f.store, marker, []byte(acidVersion))
		})
	}
	return markers
}
