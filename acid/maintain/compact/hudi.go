package compact

import (
	"cmp"
	"context"
	"errors"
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

// hudiRules schedules and executes plans as Hudi's modes and triggers say.
type hudiRules struct {
	jobs     *Registry
	planner  *planner
	executor *executor
	meta     *meta.Store
}

var hudiPlans = series{hudi: true}

// errUnflushed says that a plan is due, and that the table's memtable goes first.
var errUnflushed = errors.New("the memtable has not been flushed")

// counted is a table's backlog as it last was. It is good for recountInterval.
type counted struct {
	policy.Backlog
	version state.Version
	at      time.Time
}

const recountInterval = time.Second

func (h *hudiRules) carryOut(ctx context.Context, t *subject, j *job, c caller) (notice string, err error) {
	if err := h.executor.finish(ctx, j, c); err != nil {
		return "", err
	}
	return h.jobs.verdict(t, j)
}

// pendingPlans returns a table's pending plans of Hudi's, oldest first.
func (h *hudiRules) pendingPlans(id catalog.ID, evenRunning bool) (jobs []*job) {
	h.jobs.mu.Lock()
	defer h.jobs.mu.Unlock()
	if l := h.jobs.ledgers[id]; l != nil {
		for _, j := range l.history[hudiPlans] {
			if j.pending() && (evenRunning || j.attempt == nil) {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

// afterCommit does what the table's mode leaves to a commit.
func (h *hudiRules) afterCommit(ctx context.Context, def *catalog.Table, user string, buffered bool) error {
	if p, err := policy.Of(def, h.planner.thresholds); err != nil || !p.Inline && !p.ScheduleInline || buffered && h.surelyIdle(def.ID, p) {
		return err
	}
	t, err := h.planner.lookUp(def)
	if err != nil {
		return nil //nolint:nilerr // The table has been dropped since.
	}
	if t.policy.Inline {
		for _, j := range h.pendingPlans(t.ID, false) {
			if _, err := h.carryOut(ctx, t, j, caller{inline: true}); err != nil {
				return err
			}
		}
	}
	j, _, err := h.schedule(ctx, t, user, false)
	if j != nil && t.policy.Inline {
		_, err = h.carryOut(ctx, t, j, caller{inline: true})
	}
	return err
}

// surelyIdle reports whether a buffered commit has nothing to schedule or execute. Those
// come too quickly to count them all each time, and no version has more than one.
func (h *hudiRules) surelyIdle(id catalog.ID, p policy.Policy) bool {
	h.jobs.mu.Lock()
	defer h.jobs.mu.Unlock()
	l, latest, now := h.jobs.ledger(id), h.jobs.latest(), h.jobs.now()
	if len(l.pending) > 0 && p.Inline {
		return false
	}
	if len(l.pending) == latest.Tables.At(id).Partitions.Len() {
		return true
	}
	last, versions := l.counted, int(latest.Version-l.counted.version)
	most := policy.Backlog{Commits: last.Commits + versions, Unrequested: last.Unrequested + versions, Elapsed: last.Elapsed + now.Sub(last.at)}
	return within(now, last.at, recountInterval) && !p.Fires(most)
}

// schedule stores a plan for every partition that has deltas, if the trigger
// fires, and otherwise says why not. It passes over partitions that have a plan,
// or with widen takes the place of those that nothing has begun to execute.
func (h *hudiRules) schedule(ctx context.Context, t *subject, user string, widen bool) (j *job, whyNot string, err error) {
	var first meta.Event
	if t.policy.Timed() {
		if first, err = h.meta.FirstEvent(t.ID); err != nil {
			return nil, "", err
		}
	}
	if j, whyNot, err = h.planTable(t, user, widen, first); errors.Is(err, errUnflushed) {
		if err = h.planner.flush(ctx, t); err == nil {
			j, whyNot, err = h.planTable(t, user, widen, first)
		}
	}
	if j == nil {
		return nil, whyNot, err
	}
	if err := h.jobs.sync(); err != nil {
		return nil, "", err
	}
	return j, "", nil
}

func (h *hudiRules) planTable(t *subject, user string, widen bool, first meta.Event) (_ *job, whyNot string, err error) {
	h.jobs.mu.Lock()
	defer h.jobs.mu.Unlock()
	t.refresh(h.jobs.latest())
	backlog := h.backlog(t, first)
	if !t.patient && (first.Version != 0 || !t.policy.Timed()) {
		h.jobs.ledger(t.ID).counted = counted{backlog, t.version, h.jobs.now()}
	}
	if !t.policy.Fires(backlog) {
		return nil, explain(t.policy.Trigger, backlog), nil
	}
	// While a plan is pending the trigger fires at every commit, which is no reason to flush.
	if t.unflushed() && (widen || len(h.jobs.ledger(t.ID).pending) == 0) {
		return nil, "", errUnflushed
	}
	record := meta.Compaction{Type: string(Major), Hudi: true, Initiator: user}
	var replaced []*job
	var names []string
	wider := false
	for name := range t.data.Partitions.All() {
		names = append(names, name)
		rival := h.jobs.rival(t, name)
		if rival != nil {
			whyNot = fmt.Sprintf("compaction %d is pending", rival.ID)
			// A plan from a later state may cover write ids that were open in ours.
			if !widen || !rival.Hudi || rival.state() != Initiated || rival.highest() >= t.open[0] {
				continue
			}
		}
		files := t.layout(name)
		for _, part := range files.parts(Major) {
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
		h.jobs.end(old, Refused, fmt.Errorf("compaction %d took its place", h.jobs.lastID+1))
	}
	j, err := h.jobs.create(t, record)
	h.jobs.watched.add(t.ID)
	return j, "", err
}

// backlog counts the commits whose deltas no compaction has taken in. Before the
// first compaction, time runs from the first event of the timeline.
func (h *hudiRules) backlog(t *subject, first meta.Event) (b policy.Backlog) {
	var since time.Time
	var requested state.Version
	for _, j := range h.jobs.ledger(t.ID).history[hudiPlans] {
		if j.completed() {
			since = j.Enqueued
		}
		if j.completed() || j.pending() {
			requested = j.Version
		}
	}
	end := manifest.WriteID(math.MaxInt64)
	if t.patient {
		end = t.open[0]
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
	b.Elapsed = h.jobs.now().Sub(cmp.Or(since, first.Instant))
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

// attend does in the background what an asynchronous table leaves to schedule
// and execute. It reports whether time, or an open write, may yet bring a plan.
func (h *hudiRules) attend(ctx context.Context, t *subject, periodic bool) (again bool, err error) {
	if !t.policy.Async || t.policy.Inline {
		return false, nil
	}
	var j *job
	if !t.policy.ScheduleInline {
		// A plan made now would leave out the commits that fired it, and they would have to wait for more.
		patient := *t
		patient.patient = true
		j, _, err = h.schedule(ctx, &patient, initiatorName, false)
	}
	pending := h.pendingPlans(t.ID, false)
	h.jobs.mu.Lock()
	defer h.jobs.mu.Unlock()
	for _, plan := range pending {
		again = h.jobs.adopt(plan, periodic) || again
	}
	if j != nil || len(pending) > 0 || t.policy.ScheduleInline {
		return again, err
	}
	backlog := h.backlog(t, meta.Event{})
	backlog.Elapsed = t.policy.Elapsed
	return t.policy.Fires(backlog), err
}

// deltaCommits returns the versions of the commits whose events no compaction
// has taken in, whether they have files of their own, share some, or have none yet.
// It passes over the files that reach the write id end.
func deltaCommits(data state.Table, end manifest.WriteID) map[state.Version]bool {
	versions := map[state.Version]bool{}
	for _, p := range data.Partitions.All() {
		for i, f := range p.Files {
			if f.MaxWriteID >= end {
				continue
			}
			if isDelta(f) && !f.Compacted {
				versions[p.Added[i]] = true
			}
			for _, v := range f.Writes() {
				versions[state.Version(v)] = true
			}
		}
	}
	for _, w := range data.Buffer.Writes() {
		if len(w.Partitions) > 0 {
			versions[state.Version(w.Version)] = true
		}
	}
	return versions
}
