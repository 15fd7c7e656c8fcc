package inspect

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"path"
	"strings"

	"acidgate/acid/table/fileio"
	"acidgate/acid/table/format"
	"acidgate/acid/table/formats"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// filesOf returns the data files of a base or delta, or the original files,
// with what their names and footers say.
func (l *lister) filesOf(ctx context.Context, partition string, d *listed) (files []*manifest.File, err error) {
	entries, err := l.entriesOf(ctx, partition, d)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, e := range entries {
		names[e.Name] = true
	}
	dir := path.Join(partition, d.name)
	nextRow, taken := map[int]int64{}, map[int]*manifest.File{}
	for _, e := range entries {
		if ignored(e) || strings.HasSuffix(e.Name, hive.FlushLengthSuffix) {
			continue
		}
		name, named := hive.ParseFileName(e.Name)
		if e.Dir || name.Bucket >= hive.MaxBuckets {
			return nil, l.misplaced(dir, e.Name)
		}
		if !named && l.table.Bucketing != nil {
			return nil, l.misplaced(dir, e.Name).WithDetail("Its name does not give a bucket.")
		}
		f := &manifest.File{
			Path: path.Join(dir, e.Name), Partition: partition, Kind: d.Kind, Bucket: int(name.Bucket),
			MinWriteID: max(0, d.Low), MaxWriteID: max(0, d.High), Statement: max(0, d.Statement), Size: e.Size,
		}
		if err := l.checkNames(f.Path); err != nil {
			return nil, err
		}
		if names[e.Name+hive.FlushLengthSuffix] {
			if err := l.readFlushLength(ctx, f); err != nil {
				return nil, err
			}
		}
		if f.Size == 0 {
			continue
		}
		if err := fileio.WithSource(ctx, l.store, f, l.describe); err != nil {
			return nil, err
		}
		if f.Plain && (d.Kind == manifest.DeleteDelta || f.Statement >= hive.MaxBuckets) || !f.Plain && !named {
			return nil, l.misplaced(dir, e.Name)
		}
		if other := taken[f.Bucket]; other != nil && (!f.Plain || !other.Plain) {
			return nil, l.misplaced(dir, e.Name).WithDetail("%q holds the same bucket.", path.Base(other.Path)).
				WithHint("One of them is from a task's failed attempt. Move it out of the table's directory.")
		}
		if taken[f.Bucket] = f; f.Plain {
			f.Sequence = &manifest.Sequence{Bucket: hive.BucketField(f.Bucket, f.Statement), FirstRow: nextRow[f.Bucket]}
			nextRow[f.Bucket] += f.Rows
		} else if d.Kind == manifest.Base {
			f.MinWriteID = 0
		}
		files = append(files, f)
	}
	return files, nil
}

func (l *lister) readFlushLength(ctx context.Context, f *manifest.File) error {
	side, err := l.store.Open(ctx, f.Path+hive.FlushLengthSuffix)
	if err != nil {
		return err
	}
	defer side.Close()
	var length [8]byte
	if whole := side.Size() / 8; whole > 0 {
		if n, err := side.ReadAt(length[:], (whole-1)*8); n < len(length) {
			return fileio.ReadError(l.store.URI(f.Path+hive.FlushLengthSuffix), cmp.Or(err, io.ErrUnexpectedEOF))
		}
	}
	f.Size, f.Streaming = int64(binary.BigEndian.Uint64(length[:])), true
	return nil
}

// describe completes a file's entry from its footer.
func (l *lister) describe(src *fileio.Source) error {
	f := src.File
	fileFormat, err := formats.Of(l.table)
	if err != nil {
		return err
	}
	footer, err := fileFormat.ReadFooter(l.table, src, f.Size)
	if err != nil {
		return err
	}
	f.Rows, f.Plain = footer.Rows, footer.Events == nil
	if f.Kind == manifest.Original && !f.Plain {
		return l.misplaced("", f.Path).WithDetail("It holds the events of a transactional table, and is in no base or delta.")
	}
	switch {
	case footer.NoColumns:
		return format.ErrNoColumns
	// Hive has written files of no rows with no columns.
	case f.Kind == manifest.DeleteDelta || f.Rows == 0 && len(footer.Fields) == 0:
		return nil
	case !f.Plain && f.Kind != manifest.Base && footer.Events.NotAllInserts:
		return mixedEvents(l.store, f)
	}
	if f.Fields, err = l.match(l.table, footer.Fields); err != nil {
		return inFile(err, l.store.URI(f.Path))
	}
	return nil
}

func mixedEvents(store storage.Store, f *manifest.File) error {
	if f.Kind == manifest.Base {
		return sqlerr.New(sqlerr.DataCorrupted, "file %q lies in a base, and has an event that is no insert or update", store.URI(f.Path))
	}
	return sqlerr.New(sqlerr.FeatureNotSupported, "file %q mixes inserts with updates or deletes, as Hive did before version 3", store.URI(f.Path)).
		WithHint("Run a major compaction in Hive first, and let its cleaner remove this delta.")
}
