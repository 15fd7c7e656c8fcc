package compact

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/txn"
)

// ID names a compaction. It is never reused.
type ID int64

// Type is a kind of compaction.
type Type string

// The types.
const (
	// Minor merges deltas into one delta and one delete delta.
	Minor Type = "MINOR"
	// Major merges everything into a base.
	Major Type = "MAJOR"
)

// State is how far a compaction has come.
type State string

// The states, as Hive spells them.
const (
	Initiated State = "initiated"
	Working   State = "working"
	// ReadyForCleaning has committed, and its inputs are still there.
	ReadyForCleaning State = "ready for cleaning"
	Succeeded        State = "succeeded"
	Failed           State = "failed"
	// NotInitiated says that the initiator has given up on a partition.
	NotInitiated State = "did not initiate"
	// Refused was overtaken by an overwrite, a drop or a wider plan.
	Refused State = "refused"
	Aborted State = "aborted"
)

// keepPlans is how many completed plans of Hudi's a table keeps on record,
// which is show_compaction's default limit.
const keepPlans = 20

// job is a compaction, and what this process knows of it.
type job struct {
	meta.Compaction
	// id and ledger never change, so they are read without the lock.
	id     ID
	ledger *ledger
	queued bool
	// attempt is the execution under way, if any.
	attempt *attempt
	// failure is why the last attempt failed.
	failure error
	// failed is when it last met a shortage, and retryPause how long the next attempt waits.
	failed     time.Time
	retryPause time.Duration
	// checked is a version in which its inputs were current, or 0.
	checked state.Version
	// committed is the version that made its inputs obsolete, or 0 if that was
	// before the start.
	committed state.Version
	// patience is how long the next attempt waits for readers that list the table,
	// and reopen lets them in again. It is set while they must stay out.
	patience time.Duration
	reopen   func()
}

func (j *job) state() State { return State(j.State) }

func (j *job) pending() bool { return j.state() == Initiated || j.state() == Working }

func (j *job) completed() bool { return j.state() == ReadyForCleaning || j.state() == Succeeded }

// series is the compactions that are kept on record together: a table's plans
// by Hudi's rules, or the others of one partition.
type series struct {
	hudi      bool
	partition string
}

func (j *job) series() series {
	if j.Hudi {
		return series{hudi: true}
	}
	return series{partition: j.Parts[0].Partition}
}

// ledger is one table's compactions.
type ledger struct {
	table catalog.ID
	// history has all its jobs, oldest first.
	history map[series][]*job
	// pending has the one job that is to compact a partition.
	pending map[string]*job
	// running jobs have an attempt, littered ones may have left files behind,
	// and ready ones wait for their inputs to be removed.
	running, littered, ready map[*job]bool
	// aborted counts rollbacks, by partition.
	aborted map[string]int
	// requests counts those that wait for their turn, ahead of the initiator.
	requests int
	// commits counts from the start, and prune says that they have reached pruneAt.
	commits, pruneAt int
	prune            bool

	// undoing is held while littered jobs are undone.
	undoing sync.Mutex
	// settled belongs to the cleaner, and says how far it has pruned.
	settled manifest.WriteID
	// keptOut is since when readers that list the table have kept the cleaner out.
	keptOut time.Time
}

func (s *Service) ledger(id catalog.ID) *ledger {
	if s.ledgers[id] == nil {
		s.ledgers[id] = &ledger{
			table: id, history: map[series][]*job{}, pending: map[string]*job{},
			running: map[*job]bool{}, littered: map[*job]bool{}, ready: map[*job]bool{}, aborted: map[string]int{},
		}
	}
	return s.ledgers[id]
}

func (s *Service) dropped(l *ledger) bool {
	return s.cfg.Txns.State().Catalog.TableByID(l.table) == nil
}

// assign hands a ledger to the cleaner.
func (s *Service) assign(l *ledger) {
	s.untidy[l.table] = true
	signal(s.chores)
}

// retire ends the compactions of a dropped table.
func (s *Service) retire(l *ledger) {
	for _, j := range l.pending {
		if j.attempt != nil {
			j.attempt.cancel(txn.ErrInputsReplaced)
		} else {
			s.end(j, Refused, txn.ErrInputsReplaced)
		}
	}
	s.assign(l)
}

// enter adds a job to the indexes.
func (s *Service) enter(record meta.Compaction) *job {
	j := &job{Compaction: record, id: ID(record.ID), ledger: s.ledger(record.Table)}
	s.jobs[j.id] = j
	j.ledger.history[j.series()] = append(j.ledger.history[j.series()], j)
	for _, part := range j.Parts {
		if j.pending() {
			j.ledger.pending[part.Partition] = j
		}
	}
	return j
}

