package table

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow/array"
)

// deleteSet is the delete deltas of one bucket of a partition. Their events
// are read when a row first needs them.
//
// What a compaction wrote is large and lasts, and what commits wrote since is
// small and grows. So the first is applied once to each unit, as a cached mask,
// and a new commit costs only the union of the second.
type deleteSet struct {
	files  []*File
	rows   int64
	newest WriteID

	mu sync.Mutex
	// recent is the union of the files that are not compacted, and compacted
	// has the rows of each that is.
	recent    *RowSet
	compacted map[*File]*RowSet

	digestOnce sync.Once
	digest     string
}

func (d *deleteSet) add(f *File) {
	if f.Rows > 0 {
		d.files, d.rows, d.newest = append(d.files, f), d.rows+f.Rows, max(d.newest, f.MaxWriteID)
	}
}

// ifReaching returns the set, or nil if it is too old to remove a row of f.
func (d *deleteSet) ifReaching(f *File) *deleteSet {
	if len(d.files) == 0 || d.newest < f.MinWriteID {
		return nil
	}
	return d
}

// recentDeletes returns the rows that the files of a set remove, but for those
// that a compaction wrote. The result must not be changed.
func (s *Scan) recentDeletes(ctx context.Context, d *deleteSet) (_ *RowSet, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.recent != nil {
		return d.recent, nil
	}
	switch files := slices.DeleteFunc(slices.Clone(d.files), func(f *File) bool { return f.Compacted }); len(files) {
	case 0:
		d.recent = &RowSet{}
	case 1:
		d.recent, err = s.readDeletes(ctx, files[0])
	default:
		key := cacheKey{file: keyOf(s.Table.ID, files[0]), part: unionPart}
		d.recent, err = cachedLatest(s.Cache, key, s.digest(d), func() (*RowSet, int64, error) {
			union := &RowSet{}
			for _, f := range files {
				rows, err := s.readDeletes(ctx, f)
				if err != nil {
					return nil, 0, err
				}
				union.Union(rows)
			}
			return union, union.bytes(), nil
		})
	}
	return d.recent, err
}

// compactedDeletes returns the rows that one compacted file of a set removes.
func (s *Scan) compactedDeletes(ctx context.Context, d *deleteSet, f *File) (_ *RowSet, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.compacted == nil {
		d.compacted = map[*File]*RowSet{}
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
			fmt.Fprintln(hash, key.file.path, key.file.size, key.file.checksum, key.variant)
		}
		d.digest = string(hash.Sum(nil))
	})
	return d.digest
}

func (s *Scan) deletesKey(f *File) cacheKey {
	key := cacheKey{file: keyOf(s.Table.ID, f), part: deletesPart}
	if !s.Valid.hasAll(f) {
		key.variant = fmt.Sprint(*s.Valid)
	}
	return key
}

// uncached returns a scan of the same table that neither reads nor fills the cache.
func (s *Scan) uncached() *Scan {
	return &Scan{ScanSpec: ScanSpec{Table: s.Table, Store: s.Store, Valid: s.Valid}}
}

func (s *Scan) readDeletes(ctx context.Context, f *File) (*RowSet, error) {
	return cached(s.Cache, s.deletesKey(f), func() (*RowSet, int64, error) {
		// Only the bitmaps are worth keeping.
		uncached := s.uncached()
		units, err := uncached.plan(ctx, &scanFile{File: f}, &Tally{})
		if err != nil {
			return nil, 0, err
		}
		rows := &RowSet{}
		err = withSource(ctx, s.Store, f, func(src *source) error {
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
		return rows, rows.bytes(), nil
	})
}

// collectEvents adds to a set the identities of a unit's events that count.
func (s *Scan) collectEvents(src *source, u unit, into *RowSet) error {
	invalid, err := s.invalidEvents(src, u)
	if err != nil {
		return err
	}
	index, err := s.runs(src, u)
	if err != nil {
		return err
	}
	for _, g := range index.groups {
		key := index.series(g)
		for _, r := range index.runs[g.from:g.to] {
			if r.n > 1 && invalid.words == nil {
				into.grow(key).AddRange(uint64(r.first), uint64(r.end()))
				continue
			}
			for i := range r.n {
				if !invalid.dropped(int(r.at + i)) {
					into.grow(key).Add(uint64(r.first + int64(i)))
				}
			}
		}
	}
	return nil
}

// invalidEvents marks the events of a unit whose writes do not count.
func (s *Scan) invalidEvents(src *source, u unit) (mask rowMask, err error) {
	if _, mask.rows = u.rows(u.groups); s.Valid.hasAll(u.File) && len(u.Aborted) == 0 {
		return mask, nil
	}
	writers, err := s.columns(src, u, []int{colWriter})
	if err == nil {
		s.Valid.dropInvalid(&mask, writers[0].(*array.Int64).Int64Values(), u.Aborted)
	}
	return mask, err
}

func (u unit) partKey(p part) cacheKey {
	return cacheKey{file: u.key, part: p, stripe: u.number, from: u.groups.first, to: u.groups.end}
}

// keptRows returns a unit's Chunk.Keep.
func (s *Scan) keptRows(src *source, u unit) ([]uint32, error) {
	compute := func() ([]uint32, int64, error) {
		mask, err := s.droppedRows(src, u)
		keep := mask.keep()
		return keep, 4 * int64(len(keep)), err
	}
	// Only a whole block under committed deletes is likely to be asked for again.
	if u.deletes == nil || u.groups != u.block || s.deletesInMemory() || !s.Valid.hasAll(u.File) {
		keep, _, err := compute()
		return keep, err
	}
	return cachedLatest(s.Cache, u.partKey(keepPart), s.digest(u.deletes), compute)
}

// droppedRows marks the rows of a unit that are deleted or do not count.
func (s *Scan) droppedRows(src *source, u unit) (rowMask, error) {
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
			dropped, err := s.compactedMask(src.ctx, u, index, f)
			if err != nil {
				return mask, err
			}
			mask.dropAll(dropped)
		}
	}
	recent, err := s.recentDeletes(src.ctx, u.deletes)
	index.drop(&mask, recent)
	return mask, err
}

// compactedMask marks the rows of a unit that one compacted file deletes. It
// is held under that file, which never outlives the unit's.
func (s *Scan) compactedMask(ctx context.Context, u unit, index *runIndex, f *File) (rowMask, error) {
	key, deletes := u.partKey(maskPart), s.deletesKey(f)
	key.file, key.variant = deletes.file, u.Path+"\x00"+deletes.variant
	return cached(s.Cache, key, func() (mask rowMask, bytes int64, err error) {
		rows, err := s.compactedDeletes(ctx, u.deletes, f)
		_, mask.rows = u.rows(u.groups)
		index.drop(&mask, rows)
		return mask, 8 * int64(len(mask.words)), err
	})
}
