package tabledir

// Publication.
//
// A flush and a compaction both make directories whose names are those of no open
// write id. Both take these steps:
//
//  1. Announce the staging directory.
//  2. Stage: write the files there.
//  3. Announce the directories that are about to appear. A compaction first waits
//     until no reader lists the table, and keeps them out from then on.
//  4. Publish: move the files there and sync them, and remove the staging directory.
//  5. One commit changes the file list, and ends the announcement.
//
// Each announcement is durable before the next step. So whatever ends a publication
// early, its announcement names all its orphan directories, and none of them is in a
// file list. They are undone at once, or else by the cleaner or the next start, and
// always before the table is published to or cleaned again.
//
// A flush need not wait for readers that list the table. Their snapshots were flushed
// through before they were given out, so no write id in its ranges is valid for them.

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// ErrDropped says that the directory's table is gone.
var ErrDropped = sqlerr.New(sqlerr.UndefinedTable, "the table has been dropped")

// Publication is what a flush or a compaction brings to those steps.
type Publication struct {
	// Staging is hive.FlushDir or a hive.CompactionDir. One publication uses it at a time.
	Staging string
	// Stage writes the files into it. Those that are current when it is called stay until the end.
	Stage func(context.Context, storage.Store) (*write.Merged, error)
	// ExcludeReaders is set for a compaction. Once it has returned, the context no longer ends the work.
	ExcludeReaders func(context.Context) (readmit func(), _ error)
	// Commit makes the files current, together with an edit.
	Commit func(files []*manifest.File, with meta.Edit) error
}

// announcement is a publication that is under way, or has left orphan directories.
type announcement struct {
	meta.AnnouncePublication
	// recorded says that it may be in the log, and orphaned that it waits to be undone.
	recorded, orphaned bool
	// since is the version at which it began.
	since   state.Version
	readmit func()
}

func (a *announcement) compacts() bool { return a.Staging != hive.FlushDir }

func (a *announcement) ending() meta.Edit {
	return meta.EndPublication{Table: a.Table, Staging: a.Staging}
}

// publications is a directory's announcements. It is under Dir.mu.
type publications struct {
	announcements map[string]*announcement
	// flushes counts the flushes that have begun.
	flushes int
	// undoing has a value while orphan directories are removed.
	undoing chan struct{}
}

func newPublications() publications {
	return publications{announcements: map[string]*announcement{}, undoing: make(chan struct{}, 1)}
}

func (p *publications) orphans() (orphans []*announcement) {
	for _, a := range p.announcements {
		if a.orphaned {
			orphans = append(orphans, a)
		}
	}
	return orphans
}

func (p *publications) flushing() bool {
	a := p.announcements[hive.FlushDir]
	return a != nil && !a.orphaned
}

func (p *publications) dirs() (dirs []string) {
	for _, a := range p.announcements {
		dirs = append(append(dirs, a.Staging), a.Dirs...)
	}
	return dirs
}

// loadPublications takes what an earlier process had announced for orphans.
func (r *Registry) loadPublications() error {
	all, err := r.meta.LoadPublications()
	for _, announced := range all {
		if d := r.dirs[announced.Table]; d != nil {
			d.announcements[announced.Staging] = &announcement{AnnouncePublication: announced, recorded: true, orphaned: true}
			d.review()
		}
	}
	return err
}

// ExcludeReaders keeps readers out of each table that an earlier process has left in
// the middle of a compaction's step 4, until that is undone. It comes before any Undo.
func (r *Registry) ExcludeReaders(exclude func(catalog.ID) (readmit func())) {
	for _, d := range r.all() {
		d.mu.Lock()
		for _, a := range d.orphans() {
			if a.compacts() && len(a.Dirs) > 0 {
				a.readmit = exclude(d.id)
			}
		}
		d.mu.Unlock()
	}
}

// Announced returns the directories that flushes and compactions may have made, and not committed.
func (d *Dir) Announced() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.publications.dirs()
}

// Compacting adds to some versions those whose files the running compactions read.
func (d *Dir) Compacting(needed state.Versions) state.Versions {
	d.mu.Lock()
	defer d.mu.Unlock()
	for a := range maps.Values(d.announcements) {
		if a.compacts() && !a.orphaned {
			needed = needed.AndFrom(a.since)
		}
	}
	return needed
}

// Publish takes all the steps. If it fails, the file list is as it was, unless the error is 08007.
func (d *Dir) Publish(ctx context.Context, p Publication) (err error) {
	if err := d.Undo(ctx); err != nil {
		return err
	}
	a, err := d.beginPublication(p.Staging)
	if err != nil {
		return err
	}
	defer func() {
		// No session's recovery reaches the goroutines that publish.
		if cause := recover(); cause != nil {
			err = sqlerr.New(sqlerr.InternalError, "could not publish files in %q: %v", d.Location(), cause)
		}
		if err == nil || !a.recorded {
			d.endPublication(a)
		} else {
			d.orphan(ctx, a)
		}
	}()
	out, err := d.stage(ctx, a, p)
	if err != nil {
		return err
	}
	if p.ExcludeReaders != nil {
		if a.readmit, err = p.ExcludeReaders(ctx); err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx)
	}
	targets, err := out.Targets(ctx)
	if err == nil {
		err = d.Own(ctx)
	}
	if err == nil {
		err = d.announce(a, targets)
	}
	if err == nil {
		err = out.Publish(ctx)
	}
	if err != nil {
		return err
	}
	return p.Commit(out.Files, a.ending())
}

