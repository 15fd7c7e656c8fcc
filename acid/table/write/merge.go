package write

// Merging.
//
// Each bucket is merged by itself, as a stream. The files that hold rows cover
// ranges of identities that do not overlap, so they are copied one after
// another. Delete events are sorted within each file, and are merged across
// files: a major compaction drops the rows that they name as it meets them,
// and a minor one writes them out.
//
// Every file is written into a staging directory. Publish moves them into place.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"acidgate/acid/catalog"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
)

const (
	// mergeRows is about the most rows of an input that are decoded at a time.
	mergeRows = 32 << 10
	// maxFanIn bounds the files of delete events that are read side by side.
	maxFanIn = 32
)

// MergeSpec says what a compaction rewrites.
type MergeSpec struct {
	Table *catalog.Table
	Store storage.Store
	// Inputs has, for each partition, all its current files in a range of write
	// ids. For a major compaction the range starts at the beginning; for a minor
	// one it holds only deltas. All their events must have committed.
	Inputs [][]*manifest.File
	Major  bool
	// DropDead lets a minor compaction leave out the rows that are both inserted and
	// deleted within its range, with their delete events.
	DropDead bool
	// Staging is an unused directory, whose name starts with an underscore.
	Staging string

	// Lanes is how many buckets are merged at once, and StripeBytes the most
	// that each buffers. FanIn is the most files that one pass reads side by side.
	Lanes, FanIn int
	StripeBytes  int64
	// NewPacer returns the function that one bucket's merge calls between
	// batches, with the number of input events that it has consumed.
	NewPacer func() func(ctx context.Context, events int64) error
	// BucketDone is called as each bucket ends.
	BucketDone func()
}

// Merged is the staged output of a compaction.
type Merged struct {
	// Files are the entries that the outputs have once they are published.
	Files []*manifest.File

	store   storage.Store
	staging string
	// staged is where each of Files lies until then.
	staged []string
}

// merge is the work of one Merge.
type merge struct {
	MergeSpec
	names atomic.Int64
}

// bucketMerge is the work on one bucket of one partition.
type bucketMerge struct {
	*merge
	manifest.Slot
	low, high     manifest.WriteID
	rows, deletes []*manifest.File
	dropsDead     bool
	pace          func(ctx context.Context, events int64) error
	outputs       []*manifest.File
	outputDirs    []hive.Directory
}

// MergeBuckets returns how many buckets a merge of one partition's files has.
func MergeBuckets(inputs []*manifest.File) int {
	buckets := map[int]bool{}
	for _, f := range inputs {
		buckets[f.Bucket] = true
	}
	return len(buckets)
}

// Merge writes a compaction's files into the staging directory. Whatever the
// outcome, that directory is the caller's to remove.
func Merge(ctx context.Context, spec MergeSpec) (*Merged, error) {
	m := &merge{MergeSpec: spec}
	m.FanIn = min(max(m.FanIn, 2), maxFanIn)
	partitions := make([][]*bucketMerge, len(spec.Inputs))
	g, groupCtx := errgroup.WithContext(ctx)
	g.SetLimit(max(spec.Lanes, 1))
	for i, inputs := range spec.Inputs {
		partitions[i] = m.split(inputs)
		for _, b := range partitions[i] {
			g.Go(func() error { return b.run(groupCtx) })
		}
	}
	if err := g.Wait(); err != nil {
		return nil, fileio.StoreError(err)
	}

	out := &Merged{store: spec.Store, staging: spec.Staging}
	for _, buckets := range partitions {
		// Only a directory hides the inputs from a listing, and Trino passes over one without a data file.
		if !slices.ContainsFunc(buckets, func(b *bucketMerge) bool { return len(b.outputs) > 0 }) {
			if err := buckets[0].write(ctx, spec.rowKind(), true, func(context.Context, *fileWriter) error { return nil }); err != nil {
				return nil, fileio.StoreError(err)
			}
		}
		for _, b := range buckets {
			for i, f := range b.outputs {
				out.Files, out.staged = append(out.Files, f), append(out.staged, f.Path)
				f.Path = path.Join(b.Partition, b.outputDirs[i].String(), hive.BucketFileName(b.Bucket))
			}
		}
	}
	return out, nil
}

// split cuts one partition's inputs into buckets.
func (m *merge) split(inputs []*manifest.File) []*bucketMerge {
	inputs = slices.SortedFunc(slices.Values(inputs), manifest.CompareFiles)
	low, high := inputs[0].MinWriteID, inputs[len(inputs)-1].MaxWriteID
	buckets := map[int]*bucketMerge{}
	var deletes []*manifest.File
	for _, f := range inputs {
		b := buckets[f.Bucket]
		if b == nil {
			b = &bucketMerge{merge: m, Slot: manifest.Slot{Partition: f.Partition, Bucket: f.Bucket}, low: low, high: high}
			buckets[f.Bucket] = b
		}
		if f.Kind == manifest.DeleteDelta {
			b.deletes, deletes = append(b.deletes, f), append(deletes, f)
		} else {
			b.rows = append(b.rows, f)
		}
	}
	ordered := slices.SortedFunc(maps.Values(buckets), func(a, b *bucketMerge) int { return cmp.Compare(a.Bucket, b.Bucket) })
	// The rows of a table without buckets may be deleted from any file.
	mixed := m.Table.Bucketing == nil && len(ordered) > 1
	for _, b := range ordered {
		if b.dropsDead = m.DropDead && !mixed; m.Major && mixed {
			b.deletes = deletes
		}
	}
	return ordered
}

