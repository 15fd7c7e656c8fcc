package meta

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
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

// fillingDisk is full from the end of some write to Badger until it is emptied.
type fillingDisk struct {
	// left counts the writes until then, and looks how often the disk has been found full.
	left, looks   atomic.Int64
	full, overrun atomic.Bool
}

func (d *fillingDisk) faults() Faults {
	return Faults{
		FreeBytes: func() int64 {
			if !d.full.Load() {
				return 1 << 30
			}
			d.looks.Add(1)
			return -ballastBytes
		},
		Write: func(write func() error) error {
			d.overrun.CompareAndSwap(false, d.full.Load())
			defer func() { d.full.CompareAndSwap(false, d.left.Add(-1) == 0) }()
			return write()
		},
	}
}

// stagedRecords each take a chunk of a checkpoint.
const stagedRecords = 4

func stagedEdit() *rawEdit {
	b := new(rawEdit)
	for id := range catalog.ID(stagedRecords) {
		b.put(spaceTest.of(id), noise(400<<10))
	}
	return b
}

// stalled returns a store whose checkpoint has filled the disk after some writes.
func stalled(t *testing.T, root string, writes int64) (*Store, *fillingDisk, <-chan error) {
	disk := new(fillingDisk)
	s := open(t, root+"/meta", Options{Faults: disk.faults()})
	must(t, s.Write(stagedEdit()))
	disk.left.Store(writes)
	done := make(chan error, 1)
	s.background.Go(func() { done <- s.checkpoint(true) })
	for disk.looks.Load() == 0 && len(done) == 0 {
		time.Sleep(time.Millisecond)
	}
	if disk.overrun.Load() {
		_ = s.Close()
		t.Fatalf("Badger wrote to a disk that was full after %d writes", writes)
	}
	return s, disk, done
}

func TestACheckpointThatFillsTheDiskWaits(t *testing.T) {
	for _, writes := range []int64{1, stagedRecords + 2} {
		s, disk, done := stalled(t, t.TempDir(), writes)
		if err := s.Write(ForgetHold{1}); !sqlerr.Is(err, sqlerr.DiskFull) || count(t, s, spaceTest) != stagedRecords {
			t.Errorf("meanwhile a write gave %v, and there are %d records", err, count(t, s, spaceTest))
		}
		disk.full.Store(false)
		must(t, errors.Join(<-done, s.Write(ForgetHold{1}), s.Verify(t.Context()), s.Close()))
	}
}

func TestAnAdmittedWriteDoesNotWaitForAStalledCheckpoint(t *testing.T) {
	s, disk, done := stalled(t, t.TempDir(), 1)
	s.logged.Add(backlogBytes)
	s.mu.Lock()
	err := s.enqueueOwn(ForgetHold{1})
	last := s.last
	s.mu.Unlock()
	must(t, errors.Join(err, s.Await(last)))
	disk.full.Store(false)
	must(t, errors.Join(<-done, s.Close()))
}

func TestACheckpointOutlastsADiskThatCannotBeExamined(t *testing.T) {
	var armed atomic.Bool
	dir := t.TempDir() + "/meta"
	core, logs := observer.New(zap.ErrorLevel)
	s := open(t, dir, Options{Logger: zap.New(core), Faults: Faults{Write: func(write func() error) error {
		err := write()
		if armed.Swap(false) {
			err = errors.Join(err, os.Rename(dir, dir+".away"))
		}
		return err
	}}})
	must(t, s.Write(stagedEdit()))
	armed.Store(true)
	done := make(chan error, 1)
	s.background.Go(func() { done <- s.checkpoint(true) })
	for logs.Len() == 0 {
		time.Sleep(time.Millisecond)
	}
	must(t, os.Rename(dir+".away", dir))
	must(t, errors.Join(<-done, s.Write(ForgetHold{1}), s.Close()))
}

func TestAStartThatFillsTheDiskIsRefused(t *testing.T) {
	root := t.TempDir()
	s, _, _ := stalled(t, root, stagedRecords+1)
	if err := s.Close(); !sqlerr.Is(err, sqlerr.DiskFull) {
		t.Errorf("the stop gave %v", err)
	}
	disk := new(fillingDisk)
	disk.left.Store(1)
	if _, err := Open(root+"/meta", Options{Faults: disk.faults()}); !sqlerr.Is(err, sqlerr.DiskFull) || disk.overrun.Load() {
		t.Fatalf("the start gave %v; Badger wrote to a full disk: %v", err, disk.overrun.Load())
	}
	s = open(t, root+"/meta", Options{})
	defer s.Close()
	if got := count(t, s, spaceTest); got != stagedRecords {
		t.Errorf("there are %d records", got)
	}
}

func TestTheLastCheckpointFollowsOneThatTheStopInterrupted(t *testing.T) {
	root := t.TempDir()
	s, disk, done := stalled(t, root, stagedRecords+1)
	s.quit()
	<-done
	disk.full.Store(false)
	b := new(rawEdit)
	for id := range catalog.ID(stagedRecords) {
		b.remove(spaceTest.of(id))
	}
	must(t, errors.Join(s.Write(b), s.Close()))
	s = open(t, root+"/meta", Options{})
	defer s.Close()
	if got := count(t, s, spaceTest); got != 0 {
		t.Errorf("%d records are back", got)
	}
}

func TestCheckpointsThatArePutOffAreReportedOnce(t *testing.T) {
	core, logs := observer.New(zap.WarnLevel)
	disk := new(fillingDisk)
	s := open(t, t.TempDir(), Options{Logger: zap.New(core), Faults: disk.faults()})
	defer s.Close()
	for episode := 1; episode <= 2; episode++ {
		must(t, s.Write(ForgetHold{1}))
		disk.full.Store(true)
		for range 2 {
			if err := s.checkpoint(true); !errors.Is(err, errPutOff) || logs.Len() != episode {
				t.Errorf("episode %d: got %v and %d warnings", episode, err, logs.Len())
			}
		}
		disk.full.Store(false)
		must(t, s.checkpoint(true))
	}
}
