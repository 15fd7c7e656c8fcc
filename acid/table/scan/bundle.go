package scan

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"

	"acidgate/acid/internal/arrays"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage/arena"
)

// bundle is small files that follow each other in a scan, read as one chunk.
// Each commit leaves a file in each bucket that it touches, and a query would
// spend more on finding and handing over each than on its rows. So the cache
// holds the columns of a bundle joined, under its first file. Bundles are cut
// from the oldest file on, so a new commit changes only the last.
type bundle []*scanFile

const (
	maxBundledFileRows = 4096
	minBundleFiles     = 8
	maxBundleFiles     = 128
)

// errBundleTooWide says that the files have to be read one by one.
var errBundleTooWide = errors.New("the rows of a bundle take too much memory")

// bundled returns some segments, with bundles in place of their small files. It reuses the slice.
func bundled(segments []task) []task {
	tasks := segments[:0]
	for len(segments) > 0 {
		if b := nextBundle(segments); b != nil {
			tasks, segments = append(tasks, b), segments[len(b):]
		} else {
			tasks, segments = append(tasks, segments[0]), segments[1:]
		}
	}
	return tasks
}

// nextBundle returns the bundle that some segments start with, or nil.
func nextBundle(segments []task) (b bundle) {
	var rows int64
	for _, seg := range segments[:min(len(segments), maxBundleFiles)] {
		f, isFile := seg.(*scanFile)
		if !isFile || f.Rows > maxBundledFileRows || rows+f.Rows > unitRows {
			break
		}
		b, rows = append(b, f), rows+f.Rows
	}
	if len(b) < minBundleFiles {
		return nil
	}
	return b
}

// joined is a value that holds for some files, under some delete deltas.
type joined[T any] struct {
	files   []*manifest.File
	deletes digest
	value   T
}

// cachedJoined is cache.Load for such a value. Each delete makes another, so only the last is kept.
func cachedJoined[T any](c *cache.Cache, key cache.Key, b bundle, deletes digest, load func() (T, int64, error)) (T, error) {
	held, ok := cache.Get[joined[T]](c, key)
	if ok && held.deletes == deletes && slices.EqualFunc(held.files, b, func(f *manifest.File, member *scanFile) bool { return f == member.File }) {
		return held.value, nil
	}
	value, bytes, err := load()
	if err == nil {
		files := make([]*manifest.File, len(b))
		for i, member := range b {
			files[i] = member.File
		}
		c.Put(key, joined[T]{files, deletes, value}, bytes+int64(8*len(files)))
	}
	return value, err
}

func (b bundle) run(ctx context.Context, p *pass, memory *arena.Arena) (chunk Chunk, files []task, err error) {
	if !p.feed.tooWide.Load() {
		if chunk, err = b.read(ctx, p, memory); !errors.Is(err, errBundleTooWide) {
			return chunk, nil, err
		}
		p.feed.tooWide.Store(true)
	}
	for _, f := range b {
		files = append(files, f)
	}
	return Chunk{}, files, nil
}

func (b bundle) read(ctx context.Context, p *pass, memory *arena.Arena) (Chunk, error) {
	r, rows := &bundleReader{Scan: p.Scan, ctx: ctx, bundle: b, key: cache.FileKeyOf(p.Table.ID, b[0].File)}, 0
	for _, member := range b {
		rows += int(member.Rows)
	}
	keep, err := r.keptRows(rows, memory)
	if err != nil {
		return Chunk{}, err
	}
	chunk, _, err := p.chunk(rows, keep, memory, r.columns)
	return chunk, err
}

type bundleReader struct {
	*Scan
	ctx    context.Context
	bundle bundle
	key    cache.FileKey
}

// ofEachUnit returns what work gives for each unit of a bundle, in their order and whatever the filters.
func ofEachUnit[T any](r *bundleReader, work func(*fileio.Source, unit) (T, error)) ([]T, error) {
	unfiltered, ofFiles := &Scan{Spec: r.Spec}, make([][]T, len(r.bundle))
	err := sideBySide(r.ctx, len(r.bundle), r.filesAtOnce(), func(i int) error {
		return unfiltered.eachUnit(r.ctx, r.bundle[i], func(src *fileio.Source, u unit) error {
			result, err := work(src, u)
			ofFiles[i] = append(ofFiles[i], result)
			return err
		})
	})
	return slices.Concat(ofFiles...), err
}

func (r *bundleReader) keptRows(rows int, memory *arena.Arena) ([]uint32, error) {
	compute := func(memory *arena.Arena) ([]uint32, error) {
		all, at := manifest.RowMask{Rows: rows}, 0
		masks, err := ofEachUnit(r, r.droppedRows)
		if err != nil {
			return nil, err
		}
		for _, mask := range masks {
			all.DropAll(mask, at)
			at += mask.Rows
		}
		return all.KeepIn(memory), nil
	}
	if r.deletesInMemory() || slices.ContainsFunc(r.bundle, func(f *scanFile) bool { return !r.Valid.HasAll(f.File) }) {
		return compute(memory)
	}
	var sets []*deleteSet
	var all digest
	for _, f := range r.bundle {
		if f.deletes != nil && !slices.Contains(sets, f.deletes) {
			sets = append(sets, f.deletes)
			all = chain(all, r.digest(f.deletes))
		}
	}
	return cachedJoined(r.Cache, cache.Key{File: r.key, Part: cache.BundleKeepPart}, r.bundle, all, func() ([]uint32, int64, error) {
		keep, err := compute(nil)
		return keep, 4 * int64(len(keep)), err
	})
}

func (r *bundleReader) columns(columns []int, _ []uint32) (out []arrow.Array, err error) {
	// The pieces of all the columns are read at the first miss, so that each file is opened once.
	var pieces [][]arrow.Array
	out = make([]arrow.Array, len(columns))
	for i, c := range columns {
		key := r.columnKeyOf(r.key, c)
		key.Part = cache.BundleColumnPart
		out[i], err = cachedJoined(r.Cache, key, r.bundle, digest{}, func() (_ arrow.Array, _ int64, err error) {
			if pieces == nil {
				if pieces, err = r.pieces(columns); err != nil {
					return nil, 0, err
				}
			}
			values, err := types.Concat(pieces[i])
			if err != nil {
				return nil, 0, err
			}
			if values = shrink(values); c >= 0 && r.Table.Columns[c].Type.IsString() {
				values = indexed(values)
			}
			arrays.Share(values)
			return values, arrays.RetainedBytes(values.Data()), nil
		})
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// pieces returns the arrays of each column.
func (r *bundleReader) pieces(columns []int) ([][]arrow.Array, error) {
	var bytes atomic.Int64
	var wide sync.Mutex
	ofUnits, err := ofEachUnit(r, func(src *fileio.Source, u unit) ([]arrow.Array, error) {
		// Files that may be large are decoded one at a time.
		if u.footer.DecodedBytes > unitBytes/16 {
			wide.Lock()
			defer wide.Unlock()
		}
		if bytes.Load() > unitBytes {
			return nil, nil
		}
		values, err := r.Scan.columns(src, u, columns)
		bytes.Add(types.Batch{Columns: values}.Bytes())
		return values, err
	})
	if err == nil && bytes.Load() > unitBytes {
		err = errBundleTooWide
	}
	pieces := make([][]arrow.Array, len(columns))
	for _, values := range ofUnits {
		for i, v := range values {
			pieces[i] = append(pieces[i], v)
		}
	}
	return pieces, err
}
