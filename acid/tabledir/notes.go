package tabledir

// Notes of unfinished work.
//
// That the metadata has no record of a commit does not prove that there was none:
// the metadata may be an older copy. So each write and each move has a note, an
// empty file outside the metadata, from before its first file until it has
// committed or been cleaned away. The note goes before the commit is acknowledged.
// If it cannot, the commit fails as if the metadata could not be written, and the
// server does not start again until the note is gone.
//
// Notes are never synced. After a loss of power, or on a clone of the disk, one
// may be there that had been removed. So they count only until the machine is next
// started. Without its note, what a crash has left is set aside and not removed.

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

// NotesDir is in the data directory.
const NotesDir = "unsettled"

// notes is safe for concurrent use.
type notes struct {
	dir string
	// era starts the names of the notes of this instance, since this start of the machine.
	era string
	// held has the notes, also those whose file could not be made.
	held sync.Map
}

// loadNotes reads the notes, and removes those that do not count.
func loadNotes(dataDir, instance string) (*notes, error) {
	boot, err := bootID()
	if err != nil {
		boot = rand.Text()
	}
	n := &notes{dir: filepath.Join(dataDir, NotesDir), era: fmt.Sprintf("%.8x.", sha256.Sum256([]byte(boot+"/"+instance)))}
	if err := os.MkdirAll(n.dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(n.dir)
	for _, e := range entries {
		n.held.Store(e.Name(), true)
	}
	return n, err
}

// keep removes all notes but some.
func (n *notes) keep(wanted []string) (err error) {
	kept := map[string]bool{}
	for _, name := range wanted {
		kept[n.era+name] = true
	}
	for file := range n.held.Range {
		if !kept[file.(string)] {
			err = errors.Join(err, n.removeFile(file.(string)))
		}
	}
	return err
}

// add cannot fail: a note without its file is only lost in a crash.
func (n *notes) add(name string) {
	n.held.Store(n.era+name, true)
	_ = os.WriteFile(filepath.Join(n.dir, n.era+name), nil, 0o600)
}

func (n *notes) has(name string) bool {
	_, held := n.held.Load(n.era + name)
	return held
}

func (n *notes) remove(name string) error { return n.removeFile(n.era + name) }

func (n *notes) removeFile(file string) error {
	if _, held := n.held.LoadAndDelete(file); !held {
		return nil
	}
	if err := os.Remove(filepath.Join(n.dir, file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("could not remove a note of unfinished work: %w", err)
	}
	return nil
}

// removeWriteNotes is for writes whose names no longer prove a file to be uncommitted.
func (at *placement) removeWriteNotes(ids ...manifest.WriteID) (err error) {
	for _, w := range ids {
		err = errors.Join(err, at.registry.notes.remove(at.writeNote(w)))
	}
	return err
}

// removeNotes comes once a commit is durable, and before it is acknowledged.
func (r *Registry) removeNotes(effect *state.Effect) error {
	for i := range effect.Outcomes {
		o := &effect.Outcomes[i]
		if o.Buffered != nil {
			continue
		}
		if d := r.Dir(o.Table); d != nil {
			if err := d.removeWriteNotes(o.WriteIDs...); err != nil {
				return err
			}
		}
	}
	return nil
}

// writeNote says that a write has not committed.
func (at *placement) writeNote(w manifest.WriteID) string {
	return fmt.Sprintf("write.%d.%d", at.id, w)
}

// spareNote says that no table has come to lie at the site of a spare directory.
func spareNote(id catalog.ID, s *Site) string { return fmt.Sprintf("spare.%d.%d", id, s.move) }

func (at *placement) spareNote() string { return spareNote(at.id, at.site.Load()) }
