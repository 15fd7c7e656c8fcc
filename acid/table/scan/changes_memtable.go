package scan

// The changes of commits that went to the memtable.
//
// Such a commit has no files of its own. Until the flush its record gives its
// changes. Afterwards it shares files with many others, so each of those is read
// once, and held until its last commit has been reported.

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/internal/ensure"
	"acidgate/acid/memtable"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

type nextChunk = func(context.Context) (Chunk, error)

// chunksThen yields those of some chunks that keep a row, and then what rest does, if that is set.
func chunksThen(chunks []Chunk, rest nextChunk) nextChunk {
	chunks = slices.DeleteFunc(chunks, func(c Chunk) bool { return c.Rows == 0 || c.Keep != nil && len(c.Keep) == 0 })
	return func(ctx context.Context) (Chunk, error) {
		switch {
		case len(chunks) > 0:
			return pop(&chunks), nil
		case rest != nil:
			return rest(ctx)
		}
		return Chunk{}, io.EOF
	}
}

// collect returns the rows that count of each chunk.
func collect(ctx context.Context, next nextChunk) (batches []types.Batch, err error) {
	for {
		chunk, err := next(ctx)
		if errors.Is(err, io.EOF) {
			return batches, nil
		} else if err != nil {
			return nil, err
		}
		batches = append(batches, chunk.Kept())
	}
}

// beginMemtableWrite takes up a step that has a Write.
func (r *ChangeReader) beginMemtableWrite(ctx context.Context, step Step) error {
	var deleted, inserted nextChunk
	var err error
	if len(step.Flushed) > 0 {
		deleted, inserted, err = r.flushedChanges(ctx, step)
	} else {
		deleted, inserted, err = r.memtableChanges(step)
	}
	r.version, r.parts = step.Version, []changePart{{"delete", deleted}, {"insert", inserted}}
	return err
}

// memtableChanges reads a write that is still in the memtable.
func (r *ChangeReader) memtableChanges(step Step) (deleted, inserted nextChunk, err error) {
	view, err := step.Memtable.View()
	w := step.Memtable.Find(step.Write)
	if err != nil || w == nil {
		return chunksThen(nil, nil), chunksThen(nil, nil), err
	}
	var added, removed []int
	for number, end := view.RowsOf(w.ID); number < end; number++ {
		if view.RowID(number).Partition == step.Partition {
			added = append(added, number)
		}
	}
	// The view has read the record without an error.
	ofFiles := new(manifest.RowSet)
	_ = w.Visit(func(manifest.Slot, int, []byte) error { return nil }, func(id manifest.RowID) {
		if number, own := view.Find(id); own && id.Partition == step.Partition {
			removed = append(removed, number)
		} else if id.Partition == step.Partition {
			ofFiles.Add(id)
		}
	})
	own, err := r.memtableChunk(&view, added)
	if err != nil {
		return nil, nil, err
	}
	gone, err := r.memtableChunk(&view, removed)
	if err != nil {
		return nil, nil, err
	}
	holders, err := r.scan(step.Partition, r.holders(step.Before, ofFiles))
	if err != nil {
		return nil, nil, err
	}
	return chunksThen([]Chunk{gone}, holders.only(ofFiles, r.stored)), chunksThen([]Chunk{own}, nil), nil
}

// memtableChunk returns some rows of the memtable, by their numbers.
func (r *ChangeReader) memtableChunk(view *memtable.View, numbers []int) (chunk Chunk, err error) {
	chunk.Rows = len(numbers)
	chunk.Columns, err = oneByOne(func(column int) (arrow.Array, error) {
		return view.Column(r.spec.Table, column, len(numbers), func(i int) int { return numbers[i] })
	})(r.stored, nil)
	return chunk, err
}

// sharedFile is what has been read of a flushed file.
type sharedFile struct {
	last manifest.WriteID
	// rows are a delta's, with the IdentityColumns last.
	rows []types.Batch
	// victims are all that a delete delta names, and byWriter those of each write.
	victims  manifest.RowSet
	byWriter map[manifest.WriteID]*manifest.RowSet
	// found has the victims that lie in the files that have been searched.
	found    map[manifest.Identity]rowOfBatch
	searched map[string]bool
}

type rowOfBatch struct {
	*types.Batch
	row int
}

