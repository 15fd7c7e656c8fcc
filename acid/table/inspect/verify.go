package inspect

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"syscall"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
)

// Fault is what is wrong with one file.
type Fault struct {
	File *manifest.File
	Err  error
}

// VerifyBytes reads files in full, and returns those that are missing or do not
// have their sizes and checksums. It fails if the store does.
func VerifyBytes(ctx context.Context, store storage.Store, files []*manifest.File) ([]Fault, error) {
	return faultsOf(ctx, files, func(ctx context.Context, i int) error { return fileio.ReadTo(ctx, store, files[i], io.Discard) })
}

// Verify is VerifyBytes for the files of one version of a table. It also proves
// that each row lies in its bucket, and that row ids are in order and unique.
// It uses no cache.
func Verify(ctx context.Context, store storage.Store, t *catalog.Table, files []*manifest.File) ([]Fault, error) {
	x, all := newExaminer(store, t), make([]*examined, len(files))
	faults, err := faultsOf(ctx, files, func(ctx context.Context, i int) error {
		e := &examined{File: new(*files[i])}
		if err := x.verify(ctx, e); err != nil {
			return err
		}
		all[i] = e
		return nil
	})
	if err != nil || !t.Transactional {
		return faults, err
	}
	return append(faults, x.overlaps(slices.DeleteFunc(all, func(e *examined) bool { return e == nil }))...), nil
}

// notTheFiles are the failures that say nothing about a file.
var notTheFiles = []error{storage.ErrUnavailable, storage.ErrDenied, storage.ErrNoBucket, syscall.EMFILE, syscall.ENFILE}

func faultsOf(ctx context.Context, files []*manifest.File, verify func(ctx context.Context, i int) error) ([]Fault, error) {
	faults, jobs := make([]Fault, len(files)), make([]fileio.Job, len(files))
	for i, f := range files {
		jobs[i] = func(ctx context.Context) error {
			err := verify(ctx, i)
			if slices.ContainsFunc(notTheFiles, func(cause error) bool { return errors.Is(err, cause) }) || ctx.Err() != nil {
				return cmp.Or(err, ctx.Err())
			}
			faults[i] = Fault{f, err}
			return nil
		}
	}
	err := fileio.RunJobs(ctx, jobs)
	return slices.DeleteFunc(faults, func(f Fault) bool { return f.Err == nil }), err
}

// verify is examine for a file that has its entry. Its checksums vouch for its
// values, so it decodes only those that say where a row belongs.
func (x *examiner) verify(ctx context.Context, e *examined) error {
	if err := fileio.ReadTo(ctx, x.store, e.File, io.Discard); err != nil {
		return err
	}
	var columns []int
	if x.table.Bucketing != nil && e.Kind != manifest.DeleteDelta {
		for _, id := range x.table.Bucketing.Columns {
			columns = append(columns, schema.ColumnByID(x.table, id))
		}
	}
	keys, s := len(columns), e.Sequence
	if !e.Plain {
		// With it, a scan would compute the row ids and not read them.
		e.Sequence = nil
		columns = slices.Concat(columns, manifest.IdentityColumns, []int{manifest.ColWriter, manifest.ColOperation})
	} else if s != nil {
		e.first, e.last = manifest.Identity{WriteID: int64(e.MaxWriteID), Bucket: s.Bucket, Row: s.FirstRow}, manifest.Identity{WriteID: int64(e.MaxWriteID), Bucket: s.Bucket, Row: s.FirstRow + e.Rows - 1}
	}
	if len(columns) == 0 {
		return nil
	}
	err := x.readAll(ctx, e, columns, func(batch scan.Events) error {
		if !e.Plain {
			if err := x.checkEvents(e, types.Batch{Columns: batch.Columns[keys:], Rows: batch.Rows}); err != nil {
				return err
			}
		}
		if keys == 0 {
			return nil
		}
		rows := types.Batch{Columns: make([]arrow.Array, len(x.table.Columns)), Rows: batch.Rows}
		for i, place := range columns[:keys] {
			rows.Columns[place] = batch.Columns[i]
		}
		return x.checkBuckets(e.File, rows)
	})
	if err == nil && s != nil && e.seen > 0 && e.Kind != manifest.DeleteDelta && (e.gaps || *s != manifest.Sequence{Bucket: e.first.Bucket, FirstRow: e.first.Row}) {
		return sqlerr.New(sqlerr.DataCorrupted, "file %q has other row ids than the file list says", x.store.URI(e.Path))
	}
	return err
}

// IsAsRecorded reports whether a file is there, with its entry's size and first checksum.
func IsAsRecorded(ctx context.Context, store storage.Store, f *manifest.File) (bool, error) {
	err := fileio.WithSource(ctx, store, f, func(src *fileio.Source) error {
		first := make([]byte, min(1, f.Size))
		if n, err := src.ReadAt(first, 0); n < len(first) {
			return err
		}
		return nil
	})
	if sqlerr.Is(err, sqlerr.UndefinedFile) || sqlerr.Is(err, sqlerr.DataCorrupted) {
		return false, nil
	}
	return err == nil, err
}
