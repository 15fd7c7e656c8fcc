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
	for _, c := range []*state.Commit{
		{Definitions: []catalog.Change{{Table: &catalog.Table{ID: 1}}, {Table: &catalog.Table{ID: 2}}, {Table: &catalog.Table{ID: 3}}}},
		{Tables: []state.TableChange{&state.Write{Table: 1}, &state.Write{Table: 3}}},
		{Tables: []state.TableChange{&state.Write{Table: 1}}},
	} {
		must(t, commit(s, c))
	}
	must(t, s.setFormat(new(batch), 1))
	must(t, s.Close())

	s = open(t, dir, Options{})
	defer s.Close()
	got, err := s.LoadHistories()
	if want := (map[catalog.ID]History{1: {Oldest: 3}, 3: {Oldest: 2}}); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
