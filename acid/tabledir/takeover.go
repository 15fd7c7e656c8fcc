package tabledir

import (
	"cmp"
	"context"
	"slices"

	"acidgate/acid/state"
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
	dirs := slices.DeleteFunc(r.all(), func(d *Dir) bool { return !d.Owner.Foreign() })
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
		o.Err = d.Owner.withToken(ctx, func(ctx context.Context) error {
			o.Forgotten = d.retired()
			switch {
			case !d.Owner.Foreign():
				return nil
			case o.Forgotten:
				return d.Sweeper.abandon()
			}
			var err error
			o.SetAside, err = d.Reclaimer.takeOver(ctx, latest().Tables.At(d.id))
			return err
		})
		if ctx.Err() != nil {
			return outcomes, context.Cause(ctx)
		}
		outcomes = append(outcomes, o)
	}
	return outcomes, nil
}
