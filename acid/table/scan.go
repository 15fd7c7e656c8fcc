package table

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"acidgate/acid/catalog"
	"acidgate/sql/types"
	"acidgate/storage"
)

// ScanSpec says what a scan reads.
type ScanSpec struct {
	Table *catalog.Table
	Store storage.Store
	Cache *Cache
	// Partitions yields the committed files of the snapshot, by partition. It
	// may be nil, and is run once, by NewScan.
	Partitions iter.Seq2[string, []*File]
	// SkippedPartitions is how many the caller has already left out, for Stats.
	SkippedPartitions int
	// Buffer is the snapshot's commits that lie in no file yet.
	Buffer Buffer
	// Pending is the reading transaction's own changes, or nil.
	Pending *View
	Filters []catalog.Filter
	// Valid says whose events count, where a file holds those of several
	// writes. With nil, all do.
	Valid *ValidWriteIDs
}

// Scan is the rows of a table in one snapshot. It holds no open file, and may
// be opened any number of times, also at once.
type Scan struct {
	ScanSpec
	predicates predicates
	// typeNames spells the type of each column, for the keys of the cache.
	typeNames func() []string
	// files are those that hold rows and are not skipped, oldest first.
	files []scanFile
	// deletedBuffered is the numbers of the deleted rows in Pending's buffer.
	deletedBuffered *roaring64.Bitmap
	buffered        bufferScan
	rows            int64
	// stats counts what NewScan decided.
	stats Stats
}

// scanFile is a file, and the delete events that may apply to it, or nil.
type scanFile struct {
	*File
	deletes *deleteSet
}

// Chunk is some rows of a scan. At least one is kept.
type Chunk struct {
	types.Batch
	// Keep lists the rows that count, in order; nil means all. Like the
	// columns, it may be shared, and must not be changed.
	Keep []uint32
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
func (s *Scan) storeOf(f *File) storage.Store {
	if s.Pending != nil && s.Pending.store != nil && strings.HasPrefix(f.Path, stagingPrefix) {
		return s.Pending.store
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
}

// NewScan chooses the partitions, buckets and files to read. It reads nothing.
func NewScan(spec ScanSpec) (*Scan, error) {
	if spec.Pending == nil {
		spec.Pending = &View{}
	}
	s := &Scan{ScanSpec: spec, predicates: newPredicates(spec.Table, spec.Filters)}
	s.stats.Partitions.Skipped = int64(spec.SkippedPartitions)
	s.typeNames = sync.OnceValue(func() (names []string) {
		for _, c := range spec.Table.Columns {
			names = append(names, cacheVariant(&c)+spec.Table.Properties[calendarKey])
		}
		return names
	})
	buckets := s.predicates.buckets(spec.Table)
	for name, files := range s.visibleFiles() {
		wanted, err := s.predicates.admitPartition(s.Table, name)
		if err != nil {
			return nil, err
		}
		if s.stats.Partitions.count(wanted) {
			s.addPartition(files, buckets)
		}
	}
	slices.SortFunc(s.files, func(a, b scanFile) int {
		if a.MaxWriteID != b.MaxWriteID {
			return cmp.Compare(a.MaxWriteID, b.MaxWriteID)
		}
		return cmp.Or(cmp.Compare(a.Statement, b.Statement), cmp.Compare(a.Path, b.Path))
	})
	for _, b := range s.Pending.buffer {
		s.rows += int64(b.Rows)
	}
	if len(s.Pending.buffer) > 0 {
		s.deletedBuffered = provisionalRows(s.Pending.deleted)
	}
	return s, s.addBuffer()
}

// visibleFiles yields each partition's committed files, unless the transaction
// has replaced them, with its spilled ones.
func (s *Scan) visibleFiles() iter.Seq2[string, []*File] {
	return func(yield func(string, []*File) bool) {
		spilled := map[string][]*File{}
		for _, f := range s.Pending.files {
			spilled[f.Partition] = append(spilled[f.Partition], f)
		}
		if s.Partitions != nil {
			for name, files := range s.Partitions {
				if s.Pending.replaced[name] {
					files = nil
				}
				files = append(slices.Clip(files), spilled[name]...)
				delete(spilled, name)
				if !yield(name, files) {
					return
				}
			}
		}
		for name, files := range spilled {
			if !yield(name, files) {
				return
			}
		}
	}
}

// addPartition adds the files of one partition that can hold a wanted row.
func (s *Scan) addPartition(files []*File, wanted map[int]bool) {
	// The rows of a table without buckets may be deleted from any file.
	bucketOf := func(f *File) int {
		if s.Table.Bucketing == nil {
			return 0
		}
		return f.Bucket
	}
	type bucket struct {
		deletes deleteSet
		counted bool
		// rows are in the files that are read, and allRows in all.
		rows, allRows int64
	}
	buckets := map[int]*bucket{}
	for _, f := range files {
		b := buckets[bucketOf(f)]
		if b == nil {
			b = &bucket{}
			buckets[bucketOf(f)] = b
		}
		if f.Kind == DeleteDelta {
			b.deletes.add(f)
		}
	}
	for _, f := range files {
		if f.Kind == DeleteDelta || f.Rows == 0 {
			continue
		}
		b, read := buckets[bucketOf(f)], wanted == nil || wanted[f.Bucket]
		if !b.counted {
			b.counted = true
			s.stats.Buckets.count(read)
		}
		b.allRows += f.Rows
		if read && s.stats.Files.count(s.predicates.admitFile(f)) {
			b.rows += f.Rows
			s.files = append(s.files, scanFile{f, b.deletes.ifReaching(f)})
		}
	}
	for _, b := range buckets {
		if b.rows > 0 {
			s.stats.DeleteFiles += int64(len(b.deletes.files))
			s.rows += max(1, b.rows-int64(float64(b.deletes.rows)*float64(b.rows)/float64(b.allRows)))
		}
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
