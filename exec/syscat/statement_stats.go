package syscat

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"acidgate/acid/catalog"
)

// What StatementStats keeps: so many statements, each text up to a length, and so much text in all.
const (
	MaxStatements     = 5000
	MaxStatementText  = 16 << 10
	maxStatementTexts = 8 << 20
)

// StatementStats adds up the executions of each statement, for pg_stat_statements. It is safe for concurrent use.
//
// A session holds on to the StatementEntry of each statement that it keeps, and counts in that without a lock.
type StatementStats struct {
	mu      sync.RWMutex
	entries map[StatementKey]*StatementEntry
	bytes   int
	// evictions counts the times that entries had to go, since reset.
	evictions int64
	reset     time.Time
}

// NewStatementStats returns statistics that start now.
func NewStatementStats() *StatementStats {
	return &StatementStats{entries: map[StatementKey]*StatementEntry{}, reset: time.Now()}
}

// StatementKey says whose executions of what are counted together.
type StatementKey struct {
	Role    catalog.RoleID
	Catalog string
	ID      int64
}

// StatementEntry has the counters of one key.
type StatementEntry struct {
	key     StatementKey
	dropped atomic.Bool
	// The times are in nanoseconds. squares has the bits of a float64.
	calls, rows, total, least, most atomic.Int64
	squares                         atomic.Uint64

	// StatementStats.mu guards the rest. usage is the calls up to counted, of which the older weigh less.
	text    string
	usage   float64
	counted int64
}

// Counts reports whether e, which may be nil, is still the entry of that key.
func (e *StatementEntry) Counts(key StatementKey) bool {
	return e != nil && e.key == key && !e.dropped.Load()
}

// Add counts an execution.
func (e *StatementEntry) Add(took time.Duration, rows int64) {
	n := int64(took)
	for old := e.least.Load(); n < old && !e.least.CompareAndSwap(old, n); {
		old = e.least.Load()
	}
	for old := e.most.Load(); n > old && !e.most.CompareAndSwap(old, n); {
		old = e.most.Load()
	}
	for old := e.squares.Load(); !e.squares.CompareAndSwap(old, math.Float64bits(math.Float64frombits(old)+float64(n)*float64(n))); {
		old = e.squares.Load()
	}
	e.total.Add(n)
	e.rows.Add(rows)
	e.calls.Add(1)
}

// Entry returns that of a key. It calls text only if there is none yet.
func (s *StatementStats) Entry(key StatementKey, text func() string) *StatementEntry {
	s.mu.RLock()
	e := s.entries[key]
	s.mu.RUnlock()
	if e != nil {
		return e
	}
	e = &StatementEntry{key: key, text: text()}
	e.least.Store(math.MaxInt64)
	s.mu.Lock()
	defer s.mu.Unlock()
	if rival := s.entries[key]; rival != nil {
		return rival
	}
	if len(s.entries) >= MaxStatements || s.bytes+len(e.text) > maxStatementTexts {
		s.evict()
	}
	s.entries[key], s.bytes = e, s.bytes+len(e.text)
	return e
}

// evict frees a twentieth of the room, by dropping the entries that have been used least of late.
func (s *StatementStats) evict() {
	const decay, kept = 0.99, 0.95
	all := slices.Collect(maps.Values(s.entries))
	for _, e := range all {
		calls := e.calls.Load()
		e.usage, e.counted = e.usage*decay+float64(calls-e.counted), calls
	}
	slices.SortFunc(all, func(a, b *StatementEntry) int { return cmp.Compare(a.usage, b.usage) })
	for ; float64(len(all)) > kept*MaxStatements || float64(s.bytes) > kept*maxStatementTexts; all = all[1:] {
		s.drop(all[0])
	}
	s.evictions++
}

func (s *StatementStats) drop(e *StatementEntry) {
	delete(s.entries, e.key)
	e.dropped.Store(true)
	s.bytes, e.text = s.bytes-len(e.text), ""
}

// forget drops the entries that match. If all says that every key does, the statistics start anew.
func (s *StatementStats) forget(matches func(StatementKey) bool, all bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, e := range s.entries {
		if matches(key) {
			s.drop(e)
		}
	}
	if all {
		s.evictions, s.reset = 0, time.Now()
	}
}

// Since returns when the statistics started, and how often entries have been dropped for room.
func (s *StatementStats) Since() (reset time.Time, evictions int64) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.reset, s.evictions
}

// StatementFigures are those of an entry at one time. They may count a part of an execution that is just ending.
type StatementFigures struct {
	StatementKey
	Text                             string
	Calls, Rows                      int64
	Total, Min, Max, Mean, Deviation time.Duration
}

// All returns the statements, those with the most time first.
func (s *StatementStats) All() []StatementFigures {
	s.mu.RLock()
	all := make([]StatementFigures, 0, len(s.entries))
	for _, e := range s.entries {
		if calls := e.calls.Load(); calls > 0 {
			total := e.total.Load()
			mean := float64(total) / float64(calls)
			variance := math.Float64frombits(e.squares.Load())/float64(calls) - mean*mean
			all = append(all, StatementFigures{
				StatementKey: e.key, Text: e.text, Calls: calls, Rows: e.rows.Load(), Total: time.Duration(total),
				Min: time.Duration(e.least.Load()), Max: time.Duration(e.most.Load()), Mean: time.Duration(mean),
				Deviation: time.Duration(math.Sqrt(max(variance, 0))),
			})
		}
	}
	s.mu.RUnlock()
	slices.SortFunc(all, func(a, b StatementFigures) int { return cmp.Compare(b.Total, a.Total) })
	return all
}
