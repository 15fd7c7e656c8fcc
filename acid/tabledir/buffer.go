package tabledir

import (
	"sync/atomic"

	"acidgate/acid/meta"
	"acidgate/acid/table/manifest"
)

// buffering is what a directory knows of its table's write buffer.
type buffering struct {
	// unseen are the ids of buffered writes that are being committed.
	unseen []manifest.WriteID
	// run is the latest consecutive ids that NewBufferedID has given.
	run meta.WriteRange
	// leaseDeferred says that the lease may not be durable yet.
	leaseDeferred bool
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
