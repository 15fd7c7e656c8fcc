package txn

import (
	"cmp"
	"io"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/sqlerr"
)

// A pass over changes reads the records of files a window at a time. A flushed file has
// thousands of commits, so it turns a window's files into edits a lot at a time.
const (
	// windowFiles is about how many past files a window has, beside those of one version.
	windowFiles = 4096
	// windowVersions bounds the commits that those files list, at a few bytes each.
	windowVersions = 1 << 24
	// lotEdits is about how many edits are made at a time, beside those of one flush.
	lotEdits = 16 << 10
)

// Changes is the rows that the commits after From, up to To, deleted from a table
// and inserted into it. It may be opened any number of times.
type Changes struct {
	From, To state.Version

	m       *Manager
	history *history
	spec    scan.Spec
	// ends has the last version of each window.
	ends []state.Version
}

// Changes returns those of a locked table, in the columns of the definition as,
// which is that of the last version or a later one. With a nil to, they end at the
// snapshot. They are valid until the statement ends.
func (st *Statement) Changes(t, as *catalog.Table, from state.Version, to *state.Version, filters []catalog.Filter) (*Changes, error) {
	tx := st.tx
	c := &Changes{From: from, m: tx.m, spec: scan.Spec{Table: as, Cache: tx.m.cfg.Cache, Filters: filters}}
	err := tx.do(func() (err error) {
		if c.history, err = st.pinHistory(t, func(h *history) state.Version { return h.start(from) }); err != nil {
			return err
		}
		if to == nil {
			c.To = max(from, st.see().Version)
			tx.noteRead(t.ID, nil)
		} else if c.To = *to; c.To < from {
			return sqlerr.New(sqlerr.InvalidParameterValue, "cannot list the changes after version %d up to the earlier version %d", from, c.To)
		} else if err := c.history.check(c.To, c.history.first()); err != nil {
			return err
		}
		if c.spec.Store, err = tx.m.cfg.Dirs.Store(tx.ctx, c.history.latest.Catalog.TableByID(t.ID)); err != nil {
			return err
		}
		if err := c.divide(); err != nil {
			return err
		}
		return c.checkFilled(tx.ctx)
	})
	return c, err
}

// divide cuts the versions into windows.
func (c *Changes) divide() error {
	var versions []state.Version
	_, err := c.m.cfg.Meta.PastFiles(c.history.dir.ID(), c.From, func(added, _ state.Version) bool {
		if c.From < added && added < c.To {
			versions = append(versions, added)
		}
		return false
	})
	slices.Sort(versions)
	c.ends = append(windowEnds(versions), c.To)
	return err
}

// windowEnds takes the ascending versions that added files. It leaves out the end of the last window.
func windowEnds(added []state.Version) (ends []state.Version) {
	first := 0
	for i, v := range added {
		if i-first == windowFiles || v-added[first] >= windowVersions {
			ends, first = append(ends, v), i
		}
	}
	return slices.Compact(ends)
}

// Open starts a pass, in the order of versions. See table.NewChangeReader.
func (c *Changes) Open(columns []int) *scan.ChangeReader {
	r := &replay{Changes: c, to: c.From, windows: c.ends, buffer: c.history.latest.Tables.At(c.history.dir.ID()).Buffer}
	return scan.NewChangeReader(c.spec, r.next, columns)
}

// replay follows a table's file list from version to version.
type replay struct {
	*Changes
	buffer memtable.Memtable
	// The window has the versions after from, up to to. windows has the ends of the later ones.
	from, to state.Version
	windows  []state.Version
	// files are those of the window that have given no edits yet, in the order of their
	// adding. They may still add to the edits in open.
	files []state.File
	open  map[editKey]*edit
	// edits are complete and in order, and lists has each partition's files before them.
	edits []*edit
	lists map[string][]*manifest.File
}

// edit is what one commit did to one partition's file list.
type edit struct {
	editKey
	added   []*manifest.File
	removed map[*manifest.File]bool
	// write is set for a buffered commit, and flushed has the files with its events.
	write   manifest.WriteID
	flushed []*manifest.File
}

