package tabledir

import (
	"context"
	"slices"
	"sync/atomic"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/table/fileio"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

// buffering is what a directory knows of its table's write buffer.
type buffering struct {
	// unseen are the ids of buffered writes that are being committed.
	unseen []manifest.WriteID
	// run is the latest consecutive ids that NewBufferedID has given.
	run meta.WriteRange
	// leaseDeferred says that the lease may not be durable yet.
	leaseDeferred bool
	// held says that a flush is under way, and flushing that it has reached the
	// store. flushes counts those that have.
	held, flushing bool
	flushes        int
	// litter has the directories that a flush which has not committed may have made.
	litter []string
	// buffers says that this process has buffered a commit, or is about to.
	buffers atomic.Bool
	// lease is nil unless the last check of the token has passed.
	lease atomic.Pointer[bufferLease]
}

// NewBufferedID opens a write id above all earlier ones, for a commit whose
// record is the next to be submitted. A new lease rides along with that.
func (d *Dir) NewBufferedID() (manifest.WriteID, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.last+1 >= d.leased {
		if err := d.registry.meta.Defer(d.record(d.last + leaseSize)); err != nil {
			return 0, err
		}
		d.leased, d.leaseDeferred = d.last+leaseSize, true
	}
	d.run = meta.WriteRange{First: d.lastDirect() + 1, Last: d.last + 1}
	d.last++
	d.unseen = append(d.unseen, d.last)
	return d.last, nil
}

// lastDirect returns the last id that may belong to a write that was not buffered.
func (d *Dir) lastDirect() manifest.WriteID {
	if d.last > 0 && d.last == d.run.Last {
		return d.run.First - 1
	}
	return d.last
}

// Unused gives back an id from NewBufferedID whose commit was never submitted.
func (d *Dir) Unused(id manifest.WriteID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.close([]manifest.WriteID{id})
}

// Flushing returns the directories that a flush may have made, and that are in
// no file list.
func (d *Dir) Flushing() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.litter)
}

// Littered returns the tables for which Flushing has something.
func (r *Registry) Littered() (ids []catalog.ID) {
	for _, d := range r.all() {
		if len(d.Flushing()) > 0 {
			ids = append(ids, d.id)
		}
	}
	return ids
}

// BeginFlush checks that the directory may be written, removes what an earlier
// flush has left, and keeps it from being given up until EndFlush.
func (d *Dir) BeginFlush(ctx context.Context) (storage.Store, error) {
	d.mu.Lock()
	d.held = !d.retired || len(d.litter) > 0
	held := d.held
	d.mu.Unlock()
	if !held {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "the table has been dropped")
	}
	// This also refuses while the outcome of a commit is unknown.
	if err := d.Own(ctx); err != nil {
		return nil, err
	}
	// A foreign write stops later commits, and not the flush of those that were acknowledged.
	if err := d.lookIfDue(ctx); err != nil {
		return nil, err
	}
	d.mu.Lock()
	d.flushing, d.flushes = true, d.flushes+1
	d.mu.Unlock()
	store, err := d.Store(ctx)
	if litter := d.Flushing(); err == nil && len(litter) > 0 {
		if err = fileio.RemoveDirs(ctx, store, litter); err == nil {
			err = d.registry.meta.Defer(meta.AnnounceFlush{Table: d.id})
		}
		if err == nil {
			d.Flushed()
		}
	}
	return store, err
}

// Announce durably records the directories that a flush is about to make.
func (d *Dir) Announce(dirs []string) error {
	d.mu.Lock()
	d.litter = dirs
	d.mu.Unlock()
	err := d.registry.meta.Write(meta.AnnounceFlush{Table: d.id, Dirs: dirs})
	// Whatever became of the record, no transaction's outcome is in doubt.
	if stopped := d.registry.meta.Err(); err != nil && stopped != nil {
		return stopped
	}
	d.Publishing(dirs)
	return err
}

// Flushed says that what Announce named is in the file list, or gone.
func (d *Dir) Flushed() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.litter = nil
}

// EndFlush follows BeginFlush, whatever that returned.
func (d *Dir) EndFlush() {
	d.mu.Lock()
	d.held, d.flushing = false, false
	d.mu.Unlock()
	d.registry.Nudge()
}
