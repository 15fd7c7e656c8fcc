package acid

import (
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"acidgate/acid/maintain/compact"
	"acidgate/storage"
)

func TestCompactionResumesAfterAShortage(t *testing.T) {
	async := properties("hoodie.compact.inline.max.delta.commits=2", "hoodie.datasource.compaction.async.enable=true")
	for name, c := range map[string]struct {
		cause   error
		table   step
		restart bool
	}{
		"disk":        {storage.ErrDiskFull, create("t"), false},
		"descriptors": {syscall.EMFILE, create("t"), true},
		"credentials": {storage.ErrDenied, create("t"), false},
		"outage":      {storage.ErrUnavailable, create("t", async), false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Neither an interval nor a later commit comes to the rescue.
			s := newBench(t, Options{}, "initiator.on=true", "delta.num.threshold=1", "check.interval=1d")
			s.each(c.table)
			var failures atomic.Int64
			s.failCompactions(func() error {
				failures.Add(1)
				return c.cause
			})
			s.each(inserts("t", 0, 2)...)
			s.eventually(func() bool {
				s.clock.Add(int64(10 * time.Millisecond))
				return failures.Load() >= 4
			})
			if s.hook.Store(nil); c.restart {
				s.restart()
			}
			s.eventually(func() bool {
				s.clock.Add(int64(time.Second))
				return slices.Equal(s.directories("t"), []string{"base_2"})
			})
		})
	}
}

func TestAFailureEndsWithItsFiles(t *testing.T) {
	s := newBench(t, Options{}, "initiator.on=true", "delta.num.threshold=1", "check.interval=10ms")
	s.each(create("t"))
	s.breakCompactions()
	s.each(inserts("t", 0, 2)...)
	s.eventually(func() bool { return slices.Contains(s.states("t"), compact.NotInitiated) })
	s.hook.Store(nil)
	if queue := s.Compactor().Registry().Queue(); len(queue) != 1 {
		t.Fatalf("the queue is %+v", queue)
	}
	s.each(truncate("t"))
	if queue := s.Compactor().Registry().Queue(); len(queue) != 0 {
		t.Errorf("the queue still has %+v", queue)
	}
	s.each(inserts("t", 2, 4)...)
	s.eventually(func() bool { return slices.Contains(s.states("t"), compact.ReadyForCleaning) })
}
