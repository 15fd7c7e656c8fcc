// Package clean removes the files that no reader needs: those that left a file list,
// and the orphan directories of writes, flushes and compactions that did not commit.
//
// It removes recorded paths, and leaves the rest to the directory's Sweep, which
// wants proof. A record is dropped after its files, so work that fails or is
// interrupted is done again. An old snapshot lets no files pile up: soon it keeps only
// those that it reads.
package clean

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
)

const (
	// pruneEvery is how many commits to a table pass between prunings of its records.
	pruneEvery = 256
	// pause comes between two looks for work. The end of any transaction may ask for one.
	pause = 50 * time.Millisecond
)

// Config is what a Cleaner works with.
type Config struct {
	Meta  *meta.Store
	Dirs  *tabledir.Registry
	Txns  *txn.Manager
	Cache *cache.Cache
	// Listing has the readers that list directories.
	Listing *hms.Gate
	Log     *zap.Logger
	Now     func() time.Time
	// RetryInterval is the pause after a cleaning that failed.
	RetryInterval time.Duration
	// Manual keeps it from running by itself.
	Manual bool
}

// Cleaner decides when each table is cleaned. It is safe for concurrent use.
type Cleaner struct {
	cfg Config
	// ctx ends with Close, which waits for what running counts.
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	wake    chan struct{}

	mu     sync.Mutex
	tables map[catalog.ID]*table
	// due has the tables that are to be pruned, or have waiters.
	due map[catalog.ID]bool
}

// table is what the cleaner remembers of one directory.
type table struct {
	// turn has a value during a pass, which alone uses progress.
	turn chan struct{}
	progress

	// commits counts from the start, and flushed is the last write id in that count that was buffered.
	commits, pruneAt int64
	flushed          manifest.WriteID
	prune            bool
	waiters          []*waiter
}

// waiter waits for a pass that has no reader of the versions from added to before removed.
type waiter struct {
	added, removed state.Version
	done           func()
}

// Start undoes what interrupted flushes and compactions have left on local disk,
// and starts the cleaner. A start does not wait for remote stores.
func Start(cfg Config) (*Cleaner, error) {
	c := &Cleaner{cfg: cfg, wake: make(chan struct{}, 1), tables: map[catalog.ID]*table{}, due: map[catalog.ID]bool{}}
	if _, err := cfg.Meta.Subscribe(meta.Latest, c.follow); err != nil {
		return nil, err
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	cfg.Dirs.ExcludeReaders(cfg.Listing.Shut)
	for _, d := range cfg.Dirs.Dirty() {
		if cfg.Dirs.Volume(d.ID()) != "" {
			continue
		}
		if err := d.Publisher.Undo(c.ctx); err != nil {
			cfg.Log.Warn("could not undo an interrupted compaction or flush; will try again", zap.Error(err))
		}
	}
	if !cfg.Manual {
		c.running.Go(c.dispatch)
	}
	return c, nil
}

// Close interrupts the cleaning, and waits for it.
func (c *Cleaner) Close() {
	c.mu.Lock()
	c.stop()
	c.mu.Unlock()
	c.running.Wait()
}

// Manual reports whether files are removed only on request.
func (c *Cleaner) Manual() bool { return c.cfg.Manual }

// Wake has the cleaner look for work.
func (c *Cleaner) Wake() { signal(c.wake) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// table is called under mu.
func (c *Cleaner) table(id catalog.ID) *table {
	if c.tables[id] == nil {
		c.tables[id] = &table{turn: make(chan struct{}, 1)}
	}
	return c.tables[id]
}

// After calls done once a table has been cleaned, at a time when no snapshot held
// its files that were added and removed at those versions.
func (c *Cleaner) After(id catalog.ID, added, removed state.Version, done func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.table(id)
	t.waiters, c.due[id] = append(t.waiters, &waiter{added, removed, done}), true
	c.Wake()
}

// follow counts the commits in the log. A buffered one counts when it is flushed.
func (c *Cleaner) follow(e *meta.Entry) error {
	if e.Effect == nil {
		return nil
	}
	for i := range e.Effect.Outcomes {
		if o := &e.Effect.Outcomes[i]; o.Buffered == nil {
			c.count(o)
		}
	}
	return nil
}

func (c *Cleaner) count(o *state.Outcome) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := c.table(o.Table)
	t.commits += max(1, int64(o.FlushedThrough-t.flushed))
	if t.flushed = max(t.flushed, o.FlushedThrough); t.commits >= t.pruneAt || o.Dropped {
		t.prune, t.pruneAt, c.due[o.Table] = true, t.commits+pruneEvery, true
		c.Wake()
	}
}

// dispatch hands the work out, until the cleaner closes. Local disk and each
// remote volume have a goroutine each, so one that is down delays no other.
func (c *Cleaner) dispatch() {
	lanes := map[string]chan struct{}{}
	for {
		for volume := range c.work() {
			if lanes[volume] == nil {
				work := make(chan struct{}, 1)
				lanes[volume] = work
				c.running.Go(func() { c.keepClean(volume, work) })
			}
			signal(lanes[volume])
		}
		c.sleep(pause)
		select {
		case <-c.ctx.Done():
			return
		case <-c.cfg.Dirs.Work():
		case <-c.wake:
		}
	}
}

func (c *Cleaner) sleep(d time.Duration) {
	select {
	case <-c.ctx.Done():
	case <-time.After(d):
	}
}

func (c *Cleaner) keepClean(volume string, work <-chan struct{}) {
	var logged string
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-work:
		}
		err := c.cleanTables(c.ctx, c.work()[volume])
		if err == nil {
			logged = ""
			continue
		}
		if c.ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			c.cfg.Log.Warn("could not remove obsolete files; will try again", zap.Error(err))
		}
		c.sleep(c.cfg.RetryInterval)
		// The tables may have gone to another volume meanwhile.
		c.Wake()
	}
}

