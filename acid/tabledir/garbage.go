package tabledir

import (
	"context"

	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// Garbage is what can be removed from a directory.
type Garbage struct {
	// Files are obsolete, and in no snapshot or backup.
	Files []state.File
	// aborted are write ids that may have left files.
	aborted []meta.WriteRange
	// retired says that the table is gone, and last that nothing else remains.
	retired, last bool
	// vacate says that all which was ever written there is to go.
	vacate bool
	// look says that a write has left the look for foreign ones to the cleaner.
	look bool
}

// Empty reports whether there is nothing to do.
func (g *Garbage) Empty() bool { return len(g.Files) == 0 && len(g.aborted) == 0 && !g.last && !g.look }

// Sweeper tells the cleaner what can go from a directory, and removes what has no record of its own.
type Sweeper struct {
	at        *placement
	record    *record
	ids       *WriteIDs
	past      *History
	owner     *Owner
	foreign   *ForeignWrites
	publisher *Publisher

	// retiredEarlier says that the table did not exist when this process started.
	retiredEarlier bool
	// formerFiles are those that a former place had when the table left it. They are set before it retires.
	formerFiles []*manifest.File
}

// Garbage returns what can be removed, given the versions that are
// being read. It fails if the directory must not be cleaned. Only one caller may
// be between Garbage and Cleaned.
func (sw *Sweeper) Garbage(ctx context.Context, needed state.Versions) (*Garbage, error) {
	// Once the table has retired, the parts only lose what they have. So that is read first.
	rest, retiredAt := sw.at.offerRest(), sw.at.retiredAt.Load()
	publishing, writes := len(sw.publisher.Announced()) > 0, sw.ids.now()
	past, err := sw.past.giveUp(needed)
	g := &Garbage{Files: past.files, aborted: writes.aborted, retired: retiredAt != nil}
	g.look = !g.retired && sw.foreign.wantsLook()
	if past.onlyHeld && g.Empty() {
		rest()
	}
	g.last = g.retired && *retiredAt <= past.needed.Oldest() && past.all && len(writes.open) == 0 && !publishing
	if err != nil || g.Empty() {
		return g, err
	}
	if g.last && sw.at.site.Load().shared && !sw.owner.Foreign() {
		// The token goes last, so with no file left an earlier attempt was all but done.
		store, err := sw.at.Store(ctx)
		if err != nil {
			return nil, err
		}
		if found, err := holdsFiles(ctx, store, ""); !found {
			return g, err
		}
	}
	g.vacate = g.last && sw.at.SpareOf() != 0
	return g, sw.owner.Check(ctx)
}

// Cleaned forgets garbage that has been removed for good. After the last, the
// directory is free for another table.
func (sw *Sweeper) Cleaned(ctx context.Context, g *Garbage) error {
	if err := sw.past.forget(g.Files); err != nil {
		return err
	}
	if err := sw.ids.swept(g.aborted); err != nil || !g.last {
		return err
	}
	if !sw.at.site.Load().external {
		if err := sw.owner.withToken(ctx, sw.owner.disown); err != nil {
			return err
		}
	}
	return sw.unregister()
}

// abandon drops the records of a directory, and leaves its files.
func (sw *Sweeper) abandon() error {
	if dir := sw.at.registry.Dir(sw.at.id); dir == nil || dir.placement != sw.at {
		return nil
	}
	if err := sw.past.forget(sw.past.Obsolete()); err != nil {
		return err
	}
	return sw.unregister()
}

// unregister drops the directory's record, and its table's history.
func (sw *Sweeper) unregister() error {
	if err := sw.record.forget(); err != nil {
		return err
	}
	sw.at.registry.remove(sw.at)
	return sw.at.registry.notes.remove(sw.at.spareNote())
}
