package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/policy"
	"acidgate/acid/hms"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/cache"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// Config is what a Service works with.
type Config struct {
	Settings
	Meta  *meta.Store
	Dirs  *tabledir.Registry
	Txns  *txn.Manager
	Cache *cache.Cache
	// Listing has the readers that list directories.
	Listing *hms.Gate
	Log     *zap.Logger
	Now     func() time.Time
	// MemoryBytes is about what one compaction may buffer.
	MemoryBytes int64
	// ManualCleaning keeps the cleaner from running by itself.
	ManualCleaning bool
}

// Service owns all compactions, and the cleaner. It is safe for concurrent use.
type Service struct {
	cfg Config
	// ctx ends with Close, which waits for what background counts.
	ctx        context.Context
	stop       context.CancelCauseFunc
	background sync.WaitGroup
	// callers counts the statements that only wait for a compaction.
	callers atomic.Int64
	// cleaning has, for each table that is being cleaned, a channel that closes at the end.
	cleaning sync.Map
	// news wakes the initiator, and chores the cleaner.
	news, chores chan struct{}

	// mu guards what follows, with every ledger and job. Records are handed to
	// the metadata store under it, which keeps them in order.
	mu      sync.Mutex
	lastID  ID
	jobs    map[ID]*job
	ledgers map[catalog.ID]*ledger
	// queue has the jobs that wait for a worker, oldest first.
	queue []*job
	// watched is what the initiator has yet to look at.
	watched map[catalog.ID]*watch
	// untidy has the tables that hold something for the cleaner.
	untidy map[catalog.ID]bool
	// changed is closed, and replaced, when a job is queued or an attempt ends.
	changed chan struct{}
	// outcomes counts the jobs that have ended since the start.
	outcomes map[State]int64
}

var errShutdown = sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")

// Start loads the plans, undoes what interrupted ones left in tables'
// directories, and starts the initiator, the workers and the cleaner.
func Start(cfg Config) (*Service, error) {
	records, lastID, err := cfg.Meta.LoadCompactions()
	if err != nil {
		return nil, err
	}
	s := &Service{
		cfg: cfg, news: make(chan struct{}, 1), chores: make(chan struct{}, 1), lastID: ID(lastID),
		jobs: map[ID]*job{}, ledgers: map[catalog.ID]*ledger{}, watched: map[catalog.ID]*watch{},
		untidy: map[catalog.ID]bool{}, changed: make(chan struct{}),
	}
	s.ctx, s.stop = context.WithCancelCause(context.Background())
	slices.SortFunc(records, func(a, b *meta.Compaction) int { return cmp.Compare(a.ID, b.ID) })
	for _, record := range records {
		s.restore(record)
	}
	for _, l := range s.ledgers {
		// The cleaner sees to remote stores, for which a start does not wait.
		if cfg.Dirs.Volume(l.table) != "" {
			continue
		}
		if err := s.undoAttempts(s.ctx, l); err != nil {
			cfg.Log.Warn("could not undo an interrupted compaction; will try again", zap.Error(err))
		}
	}
	if _, err := cfg.Meta.Subscribe(meta.Latest, s.follow); err != nil {
		return nil, err
	}

	s.background.Go(s.initiate)
	s.background.Go(s.watchReaders)
	s.startWorkers(defaultPool, cfg.Workers)
	for pool, workers := range cfg.Pools {
		s.startWorkers(pool, workers)
	}
	if !cfg.ManualCleaning {
		s.background.Go(s.keepClean)
	}
	return s, nil
}

// restore takes a stored record in. What was in flight goes to the workers,
// whoever had been executing it.
func (s *Service) restore(record *meta.Compaction) {
	j := s.enter(*record)
	l := j.ledger
	if j.Staged {
		l.littered[j] = true
	}
	if len(j.Publishing) > 0 {
		j.reopen = s.cfg.Listing.Shut(l.table)
	}
	switch j.state() {
	case Working:
		s.enqueue(j)
	case Initiated:
		if !j.Hudi {
			s.enqueue(j)
		}
	case ReadyForCleaning:
		l.ready[j] = true
	}
	s.untidy[l.table] = true
}

// Close interrupts the compactions that are running, which the next start picks
// up, and waits for them. One that has begun to publish is finished.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop(errShutdown)
	s.mu.Unlock()
	s.background.Wait()
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (s *Service) broadcast() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// sync makes the records that have been handed over durable.
func (s *Service) sync() error {
	return s.cfg.Meta.Certain(s.cfg.Meta.Sync())
}

