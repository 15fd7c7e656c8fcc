package meta

import (
	"errors"
	"fmt"
	"testing"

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
	for _, w := range []manifest.WriteID{1, 2, 4, 5, 7} {
		ok(commit(s, &state.Commit{Tables: []state.TableChange{&state.Write{Table: 1, WriteIDs: []manifest.WriteID{w}}, &state.Write{Table: 2}}}))
	}
	ok(s.Defer(PruneWrites{1, 5}))
	var next state.Version
	err = s.PruneTimeline(1, 9, 2, func(v state.Version) error { next = v; return nil })
	ok(errors.Join(err, s.Sync()))

	var writes int
	ok(s.scanKeys(spaceWrite.key(), nil, func([]byte) { writes++ }))
	gaps, err := s.Uncommitted(1, 7)
	ok(err)
	pruned, err := s.LastEvents(1, 1<<30)
	ok(err)
	other, err := s.LastEvents(2, 1<<30)
	ok(err)
	if got := fmt.Sprint(writes, gaps, next, len(pruned), pruned[0].Version, len(other)); got != "1 [{6 6}] 4 2 4 5" {
		t.Fatalf("got %s", got)
	}
}
