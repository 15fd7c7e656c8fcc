package scan

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/internal/arrays"
	"acidgate/acid/memtable"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// The columns that a ChangeReader offers after the table's own.
const (
	changeTypeColumn = iota
	changeVersionColumn
)

// Step is what one commit, other than a compaction, did to one partition.
type Step struct {
	Version   int64
	Partition string
	// Before are the files that the partition had, and Added those that it got.
	Before, Added []*manifest.File
	// Replaces says that it lost all of Before.
	Replaces bool
	// Write is set if the commit went to the memtable. Its events then lie in the Flushed
	// files, which are among Before; or if there are none, in Memtable.
	Write    manifest.WriteID
	Flushed  []*manifest.File
	Memtable memtable.Memtable
}

// ChangeReader is one pass over the rows that some commits deleted and inserted.
// It holds one step at a time, and needs no closing.
type ChangeReader struct {
	spec    Spec
	columns []int
	// stored are those of columns that are the table's.
	stored []int
	steps  func() (Step, error)

	mu sync.Mutex
	// parts are what is left of the step with that version.
	parts   []changePart
	version int64
	err     error
	// shared has the flushed files that are being gone through, by path.
	shared map[string]*sharedFile
}

// changePart is a step's deletes or its inserts.
type changePart struct {
	kind string
	next func(context.Context) (Chunk, error)
}

// NewChangeReader reads the steps that a function yields, until io.EOF. Columns are
// places in the table's Columns, which the type of change and the version follow.
func NewChangeReader(spec Spec, steps func() (Step, error), columns []int) *ChangeReader {
	stored := slices.DeleteFunc(slices.Clone(columns), func(c int) bool { return c >= len(spec.Table.Columns) })
	return &ChangeReader{spec: spec, columns: columns, stored: stored, steps: steps}
}

// Next returns some changes, or io.EOF. A step's deletes come before its inserts.
func (r *ChangeReader) Next(ctx context.Context) (Chunk, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.err == nil {
		if len(r.parts) == 0 {
			r.err = r.begin(ctx)
			continue
		}
		chunk, err := r.parts[0].next(ctx)
		switch {
		case err == nil:
			return r.label(chunk, r.parts[0].kind)
		case errors.Is(err, io.EOF):
			r.parts = r.parts[1:]
		default:
			r.err = err
		}
	}
	return Chunk{}, r.err
}

func (r *ChangeReader) scan(partition string, files []*manifest.File) (*Scan, error) {
	spec := r.spec
	spec.Partitions = func(yield func(string, []*manifest.File) bool) { yield(partition, slices.Clip(files)) }
	return New(spec)
}

// begin takes up the next step.
func (r *ChangeReader) begin(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	step, err := r.steps()
	if err != nil {
		return err
	}
	if step.Write != 0 {
		return r.beginMemtableWrite(ctx, step)
	}
	// The step's own delete events hide the rows that it both inserted and deleted.
	added, err := r.scan(step.Partition, step.Added)
	if err != nil {
		return err
	}
	deleted, err := r.deleted(ctx, step, added)
	r.version, r.parts = step.Version, []changePart{{"delete", deleted}, {"insert", added.Open(r.stored).Next}}
	return err
}

// deleted returns a reader of the rows that a step removed.
func (r *ChangeReader) deleted(ctx context.Context, step Step, added *Scan) (func(context.Context) (Chunk, error), error) {
	if step.Replaces {
		before, err := r.scan(step.Partition, step.Before)
		if err != nil {
			return nil, err
		}
		return before.Open(r.stored).Next, nil
	}
	rows := new(manifest.RowSet)
	for _, f := range step.Added {
		if f.Kind == manifest.DeleteDelta && len(step.Before) > 0 {
			events, err := added.readDeletes(ctx, f)
			if err != nil {
				return nil, err
			}
			events.AddTo(rows)
		}
	}
	holders, err := r.scan(step.Partition, r.holders(step.Before, rows))
	if err != nil {
		return nil, err
	}
	return holders.only(rows, r.stored), nil
}

// holders returns those of a partition's files that may hold one of the rows.
func (r *ChangeReader) holders(files []*manifest.File, rows *manifest.RowSet) (holders []*manifest.File) {
	keys := rows.SortedSeries()
	if len(keys) == 0 {
		return nil
	}
	for _, f := range files {
		if f.Kind == manifest.DeleteDelta {
			continue
		}
		i, _ := slices.BinarySearchFunc(keys, f.MinWriteID, func(key manifest.Series, w manifest.WriteID) int { return int(key.WriteID - w) })
		for ; i < len(keys) && keys[i].WriteID <= f.MaxWriteID; i++ {
			if r.spec.Table.Bucketing == nil || hive.BucketOf(keys[i].Bucket) == f.Bucket {
				holders = append(holders, f)
				break
			}
		}
	}
	return holders
}

// only returns a reader of those of the scan's rows that are in a set. It decodes
// no unit that has none of them.
func (s *Scan) only(rows *manifest.RowSet, columns []int) func(context.Context) (Chunk, error) {
	files := s.files
	var units []unit
	return func(ctx context.Context) (chunk Chunk, err error) {
		for err = ctx.Err(); err == nil && len(chunk.Keep) == 0; {
			switch {
			case len(units) > 0:
				chunk, err = s.pick(ctx, pop(&units), rows, columns)
			case len(files) > 0:
				units, err = s.plan(ctx, &files[0], &Tally{})
				files = files[1:]
			default:
				err = io.EOF
			}
		}
		return chunk, err
	}
}

func (s *Scan) pick(ctx context.Context, u unit, rows *manifest.RowSet, columns []int) (chunk Chunk, err error) {
	err = fileio.WithSource(ctx, s.storeOf(u.File), u.File, func(src *fileio.Source) error {
		index, err := s.runs(src, u)
		if err != nil {
			return err
		}
		var mask manifest.RowMask
		_, mask.Rows = u.rows(u.groups)
		if index.Drop(&mask, rows); mask.Words == nil {
			return nil
		}
		for w, word := range mask.Words {
			for i := w * 64; word != 0; i, word = i+1, word>>1 {
				if word&1 != 0 {
					chunk.Keep = append(chunk.Keep, uint32(i))
				}
			}
		}
		chunk.Rows = mask.Rows
		chunk.Columns, err = s.columns(src, u, columns)
		return err
	})
	return chunk, err
}

// label puts the type of change and the version among a chunk's columns.
func (r *ChangeReader) label(chunk Chunk, kind string) (_ Chunk, err error) {
	// Labelling a whole unit for the sake of a few rows would cost more than a copy.
	const sparse = 8
	if chunk.Keep != nil && len(chunk.Keep) < chunk.Rows/sparse {
		chunk = Chunk{Batch: chunk.Kept()}
	}
	stored := chunk.Columns
	chunk.Columns = make([]arrow.Array, len(r.columns))
	for i, c := range r.columns {
		switch c - len(r.spec.Table.Columns) {
		case changeTypeColumn:
			if chunk.Columns[i], err = types.Repeat(types.Of(types.Text), types.NewString(kind), chunk.Rows); err != nil {
				return Chunk{}, err
			}
		case changeVersionColumn:
			chunk.Columns[i] = arrays.Int64(arrays.Repeat(r.version, chunk.Rows))
		default:
			chunk.Columns[i], stored = stored[0], stored[1:]
		}
	}
	return chunk, nil
}
