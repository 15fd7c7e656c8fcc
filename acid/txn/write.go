package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/apache/arrow/go/v15/arrow/array"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/tree"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// allowance returns how much one transaction may hold in memory, given what all of them do. The
// more that is, the less each may keep, so that even a thousand hold only a few times the limit.
func allowance(limit, all int64) int64 {
	switch {
	case all <= 2*limit:
		return limit
	case all <= 3*limit:
		return limit / 32
	}
	return limit / 256
}

// tableWrites is a transaction's changes to one table.
type tableWrites struct {
	table catalog.ID
	// place is that in the transaction's written.
	place   int
	dir     *tabledir.Dir
	pending *write.Set
	tableNotes
	// ids are the open write ids, and idsAt the version that was visible just
	// before the last was taken.
	ids   []manifest.WriteID
	idsAt state.Version
}

// tableNotes is what a transaction knows of a table beside its rows. It is a
// value, so a copy is a savepoint.
type tableNotes struct {
	// partitions says of each that was written, added or dropped whether it exists.
	partitions tree.Map[string, bool]
	// truncated hides all committed rows, even those that only an old snapshot has.
	truncated  bool
	operations []string
	// listed has the files of the partitions that get a new list. survey is set
	// while the table is being adopted.
	listed tree.Map[string, []*manifest.File]
	survey *inspect.Survey
}

// abandon leaves what was written to the cleaner.
func (w *tableWrites) abandon() {
	if len(w.ids) > 0 {
		w.dir.WriteIDs.Aborted(w.ids)
		w.ids = nil
	}
}

func (w *tableWrites) notePartitions(names []string, exist bool) {
	for _, name := range names {
		if was, noted := w.partitions.Get(name); name != "" && (!noted || was != exist) {
			w.partitions = w.partitions.With(name, exist)
		}
	}
}

func (w *tableWrites) newID(ctx context.Context) (manifest.WriteID, error) {
	id, err := w.dir.NewWriteID(ctx)
	if err == nil {
		w.ids = append(w.ids, id)
	}
	return id, err
}

// write returns the table's write set, ready for the statement to change.
func (st *Statement) write(ctx context.Context, t *catalog.Table, mode lock.Mode) (*tableWrites, error) {
	if err := st.tx.checkWritten(t); err != nil {
		return nil, err
	}
	return st.change(ctx, t, mode)
}

// change is write for a statement that leaves the table's files as they are.
func (st *Statement) change(ctx context.Context, t *catalog.Table, mode lock.Mode) (*tableWrites, error) {
	tx := st.tx
	if err := st.checkWritableTable(t); err != nil {
		return nil, err
	}
	if _, err := tx.checkLocked(t, mode); err != nil {
		return nil, err
	}
	for _, other := range tx.statements {
		other.use(t.ID)
	}
	w := tx.writes[t.ID]
	if w == nil {
		dir := tx.m.cfg.Dirs.Dir(t.ID)
		store, err := dir.Store(ctx)
		if err != nil {
			return nil, err
		}
		w = &tableWrites{table: t.ID, place: len(tx.written), dir: dir, pending: write.NewSet(t, store)}
		if tx.writes == nil {
			tx.writes = map[catalog.ID]*tableWrites{}
		}
		tx.writes[t.ID], tx.written = w, append(tx.written, w)
	}
	if err := tx.follow(w, t); err != nil {
		return nil, err
	}
	if !slices.Contains(w.operations, st.operation) {
		w.operations = append(slices.Clip(w.operations), st.operation)
	}
	return w, nil
}

// Insert adds rows that have all the columns of a locked table.
func (st *Statement) Insert(ctx context.Context, t *catalog.Table, batch types.Batch) error {
	return st.tx.wait(ctx, func(ctx context.Context) error {
		w, err := st.write(ctx, t, lock.SharedWrite)
		if err != nil {
			return err
		}
		names, err := w.pending.Insert(batch)
		if err != nil {
			return err
		}
		if w.pending.Needs() != nil {
			st.tx.noteNeeds()
		}
		w.notePartitions(names, true)
		if st.overwritten[t.ID] != nil {
			if err := st.overwrite(w, t, names); err != nil {
				return err
			}
		}
		return st.tx.spillExcess(ctx)
	})
}

// account brings the shared count of memory up to date, and returns the table
// that holds the most.
func (tx *Txn) account() (largest catalog.ID) {
	var total, most int64
	for _, w := range tx.written {
		bytes := w.pending.Bytes()
		if total += bytes; bytes > most {
			largest, most = w.table, bytes
		}
	}
	if total != tx.buffered {
		tx.m.buffered.Add(total - tx.buffered)
		tx.buffered = total
	}
	return largest
}

// spillExcess spills inserts until the write set is within its limit.
func (tx *Txn) spillExcess(ctx context.Context) error {
	for {
		id := tx.account()
		if tx.buffered <= allowance(tx.m.cfg.WriteSetBytes, tx.m.buffered.Load()) {
			return nil
		}
		if err := tx.spill(ctx, id); err != nil {
			return err
		}
	}
}

