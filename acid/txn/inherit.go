package txn

import (
	"math"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
)

// Retention returns a table's history.retention, which it may inherit from the
// latest committed state. It is 0 for a nil table.
func (m *Manager) Retention(t *catalog.Table) time.Duration {
	return m.cfg.Defaults.Retention(m.State().Catalog, t)
}

// Expired returns the version that a table had when a retention began, or 0 if that
// has been cleaned or the table is younger. Older versions are no part of its history.
func (m *Manager) Expired(id catalog.ID, retention time.Duration) (state.Version, error) {
	dir := m.cfg.Dirs.Dir(id)
	if dir == nil {
		return 0, nil
	}
	began := m.cfg.Now().Add(-retention)
	if retention == 0 {
		// Every commit is over, even if the clock has been set back since.
		began = began.Add(math.MaxInt64)
	}
	return m.cfg.Meta.LastEventBy(id, began, dir.History.Reach().Oldest, m.State().Version)
}

// redefined returns the tables of a set that the changes are about, or that inherit from one of their objects.
func redefined(set *catalog.Set, changes []catalog.Change) (tables []*catalog.Table) {
	for _, c := range changes {
		switch {
		case c.Table != nil && set.TableByID(c.Table.ID) != nil:
			tables = append(tables, set.TableByID(c.Table.ID))
		case c.Database != nil:
			tables = append(tables, set.Tables(c.Database.ID)...)
		case c.Catalog != nil:
			for _, db := range set.Databases(c.Catalog.ID) {
				tables = append(tables, set.Tables(db.ID)...)
			}
		}
	}
	return tables
}