type editKey struct {
	version   state.Version
	partition string
}

// compacts reports whether the edit changes no row. A compaction of empty files may have left no output.
func (e *edit) compacts() bool {
	if len(e.added) > 0 {
		return len(e.removed) > 0 && e.added[0].Compacted
	}
	for f := range e.removed {
		if f.Rows > 0 {
			return false
		}
	}
	return true
}

func (r *replay) next() (scan.Step, error) {
	for {
		if len(r.edits) == 0 {
			if len(r.files)+len(r.open) > 0 {
				r.expand()
			} else if err := r.load(); err != nil {
				return scan.Step{}, err
			}
			continue
		}
		e := r.edits[0]
		r.edits = r.edits[1:]
		before := r.lists[e.partition]
		after := before
		if len(e.removed) > 0 {
			after = slices.DeleteFunc(slices.Clone(before), func(f *manifest.File) bool { return e.removed[f] })
		}
		if r.lists[e.partition] = append(after, e.added...); e.write != 0 {
			return scan.Step{
				Version: int64(e.version), Partition: e.partition, Before: r.lists[e.partition], Write: e.write, Flushed: e.flushed, Memtable: r.buffer,
			}, nil
		}
		if !e.compacts() {
			return scan.Step{Version: int64(e.version), Partition: e.partition, Before: before, Added: e.added, Replaces: len(e.removed) > 0}, nil
		}
	}
}

// load reads the next window, or returns io.EOF.
func (r *replay) load() error {
	if len(r.windows) == 0 {
		return io.EOF
	}
	files, err := r.m.files(r.history, r.to, r.windows[0])
	if err == nil {
		r.enter(files)
	}
	return err
}

// enter moves on to the next window, which has those files.
func (r *replay) enter(files []state.File) {
	slices.SortStableFunc(files, func(a, b state.File) int { return cmp.Compare(a.Added, b.Added) })
	r.from, r.to, r.windows = r.to, r.windows[0], r.windows[1:]
	r.files, r.open, r.lists = files, map[editKey]*edit{}, map[string][]*manifest.File{}
	for _, w := range r.buffer.Writes() {
		for _, name := range w.Partitions {
			if v := state.Version(w.Version); r.inWindow(v) {
				r.at(v, name).write = w.ID
			}
		}
	}
}

func (r *replay) inWindow(v state.Version) bool { return r.from < v && v <= r.to }

func (r *replay) at(v state.Version, partition string) *edit {
	key := editKey{v, partition}
	if r.open[key] == nil {
		r.open[key] = &edit{editKey: key}
	}
	return r.open[key]
}

// expand makes the edits of the next lot of files. No file has a part in a commit
// before the one that added it, so the edits before the next file's are complete.
func (r *replay) expand() {
	for limit := len(r.open) + lotEdits; len(r.files) > 0 && len(r.open) < limit; r.files = r.files[1:] {
		r.note(r.files[0])
	}
	for key, e := range r.open {
		if len(r.files) == 0 || key.version < r.files[0].Added {
			r.edits = append(r.edits, e)
			delete(r.open, key)
		}
	}
	slices.SortFunc(r.edits, func(a, b *edit) int {
		return cmp.Or(cmp.Compare(a.version, b.version), cmp.Compare(a.partition, b.partition))
	})
}

// note enters a file in the edits that it has a part in.
func (r *replay) note(f state.File) {
	if f.Added <= r.from {
		r.lists[f.Partition] = append(r.lists[f.Partition], f.File)
	} else {
		e := r.at(f.Added, f.Partition)
		e.added = append(e.added, f.File)
	}
	for id, v := range f.Writes() {
		if v := state.Version(v); r.inWindow(v) {
			e := r.at(v, f.Partition)
			e.write, e.flushed = id, append(e.flushed, f.File)
		}
	}
	if r.inWindow(f.Removed) {
		e := r.at(f.Removed, f.Partition)
		if e.removed == nil {
			e.removed = map[*manifest.File]bool{}
		}
		e.removed[f.File] = true
	}
}
