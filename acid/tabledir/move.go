package tabledir

// Moves.
//
// A move's target is a spare directory: one with an id and a record of its own,
// and no table. Once the commit that names it in the table's definition is
// durable, it swaps sites with the table's directory, and so becomes the former
// place. Either way the cleaner empties it in the end. If a crash comes between
// the commit and the swap, Load makes the swap.

import (
	"context"
	"errors"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/catalog/access"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// Move is a table's directory, and the one to which it is being moved.
type Move struct {
	// From and To are their files.
	From, To storage.Store

	dir, target *Dir
	// settled says that the target is no longer for End to give up.
	settled bool
}

// BeginMove reserves the place that a changed definition names, as the user
// typed it, and records it. The move must be ended with End.
func (r *Registry) BeginMove(ctx context.Context, t catalog.Table, set *catalog.Set) (*Move, error) {
	d := r.Dir(t.ID)
	if d == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "relation %q does not exist", t.Name)
	}
	if !d.moving.CompareAndSwap(false, true) {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "table %q is already being moved", t.Name).
			WithHint("Wait for that move to end, or cancel it.")
	}
	m := &Move{dir: d}
	if err := m.begin(ctx, t, set); err != nil {
		m.End()
		return nil, err
	}
	return m, nil
}

func (m *Move) begin(ctx context.Context, t catalog.Table, set *catalog.Set) (err error) {
	r := m.dir.registry
	m.dir.ForeignWrites.suspect()
	if err := m.dir.Writable(ctx); err != nil {
		return err
	}
	if m.From, err = m.dir.Store(ctx); err != nil {
		return err
	}
	if t.Properties, t.Secrets, err = r.Seal(t.Properties, t.Secrets); err != nil {
		return err
	}
	t.ID = r.meta.NewID()
	site, err := r.newSite(t.Location, access.Of(set, &t))
	if err != nil {
		return err
	}
	if own := m.dir.site.Load(); overlap(site.place, own.placeBy(own.Chain())) {
		return sqlerr.New(sqlerr.InvalidObjectDefinition, "location %q overlaps the present directory of table %q", t.Location, t.Name)
	}
	site.move = t.ID
	if m.target, err = r.reserve(ctx, &t, site, set); err != nil {
		return err
	}
	m.target.spareOf.Store(uint64(m.dir.id))
	r.notes.add(m.target.spareNote())
	if err := m.target.record.save(nil); err != nil {
		return err
	}
	if err := m.target.Owner.Check(ctx); err != nil {
		return err
	}
	m.To, err = m.target.Store(ctx)
	return err
}

var errTargetChanged = sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to a concurrent change").
	WithDetail("The table's settings no longer lead to the store to which it was copied.").
	WithHint("The move might succeed if retried.")

// Prepare makes a changed definition name the target, and proves that its
// settings lead there.
func (m *Move) Prepare(ctx context.Context, t *catalog.Table, set *catalog.Set) (err error) {
	site := m.target.site.Load()
	t.Location, t.Move = site.location, site.move
	if t.Properties, t.Secrets, err = m.dir.registry.Seal(t.Properties, t.Secrets); err != nil {
		return err
	}
	if err := m.Check(t, set); err != nil {
		return err
	}
	m.target.settings.follow(access.Of(set, t))
	// A new token keeps out a clone of the data directory, to which the target is garbage.
	return m.target.Owner.renew(ctx)
}

// Check fails if a definition from Prepare would not lead to the target in the
// set. It calls no store.
func (m *Move) Check(t *catalog.Table, set *catalog.Set) error {
	if !m.target.settings.reaches(access.Of(set, t)) {
		return errTargetChanged
	}
	return nil
}

