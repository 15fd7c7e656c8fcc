package acid

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/acid/maintain/compact"
	"acidgate/acid/maintain/move"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// lister is a metastore client that reads one table.
type lister struct {
	*site
	txn  txn.ID
	name string
	lock hms.LockID
	// valid is the snapshot that its first listing took.
	valid manifest.ValidWriteIDs
}

// askToList opens a transaction, and asks for its lock.
func (s *site) askToList(name string) (l *lister, err error) {
	l = &lister{site: s, name: name}
	if l.txn, err = s.Metastore().Open("ann", "node1", ""); err == nil {
		l.lock, err = s.Metastore().Lock(l.txn, map[*catalog.Table]hms.Use{find(s.Catalog(), name): hms.Read})
	}
	return l, err
}

// list reads the table by listing its directory.
func (l *lister) list() (rows, error) {
	if granted, err := l.Metastore().Await(ctx, l.lock, time.Minute); !granted {
		return nil, fmt.Errorf("no lock: %w", err)
	}
	t := find(l.Catalog(), l.name)
	store, err := l.dirs.Store(ctx, t)
	if err != nil {
		return nil, err
	}
	if l.valid.HighWatermark == 0 {
		if l.valid, err = l.Metastore().Snapshot(ctx, t); err != nil {
			return nil, err
		}
	}
	valid := l.valid
	files, err := inspect.ListFiles(ctx, store, t, valid)
	if err != nil {
		return nil, err
	}
	scan, err := scan.New(scan.Spec{Table: t, Store: store, Partitions: manifest.ByPartition(files), Valid: &valid})
	if err != nil {
		return nil, err
	}
	got, _, err := drain(scan)
	return got, err
}

func (s *site) lister(name string) *lister {
	s.t.Helper()
	l, err := s.askToList(name)
	s.ok(err)
	return l
}

func (l *lister) finds(want rows) {
	l.t.Helper()
	if got, err := l.list(); err != nil || !maps.Equal(got, want) {
		l.t.Fatalf("the listing gives %v, %v; want %v", got, err, want)
	}
}

func (l *lister) end() { l.ok(l.Metastore().Commit(ctx, l.txn)) }

func TestListerKeepsItsSnapshotThroughACrash(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t"), insert("t", rows{1: 1}), insert("t", rows{2: 2}))
	s.compact("t", compact.Minor)
	s.each(change("t", 1, 1))
	l := s.lister("t")
	l.finds(rows{1: 2, 2: 2})
	s.each(change("t", 5, 1, 2))
	s.queue("t", compact.Major)
	s.eventually(func() bool { return slices.Equal(s.states("t"), []compact.State{compact.Succeeded, compact.Working}) })
	s.crash()
	s.ok(s.Clean(ctx))
	l.finds(rows{1: 2, 2: 2})
	if locks := s.Locks(); len(locks) != 1 || locks[0].Type != "SHARED_READ" || locks[0].User != "ann" {
		t.Errorf("the locks are %+v", locks)
	}
	l.end()
	s.quiet()
	s.tidy()
	s.laidOut("t", "base_4")
	s.lister("t").finds(rows{1: 7, 2: 7})
}

func TestListerHoldsBackTheCleaner(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t"), insert("t", rows{1: 1}), overwrite("t", rows{2: 2}))
	l := s.lister("t")
	l.finds(rows{2: 2})
	s.ok(s.Clean(ctx))
	if !slices.ContainsFunc(s.Files(find(s.Catalog(), "t")), func(f FileInfo) bool { return f.Obsolete }) {
		t.Error("files were removed under a listing")
	}
	l.end()
	s.tidy()
}

func TestNoListingOfAHalfPublishedCompaction(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t"), insert("t", rows{1: 1, 2: 2}), change("t", 1, 1))
	// One directory is published, and neither the other nor the undoing gets through.
	var renames atomic.Int64
	s.onChange(func(action, _ string, do func() error) error {
		if action == "rename" && renames.Add(1) > 1 || action == "remove" && renames.Load() > 1 {
			return storetest.ErrInjected
		}
		return do()
	})
	if _, err := s.request("t", compact.Minor, true); err == nil {
		t.Fatal("the compaction did not fail")
	}
	l := s.lister("t")
	for range 2 {
		if granted, err := s.Metastore().Await(ctx, l.lock, 20*time.Millisecond); granted || err != nil {
			t.Fatalf("a reader was let in: %v", err)
		}
		s.restart()
	}
	s.hook.Store(nil)
	s.ok(s.Clean(ctx))
	l.finds(rows{1: 2, 2: 2})
}

func TestInlineCompactionDoesNotWaitForAListing(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t", properties("hoodie.compact.inline=true", "hoodie.compact.inline.max.delta.commits=2")), insert("t", rows{1: 1}))
	l := s.lister("t")
	l.finds(rows{1: 1})
	tx := s.begin(txn.ReadCommitted)
	s.ok(errors.Join(run(tx, insert("t", rows{2: 2})), tx.Commit(ctx)))
	if len(tx.Warnings()) > 0 {
		t.Errorf("the commit warns: %v", tx.Warnings())
	}
	s.laidOut("t", "delta_1_1_0", "delta_2_2_0")
	l.end()
	s.quiet()
	s.laidOut("t", "base_2")
}

