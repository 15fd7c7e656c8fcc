package table

// CacheStats is how full a Cache is, and how it has served.
type CacheStats struct{ Bytes, Limit, Hits, Misses, Evictions int64 }

// Stats returns the counts since the start.
func (c *Cache) Stats() CacheStats {
	if c == nil {
		return CacheStats{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return CacheStats{c.bytes, c.limit, c.hits, c.misses, c.evictions}
}
