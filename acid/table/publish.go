package table

import (
	"context"
	"maps"
	"path"
	"slices"

	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// compactionMetadata is what Hive writes into the marker of a compacted base.
const compactionMetadata = `{"thisFileVersion":"0","dataFormat":"compacted"}`

// Dir returns the path of the base or delta that holds the file, or for an
// original file that of its partition.
func (f *File) Dir() string { return path.Dir(f.Path) }

// Targets returns the directories that Publish makes. It fails if one of them
// holds anything, so whatever they hold afterwards is the compaction's own.
func (m *Merged) Targets(ctx context.Context) ([]string, error) {
	dirs := map[string]bool{}
	for _, f := range m.Files {
		dirs[f.Dir()] = true
	}
	targets := slices.Sorted(maps.Keys(dirs))
	for _, dir := range targets {
		entries, err := m.store.List(ctx, dir)
		if err != nil {
			return nil, StoreError(err)
		}
		if len(entries) > 0 {
			return nil, sqlerr.New(sqlerr.ObjectInUse, "directory %q is in the way of a compaction or a flush, and is not part of the table", m.store.URI(dir)).
				WithHint("Move it out of the table's directory.")
		}
	}
	return targets, nil
}

// Publish moves the files into place, makes them durable, and removes the
// staging directory. It is not atomic: until it has returned nil, a reader that
// lists directories may miss rows.
func (m *Merged) Publish(ctx context.Context) error {
	var moves, writes []job
	var paths []string
	markers := map[string]string{}
	for i, f := range m.Files {
		paths = append(paths, f.Path)
		moves = append(moves, func(ctx context.Context) error { return m.store.Rename(ctx, m.staged[i], f.Path) })
		if markers[path.Join(f.Dir(), versionMarker)] = acidVersion; f.Kind == Base {
			markers[path.Join(f.Dir(), compactionMarker)] = compactionMetadata
		}
	}
	for name, content := range markers {
		paths = append(paths, name)
		writes = append(writes, func(ctx context.Context) error { return storage.WriteFile(ctx, m.store, name, []byte(content)) })
	}
	// A base that has only its markers would hide the rows below it.
	for _, jobs := range [][]job{moves, writes} {
		if err := runJobs(ctx, jobs); err != nil {
			return err
		}
	}
	if err := m.store.Sync(ctx, paths); err != nil {
		return StoreError(err)
	}
	return RemoveDirs(ctx, m.store, []string{m.staging})
}

// RemoveDirs durably removes directories that hold only files, markers first,
// and then the directories of partitions that are left empty.
func RemoveDirs(ctx context.Context, store storage.Store, dirs []string) error {
	var paths []string
	for _, dir := range dirs {
		entries, err := store.List(ctx, dir)
		if err != nil {
			return StoreError(err)
		}
		for _, e := range entries {
			paths = append(paths, path.Join(dir, e.Name))
		}
	}
	if err := removePaths(ctx, store, slices.Concat(paths, dirs)); err != nil {
		return err
	}
	return StoreError(store.SyncRemoved(ctx, dirs))
}
