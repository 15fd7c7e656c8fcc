package index

import (
	"cmp"
	"slices"
	"sync/atomic"
)

// Dead runs.
//
// A row that is updated again and again leaves a file with many dead rows of one key, and a
// queue leaves many at the start of its range. A walk that passes such a run remembers it, so
// only the first walk pays for its length. A reader with an older snapshot does not use it.
const (
	minDeadRun  = 16
	maxDeadRuns = 1024
)

// deadRun says that the entries from up to to are dead at every time from since on.
type deadRun struct {
	from, to int
	since    int64
}

// deadRuns are in order, and apart. A list is never changed once it is stored.
type deadRuns struct{ runs atomic.Pointer[[]deadRun] }

func (d *deadRuns) load() []deadRun {
	if runs := d.runs.Load(); runs != nil {
		return *runs
	}
	return nil
}

// add joins a run with those that it overlaps. Of two concurrent calls one may be lost.
func (d *deadRuns) add(run deadRun) {
	runs := slices.DeleteFunc(slices.Clone(d.load()), func(r deadRun) bool {
		overlaps := r.from < run.to && run.from < r.to
		if overlaps && (r.from < run.from || r.to > run.to) {
			run = deadRun{min(r.from, run.from), max(r.to, run.to), max(r.since, run.since)}
		}
		return overlaps
	})
	place, _ := slices.BinarySearchFunc(runs, run.from, func(r deadRun, from int) int { return cmp.Compare(r.from, from) })
	if runs = slices.Insert(runs, place, run); len(runs) > maxDeadRuns {
		shortest := slices.Index(runs, slices.MinFunc(runs, func(a, b deadRun) int { return cmp.Compare(a.to-a.from, b.to-b.from) }))
		runs = slices.Delete(runs, shortest, shortest+1)
	}
	d.runs.Store(&runs)
}
