package hms

import (
	"context"
	"path"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// takePlainFiles makes the file list of some partitions of a classic table agree
// with their directories, in which a client has written without a transaction.
func (s *Service) takePlainFiles(ctx context.Context, def *catalog.Table, partitions []string) error {
	dir := s.cfg.Dirs.Dir(def.ID)
	if def.PartitionColumns == 0 {
		partitions = []string{""}
	}
	if dir == nil {
		return nil
	}
	// Most calls follow no write, and those should wait for no lock.
	if differing, err := s.compare(ctx, def, dir, partitions); err != nil || len(differing) == 0 {
		return err
	}
	tx, err := s.beginOwn()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	exclusive := func(def *catalog.Table) txn.Access { return txn.Access{Table: def, Intent: txn.Exclusive} }
	if err := lockTables(ctx, tx, []catalog.ID{def.ID}, exclusive); err != nil {
		return err
	}
	return tx.CommitOutside(ctx, func() (txn.Written, error) {
		def := tx.Catalog().TableByID(def.ID)
		differing, err := s.compare(ctx, def, dir, partitions)
		if err != nil || len(differing) == 0 {
			return txn.Written{}, err
		}
		change, err := s.examinePlain(ctx, def, dir, differing)
		return txn.Written{Tables: []*state.Write{change}}, err
	})
}

// difference is how a partition's directory differs from its file list.
type difference struct {
	partition string
	// fresh are the paths that the list lacks, and gone those that only it has.
	fresh, gone map[string]bool
}

func (s *Service) compare(ctx context.Context, def *catalog.Table, dir *tabledir.Dir, partitions []string) (differing []difference, err error) {
	store, err := dir.Store(ctx)
	if err != nil {
		return nil, err
	}
	data, obsolete := s.Data(def), dir.History.Obsolete()
	for _, name := range partitions {
		p, exists := data.Partitions.Get(name)
		d := difference{partition: name, gone: map[string]bool{}}
		if d.fresh, err = inspect.PlainFiles(ctx, store, name); err != nil {
			return nil, err
		}
		for _, f := range p.Files {
			if !d.fresh[f.Path] {
				d.gone[f.Path] = true
			}
			delete(d.fresh, f.Path)
		}
		for _, f := range obsolete {
			delete(d.fresh, f.Path)
		}
		if len(d.fresh)+len(d.gone) > 0 || !exists && name != "" {
			differing = append(differing, d)
		}
	}
	return differing, nil
}

func (s *Service) examinePlain(ctx context.Context, def *catalog.Table, dir *tabledir.Dir, differing []difference) (*state.Write, error) {
	change := &state.Write{Table: def.ID, Operation: "INSERT", Partitions: map[string]bool{}}
	store, err := regainedStore(ctx, dir)
	if err != nil {
		return change, err
	}
	for _, d := range differing {
		if d.partition != "" {
			change.Partitions[d.partition] = true
		}
		if len(d.gone) > 0 {
			if len(d.gone) < len(s.Data(def).Partitions.At(d.partition).Files) {
				return change, fileio.Missing(sqlerr.New(sqlerr.UndefinedFile, "%d files of table %q are missing from %q", len(d.gone), def.Name, store.URI(d.partition)))
			}
			change.Replaced, change.Operation = append(change.Replaced, d.partition), "INSERT OVERWRITE"
		}
		files, err := d.examine(ctx, store, def)
		if err != nil {
			return change, err
		}
		change.Added = slices.Concat(change.Added, files)
	}
	if err := checkDefaults(ctx, store, def, change.Added); err != nil {
		return change, err
	}
	return change, accept(ctx, store, def, change.Added)
}

// examine returns the entries of the fresh files.
func (d difference) examine(ctx context.Context, store storage.Store, def *catalog.Table) ([]*manifest.File, error) {
	for name := range d.fresh {
		// A write of ours would come to need the name.
		if _, ours := hive.WriterOf(path.Base(name)); ours {
			return nil, refusal("write", def, "file %q is named as the gateway names its own", store.URI(name)).WithHint("Give the file another name.")
		}
	}
	return inspect.ExamineOriginals(ctx, store, def, d.partition, func(name string) bool { return !d.fresh[name] })
}

// Relist returns the files that a classic table has now in each partition whose
// directory differs from its file list. A lock must keep the gateway's writers out.
func (s *Service) Relist(ctx context.Context, def *catalog.Table) (map[string][]*manifest.File, error) {
	dir, data := s.cfg.Dirs.Dir(def.ID), s.Data(def)
	store, err := regainedStore(ctx, dir)
	if err != nil {
		return nil, err
	}
	// The leftover of a write of ours is no part of the table.
	if err := s.cfg.Clean(ctx, def.ID); err != nil {
		return nil, err
	}
	partitions := []string{""}
	if def.PartitionColumns > 0 {
		if partitions, err = inspect.ListPartitions(ctx, store, def); err != nil {
			return nil, err
		}
		for name := range data.Partitions.All() {
			partitions = append(partitions, name)
		}
	}
	differing, err := s.compare(ctx, def, dir, slices.Compact(slices.Sorted(slices.Values(partitions))))
	if err != nil {
		return nil, err
	}
	lists := map[string][]*manifest.File{}
	for _, d := range differing {
		p, exists := data.Partitions.Get(d.partition)
		if !exists && len(d.fresh) == 0 {
			continue
		}
		fresh, err := d.examine(ctx, store, def)
		if err == nil {
			err = accept(ctx, store, def, fresh)
		}
		if err != nil {
			return nil, err
		}
		lists[d.partition] = append(slices.DeleteFunc(slices.Clone(p.Files), func(f *manifest.File) bool { return d.gone[f.Path] }), fresh...)
	}
	return lists, nil
}

// regainedStore is ownStore for a classic table, whose whole directory a client may have removed.
func regainedStore(ctx context.Context, dir *tabledir.Dir) (storage.Store, error) {
	if err := dir.Owner.Regain(ctx); err != nil {
		return nil, err
	}
	return ownStore(ctx, dir)
}

// ownStore returns the files of a directory that may be written.
func ownStore(ctx context.Context, dir *tabledir.Dir) (storage.Store, error) {
	if err := dir.Owner.Check(ctx); err != nil {
		return nil, err
	}
	return dir.Store(ctx)
}

// HoldsPlainFiles reports whether the place of a new table, which is the one
// that a client would choose, has files in it and no base or delta. That is how
// CREATE TABLE AS leaves it before it creates the table.
func (s *Service) HoldsPlainFiles(ctx context.Context, db *catalog.Database, name string) (bool, error) {
	store, err := s.cfg.Dirs.Vacancy(ctx, s.cfg.Txns.State().Catalog, db, name)
	if store == nil {
		return false, err
	}
	return inspect.HoldsOnlyPlainFiles(ctx, store, "")
}
