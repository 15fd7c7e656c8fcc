package tabledir

import (
	"acidgate/acid/state"
)

// Apply brings the directories up to a durable commit. It is called for each commit, in
// the order of the log, before the commit is acknowledged. publish makes the commit
// visible: after the notes of its writes are gone, and before their ids are closed.
func (r *Registry) Apply(effect *state.Effect, publish func()) error {
	if err := r.removeNotes(effect); err != nil {
		return err
	}
	publish()
	for i := range effect.Outcomes {
		if d := r.Dir(effect.Outcomes[i].Table); d != nil {
			d.apply(&effect.Outcomes[i], effect.Version)
		}
	}
	for _, c := range effect.Definitions {
		if c.Table == nil || c.Table.Move == 0 {
			continue
		}
		if err := r.finishMove(c.Table, effect.Version); err != nil {
			return err
		}
	}
	r.redefine(effect.Definitions)
	return nil
}

func (d *Dir) apply(o *state.Outcome, v state.Version) {
	d.WriteIDs.committed(o.WriteIDs)
	if len(o.Obsolete) > 0 {
		d.History.add(o.Obsolete)
	}
	if o.Dropped {
		d.retire(v)
	}
}
