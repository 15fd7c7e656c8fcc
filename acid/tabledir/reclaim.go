package tabledir

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"acidgate/acid/state"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// Reclaimer makes a directory this instance's after a restore or a copy, when it may hold
// files that the records lack. It removes none.
type Reclaimer struct {
	at    *placement
	owner *Owner
	ids   *WriteIDs
	past  *History
}

// Reclaim makes the directory this instance's, whoever has it. It sets aside all
// but some files, and returns the URI of where, if there was anything.
func (rc *Reclaimer) Reclaim(ctx context.Context, files []*manifest.File) (aside string, _ error) {
	err := rc.owner.withToken(ctx, func(ctx context.Context) (err error) {
		aside, err = rc.reclaim(ctx, files)
		return err
	})
	return aside, err
}

func (rc *Reclaimer) reclaim(ctx context.Context, files []*manifest.File) (aside string, _ error) {
	store, err := rc.at.Store(ctx)
	if err != nil {
		return "", err
	}
	// Any other instance is kept out first, and this one is let in last.
	if rc.at.site.Load().shared {
		done, err := rc.owner.AwaitHandover(ctx)
		defer done()
		if err != nil {
			return "", err
		}
		found, err := readToken(ctx, store, ownerFile)
		if err == nil {
			err = rc.owner.renewToken(ctx, store, found)
		}
		if err != nil {
			return "", err
		}
	}
	strays, err := inspect.Orphans(ctx, store, files)
	if err != nil {
		return "", err
	}
	var unknown []inspect.Written
	for _, s := range strays {
		unknown = append(unknown, s.Written)
	}
	if aside, err = moveAside(ctx, store, unknown); err != nil {
		return "", err
	}
	highest, err := inspect.HighestWriteID(ctx, store, asidePrefix)
	if err != nil {
		return "", err
	}
	if err := rc.ids.skipTo(highest); err != nil {
		return "", err
	}
	return aside, rc.owner.claim()
}

// takeOverRestored is takeOver where the token says nothing, since the original has gone on after the backup.
func (rc *Reclaimer) takeOverRestored(ctx context.Context) (aside string, _ error) {
	store, err := rc.at.Store(ctx)
	if err != nil {
		return "", err
	}
	recorded, err := rc.at.registry.meta.RecordedFiles(rc.at.id)
	if err != nil {
		return "", err
	}
	removed := map[*manifest.File]state.Version{}
	for _, f := range recorded {
		removed[f.File] = f.Removed
	}
	faults, err := inspect.VerifyBytes(ctx, store, slices.Collect(maps.Keys(removed)))
	if err != nil {
		return "", err
	}
	for _, fault := range faults {
		if removed[fault.File] == 0 {
			return "", fmt.Errorf("it no longer holds the files of the backup: %w", fault.Err)
		}
		if err := rc.past.ForgetBefore(removed[fault.File]); err != nil {
			return "", err
		}
		delete(removed, fault.File)
	}
	return rc.reclaim(ctx, slices.Collect(maps.Keys(removed)))
}

func (rc *Reclaimer) takeOver(ctx context.Context, data state.Table) (aside string, err error) {
	if rc.owner.record.get().Instance == restoredInstance {
		return rc.takeOverRestored(ctx)
	}
	store, err := rc.at.Store(ctx)
	if err != nil {
		return "", err
	}
	done, err := rc.owner.AwaitHandover(ctx)
	defer done()
	if err != nil {
		return "", err
	}
	found, err := rc.owner.findToken(ctx, store)
	if err != nil {
		return "", err
	}
	// A directory that has only lately been linked to another disk has no token yet.
	if found != "" || len(rc.owner.tokens()) > 0 || external(rc.at.Location()) {
		err = rc.at.site.Load().holds(ctx, rc.owner.tokens(), data)
	}
	if errors.Is(err, errIncomplete) {
		return "", sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "another server has changed it since this data directory was copied")
	}
	if err != nil {
		return "", err
	}
	// The other instance is kept out first, and this one is let in last.
	if err := rc.owner.renewToken(ctx, store, found); err != nil {
		return "", err
	}
	if aside, err = rc.setAside(ctx, store, data); err != nil {
		return "", err
	}
	return aside, rc.owner.claim()
}

// setAside hides the bases, deltas and other written files that are in no record.
func (rc *Reclaimer) setAside(ctx context.Context, store storage.Store, data state.Table) (uri string, err error) {
	known := map[string]bool{}
	past, err := rc.past.PastFiles(0)
	if err != nil {
		return "", err
	}
	for _, f := range past {
		known[f.Path], known[f.Dir()] = true, true
	}
	for _, p := range data.Partitions.All() {
		for _, f := range p.Files {
			known[f.Path], known[f.Dir()] = true, true
		}
	}
	written, _, err := inspect.ListWritten(ctx, store)
	if err != nil {
		return "", err
	}
	if err := rc.past.forgetMissing(past, written); err != nil {
		return "", err
	}
	return moveAside(ctx, store, slices.DeleteFunc(written, func(w inspect.Written) bool { return known[w.Path] }))
}
