package compact

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/table/manifest"
)

// Info is a row of SHOW COMPACTIONS. A zero value stands for NULL.
type Info struct {
	ID                      ID
	Table                   catalog.ID
	Partition               string
	Type                    Type
	State                   State
	Initiator, Pool, Worker string
	Enqueued, Started       time.Time
	Duration                time.Duration
	HighestWriteID          manifest.WriteID
	Error                   string
}

// List returns the compactions on record by id, with a row for each partition.
func (r *Registry) List() (infos []Info) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(r.jobs)) {
		j := r.jobs[id]
		info := Info{
			ID: id, Table: j.Table, Type: Type(j.Type), State: j.state(), Initiator: j.Initiator, Pool: j.Pool, Worker: j.Worker,
			Enqueued: j.Enqueued, Error: j.Error,
		}
		if !j.Started.IsZero() && j.state() != Initiated {
			info.Started, info.Duration = j.Started, cmp.Or(j.Ended, r.now()).Sub(j.Started)
		}
		for _, part := range j.lastParts() {
			info.Partition, info.HighestWriteID = part.Partition, part.HighestWriteID
			infos = append(infos, info)
		}
	}
	return infos
}

// lastParts returns the last part in each partition.
func (j *job) lastParts() (parts []meta.CompactionPart) {
	for i, part := range j.Parts {
		if i == len(j.Parts)-1 || j.Parts[i+1].Partition != part.Partition {
			parts = append(parts, part)
		}
	}
	return parts
}

func (j *job) highest() (w manifest.WriteID) {
	for _, part := range j.Parts {
		w = max(w, part.HighestWriteID)
	}
	return w
}

// Plan is a row of show_compaction.
type Plan struct {
	ID ID
	// Instant is when it was requested.
	Instant time.Time
	// Operations counts the buckets that it merges.
	Operations int
	// State is meta.Requested, meta.Inflight or meta.Completed.
	State string
}

// timelineStates lacks the states that a timeline does not show.
var timelineStates = map[State]string{
	Initiated: meta.Requested, Working: meta.Inflight, ReadyForCleaning: meta.Completed, Succeeded: meta.Completed,
}

func (j *job) plan() Plan {
	p := Plan{ID: j.id, Instant: j.Enqueued, State: timelineStates[j.state()]}
	for _, part := range j.Parts {
		p.Operations += part.Buckets
	}
	return p
}

// jobsOf returns a table's jobs, oldest first.
func (r *Registry) jobsOf(id catalog.ID) (jobs []*job) {
	if l := r.ledgers[id]; l != nil {
		jobs = slices.Concat(slices.Collect(maps.Values(l.history))...)
	}
	slices.SortFunc(jobs, func(a, b *job) int { return cmp.Compare(a.ID, b.ID) })
	return jobs
}

// Plans returns a table's pending and completed compactions, newest first.
func (r *Registry) Plans(t *catalog.Table) (plans []Plan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range slices.Backward(r.jobsOf(t.ID)) {
		if p := j.plan(); p.State != "" && p.Operations > 0 {
			plans = append(plans, p)
		}
	}
	return plans
}

// Timeline returns a table's last n commits, oldest first. Each pending plan
// comes after the last commit that it had seen, and has no version.
func (r *Registry) Timeline(t *catalog.Table, n int) ([]meta.Event, error) {
	var plans []meta.Event
	r.mu.Lock()
	for _, j := range r.jobsOf(t.ID) {
		if j.pending() {
			plans = append(plans, meta.Event{
				Version: j.Version, Instant: j.Enqueued, Action: meta.CompactionAction, State: timelineStates[j.state()],
				Operation: j.Type, User: j.Initiator, Compaction: j.ID,
			})
		}
	}
	r.mu.Unlock()
	events, err := r.meta.LastEvents(t.ID, n)
	if err != nil {
		return nil, err
	}
	// A plan may have completed meanwhile.
	completed := map[int64]bool{}
	for _, e := range events {
		completed[e.Compaction] = true
	}
	events = append(events, slices.DeleteFunc(plans, func(e meta.Event) bool { return completed[e.Compaction] })...)
	slices.SortStableFunc(events, func(a, b meta.Event) int { return cmp.Compare(a.Version, b.Version) })
	for i := range events {
		if events[i].State != meta.Completed {
			events[i].Version = 0
		}
	}
	return events, nil
}
