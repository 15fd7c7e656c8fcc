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
	"sync"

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

// Publisher takes flushes and compactions through those steps, and undoes those that end early.
type Publisher struct {
	at      *placement
	owner   *Owner
	foreign *ForeignWrites
	// undoing has a value while orphan directories are removed.
	undoing chan struct{}

	mu            sync.Mutex
	announcements map[string]*announcement
	// flushes counts the flushes that have begun.
	flushes int
}

func (pub *Publisher) orphans() (orphans []*announcement) {
	for _, a := range pub.announcements {
		if a.orphaned {
			orphans = append(orphans, a)
		}
	}
	return orphans
}

// flushing reports whether a flush is under way, and how many have begun.
func (pub *Publisher) flushing() (now bool, begun int) {
	pub.mu.Lock()
	defer pub.mu.Unlock()
	a := pub.announcements[hive.FlushDir]
	return a != nil && !a.orphaned, pub.flushes
}

// loadPublications takes what an earlier process had announced for orphans.
func (r *Registry) loadPublications() error {
	all, err := r.meta.LoadPublications()
	for _, announced := range all {
		if d := r.dirs[announced.Table]; d != nil {
			pub := d.Publisher
			pub.announcements[announced.Staging] = &announcement{AnnouncePublication: announced, recorded: true, orphaned: true}
			pub.at.mark(orphanDirectories, len(pub.orphans()) > 0)
		}
	}
	return err
}

// ExcludeReaders keeps readers out of each table that an earlier process has left in
// the middle of a compaction's step 4, until that is undone. It comes before any Undo.
func (r *Registry) ExcludeReaders(exclude func(catalog.ID) (readmit func())) {
	for _, d := range r.all() {
		pub := d.Publisher
		pub.mu.Lock()
		for _, a := range pub.orphans() {
			if a.compacts() && len(a.Dirs) > 0 {
				a.readmit = exclude(pub.at.id)
			}
		}
		pub.mu.Unlock()
	}
}

// Announced returns the directories that flushes and compactions may have made, and not committed.
func (pub *Publisher) Announced() (dirs []string) {
	pub.mu.Lock()
	defer pub.mu.Unlock()
	for _, a := range pub.announcements {
		dirs = append(append(dirs, a.Staging), a.Dirs...)
	}
	return dirs
}

// Compacting adds to some versions those whose files the running compactions read.
func (pub *Publisher) Compacting(needed state.Versions) state.Versions {
	pub.mu.Lock()
	defer pub.mu.Unlock()
	for a := range maps.Values(pub.announcements) {
		if a.compacts() && !a.orphaned {
			needed = needed.AndFrom(a.since)
		}
	}
	return needed
}

// Publish takes all the steps. If it fails, the file list is as it was, unless the error is 08007.
func (pub *Publisher) Publish(ctx context.Context, p Publication) (err error) {
	if err := pub.Undo(ctx); err != nil {
		return err
	}
	a, err := pub.beginPublication(p.Staging)
	if err != nil {
		return err
	}
	defer func() {
		// No session's recovery reaches the goroutines that publish.
		if cause := recover(); cause != nil {
			err = sqlerr.New(sqlerr.InternalError, "could not publish files in %q: %v", pub.at.Location(), cause)
		}
		if err == nil || !a.recorded {
			pub.endPublication(a)
		} else {
			pub.orphan(ctx, a)
		}
	}()
	out, err := pub.stage(ctx, a, p)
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
		err = pub.owner.Check(ctx)
	}
	if err == nil {
		err = pub.announce(a, targets)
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
func (pub *Publisher) beginPublication(staging string) (*announcement, error) {
	pub.mu.Lock()
	defer pub.mu.Unlock()
	if pub.at.retired() {
		return nil, ErrDropped
	}
	a := &announcement{AnnouncePublication: meta.AnnouncePublication{Table: pub.at.id, Staging: staging}, since: pub.at.registry.latest().Version}
	if pub.announcements[staging] = a; !a.compacts() {
		pub.flushes++
	}
	return a, nil
}

func (pub *Publisher) stage(ctx context.Context, a *announcement, p Publication) (*write.Merged, error) {
	// This also refuses while the outcome of a commit is unknown.
	if err := pub.owner.Check(ctx); err != nil {
		return nil, err
	}
	if err := pub.foreign.lookIfDue(ctx); err != nil {
		return nil, err
	}
	// A base would hide a foreign write with a lower id for good. The commits in a flush have been acknowledged.
	if err := pub.foreign.stopped(); err != nil && a.compacts() {
		return nil, err
	}
	store, err := pub.at.Store(ctx)
	if err != nil {
		return nil, err
	}
	if err := pub.announce(a, nil); err != nil {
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

func (pub *Publisher) announce(a *announcement, dirs []string) error {
	pub.mu.Lock()
	a.Dirs, a.recorded = dirs, true
	pub.mu.Unlock()
	pub.foreign.cover(dirs)
	m := pub.at.registry.meta
	return m.Certain(m.Write(a.AnnouncePublication))
}

func (pub *Publisher) endPublication(a *announcement) {
	pub.mu.Lock()
	delete(pub.announcements, a.Staging)
	pub.at.mark(orphanDirectories, len(pub.orphans()) > 0)
	pub.mu.Unlock()
	if a.readmit != nil {
		a.readmit()
	}
	pub.at.registry.Nudge()
}

// orphan undoes a publication that has failed, or leaves that to the cleaner.
func (pub *Publisher) orphan(ctx context.Context, a *announcement) {
	if len(a.Dirs) == 0 && a.readmit != nil {
		a.readmit()
		a.readmit = nil
	}
	pub.mu.Lock()
	a.orphaned = true
	pub.at.mark(orphanDirectories, len(pub.orphans()) > 0)
	pub.mu.Unlock()
	if a.compacts() {
		ctx = context.WithoutCancel(ctx)
	}
	if pub.Undo(ctx) != nil {
		// The cleaner reports what fails.
		pub.at.registry.Nudge()
	}
}

// Undo removes the orphan directories of publications.
func (pub *Publisher) Undo(ctx context.Context) error {
	orphans := func() []*announcement {
		pub.mu.Lock()
		defer pub.mu.Unlock()
		return pub.orphans()
	}
	if len(orphans()) == 0 {
		return nil
	}
	select {
	case pub.undoing <- struct{}{}:
		defer func() { <-pub.undoing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	for _, a := range orphans() {
		if err := pub.withdraw(ctx, a); err != nil {
			return err
		}
		// This is in the log before any announcement of the same names.
		if err := pub.at.registry.meta.Defer(a.ending()); err != nil {
			return err
		}
		pub.endPublication(a)
	}
	return nil
}

// withdraw removes what an announcement names. The metadata may be an older copy, so a
// compaction's output whose inputs are gone may have committed after all, and is set aside.
func (pub *Publisher) withdraw(ctx context.Context, a *announcement) error {
	// This also refuses while the outcome of a commit is unknown.
	if err := pub.owner.Check(ctx); err != nil {
		return err
	}
	store, err := pub.at.Store(ctx)
	if err != nil {
		return err
	}
	remove := append([]string{a.Staging}, a.Dirs...)
	if a.compacts() {
		doubtful, err := pub.withoutInputs(ctx, store, a.Dirs)
		if err == nil {
			err = pub.at.setAsideOwn(ctx, store, doubtful)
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
func (pub *Publisher) withoutInputs(ctx context.Context, store storage.Store, dirs []string) (found []inspect.Content, _ error) {
	data := pub.at.registry.latest().Tables.At(pub.at.id)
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
