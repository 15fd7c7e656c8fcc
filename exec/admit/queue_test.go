package admit

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const capacity = 1000

// query records what the queue does to it.
type query struct {
	ticket                        *Ticket
	err                           error
	cancel                        context.CancelFunc
	begun                         bool
	yielded, dropped, interrupted bool
}

func (q *query) Yield()               { q.yielded = true }
func (q *query) Drop()                { q.dropped = true }
func (q *query) Interrupt(force bool) { q.interrupted = force || !q.begun }

// inBubble runs a test whose time passes only while it sleeps.
func inBubble(t *testing.T, test func(t *testing.T, arrive func(Need, Step) *query, queue *Queue)) {
	synctest.Test(t, func(t *testing.T) {
		queue := New(Options{Capacity: capacity, Spare: 700, Threads: 1})
		test(t, func(need Need, step Step) *query {
			ctx, cancel := context.WithCancel(t.Context())
			q := &query{cancel: cancel}
			go func() {
				q.ticket, q.err = queue.Admit(ctx, Request{Need: need, Step: step, Arrival: new(Arrival), Holder: q})
			}()
			synctest.Wait()
			return q
		}, queue)
	})
}

func expectAdmitted(t *testing.T, queries []*query, want ...bool) {
	t.Helper()
	synctest.Wait()
	var got []bool
	for _, q := range queries {
		got = append(got, q.ticket != nil)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("admitted %v, want %v", got, want)
	}
}

func sleep(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestNoQueryPassesOneThatWaits(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, _ *Queue) {
		all := []*query{arrive(Need{Spilling: 5000}, Shared), arrive(Need{Fixed: 250}, Shared), arrive(Need{Fixed: 600}, Shared), arrive(Need{Fixed: 1}, Shared)}
		expectAdmitted(t, all, true, true, false, false)
		all[1].ticket.Release()
		expectAdmitted(t, all, true, true, false, false)
		all[2].cancel()
		if expectAdmitted(t, all, true, true, false, true); !errors.Is(all[2].err, context.Canceled) {
			t.Error(all[2].err)
		}
	})
}

func TestQuickQueriesGoAsideOnlyWhenOthersRun(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, _ *Queue) {
		quick := Need{Fixed: 600, Quick: true}
		all := []*query{arrive(quick, Shared), arrive(Need{}, Alone), arrive(quick, Shared), arrive(quick, Shared)}
		if expectAdmitted(t, all, true, false, true, false); all[0].ticket.Aside() || !all[2].ticket.Aside() {
			t.Error("in the wrong lanes")
		}
		all[2].ticket.Release()
		expectAdmitted(t, all, true, false, true, true)
	})
}

func TestEachTryHasMoreRoom(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, _ *Queue) {
		need := Need{Fixed: 500, Hollow: 400}
		q, other := arrive(need, Shared), arrive(Need{Fixed: 1}, Shared)
		other.ticket.Release()
		var extras []int64
		for step, again := q.ticket.NextStep(false); again; step, again = q.ticket.NextStep(false) {
			q.ticket.Release()
			q = arrive(need, step)
			other = arrive(Need{Fixed: 1}, Shared)
			expectAdmitted(t, []*query{q, other}, true, false)
			other.cancel()
			synctest.Wait()
			extras = append(extras, q.ticket.Extra())
			if _, again := q.ticket.NextStep(true); again {
				t.Error("it may try again after it took the process over its limit alone")
			}
		}
		if !slices.Equal(extras, []int64{0, 500, 1500}) {
			t.Error(extras)
		}
	})
}

func TestOnlyAsManyIdleQueriesYieldAsMakeRoom(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, _ *Queue) {
		busy, first, second := arrive(Need{Fixed: 300}, Shared), arrive(Need{Fixed: 300}, Shared), arrive(Need{Fixed: 300}, Shared)
		first.ticket.Idle()
		second.ticket.Idle()
		if sleep(time.Hour); first.yielded {
			t.Fatal("a query yielded though none waited")
		}
		waiter := arrive(Need{Fixed: 300}, Shared)
		if sleep(time.Hour); busy.yielded || !first.yielded || second.yielded {
			t.Fatal(busy.yielded, first.yielded, second.yielded)
		}
		first.ticket.Release()
		expectAdmitted(t, []*query{waiter}, true)
	})
}

