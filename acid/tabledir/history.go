package tabledir

// History.
//
// A past version needs the files that were removed after it. Before the cleaner
// touches a file, the directory's oldest readable version rises to the one that
// removed it. That, and the pinning of a version, happen under one lock: so a
// reader is either refused, or has all its files until it lets go.

import (
	"slices"
	"time"

	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/inspect"
	"acidgate/sql/sqlerr"
)

// past is the part of a Dir that says which versions can be read. It is under Dir.mu.
type past struct {
	meta.History
	// pinned counts the readers of each version.
	pinned map[state.Version]int
	// due says that retained files may have expired. alarm sets it.
	due   bool
	alarm *time.Timer
}

// History says how far back the table can be read.
func (d *Dir) History() meta.History {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.past.History
}

// Pin keeps the files of a version and of all later ones, until release is
// called. If that version has been cleaned it pins the oldest one left.
func (d *Dir) Pin(v state.Version) (pinned state.Version, release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.past.pinned == nil {
		d.past.pinned = map[state.Version]int{}
	}
	v = max(v, d.past.Oldest)
	d.past.pinned[v]++
	return v, func() {
		d.mu.Lock()
		if d.past.pinned[v]--; d.past.pinned[v] == 0 {
			delete(d.past.pinned, v)
		}
		d.mu.Unlock()
		d.registry.Nudge()
	}
}

// cleanable lowers a version to the last whose removals can be cleaned.
func (p *past) cleanable(v state.Version) state.Version {
	for pinned := range p.pinned {
		v = min(v, pinned)
	}
	if p.Retained != 0 {
		v = min(v, p.Retained-1)
	}
	return v
}

// ForgetBefore refuses older versions to new readers. It is durable with the next sync.
func (d *Dir) ForgetBefore(v state.Version) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.forgetBefore(v)
}

func (d *Dir) forgetBefore(v state.Version) error {
	if v <= d.past.Oldest {
		return nil
	}
	d.past.Oldest = v
	return d.registry.meta.Defer(meta.SetOldest{Table: d.id, Version: v})
}

// syncOldest comes before files are removed. A full disk does not stop that, since
// it is what makes room: after a crash a reader then finds a file missing.
func (d *Dir) syncOldest() error {
	m := d.registry.meta
	if err := m.Sync(); err != nil && !sqlerr.Is(err, sqlerr.DiskFull) {
		return m.Err()
	}
	return nil
}

// Retain takes the files that were removed after a version out of the cleaner's
// sight, and out of memory. Like Release, it is for the caller of Garbage.
func (d *Dir) Retain(after state.Version) error {
	d.mu.Lock()
	var files []state.File
	for _, f := range d.obsolete {
		if f.Removed > after {
			files = append(files, f)
		}
	}
	d.mu.Unlock()
	if len(files) == 0 {
		return nil
	}
	moved, err := d.registry.meta.Retain(d.id, files)
	d.mu.Lock()
	defer d.mu.Unlock()
	// Files that became obsolete meanwhile come after these.
	d.obsolete = slices.DeleteFunc(d.obsolete, func(f state.File) bool {
		if f.Removed <= after || moved == 0 {
			return false
		}
		if moved--; d.past.Retained == 0 || f.Removed < d.past.Retained {
			d.past.Retained = f.Removed
		}
		return true
	})
	d.review()
	return err
}

// Release hands the cleaner about most of the retained files that were removed up
// to a version. It reports false if there are none, or the last lot is still there.
func (d *Dir) Release(upTo state.Version, most int) (bool, error) {
	d.mu.Lock()
	first := d.past.Retained
	due := first != 0 && first <= upTo && !d.awaitsCleaner(first)
	d.mu.Unlock()
	if !due {
		return false, nil
	}
	files, next, err := d.registry.meta.Release(d.id, first, upTo, most)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.obsolete, d.past.Retained = append(d.obsolete, files...), next
	d.review()
	return true, err
}

// Reconsider has the cleaner look at the retained files, if there are any.
func (d *Dir) Reconsider() {
	d.mu.Lock()
	// The cleaner may be about to retain what is obsolete, by a former definition.
	d.past.due = d.past.Retained != 0 || len(d.obsolete) > 0
	d.review()
	d.mu.Unlock()
	d.registry.Nudge()
}

// Considered undoes Reconsider. It comes before the table's retention is read.
func (d *Dir) Considered() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.past.due = false
	d.review()
}

// ReconsiderAfter sets the directory's one alarm.
func (d *Dir) ReconsiderAfter(wait time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.past.alarm == nil {
		d.past.alarm = time.AfterFunc(wait, d.Reconsider)
	} else {
		d.past.alarm.Reset(wait)
	}
}

func (d *Dir) stopAlarm() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.past.alarm != nil {
		d.past.alarm.Stop()
	}
}

// Reconsider is that of each directory.
func (r *Registry) Reconsider() {
	for _, d := range r.all() {
		d.Reconsider()
	}
}

// PastFiles returns the obsolete and retained files that were removed after a version.
func (d *Dir) PastFiles(after state.Version) ([]state.File, error) {
	return d.registry.meta.PastFiles(d.id, after, nil)
}

// forgetMissing gives up the versions whose files another instance has cleaned.
func (d *Dir) forgetMissing(past []state.File, found []inspect.Written) error {
	there := map[string]bool{}
	for _, w := range found {
		there[w.Path] = true
	}
	var last state.Version
	for _, f := range past {
		if !there[f.Path] && !there[f.Dir()] {
			last = max(last, f.Removed)
		}
	}
	return d.ForgetBefore(last)
}

// ForgetPast gives up the versions that need a file which is not current.
func (d *Dir) ForgetPast() error {
	var last state.Version
	_, err := d.registry.meta.PastFiles(d.id, 0, func(_, removed state.Version) bool {
		last = max(last, removed)
		return false
	})
	if err != nil {
		return err
	}
	return d.ForgetBefore(last)
}
