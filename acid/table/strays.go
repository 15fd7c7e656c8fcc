package table

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"acidgate/storage"
)

// Stray is a file or directory in a table's directory that no entry accounts for.
type Stray struct {
	Written
	// Ignored says that readers pass over it: it is staged, or an empty file.
	Ignored bool
}

// Strays lists a table's directory, and returns what is neither one of the files
// nor goes with one. Of hidden names it returns only staging directories.
func Strays(ctx context.Context, store storage.Store, files []*File) (strays []Stray, _ error) {
	known := pathsWith(files)
	err := walkTree(ctx, store, "", func(name string, e storage.Entry) bool {
		staged := e.Dir && (e.Name == FlushDir || strings.HasPrefix(e.Name, stagingPrefix) || strings.HasPrefix(e.Name, compactionPrefix))
		switch {
		case e.Dir && strings.Contains(e.Name, "="), known[name]:
			return true
		case staged || !hidden(e.Name):
			strays = append(strays, Stray{Written{name, e.Dir}, ignored(e)})
		}
		return false
	})
	return strays, err
}

// pathsWith returns the paths of some files, of their directories, and of what goes with them.
func pathsWith(files []*File) map[string]bool {
	known := map[string]bool{}
	for _, f := range files {
		known[f.Path], known[f.Dir()] = true, true
		if f.Streaming {
			known[f.Path+flushLengthSuffix] = true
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
	return StoreError(err)
}

// MoveAside moves files and directories under a hidden directory, where they keep their paths.
// It reports whether there was any file among them.
func MoveAside(ctx context.Context, store storage.Store, aside string, what []Written) (bool, error) {
	var files, dirs []string
	note := func(name string, e storage.Entry) bool {
		if e.Dir {
			// Removing a path within it removes a directory that is empty.
			dirs = append(dirs, path.Join(name, versionMarker))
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
			return false, StoreError(err)
		}
	}
	if err := store.Sync(ctx, moved); err != nil {
		return false, StoreError(err)
	}
	gone := append(files, dirs...)
	if err := removePaths(ctx, store, gone); err != nil {
		return false, err
	}
	for _, w := range what {
		gone = append(gone, w.Path)
	}
	return len(moved) > 0, StoreError(store.SyncRemoved(ctx, gone))
}

// HighestWriteID returns the highest write id that a name stands for, in a
// table's directory and in those whose names start with asidePrefix.
func HighestWriteID(ctx context.Context, store storage.Store, asidePrefix string) (highest WriteID, _ error) {
	err := walkTree(ctx, store, "", func(_ string, e storage.Entry) bool {
		w, named := WriterOf(e.Name)
		if d, ok := parseDirectory(e.Name); ok {
			w, named = d.high, true
		}
		if named && w <= maxAdoptedWriteID {
			highest = max(highest, w)
		}
		return strings.Contains(e.Name, "=") || strings.HasPrefix(e.Name, asidePrefix)
	})
	return highest, err
}

// IsMarker reports whether a path is that of a base's or delta's marker file.
func IsMarker(name string) bool {
	return path.Base(name) == versionMarker || path.Base(name) == compactionMarker
}

// Markers returns the marker files of a base or delta.
func Markers(ctx context.Context, store storage.Store, dir string) (markers []*File, _ error) {
	err := walkTree(ctx, store, dir, func(name string, e storage.Entry) bool {
		if IsMarker(name) && !e.Dir {
			markers = append(markers, &File{Path: name, Size: e.Size})
		}
		return false
	})
	return markers, err
}

// ReadTo writes a file's bytes to w, and fails unless they have its size and its checksums.
func ReadTo(ctx context.Context, store storage.Store, f *File, w io.Writer) error {
	var refused error
	err := readThrough(ctx, store, f, func(piece []byte) error {
		_, refused = w.Write(piece)
		return refused
	})
	if refused != nil {
		return refused
	}
	return err
}
