// Package sequence hands out the values of sequences.
//
// No value is handed out before a record that lies at or beyond it is durable,
// so none is handed out twice, even after a crash. That record is written for a
// block of values at a time. A clean stop gives the rest of each block back.
package sequence

import (
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/meta"
	"acidgate/sql/sqlerr"
)

// Each block of a counter is twice the size of the last, so a load syncs seldom.
const (
	firstBlock   = 32
	largestBlock = 1 << 15
)

// Counters holds where each sequence stands. It is safe for concurrent use.
type Counters struct {
	meta *meta.Store
	mu   sync.Mutex
	all  map[catalog.ID]*counter
}

type counter struct {
	mu sync.Mutex
	meta.Counter
	// covered is how many more values the record allows, if they follow rule.
	covered, block uint64
	rule           catalog.Sequence
}

// Load reads the counters, and removes those that no sequence names.
func Load(store *meta.Store, r catalog.Reader) (*Counters, error) {
	stored, err := store.Counters()
	if err != nil {
		return nil, err
	}
	c := &Counters{meta: store, all: map[catalog.ID]*counter{}}
	for id, record := range stored {
		c.all[id] = &counter{Counter: record}
		c.Prune(r, id)
	}
	return c, nil
}

// Create returns a new counter for a sequence. It is durable no later than the next commit.
func (c *Counters) Create(sequence catalog.ID, next int64) (catalog.ID, error) {
	id, record := c.meta.NewID(), meta.Counter{Sequence: sequence, Last: next}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all[id] = &counter{Counter: record}
	return id, c.meta.Defer(meta.PutCounter{ID: id, Counter: record})
}

// Prune removes a counter, unless a committed sequence names it.
func (c *Counters) Prune(committed catalog.Reader, id catalog.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.all[id] == nil {
		return
	}
	if t := committed.TableByID(c.all[id].Sequence); t == nil || t.Sequence.Counter != id {
		delete(c.all, id)
		// If the store has stopped, the next start does it.
		_ = c.meta.Defer(meta.ForgetCounter{ID: id})
	}
}

// with runs use on a sequence's counter, which no other call has meanwhile.
func (c *Counters) with(t *catalog.Table, use func(*counter) error) error {
	c.mu.Lock()
	n := c.all[t.Sequence.Counter]
	c.mu.Unlock()
	if n == nil {
		return sqlerr.New(sqlerr.SerializationFailure, `sequence "%s" was dropped or restarted concurrently`, t.Name)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	return use(n)
}

// record makes a counter's record durable. A failure says nothing of the caller's commit.
func (c *Counters) record(t *catalog.Table, record meta.Counter) error {
	return c.meta.Certain(c.meta.Write(meta.PutCounter{ID: t.Sequence.Counter, Counter: record}))
}

// stepsLeft returns how many values follow v before the sequence ends.
func stepsLeft(s *catalog.Sequence, v int64) uint64 {
	switch {
	case s.Increment > 0 && v <= s.Max:
		return (uint64(s.Max) - uint64(v)) / uint64(s.Increment)
	case s.Increment < 0 && v >= s.Min:
		return (uint64(v) - uint64(s.Min)) / -uint64(s.Increment)
	}
	return 0
}

// Next is nextval.
func (c *Counters) Next(t *catalog.Table) (next int64, err error) {
	s := t.Sequence
	err = c.with(t, func(n *counter) error {
		switch next = n.Last; {
		case !n.Called:
		case stepsLeft(s, n.Last) > 0:
			next += s.Increment
		case !s.Cycle && s.Increment > 0:
			return sqlerr.New(sqlerr.SequenceGeneratorLimitExceeded, `nextval: reached maximum value of sequence "%s" (%d)`, t.Name, s.Max)
		case !s.Cycle:
			return sqlerr.New(sqlerr.SequenceGeneratorLimitExceeded, `nextval: reached minimum value of sequence "%s" (%d)`, t.Name, s.Min)
		case s.Increment > 0:
			next = s.Min
		default:
			next = s.Max
		}
		if n.covered == 0 || n.rule.Increment != s.Increment || n.rule.Min != s.Min || n.rule.Max != s.Max {
			n.covered, n.block = 0, min(max(2*n.block, firstBlock), largestBlock)
			ahead := min(n.block-1, stepsLeft(s, next))
			if err := c.record(t, meta.Counter{Sequence: t.ID, Last: next + int64(ahead)*s.Increment, Called: true}); err != nil {
				return err
			}
			n.covered, n.rule = ahead+1, *s
		}
		n.Last, n.Called, n.covered = next, true, n.covered-1
		return nil
	})
	return next, err
}

// Set is setval.
func (c *Counters) Set(t *catalog.Table, value int64, called bool) error {
	if s := t.Sequence; value < s.Min || value > s.Max {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, `setval: value %d is out of bounds for sequence "%s" (%d..%d)`, value, t.Name, s.Min, s.Max)
	}
	return c.with(t, func(n *counter) error {
		record := meta.Counter{Sequence: t.ID, Last: value, Called: called}
		err := c.record(t, record)
		if err == nil {
			n.Last, n.Called, n.covered = value, called, 0
		}
		return err
	})
}

// Position returns a sequence's last_value and is_called.
func (c *Counters) Position(t *catalog.Table) (last int64, called bool, err error) {
	err = c.with(t, func(n *counter) error {
		last, called = n.Last, n.Called
		return nil
	})
	return last, called, err
}

// Close gives back the values that were not handed out.
func (c *Counters) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, n := range c.all {
		var err error
		if n.mu.Lock(); n.covered > 0 {
			n.covered, err = 0, c.meta.Defer(meta.PutCounter{ID: id, Counter: n.Counter})
		}
		if n.mu.Unlock(); err != nil {
			return err
		}
	}
	return nil
}
