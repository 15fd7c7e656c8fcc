package acid

import (
	"slices"
	"strings"
	"testing"
	"time"

	"acidgate/acid/maintain/compact"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const (
	threeCommits = "hoodie.compact.inline.max.delta.commits=3"
	inline       = "hoodie.compact.inline=true"
	semiAsync    = "hoodie.compact.schedule.inline=true"
	background   = "hoodie.datasource.compaction.async.enable=true"
)

var threeDeltaCommits = []string{"delete_delta_2_2_0", "delete_delta_3_3_0", "delta_1_1_0", "delta_2_2_0", "delta_3_3_0"}

// hudiTable has had two of its commits. Hive's initiator would compact it at once.
func hudiTable(t *testing.T, pairs ...string) *bench {
	s := newBench(t, Options{}, "initiator.on=true", "delta.num.threshold=0")
	s.each(create("t", properties(append(pairs, threeCommits)...)), insert("t", rows{1: 1}), change("t", 1))
	return s
}

// call runs run_compaction, and checks the states of the plans that it returns.
func (s *site) call(r compact.Run, want ...string) (notices []string) {
	s.t.Helper()
	r.Table = find(s.Catalog(), "t")
	plans, notices, err := s.Compactor().Run(ctx, r)
	if s.ok(err); !slices.EqualFunc(plans, want, func(p compact.Plan, state string) bool { return p.State == state }) {
		s.t.Fatalf("got the plans %+v and notices %q, want %q", plans, notices, want)
	}
	return notices
}

var schedule, execute = compact.Run{Schedule: true}, compact.Run{Execute: true}

// timeline checks the letters of the events: d for a delta commit, and for a
// compaction that of its state.
func (s *site) timeline(want string) {
	s.t.Helper()
	events, err := s.Timeline(find(s.Catalog(), "t"), 1<<30)
	s.ok(err)
	letters := map[string]string{"deltacommit COMPLETED": "d", "compaction REQUESTED": "R", "compaction INFLIGHT": "I", "compaction COMPLETED": "C"}
	var got string
	for _, e := range events {
		got += letters[e.Action+" "+e.State]
	}
	if got != want {
		s.t.Fatalf("the timeline is %s, want %s: %+v", got, want, events)
	}
}

func TestHudiInline(t *testing.T) {
	s := hudiTable(t, inline)
	s.timeline("dd")
	s.each(change("t", 1))
	s.laidOut("t", "base_3")
	s.each(change("t", 1), change("t", 1))
	s.timeline("dddCdd")
	s.restart()

	s.failCompactions(func() error { return storage.ErrDiskFull })
	tx := s.begin(txn.ReadCommitted)
	s.ok(run(tx, change("t", 1)))
	s.ok(tx.Commit(ctx))
	if w := tx.Warnings(); len(w) != 1 || w[0].Code != sqlerr.Warning || !strings.Contains(w[0].Message, "no space left") {
		t.Fatalf("got the warnings %v", w)
	}
	s.timeline("dddCdddR")
	s.hook.Store(nil)
	s.each(change("t", 1))
	s.timeline("dddCddddC")
	s.laidOut("t", "base_6", "delete_delta_7_7_0", "delta_7_7_0")
	s.holds("t", rows{1: 7})
}

func TestHudiSemiAsync(t *testing.T) {
	s := hudiTable(t, semiAsync)
	s.each(change("t", 1))
	s.laidOut("t", threeDeltaCommits...)
	s.each(change("t", 1))
	s.crash()
	s.timeline("dddRd")
	var last compact.Progress
	s.call(compact.Run{Execute: true, Progress: func(p compact.Progress) { last = p }}, "COMPLETED")
	if want := (compact.Progress{ID: 1, RowsDone: 5, Rows: 5, BucketsDone: 1, Buckets: 1}); last != want {
		t.Fatalf("the last progress was %+v", last)
	}
	s.laidOut("t", "base_3", "delete_delta_4_4_0", "delta_4_4_0")
	s.timeline("ddddC")
	s.call(execute)
	s.holds("t", rows{1: 4})
}

func TestHudiAsync(t *testing.T) {
	s := hudiTable(t)
	if notices := s.call(schedule); len(notices) != 1 || !strings.Contains(notices[0], "2 of 3 delta commits") {
		t.Fatalf("got the notices %q", notices)
	}
	s.each(change("t", 1))
	s.timeline("ddd")
	s.call(schedule, "REQUESTED")
	s.call(schedule)
	s.laidOut("t", threeDeltaCommits...)
	s.each(change("t", 1), change("t", 1))
	s.call(schedule, "REQUESTED")
	s.timeline("dddddR")
	s.call(execute, "COMPLETED")
	s.laidOut("t", "base_5")

	s.each(change("t", 1))
	both := compact.Run{Schedule: true, Execute: true, Options: map[string]string{"hoodie.compact.inline.max.delta.commits": "1"}}
	s.call(both, "COMPLETED")
	s.each(change("t", 1))
	both.Options = nil
	s.call(both)
	s.laidOut("t", "base_6", "delete_delta_7_7_0", "delta_7_7_0")
	if plans := s.Compactor().Registry().Plans(find(s.Catalog(), "t")); len(plans) != 2 || plans[0].ID <= plans[1].ID || plans[0].Operations != 1 {
		t.Fatalf("show_compaction has %+v", plans)
	}
}

func TestHudiInTheBackground(t *testing.T) {
	for _, pairs := range [][]string{{background}, {background, semiAsync}} {
		s := hudiTable(t, pairs...)
		s.each(change("t", 1))
		s.eventually(func() bool { return slices.Equal(s.directories("t"), []string{"base_3"}) })
	}
	s := hudiTable(t, background, "hoodie.compact.inline.trigger.strategy=TIME_ELAPSED")
	s.clock.Add(int64(time.Hour))
	s.eventually(func() bool { return slices.Equal(s.directories("t"), []string{"base_2"}) })
}

func TestHudiTimeRunsFromTheLastCompaction(t *testing.T) {
	s := hudiTable(t, inline, "hoodie.compact.inline.trigger.strategy=TIME_ELAPSED", "hoodie.compact.inline.max.delta.seconds=60")
	for _, seconds := range []time.Duration{59, 1, 59, 1} {
		s.clock.Add(int64(seconds * time.Second))
		s.each(change("t", 1))
		s.restart()
	}
	s.timeline("ddddCddC")
}

func TestHudiCountsFromTheLastRequest(t *testing.T) {
	s := hudiTable(t, "hoodie.compact.inline.trigger.strategy=NUM_COMMITS_AFTER_LAST_REQUEST")
	s.each(change("t", 1))
	s.call(schedule, "REQUESTED")
	s.each(change("t", 1), change("t", 1))
	s.call(schedule)
	s.each(change("t", 1))
	s.call(schedule, "REQUESTED")
}

func TestHudiPlanInFlightIsPickedUp(t *testing.T) {
	s := hudiTable(t, semiAsync)
	s.each(change("t", 1))
	reached, done := s.holdUntilCancelled(), make(chan error)
	service, def := s.Compactor(), find(s.Catalog(), "t")
	go func() {
		_, _, err := service.Run(ctx, compact.Run{Table: def, Execute: true})
		done <- err
	}()
	<-reached
	s.timeline("dddI")
	s.beforeOpen.Store(nil)
	s.crash()
	s.fails(<-done, sqlerr.AdminShutdown)
	s.quiet()
	s.timeline("dddC")
	s.tidy()
}

func TestHudiPlanOutlivesOneOfItsPartitions(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t", partitioned, properties(semiAsync, threeCommits)),
		insert("t", rows{0: 0}), insert("t", rows{1: 1}), insert("t", rows{2: 2}), dropPartition("t", "p=0"))
	reached, resume := s.pause("rename")
	go func() {
		defer resume()
		<-reached
		if err := s.commit(overwrite("t", rows{4: 4})); err != nil {
			t.Error(err)
		}
	}()
	s.call(execute, "COMPLETED")
	s.laidOut("t", "p=1/base_5", "p=2/base_3")
	s.tidy()
	s.holds("t", rows{2: 2, 4: 4})
}

