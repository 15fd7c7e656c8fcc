package compact

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// While statements run, a compaction pauses for yieldFactor times as long as
	// it has worked, once that comes to workSlice.
	workSlice   = 10 * time.Millisecond
	yieldFactor = 3
	maxPause    = time.Second
	// overtakenLimit is how many commits to its partitions make a compaction
	// stop giving way, since their deltas cost queries more than it does.
	overtakenLimit = 25
)

func (s *Service) startWorkers(pool string, n int) {
	for i := range n {
		s.background.Go(func() { s.work(pool, fmt.Sprintf("%s-%d", pool, i+1)) })
	}
}

// servingPool returns the pool whose workers serve the requests for one.
func (s *Service) servingPool(pool string) (name string, workers int) {
	if n := s.cfg.Pools[pool]; n > 0 {
		return pool, n
	}
	return defaultPool, s.cfg.Workers
}

// work executes a pool's jobs, oldest first, until the service closes.
func (s *Service) work(pool, name string) {
	for s.ctx.Err() == nil {
		s.mu.Lock()
		next := s.changed
		i := slices.IndexFunc(s.queue, func(j *job) bool {
			serving, _ := s.servingPool(j.Pool)
			return serving == pool && !s.hopeless(j)
		})
		if i >= 0 {
			if a, err := s.start(context.Background(), s.queue[i], name, false); err == nil {
				next = a.done
			}
		}
		s.mu.Unlock()
		select {
		case <-next:
		case <-s.ctx.Done():
		}
	}
}

// newPacer returns the function by which one bucket's merge reports progress,
// and leaves the processors to statements. Go has no priorities, and lowering a
// thread's would stall the whole process whenever the collector waited for it.
func (s *Service) newPacer(a *attempt) func(ctx context.Context, events int64) error {
	resumed := time.Now()
	return func(ctx context.Context, events int64) error {
		a.rowsDone.Add(events)
		if a.owed.Add(int64(time.Since(resumed))) >= int64(workSlice) {
			if worked := time.Duration(a.owed.Swap(0)); s.givesWay(a) {
				select {
				case <-time.After(min(yieldFactor*worked, maxPause)):
				case <-ctx.Done():
				}
			}
		}
		resumed = time.Now()
		return ctx.Err()
	}
}

func (s *Service) givesWay(a *attempt) bool {
	return !a.urgent && a.overtaken.Load() < overtakenLimit && int64(s.cfg.Txns.Running()) > s.callers.Load()
}
