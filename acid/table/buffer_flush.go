package table

// Flushing the buffer.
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
	"acidgate/storage"
)

// FlushDir is the directory, in the table's root, that holds a flush's output
// until it is published.
const FlushDir = "_flush"

// BufferFlush is the files that some buffered writes become. Stage comes after
// Targets and before Publish.
type BufferFlush struct {
	Merged
	table *catalog.Table
	jobs  []job
}

// events is what a run puts in one bucket of a partition.
type events struct {
	rows    unpacked
	deletes []deleteEvent
	// inserters and deleters are the writes that have events of each kind.
	inserters, deleters []*BufferedWrite
}

type deleteEvent struct {
	identity
	writer WriteID
}

// maxFlushNameBytes bounds the names of the directories that one flush makes,
// since a single record holds them all.
const maxFlushNameBytes = 2 << 20

// NextFlush returns the oldest writes, as many as one flush can take.
func (b Buffer) NextFlush() Buffer {
	const deltaNames = len("/delta_0000001_0000001/delete_delta_0000001_0000001")
	bytes, run := 0, map[string]bool{}
	for i, w := range b.writes {
		if i > 0 && w.ID != b.writes[i-1].ID+1 {
			clear(run)
		}
		for _, name := range w.Partitions {
			if !run[name] {
				run[name], bytes = true, bytes+2*len(name)+deltaNames
			}
		}
		if i > 0 && bytes > maxFlushNameBytes {
			return b.only(b.writes[:i])
		}
	}
	return b
}

// PlanFlush returns the flush of all the writes, to a table that has their columns.
func (b Buffer) PlanFlush(t *catalog.Table, store storage.Store) (*BufferFlush, error) {
	f := &BufferFlush{Merged: Merged{store: store, staging: FlushDir}, table: t}
	for rest := b.writes; len(rest) > 0; {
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

func (f *BufferFlush) planRun(writes []*BufferedWrite) error {
	slots, ranges := map[slot]*events{}, map[string]*directory{}
	for _, w := range writes {
		err := w.visit(func(s slot, rows int, values []byte) error {
			e := entry(slots, s)
			e.inserters = append(e.inserters, w)
			return e.rows.add(w, f.table.DataColumns(), s, rows, values)
		}, func(id RowID) {
			e := entry(slots, slot{id.Partition, bucketOf(id.Bucket)})
			e.deletes = append(e.deletes, deleteEvent{identity{int64(id.WriteID), id.Bucket, id.Row}, w.ID})
			e.deleters = append(e.deleters, w)
		})
		if err != nil {
			return w.damaged(err)
		}
		for _, name := range w.Partitions {
			if ranges[name] == nil {
				ranges[name] = &directory{low: w.ID, statement: noStatement}
			}
			ranges[name].high = w.ID
		}
	}
	for _, s := range slices.SortedFunc(maps.Keys(slots), compareSlots) {
		e, dir := slots[s], *ranges[s.partition]
		if dir.kind = Delta; len(e.inserters) > 0 {
			f.add(dir, s, e.inserters, func(_ context.Context, w *fileWriter) error { return copyInserts(w, e.rows.finish()) })
		}
		if dir.kind = DeleteDelta; len(e.deleters) > 0 {
			f.add(dir, s, slices.Compact(e.deleters), e.writeDeletes)
		}
	}
	return nil
}

func (f *BufferFlush) add(dir directory, s slot, writes []*BufferedWrite, fill func(context.Context, *fileWriter) error) {
	final, staged := path.Join(s.partition, dir.String(), bucketFileName(s.bucket)), fmt.Sprintf("%s/%06d", FlushDir, len(f.Files))
	file := &File{
		Path: final, Partition: s.partition, Kind: dir.kind, Bucket: s.bucket, MinWriteID: dir.low, MaxWriteID: dir.high,
		Commits: appendCommits(nil, writes),
	}
	f.Files, f.staged = append(f.Files, file), append(f.staged, staged)
	f.jobs = append(f.jobs, func(ctx context.Context) error {
		file.Path = staged
		defer func() { file.Path = final }()
		return writeFile(ctx, f.store, f.table, file, fill)
	})
}

func (e *events) writeDeletes(_ context.Context, w *fileWriter) error {
	slices.SortFunc(e.deletes, func(a, b deleteEvent) int { return a.compare(b.identity) })
	for some := range slices.Chunk(e.deletes, writeRows) {
		var ids identities
		var writers []int64
		for _, d := range some {
			ids = identities{append(ids.writeIDs, d.writeID), append(ids.buckets, d.bucket), append(ids.rowIDs, d.row)}
			writers = append(writers, int64(d.writer))
		}
		if err := w.writeDeletes(ids, writers); err != nil {
			return err
		}
	}
	return nil
}

// Stage writes the files into FlushDir, and completes their entries.
func (f *BufferFlush) Stage(ctx context.Context) error {
	// An adopted directory may hold what another gateway had staged.
	if stale, err := f.store.List(ctx, FlushDir); err != nil {
		return StoreError(err)
	} else if len(stale) > 0 {
		if err := RemoveDirs(ctx, f.store, []string{FlushDir}); err != nil {
			return err
		}
	}
	return runJobs(ctx, f.jobs)
}

// ValidAt returns the ScanSpec.Valid for the files that a table had at a version.
// It hides the later commits in flushed ones, and is nil if there are none.
func ValidAt(files []*File, version int64) *ValidWriteIDs {
	var valid ValidWriteIDs
	for _, f := range files {
		if !f.Flushed() {
			valid.HighWatermark = max(valid.HighWatermark, f.MaxWriteID)
		}
		for id, v := range f.Writes() {
			if v > version {
				valid.Open = append(valid.Open, id)
			} else {
				valid.HighWatermark = max(valid.HighWatermark, id)
			}
		}
	}
	if valid.Open == nil {
		return nil
	}
	valid.Open = slices.DeleteFunc(valid.Open, func(id WriteID) bool { return id > valid.HighWatermark })
	slices.Sort(valid.Open)
	valid.Open = slices.Compact(valid.Open)
	return &valid
}
