// Package meta keeps the warehouse's metadata: a log of edits, and in Badger the
// records that they lead to. It is the only package that knows Badger.
//
// Entries become durable whole and in the order in which they were appended,
// and those that arrive together share one sync. After a write fails, nothing
// is written until the store is opened again: what the disk holds is then the
// only truth about that write. A read gives the records as the durable entries
// have left them, or an error; a store that has lost any does not open.
package meta

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

var errShuttingDown = sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")

// Options configure a Store. The zero value will do.
type Options struct {
	Logger *zap.Logger
	// LockChanges reports the locks to record with the next entry. It must not call the store, or wait for anyone who does.
	LockChanges func() (granted []lock.Info, released []lock.ID)
	// Mark is the path of the mark of the last write. Without one, a store that has lost its last writes may open.
	Mark string
	// Behind opens a store that has lost its last writes. It then opens in no other way until RemoveMark.
	Behind bool
	// Follower opens a store that appends nothing of its own accord, so that it can Replay another's log.
	Follower bool
	// KeepAfter, if it is set, has checkpoints leave the entries after a position in the log.
	KeepAfter func() Position
	Faults    Faults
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

	recent              *overlay
	head                atomic.Pointer[state.State]
	lastObject, lastTxn atomic.Int64

	// checkpointing is held during a checkpoint, and is taken before writer.
	checkpointing sync.Mutex
	// putOff says that the last checkpoint lacked room, and warned that its shortage,
	// of whatever kind, has been reported. They are under checkpointing.
	putOff, warned bool
	// advancing says that a checkpoint is under way, and waits for no shortage.
	advancing atomic.Bool
	// logged is the cost of the entries that Badger does not have.
	logged atomic.Int64

	// writer is held while a group is written and passed on, and is taken before mu.
	writer      sync.Mutex
	files       *logFiles
	mark        *markFile
	subscribers []*func(*Entry) error

	mu sync.Mutex
	queue
	// spare and applying are kept only to be used again.
	spare    []*Entry
	applying batch
	reserved reserveIDs
	// roomyUntil is how long the disk counts as far from full without another look.
	roomyUntil time.Time
	ballast    ballast
	// stopped is why nothing more can be written, and waiting why nothing can be for now.
	stopped, waiting error

	// running says that Open has succeeded.
	running                bool
	checkpointDue, syncDue chan struct{}
	life                   context.Context
	quit                   context.CancelFunc
	background             sync.WaitGroup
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
		return nil, errors.Join(err, s.closeFiles())
	}
	s.running = true
	if s.checkSpace(reserveBytes+ballastBytes) == nil {
		s.ballast.take(dir)
	}
	s.background.Go(func() { s.checkpointLoop(s.life) })
	s.background.Go(func() { s.syncLoop(s.life) })
	s.background.Go(func() { s.verifyLoop(s.life) })
	return s, nil
}

func lockStore(dir string, opts Options) (*Store, error) {
	db, err := lockDatabase(dir, cmp.Or(opts.Logger, zap.NewNop()))
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, opts: opts, recent: newOverlay(), files: new(logFiles), checkpointDue: make(chan struct{}, 1), syncDue: make(chan struct{}, 1)}
	s.turns[0].L, s.turns[1].L = &s.mu, &s.mu
	if err := s.checkSpace(floorBytes); err != nil {
		return nil, errors.Join(err, db.close())
	}
	s.life, s.quit = context.WithCancel(context.Background())
	return s, nil
}

// Close writes what was appended, makes a last checkpoint, and releases the directory.
func (s *Store) Close() error {
	var err error
	if s.Err() == nil {
		err = errors.Join(s.returnIDs(), s.Sync())
	}
	sound := s.Err() == nil
	s.stop(errShuttingDown)
	s.quit()
	s.background.Wait()
	// Badger needs room to write its memtable.
	s.mu.Lock()
	s.ballast.drop()
	s.mu.Unlock()
	if sound {
		// Without it, the next start only takes longer.
		if failure := s.checkpoint(false); failure != nil && !errors.Is(failure, errPutOff) {
			err = errors.Join(err, failure)
		}
	}
	return errors.Join(err, s.closeFiles())
}

func (s *Store) closeFiles() error {
	s.writer.Lock()
	defer s.writer.Unlock()
	return errors.Join(s.files.switchTo(nil), s.mark.close(), s.db.close())
}
