package scan

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage/arena"
)

// Deleted rows.
//
// The delete deltas that apply to a unit become one mask of its rows, which the cache keeps. A commit
// only adds to their list, so the next mask starts from the last, and costs only the new deltas.
// The deletes of the memtable and of the write set come on top, for each scan or row anew.

// deleteSet is the delete deltas of one bucket of a partition, in the order of their commits.
type deleteSet struct {
	files  []*manifest.File
	rows   int64
	newest manifest.WriteID

	// digests has that of the first n files at n.
	digestOnce sync.Once
	digests    []digest
}

func (d *deleteSet) add(f *manifest.File) {
	if f.Rows > 0 {
		d.files, d.rows, d.newest = append(d.files, f), d.rows+f.Rows, max(d.newest, f.MaxWriteID)
	}
}

// ifReaching returns the set, or nil if it is too old to remove a row of f.
func (d *deleteSet) ifReaching(f *manifest.File) *deleteSet {
	if d == nil || len(d.files) == 0 || d.newest < f.MinWriteID {
		return nil
	}
	return d
}

// digest tells a list of delete deltas from any other, while the process lives.
type digest [2]uint64

var digestSeeds = [...]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func chain[T comparable](before digest, next T) (d digest) {
	type link struct {
		before digest
		next   T
	}
	for i, seed := range digestSeeds {
		d[i] = maphash.Comparable(seed, link{before, next})
	}
	return d
}

// digestsOf must always be given the same arguments.
func (d *deleteSet) digestsOf(t *catalog.Table, valid *manifest.ValidWriteIDs) []digest {
	d.digestOnce.Do(func() {
		d.digests = make([]digest, len(d.files)+1)
		for i, f := range d.files {
			d.digests[i+1] = chain(d.digests[i], deletesKey(t, f, valid))
		}
	})
	return d.digests
}

func (s *Scan) digest(d *deleteSet) digest { return d.digestsOf(s.Table, s.Valid)[len(d.files)] }

// maxMasks is how many masks of a unit are kept, for snapshots of different ages.
const maxMasks = 3

// masks are those of one unit, the last made first. They never change.
type masks []appliedMask

// appliedMask is a unit's mask under the first so many files of a set.
type appliedMask struct {
	manifest.RowMask
	files  int
	digest digest
}

// best returns the mask that has the most files of a set applied, or nil.
func (m masks) best(digests []digest) (best *appliedMask) {
	for i := range m {
		if a := &m[i]; a.files < len(digests) && a.digest == digests[a.files] && (best == nil || a.files > best.files) {
			best = a
		}
	}
	return best
}

func (s *Scan) maskKey(u unit) cache.Key {
	key := u.partKey(cache.MaskPart)
	key.Variant = validVariant(u.File, s.Valid)
	return key
}

// deadRows marks the rows of a unit that delete deltas remove, or that do not count. The mask is
// shared, and must not be changed.
func (s *Scan) deadRows(src *fileio.Source, u unit) (mask manifest.RowMask, err error) {
	if u.deletes == nil {
		return s.invalidEvents(src, u)
	}
	key, digests, applied := s.maskKey(u), u.deletes.digestsOf(s.Table, s.Valid), 0
	held, _ := cache.Get[masks](s.Cache, key)
	if best := held.best(digests); best != nil {
		mask, applied = best.RowMask, best.files
	} else if mask, err = s.invalidEvents(src, u); err != nil {
		return mask, err
	}
	if applied == len(u.deletes.files) {
		return mask, nil
	}
	reaching, err := s.deletions.reaching(src.Ctx, s, u.scanFile, applied)
	if err != nil {
		return mask, err
	}
	if len(reaching) > 0 {
		index, err := s.runs(src, u)
		if err != nil {
			return mask, err
		}
		mask.Words = slices.Clone(mask.Words)
		for _, d := range reaching {
			d.Drop(&mask, index)
		}
	}
	held = append(masks{{mask, len(u.deletes.files), s.digest(u.deletes)}}, held[:min(len(held), maxMasks-1)]...)
	s.Cache.Put(key, held, int64(len(held)*(mask.Rows/8+64)))
	return mask, nil
}

// loadedDeletions has what one scan has read of each set's files, so that it reads none twice
// however small the cache is. A nil one keeps nothing.
type loadedDeletions struct{ sets sync.Map }

type loadedSet struct {
	mu    sync.Mutex
	files []*manifest.Deletions
}

