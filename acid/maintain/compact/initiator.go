package compact

// The initiator.
//
// At each interval it applies Hive's rules to every partition. Between intervals it
// looks at those that commits have changed. These rules keep it from rewriting a
// table all the time:
//
//   - The size rule waits for the interval while the deltas are tiny.
//   - A partition rests after each compaction, unless its deltas crowd.
//   - While flushes keep coming, a large base is rewritten only as often as that pays,
//     and minor compactions drop the versions that came and went within their range.
//
// Above an open write id only minor compactions are possible. A compaction that
// failed is tried again only at an interval, unless it met a shortage.

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
)

const (
	initiatorName = "initiator"

	// A partition rests for minRest, or for restFactor times as long as its
	// last compaction took, unless it has crowdFactor times too many deltas.
	minRest     = time.Second
	restFactor  = 4
	crowdFactor = 5

	// A table is busy for busyTime after each flush. Its large bases then rest for
	// majorRestFactor times as long as it took to write them.
	busyTime        = 5 * time.Second
	majorRestFactor = 20

	// recheckInterval is when the initiator comes back to what it put off.
	recheckInterval = 250 * time.Millisecond
	// flushPatience is how long the initiator, which serves all tables, waits for one flush.
	flushPatience = 2 * time.Second
)

// initiator makes the plans that no client asks for.
type initiator struct {
	ctx      context.Context
	jobs     *Registry
	planner  *planner
	hudi     *hudiRules
	settings Settings
	log      *zap.Logger
}

