package acid

import (
	"maps"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// everyFault runs one large commit and its cleaning once for each n, until arm
// reports that its nth fault never came.
func everyFault(t *testing.T, arm func(s *site, n int) (came func() bool), repair func(s *site)) {
	before := map[string]rows{"a": {1: 1, 2: 2}, "b": {1: 1}, "c": {1: 1}, "old": {1: 1}, "small": {1: 1}}
	after := map[string]rows{"a": {1: 11, 4: 4}, "b": {7: 7}, "c": {1: 1, 2: 2}, "new": {9: 9}, "small": {}}
	s := newSimulatedSite(t, Options{WriteSetBytes: 1, FlushDelay: time.Hour})
	for n := 1; ; n++ {
		s.ok(s.commit(create("a", partitioned), create("b"), create("c", classic), create("old", at("/outside/old")),
			insert("a", before["a"]), insert("b", before["b"]), insert("c", before["c"]), insert("old", before["old"]),
			create("small", buffered), insert("small", before["small"])))
		came := arm(s, n)
		err := s.commit(insert("a", rows{4: 4}), change("a", 10, 1), dropPartition("a", "p=2"), overwrite("b", rows{7: 7}),
			insert("c", rows{2: 2}), drop("old", false), create("new", at("/outside/new")), insert("new", rows{9: 9}), remove("small", 1))
		cleanErr := s.Clean(ctx)
		last := !came()
		if last && (err != nil || cleanErr != nil || s.Buffers().Commits != 1) {
			t.Fatalf("without a fault: %v, %v, %+v", err, cleanErr, s.Buffers())
		}
		repair(s)

		committed := find(s.Catalog(), "new") != nil
		if !sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) && committed != (err == nil) {
			t.Fatalf("fault %d: the commit returned %v, and is there: %v", n, err, committed)
		}
		want := before
		if committed {
			want = after
		}
		var drops []step
		for name, r := range want {
			s.holds(name, r)
			drops = append(drops, drop(name, false))
		}
		s.tidy()
		for name, r := range want {
			s.holds(name, r)
		}
		s.ok(s.commit(drops...))
		s.tidy()
		if last {
			t.Logf("%d faults", n-1)
			return
		}
	}
}

func TestEveryStoreFault(t *testing.T) {
	t.Run("one call fails", func(t *testing.T) {
		t.Parallel()
		everyFault(t, func(s *site, n int) func() bool {
			s.disk.FailAt(n, storage.ErrDiskFull)
			return s.disk.Failed
		}, func(s *site) { s.disk.Heal() })
	})
	t.Run("power is lost", func(t *testing.T) {
		t.Parallel()
		everyFault(t, func(s *site, n int) func() bool {
			s.disk.FailFrom(n, storetest.ErrInjected)
			return s.disk.Failed
		}, func(s *site) { s.crash() })
	})
}

// Each write of metadata fails twice: before it reaches the disk, and after.
func TestEveryMetadataFault(t *testing.T) {
	everyFault(t, func(s *site, n int) func() bool {
		var writes atomic.Int64
		failing := int64(n+1) / 2
		s.onMetaWrite(func(write func() error) error {
			if writes.Add(1) != failing {
				return write()
			}
			if n%2 == 0 {
				if err := write(); err != nil {
					return err
				}
			}
			return storetest.ErrInjected
		})
		return func() bool { return writes.Load() >= failing }
	}, func(s *site) { s.crash() })
}

func TestFailedSyncStopsWrites(t *testing.T) {
	s := twoRows(t, Options{})
	s.onMetaWrite(func(write func() error) error {
		if err := write(); err != nil {
			return err
		}
		return storetest.ErrInjected
	})
	s.fails(s.commit(insert("t", rows{3: 30})), sqlerr.TransactionResolutionUnknown)
	s.metaWrite.Store(nil)
	s.fails(s.commit(insert("t", rows{4: 40})), sqlerr.IOError)
	s.fails(s.commit(create("u")), sqlerr.IOError)
	s.fails(s.Clean(ctx), sqlerr.IOError)
	if got := s.rows("t"); len(got) != 2 {
		t.Fatalf("reads go on with %v", got)
	}
	s.restart()
	s.holds("t", rows{1: 10, 2: 20, 3: 30})
}

func TestDiskFull(t *testing.T) {
	var used atomic.Int64
	var opts Options
	opts.MetaFaults.FreeBytes = func() int64 { return 1<<30 - used.Load() }
	s := twoRows(t, opts)
	used.Store(1 << 30)
	s.fails(s.commit(change("t", 1)), sqlerr.DiskFull)
	s.tidy()
	used.Store(0)
	s.ok(s.commit(change("t", 5)))
	s.crash()
	s.holds("t", rows{1: 15, 2: 25})
}

func TestWriteIDsAndTimeline(t *testing.T) {
	s := twoRows(t, Options{})
	s.restart()
	s.ok(s.commit(insert("t", rows{3: 30}), insert("t", rows{4: 40}), remove("t", 1)))
	s.crash()
	s.ok(s.commit(truncate("t")))
	ids := map[manifest.WriteID]bool{}
	for _, f := range s.Files(find(s.Catalog(), "t")) {
		ids[f.MaxWriteID] = true
	}
	if got := slices.Sorted(maps.Keys(ids)); len(got) != 3 || got[0] != 1 || got[1] != 2 || got[2] <= 3 {
		t.Fatalf("write ids are %v; want no gap after a restart, and one after a crash", got)
	}
	events, err := s.Timeline(find(s.Catalog(), "t"), 1<<30)
	s.ok(err)
	var got [][3]int64
	for _, e := range events {
		got = append(got, [3]int64{int64(e.Version), e.RowsInserted, e.RowsDeleted})
	}
	if want := [][3]int64{{2, 2, 0}, {3, 2, 1}, {4, 0, 3}}; !slices.Equal(got, want) || events[0].User != "ann" {
		t.Fatalf("the timeline is %+v", events)
	}
}

func TestSyncsPerStatement(t *testing.T) {
	s := twoRows(t, Options{})
	var writes atomic.Int64
	s.onMetaWrite(func(write func() error) error { writes.Add(1); return write() })
	s.sees(s.begin(txn.Serializable), "t", rows{1: 10, 2: 20})
	s.rows("t")
	s.ok(s.commit(change("t", 1)))
	if writes.Load() != 1 {
		t.Fatalf("two reads and a commit took %d writes", writes.Load())
	}
}

func TestRecoveryVisitsOnlyWhatWasInFlight(t *testing.T) {
	s := newSimulatedSite(t, Options{WriteSetBytes: 1})
	s.each(create("settled"), create("busy"))
	s.each(inserts("settled", 0, 20)...)
	s.tidy()
	s.restart()
	s.ok(run(s.begin(txn.ReadCommitted), insert("busy", rows{1: 1})))
	s.crash()
	if dirty := s.dirs.Dirty(); len(dirty) != 1 || dirty[0].ID() != find(s.Catalog(), "busy").ID {
		t.Fatalf("%d directories are to be swept, want only that of busy", len(dirty))
	}

	// The start itself waits for no store.
	s.ok(s.Close())
	s.disk.FailFrom(1, storetest.ErrInjected)
	if s.open(); s.disk.Failed() {
		t.Fatal("the start called a table's store")
	}
	s.disk.Heal()
	s.tidy()
	s.holds("busy", rows{})
}
