package tabledir

// History.
//
// A past version needs the files that were removed after it. Before the cleaner
// touches a file, the directory's oldest readable version rises to the one that
// removed it. That, and the pinning of a version, happen under one lock: so a
// reader is either refused, or has all its files until it lets go.

import (
	"slices"
	"sync"
	"time"

	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/inspect"
	"acidgate/acid/table/manifest"
	"acidgate/sql/sqlerr"
)

// History knows which versions of a table can be read, and the files that have left its list.
type History struct {
	at *placement

	mu       sync.Mutex
	reach    meta.History
	obsolete []state.File
	// pinned counts the readers of each version.
	pinned map[state.Version]int
	// alarm calls Reconsider.
	alarm *time.Timer
}

func (h *History) load(reach meta.History, obsolete []state.File) {
	h.reach = reach
	h.add(obsolete)
	h.at.mark(expiredFiles, reach.Retained != 0)
}

func (h *History) add(obsolete []state.File) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.obsolete = append(h.obsolete, obsolete...)
	h.at.mark(obsoleteFiles, len(h.obsolete) > 0)
}

// Reach says how far back the table can be read.
func (h *History) Reach() meta.History {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.reach
}

// Pin keeps the files of a version and of all later ones, until release is
// called. If that version has been cleaned it pins the oldest one left.
func (h *History) Pin(v state.Version) (pinned state.Version, release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pinned == nil {
		h.pinned = map[state.Version]int{}
	}
	v = max(v, h.reach.Oldest)
	h.pinned[v]++
	return v, func() {
		h.mu.Lock()
		if h.pinned[v]--; h.pinned[v] == 0 {
			delete(h.pinned, v)
		}
		h.mu.Unlock()
		h.at.registry.Nudge()
	}
}

// cleanable lowers a version to the last whose removals can be cleaned.
func (h *History) cleanable(v state.Version) state.Version {
	for pinned := range h.pinned {
		v = min(v, pinned)
	}
	if h.reach.Retained != 0 {
		v = min(v, h.reach.Retained-1)
	}
	return v
}

// ForgetBefore refuses older versions to new readers. It is durable with the next sync.
func (h *History) ForgetBefore(v state.Version) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.forgetBefore(v)
}

func (h *History) forgetBefore(v state.Version) error {
	if v <= h.reach.Oldest {
		return nil
	}
	h.reach.Oldest = v
	return h.at.registry.meta.Defer(meta.SetOldest{Table: h.at.id, Version: v})
}

// syncOldest comes before files are removed. A full disk does not stop that, since
// it is what makes room: after a crash a reader then finds a file missing.
func (h *History) syncOldest() error {
	m := h.at.registry.meta
	if err := m.Sync(); err != nil && !sqlerr.Is(err, sqlerr.DiskFull) {
		return m.Err()
	}
	return nil
}

// Retain takes the files that were removed after a version out of the cleaner's
// sight, and out of memory. Like Release, it is for the caller of Sweeper.Garbage.
func (h *History) Retain(after state.Version) error {
	h.mu.Lock()
	var files []state.File
	for _, f := range h.obsolete {
		if f.Removed > after {
			files = append(files, f)
		}
	}
	h.mu.Unlock()
	if len(files) == 0 {
		return nil
	}
	moved, err := h.at.registry.meta.Retain(h.at.id, files)
	h.mu.Lock()
	defer h.mu.Unlock()
	// Files that became obsolete meanwhile come after these.
	h.obsolete = slices.DeleteFunc(h.obsolete, func(f state.File) bool {
		if f.Removed <= after || moved == 0 {
			return false
		}
		if moved--; h.reach.Retained == 0 || f.Removed < h.reach.Retained {
			h.reach.Retained = f.Removed
		}
		return true
	})
	h.at.mark(obsoleteFiles, len(h.obsolete) > 0)
	return err
}

// Release hands the cleaner about most of the retained files that were removed up
// to a version. It reports false if there are none, or the last lot is still there.
func (h *History) Release(upTo state.Version, most int) (bool, error) {
	h.mu.Lock()
	first := h.reach.Retained
	due := first != 0 && first <= upTo && !h.awaitsCleaner(first)
	h.mu.Unlock()
	if !due {
		return false, nil
	}
	files, next, err := h.at.registry.meta.Release(h.at.id, first, upTo, most)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.obsolete, h.reach.Retained = append(h.obsolete, files...), next
	h.at.mark(obsoleteFiles, len(h.obsolete) > 0)
	return true, err
}

