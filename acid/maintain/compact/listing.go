package compact

// Readers that list directories.
//
// A compaction publishes, and the cleaner removes, only while no such reader is
// inside the table's gate. An attempt that they keep out is undone and queued
// again, and the next has twice the patience. One that has begun to publish
// keeps the gate shut until it has committed or been undone, across a restart too.

import (
	"cmp"
	"context"
	"time"

	"acidgate/acid/hms"
	"acidgate/acid/tabledir"
)

const (
	// An attempt holds new readers back for firstPatience, and at most lastPatience.
	firstPatience = 5 * time.Second
	lastPatience  = time.Minute
	// starvation is how long the cleaner waits for a pause before it makes one.
	starvation = time.Minute
)

// watchReaders takes up the work that readers had kept waiting.
func (s *Service) watchReaders() {
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-s.cfg.Listing.Left():
		}
		s.mu.Lock()
		s.broadcast()
		s.mu.Unlock()
		signal(s.chores)
	}
}

// listed reports whether the job's table has readers.
func (s *Service) listed(j *job) bool {
	n, _ := s.cfg.Listing.Readers(j.ledger.table)
	return n > 0
}

// hopeless reports whether a reader has outlasted all patience, so that an
// attempt would be wasted until it leaves.
func (s *Service) hopeless(j *job) bool {
	_, longest := s.cfg.Listing.Readers(j.ledger.table)
	return longest > lastPatience
}

// shutGate comes before an attempt publishes. A commit does not wait for it.
func (s *Service) shutGate(ctx context.Context, j *job, a *attempt) error {
	var patience time.Duration
	s.mu.Lock()
	if !a.urgent {
		patience = cmp.Or(j.patience, firstPatience)
		j.patience = min(2*patience, lastPatience)
	}
	s.mu.Unlock()
	a.contested = s.listed(j)
	reopen, err := s.cfg.Listing.Quiet(ctx, j.ledger.table, patience)
	s.mu.Lock()
	defer s.mu.Unlock()
	j.reopen = reopen
	return err
}

// openGate is called under s.mu.
func (j *job) openGate() {
	if j.reopen != nil {
		j.reopen()
		j.reopen = nil
	}
}

// published ends the pause that a compaction has made. The cleaner uses it
// first, since readers that were in the way may never make another.
func (s *Service) published(ctx context.Context, j *job, a *attempt) {
	if a.contested && !s.cfg.ManualCleaning {
		s.cleanNow(ctx, j.ledger.table)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	j.openGate()
}

// quietForCleaning shuts the gate of a directory's table, or fails with
// hms.ErrListed. It is called in the table's turn.
func (s *Service) quietForCleaning(ctx context.Context, l *ledger, d *tabledir.Dir) (done func(), err error) {
	if d.SpareOf() != 0 && s.cfg.Listing.Expected(d.Location()) {
		return nil, hms.ErrListed
	}
	var patience time.Duration
	if !l.keptOut.IsZero() && time.Since(l.keptOut) > starvation {
		patience, l.keptOut = firstPatience, time.Time{}
	}
	if done, err = s.cfg.Listing.Quiet(ctx, cmp.Or(d.SpareOf(), d.ID()), patience); err == nil {
		l.keptOut = time.Time{}
	} else if l.keptOut.IsZero() {
		l.keptOut = time.Now()
	}
	return done, err
}
