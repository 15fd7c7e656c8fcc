package dml

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/planner/plan"
	"acidgate/sql/types"
)

// The most keys that a statement holds in memory to look up at once.
const (
	maxHeldKeys     = 1 << 17
	maxHeldKeyBytes = 16 << 20
)

// verifier checks that the rows which a statement writes leave keys unique.
//
// It checks when the statement has written all of them, so an UPDATE may swap
// two keys. It holds their keys until then, and looks those up. If there are too
// many it keeps only their range, and has the engine look for a duplicate in it.
type verifier struct {
	writer *Writer
	table  *catalog.Table
	// sets is nil unless there are keys to check.
	sets []*scan.KeySet
	// held has the key's columns for each set, and slots the slot of each of those rows, once they are in the sets.
	held        [][]types.Batch
	slots       [][]int32
	keys, bytes int64
	overflowed  bool
}

func newVerifier(writer *Writer, w *plan.Write) verifier {
	v := verifier{writer: writer, table: w.Table, held: make([][]types.Batch, len(w.Keys)), slots: make([][]int32, len(w.Keys))}
	for _, key := range w.Keys {
		v.sets = append(v.sets, scan.NewKeySet(w.Table, key))
	}
	return v
}

// add notes rows that have all the table's columns.
func (v *verifier) add(ctx context.Context, rows types.Batch) error {
	for i, set := range v.sets {
		keys := set.Of(rows)
		v.held[i], v.keys, v.bytes = append(v.held[i], keys), v.keys+int64(keys.Rows), v.bytes+keys.Bytes()
	}
	if v.keys <= maxHeldKeys && v.bytes <= maxHeldKeyBytes {
		return nil
	}
	return v.overflow(ctx)
}

// fillSets puts the held keys in the sets, where they take far more memory.
func (v *verifier) fillSets(ctx context.Context, room *keyRoom) error {
	if err := room.reserve(ctx, v.writer.Memory, v.keys, v.bytes); err != nil {
		return err
	}
	for i, set := range v.sets {
		set.Grow(int(v.keys) / len(v.sets))
		for _, keys := range v.held[i] {
			for row := range keys.Rows {
				slot, _ := set.Add(keys, row)
				v.slots[i] = append(v.slots[i], slot)
			}
		}
	}
	return nil
}

func (v *verifier) overflow(ctx context.Context) error {
	room := &v.writer.verifying
	defer room.release()
	if err := v.fillSets(ctx, room); err != nil {
		return err
	}
	// A load need not go on to its end to learn of a repeat among these.
	if err := v.firstDuplicate(make([]txn.Occupants, len(v.sets))); err != nil {
		return err
	}
	err := v.writer.Statement.ClaimAllKeys(ctx, v.table, room.around(v.sets, v.held), v.sets...)
	for i, set := range v.sets {
		set.Forget()
		v.held[i], v.slots[i] = nil, v.slots[i][:0]
	}
	v.keys, v.bytes, v.overflowed = 0, 0, true
	return err
}

// VerifyKeys ends a statement's writes. Write calls it itself.
func (w *Writer) VerifyKeys(ctx context.Context) error {
	err := w.verifier.finish(ctx)
	w.verifier = verifier{}
	return err
}

func (v *verifier) finish(ctx context.Context) error {
	w, t := v.writer, v.table
	if v.overflowed {
		if err := v.overflow(ctx); err != nil {
			return err
		}
		for _, set := range v.sets {
			duplicate, err := Auditor{w.Statement, w.Planner, w.Executor}.findDuplicate(ctx, t, set.Key, set.Filters())
			if err != nil {
				return err
			}
			if duplicate.Rows > 0 {
				return keyTaken.of(w.Planner, t, set.Key, duplicate, 0)
			}
		}
	}
	if v.keys == 0 {
		return nil
	}
	room := &v.writer.verifying
	defer room.release()
	if err := v.fillSets(ctx, room); err != nil {
		return err
	}
	found, err := w.Statement.FindKeys(ctx, t, v.sets, room.around(v.sets, v.held), txn.Verify)
	if err != nil {
		return err
	}
	return v.firstDuplicate(found)
}

// firstDuplicate reports the first row whose key an older or an earlier row has.
func (v *verifier) firstDuplicate(found []txn.Occupants) error {
	first, key := len(v.slots[0]), -1
	for i, set := range v.sets {
		others := make([]int32, len(set.Hashes()))
		for _, slot := range found[i].Slots {
			others[slot]++
		}
		for _, slot := range v.slots[i] {
			if found[i].Own && slot != scan.NoSlot {
				others[slot]--
			}
		}
		for row, slot := range v.slots[i][:first] {
			if slot == scan.NoSlot {
				continue
			}
			if others[slot] > 0 {
				first, key = row, i
				break
			}
			others[slot] = 1
		}
	}
	if key < 0 {
		return nil
	}
	held := v.held[key]
	for ; first >= held[0].Rows; held = held[1:] {
		first -= held[0].Rows
	}
	return keyTaken.of(v.writer.Planner, v.table, v.sets[key].Key, held[0], first)
}
