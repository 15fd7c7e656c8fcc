// Package acid is the warehouse: it opens a data directory, recovers it, and
// runs transactions, compaction, the cleaner and the housekeeper on it.
//
// A commit that was acknowledged survives a crash or a loss of power. One that
// was not is wholly there or wholly absent. Recovery needs no operator.
// docs/metadata.md says how.
package acid

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/acid/lock"
	"acidgate/acid/maintain/backup"
	"acidgate/acid/maintain/clean"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/meta"
	"acidgate/acid/secret"
	"acidgate/acid/sequence"
	"acidgate/acid/state"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const (
	defaultWriteSetBytes = 64 << 20
	minBufferBytes       = 4 << 20
	maxBufferBytes       = 128 << 20
	defaultTxnTimeout    = 300 * time.Second
	// defaultFlushDelay leaves a flush time to end within a second of the commit.
	defaultFlushDelay    = 800 * time.Millisecond
	defaultPrefetchBytes = 64 << 20
	// planningTime is how long a metastore client may take from looking a table up to locking it.
	planningTime = 30 * time.Second
)

// Options configure a Warehouse. The zero value will do.
type Options struct {
	Logger *zap.Logger
	// CacheBytes bounds the cache of decoded data; 0 turns it off.
	CacheBytes int64
	// PrefetchBytes bounds what all scans fetch from remote stores before they need it. The default is 64 MB.
	PrefetchBytes int64
	// WriteSetBytes is the memory past which a transaction spills its inserts.
	// All transactions together hold about twice as much. The default is 64 MB.
	WriteSetBytes int64
	// KeyClaimBytes is the memory past which a transaction claims all the keys of a table, and no more single ones.
	// With 0 there is no such limit.
	KeyClaimBytes int64
	// BufferBytes bounds the memory of all write buffers. The default is WriteSetBytes,
	// but from 4 to 128 MB.
	BufferBytes int64
	// FlushDelay is how long a commit rests in a write buffer. The default is 800 ms.
	FlushDelay time.Duration
	// BurstCommits is that of txn.Config.
	BurstCommits int
	// TxnTimeout is hive.txn.timeout. The default is 300 s.
	TxnTimeout time.Duration
	// Now is the clock. The default is the system's.
	Now func() time.Time
	// Stores are the back ends, by scheme. The default is all of ours.
	Stores map[string]storage.Opener
	// StoreSettings are the fs.* keys, in lower case, that all catalogs inherit.
	StoreSettings map[string]string
	// TableDefaults are the properties that tables inherit from the server.
	TableDefaults catalog.Defaults
	// SecretKey encrypts stored secrets. The default is a file in the data directory.
	SecretKey string
	// AcceptDataLoss opens metadata that has lost its last writes, and sets their files aside.
	AcceptDataLoss bool
	// MetaFaults make the metadata store fail.
	MetaFaults meta.Faults
	// Compaction is the hive.compactor.* keys. The default is compact.DefaultSettings.
	Compaction *compact.Settings
	// ManualCleaning removes files only when Clean is called, or a compaction
	// is waited for.
	ManualCleaning bool
}

// Warehouse is an open data directory. It is safe for concurrent use.
type Warehouse struct {
	meta      *meta.Store
	dirs      *tabledir.Registry
	counters  *sequence.Counters
	txns      *txn.Manager
	compactor *compact.Service
	cleaner   *clean.Cleaner
	metastore *hms.Service

	instruments instruments

	stop       context.CancelFunc
	background sync.WaitGroup
	close      func() error
}