// subject is a table at the moment from which plans are made.
type subject struct {
	*catalog.Table
	policy  policy.Policy
	data    state.Table
	version state.Version
	// open is a write id below which data has every commit that there will be.
	open manifest.WriteID
	// flushed says that the table's buffer was flushed for this plan.
	flushed bool
	// patient says that only the commits which a plan can take in count for Hudi's trigger.
	patient bool
}

// lookUp returns the latest committed state of a table that can be compacted.
func (s *Service) lookUp(t *catalog.Table) (*subject, error) {
	switch {
	case !t.IsTable():
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is not a table", t.Name)
	case !t.Transactional:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "cannot compact table %q: it is not transactional", t.Name)
	}
	// An id is closed after its commit is visible, so the state is read second.
	var open manifest.WriteID
	if dir := s.cfg.Dirs.Dir(t.ID); dir != nil {
		open = dir.LowestOpen()
	}
	now := s.cfg.Txns.State()
	committed := now.Catalog.TableByID(t.ID)
	if committed == nil {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot compact table %q: it has been dropped, or its creation has not committed", t.Name)
	}
	p, err := policy.Of(committed, s.cfg.Thresholds)
	data := now.Tables.At(t.ID)
	return &subject{Table: committed, policy: p, data: data, version: now.Version, open: min(open, data.Buffer.First())}, err
}

// refresh moves a subject to the latest state. Under mu, that holds the output
// of every compaction that is no longer pending.
func (s *Service) refresh(t *subject) {
	now := s.cfg.Txns.State()
	t.data, t.version = now.Tables.At(t.ID), now.Version
}

// describe names a partition in messages.
func (t *subject) describe(partition string) string {
	if partition == "" {
		return fmt.Sprintf("table %q", t.Name)
	}
	return fmt.Sprintf("partition %q of table %q", partition, t.Name)
}

// AfterCommit does what Hudi's rules leave to a commit.
func (s *Service) AfterCommit(ctx context.Context, effect *state.Effect) (warnings []*sqlerr.Error) {
	for i := range effect.Outcomes {
		o := &effect.Outcomes[i]
		t := s.cfg.Txns.State().Catalog.TableByID(o.Table)
		if t == nil || !t.Transactional || len(o.Added) == 0 && o.Buffered == nil {
			continue
		}
		if err := s.afterCommit(ctx, t, effect.User); err != nil && !errors.Is(err, hms.ErrListed) {
			warnings = append(warnings, sqlerr.New(sqlerr.Warning, "the commit succeeded, but compacting table %q after it failed: %w", t.Name, err).
				WithHint("The next commit to the table tries again."))
		}
	}
	return warnings
}

// follow takes the entries of the log, and wakes the initiator and the cleaner.
func (s *Service) follow(e *meta.Entry) error {
	if e.Effect != nil {
		s.noteCommit(e.Effect)
	}
	return nil
}

func (s *Service) noteCommit(effect *state.Effect) {
	s.mu.Lock()
	defer s.mu.Unlock()
	news := len(effect.Definitions) > 0
	for _, d := range effect.Definitions {
		if d.Table != nil {
			s.watch(d.Table.ID).whole = true
		}
	}
	for i := range effect.Outcomes {
		o := &effect.Outcomes[i]
		if o.Compaction != 0 {
			continue
		}
		l := s.ledger(o.Table)
		if s.dropped(l) {
			s.retire(l)
			continue
		}
		// The initiator and the cleaner hear of a buffered commit when it is flushed.
		if l.commits++; o.Buffered != nil {
			continue
		}
		if l.commits >= l.pruneAt {
			l.prune, l.pruneAt = true, l.commits+pruneEvery
			s.assign(l)
		}
		news = true
		w := s.watch(o.Table)
		for j, f := range o.Added {
			if j > 0 && f.Partition == o.Added[j-1].Partition {
				continue
			}
			w.partitions[f.Partition] = true
			if running := l.pending[f.Partition]; running != nil && running.attempt != nil {
				running.attempt.overtaken.Add(1)
			}
		}
	}
	if news {
		signal(s.news)
	}
}

// Aborted counts a rollback against the partitions that it had changed.
func (s *Service) Aborted(id catalog.ID, partitions []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	data := s.cfg.Txns.State().Tables.At(id)
	for _, name := range partitions {
		if _, exists := data.Partitions.Get(name); exists {
			s.ledger(id).aborted[name]++
			s.watch(id).partitions[name] = true
			signal(s.news)
		}
	}
}
