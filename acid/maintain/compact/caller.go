package compact

import (
	"context"
	"errors"
	"fmt"
	"time"

	"acidgate/acid/hms"
	"acidgate/sql/sqlerr"
)

// progressInterval is how often a caller hears of progress.
const progressInterval = 200 * time.Millisecond

// tidyingTime is how long a caller that was cancelled waits for its attempt to tidy up.
const tidyingTime = 2 * time.Second

// caller says how a client waits for a job.
type caller struct {
	// inline says that the client is a commit, and leaveQueued that it executes
	// only what no worker would.
	inline, leaveQueued bool
	progress            func(Progress)
}

func (c caller) worker() string {
	if c.inline {
		return "inline"
	}
	return "session"
}

// finish returns nil once a job has ended, however that was. If nothing else is
// executing the job, the caller does, and gets the error of a plan that stands.
func (e *executor) finish(ctx context.Context, j *job, c caller) error {
	for {
		e.jobs.mu.Lock()
		if c.inline && j.pending() && e.listed(j) {
			// A commit does not wait for them, so the workers take over.
			e.jobs.enqueue(j)
			e.jobs.mu.Unlock()
			return hms.ErrListed
		}
		a, pending, changed := j.attempt, j.pending(), e.jobs.changed
		_, workers := e.settings.servingPool(j.Pool)
		leftToWorker := j.queued && c.leaveQueued && workers > 0
		own := pending && a == nil && !leftToWorker
		var err error
		if own {
			a, err = e.start(ctx, j, c.worker(), c.inline)
		}
		e.jobs.mu.Unlock()
		if err != nil || !pending {
			return err
		}
		if a == nil {
			select {
			case <-changed:
				continue
			case <-e.ctx.Done():
				return errShutdown
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if err := c.follow(ctx, j.id, a, own); err != nil {
			return err
		}
		e.jobs.mu.Lock()
		pending = j.pending()
		e.jobs.mu.Unlock()
		if own && pending && (c.inline || !errors.Is(a.err, hms.ErrListed)) {
			return a.err
		}
	}
}

// follow waits for an attempt. The caller's own ends with the context, so there
// it also waits until that has happened, unless a store holds it up.
func (c caller) follow(ctx context.Context, id ID, a *attempt, own bool) error {
	report := func() {
		if rows := a.rows.Load(); c.progress != nil && rows > 0 {
			c.progress(Progress{id, min(a.rowsDone.Load(), rows), rows, int(a.bucketsDone.Load()), int(a.buckets.Load())})
		}
	}
	cancelled := ctx.Done()
	var overdue <-chan time.Time
	tick := time.NewTicker(progressInterval)
	defer tick.Stop()
	for {
		select {
		case <-tick.C:
			report()
		case <-cancelled:
			if !own {
				return context.Cause(ctx)
			}
			cancelled, overdue = nil, time.After(tidyingTime)
		case <-overdue:
			return context.Cause(ctx)
		case <-a.done:
			if a.err == nil {
				a.rowsDone.Store(a.rows.Load())
				report()
			}
			return nil
		}
	}
}

// verdict says what a client is to be told of a job that has ended. It takes mu.
func (r *Registry) verdict(t *subject, j *job) (notice string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case j.completed():
		return "", nil
	case j.state() == Refused:
		return fmt.Sprintf("compaction %d of %s was given up: %s", j.ID, t.describe(j.series().partition), j.Error), nil
	}
	cause := sqlerr.From(j.failure)
	return "", sqlerr.New(cause.Code, "compaction %d of %s failed: %w", j.ID, t.describe(j.series().partition), cause).WithHint("%s", cause.Hint)
}

// Abort ends a pending compaction, and removes what it has written.
func (r *Registry) Abort(ctx context.Context, id ID) error {
	r.mu.Lock()
	j := r.jobs[id]
	r.mu.Unlock()
	if j == nil {
		return sqlerr.New(sqlerr.UndefinedObject, "compaction %d does not exist", id)
	}
	for cancelled := false; ; cancelled = true {
		r.mu.Lock()
		a := j.attempt
		if a == nil && j.pending() {
			r.end(j, Aborted, errAborted)
			cancelled = true
		}
		outcome := j.state()
		r.mu.Unlock()
		switch {
		case a != nil:
			a.cancel(errAborted)
			if err := (caller{}).follow(ctx, id, a, false); err != nil {
				return err
			}
		case cancelled && outcome == Aborted:
			return r.sync()
		default:
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "compaction %d cannot be aborted: its state is %q", id, outcome)
		}
	}
}
