package table

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"acidgate/storage"
)

// parallelRemovals is how many directories are removed at once. One at a time
// would fall behind as soon as several clients commit side by side.
const parallelRemovals = 32

// RemoveFiles removes files that no snapshot needs, durably. A base or delta
// that is left without data goes too, with its markers, and so does the directory of a
// partition that is left empty. Files that are already gone are no error.
func RemoveFiles(ctx context.Context, store storage.Store, files []*File) error {
	if err := removeLeftovers(ctx, store, files); err != nil {
		return err
	}
	byDir := map[string][]*File{}
	var paths, partitions []string
	for _, f := range files {
		byDir[f.Dir()], paths = append(byDir[f.Dir()], f), append(paths, f.Path)
		if f.Kind != Original {
			paths = append(paths, f.Dir())
		}
		if f.Partition != "" {
			partitions = append(partitions, f.Partition)
		}
	}
	g, groupCtx := errgroup.WithContext(ctx)
	g.SetLimit(parallelRemovals)
	for dir, held := range byDir {
		g.Go(func() error { return removeFrom(groupCtx, store, dir, held) })
	}
	if err := g.Wait(); err != nil {
		return StoreError(err)
	}
	slices.Sort(partitions)
	if err := removePaths(ctx, store, slices.Compact(partitions)); err != nil {
		return err
	}
	return StoreError(store.SyncRemoved(ctx, paths))
}

// removeFrom removes files of one directory, and a base or delta that has no others.
func removeFrom(ctx context.Context, store storage.Store, dir string, files []*File) error {
	var paths []string
	for _, f := range files {
		// Only a file that another system wrote has Fields.
		if f.Kind == Original && len(f.Fields) > 0 {
			paths = append(paths, path.Join(dir, hadoopChecksum(path.Base(f.Path))))
		}
		if paths = append(paths, f.Path); f.Streaming {
			paths = append(paths, f.Path+flushLengthSuffix)
		}
	}
	if err := store.Remove(ctx, paths...); err != nil || files[0].Kind == Original {
		return err
	}
	left, err := store.List(ctx, dir)
	if err != nil || slices.ContainsFunc(left, func(e storage.Entry) bool { return !hidden(e.Name) }) {
		return err
	}
	paths = nil
	for _, e := range left {
		if strings.HasPrefix(e.Name, ".") && strings.HasSuffix(e.Name, ".crc") {
			paths = append(paths, path.Join(dir, e.Name))
		}
	}
	return store.Remove(ctx, append(paths, path.Join(dir, versionMarker), path.Join(dir, compactionMarker), dir)...)
}

// hadoopChecksum names the file that Trino and Hive put beside each that they write on local disk.
func hadoopChecksum(name string) string { return "." + name + ".crc" }

// removeLeftovers comes first, since the files may be what hides them.
func removeLeftovers(ctx context.Context, store storage.Store, files []*File) error {
	var paths []string
	for _, f := range files {
		paths = append(paths, f.Leftovers...)
	}
	if len(paths) == 0 {
		return nil
	}
	if err := removePaths(ctx, store, paths); err != nil {
		return err
	}
	return StoreError(store.SyncRemoved(ctx, paths))
}

// removePaths removes files, and then those directories above them, short of
// the root, that are empty.
func removePaths(ctx context.Context, store storage.Store, paths []string) error {
	dirs := map[string]bool{}
	for _, name := range paths {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			dirs[dir] = true
		}
	}
	deepestFirst := slices.Sorted(maps.Keys(dirs))
	slices.Reverse(deepestFirst)
	return StoreError(store.Remove(ctx, slices.Concat(paths, deepestFirst)...))
}

// RemoveWritten durably removes some of what ListWritten has found, and those of its
// partitions that are then empty.
func RemoveWritten(ctx context.Context, store storage.Store, written []Written, partitions []string) error {
	var files, dirs []string
	for _, w := range written {
		if !w.Dir {
			files = append(files, w.Path)
		} else if err := storage.RemoveAll(ctx, store, w.Path); err != nil {
			return StoreError(err)
		} else {
			dirs = append(dirs, w.Path)
		}
	}
	if err := store.Remove(ctx, slices.Concat(files, partitions)...); err != nil {
		return StoreError(err)
	}
	// An earlier attempt may have removed more, and failed before it synced.
	return StoreError(store.SyncRemoved(ctx, slices.Concat(files, dirs, partitions, []string{""})))
}
