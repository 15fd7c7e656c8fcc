package acid

import (
	"slices"
	"sync/atomic"
	"testing"

	"acidgate/acid/maintain/compact"
	"acidgate/acid/txn"
	"acidgate/storage"
	"acidgate/storage/storetest"
)

// everyCompactionFault runs a compaction and its cleaning once for each n,
// until arm reports that its nth fault never came.
func everyCompactionFault(t *testing.T, arm func(s *bench, n int) (came func() bool), repair func(s *bench)) {
	for kind, dirs := range map[compact.Type][]string{compact.Minor: {"delete_delta_1_2", "delta_1_2"}, compact.Major: {"base_2"}} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			s, want := newBench(t, Options{}), rows{1: 2, 2: 2}
			for n := 1; ; n++ {
				s.ok(s.commit(create("t", twoBuckets), insert("t", rows{1: 1, 2: 2})))
				s.each(change("t", 1, 1))
				came := arm(s, n)
				_, err := s.request("t", kind, true)
				last := !came()
				if last {
					s.ok(err)
				}
				repair(s)
				s.quiet()
				s.holds("t", want)
				s.tidy()
				s.holds("t", want)
				if !slices.Contains(s.states("t"), compact.Succeeded) {
					if err == nil {
						t.Fatalf("fault %d: an acknowledged compaction is %+v", n, s.compactions("t"))
					}
					s.compact("t", kind)
				}
				s.laidOut("t", dirs...)
				s.holds("t", want)
				s.each(drop("t", false))
				if s.tidy(); last {
					t.Logf("%d faults", n-1)
					return
				}
			}
		})
	}
}

func TestCompactionSurvivesEveryFailedCall(t *testing.T) {
	t.Parallel()
	everyCompactionFault(t, func(s *bench, n int) func() bool {
		s.disk.FailAt(n, storage.ErrDiskFull)
		return s.disk.Failed
	}, func(s *bench) { s.disk.Heal() })
}

// Power is lost before each change to the store. A failure is on record only
// with the next sync, so the next start finds the compaction in flight.
func TestCompactionSurvivesEveryCrash(t *testing.T) {
	t.Parallel()
	everyCompactionFault(t, func(s *bench, n int) func() bool {
		var changes atomic.Int64
		s.onChange(func(_, _ string, do func() error) error {
			if changes.Add(1) == int64(n) {
				s.disk.FailFrom(1, storetest.ErrInjected)
			}
			return do()
		})
		return func() bool { return changes.Load() >= int64(n) }
	}, func(s *bench) {
		s.hook.Store(nil)
		s.crash()
		if s.quiet(); slices.Contains(s.states("t"), compact.Failed) {
			s.t.Fatalf("it was not picked up again: %+v", s.compactions("t"))
		}
	})
}

// Each write of metadata fails twice: before it reaches the disk, and after.
func TestCompactionSurvivesEveryMetadataFault(t *testing.T) {
	t.Parallel()
	everyCompactionFault(t, func(s *bench, n int) func() bool {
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
	}, func(s *bench) { s.crash() })
}

// Output that could be neither published nor removed goes once the store is
// back, and before the files that hide it from readers of the directory.
func TestHalfPublishedOutputOutlastsAnOutage(t *testing.T) {
	for _, then := range []step{insert("t", rows{}), dropPartition("t", "p=0"), drop("t", false)} {
		s := newBench(t, Options{})
		s.each(create("t", partitioned), insert("t", rows{0: 0, 3: 3, 6: 6, 9: 9}), change("t", 1))
		s.onChange(func(action, path string, do func() error) error {
			err := do()
			if action == "rename" && staged(path) {
				s.disk.FailFrom(1, storetest.ErrInjected)
			}
			return err
		})
		if _, err := s.request("t", compact.Major, true); err == nil || s.Clean(ctx) == nil {
			t.Fatalf("the outage went unnoticed: %v", err)
		}
		s.hook.Store(nil)
		s.disk.Heal()
		s.each(then)
		s.restart()
		if s.tidy(); find(s.Catalog(), "t") != nil {
			s.holds("t", s.rows("t"))
		}
	}
}

// Recovery takes a write id without a record for aborted, unless it is settled.
func TestPrunedWriteIDsSurviveACrash(t *testing.T) {
	s, want := newBench(t, Options{WriteSetBytes: 1}), rows{1: 1, 3: 3}
	s.each(create("t"), insert("t", rows{1: 1}))
	doomed := s.begin(txn.ReadCommitted)
	s.ok(run(doomed, insert("t", rows{2: 2})))
	doomed.Rollback()
	open := s.begin(txn.ReadCommitted)
	s.ok(run(open, insert("t", rows{4: 4})))
	s.each(insert("t", rows{3: 3}))
	id := find(s.Catalog(), "t").ID
	s.ok(s.Clean(ctx))
	s.each(create("synced"))
	if gaps, err := s.meta.Uncommitted(id, 6); err != nil || len(gaps) != 1 || gaps[0].First != 4 || gaps[0].Last != 4 {
		t.Fatalf("only write 4 is open, and write 3 has been swept; got %v, %v", gaps, err)
	}
	s.crash()
	s.tidy()
	s.holds("t", want)
}
