package compact

// An attempt is one publication (see tabledir): it merges the buckets into its staging
// directory, and its commit swaps the inputs for the outputs, if those are all still current.
//
// It publishes only while no reader that lists the table is inside its gate. An attempt
// that they keep out is undone and queued again, and the next has twice the patience.

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/acid/maintain/clean"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/hive"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/write"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const (
	// laneBytes is the least memory that is worth merging one more bucket with.
	laneBytes = 8 << 20
	// An attempt holds new readers back for firstPatience, and at most lastPatience.
	firstPatience = 5 * time.Second
	lastPatience  = time.Minute
)

var errAborted = sqlerr.New(sqlerr.QueryCanceled, "it was aborted by ABORT COMPACTIONS")

// executor makes attempts at jobs. It is safe for concurrent use.
type executor struct {
	// ctx ends when the service closes, which waits for what running counts.
	ctx     context.Context
	running sync.WaitGroup

	jobs        *Registry
	settings    Settings
	txns        *txn.Manager
	dirs        *tabledir.Registry
	listing     *hms.Gate
	cleaner     *clean.Cleaner
	log         *zap.Logger
	memoryBytes int64

	// callers counts the statements that only wait for a compaction.
	callers atomic.Int64
}

// attempt is one execution of a job.
type attempt struct {
	cancel context.CancelCauseFunc
	// done is closed when it has ended, and err then says how.
	done chan struct{}
	err  error
	// urgent says that a commit waits for it.
	urgent bool
	// contested says that it met readers that list the table.
	contested bool

	rows, rowsDone, buckets, bucketsDone atomic.Int64
	// overtaken counts the commits to its partitions since it began, and owed
	// the nanoseconds of work for which it has yet to give way.
	overtaken, owed atomic.Int64
}

// start begins an attempt at a pending job that has none, under the registry's lock.
// The attempt ends with the context, but the job then stays pending.
func (e *executor) start(ctx context.Context, j *job, worker string, urgent bool) (*attempt, error) {
	if e.ctx.Err() != nil {
		return nil, errShutdown
	}
	ctx, cancel := context.WithCancelCause(ctx)
	a := &attempt{cancel: cancel, done: make(chan struct{}), urgent: urgent}
	e.jobs.dequeue(j)
	j.attempt, j.State, j.Worker, j.Started = a, string(Working), worker, e.jobs.now().UTC()
	// The attempt's first announcement makes this durable.
	e.jobs.note(j)
	e.running.Go(func() {
		defer close(a.done)
		defer cancel(nil)
		defer context.AfterFunc(e.ctx, func() { cancel(errShutdown) })()
		limited, stop := context.WithTimeoutCause(ctx, e.settings.WorkerTimeout,
			sqlerr.New(sqlerr.QueryCanceled, "it took longer than hive.compactor.worker.timeout (%s)", e.settings.WorkerTimeout))
		defer stop()
		if a.err = e.execute(limited, j, a); limited.Err() != nil && errors.Is(a.err, limited.Err()) {
			a.err = context.Cause(limited)
		}
		e.conclude(j, a)
	})
	return a, nil
}

// execute tries again with fewer parts for as long as an overwrite overtakes one,
// and at the new place if a move overtakes them all.
func (e *executor) execute(ctx context.Context, j *job, a *attempt) error {
	for {
		e.jobs.mu.Lock()
		now := e.txns.State()
		inputs := e.jobs.narrow(j, now.Tables.At(j.Table))
		e.jobs.mu.Unlock()
		dir := e.dirs.Dir(j.ledger.table)
		if inputs == nil || dir == nil {
			return txn.ErrInputsReplaced
		}
		err := e.compact(ctx, j, a, now.Catalog.TableByID(j.ledger.table), dir, inputs)
		if errors.Is(err, tabledir.ErrDropped) {
			return txn.ErrInputsReplaced
		} else if !errors.Is(err, txn.ErrInputsReplaced) {
			return err
		}
	}
}

