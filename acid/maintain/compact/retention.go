package compact

// What the cleaner leaves.
//
// A file that left the list at some version is needed by whoever reads an older
// one. Three things say who does: needed, for snapshots and compactions; expired,
// for history.retention; and the pins that readers of history have in the directory.
// Of what none of them needs, the directory's Garbage leaves out what a backup names.

import (
	"cmp"
	"context"
	"math"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/tabledir"
)

const (
	// releaseFiles is about how many expired files are in memory at a time.
	releaseFiles = 4096
	// longestSleep bounds how late the cleaner notices that the clock was set.
	longestSleep = time.Minute

	allVersions state.Version = math.MaxInt64
)

// needed returns the oldest version whose files must stay in a directory: a
// table's own, a dropped table's, or the place that a move has left.
func (s *Service) needed(l *ledger, spareOf catalog.ID) state.Version {
	// An attempt that starts after this needs only files that are current now.
	oldest := s.cfg.Txns.Oldest()
	s.mu.Lock()
	defer s.mu.Unlock()
	// An attempt from before a move goes on at the former place.
	for j := range cmp.Or(s.ledgers[spareOf], l).running {
		oldest = min(oldest, j.attempt.version)
	}
	return oldest
}

// expired returns the version that a table had when its retention began. What
// was removed up to that version is no part of its history.
func (s *Service) expired(d *tabledir.Dir) (_ state.Version, retention time.Duration, err error) {
	if retention = s.cfg.Txns.Retention(s.cfg.Txns.State().Catalog.TableByID(d.ID())); retention == 0 {
		return allVersions, 0, nil
	}
	oldest := d.History().Oldest
	last, err := s.cfg.Txns.Expired(d.ID(), retention)
	return max(last, oldest), retention, err
}

// cleanExpired removes what no version from oldest on needs, unless the table's
// retention keeps it. It has the cleaner called again when the next file expires.
func (s *Service) cleanExpired(ctx context.Context, l *ledger, d *tabledir.Dir, oldest state.Version) error {
	d.Considered()
	for {
		expired, retention, err := s.expired(d)
		if err != nil {
			return err
		}
		// On a full disk this fails, and the cleaning must still make room.
		retainErr := d.Retain(expired)
		if first := d.History().Retained; first > expired {
			e, err := s.cfg.Meta.EventFrom(d.ID(), first)
			if err != nil {
				return err
			}
			d.ReconsiderAfter(min(e.Instant.Add(retention).Sub(s.cfg.Now()), longestSleep))
		}
		if err := cmp.Or(s.cleanDir(ctx, l, d, min(oldest, expired)), retainErr); err != nil {
			return err
		}
		if more, err := d.Release(expired, releaseFiles); err != nil || !more {
			return err
		}
	}
}

// pruneTimeline drops the events that are neither among a table's last nor within
// its retention. No time could be told for their versions, which go with them.
func (s *Service) pruneTimeline(l *ledger, d *tabledir.Dir) error {
	expired, _, err := s.expired(d)
	if err != nil {
		return err
	}
	return s.cfg.Meta.PruneTimeline(l.table, expired, keepEvents, d.ForgetBefore)
}
