package acid

import (
	"sync/atomic"
	"testing"

	"acidgate/sql/sqlerr"
)

func TestSpaceCanBeFreedOnAFullMetadataDisk(t *testing.T) {
	var used atomic.Int64
	var opts Options
	opts.MetaFaults.FreeBytes = func() int64 { return 1<<30 - used.Load() }
	s := twoRows(t, opts)
	s.ok(s.commit(create("dropped"), insert("dropped", rows{1: 1}), create("emptied"), insert("emptied", rows{1: 1})))
	used.Store(1<<30 - 20<<20)
	s.fails(s.Ready(), sqlerr.DiskFull)
	s.fails(s.commit(insert("t", rows{3: 30})), sqlerr.DiskFull)
	s.ok(s.commit(drop("dropped", false)))
	s.ok(s.commit(truncate("emptied")))
	s.tidy()
	s.restart()

	used.Store(0)
	s.ok(s.Ready())
	s.ok(s.commit(insert("t", rows{3: 30})))
	s.holds("t", rows{1: 10, 2: 20, 3: 30})
}
