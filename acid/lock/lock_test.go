package lock

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

var (
	db = Resource{Database: "d"}
	t1 = Resource{Database: "d", Table: "t1"}
	t2 = Resource{Database: "d", Table: "t2"}
	p1 = Resource{Database: "d", Table: "t1", Partition: "p=1"}
	p2 = Resource{Database: "d", Table: "t1", Partition: "p=2"}
)

// The table is Hive 4's, from CheckLockFunction.
func TestCompatibility(t *testing.T) {
	compatible := map[Mode][]Mode{
		SharedRead: {SharedRead, SharedWrite, ExclWrite}, SharedWrite: {SharedRead, SharedWrite}, ExclWrite: {SharedRead},
	}
	for _, pair := range []struct {
		outer, inner Resource
		overlap      bool
	}{{db, db, true}, {t1, t1, true}, {p1, p1, true}, {t1, p1, true}, {db, t1, true}, {db, p1, true}, {t1, t2, false}, {p1, p2, false}, {t2, p1, false}} {
		for a := SharedRead; a <= Exclusive; a++ {
			for b := SharedRead; b <= Exclusive; b++ {
				want := !pair.overlap || slices.Contains(compatible[a], b) || pair.outer == db && pair.inner != db && a == SharedRead
				locks := []Lock{{pair.outer, a}, {pair.inner, b}}
				for first := range locks {
					m := NewManager(time.Now)
					err := errors.Join(
						m.NewOwner(1).Acquire(t.Context(), locks[first:first+1], Wait{}),
						m.NewOwner(2).Acquire(t.Context(), locks[1-first:2-first], Wait{NoWait: true}))
					if (err == nil) != want {
						t.Errorf("%v, number %d first: %v", locks, first, err)
					}
				}
			}
		}
	}
}

// script runs requests in a bubble, where each has settled before the next.
type script struct {
	*testing.T
	m          *Manager
	a, b, c, d *Owner
}

func runScript(t *testing.T, body func(s script)) {
	synctest.Test(t, func(t *testing.T) {
		m := NewManager(time.Now)
		s := script{t, m, m.NewOwner(1), m.NewOwner(2), m.NewOwner(3), m.NewOwner(4)}
		body(s)
		for _, o := range []*Owner{s.a, s.b, s.c, s.d} {
			o.ReleaseTo(Mark{})
		}
		if m.Forget(1 << 40); len(m.holders)+len(m.queue)+len(m.tables)+len(m.keys.single)+len(m.keys.rest)+m.keys.packed.count+m.exclusive > 0 {
			t.Errorf("the manager is left with %+v", m)
		}
	})
}

type request chan error

func start(call func() error) request {
	r := make(request, 1)
	go func() { r <- call() }()
	synctest.Wait()
	return r
}

func (s script) lock(o *Owner, locks ...Lock) request {
	return start(func() error { return o.Acquire(s.Context(), locks, Wait{}) })
}

func rowSet(row int64) *manifest.RowSet {
	set := new(manifest.RowSet)
	set.Add(manifest.RowID{WriteID: 1, Row: row})
	return set
}

func (s script) claim(o *Owner, row int64, snapshot state.Version) request {
	return start(func() error {
		return o.Claim(s.Context(), Rows{Table: 1, Resource: t1, Set: rowSet(row), Snapshot: snapshot, Reruns: true}, Wait{})
	})
}

func (s script) waits(requests ...request) {
	s.Helper()
	synctest.Wait()
	for i, r := range requests {
		if len(r) > 0 {
			s.Fatalf("request %d ended with %v", i, <-r)
		}
	}
}

func (s script) ended(r request) error {
	s.Helper()
	if synctest.Wait(); len(r) == 0 {
		s.Fatal("the request still waits")
	}
	return <-r
}

func (s script) granted(r request) {
	s.Helper()
	if err := s.ended(r); err != nil {
		s.Fatal(err)
	}
}

func (s script) refused(r request, code sqlerr.Code) {
	s.Helper()
	if err := s.ended(r); !sqlerr.Is(err, code) {
		s.Fatalf("got %v, want %s", err, code)
	}
}

func (s script) lost(o *Owner, r request) {
	s.Helper()
	if err := s.ended(r); !errors.Is(err, ErrRemoved) {
		s.Fatalf("got %v, want a removed row", err)
	}
	o.Rerun(Mark{})
}

func (s script) removes(o *Owner, row int64, version state.Version) {
	o.Commit(version, map[catalog.ID]*manifest.RowSet{1: rowSet(row)})
}

func TestGrantsAreWholeAndInOrder(t *testing.T) {
	runScript(t, func(s script) {
		s.granted(s.lock(s.a, Lock{t1, SharedRead}))
		both := s.lock(s.b, Lock{t1, Exclusive}, Lock{t2, Exclusive})
		late := s.lock(s.c, Lock{t2, SharedRead})
		s.waits(both, late)
		var blockers []ID
		for _, info := range s.m.List() {
			blockers = append(blockers, info.BlockedBy)
		}
		if !slices.Equal(blockers, []ID{0, 1, 1, 3}) {
			s.Errorf("the list is %+v", s.m.List())
		}
		s.a.ReleaseTo(Mark{})
		s.granted(both)
		s.waits(late)
		s.b.ReleaseTo(Mark{})
		s.granted(late)
	})
}