// Reconsider has the cleaner look at the retained files, if there are any.
func (h *History) Reconsider() {
	h.mu.Lock()
	// The cleaner may be about to retain what is obsolete, by a former definition.
	h.at.mark(expiredFiles, h.reach.Retained != 0 || len(h.obsolete) > 0)
	h.mu.Unlock()
	h.at.registry.Nudge()
}

// Considered undoes Reconsider. It comes before the table's retention is read.
func (h *History) Considered() { h.at.mark(expiredFiles, false) }

// ReconsiderAfter sets the directory's one alarm.
func (h *History) ReconsiderAfter(wait time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.alarm == nil {
		h.alarm = time.AfterFunc(wait, h.Reconsider)
	} else {
		h.alarm.Reset(wait)
	}
}

func (h *History) stopAlarm() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.alarm != nil {
		h.alarm.Stop()
	}
}

// Reconsider is that of each directory.
func (r *Registry) Reconsider() {
	for _, d := range r.all() {
		d.History.Reconsider()
	}
}

// PastFiles returns the obsolete and retained files that were removed after a version.
func (h *History) PastFiles(after state.Version) ([]state.File, error) {
	return h.at.registry.meta.PastFiles(h.at.id, after, nil)
}

// forgetMissing gives up the versions whose files another instance has cleaned.
func (h *History) forgetMissing(past []state.File, found []inspect.Written) error {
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
	return h.ForgetBefore(last)
}

// ForgetPast gives up the versions that need a file which is not current.
func (h *History) ForgetPast() error {
	var last state.Version
	_, err := h.at.registry.meta.PastFiles(h.at.id, 0, func(_, removed state.Version) bool {
		last = max(last, removed)
		return false
	})
	if err != nil {
		return err
	}
	return h.ForgetBefore(last)
}

// Obsolete returns the files that have left the file list and wait for the
// cleaner. PastFiles also has those that are retained.
func (h *History) Obsolete() []state.File {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.obsolete)
}

// awaitsCleaner reports whether a file that was removed before a version is still
// there for another reason than that a backup names it. It is called under mu.
func (h *History) awaitsCleaner(before state.Version) bool {
	files := slices.DeleteFunc(slices.Clone(h.obsolete), func(f state.File) bool { return f.Removed >= before })
	if backups := h.at.holding(); !backups.everything {
		files = backups.spare(files)
	}
	return len(files) > 0
}

// removal is what the cleaner may do about a table's past.
type removal struct {
	// files are obsolete, and in no snapshot or backup.
	files []state.File
	// needed are the versions that are being read.
	needed state.Versions
	// onlyHeld says that backups keep the directory, and that nothing else keeps an obsolete file.
	onlyHeld bool
	// all says that the files are all that is left, and that no backup keeps the directory.
	all bool
}

// giveUp returns the files that no version among some needs. It durably refuses to
// new readers the versions that need them.
func (h *History) giveUp(needed state.Versions) (removal, error) {
	h.mu.Lock()
	r := removal{needed: needed.AndFrom(h.cleanable(needed.From))}
	r.files = slices.DeleteFunc(slices.Clone(h.obsolete), r.needed.Need)
	backups := h.at.holding()
	r.onlyHeld = backups.place() && len(r.files) == len(h.obsolete)
	r.files = backups.spare(r.files)
	r.all = !backups.place() && len(r.files) == len(h.obsolete) && h.reach.Retained == 0
	var last state.Version
	for _, f := range r.files {
		last = max(last, f.Removed)
	}
	forgets := last > h.reach.Oldest
	err := h.forgetBefore(last)
	h.mu.Unlock()
	if err == nil && forgets {
		err = h.syncOldest()
	}
	return r, err
}

// forget durably drops the records of obsolete files.
func (h *History) forget(files []state.File) error {
	if len(files) == 0 {
		return nil
	}
	edit, gone := meta.ForgetFiles{Table: h.at.id}, map[*manifest.File]bool{}
	for _, f := range files {
		edit.Paths, gone[f.File] = append(edit.Paths, f.Path), true
	}
	if err := h.at.registry.meta.Write(edit); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.obsolete = slices.DeleteFunc(h.obsolete, func(f state.File) bool { return gone[f.File] })
	h.at.mark(obsoleteFiles, len(h.obsolete) > 0)
	return nil
}
