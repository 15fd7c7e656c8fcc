package txn

// Unique keys.
//
// A key is unique in the latest state, whatever a transaction's snapshot. To
// learn who has some values of a key, a writer:
//
//  1. claims the values, and so waits for any transaction that is inserting one;
//  2. looks them up in the latest state and in its own writes;
//  3. if another transaction claims a row that it found, and so may delete it,
//     gives the values up again, waits for that row, and starts over.
//
// A commit is visible before its claims are released, so step 2 misses no row.
// An update that leaves a key as it is claims no value: every state has either
// its old row or its new one.

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/sqlerr"
)

// Purpose is why a statement looks keys up.
type Purpose uint8

// The purposes.
const (
	// Verify is for values that the statement has inserted.
	Verify Purpose = iota
	// SkipTaken is for ON CONFLICT DO NOTHING.
	SkipTaken
	// UpdateTaken is for ON CONFLICT DO UPDATE. It reads whole rows, and claims them.
	UpdateTaken
)

// Occupants are the rows that have some values of a key.
type Occupants struct {
	scan.Matches
	// Own is false if the transaction's inserts were not searched, because it had
	// claimed none of the values before. Those that Verify is about are then missing.
	Own bool
}

// ErrAffectedTwice is PostgreSQL's error for an upsert that meets its own row.
var ErrAffectedTwice = sqlerr.New(sqlerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
	WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")

// KeyRoom is the memory of some sets of keys, which a statement does without while it waits for another transaction.
type KeyRoom interface {
	// Vacate empties the sets. Restore fills them as they were, if they are empty.
	Vacate()
	Restore(context.Context) error
}

func (tx *Txn) waitWithout(room KeyRoom) lock.Wait {
	if room == nil {
		return lock.Wait{Timeout: tx.lockTimeout}
	}
	return lock.Wait{Timeout: tx.lockTimeout, Begins: room.Vacate}
}

func restore(ctx context.Context, room KeyRoom) error {
	if room == nil {
		return nil
	}
	return room.Restore(ctx)
}

func (tx *Txn) claimKeys(ctx context.Context, t *catalog.Table, sets []*scan.KeySet, room KeyRoom, all bool) (allFresh bool, r lock.Resource, err error) {
	if r, err = tx.checkLocked(t, lock.SharedWrite); err != nil {
		return false, r, err
	}
	keys := lock.Keys{Table: t.ID, Resource: r, All: all, Hashes: make([]lock.KeyHash, 0, 4)}
	for _, set := range sets {
		keys.Hashes = slices.Grow(keys.Hashes, len(set.Hashes()))
		for _, hash := range set.Hashes() {
			keys.Hashes = append(keys.Hashes, lock.KeyHash(hash))
		}
	}
	fresh, err := tx.locks.ClaimKeys(ctx, keys, tx.waitWithout(room))
	return fresh == len(keys.Hashes), r, err
}

// ClaimAllKeys keeps other transactions from adding any key to a locked table,
// and waits for those that have added one of these. room may be nil, and may be left vacant.
func (st *Statement) ClaimAllKeys(ctx context.Context, t *catalog.Table, room KeyRoom, sets ...*scan.KeySet) error {
	return st.tx.wait(ctx, func(ctx context.Context) error {
		_, _, err := st.tx.claimKeys(ctx, t, sets, room, true)
		return err
	})
}

// FindKeys claims the values in the sets, and returns who has them, set by set.
// Unless the purpose is Verify, a row that the snapshot lacks is 40001 above
// READ COMMITTED. room may be nil.
func (st *Statement) FindKeys(ctx context.Context, t *catalog.Table, sets []*scan.KeySet, room KeyRoom, purpose Purpose) (found []Occupants, err error) {
	tx := st.tx
	err = tx.wait(ctx, func(ctx context.Context) error {
		// A look-up may index the transaction's own rows.
		defer tx.account()
		st.beforeKeys = tx.locks.Mark()
		for {
			fresh, resource, err := tx.claimKeys(ctx, t, sets, room, false)
			if err == nil {
				err = restore(ctx, room)
			}
			if err != nil {
				return err
			}
			rivals := lock.Rows{Table: t.ID, Resource: resource}
			var settled bool
			if found, settled, err = st.lookUp(ctx, t, sets, purpose, fresh, &rivals); err != nil || settled {
				return err
			}
			tx.locks.ReleaseKeys(st.beforeKeys, nil)
			if err := tx.locks.AwaitRows(ctx, rivals, tx.waitWithout(room)); err != nil {
				return err
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if err := restore(ctx, room); err != nil {
				return err
			}
		}
	})
	return found, err
}

// KeepKeys gives up the values that the last FindKeys claimed, apart from these.
func (st *Statement) KeepKeys(hashes []uint64) {
	keep := make(map[lock.KeyHash]bool, len(hashes))
	for _, hash := range hashes {
		keep[lock.KeyHash(hash)] = true
	}
	st.whileLatest(func() { st.tx.locks.ReleaseKeys(st.beforeKeys, keep) })
}

// lookUp is step 2. It fills in the committed rows that it found, and reports
// whether their fate is settled.
func (st *Statement) lookUp(
	ctx context.Context, t *catalog.Table, sets []*scan.KeySet, purpose Purpose, fresh bool, rivals *lock.Rows,
) (found []Occupants, settled bool, err error) {
	tx, w := st.tx, st.tx.writes[t.ID]
	latest := tx.m.pin()
	defer tx.m.unpin(latest)
	rivals.Snapshot = latest.Version
	found = make([]Occupants, len(sets))
	for i, set := range sets {
		if found[i], err = st.occupants(ctx, latest, t, set, purpose == UpdateTaken, fresh); err != nil {
			return nil, false, err
		}
		if rivals.Set == nil {
			rivals.Set = found[i].RowIDs
		} else {
			rivals.Set = rivals.Set.Clone()
			rivals.Set.Union(found[i].RowIDs)
		}
	}
	if rivals.Set.Empty() {
		return found, true, nil
	}
	if w != nil {
		if purpose == UpdateTaken && w.pending.InsertedSince(st.start.rowsOf(w), rivals.Set) {
			return nil, false, ErrAffectedTwice
		}
		rivals.Set = w.pending.Committed(rivals.Set)
	}
	if rivals.Set.Empty() {
		return found, true, nil
	}
	if !tx.locks.Undisputed(*rivals, purpose == UpdateTaken) {
		return nil, false, nil
	}
	if purpose == SkipTaken {
		// What the statement does depends on rows that it does not claim.
		tx.noteRead(t.ID, nil)
	}
	if purpose != Verify && tx.opts.Isolation != ReadCommitted && latest.Tables.At(t.ID).Changed > st.see().Version {
		err = st.checkVisible(ctx, t, sets, rivals.Set)
	}
	return found, true, err
}

// occupants spares a long transaction from searching its own inserts again and
// again. It can have inserted a value without claiming it only in place of a
// committed row that has that value.
func (st *Statement) occupants(ctx context.Context, latest *state.State, t *catalog.Table, set *scan.KeySet, whole, fresh bool) (o Occupants, err error) {
	w := st.tx.writes[t.ID]
	if len(set.Hashes()) == 0 {
		return o, nil
	}
	if w == nil || fresh && !w.truncated {
		if o.Matches, err = st.match(ctx, latest, tableView{}, t, set, whole); err != nil || w == nil || !w.pending.Hides(o.RowIDs) {
			return o, err
		}
	}
	o.Matches, err = st.match(ctx, latest, tableView{w.pending.View(), w.tableNotes}, t, set, whole)
	o.Own = true
	return o, err
}

func (st *Statement) match(ctx context.Context, s *state.State, own tableView, t *catalog.Table, set *scan.KeySet, whole bool) (scan.Matches, error) {
	t, err := st.tx.grown(t)
	if err != nil {
		return scan.Matches{}, err
	}
	var names []string
	if t.PartitionColumns > 0 && slices.Max(set.Places) >= len(t.DataColumns()) {
		names = namedPartitions(t, set.Filters())
	}
	q, err := st.tx.search(ctx, s, own, t, names)
	if err != nil {
		return scan.Matches{}, err
	}
	q.Report = st.lookups
	return q.Match(set, whole)
}

// checkVisible returns 40001 unless the snapshot has all the rows.
func (st *Statement) checkVisible(ctx context.Context, t *catalog.Table, sets []*scan.KeySet, rows *manifest.RowSet) error {
	missing := rows.Clone()
	for _, set := range sets {
		seen, err := st.match(ctx, st.see(), tableView{}, t, set, false)
		if err != nil {
			return err
		}
		missing.Subtract(seen.RowIDs)
	}
	if !missing.Empty() {
		return st.conflict()
	}
	return nil
}

// ScanLatest is Scan for the latest state, with all the transaction's changes.
// The scan is valid until done is called.
func (st *Statement) ScanLatest(t *catalog.Table, filters []catalog.Filter) (scan *scan.Scan, done func(), err error) {
	tx := st.tx
	latest := tx.m.pin()
	done = func() { tx.m.unpin(latest) }
	err = tx.do(func() error {
		if _, err := tx.checkLocked(t, lock.SharedRead); err != nil {
			return err
		}
		if err := tx.checkScales(latest, t); err != nil {
			return err
		}
		var own tableView
		if w := tx.writes[t.ID]; w != nil {
			own = tableView{w.pending.View(), w.tableNotes}
		}
		scan, err = tx.scan(latest, own, t, filters)
		return err
	})
	if err != nil {
		done()
	}
	return scan, done, err
}
