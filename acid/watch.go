package acid

import (
	"sync"
	"time"

	"acidgate/acid/catalog"
	"acidgate/acid/internal/tree"
	"acidgate/acid/lock"
	"acidgate/acid/memtable"
	"acidgate/acid/meta"
	"acidgate/acid/state"
	"acidgate/acid/table/cache"
	"acidgate/acid/txn"
	"acidgate/storage"
)

// instruments are what the warehouse keeps only to be watched.
type instruments struct {
	stores storage.Meter
	locks  *lock.Manager
	cache  *cache.Cache

	mu sync.Mutex
	// shapes are those of the last census.
	shapes map[catalog.ID]knownShape
}

type knownShape struct {
	of    tree.Map[string, state.Partition]
	shape *state.Shape
}

// Stats are the counts since the warehouse was opened.
type Stats struct {
	Version state.Version
	Locks   lock.Stats
	Cache   cache.Stats
	Buffers txn.BufferStats
	Stores  map[string]*storage.Usage
}

// Stats returns the counts.
func (w *Warehouse) Stats() Stats {
	i := &w.instruments
	return Stats{w.txns.State().Version, i.locks.Stats(), i.cache.Stats(), w.Buffers(), i.stores.Usage()}
}

// TableShape is a table, and the shape of its files.
type TableShape struct {
	Catalog, Database string
	Table             *catalog.Table
	*state.Shape
	// Buffer has the commits that are in no file yet.
	Buffer memtable.Memtable
	// Retention keeps files that Shape does not count.
	Retention time.Duration
}

// Census returns every lasting table, in order of name. It walks the files only
// of those that have changed since the last call.
func (w *Warehouse) Census() []TableShape {
	i := &w.instruments
	i.mu.Lock()
	defer i.mu.Unlock()
	current, shapes := w.txns.State(), make(map[catalog.ID]knownShape, len(i.shapes))
	var all []TableShape
	for _, c := range current.Catalog.Catalogs() {
		for _, db := range current.Catalog.Databases(c.ID) {
			for _, t := range current.Catalog.Tables(db.ID) {
				if !t.IsTable() {
					continue
				}
				data, known := current.Tables.At(t.ID), i.shapes[t.ID]
				if known.shape == nil || known.of != data.Partitions {
					known = knownShape{data.Partitions, new(data.Shape())}
				}
				shapes[t.ID], all = known, append(all, TableShape{c.Name, db.Name, t, known.shape, data.Buffer, w.Retention(t)})
			}
		}
	}
	i.shapes = shapes
	return all
}

// LastEvents returns a table's last n commits, oldest first.
func (w *Warehouse) LastEvents(t *catalog.Table, n int) ([]meta.Event, error) {
	return w.meta.LastEvents(t.ID, n)
}

// LendCache has the cache stay that many bytes below its size, until the next call.
func (w *Warehouse) LendCache(bytes int64) { w.instruments.cache.Lend(bytes) }

// CachedBytes returns how much the cache holds.
func (w *Warehouse) CachedBytes() int64 { return w.instruments.cache.Stats().Bytes }

// UncommittedBytes returns the memory of all write sets and claims on keys.
func (w *Warehouse) UncommittedBytes() int64 { return w.txns.UncommittedBytes() }

// LockWaits returns which transactions wait for which.
func (w *Warehouse) LockWaits() []lock.Edge { return w.txns.LockWaits() }