// reaching returns the deletions that may name a row of f, from a place in its set on.
func (l *loadedDeletions) reaching(ctx context.Context, s *Scan, f *scanFile, from int) (reaching []*manifest.Deletions, err error) {
	set := new(loadedSet)
	if l != nil {
		entry, _ := l.sets.LoadOrStore(f.deletes, set)
		set = entry.(*loadedSet)
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	if set.files == nil {
		set.files = make([]*manifest.Deletions, len(f.deletes.files))
	}
	var unread []int
	for i := from; i < len(set.files); i++ {
		if set.files[i] == nil && f.deletes.files[i].MaxWriteID >= f.MinWriteID {
			unread = append(unread, i)
		}
	}
	err = sideBySide(ctx, len(unread), s.filesAtOnce(), func(i int) (err error) {
		set.files[unread[i]], err = s.readDeletes(ctx, f.deletes.files[unread[i]])
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, d := range set.files[from:] {
		if d != nil && d.Reach(f.File) {
			reaching = append(reaching, d)
		}
	}
	return reaching, nil
}

// validVariant spells the valid write ids, if they leave out an event of the file.
func validVariant(f *manifest.File, valid *manifest.ValidWriteIDs) string {
	if valid.HasAll(f) {
		return ""
	}
	return fmt.Sprint(*valid)
}

func deletesKey(t *catalog.Table, f *manifest.File, valid *manifest.ValidWriteIDs) cache.Key {
	return cache.Key{File: cache.FileKeyOf(t.ID, f), Part: cache.DeletesPart, Variant: validVariant(f, valid)}
}

// uncached returns a scan of the same table that neither reads nor fills the cache.
func (s *Scan) uncached() *Scan {
	return &Scan{Spec: Spec{Table: s.Table, Store: s.Store, Valid: s.Valid}}
}

func (s *Scan) readDeletes(ctx context.Context, f *manifest.File) (*manifest.Deletions, error) {
	return cache.LoadOnce(ctx, s.Cache, deletesKey(s.Table, f, s.Valid), func() (*manifest.Deletions, int64, error) {
		// Only the row ids are worth keeping.
		uncached, rows := s.uncached(), manifest.NewDeletions(f.Partition)
		err := uncached.eachUnit(ctx, &scanFile{File: f}, func(src *fileio.Source, u unit) error { return uncached.collectEvents(src, u, rows) })
		if err != nil {
			return nil, 0, err
		}
		return rows, rows.Finish(), nil
	})
}

// collectEvents adds to a set the identities of a unit's events that count.
func (s *Scan) collectEvents(src *fileio.Source, u unit, into *manifest.Deletions) error {
	invalid, err := s.invalidEvents(src, u)
	if err != nil {
		return err
	}
	index, err := s.runs(src, u)
	if err == nil {
		into.Add(index, invalid)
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
func (s *Scan) keptRows(src *fileio.Source, u unit, memory *arena.Arena) ([]uint32, error) {
	// Only a whole block under committed deletes is likely to be asked for again.
	if u.deletes == nil || u.groups != u.block || s.deletesInMemory() || !s.Valid.HasAll(u.File) {
		mask, err := s.droppedRows(src, u)
		return mask.KeepIn(memory), err
	}
	return cachedJoined(s.Cache, u.partKey(cache.KeepPart), nil, s.digest(u.deletes), func() ([]uint32, int64, error) {
		mask, err := s.deadRows(src, u)
		keep := mask.Keep()
		return keep, 4 * int64(len(keep)), err
	})
}

// deletesInMemory reports whether rows of files are deleted that no file says are.
func (s *Scan) deletesInMemory() bool { return s.memtable.DeletesFromFiles() || !s.ownDeletes.Empty() }

// droppedRows marks the rows of a unit that are deleted or do not count.
func (s *Scan) droppedRows(src *fileio.Source, u unit) (manifest.RowMask, error) {
	mask, err := s.deadRows(src, u)
	if err != nil || !s.deletesInMemory() {
		return mask, err
	}
	index, err := s.runs(src, u)
	if err != nil {
		return mask, err
	}
	mask.Words = slices.Clone(mask.Words)
	index.DropListed(&mask, s.memtableDeletes()[u.Partition])
	index.Drop(&mask, s.ownDeletes)
	return mask, nil
}

// runs returns the identities of a unit's rows.
func (s *Scan) runs(src *fileio.Source, u unit) (*manifest.RunIndex, error) {
	first, rows := u.rows(u.groups)
	if u.Sequence != nil {
		return manifest.SequenceIndex(u.File, first, rows), nil
	}
	return cache.LoadOnce(src.Ctx, s.Cache, u.partKey(cache.RunsPart), func() (*manifest.RunIndex, int64, error) {
		// The index takes the place of the columns in the cache.
		columns, err := s.uncached().columns(src, u, manifest.IdentityColumns)
		if err != nil {
			return nil, 0, err
		}
		x := manifest.NewRunIndex(u.Partition, manifest.IdentitiesOf(types.Batch{Columns: columns}))
		return x, x.Bytes(), nil
	})
}
