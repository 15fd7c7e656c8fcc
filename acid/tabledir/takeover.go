package tabledir

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"acidgate/acid/state"
	"acidgate/acid/table/inspect"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// asidePrefix starts the name of a directory of files that no record explains.
const asidePrefix = "_set_aside_"

// Takeover is what became of a location that another instance had last written.
type Takeover struct {
	Location string
	// Forgotten says that no table lies there. Its files were left as they are.
	Forgotten bool
	// SetAside is the URI of the directory that now has the files for which this
	// server has no record, if there were any.
	SetAside string
	// Err is why it was not taken over.
	Err error
}

// Foreign returns the directories that another instance has last written.
func (r *Registry) Foreign() []*Dir {
	dirs := slices.DeleteFunc(r.all(), func(d *Dir) bool { return !d.Foreign() })
	slices.SortFunc(dirs, func(a, b *Dir) int { return cmp.Compare(a.id, b.id) })
	return dirs
}

// TakeOver makes the foreign directories this instance's, where they hold all
// that it expects. It removes nothing: whatever it would take for garbage, the
// other instance may have committed.
func (r *Registry) TakeOver(ctx context.Context, latest func() *state.State) (outcomes []Takeover, err error) {
	defer r.Nudge()
	for _, d := range r.Foreign() {
		o := Takeover{Location: r.Resolve(d.Location())}
		o.Err = d.withToken(ctx, func(ctx context.Context) error {
			d.mu.Lock()
			o.Forgotten = d.retired
			d.mu.Unlock()
			switch {
			case !d.Foreign():
				return nil
			case o.Forgotten:
				return d.abandon()
			}
			var err error
			o.SetAside, err = d.takeOver(ctx, latest().Tables.At(d.id))
			return err
		})
		if ctx.Err() != nil {
			return outcomes, context.Cause(ctx)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}

// abandon drops the records of a directory, and leaves its files.
func (d *Dir) abandon() error {
	if d.registry.Dir(d.id) != d {
		return nil
	}
	if err := d.forgetFiles(d.Obsolete()); err != nil {
		return err
	}
	return d.unregister()
}

func (d *Dir) takeOver(ctx context.Context, data state.Table) (aside string, err error) {
	if d.instance == restoredInstance {
		return d.takeOverRestored(ctx)
	}
	store, err := d.Store(ctx)
	if err != nil {
		return "", err
	}
	done, err := d.AwaitHandover(ctx)
	defer done()
	if err != nil {
		return "", err
	}
	found, err := d.findToken(ctx, store)
	if err != nil {
		return "", err
	}
	// A directory that has only lately been linked to another disk has no token yet.
	if found != "" || len(d.tokens) > 0 || external(d.Location()) {
		err = d.site.Load().holds(ctx, d.tokens, data)
	}
	if errors.Is(err, errIncomplete) {
		return "", sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "another server has changed it since this data directory was copied")
	}
	if err != nil {
		return "", err
	}
	// The other instance is kept out first, and this one is let in last.
	if err := d.renewToken(ctx, store, found); err != nil {
		return "", err
	}
	if aside, err = d.setAside(ctx, store, data); err != nil {
		return "", err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.instance, d.renewed = d.registry.instance, time.Time{}
	return aside, d.save(d.leased)
}

// setAside hides the bases, deltas and other written files that are in no record.
func (d *Dir) setAside(ctx context.Context, store storage.Store, data state.Table) (uri string, err error) {
	known := map[string]bool{}
	past, err := d.PastFiles(0)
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
	if err := d.forgetMissing(past, written); err != nil {
		return "", err
	}
	return moveAside(ctx, store, slices.DeleteFunc(written, func(w inspect.Written) bool { return known[w.Path] }))
}
