package cache

import "hash/maphash"

// A scan of more than the cache holds would push out each column just before it
// is next needed, and pay for new memory on top. So a full cache takes a column
// only if it was last asked for more recently than what it would push out was.

// refusals remembers when keys were last turned away. A key takes the slot of
// any other that hashes to it.
type refusals [1 << 14]struct {
	hash uint64
	at   int64
}

var refusalSeed = maphash.MakeSeed()

// now counts look-ups, and so orders them.
func (c *Cache) now() int64 { return c.hits + c.misses }

// Admits reports whether a value of about that size, which was just missed, is worth keeping.
func (c *Cache) Admits(key Key, bytes int64) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The margin is for footers, indexes and bitmaps, which are always taken.
	if c.bytes+bytes <= c.limit-c.lent-c.limit/16 {
		return true
	}
	if c.refused == nil {
		c.refused = new(refusals)
	}
	hash := maphash.Comparable(refusalSeed, key)
	slot, oldest := &c.refused[hash%uint64(len(c.refused))], c.recent.Back()
	if slot.hash == hash && oldest != nil && slot.at > oldest.Value.(*cacheEntry).used {
		return true
	}
	slot.hash, slot.at = hash, c.now()
	return false
}
