package txn

import (
	"cmp"
	"context"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/scan"
	"acidgate/sql/types"
)

// ErrTooManyRows says that a look-up matches more than its caller will take, or that a scan would find its rows sooner.
var ErrTooManyRows = scan.ErrTooManyRows

// Lookup appends to dst, row after row, the wanted columns of the rows that match a span and that
// Scan would show. The values stay valid after the statement ends.
func (st *Statement) Lookup(ctx context.Context, t *catalog.Table, l *catalog.Lookup, dst []types.Value) (_ []types.Value, rows int, err error) {
	err = st.tx.wait(ctx, func(ctx context.Context) error {
		names := namedPartitions(t, l.Filters)
		s, own, err := st.read(t, names)
		if err != nil {
			return err
		}
		q, err := st.tx.search(ctx, s, own, t, names)
		if err != nil {
			return err
		}
		q.Report = st.lookups
		dst, rows, err = q.Lookup(l, dst)
		return err
	})
	return dst, rows, err
}

// search is scan for a look-up.
func (tx *Txn) search(ctx context.Context, s *state.State, own tableView, t *catalog.Table, names []string) (*scan.Search, error) {
	then := s.Catalog.TableByID(t.ID)
	store, data, err := tx.stored(s, own, cmp.Or(then, t), t)
	if err != nil {
		return nil, err
	}
	q := tx.m.searcher.Begin(ctx, scan.Snapshot{
		Table: t, Store: store, Memtable: data.Buffer, WriteSet: own.rows, Version: int64(s.Version), KeysHold: then == t,
	})
	if t.PartitionColumns == 0 {
		q.Add("", data.Partitions.At("").Files)
		return q, nil
	}
	partitions := onlyPartitions(data.Partitions, names)
	for name, p := range partitions.All() {
		q.Add(name, p.Files)
	}
	q.Skip(data.Partitions.Len() - partitions.Len())
	return q, nil
}

// WatchLookups has the statement report what each look-up of keys reads.
func (st *Statement) WatchLookups(report func(*catalog.Key, scan.Stats)) { st.lookups = report }
