package compact

import (
	"context"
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

// newPacer returns the function by which one bucket's merge reports progress,
// and leaves the processors to statements. Go has no priorities, and lowering a
// thread's would stall the whole process whenever the collector waited for it.
func (e *executor) newPacer(a *attempt) func(ctx context.Context, events int64) error {
	resumed := time.Now()
	return func(ctx context.Context, events int64) error {
		a.rowsDone.Add(events)
		if a.owed.Add(int64(time.Since(resumed))) >= int64(workSlice) {
			if worked := time.Duration(a.owed.Swap(0)); e.givesWay(a) {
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

func (e *executor) givesWay(a *attempt) bool {
	return !a.urgent && a.overtaken.Load() < overtakenLimit && int64(e.txns.Running()) > e.callers.Load()
}
