package acid

import (
	"context"

	"acidgate/acid/maintain/move"
	"acidgate/acid/tabledir"
)

// Move takes a table to another location, in a transaction of its own.
func (w *Warehouse) Move(ctx context.Context, req move.Request) error {
	return move.Mover{Dirs: w.dirs, Txns: w.txns, Clean: w.cleaner.CleanDirectory}.Move(ctx, req)
}

// TakeOver lets a data directory that was copied write and clean the locations
// outside it, and keeps the original from doing so.
func (w *Warehouse) TakeOver(ctx context.Context) ([]tabledir.Takeover, error) {
	if err := w.Err(); err != nil {
		return nil, err
	}
	return w.dirs.TakeOver(ctx, w.txns.State)
}
