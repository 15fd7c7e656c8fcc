package write

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"sync"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// writeJob returns the job that writes a file, and completes its entry.
func (p *Set) writeJob(f *manifest.File, fill func(context.Context, *fileWriter) error) fileio.Job {
	return func(ctx context.Context) error {
		return writeFile(ctx, p.store, p.table, f, fill)
	}
}

func (p *Set) checkWriteID(w manifest.WriteID) error {
	lowest := manifest.WriteID(1)
	for _, s := range p.spills {
		lowest = max(lowest, s.writeID)
	}
	if w < lowest {
		return fmt.Errorf("write id %d of table %q is below %d", w, p.table.Name, lowest)
	}
	return nil
}

// commitFiles is the work of one WriteFiles.
type commitFiles struct {
	*Set
	writeID  manifest.WriteID
	arranged arrangement
	files    []*manifest.File
	jobs     []fileio.Job
	// made has the paths that the jobs have made so far.
	made sync.Map
}

// WriteFiles puts the changes in their place in the table's directory, makes them
// durable, and returns the new files. They replace all older files of the
// Replaced partitions. The write id must not be below a spill's or a deleted
// row's, and must be above all that is replaced.
//
// Afterwards only Deleted and Replaced may be called. What a transaction leaves
// if it does not commit is for the caller to remove; WriterOf tells it by name.
// Only if a path is taken, which is storage.ErrExists, does it remove its files itself.
func (p *Set) WriteFiles(ctx context.Context, w manifest.WriteID) ([]*manifest.File, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.checkWriteID(w); err != nil {
		return nil, err
	}
	arranged, err := p.arrange(&p.deleted)
	if err != nil {
		return nil, err
	}
	f := &commitFiles{Set: p, writeID: w, arranged: arranged}
	f.planRewrites()
	f.planDeltas()
	if err := f.planDeletes(); err != nil {
		return nil, err
	}
	slices.SortFunc(f.files, func(a, b *manifest.File) int { return cmp.Compare(a.Path, b.Path) })
	paths := f.planMarkers()
	for _, file := range f.files {
		paths = append(paths, file.Path)
	}
	if err := fileio.RunJobs(ctx, f.jobs); errors.Is(err, storage.ErrExists) {
		return nil, cmp.Or(f.removeMade(ctx), err)
	} else if err != nil {
		return nil, err
	}
	if err := p.store.Sync(ctx, paths); err != nil {
		return nil, fileio.StoreError(err)
	}
	p.batches, p.bytes, p.view = nil, 0, nil
	if err := fileio.RemovePaths(ctx, p.store, p.staged); err != nil {
		return nil, err
	}
	return f.files, nil
}

func (f *commitFiles) write(file *manifest.File, fill func(context.Context, *fileWriter) error) {
	f.files = append(f.files, file)
	f.plan(file.Path, f.writeJob(file, fill))
}

// plan adds the job that makes a path.
func (f *commitFiles) plan(path string, create fileio.Job) {
	f.jobs = append(f.jobs, func(ctx context.Context) error {
		err := create(ctx)
		if err == nil {
			f.made.Store(path, true)
		}
		return err
	})
}

// removeMade takes our files from among those of another writer with the same write id.
func (f *commitFiles) removeMade(ctx context.Context) error {
	var paths []string
	for name := range f.made.Range {
		paths = append(paths, name.(string))
	}
	return fileio.RemovePaths(ctx, f.store, paths)
}

// rewrites reports whether a partition gets one file a bucket, and no deltas.
func (f *commitFiles) rewrites(partition string) bool {
	return f.replaced[partition] || !f.table.Transactional
}

// planRewrites plans the bases, or a classic table's files.
func (f *commitFiles) planRewrites() {
	kind := manifest.Base
	if !f.table.Transactional {
		kind = manifest.Original
	}
	sources := map[manifest.Slot][]*manifest.File{}
	for s := range f.arranged.rows {
		if f.rewrites(s.Partition) {
			sources[s] = nil
		}
	}
	for _, spilled := range f.spilled {
		if s := (manifest.Slot{Partition: spilled.Partition, Bucket: spilled.Bucket}); f.rewrites(s.Partition) && !spilled.WhollyIn(&f.deleted) {
			sources[s] = append(sources[s], spilled)
		}
	}
	if kind == manifest.Base {
		// Trino passes over a base without a data file.
		empty := maps.Clone(f.replaced)
		for s := range sources {
			delete(empty, s.Partition)
		}
		for partition := range empty {
			sources[manifest.Slot{Partition: partition, Bucket: 0}] = nil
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

// copyRows writes the rows of spilled files that have not been deleted.
func (f *commitFiles) copyRows(ctx context.Context, w *fileWriter, spilled []*manifest.File) error {
	scan, err := scan.New(scan.Spec{Table: f.table, Store: f.store, WriteSet: &scan.WriteSet{Files: spilled, Deleted: &f.deleted}})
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
func (f *commitFiles) planDeltas() {
	for _, spilled := range f.spilled {
		if f.rewrites(spilled.Partition) {
			continue
		}
		if spilled.WhollyIn(&f.deleted) {
			var gone manifest.RowSet
			gone.AddFile(spilled)
			f.deleted.Subtract(&gone)
			continue
		}
		moved := *spilled
		moved.Path = hive.FinalPath(spilled)
		f.files = append(f.files, &moved)
		f.plan(moved.Path, func(ctx context.Context) error {
			return f.store.Rename(ctx, spilled.Path, moved.Path)
		})
	}
	slots := slices.DeleteFunc(slices.Collect(maps.Keys(f.arranged.rows)), func(s manifest.Slot) bool { return f.rewrites(s.Partition) })
	for i, file := range f.nextDeltas(f.writeID, slots) {
		f.write(file, func(_ context.Context, w *fileWriter) error { return f.arranged.writeTo(w, slots[i]) })
	}
}

// planDeletes plans the delete events, each in the file of its row's bucket.
func (f *commitFiles) planDeletes() error {
	if !f.table.Transactional && !f.committed(&f.deleted).Empty() {
		return sqlerr.Unsupported("deleting rows from the classic table %q", f.table.Name)
	}
	victims := map[manifest.Slot][]manifest.Series{}
	for _, key := range f.deleted.SortedSeries() {
		if key.WriteID > f.writeID {
			return fmt.Errorf("write %d of table %q cannot delete rows of the later write %d", f.writeID, f.table.Name, key.WriteID)
		}
		if key.WriteID != manifest.Provisional && !f.rewrites(key.Partition) {
			s := manifest.Slot{Partition: key.Partition, Bucket: hive.BucketOf(key.Bucket)}
			victims[s] = append(victims[s], key)
		}
	}
	for s, keys := range victims {
		f.write(newFile(manifest.DeleteDelta, f.writeID, s, 0), func(_ context.Context, w *fileWriter) error {
			for _, key := range keys {
				if err := w.delete(key, f.deleted.RowsOf(key)); err != nil {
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
func (f *commitFiles) planMarkers() (markers []string) {
	for _, file := range f.files {
		if file.Kind != manifest.Original {
			markers = append(markers, path.Join(path.Dir(file.Path), hive.VersionMarker))
		}
	}
	markers = slices.Compact(markers)
	for _, marker := range markers {
		f.plan(marker, func(ctx context.Context) error {
			return storage.WriteFile(ctx, f.store, marker, []byte(hive.AcidVersion))
		})
	}
	return markers
}
