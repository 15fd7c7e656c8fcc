package txn

import (
	"cmp"
	"io"
	"maps"
	"slices"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/sql/sqlerr"
)

// windowFiles is about how many past files a pass over changes holds at a time,
// beside those of one version.
const windowFiles = 4096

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
	for i := windowFiles; i < len(versions); i += windowFiles {
		c.ends = append(c.ends, versions[i])
	}
	c.ends = append(slices.Compact(c.ends), c.To)
	return err
}

// Open starts a pass, in the order of versions. See table.NewChangeReader.
func (c *Changes) Open(columns []int) *scan.ChangeReader {
	r := &replay{Changes: c, done: c.From, windows: c.ends}
	return scan.NewChangeReader(c.spec, r.next, columns)
}

// replay follows a table's file list from version to version.
type replay struct {
	*Changes
	// done is the end of the last window that was loaded, and windows those of the rest.
	done    state.Version
	windows []state.Version
	// edits are what is left of that window, and lists has each partition's files before them.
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
			if err := r.load(); err != nil {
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
				Version: int64(e.version), Partition: e.partition, Before: r.lists[e.partition], Write: e.write, Flushed: e.flushed, Memtable: r.buffer(),
			}, nil
		}
		if !e.compacts() {
			return scan.Step{Version: int64(e.version), Partition: e.partition, Before: before, Added: e.added, Replaces: len(e.removed) > 0}, nil
		}
	}
}

func (c *Changes) buffer() memtable.Memtable {
	return c.history.latest.Tables.At(c.history.dir.ID()).Buffer
}

// load reads the next window, or returns io.EOF.
func (r *replay) load() error {
	if len(r.windows) == 0 {
		return io.EOF
	}
	from, to := r.done, r.windows[0]
	files, err := r.m.files(r.history, from, to)
	if err != nil {
		return err
	}
	r.done, r.windows, r.lists = to, r.windows[1:], map[string][]*manifest.File{}
	edits := map[editKey]*edit{}
	at := func(v state.Version, partition string) *edit {
		key := editKey{v, partition}
		if edits[key] == nil {
			edits[key] = &edit{editKey: key}
		}
		return edits[key]
	}
	for _, f := range files {
		if f.Added <= from {
			r.lists[f.Partition] = append(r.lists[f.Partition], f.File)
		} else {
			e := at(f.Added, f.Partition)
			e.added = append(e.added, f.File)
		}
		for id, v := range f.Writes() {
			if v := state.Version(v); from < v && v <= to {
				e := at(v, f.Partition)
				e.write, e.flushed = id, append(e.flushed, f.File)
			}
		}
		if f.Removed != 0 && f.Removed <= to {
			e := at(f.Removed, f.Partition)
			if e.removed == nil {
				e.removed = map[*manifest.File]bool{}
			}
			e.removed[f.File] = true
		}
	}
	for _, w := range r.buffer().Writes() {
		for _, name := range w.Partitions {
			if v := state.Version(w.Version); from < v && v <= to {
				at(v, name).write = w.ID
			}
		}
	}
	r.edits = slices.SortedFunc(maps.Values(edits), func(a, b *edit) int {
		return cmp.Or(cmp.Compare(a.version, b.version), cmp.Compare(a.partition, b.partition))
	})
	return nil
}