func (in *initiator) run() {
	interval := time.NewTicker(in.settings.CheckInterval)
	defer interval.Stop()
	recheck := time.NewTimer(recheckInterval)
	defer recheck.Stop()
	in.watchAll()
	watched, putOff := in.jobs.watched, map[catalog.ID][]string{}
	for periodic := false; ; {
		idle := len(putOff) == 0
		for id, w := range watched.take() {
			later, err := in.examine(id, w, periodic)
			if err != nil && in.ctx.Err() == nil && in.jobs.meta.Err() == nil {
				in.log.Warn("could not plan a compaction", zap.Error(err))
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
		case <-in.ctx.Done():
			return
		case <-watched.news:
		case <-recheck.C:
			for id, names := range putOff {
				watched.add(id, names...)
			}
			clear(putOff)
		case <-interval.C:
			periodic = true
			in.watchAll()
		}
	}
}

func (in *initiator) watchAll() {
	for id := range in.jobs.latest().Tables.All() {
		in.jobs.watched.add(id)
	}
	in.jobs.tidyAll()
}

// examine queues what is due in a table, and returns the partitions to come back to.
func (in *initiator) examine(id catalog.ID, w *watch, periodic bool) (later []string, err error) {
	def := in.jobs.latest().Catalog.TableByID(id)
	if def == nil || !def.IsTable() || !def.Transactional {
		return nil, nil
	}
	t, err := in.planner.lookUp(def)
	switch {
	case t == nil:
		return nil, nil
	case err != nil:
		return nil, err
	case t.policy.Hudi:
		ctx, cancel := context.WithTimeout(in.ctx, flushPatience)
		defer cancel()
		again, err := in.hudi.attend(ctx, t, periodic)
		if again {
			later = []string{""}
		}
		// Hudi's plans are major ones, which an open write id holds back.
		if err != nil || len(t.open) == 1 || !t.policy.Inline && !t.policy.Async {
			return later, err
		}
	case t.policy.Manual || !in.settings.Initiator:
		return nil, nil
	}
	if w.whole {
		for name := range t.data.Partitions.All() {
			w.partitions[name] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(w.partitions)) {
		again, err := in.consider(t, name, periodic)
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
func (in *initiator) consider(t *subject, partition string, periodic bool) (again bool, err error) {
	r := in.jobs
	r.mu.Lock()
	defer r.mu.Unlock()
	t.refresh(r.latest())
	rival := r.rival(t, partition)
	if rival != nil && (rival.queued || rival.attempt != nil) {
		return false, nil
	}
	l, files, now := r.ledger(t.ID), t.layout(partition), r.now()
	load := pressure{aborted: l.aborted[partition], periodic: periodic, busy: l.busy(now), baseRests: l.baseRest[partition].covers(now)}
	var kind Type
	var parts []meta.CompactionPart
	if !t.policy.Hudi {
		kind, again = files.choose(t.policy.Thresholds, load)
	}
	if kind != "" && rival == nil {
		if parts = files.initiatorsParts(kind, t.policy.Deltas); parts == nil {
			// Aborted writes leave nothing that the cleaner does not remove by itself.
			delete(l.aborted, partition)
			kind = ""
		}
	}
	if kind == "" {
		if kind, parts = Minor, files.crowdedRuns(t.policy.Deltas); parts == nil {
			return again || files.held, nil
		}
	}
	if rival != nil {
		// run_compaction has left it, and may never come back for it.
		return r.adopt(rival, periodic), nil
	}
	// Under load, tiers bound the work of minor compactions, and deltas come too quickly for a rest.
	hurried := periodic || files.directories > crowdFactor*t.policy.Deltas || load.busy && kind == Minor
	return in.queue(t, meta.Compaction{Type: string(kind), Parts: parts, Initiator: initiatorName}, periodic, hurried)
}

// queue makes a job of a plan, unless the partition's last compactions speak against that.
func (in *initiator) queue(t *subject, record meta.Compaction, periodic, hurried bool) (again bool, err error) {
	r := in.jobs
	l, now := r.ledger(t.ID), r.now()
	history := slices.DeleteFunc(slices.Clone(l.history[series{partition: record.Parts[0].Partition}]), func(j *job) bool { return j.outdated(t.data) })
	failures, lastFailure := streak(history)
	last := new(job)
	if len(history) > 0 {
		last = history[len(history)-1]
	}
	switch {
	case failures >= in.settings.FailureLimit && (in.settings.FailureRetry == 0 || now.Sub(lastFailure) < in.settings.FailureRetry):
		return false, in.giveUp(t, record, last, failures)
	case last.pausing(now):
		return true, nil
	case !periodic && !last.Shortage && slices.Contains([]State{Failed, NotInitiated, Aborted}, last.state()):
		return false, nil
	case l.requests > 0 || !hurried && last.rest(restFactor).covers(now):
		return true, nil
	}
	j, err := r.create(t, record)
	if err == nil {
		j.dropsDead = l.busy(now)
		r.enqueue(j)
	}
	return false, err
}

func (l *ledger) busy(now time.Time) bool { return within(now, l.flushed, busyTime) }

// rest is a time in which a partition is left alone.
type rest struct {
	from   time.Time
	length time.Duration
}

func (r rest) covers(now time.Time) bool { return within(now, r.from, r.length) }

// within reports whether now is less than so long after a time. A clock that was set back does not prolong that.
func within(now, from time.Time, length time.Duration) bool {
	since := now.Sub(from)
	return since >= 0 && since < length
}

// rest returns the one that follows a job which has ended, and is some times as long as the job took.
func (j *job) rest(factor time.Duration) rest {
	if j.Started.IsZero() {
		return rest{j.Ended, minRest}
	}
	return rest{j.Ended, max(minRest, factor*j.Ended.Sub(j.Started))}
}

// giveUp says, once after each failure, that the initiator has stopped.
func (in *initiator) giveUp(t *subject, record meta.Compaction, last *job, failures int) error {
	if last.state() == NotInitiated {
		return nil
	}
	record = ended(record, NotInitiated, in.jobs.now())
	record.Error = fmt.Sprintf("the last %d compactions failed, which reaches hive.compactor.initiator.failed.compacts.threshold; "+
		"the initiator goes on once ALTER TABLE ... COMPACT has succeeded", failures)
	in.log.Warn("the initiator has stopped compacting "+t.describe(record.Parts[0].Partition), zap.String("reason", record.Error))
	_, err := in.jobs.create(t, record)
	return err
}
