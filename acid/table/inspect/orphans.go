package inspect

import (
	"context"
	"path"
	"slices"
	"strings"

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

// Search says where UnknownWrites looks, and for what.
type Search struct {
	// Partitions has it enter the directories of partitions, and Inside the
	// bases and deltas that are known.
	Partitions, Inside bool
	// Plain counts plain files under any writer's names, as a transactional table
	// has no use for new ones. Otherwise only names like ours count.
	Plain bool
}

// UnknownWrites returns the bases, deltas and data files in a table's directory
// that are none of some files, nor go with one.
func UnknownWrites(ctx context.Context, store storage.Store, files []*manifest.File, s Search) (unknown []Written, _ error) {
	known := pathsWith(files)
	err := walkTree(ctx, store, "", func(name string, e storage.Entry) bool {
		_, directory := hive.ParseDirectory(e.Name)
		_, inside := hive.ParseDirectory(path.Base(path.Dir(name)))
		_, ours := hive.WriterOf(e.Name)
		_, bucket := hive.ParseFileName(e.Name)
		switch {
		case ignored(e):
		case e.Dir && strings.Contains(e.Name, "="):
			return s.Partitions
		case known[name]:
			return s.Inside
		case e.Dir && directory, !e.Dir && (ours || bucket && inside || s.Plain && (bucket || strings.HasPrefix(e.Name, "part-"))):
			unknown = append(unknown, Written{name, e.Dir})
		}
		return false
	})
	return unknown, err
}

// Unaccounted returns those of some writes that are none of the files, nor go with one.
func Unaccounted[W interface{ path() string }](written []W, files []*manifest.File) []W {
	known := pathsWith(files)
	return slices.DeleteFunc(written, func(w W) bool { return known[w.path()] })
}
