package compact

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/table/manifest"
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
	registry *Registry
	planner  *planner
	executor *executor
	Request
	Result
	jobs []*job
}

// Compact plans a compaction for each partition, and queues it for the workers.
// Where another is pending, that one is the answer; with Wait, it goes first.
func (s *Service) Compact(ctx context.Context, req Request) (Result, error) {
	s.executor.callers.Add(1)
	defer s.executor.callers.Add(-1)
	t, err := s.planner.lookUp(req.Table)
	if err != nil {
		return Result{}, err
	}
	if err := s.planner.flush(ctx, t); err != nil {
		return Result{}, err
	}
	r := &request{registry: s.jobs, planner: s.planner, executor: s.executor, Request: req}
	partitions, err := r.partitions(t)
	if err != nil {
		return Result{}, err
	}
	if _, workers := s.jobs.settings.servingPool(cmp.Or(r.Pool, t.policy.Pool, s.jobs.settings.Pool)); r.Wait && workers == 0 {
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
	r.registry.mu.Lock()
	l := r.registry.ledger(r.Table.ID)
	l.requests++
	r.registry.mu.Unlock()
	defer func() {
		r.registry.mu.Lock()
		defer r.registry.mu.Unlock()
		l.requests--
		r.registry.tidyIfDropped(l)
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
		if err := r.registry.sync(); err != nil {
			return err
		}
		for _, rival := range rivals {
			if err := r.executor.finish(ctx, rival, caller{leaveQueued: true}); err != nil {
				return err
			}
		}
		partitions = blocked
	}
	return nil
}

// plan plans one partition's compaction, or returns the job to wait for first.
func (r *request) plan(t *subject, partition string) (*job, error) {
	r.registry.mu.Lock()
	defer r.registry.mu.Unlock()
	t.refresh(r.registry.latest())
	if rival := r.registry.rival(t, partition); rival != nil && r.Wait {
		return rival, nil
	} else if rival != nil {
		r.IDs = append(r.IDs, rival.id)
		r.Notices = append(r.Notices, fmt.Sprintf("compaction %d of %s is already %s, so no other was queued", rival.ID, t.describe(partition), rival.State))
		return nil, nil
	}
	files := t.layout(partition)
	files.requested = r.Type == Major
	kind := cmp.Or(r.Type, files.suited(t.policy.Thresholds))
	record := meta.Compaction{Type: string(kind), Parts: files.parts(kind), Initiator: r.User, Pool: r.Pool}
	if record.Parts == nil && r.Type == "" {
		record.Type, record.Parts = string(Minor), files.parts(Minor)
	}
	if record.Parts == nil {
		if partition != r.Partition || r.Type == "" {
			return nil, nil
		}
		// As in Hive, what was asked for by name is on record.
		r.nothingToDo(t, partition, []string{partition})
		record.Parts = []meta.CompactionPart{files.emptyPart(kind)}
		record = ended(record, Succeeded, r.registry.now())
	}
	j, err := r.registry.create(t, record)
	if err != nil {
		return nil, err
	}
	r.registry.enqueue(j)
	r.IDs, r.jobs = append(r.IDs, j.id), append(r.jobs, j)
	return nil, nil
}

func (r *request) nothingToDo(t *subject, named string, partitions []string) {
	r.Notices = append(r.Notices, t.describe(named)+" has nothing to compact"+t.whyNothing(partitions))
}

func (r *request) await(ctx context.Context, t *subject) (failure error) {
	for _, j := range r.jobs {
		if err := r.executor.finish(ctx, j, caller{leaveQueued: true}); err != nil {
			return err
		}
		notice, err := r.registry.verdict(t, j)
		if failure = cmp.Or(failure, err); notice != "" {
			r.Notices = append(r.Notices, notice)
		}
	}
	r.executor.cleaner.Try(ctx, t.ID)
	return failure
}

// lookUpRenewed is lookUp, after seeing to it that a major compaction can rewrite
// each base whose columns are no longer the table's. Where no delta follows
// one, that takes an empty write, since the new base needs another name.
func (r *request) lookUpRenewed(ctx context.Context, partitions []string) (*subject, error) {
	t, err := r.planner.lookUp(r.Table)
	if err != nil || r.Type != Major {
		return t, err
	}
	var stuck []string
	for _, name := range partitions {
		files := t.data.Partitions.At(name).Files
		outdated := func(f *manifest.File) bool { return f.Kind == manifest.Base && f.Outdated(t.Table) }
		if slices.ContainsFunc(files, outdated) && !slices.ContainsFunc(files, isDelta) {
			stuck = append(stuck, name)
		}
	}
	if len(stuck) == 0 {
		return t, nil
	}
	if err := r.planner.txns.WriteNothing(ctx, t.ID, stuck, r.User, r.HoldsLocks); err != nil {
		return nil, err
	}
	return r.planner.lookUp(r.Table)
}
