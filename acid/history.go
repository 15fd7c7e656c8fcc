package acid

import (
	"cmp"
	"slices"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
)

// DefinitionAt returns the definition that a table had at a version, or why that
// version cannot be read.
func (w *Warehouse) DefinitionAt(t *catalog.Table, version int64) (*catalog.Table, error) {
	return w.txns.DefinitionAt(t, state.Version(version))
}

// VersionAt returns the version that a table had at an instant, which errors give as spelled.
func (w *Warehouse) VersionAt(t *catalog.Table, instant time.Time, spelled string) (int64, error) {
	v, err := w.txns.VersionAt(t, instant, spelled)
	return int64(v), err
}

// Retention returns a table's history.retention, its own or an inherited one.
func (w *Warehouse) Retention(t *catalog.Table) time.Duration { return w.txns.Retention(t) }

// OldestRetained returns a version before which none is within a table's retention.
func (w *Warehouse) OldestRetained(t *catalog.Table) (int64, error) {
	v, err := w.txns.Expired(t.ID, w.Retention(t))
	return int64(v), err
}

// AllFiles is Files, with those that the table's retention keeps.
func (w *Warehouse) AllFiles(t *catalog.Table) ([]FileInfo, error) {
	w.txns.FlushToReport(t)
	now := w.txns.State()
	var files []FileInfo
	for _, p := range now.Tables.At(t.ID).Partitions.All() {
		for _, f := range p.Files {
			files = append(files, FileInfo{File: f})
		}
	}
	past, err := w.meta.PastFiles(t.ID, 0, func(_, removed state.Version) bool { return removed <= now.Version })
	for _, f := range past {
		files = append(files, FileInfo{File: f.File, Obsolete: true})
	}
	slices.SortFunc(files, func(a, b FileInfo) int { return cmp.Compare(a.Path, b.Path) })
	return files, err
}
