package inspect

import (
	"context"
	"path"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// ListExternal returns the files of the wanted partitions of an external table,
// for each that has a directory. It examines only those that are not known, or
// that have been replaced. A directory may spell a value in its own way, as in
// month=01.
func ListExternal(ctx context.Context, store storage.Store, t *catalog.Table, wanted func(partition string) bool, known []*manifest.File) (map[string][]*manifest.File, error) {
	x, partitions := newExaminer(store, t), map[string][]*manifest.File{}
	byPath := map[string]*manifest.File{}
	for _, f := range known {
		byPath[f.Path] = f
	}
	var fresh []*manifest.File
	err := x.walk(ctx, "", t.PartitionColumns, func(dir string, entries []storage.Entry) error {
		name, err := hive.CanonicalName(t, dir)
		if err != nil || !wanted(name) {
			return err
		}
		originals, _, _, err := x.sortOut(dir, entries)
		if err != nil {
			return err
		}
		files := partitions[name]
		entries, originals.entries = originals.entries, []storage.Entry{}
		for _, e := range entries {
			f := byPath[path.Join(dir, e.Name)]
			if same, err := unchanged(ctx, store, f, e); err != nil {
				return err
			} else if same {
				files = append(files, f)
			} else {
				originals.entries = append(originals.entries, e)
			}
		}
		found, err := x.filesOf(ctx, dir, originals)
		for _, f := range found {
			f.Partition = name
		}
		fresh, partitions[name] = append(fresh, found...), append(files, found...)
		return err
	})
	if err == nil {
		err = x.examineAll(ctx, fresh)
	}
	return partitions, fileio.StoreError(err)
}

// unchanged compares a file's size and its last block, which has the footer, with
// its entry. Scans check the other blocks.
func unchanged(ctx context.Context, store storage.Store, f *manifest.File, e storage.Entry) (bool, error) {
	if f == nil || f.Size != e.Size || f.Unaudited() {
		return false, nil
	}
	err := fileio.WithSource(ctx, store, f, func(src *fileio.Source) error {
		const tailBytes = 16 << 10
		tail := make([]byte, min(f.Size, tailBytes))
		_, err := src.ReadAt(tail, f.Size-int64(len(tail)))
		return err
	})
	if sqlerr.Is(err, sqlerr.DataCorrupted) {
		return false, nil
	}
	return err == nil, err
}
