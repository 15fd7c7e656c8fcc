package acid

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"acidgate/acid/maintain/compact"
	"acidgate/acid/txn"
)

// initiated waits until the initiator has seen all earlier commits, and all that
// it queued has ended. It has twice found new work by then, so the round that
// took in those commits is over.
func (s *site) initiated() {
	s.t.Helper()
	for range 2 {
		s.ok(s.commit(create("bell", properties("compactorthreshold.hive.compactor.delta.num.threshold=0")), insert("bell", rows{1: 1})))
		s.eventually(func() bool { return len(s.states("bell")) > 0 })
		s.quiet()
		s.each(drop("bell", false))
	}
	s.quiet()
}

func inserts(name string, from, to int64) (steps []step) {
	for k := from; k < to; k++ {
		steps = append(steps, insert(name, rows{k: k}))
	}
	return steps
}

func TestCommitsWakeTheInitiator(t *testing.T) {
	s := newBench(t, Options{}, "initiator.on=true", "delta.num.threshold=3", "abortedtxn.threshold=1")
	s.each(create("t"), create("manual", properties("NO_AUTO_COMPACTION=true")),
		create("patient", properties("compactorthreshold.hive.compactor.delta.num.threshold=4")))
	s.each(slices.Concat(inserts("t", 0, 3), inserts("manual", 0, 4), inserts("patient", 0, 4))...)
	s.initiated()
	s.inStates("t")
	s.each(insert("t", rows{3: 3}))
	s.initiated()
	s.laidOut("t", "base_4")
	s.inStates("manual")
	s.inStates("patient")

	// The delta outweighs the base's tenth, but is tiny.
	s.clock.Add(int64(time.Minute))
	s.each(insert("t", rows{4: 4}))
	s.initiated()
	s.laidOut("t", "base_4", "delta_5_5_0")
	bulk := rows{}
	for k := range int64(1000) {
		bulk[k+5] = k
	}
	s.each(insert("t", bulk))
	s.initiated()
	s.laidOut("t", "base_6")

	for i := range 2 {
		s.inStates("patient")
		tx := s.begin(txn.ReadCommitted)
		s.ok(run(tx, remove("patient", int64(i))))
		tx.Rollback()
		s.initiated()
	}
	s.laidOut("patient", "base_4")
}

func TestIntervalAppliesTheSizeRule(t *testing.T) {
	s := newBench(t, Options{}, "initiator.on=true", "check.interval=10ms")
	s.each(create("t"), overwrite("t", rows{1: 1}), insert("t", rows{2: 2}))
	s.eventually(func() bool { return slices.Equal(s.directories("t"), []string{"base_2"}) })
}

func TestHotTableRestsButNeverCrowds(t *testing.T) {
	s := newBench(t, Options{}, "initiator.on=true", "delta.num.threshold=2")
	s.each(create("t"), insert("t", rows{1: 0}), change("t", 1))
	s.initiated()
	s.laidOut("t", "base_2")
	s.each(slices.Repeat([]step{change("t", 1)}, 5)...)
	if s.initiated(); len(s.directories("t")) != 11 {
		t.Fatalf("it did not rest: %q", s.directories("t"))
	}
	s.each(change("t", 1))
	s.initiated()
	s.laidOut("t", "base_8")

	s.each(change("t", 1), change("t", 1))
	s.initiated()
	s.clock.Add(int64(time.Second))
	s.eventually(func() bool { return slices.Equal(s.directories("t"), []string{"base_10"}) })
	s.holds("t", rows{1: 9})
}

func TestInitiatorStopsAfterFailures(t *testing.T) {
	s := newBench(t, Options{}, "initiator.on=true", "delta.num.threshold=1", "check.interval=10ms")
	s.each(create("t"))
	s.breakCompactions()
	s.each(inserts("t", 0, 2)...)
	stopped := []compact.State{compact.Failed, compact.Failed, compact.NotInitiated}
	s.eventually(func() bool { return slices.Equal(s.states("t"), stopped) })
	if why := s.compactions("t")[2].Error; !strings.Contains(why, "failed.compacts.threshold") {
		t.Fatalf("it stopped with %q", why)
	}
	s.hook.Store(nil)
	s.restart()
	s.each(inserts("t", 2, 3)...)
	s.initiated()
	s.inStates("t", stopped...)

	s.compact("t", compact.Minor)
	s.each(inserts("t", 3, 4)...)
	s.eventually(func() bool { return slices.Equal(s.directories("t"), []string{"base_4"}) })
}

func TestOldCompactionsAreForgotten(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t"))
	for _, next := range inserts("t", 0, 5) {
		s.each(next)
		s.compact("t", compact.Major)
	}
	s.restart()
	var ids []compact.ID
	for _, c := range s.compactions("t") {
		ids = append(ids, c.ID)
	}
	if fmt.Sprint(ids) != "[3 4 5]" {
		t.Fatalf("compactions %v are on record", ids)
	}
}

// Only one plan may be pending for a partition, so one that was left waiting for
// execute would keep the initiator away for good.
func TestInitiatorExecutesAPlanInItsWay(t *testing.T) {
	s := newBench(t, Options{}, "initiator.on=true", "delta.num.threshold=3")
	s.each(create("t"), insert("t", rows{0: 0}))
	s.call(compact.Run{Schedule: true, Options: map[string]string{"hoodie.compact.inline.max.delta.commits": "1"}}, "REQUESTED")
	s.each(inserts("t", 1, 3)...)
	// It is no one's concern until a compaction is due.
	s.each(create("other"))
	s.each(inserts("other", 0, 4)...)
	s.eventually(func() bool { return slices.Equal(s.directories("other"), []string{"base_4"}) })
	s.inStates("t", compact.Initiated)

	s.each(inserts("t", 3, 5)...)
	s.eventually(func() bool {
		return slices.ContainsFunc(s.Files(find(s.Catalog(), "t")), func(f FileInfo) bool { return f.Dir() == "base_0000001" })
	})
	s.clock.Add(int64(time.Minute))
	s.eventually(func() bool { return slices.Equal(s.directories("t"), []string{"base_5"}) })
}
