package compact

// An attempt has these steps:
//
//  1. The record says "working", and that the staging directory may exist.
//  2. The buckets are merged into the staging directory.
//  3. Once no reader lists the table, the record names the directories that are
//     about to be published.
//  4. The files are moved there and synced, and the staging directory goes.
//  5. One commit swaps the inputs for the outputs, if the inputs are all still
//     current, and with it the record forgets steps 1 and 3.
//
// Each record is durable before the next step. So whatever ends an attempt
// early, its record names all that it may have left, and none of that is in a
// file list. That is undone at once, or else by the cleaner or the next start,
// and always before the table is compacted or cleaned again. From step 3 on, an
// attempt cannot be cancelled.

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync/atomic"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// laneBytes is the least memory that is worth merging one more bucket with.
const laneBytes = 8 << 20

var errAborted = sqlerr.New(sqlerr.QueryCanceled, "it was aborted by ABORT COMPACTIONS")

// attempt is one execution of a job.
type attempt struct {
	cancel context.CancelCauseFunc
	// done is closed when it has ended, and err then says how.
	done chan struct{}
	err  error
	// version keeps the cleaner from the table's files of that version on.
	version state.Version
	// urgent says that a commit waits for it.
	urgent bool
	// contested says that it met readers that list the table.
	contested bool

	rows, rowsDone, buckets, bucketsDone atomic.Int64
	// overtaken counts the commits to its partitions since it began, and owed
	// the nanoseconds of work for which it has yet to give way.
	overtaken, owed atomic.Int64
}

func stagingDir(id ID) string { return hive.CompactionDir(int64(id)) }

// start begins an attempt at a pending job that has none. The attempt ends with
// the context, but the job then stays pending.
func (s *Service) start(ctx context.Context, j *job, worker string, urgent bool) (*attempt, error) {
	if s.ctx.Err() != nil {
		return nil, errShutdown
	}
	ctx, cancel := context.WithCancelCause(ctx)
	a := &attempt{cancel: cancel, done: make(chan struct{}), version: s.cfg.Txns.State().Version, urgent: urgent}
	s.dequeue(j)
	j.attempt, j.ledger.running[j] = a, true
	j.State, j.Worker, j.Started = string(Working), worker, s.cfg.Now().UTC()
	s.background.Go(func() {
		defer close(a.done)
		defer cancel(nil)
		defer context.AfterFunc(s.ctx, func() { cancel(errShutdown) })()
		limited, stop := context.WithTimeoutCause(ctx, s.cfg.WorkerTimeout,
			sqlerr.New(sqlerr.QueryCanceled, "it took longer than hive.compactor.worker.timeout (%s)", s.cfg.WorkerTimeout))
		defer stop()
		if a.err = s.execute(limited, j, a); limited.Err() != nil && errors.Is(a.err, limited.Err()) {
			a.err = context.Cause(limited)
		}
		s.conclude(j, a)
	})
	return a, nil
}

// execute tries again with fewer parts for as long as an overwrite overtakes one,
// and at the new place if a move overtakes them all.
func (s *Service) execute(ctx context.Context, j *job, a *attempt) error {
	for {
		if err := s.undoAttempts(ctx, j.ledger); err != nil {
			return err
		}
		s.mu.Lock()
		now := s.cfg.Txns.State()
		inputs := s.narrow(j, now.Tables.At(j.Table))
		s.mu.Unlock()
		if inputs == nil {
			return txn.ErrInputsReplaced
		}
		err := s.compact(ctx, j, a, now.Catalog.TableByID(j.Table), inputs)
		if err == nil {
			s.published(ctx, j, a)
			return nil
		}
		s.mu.Lock()
		if len(j.Publishing) == 0 {
			j.openGate()
		}
		if j.Staged {
			j.ledger.littered[j] = true
		}
		s.mu.Unlock()
		if undoErr := s.undoAttempts(context.WithoutCancel(ctx), j.ledger); undoErr != nil || !errors.Is(err, txn.ErrInputsReplaced) {
			return err
		}
	}
}

// record changes the record of a running job, and makes it durable.
func (s *Service) record(j *job, change func()) error {
	s.mu.Lock()
	change()
	err := s.save(j)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return s.sync()
}

func (s *Service) compact(ctx context.Context, j *job, a *attempt, t *catalog.Table, inputs [][]*manifest.File) (err error) {
	// No session's recovery reaches this goroutine.
	defer func() {
		if cause := recover(); cause != nil {
			err = sqlerr.New(sqlerr.InternalError, "could not compact table %q: %v", t.Name, cause)
		}
	}()
	dir, all := s.cfg.Dirs.Dir(t.ID), slices.Concat(inputs...)
	// A base would hide a foreign write with a lower id for good.
	if err := dir.Writable(ctx); err != nil {
		return err
	}
	if err := s.record(j, func() { j.Staged = true }); err != nil {
		return err
	}
	merged, err := s.merge(ctx, j, a, t, dir, inputs)
	if err != nil {
		return err
	}
	if err := s.shutGate(ctx, j, a); err != nil {
		return err
	}
	if !s.cfg.Txns.State().Tables.At(t.ID).Holds(all) {
		return txn.ErrInputsReplaced
	}
	targets, err := merged.Targets(ctx)
	if err == nil {
		err = dir.Own(ctx)
	}
	if err == nil {
		err = ctx.Err()
	}
	if err == nil {
		err = s.record(j, func() { j.Publishing = targets })
	}
	if err == nil {
		dir.Publishing(targets)
		err = merged.Publish(context.WithoutCancel(ctx))
	}
	if err != nil {
		return err
	}
	return s.commit(j, t, all, merged.Files)
}

