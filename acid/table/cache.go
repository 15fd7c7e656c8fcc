package table

import (
	"container/list"
	"hash/crc32"
	"sync"

	"acidgate/acid/catalog"
)

// Cache holds footers, row indexes, decoded column chunks and delete bitmaps
// up to a limit in bytes, and drops what was used longest ago. It is safe for
// concurrent use. A nil Cache holds nothing.
//
// No entry is ever stale. Files never change, and a key has the table's id,
// which is never reused, and the file's path, size and checksum.
type Cache struct {
	limit int64

	mu      sync.Mutex
	bytes   int64
	entries map[cacheKey]*list.Element
	// recent holds *cacheEntry, the last used first.
	recent list.List
	// byFile has one entry of each file, from which the others are chained.
	byFile map[fileKey]*cacheEntry

	hits, misses, evictions int64
	refused                 *refusals
}

// fileKey tells a file's content from any other's.
type fileKey struct {
	table    catalog.ID
	path     string
	size     int64
	checksum uint32
}

func keyOf(table catalog.ID, f *File) fileKey {
	return fileKey{table, f.Path, f.Size, crc32.Checksum(f.Checksums, castagnoli)}
}

// part says what a cache entry holds.
type part uint8

const (
	footerPart part = iota
	indexPart
	columnPart
	deletesPart
	keepPart
	unionPart
	runsPart
	maskPart
	// packedPart is a column chunk in one of the layouts that only Feed gives.
	packedPart
	bundleColumnPart
	bundleKeepPart
	lossPart
)

type cacheKey struct {
	file fileKey
	part part
	// The place of an index or a column chunk: the id of the column, a
	// stripe, and row groups of that stripe.
	column, stripe int
	from, to       int
	// variant is whatever else the value depends on.
	variant string
}

type cacheEntry struct {
	key   cacheKey
	value any
	bytes int64
	// used is when it was last put or found.
	used int64
	// previous and next are entries of the same file.
	previous, next *cacheEntry
}

// entryOverhead is roughly what an entry takes beside its value's buffers.
const entryOverhead = 512

// NewCache returns a cache of that many bytes. With 0 it is off.
func NewCache(limit int64) *Cache {
	if limit <= 0 {
		return nil
	}
	return &Cache{limit: limit, entries: map[cacheKey]*list.Element{}, byFile: map[fileKey]*cacheEntry{}}
}

// lookUp returns what is held under a key.
func lookUp[T any](c *Cache, key cacheKey) (value T, ok bool) {
	if c == nil {
		return value, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[key]
	if element == nil {
		c.misses++
		return value, false
	}
	c.hits++
	c.recent.MoveToFront(element)
	entry := element.Value.(*cacheEntry)
	entry.used = c.now()
	return entry.value.(T), true
}

// cached returns what is held under a key, or else loads it and keeps it.
func cached[T any](c *Cache, key cacheKey, load func() (value T, bytes int64, err error)) (T, error) {
	if value, ok := lookUp[T](c, key); ok {
		return value, nil
	}
	value, bytes, err := load()
	if err == nil && c != nil {
		c.put(key, value, bytes)
	}
	return value, err
}

// edition is a value that holds for one set of delete deltas.
type edition[T any] struct {
	digest string
	value  T
}

// cachedLatest is cached for a value that depends on a set of delete deltas.
// Each delete makes a new set, so only the last value is kept.
func cachedLatest[T any](c *Cache, key cacheKey, digest string, load func() (value T, bytes int64, err error)) (T, error) {
	if held, ok := lookUp[edition[T]](c, key); ok && held.digest == digest {
		return held.value, nil
	}
	value, bytes, err := load()
	if err == nil && c != nil {
		c.put(key, edition[T]{digest, value}, bytes)
	}
	return value, err
}

func (c *Cache) put(key cacheKey, value any, bytes int64) {
	entry := &cacheEntry{key: key, value: value, bytes: bytes + entryOverhead + int64(len(key.variant))}
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry.bytes > c.limit {
		return
	}
	entry.used = c.now()
	if old := c.entries[key]; old != nil {
		c.remove(old.Value.(*cacheEntry))
	}
	if entry.next = c.byFile[key.file]; entry.next != nil {
		entry.next.previous = entry
	}
	c.entries[key], c.byFile[key.file] = c.recent.PushFront(entry), entry
	for c.bytes += entry.bytes; c.bytes > c.limit; c.evictions++ {
		c.remove(c.recent.Back().Value.(*cacheEntry))
	}
}

func (c *Cache) remove(entry *cacheEntry) {
	c.recent.Remove(c.entries[entry.key])
	delete(c.entries, entry.key)
	c.bytes -= entry.bytes
	if entry.next != nil {
		entry.next.previous = entry.previous
	}
	switch {
	case entry.previous != nil:
		entry.previous.next = entry.next
	case entry.next != nil:
		c.byFile[entry.key.file] = entry.next
	default:
		delete(c.byFile, entry.key.file)
	}
}

// Forget drops what is held of a table's file that no one will read again.
func (c *Cache) Forget(table catalog.ID, f *File) {
	if c == nil {
		return
	}
	key := keyOf(table, f)
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.byFile[key] != nil {
		c.remove(c.byFile[key])
	}
}
