// Package scan reads the rows that a table has in one snapshot: those of its files,
// its memtable and a transaction's write set, less those that are deleted.
//
// It knows nothing of transactions. The caller says which files the snapshot has.
package scan

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/sql/types"
	"acidgate/storage"
)

// Spec says what a scan reads.
type Spec struct {
	Table *catalog.Table
	Store storage.Store
	Cache *cache.Cache
	// Ahead is what a remote store may be read ahead by. With nil, it is not.
	Ahead *fileio.Allowance
	// Partitions yields the committed files of the snapshot, by partition. It
	// may be nil, and is run once, by New.
	Partitions iter.Seq2[string, []*manifest.File]
	// SkippedPartitions is how many the caller has already left out, for Stats.
	SkippedPartitions int
	// Memtable is the snapshot's commits that lie in no file yet.
	Memtable memtable.Memtable
	// WriteSet is the reading transaction's own changes, or nil.
	WriteSet *WriteSet
	Filters  []catalog.Filter
	// Valid says whose events count, where a file holds those of several
	// writes. With nil, all do.
	Valid *manifest.ValidWriteIDs
}

// Scan is the rows of a table in one snapshot. It holds no open file, and may
// be opened any number of times, also at once.
type Scan struct {
	Spec
	predicates predicates
	// rowFilters are those that a pass from Feed has yet to apply.
	rowFilters []rowFilter
	// sifted is nil unless the scan comes from Sift.
	sifted *sifted
	// typeNames spells the type of each column, for the keys of the cache.
	typeNames func() []string
	// segments are those that hold rows and are not skipped, oldest first. files are the first of them.
	segments []segment
	files    []scanFile
	memtable memtable.View
	// ownDeletes are the write set's, and memtableDeletes the memtable's of the rows of files.
	ownDeletes      *manifest.RowSet
	memtableDeletes func() map[string][]manifest.Identity
	// deletedProvisional is the numbers of the deleted rows in the write set's batches.
	deletedProvisional *roaring64.Bitmap
	deletions          *loadedDeletions
	// metadata keeps footers and stripes in place of a cache that is off, since each step of a statement needs them.
	metadata *cache.Cache
	// rows estimates all the rows, and memoryRows counts those that lie in no file.
	rows, memoryRows int64
	// partitions are those that are not skipped.
	partitions []partition
	// stats counts what New decided.
	stats Stats
}

const metadataBytes = 4 << 20

type partition struct {
	name  string
	files []*manifest.File
	// segments and deletes are from fileSegments, once the partition has been chosen.
	segments []scanFile
	deletes  map[int]*deleteSet
}

// Chunk is some rows of a scan. At least one is kept.
type Chunk struct {
	types.Batch
	// Keep lists the rows that count, in order; nil means all. Like the
	// columns, it may be shared, and must not be changed.
	Keep []uint32
}

// row returns the place of the ith row that counts.
func (c Chunk) row(i int) uint32 {
	if c.Keep != nil {
		return c.Keep[i]
	}
	return uint32(i)
}

// Kept returns the rows that count.
func (c Chunk) Kept() types.Batch {
	if c.Keep == nil {
		return c.Batch
	}
	indices := make([]int32, len(c.Keep))
	for i, row := range c.Keep {
		indices[i] = int32(row)
	}
	return c.Take(indices)
}

// storeOf returns the store that holds a file. Spills lie where the table is
// now, which is not where a snapshot from before a move has its files.
func (s *Scan) storeOf(f *manifest.File) storage.Store {
	if s.WriteSet != nil && s.WriteSet.Store != nil && strings.HasPrefix(f.Path, hive.StagingPrefix) {
		return s.WriteSet.Store
	}
	return s.Store
}

// Tally counts the things of one kind that a scan reads and skips.
type Tally struct{ Read, Skipped int64 }

func (t *Tally) count(read bool) bool {
	if read {
		t.Read++
	} else {
		t.Skipped++
	}
	return read
}

// Stats says what a scan to the end reads and skips. Each level counts within
// what the level above reads: the buckets that have files in the partitions
// that are read, and so on. Files are those with rows, not delete deltas.
type Stats struct {
	Partitions, Buckets, Files, RowGroups Tally
	// DeleteFiles is how many files of delete deltas apply.
	DeleteFiles int64
	// Indexes is how many indexes of files a search used. Its RowGroups are those that it read for want of one.
	Indexes int64
}

