package table

// What a metastore client has written.

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// PartitionTexts returns the values in a partition's name, as Hive spells them.
func PartitionTexts(name string) []string {
	texts := strings.Split(name, "/")
	for i, level := range texts {
		_, text, _ := strings.Cut(level, "=")
		texts[i] = unescapePath(text)
	}
	return texts
}

// PartitionOfTexts undoes PartitionTexts. It leaves the spelling as it is.
func PartitionOfTexts(t *catalog.Table, texts []string) (string, error) {
	if len(texts) != t.PartitionColumns || len(texts) == 0 {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "table %q has %d partition columns, and %d values were given", t.Name, t.PartitionColumns, len(texts))
	}
	levels := make([]string, len(texts))
	for i, column := range t.PartitionKey() {
		levels[i] = escapePath(strings.ToLower(column.Name)) + "=" + escapePath(texts[i])
	}
	return strings.Join(levels, "/"), nil
}

// CheckPartitionName fails unless a name is the one that the gateway would give
// to values that the table's columns take. Another spelling would escape pruning.
func CheckPartitionName(t *catalog.Table, name string) error {
	values, err := ParsePartition(t, name)
	if err != nil {
		return err
	}
	for i, column := range t.PartitionKey() {
		if column.NotNull && values[i].IsNull() {
			return sqlerr.New(sqlerr.NotNullViolation, "partition column %q of table %q is NOT NULL", column.Name, t.Name)
		}
	}
	own, err := PartitionName(t, values)
	if err == nil && own != name {
		err = sqlerr.New(sqlerr.InvalidParameterValue, "partition %q of table %q must be spelled %q", name, t.Name, own)
	}
	return err
}

// Traces is what a listing shows of one write.
type Traces struct {
	// Partitions are those in which it has directories.
	Partitions []string
	// Directories counts them, and Marked those that have a version marker.
	Directories, Marked int
}

// FindWrite lists all of a table's partitions for the deltas of a write. Any
// other directory whose name covers the write id is an error.
func FindWrite(ctx context.Context, store storage.Store, t *catalog.Table, w WriteID) (found Traces, err error) {
	l := &lister{store: store, table: t}
	err = l.walk(ctx, "", t.PartitionColumns, func(partition string, entries []storage.Entry) error {
		before := found.Directories
		for _, e := range entries {
			d, ok := parseDirectory(e.Name)
			if !ok || w < d.low || w > d.high {
				continue
			}
			if !e.Dir || d.kind == Base || d.statement == noStatement || e.Name != deltaDirectory(d.kind, w, d.statement).String() {
				return l.stray(partition, e.Name).WithDetail("A metastore client can write only directories like %s and %s.",
					deltaDirectory(Delta, w, 0), deltaDirectory(DeleteDelta, w, 0))
			}
			files, err := store.List(ctx, path.Join(partition, e.Name))
			if err != nil {
				return err
			}
			if found.Directories++; slices.ContainsFunc(files, func(f storage.Entry) bool { return f.Name == versionMarker }) {
				found.Marked++
			}
		}
		if found.Directories > before {
			found.Partitions = append(found.Partitions, partition)
		}
		return nil
	})
	return found, StoreError(err)
}

// CheckDeletes returns the rows that the delete deltas among some added files
// name. It fails unless each is named once, in the file of its own bucket, and is
// a row of the current or the added files.
func CheckDeletes(ctx context.Context, spec ScanSpec, current func(partition string) []*File, added []*File) (*RowSet, error) {
	removed, reader := new(RowSet), &Scan{ScanSpec: ScanSpec{Table: spec.Table, Store: spec.Store}}
	inserted := map[string][]*File{}
	var events int64
	for _, f := range added {
		if f.Kind != DeleteDelta {
			inserted[f.Partition] = append(inserted[f.Partition], f)
			continue
		}
		rows, err := reader.readDeletes(ctx, f)
		if err != nil {
			return nil, err
		}
		for key := range rows.bitmaps() {
			if bucketOf(key.bucket) != f.Bucket {
				return nil, sqlerr.New(sqlerr.DataCorrupted, "file %q deletes a row of bucket %d, where Trino and Hive would not look for it", spec.Store.URI(f.Path), bucketOf(key.bucket))
			}
		}
		removed.Union(rows)
		events += f.Rows
	}
	if removed.Len() != events {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the write deletes a row of table %q more than once", spec.Table.Name)
	}
	// The rows of a write lie in no file that is older than it.
	oldest := map[slot]WriteID{}
	for _, key := range slices.Backward(removed.sortedSeries()) {
		oldest[slot{key.partition, bucketOf(key.bucket)}] = key.writeID
	}
	spec.Partitions = func(yield func(string, []*File) bool) {
		for _, name := range removed.Partitions() {
			files := slices.DeleteFunc(slices.Concat(current(name), inserted[name]), func(f *File) bool {
				w, touched := oldest[slot{name, f.Bucket}]
				return f.Kind != DeleteDelta && (!touched || f.MaxWriteID < w)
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
func notAmong(ctx context.Context, spec ScanSpec, rows *RowSet) (*RowSet, error) {
	scan, err := NewScan(spec)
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
		missing.Subtract(RowSetOf(chunk.Kept()))
	}
	return missing, nil
}

// HasNull reports whether some row of a scan has NULL in a column.
func HasNull(ctx context.Context, spec ScanSpec, column int) (bool, error) {
	scan, err := NewScan(spec)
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
func HasWrite(ctx context.Context, store storage.Store, partition string, w WriteID) (bool, error) {
	entries, err := store.List(ctx, partition)
	return slices.ContainsFunc(entries, func(e storage.Entry) bool { return Written{Path: e.Name}.Writer() == w }), StoreError(err)
}

// ListPartitions returns the partitions that have a directory. It fails for one that is not spelled as ours.
func ListPartitions(ctx context.Context, store storage.Store, t *catalog.Table) (names []string, _ error) {
	l := &lister{store: store, table: t}
	err := l.walk(ctx, "", t.PartitionColumns, func(name string, _ []storage.Entry) error {
		names = append(names, name)
		return CheckPartitionName(t, name)
	})
	return names, StoreError(err)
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
	return paths, StoreError(err)
}

// HoldsOnlyPlainFiles reports whether a directory and its partitions have data
// files, and no other directory.
func HoldsOnlyPlainFiles(ctx context.Context, store storage.Store, dir string) (bool, error) {
	var found bool
	for dirs := []string{dir}; len(dirs) > 0; {
		dir := pop(&dirs)
		entries, err := store.List(ctx, dir)
		if err != nil {
			return false, StoreError(err)
		}
		for _, e := range entries {
			switch {
			case hidden(e.Name):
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
