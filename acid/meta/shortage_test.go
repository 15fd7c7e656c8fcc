package meta

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/sql/sqlerr"
)

// exhaustDescriptors lets the process open no file until the returned function is called.
func exhaustDescriptors(t *testing.T) (end func()) {
	var limit unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	if err = errors.Join(err, unix.Setrlimit(unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: limit.Max})); err != nil {
		t.Error(err)
	}
	end = sync.OnceFunc(func() { _ = unix.Setrlimit(unix.RLIMIT_NOFILE, &limit) })
	t.Cleanup(end)
	return end
}

func awaitUnready(t *testing.T, s *Store) {
	t.Helper()
	for s.Ready() == nil {
		time.Sleep(time.Millisecond)
	}
	if err := s.Ready(); !sqlerr.Is(err, sqlerr.InsufficientResources) {
		t.Fatal(err)
	}
}

func TestWritesAreRefusedWhileDescriptorsAreShort(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	defer s.Close()
	end := exhaustDescriptors(t)
	awaitUnready(t, s)
	if err := s.Write(PutHold{&Hold{ID: 1}}); !sqlerr.Is(err, sqlerr.InsufficientResources) {
		t.Errorf("got %v", err)
	}
	end()
	if must(t, errors.Join(s.Ready(), s.Write(PutHold{&Hold{ID: 2}}))); count(t, s, spaceHold) != 1 {
		t.Error("the refused write was made")
	}
}

func TestCheckpointOutlastsAShortageOfDescriptors(t *testing.T) {
	var armed atomic.Bool
	ends := make(chan func(), 1)
	dir := t.TempDir()
	s := open(t, dir, Options{Faults: Faults{Write: func(write func() error) error {
		// The checkpoint has begun, and is more than a memtable.
		if armed.Swap(false) {
			ends <- exhaustDescriptors(t)
		}
		return write()
	}}})
	const records = 12
	b := new(rawEdit)
	for id := range catalog.ID(records) {
		b.put(spaceTest.of(id), noise(400<<10))
	}
	// This keeps another checkpoint from starting by itself.
	s.logged.Store(-checkpointBytes)
	must(t, s.Write(b))
	armed.Store(true)
	done := make(chan error)
	go func() { done <- s.checkpoint(true) }()
	end := <-ends
	for s.db.whyDown() == nil {
		time.Sleep(time.Millisecond)
	}
	awaitUnready(t, s)
	if _, err := s.LoadHolds(); !sqlerr.Is(err, sqlerr.InsufficientResources) {
		t.Errorf("a read meanwhile gave %v", err)
	}
	end()
	must(t, errors.Join(<-done, s.Write(PutHold{&Hold{}}), s.Verify(t.Context()), s.Close()))
	s = open(t, dir, Options{})
	defer s.Close()
	if got := count(t, s, spaceTest); got != records {
		t.Errorf("there are %d records", got)
	}
}

func TestBallastMakesRoomOnAFullDisk(t *testing.T) {
	var used atomic.Int64
	s := open(t, t.TempDir(), Options{Faults: Faults{FreeBytes: func() int64 { return 1<<30 - used.Load() }}})
	defer s.Close()
	if s.ballast.file == nil {
		t.Skip("this file system cannot allocate space")
	}
	var stat unix.Stat_t
	must(t, unix.Fstat(int(s.ballast.file.Fd()), &stat))
	if _, err := os.Stat(s.ballast.file.Name()); err == nil || stat.Blocks*512 < ballastBytes {
		t.Errorf("it takes %d blocks, and its name gives %v", stat.Blocks, err)
	}
	used.Store(1 << 30)
	if must(t, s.Write(ForgetHold{1})); s.ballast.file != nil || !sqlerr.Is(s.Ready(), sqlerr.DiskFull) {
		t.Errorf("the ballast is %v, and Ready gives %v", s.ballast.file, s.Ready())
	}
	used.Store(0)
	if must(t, s.Ready()); s.ballast.file == nil {
		t.Error("it was not taken again")
	}
}

func TestRefusedWritesLeaveNothingQueued(t *testing.T) {
	var free atomic.Int64
	free.Store(1 << 30)
	var last lock.ID
	s := open(t, t.TempDir(), Options{Faults: Faults{FreeBytes: free.Load}, LockChanges: func() ([]lock.Info, []lock.ID) {
		last++
		return []lock.Info{{ID: last}}, nil
	}})
	defer s.Close()
	free.Store(-ballastBytes)
	for _, err := range []error{s.Sync(), s.Write(ForgetHold{1}), commit(s, &state.Commit{Definitions: []catalog.Change{{DropTable: 1}}})} {
		if !sqlerr.Is(err, sqlerr.DiskFull) {
			t.Errorf("got %v", err)
		}
	}
	if len(s.next) != 0 {
		t.Errorf("%d entries are queued", len(s.next))
	}
	free.Store(1 << 30)
	if must(t, s.Sync()); count(t, s, spaceLock) != int(last) {
		t.Errorf("%d of %d locks are recorded", count(t, s, spaceLock), last)
	}
}
