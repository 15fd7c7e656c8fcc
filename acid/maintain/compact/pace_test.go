package compact

import (
	"testing"
	"time"

	"acidgate/acid/lock"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/txn"
)

func TestCompactionGivesWayToStatements(t *testing.T) {
	store, err := meta.Open(t.TempDir(), meta.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	txns := txn.NewManager(txn.Config{Meta: store, Locks: lock.NewManager(time.Now), Now: time.Now}, new(state.State))
	tx, err := txns.Begin(txn.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s, a := &executor{txns: txns}, new(attempt)
	expect := func(when string, a *attempt, want bool) {
		t.Helper()
		if s.givesWay(a) != want {
			t.Errorf("%s, giving way is %t", when, !want)
		}
	}
	expect("beside an idle transaction", a, false)
	defer tx.Busy()()
	expect("beside a statement", a, true)
	expect("while a commit waits for it", &attempt{urgent: true}, false)

	// No load can make a pause shorter.
	a.owed.Store(int64(workSlice))
	started := time.Now()
	if err := s.newPacer(a)(t.Context(), 1); err != nil || time.Since(started) < yieldFactor*workSlice {
		t.Errorf("it paused for %s: %v", time.Since(started), err)
	}

	s.callers.Store(1)
	expect("beside the statement that waits for it", a, false)
	s.callers.Store(0)
	a.overtaken.Store(overtakenLimit)
	expect("while deltas pile up", a, false)
}
