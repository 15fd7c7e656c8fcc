package acid

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/acid/txn"
)

// Checkpoint returns once all that has been committed lies in the tables' files.
func (w *Warehouse) Checkpoint(ctx context.Context) error { return w.txns.Checkpoint(ctx) }

// Flush is Checkpoint for one table.
func (w *Warehouse) Flush(ctx context.Context, t *catalog.Table) error {
	return w.txns.Flush(ctx, t.ID)
}

// Size measures the files that a new snapshot of a table would read.
func (w *Warehouse) Size(t *catalog.Table) (size state.Size) {
	w.txns.FlushToReport(t)
	data := w.txns.State().Tables.At(t.ID)
	for _, p := range data.Partitions.All() {
		size.Add(p)
	}
	size.Rows += data.Buffer.Rows()
	return size
}

// Buffer returns the commits to a table that lie in no file yet.
func (w *Warehouse) Buffer(t *catalog.Table) memtable.Memtable {
	return w.txns.State().Tables.At(t.ID).Buffer
}

// Buffers describes the write buffers of all tables.
func (w *Warehouse) Buffers() txn.BufferStats { return w.txns.Buffers() }
