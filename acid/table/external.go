package table

import (
	"context"
	"errors"
	"path"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// ListExternal returns the files of the wanted partitions of an external table,
// for each that has a directory. It examines only those that are not known, or
// that have been replaced. A directory may spell a value in its own way, as in
// month=01.
func ListExternal(ctx context.Context, store storage.Store, t *catalog.Table, wanted func(partition string) bool, known []*File) (map[string][]*File, error) {
	x, partitions := newExaminer(store, t), map[string][]*File{}
	byPath := map[string]*File{}
	for _, f := range known {
		byPath[f.Path] = f
	}
	var fresh []*File
	err := x.walk(ctx, "", t.PartitionColumns, func(dir string, entries []storage.Entry) error {
		name, err := canonicalName(t, dir)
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
	return partitions, StoreError(err)
}

// unchanged compares a file's size and its last block, which has the footer, with
// its entry. Scans check the other blocks.
func unchanged(ctx context.Context, store storage.Store, f *File, e storage.Entry) (bool, error) {
	if f == nil || f.Size != e.Size || f.unaudited() {
		return false, nil
	}
	err := withSource(ctx, store, f, func(src *source) error {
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

// outdated adds the way out to the error of a scan that met a changed file of an external table.
func outdated(t *catalog.Table, err error) error {
	var e *sqlerr.Error
	if t.External && errors.As(err, &e) && (e.Code == sqlerr.UndefinedFile || e.Code == sqlerr.DataCorrupted) {
		return e.WithHint("If the files of external table %q have changed, run MSCK REPAIR TABLE.", t.Name)
	}
	return err
}

// AsOriginals returns the entries that a classic table's files, of one partition,
// have once it is transactional. As in Hive, they get write id 0, and row ids that
// count through each bucket's files in the order of their names.
func AsOriginals(files []*File) []*File {
	originals, nextRow := make([]*File, len(files)), map[int]int64{}
	for i, f := range files {
		original := *f
		original.MinWriteID, original.MaxWriteID, originals[i] = 0, 0, &original
	}
	slices.SortFunc(originals, mergeOrder)
	for _, f := range originals {
		f.Sequence = &Sequence{bucketField(f.Bucket, 0), nextRow[f.Bucket]}
		nextRow[f.Bucket] += f.Rows
	}
	return originals
}