// spill moves a table's inserts from memory to files.
func (tx *Txn) spill(ctx context.Context, id catalog.ID) error {
	// Spills share a write id, unless another transaction has since put a
	// base with a higher one into a partition that they might now go to.
	w, latest := tx.writes[id], tx.m.State()
	// A rollback may have taken back a scale that the rows were brought to.
	if t := tx.catalog().TableByID(id); t != nil {
		if err := tx.follow(w, t); err != nil {
			return err
		}
	}
	if len(w.ids) == 0 || latest.Tables.At(id).Replaced > w.idsAt {
		if _, err := w.newID(ctx); err != nil {
			return err
		}
		w.idsAt = latest.Version
	}
	return w.pending.Spill(ctx, w.ids[len(w.ids)-1])
}

// Overwrite makes the statement an INSERT OVERWRITE of a table that is locked
// as Exclusive, and comes before its Inserts. It replaces an unpartitioned
// table, or the partition that static names in full, or else each partition
// that receives a row.
func (st *Statement) Overwrite(ctx context.Context, t *catalog.Table, static []types.Value) error {
	return st.tx.wait(ctx, func(ctx context.Context) error {
		w, err := st.write(ctx, t, lock.Exclusive)
		if err != nil {
			return err
		}
		if st.overwritten == nil {
			st.overwritten = map[catalog.ID]map[string]bool{}
		}
		st.overwritten[t.ID] = map[string]bool{}
		if len(static) < t.PartitionColumns {
			return nil
		}
		name, err := hive.PartitionName(t, static)
		if err != nil {
			return err
		}
		w.notePartitions([]string{name}, true)
		return st.overwrite(w, t, []string{name})
	})
}

func (st *Statement) overwrite(w *tableWrites, t *catalog.Table, names []string) error {
	var fresh []string
	for _, name := range names {
		if st.overwritten[t.ID][name] {
			continue
		}
		// The new rows may have been computed from the old.
		if partitionChanged(st.see(), st.tx.m.State(), t.ID, name) {
			return st.conflict()
		}
		st.overwritten[t.ID][name], fresh = true, append(fresh, name)
	}
	if len(fresh) > 0 {
		w.pending.Replace(fresh, st.start.rowsOf(w))
	}
	return nil
}

func (st *Statement) conflict() error {
	if st.tx.opts.Isolation == ReadCommitted && st.tx.latest == st {
		return ErrRerun
	}
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update")
}

// Claim keeps others from changing or claiming rows of a locked table until
// the transaction ends. The batch has the four identity columns. If a row has
// changed since the snapshot, the error is ErrRerun or 40001, by the level.
func (st *Statement) Claim(ctx context.Context, t *catalog.Table, identities types.Batch, noWait bool) error {
	return st.tx.wait(ctx, func(ctx context.Context) error {
		return st.claim(ctx, t, manifest.RowSetOf(identities), noWait)
	})
}

func (st *Statement) claim(ctx context.Context, t *catalog.Table, rows *manifest.RowSet, noWait bool) error {
	tx := st.tx
	if !t.Transactional {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change or lock rows of table %q: it is not transactional", t.Name)
	}
	if err := st.checkWritableTable(t); err != nil {
		return err
	}
	resource, err := tx.checkLocked(t, lock.SharedWrite)
	if err != nil {
		return err
	}
	if w := tx.writes[t.ID]; w != nil {
		rows = w.pending.Committed(rows)
	}
	if rows.Empty() {
		return nil
	}
	// The lock keeps out overwrites from here on, but one may have come before it.
	snapshot := st.see().Version
	if latest := tx.m.State().Tables.At(t.ID); latest.Replaced > snapshot {
		for _, name := range rows.Partitions() {
			if p, ok := latest.Partitions.Get(name); !ok || p.Since > snapshot {
				return st.conflict()
			}
		}
	}
	err = tx.locks.Claim(ctx,
		lock.Rows{Table: t.ID, Resource: resource, Set: rows, Snapshot: snapshot, Reruns: tx.opts.Isolation == ReadCommitted},
		lock.Wait{NoWait: noWait, Timeout: tx.lockTimeout})
	if errors.Is(err, lock.ErrRemoved) {
		return st.conflict()
	}
	return err
}

// Delete claims rows and removes them. It returns the places in the batch of
// the rows that the statement had named before.
func (st *Statement) Delete(ctx context.Context, t *catalog.Table, identities types.Batch) (repeats []int32, err error) {
	err = st.tx.wait(ctx, func(ctx context.Context) error {
		rows := manifest.RowSetOf(identities)
		if err := st.claim(ctx, t, rows, false); err != nil || rows.Empty() {
			return err
		}
		w, err := st.write(ctx, t, lock.SharedWrite)
		if err != nil {
			return err
		}
		w.pending.Delete(rows)
		repeats = st.noteDeleted(t.ID, identities, rows)
		return nil
	})
	return repeats, err
}

func (st *Statement) noteDeleted(id catalog.ID, identities types.Batch, rows *manifest.RowSet) (repeats []int32) {
	seen := &st.use(id).deleted
	if rows.Len() == int64(identities.Rows) && !seen.Intersects(rows) {
		seen.Union(rows)
		return nil
	}
	partitions, writeIDs := identities.Columns[0].(*array.String), identities.Columns[1].(*array.Int64)
	buckets, rowIDs := identities.Columns[2].(*array.Int32), identities.Columns[3].(*array.Int64)
	for i := range identities.Rows {
		row := manifest.RowID{Partition: partitions.Value(i), WriteID: manifest.WriteID(writeIDs.Value(i)), Bucket: buckets.Value(i), Row: rowIDs.Value(i)}
		if !seen.Add(row) {
			repeats = append(repeats, int32(i))
		}
	}
	return repeats
}
