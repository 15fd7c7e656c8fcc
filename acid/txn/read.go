package txn

import (
	"cmp"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/tree"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/sqlerr"
	"acidgate/sql/types"
)

// maxNamedPartitions is the most partitions that are locked or looked up one
// by one.
const maxNamedPartitions = 64

// namedPartitions returns the only partitions that can hold rows which pass the
// filters, whether they exist or not; or nil if the filters do not name them.
func namedPartitions(t *catalog.Table, filters []catalog.Filter) []string {
	if t.PartitionColumns == 0 {
		return nil
	}
	keys := [][]types.Value{nil}
	for column := len(t.DataColumns()); column < len(t.Columns); column++ {
		i := slices.IndexFunc(filters, func(f catalog.Filter) bool { return f.Column == column && f.Op == catalog.In })
		// Equal floats, such as 0 and -0, can have different names.
		if i < 0 || t.Columns[column].Type.IsFloat() || len(keys)*len(filters[i].Values) > maxNamedPartitions {
			return nil
		}
		var longer [][]types.Value
		for _, key := range keys {
			for _, v := range filters[i].Values {
				longer = append(longer, append(slices.Clip(key), v))
			}
		}
		keys = longer
	}
	var names []string
	for _, key := range keys {
		name, err := hive.PartitionName(t, key)
		if err != nil {
			return nil
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// tableView is a transaction's writes to a table, as one statement sees them.
type tableView struct {
	rows *scan.WriteSet
	tableNotes
}

// view returns the writes as they were at the statement's start. It is called
// for every open statement before the table is written.
func (st *Statement) view(id catalog.ID) tableView {
	v, ok := st.views[id]
	if ok {
		return v
	}
	if w := st.tx.writes[id]; w != nil {
		v = tableView{w.pending.View(), w.tableNotes}
	}
	if st.views == nil {
		st.views = map[catalog.ID]tableView{}
	}
	st.views[id] = v
	return v
}

// Scan returns a locked table's rows in the snapshot, with the changes of the
// transaction's earlier statements. It is valid until the statement ends.
func (st *Statement) Scan(t *catalog.Table, filters []catalog.Filter) (*scan.Scan, error) {
	tx := st.tx
	var scan *scan.Scan
	err := tx.do(func() error {
		if _, err := tx.checkLocked(t, lock.SharedRead); err != nil {
			return err
		}
		s := st.see()
		tx.noteRead(t.ID, namedPartitions(t, filters))
		err := tx.checkScales(s, t)
		if err == nil {
			err = tx.checkSnapshotFilled(s, st.view(t.ID), t)
		}
		if err == nil {
			scan, err = tx.scan(s, st.view(t.ID), t, filters)
		}
		return err
	})
	return scan, err
}

// scan returns a table's rows in a state that is pinned, with some of the transaction's changes.
func (tx *Txn) scan(s *state.State, view tableView, t *catalog.Table, filters []catalog.Filter) (*scan.Scan, error) {
	// A snapshot from before a move has its files at the former place.
	store, err := tx.m.cfg.Dirs.Store(tx.ctx, cmp.Or(s.Catalog.TableByID(t.ID), t))
	if err != nil {
		return nil, err
	}
	data, names := s.Tables.At(t.ID), namedPartitions(t, filters)
	if data = view.withListed(data); view.truncated {
		data = state.Table{}
	}
	if dir := tx.m.cfg.Dirs.Dir(t.ID); dir != nil && !t.Transactional && !t.External {
		if err := dir.Confirm(tx.ctx, store, t, data.Partitions.At("").Files); err != nil {
			return nil, err
		}
	}
	spec := scan.Spec{Table: t, Store: store, Cache: tx.m.cfg.Cache, Memtable: data.Buffer, Valid: data.Valid, WriteSet: view.rows, Filters: filters}
	partitions := data.Partitions
	if names != nil {
		partitions = tree.Map[string, state.Partition]{}
		for _, name := range names {
			if p, ok := data.Partitions.Get(name); ok {
				partitions = partitions.With(name, p)
			}
		}
		spec.SkippedPartitions = data.Partitions.Len() - partitions.Len()
	}
	spec.Partitions = func(yield func(string, []*manifest.File) bool) {
		for name, p := range partitions.All() {
			if !yield(name, slices.Clip(p.Files)) {
				return
			}
		}
	}
	return scan.New(spec)
}

// Partitions returns the names of a table's partitions in the snapshot, with
// all the transaction's changes, sorted.
func (st *Statement) Partitions(t *catalog.Table) ([]string, error) {
	var names []string
	err := st.tx.do(func() error {
		if t.PartitionColumns > 0 {
			names = st.tx.partitions(st.see(), t.ID)
			st.tx.noteRead(t.ID, nil)
		}
		return nil
	})
	return names, err
}

func (tx *Txn) notes(id catalog.ID) tableNotes {
	if w := tx.writes[id]; w != nil {
		return w.tableNotes
	}
	return tableNotes{}
}

func (tx *Txn) partitions(s *state.State, id catalog.ID) []string {
	var names []string
	own := tx.notes(id).partitions
	for name := range s.Tables.At(id).Partitions.All() {
		if _, noted := own.Get(name); !noted {
			names = append(names, name)
		}
	}
	for name, exists := range own.All() {
		if exists {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// hasPartition goes by the latest state, which a lock must hold still.
func (tx *Txn) hasPartition(id catalog.ID, name string) bool {
	exists, noted := tx.notes(id).partitions.Get(name)
	if !noted {
		_, exists = tx.m.State().Tables.At(id).Partitions.Get(name)
	}
	return exists
}

// tableReads is what a serializable transaction has read of a table. Rolling
// back to a savepoint does not undo it, since the client has seen the rows.
type tableReads struct {
	whole      bool
	partitions map[string]bool
}

func (tx *Txn) noteRead(id catalog.ID, partitions []string) {
	if tx.opts.Isolation != Serializable {
		return
	}
	if tx.reads == nil {
		tx.reads = map[catalog.ID]*tableReads{}
	}
	if tx.reads[id] == nil {
		tx.reads[id] = &tableReads{partitions: map[string]bool{}}
	}
	r := tx.reads[id]
	r.whole = r.whole || partitions == nil
	for _, name := range partitions {
		r.partitions[name] = true
	}
}

// partitionChanged reports whether a partition differs between two states.
func partitionChanged(then, now *state.State, id catalog.ID, name string) bool {
	if p, ok := now.Tables.At(id).Partitions.Get(name); ok {
		return p.Changed > then.Version
	}
	_, existed := then.Tables.At(id).Partitions.Get(name)
	return existed
}

// validateReads fails if anything that was read differs in the state that the
// commit is to follow.
func (tx *Txn) validateReads(head *state.State) error {
	for id, r := range tx.reads {
		// Only a rollback to a savepoint lets another drop a table that was read.
		gone := head.Catalog.TableByID(id) == nil && tx.snapshot.Catalog.TableByID(id) != nil
		changed := gone || r.whole && head.Tables.At(id).Changed > tx.snapshot.Version
		for name := range r.partitions {
			changed = changed || partitionChanged(tx.snapshot, head, id, name)
		}
		if changed {
			return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to read/write dependencies among transactions").
				WithDetail("A table that this transaction read has changed since.").
				WithHint("The transaction might succeed if retried.")
		}
	}
	return nil
}
