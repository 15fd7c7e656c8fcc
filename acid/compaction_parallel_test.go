package acid

import (
	"runtime"
	"sync/atomic"
	"testing"

	"acidgate/acid/maintain/compact"
)

func TestBucketsAreMergedSideBySide(t *testing.T) {
	if runtime.GOMAXPROCS(0) < 2 {
		t.Skip("one processor merges one bucket at a time")
	}
	s := newBench(t, Options{})
	s.each(create("t", twoBuckets), insert("t", rows{1: 1, 2: 2}))
	var begun atomic.Int64
	s.onChange(func(action, path string, do func() error) error {
		if action == "create" && staged(path) && begun.Add(1) == 1 {
			<-t.Context().Done()
		}
		return do()
	})
	s.queue("t", compact.Major)
	s.eventually(func() bool { return begun.Load() == 2 })
}
