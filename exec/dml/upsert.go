package dml

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/exec/stream"
	"acidgate/planner/plan"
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
	sink
	// updating takes the rows of Conflict.Update, which start computes. It is nil for DO NOTHING.
	updating *sink
	start    stream.Start
	// most, unless it is 0, is the most rows in a round, since those that they meet are wide.
	most int
}

func (w *Writer) upsert(ctx context.Context, p *plan.Statement) (affected int64, err error) {
	u := upsert{sink: w.newSink(ctx, p)}
	if update := u.Conflict.Update; update != nil {
		u.updating = new(w.newSink(ctx, update))
	}
	err = u.takeQuery(p)
	if u.updating != nil {
		u.rows += u.updating.rows
	}
	return u.rows, err
}

// takeQuery lets the query end first, so that none of the engine's threads waits for a key.
func (u *upsert) takeQuery(p *plan.Statement) error {
	all := stream.NewSpool(u.writer.TempDir, stream.ResultMemory)
	defer all.Close()
	proposed, err := u.writer.start(u.ctx, p)
	var rows, bytes int64
	if err == nil {
		err = proposed.Each(func(batch types.Batch) error {
			rows, bytes = rows+int64(batch.Rows), bytes+batch.Bytes()
			return all.Add(batch)
		})
	}
	if err != nil {
		return err
	}
	u.writer.Executor.End()
	return u.take(all.Next, rows, bytes)
}

// take writes the proposed rows, of which it is told the number and the bytes. A round has its memory before its rows are read.
func (u *upsert) take(proposed stream.Batches, rowsLeft, bytesLeft int64) error {
	defer u.writer.proposing.release()
	reserve := func(rows, bytes int64) error {
		return u.writer.proposing.reserve(u.ctx, u.writer.Memory, rows*int64(len(u.Conflict.Arbiters)), bytes)
	}
	var round []types.Batch
	var rows, bytes int64
	writeRounds := func() error {
		if len(round) == 0 {
			return nil
		}
		defer u.writer.proposing.release()
		if err := reserve(rows, bytes); err != nil {
			return err
		}
		rowsLeft, bytesLeft = rowsLeft-rows, bytesLeft-bytes
		batch, err := types.ConcatBatches(round)
		for round, rows, bytes = nil, 0, 0; err == nil && batch.Rows > 0; {
			batch, err = u.round(batch)
		}
		return err
	}
	err := proposed.Each(func(batch types.Batch) error {
		// As in PostgreSQL, a proposed row must be valid even if it is not inserted.
		if err := u.checkRows(batch); err != nil {
			return err
		}
		if len(round) == 0 {
			share := min(1, maxProposedRows/float64(rowsLeft), maxProposedBytes/float64(max(bytesLeft, 1)))
			if err := reserve(int64(share*float64(rowsLeft)), int64(share*float64(bytesLeft))); err != nil {
				return err
			}
		}
		round, rows, bytes = append(round, batch), rows+int64(batch.Rows), bytes+batch.Bytes()
		if rows < maxProposedRows && bytes < maxProposedBytes {
			return nil
		}
		return writeRounds()
	})
	if err != nil {
		return err
	}
	return writeRounds()
}

// round writes some rows, at least one, and returns the rest. What DO UPDATE does
// with a key's second row depends on its first, so that starts a new round.
func (u *upsert) round(batch types.Batch) (rest types.Batch, err error) {
	sets, slots := make([]*scan.KeySet, len(u.Conflict.Arbiters)), make([][]int32, len(u.Conflict.Arbiters))
	whole, end := batch, min(batch.Rows, cmp.Or(u.most, batch.Rows))
	var added [][]types.Batch
	for i, key := range u.Conflict.Arbiters {
		sets[i] = scan.NewKeySet(u.Table, key)
		keys := sets[i].Of(batch.ColumnRange(u.Row, len(u.Table.Columns)))
		for row := 0; row < end; row++ {
			slot, isNew := sets[i].Add(keys, row)
			if slots[i] = append(slots[i], slot); u.updating != nil && slot != scan.NoSlot && !isNew {
				end = row
			}
		}
		if u.writer.proposing.isLarge() {
			added = append(added, []types.Batch{keys.Slice(0, len(slots[i]))})
		}
	}
	room := u.writer.proposing.around(sets, added)
	if end < batch.Rows {
		batch, rest = batch.Slice(0, end), batch.Slice(end, batch.Rows)
	}
	if u.updating == nil {
		return rest, u.skipTaken(batch, sets, slots, room)
	}
	found, err := u.writer.Statement.FindKeys(u.ctx, u.Table, sets, room, txn.UpdateTaken)
	if errors.Is(err, txn.ErrTooManyRows) {
		u.most = max(batch.Rows/4, 1)
		return whole, nil
	} else if err != nil {
		return rest, err
	}
	// Wide rows may have been only some.
	if u.most > 0 && !slices.ContainsFunc(found, func(o txn.Occupants) bool { return o.Rows.Bytes() > maxProposedBytes/4 }) {
		u.most = min(2*u.most, maxProposedRows)
	}
	return rest, u.updateTaken(batch, sets, slots, found)
}

// occupancy returns, for each slot, one more than the place of the match that has it, or 0.
func occupancy(set *scan.KeySet, found txn.Occupants) []int {
	taken := make([]int, len(set.Hashes()))
	for place, slot := range found.Slots {
		taken[slot] = place + 1
	}
	return taken
}

func (u *upsert) skipTaken(batch types.Batch, sets []*scan.KeySet, slots [][]int32, room txn.KeyRoom) error {
	found, err := u.writer.Statement.FindKeys(u.ctx, u.Table, sets, room, txn.SkipTaken)
	if err != nil {
		return err
	}
	taken := make([][]int, len(sets))
	for i, set := range sets {
		taken[i] = occupancy(set, found[i])
	}
	var inserted []uint64
	batch = batch.Filter(func(row int) bool {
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
	u.writer.Statement.KeepKeys(inserted)
	return u.apply(batch)
}

func (u *upsert) updateTaken(batch types.Batch, sets []*scan.KeySet, slots [][]int32, found []txn.Occupants) (err error) {
	if u.returning < 0 && !slices.ContainsFunc(found, func(o txn.Occupants) bool { return len(o.Slots) > 0 }) {
		return u.apply(batch)
	}
	input := types.OfFields(u.Conflict.Input)
	if u.start == nil {
		if u.start, err = u.writer.Executor.Compile(u.ctx, u.Conflict.Update.Query, input, false); err != nil {
			return err
		}
	}
	// The rows that were found are laid end to end, after one of NULLs.
	nulls := types.Batch{Rows: 1}
	for _, t := range input[len(u.Table.Columns):] {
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
		occupants, err := conform(input[len(u.Table.Columns):], beside(o.Identities, o.Rows))
		if err != nil {
			// A rival has made a column grow since the statement was bound.
			return txn.ErrRerun
		}
		existing, before = append(existing, occupants), before+len(o.Slots)
	}
	all, err := types.ConcatBatches(existing)
	if err != nil {
		return err
	}
	rows, err := u.start(beside(batch.ColumnRange(u.Row, len(u.Table.Columns)), all.Take(partners)))
	if err != nil {
		return err
	}
	return rows.Each(u.updating.apply)
}

// beside returns the columns of two batches with as many rows.
func beside(left, right types.Batch) types.Batch {
	return types.Batch{Columns: slices.Concat(left.Columns, right.Columns), Rows: left.Rows}
}
