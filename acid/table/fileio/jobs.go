package fileio

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"acidgate/sql/sqlerr"
)

// Job is one piece of the writing or reading of many files.
type Job func(ctx context.Context) error

// RunJobs runs jobs side by side, until all are done or one has failed.
func RunJobs(ctx context.Context, jobs []Job) error {
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(runtime.GOMAXPROCS(0))
	for _, run := range jobs {
		g.Go(func() (err error) {
			// No session's recovery reaches this goroutine.
			defer func() {
				if cause := recover(); cause != nil {
					err = sqlerr.New(sqlerr.InternalError, "internal error in the work on a table's files: %v", cause)
				}
			}()
			if err := ctx.Err(); err != nil {
				return err
			}
			return run(ctx)
		})
	}
	return StoreError(g.Wait())
}
