package table

import (
	"maps"
	"slices"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
	"acidgate/storage"
)

// provisional is the write id in the identity of a row that is still in memory.
const provisional WriteID = -1

// maxBufferBytes keeps the buffer within Arrow's 32-bit offsets.
const maxBufferBytes = 1<<31 - 1<<20

// Pending is one transaction's uncommitted changes to one table. It is safe
// for concurrent use.
//
// Inserted rows are numbered in the order of their arrival. The newest lie in
// the buffer, where a row's identity has the provisional write id, and that
// number as its row id. Spill sorts the buffer into staged files, which gives
// the rows their final identities. It keeps a map from the numbers to these if
// a Mark or a View could still refer to one.
//
// Deletes and replacements are entries in a log. So a Mark is a row number and
// a length of the log, and rolling back cuts both. A spill that lies across
// the cut is kept, and its later rows count as deleted.
//
// Flush writes the buffer without its deleted rows, moves the spills into
// place, and writes delete events for the rest. A base, like a classic table's
// write, has one file a bucket, so there the spills are copied into that file.
type Pending struct {
	store storage.Store

	mu     sync.Mutex
	table  *catalog.Table
	router router
	// buffer is only ever appended to in place, since views share it.
	buffer []routedBatch
	bytes  int64
	// next is the number of the next row.
	next int64
	// observed says that a Mark or a View has seen a row of the buffer.
	observed bool
	spills   []*spill
	log      []change
	growths  []growth
	// deleted and replaced are the sum of the log and of the spills' dropped rows.
	deleted  RowSet
	replaced map[string]bool
	// view is the last one given out, while nothing has changed since.
	view *View

	// staged has every path that a spill has taken.
	staged []string
}

// change is an entry of the log. It holds only what no earlier entry holds.
type change struct {
	deleted  *RowSet
	replaced []string
}

// Mark is a state that a Pending can return to. The zero Mark is its start.
type Mark struct {
	row     int64
	changes int
}

// View is what a Pending held at one moment, for scans. It stays valid until
// the Pending is flushed.
type View struct {
	buffer     []routedBatch
	partitions []string
	files      []*File
	deleted    *RowSet
	replaced   map[string]bool
	store      storage.Store
}

// NewPending returns an empty set of changes to a table that passes CheckLayout.
func NewPending(t *catalog.Table, store storage.Store) *Pending {
	return &Pending{table: t, store: store, replaced: map[string]bool{}}
}

// SetTable takes another definition with the same columns and bucketing, but for
// the scales of elastic ones. It is 22003 if the rows do not fit those.
func (p *Pending) SetTable(t *catalog.Table) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.follow(t)
}

// Insert adds rows that have all the table's columns, and returns the names of
// their partitions. Elastic columns grow to hold them. On an error it adds none.
func (p *Pending) Insert(batch types.Batch) ([]string, error) {
	if batch.Rows == 0 {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	t, err := stretched(p.table, batch)
	if err == nil {
		batch, err = conformed(t, batch)
	}
	if err != nil {
		return nil, err
	}
	routed, partitions, err := p.router.route(t, batch)
	if err != nil {
		return nil, err
	}
	if p.bytes+routed.bytes > maxBufferBytes {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "more than 2 GB of rows for table %q are in memory at once", p.table.Name)
	}
	if t != p.table {
		if err := p.follow(t); err != nil {
			return nil, err
		}
		p.growths = append(p.growths, growth{p.next, t.Columns})
	}
	routed.first = p.next
	p.buffer = coalesce(append(p.buffer, routed))
	p.next += int64(batch.Rows)
	p.bytes += routed.bytes
	p.view = nil
	return partitions, nil
}

// Delete removes rows by the identities that scans gave them, whether they are
// committed or were inserted here.
func (p *Pending) Delete(rows *RowSet) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.record(change{deleted: rows.Clone()})
}

// Replace empties partitions of their committed rows, and of the rows that
// were inserted here before a mark. A table without partitions has one, "".
func (p *Pending) Replace(partitions []string, since Mark) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, named := change{deleted: &RowSet{}}, map[string]bool{}
	for _, name := range partitions {
		if !named[name] && !p.replaced[name] {
			c.replaced = append(c.replaced, name)
		}
		named[name] = true
	}
	for _, s := range p.spills {
		s.collect(c.deleted, s.from, since.row, func(name string) bool { return named[name] })
	}
	for _, b := range p.buffer {
		for i := 0; i < b.Rows && b.first+int64(i) < since.row; i++ {
			if id := b.identity(p.router.names, i); named[id.Partition] {
				c.deleted.Add(id)
			}
		}
	}
	p.record(c)
}

// record takes over a change, and logs what is new in it.
func (p *Pending) record(c change) {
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
func (p *Pending) Mark() Mark {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observed = p.observed || len(p.buffer) > 0
	return Mark{p.next, len(p.log)}
}

// RollbackTo undoes all that came after a mark. Later marks become invalid.
func (p *Pending) RollbackTo(m Mark) {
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

	p.buffer, p.bytes = truncate(p.buffer, m.row)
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
func (p *Pending) View() *View {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.observed = p.observed || len(p.buffer) > 0
	if p.view == nil {
		p.view = &View{
			buffer: p.buffer, partitions: p.router.names, files: p.spilledFiles(),
			deleted: p.deleted.Clone(), replaced: maps.Clone(p.replaced), store: p.store,
		}
	}
	return p.view
}

// Bytes returns the memory that Spill would free. While it runs, Spill or
// Flush needs as much again.
func (p *Pending) Bytes() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.bytes
}

// Empty reports whether there is no change.
func (p *Pending) Empty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.next == 0 && len(p.log) == 0
}

// Replaced returns the names of the partitions that are replaced, sorted.
func (p *Pending) Replaced() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.replaced))
}

// Deleted returns the committed rows that Delete has removed.
func (p *Pending) Deleted() *RowSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.committed(&p.deleted)
}

// Committed returns those of the rows that were not inserted here.
func (p *Pending) Committed(rows *RowSet) *RowSet {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.committed(rows)
}

func (p *Pending) committed(rows *RowSet) *RowSet {
	return rows.where(func(key series) bool {
		return key.writeID != provisional &&
			!slices.ContainsFunc(p.spills, func(s *spill) bool { return s.writeID == key.writeID })
	})
}
