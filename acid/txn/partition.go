package txn

import (
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/table/hive"
	"acidgate/sql/sqlerr"
)

// lockPartitions locks partitions of a table, or with none the whole table.
func (tx *Txn) lockPartitions(ctx context.Context, t *catalog.Table, names []string, mode lock.Mode) error {
	if !t.IsTable() {
		return sqlerr.New(sqlerr.WrongObjectType, "%q is not a table", t.Name)
	}
	for _, name := range names {
		if t.PartitionColumns == 0 {
			return sqlerr.New(sqlerr.WrongObjectType, "table %q is not partitioned", t.Name)
		}
		if _, err := hive.ParsePartition(t, name); err != nil {
			return err
		}
	}
	r, err := tx.resource(t)
	if err != nil {
		return err
	}
	if err := tx.acquire(ctx, appendLocks(nil, r, names, mode), false); err != nil {
		return err
	}
	return tx.checkCurrent(t)
}

func noPartition(t *catalog.Table, name string) error {
	return sqlerr.New(sqlerr.UndefinedObject, "partition %q of table %q does not exist", name, t.Name)
}

// empty removes all rows from partitions that exist, or with none from the table.
func (st *Statement) empty(ctx context.Context, t *catalog.Table, names []string) (*tableWrites, error) {
	tx := st.tx
	if err := tx.lockPartitions(ctx, t, names, lock.Exclusive); err != nil {
		return nil, err
	}
	for _, name := range names {
		if !tx.hasPartition(t.ID, name) {
			return nil, noPartition(t, name)
		}
	}
	w, err := st.write(ctx, t, lock.Exclusive)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		w.truncated, names = true, []string{""}
		if t.PartitionColumns > 0 {
			names = tx.partitions(tx.m.State(), t.ID)
		}
	}
	w.pending.Replace(names, w.pending.Mark())
	return w, nil
}

// Truncate removes all rows from those partitions, or with nil from the table,
// even rows that the snapshot does not have. The partitions stay. A missing one
// is 42704.
func (st *Statement) Truncate(ctx context.Context, t *catalog.Table, partitions []string) error {
	if partitions != nil && len(partitions) == 0 {
		return nil
	}
	return st.ddl(ctx, func(ctx context.Context) error {
		_, err := st.empty(ctx, t, partitions)
		return err
	})
}

// DropPartition removes a partition with its rows. A missing one is 42704.
func (st *Statement) DropPartition(ctx context.Context, t *catalog.Table, name string) error {
	return st.ddl(ctx, func(ctx context.Context) error {
		if t.External {
			return st.dropExternal(ctx, t, name)
		}
		w, err := st.empty(ctx, t, []string{name})
		if err == nil {
			w.notePartitions([]string{name}, false)
		}
		return err
	})
}

// AddPartition adds an empty partition, or to an external table one with the
// files in its directory. One that exists is 42710.
func (st *Statement) AddPartition(ctx context.Context, t *catalog.Table, name string) error {
	return st.ddl(ctx, func(ctx context.Context) error {
		if err := st.tx.lockPartitions(ctx, t, []string{name}, lock.ExclWrite); err != nil {
			return err
		}
		if st.tx.hasPartition(t.ID, name) {
			return sqlerr.New(sqlerr.DuplicateObject, "partition %q of table %q already exists", name, t.Name)
		}
		if t.External {
			return st.addExternal(ctx, t, name)
		}
		w, err := st.write(ctx, t, lock.ExclWrite)
		if err == nil {
			w.notePartitions([]string{name}, true)
		}
		return err
	})
}
