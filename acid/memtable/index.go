package memtable

import (
	"slices"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/table/index"
)

// spareIndexes is how many more indexes some contents keep than their table has keys.
// Transactions that see different definitions need different ones.
const spareIndexes = 8

// keyIndex indexes the contents by some columns. It is brought up to date when it is read.
type keyIndex struct {
	index.Versioned
	columns []*catalog.Column
	key     []byte
}

func (c *contents) indexBy(t *catalog.Table, places []int) *keyIndex {
	for _, x := range c.indexes {
		if slices.EqualFunc(x.columns, places, func(own *catalog.Column, place int) bool {
			// A key does not depend on the scale of a numeric.
			wanted := &t.Columns[place]
			return own == wanted || sameValues(own, wanted) ||
				own.ID == wanted.ID && own.Initial == wanted.Initial && own.Type.Whole > 0 && wanted.Type.Whole > 0
		}) {
			return x
		}
	}
	return nil
}

// Index is a view's index by some columns, while the memtable is held still.
type Index struct {
	keys *index.Versioned
	at   index.Moment
	mu   *sync.RWMutex
}

// Index returns the index by the columns at those places. With ordered it can be walked for more
// than one key. Until its Close, only the view's RowID and Value may be called.
func (v *View) Index(t *catalog.Table, places []int, ordered bool) (Index, error) {
	c := v.c
	for {
		c.mu.RLock()
		if x := c.indexBy(t, places); x != nil && (x.Ordered() || !ordered) {
			if now := x.Now(); now.Rows >= v.end.Rows && now.Deaths >= v.end.Deaths {
				return Index{&x.Versioned, v.end.Moment, &c.mu}, nil
			}
		}
		c.mu.RUnlock()
		if err := v.updateIndex(t, places, ordered); err != nil {
			return Index{}, err
		}
	}
}

func (v *View) updateIndex(t *catalog.Table, places []int, ordered bool) error {
	c := v.c
	c.mu.Lock()
	defer c.mu.Unlock()
	x := c.indexBy(t, places)
	if x == nil {
		x = new(keyIndex)
		for _, place := range places {
			x.columns = append(x.columns, &t.Columns[place])
		}
		if c.indexes = append(c.indexes, x); len(c.indexes) > len(t.Keys)+spareIndexes {
			c.indexes = slices.Delete(c.indexes, 0, 1)
		}
	}
	if ordered {
		x.Order()
	}
	for number := x.Now().Rows; number < v.end.Rows; number++ {
		x.key = x.key[:0]
		for _, place := range places {
			value, err := v.Value(t, int(number), place)
			if err != nil {
				return err
			}
			x.key = index.AppendValue(x.key, &t.Columns[place].Type, value)
		}
		x.Add(x.key)
	}
	for death := x.Now().Deaths; death < v.end.Deaths; death++ {
		x.Remove(c.deaths[death])
	}
	return nil
}

// Walk visits the live rows of an interval, in the order of their keys, until visit returns false.
func (x Index) Walk(iv index.Interval, descending bool, visit func(key string, number int32) bool) {
	x.keys.Walk(iv, descending, x.at, visit)
}

// Close lets the memtable go on.
func (x Index) Close() { x.mu.RUnlock() }
