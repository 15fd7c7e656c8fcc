package tabledir

// Holds.
//
// A backup's hold keeps the cleaner from the files that the backup names, and
// from the places where they lie. It lasts while the backup runs, and then until
// it expires or is released. Files that are written later come and go as usual.

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/acid/state"
)

// Hold is a backup's hold, as it stands.
type Hold struct {
	*meta.Hold
	// Running says that the backup is still being taken.
	Running bool
	// expiry is nil if the hold has no record.
	expiry *time.Timer
}

type holds struct {
	mu  sync.Mutex
	all map[catalog.ID]*Hold
	// undecided counts the backups that do not yet know what they name.
	undecided int
}

func (r *Registry) loadHolds() error {
	records, err := r.meta.LoadHolds()
	r.holds.mu.Lock()
	defer r.holds.mu.Unlock()
	r.holds.all = map[catalog.ID]*Hold{}
	for _, record := range records {
		r.holds.all[record.ID] = &Hold{Hold: record, expiry: r.expire(record)}
	}
	return err
}

func (r *Registry) expire(h *meta.Hold) *time.Timer {
	return time.AfterFunc(h.Expires.Sub(r.now()), func() {
		// If the record cannot be removed, the next start finds that it has expired.
		_ = r.meta.Write(meta.ForgetHold{ID: h.ID})
		r.changeHold(h.ID, (*Hold).lapse)
	})
}

func (h *Hold) lapse() {
	if h.expiry != nil {
		h.expiry.Stop()
		h.expiry = nil
	}
}

// changeHold changes a hold, if it exists, and ends it if nothing keeps it any longer.
func (r *Registry) changeHold(id catalog.ID, change func(*Hold)) {
	defer r.Reconsider()
	r.holds.mu.Lock()
	defer r.holds.mu.Unlock()
	if h := r.holds.all[id]; h != nil {
		if change(h); !h.Running && h.expiry == nil {
			delete(r.holds.all, id)
		}
	}
}

// BeginHold begins the hold that decide returns. While that runs, nothing more
// becomes garbage. EndBackup must follow.
func (r *Registry) BeginHold(decide func() (*meta.Hold, error)) (*meta.Hold, error) {
	r.holds.mu.Lock()
	r.holds.undecided++
	r.holds.mu.Unlock()
	record, err := decide()
	lasting := err == nil && record.Expires.After(record.Started)
	if lasting {
		err = r.meta.Write(meta.PutHold{Hold: record})
	}
	defer r.Reconsider()
	r.holds.mu.Lock()
	defer r.holds.mu.Unlock()
	if r.holds.undecided--; err != nil {
		return nil, err
	}
	h := &Hold{Hold: record, Running: true}
	if r.holds.all[record.ID] = h; lasting {
		h.expiry = r.expire(record)
	}
	return record, nil
}

// EndBackup says that a hold's backup no longer runs.
func (r *Registry) EndBackup(id catalog.ID) { r.changeHold(id, func(h *Hold) { h.Running = false }) }

// ReleaseHold makes a hold expire now, and reports whether there was one.
func (r *Registry) ReleaseHold(id catalog.ID) (bool, error) {
	if !slices.ContainsFunc(r.Holds(), func(h Hold) bool { return h.ID == id }) {
		return false, nil
	}
	if err := r.meta.Write(meta.ForgetHold{ID: id}); err != nil {
		return true, err
	}
	r.changeHold(id, (*Hold).lapse)
	return true, nil
}

// Holds returns the holds, oldest first.
func (r *Registry) Holds() (all []Hold) {
	r.holds.mu.Lock()
	defer r.holds.mu.Unlock()
	for _, h := range r.holds.all {
		all = append(all, *h)
	}
	slices.SortFunc(all, func(a, b Hold) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

func (r *Registry) stopExpiries() {
	r.holds.mu.Lock()
	defer r.holds.mu.Unlock()
	for _, h := range r.holds.all {
		if h.expiry != nil {
			h.expiry.Stop()
		}
	}
}

// holding is what backups need of one directory.
type holding struct {
	table      catalog.ID
	holds      []*meta.Hold
	everything bool
}

// holding is called under History.mu. So a backup that has not begun by then finds in
// History.Reach what the caller goes on to give up.
func (at *placement) holding() holding {
	h, move := holding{table: cmp.Or(at.SpareOf(), at.id)}, at.site.Load().move
	at.registry.holds.mu.Lock()
	defer at.registry.holds.mu.Unlock()
	h.everything = at.registry.holds.undecided > 0
	for _, hold := range at.registry.holds.all {
		if t, ok := hold.Tables[h.table]; ok && t.Move == move {
			h.holds = append(h.holds, hold.Hold)
		}
	}
	return h
}

// place reports whether the directory itself must stay.
func (h holding) place() bool { return h.everything || len(h.holds) > 0 }

// spare returns those of some obsolete files that may go. The base that a dropped
// partition got stays with the files that it hides from readers of the directory.
func (h holding) spare(files []state.File) []state.File {
	if h.everything {
		return nil
	}
	partitions := map[string]bool{}
	files = slices.DeleteFunc(files, func(f state.File) bool {
		named := slices.ContainsFunc(h.holds, func(hold *meta.Hold) bool { return hold.Names(h.table, f) })
		if named {
			partitions[f.Partition] = true
		}
		return named
	})
	return slices.DeleteFunc(files, func(f state.File) bool { return f.Added == f.Removed && partitions[f.Partition] })
}

// Now reads the clock by which holds expire.
func (r *Registry) Now() time.Time { return r.now() }
