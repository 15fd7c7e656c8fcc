// Package compact keeps tables' directories few and small: it plans compactions,
// and executes them.
//
// A plan is stored before it runs, and fixes the directories that it covers. No range
// or base that it makes spans an open write id. Compaction keeps row ids and takes no
// lock, so readers and writers never notice it. A plan commits only if all its inputs
// are still current, and one that a crash interrupts is undone and then executed again.
//
// Plans come from a request, from Hive's initiator, or from Hudi's rules, and are kept
// in the Registry. The executor carries them out for a worker, a caller or a commit.
package compact

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog/policy"
	"acidgate/acid/hms"
	"acidgate/acid/maintain/clean"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/tabledir"
	"acidgate/acid/txn"
	"acidgate/sql/sqlerr"
)

// Config is what a Service works with.
type Config struct {
	Settings
	Meta    *meta.Store
	Dirs    *tabledir.Registry
	Txns    *txn.Manager
	Cleaner *clean.Cleaner
	// Listing has the readers that list directories.
	Listing *hms.Gate
	Log     *zap.Logger
	Now     func() time.Time
	// MemoryBytes is about what one compaction may hold in memory.
	MemoryBytes int64
}

// Service runs the parts of the compactor, and takes requests. It is safe for concurrent use.
type Service struct {
	jobs     *Registry
	planner  *planner
	executor *executor
	hudi     *hudiRules
	stop     context.CancelCauseFunc
}

var errShutdown = sqlerr.New(sqlerr.AdminShutdown, "the server is shutting down")

// Start loads the plans, and starts the initiator and the workers.
func Start(cfg Config) (*Service, error) {
	ctx, stop := context.WithCancelCause(context.Background())
	jobs := newRegistry(ctx, &cfg)
	s := &Service{
		jobs: jobs, stop: stop,
		planner: &planner{txns: cfg.Txns, dirs: cfg.Dirs, thresholds: cfg.Thresholds},
		executor: &executor{
			ctx: ctx, jobs: jobs, settings: cfg.Settings, txns: cfg.Txns, dirs: cfg.Dirs, listing: cfg.Listing, cleaner: cfg.Cleaner,
			log: cfg.Log, memoryBytes: cfg.MemoryBytes,
		},
	}
	s.hudi = &hudiRules{jobs: jobs, planner: s.planner, executor: s.executor, meta: cfg.Meta}
	err := jobs.load()
	if err == nil {
		_, err = cfg.Meta.Subscribe(meta.Latest, jobs.follow)
	}
	if err != nil {
		stop(err)
		return nil, err
	}
	in := &initiator{ctx: ctx, jobs: jobs, planner: s.planner, hudi: s.hudi, settings: cfg.Settings, log: cfg.Log}
	s.executor.running.Go(in.run)
	s.executor.startWorkers()
	return s, nil
}

// Close interrupts the compactions that are running, which the next start picks
// up, and waits for them. One that has begun to publish is finished.
func (s *Service) Close() {
	s.jobs.mu.Lock()
	s.stop(errShutdown)
	s.jobs.mu.Unlock()
	s.executor.running.Wait()
}

// Registry returns the compactions on record.
func (s *Service) Registry() *Registry { return s.jobs }

// AfterCommit does what Hudi's rules leave to a commit.
func (s *Service) AfterCommit(ctx context.Context, effect *state.Effect) (warnings []*sqlerr.Error) {
	for i := range effect.Outcomes {
		o := &effect.Outcomes[i]
		t := s.jobs.latest().Catalog.TableByID(o.Table)
		if t == nil || !t.Transactional || len(o.Added) == 0 && o.Buffered == nil || !policy.FollowsHudi(t) {
			continue
		}
		if err := s.hudi.afterCommit(ctx, t, effect.User, o.Buffered != nil); err != nil && !errors.Is(err, hms.ErrListed) {
			warnings = append(warnings, sqlerr.New(sqlerr.Warning, "the commit succeeded, but compacting table %q after it failed: %w", t.Name, err).
				WithHint("The next commit to the table tries again."))
		}
	}
	return warnings
}
