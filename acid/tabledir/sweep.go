package tabledir

// Removing what has no record of its own.
//
// A name proves nothing: another system may have used the same write id, and the
// metadata may be older than the directory. A file is removed only if a note says
// that its work never committed, or if its rows are still there in other files.
// All else is set aside, or where the table is gone, left as it is.

import (
	"context"
	"errors"
	"slices"
	"strings"

	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/storage"
)

// Sweep deals with all of some garbage but its Files.
func (sw *Sweeper) Sweep(ctx context.Context, store storage.Store, g *Garbage) error {
	if g.look {
		if err := sw.foreign.look(ctx, true); err != nil {
			return err
		}
	}
	if g.vacate {
		return fileio.StoreError(sw.vacate(ctx, store))
	}
	if len(g.aborted) > 0 {
		return fileio.StoreError(sw.sweepAborted(ctx, store, g))
	}
	return nil
}

// sorting is the fate of what a listing has found.
type sorting struct {
	remove        []inspect.Written
	ours, foreign []inspect.Content
}

func (sw *Sweeper) sweepAborted(ctx context.Context, store storage.Store, g *Garbage) error {
	written, partitions, err := inspect.ListWritten(ctx, store)
	if err != nil {
		return err
	}
	var s sorting
	for _, u := range written {
		w := u.Writer()
		switch aborted := inRanges(g.aborted, w); {
		case u.Staged() && w != 0 && (aborted || w <= sw.ids.inherited):
			s.remove = append(s.remove, u)
		case aborted:
			if err := sw.sortAborted(ctx, store, u, &s); err != nil {
				return err
			}
		}
	}
	if err := inspect.RemoveWritten(ctx, store, s.remove, partitions); err != nil {
		return err
	}
	if !g.retired {
		return errors.Join(sw.at.setAsideOwn(ctx, store, s.ours), sw.foreign.setAside(ctx, store, s.foreign))
	}
	sw.at.reportLeft(store, len(s.ours)+len(s.foreign))
	return nil
}

// sortAborted decides on what is named for an aborted write id.
func (sw *Sweeper) sortAborted(ctx context.Context, store storage.Store, u inspect.Written, s *sorting) error {
	w := u.Writer()
	client, noted := sw.ids.isClients(w), sw.at.registry.notes.has(sw.at.writeNote(w))
	if noted && client {
		s.remove = append(s.remove, u)
		return nil
	}
	c, err := u.Content(ctx, store)
	if err != nil {
		return err
	}
	var own []inspect.Written
	most, rest := inspect.NoData, inspect.Content{Written: u}
	for _, f := range c.Files {
		author, err := inspect.AuthorOf(ctx, store, f)
		if err != nil {
			return err
		}
		if most = max(most, author); noted && author == inspect.Gateway {
			own = append(own, inspect.Written{Path: f.Path})
		} else {
			rest.Files = append(rest.Files, f)
		}
	}
	switch {
	case most == inspect.OtherSystem && !client:
		s.remove, s.foreign = append(s.remove, own...), append(s.foreign, rest)
	case noted || most == inspect.NoData:
		s.remove = append(s.remove, u)
	default:
		s.ours = append(s.ours, c)
	}
	return nil
}

// vacate empties a move's former place, or a target that the table never got.
func (sw *Sweeper) vacate(ctx context.Context, store storage.Store) error {
	noted, owner := sw.at.registry.notes.has(sw.at.spareNote()), sw.at.registry.Dir(sw.at.SpareOf())
	files := sw.formerFiles
	if owner != nil {
		recorded, err := owner.recordedFiles()
		if err != nil {
			return err
		}
		files = distinct(slices.Concat(files, recorded))
	}
	if !noted {
		var err error
		if files, err = sw.copiesAmong(ctx, store, owner, files); err != nil {
			return err
		}
	}
	if err := fileio.RemoveFiles(ctx, store, files); err != nil {
		return err
	}
	written, partitions, err := inspect.ListWritten(ctx, store)
	if err != nil {
		return err
	}
	var remove []inspect.Written
	for _, u := range written {
		c, err := u.Content(ctx, store)
		if err != nil {
			return err
		}
		author, err := c.Author(ctx, store)
		if err != nil {
			return err
		}
		if u.Staged() || author == inspect.NoData || noted && author != inspect.OtherSystem {
			remove = append(remove, u)
		}
	}
	sw.at.reportLeft(store, len(written)-len(remove))
	return inspect.RemoveWritten(ctx, store, remove, partitions)
}

// copiesAmong returns those of a table's files that lie both here and at its present place.
func (sw *Sweeper) copiesAmong(ctx context.Context, store storage.Store, owner *Dir, files []*manifest.File) ([]*manifest.File, error) {
	if owner == nil {
		return nil, nil
	}
	present, err := owner.Store(ctx)
	if err == nil {
		files, err = matching(ctx, store, files)
	}
	if err != nil {
		return nil, err
	}
	return matching(ctx, present, files)
}

// matching returns those of some files that a store has as their entries describe them.
func matching(ctx context.Context, store storage.Store, files []*manifest.File) (found []*manifest.File, _ error) {
	for _, f := range files {
		if same, err := inspect.IsAsRecorded(ctx, store, f); err != nil {
			return nil, err
		} else if same {
			found = append(found, f)
		}
	}
	return found, nil
}

// Removable returns those of some obsolete files that are to be removed. If the table
// was dropped before this start, another may since have had its place and its names.
func (sw *Sweeper) Removable(ctx context.Context, store storage.Store, files []*manifest.File) (removable []*manifest.File, _ error) {
	if !sw.retiredEarlier || sw.at.site.Load().shared {
		return files, nil
	}
	for _, f := range files {
		c, err := inspect.Written{Path: f.Path}.Content(ctx, store)
		same := len(c.Files) == 0
		if err == nil && !same {
			same, err = inspect.IsAsRecorded(ctx, store, f)
		}
		if err != nil {
			return nil, err
		}
		if same {
			removable = append(removable, f)
		}
	}
	sw.at.reportLeft(store, len(files)-len(removable))
	return removable, nil
}

// distinct keeps one entry for each path.
func distinct(files []*manifest.File) []*manifest.File {
	slices.SortFunc(files, func(a, b *manifest.File) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b *manifest.File) bool { return a.Path == b.Path })
}

func filesOf(recorded []state.File) []*manifest.File {
	files := make([]*manifest.File, len(recorded))
	for i, f := range recorded {
		files[i] = f.File
	}
	return files
}
