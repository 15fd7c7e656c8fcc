package tabledir

import (
	"context"
	"maps"
	"slices"

	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// Garbage is what can be removed from a directory.
type Garbage struct {
	// Files are obsolete, and in no snapshot or backup.
	Files []state.File
	// aborted are write ids that may have left files.
	aborted []meta.WriteRange
	// retired says that the table is gone, and last that nothing else remains.
	retired, last bool
	// vacate says that all which was ever written there is to go.
	vacate bool
	// look says that a write has left the look for foreign ones to the cleaner.
	look bool
}

// Empty reports whether there is nothing to do.
func (g *Garbage) Empty() bool { return len(g.Files) == 0 && len(g.aborted) == 0 && !g.last && !g.look }

// Garbage returns what can be removed, given the versions that are
// being read. It fails if the directory must not be cleaned. Only one caller may
// be between Garbage and Cleaned.
func (d *Dir) Garbage(ctx context.Context, needed state.Versions) (*Garbage, error) {
	d.mu.Lock()
	needed = needed.AndFrom(d.past.cleanable(needed.From))
	g := &Garbage{aborted: slices.Clone(d.aborted), retired: d.retired, look: d.lookWanted && !d.retired}
	for _, f := range d.obsolete {
		if !needed.Need(f) {
			g.Files = append(g.Files, f)
		}
	}
	backups, allDue := d.holding(), len(g.Files) == len(d.obsolete)
	if g.Files = backups.spare(g.Files); allDue && backups.place() && g.Empty() {
		d.rest()
	}
	var lastRemoval state.Version
	for _, f := range g.Files {
		lastRemoval = max(lastRemoval, f.Removed)
	}
	g.last = d.retired && d.retiredAt <= needed.Oldest() && len(d.open)+len(d.announcements) == 0 && len(g.Files) == len(d.obsolete) && d.past.Retained == 0
	g.last = g.last && !backups.place()
	forgets := lastRemoval > d.past.Oldest
	err := d.forgetBefore(lastRemoval)
	d.mu.Unlock()
	if err == nil && forgets {
		err = d.syncOldest()
	}
	if err != nil || g.Empty() {
		return g, err
	}
	if g.last && d.site.Load().shared && !d.Foreign() {
		// The token goes last, so with no file left an earlier attempt was all but done.
		store, err := d.Store(ctx)
		if err != nil {
			return nil, err
		}
		if found, err := holdsFiles(ctx, store, ""); !found {
			return g, err
		}
	}
	g.vacate = g.last && d.SpareOf() != 0
	return g, d.Own(ctx)
}

// Cleaned forgets garbage that has been removed for good. After the last, the
// directory is free for another table.
func (d *Dir) Cleaned(ctx context.Context, g *Garbage) error {
	if len(g.Files) > 0 {
		if err := d.forgetFiles(g.Files); err != nil {
			return err
		}
	}
	if err := d.forget(g); err != nil || !g.last {
		return err
	}
	if !d.site.Load().external {
		if err := d.withToken(ctx, d.disown); err != nil {
			return err
		}
	}
	return d.unregister()
}

func (d *Dir) forgetFiles(files []state.File) error {
	edit := meta.ForgetFiles{Table: d.id}
	for _, f := range files {
		edit.Paths = append(edit.Paths, f.Path)
	}
	return d.registry.meta.Write(edit)
}

// unregister drops the directory's record, and its table's history.
func (d *Dir) unregister() error {
	// Neither a change of settings nor closing the registry may bring the record back.
	d.mu.Lock()
	d.recorded, d.leased = false, d.last
	d.mu.Unlock()
	if err := d.registry.meta.Write(meta.ForgetTable{Table: d.id}); err != nil {
		return err
	}
	d.registry.remove(d)
	return d.registry.notes.remove(d.spareNote())
}

func (d *Dir) forget(g *Garbage) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	defer d.review()
	gone := map[*manifest.File]bool{}
	for _, f := range g.Files {
		gone[f.File] = true
	}
	d.obsolete = slices.DeleteFunc(d.obsolete, func(f state.File) bool { return gone[f.File] })
	if len(g.aborted) == 0 {
		return nil
	}
	for _, r := range g.aborted {
		for w := r.First; w <= r.Last; w++ {
			if err := d.removeWriteNotes(w); err != nil {
				return err
			}
		}
	}
	maps.DeleteFunc(d.clients, func(w manifest.WriteID, writing bool) bool { return !writing && inRanges(g.aborted, w) })
	d.aborted = d.aborted[len(g.aborted):]
	return d.registry.meta.Defer(d.record(d.leased))
}
