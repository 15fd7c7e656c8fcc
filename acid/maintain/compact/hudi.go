package compact

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/policy"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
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

var hudiPlans = series{hudi: true}

// Run schedules or executes by Hudi's rules, or both. It returns the plans that
// it made or executed. One that fails stays pending.
func (s *Service) Run(ctx context.Context, r Run) (plans []Plan, notices []string, err error) {
	s.callers.Add(1)
	defer s.callers.Add(-1)
	t, err := s.lookUp(r.Table)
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
		if j, whyNot, err = s.schedule(ctx, t, r.User, true); err != nil {
			return nil, notices, err
		} else if j != nil {
			jobs = append(jobs, j)
		}
	}
	if r.Execute {
		jobs = s.pendingPlans(t.ID, true)
		defer s.cleanNow(ctx, t.ID)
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
			notice, err := s.carryOut(ctx, t, j, caller{progress: r.Progress})
			if err != nil {
				return plans, notices, err
			} else if notice != "" {
				notices = append(notices, notice)
				continue
			}
		}
		s.mu.Lock()
		plans = append(plans, j.plan())
		s.mu.Unlock()
	}
	return plans, notices, nil
}

func (s *Service) carryOut(ctx context.Context, t *subject, j *job, c caller) (notice string, err error) {
	if err := s.finish(ctx, j, c); err != nil {
		return "", err
	}
	return s.verdict(t, j)
}

