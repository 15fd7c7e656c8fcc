package memtable

import (
	"fmt"
	"testing"

	"acidgate/acid/table/manifest"
)

func TestAFlushTakesBoundedlyManyDirectories(t *testing.T) {
	const writes, partitions, nameBytes = 100, 500, 200
	for name, c := range map[string]struct {
		idStep, partitionStep int
		whole                 bool
	}{
		"the same partitions":    {1, 0, true},
		"new partitions":         {1, partitions, false},
		"gaps between write ids": {2, 0, false},
	} {
		var b Memtable
		for i := range writes {
			w := &Write{ID: manifest.WriteID(1 + i*c.idStep)}
			for p := range partitions {
				w.Partitions = append(w.Partitions, fmt.Sprintf("%0*d", nameBytes, i*c.partitionStep+p))
			}
			b = b.With(w)
		}
		next := b.NextFlush()
		if n := next.Len(); next.First() != 1 || c.whole != (n == writes) || !c.whole && n*partitions*nameBytes > maxFlushNameBytes {
			t.Errorf("%s: a flush takes %d writes from %d", name, n, next.First())
		}
	}
}
