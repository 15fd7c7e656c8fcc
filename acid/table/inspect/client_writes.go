package inspect

// What a metastore client has written.

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// Traces is what a listing shows of one write.
type Traces struct {
	// Partitions are those in which it has directories.
	Partitions []string
	// Directories counts them, and Marked those that have a version marker.
	Directories, Marked int
}

// FindWrite lists all of a table's partitions for the deltas of a write. Any
// other directory whose name covers the write id is an error.
func FindWrite(ctx context.Context, store storage.Store, t *catalog.Table, w manifest.WriteID) (found Traces, err error) {
	l := &lister{store: store, table: t}
	err = l.walk(ctx, "", t.PartitionColumns, func(partition string, entries []storage.Entry) error {
		before := found.Directories
		for _, e := range entries {
			d, ok := hive.ParseDirectory(e.Name)
			if !ok || w < d.Low || w > d.High {
				continue
			}
			if !e.Dir || d.Kind == manifest.Base || d.Statement == hive.NoStatement || e.Name != hive.DeltaDirectory(d.Kind, w, d.Statement).String() {
				return l.misplaced(partition, e.Name).WithDetail("A metastore client can write only directories like %s and %s.",
					hive.DeltaDirectory(manifest.Delta, w, 0), hive.DeltaDirectory(manifest.DeleteDelta, w, 0))
			}
			files, err := store.List(ctx, path.Join(partition, e.Name))
			if err != nil {
				return err
			}
			if found.Directories++; slices.ContainsFunc(files, func(f storage.Entry) bool { return f.Name == hive.VersionMarker }) {
				found.Marked++
			}
		}
		if found.Directories > before {
			found.Partitions = append(found.Partitions, partition)
		}
		return nil
	})
	return found, fileio.StoreError(err)
}

// CheckDeletes returns the rows that the delete deltas among some added files
// name. It fails unless each is named once, in the file of its own bucket, and is
// a row of the current or the added files.
func CheckDeletes(ctx context.Context, spec scan.Spec, current func(partition string) []*manifest.File, added []*manifest.File) (*manifest.RowSet, error) {
	removed := new(manifest.RowSet)
	inserted := map[string][]*manifest.File{}
	var events int64
	for _, f := range added {
		if f.Kind != manifest.DeleteDelta {
			inserted[f.Partition] = append(inserted[f.Partition], f)
			continue
		}
		rows, err := scan.RowsNamed(ctx, spec.Table, spec.Store, f, nil)
		if err != nil {
			return nil, err
		}
		for _, key := range rows.SortedSeries() {
			if hive.BucketOf(key.Bucket) != f.Bucket {
				return nil, sqlerr.New(sqlerr.DataCorrupted, "file %q deletes a row of bucket %d, where Trino and Hive would not look for it", spec.Store.URI(f.Path), hive.BucketOf(key.Bucket))
			}
		}
		removed.Union(rows)
		events += f.Rows
	}
	if removed.Len() != events {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the write deletes a row of table %q more than once", spec.Table.Name)
	}
	// The rows of a write lie in no file that is older than it.
	oldest := map[manifest.Slot]manifest.WriteID{}
	for _, key := range slices.Backward(removed.SortedSeries()) {
		oldest[manifest.Slot{Partition: key.Partition, Bucket: hive.BucketOf(key.Bucket)}] = key.WriteID
	}
	spec.Partitions = func(yield func(string, []*manifest.File) bool) {
		for _, name := range removed.Partitions() {
			files := slices.DeleteFunc(slices.Concat(current(name), inserted[name]), func(f *manifest.File) bool {
				w, touched := oldest[manifest.Slot{Partition: name, Bucket: f.Bucket}]
				return f.Kind != manifest.DeleteDelta && (!touched || f.MaxWriteID < w)
			})
			if !yield(name, files) {
				return
			}
		}
	}
	missing, err := notAmong(ctx, spec, removed)
	if err == nil && !missing.Empty() {
		err = sqlerr.New(sqlerr.SerializationFailure, "the write deletes %d rows that table %q does not have, or no longer has", missing.Len(), spec.Table.Name)
	}
	return removed, err
}

// notAmong returns those of some rows that a scan does not yield.
func notAmong(ctx context.Context, spec scan.Spec, rows *manifest.RowSet) (*manifest.RowSet, error) {
	scan, err := scan.New(spec)
	if err != nil {
		return nil, err
	}
	missing := rows.Clone()
	for reader := scan.Open([]int{catalog.ColPartition, catalog.ColWriteID, catalog.ColBucket, catalog.ColRowID}); !missing.Empty(); {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		missing.Subtract(manifest.RowSetOf(chunk.Kept()))
	}
	return missing, nil
}

// HasNull reports whether some row of a scan has NULL in a column.
func HasNull(ctx context.Context, spec scan.Spec, column int) (bool, error) {
	scan, err := scan.New(spec)
	if err != nil {
		return false, err
	}
	for reader := scan.Open([]int{column}); ; {
		chunk, err := reader.Next(ctx)
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		if chunk.Kept().Columns[0].NullN() > 0 {
			return true, nil
		}
	}
}

// HasWrite reports whether a partition has a directory of a write.
func HasWrite(ctx context.Context, store storage.Store, partition string, w manifest.WriteID) (bool, error) {
	entries, err := store.List(ctx, partition)
	return slices.ContainsFunc(entries, func(e storage.Entry) bool { return Written{Path: e.Name}.Writer() == w }), fileio.StoreError(err)
}

// ListPartitions returns the partitions that have a directory. It fails for one that is not spelled as ours.
func ListPartitions(ctx context.Context, store storage.Store, t *catalog.Table) (names []string, _ error) {
	l := &lister{store: store, table: t}
	err := l.walk(ctx, "", t.PartitionColumns, func(name string, _ []storage.Entry) error {
		names = append(names, name)
		return hive.CheckPartitionName(t, name)
	})
	return names, fileio.StoreError(err)
}

// PlainFiles returns the paths of the data files in a partition's own directory.
func PlainFiles(ctx context.Context, store storage.Store, partition string) (map[string]bool, error) {
	entries, err := store.List(ctx, partition)
	paths := map[string]bool{}
	for _, e := range entries {
		if !e.Dir && !ignored(e) {
			paths[path.Join(partition, e.Name)] = true
		}
	}
	return paths, fileio.StoreError(err)
}

// HoldsOnlyPlainFiles reports whether a directory and its partitions have data
// files, and no other directory.
func HoldsOnlyPlainFiles(ctx context.Context, store storage.Store, dir string) (bool, error) {
	var found bool
	for dirs := []string{dir}; len(dirs) > 0; dirs = dirs[1:] {
		dir := dirs[0]
		entries, err := store.List(ctx, dir)
		if err != nil {
			return false, fileio.StoreError(err)
		}
		for _, e := range entries {
			switch {
			case hive.Hidden(e.Name):
			case !e.Dir:
				found = true
			case !strings.Contains(e.Name, "="):
				return false, nil
			default:
				dirs = append(dirs, path.Join(dir, e.Name))
			}
		}
	}
	return found, nil
}
