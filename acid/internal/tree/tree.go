// Package tree is an immutable sorted map. A change returns a new map that
// shares all but one path with the old, so it costs O(log n), and any number
// of goroutines may read and derive from one map.
package tree

import (
	"cmp"
	"iter"

	"github.com/tidwall/btree"
)

// degree is small because every change copies the nodes on its path.
const degree = 8

// Map is an immutable sorted map. The zero Map is empty.
type Map[K cmp.Ordered, V any] struct{ b *btree.Map[K, V] }

// fork returns a private tree that copies nodes as it changes them.
func (m Map[K, V]) fork() *btree.Map[K, V] {
	if m.b == nil {
		return btree.NewMap[K, V](degree)
	}
	// Copy writes to its receiver, which others may be reading.
	header := *m.b
	return header.Copy()
}

// With returns the map in which key has that value.
func (m Map[K, V]) With(key K, value V) Map[K, V] {
	b := m.fork()
	b.Set(key, value)
	return Map[K, V]{b}
}

// Without returns the map that lacks key.
func (m Map[K, V]) Without(key K) Map[K, V] {
	b := m.fork()
	b.Delete(key)
	return Map[K, V]{b}
}

// Get returns the value of key, and whether there is one.
func (m Map[K, V]) Get(key K) (value V, ok bool) {
	if m.b == nil {
		return value, false
	}
	return m.b.Get(key)
}

// At returns the value of key, or the zero value.
func (m Map[K, V]) At(key K) V {
	value, _ := m.Get(key)
	return value
}

// Len returns the number of keys.
func (m Map[K, V]) Len() int {
	if m.b == nil {
		return 0
	}
	return m.b.Len()
}

// All yields the entries in key order.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.b != nil {
			m.b.Scan(yield)
		}
	}
}

// From yields, in key order, the entries whose key is at least first.
func (m Map[K, V]) From(first K) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.b != nil {
			m.b.Ascend(first, yield)
		}
	}
}

// Values returns the values in key order.
func (m Map[K, V]) Values() []V {
	if m.b == nil {
		return nil
	}
	return m.b.Values()
}

// Editor makes several changes to a map, and copies each node at most once.
type Editor[K cmp.Ordered, V any] struct {
	Map[K, V]
	forked bool
}

// Edit starts from m, which stays as it is.
func (m Map[K, V]) Edit() Editor[K, V] { return Editor[K, V]{Map: m} }

// Set gives key that value.
func (e *Editor[K, V]) Set(key K, value V) {
	if !e.forked {
		e.b, e.forked = e.fork(), true
	}
	e.b.Set(key, value)
}

// Done returns the map. No Set may follow.
func (e *Editor[K, V]) Done() Map[K, V] { return e.Map }
