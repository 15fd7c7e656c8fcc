package dml

import (
	"context"

	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/exec/quota"
	"acidgate/sql/types"
)

// keyRoom is the memory to look up some keys. Most of that is for their sets, which it
// empties while the statement waits for another transaction, and fills again afterwards.
type keyRoom struct {
	hold quota.Hold
	// keys is how many there are, and bytes what they take in the rows that the statement keeps.
	keys, bytes int64
	// rows has, for each of the sets, the key's columns that were added to it.
	sets    []*scan.KeySet
	rows    [][]types.Batch
	vacated bool
}

// reserve waits for the memory. Without an account there is no bound.
func (r *keyRoom) reserve(ctx context.Context, account *quota.Account, keys, bytes int64) error {
	const perKey = 256
	if r.hold.Account, r.keys, r.bytes = account, keys, bytes; account == nil {
		return nil
	}
	return r.hold.AtLeast(ctx, min(perKey*keys+2*bytes, account.Pool.Size()/2))
}

func (r *keyRoom) release() {
	r.hold.Release()
	r.sets, r.rows, r.vacated = nil, nil, false
}

// isLarge reports whether the room is worth giving up.
func (r *keyRoom) isLarge() bool { return r.hold.Bytes() > 0 }

// around returns what lets a wait empty the sets, or nil if they are small.
func (r *keyRoom) around(sets []*scan.KeySet, rows [][]types.Batch) txn.KeyRoom {
	if !r.isLarge() {
		return nil
	}
	r.sets, r.rows = sets, rows
	return r
}

// Vacate implements txn.KeyRoom.
func (r *keyRoom) Vacate() {
	for _, set := range r.sets {
		set.Forget()
	}
	r.vacated = true
	r.hold.AtMost(r.bytes)
}

// Restore implements txn.KeyRoom. The keys come in the same order, and so get the same slots.
func (r *keyRoom) Restore(ctx context.Context) error {
	if !r.vacated {
		return nil
	}
	if err := r.reserve(ctx, r.hold.Account, r.keys, r.bytes); err != nil {
		return err
	}
	for i, set := range r.sets {
		for _, keys := range r.rows[i] {
			for row := range keys.Rows {
				set.Add(keys, row)
			}
		}
	}
	r.vacated = false
	return nil
}