func (s *Service) merge(ctx context.Context, j *job, a *attempt, t *catalog.Table, dir *tabledir.Dir, inputs [][]*manifest.File) (*write.Merged, error) {
	store, err := dir.Store(ctx)
	if err != nil {
		return nil, err
	}
	_, rows := measure(inputs...)
	var buckets int
	for _, files := range inputs {
		buckets += write.MergeBuckets(files)
	}
	a.rows.Store(rows)
	a.buckets.Store(int64(buckets))
	a.rowsDone.Store(0)
	a.bucketsDone.Store(0)
	lanes := max(1, min(runtime.GOMAXPROCS(0), buckets, int(s.cfg.MemoryBytes/laneBytes)))
	return write.Merge(ctx, write.MergeSpec{
		Table: t, Store: store, Inputs: inputs, Major: Type(j.Type) == Major, Staging: stagingDir(j.id),
		Lanes: lanes, FanIn: s.cfg.MaxDeltas, StripeBytes: max(s.cfg.MemoryBytes/int64(lanes), laneBytes),
		NewPacer: func() func(context.Context, int64) error { return s.newPacer(a) }, BucketDone: func() { a.bucketsDone.Add(1) },
	})
}

func (s *Service) commit(j *job, t *catalog.Table, inputs, outputs []*manifest.File) error {
	// Nothing else changes the record of a job that runs and has left nothing.
	s.mu.Lock()
	record := ended(j.Compaction, ReadyForCleaning, s.cfg.Now())
	s.mu.Unlock()
	record.Staged, record.Publishing = false, nil
	version, err := s.cfg.Txns.CommitCompaction(t, &state.Compaction{
		Table: record.Table, ID: record.ID, Operation: record.Type, Inputs: inputs, Outputs: outputs,
	}, record.Initiator, meta.PutCompaction{Compaction: &record})
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j.Compaction, j.committed, j.failure, j.ledger.ready[j] = record, version, nil, true
	for _, part := range j.Parts {
		if Type(j.Type) == Major {
			delete(j.ledger.aborted, part.Partition)
		}
	}
	s.detach(j)
	s.release(j)
	return nil
}

func (s *Service) detach(j *job) {
	j.attempt = nil
	delete(j.ledger.running, j)
	s.assign(j.ledger)
}

// conclude decides what becomes of a job whose attempt has ended.
func (s *Service) conclude(j *job, a *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.cfg.Log.With(zap.Int64("compaction", j.ID), zap.String("type", j.Type), zap.String("partition", j.series().partition))
	if t := s.cfg.Txns.State().Catalog.TableByID(j.Table); t != nil {
		log = log.With(zap.String("table", t.Name))
	}
	if a.err == nil {
		log.Debug("compacted", zap.Duration("duration", j.Ended.Sub(j.Started)))
		return
	}
	s.detach(j)
	switch {
	case errors.Is(a.err, errShutdown):
		s.broadcast()
	case errors.Is(a.err, hms.ErrListed):
		j.State, j.Worker = string(Initiated), ""
		s.note(j)
		s.enqueue(j)
	case errors.Is(a.err, errAborted):
		s.end(j, Aborted, a.err)
	case errors.Is(a.err, txn.ErrInputsReplaced) && !s.anyCurrent(j):
		s.end(j, Refused, a.err)
	case j.Hudi:
		// As in Hudi, the plan stands until it has been executed.
		log.Warn("a compaction failed; its plan is kept", zap.Error(a.err))
		j.State, j.Worker, j.failure, j.Error = string(Initiated), "", a.err, a.err.Error()
		if j.noteFailure(a.err, s.cfg.Now()); j.Shortage {
			s.watch(j.Table).whole = true
			signal(s.news)
		}
		s.note(j)
		s.broadcast()
	default:
		log.Warn("a compaction failed", zap.Error(a.err))
		j.noteFailure(a.err, s.cfg.Now())
		s.end(j, Failed, a.err)
	}
}

// anyCurrent reports whether a plan of several parts has one left to execute.
func (s *Service) anyCurrent(j *job) bool {
	return len(j.Parts) > 1 && s.narrow(j, s.cfg.Txns.State().Tables.At(j.Table)) != nil
}

// undoAttempts removes what attempts that did not commit have left in a table.
func (s *Service) undoAttempts(ctx context.Context, l *ledger) error {
	l.undoing.Lock()
	defer l.undoing.Unlock()
	s.mu.Lock()
	littered := slices.Collect(maps.Keys(l.littered))
	s.mu.Unlock()
	for _, j := range littered {
		if err := s.undo(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) undo(ctx context.Context, j *job) error {
	s.mu.Lock()
	published := j.Publishing
	s.mu.Unlock()
	if dir := s.cfg.Dirs.Dir(j.ledger.table); dir != nil {
		if err := dir.Withdraw(ctx, published, stagingDir(j.id)); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The record goes before that of any compaction that publishes the same names.
	j.Staged, j.Publishing = false, nil
	if err := s.save(j); err != nil {
		return err
	}
	delete(j.ledger.littered, j)
	j.openGate()
	return nil
}
