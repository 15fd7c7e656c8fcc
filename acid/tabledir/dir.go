package tabledir

import (
	"context"
	"sync/atomic"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

// Dir is one table's directory. Each of its parts has one job and its own lock, and is
// safe for concurrent use. No such lock is held while the table's store or the log is
// waited for. The registry's lock is taken after any of them.
type Dir struct {
	*placement
	WriteIDs      *WriteIDs
	History       *History
	Owner         *Owner
	ForeignWrites *ForeignWrites
	Publisher     *Publisher
	Sweeper       *Sweeper
	Reclaimer     *Reclaimer
	ClassicFiles  ClassicFiles

	record   *record
	settings *settings
	// moving says that the table is being moved.
	moving atomic.Bool
}

func newDir(r *Registry, id catalog.ID, site *Site) *Dir {
	at := &placement{registry: r, id: id}
	at.site.Store(site)
	stored := &record{at: at, value: meta.Directory{Instance: r.instance}}
	ids, past := &WriteIDs{at: at, record: stored, clients: map[manifest.WriteID]bool{}}, &History{at: at}
	owner := &Owner{at: at, record: stored, turn: make(chan struct{}, 1)}
	foreign := &ForeignWrites{
		at: at, record: stored, owner: owner, ids: ids, past: past, looking: make(chan struct{}, 1), nextLook: r.now().Add(lookInterval),
	}
	publisher := &Publisher{at: at, owner: owner, foreign: foreign, undoing: make(chan struct{}, 1), announcements: map[string]*announcement{}}
	foreign.publishing = publisher.Announced
	return &Dir{
		placement: at, record: stored, WriteIDs: ids, History: past, Owner: owner, ForeignWrites: foreign, Publisher: publisher,
		Sweeper:   &Sweeper{at: at, record: stored, ids: ids, past: past, owner: owner, foreign: foreign, publisher: publisher},
		Reclaimer: &Reclaimer{at: at, owner: owner, ids: ids, past: past},
		settings:  &settings{at: at, record: stored, ids: ids, publisher: publisher},
	}
}

// load gives a new Dir what an earlier process has recorded.
func (d *Dir) load(stored meta.Directory, reach meta.History, obsolete []state.File, retired bool) {
	if !d.site.Load().shared {
		stored.Instance, stored.Mount = d.registry.instance, ""
	}
	d.record.value, d.record.stored = stored, true
	d.spareOf.Store(uint64(stored.SpareOf))
	d.WriteIDs.load(stored)
	d.History.load(reach, obsolete)
	d.Owner.staleUploads = true
	d.ForeignWrites.suspect()
	if d.Sweeper.retiredEarlier = retired; retired {
		d.retire(0)
	}
}

// Establish must come before the commit that creates the table.
func (d *Dir) Establish(ctx context.Context) error {
	if err := d.Owner.own(ctx); err != nil {
		return err
	}
	return d.record.put(nil)
}

// Retire gives back the directory of a table whose creation will never commit.
func (d *Dir) Retire() {
	if d.record.isStored() {
		d.retire(0)
	} else {
		d.registry.remove(d.placement)
	}
}

// Writable fails if the directory is not this server's, or has had a foreign write.
func (d *Dir) Writable(ctx context.Context) error {
	if err := d.Owner.Check(ctx); err != nil {
		return err
	}
	if err := d.ForeignWrites.lookIfDue(ctx); err != nil {
		return err
	}
	return d.ForeignWrites.stopped()
}

// NewWriteID opens a write id above all earlier ones. It fails if the
// directory must not be written.
func (d *Dir) NewWriteID(ctx context.Context) (manifest.WriteID, error) {
	if d.site.Load().external {
		return 0, sqlerr.Unsupported("writing to an external table")
	}
	if err := d.Writable(ctx); err != nil {
		return 0, err
	}
	return d.WriteIDs.next()
}

// MayBuffer makes the checks of NewWriteID for a write that touches no file. It goes by
// those of the last second. It reports false if the write must go to files.
func (d *Dir) MayBuffer(ctx context.Context) (bool, error) {
	if d.WriteIDs.unwritten.Load() {
		return false, nil
	}
	if d.Owner.leaseLapsed() || d.ForeignWrites.suspected() {
		if err := d.Writable(ctx); err != nil {
			return false, err
		}
	}
	return d.Owner.keeps(tokenLife), nil
}

// unsettledNotes returns the notes that the directory's record has a use for.
func (d *Dir) unsettledNotes() (names []string) {
	if d.SpareOf() != 0 {
		names = append(names, d.spareNote())
	}
	for w := range idsIn(d.WriteIDs.now().aborted) {
		names = append(names, d.writeNote(w))
	}
	return names
}
