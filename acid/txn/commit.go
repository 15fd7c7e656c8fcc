package txn

// A commit has four steps:
//
//  1. Each table's changes are written under a fresh write id, and synced,
//     unless they are buffered.
//  2. Under the sequencer, reads are validated against the head state, the
//     commit gets the next version, and its record is queued. So records reach
//     the disk in the order of their versions.
//  3. Once the record is durable, and so all before it, the notes of its writes
//     are removed. Its state is published unless a later one has been.
//  4. The rows that it removed are remembered, and its locks are released.
//
// Then the observer is told, which may compact a table before Commit returns.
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
	effect, err := tx.m.commit(commit, nil, func(head *state.State) error {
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

	tx.m.cfg.Dirs.Redefined(commit.Definitions, tx.m.State)
	removed := map[catalog.ID]*manifest.RowSet{}
	for _, change := range commit.Tables {
		w := tx.writes[change.Table]
		if rows := w.pending.Deleted(); !rows.Empty() {
			removed[change.Table] = rows
		}
		// The ids of a table whose rows were all rolled back are not in the commit.
		if len(change.WriteIDs) > 0 {
			w.ids = nil
		}
	}
	for _, w := range tx.writes {
		w.abandon()
	}
	for i, o := range effect.Outcomes {
		if dir := tx.m.cfg.Dirs.Dir(o.Table); dir != nil {
			dir.Committed(&effect.Outcomes[i], effect.Version)
		}
		if o.Buffered != nil {
			tx.m.noteBuffered(o.Table)
		}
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
	for _, id := range slices.Sorted(maps.Keys(tx.writes)) {
		w, t := tx.writes[id], tx.catalog().TableByID(id)
		if t == nil || t.OnCommit == catalog.OnCommitDeleteRows || w.pending.Empty() && w.partitions.Len()+w.listed.Len() == 0 {
			continue
		}
		change := state.TableChange{
			Table: id, Operation: strings.Join(w.operations, ", "),
			Replaced: w.pending.Replaced(), Partitions: maps.Collect(w.partitions.All()), Listed: maps.Collect(w.listed.All()),
		}
		if !w.pending.Empty() {
			if err := tx.store(ctx, t, w, &change); err != nil {
				return nil, err
			}
		}
		commit.Tables = append(commit.Tables, change)
	}
	return commit, nil
}

// store gives a change the table's rows and deletes, as a buffered write or as files.
func (tx *Txn) store(ctx context.Context, t *catalog.Table, w *tableWrites, change *state.TableChange) (err error) {
	if err := tx.follow(w, t); err != nil {
		return err
	}
	if change.Buffered, err = tx.buffer(ctx, t, w); err != nil || change.Buffered != nil {
		return err
	}
	if err := tx.flushBeneath(ctx, change, w); err != nil {
		return err
	}
	writeID, err := w.newID(ctx)
	if err != nil {
		return err
	}
	change.Added, err = w.pending.WriteFiles(ctx, writeID)
	if change.WriteIDs = w.ids; errors.Is(err, storage.ErrExists) {
		return w.dir.Collided(ctx, w.ids, err)
	}
	return err
}

// commit makes c durable and visible, if it passes a check of the state that
// it follows. The batch, which may be nil, becomes durable with it.
func (m *Manager) commit(c *state.Commit, with *meta.Batch, check func(head *state.State) error) (*state.Effect, error) {
	next, effect, receipt, err := m.sequence(c, with, check)
	if err != nil {
		return nil, err
	}
	if err := receipt.Wait(); err != nil {
		return nil, err
	}
	if err := m.cfg.Dirs.RemoveNotes(effect); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if next.Version > m.State().Version {
		m.visible.Store(next)
	}
	return effect, nil
}

func (m *Manager) sequence(c *state.Commit, with *meta.Batch, check func(head *state.State) error) (*state.State, *state.Effect, *meta.Receipt, error) {
	m.sequencer.Lock()
	defer m.sequencer.Unlock()
	if err := m.cfg.Meta.Err(); err != nil {
		return nil, nil, nil, err
	}
	if err := check(m.head); err != nil {
		return nil, nil, nil, err
	}
	if err := m.numberBuffered(c); err != nil {
		return nil, nil, nil, err
	}
	c.Instant = m.cfg.Now()
	next, effect := m.head.Apply(c)
	receipt, err := m.cfg.Meta.Submit(meta.CommitBatch(effect).Join(with))
	if err != nil {
		m.unnumberBuffered(c)
		return nil, nil, nil, err
	}
	m.accountBuffers(m.head, next, effect)
	m.head = next
	return next, effect, receipt, nil
}
