// Package cache holds what has been decoded of tables' files, within one limit of memory.
package cache

import (
	"container/list"
	"context"
	"hash/crc32"
	"sync"

	"acidgate/acid/catalog"
	"acidgate/acid/table/manifest"
)

// Cache holds footers, indexes, decoded column chunks and delete bitmaps
// up to a limit in bytes, and drops what was used longest ago. It is safe for
// concurrent use. A nil Cache holds nothing.
//
// No entry is ever stale. Files never change, and a key has the table's id,
// which is never reused, and the file's path, size and checksum.
type Cache struct {
	limit int64

	mu      sync.Mutex
	bytes   int64
	lent    int64
	entries map[Key]*list.Element
	// recent holds *cacheEntry, the last used first.
	recent list.List
	// byFile has one entry of each file, from which the others are chained.
	byFile map[FileKey]*cacheEntry

	hits, misses, evictions int64
	refused                 *refusals
	// loading has the keys that LoadOnce is at work on. Each channel is closed at the end.
	loading map[Key]chan struct{}
}

// FileKey tells a file's content from any other's.
type FileKey struct {
	table    catalog.ID
	Path     string
	Size     int64
	Checksum uint32
}

var keyTable = crc32.MakeTable(crc32.Castagnoli)

// FileKeyOf returns the key of a table's file.
func FileKeyOf(table catalog.ID, f *manifest.File) FileKey {
	return FileKey{table, f.Path, f.Size, crc32.Checksum(f.Checksums, keyTable)}
}

// Part says what a cache entry holds.
type Part uint8

// The parts.
const (
	FooterPart Part = iota
	StripePart
	ColumnPart
	DeletesPart
	KeepPart
	RunsPart
	MaskPart
	// PackedPart is a column chunk in one of the layouts that only Feed gives.
	PackedPart
	BundleColumnPart
	BundleKeepPart
	LossPart
	KeyIndexPart
	FileListPart
	// PagePart is a few rows of a column chunk.
	PagePart
)

// Key names an entry.
type Key struct {
	File FileKey
	Part Part
	// The place of an index or a column chunk: the id of the column, a
	// stripe, and row groups of that stripe.
	Column, Stripe int
	From, To       int
	// Variant is whatever else the value depends on.
	Variant string
}

type cacheEntry struct {
	key   Key
	value any
	bytes int64
	// used is when it was last put or found.
	used int64
	// previous and next are entries of the same file.
	previous, next *cacheEntry
	refs           []shortcut
}

// entryOverhead is roughly what an entry takes beside its value's buffers.
const entryOverhead = 512

// New returns a cache of that many bytes. With 0 it is off.
func New(limit int64) *Cache {
	if limit <= 0 {
		return nil
	}
	return &Cache{limit: limit, entries: map[Key]*list.Element{}, byFile: map[FileKey]*cacheEntry{}, loading: map[Key]chan struct{}{}}
}

// Get returns what is held under a key.
func Get[T any](c *Cache, key Key) (value T, ok bool) {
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

// Has reports whether something is held under a key, which does not count as a use.
func (c *Cache) Has(key Key) bool {
	if c == nil {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key] != nil
}

// Load returns what is held under a key, or else loads it and keeps it.
func Load[T any](c *Cache, key Key, load func() (value T, bytes int64, err error)) (T, error) {
	if value, ok := Get[T](c, key); ok {
		return value, nil
	}
	value, bytes, err := load()
	if err == nil {
		c.Put(key, value, bytes)
	}
	return value, err
}

// LoadOnce is Load for a value that many ask for at the same moment. One loads it, and the others wait.
func LoadOnce[T any](ctx context.Context, c *Cache, key Key, load func() (value T, bytes int64, err error)) (T, error) {
	value, ok := Get[T](c, key)
	if ok {
		return value, nil
	} else if c == nil {
		return Load(c, key, load)
	}
	c.mu.Lock()
	done, begun := c.loading[key]
	if !begun {
		done = make(chan struct{})
		c.loading[key] = done
		defer func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			delete(c.loading, key)
			close(done)
		}()
	}
	c.mu.Unlock()
	if begun {
		select {
		case <-done:
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
	return Load(c, key, load)
}

// Put holds a value of about that many bytes, in place of any other under its key.
func (c *Cache) Put(key Key, value any, bytes int64) {
	if c == nil {
		return
	}
	entry := &cacheEntry{key: key, value: value, bytes: bytes + entryOverhead + int64(len(key.Variant))}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old := c.entries[key]; old != nil {
		c.remove(old.Value.(*cacheEntry))
	}
	if entry.bytes > c.limit-c.lent {
		return
	}
	entry.used = c.now()
	if entry.next = c.byFile[key.File]; entry.next != nil {
		entry.next.previous = entry
	}
	c.entries[key], c.byFile[key.File] = c.recent.PushFront(entry), entry
	// Refs may be in use all the while, so each entry has one more chance at most.
	chances := len(c.entries)
	for c.bytes += entry.bytes; c.bytes > c.limit-c.lent; chances-- {
		oldest := c.recent.Back().Value.(*cacheEntry)
		if chances > 0 && (oldest == entry || oldest.usedByRef()) {
			oldest.used = c.now()
			c.recent.MoveToFront(c.recent.Back())
			continue
		}
		c.remove(oldest)
		c.evictions++
	}
}

// Lend has the cache stay that many bytes below its limit, until the next call.
func (c *Cache) Lend(bytes int64) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.lent = min(bytes, c.limit); c.bytes > c.limit-c.lent; c.evictions++ {
		c.remove(c.recent.Back().Value.(*cacheEntry))
	}
}

func (c *Cache) remove(entry *cacheEntry) {
	c.recent.Remove(c.entries[entry.key])
	delete(c.entries, entry.key)
	c.bytes -= entry.bytes
	for _, ref := range entry.refs {
		ref.clear()
	}
	if entry.next != nil {
		entry.next.previous = entry.previous
	}
	switch {
	case entry.previous != nil:
		entry.previous.next = entry.next
	case entry.next != nil:
		c.byFile[entry.key.File] = entry.next
	default:
		delete(c.byFile, entry.key.File)
	}
}

// Forget drops what is held of a table's file that no one will read again.
func (c *Cache) Forget(table catalog.ID, f *manifest.File) {
	if c == nil {
		return
	}
	key := FileKeyOf(table, f)
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.byFile[key] != nil {
		c.remove(c.byFile[key])
	}
}

// Stats is how full a Cache is, and how it has served.
type Stats struct{ Bytes, Limit, Hits, Misses, Evictions int64 }

// Stats returns the counts since the start.
func (c *Cache) Stats() Stats {
	if c == nil {
		return Stats{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return Stats{c.bytes, c.limit, c.hits, c.misses, c.evictions}
}

// Limit returns the most bytes that the cache holds.
func (c *Cache) Limit() int64 {
	if c == nil {
		return 0
	}
	return c.limit
}

// HasRoom reports whether a good part of the cache would still be free after it had taken that many bytes.
func (c *Cache) HasRoom(bytes int64) bool {
	stats := c.Stats()
	return stats.Bytes+bytes < stats.Limit-stats.Limit/8
}
