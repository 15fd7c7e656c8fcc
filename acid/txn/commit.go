package txn

// A commit has four steps:
//
//  1. Each table's changes are written under a fresh write id, and synced,
//     unless they are buffered.
//  2. Under the sequencer, reads are validated against the head state, and the
//     commit is appended to the log, which gives it the next version.
//  3. Once it is durable, the log passes it to the directories, which publish its
//     state, and to the other subscribers. So versions become visible in order.
//  4. The rows that it removed are remembered, and its locks are released.
//
// Then AfterCommit runs, which may compact a table before Commit returns.
//
// A failure in step 1 or 2 is a rollback. A failure in step 3 leaves the
// outcome unknown: the files stay, and the next start decides.

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// Commit ends the transaction. With nil its changes are durable and visible.
// With 08007 their fate is unknown until the server has been restarted, or the
// table's new owner asked. With
// any other error they are rolled back.
func (tx *Txn) Commit(ctx context.Context) error {
	effect, err := tx.commit(ctx)
	if effect != nil {
		err = tx.m.flushLate(ctx, effect)
		tx.reportCommit(ctx, effect)
		tx.m.cfg.Redefined(ctx, effect.Definitions)
	}
	return err
}

// commit returns no effect unless something was committed.
func (tx *Txn) commit(ctx context.Context) (*state.Effect, error) {
	defer tx.unlist()
	tx.mu.Lock()
	defer tx.mu.Unlock()
	defer tx.discard()
	if !tx.status.CompareAndSwap(open, ending) {
		return nil, tx.failure()
	}
	defer tx.cancel(nil)

	commit, err := tx.prepare(ctx)
	if err != nil || len(commit.Definitions)+len(commit.Tables) == 0 {
		return nil, err
	}
	adopted := filesNeed(tx.catalog(), commit.Tables, listedFiles)
	tx.locks.Committing()
	effect, err := tx.m.commit(commit, func(head *state.State) error {
		if err := tx.validateReads(head); err != nil {
			return err
		}
		if err := cmp.Or(tx.needs().addTo(commit, head), adopted.addTo(commit, head)); err != nil {
			return err
		}
		if err := checkRoles(head.Catalog, commit.Definitions); err != nil {
			return err
		}
		return tx.m.cfg.Dirs.CheckEndpoints(head.Catalog, commit.Definitions)
	})
	if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		tx.finish()
	}
	if err != nil {
		return nil, err
	}

	removed := map[catalog.ID]*manifest.RowSet{}
	for i := range commit.Tables {
		o := &effect.Outcomes[i]
		w := tx.writes[o.Table]
		if rows := w.pending.Deleted(); !rows.Empty() {
			removed[o.Table] = rows
		}
		// The ids of a table whose rows were all rolled back are not in the commit.
		if len(o.WriteIDs) > 0 {
			w.ids = nil
		}
		if o.Buffered != nil {
			tx.m.noteBuffered(o.Table)
		}
	}
	for _, w := range tx.writes {
		w.abandon()
	}
	tx.locks.Commit(effect.Version, removed)
	tx.finish()
	return effect, nil
}

// prepare makes the transaction's files durable.
func (tx *Txn) prepare(ctx context.Context) (*state.Commit, error) {
	tx.dropAtCommit()
	commit := &state.Commit{User: tx.opts.User, Definitions: tx.definitions()}
	if err := tx.establish(ctx); err != nil {
		return nil, err
	}
	if err := tx.flushRedefined(ctx, commit.Definitions); err != nil {
		return nil, err
	}
	ids := slices.AppendSeq(make([]catalog.ID, 0, 8), maps.Keys(tx.writes))
	slices.Sort(ids)
	commit.Tables = make([]state.TableChange, 0, len(ids))
	for _, id := range ids {
		w, t := tx.writes[id], tx.catalog().TableByID(id)
		if t == nil || t.OnCommit == catalog.OnCommitDeleteRows || w.pending.Empty() && w.partitions.Len()+w.listed.Len() == 0 {
			continue
		}
		change, err := tx.change(ctx, t, w)
		if err != nil {
			return nil, err
		}
		commit.Tables = append(commit.Tables, change)
	}
	return commit, nil
}

// change returns what the transaction does to a table, in its memtable or else by files.
func (tx *Txn) change(ctx context.Context, t *catalog.Table, w *tableWrites) (state.TableChange, error) {
	operation := strings.Join(w.operations, ", ")
	if !w.pending.Empty() {
		if err := tx.follow(w, t); err != nil {
			return nil, err
		}
		if partitions, only := w.addedPartitions(); only {
			if write, err := tx.buffer(ctx, t, w); err != nil || write != nil {
				return &state.Buffered{Table: t.ID, Operation: operation, Write: write, Partitions: partitions}, err
			}
		}
	}
	change := &state.Write{
		Table: t.ID, Operation: operation,
		Replaced: w.pending.Replaced(), Partitions: maps.Collect(w.partitions.All()), Listed: maps.Collect(w.listed.All()),
	}
	if w.pending.Empty() {
		return change, nil
	}
	return change, tx.writeFiles(ctx, w, change)
}

// addedPartitions returns those that are to exist, and whether no partition is dropped or listed anew.
func (w *tableWrites) addedPartitions() (names []string, only bool) {
	if w.partitions.Len() == 0 {
		return nil, w.listed.Len() == 0
	}
	for name, exists := range w.partitions.All() {
		if !exists {
			return nil, false
		}
		names = append(names, name)
	}
	return names, w.listed.Len() == 0
}

// writeFiles gives a change the table's rows and deletes.
func (tx *Txn) writeFiles(ctx context.Context, w *tableWrites, change *state.Write) error {
	if err := tx.flushBeneath(ctx, change, w); err != nil {
		return err
	}
	writeID, err := w.newID(ctx)
	if err != nil {
		return err
	}
	change.Added, err = w.pending.WriteFiles(ctx, writeID)
	if change.WriteIDs = w.ids; errors.Is(err, storage.ErrExists) {
		return w.dir.ForeignWrites.Collided(ctx, w.ids, err)
	}
	return err
}

// commit makes c durable and visible, with some edits, if it passes a check of the state that it follows.
func (m *Manager) commit(c *state.Commit, check func(head *state.State) error, with ...meta.Edit) (*state.Effect, error) {
	entry, err := m.sequence(c, check, with)
	if err == nil {
		err = m.cfg.Meta.Await(entry.Position)
	}
	if err != nil {
		return nil, err
	}
	return entry.Effect, nil
}

func (m *Manager) sequence(c *state.Commit, check func(head *state.State) error, with []meta.Edit) (*meta.Entry, error) {
	m.sequencer.Lock()
	defer m.sequencer.Unlock()
	if err := m.cfg.Meta.Err(); err != nil {
		return nil, err
	}
	head := m.cfg.Meta.Head()
	if err := check(head); err != nil {
		return nil, err
	}
	if err := m.numberBuffered(c, head); err != nil {
		return nil, err
	}
	c.Instant = m.cfg.Now()
	entry, err := m.cfg.Meta.Commit(c, with...)
	if err != nil {
		m.unnumberBuffered(c)
		return nil, err
	}
	m.accountBuffers(head, entry.State, entry.Effect)
	return entry, nil
}

// Publish is the log's first subscriber. It makes each durable commit visible.
func (m *Manager) Publish(e *meta.Entry) error {
	if e.Effect == nil {
		return nil
	}
	return m.cfg.Dirs.Apply(e.Effect, func() { m.visible.Store(e.State) })
}