func (b *bucketMerge) run(ctx context.Context) (err error) {
	// No session's recovery reaches this goroutine.
	defer func() {
		if cause := recover(); cause != nil {
			err = sqlerr.New(sqlerr.InternalError, "could not merge bucket %d: %v", b.Bucket, cause)
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	b.pace = b.NewPacer()
	deletes, err := b.openDeletes(ctx)
	if err != nil {
		return err
	}
	// Events are in the order of the rows that they delete, so those that are written out
	// come first. What is left of the stream then drops rows.
	keptBelow := int64(math.MaxInt64)
	if b.dropsDead {
		keptBelow = int64(b.low)
	}
	if !b.Major && deletes.moreBelow(keptBelow) {
		err = b.write(ctx, manifest.DeleteDelta, false, func(ctx context.Context, w *fileWriter) error { return deletes.writeBelow(ctx, w, keptBelow) })
	}
	if err == nil {
		err = b.writeRows(ctx, b.rowKind(), deletes)
	}
	if err == nil {
		b.BucketDone()
	}
	return err
}

func (s *MergeSpec) rowKind() manifest.Kind {
	if s.Major {
		return manifest.Base
	}
	return manifest.Delta
}

// stage writes a file into the staging directory.
func (b *bucketMerge) stage(ctx context.Context, kind manifest.Kind, fill func(context.Context, *fileWriter) error) (*manifest.File, error) {
	f := &manifest.File{
		Path: fmt.Sprintf("%s/%06d", b.Staging, b.names.Add(1)), Partition: b.Partition, Kind: kind, Bucket: b.Bucket,
		MinWriteID: b.low, MaxWriteID: b.high, Compacted: true,
	}
	if kind == manifest.Base {
		f.MinWriteID = 0
	}
	return f, writeFileWithin(ctx, b.Store, b.Table, f, b.StripeBytes, fill)
}

// write stages one of the bucket's outputs.
func (b *bucketMerge) write(ctx context.Context, kind manifest.Kind, evenIfEmpty bool, fill func(context.Context, *fileWriter) error) error {
	f, err := b.stage(ctx, kind, fill)
	if err != nil || f.Rows == 0 && !evenIfEmpty {
		return err
	}
	dir := hive.Directory{Kind: kind, Low: b.low, High: b.high, Statement: hive.NoStatement}
	if kind == manifest.Base {
		// Original files alone have no write id, and Hive names their base for the lowest number.
		dir = hive.BaseDirectory(cmp.Or(b.high, math.MinInt64))
	}
	b.outputs, b.outputDirs = append(b.outputs, f), append(b.outputDirs, dir)
	return nil
}

// writeRows copies the bucket's rows, but for those that the deletes name.
func (b *bucketMerge) writeRows(ctx context.Context, kind manifest.Kind, deletes *deleteStream) error {
	if len(b.rows) == 0 {
		return nil
	}
	columns := slices.Concat(manifest.IdentityColumns, schema.DataPlaces(b.Table))
	return b.write(ctx, kind, false, func(ctx context.Context, w *fileWriter) error {
		var order orderCheck
		var kept []int32
		gatherer := gatherers.Get().(*types.Gatherer)
		defer gatherers.Put(gatherer)
		for _, f := range b.rows {
			for in := b.openInput(f, columns); ; {
				batch, err := in.next(ctx, &order)
				if err != nil {
					return err
				}
				if batch.Rows == 0 {
					break
				}
				if kept, err = deletes.survivors(ctx, kept[:0], manifest.IdentitiesOf(batch)); err != nil {
					return err
				}
				if err := copyKept(w, gatherer, batch, kept); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// copyKept is copyInserts for the rows at some ascending places.
func copyKept(w *fileWriter, gatherer *types.Gatherer, batch types.Batch, kept []int32) error {
	if len(kept) == batch.Rows {
		return copyInserts(w, batch)
	}
	for piece := range slices.Chunk(kept, writeRows) {
		rows, err := gatherer.Gather(types.Pick{Batch: batch, Rows: piece})
		if err == nil {
			err = copyInserts(w, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyInserts writes rows whose first columns are their identities.
func copyInserts(w *fileWriter, batch types.Batch) error {
	for from := 0; from < batch.Rows; from += writeRows {
		piece := batch.Slice(from, min(from+writeRows, batch.Rows))
		data := types.Batch{Columns: piece.Columns[len(manifest.IdentityColumns):], Rows: piece.Rows}
		if err := w.insertAs(manifest.IdentitiesOf(piece), data); err != nil {
			return err
		}
	}
	return nil
}

// openDeletes returns the bucket's delete events in order. While there are too
// many files to read side by side, it merges the smallest into scratch files.
func (b *bucketMerge) openDeletes(ctx context.Context) (*deleteStream, error) {
	files := slices.SortedFunc(slices.Values(b.deletes), func(a, b *manifest.File) int { return cmp.Compare(a.Rows, b.Rows) })
	for len(files) > b.FanIn {
		n := min(b.FanIn, len(files)-b.FanIn+1)
		stream, err := b.mergeDeletes(ctx, files[:n])
		if err != nil {
			return nil, err
		}
		scratch, err := b.stage(ctx, manifest.DeleteDelta, func(ctx context.Context, w *fileWriter) error { return stream.writeBelow(ctx, w, math.MaxInt64) })
		if err != nil {
			return nil, err
		}
		files = append(files[n:], scratch)
	}
	return b.mergeDeletes(ctx, files)
}
