package tabledir

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"acidgate/storage"
)

const storeTimeout = 20 * time.Second

// silentStore is a store that hangs until its timeout.
type silentStore struct{ storage.Store }

func (silentStore) Open(_ context.Context, name string) (storage.Reader, error) {
	time.Sleep(storeTimeout)
	return nil, storage.Failure("open", name, storage.ErrUnavailable)
}

func TestWritersOfASilentStoreFailTogether(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDir(&Registry{now: time.Now}, 1, &Site{shared: true, store: silentStore{}})
		// The second round must ask the store afresh.
		for range 2 {
			var writers sync.WaitGroup
			start := time.Now()
			for range 10 {
				writers.Go(func() {
					if err := d.Owner.own(t.Context()); !errors.Is(err, storage.ErrUnavailable) {
						t.Errorf("got %v", err)
					}
				})
			}
			if writers.Wait(); time.Since(start) != storeTimeout {
				t.Errorf("the last writer waited %v on the simulated clock, want %v", time.Since(start), storeTimeout)
			}
		}
	})
}
