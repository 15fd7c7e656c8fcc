package inspect

import (
	"context"
	"errors"
	"path"
	"strings"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

// Orphan is a file or directory in a table's directory that no entry accounts for.
type Orphan struct {
	Written
	// Ignored says that readers pass over it: it is staged, or an empty file.
	Ignored bool
}

// Orphans lists a table's directory, and returns what is neither one of the files
// nor goes with one. Of hidden names it returns only staging directories.
func Orphans(ctx context.Context, store storage.Store, files []*manifest.File) (orphans []Orphan, _ error) {
	known := pathsWith(files)
	err := walkTree(ctx, store, "", func(name string, e storage.Entry) bool {
		staged := e.Dir && (e.Name == hive.FlushDir || strings.HasPrefix(e.Name, hive.StagingPrefix) || strings.HasPrefix(e.Name, hive.CompactionPrefix))
		switch {
		case e.Dir && strings.Contains(e.Name, "="), known[name]:
			return true
		case staged || !hive.Hidden(e.Name):
			orphans = append(orphans, Orphan{Written{name, e.Dir}, ignored(e)})
		}
		return false
	})
	return orphans, err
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

// HighestWriteID returns the highest write id that a name stands for, in a
// table's directory and in those whose names start with asidePrefix.
func HighestWriteID(ctx context.Context, store storage.Store, asidePrefix string) (highest manifest.WriteID, _ error) {
	err := walkTree(ctx, store, "", func(_ string, e storage.Entry) bool {
		w, named := hive.WriterOf(e.Name)
		if d, ok := hive.ParseDirectory(e.Name); ok {
			w, named = d.High, true
		}
		if named && w <= maxAdoptedWriteID {
			highest = max(highest, w)
		}
		return strings.Contains(e.Name, "=") || strings.HasPrefix(e.Name, asidePrefix)
	})
	return highest, err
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
