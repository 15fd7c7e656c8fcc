package tabledir

// Write ids.
//
// An id is open from NewWriteID until its commit is visible, or Aborted. Ids come from a
// lease, which costs one sync for leaseSize of them. The directory's record
// lists as unsettled the open ids, the aborted ones that have not been swept,
// and the rest of the lease. After a crash, those of them that no commit
// record names are aborted, and the cleaner sweeps the directory for their
// files. One id of each lease is never used, so a crash always leads to a sweep.

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
	"acidgate/storage"
)

const leaseSize = 256

// Dir is one table's directory. It is safe for concurrent use.
type Dir struct {
	registry *Registry
	id       catalog.ID
	site     atomic.Pointer[Site]
	// owning has a value while the token is being checked or changed.
	owning chan struct{}
	// looking has a value during a look for foreign writes.
	looking chan struct{}
	// retiredEarlier says that the table did not exist when this process started.
	retiredEarlier bool
	// exposed says that a metastore client has been told where this classic table lies,
	// and confirmed that all its files have been found since the start.
	exposed, confirmed atomic.Bool
	// outage is the error of the last check, if it could not reach the store.
	outage atomic.Pointer[error]
	// moving says that the table is being moved. spareOf is for SpareOf.
	moving  atomic.Bool
	spareOf atomic.Uint64

	// mu is held while a record is handed to the metadata store, which keeps
	// the records in order, and never while the table's store or the log is waited for. It is
	// taken after owning, and before the registry's.
	mu       sync.Mutex
	recorded bool
	// last is the last write id handed out, and inherited the last that an
	// earlier process may have used.
	last, leased, inherited manifest.WriteID
	open                    []manifest.WriteID
	aborted                 []meta.WriteRange
	obsolete                []state.File
	past                    past
	// leaseAt is the position of the last record that was not deferred.
	leaseAt meta.Position
	// unwritten says that it was adopted, and has had no write id since.
	unwritten bool
	// retired says that the table does not exist from version retiredAt on.
	retired   bool
	retiredAt state.Version
	ownership
	buffering
	publications
	watch
	// formerFiles are those that a former place had when the table left it.
	formerFiles []*manifest.File
	// aliases are the other volumes that were proven to hold the files.
	aliases map[string]alias
}

// Location is the directory's location, as the catalog stores it.
func (d *Dir) Location() string { return d.site.Load().location }

// Store returns the directory's files. It follows changes of settings.
func (d *Dir) Store(ctx context.Context) (storage.Store, error) { return d.site.Load().Store(ctx) }

// record returns the directory's record, with a lease up to that id.
func (d *Dir) record(leased manifest.WriteID) meta.Edit {
	unsettled := slices.Clone(d.aborted)
	for _, w := range slices.Concat(d.open, d.unseen) {
		unsettled = append(unsettled, meta.WriteRange{First: w, Last: w})
	}
	if d.last < leased {
		unsettled = append(unsettled, meta.WriteRange{First: d.last + 1, Last: leased})
	}
	d.recorded = true
	site := d.site.Load()
	record := meta.Directory{
		Location: site.location, Leased: leased, Unsettled: unsettled, Tokens: d.tokens, Instance: d.instance, Mount: d.mount,
		OwnParent: site.ownParent, Move: site.move, SpareOf: d.SpareOf(), External: site.external, Unwritten: d.unwritten, Unlisted: d.unlisted,
	}
	if !site.local() {
		record.Access = meta.StoreSettings(site.Chain())
	}
	return meta.PutDirectory{Table: d.id, Directory: record}
}

// Establish must come before the commit that creates the table.
func (d *Dir) Establish(ctx context.Context) error {
	if err := d.own(ctx); err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.registry.meta.Defer(d.record(d.leased))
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
	w, err := d.nextWriteID()
	if err == nil {
		d.registry.notes.add(d.writeNote(w))
	}
	return w, err
}

func (d *Dir) nextWriteID() (manifest.WriteID, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.unwritten = false; d.last+1 >= d.leased || d.leaseDeferred {
		if err := d.appendRecord(d.last + leaseSize); err != nil {
			return 0, err
		}
	}
	d.last++
	w := d.last
	d.open = append(d.open, w)
	if err := d.awaitRecord(); err != nil {
		d.close([]manifest.WriteID{w})
		return 0, err
	}
	return w, nil
}

// save makes the record durable, with a lease up to that id. It lets go of d.mu meanwhile.
func (d *Dir) save(leased manifest.WriteID) error {
	if err := d.appendRecord(leased); err != nil {
		return err
	}
	return d.awaitRecord()
}

func (d *Dir) appendRecord(leased manifest.WriteID) error {
	at, err := d.registry.meta.Append(d.record(leased))
	if err == nil {
		d.leased, d.leaseDeferred, d.leaseAt = leased, false, at
	}
	return err
}

func (d *Dir) awaitRecord() error {
	m, at := d.registry.meta, d.leaseAt
	d.mu.Unlock()
	defer d.mu.Lock()
	return m.Certain(m.Await(at))
}

func (d *Dir) endLease() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.last == d.leased {
		return nil
	}
	d.leased = d.last
	return d.registry.meta.Defer(d.record(d.leased))
}

func (d *Dir) close(ids []manifest.WriteID) {
	closed := func(w manifest.WriteID) bool { return slices.Contains(ids, w) }
	d.open, d.unseen = slices.DeleteFunc(d.open, closed), slices.DeleteFunc(d.unseen, closed)
}

// Aborted says that open write ids will never commit.
func (d *Dir) Aborted(ids []manifest.WriteID) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.close(ids)
	for _, w := range ids {
		d.aborted = append(d.aborted, meta.WriteRange{First: w, Last: w})
	}
	d.review()
}

// Retire gives back the directory of a table whose creation will never commit.
func (d *Dir) Retire() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.recorded {
		d.registry.remove(d)
		return
	}
	d.retired = true
	d.review()
}

// Obsolete returns the files that have left the file list and wait for the
// cleaner. PastFiles also has those that are retained.
func (d *Dir) Obsolete() []state.File {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.obsolete)
}

// review keeps the registry's list of dirty directories true of d.
func (d *Dir) review() {
	r := d.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dirs[d.id] == d && (d.retired || len(d.aborted) > 0 || len(d.obsolete) > 0 || d.past.due || d.lookWanted || len(d.orphans()) > 0) {
		r.dirty[d] = struct{}{}
	} else {
		delete(r.dirty, d)
	}
}
