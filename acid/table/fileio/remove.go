package fileio

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

// parallelRemovals is how many directories are removed at once. One at a time
// would fall behind as soon as several clients commit side by side.
const parallelRemovals = 32

// RemoveFiles removes files that no snapshot needs, durably. A base or delta
// that is left without data goes too, with its markers, and so does the directory of a
// partition that is left empty. Files that are already gone are no error.
func RemoveFiles(ctx context.Context, store storage.Store, files []*manifest.File) error {
	if err := removeLeftovers(ctx, store, files); err != nil {
		return err
	}
	byDir := map[string][]*manifest.File{}
	var paths, partitions []string
	for _, f := range files {
		byDir[f.Dir()], paths = append(byDir[f.Dir()], f), append(paths, f.Path)
		if f.Kind != manifest.Original {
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
	if err := RemovePaths(ctx, store, slices.Compact(partitions)); err != nil {
		return err
	}
	return StoreError(store.SyncRemoved(ctx, paths))
}

// removeFrom removes files of one directory, and a base or delta that has no others.
func removeFrom(ctx context.Context, store storage.Store, dir string, files []*manifest.File) error {
	var paths []string
	for _, f := range files {
		// Only a file that another system wrote has Fields.
		if f.Kind == manifest.Original && len(f.Fields) > 0 {
			paths = append(paths, path.Join(dir, hive.HadoopChecksum(path.Base(f.Path))))
		}
		if paths = append(paths, f.Path); f.Streaming {
			paths = append(paths, f.Path+hive.FlushLengthSuffix)
		}
	}
	if err := store.Remove(ctx, paths...); err != nil || files[0].Kind == manifest.Original {
		return err
	}
	left, err := store.List(ctx, dir)
	if err != nil || slices.ContainsFunc(left, func(e storage.Entry) bool { return !hive.Hidden(e.Name) }) {
		return err
	}
	paths = nil
	for _, e := range left {
		if strings.HasPrefix(e.Name, ".") && strings.HasSuffix(e.Name, ".crc") {
			paths = append(paths, path.Join(dir, e.Name))
		}
	}
	return store.Remove(ctx, append(paths, path.Join(dir, hive.VersionMarker), path.Join(dir, hive.CompactionMarker), dir)...)
}

// removeLeftovers comes first, since the files may be what hides them.
func removeLeftovers(ctx context.Context, store storage.Store, files []*manifest.File) error {
	var paths []string
	for _, f := range files {
		paths = append(paths, f.Leftovers...)
	}
	if len(paths) == 0 {
		return nil
	}
	if err := RemovePaths(ctx, store, paths); err != nil {
		return err
	}
	return StoreError(store.SyncRemoved(ctx, paths))
}

// RemovePaths removes files, and then those directories above them, short of
// the root, that are empty.
func RemovePaths(ctx context.Context, store storage.Store, paths []string) error {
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
	if err := RemovePaths(ctx, store, slices.Concat(paths, dirs)); err != nil {
		return err
	}
	return StoreError(store.SyncRemoved(ctx, dirs))
}
