package meta

import (
	"bytes"
	"sync"

	"github.com/tidwall/btree"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
)

// overlay is what the durable entries since the last checkpoint have done to the
// records. A read sees it over what Badger has. It is safe for concurrent use.
type overlay struct {
	mu sync.Mutex
	changes
	open    map[catalog.ID]*tableRuns
	version state.Version
	// checkpoints counts the calls of trim.
	checkpoints int
}

// changes are those up to a position. A copy is cheap, and does not change.
type changes struct {
	position Position
	// records has a nil value for a removal.
	records *btree.Map[string, stamped[[]byte]]
	// cuts has the end of each, by its prefix. They hide only Badger's records.
	cuts *btree.Map[string, stamped[string]]
}

// stamped is a value, and the position of the entry that set it.
type stamped[T any] struct {
	value T
	at    Position
}

func newOverlay() *overlay {
	return &overlay{
		changes: changes{records: new(btree.Map[string, stamped[[]byte]]), cuts: new(btree.Map[string, stamped[string]])},
		open:    map[catalog.ID]*tableRuns{},
	}
}

func (c *changes) put(key, value []byte) {
	c.records.Set(string(key), stamped[[]byte]{value, c.position})
}

// add takes in the next entries.
func (o *overlay) add(entries ...*Entry) {
	o.mu.Lock()
	defer o.mu.Unlock()
	put := o.put
	for _, e := range entries {
		o.position, o.version = e.Position, e.State.Version
		for _, change := range e.ops {
			o.put(change.key, change.value)
		}
		for i := 0; e.Effect != nil && i < len(e.Effect.Outcomes); i++ {
			outcome := &e.Effect.Outcomes[i]
			runs := o.open[outcome.Table]
			if runs == nil {
				runs = new(tableRuns)
				o.open[outcome.Table] = runs
			}
			runs.add(e.Effect, outcome, put)
		}
		for _, c := range e.cuts {
			o.cut(c)
		}
	}
}

func (o *overlay) closeRuns(id catalog.ID) {
	if runs := o.open[id]; runs != nil {
		runs.putAll(id, o.put)
		delete(o.open, id)
	}
}

func (o *overlay) cut(c cut) {
	id, _ := parseNumber([]byte(c.prefix[len(c.prefix)-numberSize:]))
	o.closeRuns(catalog.ID(id))
	var gone []string
	o.records.Ascend(c.prefix, func(key string, _ stamped[[]byte]) bool {
		if key < c.end {
			gone = append(gone, key)
		}
		return key < c.end
	})
	for _, key := range gone {
		o.records.Delete(key)
	}
	earlier, _ := o.cuts.Get(c.prefix)
	o.cuts.Set(c.prefix, stamped[string]{max(c.end, earlier.value), o.position})
}

// copy returns the changes so far, and how many checkpoints have been trimmed from them.
// The open runs go on growing, unless they are to be closed or are too many to copy each time.
func (o *overlay) copy(closeRuns bool) (_ *changes, checkpoints int) {
	const mostOpen = 32
	o.mu.Lock()
	defer o.mu.Unlock()
	if closeRuns || len(o.open) > mostOpen {
		for id := range o.open {
			o.closeRuns(id)
		}
	}
	c := &changes{o.position, o.records.Copy(), o.cuts.Copy()}
	for id, runs := range o.open {
		runs.putAll(id, c.put)
	}
	if c.position != 0 {
		c.put(keyPosition.key(), number(c.position))
	}
	if o.version != 0 {
		c.put(keyVersion.key(), number(o.version))
	}
	return c, o.checkpoints
}

func (o *overlay) trimmed() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.checkpoints
}

// trim lets go of the changes up to a position, which Badger now has.
func (o *overlay) trim(through Position) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.records, o.cuts = after(o.records, through), after(o.cuts, through)
	o.checkpoints++
}

func after[T any](m *btree.Map[string, stamped[T]], p Position) *btree.Map[string, stamped[T]] {
	later := new(btree.Map[string, stamped[T]])
	m.Scan(func(key string, s stamped[T]) bool {
		if s.at > p {
			later.Load(key, s)
		}
		return true
	})
	return later
}

// lookUp reports whether the changes decide a key, and then gives its value or nil.
func (c *changes) lookUp(key []byte) (value []byte, decided bool) {
	if s, found := c.records.Get(string(key)); found {
		return s.value, true
	}
	prefix := bytes.IndexByte(key, '/') + 1 + numberSize
	end, _ := c.cuts.Get(string(key[:min(prefix, len(key))]))
	return nil, string(key) < end.value
}
