package txn

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/table/schema"
)

// reshape comes before a table's columns change. It moves the transaction's rows
// from memory to files, which can be read under the new definition, and under
// the old one again after a rollback.
func (tx *Txn) reshape(ctx context.Context, id catalog.ID) error {
	if w := tx.writes[id]; w == nil || w.pending.Bytes() == 0 {
		return nil
	}
	for _, st := range tx.statements {
		st.view(id)
	}
	defer tx.account()
	return tx.spill(ctx, id)
}

// FollowColumns comes after AlterTable has changed the columns of old to those of t.
func (st *Statement) FollowColumns(ctx context.Context, old, t *catalog.Table) error {
	if t.Shape == old.Shape {
		return nil
	}
	var written, stored bool
	err := st.tx.do(func() error {
		data := st.tx.latestData(t)
		written, stored = st.tx.writes[t.ID] != nil, data.Buffer.Len() > 0
		for _, p := range data.Partitions.All() {
			stored = stored || len(p.Files) > 0
		}
		return nil
	})
	if err == nil && written && retypesKey(old, t) {
		// A claim goes by a value's encoding, so those on the transaction's own rows no longer match.
		err = st.ClaimAllKeys(ctx, t, nil)
	}
	if err == nil && (written || stored) && t.Transactional && schema.LastWithoutOldValues(old, t) != nil {
		// The files have only deleted rows, which would fit neither the column nor their buckets.
		err = st.Truncate(ctx, t, nil)
	}
	return err
}

func retypesKey(old, t *catalog.Table) bool {
	for _, k := range t.EnforcedKeys() {
		was := old.Places(k.Columns)
		for i, place := range t.Places(k.Columns) {
			if was[i] >= 0 && !old.Columns[was[i]].Type.Equal(t.Columns[place].Type) {
				return true
			}
		}
	}
	return false
}

// WriteNothing commits a delta with no rows to each of those partitions of a
// table that exist. A base is named for its last write, so only after another
// can a compaction replace it.
func (m *Manager) WriteNothing(ctx context.Context, id catalog.ID, partitions []string, user string, noWait bool) error {
	tx, err := m.Begin(Options{User: user})
	if err != nil {
		return err
	}
	defer tx.Rollback()
	st, err := tx.Statement("COMPACT")
	if err != nil {
		return err
	}
	err = st.Run(func() error {
		return tx.wait(ctx, func(ctx context.Context) error { return st.writeNothing(ctx, id, partitions, noWait) })
	})
	if st.Close(); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

func (st *Statement) writeNothing(ctx context.Context, id catalog.ID, partitions []string, noWait bool) error {
	t := st.tx.catalog().TableByID(id)
	if t == nil {
		return nil
	}
	if err := st.lock(ctx, Access{Table: t, Intent: Write, NoWait: noWait}); err != nil {
		return err
	}
	var existing []string
	for _, name := range partitions {
		if st.tx.hasPartition(id, name) {
			existing = append(existing, name)
		}
	}
	if len(existing) == 0 {
		return nil
	}
	w, err := st.write(ctx, t, lock.SharedWrite)
	if err != nil {
		return err
	}
	writeID, err := w.newID(ctx)
	if err != nil {
		return err
	}
	return w.pending.SpillEmpty(ctx, writeID, existing)
}
