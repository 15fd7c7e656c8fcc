package txn

// History.
//
// A past version is read from the latest state, whatever the snapshot: its files
// are the current and the past ones that it had. The statement pins that state,
// and in the table's directory the version, before it reads any record of a file.

import (
	"context"
	"maps"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/tree"
	"acidgate/acid/lock"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
	"acidgate/acid/table/scan"
	"acidgate/acid/tabledir"
	"acidgate/sql/sqlerr"
)

// history is what a state knows of a table's past.
type history struct {
	name   string
	latest *state.State
	dir    *tabledir.Dir
	// definitions are those since the table became transactional, and created says
	// that it always was.
	definitions []meta.Definition
	created     bool
}

func (m *Manager) history(latest *state.State, t *catalog.Table) (*history, error) {
	if !t.Transactional {
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, "table %q has no history: it is not transactional", t.Name)
	}
	all, err := m.cfg.Meta.Definitions(t.ID)
	if err != nil {
		return nil, err
	}
	h := &history{name: t.Name, latest: latest, dir: m.cfg.Dirs.Dir(t.ID), created: len(all) > 0 && all[0].Transactional}
	h.definitions = slices.DeleteFunc(all, func(d meta.Definition) bool { return !d.Transactional || d.Version > latest.Version })
	if h.dir == nil || len(h.definitions) == 0 || latest.Catalog.TableByID(t.ID) == nil {
		return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %q has no history: it has been dropped, or its definition has not committed", t.Name)
	}
	return h, nil
}

// first is the version from which the table has a history.
func (h *history) first() state.Version { return h.definitions[0].Version }

func (h *history) oldest() state.Version { return max(h.first(), h.dir.History.Reach().Oldest) }

// check fails unless a version can be read, given the oldest that can.
func (h *history) check(v, oldest state.Version) error {
	switch {
	case v > h.latest.Version:
		return sqlerr.New(sqlerr.InvalidParameterValue, "version %d does not exist yet: the latest is %d", v, h.latest.Version)
	case v < h.first() && h.created:
		return sqlerr.New(sqlerr.InvalidParameterValue, "table %q did not exist at version %d: the oldest version left is %d", h.name, v, oldest)
	case v < h.first():
		return sqlerr.New(sqlerr.InvalidParameterValue, "table %q was not transactional at version %d: the oldest version left is %d", h.name, v, oldest)
	case v < oldest:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "version %d of table %q has been cleaned: the oldest version left is %d", v, h.name, oldest).
			WithHint(keepLonger)
	}
	return nil
}

const keepLonger = "The table property '" + catalog.RetentionKey + "' keeps versions for longer."

// start returns the version that the changes after from begin at. Before its
// creation a table counts as empty, if nothing since has been cleaned.
func (h *history) start(from state.Version) state.Version {
	if h.created && from >= 0 {
		return max(from, h.first())
	}
	return from
}

// DefinitionAt returns the definition that a table had at a version that can be read.
func (m *Manager) DefinitionAt(t *catalog.Table, v state.Version) (*catalog.Table, error) {
	h, err := m.history(m.State(), t)
	if err == nil {
		err = h.check(v, h.oldest())
	}
	if err != nil {
		return nil, err
	}
	return h.grownAt(v), nil
}

// grownAt is definitionAt with each elastic column as it later grew, even one
// that was then dropped. A file of that version may also hold later commits.
func (h *history) grownAt(v state.Version) *catalog.Table {
	then := h.definitionAt(v)
	t := then
	for _, d := range h.definitions {
		if d.Version > v {
			// Types have no join only if the table was emptied in between, and then share no file.
			t, _ = t.Grown(d.Columns)
		}
	}
	if t != then {
		// The next shapes belong to later definitions, which may have other columns.
		t.Shape = then.Shape
	}
	return t
}

// definitionAt takes a version that is not before the first.
func (h *history) definitionAt(v state.Version) (t *catalog.Table) {
	for _, d := range h.definitions {
		if d.Version <= v {
			t = d.Table
		}
	}
	return t
}

// VersionAt returns the last version that had changed a table by an instant.
func (m *Manager) VersionAt(t *catalog.Table, instant time.Time, spelled string) (state.Version, error) {
	if instant.After(m.cfg.Now()) {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "cannot read table %q as of %s: that is in the future", t.Name, spelled)
	}
	latest, err := m.settled(t.ID)
	if err != nil {
		return 0, err
	}
	h, err := m.history(latest, t)
	if err != nil {
		return 0, err
	}
	v, err := m.cfg.Meta.LastEventBy(t.ID, instant, h.oldest(), h.latest.Version)
	if err != nil {
		return 0, err
	}
	for i, d := range h.definitions {
		if d.Instant.IsZero() && i == 0 && h.created {
			d.Instant = d.Created
		}
		if !d.Instant.IsZero() && !d.Instant.Truncate(time.Microsecond).After(instant) {
			v = max(v, d.Version)
		}
	}
	// Events may have been pruned meanwhile, so the oldest version is read again.
	switch oldest := h.oldest(); {
	case v >= oldest:
		return v, nil
	case v == 0 && h.created:
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "table %q did not exist at %s: the oldest version left is %d", t.Name, spelled, oldest)
	default:
		return 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %q as of %s has been cleaned: the oldest version left is %d", t.Name, spelled, oldest).
			WithHint(keepLonger)
	}
}

