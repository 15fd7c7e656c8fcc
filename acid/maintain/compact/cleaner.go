package compact

// The cleaner.
//
// It removes the files that no snapshot needs: those that left a file list, and
// those of write ids and compactions that aborted. It removes recorded paths, and
// leaves the rest to the directory's Sweep, which wants proof. A record is
// dropped after its files, so work that fails or is interrupted is done again.

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/hms"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/txn"
)

const (
	// keepEvents is how many commits a table's timeline keeps.
	keepEvents = 1000
	// pruneEvery is how many commits to a table pass between prunings.
	pruneEvery = 256
)

// keepClean hands the work out, until the service closes. Local disk and each
// remote volume have a goroutine each, so one that is down delays no other.
func (s *Service) keepClean() {
	lanes := map[string]chan struct{}{}
	for {
		for volume := range s.untidyTables() {
			if lanes[volume] == nil {
				work := make(chan struct{}, 1)
				lanes[volume] = work
				s.background.Go(func() { s.keepVolumeClean(volume, work) })
			}
			signal(lanes[volume])
		}
		select {
		case <-s.ctx.Done():
			return
		case <-s.cfg.Dirs.Work():
		case <-s.chores:
		}
	}
}

func (s *Service) keepVolumeClean(volume string, work <-chan struct{}) {
	var logged string
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-work:
		}
		err := s.cleanTables(s.ctx, s.untidyTables()[volume])
		if err == nil {
			logged = ""
			continue
		}
		if s.ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			s.cfg.Log.Warn("could not remove obsolete files; will try again", zap.Error(err))
		}
		select {
		case <-s.ctx.Done():
		case <-time.After(s.cfg.CleanerInterval):
			// The tables may have gone to another volume meanwhile.
			signal(s.chores)
		}
	}
}

// untidyTables returns the tables that hold something for the cleaner, by volume.
func (s *Service) untidyTables() map[string][]catalog.ID {
	tables := map[catalog.ID]bool{}
	for _, d := range s.cfg.Dirs.Dirty() {
		tables[d.ID()] = true
	}
	s.mu.Lock()
	maps.Copy(tables, s.untidy)
	s.mu.Unlock()
	volumes := map[string][]catalog.ID{}
	for _, id := range slices.Sorted(maps.Keys(tables)) {
		volume := s.cfg.Dirs.Volume(id)
		volumes[volume] = append(volumes[volume], id)
	}
	return volumes
}

// Clean removes all that can be removed now. A table that fails does not hold
// up the others.
func (s *Service) Clean(ctx context.Context) error {
	s.cfg.Dirs.Reconsider()
	return s.cleanTables(ctx, slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(s.untidyTables()))...))))
}

func (s *Service) cleanTables(ctx context.Context, tables []catalog.ID) error {
	var errs []error
	for _, id := range tables {
		errs = append(errs, s.cleanTable(ctx, id))
	}
	return errors.Join(errs...)
}

// awaitTurn waits until no one else cleans the table, and keeps them out until done.
func (s *Service) awaitTurn(ctx context.Context, id catalog.ID) (done func(), err error) {
	turn := make(chan struct{})
	for {
		other, taken := s.cleaning.LoadOrStore(id, turn)
		if !taken {
			return func() {
				s.cleaning.Delete(id)
				close(turn)
			}, nil
		}
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// cleanNow lets a client that waited for a compaction find its inputs gone.
func (s *Service) cleanNow(ctx context.Context, id catalog.ID) {
	s.mu.Lock()
	open := s.ctx.Err() == nil
	if open {
		s.background.Add(1)
		defer s.background.Done()
	}
	s.mu.Unlock()
	if open && s.cleanTable(ctx, id) != nil {
		// The cleaner tries again, and reports what fails.
		signal(s.chores)
	}
}

// CleanDirectory is Clean for one directory.
func (s *Service) CleanDirectory(ctx context.Context, id catalog.ID) error {
	return s.cleanTable(ctx, id)
}

func (s *Service) cleanTable(ctx context.Context, id catalog.ID) error {
	var spareOf catalog.ID
	if dir := s.cfg.Dirs.Dir(id); dir != nil {
		if dir.Foreign() {
			return nil
		}
		spareOf = dir.SpareOf()
	}
	done, err := s.awaitTurn(ctx, id)
	if err != nil {
		return err
	}
	defer done()
	s.mu.Lock()
	l := s.ledger(id)
	s.untidy[l.table] = true
	s.mu.Unlock()
	if err := s.undoAttempts(ctx, l); err != nil {
		return err
	}

	oldest := s.needed(l, spareOf)
	s.mu.Lock()
	littered, prune, ready := len(l.littered) > 0, l.prune, slices.Collect(maps.Keys(l.ready))
	s.mu.Unlock()
	if littered {
		// An attempt has just failed, and calls the cleaner when it ends.
		return nil
	}
	if dir := s.cfg.Dirs.Dir(id); dir != nil {
		if err := s.cleanExpired(ctx, l, dir, oldest); errors.Is(err, hms.ErrListed) {
			// The cleaner comes back when a reader leaves.
			ready = nil
		} else if err != nil {
			return err
		}
	}
	if prune {
		if err := s.prune(l); err != nil {
			return err
		}
	}
	s.settle(l, ready, oldest, prune)
	return nil
}

// prune drops a table's old records of write ids and commits.
func (s *Service) prune(l *ledger) error {
	dir := s.cfg.Dirs.Dir(l.table)
	if dir == nil {
		return nil
	}
	settled, err := dir.Settle()
	if err != nil {
		return err
	}
	if settled > l.settled {
		if err := s.cfg.Meta.Defer(meta.PruneWrites{Table: l.table, Through: settled}); err != nil {
			return err
		}
		l.settled = settled
	}
	return s.pruneTimeline(l, dir)
}

// settle takes note that a table has been cleaned up to a version.
func (s *Service) settle(l *ledger, ready []*job, oldest state.Version, pruned bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range ready {
		if l.ready[j] && j.committed <= oldest {
			delete(l.ready, j)
			j.State = string(Succeeded)
			s.note(j)
			s.trim(l, j.series())
		}
	}
	l.prune = l.prune && !pruned
	if len(l.ready)+len(l.littered) == 0 && !l.prune {
		delete(s.untidy, l.table)
	}
	if !s.dropped(l) {
		return
	}
	for _, j := range l.pending {
		if j.attempt == nil {
			s.end(j, Refused, txn.ErrInputsReplaced)
		}
	}
	if s.forgetMissing(l); len(l.history) == 0 && l.requests == 0 {
		delete(s.untidy, l.table)
		delete(s.ledgers, l.table)
	}
}
