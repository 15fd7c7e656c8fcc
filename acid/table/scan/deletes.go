package scan

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
)

// deleteSet is the delete deltas of one bucket of a partition. Their events
// are read when a row first needs them.
//
// What a compaction wrote is large and lasts, and what commits wrote since is
// small and grows. So the first is applied once to each unit, as a cached mask,
// and a new commit costs only the union of the second.
type deleteSet struct {
	files  []*manifest.File
	rows   int64
	newest manifest.WriteID

	mu sync.Mutex
	// recent is the union of the files that are not compacted, and compacted
	// has the rows of each that is.
	recent    *manifest.RowSet
	compacted map[*manifest.File]*manifest.RowSet

	digestOnce sync.Once
	digest     string
}

func (d *deleteSet) add(f *manifest.File) {
	if f.Rows > 0 {
		d.files, d.rows, d.newest = append(d.files, f), d.rows+f.Rows, max(d.newest, f.MaxWriteID)
	}
}

// ifReaching returns the set, or nil if it is too old to remove a row of f.
func (d *deleteSet) ifReaching(f *manifest.File) *deleteSet {
	if len(d.files) == 0 || d.newest < f.MinWriteID {
		return nil
	}
	return d
}

// recentDeletes returns the rows that the files of a set remove, but for those
// that a compaction wrote. The result must not be changed.
func (s *Scan) recentDeletes(ctx context.Context, d *deleteSet) (_ *manifest.RowSet, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.recent != nil {
		return d.recent, nil
	}
	switch files := slices.DeleteFunc(slices.Clone(d.files), func(f *manifest.File) bool { return f.Compacted }); len(files) {
	case 0:
		d.recent = &manifest.RowSet{}
	case 1:
		d.recent, err = s.readDeletes(ctx, files[0])
	default:
		key := cache.Key{File: cache.FileKeyOf(s.Table.ID, files[0]), Part: cache.UnionPart}
		d.recent, err = cache.LoadLatest(s.Cache, key, s.digest(d), func() (*manifest.RowSet, int64, error) {
			union := &manifest.RowSet{}
			for _, f := range files {
				rows, err := s.readDeletes(ctx, f)
				if err != nil {
					return nil, 0, err
				}
				union.Union(rows)
			}
			return union, union.MemoryBytes(), nil
		})
	}
	return d.recent, err
}

// compactedDeletes returns the rows that one compacted file of a set removes.
func (s *Scan) compactedDeletes(ctx context.Context, d *deleteSet, f *manifest.File) (_ *manifest.RowSet, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.compacted == nil {
		d.compacted = map[*manifest.File]*manifest.RowSet{}
	}
	if d.compacted[f] == nil {
		d.compacted[f], err = s.readDeletes(ctx, f)
	}
	return d.compacted[f], err
}

// digest tells a set from any other, for the keys of the cache.
func (s *Scan) digest(d *deleteSet) string {
	d.digestOnce.Do(func() {
		hash := sha256.New()
		for _, f := range d.files {
			key := s.deletesKey(f)
			fmt.Fprintln(hash, key.File.Path, key.File.Size, key.File.Checksum, key.Variant)
		}
		d.digest = string(hash.Sum(nil))
	})
	return d.digest
}

func (s *Scan) deletesKey(f *manifest.File) cache.Key {
	key := cache.Key{File: cache.FileKeyOf(s.Table.ID, f), Part: cache.DeletesPart}
	if !s.Valid.HasAll(f) {
		key.Variant = fmt.Sprint(*s.Valid)
	}
	return key
}

// uncached returns a scan of the same table that neither reads nor fills the cache.
func (s *Scan) uncached() *Scan {
	return &Scan{Spec: Spec{Table: s.Table, Store: s.Store, Valid: s.Valid}}
}