// settled returns a visible state that has each commit to a table whose instant
// has passed. So the rows as of an instant never change.
func (m *Manager) settled(id catalog.ID) (*state.State, error) {
	m.sequencer.Lock()
	head := m.cfg.Meta.Head()
	m.sequencer.Unlock()
	if head.Tables.At(id).Changed > m.State().Version {
		if err := m.cfg.Meta.Sync(); err != nil {
			return nil, err
		}
	}
	return m.State(), nil
}

// pinHistory keeps a locked table's versions readable until the statement ends,
// from the one that choose returns.
func (st *Statement) pinHistory(t *catalog.Table, choose func(*history) state.Version) (*history, error) {
	m := st.tx.m
	if _, err := st.tx.checkLocked(t, lock.SharedRead); err != nil {
		return nil, err
	}
	st.see()
	latest := m.pin()
	st.releases = append(st.releases, func() { m.unpin(latest) })
	if err := st.tx.checkScales(latest, t); err != nil {
		return nil, err
	}
	h, err := m.history(latest, t)
	if err != nil {
		return nil, err
	}
	v := choose(h)
	pinned, release := h.dir.History.Pin(v)
	st.releases = append(st.releases, release)
	return h, h.check(v, max(pinned, h.first()))
}

// files returns the entries that were in the list at some version from first to last.
func (m *Manager) files(h *history, first, last state.Version) ([]state.File, error) {
	id := h.dir.ID()
	files, err := m.cfg.Meta.PastFiles(id, first, func(added, removed state.Version) bool {
		// What was removed later is current in the pinned state.
		return added <= last && added < removed && removed <= h.latest.Version
	})
	for _, p := range h.latest.Tables.At(id).Partitions.All() {
		for i, f := range p.Files {
			if p.Added[i] <= last {
				files = append(files, state.File{File: f, Added: p.Added[i]})
			}
		}
	}
	return files, err
}

// stateAt returns a state in which a table has the files of a past version, at its present place.
func (st *Statement) stateAt(t *catalog.Table, v state.Version) (*state.State, *history, error) {
	h, err := st.pinHistory(t, func(*history) state.Version { return v })
	if err != nil {
		return nil, nil, err
	}
	files, err := st.tx.m.files(h, v, v)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(files, func(a, b state.File) int { return int(a.Added - b.Added) })
	partitions := map[string]state.Partition{}
	data := state.Table{Buffer: h.latest.Tables.At(t.ID).Buffer.Through(int64(v))}
	for _, w := range data.Buffer.Writes() {
		for _, name := range w.Partitions {
			partitions[name] = state.Partition{}
		}
	}
	entries := make([]*manifest.File, len(files))
	for i, f := range files {
		entries[i] = f.File
		p := partitions[f.Partition]
		p.Files, p.Added = append(p.Files, f.File), append(p.Added, f.Added)
		partitions[f.Partition] = p
	}
	data.Valid = manifest.ValidAt(entries, int64(v))
	for name, p := range partitions {
		data.Partitions = data.Partitions.With(name, p)
	}
	return &state.State{Version: v, Catalog: h.latest.Catalog, Tables: tree.Map[catalog.ID, state.Table]{}.With(t.ID, data)}, h, nil
}

// ScanAt returns the rows that a locked table had at a version, in the columns of
// the definition as, which is of that version or a later one. It is valid until
// the statement ends.
func (st *Statement) ScanAt(t, as *catalog.Table, v state.Version, filters []catalog.Filter) (scan *scan.Scan, err error) {
	err = st.tx.do(func() error {
		then, h, err := st.stateAt(t, v)
		if err == nil {
			err = st.tx.checkVersionFilled(then, h, as)
		}
		if err == nil {
			scan, err = st.tx.scan(then, tableView{}, as, filters)
		}
		return err
	})
	return scan, err
}

// BeginRestore empties a table, and gives it the partitions that it had at a
// version. The statement then inserts that version's rows.
func (st *Statement) BeginRestore(ctx context.Context, t *catalog.Table, v state.Version) error {
	tx := st.tx
	return st.ddl(ctx, func(ctx context.Context) error {
		w, err := st.empty(ctx, t, nil)
		if err != nil || t.PartitionColumns == 0 {
			return err
		}
		then, _, err := st.stateAt(t, v)
		if err != nil {
			return err
		}
		had, err := tx.m.cfg.Meta.PartitionsBy(t.ID, v)
		if err != nil {
			return err
		}
		had = slices.AppendSeq(had, maps.Keys(maps.Collect(then.Tables.At(t.ID).Partitions.All())))
		w.notePartitions(tx.partitions(tx.m.State(), t.ID), false)
		w.notePartitions(had, true)
		return nil
	})
}
