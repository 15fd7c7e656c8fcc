// Package write makes a table's files: from a transaction's write set, from the
// memtable, and in a compaction from other files.
//
// What it writes is Hive 3's full-ACID layout, so a reader that only lists directories
// sees the same rows as a scan of the file list. The caller hands out the write ids.
package write

import (
	"maps"
	"slices"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/table/schema"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
)

// maxBatchesBytes keeps the batches within Arrow's 32-bit offsets.
const maxBatchesBytes = 1<<31 - 1<<20

// Set is one transaction's uncommitted changes to one table. It is safe
// for concurrent use.
//
// Inserted rows are numbered in the order of their arrival. The newest lie in
// the batches, where a row's identity has the provisional write id, and that
// number as its row id. Spill sorts the batches into staged files, which gives
// the rows their final identities. It keeps a map from the numbers to these if
// a Mark or a WriteSet could still refer to one.
//
// Deletes and replacements are entries in a log. So a Mark is a row number and
// a length of the log, and rolling back cuts both. A spill that lies across
// the cut is kept, and its later rows count as deleted.
//
// WriteFiles writes the batches without their deleted rows, moves the spills into
// place, and writes delete events for the rest. A base, like a classic table's
// write, has one file a bucket, so there the spills are copied into that file.
type Set struct {
	store storage.Store

	mu     sync.Mutex
	table  *catalog.Table
	router router
	// batches is only ever appended to in place, since views share it.
	batches []scan.RoutedBatch
	bytes   int64
	// next is the number of the next row.
	next int64
	// observed says that a Mark or a WriteSet has seen a row of the batches.
	observed bool
	spills   []*spill
	log      []change
	growths  []growth
	// deleted and replaced are the sum of the log and of the spills' dropped rows.
	deleted  manifest.RowSet
	replaced map[string]bool
	// view is the last one given out, while nothing has changed since.
	view *scan.WriteSet

	// staged has every path that a spill has taken.
	staged []string
}

// change is an entry of the log. It holds only what no earlier entry holds.
type change struct {
	deleted  *manifest.RowSet
	replaced []string
}

// Mark is a state that a Set can return to. The zero Mark is its start.
type Mark struct {
	row     int64
	changes int
}

// NewSet returns an empty set of changes to a table that passes CheckLayout.
func NewSet(t *catalog.Table, store storage.Store) *Set {
	return &Set{table: t, store: store, replaced: map[string]bool{}}
}

// SetTable takes another definition with the same columns and bucketing, but for
// the scales of elastic ones. It is 22003 if the rows do not fit those.
func (p *Set) SetTable(t *catalog.Table) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.follow(t)
}

// Insert adds rows that have all the table's columns, and returns the names of
// their partitions. Elastic columns grow to hold them. On an error it adds none.
func (p *Set) Insert(batch types.Batch) ([]string, error) {
	if batch.Rows == 0 {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	t, err := schema.Stretched(p.table, batch)
	if err == nil {
		batch, err = schema.Conformed(t, batch)
	}
	if err != nil {
		return nil, err
	}
	routed, partitions, err := p.router.route(t, batch)
	if err != nil {
		return nil, err
	}
	if p.bytes+routed.Bytes > maxBatchesBytes {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "more than 2 GB of rows for table %q are in memory at once", p.table.Name)
	}
	if t != p.table {
		if err := p.follow(t); err != nil {
			return nil, err
		}
		p.growths = append(p.growths, growth{p.next, t.Columns})
	}
	routed.First = p.next
	p.batches = coalesce(append(p.batches, routed))
	p.next += int64(batch.Rows)
	p.bytes += routed.Bytes
	p.view = nil
	return partitions, nil
}

// Delete removes rows by the identities that scans gave them, whether they are
// committed or were inserted here.
func (p *Set) Delete(rows *manifest.RowSet) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.record(change{deleted: rows.Clone()})
}

// Replace empties partitions of their committed rows, and of the rows that
// were inserted here before a mark. A table without partitions has one, "".
func (p *Set) Replace(partitions []string, since Mark) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, named := change{deleted: &manifest.RowSet{}}, map[string]bool{}
	for _, name := range partitions {
		if !named[name] && !p.replaced[name] {
			c.replaced = append(c.replaced, name)
		}
		named[name] = true
	}
	for _, s := range p.spills {
		s.collect(c.deleted, s.from, since.row, func(name string) bool { return named[name] })
	}
	for _, b := range p.batches {
		for i := 0; i < b.Rows && b.First+int64(i) < since.row; i++ {
			if id := b.Identity(p.router.names, i); named[id.Partition] {
				c.deleted.Add(id)
			}
		}
	}
	p.record(c)
}

