// Package compaction runs the statements by which a user asks for, watches and
// stops compactions.
//
// None of them is transactional: each takes effect at once, and ROLLBACK does
// not undo it. They take no lock and no snapshot. A compaction sees only what
// is committed, so a transaction cannot ask for one of a table that it has changed.
package compaction

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/txn"
	"acidgate/exec/syscat"
	"acidgate/planner"
	"acidgate/planner/define"
	"acidgate/sql"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// Env is where a statement runs.
type Env struct {
	Planner *planner.Env
	System  syscat.Env
	Txn     *txn.Txn
	// InBlock says that the statement is not alone in its transaction.
	InBlock bool
	Params  []types.Type
	Args    []types.Value
	Notify  func(severity string, notice *sqlerr.Error)
}

func (e *Env) notices(messages ...string) {
	for _, message := range messages {
		e.Notify("NOTICE", sqlerr.New(sqlerr.SuccessfulCompletion, "%s", message))
	}
}

func (e *Env) nameOf(t *catalog.Table) string { return planner.QualifiedName(e.Planner.Catalog, t) }

// permit refuses to compact what cannot be, or not from this transaction.
func (e *Env) permit(t *catalog.Table) error {
	switch {
	case !t.Transactional:
		return sqlerr.New(sqlerr.WrongObjectType, `cannot compact table "%s": it is not transactional`, e.nameOf(t)).
			WithHint("Rewrite its files with INSERT OVERWRITE.")
	case e.Txn.Changed(t.ID):
		return sqlerr.New(sqlerr.ActiveSQLTransaction, `cannot compact table "%s" in the transaction that changed it`, e.nameOf(t)).
			WithHint("A compaction covers only what is committed. Commit first.")
	}
	return e.checkWritable("compact a table")
}

func (e *Env) checkWritable(action string) error {
	if e.Txn.ReadOnly() {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot %s in a read-only transaction", action)
	}
	return nil
}

// ShowCompactions runs SHOW COMPACTIONS.
func (e *Env) ShowCompactions(_ context.Context, s *sql.ShowCompactions) (rows types.Batch, err error) {
	var t *catalog.Table
	if s.Table != nil {
		if t, err = define.FindStored(e.Planner, s.Table); err != nil {
			return rows, err
		}
	}
	return syscat.CompactionsOf(t).Read(e.System)
}

// ShowTimeline runs SHOW TIMELINE.
func (e *Env) ShowTimeline(_ context.Context, s *sql.ShowTimeline) (types.Batch, error) {
	t, err := define.FindStored(e.Planner, s.Table)
	if err != nil {
		return types.Batch{}, err
	}
	return syscat.TimelineOf(t).Read(e.System)
}