// beginPublication keeps the directory from being given up.
func (d *Dir) beginPublication(staging string) (*announcement, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.retired {
		return nil, ErrDropped
	}
	a := &announcement{AnnouncePublication: meta.AnnouncePublication{Table: d.id, Staging: staging}, since: d.registry.latest().Version}
	if d.announcements[staging] = a; !a.compacts() {
		d.flushes++
	}
	return a, nil
}

func (d *Dir) stage(ctx context.Context, a *announcement, p Publication) (*write.Merged, error) {
	// This also refuses while the outcome of a commit is unknown.
	if err := d.Own(ctx); err != nil {
		return nil, err
	}
	if err := d.lookIfDue(ctx); err != nil {
		return nil, err
	}
	// A base would hide a foreign write with a lower id for good. The commits in a flush have been acknowledged.
	if err := d.Stopped(); err != nil && a.compacts() {
		return nil, err
	}
	store, err := d.Store(ctx)
	if err != nil {
		return nil, err
	}
	if err := d.announce(a, nil); err != nil {
		return nil, err
	}
	// An adopted directory may hold what another gateway had staged under that name.
	if stale, err := store.List(ctx, a.Staging); err != nil {
		return nil, fileio.StoreError(err)
	} else if len(stale) > 0 {
		if err := fileio.RemoveDirs(ctx, store, []string{a.Staging}); err != nil {
			return nil, err
		}
	}
	return p.Stage(ctx, store)
}

func (d *Dir) announce(a *announcement, dirs []string) error {
	d.mu.Lock()
	a.Dirs, a.recorded = dirs, true
	d.watch.cover(dirs)
	d.mu.Unlock()
	m := d.registry.meta
	return m.Certain(m.Write(a.AnnouncePublication))
}

func (d *Dir) endPublication(a *announcement) {
	d.mu.Lock()
	delete(d.announcements, a.Staging)
	d.review()
	d.mu.Unlock()
	if a.readmit != nil {
		a.readmit()
	}
	d.registry.Nudge()
}

// orphan undoes a publication that has failed, or leaves that to the cleaner.
func (d *Dir) orphan(ctx context.Context, a *announcement) {
	if len(a.Dirs) == 0 && a.readmit != nil {
		a.readmit()
		a.readmit = nil
	}
	d.mu.Lock()
	a.orphaned = true
	d.review()
	d.mu.Unlock()
	if a.compacts() {
		ctx = context.WithoutCancel(ctx)
	}
	if d.Undo(ctx) != nil {
		// The cleaner reports what fails.
		d.registry.Nudge()
	}
}

// Undo removes the orphan directories of publications.
func (d *Dir) Undo(ctx context.Context) error {
	orphans := func() []*announcement {
		d.mu.Lock()
		defer d.mu.Unlock()
		return d.orphans()
	}
	if len(orphans()) == 0 {
		return nil
	}
	select {
	case d.undoing <- struct{}{}:
		defer func() { <-d.undoing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for _, a := range orphans() {
		if err := d.withdraw(ctx, a); err != nil {
			return err
		}
		// This is in the log before any announcement of the same names.
		if err := d.registry.meta.Defer(a.ending()); err != nil {
			return err
		}
		d.endPublication(a)
	}
	return nil
}

// withdraw removes what an announcement names. The metadata may be an older copy, so a
// compaction's output whose inputs are gone may have committed after all, and is set aside.
func (d *Dir) withdraw(ctx context.Context, a *announcement) error {
	// This also refuses while the outcome of a commit is unknown.
	if err := d.Own(ctx); err != nil {
		return err
	}
	store, err := d.Store(ctx)
	if err != nil {
		return err
	}
	remove := append([]string{a.Staging}, a.Dirs...)
	if a.compacts() {
		doubtful, err := d.withoutInputs(ctx, store, a.Dirs)
		if err == nil {
			err = d.setAsideOwn(ctx, store, doubtful)
		}
		if err != nil {
			return err
		}
		remove = slices.DeleteFunc(remove, func(dir string) bool {
			return slices.ContainsFunc(doubtful, func(c inspect.Content) bool { return c.Path == dir })
		})
	}
	return fileio.RemoveDirs(ctx, store, remove)
}

// withoutInputs returns those of some directories whose partitions lack a current file.
func (d *Dir) withoutInputs(ctx context.Context, store storage.Store, dirs []string) (found []inspect.Content, _ error) {
	data := d.registry.latest().Tables.At(d.id)
	for _, dir := range dirs {
		partition, _ := path.Split(dir)
		inputs := data.Partitions.At(strings.TrimSuffix(partition, "/")).Files
		there, err := matching(ctx, store, inputs)
		if err != nil {
			return nil, err
		}
		if len(there) == len(inputs) {
			continue
		}
		c, err := inspect.Written{Path: dir, Dir: true}.Content(ctx, store)
		if err != nil {
			return nil, err
		}
		found = append(found, c)
	}
	return found, nil
}
