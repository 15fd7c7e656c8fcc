package inspect

import (
	"context"
	"path"
	"strings"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

// Written is what a write or a compaction has made in a table's or partition's
// directory: a base, a delta, a staging directory, or a classic table's file.
type Written struct {
	Path string
	Dir  bool
}

// WriteID returns the highest write id that its name stands for, or else 0.
func (w Written) WriteID() manifest.WriteID {
	id, _ := hive.WriterOf(path.Base(w.Path))
	return id
}

// ListWritten finds all that has the name of a Written, whether or not it was
// committed, and the directories of partitions, innermost first.
func ListWritten(ctx context.Context, store storage.Store) (written []Written, partitions []string, err error) {
	var walk func(dir string) error
	walk = func(dir string) error {
		entries, err := store.List(ctx, dir)
		if err != nil {
			return fileio.StoreError(err)
		}
		for _, e := range entries {
			// An object store can list a name, such as "..", that Join would lead elsewhere.
			if storage.CheckPath(e.Name) != nil {
				continue
			}
			child := path.Join(dir, e.Name)
			_, merged := hive.ParseDirectory(e.Name)
			_, single := hive.WriterOf(e.Name)
			switch {
			case e.Dir && strings.Contains(e.Name, "="):
				if err := walk(child); err != nil {
					return err
				}
				partitions = append(partitions, child)
			case single, e.Dir && (merged || e.Name == hive.FlushDir || strings.HasPrefix(e.Name, hive.CompactionPrefix)):
				written = append(written, Written{child, e.Dir})
			}
		}
		return nil
	}
	err = walk("")
	return written, partitions, err
}

func (w Written) path() string { return w.Path }

// Top returns the path of the base or delta that holds w, or else w's own.
func (w Written) Top() string {
	if _, inside := hive.ParseDirectory(path.Base(path.Dir(w.Path))); inside {
		return path.Dir(w.Path)
	}
	return w.Path
}

// Writer returns the write of ours that would have made w, or else 0.
func (w Written) Writer() manifest.WriteID {
	if id, ok := hive.WriterOf(path.Base(w.Top())); ok {
		return id
	}
	return 0
}

// LastWriteID returns the highest write id that w is named for, or else 0.
func (w Written) LastWriteID() manifest.WriteID {
	if d, ok := hive.ParseDirectory(path.Base(w.Top())); ok {
		return min(d.High, maxAdoptedWriteID)
	}
	return min(w.Writer(), maxAdoptedWriteID)
}

// Staged reports whether w is a directory that a gateway fills before it publishes.
func (w Written) Staged() bool { return hive.Hidden(path.Base(w.Path)) }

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
