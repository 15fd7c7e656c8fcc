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
	"sync/atomic"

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
	// indexBytes is the memory of the indexes that look-ups have built on the batches.
	indexBytes atomic.Int64
	// next is the number of the next row.
	next int64
	// observed says that a Mark or a WriteSet has seen a row of the batches.
	observed bool
	spills   []*spill
	// spilled and dropped are the files and the dropped rows of all the spills.
	spilled []*manifest.File
	dropped []*manifest.RowSet
	log     []change
	growths []growth
	// deleted and replaced are the sum of the log and of the spills' dropped rows. Views
	// share replaced, so a change makes a new one.
	deleted  manifest.RowSet
	replaced map[string]bool
	// edits counts the changes to deleted.
	edits int64
	// view is the last one given out, while nothing has changed since.
	view *scan.WriteSet

	// staged has every path that a spill has taken.
	staged []string
}

// change is an entry of the log. It holds only what no earlier entry holds, and never changes.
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
	return &Set{table: t, store: store}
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
	routed.Indexes.ChargeTo(&p.indexBytes)
	p.batches = append(p.batches, routed)
	if joined := coalesce(p.batches); len(joined) < len(p.batches) {
		p.replaceBatches(len(joined)-1, joined)
	}
	p.next += int64(batch.Rows)
	p.bytes += routed.Bytes
	p.view = nil
	return partitions, nil
}

// replaceBatches takes other batches, which are the same up to some place.
func (p *Set) replaceBatches(from int, batches []scan.RoutedBatch) {
	for _, b := range p.batches[from:] {
		b.Indexes.ChargeTo(nil)
	}
	for _, b := range batches[from:] {
		b.Indexes.ChargeTo(&p.indexBytes)
	}
	p.batches = batches
}

// Delete removes rows by the identities that scans gave them, whether they are
// committed or were inserted here. The set must not change afterwards.
func (p *Set) Delete(rows *manifest.RowSet) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.record(change{deleted: rows})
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

// record logs what is new in a change.
func (p *Set) record(c change) {
	if c.deleted = p.settled(c.deleted); c.deleted.Intersects(&p.deleted) {
		c.deleted = c.deleted.Clone()
		c.deleted.Subtract(&p.deleted)
	}
	if c.deleted.Empty() && len(c.replaced) == 0 {
		return
	}
	p.deleted.Union(c.deleted)
	p.log, p.view = append(p.log, c), nil
	if p.edits++; len(c.replaced) > 0 {
		p.sumReplaced()
	}
}

func (p *Set) sumReplaced() {
	p.replaced = map[string]bool{}
	for _, c := range p.log {
		for _, name := range c.replaced {
			p.replaced[name] = true
		}
	}
}

// Mark returns the present state.
func (p *Set) Mark() Mark {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observed = p.observed || len(p.batches) > 0
	return Mark{p.next, len(p.log)}
}

// RollbackTo undoes all that came after a mark. Later marks and views become invalid.
func (p *Set) RollbackTo(m Mark) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m == (Mark{p.next, len(p.log)}) {
		return
	}
	for _, c := range p.log[m.changes:] {
		p.deleted.Subtract(c.deleted)
	}
	if p.log = slices.Delete(p.log, m.changes, len(p.log)); len(p.replaced) > 0 {
		p.sumReplaced()
	}
	kept, bytes := truncate(p.batches, m.row)
	p.replaceBatches(max(len(kept)-1, 0), kept)
	p.bytes, p.next = bytes, m.row
	p.edits++
	spills := p.spills
	for ; len(spills) > 0; spills = spills[:len(spills)-1] {
		s := spills[len(spills)-1]
		if s.from < m.row {
			if p.next = max(p.next, s.to); m.row < s.to {
				s.dropped = s.dropped.Clone()
				s.collect(s.dropped, m.row, s.to, func(string) bool { return true })
			}
			p.deleted.Union(s.dropped)
			break
		}
		p.deleted.Subtract(s.dropped)
	}
	p.setSpills(spills)
	// A spill that is kept still has its later rows, which scans must be able to decode.
	p.growths = slices.DeleteFunc(p.growths, func(g growth) bool { return g.row >= p.next })
}

// Bytes returns the memory that Spill would free. While it runs, Spill or
// WriteFiles needs as much again.
func (p *Set) Bytes() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.batches) == 0 {
		return 0
	}
	return p.bytes + p.indexBytes.Load()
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
	if len(p.replaced) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(p.replaced))
}

// Deleted returns the committed rows that Delete has removed.
func (p *Set) Deleted() *manifest.RowSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.deleted.Where(p.isCommitted)
}

// Committed returns those of the rows that were not inserted here. That may be the same set.
func (p *Set) Committed(rows *manifest.RowSet) *manifest.RowSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.committed(rows)
}

func (p *Set) committed(rows *manifest.RowSet) *manifest.RowSet {
	if !rows.Any(func(key manifest.Series) bool { return !p.isCommitted(key) }) {
		return rows
	}
	return rows.Where(p.isCommitted)
}

func (p *Set) isCommitted(key manifest.Series) bool {
	return !key.IsProvisional() && !slices.ContainsFunc(p.spills, func(s *spill) bool { return s.writeID == key.WriteID })
}

// Hides reports whether the changes remove any of these committed rows.
func (p *Set) Hides(rows *manifest.RowSet) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return rows.Any(func(key manifest.Series) bool { return p.replaced[key.Partition] }) || p.deleted.Intersects(rows)
}

// HasDeleted reports whether any of the rows is deleted here. A scan may have named them
// before a spill, so it gives them their final identities.
func (p *Set) HasDeleted(rows *manifest.RowSet) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.deleted.Intersects(p.settled(rows))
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
