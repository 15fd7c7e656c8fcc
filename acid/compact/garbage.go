package compact

import (
	"context"
	"path"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table"
	"acidgate/acid/tabledir"
	"acidgate/storage"
)

// stageFiles is about how many files the first stage of a cleaning removes. Each
// later one doubles the total, which spreads the cost of its syncs.
const stageFiles = 128

// cleanDir removes from a directory what no snapshot from oldest on needs. It
// goes in stages of whole commits, so that a backlog shrinks even if a failure
// or a restart ends every pass early.
func (s *Service) cleanDir(ctx context.Context, l *ledger, d *tabledir.Dir, oldest state.Version) error {
	var removed, stages []state.Version
	for _, f := range d.Obsolete() {
		if f.Removed <= oldest {
			removed = append(removed, f.Removed)
		}
	}
	slices.Sort(removed)
	for i := stageFiles; i < len(removed) && removed[i] < removed[len(removed)-1]; i *= 2 {
		stages = append(stages, removed[i])
	}
	for _, upTo := range append(slices.Compact(stages), oldest) {
		if err := s.cleanUpTo(ctx, l, d, upTo); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) cleanUpTo(ctx context.Context, l *ledger, d *tabledir.Dir, oldest state.Version) error {
	g, err := d.Garbage(ctx, oldest)
	if err != nil || g.Empty() {
		return err
	}
	done, err := s.quietForCleaning(ctx, l, d)
	if err != nil {
		return err
	}
	defer done()
	store, err := d.Store(ctx)
	if err != nil {
		return err
	}
	if g.Vacate {
		if err := s.removeAdopted(ctx, store, d.SpareOf()); err != nil {
			return err
		}
		if err := vacate(ctx, store); err != nil {
			return table.StoreError(err)
		}
	}
	if len(g.Aborted) > 0 {
		if err := sweep(ctx, store, "", g); err != nil {
			return table.StoreError(err)
		}
	}
	if err := removeObsolete(ctx, store, g.Files); err != nil {
		return err
	}
	for _, f := range g.Files {
		s.cfg.Cache.Forget(d.ID(), f.File)
	}
	return d.Cleaned(ctx, g)
}

// removeObsolete takes two steps. The base that a dropped partition got goes
// after the files that it hides from readers of the directory. Each other file
// is hidden by such a base, or by one that stays.
func removeObsolete(ctx context.Context, store storage.Store, files []state.File) error {
	var hidden, hiding []*table.File
	for _, f := range files {
		if f.Added == f.Removed {
			hiding = append(hiding, f.File)
		} else {
			hidden = append(hidden, f.File)
		}
	}
	for _, step := range [][]*table.File{hidden, hiding} {
		if len(step) == 0 {
			continue
		}
		if err := table.RemoveFiles(ctx, store, step); err != nil {
			return err
		}
	}
	return nil
}

// removeAdopted removes from a former place those of a table's files that vacate
// may not know by their names.
func (s *Service) removeAdopted(ctx context.Context, store storage.Store, id catalog.ID) error {
	var files []*table.File
	for _, p := range s.cfg.Txns.State().Tables.At(id).Partitions.All() {
		files = append(files, p.Files...)
	}
	past, err := s.cfg.Meta.PastFiles(id, 0, nil)
	if err != nil {
		return err
	}
	for _, f := range past {
		files = append(files, f.File)
	}
	return table.RemoveFiles(ctx, store, slices.DeleteFunc(files, func(f *table.File) bool {
		return f.Kind != table.Original && len(f.Leftovers) == 0
	}))
}

// vacate removes all that writes and compactions have made in a directory.
func vacate(ctx context.Context, store storage.Store) error {
	written, partitions, err := table.ListWritten(ctx, store)
	if err != nil {
		return err
	}
	var files, dirs []string
	for _, w := range written {
		if !w.Dir {
			files = append(files, w.Path)
		} else if dirs = append(dirs, w.Path); err == nil {
			err = storage.RemoveAll(ctx, store, w.Path)
		}
	}
	if err == nil {
		err = store.Remove(ctx, slices.Concat(files, partitions)...)
	}
	if err != nil {
		return err
	}
	// An earlier attempt may have removed more, and failed before it synced.
	return store.SyncRemoved(ctx, slices.Concat(files, dirs, partitions, []string{""}))
}

// sweep removes what aborted writes left in a directory and its partitions.
func sweep(ctx context.Context, store storage.Store, dir string, g *tabledir.Garbage) error {
	entries, err := store.List(ctx, dir)
	if err != nil {
		return err
	}
	var removed []string
	for _, e := range entries {
		child := path.Join(dir, e.Name)
		switch {
		case e.Dir && strings.Contains(e.Name, "="):
			if err = sweep(ctx, store, child, g); err == nil {
				err = store.Remove(ctx, child)
			}
		case !leftover(e.Name, g):
			continue
		case e.Dir:
			err = storage.RemoveAll(ctx, store, child)
		default:
			err = store.Remove(ctx, child)
		}
		if err != nil {
			return err
		}
		if !strings.Contains(e.Name, "=") {
			removed = append(removed, child)
		}
	}
	return store.SyncRemoved(ctx, removed)
}

func leftover(name string, g *tabledir.Garbage) bool {
	w, ok := table.WriterOf(name)
	return ok && (w <= g.Inherited && name == table.StagingDir(w) ||
		slices.ContainsFunc(g.Aborted, func(r meta.WriteRange) bool { return r.First <= w && w <= r.Last }))
}
