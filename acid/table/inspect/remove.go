package inspect

import (
	"context"
	"errors"
	"path"
	"slices"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/storage"
)

// MoveAside moves files and directories under a hidden directory, where they keep their paths.
// It reports whether there was any file among them.
func MoveAside(ctx context.Context, store storage.Store, aside string, what []Written) (bool, error) {
	var files, dirs []string
	note := func(name string, e storage.Entry) bool {
		if e.Dir {
			// Removing a path within it removes a directory that is empty.
			dirs = append(dirs, path.Join(name, hive.VersionMarker))
		} else {
			files = append(files, name)
		}
		return true
	}
	for _, w := range what {
		if note(w.Path, storage.Entry{Dir: w.Dir}); w.Dir {
			if err := walkTree(ctx, store, w.Path, note); err != nil {
				return false, err
			}
		}
	}
	var moved []string
	for _, name := range files {
		if err := store.Rename(ctx, name, path.Join(aside, name)); err == nil {
			moved = append(moved, path.Join(aside, name))
		} else if !errors.Is(err, storage.ErrNotFound) {
			return false, fileio.StoreError(err)
		}
	}
	if err := store.Sync(ctx, moved); err != nil {
		return false, fileio.StoreError(err)
	}
	gone := append(files, dirs...)
	if err := fileio.RemovePaths(ctx, store, gone); err != nil {
		return false, err
	}
	for _, w := range what {
		gone = append(gone, w.Path)
	}
	return len(moved) > 0, fileio.StoreError(store.SyncRemoved(ctx, gone))
}

// RemoveWritten durably removes some of what ListWritten has found, and those of its
// partitions that are then empty.
func RemoveWritten(ctx context.Context, store storage.Store, written []Written, partitions []string) error {
	var files, dirs []string
	for _, w := range written {
		if !w.Dir {
			files = append(files, w.Path)
		} else if err := storage.RemoveAll(ctx, store, w.Path); err != nil {
			return fileio.StoreError(err)
		} else {
			dirs = append(dirs, w.Path)
		}
	}
	if err := store.Remove(ctx, slices.Concat(files, partitions)...); err != nil {
		return fileio.StoreError(err)
	}
	// An earlier attempt may have removed more, and failed before it synced.
	return fileio.StoreError(store.SyncRemoved(ctx, slices.Concat(files, dirs, partitions, []string{""})))
}
