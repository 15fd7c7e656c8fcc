package acid

import (
	"sync/atomic"
	"testing"
	"time"

	"acidgate/sql/sqlerr"
)

func TestSpaceCanBeFreedOnAFullMetadataDisk(t *testing.T) {
	var used atomic.Int64
	opts := Options{FlushDelay: time.Hour}
	opts.MetaFaults.FreeBytes = func() int64 { return 1<<30 - used.Load() }
	s := twoRows(t, opts)
	s.ok(s.commit(create("dropped"), insert("dropped", rows{1: 1}), create("emptied"), insert("emptied", rows{1: 1})))
	s.each(create("b1", buffered), create("b2", buffered, partitioned), create("b3", buffered))
	s.each(insert("b1", rows{1: 1}), insert("b2", rows{1: 1, 2: 2}), insert("b3", rows{1: 1}))
	s.waiting(3)
	used.Store(1<<30 - 20<<20)
	s.fails(s.Ready(), sqlerr.DiskFull)
	s.fails(s.commit(insert("t", rows{3: 30})), sqlerr.DiskFull)
	s.ok(s.commit(drop("dropped", false)))
	s.ok(s.commit(truncate("emptied")))
	s.fails(s.commit(insert("b3", rows{2: 2})), sqlerr.DiskFull)
	s.each(truncate("b1"), dropPartition("b2", partitionOf(1)))
	s.ok(s.Checkpoint(ctx))
	s.waiting(0)
	s.tidy()
	s.restart()

	used.Store(0)
	s.ok(s.Ready())
	s.ok(s.commit(insert("t", rows{3: 30})))
	s.holds("t", rows{1: 10, 2: 20, 3: 30})
	s.holds("b1", rows{})
	s.holds("b2", rows{2: 2})
	s.holds("b3", rows{1: 1})
}