// work returns the tables that hold something for the cleaner, by volume.
func (c *Cleaner) work() map[string][]catalog.ID {
	c.mu.Lock()
	tables := maps.Clone(c.due)
	c.mu.Unlock()
	for _, d := range c.cfg.Dirs.Dirty() {
		tables[d.ID()] = true
	}
	volumes := map[string][]catalog.ID{}
	for _, id := range slices.Sorted(maps.Keys(tables)) {
		volume := c.cfg.Dirs.Volume(id)
		volumes[volume] = append(volumes[volume], id)
	}
	return volumes
}

// Clean removes all that can be removed now. A table that fails does not hold up the others.
func (c *Cleaner) Clean(ctx context.Context) error {
	c.cfg.Dirs.Reconsider()
	return c.cleanTables(ctx, slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(c.work()))...))))
}

func (c *Cleaner) cleanTables(ctx context.Context, tables []catalog.ID) error {
	var errs []error
	for _, id := range tables {
		errs = append(errs, c.CleanDirectory(ctx, id))
	}
	return errors.Join(errs...)
}

// Try is CleanDirectory for a caller that can do without. The cleaner tries again, and reports what fails.
func (c *Cleaner) Try(ctx context.Context, id catalog.ID) {
	c.mu.Lock()
	open := c.ctx.Err() == nil
	if open {
		c.running.Add(1)
		defer c.running.Done()
	}
	c.mu.Unlock()
	if open && c.CleanDirectory(ctx, id) != nil {
		c.Wake()
	}
}

// CleanDirectory is Clean for one directory.
func (c *Cleaner) CleanDirectory(ctx context.Context, id catalog.ID) error {
	if d := c.cfg.Dirs.Dir(id); d != nil && d.Owner.Foreign() {
		return nil
	}
	c.mu.Lock()
	t := c.table(id)
	c.mu.Unlock()
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	c.mu.Lock()
	prune, waiters := t.prune, slices.Clone(t.waiters)
	c.mu.Unlock()
	if d := c.cfg.Dirs.Dir(id); d != nil {
		p := &pass{cfg: &c.cfg, dir: d, progress: &t.progress}
		if err := p.run(ctx, prune); err != nil {
			return err
		}
		// The cleaner comes back when a reader leaves.
		waiters = slices.DeleteFunc(waiters, func(w *waiter) bool { return p.listed || p.needed.Hold(w.added, w.removed) })
	}
	c.settle(id, t, waiters, prune)
	for _, w := range waiters {
		w.done()
	}
	return nil
}

// settle takes note that a pass has served some waiters.
func (c *Cleaner) settle(id catalog.ID, t *table, served []*waiter, pruned bool) {
	gone := c.cfg.Dirs.Dir(id) == nil
	c.mu.Lock()
	defer c.mu.Unlock()
	t.waiters, t.prune = slices.DeleteFunc(t.waiters, func(w *waiter) bool { return slices.Contains(served, w) }), t.prune && !pruned
	if c.tables[id] != t || len(t.waiters) > 0 || t.prune {
		return
	}
	if delete(c.due, id); gone {
		delete(c.tables, id)
	}
}
