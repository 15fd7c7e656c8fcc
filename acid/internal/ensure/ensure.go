// Package ensure makes the values of maps on first use.
package ensure

// Entry returns what a map has under a key, which it makes if need be.
func Entry[K comparable, V any](m map[K]*V, key K) *V {
	if m[key] == nil {
		m[key] = new(V)
	}
	return m[key]
}
