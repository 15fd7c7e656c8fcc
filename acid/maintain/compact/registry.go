package compact

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/maintain/clean"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
)

// defaultPool is the pool of a compaction for which nothing names one.
const defaultPool = "default"

// Registry has the compactions on record, and the queue of those that wait for a
// worker. Its exported methods are safe for concurrent use. The others are called
// under mu, unless they say otherwise.
type Registry struct {
	// ctx ends when the service closes.
	ctx      context.Context
	settings Settings
	meta     *meta.Store
	cleaner  *clean.Cleaner
	latest   func() *state.State
	now      func() time.Time
	watched  *watchlist

	// mu guards what follows, with every ledger and job. Records are handed to
	// the metadata store under it, which keeps them in order.
	mu      sync.Mutex
	lastID  ID
	jobs    map[ID]*job
	ledgers map[catalog.ID]*ledger
	// queue has the jobs that wait for a worker, oldest first.
	queue []*job
	// changed is closed, and replaced, when a job is queued or an attempt ends.
	changed chan struct{}
	// outcomes counts the jobs that have ended since the start.
	outcomes map[State]int64
}

// ledger is one table's compactions.
type ledger struct {
	table catalog.ID
	// history has all its jobs, oldest first.
	history map[series][]*job
	// pending has the one job that is to compact a partition.
	pending map[string]*job
	// aborted counts rollbacks, and baseRest follows the last major compaction, by partition.
	aborted  map[string]int
	baseRest map[string]rest
	// requests counts those that wait for their turn, ahead of the initiator.
	requests int
	// flushed is when the table's memtable was last flushed.
	flushed time.Time
	counted counted
}

func newRegistry(ctx context.Context, cfg *Config) *Registry {
	return &Registry{
		ctx: ctx, settings: cfg.Settings, meta: cfg.Meta, cleaner: cfg.Cleaner, latest: cfg.Txns.State, now: cfg.Now, watched: newWatchlist(),
		jobs: map[ID]*job{}, ledgers: map[catalog.ID]*ledger{}, changed: make(chan struct{}), outcomes: map[State]int64{},
	}
}

// load takes the stored records in. What was in flight goes to the workers, whoever had been executing it.
func (r *Registry) load() error {
	records, lastID, err := r.meta.LoadCompactions()
	if err != nil {
		return err
	}
	slices.SortFunc(records, func(a, b *meta.Compaction) int { return cmp.Compare(a.ID, b.ID) })
	r.mu.Lock()
	defer r.mu.Unlock()
	r.lastID = ID(lastID)
	for _, record := range records {
		switch j := r.enter(*record); {
		case j.state() == Working, j.state() == Initiated && !j.Hudi:
			r.enqueue(j)
		case j.state() == ReadyForCleaning:
			r.awaitCleaning(j, 0, 0)
		}
	}
	for _, l := range r.ledgers {
		r.tidyIfDropped(l)
	}
	return nil
}

func (r *Registry) ledger(id catalog.ID) *ledger {
	if r.ledgers[id] == nil {
		r.ledgers[id] = &ledger{table: id, history: map[series][]*job{}, pending: map[string]*job{}, aborted: map[string]int{}, baseRest: map[string]rest{}}
	}
	return r.ledgers[id]
}

func (r *Registry) dropped(l *ledger) bool { return r.latest().Catalog.TableByID(l.table) == nil }

// retire ends the compactions of a dropped table.
func (r *Registry) retire(l *ledger) {
	for _, j := range l.pending {
		if j.attempt != nil {
			j.attempt.cancel(txn.ErrInputsReplaced)
		} else {
			r.end(j, Refused, txn.ErrInputsReplaced)
		}
	}
	r.tidyIfDropped(l)
}

// tidyIfDropped forgets the ended jobs of a dropped table, once the cleaner has been there.
func (r *Registry) tidyIfDropped(l *ledger) {
	if !r.dropped(l) {
		return
	}
	r.cleaner.After(l.table, 0, 0, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, j := range l.pending {
			if j.attempt == nil {
				r.end(j, Refused, txn.ErrInputsReplaced)
			}
		}
		if r.forgetMissing(l); len(l.history) == 0 && l.requests == 0 && r.ledgers[l.table] == l {
			delete(r.ledgers, l.table)
		}
	})
}

