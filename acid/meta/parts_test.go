package meta

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"acidgate/acid/catalog"
)

func noise(size int) []byte {
	value := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(value)
	return value
}

// Reclaiming Badger's value log can revive removed keys, so nothing may need it.
func TestLargeValuesStayOutOfTheValueLog(t *testing.T) {
	m := newModelled(t)
	put := func(id catalog.ID, size int) {
		b, key := new(rawEdit), spaceTimeline.of(id)
		m.records[string(key)] = string(noise(size))
		b.put(key, noise(size))
		must(t, writeThrough(m.Store, b))
	}
	for id, size := range []int{33 << 10, txnBytes - 200, txnBytes, txnBytes + 1, 3 << 20} {
		put(catalog.ID(id), size)
	}
	put(4, 1<<20)
	put(3, 10)
	if parts := count(t, m.Store, spacePart); parts != 2 {
		t.Errorf("a value of 1 MB is left, and %d parts", parts)
	}
	killed := imageOf(t, m.root)
	for name, content := range killed {
		if strings.HasSuffix(name, valueLogExt) && len(bytes.TrimRight(content, "\x00")) > logHeaderBytes {
			t.Errorf("%s has values", name)
		}
	}
	if got, err := killed.records(t); err != nil || !maps.Equal(got, m.records) {
		t.Errorf("after a kill: %d records, %v", len(got), err)
	}

	copied := t.TempDir()
	must(t, Import(copied+"/meta", func(add func([]byte) error) error { return m.Export(nil, add) }))
	if got, err := imageOf(t, copied).records(t); err != nil || !maps.Equal(got, m.records) {
		t.Errorf("after an export: %d records, %v", len(got), err)
	}
}

func TestValueInPartsIsAtomicAtEveryWrite(t *testing.T) {
	old, next := noise(txnBytes+1), noise(txnBytes+2)
	put := func(s *Store, value []byte) error {
		b := new(rawEdit)
		b.put(spaceTest.of(1), value)
		return writeThrough(s, b)
	}
	cutAtEveryWrite(t, func(s *Store) { must(t, put(s, old)) }, func(s *Store) error { return put(s, next) }, func(s *Store, allowed int64, failure error) {
		must(t, s.checkpoint(true))
		got, err := s.get(spaceTest.of(1))
		if must(t, err); !bytes.Equal(got, next) && (failure == nil || !bytes.Equal(got, old)) || count(t, s, spacePart) != 2 {
			t.Errorf("after %d writes the value has %d bytes, and there are %d parts", allowed, len(got), count(t, s, spacePart))
		}
	})
}

func TestSwitchAppliesOnlyItsOwnChunks(t *testing.T) {
	s := open(t, t.TempDir(), Options{})
	defer s.Close()
	long := new(rawEdit)
	revived := op{key: spaceStaged.numbered(0, 99), value: appendOp(nil, op{key: spaceTest.of(1), value: []byte("long gone")})}
	must(t, s.write([]op{revived}))
	for id := range catalog.ID(5000) {
		long.put(spaceWrite.of(id), []byte("new"))
	}
	must(t, writeThrough(s, long))
	if tables, writes, staged := count(t, s, spaceTest), count(t, s, spaceWrite), count(t, s, spaceStaged); tables != 0 || writes != 5000 || staged != 0 {
		t.Errorf("there are %d tables, %d writes and %d chunks", tables, writes, staged)
	}
}