func (r *ChangeReader) flushedChanges(ctx context.Context, step Step) (deleted, inserted nextChunk, err error) {
	var gone, added []Chunk
	for _, f := range step.Flushed {
		shared, err := r.readShared(ctx, f)
		if err != nil {
			return nil, nil, err
		}
		if step.Write == shared.last {
			delete(r.shared, f.Path)
		}
		for _, batch := range shared.rows {
			ids := batch.Columns[len(r.stored)].(*array.Int64).Int64Values()
			from, _ := slices.BinarySearch(ids, int64(step.Write))
			to, _ := slices.BinarySearch(ids, int64(step.Write)+1)
			added = append(added, Chunk{Batch: r.storedOf(batch).Slice(from, to)})
		}
		victims := shared.byWriter[step.Write]
		if err := r.findVictims(ctx, step, shared, victims); err != nil {
			return nil, nil, err
		}
		var from *types.Batch
		for id := range victims.All() {
			// A filter may have ruled it out.
			at, ok := shared.found[id.Identity()]
			if !ok {
				continue
			}
			if at.Batch != from {
				gone, from = append(gone, Chunk{Batch: r.storedOf(*at.Batch)}), at.Batch
			}
			gone[len(gone)-1].Keep = append(gone[len(gone)-1].Keep, uint32(at.row))
		}
	}
	return chunksThen(gone, nil), chunksThen(added, nil), nil
}

func (r *ChangeReader) storedOf(batch types.Batch) types.Batch {
	return types.Batch{Columns: batch.Columns[:len(r.stored)], Rows: batch.Rows}
}

func (r *ChangeReader) readShared(ctx context.Context, f *manifest.File) (*sharedFile, error) {
	if shared := r.shared[f.Path]; shared != nil {
		return shared, nil
	}
	shared := &sharedFile{byWriter: map[manifest.WriteID]*manifest.RowSet{}, found: map[manifest.Identity]rowOfBatch{}, searched: map[string]bool{}}
	for id := range f.Writes() {
		shared.last = id
	}
	scan, err := r.scan(f.Partition, []*manifest.File{f})
	if err != nil {
		return nil, err
	}
	if f.Kind == manifest.DeleteDelta {
		err = shared.readVictims(ctx, scan, f)
	} else {
		shared.rows, err = collect(ctx, scan.Open(slices.Concat(r.stored, manifest.IdentityColumns)).Next)
	}
	if r.shared == nil {
		r.shared = map[string]*sharedFile{}
	}
	r.shared[f.Path] = shared
	return shared, err
}

func (shared *sharedFile) readVictims(ctx context.Context, scan *Scan, f *manifest.File) error {
	units, err := scan.plan(ctx, &scanFile{File: f}, &Tally{})
	if err != nil {
		return err
	}
	return fileio.WithSource(ctx, scan.Store, f, func(src *fileio.Source) error {
		for _, u := range units {
			columns, err := scan.uncached().columns(src, u, manifest.DeleteColumns)
			if err != nil {
				return err
			}
			ids := manifest.IdentitiesOf(types.Batch{Columns: columns})
			for i, writer := range columns[len(manifest.IdentityColumns)].(*array.Int64).Int64Values() {
				id := manifest.RowID{Partition: f.Partition, WriteID: manifest.WriteID(ids.WriteIDs[i]), Bucket: ids.Buckets[i], Row: ids.RowIDs[i]}
				shared.victims.Add(id)
				ensure.Entry(shared.byWriter, manifest.WriteID(writer)).Add(id)
			}
		}
		return nil
	})
}

// findVictims searches the files that may hold some of a delete delta's victims
// for all of them. A later step may have files that this one has not.
func (r *ChangeReader) findVictims(ctx context.Context, step Step, shared *sharedFile, some *manifest.RowSet) error {
	fresh := slices.DeleteFunc(r.holders(step.Before, some), func(f *manifest.File) bool { return shared.searched[f.Path] })
	if len(fresh) == 0 {
		return nil
	}
	for _, f := range fresh {
		shared.searched[f.Path] = true
	}
	scan, err := r.scan(step.Partition, fresh)
	if err != nil {
		return err
	}
	batches, err := collect(ctx, scan.only(&shared.victims, slices.Concat(r.stored, manifest.IdentityColumns)))
	for i := range batches {
		ids := manifest.IdentitiesOf(types.Batch{Columns: batches[i].Columns[len(r.stored):]})
		for row := range batches[i].Rows {
			shared.found[ids.At(row)] = rowOfBatch{&batches[i], row}
		}
	}
	return err
}
