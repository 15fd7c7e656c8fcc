package scan

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"acidgate/acid/table/fileio"
	"acidgate/sql/sqlerr"
	"acidgate/storage/arena"
)

// inParallel does n jobs, on as many goroutines as their rows are worth.
func inParallel(ctx context.Context, n int, rows int64, job func(i int, memory *arena.Arena) error) error {
	return sideBySide(ctx, n, coresFor(rows), func(i int) error {
		chunk := PooledChunk{memory: arenas.Get().(*arena.Arena)}
		defer chunk.Release()
		return job(i, chunk.memory)
	})
}

func coresFor(rows int64) int { return min(runtime.GOMAXPROCS(0), int(rows/unitRows)+1) }

// filesAtOnce returns how many files to read a little of at a time: several, if that means waiting for a store.
func (s *Scan) filesAtOnce() int {
	if fileio.IsRemote(s.Store) {
		return 8
	}
	return 1
}

// sideBySide does n jobs on so many goroutines, the caller's among them, until all are done or one has failed.
func sideBySide(ctx context.Context, n, goroutines int, job func(i int) error) error {
	var taken atomic.Int64
	work := func() (err error) {
		defer taken.Store(int64(n))
		defer recovered(&err)
		for i := int(taken.Add(1)) - 1; i < n && err == nil; i = int(taken.Add(1)) - 1 {
			if err = ctx.Err(); err == nil {
				err = job(i)
			}
		}
		return err
	}
	var helpers errgroup.Group
	for range min(n, goroutines) - 1 {
		helpers.Go(work)
	}
	return cmp.Or(work(), helpers.Wait())
}

// recovered keeps a panic on a goroutine of the scan's own from ending the process.
func recovered(err *error) {
	if p := recover(); p != nil {
		*err = sqlerr.New(sqlerr.InternalError, "internal error: %v", p)
	}
}
