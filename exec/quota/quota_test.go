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
