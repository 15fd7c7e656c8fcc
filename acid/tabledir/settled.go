package tabledir

import (
	"context"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
)

// OpenWriteIDs returns the open write ids in order, and then the next that will be
// handed out. Any other below that has aborted, or has committed and is visible.
func (d *Dir) OpenWriteIDs() []manifest.WriteID {
	d.mu.Lock()
	defer d.mu.Unlock()
	return append(slices.Sorted(slices.Values(slices.Concat(d.open, d.unseen))), d.last+1)
}

func (d *Dir) lowestOpen() manifest.WriteID {
	lowest := d.last + 1
	for _, ids := range [...][]manifest.WriteID{d.open, d.unseen} {
		if len(ids) > 0 {
			lowest = min(lowest, ids[0])
		}
	}
	return lowest
}

// Own fails if the directory must not be written.
func (d *Dir) Own(ctx context.Context) error {
	if err := d.registry.meta.Err(); err != nil {
		return err
	}
	return d.own(ctx)
}

// Settle returns a write id up to which each has committed, or has aborted and
// been swept. Their records may go after this call: under an older record of the
// directory, recovery would take an id that has none for aborted.
func (d *Dir) Settle() (manifest.WriteID, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.retired || !d.recorded {
		return 0, nil
	}
	lowest := d.lowestOpen()
	for _, r := range d.aborted {
		lowest = min(lowest, r.First)
	}
	return lowest - 1, d.registry.meta.Defer(d.record(d.leased))
}

// ID returns the id of the directory's table.
func (d *Dir) ID() catalog.ID { return d.id }
