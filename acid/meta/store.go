// Package meta keeps the warehouse's metadata in Badger, and is the only
// package that knows it.
//
// Batches become durable whole and in the order in which they were submitted,
// and those that arrive together share one sync. After a write fails, nothing
// is written until the store is opened again: what Badger holds is then the
// only truth about that write.
package meta

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/sql/sqlerr"
)

const (
	// Most records are soon removed again, and Badger gives their space back only
	// as it merges tables. Small memtables, merged early, keep it small.
	memTableBytes   = 4 << 20
	levelZeroTables = 2
	// valueLogBytes bounds one value-log file, and so one value.
	valueLogBytes = 32 << 20
	// inlineBytes is the largest value that stays out of the value log.
	inlineBytes = 32 << 10
	gcInterval  = 10 * time.Minute
	// txnIDBlock is how far the stored transaction id runs ahead of those in use.
	txnIDBlock = 1 << 16
)

// Options configure a Store. The zero value will do.
type Options struct {
	Logger *zap.Logger
	// LockChanges reports the locks to record with each sync.
	LockChanges func() (granted []lock.Info, released []lock.ID)
	Faults      Faults
}

// Faults let a test stand between the store and its disk.
type Faults struct {
	// Write is called in place of each synced write. It may call write or not.
	Write func(write func() error) error
	// FreeBytes reports the space left on the disk.
	FreeBytes func() int64
}

// Store is an open metadata directory. It is safe for concurrent use.
type Store struct {
	db   *badger.DB
	dir  string
	opts Options
	// frozen is what a Snapshot reads.
	frozen *badger.Txn

	lastObject, lastTxn atomic.Int64
	// storedObject and storedTxn belong to the writer.
	storedObject, storedTxn int64

	mu     sync.Mutex
	queue  []*Receipt
	queued int64
	// roomyUntil is how long the disk counts as far from full without another look.
	roomyUntil time.Time
	// stopped is why nothing more can be written.
	stopped error

	work       chan struct{}
	quit       chan struct{}
	background sync.WaitGroup
}

// Open opens or creates the store in dir, and finishes or discards a write that
// a crash interrupted.
func Open(dir string, opts Options) (*Store, error) {
	if opts.Logger == nil {
		opts.Logger = zap.NewNop()
	}
	if err := makeDir(dir); err != nil {
		return nil, fmt.Errorf("could not create metadata directory %q: %w", dir, err)
	}
	s := &Store{dir: dir, opts: opts, work: make(chan struct{}, 1), quit: make(chan struct{})}
	if err := s.checkSpace(0); err != nil {
		return nil, err
	}
	var err error
	if s.db, err = openBadger(dir, opts.Logger); err != nil {
		return nil, err
	}
	if err := s.recover(); err != nil {
		return nil, errors.Join(err, s.db.Close())
	}
	s.background.Go(s.writeLoop)
	s.background.Go(s.collectLoop)
	return s, nil
}

func openBadger(dir string, log *zap.Logger) (*badger.DB, error) {
	if err := removeEmptyLogs(dir); err != nil {
		return nil, fmt.Errorf("could not open metadata directory %q: %w", dir, err)
	}
	db, err := badger.Open(badger.DefaultOptions(dir).
		WithLogger(badgerLogger{log.Named("badger").Sugar()}).
		WithSyncWrites(true).
		WithDetectConflicts(false).
		WithMetricsEnabled(false).
		WithMemTableSize(memTableBytes).
		WithNumMemtables(3).
		WithNumLevelZeroTables(levelZeroTables).
		WithValueThreshold(inlineBytes).
		WithValueLogFileSize(valueLogBytes).
		WithCompression(options.Snappy).
		WithBlockCacheSize(8 << 20).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithVerifyValueChecksum(true).
		WithNumCompactors(2))
	switch {
	case err == nil:
		return db, nil
	case strings.Contains(err.Error(), "Cannot acquire directory lock"):
		return nil, sqlerr.New(sqlerr.ObjectInUse, "metadata directory %q is in use by another process", dir).
			WithHint("Stop the server that uses it, or choose another data directory.")
	}
	return nil, fmt.Errorf("could not open metadata directory %q: %w", dir, err)
}

func (s *Store) recover() error {
	if err := s.checkFormat(formatVersion, migrations); err != nil {
		return err
	}
	if err := s.finishStaged(); err != nil {
		return err
	}
	var err error
	if s.storedObject, err = s.readNumber(keyObjectID); err != nil {
		return err
	}
	if s.storedTxn, err = s.readNumber(keyTxnID); err != nil {
		return err
	}
	s.lastObject.Store(s.storedObject)
	s.lastTxn.Store(s.storedTxn)

	// The transactions that held these locks ended with their process.
	b := new(Batch)
	if err := s.scanKeys(spaceLock.key(), nil, b.remove); err != nil {
		return err
	}
	if len(b.ops) > 0 {
		s.opts.Logger.Info("released the locks of interrupted transactions", zap.Int("locks", len(b.ops)))
	}
	return s.writeAll([]*Batch{b, s.counters()})
}

// NewID returns an id for a catalog object. No id that is in a durable batch is
// ever returned again.
func (s *Store) NewID() catalog.ID { return catalog.ID(s.lastObject.Add(1)) }

// NewTxnID returns a transaction id. It never waits for the disk: the stored
// id is moved on long before it is reached.
func (s *Store) NewTxnID() int64 {
	id := s.lastTxn.Add(1)
	if id%(txnIDBlock/4) == 0 {
		// A store that refuses this has stopped, and ids need only be unique in memory.
		_, _ = s.Submit(new(Batch))
	}
	return id
}

// counters returns the batch that keeps the stored ids ahead of those in use.
func (s *Store) counters() *Batch {
	b := new(Batch)
	if last := s.lastObject.Load(); last != s.storedObject {
		s.storedObject = last
		b.put(keyObjectID.key(), number(last))
	}
	if last := s.lastTxn.Load(); last+txnIDBlock/2 > s.storedTxn {
		s.storedTxn = last + txnIDBlock
		b.put(keyTxnID.key(), number(s.storedTxn))
	}
	return b
}

// collectLoop reclaims the value log, which Badger leaves to its user.
func (s *Store) collectLoop() {
	tick := time.NewTicker(gcInterval)
	defer tick.Stop()
	for {
		select {
		case <-s.quit:
			return
		case <-tick.C:
		}
		var err error
		for err == nil && s.Err() == nil && s.checkSpace(valueLogBytes) == nil {
			err = s.db.RunValueLogGC(0.5)
		}
		if err != nil && !errors.Is(err, badger.ErrNoRewrite) {
			s.opts.Logger.Warn("could not reclaim the value log", zap.Error(err))
		}
	}
}

// Close writes what was submitted or deferred, and releases the directory.
func (s *Store) Close() error {
	last := new(Batch)
	last.put(keyTxnID.key(), number(s.lastTxn.Load()))
	var err error
	if s.Err() == nil {
		err = s.Write(last)
	}
	s.stop(sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down"))
	close(s.quit)
	s.background.Wait()
	return errors.Join(err, s.db.Close())
}

// makeDir creates dir, and makes the way to it durable.
func makeDir(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	parent := filepath.Dir(dir)
	if parent != dir {
		if err := makeDir(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	f, err := os.Open(parent)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// badgerLogger keeps Badger's routine reports at the debug level.
type badgerLogger struct{ *zap.SugaredLogger }

func (l badgerLogger) Infof(format string, args ...any)    { l.Debugf(format, args...) }
func (l badgerLogger) Warningf(format string, args ...any) { l.Warnf(format, args...) }