// create records a new compaction. It is durable after sync.
func (s *Service) create(t *subject, record meta.Compaction) (*job, error) {
	if s.ctx.Err() != nil {
		return nil, errShutdown
	}
	record.ID, record.Table, record.Version = int64(s.lastID+1), t.ID, t.version
	record.Pool, record.Enqueued = cmp.Or(record.Pool, t.policy.Pool, s.cfg.Pool, defaultPool), s.cfg.Now().UTC()
	record.State = cmp.Or(record.State, string(Initiated))
	if err := s.cfg.Meta.Defer(meta.PutCompaction{Compaction: &record, New: true}); err != nil {
		return nil, err
	}
	s.lastID++
	j := s.enter(record)
	if s.dropped(j.ledger) {
		s.retire(j.ledger)
	}
	s.trim(j.ledger, j.series())
	return j, nil
}

// save hands over a job's record. It is durable after sync.
func (s *Service) save(j *job) error {
	return s.cfg.Meta.Defer(meta.PutCompaction{Compaction: &j.Compaction})
}

// note saves a change that recovery can do without.
func (s *Service) note(j *job) {
	// A store that refuses it has stopped, and says so to every writer.
	_ = s.save(j)
}

func (s *Service) enqueue(j *job) {
	if !j.queued && j.attempt == nil && j.pending() {
		j.queued, s.queue = true, append(s.queue, j)
		s.broadcast()
	}
}

func (s *Service) dequeue(j *job) {
	if j.queued {
		i := slices.Index(s.queue, j)
		j.queued, s.queue = false, slices.Delete(s.queue, i, i+1)
	}
}

// ended returns a record as it is once its compaction has ended.
func ended(record meta.Compaction, outcome State, at time.Time) meta.Compaction {
	record.State, record.Ended, record.Error = string(outcome), at.UTC(), ""
	record.Shortage = record.Shortage && outcome == Failed
	record.Parts = slices.Clone(record.Parts)
	for i := range record.Parts {
		record.Parts[i].Inputs = nil
	}
	return record
}

// end ends a pending job that did not commit.
func (s *Service) end(j *job, outcome State, why error) {
	j.Compaction = ended(j.Compaction, outcome, s.cfg.Now())
	j.failure, j.Error = why, why.Error()
	s.note(j)
	s.release(j)
}

// release frees the partitions of a job that has ended for other plans.
func (s *Service) release(j *job) {
	s.countOutcome(j)
	s.dequeue(j)
	for _, part := range j.Parts {
		s.releasePart(j, part.Partition)
	}
	s.trim(j.ledger, j.series())
	s.broadcast()
}

func (s *Service) releasePart(j *job, partition string) {
	if j.ledger.pending[partition] == j {
		delete(j.ledger.pending, partition)
		s.watch(j.Table).partitions[partition] = true
		signal(s.news)
	}
}

// trim forgets the oldest ended jobs of a series. It leaves what the initiator
// and Hudi's triggers go by: the last success, and enough failures to stop at.
func (s *Service) trim(l *ledger, key series) {
	room := map[State]int{
		Succeeded: max(s.cfg.KeepSucceeded, 1), Failed: max(s.cfg.KeepFailed, s.cfg.FailureLimit),
		NotInitiated: max(s.cfg.KeepNotInitiated, 1), Refused: s.cfg.KeepFailed, Aborted: s.cfg.KeepFailed,
	}
	if key.hudi {
		room[Succeeded] = keepPlans
	}
	for _, j := range slices.Backward(slices.Clone(l.history[key])) {
		if left, bounded := room[j.state()]; left > 0 {
			room[j.state()]--
		} else if bounded {
			s.forget(j)
		}
	}
}

// forget removes the record of a job that has ended, unless it is still the
// record of files to remove.
func (s *Service) forget(j *job) {
	l, key := j.ledger, j.series()
	if j.pending() || j.Staged || j.attempt != nil {
		return
	}
	// A store that refuses this has stopped, and the next start finds the record.
	_ = s.cfg.Meta.Defer(meta.ForgetCompaction{Table: j.Table, ID: j.ID})
	delete(s.jobs, j.id)
	delete(l.ready, j)
	if l.history[key] = slices.DeleteFunc(l.history[key], func(other *job) bool { return other == j }); len(l.history[key]) == 0 {
		delete(l.history, key)
	}
}

// forgetMissing drops what is kept about partitions that no longer exist.
func (s *Service) forgetMissing(l *ledger) {
	data, dropped := s.cfg.Txns.State().Tables.At(l.table), s.dropped(l)
	missing := func(partition string) bool {
		_, exists := data.Partitions.Get(partition)
		return dropped || partition != "" && !exists
	}
	for key, jobs := range l.history {
		if missing(key.partition) {
			for _, j := range slices.Clone(jobs) {
				s.forget(j)
			}
		}
	}
	for partition := range l.aborted {
		if missing(partition) {
			delete(l.aborted, partition)
		}
	}
}
