package inspect

import (
	"context"
	"path"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

// walkTree visits what lies under a directory, and enters those for which visit returns true.
func walkTree(ctx context.Context, store storage.Store, dir string, visit func(name string, e storage.Entry) bool) error {
	entries, err := store.List(ctx, dir)
	for _, e := range entries {
		// An object store can list a name, such as "..", that Join would lead elsewhere.
		if err != nil || storage.CheckPath(e.Name) != nil {
			continue
		}
		if name := path.Join(dir, e.Name); visit(name, e) && e.Dir {
			err = walkTree(ctx, store, name, visit)
		}
	}
	return fileio.StoreError(err)
}

// pathsWith returns the paths of some files, of their directories, and of what goes with them.
func pathsWith(files []*manifest.File) map[string]bool {
	known := map[string]bool{}
	for _, f := range files {
		known[f.Path], known[f.Dir()] = true, true
		if f.Streaming {
			known[f.Path+hive.FlushLengthSuffix] = true
		}
		for _, name := range f.Leftovers {
			known[name], known[path.Dir(name)] = true, true
		}
	}
	return known
}

// Markers returns the marker files of a base or delta.
func Markers(ctx context.Context, store storage.Store, dir string) (markers []*manifest.File, _ error) {
	err := walkTree(ctx, store, dir, func(name string, e storage.Entry) bool {
		if hive.IsMarker(name) && !e.Dir {
			markers = append(markers, &manifest.File{Path: name, Size: e.Size})
		}
		return false
	})
	return markers, err
}

// ignored reports whether readers pass over an entry. An empty file is Hive's
// way to write an empty bucket, and some tools' to mark a directory in a bucket.
func ignored(e storage.Entry) bool { return hive.Hidden(e.Name) || !e.Dir && e.Size == 0 }
