package tabledir

// Foreign writes.
//
// Queries go by the file list, so they never meet what another system writes into a
// table's directory. A look lists the directory for it. What it finds is moved to
// foreignDir, where no reader sees it, and while that directory holds a file the
// table takes no writes. A write looks first, if the last look is old enough.
//
// A look runs beside writes, flushes and compactions, and must not take their files
// for foreign ones. Each of those is covered by a write id or an announcement before
// it exists, has a record before it loses that cover, and is gone before its record
// is. So a look notes the covers, lists, and only then reads the records.

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/meta"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const (
	foreignDir = asidePrefix + "foreign"
	// Looks are at least lookInterval apart, and take at most 1/lookShare of the time.
	lookInterval = time.Second
	lookShare    = 100
	// With more than fewPartitions, a write leaves them to the cleaner to look at.
	fewPartitions = 32
)

// watch is what a directory knows of foreign writes. It is under Dir.mu.
type watch struct {
	// nextLook is zero if no write may pass without a look.
	nextLook time.Time
	// lookWanted asks the cleaner for a look.
	lookWanted bool
	// stoppedBy is the URI of the foreign files that stop writes, if there are any.
	stoppedBy string
	// unlisted is meta.Directory's Unlisted.
	unlisted manifest.WriteID
	// collided has the write ids for which another writer had already made a file.
	collided []manifest.WriteID
	// clients has the write ids under which a metastore client has written, and whether it still may.
	clients map[manifest.WriteID]bool
	// announced has what has been published since a look began. It is nil between looks.
	announced map[string]bool
}

// Writable is Own, and also fails after a foreign write.
func (d *Dir) Writable(ctx context.Context) error {
	if err := d.Own(ctx); err != nil {
		return err
	}
	if err := d.lookIfDue(ctx); err != nil {
		return err
	}
	return d.Stopped()
}

// Stopped returns the error of a foreign write that has been found and not dealt with, or nil.
func (d *Dir) Stopped() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stoppedBy == "" {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectInUse, "another system has written to the table at %q, so it takes no writes", d.registry.Resolve(d.Location())).
		WithDetail("The files that this server has no record of are now in %q. No query reads them.", d.stoppedBy).
		WithHint("Stop the other writer. Then move that directory out of the table's, and writes work again. To keep its rows, adopt it as a new table and insert them from there.")
}

// Look is for a reader that is about to list the directory. It sets foreign writes
// aside, if a look is due. A directory that cannot be changed, because it is another
// server's or its disk is full, passes if it needs no change.
func (d *Dir) Look(ctx context.Context) error {
	if !d.lookDue() || d.site.Load().external {
		return nil
	}
	cause := d.Own(ctx)
	if cause == nil {
		cause = d.lookIfDue(ctx)
	}
	if cause == nil {
		return nil
	}
	d.Suspect()
	if same, err := d.isAsRecorded(ctx); same || err != nil {
		return err
	}
	e := *sqlerr.From(cause)
	e.Message = "the directory does not hold exactly the table's files, so it cannot be listed: " + e.Message
	return &e
}

// isAsRecorded reports whether the directory has all the table's files, and no unknown write.
func (d *Dir) isAsRecorded(ctx context.Context) (bool, error) {
	done, err := d.beginLook(ctx)
	if err != nil {
		return false, err
	}
	defer done()
	site := d.site.Load()
	store, err := site.Store(ctx)
	if err != nil {
		return false, err
	}
	if unknown, err := d.findUnknown(ctx, store, inspect.Search{Partitions: true, Inside: site.local()}, nil); err != nil || len(unknown) > 0 {
		return false, err
	}
	missing, err := firstMissing(ctx, store, d.currentFiles())
	return missing == nil && err == nil, err
}

