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
	"sync"
	"time"

	"go.uber.org/zap"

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

// ForeignWrites finds what other systems write into a directory, and stops writes while that is there.
type ForeignWrites struct {
	at     *placement
	record *record
	owner  *Owner
	ids    *WriteIDs
	past   *History
	// publishing returns the directories that flushes and compactions have announced.
	publishing func() []string
	// looking has a value during a look.
	looking chan struct{}

	mu sync.Mutex
	// nextLook is zero if no write may pass without a look.
	nextLook time.Time
	// lookWanted asks the cleaner for a look.
	lookWanted bool
	// stoppedBy is the URI of the foreign files that stop writes, if there are any.
	stoppedBy string
	// collided has the write ids for which another writer had already made a file.
	collided []manifest.WriteID
	// announced has what has been published since a look began. It is nil between looks.
	announced map[string]bool
}

// suspected reports whether a write may not go by the last look.
func (f *ForeignWrites) suspected() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.nextLook.IsZero() || f.stoppedBy != ""
}

func (f *ForeignWrites) wantsLook() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.lookWanted
}

// stopped returns the error of a foreign write that has been found and not dealt with, or nil.
func (f *ForeignWrites) stopped() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.stoppedBy == "" {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectInUse, "another system has written to the table at %q, so it takes no writes", f.at.registry.Resolve(f.at.Location())).
		WithDetail("The files that this server has no record of are now in %q. No query reads them.", f.stoppedBy).
		WithHint("Stop the other writer. Then move that directory out of the table's, and writes work again. To keep its rows, adopt it as a new table and insert them from there.")
}

// Look is for a reader that is about to list the directory. It sets foreign writes
// aside, if a look is due. A directory that cannot be changed, because it is another
// server's or its disk is full, passes if it needs no change.
func (f *ForeignWrites) Look(ctx context.Context) error {
	if !f.lookDue() || f.at.site.Load().external {
		return nil
	}
	cause := f.owner.Check(ctx)
	if cause == nil {
		cause = f.lookIfDue(ctx)
	}
	if cause == nil {
		return nil
	}
	f.suspect()
	if same, err := f.isAsRecorded(ctx); same || err != nil {
		return err
	}
	e := *sqlerr.From(cause)
	e.Message = "the directory does not hold exactly the table's files, so it cannot be listed: " + e.Message
	return &e
}

// isAsRecorded reports whether the directory has all the table's files, and no unknown write.
func (f *ForeignWrites) isAsRecorded(ctx context.Context) (bool, error) {
	done, err := f.beginLook(ctx)
	if err != nil {
		return false, err
	}
	defer done()
	site := f.at.site.Load()
	store, err := site.Store(ctx)
	if err != nil {
		return false, err
	}
	if unknown, err := f.findUnknown(ctx, store, inspect.Search{Partitions: true, Inside: site.local()}, nil); err != nil || len(unknown) > 0 {
		return false, err
	}
	missing, err := firstMissing(ctx, store, f.at.currentFiles())
	return missing == nil && err == nil, err
}

// beginLook waits until no other look is under way.
func (f *ForeignWrites) beginLook(ctx context.Context) (done func(), _ error) {
	select {
	case f.looking <- struct{}{}:
		return func() { <-f.looking }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// suspect makes the next write look first.
func (f *ForeignWrites) suspect() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.nextLook = time.Time{}
}

// Collided says that an open write has found one of its paths taken, and has removed
// its own files. It returns the error for that write.
func (f *ForeignWrites) Collided(ctx context.Context, ids []manifest.WriteID, cause error) error {
	f.mu.Lock()
	f.collided, f.nextLook, f.lookWanted = append(f.collided, ids...), time.Time{}, true
	f.at.mark(foreignLook, true)
	f.mu.Unlock()
	noteErr := f.at.removeWriteNotes(ids...)
	return cmp.Or(f.look(ctx, true), noteErr, f.stopped(), cause)
}

// cover tells a look that is under way of directories that are about to be published.
func (f *ForeignWrites) cover(dirs []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.announced != nil {
		for _, dir := range dirs {
			f.announced[dir] = true
		}
	}
}

func (f *ForeignWrites) lookDue() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.stoppedBy != "" || !f.at.registry.now().Before(f.nextLook)
}