// Switch runs the commit of a definition from Prepare, which makes the target the
// table's directory. Meanwhile no one gets past Owner.Check. So whoever has seen
// that commit, and then calls Check and Store, gets the new place.
func (m *Move) Switch(ctx context.Context, commit func() error) error {
	return m.dir.Owner.withToken(ctx, func(ctx context.Context) error {
		return m.target.Owner.withToken(ctx, func(context.Context) error {
			err := commit()
			// If the outcome is unknown, the next start decides which place is spare.
			m.settled = err == nil || sqlerr.Is(err, sqlerr.TransactionResolutionUnknown)
			return err
		})
	})
}

// End leaves the place that the table does not have to the cleaner.
func (m *Move) End() {
	if m.target != nil && !m.settled {
		m.target.Retire()
	}
	m.dir.moving.Store(false)
	m.dir.registry.Nudge()
}

// swap gives d the site of a spare, which keeps d's for snapshots before a version.
// The table has those files there, and its obsolete ones. Even with an error, they have been swapped.
// Both tokens are held, by Switch, or else no one uses the directories yet.
func (d *Dir) swap(spare *Dir, v state.Version, current []*manifest.File) (err error) {
	if notes, target := d.registry.notes, spare.spareNote(); notes.has(target) {
		err = notes.remove(target)
		notes.add(spareNote(spare.id, d.site.Load()))
	}
	// If the metadata store has stopped, the next start makes the swap again.
	_ = d.record.swap(spare.record, func() {
		r := d.registry
		r.mu.Lock()
		defer r.mu.Unlock()
		spare.site.Store(d.site.Swap(spare.site.Load()))
		r.places = r.places.With(d.site.Load().place, d).With(spare.site.Load().place, spare)
	})
	d.Owner.ownership, spare.Owner.ownership = spare.Owner.ownership, d.Owner.ownership
	d.Owner.lease.Store(nil)
	d.settings.swapAliases(spare.settings)
	d.ForeignWrites.suspect()
	spare.Sweeper.formerFiles = append(current, filesOf(d.History.Obsolete())...)
	spare.retire(v)
	return err
}

// Spares returns the ids of a table's former places, and of targets that it never got.
func (r *Registry) Spares(id catalog.ID) (ids []catalog.ID) {
	for _, d := range r.Dirty() {
		if d.SpareOf() == id {
			ids = append(ids, d.id)
		}
	}
	return ids
}

// holder returns the directory that has the site which a definition names, and
// that site. Both are nil if there is none.
func (r *Registry) holder(t *catalog.Table) (*Dir, *Site) {
	r.mu.Lock()
	defer r.mu.Unlock()
	own := r.dirs[t.ID]
	if own == nil {
		return nil, nil
	}
	if site := own.site.Load(); site.move == t.Move {
		return own, site
	}
	for _, d := range r.dirs {
		if site := d.site.Load(); d.SpareOf() == t.ID && site.move == t.Move {
			return d, site
		}
	}
	return nil, nil
}

// Store returns the files of a table as a snapshot defines it.
func (r *Registry) Store(ctx context.Context, t *catalog.Table) (storage.Store, error) {
	_, site := r.holder(t)
	if site == nil {
		return nil, sqlerr.New(sqlerr.InternalError, "table %q has no directory at %q", t.Name, t.Location)
	}
	return site.Store(ctx)
}

// finishMove makes the swap, if a definition that has committed as version v names a target.
func (r *Registry) finishMove(t *catalog.Table, v state.Version) error {
	if target, _ := r.holder(t); target != nil && target.SpareOf() != 0 {
		d := r.Dir(t.ID)
		return d.swap(target, v, d.currentFiles())
	}
	return nil
}

// finishMoves makes the swaps that a crash came before.
func (r *Registry) finishMoves(set *catalog.Set) (err error) {
	for _, spare := range slices.DeleteFunc(r.all(), func(d *Dir) bool { return d.SpareOf() == 0 }) {
		if t := set.TableByID(spare.SpareOf()); t != nil && t.Move == spare.site.Load().move {
			err = errors.Join(err, r.Dir(t.ID).swap(spare, 0, nil))
		}
	}
	return err
}
