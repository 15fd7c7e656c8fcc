package clean

// What a pass leaves.
//
// A file that has left the list is needed by whoever reads a version that has it.
// Four things say who does: the snapshots, the running compactions, history.retention,
// and the pins that readers of history have in the directory. Of what none of them
// needs, the directory's Garbage leaves out what a backup names.

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"acidgate/acid/hms"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/acid/tabledir"
	"acidgate/storage"
)

const (
	// keepEvents is how many commits a table's timeline keeps.
	keepEvents = 1000
	// stageFiles is about how many files the first stage of a pass removes. Each
	// later one doubles the total, which spreads the cost of its syncs.
	stageFiles = 128
	// waitingRemovals is how many compactions and overwrites of a partition may wait for an old snapshot.
	waitingRemovals = 4
	// releaseFiles is about how many expired files are in memory at a time.
	releaseFiles = 4096
	// longestSleep bounds how late the cleaner notices that the clock was set.
	longestSleep = time.Minute
	// After starvation without a pause between readers that list the table, the
	// cleaner holds new ones back for at most holdBack.
	starvation = time.Minute
	holdBack   = 5 * time.Second

	allVersions state.Version = math.MaxInt64
)

// progress is what one pass over a directory leaves for the next.
type progress struct {
	// pruned is the write id up to which records have been pruned.
	pruned manifest.WriteID
	// cleaned is the latest version whose obsolete files have begun to go.
	cleaned state.Version
	// keptOut is since when readers that list the table have kept the cleaner out.
	keptOut time.Time
}

// pass cleans one directory once: a table's own, a dropped table's, or the place that a move has left.
type pass struct {
	cfg *Config
	dir *tabledir.Dir
	*progress
	// needed is what snapshots and compactions read, and listed says that readers kept the pass out.
	needed state.Versions
	listed bool
}

func (p *pass) run(ctx context.Context, prune bool) error {
	// A compaction that begins after this needs only files that are current now.
	// One from before a move goes on at the former place.
	p.needed = p.cfg.Txns.Snapshots()
	if owner := p.cfg.Dirs.Dir(cmp.Or(p.dir.SpareOf(), p.dir.ID())); owner != nil {
		p.needed = owner.Publisher.Compacting(p.needed)
	}
	if p.inOrder() {
		p.needed = p.needed.AndFrom(p.needed.Oldest())
	}
	if err := p.dir.Publisher.Undo(ctx); err != nil {
		return err
	}
	err := p.removeExpired(ctx)
	if p.listed = errors.Is(err, hms.ErrListed); err != nil && !p.listed {
		return err
	}
	if prune {
		return p.prune()
	}
	return nil
}

// inOrder reports whether files are to go in the order in which they became obsolete.
// Then those that are left explain one another, so the directory can be adopted if the
// metadata is lost. That is given up once an old snapshot holds back too much, until it ends.
func (p *pass) inOrder() bool {
	oldest, removals := p.needed.Oldest(), map[string][]state.Version{}
	for _, f := range p.dir.History.Obsolete() {
		if seen := removals[f.Partition]; f.Removed > oldest && !slices.Contains(seen, f.Removed) {
			if removals[f.Partition] = append(seen, f.Removed); len(seen) == waitingRemovals {
				return false
			}
		}
	}
	return p.cleaned <= oldest
}

// expired returns the version that the table had when its retention began. What
// was removed up to that version is no part of its history.
func (p *pass) expired() (_ state.Version, retention time.Duration, err error) {
	txns, id := p.cfg.Txns, p.dir.ID()
	if retention = txns.Retention(txns.State().Catalog.TableByID(id)); retention == 0 {
		return allVersions, 0, nil
	}
	oldest := p.dir.History.Reach().Oldest
	last, err := txns.Expired(id, retention)
	return max(last, oldest), retention, err
}

// removeExpired removes what is not needed, unless the table's retention keeps it.
// It has the cleaner called again when the next file expires.
func (p *pass) removeExpired(ctx context.Context) error {
	d := p.dir
	d.History.Considered()
	for {
		expired, retention, err := p.expired()
		if err != nil {
			return err
		}
		// On a full disk this fails, and the cleaning must still make room.
		retainErr := d.History.Retain(expired)
		if first := d.History.Reach().Retained; first > expired {
			e, err := p.cfg.Meta.EventFrom(d.ID(), first)
			if err != nil {
				return err
			}
			d.History.ReconsiderAfter(min(e.Instant.Add(retention).Sub(p.cfg.Now()), longestSleep))
		}
		if err := cmp.Or(p.removeInStages(ctx, p.needed.AndFrom(expired)), retainErr); err != nil {
			return err
		}
		if more, err := d.History.Release(expired, releaseFiles); err != nil || !more {
			return err
		}
	}
}

