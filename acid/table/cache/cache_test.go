package cache

import (
	"testing"

	"acidgate/acid/table/manifest"
)

func TestFullCacheResistsScansAndFollowsTheWork(t *testing.T) {
	const size, fit = 10 << 10, 10
	cache := New(fit * (size + entryOverhead))
	pass := func(from, to int) (hits int) {
		for column := from; column < to; column++ {
			key := Key{Column: column}
			if _, ok := Get[int](cache, key); ok {
				hits++
			} else if cache.Admits(key, size) {
				cache.Put(key, column, size)
			}
		}
		return hits
	}
	pass(0, 3*fit)
	for range 3 {
		if hits := pass(0, 3*fit); hits < fit-1 || cache.evictions > 0 {
			t.Fatalf("a scan of three times the cache had %d hits, after %d evictions", hits, cache.evictions)
		}
	}
	pass(100, 105)
	pass(100, 105)
	if hits := pass(100, 105); hits < 3 { // two keys may share a slot
		t.Errorf("new work had %d hits on its third pass", hits)
	}
}

func TestForgetLeavesNothingOfAFile(t *testing.T) {
	cache, files := New(1<<20), []*manifest.File{{Path: "a"}, {Path: "b"}}
	for column := range 6 {
		cache.Put(Key{File: FileKeyOf(1, files[column%2]), Column: column}, column, 10)
	}
	cache.Forget(1, files[0])
	if _, ok := Get[int](cache, Key{File: FileKeyOf(1, files[1]), Column: 3}); !ok || len(cache.entries) != 3 {
		t.Errorf("%d entries of the other file are left", len(cache.entries))
	}
	if cache.Forget(1, files[1]); cache.bytes != 0 || len(cache.entries)+len(cache.byFile) > 0 {
		t.Errorf("%d bytes are left", cache.bytes)
	}
}