func (s *Scan) readDeletes(ctx context.Context, f *manifest.File) (*manifest.RowSet, error) {
	return cache.Load(s.Cache, s.deletesKey(f), func() (*manifest.RowSet, int64, error) {
		// Only the bitmaps are worth keeping.
		uncached := s.uncached()
		units, err := uncached.plan(ctx, &scanFile{File: f}, &Tally{})
		if err != nil {
			return nil, 0, err
		}
		rows := &manifest.RowSet{}
		err = fileio.WithSource(ctx, s.Store, f, func(src *fileio.Source) error {
			for _, u := range units {
				if err := uncached.collectEvents(src, u, rows); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, 0, err
		}
		return rows, rows.MemoryBytes(), nil
	})
}

// collectEvents adds to a set the identities of a unit's events that count.
func (s *Scan) collectEvents(src *fileio.Source, u unit, into *manifest.RowSet) error {
	invalid, err := s.invalidEvents(src, u)
	if err != nil {
		return err
	}
	index, err := s.runs(src, u)
	if err == nil {
		index.AddTo(into, invalid)
	}
	return err
}

// invalidEvents marks the events of a unit whose writes do not count.
func (s *Scan) invalidEvents(src *fileio.Source, u unit) (mask manifest.RowMask, err error) {
	if _, mask.Rows = u.rows(u.groups); s.Valid.HasAll(u.File) && len(u.Aborted) == 0 {
		return mask, nil
	}
	writers, err := s.columns(src, u, []int{manifest.ColWriter})
	if err == nil {
		s.Valid.DropInvalid(&mask, writers[0].(*array.Int64).Int64Values(), u.Aborted)
	}
	return mask, err
}

func (u unit) partKey(p cache.Part) cache.Key {
	return cache.Key{File: u.key, Part: p, Stripe: u.number, From: u.groups.first, To: u.groups.end}
}

// keptRows returns a unit's Chunk.Keep.
func (s *Scan) keptRows(src *fileio.Source, u unit) ([]uint32, error) {
	compute := func() ([]uint32, int64, error) {
		mask, err := s.droppedRows(src, u)
		keep := mask.Keep()
		return keep, 4 * int64(len(keep)), err
	}
	// Only a whole block under committed deletes is likely to be asked for again.
	if u.deletes == nil || u.groups != u.block || s.deletesInMemory() || !s.Valid.HasAll(u.File) {
		keep, _, err := compute()
		return keep, err
	}
	return cache.LoadLatest(s.Cache, u.partKey(cache.KeepPart), s.digest(u.deletes), compute)
}

// droppedRows marks the rows of a unit that are deleted or do not count.
func (s *Scan) droppedRows(src *fileio.Source, u unit) (manifest.RowMask, error) {
	mask, err := s.invalidEvents(src, u)
	if err != nil || u.deletes == nil && !s.deletesInMemory() {
		return mask, err
	}
	index, err := s.runs(src, u)
	if err != nil {
		return mask, err
	}
	if s.dropInMemory(&mask, index, 0); u.deletes == nil {
		return mask, nil
	}
	for _, f := range u.deletes.files {
		if f.Compacted && f.MaxWriteID >= u.MinWriteID {
			dropped, err := s.compactedMask(src.Ctx, u, index, f)
			if err != nil {
				return mask, err
			}
			mask.DropAll(dropped)
		}
	}
	recent, err := s.recentDeletes(src.Ctx, u.deletes)
	index.Drop(&mask, recent)
	return mask, err
}

// compactedMask marks the rows of a unit that one compacted file deletes. It
// is held under that file, which never outlives the unit's.
func (s *Scan) compactedMask(ctx context.Context, u unit, index *manifest.RunIndex, f *manifest.File) (manifest.RowMask, error) {
	key, deletes := u.partKey(cache.MaskPart), s.deletesKey(f)
	key.File, key.Variant = deletes.File, u.Path+"\x00"+deletes.Variant
	return cache.Load(s.Cache, key, func() (mask manifest.RowMask, bytes int64, err error) {
		rows, err := s.compactedDeletes(ctx, u.deletes, f)
		_, mask.Rows = u.rows(u.groups)
		index.Drop(&mask, rows)
		return mask, 8 * int64(len(mask.Words)), err
	})
}

// runs returns the identities of a unit's rows.
func (s *Scan) runs(src *fileio.Source, u unit) (*manifest.RunIndex, error) {
	first, rows := u.rows(u.groups)
	if u.Sequence != nil {
		return manifest.SequenceIndex(u.File, first, rows), nil
	}
	return cache.Load(s.Cache, u.partKey(cache.RunsPart), func() (*manifest.RunIndex, int64, error) {
		// The index takes the place of the columns in the cache.
		columns, err := s.uncached().columns(src, u, manifest.IdentityColumns)
		if err != nil {
			return nil, 0, err
		}
		x := manifest.NewRunIndex(u.Partition, manifest.IdentitiesOf(types.Batch{Columns: columns}))
		return x, x.Bytes(), nil
	})
}
