package txn

// Retired memtables.
//
// A snapshot keeps the memtables of all tables in memory, also once they have been
// flushed or dropped. Those have an allowance of their own, as large as that of the
// buffers. The sum is taken at each flush, and by a commit only while it is too high.

import (
	"slices"
	"sync/atomic"

	"acidgate/acid/catalog"
	"acidgate/acid/memtable"
	"acidgate/acid/state"
)

// retired has the memtables that snapshots may still hold.
type retired struct {
	// memtables are oldest first, and guarded by the pins' mu.
	memtables []retiredMemtable
	// bytes is their sum.
	bytes atomic.Int64
}

// retiredMemtable is held by the snapshots from one version to before another.
type retiredMemtable struct {
	table       catalog.ID
	from, until state.Version
	bytes       int64
}

// retire takes note of the memtable that a table had before the version that flushed or dropped it.
func (m *Manager) retire(id catalog.ID, was memtable.Memtable, until state.Version) {
	if was.Len() == 0 {
		return
	}
	m.pins.mu.Lock()
	defer m.pins.mu.Unlock()
	from := state.Version(was.Writes()[0].Version)
	for _, earlier := range m.retired.memtables {
		// The commits that came during the last flush were counted with that memtable.
		if earlier.table == id {
			from = max(from, earlier.until)
		}
	}
	m.retired.memtables = append(m.retired.memtables, retiredMemtable{id, from, until, was.Bytes()})
	m.sumRetired()
}

// sumRetired forgets the memtables that no snapshot holds or can still take. It is called under the pins' mu.
func (m *Manager) sumRetired() (bytes int64) {
	r, snapshots := &m.retired, m.snapshots()
	r.memtables = slices.DeleteFunc(r.memtables, func(t retiredMemtable) bool { return !snapshots.Hold(t.from, t.until) })
	for _, t := range r.memtables {
		bytes += t.bytes
	}
	r.bytes.Store(bytes)
	return bytes
}

// retiredFull reports whether snapshots hold all the memory that they may.
func (m *Manager) retiredFull() bool {
	if m.retired.bytes.Load() < m.cfg.BufferBytes {
		return false
	}
	m.pins.mu.Lock()
	defer m.pins.mu.Unlock()
	return m.sumRetired() >= m.cfg.BufferBytes
}
