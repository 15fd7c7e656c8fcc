package fileio

import (
	"context"
	"path"

	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

// copyBytes is how much of a file is read at a time: a whole number of
// checksum blocks.
const copyBytes = 64 * checksumBlock

// CopyFile copies a file to the same path in another store. It checks both what
// it reads and what the other store then holds against the file's size and
// checksums, and calls copied with each number of bytes written. It does not
// sync, and an error may leave the copy behind.
func CopyFile(ctx context.Context, from, to storage.Store, f *manifest.File, copied func(bytes int64)) error {
	out, err := to.Create(ctx, f.Path)
	if err != nil {
		return StoreError(err)
	}
	defer out.Abort()
	summed := &SummingWriter{To: out}
	err = ReadThrough(ctx, from, f, func(piece []byte) error {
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
	written := &manifest.File{Path: f.Path, Size: f.Size, Checksums: summed.Sums}
	return ReadThrough(ctx, to, written, func([]byte) error { return nil })
}

// CopyMarkers copies the marker files of a base or delta to another store, and
// returns their paths. It does not sync them.
func CopyMarkers(ctx context.Context, from, to storage.Store, dir string) (paths []string, err error) {
	entries, err := from.List(ctx, dir)
	if err != nil {
		return nil, StoreError(err)
	}
	for _, e := range entries {
		if e.Name != hive.VersionMarker && e.Name != hive.CompactionMarker {
			continue
		}
		marker := &manifest.File{Path: path.Join(dir, e.Name), Size: e.Size}
		if err := CopyFile(ctx, from, to, marker, func(int64) {}); err != nil {
			return nil, err
		}
		paths = append(paths, marker.Path)
	}
	return paths, nil
}