// tidyAll drops what is kept about tables and partitions that are gone. It takes mu.
func (r *Registry) tidyAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.ledgers {
		r.forgetMissing(l)
		r.tidyIfDropped(l)
	}
}

// committed ends a job whose output is in the file list. It takes mu.
func (r *Registry) committed(j *job, record meta.Compaction, effect *state.Effect) {
	r.mu.Lock()
	defer r.mu.Unlock()
	j.Compaction, j.failure, j.attempt = record, nil, nil
	for _, part := range j.Parts {
		if j.kind == Major {
			delete(j.ledger.aborted, part.Partition)
			j.ledger.baseRest[part.Partition] = j.rest(majorRestFactor)
		}
	}
	added := effect.Version
	for _, f := range effect.Outcomes[0].Obsolete {
		added = min(added, f.Added)
	}
	r.awaitCleaning(j, added, effect.Version)
	r.release(j)
	r.tidyIfDropped(j.ledger)
}

// awaitCleaning lets a job succeed once its inputs, which lived between those versions, are not read any more.
func (r *Registry) awaitCleaning(j *job, added, removed state.Version) {
	r.cleaner.After(j.Table, added, removed, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.jobs[j.id] == j {
			j.State = string(Succeeded)
			r.note(j)
			r.trim(j.ledger, j.series())
		}
	})
}

// enter adds a job to the indexes.
func (r *Registry) enter(record meta.Compaction) *job {
	j := &job{Compaction: record, id: ID(record.ID), kind: Type(record.Type), ledger: r.ledger(record.Table)}
	r.jobs[j.id] = j
	j.ledger.history[j.series()] = append(j.ledger.history[j.series()], j)
	for _, part := range j.Parts {
		if j.pending() {
			j.ledger.pending[part.Partition] = j
		}
	}
	return j
}

// create records a new compaction. It is durable after sync.
func (r *Registry) create(t *subject, record meta.Compaction) (*job, error) {
	if r.ctx.Err() != nil {
		return nil, errShutdown
	}
	record.ID, record.Table, record.Version = int64(r.lastID+1), t.ID, t.version
	record.Pool, record.Enqueued = cmp.Or(record.Pool, t.policy.Pool, r.settings.Pool, defaultPool), r.now().UTC()
	record.State = cmp.Or(record.State, string(Initiated))
	if err := r.meta.Defer(meta.PutCompaction{Compaction: &record, New: true}); err != nil {
		return nil, err
	}
	r.lastID++
	j := r.enter(record)
	if r.dropped(j.ledger) {
		r.retire(j.ledger)
	}
	r.trim(j.ledger, j.series())
	return j, nil
}

// note hands over a job's record. It is durable after sync.
func (r *Registry) note(j *job) {
	// A store that refuses it has stopped, and says so to every writer.
	_ = r.meta.Defer(meta.PutCompaction{Compaction: &j.Compaction})
}

// sync makes the records that have been handed over durable. It is called without mu.
func (r *Registry) sync() error { return r.meta.Certain(r.meta.Sync()) }

func (r *Registry) broadcast() {
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *Registry) enqueue(j *job) {
	if !j.queued && j.attempt == nil && j.pending() {
		j.queued, r.queue = true, append(r.queue, j)
		r.broadcast()
	}
}

func (r *Registry) dequeue(j *job) {
	if j.queued {
		i := slices.Index(r.queue, j)
		j.queued, r.queue = false, slices.Delete(r.queue, i, i+1)
	}
}

// end ends a pending job that did not commit.
func (r *Registry) end(j *job, outcome State, why error) {
	j.Compaction = ended(j.Compaction, outcome, r.now())
	j.failure, j.Error = why, why.Error()
	r.note(j)
	r.release(j)
}

// release frees the partitions of a job that has ended for other plans.
func (r *Registry) release(j *job) {
	r.countOutcome(j)
	r.dequeue(j)
	j.ledger.counted = counted{}
	for _, part := range j.Parts {
		r.releasePart(j, part.Partition)
	}
	r.trim(j.ledger, j.series())
	r.broadcast()
}