func TestHudiTimeOutlastsThePrunedTimeline(t *testing.T) {
	s := newBench(t, Options{})
	s.each(create("t", properties("hoodie.compact.inline.trigger.strategy=TIME_ELAPSED", "hoodie.compact.inline.max.delta.seconds=60")),
		insert("t", rows{0: 0}))
	s.clock.Add(int64(59 * time.Second))
	s.each(inserts("t", 1, 1002)...)
	s.ok(s.Clean(ctx))
	s.restart()
	s.timeline(strings.Repeat("d", 1000))
	s.call(schedule)
	s.clock.Add(int64(time.Second))
	s.call(schedule, "REQUESTED")
}

// A commit's write id is still open for a moment after it can be seen, and here for longer.
func TestHudiInTheBackgroundWaitsUntilItCanTakeTheCommits(t *testing.T) {
	s := newBench(t, Options{WriteSetBytes: 1})
	s.each(create("t", properties(background, threeCommits)), insert("t", rows{1: 1}))
	long := s.begin(txn.ReadCommitted)
	s.ok(run(long, insert("t", rows{2: 2})))
	s.each(insert("t", rows{3: 3}), insert("t", rows{4: 4}))
	// Two rounds of the initiator show that it has looked at t since.
	for _, other := range []string{"u", "v"} {
		s.each(create(other, properties(background, "hoodie.compact.inline.max.delta.commits=1")), insert(other, rows{1: 1}))
		s.eventually(func() bool { return len(s.compactions(other)) > 0 })
	}
	s.inStates("t")
	long.Rollback()
	s.eventually(func() bool { return len(s.directories("t")) == 1 })
	s.holds("t", rows{1: 1, 3: 3, 4: 4})
}
