package compact

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// Backlog is how much the compactor has yet to do, and has done.
type Backlog struct {
	// States counts the compactions on record.
	States map[State]int
	// Oldest is when the oldest one that is initiated or working was requested, or zero.
	Oldest time.Time
	// Ended counts those that have ended since the start. One that has committed is Succeeded.
	Ended map[State]int64
}

// Backlog counts the compactions.
func (r *Registry) Backlog() Backlog {
	r.mu.Lock()
	defer r.mu.Unlock()
	b := Backlog{States: map[State]int{}, Ended: maps.Clone(r.outcomes)}
	for _, j := range r.jobs {
		b.States[j.state()]++
		if j.pending() && (b.Oldest.IsZero() || j.Enqueued.Before(b.Oldest)) {
			b.Oldest = j.Enqueued
		}
	}
	return b
}

// countOutcome counts a job that has ended.
func (r *Registry) countOutcome(j *job) {
	if j.completed() {
		r.outcomes[Succeeded]++
	} else {
		r.outcomes[j.state()]++
	}
}

// Entry is a compaction in the queue.
type Entry struct {
	// Info is that of the first partition.
	Info
	Partitions int
	// Scheduled says that it waits for run_compaction, and not for a worker.
	Scheduled bool
}

// queueOrder has the states that an operator should see, the most pressing first.
var queueOrder = []State{Working, Failed, NotInitiated, Initiated, ReadyForCleaning}

// Queue returns the compactions that are under way, and each failure that no
// later compaction of its partition has followed, nor an overwrite or a drop.
func (r *Registry) Queue() []Entry {
	var entries []Entry
	tables := r.latest().Tables
	r.mu.Lock()
	for _, j := range r.jobs {
		if !slices.Contains(queueOrder, j.state()) || len(j.Parts) == 0 || j.outdated(tables.At(j.Table)) {
			continue
		}
		if history := j.ledger.history[j.series()]; !j.pending() && !j.completed() && history[len(history)-1] != j {
			continue
		}
		entries = append(entries, Entry{Info{
			ID: j.id, Table: j.Table, Partition: j.Parts[0].Partition, Type: Type(j.Type), State: j.state(), Initiator: j.Initiator,
			Pool: j.Pool, Worker: j.Worker, Enqueued: j.Enqueued, Started: j.Started, Error: j.Error,
		}, len(j.lastParts()), j.state() == Initiated && j.Hudi && !j.queued})
	}
	r.mu.Unlock()
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(slices.Index(queueOrder, a.State), slices.Index(queueOrder, b.State)), cmp.Compare(a.ID, b.ID))
	})
	return entries
}
