package write

import (
	"cmp"
	"slices"

	"acidgate/acid/memtable"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
)

// A commit with more than either of these is worth files of its own.
const (
	maxMemtableEvents = 1024
	maxMemtableBytes  = 256 << 10
)

// MemtableWrite returns the changes as a write for the memtable, without its ID and
// Version; or nil if they are too many, or replace a partition.
func (p *Set) MemtableWrite() (*memtable.Write, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.spills)+len(p.replaced) > 0 || p.bytes > maxMemtableBytes || p.next > maxMemtableEvents || p.next+p.deleted.Len() > maxMemtableEvents {
		return nil, nil
	}
	batches, order := p.batches, func(_, _ int32) int { return 0 }
	if isSorted(p.table) && p.next > 1 && len(batches) > 0 {
		all, err := join(batches, len(p.table.DataColumns()))
		if err != nil {
			return nil, err
		}
		batches, order = []scan.RoutedBatch{all}, rowOrder(p.table, all.Batch)
	}
	inserts := make([]memtable.Insert, 0, p.next)
	for _, b := range batches {
		for i := range b.Rows {
			if id := b.Identity(p.router.names, i); !p.deleted.Contains(id) {
				inserts = append(inserts, memtable.Insert{Slot: manifest.Slot{Partition: id.Partition, Bucket: int(b.Buckets[i])}, Columns: b.Columns, Place: i})
			}
		}
	}
	slices.SortStableFunc(inserts, func(a, b memtable.Insert) int {
		return cmp.Or(manifest.CompareSlots(a.Slot, b.Slot), order(int32(a.Place), int32(b.Place)))
	})
	return memtable.NewWrite(p.table, inserts, &p.deleted)
}
