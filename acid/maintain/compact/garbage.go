package compact

import (
	"context"
	"slices"

	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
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
	if err := d.Sweep(ctx, store, g); err != nil {
		return err
	}
	if err := removeObsolete(ctx, d, store, g.Files); err != nil {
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
func removeObsolete(ctx context.Context, d *tabledir.Dir, store storage.Store, files []state.File) error {
	var hidden, hiding []*manifest.File
	for _, f := range files {
		if f.Added == f.Removed {
			hiding = append(hiding, f.File)
		} else {
			hidden = append(hidden, f.File)
		}
	}
	for _, step := range [][]*manifest.File{hidden, hiding} {
		if len(step) == 0 {
			continue
		}
		step, err := d.Removable(ctx, store, step)
		if err == nil {
			err = fileio.RemoveFiles(ctx, store, step)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