// beginLook waits until no other look is under way.
func (d *Dir) beginLook(ctx context.Context) (done func(), _ error) {
	select {
	case d.looking <- struct{}{}:
		return func() { <-d.looking }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Suspect makes the next write look first.
func (d *Dir) Suspect() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.nextLook = time.Time{}
}

// Collided says that an open write has found one of its paths taken, and has removed
// its own files. It returns the error for that write.
func (d *Dir) Collided(ctx context.Context, ids []manifest.WriteID, cause error) error {
	d.mu.Lock()
	d.collided, d.nextLook, d.lookWanted = append(d.collided, ids...), time.Time{}, true
	d.mu.Unlock()
	noteErr := d.removeWriteNotes(ids...)
	return cmp.Or(d.look(ctx, true), noteErr, d.Stopped(), cause)
}

// cover tells a look that is under way of directories that are about to be published.
func (w *watch) cover(dirs []string) {
	if w.announced != nil {
		for _, dir := range dirs {
			w.announced[dir] = true
		}
	}
}

func (d *Dir) lookDue() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.stoppedBy != "" || !d.registry.now().Before(d.nextLook)
}

func (d *Dir) lookIfDue(ctx context.Context) error {
	if !d.lookDue() {
		return nil
	}
	few := d.registry.latest().Tables.At(d.id).Partitions.Len() <= fewPartitions
	d.mu.Lock()
	first := d.nextLook.IsZero()
	if !first {
		// Other writes need not wait for this look.
		d.nextLook = d.registry.now().Add(lookInterval)
	}
	// On a store outside the data directory, the token shows that no gateway has written since our records.
	whole := few || d.unwritten || first && !d.site.Load().shared
	rootToo := first || d.stoppedBy != ""
	d.lookWanted = d.lookWanted || !whole
	d.review()
	d.mu.Unlock()
	if !whole {
		if d.registry.Nudge(); !rootToo {
			return nil
		}
	}
	return d.look(ctx, whole)
}

// look sets aside the foreign writes in the whole directory, or those in its root.
func (d *Dir) look(ctx context.Context, whole bool) error {
	done, err := d.beginLook(ctx)
	if err != nil {
		return err
	}
	defer done()
	site, began := d.site.Load(), d.registry.now()
	store, err := site.Store(ctx)
	if err != nil {
		return err
	}
	d.mu.Lock()
	last, collided, unwritten := d.last, slices.Clone(d.collided), d.unwritten
	d.mu.Unlock()
	found, err := d.findUnknown(ctx, store, inspect.Search{Partitions: whole, Inside: site.local()}, collided)
	// At a former place, the records no longer say what there is.
	if err != nil || d.site.Load() != site {
		return err
	}
	var ours, foreign []inspect.Content
	for _, c := range found {
		author, err := c.Author(ctx, store)
		switch w := c.LastWriteID(); {
		case err != nil:
			return err
		case author == inspect.Gateway && w <= last && !slices.Contains(collided, w):
			ours = append(ours, c)
		case author != inspect.NoData || slices.Contains(collided, w):
			foreign = append(foreign, c)
		}
	}
	if all := slices.Concat(foreign, ours); unwritten && len(all) > 0 {
		// Nothing of ours is there yet, so the directory can be adopted again as it is.
		d.Suspect()
		return sqlerr.New(sqlerr.ObjectInUse, "another system has written %q since the table was adopted", store.URI(all[0].Path)).
			WithHint("Stop it. To keep its rows, move the table's directory elsewhere, then drop the table, and adopt the new place. Otherwise remove what it wrote.")
	}
	if err := errors.Join(d.setAsideOwn(ctx, store, ours), d.setAsideForeign(ctx, store, foreign)); err != nil {
		return err
	}
	stoppedBy, err := ForeignDir(ctx, store)
	if err != nil {
		return err
	}
	if stoppedBy != "" {
		stoppedBy = store.URI(stoppedBy)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.registry.now()
	d.stoppedBy, d.nextLook = stoppedBy, now.Add(max(lookInterval, lookShare*min(now.Sub(began), 30*time.Second)))
	if whole {
		d.collided = d.collided[len(collided):]
		d.lookWanted = len(d.collided) > 0
	}
	d.review()
	return nil
}

// findUnknown returns the writes that nothing accounts for, and those of collided write ids.
func (d *Dir) findUnknown(ctx context.Context, store storage.Store, search inspect.Search, collided []manifest.WriteID) ([]inspect.Content, error) {
	d.mu.Lock()
	last, open, aborted := d.last, slices.Clone(d.open), slices.Clone(d.aborted)
	d.announced = map[string]bool{}
	d.cover(d.publications.dirs())
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.announced = nil
	}()
	t := d.registry.latest().Catalog.TableByID(d.id)
	search.Plain = t != nil && t.Transactional
	unknown, err := inspect.UnknownWrites(ctx, store, d.currentFiles(), search)
	if err != nil {
		return nil, err
	}
	covered := func(u inspect.Written) bool {
		d.mu.Lock()
		defer d.mu.Unlock()
		w := u.Writer()
		passedOver := d.unlisted > 0 && u.LastWriteID() <= d.unlisted || t != nil && slices.Contains(t.AbortedWrites, int64(u.LastWriteID()))
		if d.announced[u.Top()] || passedOver {
			return true
		}
		return !slices.Contains(collided, w) && (last < w && w <= d.last || slices.Contains(open, w) || inRanges(aborted, w) || d.clients[w])
	}
	obsolete := filesOf(d.Obsolete())
	var found []inspect.Content
	for _, u := range inspect.Unaccounted(slices.DeleteFunc(unknown, covered), obsolete) {
		c, err := u.Content(ctx, store)
		if err != nil {
			return nil, err
		}
		// The name may have been announced between the two listings.
		if !covered(u) {
			found = append(found, c)
		}
	}
	if len(found) == 0 {
		return nil, nil
	}
	recorded, err := d.recordedFiles()
	return inspect.Unaccounted(found, recorded), err
}

