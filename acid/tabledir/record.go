package tabledir

import (
	"sync"

	"acidgate/acid/meta"
)

// record is a directory's record. Each part changes its own fields, under its own lock, and
// the site gives the rest. Its lock is taken after any of theirs, and keeps the edits in order.
type record struct {
	at *placement

	mu    sync.Mutex
	value meta.Directory
	// stored says that the log has it.
	stored bool
}

func (r *record) get() meta.Directory {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.value
}

func (r *record) isStored() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stored
}

// set makes a change that goes to the log with the next.
func (r *record) set(change func(*meta.Directory)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.value)
}

// edit returns the edit for a change, which may be nil. It is called under mu.
func (r *record) edit(change func(*meta.Directory)) meta.PutDirectory {
	next, site := r.value, r.at.site.Load()
	if change != nil {
		change(&next)
	}
	next.Location, next.OwnParent, next.Move, next.External = site.location, site.ownParent, site.move, site.external
	if next.SpareOf, next.Access = r.at.SpareOf(), nil; !site.local() {
		next.Access = meta.StoreSettings(site.Chain())
	}
	return meta.PutDirectory{Table: r.at.id, Directory: next}
}

// put makes a change that is durable with the next sync.
func (r *record) put(change func(*meta.Directory)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.putLocked(change)
}

func (r *record) putLocked(change func(*meta.Directory)) error {
	edit := r.edit(change)
	r.value, r.stored = edit.Directory, true
	return r.at.registry.meta.Defer(edit)
}

// update is put, unless the record has never been stored or has been forgotten.
func (r *record) update(change func(*meta.Directory)) (stored bool, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stored {
		return false, nil
	}
	return true, r.putLocked(change)
}

// append makes a change that await can wait for. If it fails, nothing has changed.
func (r *record) append(change func(*meta.Directory)) (meta.Position, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	edit := r.edit(change)
	p, err := r.at.registry.meta.Append(edit)
	if err == nil {
		r.value, r.stored = edit.Directory, true
	}
	return p, err
}

// await must not be called under a lock of the directory's, since Apply takes those.
func (r *record) await(p meta.Position) error {
	m := r.at.registry.meta
	return m.Certain(m.Await(p))
}

// save is append and await.
func (r *record) save(change func(*meta.Directory)) error {
	p, err := r.append(change)
	if err != nil {
		return err
	}
	return r.await(p)
}

// swap has two directories swap their sites, and with them their tokens. The log gets
// both records in one entry, and none that has one's site and the other's token.
func (r *record) swap(other *record, swapSites func()) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	other.mu.Lock()
	defer other.mu.Unlock()
	swapSites()
	a, b := &r.value, &other.value
	a.Tokens, a.Instance, a.Mount, b.Tokens, b.Instance, b.Mount = b.Tokens, b.Instance, b.Mount, a.Tokens, a.Instance, a.Mount
	return r.at.registry.meta.Defer(r.edit(nil), other.edit(nil))
}

// forget durably removes the record, and its table's history.
func (r *record) forget() error {
	r.mu.Lock()
	r.stored = false
	r.mu.Unlock()
	return r.at.registry.meta.Write(meta.ForgetTable{Table: r.at.id})
}
