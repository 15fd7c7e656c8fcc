package cache

import (
	"slices"
	"sync/atomic"
)

// Ref reaches an entry without its key, and without the cache's mutex. It is empty until it is
// bound, and again once the entry has gone, so it keeps nothing alive. It is safe for concurrent use.
type Ref[T any] struct {
	value atomic.Pointer[T]
	used  atomic.Bool
}

// shortcut is a Ref of any type.
type shortcut interface {
	clear()
	// takeUse reports whether it has been used since the last call.
	takeUse() bool
}

// maxRefs is the most that one entry has. Each key of each definition of a table binds its own.
const maxRefs = 16

// Get returns the entry's value, or nil.
func (r *Ref[T]) Get() *T {
	value := r.value.Load()
	if value != nil && !r.used.Load() {
		r.used.Store(true)
	}
	return value
}

// Bind has the ref lead to what is held under a key, a T or a pointer to one, and returns that or nil.
func (r *Ref[T]) Bind(c *Cache, key Key) *T {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	element := c.entries[key]
	if element == nil {
		return nil
	}
	entry := element.Value.(*cacheEntry)
	value, isPointer := entry.value.(*T)
	if !isPointer {
		value = new(entry.value.(T))
	}
	if !slices.Contains(entry.refs, shortcut(r)) {
		if entry.refs = append(entry.refs, r); len(entry.refs) > maxRefs {
			entry.refs[0].clear()
			entry.refs = slices.Delete(entry.refs, 0, 1)
		}
	}
	r.value.Store(value)
	return value
}

func (r *Ref[T]) clear() { r.value.Store(nil) }

func (r *Ref[T]) takeUse() bool { return r.used.Swap(false) }

func (e *cacheEntry) usedByRef() (used bool) {
	for _, ref := range e.refs {
		used = ref.takeUse() || used
	}
	return used
}
