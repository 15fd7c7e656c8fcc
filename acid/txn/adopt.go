package txn

// Files that were found, and not written.
//
// Adoption, the repair of an external table and the conversion of a classic one
// each give partitions a new list of files. The transaction reads by that list,
// and its commit stores it. No file is written or removed.

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
)

// Adoption is what a table's directory held.
type Adoption struct {
	*inspect.Survey
	// Owned says that another gateway had the directory, and is kept out from the commit on.
	Owned bool
}

// AdoptTable is CreateTable on a directory that holds the table's files, which
// it examines. The directory stays as it is until the commit, and the
// transaction can read the table, but not write it. For an external table the
// Adoption is nil, and no partition is added.
func (st *Statement) AdoptTable(ctx context.Context, t catalog.Table) (_ *catalog.Table, a *Adoption, err error) {
	created, err := st.createTable(ctx, t, func(ctx context.Context, t *catalog.Table, set *catalog.Set) (*tabledir.Dir, error) {
		dir, err := st.tx.m.cfg.Dirs.Attach(ctx, t, set)
		if err != nil {
			return nil, err
		}
		if a, err = st.adopt(ctx, t, dir); err != nil {
			dir.Retire()
			return nil, err
		}
		return dir, nil
	})
	return created, a, err
}

func (st *Statement) adopt(ctx context.Context, t *catalog.Table, dir *tabledir.Dir) (*Adoption, error) {
	store, err := dir.Store(ctx)
	if err != nil || t.External && t.PartitionColumns > 0 {
		return nil, err
	}
	if t.External {
		found, err := inspect.ListExternal(ctx, store, t, func(string) bool { return true }, nil)
		if err == nil {
			_, err = st.list(ctx, t, found)
		}
		return nil, err
	}
	survey, err := inspect.TakeSurvey(ctx, store, t)
	if err != nil {
		return nil, err
	}
	w, err := st.list(ctx, t, survey.Partitions)
	if err != nil {
		return nil, err
	}
	w.survey = survey
	// The statement itself must see the rows, to check them against the constraints.
	st.uses = slices.DeleteFunc(st.uses, func(u tableUse) bool { return u.table == t.ID })
	dir.ContinueAfter(survey)
	return &Adoption{survey, dir.Owner.HasToken()}, nil
}

// list gives partitions of a table that is locked against writers those files.
func (st *Statement) list(ctx context.Context, t *catalog.Table, partitions map[string][]*manifest.File) (*tableWrites, error) {
	w, err := st.change(ctx, t, lock.ExclWrite)
	if err != nil {
		return nil, err
	}
	for name, files := range partitions {
		w.listed = w.listed.With(name, files)
		// A partition that the transaction has dropped stays so, unless it is external and found again.
		if exists, noted := w.partitions.Get(name); exists || !noted || t.External {
			w.notePartitions([]string{name}, true)
		}
	}
	return w, nil
}

// withListed returns a table's data with the lists that the transaction has made.
func (n tableNotes) withListed(data state.Table) state.Table {
	for name, files := range n.listed.All() {
		data.Partitions = data.Partitions.With(name, state.Partition{Files: files})
	}
	return data
}

// checkWritten fails if the transaction must not write or remove files of a table.
func (tx *Txn) checkWritten(t *catalog.Table) error {
	if t.External {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot change external table %q: its files are only read", t.Name).
			WithHint("To take the files over, drop the table, and create it without EXTERNAL and with 'adopt'='true'.")
	}
	if tx.notes(t.ID).survey != nil {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "cannot change table %q in the transaction that adopts it", t.Name).
			WithHint("Commit the adoption first.")
	}
	return nil
}

// establish readies the directories of new tables for the commit. One that was
// adopted and dropped again is left as it was found.
func (tx *Txn) establish(ctx context.Context) error {
	tx.created = slices.DeleteFunc(tx.created, func(dir *tabledir.Dir) bool {
		forsaken := tx.notes(dir.ID()).survey != nil && tx.catalog().TableByID(dir.ID()) == nil
		if forsaken {
			dir.Retire()
		}
		return forsaken
	})
	for _, dir := range tx.created {
		if survey := tx.notes(dir.ID()).survey; survey != nil {
			done, err := dir.Owner.AwaitHandover(ctx)
			defer done()
			if err != nil {
				return err
			}
			store, err := dir.Store(ctx)
			if err == nil {
				err = survey.Confirm(ctx, store)
			}
			if err != nil {
				return err
			}
		}
	}
	for _, dir := range tx.created {
		if err := dir.Establish(ctx); err != nil {
			return err
		}
	}
	return nil
}

