package table

import (
	"context"
	"path"
	"strings"

	"acidgate/storage"
)

// copyBytes is how much of a file is read at a time: a whole number of
// checksum blocks.
const copyBytes = 64 * checksumBlock

// CopyFile copies a file to the same path in another store. It checks both what
// it reads and what the other store then holds against the file's size and
// checksums, and calls copied with each number of bytes written. It does not
// sync, and an error may leave the copy behind.
func CopyFile(ctx context.Context, from, to storage.Store, f *File, copied func(bytes int64)) error {
	out, err := to.Create(ctx, f.Path)
	if err != nil {
		return StoreError(err)
	}
	defer out.Abort()
	summed := &summingWriter{to: out}
	err = readThrough(ctx, from, f, func(piece []byte) error {
		n, err := summed.Write(piece)
		copied(int64(n))
		return err
	})
	if err == nil {
		err = out.Close()
	}
	if err != nil {
		return StoreError(err)
	}
	written := &File{Path: f.Path, Size: f.Size, Checksums: summed.sums}
	return readThrough(ctx, to, written, func([]byte) error { return nil })
}

// readThrough reads a file from start to end, checking it on the way.
func readThrough(ctx context.Context, store storage.Store, f *File, use func(piece []byte) error) error {
	return withSource(ctx, store, f, func(src *source) error {
		buffer := make([]byte, min(copyBytes, f.Size))
		for offset := int64(0); offset < f.Size; offset += copyBytes {
			piece := buffer[:min(copyBytes, f.Size-offset)]
			if err := ctx.Err(); err != nil {
				return err
			}
			if n, err := src.ReadAt(piece, offset); n < len(piece) {
				return err
			}
			if err := use(piece); err != nil {
				return err
			}
		}
		return nil
	})
}

// CopyMarkers copies the marker files of a base or delta to another store, and
// returns their paths. It does not sync them.
func CopyMarkers(ctx context.Context, from, to storage.Store, dir string) (paths []string, err error) {
	entries, err := from.List(ctx, dir)
	if err != nil {
		return nil, StoreError(err)
	}
	for _, e := range entries {
		if e.Name != versionMarker && e.Name != compactionMarker {
			continue
		}
		marker := &File{Path: path.Join(dir, e.Name), Size: e.Size}
		if err := CopyFile(ctx, from, to, marker, func(int64) {}); err != nil {
			return nil, err
		}
		paths = append(paths, marker.Path)
	}
	return paths, nil
}

// Written is what a write or a compaction has made in a table's or partition's
// directory: a base, a delta, a staging directory, or a classic table's file.
type Written struct {
	Path string
	Dir  bool
}

// WriteID returns the highest write id that its name stands for, or else 0.
func (w Written) WriteID() WriteID {
	id, _ := WriterOf(path.Base(w.Path))
	return id
}

// ListWritten finds all that has the name of a Written, whether or not it was
// committed, and the directories of partitions, innermost first.
func ListWritten(ctx context.Context, store storage.Store) (written []Written, partitions []string, err error) {
	var walk func(dir string) error
	walk = func(dir string) error {
		entries, err := store.List(ctx, dir)
		if err != nil {
			return StoreError(err)
		}
		for _, e := range entries {
			// An object store can list a name, such as "..", that Join would lead elsewhere.
			if storage.CheckPath(e.Name) != nil {
				continue
			}
			child := path.Join(dir, e.Name)
			_, merged := parseDirectory(e.Name)
			_, single := WriterOf(e.Name)
			switch {
			case e.Dir && strings.Contains(e.Name, "="):
				if err := walk(child); err != nil {
					return err
				}
				partitions = append(partitions, child)
			case single, e.Dir && (merged || e.Name == FlushDir || strings.HasPrefix(e.Name, compactionPrefix)):
				written = append(written, Written{child, e.Dir})
			}
		}
		return nil
	}
	err = walk("")
	return written, partitions, err
}
