package lock

import "time"

// Stats counts the waits for locks, rows and keys.
type Stats struct {
	// Waits counts those that have begun, and Waited is the length of those that have ended.
	Waits  int64
	Waited time.Duration
	// Waiting is how many go on now.
	Waiting int
}

// Stats returns the counts since the start.
func (m *Manager) Stats() Stats {
	m.mu.Lock()
	defer m.mu.Unlock()
	return Stats{m.waits, m.waited, len(m.queue)}
}
