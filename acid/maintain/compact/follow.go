package compact

import (
	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
)

// follow takes the entries of the log, and tells the initiator what they have changed.
// It hears of a buffered commit when that is flushed.
func (r *Registry) follow(e *meta.Entry) error {
	if e.Effect == nil {
		return nil
	}
	for _, d := range e.Effect.Definitions {
		if d.Table != nil {
			r.watched.add(d.Table.ID)
		}
	}
	for i := range e.Effect.Outcomes {
		if o := &e.Effect.Outcomes[i]; o.Buffered == nil && o.Compaction == 0 {
			r.noteOutcome(o)
		}
	}
	return nil
}

func (r *Registry) noteOutcome(o *state.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.ledger(o.Table)
	if r.dropped(l) {
		r.retire(l)
		return
	}
	if o.FlushedThrough != 0 {
		l.flushed = r.now()
	}
	for i, f := range o.Added {
		if i > 0 && f.Partition == o.Added[i-1].Partition {
			continue
		}
		r.watched.add(o.Table, f.Partition)
		if running := l.pending[f.Partition]; running != nil && running.attempt != nil {
			commits := int64(1)
			if f.Flushed() {
				commits += int64(f.MaxWriteID - f.MinWriteID)
			}
			running.attempt.overtaken.Add(commits)
		}
	}
}

// Aborted counts a rollback against the partitions that it had changed.
func (r *Registry) Aborted(id catalog.ID, partitions []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	data := r.latest().Tables.At(id)
	for _, name := range partitions {
		if _, exists := data.Partitions.Get(name); exists {
			r.ledger(id).aborted[name]++
			r.watched.add(id, name)
		}
	}
}
