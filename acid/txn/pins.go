package txn

import (
	"slices"
	"sync"

	"acidgate/acid/state"
)

// pins counts the snapshots of each version. A snapshot keeps the cleaner from its files, and the
// lock manager from forgetting the rows that later commits removed.
//
// The visible state is read under mu, so no snapshot is older than what has been reported.
type pins struct {
	mu sync.Mutex
	// counts ascend by version.
	counts []pinCount
	// reported is the latest version that Snapshots has seen. Only an older snapshot can be holding the cleaner up.
	reported state.Version
}

type pinCount struct {
	version   state.Version
	snapshots int
}

func (m *Manager) pin() *state.State {
	p := &m.pins
	p.mu.Lock()
	defer p.mu.Unlock()
	s := m.State()
	if n := len(p.counts); n == 0 || p.counts[n-1].version != s.Version {
		p.counts = append(p.counts, pinCount{version: s.Version})
	}
	p.counts[len(p.counts)-1].snapshots++
	return s
}

// unpin ends a snapshot, and lets go of what only it needed.
func (m *Manager) unpin(s *state.State) {
	p := &m.pins
	p.mu.Lock()
	i := len(p.counts) - 1
	for p.counts[i].version != s.Version {
		i--
	}
	p.counts[i].snapshots--
	ended := p.counts[i].snapshots == 0
	if ended {
		p.counts = slices.Delete(p.counts, i, i+1)
	}
	oldest, awaited := m.oldest(), s.Version < p.reported
	p.mu.Unlock()
	if oldest > s.Version {
		m.cfg.Locks.Forget(oldest)
	}
	if ended && awaited {
		m.cfg.Dirs.Nudge()
	}
}

// oldest returns the version of the oldest snapshot that exists or can still be taken. It is called under the pins' mu.
func (m *Manager) oldest() state.Version {
	if len(m.pins.counts) > 0 {
		return m.pins.counts[0].version
	}
	return m.State().Version
}

// Snapshots returns the versions of the snapshots that exist or can still be taken.
// The directories are nudged when one of the older ones ends.
func (m *Manager) Snapshots() state.Versions {
	p := &m.pins
	p.mu.Lock()
	defer p.mu.Unlock()
	versions := m.snapshots()
	p.reported = versions.From
	return versions
}

// snapshots is called under the pins' mu.
func (m *Manager) snapshots() state.Versions {
	versions := state.Versions{From: m.State().Version}
	for _, c := range m.pins.counts {
		versions.Pinned = append(versions.Pinned, c.version)
	}
	return versions
}

// reclaim lets go of what a commit or a rollback has left behind, as far as no snapshot needs it.
func (m *Manager) reclaim() {
	m.pins.mu.Lock()
	oldest := m.oldest()
	m.pins.mu.Unlock()
	m.cfg.Locks.Forget(oldest)
	m.cfg.Dirs.Nudge()
}
