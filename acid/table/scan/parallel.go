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
	return sideBySide(ctx, n, min(runtime.GOMAXPROCS(0), int(rows/unitRows)+1), func(i int) error {
		chunk := PooledChunk{memory: arenas.Get().(*arena.Arena)}
		defer chunk.Release()
		return job(i, chunk.memory)
	})
}

// eachFile does n jobs that each read a little of a file: several at a time, if that means waiting for a store.
func (s *Scan) eachFile(ctx context.Context, n int, job func(i int) error) error {
	const remoteFiles = 8
	if n > 1 && fileio.IsRemote(s.Store) {
		return sideBySide(ctx, n, remoteFiles, job)
	}
	return sideBySide(ctx, n, 1, job)
}

// sideBySide does n jobs on so many goroutines, the caller's among them, until all are done or one has failed.
func sideBySide(ctx context.Context, n, goroutines int, job func(i int) error) error {
	var taken atomic.Int64
	work := func() (err error) {
		for i := int(taken.Add(1)) - 1; i < n; i = int(taken.Add(1)) - 1 {
			if err = ctx.Err(); err == nil {
				err = job(i)
			}
			if err != nil {
				taken.Store(int64(n))
				return err
			}
		}
		return nil
	}
	var helpers errgroup.Group
	for range min(n, goroutines) - 1 {
		helpers.Go(func() (err error) {
			defer recovered(&err)
			return work()
		})
	}
	return cmp.Or(work(), helpers.Wait())
}

// recovered keeps a panic on a goroutine of the scan's own from ending the process.
func recovered(err *error) {
	if p := recover(); p != nil {
		*err = sqlerr.New(sqlerr.InternalError, "internal error: %v", p)
	}
}
