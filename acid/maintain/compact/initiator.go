package compact

// The initiator.
//
// At each interval it applies Hive's rules to every partition. Between
// intervals it looks at those that commits have changed, with two more rules,
// so that a small hot table is not rewritten on every commit:
//
//   - The size rule waits for the interval while the deltas are tiny.
//   - A partition rests after each compaction, unless its deltas crowd.
//
// A compaction that failed is tried again only at an interval, unless it met a shortage.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/policy"
	"acidgate/acid/meta"
)

const (
	initiatorName = "initiator"
	// Deltas with less than both of these are tiny.
	tinyRows  = 1000
	tinyBytes = 1 << 20
	// A partition rests for minRest, or for restFactor times as long as its
	// last compaction took, unless it has crowdFactor times too many deltas.
	minRest     = time.Second
	restFactor  = 4
	crowdFactor = 5
	// recheckInterval is when the initiator comes back to what it put off.
	recheckInterval = 250 * time.Millisecond
)

// watch is what the initiator has yet to look at in one table.
type watch struct {
	whole      bool
	partitions map[string]bool
}

func (s *Service) watch(id catalog.ID) *watch {
	if s.watched[id] == nil {
		s.watched[id] = &watch{partitions: map[string]bool{}}
	}
	return s.watched[id]
}

func (s *Service) initiate() {
	interval := time.NewTicker(s.cfg.CheckInterval)
	defer interval.Stop()
	recheck := time.NewTimer(recheckInterval)
	defer recheck.Stop()
	s.watchAll()
	putOff := map[catalog.ID][]string{}
	for periodic := false; ; {
		s.mu.Lock()
		watched := s.watched
		s.watched = map[catalog.ID]*watch{}
		s.mu.Unlock()
		idle := len(putOff) == 0
		for id, w := range watched {
			later, err := s.examine(id, w, periodic)
			if err != nil && s.ctx.Err() == nil && s.cfg.Meta.Err() == nil {
				s.cfg.Log.Warn("could not plan a compaction", zap.Error(err))
			}
			if len(later) > 0 {
				putOff[id] = slices.Compact(slices.Sorted(slices.Values(append(putOff[id], later...))))
			}
		}
		if idle && len(putOff) > 0 {
			recheck.Reset(recheckInterval)
		}
		periodic = false
		select {
		case <-s.ctx.Done():
			return
		case <-s.news:
		case <-recheck.C:
			s.watchAgain(putOff)
			clear(putOff)
		case <-interval.C:
			periodic = true
			s.watchAll()
		}
	}
}

func (s *Service) watchAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id := range s.cfg.Txns.State().Tables.All() {
		s.watch(id).whole = true
	}
	for _, l := range s.ledgers {
		if s.forgetMissing(l); s.dropped(l) {
			s.assign(l)
		}
	}
}

func (s *Service) watchAgain(partitions map[catalog.ID][]string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, names := range partitions {
		for _, name := range names {
			s.watch(id).partitions[name] = true
		}
	}
}

// examine queues what is due in a table, and returns the partitions to come back to.
func (s *Service) examine(id catalog.ID, w *watch, periodic bool) (later []string, err error) {
	def := s.cfg.Txns.State().Catalog.TableByID(id)
	if def == nil || !def.IsTable() || !def.Transactional {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, flushPatience)
	defer cancel()
	t, err := s.lookUp(def)
	switch {
	case t == nil:
		return nil, nil
	case err != nil:
		return nil, err
	case t.policy.Hudi:
		again, err := s.attend(ctx, t, periodic)
		if again {
			later = []string{""}
		}
		return later, err
	case t.policy.Manual || !s.cfg.Initiator:
		return nil, nil
	}
	if w.whole {
		for name := range t.data.Partitions.All() {
			w.partitions[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.partitions)) {
		var again bool
		err := s.planning(ctx, t, func() (err error) { again, err = s.consider(t, name, periodic); return err })
		if err != nil {
			return later, err
		}
		if again {
			later = append(later, name)
		}
	}
	return later, nil
}

// consider queues a partition's compaction if one is due. The worker makes the
// plan durable before it begins.
func (s *Service) consider(t *subject, partition string, periodic bool) (again bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh(t)
	rival := s.rival(t, partition)
	if rival != nil && (rival.queued || rival.attempt != nil) {
		return false, nil
	}
	l, files, limits := s.ledger(t.ID), t.layout(partition), t.policy.Thresholds
	aborted, history, now := l.aborted[partition], l.history[series{partition: partition}], s.cfg.Now()
	kind := files.due(limits, aborted)
	if kind == "" || !periodic && !files.pressing(limits, aborted) {
		return files.held, nil
	}
	if rival != nil {
		// run_compaction has left it, and may never come back for it.
		return s.adopt(rival, periodic), nil
	}
	if kind == Minor {
		files.skipTiers(limits.Deltas / 4)
	}
	part, worthwhile := files.part(kind)
	if !worthwhile {
		// Aborted writes leave nothing that the cleaner does not remove by itself.
		delete(l.aborted, partition)
		return files.held, nil
	}
	record := meta.Compaction{Type: string(kind), Parts: []meta.CompactionPart{part}, Initiator: initiatorName}
	history = slices.DeleteFunc(slices.Clone(history), func(j *job) bool { return j.outdated(t.data) })
	failures, lastFailure := streak(history)
	last := new(job)
	if len(history) > 0 {
		last = history[len(history)-1]
	}
	switch {
	case failures >= s.cfg.FailureLimit && (s.cfg.FailureRetry == 0 || now.Sub(lastFailure) < s.cfg.FailureRetry):
		return false, s.giveUp(t, record, history, failures)
	case last.pausing(now):
		return true, nil
	case !periodic && !last.Shortage && slices.Contains([]State{Failed, NotInitiated, Aborted}, last.state()):
		return false, nil
	case l.requests > 0 || !periodic && files.directories <= crowdFactor*limits.Deltas && resting(history, now):
		return true, nil
	case t.unflushed():
		return false, errUnflushed
	}
	j, err := s.create(t, record)
	if err == nil {
		s.enqueue(j)
	}
	return false, err
}

// pressing reports whether a compaction that is due cannot wait for the interval.
func (l *layout) pressing(limits policy.Thresholds, aborted int) bool {
	bytes, rows := measure(l.writes...)
	return l.directories > limits.Deltas || aborted > limits.Aborted || bytes >= tinyBytes || rows >= tinyRows
}

func resting(history []*job, now time.Time) bool {
	if len(history) == 0 {
		return false
	}
	last := history[len(history)-1]
	rest := minRest
	if !last.Started.IsZero() {
		rest = max(rest, restFactor*last.Ended.Sub(last.Started))
	}
	// A clock that was set back does not prolong it.
	since := now.Sub(last.Ended)
	return since >= 0 && since < rest
}

// giveUp says, once after each failure, that the initiator has stopped.
func (s *Service) giveUp(t *subject, record meta.Compaction, history []*job, failures int) error {
	if history[len(history)-1].state() == NotInitiated {
		return nil
	}
	record = ended(record, NotInitiated, s.cfg.Now())
	record.Error = fmt.Sprintf("the last %d compactions failed, which reaches hive.compactor.initiator.failed.compacts.threshold; "+
		"the initiator goes on once ALTER TABLE ... COMPACT has succeeded", failures)
	s.cfg.Log.Warn("the initiator has stopped compacting "+t.describe(record.Parts[0].Partition), zap.String("reason", record.Error))
	_, err := s.create(t, record)
	return err
}
