package write

import (
	"slices"

	"acidgate/acid/memtable"
	"acidgate/sql/types"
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
	arranged, err := p.arrange(&p.deleted)
	if err != nil {
		return nil, err
	}
	var data types.Batch
	if len(arranged.rows) > 0 {
		if data, err = arranged.joined(); err != nil {
			return nil, err
		}
	}
	for _, rows := range arranged.rows {
		if isSorted(p.table) && len(rows) > 1 {
			slices.SortFunc(rows, rowOrder(p.table, data))
		}
	}
	return memtable.NewWrite(p.table, data, arranged.rows, &p.deleted)
}