// Every commit keeps the sum of v at 0, and the number of rows at 6.
func TestListingsAgreeWithConcurrentWork(t *testing.T) {
	s := newSite(t, Options{WriteSetBytes: 1})
	full := rows{0: 0, 1: 0, 2: 0, 3: 0, 4: 0, 5: 0}
	s.each(create("t", partitioned), insert("t", full))
	var listings, rounds atomic.Int64
	group, failed := errgroup.WithContext(ctx)
	repeat := func(once func() error) {
		group.Go(func() error {
			for failed.Err() == nil && (listings.Load() < 40 || rounds.Load() < 12) {
				if err := once(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	for seed := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, 0))
		repeat(func() error {
			tx, err := s.Begin(txn.Options{})
			if err != nil {
				return err
			}
			defer tx.Rollback()
			err = run(tx, change("t", 3, random.Int64N(3)), change("t", -3, 3+random.Int64N(3)))
			if err == nil && random.IntN(4) > 0 {
				err = tx.Commit(ctx)
			}
			return err
		})
		repeat(func() error {
			l, err := s.askToList("t")
			if err != nil {
				return err
			}
			got, err := l.list()
			if errors.Is(err, hms.ErrAborted) && strings.Contains(err.Error(), "since it was looked up") {
				return nil // The table was moved after the look-up, and the client must start again.
			}
			var sum int64
			for _, v := range got {
				sum += v
			}
			if listings.Add(1); err == nil && (sum != 0 || len(got) != len(full)) {
				err = fmt.Errorf("a listing gives %v", got)
			}
			return errors.Join(err, s.Metastore().Commit(ctx, l.txn))
		})
	}
	repeat(func() (err error) {
		switch round := rounds.Add(1); round % 6 {
		case 0:
			err = s.commit(truncate("t"), insert("t", full))
		case 2:
			err = s.commit(truncate("t"), dropPartition("t", "p=1"), insert("t", full))
		case 4:
			err = s.Move(ctx, move.Request{Table: find(s.Catalog(), "t"), Report: func(move.Progress) {}, Define: func(old *catalog.Table) (catalog.Table, error) {
				moved := *old
				moved.Location = fmt.Sprint("place", round)
				return moved, nil
			}})
		default:
			_, err = s.request("t", []compact.Type{compact.Minor, compact.Major}[round/2%2], true)
		}
		if sqlerr.Is(err, sqlerr.DeadlockDetected) {
			return nil
		}
		return err
	})
	s.ok(group.Wait())
}

// The snapshot names the aborted write ids, so their files need not be gone.
func TestListerPassesOverWhatCannotBeCleaned(t *testing.T) {
	b := newBench(t, Options{})
	b.each(create("t"), insert("t", rows{1: 1}))
	b.onChange(func(action, path string, do func() error) error {
		if (action == "remove" || action == "sync") && strings.HasPrefix(path, "delta_0000002") {
			return storetest.ErrInjected
		}
		return do()
	})
	if b.commit(insert("t", rows{2: 2})) == nil || b.Clean(ctx) == nil {
		t.Fatal("the commit or its cleaning succeeded")
	}
	b.each(insert("t", rows{3: 3}))
	b.lister("t").finds(rows{1: 1, 3: 3})
	if b.count("t/delta_") != 3 {
		t.Errorf("the disk holds %q", b.disk.Paths())
	}
}

func TestListerGetsADirectoryThatCannotBeChangedOnlyAsRecorded(t *testing.T) {
	const own = "delta_0000001_0000001_0000/bucket_00000"
	for name, test := range map[string]struct {
		change func(storage.Store) error
		served bool
	}{
		"as recorded": {func(storage.Store) error { return nil }, true},
		"a file gone": {func(s storage.Store) error { return s.Remove(ctx, own) }, false},
		"another's file": {func(s storage.Store) error {
			return storage.WriteFile(ctx, s, "delta_0000001_0000001_0001/bucket_00000", []byte("Hive's"))
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, Options{})
			b.each(create("t", at("/outside/t")), insert("t", rows{1: 1}))
			store, err := b.dirs.Dir(find(b.Catalog(), "t").ID).Store(ctx)
			b.ok(err)
			b.ok(test.change(store))
			b.clock.Add(int64(time.Hour))
			b.onChange(func(action, path string, _ func() error) error {
				return storage.Failure(action, path, storage.ErrDiskFull)
			})
			for range 2 {
				l := b.lister("t")
				if test.served {
					l.finds(rows{1: 1})
				} else if granted, err := b.Metastore().Await(ctx, l.lock, time.Minute); granted || !errors.Is(err, hms.ErrAborted) {
					t.Fatalf("granted is %v, with error %v", granted, err)
				}
			}
		})
	}
}