// pendingPlans returns a table's pending plans of Hudi's, oldest first.
func (s *Service) pendingPlans(id catalog.ID, evenRunning bool) (jobs []*job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.ledgers[id]; l != nil {
		for _, j := range l.history[hudiPlans] {
			if j.pending() && (evenRunning || j.attempt == nil) {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

// afterCommit does what the table's mode leaves to a commit.
func (s *Service) afterCommit(ctx context.Context, def *catalog.Table, user string) error {
	if p, err := policy.Of(def, s.cfg.Thresholds); err != nil || !p.Inline && !p.ScheduleInline {
		return err
	}
	t, err := s.lookUp(def)
	if err != nil {
		return nil //nolint:nilerr // The table has been dropped since.
	}
	if t.policy.Inline {
		for _, j := range s.pendingPlans(t.ID, false) {
			if _, err := s.carryOut(ctx, t, j, caller{inline: true}); err != nil {
				return err
			}
		}
	}
	j, _, err := s.schedule(ctx, t, user, false)
	if j != nil && t.policy.Inline {
		_, err = s.carryOut(ctx, t, j, caller{inline: true})
	}
	return err
}

// schedule stores a plan for every partition that has deltas, if the trigger
// fires, and otherwise says why not. It passes over partitions that have a plan,
// or with widen takes the place of those that nothing has begun to execute.
func (s *Service) schedule(ctx context.Context, t *subject, user string, widen bool) (j *job, whyNot string, err error) {
	var first meta.Event
	if t.policy.Timed() {
		if first, err = s.cfg.Meta.FirstEvent(t.ID); err != nil {
			return nil, "", err
		}
	}
	err = s.planning(ctx, t, func() (err error) { j, whyNot, err = s.planTable(t, user, widen, first); return err })
	if j == nil {
		return nil, whyNot, err
	}
	if err := s.sync(); err != nil {
		return nil, "", err
	}
	return j, "", nil
}

func (s *Service) planTable(t *subject, user string, widen bool, first meta.Event) (_ *job, whyNot string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh(t)
	if backlog := s.backlog(t, first); !t.policy.Fires(backlog) {
		return nil, explain(t.policy.Trigger, backlog), nil
	}
	// While a plan is pending the trigger fires at every commit, which is no reason to flush.
	if t.unflushed() && (widen || len(s.ledger(t.ID).pending) == 0) {
		return nil, "", errUnflushed
	}
	record := meta.Compaction{Type: string(Major), Hudi: true, Initiator: user}
	var replaced []*job
	var names []string
	wider := false
	for name := range t.data.Partitions.All() {
		names = append(names, name)
		rival := s.rival(t, name)
		if rival != nil {
			whyNot = fmt.Sprintf("compaction %d is pending", rival.ID)
			// A plan from a later state may cover write ids that were open in ours.
			if !widen || !rival.Hudi || rival.state() != Initiated || rival.highest() >= t.open {
				continue
			}
		}
		files := t.layout(name)
		if part, worthwhile := files.part(Major); worthwhile {
			record.Parts, wider = append(record.Parts, part), wider || rival == nil || part.HighestWriteID > rival.highest()
			if rival != nil && !slices.Contains(replaced, rival) {
				replaced = append(replaced, rival)
			}
		}
	}
	if wider && t.unflushed() {
		return nil, "", errUnflushed
	}
	if !wider {
		if whyNot == "" {
			whyNot = "it has nothing to compact" + t.whyNothing(names)
		}
		return nil, whyNot, nil
	}
	// The old plans end first, so that no crash leaves two for one partition.
	for _, old := range replaced {
		s.end(old, Refused, fmt.Errorf("compaction %d took its place", s.lastID+1))
	}
	j, err := s.create(t, record)
	s.watch(t.ID).whole = true
	signal(s.news)
	return j, "", err
}

// backlog counts the commits whose deltas no compaction has taken in. Before the
// first compaction, time runs from the first event of the timeline.
func (s *Service) backlog(t *subject, first meta.Event) (b policy.Backlog) {
	var since time.Time
	var requested state.Version
	for _, j := range s.ledger(t.ID).history[hudiPlans] {
		if j.completed() {
			since = j.Enqueued
		}
		if j.completed() || j.pending() {
			requested = j.Version
		}
	}
	end := manifest.WriteID(math.MaxInt64)
	if t.patient {
		end = t.open
	}
	for v := range deltaCommits(t.data, end) {
		if b.Commits++; v > requested {
			b.Unrequested++
		}
		// A busy table's timeline may never reach back far enough for the trigger.
		if v < first.Version {
			first.Instant = t.Created
		}
	}
	b.Elapsed = s.cfg.Now().Sub(cmp.Or(since, first.Instant))
	return b
}

func explain(trigger policy.Trigger, b policy.Backlog) string {
	commits := fmt.Sprintf("%d of %d delta commits", b.Commits, trigger.Commits)
	seconds := fmt.Sprintf("%d of %d seconds", b.Elapsed/time.Second, trigger.Elapsed/time.Second)
	switch {
	case b.Commits == 0:
		return "it has no delta commit since its last compaction"
	case trigger.Strategy == policy.NumCommitsAfterLastRequest:
		return fmt.Sprintf("it has %d of %d delta commits since the last request", b.Unrequested, trigger.Commits)
	case trigger.Strategy == policy.NumCommits:
		return "it has " + commits
	case trigger.Strategy == policy.TimeElapsed:
		return "it has waited for " + seconds
	}
	return "it has " + commits + ", and has waited for " + seconds
}

// adopt hands the workers a plan that waits for execute, or at an interval one
// that has failed. It reports whether to come back, for one that met a shortage.
func (s *Service) adopt(plan *job, periodic bool) (again bool) {
	if plan.pausing(s.cfg.Now()) {
		return true
	}
	if plan.failure == nil || plan.Shortage || periodic {
		s.enqueue(plan)
	}
	return false
}

// attend does in the background what an asynchronous table leaves to schedule
// and execute. It reports whether time, or an open write, may yet bring a plan.
func (s *Service) attend(ctx context.Context, t *subject, periodic bool) (again bool, err error) {
	if !t.policy.Async || t.policy.Inline {
		return false, nil
	}
	var j *job
	if !t.policy.ScheduleInline {
		// A plan made now would leave out the commits that fired it, and they would have to wait for more.
		patient := *t
		patient.patient = true
		j, _, err = s.schedule(ctx, &patient, initiatorName, false)
	}
	pending := s.pendingPlans(t.ID, false)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, plan := range pending {
		again = s.adopt(plan, periodic) || again
	}
	if j != nil || len(pending) > 0 || t.policy.ScheduleInline {
		return again, err
	}
	backlog := s.backlog(t, meta.Event{})
	backlog.Elapsed = t.policy.Elapsed
	return t.policy.Fires(backlog), err
}
