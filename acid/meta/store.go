// Package meta keeps the warehouse's metadata in Badger, and is the only
// package that knows it.
//
// Batches become durable whole and in the order in which they were submitted,
// and those that arrive together share one sync. After a write fails, nothing
// is written until the store is opened again: what Badger holds is then the
// only truth about that write. A read gives the records that were written, or an
// error; a store that has lost any does not open.
package meta

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/sql/sqlerr"
)

// txnIDBlock is how far the stored transaction id runs ahead of those in use.
const txnIDBlock = 1 << 16

var errShuttingDown = sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")

// Options configure a Store. The zero value will do.
type Options struct {
	Logger *zap.Logger
	// LockChanges reports the locks to record with each sync.
	LockChanges func() (granted []lock.Info, released []lock.ID)
	// Mark is the path of the mark of the last write. Without one, a store that has lost its last writes may open.
	Mark string
	// Behind opens a store that has lost its last writes. It then opens in no other way until RemoveMark.
	Behind bool
	Faults Faults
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
	db   *database
	opts Options
	// frozen is what a Snapshot reads, and live the store that it is of.
	frozen *view
	live   *Store

	lastObject, lastTxn atomic.Int64
	// storedObject and storedTxn belong to the writer.
	storedObject, storedTxn int64

	mu     sync.Mutex
	queue  []*Receipt
	queued int64
	// roomyUntil is how long the disk counts as far from full without another look.
	roomyUntil time.Time
	ballast    ballast
	// stopped is why nothing more can be written, and waiting why nothing can be for now.
	stopped, waiting error

	// running says that Open has succeeded.
	running    bool
	work       chan struct{}
	life       context.Context
	quit       context.CancelFunc
	background sync.WaitGroup
}

// Open opens or creates the store in dir, and finishes or discards a write that
// a crash interrupted.
func Open(dir string, opts Options) (*Store, error) {
	s, err := lockStore(dir, opts)
	if err != nil {
		return nil, err
	}
	if err := s.load(); err != nil {
		s.quit()
		return nil, errors.Join(err, s.db.close())
	}
	s.running = true
	if s.checkSpace(reserveBytes+ballastBytes) == nil {
		s.ballast.take(dir)
	}
	s.background.Go(s.writeLoop)
	s.background.Go(func() { s.verifyLoop(s.life) })
	return s, nil
}

func lockStore(dir string, opts Options) (*Store, error) {
	db, err := lockDatabase(dir, cmp.Or(opts.Logger, zap.NewNop()))
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, opts: opts, work: make(chan struct{}, 1)}
	if err := s.checkSpace(floorBytes); err != nil {
		return nil, errors.Join(err, db.close())
	}
	s.life, s.quit = context.WithCancel(context.Background())
	return s, nil
}

// load writes nothing to a store before it has proved to be whole.
func (s *Store) load() error {
	d := s.db
	mark, err := d.readMark(s.opts.Mark)
	if err != nil {
		return err
	}
	found, err := d.inspect(s.opts.Behind)
	switch {
	case err != nil:
	case s.opts.Behind:
		err, mark = d.prepareBehind(s.opts.Mark, mark), nil
	case found.absent() && mark != nil:
		d.log.Warn("the metadata is gone, so the server starts with no tables; their files are left as they are",
			zap.String("directory", d.dir), zap.Int64("lost_version", mark.version),
			zap.String("hint", "Restore a backup with gateway restore, or adopt the tables, as docs/backup.md describes."))
		err, mark = RemoveMark(s.opts.Mark), nil
	}
	if err != nil {
		return err
	}
	if err := d.openBadger(); err != nil {
		return err
	}
	format, err := s.readFormat(formatVersion)
	if err != nil {
		return err
	}
	usedParts, err := d.loadDigests(format >= firstSealedFormat)
	if err != nil {
		return err
	}
	if err := d.checkMark(mark); err != nil {
		return err
	}
	if s.opts.Behind {
		d.seal.lineage = newLineage()
	} else if s.opts.Mark != "" {
		if err := d.keepMark(s.opts.Mark); err != nil {
			return err
		}
	}
	if err := s.removeParts(spacePart.key(), usedParts); err != nil {
		return err
	}
	if err := s.checkFormat(formatVersion, migrations); err != nil {
		return err
	}
	if err := s.emptyValueLogs(found[valueLogExt]); err != nil {
		return err
	}
	return s.recover()
}

func (s *Store) recover() error {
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
		s.db.log.Info("released the locks of interrupted transactions", zap.Int("locks", len(b.ops)))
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

// Close writes what was submitted or deferred, and releases the directory.
func (s *Store) Close() error {
	last := new(Batch)
	last.put(keyTxnID.key(), number(s.lastTxn.Load()))
	var err error
	if s.Err() == nil {
		err = s.Write(last)
	}
	s.stop(errShuttingDown)
	s.quit()
	s.background.Wait()
	// Badger needs room to write its memtable.
	s.mu.Lock()
	s.ballast.drop()
	s.mu.Unlock()
	return errors.Join(err, s.db.close())
}
