package txn

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
)

// startCounter gives a sequence's definition a new counter.
func (tx *Txn) startCounter(t *catalog.Table, next int64) (err error) {
	s := *t.Sequence
	s.Counter, err = tx.m.cfg.Counters.Create(t.ID, next)
	t.Sequence, tx.counters = &s, append(tx.counters, s.Counter)
	return err
}

// RestartSequence is AlterTable for a sequence whose next value is to be given.
// Other transactions go on from the old value until this one commits.
func (st *Statement) RestartSequence(ctx context.Context, old *catalog.Table, t catalog.Table, next int64) (*catalog.Table, error) {
	err := st.ddl(ctx, func(context.Context) error {
		st.tx.counters = append(st.tx.counters, old.Sequence.Counter)
		return st.tx.startCounter(&t, next)
	})
	if err != nil {
		return nil, err
	}
	return st.AlterTable(ctx, old, t)
}

// pruneCounters removes the counters that the transaction's end has left unused.
// Those of a sequence that it was refused are still named, and stay.
func (tx *Txn) pruneCounters() {
	for _, id := range tx.counters {
		tx.m.cfg.Counters.Prune(tx.m.State().Catalog, id)
	}
	tx.counters = nil
}

// leftBehind returns the tables that need one of the doomed objects and are not
// doomed themselves, and a line of a 2BP01 for each need.
func (tx *Txn) leftBehind(going []*catalog.Table, doomed map[catalog.ID]bool) (users []*catalog.Table, lines []string) {
	set := tx.catalog()
	for _, gone := range going {
		for _, user := range set.Users(gone.ID) {
			if doomed[user.ID] {
				continue
			}
			if !slices.Contains(users, user) {
				users = append(users, user)
			}
			for _, column := range user.Columns {
				if slices.Contains(column.Sequences, gone.ID) {
					lines = append(lines, "default value for column "+column.Name+" of "+tx.describe(user)+" depends on "+tx.describe(gone))
				}
			}
			for _, key := range user.Keys {
				if key.References != nil && key.References.Table == gone.ID {
					lines = append(lines, "constraint "+key.Name+" on "+tx.describe(user)+" depends on "+tx.describe(gone))
				}
			}
		}
	}
	return users, lines
}

// detach takes from tables the defaults and foreign keys that need what is doomed.
func (tx *Txn) detach(ctx context.Context, users []*catalog.Table, doomed map[catalog.ID]bool) error {
	for _, old := range users {
		t := old.Without(func(id catalog.ID) bool { return doomed[id] })
		if err := tx.lockDefinition(ctx, old, t, lock.Exclusive); err != nil {
			return err
		}
		tx.define(catalog.Change{Table: t})
	}
	return nil
}