func (e *executor) compact(ctx context.Context, j *job, a *attempt, t *catalog.Table, dir *tabledir.Dir, inputs [][]*manifest.File) error {
	all, staging := slices.Concat(inputs...), hive.CompactionDir(int64(j.id))
	current := func() error {
		if !e.txns.State().Tables.At(t.ID).Holds(all) {
			return txn.ErrInputsReplaced
		}
		return nil
	}
	var record meta.Compaction
	var effect *state.Effect
	readmit := func() {}
	defer func() { readmit() }()
	err := dir.Publisher.Publish(ctx, tabledir.Publication{
		Staging: staging,
		Stage: func(ctx context.Context, store storage.Store) (*write.Merged, error) {
			if err := current(); err != nil {
				return nil, err
			}
			return e.merge(ctx, a, write.MergeSpec{Table: t, Store: store, Inputs: inputs, Major: j.kind == Major, DropDead: j.dropsDead, Staging: staging})
		},
		ExcludeReaders: func(ctx context.Context) (func(), error) {
			done, err := e.shutGate(ctx, j, a)
			return done, cmp.Or(err, current(), ctx.Err())
		},
		Commit: func(outputs []*manifest.File, with meta.Edit) (err error) {
			// Nothing else changes the record of a job that runs.
			e.jobs.mu.Lock()
			record = ended(j.Compaction, ReadyForCleaning, e.jobs.now())
			e.jobs.mu.Unlock()
			change := &state.Compaction{Table: t.ID, ID: record.ID, Operation: record.Type, Inputs: all, Outputs: outputs}
			if effect, err = e.txns.CommitCompaction(t, change, record.Initiator, meta.PutCompaction{Compaction: &record}, with); err == nil {
				readmit = e.listing.Shut(t.ID)
			}
			return err
		},
	})
	if err != nil {
		return err
	}
	e.jobs.committed(j, record, effect)
	// The cleaner uses the pause, since readers that were in the way may never make another.
	if a.contested && !e.cleaner.Manual() {
		e.cleaner.Try(ctx, t.ID)
	}
	return nil
}

// merge completes a spec with the limits of memory and processors, and runs it.
func (e *executor) merge(ctx context.Context, a *attempt, spec write.MergeSpec) (*write.Merged, error) {
	_, rows := measure(spec.Inputs...)
	var buckets int
	for _, files := range spec.Inputs {
		buckets += write.MergeBuckets(files)
	}
	a.rows.Store(rows)
	a.buckets.Store(int64(buckets))
	a.rowsDone.Store(0)
	a.bucketsDone.Store(0)
	spec.Lanes = max(1, min(runtime.GOMAXPROCS(0), buckets, int(e.memoryBytes/laneBytes)))
	spec.FanIn, spec.StripeBytes = e.settings.MaxDeltas, max(e.memoryBytes/int64(spec.Lanes), laneBytes)
	spec.NewPacer = func() func(context.Context, int64) error { return e.newPacer(a) }
	spec.BucketDone = func() { a.bucketsDone.Add(1) }
	return write.Merge(ctx, spec)
}

// shutGate comes before an attempt publishes. A commit does not wait for it.
func (e *executor) shutGate(ctx context.Context, j *job, a *attempt) (done func(), err error) {
	var patience time.Duration
	e.jobs.mu.Lock()
	if !a.urgent {
		patience = cmp.Or(j.patience, firstPatience)
		j.patience = min(2*patience, lastPatience)
	}
	e.jobs.mu.Unlock()
	a.contested = e.listed(j)
	return e.listing.Quiet(ctx, j.ledger.table, patience)
}

// listed reports whether the job's table has readers.
func (e *executor) listed(j *job) bool {
	n, _ := e.listing.Readers(j.ledger.table)
	return n > 0
}

// conclude decides what becomes of a job whose attempt has ended.
func (e *executor) conclude(j *job, a *attempt) {
	r := e.jobs
	r.mu.Lock()
	defer r.mu.Unlock()
	log := e.log.With(zap.Int64("compaction", j.ID), zap.String("type", j.Type), zap.String("partition", j.series().partition))
	if t := r.latest().Catalog.TableByID(j.Table); t != nil {
		log = log.With(zap.String("table", t.Name))
	}
	if a.err == nil {
		log.Debug("compacted", zap.Duration("duration", j.Ended.Sub(j.Started)))
		return
	}
	j.attempt = nil
	defer r.tidyIfDropped(j.ledger)
	switch {
	case errors.Is(a.err, errShutdown):
		r.broadcast()
	case errors.Is(a.err, hms.ErrListed):
		j.State, j.Worker = string(Initiated), ""
		r.note(j)
		r.enqueue(j)
	case errors.Is(a.err, errAborted):
		r.end(j, Aborted, a.err)
	case errors.Is(a.err, txn.ErrInputsReplaced) && !r.anyCurrent(j):
		r.end(j, Refused, a.err)
	case j.Hudi:
		// As in Hudi, the plan stands until it has been executed.
		log.Warn("a compaction failed; its plan is kept", zap.Error(a.err))
		j.State, j.Worker, j.failure, j.Error = string(Initiated), "", a.err, a.err.Error()
		if j.noteFailure(a.err, r.now()); j.Shortage {
			r.watched.add(j.Table)
		}
		r.note(j)
		r.broadcast()
	default:
		log.Warn("a compaction failed", zap.Error(a.err))
		j.noteFailure(a.err, r.now())
		r.end(j, Failed, a.err)
	}
}