// Open opens a data directory, or sets up a new one.
func Open(dir string, opts Options) (*Warehouse, error) {
	log := cmp.Or(opts.Logger, zap.NewNop())
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Stores == nil {
		opts.Stores = AllStores()
	}
	if err := backup.CheckFinished(dir); err != nil {
		return nil, err
	}
	w, locks := new(Warehouse), lock.NewManager(opts.Now)
	locks.KeyBytes = opts.KeyClaimBytes
	stores, err := storage.NewRegistry(dir, w.instruments.stores.Wrap(opts.Stores))
	if err != nil {
		return nil, err
	}
	w.meta, err = openMetadata(dir, opts, meta.Options{Logger: log, LockChanges: locks.Changes, Faults: opts.MetaFaults})
	if err != nil {
		return nil, err
	}
	current, err := loadState(w.meta)
	if err == nil {
		w.counters, err = sequence.Load(w.meta, current.Catalog)
	}
	if err == nil {
		w.dirs, err = tabledir.Load(tabledir.Config{
			DataDir: dir, Stores: stores, Meta: w.meta, Secrets: secret.NewBox(dir, opts.SecretKey), Settings: opts.StoreSettings, Now: opts.Now,
			Latest: func() *state.State { return w.txns.State() }, Log: log,
		}, current.Catalog)
	}
	if err != nil {
		return nil, errors.Join(err, w.meta.Close())
	}
	if err := w.dirs.CheckSecrets(); err != nil {
		log.Error("tables that need stored secrets cannot be used", zap.Error(err), zap.String("hint", sqlerr.From(err).Hint))
	}
	if foreign := w.dirs.Foreign(); len(foreign) > 0 {
		log.Warn("the data directory is a copy, so the locations outside it are read-only", zap.Int("locations", len(foreign)),
			zap.String("hint", "If the original will never run again, use ALTER SYSTEM TAKE OVER LOCATIONS."))
	}
	cache, writeSetBytes := cache.New(opts.CacheBytes), cmp.Or(max(opts.WriteSetBytes, 0), defaultWriteSetBytes)
	w.instruments.locks, w.instruments.cache = locks, cache
	w.txns = txn.NewManager(txn.Config{
		Meta: w.meta, Locks: locks, Dirs: w.dirs, Cache: cache, Ahead: fileio.NewAllowance(cmp.Or(opts.PrefetchBytes, defaultPrefetchBytes)), Now: opts.Now,
		WriteSetBytes: writeSetBytes, Counters: w.counters, Defaults: opts.TableDefaults, BurstCommits: opts.BurstCommits,
		AfterCommit: func(ctx context.Context, e *state.Effect) []*sqlerr.Error { return w.compactor.AfterCommit(ctx, e) },
		Aborted:     func(id catalog.ID, partitions []string) { w.compactor.Registry().Aborted(id, partitions) },
		Redefined:   func(ctx context.Context, changes []catalog.Change) { w.metastore.Redefined(ctx, changes) },
		BufferBytes: cmp.Or(opts.BufferBytes, min(max(writeSetBytes, minBufferBytes), maxBufferBytes)), FlushDelay: cmp.Or(opts.FlushDelay, defaultFlushDelay), Log: log,
	}, current)
	if _, err := w.meta.Subscribe(meta.Latest, w.txns.Publish); err != nil {
		return nil, errors.Join(err, w.meta.Close())
	}
	timeout := cmp.Or(max(opts.TxnTimeout, 0), defaultTxnTimeout)
	gate := hms.NewGate(min(timeout, planningTime))
	w.metastore, err = hms.Load(hms.Config{
		Meta: w.meta, Dirs: w.dirs, Txns: w.txns, Listing: gate, Cache: cache, Timeout: timeout, Log: log, Now: opts.Now,
		Clean: func(ctx context.Context, id catalog.ID) error { return w.cleaner.CleanDirectory(ctx, id) },
	})
	if err != nil {
		return nil, errors.Join(err, w.meta.Close())
	}
	settings := *cmp.Or(opts.Compaction, new(compact.DefaultSettings()))
	w.cleaner, err = clean.Start(clean.Config{
		Meta: w.meta, Dirs: w.dirs, Txns: w.txns, Cache: cache, Listing: gate, Log: log, Now: opts.Now,
		RetryInterval: settings.CleanerInterval, Manual: opts.ManualCleaning,
	})
	if err != nil {
		return nil, errors.Join(err, w.meta.Close())
	}
	w.compactor, err = compact.Start(compact.Config{
		Settings: settings, Meta: w.meta, Dirs: w.dirs, Txns: w.txns, Cleaner: w.cleaner, Listing: gate, Log: log, Now: opts.Now, MemoryBytes: writeSetBytes,
	})
	if err != nil {
		w.cleaner.Close()
		return nil, errors.Join(err, w.meta.Close())
	}

	w.txns.StartFlushing()
	w.metastore.Resume()
	ctx, stop := context.WithCancel(context.Background())
	w.stop, w.close = stop, sync.OnceValue(w.shutDown)
	w.dropLeftTemporaries(ctx, log)
	w.background.Go(func() { w.keepHouse(ctx, timeout, log) })
	return w, nil
}

