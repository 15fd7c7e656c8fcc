package txn

import (
	"context"
	"errors"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

// Warnings returns what went wrong after a Commit that succeeded, such as an
// inline compaction.
func (tx *Txn) Warnings() []*sqlerr.Error {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.warnings
}

func (tx *Txn) reportCommit(ctx context.Context, effect *state.Effect) {
	if warnings := tx.m.cfg.AfterCommit(ctx, effect); warnings != nil {
		tx.mu.Lock()
		defer tx.mu.Unlock()
		tx.warnings = warnings
	}
}

func (tx *Txn) reportAbort(id catalog.ID, w *tableWrites) {
	if len(w.operations) == 0 {
		return
	}
	names := w.pending.Deleted().Partitions()
	for name := range w.partitions.All() {
		names = append(names, name)
	}
	if len(names) == 0 {
		names = []string{""}
	}
	slices.Sort(names)
	tx.m.cfg.Aborted(id, slices.Compact(names))
}

// Running counts the transactions that are running a statement.
func (m *Manager) Running() (n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, tx := range m.txns {
		if tx.busy.Load() > 0 {
			n++
		}
	}
	return n
}

// ErrInputsReplaced says that a compaction came too late.
var ErrInputsReplaced = errors.New("its files were overwritten, truncated or dropped since it was planned")

// CommitCompaction commits a compaction, together with its
// record, if all its inputs are still current and the table still lies where t
// says. Its files must be durable. With 08007 its fate is unknown until the
// server has been restarted.
func (m *Manager) CommitCompaction(t *catalog.Table, change *state.Compaction, user string, with ...meta.Edit) (*state.Effect, error) {
	effect, err := m.commit(&state.Commit{User: user, Tables: []state.TableChange{change}}, func(head *state.State) error {
		if !head.Tables.At(change.Table).Holds(change.Inputs) || head.Catalog.TableByID(t.ID).Move != t.Move {
			return ErrInputsReplaced
		}
		return nil
	}, with...)
	if err != nil {
		return nil, err
	}
	m.reclaim()
	return effect, nil
}
