package quota

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"acidgate/sql/sqlerr"
)

func take(ctx context.Context, a *Account, bytes int64) chan error {
	done := make(chan error, 1)
	go func() { done <- a.Take(ctx, bytes) }()
	synctest.Wait()
	return done
}

func TestRequestsWaitInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := NewPool(100, "tests", "Need less")
		a, b, c := &Account{Pool: p}, &Account{Pool: p}, &Account{Pool: p}
		if err := a.Take(t.Context(), 101); !sqlerr.Is(err, sqlerr.ProgramLimitExceeded) {
			t.Errorf("more than there is: %v", err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		first, large, small := take(t.Context(), a, 60), take(ctx, b, 50), take(t.Context(), c, 10)
		if len(first) != 1 || len(large)+len(small) != 0 {
			t.Error("a request was served out of turn")
		}
		if cancel(); !errors.Is(<-large, context.Canceled) || <-small != nil {
			t.Error("a cancelled request did not make way")
		}
		start, stuck := time.Now(), take(t.Context(), b, 50)
		c.Give(10)
		if err := <-stuck; !sqlerr.Is(err, sqlerr.OutOfMemory) || time.Since(start) != 2*patience {
			t.Errorf("after %v behind a holder that never ends: %v", time.Since(start), err)
		}
	})
}

func TestHoldersThatGrowAllFinish(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 100 * Free
		p := NewPool(size, "tests", "Need less")
		var held atomic.Int64
		var clients sync.WaitGroup
		for seed := range uint64(50) {
			clients.Go(func() {
				random, h := rand.New(rand.NewPCG(seed, 0)), Hold{Account: &Account{Pool: p}}
				for range 20 {
					for range 4 {
						before := h.Bytes()
						if err := h.AtLeast(t.Context(), before+random.Int64N(size/4)); err != nil {
							t.Error(err)
						}
						if all := held.Add(h.Bytes() - before); all > 2*size {
							t.Errorf("%d bytes are held", all)
						}
						time.Sleep(time.Duration(random.IntN(1000)))
					}
					held.Add(-h.Bytes())
					h.Release()
				}
			})
		}
		if clients.Wait(); p.used != 0 {
			t.Errorf("%d bytes were not given back", p.used)
		}
	})
}

func TestPoolsTakeTurnsUnderTheirCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &Group{Room: func() int64 { return 100 }}
		texts, values := g.NewPool(100, "texts", "Need less"), g.NewPool(100, "values", "Need less")
		first := &Account{Pool: texts, Session: 1}
		<-take(t.Context(), first, 70)
		second, third := &Account{Pool: values, Session: 2}, &Account{Pool: texts, Session: 3}
		large, small := take(t.Context(), second, 95), take(t.Context(), third, 10)
		if len(large)+len(small) != 0 {
			t.Fatal("a request passed the ceiling, or an earlier one")
		}
		own := &Account{Pool: values, Session: 1}
		if len(take(t.Context(), own, 90)) == 0 {
			t.Fatal("the largest holder had to wait")
		}
		own.Give(90)
		first.Give(70)
		if synctest.Wait(); len(large) != 1 || len(small) != 0 {
			t.Fatal("the turn did not go to the earliest request alone")
		}
		if second.Give(95); <-small != nil {
			t.Error("the last request failed")
		}
	})
}

func TestASmallHolderStallsNoOneAtTheCeiling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &Group{Room: func() int64 { return 60 }}
		texts, values := g.NewPool(100, "texts", "Need less"), g.NewPool(100, "values", "Need less")
		<-take(t.Context(), &Account{Pool: texts, Session: 1}, 2)
		for _, pool := range []*Pool{texts, values} {
			if len(take(t.Context(), &Account{Pool: pool, Session: 2}, 90)) == 0 {
				t.Fatalf("a request for %s waits for a session that holds next to nothing", pool.purpose)
			}
		}
	})
}

func TestAnotherPoolsTrafficKeepsNoRequestWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := new(Group)
		texts, values := g.NewPool(100, "texts", "Need less"), g.NewPool(100, "values", "Need less")
		<-take(t.Context(), &Account{Pool: texts, Session: 1}, 90)
		waiting, other := take(t.Context(), &Account{Pool: texts, Session: 2}, 90), &Account{Pool: values, Session: 3}
		for range 3 {
			<-take(t.Context(), other, 5)
			other.Give(5)
			time.Sleep(patience / 2)
		}
		if len(waiting) == 0 || <-waiting == nil {
			t.Error("the request has not failed")
		}
	})
}

func TestOnlyAWaitAtTheCeilingIsReported(t *testing.T) {
	for room, want := range map[int64]bool{100: true, 1000: false} {
		synctest.Test(t, func(t *testing.T) {
			var begun, ended atomic.Int64
			g := &Group{Room: func() int64 { return room }, Waits: func() Waits { return nil }, Capped: func() func() {
				begun.Add(1)
				return func() { ended.Add(1) }
			}}
			texts := g.NewPool(100, "texts", "Need less")
			holder := &Account{Pool: texts, Session: 1}
			<-take(t.Context(), holder, 90)
			waiting := take(t.Context(), &Account{Pool: texts, Session: 2}, 90)
			time.Sleep(time.Second)
			holder.Give(90)
			<-waiting
			if time.Sleep(time.Second); begun.Load() > 0 != want || ended.Load() != begun.Load() {
				t.Errorf("with room for %d, %d reports began and %d ended", room, begun.Load(), ended.Load())
			}
		})
	}
}

// Each session takes two pools and a lock, in any order.
func TestWaitsInAnyOrderAllEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size = 100
		var mu sync.Mutex
		var owner Session
		lock, waiting := make(chan struct{}, 1), map[Session]bool{}
		note := func(change func()) {
			mu.Lock()
			defer mu.Unlock()
			change()
		}
		g := &Group{Room: func() int64 { return size }, Waits: func() Waits {
			waits := Waits{}
			note(func() {
				for s := range waiting {
					waits[s] = []Session{owner}
				}
			})
			return waits
		}}
		pools := []*Pool{g.NewPool(size, "texts", "Need less"), g.NewPool(size, "values", "Need less")}
		var clients sync.WaitGroup
		for s := Session(1); s <= 20; s++ {
			clients.Go(func() {
				random := rand.New(rand.NewPCG(uint64(s), 0))
				for range 20 {
					var undo []func()
					for _, step := range random.Perm(3) {
						if time.Sleep(time.Duration(random.IntN(1000)) * time.Microsecond); step == len(pools) {
							note(func() { waiting[s] = true })
							lock <- struct{}{}
							note(func() { owner = s; delete(waiting, s) })
							undo = append(undo, func() { <-lock })
							continue
						}
						a, bytes, start := &Account{Pool: pools[step], Session: s}, 1+random.Int64N(size), time.Now()
						if err := a.Take(t.Context(), bytes); err == nil {
							undo = append(undo, func() { a.Give(bytes) })
						} else if time.Since(start) >= patience {
							t.Errorf("a deadlock was left to time out: %v", err)
						}
					}
					for _, u := range undo {
						u()
					}
				}
			})
		}
		clients.Wait()
		time.Sleep(lookPause)
	})
}
