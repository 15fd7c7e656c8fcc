package txn

import (
	"context"
	"errors"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/tabledir"
)

// ErrCopyOutdated says that a compaction got in before a move's commit.
var ErrCopyOutdated = errors.New("the table's files have changed since they were copied")

// LockForMove keeps a table's writers out, and lets its readers in.
func (st *Statement) LockForMove(ctx context.Context, t *catalog.Table) error {
	return st.ddl(ctx, func(ctx context.Context) error { return st.tx.lockDefinition(ctx, t, t, lock.ExclWrite) })
}

// CommitMove ends a transaction that has done nothing but LockForMove. It
// commits the definition that the move has prepared, if copied says that the
// target holds exactly the table's files. Errors are as for Commit.
func (tx *Txn) CommitMove(ctx context.Context, move *tabledir.Move, t *catalog.Table, copied func(state.Table) bool) error {
	defer tx.unlist()
	tx.mu.Lock()
	defer tx.mu.Unlock()
	defer tx.discard()
	if !tx.status.CompareAndSwap(open, ending) {
		return tx.failure()
	}
	defer tx.cancel(nil)

	commit := &state.Commit{User: tx.opts.User, Definitions: []catalog.Change{{Table: t}}}
	err := move.Switch(ctx, func() error {
		_, err := tx.m.commit(commit, func(head *state.State) error {
			if !copied(head.Tables.At(t.ID)) {
				return ErrCopyOutdated
			}
			return move.Check(t, head.Catalog)
		})
		return err
	})
	if err == nil {
		tx.m.cfg.Redefined(ctx, commit.Definitions)
	}
	return err
}