func (f *ForeignWrites) lookIfDue(ctx context.Context) error {
	if !f.lookDue() {
		return nil
	}
	few := f.at.registry.latest().Tables.At(f.at.id).Partitions.Len() <= fewPartitions
	f.mu.Lock()
	first := f.nextLook.IsZero()
	if !first {
		// Other writes need not wait for this look.
		f.nextLook = f.at.registry.now().Add(lookInterval)
	}
	// On a store outside the data directory, the token shows that no gateway has written since our records.
	whole := few || f.ids.unwritten.Load() || first && !f.at.site.Load().shared
	rootToo := first || f.stoppedBy != ""
	f.lookWanted = f.lookWanted || !whole
	f.at.mark(foreignLook, f.lookWanted)
	f.mu.Unlock()
	if !whole {
		if f.at.registry.Nudge(); !rootToo {
			return nil
		}
	}
	return f.look(ctx, whole)
}

// look sets aside the foreign writes in the whole directory, or those in its root.
func (f *ForeignWrites) look(ctx context.Context, whole bool) error {
	done, err := f.beginLook(ctx)
	if err != nil {
		return err
	}
	defer done()
	site, began := f.at.site.Load(), f.at.registry.now()
	store, err := site.Store(ctx)
	if err != nil {
		return err
	}
	last, unwritten := f.ids.now().last, f.ids.unwritten.Load()
	f.mu.Lock()
	collided := slices.Clone(f.collided)
	f.mu.Unlock()
	found, err := f.findUnknown(ctx, store, inspect.Search{Partitions: whole, Inside: site.local()}, collided)
	// At a former place, the records no longer say what there is.
	if err != nil || f.at.site.Load() != site {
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
		f.suspect()
		return sqlerr.New(sqlerr.ObjectInUse, "another system has written %q since the table was adopted", store.URI(all[0].Path)).
			WithHint("Stop it. To keep its rows, move the table's directory elsewhere, then drop the table, and adopt the new place. Otherwise remove what it wrote.")
	}
	if err := errors.Join(f.at.setAsideOwn(ctx, store, ours), f.setAside(ctx, store, foreign)); err != nil {
		return err
	}
	stoppedBy, err := ForeignDir(ctx, store)
	if err != nil {
		return err
	}
	if stoppedBy != "" {
		stoppedBy = store.URI(stoppedBy)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.at.registry.now()
	f.stoppedBy, f.nextLook = stoppedBy, now.Add(max(lookInterval, lookShare*min(now.Sub(began), 30*time.Second)))
	if whole {
		f.collided = f.collided[len(collided):]
		f.lookWanted = len(f.collided) > 0
	}
	f.at.mark(foreignLook, f.lookWanted)
	return nil
}

// findUnknown returns the writes that nothing accounts for, and those of collided write ids.
func (f *ForeignWrites) findUnknown(ctx context.Context, store storage.Store, search inspect.Search, collided []manifest.WriteID) ([]inspect.Content, error) {
	before, unlisted := f.ids.now(), f.record.get().Unlisted
	f.mu.Lock()
	f.announced = map[string]bool{}
	f.mu.Unlock()
	f.cover(f.publishing())
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.announced = nil
	}()
	t := f.at.registry.latest().Catalog.TableByID(f.at.id)
	search.Plain = t != nil && t.Transactional
	unknown, err := inspect.UnknownWrites(ctx, store, f.at.currentFiles(), search)
	if err != nil {
		return nil, err
	}
	covered := func(u inspect.Written) bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		w := u.Writer()
		passedOver := unlisted > 0 && u.LastWriteID() <= unlisted || t != nil && slices.Contains(t.AbortedWrites, int64(u.LastWriteID()))
		if f.announced[u.Top()] || passedOver {
			return true
		}
		return !slices.Contains(collided, w) && f.ids.covers(w, before)
	}
	obsolete := filesOf(f.past.Obsolete())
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
	recorded, err := f.at.recordedFiles()
	return inspect.Unaccounted(found, recorded), err
}

// setAside hides what another system has written, and stops writes.
func (f *ForeignWrites) setAside(ctx context.Context, store storage.Store, contents []inspect.Content) error {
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
		f.suspect()
		return err
	}
	f.at.registry.log.Error("set aside files that another system wrote; the table takes no writes until they are moved out", zap.String("directory", store.URI(aside)))
	f.mu.Lock()
	f.stoppedBy = store.URI(aside)
	f.mu.Unlock()
	// Whoever puts the files back finds their write ids unused.
	var highest manifest.WriteID
	for _, c := range contents {
		highest = max(highest, c.LastWriteID())
	}
	return f.ids.skipTo(highest)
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
