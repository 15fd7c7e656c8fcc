package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/acid/meta"
	"acidgate/sql/sqlerr"
)

// Request is an ALTER TABLE ... COMPACT.
type Request struct {
	Table *catalog.Table
	// Partition is a partition's name, or empty for all that have anything to merge.
	Partition string
	// Type is empty to have each partition get what suits it.
	Type       Type
	Pool, User string
	// Wait makes Compact return once the compactions have ended.
	Wait bool
	// HoldsLocks says that the caller may have locked the table, so no lock is waited for.
	HoldsLocks bool
}

// Result is the answer to a Request.
type Result struct {
	IDs     []ID
	Notices []string
}

// request is the work of one Compact.
type request struct {
	*Service
	Request
	Result
	jobs []*job
}

// Compact plans a compaction for each partition, and queues it for the workers.
// Where another is pending, that one is the answer; with Wait, it goes first.
func (s *Service) Compact(ctx context.Context, req Request) (Result, error) {
	s.callers.Add(1)
	defer s.callers.Add(-1)
	t, err := s.lookUp(req.Table)
	if err != nil {
		return Result{}, err
	}
	if err := s.flush(ctx, t); err != nil {
		return Result{}, err
	}
	r := &request{Service: s, Request: req}
	partitions, err := r.partitions(t)
	if err != nil {
		return Result{}, err
	}
	if _, workers := s.servingPool(cmp.Or(r.Pool, t.policy.Pool, s.cfg.Pool)); r.Wait && workers == 0 {
		return Result{}, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot wait for a compaction of table %q: no worker would execute it", t.Name).
			WithHint("Set hive.compactor.worker.threads to 1 or more.")
	}
	if err := r.planAll(ctx, partitions); err != nil {
		return r.Result, err
	}
	if len(r.IDs) == 0 {
		r.nothingToDo(t, "", partitions)
	}
	if !r.Wait {
		return r.Result, nil
	}
	return r.Result, r.await(ctx, t)
}

func (r *request) partitions(t *subject) (names []string, err error) {
	if t.PartitionColumns == 0 && r.Partition != "" {
		return nil, sqlerr.New(sqlerr.WrongObjectType, "table %q is not partitioned", t.Name)
	}
	if _, exists := t.data.Partitions.Get(r.Partition); r.Partition != "" && !exists {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "partition %q of table %q does not exist", r.Partition, t.Name)
	}
	if t.PartitionColumns == 0 || r.Partition != "" {
		return []string{r.Partition}, nil
	}
	for name := range t.data.Partitions.All() {
		names = append(names, name)
	}
	return names, nil
}

func (r *request) planAll(ctx context.Context, partitions []string) error {
	r.mu.Lock()
	l := r.ledger(r.Table.ID)
	l.requests++
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if l.requests--; r.dropped(l) {
			r.assign(l)
		}
	}()
	for len(partitions) > 0 {
		t, err := r.lookUpRenewed(ctx, partitions)
		if err != nil {
			return err
		}
		var blocked []string
		var rivals []*job
		for _, name := range partitions {
			rival, err := r.plan(t, name)
			if err != nil {
				return err
			}
			if rival != nil {
				blocked, rivals = append(blocked, name), append(rivals, rival)
			}
		}
		if err := r.sync(); err != nil {
			return err
		}
		for _, rival := range rivals {
			if err := r.finish(ctx, rival, caller{leaveQueued: true}); err != nil {
				return err
			}
		}
		partitions = blocked
	}
	return nil
}