// loadState returns the state. A new warehouse gets its first commit.
func loadState(m *meta.Store) (*state.State, error) {
	current := m.Head()
	if current.Version > 0 {
		return current, nil
	}
	hive := &catalog.Catalog{ID: m.NewID(), Name: catalog.DefaultCatalog}
	public := &catalog.Database{ID: m.NewID(), Catalog: hive.ID, Name: catalog.DefaultDatabase}
	admin := *current.Catalog.RoleByID(catalog.Admin)
	admin.DecoySeed = rand.Text()
	first, err := m.Commit(&state.Commit{Definitions: []catalog.Change{
		{Catalog: hive}, {Database: public}, {Role: &admin}, {Rights: catalog.DefaultDatabaseRights(public.ID, admin.ID)},
	}})
	if err != nil {
		return nil, err
	}
	return first.State, m.Await(first.Position)
}

// keepHouse aborts silent transactions.
func (w *Warehouse) keepHouse(ctx context.Context, timeout time.Duration, log *zap.Logger) {
	tick := time.NewTicker(max(timeout/4, time.Millisecond))
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		for _, id := range w.txns.AbortSilent(timeout) {
			log.Warn("aborted a transaction that was idle for longer than hive.txn.timeout", zap.Int64("transaction", int64(id)))
		}
		w.metastore.Forget()
	}
}

// Close aborts the open transactions, lets commits finish, and releases the
// data directory.
func (w *Warehouse) Close() error { return w.close() }

func (w *Warehouse) shutDown() error {
	w.txns.Close()
	w.metastore.Close()
	w.txns.StopFlushing()
	w.compactor.Close()
	w.cleaner.Close()
	w.stop()
	w.background.Wait()
	var err error
	if w.meta.Err() == nil {
		err = errors.Join(w.counters.Close(), w.dirs.Close())
	}
	return errors.Join(err, w.meta.Close())
}

// Err returns why the warehouse accepts no more writes, or nil.
func (w *Warehouse) Err() error { return w.meta.Err() }

// Begin starts a transaction. It must be ended with Commit or Rollback.
func (w *Warehouse) Begin(opts txn.Options) (*txn.Txn, error) { return w.txns.Begin(opts) }

// Catalog returns the latest committed definitions.
func (w *Warehouse) Catalog() catalog.Reader { return w.txns.State().Catalog }

// Transactions lists the transactions, oldest first.
func (w *Warehouse) Transactions() []txn.Info { return w.txns.Transactions() }

// Locks lists the locks, and the waits for locks and rows.
func (w *Warehouse) Locks() []txn.LockInfo { return w.txns.Locks() }

// Abort rolls back another session's transaction, and reports whether it was open.
func (w *Warehouse) Abort(id txn.ID) bool { return w.txns.Abort(id) }

// Clean removes, before it returns, the files that no snapshot needs.
func (w *Warehouse) Clean(ctx context.Context) error { return w.cleaner.Clean(ctx) }

// Counters returns where the sequences stand.
func (w *Warehouse) Counters() *sequence.Counters { return w.counters }

// Cleaner returns what removes obsolete files and orphan directories.
func (w *Warehouse) Cleaner() *clean.Cleaner { return w.cleaner }

// Compactor returns the service that plans, executes and lists compactions.
func (w *Warehouse) Compactor() *compact.Service { return w.compactor }

// Metastore returns the service that runs the transactions of metastore clients.
func (w *Warehouse) Metastore() *hms.Service { return w.metastore }

// Resolve returns the location of a table or database as an absolute path or a URI.
func (w *Warehouse) Resolve(location string) string { return w.dirs.Resolve(location) }

// Timeline returns a table's last n commits and its pending compactions, oldest first.
func (w *Warehouse) Timeline(t *catalog.Table, n int) ([]meta.Event, error) {
	return w.compactor.Registry().Timeline(t, n)
}

// FileInfo is a row of SHOW FILES.
type FileInfo struct {
	*manifest.File
	// Obsolete says that the file waits for the cleaner.
	Obsolete bool
}

// Files returns a table's committed files, sorted by path.
func (w *Warehouse) Files(t *catalog.Table) []FileInfo {
	var files []FileInfo
	// A file can only move from current to obsolete, so this order lists none twice.
	if dir := w.dirs.Dir(t.ID); dir != nil {
		for _, f := range dir.History.Obsolete() {
			files = append(files, FileInfo{f.File, true})
		}
	}
	for _, p := range w.txns.State().Tables.At(t.ID).Partitions.All() {
		for _, f := range p.Files {
			files = append(files, FileInfo{File: f})
		}
	}
	slices.SortFunc(files, func(a, b FileInfo) int { return cmp.Compare(a.Path, b.Path) })
	return files
}
