package scan

import (
	"context"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/ensure"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/storage/arena"
)

// scanFile is the segment that is one file.
type scanFile struct {
	*manifest.File
	// deletes are the delete deltas that may apply to it, or nil.
	deletes *deleteSet
	// shortcuts is set in a file that is searched.
	shortcuts *fileShortcuts
}

// fileSegments returns the files of a partition that have rows, and the delete deltas of each bucket.
func fileSegments(t *catalog.Table, files []*manifest.File) (segments []scanFile, deletes map[int]*deleteSet) {
	deletes = map[int]*deleteSet{}
	for _, f := range files {
		if f.Kind == manifest.DeleteDelta {
			ensure.Entry(deletes, deleteBucket(t, f)).add(f)
		}
	}
	for _, f := range files {
		if f.Kind != manifest.DeleteDelta && f.Rows > 0 {
			segments = append(segments, scanFile{File: f, deletes: deletes[deleteBucket(t, f)].ifReaching(f)})
		}
	}
	return segments, deletes
}

// deleteBucket groups the files whose deletes may reach each other. The rows of a table without
// buckets may be deleted from any file.
func deleteBucket(t *catalog.Table, f *manifest.File) int {
	if t.Bucketing == nil {
		return 0
	}
	return f.Bucket
}

func (f *scanFile) mayMatch(s *Scan) bool { return s.predicates.admitFile(f.File) }

func (f *scanFile) digits(s *Scan, column int) (int, bool) { return f.Digits(&s.Table.Columns[column]) }

func (f *scanFile) shape(*Scan) catalog.Shape { return f.Shape }

func (f *scanFile) run(ctx context.Context, p *pass, _ *arena.Arena) (Chunk, []task, error) {
	units, err := p.units(ctx, f)
	tasks := make([]task, len(units))
	for i := range units {
		tasks[i] = unitTask{units[i]}
	}
	return Chunk{}, tasks, err
}

type unitTask struct{ u unit }

func (t unitTask) run(ctx context.Context, p *pass, memory *arena.Arena) (chunk Chunk, parts []task, err error) {
	u := t.u
	defer u.begin()()
	err = fileio.WithSource(ctx, p.storeOf(u.File), u.File, func(src *fileio.Source) (err error) {
		keep := p.keep
		if keep == nil {
			if keep, err = p.keptRows(src, u, memory); err != nil {
				return err
			}
		}
		for _, part := range p.slicesOf(u, p.columns) {
			parts = append(parts, sliceTask{unit{stripe: u.stripe, groups: u.groups, block: u.block}, part, part.keep(keep)})
		}
		if parts != nil {
			return nil
		}
		_, rows := u.rows(u.groups)
		chunk, _, err = p.chunk(rows, keep, memory, func(columns []int, only []uint32) ([]arrow.Array, error) {
			return p.pooledColumns(src, u, columns, only, memory)
		})
		return err
	})
	return chunk, parts, err
}