// plan plans one partition's compaction, or returns the job to wait for first.
func (r *request) plan(t *subject, partition string) (*job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refresh(t)
	if rival := r.rival(t, partition); rival != nil && r.Wait {
		return rival, nil
	} else if rival != nil {
		r.IDs = append(r.IDs, rival.id)
		r.Notices = append(r.Notices, fmt.Sprintf("compaction %d of %s is already %s, so no other was queued", rival.ID, t.describe(partition), rival.State))
		return nil, nil
	}
	files := t.layout(partition)
	files.requested = r.Type == Major
	kind := cmp.Or(r.Type, files.suited(t.policy.Thresholds))
	part, worthwhile := files.part(kind)
	record := meta.Compaction{Type: string(kind), Parts: []meta.CompactionPart{part}, Initiator: r.User, Pool: r.Pool}
	if !worthwhile {
		if partition != r.Partition || r.Type == "" {
			return nil, nil
		}
		// As in Hive, what was asked for by name is on record.
		r.nothingToDo(t, partition, []string{partition})
		record = ended(record, Succeeded, r.cfg.Now())
	}
	j, err := r.create(t, record)
	if err != nil {
		return nil, err
	}
	r.enqueue(j)
	r.IDs, r.jobs = append(r.IDs, j.id), append(r.jobs, j)
	return nil, nil
}

func (r *request) nothingToDo(t *subject, named string, partitions []string) {
	r.Notices = append(r.Notices, t.describe(named)+" has nothing to compact"+t.whyNothing(partitions))
}

// whyNothing blames an open write id, if one keeps files out of a plan.
func (t *subject) whyNothing(partitions []string) string {
	for _, name := range partitions {
		if t.layout(name).held {
			return fmt.Sprintf(" below write id %d, whose transaction is still open", t.open)
		}
	}
	return ""
}

func (r *request) await(ctx context.Context, t *subject) (failure error) {
	for _, j := range r.jobs {
		if err := r.finish(ctx, j, caller{leaveQueued: true}); err != nil {
			return err
		}
		notice, err := r.verdict(t, j)
		if failure = cmp.Or(failure, err); notice != "" {
			r.Notices = append(r.Notices, notice)
		}
	}
	r.cleanNow(ctx, t.ID)
	return failure
}

// verdict says what a client is to be told of a job that has ended.
func (s *Service) verdict(t *subject, j *job) (notice string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case j.completed():
		return "", nil
	case j.state() == Refused:
		return fmt.Sprintf("compaction %d of %s was given up: %s", j.ID, t.describe(j.series().partition), j.Error), nil
	}
	cause := sqlerr.From(j.failure)
	return "", sqlerr.New(cause.Code, "compaction %d of %s failed: %w", j.ID, t.describe(j.series().partition), cause).WithHint("%s", cause.Hint)
}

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
func (s *Service) finish(ctx context.Context, j *job, c caller) error {
	for {
		s.mu.Lock()
		if c.inline && j.pending() && s.listed(j) {
			// A commit does not wait for them, so the workers take over.
			s.enqueue(j)
			s.mu.Unlock()
			return hms.ErrListed
		}
		a, pending, changed := j.attempt, j.pending(), s.changed
		_, workers := s.servingPool(j.Pool)
		leftToWorker := j.queued && c.leaveQueued && workers > 0
		own := pending && a == nil && !leftToWorker
		var err error
		if own {
			a, err = s.start(ctx, j, c.worker(), c.inline)
		}
		s.mu.Unlock()
		if err != nil || !pending {
			return err
		}
		if a == nil {
			select {
			case <-changed:
				continue
			case <-s.ctx.Done():
				return errShutdown
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		if err := c.follow(ctx, j.id, a, own); err != nil {
			return err
		}
		s.mu.Lock()
		pending = j.pending()
		s.mu.Unlock()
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

// Abort ends a pending compaction, and removes what it has written.
func (s *Service) Abort(ctx context.Context, id ID) error {
	s.mu.Lock()
	j := s.jobs[id]
	s.mu.Unlock()
	if j == nil {
		return sqlerr.New(sqlerr.UndefinedObject, "compaction %d does not exist", id)
	}
	for cancelled := false; ; cancelled = true {
		s.mu.Lock()
		a := j.attempt
		if a == nil && j.pending() {
			s.end(j, Aborted, errAborted)
			cancelled = true
		}
		outcome := j.state()
		s.mu.Unlock()
		switch {
		case a != nil:
			a.cancel(errAborted)
			if err := (caller{}).follow(ctx, id, a, false); err != nil {
				return err
			}
		case cancelled && outcome == Aborted:
			return s.sync()
		default:
			return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "compaction %d cannot be aborted: its state is %q", id, outcome)
		}
	}
}
