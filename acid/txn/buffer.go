package txn

// Buffered commits.
//
// A small commit that write.buffer lets in writes no file: its rows are in
// its record. Its write id is taken under the sequencer, so buffered ids ascend
// with their versions, and a commit that fails its checks leaves no gap.
//
// A commit that writes files flushes the buffer first if it replaces a
// partition, changes the columns, or deletes a buffered row. So buffered rows
// have the table's present columns, and only buffered commits remove them.

import (
	"context"
	"reflect"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

// buffer returns a table's changes as a buffered write, or nil if they are to go
// to files. If the table's buffer is full, it waits for a flush.
func (tx *Txn) buffer(ctx context.Context, t *catalog.Table, w *tableWrites) (*memtable.Write, error) {
	m := tx.m
	mode := m.cfg.Defaults.BufferMode(m.State().Catalog, t)
	if mode == catalog.BufferNever || len(w.ids) > 0 || w.pending.Needs() != nil || m.State().Catalog.TableByID(t.ID) != t {
		return nil, nil
	}
	write, err := w.pending.MemtableWrite()
	if err != nil || write == nil {
		return nil, err
	}
	// No one asked for the buffer, so it does not hide a store that fails.
	if mode == catalog.BufferAuto && (!m.rates.buffers(t.ID, m.cfg.Now()) || m.flushFails(t.ID)) {
		return nil, nil
	}
	for m.State().Tables.At(t.ID).Buffer.Bytes() >= m.cfg.BufferBytes/tableShare {
		if err := m.Flush(ctx, t.ID); ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err != nil {
			cause := sqlerr.From(err)
			return nil, sqlerr.New(cause.Code, "the write buffer of table %q is full: %w", t.Name, err).
				WithDetail("This transaction is rolled back. The commits in the buffer are safe, and can be read.").
				WithHint("Writes work again once the table's store does.")
		}
	}
	if m.bufferBytes.Load() >= m.cfg.BufferBytes || m.retiredFull() {
		return nil, nil
	}
	if may, err := w.dir.MayBuffer(ctx); !may {
		return nil, err
	}
	return write, nil
}

// flushLate flushes the buffered writes of a commit that took so long, as in a
// process that was paused, that another server may have taken their table over.
func (m *Manager) flushLate(ctx context.Context, effect *state.Effect) error {
	for i := range effect.Outcomes {
		o := &effect.Outcomes[i]
		if o.Buffered == nil {
			continue
		}
		if dir := m.cfg.Dirs.Dir(o.Table); dir == nil || dir.Owner.WillFlush() {
			continue
		}
		if err := m.Flush(context.WithoutCancel(ctx), o.Table); err != nil {
			return sqlerr.New(sqlerr.TransactionResolutionUnknown, "the commit is in this server's write buffer, and may never reach its table: %w", err).
				WithHint("If another server has taken the table over, check there whether the changes are in it.")
		}
	}
	return nil
}

// flushBeneath flushes a table's buffer if changes that go to files reach into it.
func (tx *Txn) flushBeneath(ctx context.Context, change *state.Write, w *tableWrites) error {
	buffer := tx.m.State().Tables.At(change.Table).Buffer
	if buffer.Len() > 0 && (len(change.Replaced) > 0 || buffer.Holds(w.pending.Deleted())) {
		return tx.m.Flush(ctx, change.Table)
	}
	return nil
}

// flushRedefined flushes the tables that get other columns, or stop buffering.
// Other changes do not wait, since they may be what repairs the way to a store.
func (tx *Txn) flushRedefined(ctx context.Context, changes []catalog.Change) error {
	m, before := tx.m, tx.m.State().Catalog
	for _, old := range redefined(before, changes) {
		after := tx.catalog()
		t := after.TableByID(old.ID)
		stops := m.cfg.Defaults.BufferMode(after, t) == catalog.BufferNever && m.cfg.Defaults.BufferMode(before, old) != catalog.BufferNever
		if t == nil || !stops && reflect.DeepEqual(old.Columns, t.Columns) {
			continue
		}
		if err := m.Flush(ctx, t.ID); err != nil {
			return err
		}
	}
	return nil
}

// numberBuffered gives write ids to a commit's buffered writes, under the sequencer.
func (m *Manager) numberBuffered(c *state.Commit, head *state.State) (err error) {
	for _, change := range c.Tables {
		if b, ok := change.(*state.Buffered); ok {
			if b.Write.ID, err = m.cfg.Dirs.Dir(b.Table).WriteIDs.NewBuffered(); err != nil {
				return err
			}
			b.Write.SetTable(head.Catalog.TableByID(b.Table))
		}
	}
	return nil
}

// unnumberBuffered undoes numberBuffered for a commit that was not appended.
func (m *Manager) unnumberBuffered(c *state.Commit) {
	for _, change := range c.Tables {
		if b, ok := change.(*state.Buffered); ok {
			m.cfg.Dirs.Dir(b.Table).WriteIDs.Unused(b.Write.ID)
		}
	}
}

// accountBuffers keeps the sums of all buffers true of the state after a commit.
func (m *Manager) accountBuffers(before, after *state.State, effect *state.Effect) {
	for i := range effect.Outcomes {
		if o := &effect.Outcomes[i]; o.Buffered != nil || o.FlushedThrough != 0 || o.Dropped {
			was, is := before.Tables.At(o.Table).Buffer, after.Tables.At(o.Table).Buffer
			m.bufferBytes.Add(is.Bytes() - was.Bytes())
			m.bufferCommits.Add(int64(is.Len() - was.Len()))
			if o.Buffered == nil {
				m.retire(o.Table, was, after.Version)
			}
			if o.Dropped {
				m.rates.forget(o.Table)
			}
		}
	}
}

// BufferStats describes the write buffers of all tables.
type BufferStats struct {
	// Commits wait for a flush, and take about Bytes of memory.
	Commits, Bytes int64
	// Flushes and Failures count the attempts that did and did not succeed.
	Flushes, Failures int64
}

// Buffers returns the present figures.
func (m *Manager) Buffers() BufferStats {
	return BufferStats{m.bufferCommits.Load(), m.bufferBytes.Load(), m.flusher.flushes.Load(), m.flusher.failures.Load()}
}
