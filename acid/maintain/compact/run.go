package compact

import (
	"context"
	"fmt"

	"acidgate/acid/catalog"
)

// Run is a call of run_compaction.
type Run struct {
	Table *catalog.Table
	// Schedule makes a plan if the table's trigger fires. Execute then carries
	// out every plan that is pending.
	Schedule, Execute bool
	// Options override the table's hoodie.* properties for this run.
	Options map[string]string
	User    string
	// Progress, if set, is called from the caller's goroutine while a plan is
	// executed, and when it has been.
	Progress func(Progress)
}

// Progress is how far the execution of a plan has come. Rows are the events of
// its inputs.
type Progress struct {
	ID                   ID
	RowsDone, Rows       int64
	BucketsDone, Buckets int
}

// Run schedules or executes by Hudi's rules, or both. It returns the plans that
// it made or executed. One that fails stays pending.
func (s *Service) Run(ctx context.Context, r Run) (plans []Plan, notices []string, err error) {
	s.executor.callers.Add(1)
	defer s.executor.callers.Add(-1)
	t, err := s.planner.lookUp(r.Table)
	if err != nil {
		return nil, nil, err
	}
	if notices, err = t.policy.Override(r.Options); err != nil {
		return nil, nil, err
	}
	var jobs []*job
	var whyNot string
	if r.Schedule {
		var j *job
		if j, whyNot, err = s.hudi.schedule(ctx, t, r.User, true); err != nil {
			return nil, notices, err
		} else if j != nil {
			jobs = append(jobs, j)
		}
	}
	if r.Execute {
		jobs = s.hudi.pendingPlans(t.ID, true)
		defer s.executor.cleaner.Try(ctx, t.ID)
	}
	switch {
	case len(jobs) > 0:
	case r.Schedule:
		notices = append(notices, fmt.Sprintf("no compaction of table %q was scheduled: %s", t.Name, whyNot))
	default:
		notices = append(notices, fmt.Sprintf("table %q has no pending compaction plan", t.Name))
	}
	for _, j := range jobs {
		if r.Execute {
			notice, err := s.hudi.carryOut(ctx, t, j, caller{progress: r.Progress})
			if err != nil {
				return plans, notices, err
			} else if notice != "" {
				notices = append(notices, notice)
				continue
			}
		}
		s.jobs.mu.Lock()
		plans = append(plans, j.plan())
		s.jobs.mu.Unlock()
	}
	return plans, notices, nil
}
