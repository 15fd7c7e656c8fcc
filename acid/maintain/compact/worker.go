package compact

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

// startWorkers starts those of every pool.
func (e *executor) startWorkers() {
	pools := map[string]int{defaultPool: e.settings.Workers}
	maps.Copy(pools, e.settings.Pools)
	for pool, workers := range pools {
		for i := range workers {
			e.running.Go(func() { e.work(pool, fmt.Sprintf("%s-%d", pool, i+1)) })
		}
	}
	e.running.Go(e.watchReaders)
}

// servingPool returns the pool whose workers serve the requests for one.
func (s *Settings) servingPool(pool string) (name string, workers int) {
	if n := s.Pools[pool]; n > 0 {
		return pool, n
	}
	return defaultPool, s.Workers
}

// work executes a pool's jobs, oldest first, until the service closes.
func (e *executor) work(pool, name string) {
	for e.ctx.Err() == nil {
		e.jobs.mu.Lock()
		next := e.jobs.changed
		i := slices.IndexFunc(e.jobs.queue, func(j *job) bool {
			serving, _ := e.settings.servingPool(j.Pool)
			return serving == pool && !e.hopeless(j)
		})
		if i >= 0 {
			if a, err := e.start(context.Background(), e.jobs.queue[i], name, false); err == nil {
				next = a.done
			}
		}
		e.jobs.mu.Unlock()
		select {
		case <-next:
		case <-e.ctx.Done():
		}
	}
}

// hopeless reports whether a reader has outlasted all patience, so that an
// attempt would be wasted until it leaves.
func (e *executor) hopeless(j *job) bool {
	_, longest := e.listing.Readers(j.ledger.table)
	return longest > lastPatience
}

// watchReaders takes up the work that readers which list a table had kept waiting.
func (e *executor) watchReaders() {
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-e.listing.Left():
		}
		e.jobs.mu.Lock()
		e.jobs.broadcast()
		e.jobs.mu.Unlock()
		e.cleaner.Wake()
	}
}
