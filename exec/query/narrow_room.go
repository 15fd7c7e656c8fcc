package query

import "acidgate/exec/quota"

// NarrowingMemory is for what narrowing learns. That stays until the statement ends, also while it waits for admission
// or is idle. Each step takes its bytes beforehand. It never waits for them, and is left out if there are none.
type NarrowingMemory struct {
	quota.Hold
	// taken counts the bytes that the hold has for free too.
	taken int64
}

// take reports whether it has got that many more bytes.
func (m *NarrowingMemory) take(bytes int64) bool {
	if !m.TryAtLeast(m.taken + bytes) {
		return false
	}
	m.taken += bytes
	return true
}

func (m *NarrowingMemory) give(bytes int64) {
	m.taken -= bytes
	m.AtMost(m.taken)
}