func TestNoQueueingBehindOwnWaiter(t *testing.T) {
	runScript(t, func(s script) {
		s.granted(s.lock(s.a, Lock{t1, SharedRead}))
		s.granted(s.lock(s.c, Lock{t2, Exclusive}))
		drop := s.lock(s.b, Lock{t1, Exclusive})
		s.granted(s.lock(s.a, Lock{t1, SharedWrite}))
		// c queues behind b, which waits for a. When a waits for c, c goes ahead.
		reader := s.lock(s.c, Lock{t1, SharedRead})
		s.waits(reader)
		other := s.lock(s.a, Lock{t2, SharedRead})
		s.granted(reader)
		s.c.ReleaseTo(Mark{})
		s.granted(other)
		s.a.ReleaseTo(Mark{})
		s.granted(drop)
	})
}

func TestDeadlockOfThree(t *testing.T) {
	runScript(t, func(s script) {
		s.granted(s.lock(s.a, Lock{p1, Exclusive}))
		s.granted(s.lock(s.b, Lock{t2, Exclusive}))
		s.granted(s.claim(s.c, 1, 0))
		first, second := s.lock(s.a, Lock{t2, SharedRead}), s.claim(s.b, 1, 0)
		s.refused(s.lock(s.c, Lock{t1, SharedRead}), sqlerr.DeadlockDetected)
		s.waits(first, second)
		s.c.ReleaseTo(Mark{})
		s.granted(second)
		s.b.ReleaseTo(Mark{})
		s.granted(first)
	})
}

func TestTimeoutAndCancelLeaveTheQueue(t *testing.T) {
	runScript(t, func(s script) {
		s.granted(s.lock(s.a, Lock{t1, SharedRead}))
		ctx, cancel := context.WithCancel(s.Context())
		timed := start(func() error { return s.b.Acquire(s.Context(), []Lock{{t1, Exclusive}}, Wait{Timeout: time.Second}) })
		cancelled := start(func() error { return s.c.Acquire(ctx, []Lock{{t1, Exclusive}}, Wait{}) })
		reader := s.lock(s.d, Lock{t1, SharedRead})
		time.Sleep(time.Second)
		s.refused(timed, sqlerr.LockNotAvailable)
		s.waits(reader)
		cancel()
		s.refused(cancelled, sqlerr.QueryCanceled)
		s.granted(reader)
	})
}

// Row 1 is updated into row 2.
func TestRerunKeepsItsPlace(t *testing.T) {
	runScript(t, func(s script) {
		s.granted(s.claim(s.a, 1, 0))
		first, second := s.claim(s.b, 1, 0), s.claim(s.c, 1, 0)
		s.removes(s.a, 1, 1)
		s.lost(s.b, first)
		s.waits(second)
		s.granted(s.claim(s.b, 2, 1))
		newcomer := s.claim(s.d, 2, 1)
		s.b.EndStatement()
		s.lost(s.c, second)
		second = s.claim(s.c, 2, 1)
		s.b.ReleaseTo(Mark{})
		s.granted(second)
		s.waits(newcomer)
		s.c.ReleaseTo(Mark{})
		s.granted(newcomer)
	})
}

func TestRepeatedLoserClosesTheGate(t *testing.T) {
	runScript(t, func(s script) {
		s.granted(s.claim(s.d, 100, 0))
		for row := range int64(lossesBeforeGate) {
			s.granted(s.claim(s.a, row, state.Version(row)))
			s.removes(s.a, row, state.Version(row+1))
			s.lost(s.b, s.claim(s.b, row, state.Version(row)))
		}
		newcomer := s.claim(s.c, 50, lossesBeforeGate)
		s.granted(s.claim(s.d, 101, lossesBeforeGate))
		loser := s.claim(s.b, 100, lossesBeforeGate)
		s.waits(newcomer, loser)
		time.Sleep(gatePatience)
		s.granted(newcomer)
		s.d.ReleaseTo(Mark{})
		s.granted(loser)
	})
}

func TestChangesOmitLocksThatCameAndWent(t *testing.T) {
	runScript(t, func(s script) {
		s.granted(s.lock(s.a, Lock{t1, SharedRead}))
		s.granted(s.lock(s.b, Lock{t2, SharedRead}))
		s.a.ReleaseTo(Mark{})
		if granted, released := s.m.Changes(); len(granted) != 1 || granted[0].Resource != t2 || len(released) != 0 {
			s.Fatalf("granted %v, released %v", granted, released)
		}
		s.b.ReleaseTo(Mark{})
		if granted, released := s.m.Changes(); len(granted) != 0 || !slices.Equal(released, []ID{2}) {
			s.Fatalf("granted %v, released %v", granted, released)
		}
	})
}
