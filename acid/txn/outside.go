package txn

// Outside transactions.
//
// A metastore client writes its own files, and its transaction outlives both
// its connection and the process. Package hms keeps its record. Here it is
// a transaction like any other, that holds locks and commits files.

import (
	"context"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

// BeginOutside starts or resumes an outside transaction. If it is aborted, but
// not if the manager closes, aborted is called while it still has its locks. It
// must not call the transaction.
func (m *Manager) BeginOutside(id ID, started time.Time, opts Options, aborted func(why error)) (*Txn, error) {
	return m.begin(&Txn{id: id, opts: opts, started: started, outside: aborted})
}

// AbortOutside aborts an outside transaction, unless it has ended or is committing.
func (tx *Txn) AbortOutside(why error) { tx.abort(why) }

// Pin returns the latest state, and keeps its files until release is called.
func (m *Manager) Pin() (_ *state.State, release func()) {
	s := m.pin()
	return s, func() { m.unpin(s) }
}

// Written is what an outside transaction commits.
type Written struct {
	// Tables have durable files, under locks that keep other writers out.
	Tables []*state.Write
	// Removed has the rows that their delete deltas name.
	Removed map[catalog.ID]*manifest.RowSet
	// Record becomes durable with the commit. It may be nil.
	Record meta.Edit
}

// CommitOutside ends a transaction that has only taken locks, and commits what
// prepare returns. From its start the transaction cannot time out. Errors are as
// for Commit.
func (tx *Txn) CommitOutside(ctx context.Context, prepare func() (Written, error)) error {
	effect, err := tx.commitOutside(prepare)
	if effect != nil {
		tx.reportCommit(ctx, effect)
	}
	return err
}

func (tx *Txn) commitOutside(prepare func() (Written, error)) (effect *state.Effect, err error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if !tx.status.CompareAndSwap(open, ending) {
		return nil, tx.failure()
	}
	defer tx.unlist()
	defer tx.discard()
	defer tx.cancel(nil)

	w, err := prepare()
	switch {
	case err != nil:
	case len(w.Tables) > 0:
		effect, err = tx.commitWritten(w)
	case w.Record != nil:
		err = tx.m.cfg.Meta.Write(w.Record)
	}
	if err != nil && tx.outside != nil && !sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		tx.outside(err)
	}
	if effect == nil {
		return nil, err
	}
	tx.locks.Commit(effect.Version, w.Removed)
	return effect, nil
}

func (tx *Txn) commitWritten(w Written) (*state.Effect, error) {
	commit := &state.Commit{User: tx.opts.User}
	for _, change := range w.Tables {
		commit.Tables = append(commit.Tables, change)
	}
	var with []meta.Edit
	if w.Record != nil {
		with = append(with, w.Record)
	}
	needed := filesNeed(tx.catalog(), commit.Tables, addedFiles)
	return tx.m.commit(commit, func(head *state.State) error { return needed.addTo(commit, head) }, with...)
}
