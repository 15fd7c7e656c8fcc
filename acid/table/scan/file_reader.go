package scan

import (
	"context"
	"errors"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage"
	"acidgate/storage/datafile"
)

// FileReader reads all the events of one file in their order, whether or not they
// are deleted or aborted. It uses no cache, and between calls holds no open file.
type FileReader struct {
	// MaxRows, unless it is 0, is about the most events that are decoded at a time.
	MaxRows int

	scan    *Scan
	file    *manifest.File
	columns []int
	planned bool
	units   []unit
	// parts are the slices of the first unit that are left, if it is read so.
	parts []rowSlice
	lost  datafile.Loss
}

// Events are some consecutive events of a file. Their methods may be called only
// within the call of Next that gave them.
type Events struct {
	types.Batch
	scan *Scan
	src  *fileio.Source
	unit unit
	part rowSlice
}

// NewFileReader returns a reader of some columns of a table's file.
func NewFileReader(t *catalog.Table, store storage.Store, f *manifest.File, columns []int) *FileReader {
	return &FileReader{scan: &Scan{Spec: Spec{Table: t, Store: store}, typeNames: typeNamesOf(t)}, file: f, columns: columns}
}

// Next gives the next events to use, and reports whether there were any. An error
// of use that has no SQLSTATE counts as damage to the file.
func (r *FileReader) Next(ctx context.Context, use func(Events) error) (more bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if !r.planned {
		if r.units, err = r.scan.plan(ctx, &scanFile{File: r.file}, &Tally{}); err != nil {
			return false, err
		}
		r.planned = true
	}
	if len(r.units) == 0 {
		return false, nil
	}
	u := r.units[0]
	if r.MaxRows > 0 {
		u.groups.end = min(u.groups.end, u.groups.first+max(1, r.MaxRows/max(1, u.footer.Stride)))
	}
	if len(r.parts) == 0 {
		r.parts = r.scan.slicesOf(u, r.columns)
	}
	events, sliced := Events{scan: r.scan, unit: u}, len(r.parts) > 0
	if _, events.part.to = u.rows(u.groups); sliced {
		events.part = pop(&r.parts)
	}
	if len(r.parts) == 0 {
		if r.units[0].groups.first = u.groups.end; u.groups.end == r.units[0].groups.end {
			pop(&r.units)
		}
	}
	err = fileio.WithSource(ctx, r.scan.Store, r.file, func(src *fileio.Source) (err error) {
		if events.src, events.Rows = src, events.part.to-events.part.from; sliced {
			events.Columns, err = r.scan.slicedColumns(src, u, events.part, r.columns, nil)
		} else {
			events.Columns, err = r.scan.columns(src, u, r.columns)
		}
		if err != nil {
			return err
		}
		r.lost |= src.Lost
		return use(events)
	})
	return err == nil, err
}

// Each gives all the events that are left to use.
func (r *FileReader) Each(ctx context.Context, use func(Events) error) (err error) {
	for more := true; more; {
		more, err = r.Next(ctx, use)
	}
	return err
}

// Lost returns what the values that have been read so far have lost.
func (r *FileReader) Lost() datafile.Loss { return r.lost }

// Committed returns the events without those of the file's aborted writes.
func (e Events) Committed() (types.Batch, error) {
	aborted, err := e.scan.invalidEvents(e.src, e.unit)
	return Chunk{e.Batch, e.part.keep(aborted.Keep())}.Kept(), err
}

// Misindexed adds to some columns those whose statistics or bloom filters would have
// a scan skip one of the values. The events must start with the data columns.
func (e Events) Misindexed(columns []catalog.ColumnID) ([]catalog.ColumnID, error) {
	u := e.unit
	if u.footer.Own {
		return columns, nil
	}
	opened, err := u.open(e.src)
	if err != nil {
		return nil, err
	}
	for i, c := range e.scan.Table.DataColumns() {
		stored := u.footer.columns[c.ID]
		if stored == nil || manifest.OrderOf(c.Type.Kind) == manifest.NoOrder || slices.Contains(columns, c.ID) {
			continue
		}
		sound := false
		if stored.SharesStatistics(c.Type) {
			// An index that cannot be parsed is one more that must not be used.
			if sound, err = opened.Audit(e.src, stored.Column, u.groups.first, u.groups.end, e.Columns[i]); err != nil && !errors.Is(err, datafile.ErrCorrupt) {
				return nil, err
			}
		}
		if !sound {
			columns = append(columns, c.ID)
		}
	}
	return columns, nil
}

// RowsNamed returns the row ids in those of a file's events that count: the rows
// that it deletes, or those that it inserts. With nil, all writes count.
func RowsNamed(ctx context.Context, t *catalog.Table, store storage.Store, f *manifest.File, valid *manifest.ValidWriteIDs) (*manifest.RowSet, error) {
	named, err := (&Scan{Spec: Spec{Table: t, Store: store, Valid: valid}}).readDeletes(ctx, f)
	if err != nil {
		return nil, err
	}
	rows := new(manifest.RowSet)
	named.AddTo(rows)
	return rows, nil
}
