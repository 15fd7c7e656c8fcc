package acid

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
)

// Under older metadata, a note that stayed would have the cleaner remove the files of its work.
func TestWorkWhoseNoteStaysIsNotAcknowledged(t *testing.T) {
	for name, test := range map[string]struct {
		note string
		work func(*bench) error
		want rows
	}{
		"write": {"*.write.*", func(b *bench) error { return b.commit(insert("t", rows{2: 2})) }, rows{1: 1, 2: 2}},
		"move":  {"*.spare.*", func(b *bench) error { return b.move("t", "elsewhere") }, rows{1: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, Options{})
			b.each(create("t"), insert("t", rows{1: 1}))
			// Not even root can remove a directory that holds another.
			var obstacle string
			jam := sync.OnceValue(func() error {
				notes, _ := filepath.Glob(filepath.Join(b.dir, tabledir.NotesDir, test.note))
				obstacle = filepath.Join(notes[0], "obstacle")
				if err := os.Remove(notes[0]); err != nil {
					return err
				}
				return os.MkdirAll(obstacle, 0o700)
			})
			b.onChange(func(_, _ string, do func() error) error {
				if err := jam(); err != nil {
					t.Error(err)
				}
				return do()
			})
			b.fails(test.work(b), sqlerr.TransactionResolutionUnknown)
			b.fails(b.commit(insert("t", rows{3: 3})), sqlerr.IOError)
			b.ok(b.Close())
			if w, err := Open(b.dir, b.opts); err == nil {
				w.Close()
				t.Fatal("the warehouse opened, and the note is still there")
			}
			b.ok(os.Remove(obstacle))
			b.open()
			b.tidy()
			b.holds("t", test.want)
		})
	}
}
