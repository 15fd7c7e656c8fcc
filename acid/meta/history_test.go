package meta

import (
	"maps"
	"testing"

	"acidgate/acid/catalog"
	"acidgate/acid/state"
)

func TestHistoryOfFormat1StartsAtEachLastCommit(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, Options{})
	current := &state.State{Catalog: new(catalog.Set)}
	for _, c := range []*state.Commit{
		{Definitions: []catalog.Change{{Table: &catalog.Table{ID: 1}}, {Table: &catalog.Table{ID: 2}}, {Table: &catalog.Table{ID: 3}}}},
		{Tables: []state.TableChange{{Table: 1}, {Table: 3}}},
		{Tables: []state.TableChange{{Table: 1}}},
	} {
		var effect *state.Effect
		current, effect = current.Apply(c)
		must(t, s.Write(CommitBatch(effect)))
	}
	must(t, s.setFormat(new(Batch), 1))
	must(t, s.Close())

	s = open(t, dir, Options{})
	defer s.Close()
	got, err := s.LoadHistories()
	if want := (map[catalog.ID]History{1: {Oldest: 3}, 3: {Oldest: 2}}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
