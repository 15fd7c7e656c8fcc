package write

// Flushing the memtable.
//
// The writes are cut into runs of consecutive write ids, and each run gives each
// partition that it changes one range delta and one range delete delta. So a
// range spans no id that another write has, open, aborted or committed.

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/ensure"
	"acidgate/acid/memtable"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

// Flush is the files that some memtable writes become. Stage comes after
// Targets and before Publish.
type Flush struct {
	Merged
	table *catalog.Table
	jobs  []fileio.Job
}

// events is what a run puts in one bucket of a partition.
type events struct {
	rows    memtable.Rows
	deletes []deleteEvent
	// inserters and deleters are the writes that have events of each kind.
	inserters, deleters []*memtable.Write
}

type deleteEvent struct {
	manifest.Identity
	writer manifest.WriteID
}

// PlanFlush returns the flush of all the writes, to a table that has their columns.
func PlanFlush(b memtable.Memtable, t *catalog.Table, store storage.Store) (*Flush, error) {
	f := &Flush{Merged: Merged{store: store, staging: hive.FlushDir}, table: t}
	for rest := b.Writes(); len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].ID == rest[n-1].ID+1 {
			n++
		}
		if err := f.planRun(rest[:n]); err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	return f, nil
}

func (f *Flush) planRun(writes []*memtable.Write) error {
	slots, ranges := map[manifest.Slot]*events{}, map[string]*hive.Directory{}
	for _, w := range writes {
		err := w.Visit(func(s manifest.Slot, rows int, values []byte) error {
			e := ensure.Entry(slots, s)
			e.inserters = append(e.inserters, w)
			return e.rows.Add(w, f.table.DataColumns(), s, rows, values)
		}, func(id manifest.RowID) {
			e := ensure.Entry(slots, manifest.Slot{Partition: id.Partition, Bucket: hive.BucketOf(id.Bucket)})
			e.deletes = append(e.deletes, deleteEvent{manifest.Identity{WriteID: int64(id.WriteID), Bucket: id.Bucket, Row: id.Row}, w.ID})
			e.deleters = append(e.deleters, w)
		})
		if err != nil {
			return w.Damaged(err)
		}
		for _, name := range w.Partitions {
			if ranges[name] == nil {
				ranges[name] = &hive.Directory{Low: w.ID, Statement: hive.NoStatement}
			}
			ranges[name].High = w.ID
		}
	}
	for _, s := range slices.SortedFunc(maps.Keys(slots), manifest.CompareSlots) {
		e, dir := slots[s], *ranges[s.Partition]
		if dir.Kind = manifest.Delta; len(e.inserters) > 0 {
			f.add(dir, s, e.inserters, func(_ context.Context, w *fileWriter) error { return copyInserts(w, e.rows.Finish()) })
		}
		if dir.Kind = manifest.DeleteDelta; len(e.deleters) > 0 {
			f.add(dir, s, slices.Compact(e.deleters), e.writeDeletes)
		}
	}
	return nil
}

func (f *Flush) add(dir hive.Directory, s manifest.Slot, writes []*memtable.Write, fill func(context.Context, *fileWriter) error) {
	final, staged := path.Join(s.Partition, dir.String(), hive.BucketFileName(s.Bucket)), fmt.Sprintf("%s/%06d", hive.FlushDir, len(f.Files))
	file := &manifest.File{
		Path: final, Partition: s.Partition, Kind: dir.Kind, Bucket: s.Bucket, MinWriteID: dir.Low, MaxWriteID: dir.High,
		Commits: memtable.AppendCommits(nil, writes),
	}
	f.Files, f.staged = append(f.Files, file), append(f.staged, staged)
	f.jobs = append(f.jobs, func(ctx context.Context) error {
		file.Path = staged
		defer func() { file.Path = final }()
		return writeFile(ctx, f.store, f.table, file, fill)
	})
}

func (e *events) writeDeletes(_ context.Context, w *fileWriter) error {
	slices.SortFunc(e.deletes, func(a, b deleteEvent) int { return a.Compare(b.Identity) })
	for some := range slices.Chunk(e.deletes, writeRows) {
		var ids manifest.Identities
		var writers []int64
		for _, d := range some {
			ids = manifest.Identities{WriteIDs: append(ids.WriteIDs, d.WriteID), Buckets: append(ids.Buckets, d.Bucket), RowIDs: append(ids.RowIDs, d.Row)}
			writers = append(writers, int64(d.writer))
		}
		if err := w.writeDeletes(ids, writers); err != nil {
			return err
		}
	}
	return nil
}

// Stage writes the files into FlushDir, and completes their entries.
func (f *Flush) Stage(ctx context.Context) error {
	return fileio.RunJobs(ctx, f.jobs)
}