// New chooses the partitions, buckets and files to read. It reads nothing.
func New(spec Spec) (*Scan, error) {
	if spec.WriteSet == nil {
		spec.WriteSet = &WriteSet{}
	}
	s := &Scan{Spec: spec, predicates: newPredicates(spec.Table, spec.Filters), typeNames: typeNamesOf(spec.Table)}
	s.rowFilters, s.deletions = rowFilters(s.predicates.data), new(loadedDeletions)
	if s.Cache == nil {
		s.metadata = cache.New(metadataBytes)
	}
	if err := s.chooseFiles(s.visibleFiles(), int64(spec.SkippedPartitions)); err != nil {
		return nil, err
	}
	inFiles := s.rows
	if s.WriteSet.Deleted != nil {
		s.ownDeletes = s.WriteSet.Deleted.Clone()
	}
	if err := s.addMemtable(); err != nil {
		return nil, err
	}
	s.addWriteSet()
	s.memoryRows = s.rows - inFiles
	return s, nil
}

// chooseFiles makes segments of those files of some partitions that can hold a wanted row.
func (s *Scan) chooseFiles(partitions iter.Seq[partition], skipped int64) error {
	s.stats.Partitions.Skipped = skipped
	buckets := s.predicates.buckets(s.Table)
	for p := range partitions {
		wanted, err := s.predicates.admitPartition(s.Table, p.name)
		if err != nil {
			return err
		}
		if s.stats.Partitions.count(wanted) {
			if p.deletes == nil {
				p.segments, p.deletes = fileSegments(s.Table, p.files)
			}
			s.partitions = append(s.partitions, p)
			s.addPartition(p, buckets)
		}
	}
	slices.SortFunc(s.files, func(a, b scanFile) int {
		if a.MaxWriteID != b.MaxWriteID {
			return cmp.Compare(a.MaxWriteID, b.MaxWriteID)
		}
		return cmp.Or(cmp.Compare(a.Statement, b.Statement), strings.Compare(a.Path, b.Path))
	})
	for i := range s.files {
		s.segments = append(s.segments, &s.files[i])
	}
	return nil
}

// visibleFiles yields each partition's committed files, unless the transaction
// has replaced them, with its spilled ones.
func (s *Scan) visibleFiles() iter.Seq[partition] {
	return func(yield func(partition) bool) {
		spilled := map[string][]*manifest.File{}
		for _, f := range s.WriteSet.Files {
			spilled[f.Partition] = append(spilled[f.Partition], f)
		}
		if s.Partitions != nil {
			for name, files := range s.Partitions {
				if s.WriteSet.Replaced[name] {
					files = nil
				}
				files = append(slices.Clip(files), spilled[name]...)
				delete(spilled, name)
				if !yield(partition{name: name, files: files}) {
					return
				}
			}
		}
		for name, files := range spilled {
			if !yield(partition{name: name, files: files}) {
				return
			}
		}
	}
}

// addPartition adds the files of one partition that can hold a wanted row.
func (s *Scan) addPartition(p partition, wanted map[int]bool) {
	// read counts the rows of a bucket's files that are read.
	type rowCount struct{ read, all int64 }
	buckets := map[int]rowCount{}
	s.files = slices.Grow(s.files, len(p.segments))
	for i := range p.segments {
		f := &p.segments[i]
		bucket, read := deleteBucket(s.Table, f.File), wanted == nil || wanted[f.Bucket]
		rows := buckets[bucket]
		if rows.all == 0 {
			s.stats.Buckets.count(read)
		}
		if rows.all += f.Rows; read && s.stats.Files.count(f.mayMatch(s)) {
			rows.read, s.files = rows.read+f.Rows, append(s.files, *f)
		}
		buckets[bucket] = rows
	}
	for bucket, rows := range buckets {
		if d := p.deletes[bucket]; d != nil && rows.read > 0 {
			s.stats.DeleteFiles += int64(len(d.files))
			rows.read = max(1, rows.read-int64(float64(d.rows)*float64(rows.read)/float64(rows.all)))
		}
		s.rows += rows.read
	}
}

// Rows estimates how many rows the scan returns.
func (s *Scan) Rows() int64 { return s.rows }

// Stats reads the footers and indexes that the scan needs, but no data.
func (s *Scan) Stats(ctx context.Context) (Stats, error) {
	stats := s.stats
	for i := range s.files {
		if _, err := s.plan(ctx, &s.files[i], &stats.RowGroups); err != nil {
			return Stats{}, err
		}
	}
	return stats, nil
}
