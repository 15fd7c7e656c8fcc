package meta

import (
	"errors"
	"fmt"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
	"acidgate/acid/table/manifest"
)

func TestPruning(t *testing.T) {
	s, err := Open(t.TempDir(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	ok := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	current := &state.State{Catalog: new(catalog.Set)}
	for _, w := range []manifest.WriteID{1, 2, 4, 5, 7} {
		var effect *state.Effect
		current, effect = current.Apply(&state.Commit{Tables: []state.TableChange{{Table: 1, WriteIDs: []manifest.WriteID{w}}, {Table: 2}}})
		ok(s.Write(CommitBatch(effect)))
	}
	ok(s.PruneWrites(1, 1, 4))
	next, err := s.PruneTimeline(1, 0, 9, 2, func(state.Version) error { return nil })
	ok(errors.Join(err, s.Write(new(Batch))))

	var writes int
	ok(s.scanKeys(spaceWrite.key(), nil, func([]byte) { writes++ }))
	gaps, err := s.Uncommitted(1, 7)
	ok(err)
	pruned, err := s.Timeline(1)
	ok(err)
	other, err := s.Timeline(2)
	ok(err)
	if got := fmt.Sprint(writes, gaps, next, len(pruned), pruned[0].Version, len(other)); got != "2 [{6 6}] 4 2 4 5" {
		t.Fatalf("got %s", got)
	}
}