// removeInStages goes by whole commits, so that a backlog shrinks even if a failure
// or a restart ends every pass early.
func (p *pass) removeInStages(ctx context.Context, needed state.Versions) error {
	var removed, stages []state.Version
	for _, f := range p.dir.History.Obsolete() {
		if !needed.Need(f) {
			removed = append(removed, f.Removed)
		}
	}
	slices.Sort(removed)
	for i := stageFiles; i < len(removed) && removed[i] < removed[len(removed)-1]; i *= 2 {
		stages = append(stages, removed[i])
	}
	for _, upTo := range append(slices.Compact(stages), needed.From) {
		if err := p.remove(ctx, needed.AndFrom(upTo)); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) remove(ctx context.Context, needed state.Versions) error {
	d := p.dir
	g, err := d.Sweeper.Garbage(ctx, needed)
	if err != nil || g.Empty() {
		return err
	}
	for _, f := range g.Files {
		p.cleaned = max(p.cleaned, f.Removed)
	}
	readmit, err := p.excludeReaders(ctx)
	if err != nil {
		return err
	}
	defer readmit()
	store, err := d.Store(ctx)
	if err != nil {
		return err
	}
	if err := d.Sweeper.Sweep(ctx, store, g); err != nil {
		return err
	}
	if err := p.removeObsolete(ctx, store, g.Files); err != nil {
		return err
	}
	for _, f := range g.Files {
		p.cfg.Cache.Forget(d.ID(), f.File)
	}
	return d.Sweeper.Cleaned(ctx, g)
}

// excludeReaders shuts the gate of the directory's table, or fails with hms.ErrListed.
func (p *pass) excludeReaders(ctx context.Context) (readmit func(), err error) {
	d := p.dir
	if d.SpareOf() != 0 && p.cfg.Listing.Expected(d.Location()) {
		return nil, hms.ErrListed
	}
	var patience time.Duration
	if !p.keptOut.IsZero() && time.Since(p.keptOut) > starvation {
		patience, p.keptOut = holdBack, time.Time{}
	}
	if readmit, err = p.cfg.Listing.Quiet(ctx, cmp.Or(d.SpareOf(), d.ID()), patience); err == nil {
		p.keptOut = time.Time{}
	} else if p.keptOut.IsZero() {
		p.keptOut = time.Now()
	}
	return readmit, err
}

// removeObsolete takes two steps. The base that a dropped partition got goes
// after the files that it hides from readers of the directory. Each other file
// is hidden by such a base, or by one that stays.
func (p *pass) removeObsolete(ctx context.Context, store storage.Store, files []state.File) error {
	var hidden, hiding []*manifest.File
	for _, f := range files {
		if f.Added == f.Removed {
			hiding = append(hiding, f.File)
		} else {
			hidden = append(hidden, f.File)
		}
	}
	for _, step := range [][]*manifest.File{hidden, hiding} {
		if len(step) == 0 {
			continue
		}
		step, err := p.dir.Sweeper.Removable(ctx, store, step)
		if err == nil {
			err = fileio.RemoveFiles(ctx, store, step)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prune drops the records of settled write ids, and the events that are neither among
// the table's last nor within its retention. No time could be told for their versions,
// which go with them.
func (p *pass) prune() error {
	id := p.dir.ID()
	if p.cfg.Dirs.Dir(id) == nil {
		return nil
	}
	settled, err := p.dir.WriteIDs.Settle()
	if err != nil {
		return err
	}
	if settled > p.pruned {
		if err := p.cfg.Meta.Defer(meta.PruneWrites{Table: id, Through: settled}); err != nil {
			return err
		}
		p.pruned = settled
	}
	expired, _, err := p.expired()
	if err != nil {
		return err
	}
	return p.cfg.Meta.PruneTimeline(id, expired, keepEvents, p.dir.History.ForgetBefore)
}
