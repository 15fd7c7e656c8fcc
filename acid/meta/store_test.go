package meta

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"acidgate/acid/catalog"
	"acidgate/acid/lock"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string, opts Options) *Store {
	t.Helper()
	s, err := Open(dir, opts)
	must(t, err)
	return s
}

// rawEdit sets any keys, and removes those with no value.
type rawEdit struct{ Ops [][2][]byte }

const rawKind = 255

func init() { jsonEdits[rawKind] = new(rawEdit) }

func (e *rawEdit) put(key, value []byte) { e.Ops = append(e.Ops, [2][]byte{key, value}) }
func (e *rawEdit) remove(key []byte)     { e.put(key, nil) }

func (e *rawEdit) apply(b *batch) {
	for _, o := range e.Ops {
		b.put(o[0], o[1])
	}
}

// spaceTest has records that no start decodes.
const spaceTest space = "test/"

// writeThrough has an edit reach Badger.
func writeThrough(s *Store, e Edit) error {
	if err := s.Write(e); err != nil {
		return err
	}
	return s.checkpoint(true)
}

func commit(s *Store, c *state.Commit) error {
	e, err := s.Commit(c)
	if err != nil {
		return err
	}
	return s.Await(e.Position)
}

func count(t *testing.T, s *Store, sp space) (n int) {
	must(t, s.scanKeys(sp.key(), nil, func([]byte) { n++ }))
	return n
}

func TestMigrationsAndNewerFormat(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	const now = formatVersion
	var ran []int
	step := func(from int) migration {
		return func(*Store) (*batch, error) { ran = append(ran, from); return new(batch), nil }
	}
	for range 2 {
		must(t, s.checkFormat(now+2, map[int]migration{now: step(now), now + 1: step(now + 1)}))
	}
	if fmt.Sprint(ran) != fmt.Sprint([]int{now, now + 1}) {
		t.Errorf("migrations from %v ran", ran)
	}
	must(t, s.Close())
	if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), fmt.Sprint("has format version ", now+2)) {
		t.Fatalf("opening a newer format: %v", err)
	}
}

func TestDirectoryInUse(t *testing.T) {
	dir := t.TempDir()
	defer open(t, dir, Options{}).Close()
	if _, err := Open(dir, Options{}); !sqlerr.Is(err, sqlerr.ObjectInUse) {
		t.Fatalf("the second open: %v", err)
	}
}

func TestWaitingEntriesShareAWrite(t *testing.T) {
	var writes atomic.Int64
	var hold atomic.Bool
	entered, release := make(chan struct{}), make(chan struct{})
	s := open(t, t.TempDir(), Options{Faults: Faults{Write: func(write func() error) error {
		if writes.Add(1); hold.Swap(false) {
			close(entered)
			<-release
		}
		return write()
	}}})
	defer s.Close()
	writes.Store(0)
	hold.Store(true)
	var waiters errgroup.Group
	for id := range catalog.ID(20) {
		p, err := s.Append(PutDirectory{Table: id})
		must(t, err)
		waiters.Go(func() error { return s.Await(p) })
		<-entered
	}
	close(release)
	if must(t, waiters.Wait()); writes.Load() != 2 || count(t, s, spaceDirectory) != 20 {
		t.Fatalf("%d records in %d writes", count(t, s, spaceDirectory), writes.Load())
	}
}

// cutAtEveryWrite lets a change make ever more writes on a new store, until it succeeds.
// Each time, check gets the store after a restart, and the change's error.
func cutAtEveryWrite(t *testing.T, prepare func(*Store), change func(*Store) error, check func(s *Store, allowed int64, err error)) {
	for allowed, done := int64(0), false; !done; allowed++ {
		dir := t.TempDir()
		var left atomic.Int64
		left.Store(1 << 30)
		s := open(t, dir, Options{Faults: Faults{Write: func(write func() error) error {
			if left.Add(-1) < 0 {
				return errors.New("power lost")
			}
			return write()
		}}})
		prepare(s)
		left.Store(allowed)
		err := change(s)
		if done = err == nil; !done && !sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
			t.Fatal(err)
		}
		s.Close()
		s = open(t, dir, Options{})
		check(s, allowed, err)
		must(t, s.Close())
	}
}

func TestLongCommitIsAtomicAtEveryWrite(t *testing.T) {
	const files = 8000
	change := &state.Write{Table: 1}
	for i := range files {
		change.Added = append(change.Added, &manifest.File{Path: fmt.Sprintf("delta_%07d/bucket_00000", i), Kind: manifest.Delta})
	}
	outcomes := map[int]int{}
	write := func(s *Store) error {
		if err := commit(s, &state.Commit{Tables: []state.TableChange{change}}); err != nil {
			return err
		}
		return s.checkpoint(true)
	}
	cutAtEveryWrite(t, func(*Store) {}, write, func(s *Store, allowed int64, err error) {
		loaded, loadErr := s.LoadState()
		must(t, loadErr)
		found := len(loaded.Tables.At(1).Partitions.At("").Files)
		if found != files*int(loaded.Version) || err == nil && found == 0 || count(t, s, spaceStaged) > 0 {
			t.Fatalf("after %d writes and error %v: version %d has %d files", allowed, err, loaded.Version, found)
		}
		if err != nil {
			outcomes[found]++
		}
	})
	// The first write is the log's, and the rest are the checkpoint's.
	if outcomes[0] != 1 || outcomes[files] < 4 {
		t.Fatalf("the checkpoint was not staged: %v", outcomes)
	}
}

func TestLocksRideWithTheNextWrite(t *testing.T) {
	dir := t.TempDir()
	pending := []lock.Info{{ID: 1, Type: "SHARED_READ"}}
	s := open(t, dir, Options{LockChanges: func() (granted []lock.Info, _ []lock.ID) {
		granted, pending = pending, nil
		return granted, nil
	}})
	before, txnID, id := count(t, s, spaceLock), s.NewTxnID(), s.NewID()
	if must(t, s.Sync()); before != 0 || count(t, s, spaceLock) != 1 {
		t.Fatalf("%d locks before the write, and %d after", before, count(t, s, spaceLock))
	}
	must(t, s.Close())
	s = open(t, dir, Options{})
	defer s.Close()
	if count(t, s, spaceLock) != 0 || s.NewTxnID() != txnID+1 || s.NewID() != id+1 {
		t.Fatal("locks outlived the restart, or ids did not go on")
	}
}
