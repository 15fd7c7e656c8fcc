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
	"acidgate/storage"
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

// view returns the writes as they were at the statement's start.
func (st *Statement) view(id catalog.ID) tableView {
	if len(st.tx.written) == 0 {
		return tableView{}
	}
	return st.use(id).view
}

// use is valid until the next call. It is called for every open statement before the table is written.
func (st *Statement) use(id catalog.ID) *tableUse {
	for i := range st.uses {
		if st.uses[i].table == id {
			return &st.uses[i]
		}
	}
	u := tableUse{table: id}
	if w := st.tx.writes[id]; w != nil {
		u.view = tableView{w.pending.View(), w.tableNotes}
	}
	st.uses = append(st.uses, u)
	return &st.uses[len(st.uses)-1]
}

// Scan returns a locked table's rows in the snapshot, with the changes of the
// transaction's earlier statements. It is valid until the statement ends.
func (st *Statement) Scan(t *catalog.Table, filters []catalog.Filter) (rows *scan.Scan, err error) {
	err = st.tx.do(func() error {
		s, own, err := st.read(t, namedPartitions(t, filters))
		if err == nil {
			rows, err = st.tx.scan(s, own, t, filters)
		}
		return err
	})
	return rows, err
}

// read returns what the statement sees of a table, if it may read those partitions, or with nil all.
func (st *Statement) read(t *catalog.Table, partitions []string) (*state.State, tableView, error) {
	tx := st.tx
	if _, err := tx.checkLocked(t, lock.SharedRead); err != nil {
		return nil, tableView{}, err
	}
	s, own := st.see(), st.view(t.ID)
	tx.noteRead(t.ID, partitions)
	err := tx.checkScales(s, t)
	if err == nil {
		err = tx.checkSnapshotFilled(s, own, t)
	}
	return s, own, err
}

// stored returns a table's committed data in a state, as far as a transaction's changes leave it,
// and its store. A snapshot from before a move has its files where the definition then says.
func (tx *Txn) stored(s *state.State, view tableView, then, t *catalog.Table) (storage.Store, state.Table, error) {
	store, err := tx.m.cfg.Dirs.Store(tx.ctx, then)
	if err != nil || view.truncated {
		return store, state.Table{}, err
	}
	data := view.withListed(s.Tables.At(t.ID))
	if !t.Transactional && !t.External {
		if dir := tx.m.cfg.Dirs.Dir(t.ID); dir != nil {
			err = dir.ClassicFiles.Confirm(tx.ctx, store, t, data.Partitions.At("").Files)
		}
	}
	return store, data, err
}

// onlyPartitions returns those that are named, or with nil all.
func onlyPartitions(all tree.Map[string, state.Partition], names []string) (named tree.Map[string, state.Partition]) {
	if names == nil {
		return all
	}
	for _, name := range names {
		if p, ok := all.Get(name); ok {
			named = named.With(name, p)
		}
	}
	return named
}

// scan returns a table's rows in a state that is pinned, with some of the transaction's changes.
func (tx *Txn) scan(s *state.State, view tableView, t *catalog.Table, filters []catalog.Filter) (*scan.Scan, error) {
	store, data, err := tx.stored(s, view, cmp.Or(s.Catalog.TableByID(t.ID), t), t)
	if err != nil {
		return nil, err
	}
	spec := scan.Spec{Table: t, Store: store, Cache: tx.m.cfg.Cache, Ahead: tx.m.cfg.Ahead, Memtable: data.Buffer, Valid: data.Valid, WriteSet: view.rows, Filters: filters}
	partitions := onlyPartitions(data.Partitions, namedPartitions(t, filters))
	spec.SkippedPartitions = data.Partitions.Len() - partitions.Len()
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
	if changed, ok := now.Tables.At(id).LastChange(name); ok {
		return changed > then.Version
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