// convert gives the rows of a classic table that becomes transactional their identities.
func (st *Statement) convert(ctx context.Context, t *catalog.Table) error {
	partitions := map[string][]*manifest.File{}
	for name, p := range st.tx.latestData(t).Partitions.All() {
		partitions[name] = hive.AsOriginals(p.Files)
	}
	_, err := st.list(ctx, t, partitions)
	return err
}

// latestData returns the files of a table, which a lock must hold still.
func (tx *Txn) latestData(t *catalog.Table) state.Table {
	return tx.notes(t.ID).withListed(tx.m.State().Tables.At(t.ID))
}

// Repair says what Statement.Repair is to do.
type Repair struct {
	// Add takes in the partitions that have a directory, Drop drops those that
	// have none, and Refresh brings the files of the others up to date.
	Add, Drop, Refresh bool
}

// Differences names the partitions in which an external table differed from its directory.
type Differences struct{ Unknown, Missing, Changed []string }

// Repair compares an external table with its directory.
func (st *Statement) Repair(ctx context.Context, t *catalog.Table, r Repair) (d Differences, err error) {
	tx := st.tx
	err = st.ddl(ctx, func(ctx context.Context) error {
		if err := tx.lockPartitions(ctx, t, nil, lock.ExclWrite); err != nil {
			return err
		}
		data := tx.latestData(t)
		var known []*manifest.File
		for _, p := range data.Partitions.All() {
			known = append(known, p.Files...)
		}
		exists := func(name string) bool { return name == "" || tx.hasPartition(t.ID, name) }
		found, err := tx.listExternal(ctx, t, known, func(name string) bool {
			if !exists(name) {
				d.Unknown = append(d.Unknown, name)
			}
			return r.Add || exists(name)
		})
		if err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(found)) {
			if exists(name) && sameFiles(found[name], data.Partitions.At(name).Files) {
				delete(found, name)
			} else if exists(name) {
				d.Changed = append(d.Changed, name)
			}
			data.Partitions = data.Partitions.Without(name)
		}
		for name, p := range data.Partitions.All() {
			if exists(name) {
				if d.Missing = append(d.Missing, name); r.Drop || len(p.Files) > 0 {
					found[name] = nil
				}
			}
		}
		if !r.Refresh || len(found) == 0 {
			return nil
		}
		w, err := st.list(ctx, t, found)
		if err == nil && r.Drop {
			w.notePartitions(d.Missing, false)
		}
		return err
	})
	slices.Sort(d.Unknown)
	d.Unknown = slices.Compact(d.Unknown)
	return d, err
}

// Relist locks a classic table, and gives some of its partitions the files that find
// returns for them. With dryRun it only names those partitions.
func (st *Statement) Relist(ctx context.Context, t *catalog.Table, dryRun bool, find func(context.Context, *catalog.Table) (map[string][]*manifest.File, error)) (d Differences, err error) {
	err = st.ddl(ctx, func(ctx context.Context) error {
		if err := st.tx.lockPartitions(ctx, t, nil, lock.Exclusive); err != nil {
			return err
		}
		found, err := find(ctx, t)
		if d.Changed = slices.Sorted(maps.Keys(found)); err == nil && !dryRun && len(found) > 0 {
			_, err = st.list(ctx, t, found)
		}
		return err
	})
	return d, err
}

func sameFiles(a, b []*manifest.File) bool {
	byPath := func(x, y *manifest.File) int { return cmp.Compare(x.Path, y.Path) }
	return slices.Equal(slices.SortedFunc(slices.Values(a), byPath), slices.SortedFunc(slices.Values(b), byPath))
}

func (tx *Txn) listExternal(ctx context.Context, t *catalog.Table, known []*manifest.File, wanted func(string) bool) (map[string][]*manifest.File, error) {
	store, err := tx.m.cfg.Dirs.Dir(t.ID).Store(ctx)
	if err != nil {
		return nil, err
	}
	return inspect.ListExternal(ctx, store, t, wanted, known)
}

// addExternal adds a locked partition to an external table, with the files that it has.
func (st *Statement) addExternal(ctx context.Context, t *catalog.Table, name string) error {
	found, err := st.tx.listExternal(ctx, t, nil, func(other string) bool { return other == name })
	if err == nil {
		_, err = st.list(ctx, t, map[string][]*manifest.File{name: found[name]})
	}
	return err
}

// dropExternal drops a partition of an external table, and leaves its files.
func (st *Statement) dropExternal(ctx context.Context, t *catalog.Table, name string) error {
	if err := st.tx.lockPartitions(ctx, t, []string{name}, lock.Exclusive); err != nil {
		return err
	}
	if !st.tx.hasPartition(t.ID, name) {
		return noPartition(t, name)
	}
	w, err := st.list(ctx, t, map[string][]*manifest.File{name: nil})
	if err == nil {
		w.notePartitions([]string{name}, false)
	}
	return err
}