// record takes over a change, and logs what is new in it.
func (p *Set) record(c change) {
	p.settle(c.deleted)
	c.deleted.Subtract(&p.deleted)
	if c.deleted.Empty() && len(c.replaced) == 0 {
		return
	}
	p.deleted.Union(c.deleted)
	for _, name := range c.replaced {
		p.replaced[name] = true
	}
	p.log, p.view = append(p.log, c), nil
}

// Mark returns the present state.
func (p *Set) Mark() Mark {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observed = p.observed || len(p.batches) > 0
	return Mark{p.next, len(p.log)}
}

// RollbackTo undoes all that came after a mark. Later marks become invalid.
func (p *Set) RollbackTo(m Mark) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.view = nil
	for _, c := range p.log[m.changes:] {
		p.deleted.Subtract(c.deleted)
		for _, name := range c.replaced {
			delete(p.replaced, name)
		}
	}
	p.log = slices.Delete(p.log, m.changes, len(p.log))

	p.batches, p.bytes = truncate(p.batches, m.row)
	p.next = m.row
	for len(p.spills) > 0 {
		s := p.spills[len(p.spills)-1]
		if s.from < m.row {
			s.collect(&s.dropped, m.row, s.to, func(string) bool { return true })
			p.deleted.Union(&s.dropped)
			p.next = max(p.next, s.to)
			break
		}
		p.deleted.Subtract(&s.dropped)
		p.spills = p.spills[:len(p.spills)-1]
	}
	// A spill that is kept still has its later rows, which scans must be able to decode.
	p.growths = slices.DeleteFunc(p.growths, func(g growth) bool { return g.row >= p.next })
}

// View returns the present contents.
func (p *Set) View() *scan.WriteSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observed = p.observed || len(p.batches) > 0
	if p.view == nil {
		p.view = &scan.WriteSet{
			Batches: p.batches, Partitions: p.router.names, Files: p.spilledFiles(),
			Deleted: p.deleted.Clone(), Replaced: maps.Clone(p.replaced), Store: p.store,
		}
	}
	return p.view
}

// Bytes returns the memory that Spill would free. While it runs, Spill or
// WriteFiles needs as much again.
func (p *Set) Bytes() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bytes
}

// Empty reports whether there is no change.
func (p *Set) Empty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.next == 0 && len(p.log) == 0
}

// Replaced returns the names of the partitions that are replaced, sorted.
func (p *Set) Replaced() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.replaced))
}

// Deleted returns the committed rows that Delete has removed.
func (p *Set) Deleted() *manifest.RowSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.committed(&p.deleted)
}

// Committed returns those of the rows that were not inserted here.
func (p *Set) Committed(rows *manifest.RowSet) *manifest.RowSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.committed(rows)
}

func (p *Set) committed(rows *manifest.RowSet) *manifest.RowSet {
	return rows.Where(func(key manifest.Series) bool {
		return key.WriteID != manifest.Provisional &&
			!slices.ContainsFunc(p.spills, func(s *spill) bool { return s.writeID == key.WriteID })
	})
}

// Hides reports whether the changes remove any of these committed rows.
func (p *Set) Hides(rows *manifest.RowSet) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key := range rows.Bitmaps() {
		if p.replaced[key.Partition] {
			return true
		}
	}
	return p.deleted.Intersects(rows)
}

// HasDeleted reports whether any of the rows is deleted here. A scan may have named them
// before a spill, so it gives them their final identities.
func (p *Set) HasDeleted(rows *manifest.RowSet) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.settle(rows)
	return p.deleted.Intersects(rows)
}

// InsertedSince reports whether any of the rows, as a scan has just named them,
// was inserted after the mark.
func (p *Set) InsertedSince(m Mark, rows *manifest.RowSet) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if numbers := manifest.ProvisionalRows(rows); numbers != nil && int64(numbers.Maximum()) >= m.row {
		return true
	}
	var spilled manifest.RowSet
	for _, s := range p.spills {
		s.collect(&spilled, m.row, s.to, func(string) bool { return true })
	}
	return spilled.Intersects(rows)
}