func (r *Registry) releasePart(j *job, partition string) {
	if j.ledger.pending[partition] == j {
		delete(j.ledger.pending, partition)
		r.watched.add(j.Table, partition)
	}
}

// trim forgets the oldest ended jobs of a series. It leaves what the initiator
// and Hudi's triggers go by: the last success, and enough failures to stop at.
func (r *Registry) trim(l *ledger, key series) {
	room := map[State]int{
		Succeeded: max(r.settings.KeepSucceeded, 1), Failed: max(r.settings.KeepFailed, r.settings.FailureLimit),
		NotInitiated: max(r.settings.KeepNotInitiated, 1), Refused: r.settings.KeepFailed, Aborted: r.settings.KeepFailed,
	}
	if key.hudi {
		room[Succeeded] = keepPlans
	}
	for _, j := range slices.Backward(slices.Clone(l.history[key])) {
		if left, bounded := room[j.state()]; left > 0 {
			room[j.state()]--
		} else if bounded {
			r.forget(j)
		}
	}
}

// forget removes the record of a job that has ended.
func (r *Registry) forget(j *job) {
	l, key := j.ledger, j.series()
	if j.pending() || j.attempt != nil {
		return
	}
	// A store that refuses this has stopped, and the next start finds the record.
	_ = r.meta.Defer(meta.ForgetCompaction{Table: j.Table, ID: j.ID})
	delete(r.jobs, j.id)
	if l.history[key] = slices.DeleteFunc(l.history[key], func(other *job) bool { return other == j }); len(l.history[key]) == 0 {
		delete(l.history, key)
	}
}

// forgetMissing drops what is kept about partitions that no longer exist.
func (r *Registry) forgetMissing(l *ledger) {
	data, dropped := r.latest().Tables.At(l.table), r.dropped(l)
	missing := func(partition string) bool {
		_, exists := data.Partitions.Get(partition)
		return dropped || partition != "" && !exists
	}
	for key, jobs := range l.history {
		if missing(key.partition) {
			for _, j := range slices.Clone(jobs) {
				r.forget(j)
			}
		}
	}
	maps.DeleteFunc(l.aborted, func(partition string, _ int) bool { return missing(partition) })
	maps.DeleteFunc(l.baseRest, func(partition string, _ rest) bool { return missing(partition) })
}

// narrow drops from a pending job the parts whose inputs are no longer current,
// and returns the inputs of the others.
func (r *Registry) narrow(j *job, data state.Table) (inputs [][]*manifest.File) {
	var parts []meta.CompactionPart
	for _, part := range j.Parts {
		if files := inputsOf(part, data); files != nil {
			parts, inputs = append(parts, part), append(inputs, files)
		} else {
			r.releasePart(j, part.Partition)
		}
	}
	if len(parts) > 0 && len(parts) < len(j.Parts) {
		j.Parts = parts
		r.note(j)
	}
	return inputs
}

// rival returns the job that is to compact a partition, or nil. A plan that an
// overwrite has overtaken there makes way.
func (r *Registry) rival(t *subject, partition string) *job {
	l := r.ledger(t.ID)
	j := l.pending[partition]
	if j == nil || j.attempt != nil {
		return j
	}
	if p, exists := t.data.Partitions.Get(partition); exists && p.Since <= j.checked && j.checked > 0 {
		return j
	}
	if j.checked = t.version; r.narrow(j, t.data) == nil {
		r.end(j, Refused, txn.ErrInputsReplaced)
	}
	return l.pending[partition]
}

// anyCurrent reports whether a plan of several parts has one left to execute.
func (r *Registry) anyCurrent(j *job) bool {
	return len(j.Parts) > 1 && r.narrow(j, r.latest().Tables.At(j.Table)) != nil
}

// adopt hands the workers a plan that waits for execute, or at an interval one
// that has failed. It reports whether to come back, for one that met a shortage.
func (r *Registry) adopt(plan *job, periodic bool) (again bool) {
	if plan.pausing(r.now()) {
		return true
	}
	if plan.failure == nil || plan.Shortage || periodic {
		r.enqueue(plan)
	}
	return false
}