func TestASlowReaderYields(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, _ *Queue) {
		slow := arrive(Need{}, Alone)
		arrive(Need{}, Alone)
		for range 2 * slowPatience / (patience / 2) {
			slow.ticket.Idle()
			sleep(patience / 2)
			slow.ticket.Busy()
		}
		if !slow.yielded {
			t.Error("it still keeps the other waiting")
		}
	})
}

func TestTheOldestParkedQueryIsDropped(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, _ *Queue) {
		var all []*query
		for i := range 3 {
			q := arrive(Need{Fixed: 200}, Shared)
			q.ticket.Idle()
			waiter := arrive(Need{}, Alone)
			sleep(time.Second)
			if parked := q.ticket.Park(false); parked != (i == 0) || !parked && !q.ticket.Park(true) {
				t.Fatalf("query %d: parked is %v", i, parked)
			}
			expectAdmitted(t, []*query{waiter}, true)
			waiter.ticket.Release()
			all = append(all, q)
		}
		if sleep(time.Second); !all[0].dropped || all[1].dropped || all[2].dropped {
			t.Error(all[0].dropped, all[1].dropped, all[2].dropped)
		}
		waiter := []*query{arrive(Need{}, Alone)}
		expectAdmitted(t, waiter, false)
		all[0].ticket.Release()
		expectAdmitted(t, waiter, true)
	})
}

func TestUnderPressureQueriesRunOneAtATime(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, queue *Queue) {
		small := Need{Fixed: 1}
		first, second, begun, idle := arrive(small, Shared), arrive(small, Shared), arrive(small, Shared), arrive(small, Shared)
		begun.begun, idle.begun = true, true
		idle.ticket.Idle()
		queue.SetPressed(true)
		if sleep(time.Second); first.interrupted || !second.interrupted || begun.interrupted || !idle.yielded {
			t.Error(first.interrupted, second.interrupted, begun.interrupted, idle.yielded)
		}
		late := []*query{arrive(small, Shared), arrive(Need{Fixed: 1, Quick: true}, Shared)}
		expectAdmitted(t, late, false, true)
		queue.SetPressed(false)
		expectAdmitted(t, late, true, true)
	})
}

func TestReliefSparesIdleAndQuickQueries(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, queue *Queue) {
		busy, idle, quick := arrive(Need{Fixed: 1}, Shared), arrive(Need{Fixed: 1}, Shared), arrive(Need{Fixed: 1, Quick: true}, Shared)
		idle.ticket.Idle()
		if queue.Relieve(); !busy.interrupted || idle.interrupted || quick.interrupted {
			t.Error(busy.interrupted, idle.interrupted, quick.interrupted)
		}
	})
}

func TestReliefStopsAQueryThatIsSpooling(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, queue *Queue) {
		spooling := arrive(Need{Fixed: 1}, Shared)
		spooling.ticket.Idle()
		waiter := arrive(Need{}, Alone)
		defer waiter.cancel()
		sleep(time.Second)
		if queue.Relieve(); !spooling.yielded || !spooling.interrupted {
			t.Error(spooling.yielded, spooling.interrupted)
		}
		spooling.ticket.Release()
		sleep(time.Second)
	})
}

func TestASqueezeLastsUntilAQueryRunsOutOfMemory(t *testing.T) {
	inBubble(t, func(t *testing.T, arrive func(Need, Step) *query, queue *Queue) {
		queue.Squeeze(400)
		all := []*query{arrive(Need{Fixed: 400}, Shared), arrive(Need{Fixed: 400}, Shared)}
		expectAdmitted(t, all, true, false)
		step, again := all[0].ticket.NextStep(false)
		if extra := all[0].ticket.Extra(); extra != -400 || step != Alone || !again {
			t.Error(extra, step, again)
		}
		queue.Squeeze(0)
		expectAdmitted(t, all, true, true)
		all[0].ticket.Release()
		all[1].ticket.Release()
		if queue.Squeeze(400); arrive(Need{Fixed: 400}, step).ticket.Extra() != 0 {
			t.Error("the second try was squeezed too")
		}
		sleep(time.Second)
	})
}