func inRanges(ranges []meta.WriteRange, w manifest.WriteID) bool {
	return slices.ContainsFunc(ranges, func(r meta.WriteRange) bool { return r.First <= w && w <= r.Last })
}

// setAsideOwn hides what a gateway has written, and may or may not have committed.
func (d *Dir) setAsideOwn(ctx context.Context, store storage.Store, contents []inspect.Content) error {
	uri, err := moveAside(ctx, store, pathsOf(contents))
	if uri != "" {
		d.registry.log.Warn("set aside files that the metadata has no record of", zap.String("directory", uri),
			zap.String("hint", "After a crash of the machine they are of writes that did not commit, and can be removed. If the metadata is an older copy, they hold later commits."))
	}
	return err
}

// setAsideForeign hides what another system has written, and stops writes.
func (d *Dir) setAsideForeign(ctx context.Context, store storage.Store, contents []inspect.Content) error {
	if len(contents) == 0 {
		return nil
	}
	aside := foreignDir
	moved, err := inspect.MoveAside(ctx, store, aside, pathsOf(contents))
	if errors.Is(err, storage.ErrExists) {
		aside += "_" + rand.Text()
		moved, err = inspect.MoveAside(ctx, store, aside, pathsOf(contents))
	}
	if err != nil || !moved {
		d.Suspect()
		return err
	}
	d.registry.log.Error("set aside files that another system wrote; the table takes no writes until they are moved out", zap.String("directory", store.URI(aside)))
	d.mu.Lock()
	defer d.mu.Unlock()
	// Whoever puts the files back finds their write ids unused.
	for _, c := range contents {
		d.last = max(d.last, c.LastWriteID())
	}
	if d.stoppedBy = store.URI(aside); d.last <= d.leased {
		return nil
	}
	return d.save(d.last)
}

// ForeignDir returns the name of a directory in which foreign writes have been set aside, or "".
func ForeignDir(ctx context.Context, store storage.Store) (string, error) {
	entries, err := store.List(ctx, "")
	for _, e := range entries {
		if !e.Dir || !strings.HasPrefix(e.Name, foreignDir) {
			continue
		}
		if found, err := holdsFiles(ctx, store, e.Name); err != nil {
			return "", err
		} else if found {
			return e.Name, nil
		}
	}
	return "", fileio.StoreError(err)
}

func pathsOf(contents []inspect.Content) (paths []inspect.Written) {
	for _, c := range contents {
		for _, f := range c.Files {
			paths = append(paths, inspect.Written{Path: f.Path})
		}
	}
	return paths
}
