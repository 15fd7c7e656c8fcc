package exec

import (
	"slices"

	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/sql/types"
)

// The most proposed rows that are looked up at once.
const (
	maxProposedRows  = 1 << 16
	maxProposedBytes = 16 << 20
)

// upsert runs INSERT ... ON CONFLICT. It takes the proposed rows in rounds: it
// looks a round's keys up, writes it, and so lets the next round find its rows.
type upsert struct {
	*sink
	// updating takes the rows of Conflict.Update, which start computes from input.
	updating *sink
	input    *batchSource
	start    func() (batches, error)
}

func (s *sink) upsert(proposed batches) error {
	x, u := s.x, &upsert{sink: s}
	if s.Rows == nil {
		// The query ends first, so that none of the engine's threads waits for a key.
		all := &spool{dir: x.gateway.tempDir, room: spoolMemory}
		defer all.close()
		if err := proposed.each(all.add); err != nil {
			return err
		}
		x.closeRun()
		proposed = all.next
	}
	if update := s.Conflict.Update; update != nil {
		u.updating = x.newSink(update)
		defer func() { s.rows += u.updating.rows }()
	}
	var round []types.Batch
	var rows, bytes int64
	flush := func() error {
		if len(round) == 0 {
			return nil
		}
		batch, err := types.ConcatBatches(round)
		for round, rows, bytes = nil, 0, 0; err == nil && batch.Rows > 0; {
			batch, err = u.round(batch)
		}
		return err
	}
	err := proposed.each(func(batch types.Batch) error {
		// As in PostgreSQL, a proposed row must be valid even if it is not inserted.
		if err := s.checkRows(batch); err != nil {
			return err
		}
		round, rows, bytes = append(round, batch), rows+int64(batch.Rows), bytes+batch.Bytes()
		if rows < maxProposedRows && bytes < maxProposedBytes {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	return flush()
}

// round writes some rows, at least one, and returns the rest. What DO UPDATE does
// with a key's second row depends on its first, so that starts a new round.
func (u *upsert) round(batch types.Batch) (rest types.Batch, err error) {
	sets, slots := make([]*scan.KeySet, len(u.Conflict.Arbiters)), make([][]int32, len(u.Conflict.Arbiters))
	end := batch.Rows
	for i, key := range u.Conflict.Arbiters {
		sets[i] = scan.NewKeySet(u.Table, key)
		keys := sets[i].Of(columnRange(batch, u.Row, len(u.Table.Columns)))
		for row := 0; row < end; row++ {
			slot, added := sets[i].Add(keys, row)
			if slots[i] = append(slots[i], slot); u.updating != nil && slot != scan.NoSlot && !added {
				end = row
			}
		}
	}
	if end < batch.Rows {
		batch, rest = batch.Slice(0, end), batch.Slice(end, batch.Rows)
	}
	if u.updating == nil {
		return rest, u.skipTaken(batch, sets, slots)
	}
	return rest, u.updateTaken(batch, sets, slots)
}

// occupancy returns, for each slot, one more than the place of the match that has it, or 0.
func occupancy(set *scan.KeySet, found txn.Occupants) []int {
	taken := make([]int, len(set.Hashes()))
	for place, slot := range found.Slots {
		taken[slot] = place + 1
	}
	return taken
}

func (u *upsert) skipTaken(batch types.Batch, sets []*scan.KeySet, slots [][]int32) error {
	found, err := u.x.statement.FindKeys(u.x.ctx, u.Table, sets, txn.SkipTaken)
	if err != nil {
		return err
	}
	taken := make([][]int, len(sets))
	for i, set := range sets {
		taken[i] = occupancy(set, found[i])
	}
	var inserted []uint64
	batch = filter(batch, func(row int) bool {
		for i := range sets {
			if slot := slots[i][row]; slot != scan.NoSlot && taken[i][slot] != 0 {
				return false
			}
		}
		for i, set := range sets {
			if slot := slots[i][row]; slot != scan.NoSlot {
				taken[i][slot], inserted = 1, append(inserted, set.Hashes()[slot])
			}
		}
		return true
	})
	u.x.statement.KeepKeys(inserted)
	return u.apply(batch)
}

func (u *upsert) updateTaken(batch types.Batch, sets []*scan.KeySet, slots [][]int32) error {
	found, err := u.x.statement.FindKeys(u.x.ctx, u.Table, sets, txn.UpdateTaken)
	if err != nil {
		return err
	}
	if u.returning < 0 && !slices.ContainsFunc(found, func(o txn.Occupants) bool { return len(o.Slots) > 0 }) {
		return u.apply(batch)
	}
	if u.start == nil {
		u.input = &batchSource{columns: typesOf(u.Conflict.Input)}
		if u.start, err = u.x.compile(u.Conflict.Update.Query, u.input); err != nil {
			return err
		}
	}
	// The rows that were found are laid end to end, after one of NULLs.
	nulls := types.Batch{Rows: 1}
	for _, t := range u.input.columns[len(u.Table.Columns):] {
		builder := types.NewBuilder(t)
		builder.AppendNull()
		nulls.Columns = append(nulls.Columns, builder.Finish())
	}
	existing, before, partners := []types.Batch{nulls}, 0, make([]int32, batch.Rows)
	for i, o := range found {
		if len(o.Slots) == 0 {
			continue
		}
		taken := occupancy(sets[i], o)
		for row, slot := range slots[i][:batch.Rows] {
			if partners[row] == 0 && slot != scan.NoSlot && taken[slot] != 0 {
				partners[row] = int32(before + taken[slot])
			}
		}
		occupants := &batchSource{columns: u.input.columns[len(u.Table.Columns):]}
		if occupants.put(beside(o.Identities, o.Rows)) != nil {
			// A rival has made a column grow since the statement was bound.
			return txn.ErrRerun
		}
		existing, before = append(existing, occupants.batch), before+len(o.Slots)
	}
	all, err := types.ConcatBatches(existing)
	if err != nil {
		return err
	}
	u.input.batch = beside(columnRange(batch, u.Row, len(u.Table.Columns)), all.Take(partners))
	rows, err := u.start()
	if err != nil {
		return err
	}
	return rows.each(u.updating.apply)
}

// beside returns the columns of two batches with as many rows.
func beside(left, right types.Batch) types.Batch {
	return types.Batch{Columns: slices.Concat(left.Columns, right.Columns), Rows: left.Rows}
}
