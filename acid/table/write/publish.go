package write

import (
	"context"
	"maps"
	"path"
	"slices"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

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
			return nil, fileio.StoreError(err)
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
	var moves, writes []fileio.Job
	var paths []string
	markers := map[string]string{}
	for i, f := range m.Files {
		paths = append(paths, f.Path)
		moves = append(moves, func(ctx context.Context) error { return m.store.Rename(ctx, m.staged[i], f.Path) })
		if markers[path.Join(f.Dir(), hive.VersionMarker)] = hive.AcidVersion; f.Kind == manifest.Base {
			markers[path.Join(f.Dir(), hive.CompactionMarker)] = hive.CompactionMetadata
		}
	}
	for name, content := range markers {
		paths = append(paths, name)
		writes = append(writes, func(ctx context.Context) error { return storage.WriteFile(ctx, m.store, name, []byte(content)) })
	}
	// A base that has only its markers would hide the rows below it.
	for _, jobs := range [][]fileio.Job{moves, writes} {
		if err := fileio.RunJobs(ctx, jobs); err != nil {
			return err
		}
	}
	if err := m.store.Sync(ctx, paths); err != nil {
		return fileio.StoreError(err)
	}
	return fileio.RemoveDirs(ctx, m.store, []string{m.staging})
}
