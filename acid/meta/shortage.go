package meta

// Shortages of disk and of file descriptors.
//
// Badger survives neither. It writes through memory maps, where a full disk ends
// the process, and if it cannot create its next log it is of no more use. So an entry
// is refused before it is appended, while that still fails only its transaction.
//
// What adds rows is refused first, which leaves room for the drops and the cleaning
// that free space. If other files have taken that room too, a ballast is given up.
//
// A checkpoint that lacks room or a descriptor is put off. If either runs out in the middle
// of one, it waits and goes on where it was. After a lack of descriptors it opens Badger again.

import (
	"context"
	"errors"
	"strings"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sys/unix"

	"acidgate/sql/sqlerr"
)

const (
	// reserveBytes is the free space below which no rows are added, and floorBytes that below which nothing is written.
	reserveBytes = 32 << 20
	floorBytes   = 12 << 20
	// ballastBytes lifts a full disk above the floor, and never above the reserve.
	ballastBytes = 16 << 20

	// spareDescriptors is what a write may need: for a log, a table and a directory.
	spareDescriptors = 3
	// reopenDescriptors is what opening Badger needs beyond those that closing it frees.
	reopenDescriptors = 16
	shortagePause     = 100 * time.Millisecond
)

// Ready returns why a commit of rows would be refused now, or nil.
func (s *Store) Ready() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.admit(0, true)
}

// admit returns why an entry cannot be appended, or nil. It runs under mu, and spares
// small entries the system calls while there is more room than could be filled meanwhile.
func (s *Store) admit(size int64, addsRows bool) error {
	const small, roomy, trusted = 1 << 20, 1 << 30, 10 * time.Millisecond
	if s.stopped != nil {
		return s.stopped
	}
	if s.waiting != nil {
		return s.waiting
	}
	// Beyond the log, a checkpoint may write it twice, and Badger merges it into tables.
	need, now := 4*(s.nextBytes+size), time.Now()
	if need <= small && now.Before(s.roomyUntil) {
		return nil
	}
	if err := s.db.checkDescriptors(spareDescriptors); err != nil {
		return err
	}
	free, err := s.freeBytes()
	if err != nil {
		return err
	}
	if free >= roomy && s.opts.Faults.FreeBytes == nil {
		s.roomyUntil = now.Add(trusted)
	}
	if free >= reserveBytes+ballastBytes+need {
		s.ballast.take(s.db.dir)
	}
	if addsRows {
		return s.lack(reserveBytes + need - free)
	}
	if free < floorBytes+need {
		s.ballast.drop()
		return s.checkSpace(floorBytes + need)
	}
	return nil
}

func (s *Store) checkSpace(need int64) error {
	free, err := s.freeBytes()
	if err != nil {
		return err
	}
	return s.lack(need - free)
}

func (s *Store) lack(missing int64) error {
	if missing <= 0 {
		return nil
	}
	return sqlerr.New(sqlerr.DiskFull, "could not write to metadata directory %q: no space left on device", s.db.dir).
		WithHint("Free at least %d MB on that disk.", missing>>20+1)
}

func (s *Store) freeBytes() (int64, error) {
	if s.opts.Faults.FreeBytes != nil {
		return s.opts.Faults.FreeBytes() + s.ballast.given(), nil
	}
	var fs unix.Statfs_t
	if err := unix.Statfs(s.db.dir, &fs); err != nil {
		return 0, sqlerr.New(sqlerr.IOError, "could not examine metadata directory %q: %w", s.db.dir, err)
	}
	if fs.Blocks == 0 {
		// Some network file systems report no size at all.
		return 1 << 60, nil
	}
	return int64(fs.Bavail) * int64(fs.Bsize), nil //nolint:unconvert // The types vary with the system.
}

// awaitRoom comes before each write to Badger. Only a running store waits, and admit refuses new entries meanwhile.
func (s *Store) awaitRoom(ctx context.Context) error {
	for waited := false; ; waited = true {
		s.mu.Lock()
		err := s.checkSpace(floorBytes)
		if sqlerr.Is(err, sqlerr.DiskFull) {
			s.ballast.drop()
			err = s.checkSpace(floorBytes)
		}
		s.mu.Unlock()
		if err == nil || !s.running {
			return err
		}
		if !waited {
			s.db.log.Error("a metadata checkpoint waits for disk space", zap.Error(err))
		}
		if !s.stall(ctx) {
			return err
		}
	}
}

// stall pauses a checkpoint, and reports whether it should try again.
func (s *Store) stall(ctx context.Context) bool {
	defer s.advancing.Store(s.advancing.Swap(false))
	select {
	case <-ctx.Done():
		return false
	case <-time.After(shortagePause):
		return true
	}
}

// checkDescriptors fails unless the process could open n more files.
func (d *database) checkDescriptors(n int) error {
	for range n {
		fd, err := unix.FcntlInt(d.lock.Fd(), unix.F_DUPFD_CLOEXEC, 0)
		if err != nil {
			return sqlerr.New(sqlerr.InsufficientResources, "could not write to metadata directory %q: %w", d.dir, err).
				WithHint("Close idle connections, or raise the server's limit on open files.")
		}
		defer unix.Close(fd) //nolint:errcheck // Nothing was written to it.
	}
	return nil
}

// lostMemTable reports whether Badger failed to start its next log. It has then
// written nothing of the transaction. Its errors keep only the text of their causes.
func lostMemTable(err error) bool {
	return err != nil && strings.Contains(err.Error(), "cannot create new mem table")
}

func isShortage(err error) bool {
	for _, errno := range []unix.Errno{unix.EMFILE, unix.ENFILE, unix.ENOSPC, unix.EDQUOT, unix.ENOMEM} {
		if err != nil && strings.Contains(err.Error(), errno.Error()) {
			return true
		}
	}
	return false
}

// outlast refuses new entries until Badger has been opened again.
func (s *Store) outlast(ctx context.Context, cause error) error {
	s.db.log.Error("metadata writes wait for a shortage to end", zap.Error(cause))
	s.setWaiting(s.db.whyDown())
	defer s.setWaiting(nil)
	for {
		err := errors.Join(s.db.checkDescriptors(reopenDescriptors), s.checkSpaceLocked(floorBytes))
		if err == nil {
			err = s.db.reopen()
		}
		if err == nil {
			s.db.log.Info("metadata writes go on")
		}
		if !isShortage(err) || !s.stall(ctx) {
			return err
		}
	}
}

func (s *Store) checkSpaceLocked(need int64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkSpace(need)
}

func (s *Store) setWaiting(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = why
}

// reopen closes Badger and opens it. The digests stay, so later reads still prove that nothing was lost.
func (d *database) reopen() error {
	d.reading.Lock()
	defer d.reading.Unlock()
	if err := d.closeBadger(); err != nil {
		return err
	}
	if _, err := d.inspect(false); err != nil {
		return err
	}
	if err := d.openBadger(); err != nil {
		return err
	}
	d.setDown(nil)
	return nil
}
